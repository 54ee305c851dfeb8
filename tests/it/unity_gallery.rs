//! A small VRChat world with baked light, a canvas and switches, as a visitor finds it.

use resobridge::glam::{Quat, Vec2, Vec3};
use resobridge::sandbox::{ComponentView, Visitor, World};

use crate::support::{Studio, test_scene};
use crate::unity::{replace, studio_with_project};

const SCENE: &str = "unity-project/Assets/Gallery.unity";

fn synced(flags: &[&str]) -> Studio {
    let studio = Studio::new();
    studio.sync(test_scene(SCENE), flags);
    studio
}

fn shows(visitor: &Visitor, path: &str) -> bool {
    visitor.sees(|world| world.find(path).unwrap().member("isActive").unwrap().get().unwrap())
}

fn is_enabled(visitor: &Visitor, path: &str, kind: &str) -> bool {
    visitor.sees(|world| world.find(path).unwrap().component(kind).unwrap().get("Enabled").unwrap())
}

fn renderers<'w>(world: &'w World, path: &str) -> Vec<ComponentView<'w>> {
    world.find(path).unwrap().components().into_iter().filter(|own| own.is("MeshRenderer")).collect()
}

fn material(renderer: ComponentView<'_>) -> ComponentView<'_> {
    renderer.member("Materials").unwrap().elements()[0].target().unwrap().component().unwrap()
}

/// The normal of each triangle of the lightmap's renderer, and the texel at its middle.
fn lit_faces(world: &World, path: &str) -> Vec<(Vec3, Vec3)> {
    let overlay = renderers(world, path)[1];
    let (mesh, material) = (overlay.target("Mesh").unwrap().component().unwrap(), material(overlay));
    let mesh = mesh.asset().unwrap().mesh().unwrap();
    let texture = material.target("Texture").unwrap().component().unwrap().asset().unwrap().texture().unwrap();
    let [scale, offset] = ["TextureScale", "TextureOffset"].map(|name| material.get::<Vec2>(name).unwrap());
    let (normals, uvs) = (mesh.normals(), mesh.uvs(0));
    let face = |three: &[u32; 3]| {
        let uv = three.map(|index| uvs[index as usize]).iter().sum::<Vec2>() / 3.0 * scale + offset;
        let texel = texture.pixel((uv.x * texture.width as f32) as u32, ((1.0 - uv.y) * texture.height as f32) as u32);
        (normals[three[0] as usize], Vec3::from_slice(&texel.unwrap()))
    };
    mesh.indices(0).as_chunks().0.iter().map(face).collect()
}

#[test]
fn lightmap_texels_land_on_the_right_faces() {
    // The lightmap was painted by the notes' table of the built-in cube's second UV set.
    let painted = [
        (Vec3::X, [1.0, 0.0, 0.0]),
        (Vec3::NEG_Y, [0.0, 1.0, 0.0]),
        (Vec3::NEG_X, [0.0, 0.0, 1.0]),
        (Vec3::Y, [1.0, 1.0, 0.0]),
        (Vec3::NEG_Z, [1.0, 0.0, 1.0]),
        (Vec3::Z, [0.0, 1.0, 1.0]),
    ];
    let faces = synced(&[]).world.read(|world| lit_faces(world, "Plinth"));
    assert_eq!(faces.len(), 12);
    for (normal, light) in faces {
        assert!(painted.contains(&(normal.round(), light.round().to_array())), "{normal} has {light}");
    }
}

#[test]
fn a_mesh_without_lightmap_uvs_is_brightest_towards_its_lamp() {
    let faces = synced(&[]).world.read(|world| lit_faces(world, "Ball"));
    let mean = |towards: Vec3| {
        let lights: Vec<f32> = faces.iter().filter(|face| face.0.dot(towards) > 0.8).map(|face| face.1.x).collect();
        lights.iter().sum::<f32>() / lights.len() as f32
    };
    assert!(mean(Vec3::Y) > mean(Vec3::X) + 0.1 && mean(Vec3::NEG_Y) > 0.0, "{}, {}", mean(Vec3::Y), mean(Vec3::X));
}

#[test]
fn baked_surfaces_take_no_other_light_and_lamps_stay_on_for_avatars() {
    let kinds = |studio: &Studio, path: &str| -> Vec<&str> {
        studio.world.read(|world| renderers(world, path).into_iter().map(|own| material(own).type_name()).collect())
    };
    let studio = synced(&[]);
    assert_eq!((kinds(&studio, "Floor"), kinds(&studio, "Statue")), (vec!["UnlitMaterial"; 2], vec!["PBS_Metallic"]));
    assert!(studio.world.read(|world| world.components("Light").iter().all(|own| own.get("Enabled") != Some(false))));
    studio.sync(test_scene(SCENE), &["--lightmaps=false"]);
    studio.sync(test_scene(SCENE), &[]);
    assert_eq!(kinds(&studio, "Floor"), ["PBS_Metallic"]);
}

#[test]
fn fog_begins_and_ends_at_unitys_distances() {
    assert!(synced(&[]).world.slot_id("Fog").is_none());
    synced(&["--environment"]).world.read(|world| {
        let slot = world.find("Fog").unwrap();
        let fog = slot.component("FogBoxVolumeMaterial").unwrap();
        assert_eq!(
            ["FogStart", "FogEnd"].map(|end| (fog.get::<f32>(end).unwrap() * slot.scale().x).round()),
            [10.0, 50.0]
        );
    });
}

#[test]
fn a_canvass_controls_work_for_the_user_alone() {
    let studio = synced(&[]);
    let (user, other) = (studio.world.join(), studio.world.join());
    let seen = |visitor: &Visitor| {
        let lit = [("Lamp", "Light"), ("Light/Mark", "RawImage")].map(|(path, kind)| is_enabled(visitor, path, kind));
        (["Curtain", "Page A", "Page B"].map(|path| shows(visitor, path)), lit)
    };
    assert_eq!(seen(&user), ([false, true, false], [true; 2]));
    ["Panel/Open", "Panel/Light", "Panel/Show B"].iter().for_each(|path| user.click(path).unwrap());
    assert_eq!([seen(&user), seen(&other)], [([true, false, true], [false; 2]), ([false, true, false], [true; 2])]);

    user.slide("Level", 7.5).unwrap();
    let filled = |visitor: &Visitor| {
        visitor.sees(|world| world.find("Fill").unwrap().component("RectTransform").unwrap().get::<Vec2>("AnchorMax"))
    };
    assert_eq!([&user, &other].map(|visitor| filled(visitor).unwrap().x), [0.75, 0.25]);

    studio.world.take_log();
    studio.sync(test_scene(SCENE), &[]);
    assert_eq!((studio.take_writes(), seen(&user).0), ((vec![], 0), [true, false, true]));
    assert_eq!(studio.world.unplayed(), [""; 0]);
}

#[test]
fn a_toggle_leaves_its_object_as_it_was_saved_until_it_is_pressed() {
    let studio = synced(&[]);
    let user = studio.world.join();
    let press = || {
        user.click("Unlock").unwrap();
        shows(&user, "Vault")
    };
    assert_eq!([shows(&user, "Vault"), press(), press(), press()], [false, false, true, false]);
}

#[test]
fn switches_are_shared_only_where_their_program_tells_everyone() {
    let studio = synced(&[]);
    let (user, other) = (studio.world.join(), studio.world.join());
    ["Mirror switch", "Sign switch"].iter().for_each(|path| user.click(path).unwrap());
    let seen = [&user, &other].map(|visitor| ["Mirror", "Sign"].map(|path| shows(visitor, path)));
    assert_eq!(seen, [[true, false], [false, false]]);
}

#[test]
fn doors_teleport_stations_seat_and_constraints_follow() {
    let studio = synced(&[]);
    let user = studio.world.join();
    user.walk_to(Vec3::new(2.0, 0.0, 2.0)).unwrap();
    user.click("Door").unwrap();
    assert!(user.position().abs_diff_eq(Vec3::new(0.0, 0.0, -3.0), 1e-3), "{}", user.position());
    user.click("Chair").unwrap();
    assert!(
        user.seat().is_some() && user.position().with_y(0.0).distance(Vec3::new(-4.0, 0.0, -2.0)) < 0.3,
        "{}",
        user.position()
    );
    let (_, turn, place) =
        user.sees(|world| world.find("Halo").unwrap().world_matrix().to_scale_rotation_translation());
    assert!(place.abs_diff_eq(Vec3::new(3.0, 4.0, 4.0), 1e-3), "{place}");
    assert!(turn.angle_between(Quat::from_rotation_y(90_f32.to_radians())) < 1e-2);
}

#[test]
fn an_export_leaves_out_what_would_hide_the_scene() {
    let studio = Studio::new();
    let run = studio.run_offline(&["export", test_scene(SCENE).to_str().unwrap(), "--environment", "-o", "a.glb"]).ok();
    assert!(run.stderr.contains("glTF has no baked light") && run.stderr.contains("glTF has no fog"), "{}", run.stderr);
}

#[test]
fn the_tutorials_script_stands_in_for_the_turntable() {
    let tutorial = include_str!("../../docs/converters.md");
    let script = tutorial.split("// converters/turntable.rhai").nth(1).unwrap().split("```").next().unwrap();
    let studio = Studio::new();
    studio.save("converters/turntable.rhai", script);
    let run = studio.sync(test_scene(SCENE), &["--converters", "converters"]);
    assert!(!run.stderr.contains("not-converted"), "{}", run.stderr);
    studio.world.advance(std::time::Duration::from_secs(2));
    let turn = studio.world.join().sees(|world| world.find("Statue").unwrap().rotation());
    assert!(turn.angle_between(Quat::from_rotation_y(90_f32.to_radians())) < 1e-2, "{turn}");
}

#[test]
fn a_mirror_shows_to_whoever_stands_near_it() {
    let studio = studio_with_project();
    let code = "public override void OnPlayerTriggerEnter(VRCPlayerApi player) { if (player.isLocal) { this.exit.SetActive(true); } }
        public override void OnPlayerTriggerExit(VRCPlayerApi player) { if (!player.isLocal) return; exit.SetActive(false); }";
    studio.save("Assets/Gallery/Doorway.cs", code);
    replace(&studio, "Assets/Gallery.unity", "exit: {fileID: 11}", "exit: {fileID: 180}");
    replace(
        &studio,
        "Assets/Gallery.unity",
        "&524\nBoxCollider:",
        "&524\nBoxCollider:\n  m_IsTrigger: 1\n  m_Size: {x: 10, y: 20, z: 10}",
    );
    replace(&studio, "Assets/Gallery.unity", "m_Target: {fileID: 180}", "m_Target: {fileID: 0}");
    assert!(!studio.sync("Assets/Gallery.unity", &[]).stderr.contains("Doorway"));
    let (user, other) = (studio.world.join(), studio.world.join());
    let walk = |x: f32| {
        user.walk_to(Vec3::new(x, 0.0, 3.0)).unwrap();
        [&user, &other].map(|visitor| shows(visitor, "Page B"))
    };
    assert_eq!([walk(2.0), walk(-2.0)], [[true, false], [false, false]]);
}
