//! Our own scene. Sweep lasts 2 s and animates a bit of everything; Hop lasts 3 s.

use serde_json::json;

use super::*;
use crate::support::test_scene;

const NAME: &str = "beacon.gltf";

fn studio() -> (Studio, Value) {
    let (studio, json) = (Studio::new(), Gltf::read(&test_scene("animation/beacon.gltf")).json);
    save_json(&studio, NAME, &json);
    (studio, json)
}

fn driver_count(studio: &Studio) -> usize {
    studio.world.read(|world| world.components("ValueGradientDriver").len())
}

#[test]
fn the_first_clip_loops() {
    let (studio, _) = studio();
    let run = studio.sync(NAME, &["--strict"]);
    assert!(run.stderr.contains("clips-left-out") && run.stderr.contains("\"Hop\""), "{}", run.stderr);
    assert_eq!(clip_names(&studio), ["Sweep"]);
    assert_plays(&studio, &studio.path(NAME), 0);
    assert_settled(&studio, &studio.path(NAME));
    studio.world.reload();
    assert_settled(&studio, &studio.path(NAME));
    assert_plays(&studio, &studio.path(NAME), 0);
}

#[test]
fn pointers_reach_materials_lights_cameras_and_visibility() {
    let (studio, _) = studio();
    studio.sync(NAME, &[]);
    studio.world.read(|world| {
        let expected = [
            ("PBS_Metallic", "AlbedoColor", DVec4::new(0.75, 0.0, 0.25, 1.0)),
            ("PBS_Metallic", "EmissiveColor", DVec4::new(0.0, 0.25, 0.0, 1.0)),
            ("PBS_Metallic", "Smoothness", DVec4::X * 0.75),
            // Half of pi lux lights a white surface to 0.5.
            ("Light", "Intensity", DVec4::X * 0.5_f64.powf(1.0 / 2.2)),
            ("Camera", "FieldOfView", DVec4::X * 45.0),
        ];
        for (component, name, expected) in expected {
            let actual = Moment::at(0.5).value(member(world, component, name));
            assert!(actual.abs_diff_eq(expected, NUMBER), "{name} is {actual}");
        }
        let is_active = |time| Moment::at(time).value(slot(world, "Arm").member("isActive").unwrap()).x;
        assert_eq!([1.49, 1.51, 2.01].map(is_active), [1.0, 0.0, 1.0]);
    });
}

#[test]
fn constant_channels_are_dropped_and_straight_ones_thinned() {
    let (studio, _) = studio();
    studio.sync(NAME, &[]);
    studio.world.read(|world| {
        let points = |field: MemberView<'_>| Some(field.driver()?.component()?.member("Points")?.elements().len());
        assert_eq!(points(slot(world, "Sail").member("scale").unwrap()), None);
        let weights = member(world, "SkinnedMeshRenderer", "BlendShapeWeights").elements();
        assert_eq!(weights.into_iter().map(points).collect::<Vec<_>>(), [None, Some(2)]);
    });
}

#[test]
fn one_field_switches_clips_and_later_syncs_leave_it() {
    let (studio, _) = studio();
    studio.sync(NAME, &["--clip", "all"]);
    assert_eq!(clip_names(&studio), ["Sweep", "Hop"]);
    assert_plays(&studio, &studio.path(NAME), 0);
    switch_clip(&studio, 1);
    assert_settled(&studio, &studio.path(NAME));
    assert_plays(&studio, &studio.path(NAME), 1);
}

