//! The tree of GameObjects, in Unity's order.

use std::path::Path;

use foldhash::HashMap;
use glam::Vec3;
use resobridge_scene::components::Rectangle;
use resobridge_scene::limits::DEPTH;
use resobridge_scene::{Diagnostic, Node, NodeId, Scene, Transform};

use crate::format::Value;
use crate::prefab::{Expanded, ObjectId};
use crate::report::Report;

pub(crate) struct Tree {
    pub scene: Scene,
    /// For each GameObject and component that is part of the scene, its node.
    pub node_of: Vec<Option<NodeId>>,
    /// For each node below the root, its GameObject and its transform.
    origins: Vec<[ObjectId; 2]>,
    /// For each node, its components.
    pub components: Vec<Vec<ObjectId>>,
    /// The nodes that have a RectTransform, parents first, with its fields.
    pub rect_transforms: Vec<(NodeId, Value)>,
    /// Their rectangles in their own spaces, once they are laid out.
    pub rectangles: HashMap<NodeId, Rectangle>,
    /// The layers of the nodes that are not on the default one.
    pub layers: HashMap<NodeId, usize>,
}

/// The root gets `name`, and every node has `path` as its source.
pub(crate) fn build(
    expanded: &Expanded,
    (name, path): (&str, Option<&Path>),
    report: &mut Report,
) -> Result<Tree, String> {
    let objects = &expanded.objects;
    let (scene, node_of) = (Scene::new(name), vec![None; objects.len()]);
    let (origins, components, rect_transforms, rectangles, layers) = Default::default();
    let mut tree = Tree { scene, node_of, origins, components, rect_transforms, rectangles, layers };
    tree.scene[NodeId::ROOT].source = path.map(Into::into);
    let mut children = HashMap::<ObjectId, Vec<ObjectId>>::default();
    let (mut roots, mut unplaced) = (Vec::new(), 0);
    for (id, object) in objects.iter().enumerate().filter(|(_, object)| object.is_transform()) {
        unplaced += 1;
        match object.fields.get("m_Father").map(|father| (father.reference(), expanded.follow_relative(id, father))) {
            Some((None, _)) => roots.push(id),
            Some((_, Some(father))) => children.entry(father).or_default().push(id),
            _ => {}
        }
    }
    tree.scene.reserve(unplaced);
    let root_list = objects.iter().position(|object| object.class == "SceneRoots");
    let (roots, mut has_gaps) = match root_list {
        Some(list) => in_order(expanded, list, &objects[list].fields["m_Roots"], roots),
        None => in_order(expanded, 0, &Value::Null, roots),
    };

    let mut pending: Vec<_> = roots.into_iter().rev().map(|root| (root, Some(NodeId::ROOT), 1)).collect();
    while let Some((transform, parent, depth)) = pending.pop() {
        if depth > DEPTH.most() {
            return Err(DEPTH.refusal("the nesting of its objects"));
        }
        unplaced -= 1;
        let listed = &objects[transform].fields["m_Children"];
        let (below, lacks_children) =
            in_order(expanded, transform, listed, children.remove(&transform).unwrap_or_default());
        let owner = expanded.owner(transform);
        has_gaps |= owner.is_none();
        let is_kept = |&owner: &ObjectId| {
            !objects[owner].removed
                && !objects[transform].removed
                && objects[owner].fields["m_TagString"].text() != "EditorOnly"
        };
        let node = parent.zip(owner.filter(is_kept)).map(|(parent, owner)| {
            let node = tree.add(expanded, parent, owner, transform);
            let mut components = objects[owner].fields["m_Component"].items().iter().flat_map(Value::fields);
            if lacks_children || components.any(|(_, pointer)| is_dangling(expanded, owner, pointer)) {
                tree.scene[node].incomplete = true;
                report.add(cut_short(), &tree.scene.path(node), None);
            }
            node
        });
        pending.extend(below.into_iter().rev().map(|child| (child, node, depth + 1)));
    }
    if has_gaps || unplaced > 0 {
        report.add(cut_short(), name, None);
    }
    tree.scene[NodeId::ROOT].incomplete = expanded.damaged || has_gaps || unplaced > 0;
    tree.scene[NodeId::ROOT].unreliable = expanded.is_cut_short;
    tree.attach_components(expanded);
    Ok(tree)
}

