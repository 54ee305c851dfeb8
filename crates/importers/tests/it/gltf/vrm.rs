//! Expected values follow from the VRM specifications and the mirrors.

use glam::{Vec2, Vec3, Vec4};
use resobridge_scene::avatar::{
    Avatar, Finger, HumanBone, Licence, Segment, ShapeWeight, Side, SpringChain, SpringCollider, Viseme,
};
use resobridge_scene::{Color, NodeId, Scene};
use serde_json::{Value, json};

use super::{File, assert_mentions, codes, node, renderer};

/// A face with two morphs, arms with the left one at `left_x`, a head, and hair of two bones.
fn body(left_x: f32, extensions: Value) -> File {
    let mut file = File::triangle();
    file.primitive()["targets"] = json!([{"POSITION": 0}, {"POSITION": 0}]);
    for node in [
        json!({"name": "left", "translation": [left_x, 1, 0.25]}),
        json!({"name": "right", "translation": [-left_x, 1, 0.25]}),
        json!({"name": "head", "translation": [0, 1.5, 0], "children": [4]}),
        json!({"name": "hair", "children": [5]}),
        json!({"name": "end", "translation": [0, -0.5, 0]}),
    ] {
        file.push("nodes", node);
    }
    file.json["extensionsUsed"] = extensions.as_object().unwrap().keys().cloned().collect();
    file.json["extensions"] = extensions;
    file
}

fn vrm0() -> File {
    let bones = [("leftUpperArm", 1), ("rightUpperArm", 2), ("head", 3), ("leftThumbProximal", 1), ("jaw", -1)];
    let vrm = json!({
        "meta": {"title": "T", "author": "A", "licenseName": "CC_BY", "commercialUssageName": "Disallow"},
        "humanoid": {"humanBones": bones.map(|(bone, node)| json!({"bone": bone, "node": node}))},
        "firstPerson": {"firstPersonBone": 3, "firstPersonBoneOffset": {"x": 0, "y": 0.25, "z": 0.5}},
        "blendShapeMaster": {"blendShapeGroups": [
            {"name": "A", "presetName": "a", "binds": [{"mesh": 0, "index": 1, "weight": 50}]},
            {"name": "Wink", "presetName": "blink_l", "binds": [{"mesh": 0, "index": 0, "weight": 100}]},
            {"name": "Joy", "presetName": "joy", "binds": []},
        ]},
        "secondaryAnimation": {
            "colliderGroups": [{"node": 3, "colliders": [{"offset": {"x": 1, "y": 2, "z": 3}, "radius": 0.5}]}],
            "boneGroups": [{"bones": [4], "stiffiness": 2, "dragForce": 0.25, "hitRadius": 0.125, "center": -1,
                "gravityPower": 0.5, "gravityDir": {"x": 0, "y": 0, "z": 1}, "colliderGroups": [0]}],
        },
        "materialProperties": [{"shader": "VRM/MToon", "renderQueue": 2450, "floatProperties": {"_ShadeToony": 0.5},
            "vectorProperties": {"_Color": [0.5, 0, 0, 1], "_MainTex": [0.25, 0.5, 2, 3]},
            "textureProperties": {"_MainTex": 0}}],
    });
    let mut file = body(-1.0, json!({"VRM": vrm}));
    file.primitive()["material"] = file.push("materials", json!({"name": "skin"})).into();
    file.push("textures", json!({"source": 0}));
    file.push("images", json!({"uri": "skin.png"}));
    file
}

