//! Replacing materials, with the animation tracks that are about them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;

use super::Editor;
use crate::animation::{Animation, Clip, Target, Track};
use crate::{Link, LinkMut, Material, Node, NodeId};

impl Editor<'_> {
    /// Puts `new` wherever a component has `old`: in renderers, particles, skies, animation tracks and all the rest.
    pub fn replace_material(&mut self, old: &Arc<Material>, new: &Arc<Material>) {
        self.replace_materials(NodeId::ROOT, |material| Arc::ptr_eq(material, old).then(|| Arc::clone(new)));
    }

    /// Asks `replace` once about each material on and below `top`, and puts what it gives in that one's place there.
    ///
    /// Clips that play on, below or above `top` animate the new material as they did the old.
    pub fn replace_materials(&mut self, top: NodeId, mut replace: impl FnMut(&Arc<Material>) -> Option<Arc<Material>>) {
        let (mut answers, mut replaced, mut wanted) = (HashMap::default(), Vec::new(), Vec::new());
        let above: Vec<NodeId> = self.ancestors(top).skip(1).collect();
        for id in self.subtree(top) {
            let mut is_changed = false;
            wanted.clear();
            self[id].for_each_material(|old| {
                let (_, new) = answers.entry(Arc::as_ptr(old)).or_insert_with(|| {
                    let new = replace(old);
                    if new.is_some() && !above.is_empty() {
                        replaced.push((Arc::clone(old), new.clone()));
                    }
                    (Arc::clone(old), new)
                });
                is_changed |= new.is_some();
                wanted.push(Arc::clone(new.as_ref().unwrap_or(old)));
            });
            if is_changed {
                self.set_materials(id, &wanted);
            }
        }
        self.follow_replacements(above, &replaced);
    }

    /// Puts these in the places of the node's [`linked_materials`](Node::linked_materials). The same edit after a save
    /// gives the very same node.
    #[doc(hidden)]
    pub fn set_materials(&mut self, id: NodeId, materials: &[Arc<Material>]) {
        self.note_node(id);
        self.own_scene().nodes[id.index()].repaint(materials, paint);
    }

    /// Brings the clips on `animators` in line with materials that were replaced in some of their uses. Each pair is
    /// an old material and the new one that is to be animated like it, if any. The old one's tracks stay as long as
    /// something on or below the animator has it.
    #[doc(hidden)]
    pub fn follow_replacements(
        &mut self,
        mut animators: Vec<NodeId>,
        replaced: &[(Arc<Material>, Option<Arc<Material>>)],
    ) {
        animators.retain(|&id| self[id].component::<Animation>().is_some());
        if animators.is_empty() {
            return;
        }
        let mut successors = BTreeMap::<*const Material, BTreeMap<usize, &Arc<Material>>>::new();
        for (order, (old, new)) in replaced.iter().enumerate() {
            let known = successors.entry(Arc::as_ptr(old)).or_default();
            let new = new.as_ref().filter(|new| !known.values().any(|earlier| Arc::ptr_eq(earlier, new)));
            known.extend(new.map(|new| (order, new)));
        }
        for animator in animators {
            let animated = self[animator].components_of::<Animation>().flat_map(Animation::materials);
            if !animated.into_iter().any(|material| successors.contains_key(&Arc::as_ptr(material))) {
                continue;
            }
            let used = self.materials_in_use(animator);
            let follow = |track: Track| {
                let Target::Material(old, property) = &track.target else { return vec![track] };
                let Some(new) = successors.get(&Arc::as_ptr(old)) else { return vec![track] };
                let materials = [old].into_iter().chain(new.values().copied());
                let target = |material: &Arc<Material>| Target::Material(Arc::clone(material), property.clone());
                let in_use = materials.filter(|material| used.contains(&Arc::as_ptr(material)));
                in_use.map(|material| Track::new(target(material), track.curve.clone())).collect()
            };
            for clip in self[animator].components_of_mut::<Animation>().flat_map(|animation| &mut animation.clips) {
                clip.tracks = std::mem::take(&mut clip.tracks).into_iter().flat_map(follow).collect();
                drop_repeated_tracks(clip);
            }
        }
    }

    /// The addresses of the materials that components other than animations have on and below `top`.
    pub fn materials_in_use(&self, top: NodeId) -> BTreeSet<*const Material> {
        let components = self.subtree(top).into_iter().flat_map(|id| &self[id].components);
        let links = components.filter(|user| user.downcast::<Animation>().is_none()).flat_map(|user| user.links());
        links.filter_map(|link| if let Link::Material(used) = link { Some(Arc::as_ptr(&used)) } else { None }).collect()
    }
}

fn paint(node: &mut Node, materials: &[Arc<Material>]) {
    let mut materials = materials.iter();
    node.visit_links(|link| {
        if let LinkMut::Material(old) = link
            && let Some(new) = materials.next()
        {
            *old = Arc::clone(new);
        }
    });
    node.components_of_mut::<Animation>().flat_map(|animation| &mut animation.clips).for_each(drop_repeated_tracks);
}

/// Two materials may have become one, and a clip has one track for each target.
fn drop_repeated_tracks(clip: &mut Clip) {
    let mut seen = BTreeSet::new();
    clip.tracks.retain(|track| match &track.target {
        Target::Material(material, property) => seen.insert((Arc::as_ptr(material), property.clone())),
        Target::Node(..) => true,
    });
}