pub(crate) fn cut_short() -> Diagnostic {
    Diagnostic::warning("unity-dangling-reference", "parts that the file refers to are not in it, and are left out")
        .remedy("if the file was cut short or merged by hand, open it in Unity and save it")
}

fn is_dangling(expanded: &Expanded, holder: ObjectId, pointer: &Value) -> bool {
    pointer.reference().is_some() && expanded.follow_relative(holder, pointer).is_none()
}

/// Sorts siblings as `holder` lists them, then places those that it does not list. Also tells if a listed one is lost.
fn in_order(expanded: &Expanded, holder: ObjectId, listed: &Value, siblings: Vec<ObjectId>) -> (Vec<ObjectId>, bool) {
    let listed = listed.items().iter();
    let has_gaps = listed.clone().any(|pointer| is_dangling(expanded, holder, pointer));
    let listed = listed.filter_map(|item| expanded.follow_relative(holder, item));
    if siblings.len() < 2 || listed.clone().eq(siblings.iter().copied()) {
        return (siblings, has_gaps);
    }
    let places: HashMap<ObjectId, usize> = listed.zip(0..).collect();
    let (mut ordered, mut added): (Vec<_>, Vec<_>) = siblings.into_iter().partition(|id| places.contains_key(id));
    ordered.sort_by_cached_key(|id| places[id]);
    added.sort_by_cached_key(|&id| {
        let object = &expanded.objects[id];
        (object.addition.map(|(order, _)| order), object.fields["m_RootOrder"].int())
    });
    for id in added {
        let index = expanded.objects[id].addition.and_then(|(_, index)| index);
        ordered.insert(index.unwrap_or(usize::MAX).min(ordered.len()), id);
    }
    (ordered, has_gaps)
}

fn set_values(node: &mut Node, expanded: &Expanded, origins: [ObjectId; 2]) {
    let [game_object, pose] = origins.map(|object| &expanded.objects[object].fields);
    node.name = game_object["m_Name"].text().to_owned();
    node.active = game_object["m_IsActive"].flag_or(true);
    node.transform = Transform::new(
        pose["m_LocalPosition"].vec3_or(Vec3::ZERO),
        pose["m_LocalRotation"].rotation(),
        pose["m_LocalScale"].vec3_or(Vec3::ONE),
    );
}

impl Tree {
    /// Gives the node the name, pose and the like that its objects have now.
    pub fn refresh(&mut self, expanded: &Expanded, id: NodeId) {
        if let Some(&origins) = id.index().checked_sub(1).and_then(|place| self.origins.get(place)) {
            set_values(&mut self.scene[id], expanded, origins);
        }
    }

    fn add(&mut self, expanded: &Expanded, parent: NodeId, game_object: ObjectId, transform: ObjectId) -> NodeId {
        let (object, pose) = (&expanded.objects[game_object], &expanded.objects[transform].fields);
        let mut node = Node::new("");
        set_values(&mut node, expanded, [game_object, transform]);
        self.origins.push([game_object, transform]);
        node.stable_id = Some(expanded.stable_id(game_object));
        (node.incomplete, node.unreliable) = (object.incomplete, object.unreliable);
        let id = self.scene.add(parent, node);
        if expanded.objects[transform].class == "RectTransform" {
            self.rect_transforms.push((id, pose.clone()));
        }
        self.layers.extend(Some((id, object.fields["m_Layer"].size())).filter(|(_, layer)| *layer != 0));
        (self.node_of[game_object], self.node_of[transform]) = (Some(id), Some(id));
        id
    }

    fn attach_components(&mut self, expanded: &Expanded) {
        self.components = vec![Vec::new(); self.scene.node_count()];
        for (id, object) in expanded.objects.iter().enumerate() {
            if self.node_of[id].is_none()
                && object.class != "GameObject"
                && !object.removed
                && let Some(node) = expanded.owner(id).and_then(|owner| self.node_of[owner])
            {
                self.node_of[id] = Some(node);
                self.components[node.index()].extend((!object.is_transform()).then_some(id));
            }
        }
    }
}
