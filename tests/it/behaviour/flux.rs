//! ProtoFlux that a scene file spells out.

use super::*;

const COUNTER: &str = "
state.Count = { max = 100 }
[[node]]
name = 'Marker'
light = {}
[[node]]
name = 'Counter'
BOX
component = [{ type = 'TouchButton', AcceptRemoteTouch = true }]
[node.flux]
press = { type = 'ButtonEvents', Button = '@TouchButton', Pressed = 'count' }
count = { type = 'ValueWrite<float>', Variable = { state = 'Count' }, Value = 'sum' }
sum = { type = 'ValueAdd<float>', A = { state = 'Count' }, B = 1 }
twice = { type = 'ValueMul<float>', A = { state = 'Count' }, B = 2, drives = 'Marker@Light.Intensity' }
pose = { type = 'GlobalTransform', Instance = '.', drives.GlobalPosition = 'Marker@Slot.position' }
";

#[test]
fn a_graph_gets_its_inputs_globals_and_drives() {
    let mut visit = Visit::new(COUNTER);
    (0..3).for_each(|_| visit.click("Counter").unwrap());
    visit.edit("name = 'Counter'", "name = 'Counter'\nposition = [1, 2, 3]");
    assert_near(visit.place("Marker"), [1.0, 2.0, 3.0]);
    visit.keeps(|visit| visit.member::<f32>("Marker", "Light", "Intensity") == 6.0);
    visit.edit("B = 2", "B = 10");
    assert_eq!(visit.member::<f32>("Marker", "Light", "Intensity"), 30.0);
}

#[test]
fn a_graph_sits_outside_what_it_switches_off() {
    let visit = Visit::new(
        "state.Hidden = false
        [[node]]
        name = 'Switch'
        button = { state = 'Hidden' }
        [[node]]
        name = 'Lamp'
        flux.not = { type = 'NOT_Bool', A = { state = 'Hidden' }, drives = '@Slot.isActive' }",
    );
    for is_on in [false, true] {
        visit.click("Switch").unwrap();
        assert_eq!(visit.shows("Lamp"), is_on);
    }
}

/// The engine gives a drive that arrives alone an empty proxy of its own.
#[test]
fn each_drive_arrives_in_one_batch_with_its_proxy() {
    let mut options = resobridge::sandbox::Options::default();
    options.record = true;
    let studio = Studio::with(options);
    let node =
        |index| format!("[[node]]\nname = '{index}'\nflux.n = {{ type = 'NOT_Bool', drives = '@Slot.isActive' }}\n");
    save(&studio, &(0..700).map(node).collect::<String>());
    studio.sync(SCENE, &["--strict"]);
    let counts = |text: &str| (text.matches("ValueFieldDrive<").count(), text.matches("+Proxy").count());
    let mut batches: Vec<_> = studio
        .world
        .take_recording()
        .iter()
        .filter(|sent| sent.text().contains("addComponent"))
        .map(|sent| counts(sent.text()))
        .collect();
    batches.retain(|counts| *counts != (0, 0));
    assert!(batches.len() > 1 && batches.iter().all(|(drives, proxies)| drives == proxies), "{batches:?}");
}

#[test]
fn a_wrong_graph_is_refused_with_its_line() {
    for (old, new, expected) in [
        ("Value = 'sum'", "Value = 'summ'", ":12: this graph has no node \"summ\" (did you mean sum?)"),
        ("Value = 'sum'", "Value = 'press'", ":12: press is a ButtonEvents, where a INodeValueOutput<float> is wanted"),
        ("Pressed = 'count'", "Pressed = 'sum'", ":11: sum is a ValueAdd<float>, where a ISyncNodeOperation is wanted"),
        ("Pressed =", "Presed =", "did you mean Pressed"),
        ("'GlobalTransform'", "'Light'", ":15: Light is a component, but no ProtoFlux node"),
        ("drives.GlobalPosition", "drives", ":15: pose is not one value"),
    ] {
        let studio = studio();
        save(&studio, &COUNTER.trim_start().replace(old, new));
        let run = studio.run(&["sync", SCENE]);
        assert!(run.code == Some(1) && run.stderr.contains(expected), "{expected}: {}", run.stderr);
    }
}

#[test]
fn a_graph_that_lacks_something_is_left_out_whole() {
    let studio = studio();
    save(&studio, &COUNTER.replace("Light.Intensity", "Light.Color"));
    assert!(studio.sync(SCENE, &[]).stderr.contains("the graph is left out"));
    assert!(studio.world.slot_id("ProtoFlux").is_none());
}
