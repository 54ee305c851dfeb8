//! Which of a material's textures is which map.

use std::sync::Arc;

use resobridge_scene::{Diagnostic, Material, Property, Texture};
use ufbx::{MaterialMap, ShaderType};

use super::{BASE_TEXTURE, number, stated};
use crate::fbx::Model;
use crate::fbx::textures::mtl_option;
use crate::images::survey;
use crate::repair::finite;

const RED: f32 = 0.0;
const GREEN: f32 = 1.0;
const BLUE: f32 = 2.0;
const ALPHA: f32 = 3.0;

fn connected(map: &MaterialMap) -> Option<&ufbx::Texture> {
    map.texture.as_deref().filter(|_| map.texture_enabled)
}

fn named<'a>(source: &'a ufbx::Material, name: &str) -> Option<&'a ufbx::Texture> {
    source.textures.iter().find(|own| own.material_prop == name).map(|own| &*own.texture)
}

/// The maps of one material, as they are read.
struct Maps<'a, 'm> {
    model: &'a mut Model<'m>,
    source: &'a ufbx::Material,
    material: &'a mut Material,
    used: Vec<&'a ufbx::Texture>,
}

/// Adds the maps. Says whether the base map's alpha is the opacity.
pub fn add(model: &mut Model<'_>, source: &ufbx::Material, material: &mut Material) -> bool {
    let mut maps = Maps { model, source, material, used: Vec::new() };
    maps.add(BASE_TEXTURE, connected(&source.pbr.base_color));
    maps.add("emissiveMap", connected(&source.pbr.emission_color).or(connected(&source.pbr.emission_factor)));
    maps.add_finish();
    maps.add_normals();
    let uses_alpha = maps.add_opacity();
    maps.report_unused();
    uses_alpha
}

