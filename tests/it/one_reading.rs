//! A material is read once, as a `Look`, for whatever needs to know it.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use resobridge::bindings::ColorX;
use resobridge::glam::Vec4;
use resobridge::look::Alpha;
use resobridge::scene::{Color, Image, Material, Pixels, Property, Texture};
use resobridge::{Channel, Look};

use crate::support::{Studio, png};

const SQUARE: &str =
    "mtllib box.mtl\no Box\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nusemtl Blue\nf 1/1 2/1 3/1 4/1\n";
const RED: Color = Color::Linear(Vec4::new(1.0, 0.0, 0.0, 1.0));

/// A blue OBJ, and a scene file that makes these changes to its material.
fn changed_obj(changes: &str) -> Studio {
    let studio = Studio::new();
    studio.save("box.obj", SQUARE);
    studio.save("box.mtl", "newmtl Blue\nKd 0 0 1\n");
    studio.save("a.png", png(2));
    let node = "[[node]]\nsource = 'box.obj'\nmaterial = 'Mine'";
    studio.save("box.scene.toml", format!("version = 1\n[material.Mine]\n{changes}\n{node}"));
    studio
}

fn changed(mut material: Material, name: &str, property: Property) -> Look {
    material.change([(name.to_owned(), property)]);
    Look::of(&material)
}

#[test]
fn a_scene_file_changes_an_obj_under_the_names_of_gltf() {
    let studio = changed_obj(
        "baseColorFactor = [1, 0, 0]\nroughnessFactor = 0.25\nmetallicFactor = 1\nemissiveFactor = [0, 2, 0]\n\
         normalTexture = 'a.png'\nalphaMode = 'MASK'\nalphaCutoff = 0.75",
    );
    studio.sync("box.scene.toml", &["--strict"]);
    studio.world.read(|world| {
        let material = world.components("PBS_Metallic")[0];
        assert_eq!(material.get("AlbedoColor"), Some(ColorX::linear(1.0, 0.0, 0.0, 1.0)));
        assert_eq!(material.get("EmissiveColor"), Some(ColorX::linear(0.0, 2.0, 0.0, 1.0)));
        let numbers = ["Smoothness", "Metallic", "AlphaCutoff"].map(|name| material.get::<f32>(name).unwrap());
        assert_eq!(numbers, [0.75, 1.0, 0.75]);
        assert_eq!(material.member("BlendMode").unwrap().text(), Some("Cutout"));
        assert!(material.target("NormalMap").is_some());
    });
}

#[test]
fn thumbnails_have_the_colour_that_the_world_gets() {
    let studio = changed_obj("baseColorFactor = [1, 0, 0]");
    studio.run_offline(&["assets", "box.scene.toml", "--html", "sheet.html"]).ok();
    let page = std::fs::read_to_string(studio.path("sheet.html")).unwrap();
    for (model, expected) in [("box.scene.toml", [true, false, false]), ("box.obj", [false, false, true])] {
        let row = page.lines().find(|row| row.contains(&format!("<th>Model: {model}"))).unwrap();
        let encoded = row.split_once("base64,").unwrap().1.split('"').next().unwrap();
        let picture = image::load_from_memory(&BASE64_STANDARD.decode(encoded).unwrap()).unwrap().into_rgb8();
        assert_eq!(picture[(64, 64)].0.map(|channel| channel > 100), expected, "{model}");
    }
}

#[test]
fn a_change_works_on_every_family_of_shaders_but_a_leftover_property_does_not() {
    let shaders = [
        "Standard",
        "Universal Render Pipeline/Lit",
        "Unlit/Texture",
        "Mobile/Diffuse",
        "Particles/Additive",
        "VRM/MToon",
        "lilToon",
        ".poiyomi/Poiyomi Toon",
        "glTF/pbrSpecularGlossiness",
    ];
    for shader in shaders {
        let material = Material::new("Paint", shader);
        assert_eq!(changed(material.clone(), "baseColorFactor", Property::Color(RED)).base_color, RED, "{shader}");
        assert!(changed(material.clone(), "doubleSided", Property::Bool(true)).is_double_sided, "{shader}");
        assert_ne!(Look::of(&material.with("baseColorFactor", Property::Color(RED))).base_color, RED, "{shader}");
    }
}

#[test]
fn a_changed_factor_multiplies_a_map_and_a_changed_way_of_drawing_drops_the_queue() {
    let image = Arc::new(Image::from_pixels("gloss", Pixels::from_fn((1, 1).into(), |_, _| [0; 4])));
    let standard = Material::new("Steel", "Standard")
        .with("_MetallicGlossMap", Property::Texture(Texture::new(Arc::clone(&image))))
        .with("renderQueue", Property::Float(2010.0));
    let [metal, .., smoothness] = Channel::split(&image);
    let map = changed(standard.clone(), "roughnessFactor", Property::Float(0.25)).finish_map.unwrap();
    // 1 - 0.25 x (1 - smoothness)
    assert_eq!([&map.channels[0], &map.channels[3]], [&metal, &smoothness.times(0.25).plus(0.75)]);
    let blended = changed(standard.clone(), "alphaMode", Property::Text("BLEND".into()));
    assert_eq!((blended.alpha, blended.render_queue), (Alpha::Blend, None));
    assert_eq!(changed(standard, "alphaMode", Property::Text("MASK".into())).render_queue, Some(2010));
}
