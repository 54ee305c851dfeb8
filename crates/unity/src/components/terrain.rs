//! A terrain's ground, its collider and its trees.

use std::collections::HashMap;

use glam::{Affine3A, Quat, Vec3, Vec3Swizzles};
use resobridge_scene::components::{Collider, MeshRenderer, Shape, Terrain};
use resobridge_scene::limits::NODES;
use resobridge_scene::{Editor, Node, NodeId, Scene, Transform};

use super::Component;
use crate::assets::Assets;
use crate::format::{Reference, Value};
use crate::project::Problem;
use crate::terrain::Ground;

/// The trees of one kind on one terrain. They are planted last, since that numbers all nodes anew.
pub(crate) struct Grove {
    holder: NodeId,
    prefab: Reference,
    /// Each with its stable ID.
    trees: Vec<(String, Transform)>,
    are_solid: bool,
}

impl Component<'_> {
    pub(super) fn terrain(&mut self) {
        self.add(Terrain::default());
        let collider = self
            .sibling("TerrainCollider")
            .filter(|collider| collider["m_TerrainData"] == self.fields["m_TerrainData"]);
        self.add_ground(Some(self.fields), collider);
    }

    pub(super) fn terrain_collider(&mut self) {
        if self.sibling("Terrain").is_none_or(|terrain| terrain["m_TerrainData"] != self.fields["m_TerrainData"]) {
            self.add_ground(None, Some(self.fields));
        }
    }

    fn add_ground(&mut self, terrain: Option<&Value>, collider: Option<&Value>) {
        let Some(data) = self.fields["m_TerrainData"].reference() else { return };
        let ground = self.assets.ground(data, &self.tree.scene.path(self.node));
        let Some(ground) = self.or_report("terrain", ground) else { return };
        let is_on = |fields: &Value, switch: &str| fields["m_Enabled"].flag_or(true) && fields[switch].flag_or(true);
        let own_material =
            terrain.and_then(|terrain| terrain["m_MaterialTemplate"].reference()).filter(|own| !own.is_built_in());
        let own_material = own_material
            .filter(|own| self.assets.locate(*own).is_ok())
            .map(|own| self.material(&Value::Reference(own)));
        let own_material = own_material.filter(|own| !own.shader.contains("Terrain"));
        let holder = self.add_upright_child();
        let id = self.expanded.stable_id(self.id);
        for tile in &ground.tiles {
            let mut node = Node::new(&tile.name);
            node.stable_id = Some(format!("{id}/{}", tile.name));
            if let Some(terrain) = terrain {
                let material = own_material.clone().unwrap_or_else(|| tile.material.clone());
                let mut renderer = MeshRenderer::new(tile.mesh.clone(), vec![material]);
                renderer.enabled = is_on(terrain, "m_DrawHeightmap");
                node.add(renderer);
            }
            if let Some(fields) = collider {
                let mut collider = Collider::new(Shape::Mesh(tile.mesh.clone()));
                (collider.enabled, collider.stops_users) =
                    (is_on(fields, "m_Enabled"), self.stage.stops_players(self.layer()));
                node.add(collider);
            }
            self.tree.scene.add(holder, node);
        }
        if terrain.is_some_and(|terrain| is_on(terrain, "m_DrawTreesAndFoliage")) {
            self.add_plants(&ground, holder, collider.is_some_and(|collider| is_on(collider, "m_EnableTreeColliders")));
        }
    }

    /// Unity places a terrain by its position alone.
    fn add_upright_child(&mut self) -> NodeId {
        let root_from_node = self.tree.scene.root_from_node(self.node);
        let upright = Some(Affine3A::from_mat3(root_from_node.matrix3.inverse().into())).filter(Affine3A::is_finite);
        let (scale, rotation, _) = upright.unwrap_or_default().to_scale_rotation_translation();
        self.add_empty_child("Ground", Transform::new(Vec3::ZERO, rotation, scale))
    }

    fn add_plants(&mut self, ground: &Ground, holder: NodeId, are_solid: bool) {
        let details = &ground.fields["m_DetailDatabase"];
        if details["m_Patches"].items().iter().any(|patch| !patch["layerIndices"].bytes().is_empty()) {
            self.not_converted("grass of a terrain");
        }
        let prototypes = details["m_TreePrototypes"].items();
        let (mut trees, mut at_spot) = (vec![Vec::new(); prototypes.len()], HashMap::new());
        let terrain_id = self.expanded.stable_id(self.id);
        for tree in details["m_TreeInstances"].items() {
            let spot = tree["position"].vec3_or(Vec3::ZERO).xz();
            // Trees have no IDs, and erasing one moves the others up in the list.
            let id = format!("{terrain_id}/{} {}", spot.x, spot.y);
            let repeats = *at_spot.entry(id.clone()).and_modify(|count| *count += 1).or_insert(0);
            let [width, height] = ["widthScale", "heightScale"].map(|name| tree[name].float_or(1.0));
            let turn = Quat::from_rotation_y(tree["rotation"].float_or(0.0));
            let pose = Transform::new(ground.heights.surface(spot), turn, Vec3::new(width, height, width));
            trees
                .get_mut(tree["index"].size())
                .into_iter()
                .for_each(|kind| kind.push((format!("{id} {repeats}"), pose)));
        }
        let kinds = prototypes.iter().zip(trees).filter(|(_, trees)| !trees.is_empty());
        self.gathered.groves.extend(
            kinds.filter_map(|(kind, trees)| {
                Some(Grove { holder, prefab: kind["prefab"].reference()?, trees, are_solid })
            }),
        );
    }
}