fn vrm1(left_x: f32) -> File {
    let bind = |index: u32| json!({"morphTargetBinds": [{"node": 0, "index": index, "weight": 0.5}]});
    let vrm = json!({
        "meta": {"name": "T", "authors": ["A", "B"]},
        "humanoid": {"humanBones": {"leftUpperArm": {"node": 1}, "rightUpperArm": {"node": 2}, "head": {"node": 3},
            "leftThumbProximal": {"node": 1}}},
        "lookAt": {"type": "expression"},
        "expressions": {"preset": {"ee": bind(0), "lookUp": bind(1)}, "custom": {"aa": bind(1)}},
    });
    let springs = json!({
        "colliders": [{"node": 3, "shape": {"capsule": {"offset": [1, 2, 3], "tail": [0, 1, 0], "radius": 0.5}}}],
        "colliderGroups": [{"colliders": [0]}, {"colliders": [0]}],
        "springs": [{"joints": [{"node": 4, "stiffness": 2, "hitRadius": 0.25}, {"node": 5}], "colliderGroups": [0, 1]}],
    });
    body(left_x, json!({"VRMC_vrm": vrm, "VRMC_springBone": springs}))
}

fn avatar(scene: &Scene) -> &Avatar {
    scene[NodeId::ROOT].component().unwrap()
}

fn id(scene: &Scene, name: &str) -> NodeId {
    scene.nodes().find(|(_, node)| node.name == name).unwrap().0
}

fn term<'a>(licence: &'a Licence, label: &str) -> &'a str {
    &licence.terms.iter().find(|(name, _)| name == label).unwrap().1
}

#[test]
fn every_avatar_faces_forward() {
    for (file, z) in [(vrm0(), -0.25), (vrm1(1.0), 0.25), (vrm1(-1.0), -0.25)] {
        assert_eq!(node(&file.import(), "left").transform.position, Vec3::new(-1.0, 1.0, z));
    }
}

#[test]
fn vrm_0_is_read() {
    let scene = vrm0().import();
    assert_eq!(codes(&scene), [""; 0]);
    let (avatar, face) = (avatar(&scene), id(&scene, "a"));
    assert_eq!(avatar.bones[&HumanBone::Finger(Side::Left, Finger::Thumb, Segment::First)], id(&scene, "left"));
    assert_eq!(avatar.view_position, Some(Vec3::new(0.0, 1.75, 0.5)));
    assert_eq!(avatar.visemes[&Viseme::Aa], [ShapeWeight::new(face, 1, 0.5)]);
    assert_eq!(avatar.blink.left, [ShapeWeight::new(face, 0, 1.0)]);
    assert_eq!((avatar.expressions.len(), avatar.gaze.max_swing_degrees), (0, Some(4.0)));

    assert_eq!(node(&scene, "head").component(), Some(&SpringCollider::sphere(Vec3::new(1.0, 2.0, 3.0), 0.5)));
    let chain: &SpringChain = node(&scene, "hair").component().unwrap();
    assert_eq!((chain.joints.len(), chain.pull, chain.spring, chain.immobile), (2, 0.5, 0.75, 0.0));
    assert_eq!((chain.gravity, chain.tip), (Vec3::Z * 0.5, Some(Vec3::Y * -0.07)));

    let licence: &Licence = scene[NodeId::ROOT].component().unwrap();
    assert!(licence.requires_credit && licence.allows_redistribution);
    assert_eq!(term(licence, "Commercial use"), "not allowed");

    let material = &renderer(node(&scene, "a")).unwrap().materials[0];
    assert_eq!((&*material.name, &*material.shader), ("skin", "VRM/MToon"));
    assert_eq!(material.color("_Color"), Some(Color::Srgb(Vec4::new(0.5, 0.0, 0.0, 1.0))));
    assert_eq!(material.texture("_MainTex").unwrap().transform.transform_point2(Vec2::ONE), Vec2::new(2.25, 3.5));
}

