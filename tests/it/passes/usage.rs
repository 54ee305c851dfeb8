//! World or prop.

use super::*;

fn slab(metres: u32) -> String {
    format!("[[node]]\nname = 'Slab {metres}'\nshape = {{ type = 'box', size = [{metres}, 1, 1] }}\n")
}

const SPAWN: &str = "[[node]]\nname = 'Door'\nspawn = {}\n";

fn is_prop(studio: &Studio) -> bool {
    count(studio, "Grabbable") == 1
}

/// Release 0.1 stored the usage without saying who chose it.
fn forget_who_chose(studio: &Studio) {
    let markers: Vec<_> = studio.world.read(|world| {
        let fields = world.components("ValueField").into_iter();
        let texts = fields.filter_map(|field| Some((field.id(), field.member("Value")?.text()?.to_owned())));
        texts.filter(|(_, text)| text.contains("usage_chosen_by")).collect()
    });
    assert!(!markers.is_empty());
    for (id, text) in markers {
        let older = regex_lite::Regex::new(r#","usage_chosen_by":"\w+""#).unwrap().replace(&text, "");
        assert!(!older.contains("usage_chosen_by"));
        set_member(studio, &id, "Value", "string", json!(older));
    }
}

#[test]
fn a_choice_that_the_user_did_not_make_follows_the_scene() {
    let studio = Studio::new();
    let makers_of_worlds = [&slab(30), "teleport = { to = '/' }", SPAWN];
    let steps = makers_of_worlds.into_iter().flat_map(|more| [(slab(2), true), (slab(2) + more, false)]);
    for (nodes, becomes_prop) in steps {
        assert!(sync(&studio, &nodes, &[]).stderr.contains("it is set up as"));
        assert_eq!(is_prop(&studio), becomes_prop, "{nodes}");
    }
    assert_settled(&studio);
    assert!(!studio.sync(SCENE, &[]).stderr.contains("it is set up as"));
}

#[test]
fn the_users_choice_holds_even_where_it_was_the_scenes_too() {
    let studio = Studio::new();
    sync(&studio, &slab(2), &[]);
    sync(&studio, &slab(2), &["--as", "prop"]);
    sync(&studio, &(slab(30) + SPAWN), &[]);
    assert!(is_prop(&studio));
}

#[test]
fn a_world_whose_large_part_is_unreadable_stays_a_world() {
    let studio = Studio::new();
    studio.save("hall.scene.toml", format!("version = 1\n{}", slab(30)));
    sync(&studio, &(slab(2) + "[[node]]\nsource = 'hall.scene.toml'"), &[]);
    studio.save("hall.scene.toml", "version = ");
    studio.run(&["sync", SCENE]);
    assert!(!is_prop(&studio));
}

#[test]
fn a_terrain_or_a_world_descriptor_makes_a_world() {
    let object = "%YAML 1.1\n--- !u!1 &1\nGameObject:\n  m_Name: Land\n  m_Component:\n  - component: {fileID: 2}\n  \
                  - component: {fileID: 3}\n--- !u!4 &2\nTransform:\n  m_GameObject: {fileID: 1}\n  m_Father: {fileID: 0}\n";
    let terrain = "--- !u!218 &3\nTerrain:\n  m_GameObject: {fileID: 1}\n";
    let descriptor = "--- !u!114 &3\nMonoBehaviour:\n  m_GameObject: {fileID: 1}\n  \
                      m_Script: {fileID: -17141911, guid: 0123456789abcdef0123456789abcdef, type: 3}\n";
    for component in [terrain, descriptor] {
        let studio = Studio::new();
        studio.save("Assets/Land.unity", format!("{object}{component}"));
        sync(&studio, &(slab(2) + "[[node]]\nsource = 'Assets/Land.unity'"), &[]);
        assert!(!is_prop(&studio), "{component}");
    }
}

#[test]
fn an_older_releases_choice_follows_the_scene_unless_only_the_user_can_have_made_it() {
    let cases: [(_, &[&str], _, _); 5] = [
        (slab(2) + SPAWN, &["--as", "prop"], slab(2) + SPAWN, false),
        (slab(2), &[], slab(2) + &slab(30), false),
        (slab(30), &[], slab(30), false),
        (slab(30), &["--as", "prop"], slab(30) + SPAWN, true),
        (slab(2), &["--as", "world"], slab(2), false),
    ];
    for (before, flags, after, stays_prop) in cases {
        let studio = Studio::new();
        sync(&studio, &before, flags);
        forget_who_chose(&studio);
        sync(&studio, &after, &[]);
        assert_eq!(is_prop(&studio), stays_prop, "{before} {flags:?}");
        assert_settled(&studio);
    }
}
