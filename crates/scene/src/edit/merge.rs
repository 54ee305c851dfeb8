//! Letting nodes give way to others, as an outfit's bones do to an avatar's.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Affine3A, Mat4};

use super::{EditError, Editor};
use crate::animation::{Animation, Target};
use crate::components::SkinnedMeshRenderer;
use crate::{Asset, AssetError, AssetSource, ContentId, Mesh, MeshData, NodeId};

/// How far rounding may take two bones apart that were exported at one pose.
const POSE_TOLERANCE: f32 = 1e-5;

impl Editor<'_> {
    /// Lets the first node of each pair give way to the second, its twin. Nothing moves in the scene.
    ///
    /// - Skins follow the twin instead. Where the two stand differently, the mesh gets new bind poses.
    /// - Its children go under the twin.
    /// - If it carries components, it goes under the twin too. Otherwise it is removed with its animation tracks, and
    ///   whatever else referred to it refers to the twin.
    ///
    /// A twin that gives way itself, or is below a node that does, is refused, and then nothing changes.
    pub fn merge(&mut self, pairs: impl IntoIterator<Item = (NodeId, NodeId)>) -> Result<(), EditError> {
        let twins: BTreeMap<NodeId, NodeId> = pairs.into_iter().collect();
        let mut offsets = BTreeMap::new();
        for (&node, &twin) in &twins {
            if let Some(above) = self.ancestors(twin).find(|above| twins.contains_key(above)) {
                return Err(EditError::UnderItself(self.path(above)));
            }
            offsets.insert(node, (twin, self.space_from(twin, node)?));
        }
        self.rebind_skins(&offsets);
        let (animators, mut dissolved) = (self.nodes_with::<Animation>(), BTreeSet::new());
        for (&node, &twin) in &twins {
            for child in self.children(node).filter(|child| !twins.contains_key(child)).collect::<Vec<_>>() {
                self.reparent_among(child, twin, &animators)?;
            }
            if self[node].components.is_empty() {
                dissolved.insert(node);
                self.remove(node);
            } else {
                self.reparent_among(node, twin, &animators)?;
            }
        }
        for id in self.subtree(NodeId::ROOT) {
            for clip in self[id].components_of_mut::<Animation>().flat_map(|animation| &mut animation.clips) {
                clip.tracks.retain(|track| !matches!(track.target, Target::Node(node, _) if dissolved.contains(&node)));
            }
            self[id].visit_links(|link| link.map_node(|to| if dissolved.contains(&to) { twins[&to] } else { to }));
        }
        Ok(())
    }

    /// `offsets` has each bone's twin, and the matrix into the twin's space from the bone's.
    fn rebind_skins(&mut self, offsets: &BTreeMap<NodeId, (NodeId, Affine3A)>) {
        let mut rebound = BTreeMap::<(*const Mesh, ContentId), [Arc<Mesh>; 2]>::new();
        for id in self.nodes_with::<SkinnedMeshRenderer>() {
            for skin in self[id].components_of_mut::<SkinnedMeshRenderer>() {
                let mut corrections = Vec::new();
                for bone in &mut skin.bones {
                    let (twin, offset) = offsets.get(bone).copied().unwrap_or((*bone, Affine3A::IDENTITY));
                    let is_apart = !offset.abs_diff_eq(Affine3A::IDENTITY, POSE_TOLERANCE);
                    corrections.push(if is_apart { offset.into() } else { Mat4::IDENTITY });
                    *bone = twin;
                }
                if corrections.iter().any(|correction| *correction != Mat4::IDENTITY) {
                    let mesh = &mut skin.renderer.mesh;
                    let key = (Arc::as_ptr(mesh), ContentId::of(bytemuck::cast_slice(&corrections)));
                    let [_, new] = rebound.entry(key).or_insert_with(|| [Arc::clone(mesh), rebind(mesh, corrections)]);
                    *mesh = Arc::clone(new);
                }
            }
        }
    }
}

fn rebind(mesh: &Mesh, corrections: Vec<Mat4>) -> Arc<Mesh> {
    let (mut mesh, source) = (mesh.clone(), Rebound { data: mesh.data.clone(), corrections });
    source.correct(&mut mesh.bind_poses);
    mesh.data = Asset::new(source);
    Arc::new(mesh)
}

struct Rebound {
    data: Asset<MeshData>,
    /// One for each bone.
    corrections: Vec<Mat4>,
}

impl Rebound {
    fn correct(&self, bind_poses: &mut [Mat4]) {
        bind_poses.iter_mut().zip(&self.corrections).for_each(|(pose, correction)| *pose = *correction * *pose);
    }
}

impl AssetSource<MeshData> for Rebound {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        Ok(self.data.content_id()?.and(bytemuck::cast_slice(&self.corrections)))
    }

    fn load(&self) -> Result<MeshData, AssetError> {
        let mut data = self.data.load()?;
        self.correct(&mut data.bind_poses);
        Ok(data)
    }
}
