//! The shared things that a scene needs, and what uses each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Diagnostic, Image, Material, Mesh, Scene};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Registry, address, convert_with};
use crate::SceneOptions;
use crate::assets::AssetJob;
use crate::snapshot::{Identity, Index};
use crate::staging::Staged;

/// A mesh, texture, cubemap, sound or material, as it would be in the world.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ListedAsset {
    /// Its slot's name, such as `Texture: oak.png`. A later namesake gets `#2`.
    pub name: String,
    /// `mesh`, `texture`, `cubemap`, `audio` or `material`.
    #[serde(rename = "type")]
    pub kind: String,
    /// An estimate of its decoded size. A material has none.
    pub bytes: u64,
    /// The assets that it refers to, or the source images that it is made from.
    pub dependencies: Vec<String>,
    /// The paths of the nodes and the names of the assets that refer to it.
    pub users: Vec<String>,
    /// The mesh that it is.
    #[serde(skip)]
    pub mesh: Option<Arc<Mesh>>,
    /// The image that it is, or a cubemap's first.
    #[serde(skip)]
    pub image: Option<Arc<Image>>,
    /// The material that it is, if a mesh is drawn with it.
    #[serde(skip)]
    pub material: Option<Arc<Material>>,
    /// Whether its file, or one that it is made from, cannot be opened.
    #[serde(skip)]
    pub is_missing: bool,
}

/// Runs the converters, and lists the assets that they ask for and what they report. Nothing is decoded or sent.
pub fn list_assets(scene: &Scene, registry: &Registry, options: &SceneOptions) -> (Vec<ListedAsset>, Vec<Diagnostic>) {
    let mut options = options.clone();
    let staged = Staged::offline(scene, registry, &mut options);
    let builder = convert_with(&staged.scene, registry, &options, None);
    let (snapshot, mut diagnostics) = (builder.snapshot, [staged.diagnostics, builder.diagnostics].concat());
    let (mut assets, mut namesakes) = (BTreeMap::<Index, ListedAsset>::new(), FxHashMap::<&str, usize>::default());
    for (index, _) in snapshot.objects.iter().enumerate().filter(|(_, object)| object.identity == Identity::Shared) {
        let Some(slot) = snapshot.slot(index) else { continue };
        let number = namesakes.entry(&slot.name).and_modify(|count| *count += 1).or_insert(1);
        let name = if *number == 1 { slot.name.clone() } else { format!("{} #{number}", slot.name) };
        let kind = slot.name.split([':', ' ']).next().unwrap_or_default().to_lowercase();
        assets.insert(index, ListedAsset { name, kind, ..ListedAsset::default() });
    }
    for (_, node) in staged.scene.nodes() {
        let skinned = node.components_of::<SkinnedMeshRenderer>().map(|skinned| &skinned.renderer);
        for material in node.components_of::<MeshRenderer>().chain(skinned).flat_map(|renderer| &renderer.materials) {
            for (_, prepared, _) in builder.materials.get(&address(material)).into_iter().flatten() {
                let owner = snapshot.find(prepared.handle.target().object).map(|index| snapshot.owner(index));
                if let Some(asset) = owner.and_then(|owner| assets.get_mut(&owner)) {
                    asset.material = Some(Arc::clone(material));
                }
            }
        }
    }
    let repacks: FxHashMap<_, _> = builder.repacked.iter().map(|(repack, image)| (address(image), repack)).collect();
    let mut uses = BTreeSet::new();
    for index in 0..snapshot.objects.len() {
        let (Some(component), user) = (snapshot.component(index), snapshot.owner(index)) else { continue };
        component.for_each_target(|target| {
            uses.extend(snapshot.find(target.object).map(|used| (user, snapshot.owner(used))))
        });
        let (Some(job), Some(asset)) = (component.asset(), assets.get_mut(&user)) else { continue };
        diagnostics
            .extend(job.content_id().err().filter(|error| !error.is_reported()).map(|error| job.unreadable(&error)));
        asset.is_missing = job.content_id().is_err();
        asset.bytes = job.payload_bytes();
        match job {
            AssetJob::Mesh { mesh, .. } => asset.mesh = Some(Arc::clone(mesh)),
            AssetJob::Texture { image, .. } => {
                let inputs = repacks.get(&address(image)).into_iter().flat_map(|repack| repack.inputs());
                asset.dependencies = inputs.map(|input| input.name.clone()).collect();
                asset.image = Some(Arc::clone(image));
            }
            AssetJob::Cubemap { cubemap, .. } => {
                asset.dependencies = cubemap.images().iter().map(|face| face.name.clone()).collect();
                asset.image = cubemap.images().first().cloned();
            }
            AssetJob::Audio(_) => {}
        }
    }
    for (user, used) in uses.into_iter().filter(|(user, used)| user != used) {
        let user_name = assets.get(&user).map_or_else(|| snapshot.path(user), |asset| asset.name.clone());
        let Some(asset) = assets.get_mut(&used) else { continue };
        asset.users.push(user_name);
        let used_name = asset.name.clone();
        assets.entry(user).and_modify(|asset| asset.dependencies.push(used_name));
    }
    let mut assets: Vec<ListedAsset> = assets.into_values().collect();
    assets.sort_by(|first, second| first.name.cmp(&second.name));
    (assets, diagnostics)
}
