//! Clicks, menu items, sliders and triggers.

use super::*;

const SWITCH: &str = "node = [{ name = 'Lamp', light = {} }, { name = 'Switch', BOX, button = { toggle = 'Lamp' } }]";
const LAMP: &str = "[[node]]\nname = 'Lamp'\nlight = {}\n";

#[test]
fn a_click_switches_a_node_for_everyone() {
    let mut visit = Visit::new(&format!("{LAMP}[[node]]\nname = 'Switch'\nBOX\nbutton = {{ toggle = 'Lamp' }}"));
    let other = visit.studio.world.join();
    visit.click("Switch").unwrap();
    assert!(!visit.shows("Lamp") && !shows(&other, "Lamp"));
    other.click("Switch").unwrap();
    assert!(visit.shows("Lamp"));
    visit.click("Switch").unwrap();
    visit.keeps(|visit| !visit.shows("Lamp"));
    visit.click("Switch").unwrap();
    assert!(visit.shows("Lamp"));
}

#[test]
fn a_first_value_follows_the_source_only_until_someone_has_changed_it() {
    let mut visit =
        Visit::new("state.Level = 0.25\nnode = [{ name = 'Knob', BOX, button = { state = 'Level', add = 0.5 } }]");
    let level = |visit: &Visit| visit.member::<f32>("State: Level", "ValueField", "Value");
    visit.edit("0.25", "0.125");
    assert_eq!(level(&visit), 0.125);
    visit.click("Knob").unwrap();
    visit.edit("0.125", "0.0");
    assert_eq!(level(&visit), 0.625);
    visit.click("Knob").unwrap();
    assert_eq!(level(&visit), 1.0, "it stays within its range");
}

#[test]
fn a_state_comes_back_with_its_switch_and_a_lamp_without_one_is_as_the_source_says() {
    let mut visit = Visit::new(SWITCH);
    visit.click("Switch").unwrap();
    visit.edit(", button = { toggle = 'Lamp' }", "");
    assert!(visit.shows("Lamp"));
    assert!(visit.click("Switch").is_err());
    visit.sync(SWITCH);
    assert!(!visit.shows("Lamp"));
}

#[test]
fn a_choice_keeps_its_option_when_the_source_reorders_them() {
    let mut visit = Visit::new(
        "PAINTS
        state.Mood = ['Calm', 'Party', 'Night']
        [[node]]
        name = 'Ball'
        BOX
        material = 'Red'
        button = { state = 'Mood' }
        when = [{ state = 'Mood', is = 'Party', material = 'Green' }, { state = 'Mood', is = 'Night', material = 'Blue' }]",
    );
    for expected in ["Green", "Blue", "Red", "Green"] {
        visit.click("Ball").unwrap();
        assert_eq!(visit.paint("Ball"), expected);
    }
    visit.edit("['Calm', 'Party', 'Night']", "['Night', 'Dawn', 'Calm', 'Party']");
    visit.keeps(|visit| visit.paint("Ball") == "Green");
    visit.click("Ball").unwrap();
    assert_eq!(visit.paint("Ball"), "Blue");
}

#[test]
fn a_state_may_become_another_kind() {
    let mut visit = Visit::new("state.Power = false\nnode = [{ name = 'Knob', BOX, button = { state = 'Power' } }]");
    visit.click("Knob").unwrap();
    visit.edit("false", "0.5");
    visit.click("Knob").unwrap();
    assert_eq!(visit.member::<f32>("State: Power", "ValueField", "Value"), 1.0);
}

#[test]
fn a_state_for_each_user_is_only_theirs() {
    let visit = Visit::new(
        "state.Mirror = { per_user = true }
        node = [
          { name = 'Glass', when = { state = 'Mirror', active = true } },
          { name = 'Switch', BOX, button = { state = 'Mirror' } },
        ]",
    );
    let other = visit.studio.world.join();
    visit.click("Switch").unwrap();
    assert!(visit.shows("Glass") && !shows(&other, "Glass"));
    visit.assert_settled();
    assert!(visit.shows("Glass"));
}

