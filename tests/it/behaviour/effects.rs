//! What follows states.

use super::*;

const BUTTONS: &str = "
state = { A = false, B = false, Level = 0 }
[[node]]
name = 'Press A'
button = { state = 'A' }
[[node]]
name = 'Press B'
button = { state = 'B' }
[[node]]
name = 'Slide'
slider = { state = 'Level' }
[[node]]
name = 'It'
";

fn with_it(keys: &str) -> Visit {
    Visit::new(&format!("{BUTTONS}{keys}"))
}

/// What `look` sees with neither switch on, with A, with both and with B.
fn by_switches<T>(visit: &Visit, look: impl Fn(&Visit) -> T) -> [T; 4] {
    ["Press A", "Press B", "Press A", "Press B"].map(|button| {
        let seen = look(visit);
        visit.click(button).unwrap();
        seen
    })
}

#[test]
fn several_states_govern_one_field_and_the_later_wins() {
    let shown = |when| by_switches(&with_it(&format!("when = {when}")), |visit| visit.shows("It"));
    assert_eq!(shown("{ state = 'A', and = { state = 'B' }, active = true }"), [false, false, true, false]);
    assert_eq!(shown("[{ state = 'A', active = true }, { state = 'B', active = true }]"), [false, true, true, true]);
    assert_eq!(shown("[{ state = 'A', active = true }, { state = 'B', active = false }]"), [false, true, false, false]);
    assert_eq!(shown("{ state = 'A', is = false, active = true }"), [true, false, false, true]);
    let visit = with_it("when = [{ state = 'A', position = [1, 0, 0] }, { state = 'B', position = [2, 0, 0] }]");
    assert_eq!(by_switches(&visit, |visit| visit.place("It").x), [0.0, 1.0, 2.0, 2.0]);
}

#[test]
fn components_are_switched_and_any_member_is_set() {
    let mut visit = with_it(
        "BOX
        light = { color = '#ffffff' }
        text = { text = 'Closed' }
        collider = { shape = 'box' }
        when = { state = 'A', enabled.Collider = false, set = { 'TextRenderer.Text' = 'Open', Light.LightType = 'Spot', Light.Color = '#ff0000' } }",
    );
    let look = |visit: &Visit| {
        let (text, kind) = visit.sees(|world| {
            let member =
                |component, name| world.find("It").unwrap().component(component).unwrap().member(name).unwrap();
            (
                member("TextRenderer", "Text").text().unwrap().to_owned(),
                member("Light", "LightType").text().unwrap().to_owned(),
            )
        });
        let green = visit.member::<resobridge::link::ColorX>("It", "Light", "Color").g;
        format!("{text} {kind} {green} {}", visit.member::<bool>("It", "BoxCollider", "Enabled"))
    };
    assert_eq!(look(&visit), "Closed Point 1 true");
    visit.click("Press A").unwrap();
    visit.keeps(|visit| look(visit) == "Open Spot 0 false");
    visit.edit("'Closed'", "'Shut'");
    visit.click("Press A").unwrap();
    assert_eq!(look(&visit), "Shut Point 1 true", "the source still says what it is otherwise");
}

#[test]
fn a_material_that_is_changed_through_a_node_is_that_nodes_own() {
    let visit = Visit::new(
        "PAINTS
        state.A = false
        node = [
          { name = 'It', BOX, material = 'Red', button = { state = 'A' }, when = { state = 'A', set = { 'MeshRenderer.Materials[0]->TintColor' = [0, 1, 0] } } },
          { name = 'Twin', BOX, material = 'Red' },
        ]",
    );
    visit.click("It").unwrap();
    let green = |path| {
        visit.sees(|world| {
            let materials = world.find(path).unwrap().component("MeshRenderer").unwrap().member("Materials").unwrap();
            materials.elements()[0]
                .target()
                .unwrap()
                .component()
                .unwrap()
                .get::<resobridge::link::ColorX>("TintColor")
                .unwrap()
                .g
        })
    };
    assert_eq!([green("It"), green("Twin")], [1.0, 0.0]);
}

#[test]
fn a_blendshape_follows_a_number() {
    let mut visit =
        with_it("source = 'beacon.gltf'\nclip = 'none'\nwhen = { by = 'Level', on = 'Sail', shapes.Wide = 0.8 }");
    let weight = |visit: &Visit| {
        visit.sees(|world| {
            let skin = world.find("Sail").unwrap().component("SkinnedMeshRenderer").unwrap();
            skin.member("BlendShapeWeights").unwrap().elements()[0].get::<f32>().unwrap()
        })
    };
    visit.slide("Slide", 1.0).unwrap();
    visit.keeps(|visit| (weight(visit) - 0.8).abs() < 1e-5);
}

#[test]
fn a_reaction_takes_a_field_from_a_looping_clip_and_hands_it_back() {
    let visit = with_it("source = 'door.gltf'\nwhen = { state = 'A', on = 'Hinge', rotation = [0, 10, 0] }");
    visit.wait(0.5);
    assert!((visit.degrees("Hinge") - 50.0).abs() < 0.5);
    visit.click("Press A").unwrap();
    assert!((visit.degrees("Hinge") - 10.0).abs() < 0.1);
    visit.click("Press A").unwrap();
    visit.wait(0.25);
    assert!((visit.degrees("Hinge") - 75.0).abs() < 0.5);
    visit.assert_settled();
}

