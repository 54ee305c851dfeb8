//! VRM expressions that change materials.

use resobridge::link::{ColorX, Component, Member, Members, Operation};
use resobridge::sandbox::Visitor;

use super::*;

fn toon<'w>(world: &'w World, name: &str) -> ComponentView<'w> {
    slot(world, &format!("Material: {name}")).component("XiexeToonMaterial").unwrap()
}

fn color(wearer: &Visitor, material: &str, member: &str) -> Vec3 {
    let color: ColorX = wearer.sees(|world| toon(world, material).get(member).unwrap());
    vec3(color.r, color.g, color.b)
}

fn worn(studio: &Studio) -> Visitor {
    studio.sync(MANNEQUIN, &["--strict"]);
    let wearer = studio.world.join();
    wearer.wear(MANNEQUIN).unwrap();
    wearer
}

#[test]
fn a_face_from_the_menu_changes_colours_and_moves_a_texture() {
    let studio = studio();
    edit(&studio, "/materials/1/extensions/VRMC_materials_mtoon", json!({"specVersion": "1.0"}));
    let colors = json!([
        {"material": 0, "type": "color", "targetValue": [1, 0, 0, 1]},
        {"material": 0, "type": "outlineColor", "targetValue": [0, 1, 0, 1]},
        {"material": 2, "type": "emissionColor", "targetValue": [0, 0, 2, 1]},
    ]);
    let moves = json!([{"material": 1, "scale": [1, 0.5], "offset": [0.25, 0.125]}]);
    let blush = json!({"materialColorBinds": colors, "textureTransformBinds": moves});
    edit(&studio, &format!("{EXPRESSIONS}/custom"), json!({"blush": blush}));
    let wearer = worn(&studio);
    let tiling =
        || wearer.sees(|world| ["MainTextureScale", "MainTextureOffset"].map(|own| toon(world, "Hair").get(own)));

    wearer.choose(&["Expressions", "blush"]).unwrap();
    assert_near(color(&wearer, "Suit", "Color"), Vec3::X);
    assert_near(color(&wearer, "Suit", "OutlineColor"), Vec3::Y);
    assert_near(color(&wearer, "Features", "EmissionColor"), Vec3::Z * 2.0);
    // From the top, 0.125 to 0.625 of the image shows.
    assert_eq!(tiling(), [Some(Vec2::new(1.0, 0.5)), Some(Vec2::new(0.25, 0.375))]);

    wearer.choose(&["Expressions", "happy"]).unwrap();
    assert_near(color(&wearer, "Suit", "Color"), vec3(0.8, 0.6, 0.4));
    assert_eq!(tiling(), [Some(Vec2::ONE), Some(Vec2::ZERO)]);
}

#[test]
fn speech_moves_a_material_by_as_much_as_it_is_heard() {
    let studio = studio();
    let binds = json!([{"material": 0, "type": "color", "targetValue": [0, 0, 0, 1]}]);
    edit(&studio, &format!("{EXPRESSIONS}/preset/aa"), json!({"materialColorBinds": binds}));
    let wearer = worn(&studio);
    // The sandbox hears nothing, so the test writes what the driver would.
    let (driver, state) = studio.world.read(|world| {
        let driver = face(world, "DirectVisemeDriver");
        (driver.id(), driver.target("aa").unwrap().member().unwrap().component().unwrap().id())
    });
    let unlinked = resobridge::link::Content::Reference(None).into();
    for (id, name, value) in [(driver, "aa", unlinked), (state, "Value", Member::from(0.5_f32))] {
        let data = Component::update(id, Members::from_iter([(name.into(), value)]));
        studio.world.apply(&Operation::UpdateComponent { data }).unwrap();
    }
    assert_near(color(&wearer, "Suit", "Color"), vec3(0.4, 0.3, 0.2));
}

#[test]
fn vrm_0_names_unitys_properties() {
    let studio = studio();
    let mut gltf: Value = serde_json::from_slice(&fs::read(studio.path(MANNEQUIN)).unwrap()).unwrap();
    let bones = gltf["extensions"]["VRMC_vrm"]["humanoid"]["humanBones"].as_object().unwrap().iter();
    let bones = bones.filter(|(name, _)| !name.contains("Thumb"));
    let bones: Vec<Value> = bones.map(|(name, bone)| json!({"bone": name, "node": bone["node"]})).collect();
    let value =
        |name: &str, target: Value| json!({"materialName": "Hair", "propertyName": name, "targetValue": target});
    let values = [
        value("_Color", json!([0.5, 1, 0, 1])),
        value("_EmissionColor", json!([0.5, 0, 0, 1])),
        value("_MainTex_ST_S", json!([2, 9, 0.25, 9])),
    ];
    let vectors = json!({"_Color": [1, 1, 1, 1], "_EmissionColor": [0, 0.25, 0, 1]});
    let hair = json!({"shader": "VRM/MToon", "textureProperties": {"_MainTex": 0}, "vectorProperties": vectors});
    gltf["extensions"] = json!({"VRM": {"humanoid": {"humanBones": bones}, "materialProperties": [{}, hair, {}],
        "blendShapeMaster": {"blendShapeGroups": [{"name": "Dye", "materialValues": values}]}}});
    studio.save(MANNEQUIN, gltf.to_string());
    let wearer = worn(&studio);
    wearer.choose(&["Expressions", "Dye"]).unwrap();
    assert_near(color(&wearer, "Hair", "Color"), vec3(0.214_04, 1.0, 0.0));
    assert_near(color(&wearer, "Hair", "EmissionColor"), Vec3::X * 0.5);
    let tiling = wearer.sees(|world| ["MainTextureScale", "MainTextureOffset"].map(|own| toon(world, "Hair").get(own)));
    assert_eq!(tiling, [Some(Vec2::new(2.0, 1.0)), Some(Vec2::new(0.25, 0.0))]);
}
