use glam::Vec3;
use resobridge_bindings::engine::*;
use resobridge_bindings::{Binding, EngineType, Null, Playback, SphericalHarmonicsL1, TypeName, Uri, schema};
use serde_json::{Value, json};

use crate::{handle, id_of, wire};

/// The members on the wire, having checked that the schema accepts them unchanged.
fn sent(component: impl Into<Binding>) -> Value {
    let binding = component.into();
    assert_eq!(binding.clone().checked(schema()).as_ref(), Ok(&binding));
    wire(&binding)
}

#[test]
fn only_what_was_set_is_sent_and_the_last_setting_wins() {
    let materials = vec![handle::<PbsMetallic>(2).upcast::<MaterialProvider>(), handle::<UnlitMaterial>(3).upcast()];
    let renderer = MeshRenderer::new()
        .shadow_cast_mode(ShadowCastMode::Off)
        .mesh(handle::<StaticMesh>(1))
        .materials(&materials)
        .shadow_cast_mode(ShadowCastMode::On);
    let expected = json!({
        "ShadowCastMode": {"$type": "enum", "value": "On"},
        "Mesh": {"$type": "reference", "targetId": "1"},
        "Materials": {"$type": "list", "elements": [
            {"$type": "reference", "targetId": "2"}, {"$type": "reference", "targetId": "3"},
        ]},
    });
    assert_eq!(sent(renderer), expected);
    assert_eq!(sent(MeshRenderer::new()), json!({}));
}

#[test]
fn nulls_are_sent_as_nulls_of_the_right_type() {
    let texture = StaticTexture2D::new().url(Null).max_size(None).min_size(4).filter_mode(None);
    let expected = json!({
        "URL": {"$type": "Uri", "value": null},
        "MaxSize": {"$type": "int?", "value": null},
        "MinSize": {"$type": "int?", "value": 4},
        "FilterMode": {"$type": "enum?", "value": null},
        "PreferredProfile": {"$type": "enum?", "value": "sRGB"},
    });
    assert_eq!(sent(texture.preferred_profile(ColorProfile::SRgb)), expected);
    let bones = sent(SkinnedMeshRenderer::new().bones([Some(handle::<Slot>(1)), None]));
    assert_eq!(bones["Bones"]["elements"][1], json!({"$type": "reference", "targetId": null}));
}

#[test]
fn sync_objects_nest_and_references_reach_members_and_elements() {
    let weight = handle::<SkinnedMeshRenderer>(7).member(SkinnedMeshRenderer::BLEND_SHAPE_WEIGHTS).element(2);
    let driver = ValueGradientDriver::<f32>::new().target(&weight).points([ValueGradientDriverPoint::new().value(0.5)]);
    let expected = json!({
        "Target": {"$type": "reference", "targetId": "7/BlendShapeWeights/2"},
        "Points": {"$type": "list", "elements": [
            {"$type": "syncObject", "members": {"Value": {"$type": "float", "value": 0.5}}},
        ]},
    });
    assert_eq!(sent(driver), expected);
    let head = handle::<BipedRig>(8).member(BipedRig::BONES).entry(BodyNode::Head);
    assert_eq!(id_of(head.target()), "8/Bones/Head");
    assert_eq!(id_of(handle::<Slot>(9).member(Slot::IS_ACTIVE).target()), "9/isActive");
}

#[test]
fn the_rarer_kinds_of_member_have_their_wire_forms() {
    let rig = sent(BipedRig::new().bones([(BodyNode::Head, handle::<Slot>(1))]));
    let head = json!({"Head": {"$type": "reference", "targetId": "1"}});
    assert_eq!(rig["Bones"], json!({"$type": "dictionary<enum>", "elements": head}));

    let player = sent(AudioClipPlayer::new().playback(Playback::new(Some(true), None, None, None)));
    assert_eq!((&player["playback"]["$type"], &player["playback"]["play"]), (&json!("playback"), &json!(true)));

    let named = sent(TypeField::new().type_(TypeName::of::<Slot>()));
    assert_eq!(named["Type"], json!({"$type": "type", "type": "[FrooxEngine]FrooxEngine.Slot"}));

    let light = sent(ValueField::new().value(SphericalHarmonicsL1([1.0_f32, 0.0, 0.0, 0.5])));
    assert_eq!(light["Value"]["$type"], "sh_l1");
    assert_eq!(light["Value"]["value"]["sh3"], json!({"$type": "float", "value": 0.5}));

    let address = sent(ValueField::new().value(Uri(Some("local://a/b".to_owned()))));
    assert_eq!(address["Value"], json!({"$type": "Uri", "value": "local://a/b"}));
}

#[test]
fn enums_have_the_engines_numbers_and_flags_join_by_name() {
    assert_eq!((Culling::Off.value(), Culling::Back.value()), (0, 2));
    assert_eq!((Culling::from_name("Back"), Culling::from_name("back")), (Some(Culling::Back), None));
    assert_eq!((ColorMask::R | ColorMask::G | ColorMask::B).name(), "RGB");
    let mask = sent(ValueField::new().value(ColorMask::R | ColorMask::B));
    let mut names: Vec<_> = mask["Value"]["value"].as_str().unwrap().split(", ").collect();
    names.sort_unstable();
    assert_eq!(names, ["B", "R"]);
}

#[test]
fn generic_arguments_are_spelt_in_full() {
    assert_eq!(ValueField::<Option<Vec3>>::type_name(), "[FrooxEngine]FrooxEngine.ValueField<float3?>");
    let point = ValueGradientDriverPoint::<Vec3>::type_name();
    assert_eq!(point, "[FrooxEngine]FrooxEngine.ValueGradientDriver<float3>+Point");
    let provider = IAssetProvider::<Mesh>::type_name();
    assert_eq!(provider, "[FrooxEngine]FrooxEngine.IAssetProvider<[FrooxEngine]FrooxEngine.Mesh>");
}

#[test]
fn methods_become_requests() {
    let request = |call: resobridge_bindings::MethodCall| {
        serde_json::to_value(call.to_operation(&mut |target| Some(id_of(target))).unwrap())
    };
    let expected = json!({
        "$type": "callSyncMethod", "targetID": "4", "methodName": "AdjustVolume",
        "arguments": {"ratio": {"$type": "float", "value": 0.5}},
    });
    assert_eq!(request(StaticAudioClip::call_adjust_volume(&handle::<StaticAudioClip>(4), 0.5)).unwrap(), expected);

    let (rig, slot) = (handle::<BipedRig>(1), handle::<Slot>(2));
    let call =
        AvatarCreator::call_create_biped_avatar(rig, &slot, &slot, &slot, Null, Null, Null, true, true, false, true);
    let sent = request(call).unwrap();
    assert_eq!(sent["$type"], "callStaticSyncMethod");
    assert_eq!(sent["targetType"], "[FrooxEngine]FrooxEngine.AvatarCreator");
    assert_eq!(sent["arguments"]["biped"], json!({"$type": "reference", "targetID": "1"}));
    assert_eq!(sent["arguments"]["hipsReference"], json!({"$type": "reference", "targetID": null}));
}