impl<'a> Maps<'a, '_> {
    fn read(&mut self, connected: Option<&'a ufbx::Texture>) -> Option<Texture> {
        self.used.extend(connected);
        self.model.texture(connected?, self.source)
    }

    fn set(&mut self, name: &str, property: Property) {
        self.material.properties.insert(name.into(), property);
    }

    fn add(&mut self, name: &str, connected: Option<&'a ufbx::Texture>) {
        let Some(texture) = self.read(connected) else { return };
        self.set(name, Property::Texture(texture));
        let chosen = connected.and_then(|own| mtl_option(own, "imfchan"));
        if let Some(channel) =
            chosen.and_then(|own| ["r", "g", "b", "m"].iter().position(|name| own.value_str == *name))
        {
            self.set_channel(name, channel as f32);
        }
    }

    /// Unless the file has said which it is.
    fn set_channel(&mut self, name: &str, channel: f32) {
        self.material.properties.entry(format!("{name}.channel")).or_insert(Property::Float(channel));
    }

    fn have_one_image(&self, first: &str, second: &str) -> bool {
        let both = self.material.texture(first).zip(self.material.texture(second));
        both.is_some_and(|(first, second)| Arc::ptr_eq(&first.image, &second.image))
    }

    fn survey(&self, name: &str) -> Option<survey::Survey> {
        survey::of(&self.material.texture(name).filter(|_| self.model.is_standalone)?.image)
    }

    fn add_finish(&mut self) {
        let (source, pbr, fbx) = (self.source, &self.source.pbr, &self.source.fbx);
        let (orm, rma) = (named(source, "orm"), named(source, "rma"));
        // Phong's map is bright where the surface is smooth. Blender puts its roughness map in the same place.
        let is_shininess = match source.shader_type {
            ShaderType::WavefrontMtl => named(source, "Pr").is_none(),
            shader => matches!(shader, ShaderType::FbxPhong | ShaderType::Unknown),
        };
        let (shininess, roughness) =
            (connected(&pbr.roughness).filter(|_| is_shininess), connected(&pbr.roughness).filter(|_| !is_shininess));
        self.add("roughnessMap", roughness.or(orm).or(rma));
        self.add("glossinessMap", shininess.or(connected(&pbr.glossiness)));
        self.add("metallicMap", connected(&pbr.metalness).or(orm).or(rma));
        self.add("occlusionMap", connected(&pbr.ambient_occlusion).or(named(source, "ao")).or(orm).or(rma));
        // One image for several of them is packed as glTF packs it.
        let order = if rma.is_some() { [RED, GREEN, BLUE] } else { [GREEN, BLUE, RED] };
        if self.have_one_image("roughnessMap", "metallicMap")
            && self.survey("metallicMap").is_some_and(|own| !own.is_grey)
        {
            for (name, channel) in ["roughnessMap", "metallicMap", "occlusionMap"].into_iter().zip(order) {
                if self.have_one_image(name, "metallicMap") {
                    self.set_channel(name, channel);
                }
            }
        }
        self.add_ambient();
        let specular = [&pbr.specular_color, &pbr.specular_factor, &fbx.specular_color, &fbx.specular_factor];
        self.add("specularMap", specular.into_iter().find_map(connected));
        let is_reflectance = source.shader_type == ShaderType::E3DsMaxPbrSpecGloss;
        if self.material.texture("specularMap").is_some() {
            // Elsewhere the map is a highlight's strength, of which a half is the 4% that most surfaces reflect.
            self.set("specularMap.scale", Property::Float(if is_reflectance { 1.0 } else { 0.08 }));
        }
    }

    /// The ambient map is the colour map again, or else is where exporters put occlusion.
    fn add_ambient(&mut self) {
        let ambient = connected(&self.source.fbx.ambient_color).or(connected(&self.source.fbx.ambient_factor));
        if self.material.texture("occlusionMap").is_some() || ambient.is_none() {
            return;
        }
        self.add("occlusionMap", ambient);
        let is_repeated = self.have_one_image("occlusionMap", BASE_TEXTURE);
        if is_repeated || self.survey("occlusionMap").is_some_and(|own| !own.is_grey) {
            self.material.properties.remove("occlusionMap");
            self.used.truncate(self.used.len() - usize::from(!is_repeated));
        }
    }

    fn add_normals(&mut self) {
        let (source, fbx) = (self.source, &self.source.fbx);
        let is_max_physical = source.shader_type == ShaderType::E3DsMaxPhysicalMaterial;
        let Some(own) = connected(&source.pbr.normal_map).or(connected(&fbx.normal_map)).or(connected(&fbx.bump))
        else {
            return;
        };
        let Some(mut texture) = self.read(Some(own)) else { return };
        let is_for_normals = connected(&fbx.normal_map).is_some_and(|normals| std::ptr::eq(normals, own));
        if !is_for_normals {
            texture = self.model.as_normal_map(texture);
        }
        self.set("normalMap", Property::Texture(texture));
        // Exporters leave the factor at 0 when they know nothing of it.
        let factor =
            number(if is_max_physical { &source.pbr.normal_map } else { &fbx.bump_factor }).filter(|&own| own != 0.0);
        if let Some(strength) = mtl_option(own, "bm").map(|option| finite(option.value_vec4.x as f32)).or(factor) {
            self.set("normalScale", Property::Float(strength));
        }
    }

    fn add_opacity(&mut self) -> bool {
        let (source, fbx) = (self.source, &self.source.fbx);
        let opacity =
            [&source.pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor].into_iter().find_map(connected);
        let transparency = named(source, "Tr").filter(|_| opacity.is_none());
        self.add("opacityMap", opacity.or(transparency));
        let has_transparency = self.survey("opacityMap").map(|own| own.has_transparency);
        let has_channel = self.material.float("opacityMap.channel").is_some();
        if self.have_one_image("opacityMap", BASE_TEXTURE) && !has_channel {
            self.material.properties.remove("opacityMap");
            return has_transparency != Some(false);
        }
        if has_transparency == Some(true) {
            self.set_channel("opacityMap", ALPHA);
        } else if transparency.is_some() {
            self.set("opacityMap.inverted", Property::Bool(true));
        }
        // Stingray's switch for the alpha of its colour map.
        stated(source, "Maya|use_opacity_map") == Some(1.0)
    }

    fn report_unused(&mut self) {
        let files =
            |texture: &ufbx::Texture| texture.file_textures.iter().map(|own| own.file_index).collect::<Vec<_>>();
        let used: Vec<u32> = self.used.iter().flat_map(|own| files(own)).collect();
        let is_off = |own: &ufbx::Texture| {
            let pbr = &self.source.pbr;
            let maps = [
                &pbr.base_color,
                &pbr.metalness,
                &pbr.roughness,
                &pbr.normal_map,
                &pbr.emission_color,
                &pbr.ambient_occlusion,
            ];
            maps.iter()
                .any(|map| !map.texture_enabled && map.texture.as_deref().is_some_and(|off| std::ptr::eq(off, own)))
        };
        // Every Stingray material names Maya's own lighting tables.
        let is_mayas = |name: &str| name.contains("TEX_global_") || name.contains("TEX_brdf_lut");
        let unused = self.source.textures.iter().filter(|own| {
            let is_new = own.texture.file_textures.iter().any(|file| file.has_file && !used.contains(&file.file_index));
            self.model.is_standalone && is_new && !is_off(&own.texture) && !is_mayas(&own.material_prop)
        });
        let names: Vec<&str> = unused.filter_map(|own| own.material_prop.rsplit('|').next()).collect();
        if !names.is_empty() {
            let finding = Diagnostic::warning("material-loss", "maps that Resonite has no place for are dropped");
            let object = format!("material {:?}", self.source.element.name);
            self.model.diagnostics.push(finding.listing(names.into_iter().map(String::from)).about(object));
        }
    }
}
