//! Graphs that are left out.

use serde_json::{Value, json};

use super::graph::*;
use crate::support::Studio;

/// Syncs the graph, which must be left out whole with one warning, while the model arrives. Returns the warning.
#[track_caller]
fn refusal(graph: &Graph) -> String {
    let studio = Studio::new();
    graph.save(&studio);
    let report = studio.sync("room.gltf", &["--json"]).json();
    let warnings: Vec<&Value> =
        report["diagnostics"].as_array().unwrap().iter().filter(|own| own["severity"] != "note").collect();
    let tree = studio.world.tree();
    assert!(warnings.len() == 1 && tree.contains("Table") && !tree.contains("ProtoFlux"), "{warnings:?}\n{tree}");
    assert!(!tree.contains("TouchButton"), "{tree}");
    let message = warnings[0]["message"].as_str().unwrap();
    assert!(message.contains("left out whole"), "{message}");
    message.into()
}

/// A graph that works, but for the node that `add` gives, which a click runs.
fn with_step(add: impl FnOnce(&mut Graph) -> usize) -> Graph {
    let mut graph = Graph::new();
    let steps = [add(&mut graph), graph.log(float(1.0))];
    graph.on_select(TABLE, &steps);
    graph
}

#[track_caller]
fn assert_refused(expected: &str, add: impl FnOnce(&mut Graph) -> usize) {
    let message = refusal(&with_step(add));
    assert!(message.contains(expected), "{message}");
}

#[test]
fn what_is_not_supported_is_named_with_its_operation() {
    assert_refused("its node 0 is math/rgbToOkLCh, and that operation is not supported", |graph| {
        let value = graph.math("rgbToOkLCh", []);
        graph.log(value)
    });
    assert_refused("pointer/get, and its pointer /extensions/KHR_interactivity/activeCamera/position", |graph| {
        let camera = graph.get("/extensions/KHR_interactivity/activeCamera/position", FLOAT3);
        graph.set("/nodes/1/translation", FLOAT3, camera)
    });
    assert_refused("is event/onCollision", |graph| {
        let log = graph.log(float(2.0));
        graph.on("event/onCollision", json!({}), &[log]);
        log
    });
    assert_refused("both sets Position of \"Rug\" and plays a clip", |graph| {
        graph.lifts = vec![RUG];
        let inputs = json!({"animation": int(0), "startTime": float(0.0), "endTime": float(1.0), "speed": float(1.0)});
        let (start, set) = (
            graph.node("animation/start", json!({}), inputs),
            graph.set("/nodes/1/translation", FLOAT3, floats(&[0.0; 3])),
        );
        graph.flows(start, &[("out", set)]);
        start
    });
}

#[test]
fn an_invalid_graph_says_what_is_wrong() {
    assert_refused("is math/add, and its input \"b\" has the type Bool where Float is needed", |graph| {
        let sum = graph.math("add", [float(1.0), flag(true)]);
        graph.log(sum)
    });
    assert_refused("variable 4 does not exist", |graph| graph.assign(4, float(0.0)));
    assert_refused("lead back to themselves without a delay", |graph| {
        let log = graph.log(float(1.0));
        graph.flows(log, &[("out", log)]);
        log
    });
}

#[test]
fn a_graph_past_a_limit_is_left_out() {
    assert_refused("over the limit of 20,000 nodes", |graph| {
        (0..20_001).map(|_| graph.node("debug/log", json!({}), json!({}))).max().unwrap()
    });
    assert_refused("over the limit of 4,096 flows", |graph| {
        let (wide, log) = (graph.node("flow/multiGate", json!({}), json!({})), graph.log(float(1.0)));
        (0..4097).for_each(|gate| graph.flows(wide, &[(&gate.to_string(), log)]));
        wide
    });
    assert_refused("over the limit of 100 calculations inside one another", |graph| {
        let own_result = graph.math("abs", [json!({"node": 0})]);
        graph.log(own_result)
    });
    assert_refused("over the limit of 1,000,000 steps for one event", |graph| {
        let first = graph.log(float(1.0));
        (0..40).fold(first, |inner, _| {
            let twice = graph.node("flow/sequence", json!({}), json!({}));
            graph.flows(twice, &[("a", inner), ("b", inner)]);
            twice
        })
    });
    assert_refused("over the limit of 100,000 steps, variables and calculations", |graph| {
        graph.model.json["nodes"].as_array_mut().unwrap().extend(vec![json!({}); 50_000]);
        let one = graph.variable("one", int(1));
        let any = graph.math("add", [one.clone(), one]);
        let pointer = json!({"pointer": "/nodes/[index]/scale", "type": FLOAT3});
        graph.node("pointer/set", pointer, json!({"index": any, "value": floats(&[1.0; 3])}))
    });
}

/// A graph with a little of everything.
pub fn varied() -> Graph {
    with_step(|graph| {
        graph.lifts = vec![TABLE];
        graph.events.push(json!({"values": {"to": {"type": FLOAT3}}}));
        let (seconds, pose) = (graph.variable("seconds", float(1.0)), graph.get("/nodes/1/globalMatrix", MATRIX));
        let parts = graph.node("math/matDecompose", json!({}), json!({"a": pose}));
        let send = graph.node("event/send", json!({"event": 0}), json!({"to": output(parts, "scale")}));
        let receive = graph.node("event/receive", json!({"event": 0}), json!({}));
        let curve = floats(&[0.5, 0.5]);
        let inputs = json!({"value": output(receive, "to"), "duration": seconds, "p1": curve, "p2": curve});
        let ease = graph.node(
            "pointer/interpolate",
            json!({"pointer": "/materials/0/emissiveFactor", "type": FLOAT3}),
            inputs,
        );
        let inputs = json!({"animation": int(0), "startTime": float(0.0), "endTime": seconds, "speed": float(1.0)});
        let start = graph.node("animation/start", json!({}), inputs);
        let hide = graph.set("/nodes/0/extensions/KHR_node_visibility/visible", BOOL, flag(false));
        graph.flows(receive, &[("out", ease)]);
        graph.flows(ease, &[("done", start)]);
        graph.flows(start, &[("done", hide)]);
        send
    })
}

fn pointers_in(value: &Value, here: String, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, own)| pointers_in(own, format!("{here}/{name}"), found))
        }
        Value::Array(list) => {
            list.iter().enumerate().for_each(|(index, own)| pointers_in(own, format!("{here}/{index}"), found))
        }
        _ => {}
    }
    found.push(here);
}

#[test]
fn no_wrong_value_anywhere_in_a_graph_costs_the_model() {
    let (studio, whole, mut pointers) = (Studio::new(), varied().json(), Vec::new());
    pointers_in(&whole["extensions"], "/extensions".into(), &mut pointers);
    pointers.pop();
    for pointer in pointers {
        for wrong in [json!(null), json!(0), json!(5), json!(4_000_000_000_u32), json!("/{a}/"), json!([])] {
            let mut json = whole.clone();
            *json.pointer_mut(&pointer).unwrap() = wrong;
            std::fs::write(studio.path("room.gltf"), json.to_string()).unwrap();
            let scene =
                resobridge::importers::import(&studio.path("room.gltf"), &Default::default(), &Default::default());
            assert!(scene.is_ok_and(|scene| scene.node_count() == 4), "{pointer}");
        }
    }
}