#[test]
fn vrm_1_is_read() {
    let scene = vrm1(1.0).import();
    assert_eq!(codes(&scene), [""; 0]);
    let (avatar, face) = (avatar(&scene), id(&scene, "a"));
    assert!(avatar.bones.contains_key(&HumanBone::Finger(Side::Left, Finger::Thumb, Segment::Second)));
    assert_eq!(Vec::from_iter(avatar.visemes.keys()), [&Viseme::E]);
    assert_eq!(avatar.gaze.up, [ShapeWeight::new(face, 1, 0.5)]);
    assert_eq!((&*avatar.expressions[0].name, avatar.gaze.max_swing_degrees), ("aa", Some(0.0)));

    let capsule = SpringCollider::capsule(Vec3::new(-1.0, 2.0, 3.0), Vec3::Y, 0.5);
    assert_eq!(node(&scene, "head").component(), Some(&capsule));
    let chain: &SpringChain = node(&scene, "hair").component().unwrap();
    assert_eq!((chain.pull, chain.joints[1].radius, chain.tip), (0.5, 0.25, None));
    assert_eq!(chain.colliders, [(id(&scene, "head"), 0)]);

    // Absent terms are the strictest ones.
    let licence: &Licence = scene[NodeId::ROOT].component().unwrap();
    assert!(licence.requires_credit && !licence.allows_redistribution);
    assert_eq!((term(licence, "Who may wear it"), licence.authors.len()), ("only the author", 2));
}

#[test]
fn a_faulty_part_is_reported_and_the_rest_arrives() {
    for (pointer, value, words) in [
        ("/VRMC_vrm/humanoid/humanBones/head/node", json!(99), "node 99 does not exist"),
        ("/VRMC_vrm/expressions/preset/ee/morphTargetBinds/0/index", json!(2), "no blendshape matches"),
        ("/VRMC_springBone/springs/0/joints/1/node", json!(3), "below the one before"),
        ("/VRMC_springBone/springs/0/colliderGroups/0", json!(7), "does not exist"),
        ("/VRMC_springBone/colliders/0/shape", json!({"plane": {}}), "spheres and capsules"),
    ] {
        let mut file = vrm1(1.0);
        *file.json["extensions"].pointer_mut(pointer).unwrap() = value;
        let scene = file.import();
        assert_eq!((codes(&scene), avatar(&scene).expressions.len()), (vec!["vrm-part-ignored"], 1), "{pointer}");
        assert_mentions(&scene.diagnostics[0].message, words);
    }
}

#[test]
fn no_value_of_the_wrong_kind_fails_the_import() {
    fn pointers(json: &Value, path: String, found: &mut Vec<String>) {
        let fields = json.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value));
        let elements = json.as_array().into_iter().flatten().enumerate().map(|(at, value)| (at.to_string(), value));
        for (step, value) in fields.chain(elements) {
            found.push(format!("{path}/{step}"));
            pointers(value, format!("{path}/{step}"), found);
        }
    }
    for file in [vrm0(), vrm1(1.0)] {
        let mut places = Vec::new();
        pointers(&file.json["extensions"], "/extensions".into(), &mut places);
        for (place, value) in places.iter().flat_map(|place| [json!(null), json!("x"), json!(4e9)].map(|v| (place, v)))
        {
            let mut file = file.clone();
            *file.json.pointer_mut(place).unwrap() = value;
            assert!(renderer(node(&file.import(), "a")).is_some(), "{place}");
        }
    }
}

#[test]
fn mtoon_beats_its_unlit_fallback_and_a_faulty_constraint_is_reported() {
    let mut file = File::triangle();
    let extensions = json!({"KHR_materials_unlit": {}, "VRMC_materials_mtoon": {}});
    file.primitive()["material"] = file.push("materials", json!({"extensions": extensions})).into();
    file.json["nodes"][0]["extensions"] = json!({"VRMC_node_constraint": {"constraint": {"roll": {"source": 0}}}});
    let scene = file.import();
    assert_eq!(renderer(node(&scene, "a")).unwrap().materials[0].shader, "glTF/mtoon");
    assert_eq!(codes(&scene), ["vrm-part-ignored"]);
    assert!(scene[NodeId::ROOT].component::<Avatar>().is_none());
}
