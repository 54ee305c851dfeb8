//! The many ways in which FBX and MTL files say the same.

use std::sync::Arc;

use resobridge_scene::Material;

use super::text::Fbx;
use super::*;
use crate::support::{codes, first_renderer, import_in, png, saved};

fn material_of(model: (&str, &[u8]), library: &str) -> (Arc<Material>, Scene) {
    let (grey, normals) = (png([90; 3]), png([128, 128, 255]));
    let images = [("grey.png", &grey[..]), ("2 old #1.png", &normals), ("n.png", &normals)];
    let scene = import_in(&saved(&[&[model, ("a.mtl", library.as_bytes())][..], &images].concat()), model.0).unwrap();
    (Arc::clone(&first_renderer(&scene).materials[0]), scene)
}

fn mtl(statements: &str) -> (Arc<Material>, Scene) {
    let library = format!("newmtl Paint\n{statements}\n");
    material_of(("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl Paint\nf 1 2 3\n"), &library)
}

fn fbx(material: &str, maps: &[(&str, &str)]) -> (Arc<Material>, Scene) {
    material_of(("a.fbx", Fbx { material, maps, ..Fbx::default() }.text().as_bytes()), "")
}

fn opacity((material, _): (Arc<Material>, Scene)) -> f32 {
    material.color("baseColor").unwrap().to_linear().w
}

#[test]
fn transparency_in_all_its_spellings() {
    for statements in ["d 0.25", "D 0,25", "d -halo 0.25", "tr 0.75", "Tf 0.25 0.25 0.25", "d 0.25\nTr 0.25\nTf 1 1 1"]
    {
        assert_eq!(opacity(mtl(statements)), 0.25, "{statements}");
    }
    for statements in ["Tr 1", "Tf 1 1 1", "Tf 0 0 0"] {
        assert_eq!(opacity(mtl(statements)), 1.0, "{statements}");
    }
    for properties in [
        "Opacity=0.25",
        "TransparencyFactor=0.75",
        "TransparencyFactor=0.75 TransparentColor=1,1,1",
        "TransparencyFactor=0.75 TransparentColor=0,0,0",
        "TransparencyFactor=1 TransparentColor=0.75,0.75,0.75",
        "TransparentColor=0.75,0.75,0.75",
    ] {
        assert_eq!(opacity(fbx(properties, &[])), 0.25, "{properties}");
    }
    assert_eq!(opacity(fbx("TransparencyFactor=1 TransparentColor=0,0,0", &[])), 1.0);
}

#[test]
fn options_quotes_and_spaces_around_a_name() {
    for statement in [
        "map_Bump -bm 0.5 2 old #1.png",
        "  BUMP\t-bm 0,5  \"2 old #1.png\"  ",
        "bump 2 old #1.png -bm 0.5",
        "norm -s 1 1 1 -clamp off -bm 0.5 '2 old #1.png' # the bumps",
        "map_normal -bm 0.5 \\\n 2 old #1.png",
    ] {
        let (material, _) = mtl(statement);
        let image = &material.texture("normalMap").unwrap().image;
        assert_eq!(
            (image.name.as_str(), image.size.x, material.float("normalScale")),
            ("2 old #1.png", 2, Some(0.5)),
            "{statement}"
        );
    }
    assert!(mtl("Kd 1 0 0\nmap_Kd .\nmap_Ks").0.texture(BASE_TEXTURE).is_none());
}

#[test]
fn an_fbx_bump_map_becomes_normals_at_its_strength() {
    for (slot, file) in [("Bump", "grey.png"), ("Bump", "n.png"), ("NormalMap", "n.png")] {
        let (material, scene) = fbx("BumpFactor=0.5", &[(slot, file)]);
        let normals = &material.texture("normalMap").unwrap().image;
        let is_derived = normals.data.file().is_none();
        assert_eq!((is_derived, material.float("normalScale")), (file == "grey.png", Some(0.5)), "{slot}");
        assert_eq!((material.shader.as_str(), codes(&scene)), ("FBX/Phong", vec![]));
    }
}

#[test]
fn occlusion_is_found_and_what_has_no_place_is_said() {
    for statement in ["map_ao grey.png", "map_AO grey.png", "map_Kd n.png\nmap_Ka grey.png"] {
        assert_eq!(mtl(statement).0.texture("occlusionMap").unwrap().image.name, "grey.png", "{statement}");
    }
    let (material, scene) = mtl("map_Kd grey.png\nmap_Ka grey.png");
    assert_eq!((material.texture("occlusionMap").is_none(), codes(&scene)), (true, vec![]));
    assert!(mtl("Kd 1 1 1\ndisp grey.png").1.diagnostics[0].message.contains("disp"));
}
