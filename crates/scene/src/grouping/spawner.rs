//! Instances of prototypes, for programs that drive a scene from code.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Instance, Prototype};
use crate::{Editor, NodeId, Scene};

/// Names one instance of a [`Spawner`]. It is never used for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstanceId(u64);

/// Why a [`Spawner`] made no instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SpawnError {
    /// The node lacks the [`Prototype`] component, or is the root.
    #[error("the node is not a prototype")]
    NotAPrototype,
    /// The instance is in the pool.
    #[error("the instance has been returned to the pool")]
    Returned,
    /// The prototype is not below the outer instance's.
    #[error("the prototype is not inside the outer instance's prototype")]
    NotInside,
}

type Setup = Box<dyn Fn(&mut Scene, NodeId) + Send + Sync>;
type ReturnHook = Box<dyn FnMut(InstanceId, NodeId) + Send + Sync>;

struct Spawned {
    prototype: NodeId,
    inside: Option<InstanceId>,
    setup: Setup,
}

/// A scene with prototypes, and the instances that a program has made of them.
///
/// Sync what [`scene`](Self::scene) returns after each change. In the world, a returned instance is deactivated, and the
/// prototype's next instance gets its slots, reset.
pub struct Spawner {
    source: Scene,
    spawned: BTreeMap<InstanceId, Spawned>,
    next_id: u64,
    hooks: Vec<ReturnHook>,
}

impl Spawner {
    /// Takes a scene, some of whose nodes carry [`Prototype`].
    pub fn new(source: Scene) -> Self {
        Self { source, spawned: BTreeMap::new(), next_id: 0, hooks: Vec::new() }
    }

    /// The scene without the instances. They follow any edit of their prototype.
    pub fn source_mut(&mut self) -> &mut Scene {
        &mut self.source
    }

    /// Adds an instance beside `prototype`. `setup` gets its top node, to place or change it.
    pub fn instantiate(
        &mut self,
        prototype: NodeId,
        setup: impl Fn(&mut Scene, NodeId) + Send + Sync + 'static,
    ) -> Result<InstanceId, SpawnError> {
        self.spawn(Spawned { prototype, inside: None, setup: Box::new(setup) })
    }

    /// Like [`instantiate`](Self::instantiate) for a nested prototype, but only within the instance `outer`.
    pub fn instantiate_in(
        &mut self,
        outer: InstanceId,
        prototype: NodeId,
        setup: impl Fn(&mut Scene, NodeId) + Send + Sync + 'static,
    ) -> Result<InstanceId, SpawnError> {
        self.spawn(Spawned { prototype, inside: Some(outer), setup: Box::new(setup) })
    }

    fn spawn(&mut self, spawned: Spawned) -> Result<InstanceId, SpawnError> {
        let exists = (1..self.source.node_count()).contains(&spawned.prototype.index());
        if !exists || self.source[spawned.prototype].component::<Prototype>().is_none() {
            return Err(SpawnError::NotAPrototype);
        }
        if let Some(outer) = spawned.inside {
            let outer = self.spawned.get(&outer).ok_or(SpawnError::Returned)?.prototype;
            self.source
                .ancestors(spawned.prototype)
                .skip(1)
                .find(|&above| above == outer)
                .ok_or(SpawnError::NotInside)?;
        }
        self.next_id += 1;
        self.spawned.insert(InstanceId(self.next_id), spawned);
        Ok(InstanceId(self.next_id))
    }

    /// Replaces an instance's `setup`.
    pub fn update(
        &mut self,
        instance: InstanceId,
        setup: impl Fn(&mut Scene, NodeId) + Send + Sync + 'static,
    ) -> Result<(), SpawnError> {
        self.spawned.get_mut(&instance).ok_or(SpawnError::Returned)?.setup = Box::new(setup);
        Ok(())
    }

    /// Removes an instance, after those inside it.
    pub fn return_to_pool(&mut self, instance: InstanceId) -> Result<(), SpawnError> {
        let prototype = self.spawned.remove(&instance).ok_or(SpawnError::Returned)?.prototype;
        let inner = self.spawned.iter().filter(|(_, spawned)| spawned.inside == Some(instance));
        inner.map(|(id, _)| *id).collect::<Vec<_>>().into_iter().try_for_each(|id| self.return_to_pool(id))?;
        self.hooks.iter_mut().for_each(|hook| hook(instance, prototype));
        Ok(())
    }

