//! What a scene's bake left: Unity's `LightingData`, or Bakery's table, which replaces its lightmaps.

use std::sync::Arc;

use glam::{Affine2, Vec3, Vec4, Vec4Swizzles};
use resobridge_scene::components::{AmbientLight, Baking, Light, Lightmap, MeshRenderer, ProbeSource, ReflectionProbe};
use resobridge_scene::{Color, Cubemap, NodeId, Texture};

use super::environment::RECTANGLE;
use super::{Component, scripts};
use crate::format::Value;
use crate::prefab::ObjectId;

const MIXED: i64 = 1;
const BAKED: i64 = 2;
const SUBTRACTIVE: i64 = 1;
const HARMONICS: usize = 9;

/// One renderer's line in a table. Without a map it only took part.
struct Entry<'a> {
    renderer: ObjectId,
    map: Option<&'a Value>,
    scale_and_offset: Vec4,
}

impl<'a> Component<'a> {
    pub(super) fn lightmap_settings(&mut self) {
        let data = self.fields["m_LightingDataAsset"].reference().filter(|data| !data.is_built_in());
        let data = data.map(|data| self.assets.fields(data, "LightingDataAsset"));
        let data = data.and_then(|data| {
            data.map_err(|problem| {
                self.assets.report.problem("baked light", &problem, &self.tree.scene.path(self.node))
            })
            .ok()
        });
        let data = data.unwrap_or_default();
        let (bakery, unity) = (self.bakery_entries(), self.unity_entries(&data));
        let is_bakery = bakery.iter().any(|entry| entry.map.is_some());
        let mut is_shown = false;
        for entry in if is_bakery { bakery } else { unity } {
            is_shown |= self.add_lightmap(&entry);
        }
        if is_shown {
            self.mark_lights(&data, is_bakery);
        }
        if !data["m_EnlightenSceneMapping"]["m_Renderers"].items().is_empty() {
            self.not_converted("real-time global illumination");
        }
        self.use_baked_probes(&data);
        self.use_baked_ambient(&data);
    }

    /// The scene's object that `{targetObject, targetPrefab}` names. Stale entries are common.
    fn baked_object(&self, id: &Value) -> Option<ObjectId> {
        self.expanded.in_instance(id["targetPrefab"].int_or(0), id["targetObject"].int()?)
    }

