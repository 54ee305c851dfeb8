//! Rule 7: references and edits survive a replaced component and a shifted list.

use resobridge::link::Content;

use crate::stage::{Item, Stage, reference, shape};

pub fn face(shapes: &[(&'static str, f32)]) -> Item {
    Item { shapes: shapes.to_vec(), ..shape("Face", 1, &[0]) }
}

fn renderer(stage: &Stage) -> String {
    stage.component("Scene/Face", "SkinnedMeshRenderer")
}

pub fn weight_id(stage: &Stage, position: usize) -> String {
    stage.elements(&renderer(stage), "BlendShapeWeights")[position].id.clone().unwrap()
}

fn weights(stage: &Stage) -> Vec<Content> {
    stage.elements(&renderer(stage), "BlendShapeWeights").into_iter().map(|weight| weight.content).collect()
}

/// A user's driver of one blendshape.
pub fn drive(stage: &Stage, position: usize) -> String {
    let driver = stage.add_component(&stage.add_slot(&stage.slot("Scene"), "Rig"), "ValueCopy<float>");
    stage.set(&driver, "Target", reference(&weight_id(stage, position)));
    driver
}

#[test]
fn a_replacement_takes_over_edits_and_references() {
    let mut stage = Stage::room();
    let old = stage.component("Scene/Table/Cup", "MeshRenderer");
    let own = stage.add_component("Root", "UnlitMaterial");
    stage.set(&old, "SortingOrder", 4);
    stage.set(
        &old,
        "Materials",
        Content::List(vec![reference(&own).into(), stage.elements(&old, "Materials")[1].content.clone().into()]),
    );
    let to_component = stage.add_reference(&stage.slot("Scene/Rug"), &old);
    let to_member = stage.add_reference(&stage.slot("Scene/Rug"), &stage.member(&old, "Enabled").id.unwrap());
    stage.model().item(1).materials.pop();
    stage.sync();

    let new = stage.component("Scene/Table/Cup", "MeshRenderer");
    assert_ne!(new, old);
    assert_eq!(stage.get(&new, "SortingOrder"), 4.into());
    assert_eq!(
        stage.elements(&new, "Materials").into_iter().map(|element| element.content).collect::<Vec<_>>(),
        [reference(&own)]
    );
    assert_eq!(stage.get(&to_component, "Reference"), reference(&new));
    assert_eq!(stage.get(&to_member, "Reference"), reference(&stage.member(&new, "Enabled").id.unwrap()));
    stage.assert_settled();
}

#[test]
fn references_follow_a_material_that_changes_its_family() {
    let mut stage = Stage::room();
    let user =
        stage.add_reference(&stage.slot("Scene"), &stage.component("Scene/Scene assets/Material: Oak", "PBS_Metallic"));
    stage.model().paints[0].shader = Some("glTF/unlit");
    stage.sync();
    assert_eq!(
        stage.get(&user, "Reference"),
        reference(&stage.component("Scene/Scene assets/Material: Oak", "UnlitMaterial"))
    );
    stage.delete_component(&user);
    stage.assert_like_fresh();
}

#[test]
fn drives_and_edits_follow_blendshapes_by_name() {
    let mut stage = Stage::synced([face(&[("Smile", 0.0), ("Blink", 0.0)])]);
    let first = renderer(&stage);
    stage.set(&first, "BlendShapeWeights", Content::List(vec![0.5_f32.into(), 0.0_f32.into()]));
    let (smile, blink) = (drive(&stage, 0), drive(&stage, 1));

    stage.model().item(0).shapes = vec![("Blink", 0.0), ("Frown", 0.25), ("Smile", 0.0)];
    stage.sync();
    assert_eq!(renderer(&stage), first);
    assert_eq!(weights(&stage), [0.0_f32.into(), 0.25_f32.into(), 0.5_f32.into()]);
    assert_eq!(stage.get(&smile, "Target"), reference(&weight_id(&stage, 2)));
    assert_eq!(stage.get(&blink, "Target"), reference(&weight_id(&stage, 0)));
    stage.assert_settled();

    stage.model().item(0).shapes = vec![("Frown", 0.25), ("Smile", 0.0)];
    stage.sync();
    assert_eq!(weights(&stage), [0.25_f32.into(), 0.5_f32.into()]);
    assert_eq!(stage.get(&smile, "Target"), reference(&weight_id(&stage, 1)));
    assert_eq!(stage.get(&blink, "Target"), Content::Reference(None));
    stage.assert_settled();
}

#[test]
fn a_renamed_blendshape_keeps_its_edit() {
    let mut stage = Stage::synced([face(&[("Smile", 0.0)])]);
    stage.set(&renderer(&stage), "BlendShapeWeights", Content::List(vec![0.5_f32.into()]));
    stage.model().item(0).shapes = vec![("Grin", 0.0)];
    stage.sync();
    assert_eq!(weights(&stage), [0.5_f32.into()]);
    stage.assert_settled();
}

#[test]
fn a_users_texture_that_a_new_material_type_has_no_place_for_is_reported() {
    let mut stage = Stage::room();
    let own = stage.add_component("Root", "StaticTexture2D");
    stage.set(&stage.component("Scene/Scene assets/Material: Oak", "PBS_Metallic"), "HeightMap", reference(&own));
    stage.model().paints[0].shader = Some("glTF/unlit");
    assert_eq!(crate::stage::reported(&stage.sync(), "conflict"), ["Scene assets/Material: Oak (UnlitMaterial)"]);
}