#[test]
fn a_change_fades_and_numbers_are_compared() {
    let visit = with_it(
        "when = [{ state = 'A', seconds = 2, position = [4, 0, 0] }, { state = 'Level', at_least = 0.3, below = 0.6, active = true }]",
    );
    let shown = [0.0, 0.29, 0.3, 0.59, 0.6, 1.0, 0.5].map(|level| {
        visit.slide("Slide", level).unwrap();
        visit.shows("It")
    });
    assert_eq!(shown, [false, false, true, true, false, false, true]);
    visit.click("Press A").unwrap();
    visit.wait(0.5);
    assert!((visit.place("It").x - 1.0).abs() < 0.05, "{}", visit.place("It"));
    visit.wait(5.0);
    assert_near(visit.place("It"), [4.0, 0.0, 0.0]);
}

#[test]
fn a_door_opens_once_and_turns_back_midway() {
    let mut visit = Visit::new(
        "[[node]]
        name = 'Door'
        source = 'door.gltf'
        [[node]]
        name = 'Bell'
        BOX
        button = { play = 'open', on = 'Door' }",
    );
    let after = |visit: &Visit, seconds| {
        visit.wait(seconds);
        visit.degrees("Hinge").round()
    };
    assert_eq!(after(&visit, 0.7), 0.0, "it no longer loops");
    visit.click("Bell").unwrap();
    assert_eq!(after(&visit, 0.5), 50.0);
    visit.click("Bell").unwrap();
    assert_eq!([after(&visit, 0.25), after(&visit, 3.0)], [25.0, 0.0]);
    visit.click("Bell").unwrap();
    visit.keeps(|visit| after(visit, 1.5) == 100.0);
}

#[test]
fn one_button_opens_both_leaves_and_a_number_says_how_far_a_clip_has_played() {
    let visit = with_it(
        "button = { play = 'Open' }
        node = [{ name = 'Left', source = 'door.gltf' }, { name = 'Right', source = 'door.gltf' }]
        [[node]]
        name = 'Hatch'
        source = 'door.gltf'
        when = { by = 'Level', play = 'Open' }",
    );
    visit.click("Left").unwrap();
    visit.slide("Slide", 0.3).unwrap();
    visit.wait(2.0);
    assert_eq!(
        ["Left/Hinge", "Right/Hinge", "Hatch/Hinge"].map(|hinge| visit.degrees(hinge).round()),
        [100.0, 100.0, 30.0]
    );
}

#[test]
fn a_clip_is_chosen_for_each_model() {
    let studio = studio();
    save(
        &studio,
        "node = [{ source = 'door.gltf' }, { name = 'A', source = 'beacon.gltf' }, { name = 'B', source = 'beacon.gltf', clip = 'Sweep' }]",
    );
    studio.sync(SCENE, &["--clip", "Hop", "--strict"]);
    let playing = |model: &str| {
        studio.world.read(|world| {
            let names = world.find(&format!("{model}/Animation")).unwrap().component("ValueMultiplexer").unwrap();
            names.member("Values").unwrap().elements()[0].text().unwrap().to_owned()
        })
    };
    assert_eq!(["door", "A", "B"].map(playing), ["Open", "Hop", "Sweep"]);
}

#[test]
fn an_override_replaces_what_its_source_does() {
    let studio = studio();
    studio.save("lamp.scene.toml", "version = 1\nstate.On = true\nnode = [{ name = 'Bulb', when = { state = 'On', active = true } }, { name = 'Cord', button = { state = 'On' } }]");
    let visit = Visit::in_studio(
        studio,
        "node = [{ name = 'Fan' }, { name = 'Lamp', source = 'lamp.scene.toml', state.On = false, override.Cord.button = { toggle = 'Fan' } }]",
    );
    visit.click("Cord").unwrap();
    assert_eq!([visit.shows("Bulb"), visit.shows("Fan")], [false, false]);
}

#[test]
fn behaviour_outlasts_detaching_extracting_and_a_pulled_rename() {
    let studio = studio();
    let booth = "{ name = 'Booth', node = [{ name = 'Fan' }, { name = 'Key', button = [{ toggle = 'Fan' }, { state = 'On' }] }] }";
    studio.save("room.scene.toml", format!("version = 1\nstate.On = true\nnode = [{booth}, {{ name = 'Bulb', when = {{ state = 'On', active = true }} }}]"));
    let visit = Visit::in_studio(studio, "[[node]]\nname = 'Room'\nsource = 'room.scene.toml'");
    visit.click("Key").unwrap();
    visit.studio.run_offline(&["detach", SCENE, "Room"]).ok();
    let mut data = resobridge::link::Slot::new(visit.studio.world.slot_id("Fan").unwrap());
    data.name = Some(Some("Blower".to_owned()).into());
    visit.studio.world.apply(&resobridge::link::Operation::UpdateSlot { data }).unwrap();
    visit.studio.run(&["pull", SCENE]).ok();
    visit.studio.run_offline(&["extract", SCENE, "Room/Booth", "booth.scene.toml"]).ok();
    visit.studio.sync(SCENE, &["--strict"]);
    assert_eq!([visit.shows("Bulb"), visit.shows("Blower")], [false, false]);
    visit.click("Key").unwrap();
    assert_eq!([visit.shows("Bulb"), visit.shows("Blower")], [true, true]);
}