    fn unity_entries<'d>(&self, data: &'d Value) -> Vec<Entry<'d>> {
        let lines = data["m_LightmappedRendererDataIDs"].items().iter().zip(data["m_LightmappedRendererData"].items());
        let entry = |(id, line): (&Value, &Value)| {
            let map = data["m_Lightmaps"].items().get(line["lightmapIndex"].size()).map(|own| &own["m_Lightmap"]);
            Some(Entry { renderer: self.baked_object(id)?, map, scale_and_offset: line["lightmapST"].vec4() })
        };
        lines.filter_map(entry).collect()
    }

    fn bakery_entries(&self) -> Vec<Entry<'a>> {
        let objects = &self.expanded.objects;
        let is_table = |id: &ObjectId| scripts::well_known(&objects[*id].fields) == Some("ftLightmapsStorage");
        let Some(id) = self.expanded.outermost().find(is_table) else {
            return Vec::new();
        };
        let table = &objects[id].fields;
        let lines =
            table["bakedRenderers"].items().iter().zip(table["bakedIDs"].ints()).zip(table["bakedScaleOffset"].items());
        let entry = |((renderer, index), place): ((&Value, i64), &Value)| {
            let map = usize::try_from(index).ok().and_then(|index| table["maps"].items().get(index));
            Some(Entry { renderer: self.expanded.follow(id, renderer)?, map, scale_and_offset: place.vec4() })
        };
        lines.filter_map(entry).collect()
    }

    /// Returns whether it has a picture.
    fn add_lightmap(&mut self, entry: &Entry<'_>) -> bool {
        let class = self.expanded.objects[entry.renderer].class.as_str();
        let Some(node) = self.tree.node_of[entry.renderer] else { return false };
        let map = entry.map.and_then(Value::reference).filter(|_| entry.scale_and_offset.xy().min_element() > 0.0);
        if class != "MeshRenderer" || self.tree.scene[node].component::<Lightmap>().is_some() {
            if map.is_some() && matches!(class, "Terrain" | "SkinnedMeshRenderer") {
                let message = "a terrain or a skinned mesh is lit in real time, without its lightmap";
                self.assets.report.approximated(message, &self.tree.scene.path(node));
            }
            return false;
        }
        let Some(renderer) = self.tree.scene[node].component::<MeshRenderer>() else { return false };
        let uv_sets = renderer.mesh.submeshes.iter().map(|submesh| submesh.uv_sets).min().unwrap_or(0);
        let texture = map.map(|map| self.assets.image_as("lightmap", map, &self.tree.scene.path(node)));
        let mut texture: Option<Texture> = texture.filter(|texture| texture.image.size.x > 0);
        let mesh = self.class_on(node, "MeshFilter").and_then(|filter| filter["m_Mesh"].reference());
        let uv_set = mesh.filter(|_| texture.is_some()).and_then(|mesh| self.assets.lightmap_uvs(mesh, uv_sets));
        if let Some(texture) = &mut texture {
            let place = entry.scale_and_offset;
            texture.transform = Affine2::from_scale_angle_translation(place.xy(), 0.0, place.zw());
            texture.uv_set = uv_set.as_ref().map_or(0, |(set, _)| *set);
        }
        let (has_picture, mut lightmap) = (texture.is_some(), Lightmap::new(texture));
        lightmap.has_uvs = uv_set.is_some();
        if let Some((_, Some(with_uvs))) = uv_set {
            self.tree.scene[node].components_of_mut::<MeshRenderer>().for_each(|own| own.mesh = Arc::clone(&with_uvs));
        } else if has_picture && !lightmap.has_uvs {
            let message = "its lightmap's UVs exist only in Unity's cache, so it is lit again from the scene's lights";
            self.assets.report.approximated(message, &self.tree.scene.path(node));
        }
        self.tree.scene[node].add(lightmap);
        has_picture
    }

    fn mark_lights(&mut self, data: &Value, is_bakery: bool) {
        let outputs = data["m_Lights"].items().iter().zip(data["m_LightBakingOutputs"].items());
        let outputs = outputs.filter(|(_, output)| output["isBaked"].flag_or(false) && !is_bakery);
        let mut modes: Vec<_> = outputs
            .filter_map(|(id, output)| Some((self.baked_object(id)?, baking(&output["lightmapBakeMode"]))))
            .collect();
        // Bakery has lights of its own, beside Unity's that say how they are meant. So does a file that lists none.
        if is_bakery || data["m_Lights"].items().is_empty() {
            let lights = self.expanded.objects.iter().enumerate().filter(|(_, object)| object.class == "Light");
            modes.extend(lights.map(|(id, light)| {
                (id, baking(&Value::map([("lightmapBakeType", light.fields["m_Lightmapping"].clone())])))
            }));
        }
        for (id, node, mode) in modes.into_iter().filter_map(|(id, mode)| Some((id, self.tree.node_of[id]?, mode))) {
            let is_area = self.expanded.objects[id].fields["m_Type"].int_or(0) >= RECTANGLE;
            for light in self.tree.scene[node].components_of_mut::<Light>() {
                light.baking = mode;
                // Older bakes show an area light's shadows although it is saved without.
                light.shadows = light.shadows.map(|casts| casts || is_area);
            }
        }
        let live = self
            .tree
            .scene
            .nodes()
            .filter(|(_, node)| node.component::<Light>().is_some_and(|own| own.baking != Baking::Whole));
        for node in live.map(|(id, _)| id).collect::<Vec<NodeId>>() {
            let message =
                "on lightmapped surfaces, a real-time light stays as the scene is saved (--lightmaps=false frees it)";
            self.assets.report.approximated(message, &self.tree.scene.path(node));
        }
    }

    fn use_baked_probes(&mut self, data: &Value) {
        for (id, picture) in
            data["m_BakedReflectionProbes"].items().iter().zip(data["m_BakedReflectionProbeCubemaps"].items())
        {
            let probe = self.baked_object(id).filter(|id| !self.expanded.objects[*id].fields["m_Mode"].flag_or(false));
            let Some((node, picture)) = probe.and_then(|id| self.tree.node_of[id]).zip(picture.reference()) else {
                continue;
            };
            let image = self.assets.texture(picture, &self.tree.scene.path(node)).image;
            // Without its picture, the engine renders one.
            for probe in self.tree.scene[node].components_of_mut::<ReflectionProbe>().filter(|_| image.size.x > 0) {
                probe.source = ProbeSource::Baked(Arc::new(Cubemap::from_image(Arc::clone(&image))));
            }
        }
    }

    /// Light probes are what lights avatars in Unity. Their mean stands in, unless baked lights are there to do that.
    fn use_baked_ambient(&mut self, data: &Value) {
        let probes =
            data["m_LightProbes"].reference().and_then(|probes| self.assets.fields(probes, "LightProbes").ok());
        let probes = probes.unwrap_or_default();
        let is_baked = |light: &Light| light.enabled && light.baking == Baking::Whole;
        let has_baked_light = self.tree.scene.nodes().any(|(_, node)| node.component().is_some_and(is_baked));
        let from_probes = gradient(probes["m_BakedCoefficients"].items()).filter(|_| !has_baked_light);
        for ambient in self.tree.scene[NodeId::ROOT].components_of_mut::<AmbientLight>() {
            let from_sky = gradient(std::slice::from_ref(&data["m_BakedAmbientProbeInLinear"]));
            *ambient =
                from_probes.or(from_sky.filter(|_| matches!(ambient, AmbientLight::Sky { .. }))).unwrap_or(*ambient);
        }
    }
}

fn baking(mode: &Value) -> Baking {
    match (mode["lightmapBakeType"].int(), mode["mixedLightingMode"].int()) {
        (Some(BAKED), _) | (Some(MIXED), Some(SUBTRACTIVE)) => Baking::Whole,
        (Some(MIXED), _) => Baking::Bounce,
        _ => Baking::None,
    }
}

/// From the mean of the first two harmonics: the light on any surface, and how that grows as it faces up.
fn gradient(probes: &[Value]) -> Option<AmbientLight> {
    let term =
        |probe: &Value, order: usize| {
            Vec3::from([0, 1, 2].map(|channel| {
                probe.fields().get(channel * HARMONICS + order).map_or(0.0, |(_, own)| own.float_or(0.0))
            }))
        };
    let [level, slope] =
        [0, 1].map(|order| probes.iter().map(|probe| term(probe, order)).sum::<Vec3>() / probes.len() as f32);
    let [sky, horizon, ground] =
        [level + slope, level, level - slope].map(|own| Color::Linear(own.max(Vec3::ZERO).extend(1.0)));
    (level.is_finite() && slope.is_finite() && level.max_element() > 0.0).then_some(AmbientLight::Gradient {
        sky,
        horizon,
        ground,
    })
}