#[test]
fn the_choice_of_clips_can_change() {
    let (studio, _) = studio();
    let choices: [(&[&str], usize); 4] = [
        (&["--clip", "all"], 0),
        (&["--clip", " hop"], 1),
        (&["--clip", "Sweep"], 0),
        (&["--clip", "Hop", "--clip", "all"], 1),
    ];
    for (flags, playing) in choices {
        studio.sync(NAME, flags);
        assert_plays(&studio, &studio.path(NAME), playing);
        assert_settled(&studio, &studio.path(NAME));
    }
    studio.sync(NAME, &["--clip", "none"]);
    assert_eq!(driver_count(&studio), 0);
    studio.run(&["clean"]).ok();
    assert!(!studio.world.tree().contains("Animation"));
    let run = studio.run(&["sync", NAME, "--clip", "Swoop"]);
    assert!(run.stderr.contains(r#"no clip "Swoop" (did you mean Sweep?); it has "Hop", "Sweep""#), "{}", run.stderr);
}

#[test]
fn edits_to_a_clip_arrive_while_watching() {
    let (studio, mut json) = studio();
    let mut watch = studio.watch(NAME, &["--clip", "all"]);
    let mut save = |json: &Value| {
        save_json(&studio, NAME, json);
        watch.next_report();
        assert_plays(&studio, &studio.path(NAME), 0);
        studio.take_writes().0
    };
    json["animations"][1]["samplers"][1]["interpolation"] = json!("STEP");
    let writes = save(&json);
    assert!(matches!(&writes[..], [write] if write.contains("ValueGradientDriver")), "{writes:#?}");

    let drivers = driver_count(&studio);
    json["animations"][0]["channels"].as_array_mut().unwrap().drain(..2);
    save(&json);
    assert_eq!(driver_count(&studio), drivers - 1);

    json["nodes"][1]["name"] = json!("Boom");
    let writes = save(&json);
    assert_eq!(writes.len(), 1, "{writes:#?}");

    json["meshes"][0]["extras"]["targetNames"] = json!(["Tall", "Wide"]);
    save(&json);
    json["materials"][0]["doubleSided"] = json!(true);
    save(&json);
    let color = studio.world.read(|world| Moment::at(1.0).value(member(world, "PBS_DualSidedMetallic", "AlbedoColor")));
    assert!(color.abs_diff_eq(DVec4::new(0.5, 0.0, 0.5, 1.0), NUMBER));
    switch_clip(&studio, 1);
    assert_plays(&studio, &studio.path(NAME), 1);
}

#[test]
fn what_cannot_be_animated_is_reported() {
    let (studio, mut json) = studio();
    let pointer = &mut json["animations"][0]["channels"][6]["target"]["extensions"]["KHR_animation_pointer"]["pointer"];
    *pointer = json!("/materials/0/extensions/KHR_materials_ior/ior");
    save_json(&studio, NAME, &json);
    let run = studio.sync(NAME, &[]);
    assert!(run.stderr.contains(r#"stay at rest: KHR_materials_ior.ior of material "Cloth""#), "{}", run.stderr);
}

/// The sandbox runs no drivers, so the test writes what they would.
#[test]
fn animated_values_are_not_edits() {
    let (studio, _) = studio();
    studio.sync(NAME, &[]);
    let (arm, light) = studio.world.read(|world| (slot(world, "Arm").id(), world.components("Light")[0].id()));
    let mut moved = resobridge_link::Slot::new(arm);
    moved.position = Some(glam::Vec3::splat(7.0).into());
    studio.world.apply(&Operation::UpdateSlot { data: moved }).unwrap();
    set_member(&studio, light.clone(), "Intensity", 0.125_f32);
    let edits = || studio.run(&["status", NAME, "--json"]).ok().json()["edits"].as_array().unwrap().len();
    assert_eq!(edits(), 0);
    assert_settled(&studio, &studio.path(NAME));
    set_member(&studio, light, "Color", resobridge_link::ColorX::linear(1.0, 0.0, 0.0, 1.0));
    assert_eq!(edits(), 1);
}

#[test]
fn a_texture_scrolls() {
    let (studio, mut json) = studio();
    studio.save("cloth.png", std::fs::read(test_scene("maps/colours.png")).unwrap());
    (json["images"], json["textures"]) = (json!([{"uri": "cloth.png"}]), json!([{"source": 0}]));
    json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    // The morph weights' keys, read as pairs, run from (0, 0) to (0, 1).
    let clip = &mut json["animations"][0];
    let pointer = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset";
    clip["channels"][3]["target"] =
        json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
    let output = clip["samplers"][3]["output"].as_u64().unwrap() as usize;
    (json["accessors"][output]["type"], json["accessors"][output]["count"]) = (json!("VEC2"), json!(4));
    save_json(&studio, NAME, &json);
    studio.sync(NAME, &[]);
    let offset = studio.world.read(|world| Moment::at(1.5).value(member(world, "PBS_Metallic", "TextureOffset")));
    assert!(offset.abs_diff_eq(DVec4::Y * -0.75, NUMBER), "{offset}");
}
