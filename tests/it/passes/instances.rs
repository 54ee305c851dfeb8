//! A prototype's instance keeps its slots and edits through a rename.

use super::*;

fn crates(instances: &[(&str, u32)]) -> String {
    let tables: Vec<String> =
        instances.iter().map(|(keys, x)| format!("{{ position = [{x}, 0, 0], {keys} }}")).collect();
    let lid = "[[node.node]]\nname = 'Lid'\nlight = {}";
    format!("[[node]]\nname = 'Crate'\nprototype = true\ninstance = [{}]\n{lid}", tables.join(", "))
}

/// Switches off the light of the instance that stands at 1, syncs `after`, and says where the dark ones stand.
fn dark_after(before: &[(&str, u32)], steps: &[String]) -> Vec<f32> {
    let studio = Studio::new();
    sync(&studio, &crates(before), &[]);
    let x = |light: &ComponentView<'_>| light.slot().parent().unwrap().position().x;
    let light = studio.world.read(|world| world.components("Light").into_iter().find(|it| x(it) == 1.0).unwrap().id());
    set_member(&studio, &light, "Enabled", "bool", json!(false));
    steps.iter().for_each(|nodes| drop(sync(&studio, nodes, &[])));
    assert_settled(&studio);
    studio
        .world
        .read(|world| world.components("Light").iter().filter(|it| it.get("Enabled") == Some(false)).map(x).collect())
}

#[test]
fn a_renamed_instance_keeps_its_edits() {
    let (a, b, c) = ("name = 'A'", "name = 'B'", "name = 'C'");
    assert_eq!(dark_after(&[(a, 1), (b, 2)], &[crates(&[(b, 2), (c, 1)])]), [1.0]);
    assert_eq!(dark_after(&[(a, 1), (b, 2)], &[crates(&[("name = 'A', id = 'x'", 5), (b, 2)])]), [5.0]);
    // Two that trade places keep their names, and their edits.
    assert_eq!(dark_after(&[(a, 1), (b, 2)], &[crates(&[(a, 2), (b, 1)])]), [2.0]);
    // Another name somewhere else is another instance.
    assert_eq!(dark_after(&[(a, 1), (b, 2)], &[crates(&[(c, 40), (b, 2)])]), [0.0; 0]);
}

#[test]
fn naming_one_of_several_namesakes_moves_no_edit() {
    let (same, named) = ("active = true", "name = 'First'");
    assert_eq!(dark_after(&[(same, 3), (same, 1), (same, 2)], &[crates(&[(named, 3), (same, 1), (same, 2)])]), [1.0]);
}

#[test]
fn instances_keep_their_edits_when_their_prototype_is_renamed() {
    for keys in ["name = 'A'", "active = true"] {
        let instances = [(keys, 1), ("name = 'B'", 2)];
        let (same, renamed) = (crates(&instances), crates(&instances).replace("Crate", "Box"));
        // A new prototype under the old name does not take the seats back.
        let with_successor = format!("{renamed}\n{}", crates(&[("name = 'C'", 7)]));
        assert_eq!(dark_after(&instances, &[renamed.clone(), same, renamed, with_successor]), [1.0]);
    }
}

#[test]
fn instances_find_their_seats_when_their_prototype_returns() {
    let (a, b) = (("name = 'A'", 1), ("name = 'B'", 2));
    assert_eq!(dark_after(&[a, b], &["[[node]]\nname = 'Other'".to_owned(), crates(&[b, a])]), [1.0]);
}
