//! The scene as the baker sees it, and how each lightmapped mesh is to be laid out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use glam::{Affine3A, Vec3};
use resobridge_bridge::Context;
use resobridge_lightmaps::{Baker, Body, Finish, Lamp, Layout, Stage};
use resobridge_material_converters::Look;
use resobridge_material_converters::look::Alpha;
use resobridge_scene::components::{
    Aim, AmbientLight, Brightness, Grabbable, Light, Lightmap, LodGroup, MeshRenderer, ShadowMode,
};
use resobridge_scene::limits::Limit;
use resobridge_scene::{Material, Mesh, NodeId, Scene, Texture};

use crate::light;

/// Further meshes cast no shadow in the lightmaps that are made.
pub const BLOCKING_TRIANGLES: Limit = Limit::new(8_000_000, "triangles");
/// Further meshes without lightmap UVs are lit in real time.
pub const UNWRAPPED_TRIANGLES: Limit = Limit::new(2_000_000, "triangles");
/// Made lightmaps are coarser than the source's where they would have more than this together.
const MOST_TEXELS: f32 = 2_000_000.0;
/// They share about this many rays, within the least and the most for one texel.
const ALL_RAYS: f32 = 16_000_000.0;
const RAYS: [u32; 2] = [8, 64];
const SIDES: [f32; 2] = [8.0, 1024.0];
/// Textures are not decoded for their average. The source's own mean corrects what these get wrong.
const USUAL_ALBEDO: f32 = 0.4;
const USUAL_EMISSION: f32 = 0.2;
const USUAL_SKY: f32 = 0.3;

pub struct Survey {
    pub baker: Arc<Baker>,
    /// For each node whose lightmap is shown: its body, and the side of a map that is made for it.
    pub shown: BTreeMap<NodeId, (usize, u32)>,
    pub unblocking: BTreeSet<NodeId>,
    pub meshes: Mutex<BTreeMap<(usize, Layout), Arc<Mesh>>>,
}

pub fn of(context: &mut Context<'_>) -> Arc<Survey> {
    let exposure = light::exposure(&mut context.on(NodeId::ROOT));
    context.scene_fact(|scene| Arc::new(Survey::of(scene, exposure)))
}

impl Survey {
    fn of(scene: &Scene, exposure: light::Exposure) -> Self {
        let mut stage = Stage { sky: sky(scene), ..Stage::default() };
        let (mut shown, mut unblocking, mut finishes) = (BTreeMap::new(), BTreeSet::new(), BTreeMap::new());
        let (coarse, mut blocking, mut unwrapped) = (coarser_levels(scene), 0, 0);
        // Each node's matrix, and whether it is on and stays put.
        let mut placed = Vec::<(Affine3A, bool)>::with_capacity(scene.node_count());
        for (id, node) in scene.nodes() {
            let (matrix, is_on) = node.parent().map_or((Affine3A::IDENTITY, true), |parent| {
                let (matrix, is_on) = placed[parent.index()];
                (matrix * node.transform.matrix(), is_on && node.active && node.component::<Grabbable>().is_none())
            });
            placed.push((matrix, is_on));
            let hidden_by =
                || scene.ancestors(id).filter(|above| !is_on && !scene[*above].active).map(|above| scene.path(above));
            let lights = node.components_of::<Light>().filter(|light| light.enabled);
            stage.lamps.extend(lights.filter_map(|light| lamp(light, matrix, exposure, hidden_by().next())));
            let Some(renderer) = node.component::<MeshRenderer>() else { continue };
            let (lightmap, triangles) = (node.component::<Lightmap>(), triangle_count(&renderer.mesh));
            let mut blocks = is_on && renderer.enabled && renderer.shadows != ShadowMode::Off && !coarse.contains(&id);
            blocking += if blocks { triangles } else { 0 };
            if blocks && blocking > BLOCKING_TRIANGLES.most() {
                blocks = false;
                unblocking.insert(id);
            }
            let texture = lightmap.and_then(|lightmap| lightmap.texture.clone());
            if let Some((lightmap, texture)) = lightmap.zip(texture.as_ref()) {
                unwrapped += if lightmap.has_uvs { 0 } else { triangles };
                let fits = lightmap.has_uvs || unwrapped <= UNWRAPPED_TRIANGLES.most();
                shown.extend(fits.then(|| (id, (stage.bodies.len(), side_of(texture)))));
            }
            let mut finish = |own: &Arc<Material>| *finishes.entry(Arc::as_ptr(own)).or_insert_with(|| finish(own));
            let finishes = renderer.materials.iter().map(|own| blocks.then(|| finish(own)).flatten()).collect();
            let (mesh, is_static) = (Arc::clone(&renderer.mesh), lightmap.is_some());
            if blocks || texture.is_some() {
                stage.bodies.push(Body {
                    mesh,
                    stage_from_mesh: matrix,
                    finishes,
                    is_static,
                    lightmap: texture,
                    hidden_by: hidden_by().collect(),
                });
            }
        }
        let texels: f32 = shown.values().map(|(_, side)| side * side).sum();
        let share = (MOST_TEXELS / texels).sqrt().min(1.0);
        stage.rays = ((ALL_RAYS / texels) as u32).clamp(RAYS[0], RAYS[1]).next_power_of_two();
        // Few sizes let copies of a mesh share their layout.
        let rounded =
            |side: f32| 2_f32.powf(((side * share).clamp(SIDES[0], SIDES[1]).log2() * 2.0).round() / 2.0) as u32;
        let shown = shown.into_iter().map(|(id, (body, side))| (id, (body, rounded(side)))).collect();
        Self { baker: Baker::new(stage), shown, unblocking, meshes: Mutex::default() }
    }
}

