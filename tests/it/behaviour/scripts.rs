//! Behaviour that a script declares.

use super::*;

fn scripted(script: &str, nodes: &str) -> Visit {
    let studio = studio();
    studio.save("converters/it.rhai", format!("const ENTRY = \"it\";\nfn convert(source, context) {{\n{script}\n}}"));
    Visit::in_studio(studio, nodes)
}

const SWITCH: &str = r#"
let lamp = context.root.find(source.lamp);
context.attach(context.root, #{ state: #{ Power: true } });
context.attach(context.node, #{ button: #{ state: "Power" } });
let dark = new_material("Dark", "glTF/unlit", #{ baseColorFactor: [0, 0, 0] });
context.attach(lamp, #{ when: #{ state: "Power", "is": false, material: dark, scale: 2 } });"#;
const NODES: &str = "[[node]]\nname = 'Lamp'\nBOX\n[[node]]\nname = 'Switch'\nBOX\ndata.it = { lamp = 'Lamp' }";

#[test]
fn a_script_declares_states_inputs_and_effects() {
    let mut visit = scripted(SWITCH, NODES);
    assert_eq!(visit.paint("Lamp"), "Plain");
    visit.click("Switch").unwrap();
    visit.keeps(|visit| visit.paint("Lamp") == "Dark");
}

#[test]
fn what_a_script_attached_stays_while_it_fails() {
    let visit = scripted(SWITCH, NODES);
    visit.click("Switch").unwrap();
    let script = std::fs::read_to_string(visit.studio.path("converters/it.rhai")).unwrap();
    visit.studio.save("converters/it.rhai", script.replace("scale: 2", "scael: 2"));
    let run = visit.studio.run(&["sync", SCENE]);
    assert!(run.code == Some(1) && run.stderr.contains("it.rhai:8: attach: unknown field `scael`"), "{}", run.stderr);
    assert_eq!(visit.paint("Lamp"), "Dark");
    visit.click("Switch").unwrap();
    assert_eq!(visit.paint("Lamp"), "Plain");
}

#[test]
fn a_script_makes_clips_that_loop_or_that_a_button_plays() {
    let script = r#"
        let rise = #{ name: "Rise", tracks: [#{ property: "position", times: [0, 2], values: [[0, 0, 0], [0, 4, 0]] }] };
        context.attach(context.node, #{ animation: rise });
        if source.clicked { context.attach(context.node, #{ button: #{ play: "Rise" } }); }"#;
    let visit = scripted(
        script,
        "node = [{ name = 'Float', data.it.clicked = false }, { name = 'Lift', BOX, data.it.clicked = true }]",
    );
    visit.wait(0.5);
    assert_eq!([visit.place("Float").y.round(), visit.place("Lift").y], [1.0, 0.0]);
    visit.click("Lift").unwrap();
    visit.wait(3.0);
    assert_near(visit.place("Lift"), [0.0, 4.0, 0.0]);
}

#[test]
fn a_script_wires_protoflux() {
    let script = r#"
        let button = context.add("button", "TouchButton", #{ AcceptRemoteTouch: true });
        let label = context.add("label", "ValueField<string>", #{ Value: "new" }).member("Value");
        context.flux("graph", #{
            press: #{ type: "ButtonEvents", Button: button, Pressed: "write" },
            write: #{ type: "ObjectWrite<string>", Variable: label, Value: #{ text: "press" } },
        });"#;
    let mut visit = scripted(script, "[[node]]\nname = 'It'\nBOX\ndata.it = {}");
    visit.click("It").unwrap();
    visit.keeps(|visit| {
        visit.sees(|world| {
            world.find("It").unwrap().component("ValueField").unwrap().member("Value").unwrap().text() == Some("press")
        })
    });
}

#[test]
fn a_script_calls_a_method_once() {
    let script = r#"
        let sky = context.add("sky", "Skybox", #{});
        context.once("switch", sky, "SetActive", #{});"#;
    let visit = scripted(script, "[[node]]\nname = 'It'\ndata.it = {}");
    let calls = || visit.studio.world.take_counts().of("callSyncMethod");
    assert_eq!(calls(), 1);
    visit.assert_settled();
    assert_eq!(calls(), 0);
    let text = std::fs::read_to_string(visit.studio.path("converters/it.rhai")).unwrap();
    visit.studio.save("converters/it.rhai", text.replace("SetActive", "SetActiv"));
    assert!(
        visit
            .studio
            .run(&["sync", SCENE])
            .stderr
            .contains("it.rhai:5: Skybox has no method \"SetActiv\" (did you mean SetActive?)")
    );
}

#[test]
fn a_script_makes_a_skeleton_wearable() {
    let script = r#"
        let bones = #{};
        for bone in context.node.children { bones[bone.name] = bone; }
        context.attach(context.node, #{ avatar: #{ bones: bones } });"#;
    let middle = [("hips", 1.0), ("spine", 1.2), ("chest", 1.3), ("neck", 1.5), ("head", 1.6)];
    let sided = [
        ("upper_arm", 0.2, 1.4),
        ("lower_arm", 0.45, 1.4),
        ("hand", 0.7, 1.4),
        ("upper_leg", 0.1, 0.9),
        ("lower_leg", 0.1, 0.5),
        ("foot", 0.1, 0.1),
    ];
    let mut bones: Vec<String> =
        middle.iter().map(|(name, y)| format!("{{ name = '{name}', position = [0, {y}, 0] }}")).collect();
    for (side, sign) in [("left", -1.0), ("right", 1.0)] {
        bones.extend(
            sided.iter().map(|(name, x, y)| format!("{{ name = '{side}_{name}', position = [{}, {y}, 0] }}", x * sign)),
        );
    }
    let visit = scripted(script, &format!("[[node]]\nname = 'Figure'\ndata.it = {{}}\nnode = [{}]", bones.join(", ")));
    assert_eq!(visit.sees(|world| ["BipedRig", "AvatarRoot"].map(|kind| world.components(kind).len())), [1, 1]);
}
