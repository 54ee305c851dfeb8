//! Each mistake is named, with its remedy where there is one.

use super::*;

fn sync_with(keys: &str) -> Run {
    let studio = studio();
    let states = "state = { On = true, Mood = ['Calm', 'Party'], Level = 0.5 }";
    save(&studio, &format!("{states}\n[[node]]\nname = 'Door'\nsource = 'door.gltf'\n[[node]]\nname = 'It'\n{keys}"));
    studio.run(&["sync", SCENE, "--verbose", "--as", "world"])
}

#[test]
fn what_is_misspelt_changes_nothing_and_has_its_line() {
    for (keys, expected) in [
        ("button = { togle = 'Door' }", "unknown key `togle` (did you mean toggle?)"),
        ("button = [{ toggle = 'Door' }, { sett = 1 }]", "unknown key `sett` (did you mean set?)"),
        ("button = {}", "expected one of `toggle`, `play` and `state`"),
        ("button = 'Door'", "expected a table"),
        ("button = { toggle = 'Door', on = 'Door' }", "`on` says whose clip to `play`"),
        ("teleport = {}", "missing key `to`"),
        ("link = { url = 'file:///etc/passwd' }", "a link starts with https:// or http://"),
        ("state.Speed = 5", "5 is not in a range from 0 to 1"),
        ("state.Mode = { options = ['A'], value = 'a' }", "(did you mean A?)"),
        ("when = { state = 'On' }", "it changes nothing"),
        ("when = { is = true, active = true }", "missing key `state`"),
        ("when = { state = 'On', position = [nan, 0, 0] }", "expected a finite number"),
        ("when = { state = 'On', material = 'Gold' }", "this file declares no material \"Gold\""),
        ("when = { state = 'On', enabled.Lihgt = true }", "did you mean Light"),
        ("constraint = { to = 'Door', weights = [1, 2] }", "expected 1 weight(s)"),
    ] {
        let run = sync_with(keys);
        assert!(run.code == Some(1) && run.stderr.contains("a.scene.toml:8: "), "{keys}: {}", run.stderr);
        assert!(run.stderr.contains(expected), "{keys}: {}", run.stderr);
    }
}

#[test]
fn what_leads_nowhere_is_left_out_with_a_warning() {
    for (keys, expected) in [
        ("button = { toggle = 'Dor' }", "there is no node \"Dor\" (did you mean Door?)"),
        ("button = { play = 'Opne', on = 'Door' }", "\"Door\" has no clip \"Opne\" (did you mean Open?)"),
        ("button = { state = 'Mod' }", "(did you mean Mood?)"),
        ("button = { state = 'Mood', set = 'party' }", "has no option \"party\" (did you mean Party?)"),
        ("button = { state = 'On', add = 1 }", "the state \"On\" is a switch, so it cannot be added to"),
        ("button = { state = 'Level', set = 2 }", "is a number from 0 to 1, so it cannot be 2"),
        ("button = { toggle = '/' }", "the scene's root cannot be switched"),
        ("button = { toggle = '.' }", "it switches itself off"),
        ("slider = { state = 'Mood' }", "is a choice, so it cannot have a slider"),
        ("trigger = { state = 'Mood' }", "a trigger needs a value to `set`"),
        ("menu = { toggle = 'Door' }", "only shows to someone who wears or holds it"),
        ("when = { state = 'Mood', active = true }", "is a choice, so it cannot be true"),
        ("when = { state = 'On', shapes.Smile = 1 }", "has no blendshape \"Smile\""),
        ("when = { state = 'On', enabled.Light = true }", "\"It\" has no Light"),
        ("light = {}\nwhen = { state = 'On', set.Light.ShadowBias = 1 }", "give it a value in an `edit` table"),
        ("light = {}\nwhen = { state = 'On', set.Light.Intensity = 'high' }", "Light.Intensity holds float"),
        ("node = [{ name = 'Below' }]\nconstraint = { to = 'Below' }", "which moves with it"),
        ("source = 'door.gltf'\nclip = 'Opn'", "nothing here has a clip \"Opn\" (did you mean Open?)"),
    ] {
        let run = sync_with(keys).ok();
        assert!(run.stderr.contains(expected), "{keys}: {}", run.stderr);
    }
}

#[test]
fn a_door_whose_model_is_away_for_a_moment_stays_open() {
    let visit = Visit::new("node = [
          { source = 'door.gltf', button = { play = 'Open' } },
          { name = 'Bell', BOX, button = { play = 'Open', on = 'door' } },
          { name = 'Bench', seat = {}, node = [{ source = 'door.gltf' }] },
          { name = 'Gate', source = 'door.gltf', position = [5, 0, 0], teleport = { to = 'Bell' }, trigger = { toggle = 'Bell' } },
        ]");
    visit.click("a.scene.toml/door").unwrap();
    visit.wait(2.0);
    std::fs::rename(visit.studio.path("door.gltf"), visit.studio.path("away")).unwrap();
    visit.studio.world.take_log();
    visit.studio.sync(SCENE, &[]);
    assert_eq!(visit.studio.take_writes().0, [""; 0]);
    std::fs::rename(visit.studio.path("away"), visit.studio.path("door.gltf")).unwrap();
    visit.assert_settled();
    assert_eq!(visit.degrees("a.scene.toml/door/Hinge").round(), 100.0);
}

#[test]
fn the_search_for_a_type_leads_to_recipes_that_work() {
    for word in ["seat", "Doors", "click", "teleport", "link", "zone", "dimmer", "menu", "billboard", "aim", "state"] {
        let found = studio().run_offline(&["types", "find", word]).ok().stdout;
        let after = |start| found.lines().find_map(|line| line.strip_prefix(start)).unwrap().trim();
        for name in after("The engine's types for it:").split(", ") {
            assert!(resobridge::bindings::schema().resolve(name).is_ok(), "{name}");
        }
        let others =
            "{ name = 'Lamp' }, { name = 'Roof' }, { name = 'Target' }, { name = 'Door', source = 'door.gltf' }";
        let line = after("On a node of a scene file:");
        Visit::new(&format!(
            "state.Brightness = 1\nnode = [{others}, {{ name = 'It', BOX, grabbable = {{}}, {line} }}]"
        ));
    }
}

#[test]
fn tables_that_multiply_past_their_limits_are_refused() {
    let (names, shapes) = ("'Door', ".repeat(400), (0..300).map(|n| format!("s{n} = 1, ")).collect::<String>());
    let nodes = (0..2001).map(|n| format!("flux.n{n} = {{ type = 'HostUser' }}\n")).collect::<String>();
    for (keys, expected) in [
        (format!("when = {{ state = 'On', on = [{names}], shapes = {{ {shapes} }} }}"), "100,000 changes"),
        (nodes, "2000 nodes"),
    ] {
        let run = sync_with(&keys);
        assert!(run.code == Some(1) && run.stderr.contains(expected), "{}", run.stderr);
    }
}