#[test]
fn whatever_is_clicked_gets_the_collider_that_it_needs() {
    let visit = Visit::new(&format!(
        "{LAMP}
        [[node]]
        name = 'Words'
        text = {{ text = 'Lights' }}
        button = {{ toggle = 'Lamp' }}
        [[node]]
        name = 'Ghost'
        BOX
        collider = false
        button = {{ toggle = 'Lamp' }}
        [[node]]
        name = 'Empty'
        button = {{ toggle = 'Lamp' }}"
    ));
    for (name, is_on) in [("Words", false), ("Ghost", true), ("Empty", false)] {
        visit.click(name).unwrap();
        assert_eq!(visit.shows("Lamp"), is_on, "{name}");
        assert!(!visit.member::<bool>(&format!("{name}/Click area"), "BoxCollider", "CharacterCollider"));
    }
}

#[test]
fn a_click_goes_to_the_nearest_button_above_it() {
    let visit = Visit::new(
        "node = [
          { name = 'A' }, { name = 'B' },
          { name = 'Panel', button = { toggle = 'A' }, node = [{ name = 'Plate', BOX }, { name = 'Key', BOX, button = { toggle = 'B' } }] },
        ]",
    );
    visit.click("Key").unwrap();
    assert_eq!([visit.shows("A"), visit.shows("B")], [true, false]);
    visit.click("Plate").unwrap();
    assert_eq!([visit.shows("A"), visit.shows("B")], [false, false]);
}

#[test]
fn each_instance_and_each_duplicate_has_a_state_of_its_own() {
    let studio = studio();
    studio.save("room.scene.toml", format!("version = 1\n{}", SWITCH.replace("BOX", BOX)));
    let visit = Visit::in_studio(
        studio,
        "node = [
          { name = 'Lamp' },
          { name = 'One', source = 'room.scene.toml' },
          { name = 'Two', source = 'room.scene.toml' },
          { name = 'Booth', prototype = true, instance = [{ name = 'Three' }, { name = 'Four' }], node = [
            { name = 'Lamp' }, { name = 'Switch', BOX, button = { toggle = 'Lamp' } },
          ] },
        ]",
    );
    ["One/Switch", "Four/Switch"].iter().for_each(|switch| visit.click(switch).unwrap());
    let lit = |rooms: [&str; 5]| rooms.map(|room| visit.shows(&format!("{room}/Lamp")));
    assert_eq!(lit(["One", "Two", "Three", "Four", SCENE]), [false, true, true, false, true]);

    let world = &visit.studio.world;
    let mut data = resobridge::link::Slot::new(world.duplicate(&world.slot_id("Two").unwrap()).unwrap());
    data.name = Some(Some("Copy".to_owned()).into());
    world.apply(&resobridge::link::Operation::UpdateSlot { data }).unwrap();
    visit.click("Copy/Switch").unwrap();
    assert_eq!([visit.shows("Copy/Lamp"), visit.shows("Two/Lamp")], [false, true]);
}

#[test]
fn a_menu_item_works_while_its_own_node_is_off_and_shows_its_state() {
    let studio = studio();
    studio.save("hat.png", crate::support::png(4));
    let mut visit = Visit::in_studio(
        studio,
        "[[node]]
        name = 'Doll'
        BOX
        grabbable = {}
        node = [
          { name = 'Cap', menu = { label = 'Clothes/<b>Hat', icon = 'hat.png', toggle = '.' } },
          { name = 'Boots', active = false, menu = { label = 'Clothes/Shoes', toggle = '.' } },
        ]",
    );
    let is_lit =
        |visit: &Visit| visit.member::<resobridge::link::ColorX>("Shoes", "ContextMenuItemSource", "Color").r < 0.5;
    visit.wear("Doll").unwrap();
    assert!(!is_lit(&visit));
    for is_on in [false, true, false] {
        visit.choose(&["Clothes", "‹b>Hat"]).unwrap();
        assert_eq!(visit.shows("Cap"), is_on);
    }
    visit.choose(&["Clothes", "Shoes"]).unwrap();
    assert!(visit.sees(|world| {
        world.find("<b>Hat").unwrap().component("ContextMenuItemSource").unwrap().target("Sprite").is_some()
    }));
    visit.keeps(|visit| !visit.shows("Cap") && visit.shows("Boots") && is_lit(visit));
}