    /// Calls `hook` with each instance that is returned, and its prototype.
    pub fn on_return(&mut self, hook: impl FnMut(InstanceId, NodeId) + Send + Sync + 'static) {
        self.hooks.push(Box::new(hook));
    }

    /// The scene with its instances, as it is now.
    pub fn scene(&self) -> Scene {
        let mut scene = self.source.clone();
        for (id, _) in self.source.nodes().filter(|(_, node)| node.component::<Prototype>().is_some()) {
            scene[id].active = false;
        }
        // Inner prototypes go first, so that instances of outer ones contain theirs.
        let mut order: Vec<_> = self.spawned.iter().collect();
        order.sort_by_key(|(_, it)| Reverse(it.inside.is_none().then(|| self.source.ancestors(it.prototype).count())));
        let mut copies: BTreeMap<InstanceId, BTreeMap<NodeId, NodeId>> = BTreeMap::new();
        for (id, spawned) in order {
            let outer = spawned.inside.and_then(|outer| copies.get(&outer));
            let in_outer = |node: NodeId| outer.and_then(|copies| copies.get(&node)).copied().unwrap_or(node);
            let (top, made) = scene.instantiate(in_outer(spawned.prototype), format!("spawned {}", id.0));
            let of_source = |node: NodeId| Some((node, *made.get(&in_outer(node))?));
            let made = self.source.subtree(spawned.prototype).into_iter().filter_map(of_source).collect();
            (spawned.setup)(&mut scene, top);
            copies.insert(*id, made);
        }
        scene
    }
}

impl Scene {
    /// Adds an active copy of `prototype` beside it, marked as an [`Instance`]. Returns it, and each node's copy.
    pub fn instantiate(&mut self, prototype: NodeId, key: impl Into<String>) -> (NodeId, BTreeMap<NodeId, NodeId>) {
        let mut editor = Editor::new(std::mem::replace(self, Self::new("")));
        let made = editor.instantiate(prototype, key);
        // Nodes were only added, so their numbers are still in order.
        std::mem::swap(self, &mut editor);
        made
    }
}

impl Editor<'_> {
    /// See [`Scene::instantiate`].
    pub fn instantiate(&mut self, prototype: NodeId, key: impl Into<String>) -> (NodeId, BTreeMap<NodeId, NodeId>) {
        let copies = self.duplicate(prototype, self[prototype].parent().unwrap_or(NodeId::ROOT));
        let top = copies[&prototype];
        self[top].take::<Prototype>();
        self[top].add(Instance::new(prototype, key));
        self[top].active = true;
        (top, copies)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use super::*;
    use crate::Node;

    fn named(name: &'static str) -> impl Fn(&mut Scene, NodeId) + Send + Sync {
        move |scene, id| scene[id].name = name.to_owned()
    }

    fn active_paths(scene: &Scene) -> Vec<String> {
        let is_shown = |&id: &NodeId| scene.ancestors(id).all(|above| scene[above].active);
        scene.subtree(NodeId::ROOT).into_iter().skip(1).filter(is_shown).map(|id| scene.path(id)).collect()
    }

    #[test]
    fn instances_nest_follow_edits_and_return_from_the_inside_out() {
        let mut scene = Scene::new("room");
        let shelf = scene.add(NodeId::ROOT, Node::new("Shelf").with(Prototype));
        let book = scene.add(shelf, Node::new("Book").with(Prototype));
        let mut spawner = Spawner::new(scene);
        let returned = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&returned);
        spawner.on_return(move |instance, prototype| log.lock().unwrap().push((instance, prototype)));

        let left = spawner.instantiate(shelf, named("Left")).unwrap();
        spawner.instantiate(shelf, named("Right")).unwrap();
        spawner.instantiate(book, named("Atlas")).unwrap();
        let diary = spawner.instantiate_in(left, book, named("Diary")).unwrap();
        assert_eq!(active_paths(&spawner.scene()), ["Left", "Left/Atlas", "Left/Diary", "Right", "Right/Atlas"]);

        spawner.return_to_pool(left).unwrap();
        spawner.source_mut().add(book, Node::new("Cover"));
        assert_eq!(active_paths(&spawner.scene()), ["Right", "Right/Atlas", "Right/Atlas/Cover"]);
        assert_eq!(*returned.lock().unwrap(), [(diary, book), (left, shelf)]);
        assert_eq!(spawner.return_to_pool(left), Err(SpawnError::Returned));
        assert_eq!(spawner.instantiate(NodeId::ROOT, named("")), Err(SpawnError::NotAPrototype));
    }
}
