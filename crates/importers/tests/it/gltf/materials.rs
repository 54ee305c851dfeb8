use std::f32::consts::FRAC_PI_2;

use glam::{UVec2, vec2, vec4};
use image::ImageFormat;
use resobridge_scene::{Color, Filter, Material, Wrap};

use super::*;
use crate::images::picture;

pub fn with_material(material: Value) -> File {
    let mut file = File::triangle();
    let view = file.view(&picture(ImageFormat::Png));
    file.push("images", json!({"bufferView": view, "name": "wood"}));
    file.push("samplers", json!({"magFilter": 9728, "minFilter": 9729, "wrapS": 33071, "wrapT": 33648}));
    file.push("textures", json!({"source": 0, "sampler": 0}));
    file.primitive()["material"] = file.push("materials", material).into();
    file
}

fn material(scene: &Scene) -> Arc<Material> {
    Arc::clone(&renderer(node(scene, "a")).unwrap().materials[0])
}

#[test]
fn properties_are_flat_and_only_those_given() {
    let scene = with_material(json!({
        "name": "paint", "alphaMode": "MASK", "doubleSided": true, "emissiveFactor": [1, 0, 0], "alphaCutoff": "high",
        "pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.5, 0.5, 0.25], "metallicFactor": 0},
        "normalTexture": {"index": 0, "scale": 2},
        "extensions": {"ACME_fur": {"tipColor": [0, 1, 0], "sway": [1, 2], "map": {"index": 0}}},
        "extras": {"speed": 3},
    }))
    .import();
    let paint = material(&scene);
    assert_eq!(
        Vec::from_iter(paint.properties.keys().map(String::as_str)).join(" "),
        "ACME_fur ACME_fur.map ACME_fur.sway ACME_fur.tipColor alphaMode baseColorFactor doubleSided emissiveFactor \
         extras.speed metallicFactor normalTexture normalTexture.scale"
    );
    assert_eq!((paint.name.as_str(), paint.shader.as_str()), ("paint", "glTF/pbrMetallicRoughness"));
    assert_eq!(paint.color("baseColorFactor"), Some(Color::Linear(vec4(0.5, 0.5, 0.5, 0.25))));
    assert_eq!(paint.color("emissiveFactor"), Some(Color::Linear(vec4(1.0, 0.0, 0.0, 1.0))));
    assert_eq!(paint.color("ACME_fur.tipColor"), Some(Color::Linear(vec4(0.0, 1.0, 0.0, 1.0))));
    assert_eq!(paint.vector("ACME_fur.sway"), Some(vec4(1.0, 2.0, 0.0, 0.0)));
    assert_eq!((paint.float("normalTexture.scale"), paint.text("alphaMode")), (Some(2.0), Some("MASK")));
    assert!(Arc::ptr_eq(&paint.texture("normalTexture").unwrap().image, &paint.texture("ACME_fur.map").unwrap().image));
    assert_eq!(codes(&scene), ["property-ignored"]);
}

#[test]
fn extensions_choose_the_shader() {
    for shader in ["unlit", "pbrSpecularGlossiness"] {
        let scene = with_material(json!({"extensions": {format!("KHR_materials_{shader}"): {}}})).import();
        assert_eq!(material(&scene).shader, format!("glTF/{shader}"));
    }
}

#[test]
fn a_texture_has_its_sampler_and_a_flipped_transform() {
    let transform = json!({"offset": [0.25, 1], "rotation": FRAC_PI_2, "scale": [0.5, 0.25], "texCoord": 1});
    let info = json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    let material = material(&with_material(json!({"emissiveTexture": info})).import());
    let texture = material.texture("emissiveTexture").unwrap();
    assert_eq!((texture.image.name.as_str(), texture.image.size, texture.uv_set), ("wood", UVec2::new(3, 2), 1));
    let sampler = texture.sampler;
    assert_eq!((sampler.wrap_u, sampler.wrap_v), (Wrap::Clamp, Wrap::Mirror));
    assert_eq!((sampler.filter, sampler.mipmaps), (Filter::Nearest, false));
    // In glTF's terms (0.5, 1) scales to (0.25, 0.25), turns to (0.25, -0.25) and moves to (0.5, 0.75).
    assert!(texture.transform.transform_point2(vec2(0.5, 0.0)).abs_diff_eq(vec2(0.5, 0.25), 1e-6));
}

#[test]
fn image_uris_are_decoded_and_urls_are_not_fetched() {
    let image = |uri: &str| {
        let mut file = with_material(json!({"emissiveTexture": {"index": 0}}));
        file.json["images"][0] = json!({"uri": uri, "name": "unused"});
        let files = [("a.vrm", &file.glb()[..]), ("my maps/é.png", &picture(ImageFormat::Png))];
        let scene = import_files(&files, &ImportOptions::default()).unwrap();
        Arc::clone(&material(&scene).texture("emissiveTexture").unwrap().image)
    };
    for uri in ["my%20maps%2F%C3%A9.png", "my maps/é.png", "./my maps\\é.png"] {
        assert_eq!((image(uri).name.as_str(), image(uri).size), ("é.png", UVec2::new(3, 2)));
    }
    assert_mentions(&image("absent.png").data.content_id().unwrap_err().to_string(), "absent.png");
    assert_mentions(&image("http://localhost/a.png").data.content_id().unwrap_err().to_string(), "not fetched");
}

#[test]
fn a_variant_is_chosen_by_name() {
    let mut file = with_material(json!({"name": "plain"}));
    file.push("materials", json!({"name": "gilded"}));
    file.json["extensions"] = json!({"KHR_materials_variants": {"variants": [{"name": "Tin"}, {"name": "Gold"}]}});
    file.primitive()["extensions"] =
        json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [1]}]}});
    for (variant, expected, code) in [
        (None, "plain", "material-variants"),
        (Some("Tin"), "plain", "material-variants"),
        (Some("gold"), "gilded", "material-variants"),
        (Some("Lead"), "plain", "unknown-variant"),
    ] {
        let mut options = ImportOptions::default();
        options.variant = variant.map(String::from);
        let scene = import_files(&[("a.glb", &file.glb())], &options).unwrap();
        assert_eq!((material(&scene).name.as_str(), codes(&scene)), (expected, vec![code]));
        assert_mentions(&scene.diagnostics[0].message, r#"["Tin", "Gold"]"#);
    }
}
