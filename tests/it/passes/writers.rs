//! One field, one writer. Each sync here fails its test if the world is asked for a second drive.

use super::*;

/// The type of the component that drives a member of the slot.
fn driver(studio: &Studio, path: &str, member: &str) -> Option<&'static str> {
    studio
        .world
        .read(|world| Some(world.find(path).unwrap().member(member).unwrap().driver()?.component()?.type_name()))
}

#[test]
fn a_written_drive_beats_a_clip_and_hands_the_field_back() {
    let studio = Studio::new();
    copy_in(&studio, "animation", &["beacon.gltf"]);
    let beacon = "[[node]]\nsource = 'beacon.gltf'\n";
    let spinner = "override.'Sail/Arm'.component = [{ type = 'Spinner', _target = '@Slot.rotation' }]";
    sync(&studio, beacon, &[]);
    let run = sync(&studio, &format!("{beacon}{spinner}"), &[]);
    assert!(run.stderr.contains("field-contested"), "{}", run.stderr);
    assert_eq!(driver(&studio, "Arm", "rotation"), Some("Spinner"));
    assert!(driver(&studio, "Arm", "position").unwrap().starts_with("ValueGradientDriver"));
    assert_settled(&studio);
    sync(&studio, beacon, &["--strict"]);
    assert!(driver(&studio, "Arm", "rotation").unwrap().starts_with("ValueGradientDriver"));
}

#[test]
fn equal_drives_are_one_and_of_unequal_ones_the_first_wins() {
    let studio = Studio::new();
    let spin = |speed| format!("{{ type = 'Spinner', _target = '@Slot.rotation', _speed = [0, {speed}, 0] }}");
    let nodes = |second| format!("[[node]]\nname = 'Fan'\ncomponent = [{}, {}]", spin(1), spin(second));
    sync(&studio, &nodes(1), &["--strict"]);
    assert!(sync(&studio, &nodes(2), &[]).stderr.contains("field-contested"));
    let targets = studio
        .world
        .read(|world| world.components("Spinner").iter().map(|it| it.target("_target").is_some()).collect::<Vec<_>>());
    assert_eq!(targets, [true, false]);
}

#[test]
fn reading_a_field_is_not_writing_it() {
    let studio = Studio::new();
    let copy = |target| format!("{{ type = 'ValueCopy<float3>', Source = '@Slot.position', Target = '{target}' }}");
    let (first, second) = (copy("A@Slot.position"), copy("A@Slot.scale"));
    sync(
        &studio,
        &format!("[[node]]\nname = 'A'\n[[node]]\nname = 'B'\ncomponent = [{first}, {second}]"),
        &["--strict"],
    );
    assert!(driver(&studio, "A", "position").is_some() && driver(&studio, "A", "scale").is_some());
}

#[test]
fn a_face_gives_way_to_written_drives_even_when_it_is_set_up() {
    let studio = Studio::new();
    copy_in(&studio, "avatar", &["mannequin.gltf", "mannequin.bin", "stripes.png"]);
    let scout = Studio::new();
    scout.sync(test_scene("avatar/mannequin.gltf"), &[]);
    let (path, shapes) = scout.world.read(|world| {
        let weights = |skin: &ComponentView<'_>| skin.member("BlendShapeWeights").unwrap().elements().len();
        let face = world.components("SkinnedMeshRenderer").into_iter().max_by_key(weights).unwrap();
        (face.slot().name().to_owned(), weights(&face))
    });
    let drives: Vec<String> =
        (0..shapes).map(|shape| format!("'@SkinnedMeshRenderer.BlendShapeWeights[{shape}]'")).collect();
    let component = format!("{{ type = 'ValueMultiDriver<float>', Drives = [{}] }}", drives.join(", "));
    let run = sync(&studio, &format!("base = 'mannequin.gltf'\noverride.'{path}'.component = [{component}]"), &[]);
    assert!(run.stderr.contains("field-contested"), "{}", run.stderr);
    for shape in 0..shapes {
        studio.world.read(|world| {
            let face = world.components("SkinnedMeshRenderer").into_iter().find(|skin| skin.slot().name() == path);
            let weights = face.unwrap().member("BlendShapeWeights");
            assert!(weights.unwrap().elements()[shape].driver().unwrap().component().unwrap().is("ValueMultiDriver"));
        });
    }
    assert_eq!(studio.world.read(|world| world.calls().len()), 1);
}