#[test]
fn a_slider_sets_a_number_and_follows_it() {
    let mut visit = Visit::new(
        "state.Brightness = { value = 10, min = 10, max = 20 }
        [[node]]
        name = 'Lamp'
        light = { intensity = 1 }
        when = { by = 'Brightness', set.Light.Intensity = 5 }
        [[node]]
        name = 'Dimmer'
        slider = { state = 'Brightness' }
        [[node]]
        name = 'Full'
        BOX
        button = { state = 'Brightness', set = 20 }",
    );
    visit.click("Full").unwrap();
    assert_eq!(visit.member::<f32>("Slider track", "Slider", "Value"), 20.0);
    visit.slide("Dimmer", 12.5).unwrap();
    visit.keeps(|visit| visit.member::<f32>("Lamp", "Light", "Intensity") == 2.0);
}

#[test]
fn a_trigger_keeps_a_switch_on_while_anyone_is_in_any_of_its_zones() {
    let visit = Visit::new(
        "node = [
          { name = 'Lamp', active = false },
          { name = 'Mat', position = [5, 0, 0], shape = { type = 'box', size = [1, 0.02, 1] }, trigger = { toggle = 'Lamp' } },
          { name = 'Hall', position = [9, 0, 0], collider = { shape = 'sphere', trigger = true }, trigger = { toggle = 'Lamp' } },
        ]",
    );
    let other = visit.studio.world.join();
    assert!(!visit.shows("Lamp"));
    visit.walk_to(Vec3::new(5.0, 0.01, 0.0)).unwrap();
    other.walk_to(Vec3::X * 9.0).unwrap();
    visit.assert_settled();
    visit.walk_to(Vec3::ZERO).unwrap();
    assert!(visit.shows("Lamp"));
    other.walk_to(Vec3::ZERO).unwrap();
    assert!(!visit.shows("Lamp"));
}

#[test]
fn a_trigger_writes_states_that_others_write_too() {
    let mut visit = Visit::new(
        "state = { Visits = { max = 10 }, Room = ['Outside', 'Inside'], Hint = { per_user = true } }
        [[node]]
        name = 'Lamp'
        active = false
        [[node]]
        name = 'Tip'
        when = { state = 'Hint', active = true }
        [[node]]
        name = 'Switch'
        BOX
        button = [{ toggle = 'Lamp' }, { state = 'Hint' }]
        [[node]]
        name = 'Gate'
        position = [5, 0, 0]
        trigger = [{ state = 'Visits', add = 1 }, { state = 'Room', set = 'Inside' }, { toggle = 'Lamp' }, { state = 'Hint' }]",
    );
    let other = visit.studio.world.join();
    visit.walk_to(Vec3::X * 5.0).unwrap();
    assert_eq!([visit.shows("Lamp"), visit.shows("Tip"), shows(&other, "Tip")], [true, true, false]);
    other.walk_to(Vec3::X * 5.0).unwrap();
    visit.walk_to(Vec3::ZERO).unwrap();
    assert_eq!([visit.shows("Lamp"), visit.shows("Tip"), shows(&other, "Tip")], [true, false, true]);
    other.walk_to(Vec3::ZERO).unwrap();
    assert!(!visit.shows("Lamp"));
    let room = |visit: &Visit| {
        visit.sees(|world| {
            world.find("State: Room").unwrap().components()[0].member("Value").unwrap().text().unwrap().to_owned()
        })
    };
    visit.keeps(|visit| visit.member::<f32>("State: Visits", "ValueField", "Value") == 2.0 && room(visit) == "Inside");
}
