use std::io::Cursor;

use glam::{Affine2, Vec2, Vec4};

use super::*;

const OBJ: &str = "mtllib my crate.mtl\no Crate\nv 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nvt 0 0\nvt 1 0\nvt 0 1\n\
                   usemtl Wood\nf 1/1 2/2 3/3\nusemtl Glass\nf 1/1 3/2 4/3\n";

fn mtl(texture: &str) -> String {
    format!("newmtl Glass\nKd 0 0.5 1\nd 0.25\nNs 250\nnewmtl Wood\nKd 0 0 0\nmap_Kd {texture}\n")
}

fn png() -> Vec<u8> {
    let mut bytes = Vec::new();
    image::RgbaImage::new(3, 2).write_to(&mut Cursor::new(&mut bytes), image::ImageFormat::Png).unwrap();
    bytes
}

fn crate_of(scene: &Scene) -> &MeshRenderer {
    renderer(&scene[id(scene, "Crate")]).unwrap()
}

#[test]
fn materials_follow_their_first_use() {
    let (obj, mtl) =
        (format!("\u{feff}{}", OBJ.replace('\n', "\r\n")), format!("\u{feff}{}", mtl("-s 2 3 -o 0.5 0 a.png")));
    let scene =
        import_files(&[("a.obj", obj.as_bytes()), ("my crate.mtl", mtl.as_bytes()), ("a.png", &png())]).unwrap();
    assert_eq!(scene.diagnostics, []);
    assert_same_points(
        &points(&scene, id(&scene, "Crate")),
        &[Vec3::ZERO, -Vec3::X, Vec3::Y * 2.0, Vec3::Z * 3.0],
        0.0,
    );
    let [wood, glass] = &crate_of(&scene).materials[..] else { panic!() };
    assert_eq!(wood.color("baseColor").unwrap().to_linear(), Vec4::ONE);
    let expected = Affine2::from_scale_angle_translation(Vec2::new(2.0, 3.0), 0.0, Vec2::new(0.5, 0.0));
    assert_eq!(wood.texture(BASE_TEXTURE).unwrap().transform, expected);
    assert_eq!(glass.color("baseColor").unwrap().to_linear(), Vec4::new(0.0, 0.5, 1.0, 0.25));
    assert_eq!(glass.float("roughness"), Some(0.5));
    assert_eq!((wood.flag("transparent"), glass.flag("transparent")), (Some(false), Some(true)));
}

#[test]
fn textures_are_found_by_paths_from_other_machines() {
    let cases = [
        (r"C:\Users\ann\art\oak.png", "oak.png"),
        (r"C:\art\maps\oak.png", "maps/oak.png"),
        ("/home/ann/oak.png", "Textures/oak.png"),
        (r"..\old\OAK.PNG", "oak.png"),
        (r"maps\дуб 1.png", "Maps/Дуб 1.png"),
    ];
    for (written, actual) in cases {
        let mtl = mtl(written);
        let scene =
            import_files(&[("a.obj", OBJ.as_bytes()), ("My Crate.MTL", mtl.as_bytes()), (actual, &png())]).unwrap();
        let image = &crate_of(&scene).materials[0].texture(BASE_TEXTURE).unwrap().image;
        assert_eq!(image.size.to_array(), [3, 2], "{written}");
    }
}

#[test]
fn absent_libraries_and_textures_are_reported_and_watched() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let import_watching = |absent| {
        let files = Files::default();
        let scene = import(&path("a.obj"), &files, &ImportOptions::default()).unwrap();
        assert_eq!(files.dependencies()[&path(absent)], None);
        scene
    };
    fs::write(path("a.obj"), OBJ).unwrap();
    assert_eq!(import_watching("my crate.mtl").diagnostics[0].code, "material-library-missing");
    fs::write(path("my crate.mtl"), mtl(r"D:\art\oak.png")).unwrap();
    let scene = import_watching("oak.png");
    let error = crate_of(&scene).materials[0].texture(BASE_TEXTURE).unwrap().image.data.content_id().unwrap_err();
    assert!(error.to_string().ends_with("oak.png"));
}

#[test]
fn a_library_that_lacks_a_material_is_reported() {
    for text in [String::new(), "newmtl Glass\nKd 1 1 1\n".into()] {
        let scene = import_files(&[("a.obj", OBJ.as_bytes()), ("my crate.mtl", text.as_bytes())]).unwrap();
        assert!(scene.diagnostics[0].message.contains("do not describe Wood"), "{text:?}");
    }
}

#[test]
fn what_is_not_drawn_is_said() {
    let scene = import_files(&[("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nl 1 2\n")]).unwrap();
    assert!(scene.diagnostics[0].message.contains("lines are left out"));
    assert!(import_files(&[("a.obj", b"v 0 0 0\nvt 0 0\n")]).unwrap_err().to_string().contains("no faces"));
}