fn triangle_count(mesh: &Mesh) -> u64 {
    mesh.submeshes.iter().map(|submesh| submesh.index_count as u64 / 3).sum()
}

/// Of a square with as many texels as the source gave the mesh.
fn side_of(texture: &Texture) -> f32 {
    let texels = texture.transform.transform_vector2(texture.image.size.as_vec2()).element_product();
    if texels.is_nan() { SIDES[0] } else { texels.abs().sqrt().clamp(SIDES[0], SIDES[1]) }
}

/// They stand where the finest level does, and would shade it.
fn coarser_levels(scene: &Scene) -> BTreeSet<NodeId> {
    let groups = scene.nodes().flat_map(|(_, node)| node.components_of::<LodGroup>());
    let coarser = groups.filter_map(|group| group.levels.split_first()).flat_map(|(finest, others)| {
        others.iter().flat_map(|level| &level.renderers).filter(|node| !finest.renderers.contains(node))
    });
    coarser.copied().collect()
}

fn finish(material: &Material) -> Option<Finish> {
    let look = Look::of(material);
    let albedo = look.base_color.to_linear().truncate() * if look.base_map.is_some() { USUAL_ALBEDO } else { 1.0 };
    let emission = look.emission * if look.emission_map.is_some() { USUAL_EMISSION } else { 1.0 };
    (look.alpha == Alpha::Opaque).then_some(Finish { albedo: albedo.min(Vec3::ONE), emission })
}

fn lamp(light: &Light, matrix: Affine3A, exposure: light::Exposure, hidden_by: Option<String>) -> Option<Lamp> {
    let (intensity, range) = light::strength(light, exposure).ok()?;
    let forward = if light.aim == Aim::Backward { Vec3::NEG_Z } else { Vec3::Z };
    Some(Lamp {
        beam: light.beam,
        position: matrix.translation.into(),
        direction: matrix.transform_vector3(forward).try_normalize()?,
        color: light.color.to_linear().truncate() * Brightness::linear_from_intensity(intensity.max(0.0)),
        range,
        shadow_strength: if light.shadows == Some(false) { 0.0 } else { light.shadow_strength.clamp(0.0, 1.0) },
        baking: light.baking,
        hidden_by,
    })
}

fn sky(scene: &Scene) -> [Vec3; 2] {
    match scene.nodes().find_map(|(_, node)| node.component::<AmbientLight>()) {
        Some(AmbientLight::Flat(color)) => [color.to_linear().truncate(); 2],
        Some(AmbientLight::Gradient { sky, ground, .. }) => [ground, sky].map(|color| color.to_linear().truncate()),
        _ => [Vec3::splat(USUAL_SKY); 2],
    }
}