pub(crate) fn plant(groves: Vec<Grove>, scene: Scene, assets: &mut Assets) -> Scene {
    if groves.is_empty() {
        return scene;
    }
    let mut room = (NODES.most() as usize).saturating_sub(scene.node_count());
    let mut editor = Editor::new(scene);
    for grove in groves {
        let tree = read_tree(&grove, assets).and_then(|(tree, top)| {
            let refusal = || Problem::Broken(tree[top].name.clone(), NODES.refusal("with these trees, the scene"));
            room = room.checked_sub(grove.trees.len() * tree.node_count()).ok_or_else(refusal)?;
            Ok((tree, top))
        });
        let (tree, top) = match tree {
            Ok(found) => found,
            Err(problem) => {
                assets.report.problem("tree", &problem, &editor.path(grove.holder));
                editor[grove.holder].incomplete = true;
                continue;
            }
        };
        let original = Editor::on_copy_of(&tree);
        for (id, mut pose) in grove.trees {
            let copy = editor.add(grove.holder, Node::new(""));
            editor.copy_onto(copy, Some(&original), top, Some(&id));
            // Of the prefab's own pose, Unity keeps only the scale.
            pose.scale *= tree[top].transform.scale;
            (editor[copy].transform, editor[copy].stable_id) = (pose, Some(id));
        }
    }
    editor.finish().scene
}

/// The prefab, and its top node.
fn read_tree(grove: &Grove, assets: &mut Assets) -> Result<(Scene, NodeId), Problem> {
    let key = assets.locate(grove.prefab)?;
    if ["spm", "st", "st9"].contains(&assets.project.extension(key).as_str()) {
        return Err(assets.project.broken(key, "SpeedTree's files are not read (export the tree as FBX)"));
    }
    let file = assets.file(key)?;
    let (mut tree, groves) = crate::scene_of(&file, assets).map_err(|cause| assets.project.broken(key, cause))?;
    let top = tree[NodeId::ROOT].children().first().copied().filter(|_| groves.is_empty());
    let top = top.ok_or_else(|| assets.project.broken(key, "it is empty, or has trees of its own"))?;
    for node in tree.subtree(top).into_iter().filter(|_| !grove.are_solid) {
        tree[node].components.retain(|component| component.downcast::<Collider>().is_none());
    }
    Ok((tree, top))
}
