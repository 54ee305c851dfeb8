//! `KHR_interactivity` graphs, operated in the sandbox. What is expected is what the specification says.

mod graph;
mod refusals;
mod values;

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Quat, Vec2, Vec3, Vec4};
use resobridge::sandbox::World;
use serde_json::json;

use self::graph::*;
use crate::support::{ReferenceWorld, Studio};

/// Each click on the table counts up, and puts the rug at that height. The rug is at x = 1 in glTF's axes.
fn counter() -> Graph {
    let mut graph = Graph::new();
    let count = graph.variable("count", float(0.0));
    let more = graph.math("add", [count.clone(), float(1.0)]);
    let position = graph.math("combine3", [float(1.0), count, float(0.0)]);
    let steps = [graph.assign(0, more), graph.set("/nodes/1/translation", FLOAT3, position)];
    graph.on_select(TABLE, &steps);
    graph
}

#[test]
fn a_click_by_one_user_writes_variables_and_the_scene_for_all() {
    let stage = counter().start();
    let guest = stage.studio.world.join();
    guest.click("Table").unwrap();
    stage.click("Table");
    assert_eq!(
        [stage.position("Rug"), guest.sees(|world| world.find("Rug").unwrap().position())],
        [Vec3::new(-1.0, 2.0, 0.0); 2]
    );
}

#[test]
fn what_the_logic_wrote_outlasts_syncs_edits_and_reloads_and_is_no_edit() {
    let mut graph = counter();
    let stage = graph.start();
    let status = || stage.studio.run(&["status", "room.gltf"]).ok().stdout;
    let untouched = status();
    stage.click("Table");
    stage.click("Table");
    assert_eq!(status(), untouched);
    stage.studio.take_writes();
    stage.studio.sync("room.gltf", &[]);
    assert_eq!(stage.studio.take_writes(), (vec![], 0));

    stage.studio.world.reload();
    graph.variables[0]["value"] = json!([7]);
    graph.model.json["nodes"][RUG]["translation"] = json!([5, 5, 5]);
    graph.save(&stage.studio);
    stage.studio.sync("room.gltf", &["--strict"]);
    assert_eq!(stage.position("Rug"), Vec3::new(-1.0, 2.0, 0.0));
    stage.click("Table");
    assert_eq!(stage.position("Rug").y, 3.0);
}

#[test]
fn the_earlier_draft_is_read_too() {
    let mut graph = Graph::new();
    graph.variable("height", float(0.0));
    let height = graph.value("variable/get", json!({"variable": 0}), json!({}));
    let position = graph.math("combine3", [float(0.0), height, float(0.0)]);
    let pointer = json!({"pointer": "/nodes/{nodeIndex}/translation", "type": FLOAT3});
    let selected = json!({"node": 4, "socket": "selectedNodeIndex"});
    let steps = [
        graph.node("variable/set", json!({"variable": 0}), json!({"value": float(4.0)})),
        graph.node("pointer/set", pointer, json!({"nodeIndex": selected, "value": position})),
    ];
    let listener = graph.on_select(RUG, &steps);
    graph.nodes[steps[1]]["values"]["nodeIndex"]["node"] = listener.into();
    let stage = graph.start();
    stage.click("Rug");
    assert_eq!(stage.position("Rug"), Vec3::Y * 4.0);
}

#[test]
fn references_name_nodes_and_rotations_are_mirrored() {
    let mut graph = Graph::new();
    let rug = json!({"type": REF, "value": ["/nodes/1"]});
    let turn = json!({"node": rug, "value": floats(&[0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2])});
    let turn = graph.node("pointer/set", json!({"pointer": "/nodes/{node}/rotation", "type": FLOAT4}), turn);
    graph.on_select(TABLE, &[turn]);
    let stage = graph.start();
    stage.click("Table");
    // A quarter turn takes glTF's +Z to its +X, which is the world's -X.
    let rotation: Quat = stage.host.sees(|world| world.find("Rug").unwrap().rotation());
    assert!((rotation * Vec3::Z).abs_diff_eq(Vec3::NEG_X, 1e-5));
}

#[test]
fn a_selection_bubbles_up_unless_it_is_stopped_or_the_node_is_not_selectable() {
    let log_after_click = |change: fn(&mut Graph, usize)| {
        let mut graph = Graph::new();
        graph.model.json["scenes"][0]["nodes"] = json!([TABLE]);
        graph.model.json["nodes"][TABLE]["children"] = json!([RUG]);
        let [outer, inner] = [1.0, 2.0].map(|digit| graph.log(float(digit)));
        graph.on_select(TABLE, &[outer]);
        let listener = graph.on_select(RUG, &[inner]);
        change(&mut graph, listener);
        let stage = graph.start();
        stage.host.click("Rug").ok().map(|()| stage.log())
    };
    assert_eq!(log_after_click(|_, _| {}), Some(21.0));
    assert_eq!(
        log_after_click(|graph, own| graph.nodes[own]["configuration"]["stopPropagation"] = json!({"value": [true]})),
        Some(2.0)
    );
    let forbid = |graph: &mut Graph, _| {
        graph.model.json["nodes"][RUG]["extensions"] = json!({"KHR_node_selectability": {"selectable": false}});
    };
    assert_eq!(log_after_click(forbid), None);
}

#[test]
fn stopping_a_selection_spares_the_nodes_above_and_at_once_the_other_listeners_too() {
    let log_after_click = |is_immediate| {
        let mut graph = Graph::new();
        graph.model.json["scenes"][0]["nodes"] = json!([TABLE]);
        graph.model.json["nodes"][TABLE]["children"] = json!([RUG]);
        let logs = [1.0, 2.0, 3.0].map(|digit| graph.log(float(digit)));
        let first = graph.node("event/onSelect", json!({"nodeIndex": RUG}), json!({}));
        let inputs = json!({"event": output(first, "event"), "stopImmediate": flag(is_immediate)});
        let stop = graph.node("event/stopPropagation", json!({}), inputs);
        graph.flows(first, &[("out", stop)]);
        graph.flows(stop, &[("out", logs[0])]);
        graph.on_select(RUG, &logs[1..2]);
        graph.on_select(TABLE, &logs[2..]);
        let stage = graph.start();
        ["Rug", "Rug", "Table"].into_iter().for_each(|slot| stage.click(slot));
        stage.log()
    };
    assert_eq!([false, true].map(log_after_click), [12_123.0, 113.0]);
}

#[test]
fn a_random_gate_takes_each_path_once() {
    let mut graph = Graph::new();
    let gate = graph.node("flow/multiGate", json!({"isRandom": true, "isLoop": false}), json!({}));
    let logs = [1.0, 2.0, 3.0].map(|digit| graph.log(float(digit)));
    graph.flows(gate, &[("a", logs[0]), ("b", logs[1]), ("c", logs[2])]);
    graph.on("event/onStart", json!({}), &[gate; 5]);
    let mut digits = graph.start().log().to_string().into_bytes();
    digits.sort_unstable();
    assert_eq!(digits, b"123");
}

#[test]
fn a_throttle_holds_clicks_back_and_a_wait_for_all_needs_each_flow() {
    let mut graph = Graph::new();
    let throttle = graph.node("flow/throttle", json!({}), json!({"duration": float(1.0)}));
    let both = graph.node("flow/waitAll", json!({"inputFlows": 2}), json!({}));
    let [waiting, completed] = [1.0, 2.0].map(|digit| graph.log(float(digit)));
    graph.flows(both, &[("out", waiting), ("completed", completed)]);
    graph.on_select(TABLE, &[throttle]);
    let rug = graph.on_select(RUG, &[]);
    for (node, socket) in [(throttle, "0"), (rug, "1")] {
        graph.nodes[node]["flows"]["out"] = output(both, socket);
    }
    let stage = graph.start();
    [0.0, 0.5, 0.6].into_iter().for_each(|seconds| stage.after(seconds).click("Table"));
    stage.click("Rug");
    assert_eq!(stage.log(), 112.0);
}

#[test]
fn a_hidden_node_stays_selectable_until_that_is_switched_off_too() {
    let mut graph = Graph::new();
    graph.model.json["nodes"][TABLE]["extensions"] = json!({"KHR_node_visibility": {"visible": false}});
    let visible = |node: usize| format!("/nodes/{node}/extensions/KHR_node_visibility/visible");
    let steps = [
        graph.log(float(1.0)),
        graph.set(&visible(TABLE), BOOL, flag(true)),
        graph.set(&visible(RUG), BOOL, flag(false)),
        graph.set("/nodes/0/extensions/KHR_node_selectability/selectable", BOOL, flag(false)),
    ];
    graph.on_select(TABLE, &steps);
    let stage = graph.start();
    let is_shown = |world: &World, name| {
        let slot = world.find(name).unwrap();
        slot.member("isActive").unwrap().get() == Some(true)
            && slot.component("MeshRenderer").unwrap().get("Enabled") != Some(false)
    };
    let shown = || stage.host.sees(|world| ["Table", "Rug"].map(|name| is_shown(world, name)));
    assert_eq!(shown(), [false, true]);
    stage.click("Table");
    stage.click("Table");
    assert_eq!((shown(), stage.log()), ([true, false], 1.0));
}

#[test]
fn hovering_enters_and_leaves() {
    let mut graph = Graph::new();
    for (operation, digit) in [("event/onHoverIn", 1.0), ("event/onHoverOut", 2.0)] {
        let log = graph.log(float(digit));
        graph.on(operation, json!({"nodeIndex": TABLE}), &[log]);
    }
    let stage = graph.start();
    stage.host.hover("Table").unwrap();
    assert_eq!(stage.log(), 1.0);
    stage.host.leave();
    assert_eq!(stage.log(), 12.0);
}

#[test]
fn branches_switches_loops_and_gates_take_their_paths() {
    let mut graph = Graph::new();
    let digits = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|digit| graph.log(float(digit)));
    let branch = graph.node("flow/branch", json!({}), json!({"condition": flag(false)}));
    let count = graph.node("flow/for", json!({}), json!({"startIndex": int(7), "endIndex": int(9)}));
    let switch = graph.node("flow/switch", json!({"cases": [7]}), json!({"selection": output(count, "index")}));
    let once = graph.node("flow/doN", json!({}), json!({"n": int(1)}));
    let gate = graph.node("flow/multiGate", json!({"isRandom": false, "isLoop": true}), json!({}));
    graph.flows(branch, &[("true", digits[0]), ("false", count)]);
    graph.flows(count, &[("loopBody", switch), ("completed", digits[3])]);
    graph.flows(switch, &[("7", digits[1]), ("default", digits[2])]);
    graph.flows(once, &[("out", branch)]);
    graph.flows(gate, &[("a", digits[4]), ("b", digits[5])]);
    graph.on_select(TABLE, &[once, gate]);
    let stage = graph.start();
    (0..3).for_each(|_| stage.click("Table"));
    assert_eq!(stage.log(), 234_565.0);
}

#[test]
fn an_endless_loop_is_cut_off() {
    let mut graph = Graph::new();
    let (forever, log) = (graph.node("flow/while", json!({}), json!({"condition": flag(true)})), graph.log(float(1.0)));
    let busy = graph.set("/nodes/1/scale", FLOAT3, floats(&[2.0; 3]));
    graph.flows(forever, &[("loopBody", busy), ("completed", log)]);
    graph.on_select(TABLE, &[forever]);
    let stage = graph.start();
    stage.click("Table");
    assert_eq!(stage.log(), 1.0);
}

#[test]
fn a_custom_event_carries_its_values_to_each_receiver_in_order() {
    let mut graph = Graph::new();
    graph.events.push(json!({"values": {"digit": {"type": FLOAT}}}));
    let receiver = graph.node("event/receive", json!({"event": 0}), json!({}));
    let logs = [graph.log(output(receiver, "digit")), graph.log(float(2.0))];
    graph.flows(receiver, &[("out", logs[0])]);
    graph.on("event/receive", json!({"event": 0}), &logs[1..]);
    let send = graph.node("event/send", json!({"event": 0}), json!({"digit": float(7.0)}));
    graph.on_select(TABLE, &[send]);
    let stage = graph.start();
    stage.click("Table");
    assert_eq!(stage.log(), 72.0);
}

#[test]
fn a_delay_ends_on_time_unless_it_is_cancelled() {
    let mut graph = Graph::new();
    let delay = graph.node("flow/setDelay", json!({}), json!({"duration": float(2.0)}));
    let [started, done] = [1.0, 2.0].map(|digit| graph.log(float(digit)));
    let cancel = graph.node("flow/cancelDelay", json!({}), json!({"delay": output(delay, "lastDelay")}));
    graph.flows(delay, &[("out", started), ("done", done)]);
    graph.on_select(TABLE, &[delay]);
    graph.on_select(RUG, &[cancel]);
    let stage = graph.start();
    stage.click("Table");
    assert_eq!([1.9, 0.2].map(|seconds| stage.after(seconds).log()), [1.0, 12.0]);
    stage.click("Table");
    stage.after(1.0).click("Rug");
    assert_eq!(stage.after(5.0).log(), 121.0);
}

/// From the start, it logs a 1 every second.
fn metronome() -> Graph {
    let mut graph = Graph::new();
    let (delay, log) = (graph.node("flow/setDelay", json!({}), json!({"duration": float(1.0)})), graph.log(float(1.0)));
    graph.flows(delay, &[("done", log)]);
    graph.flows(log, &[("out", delay)]);
    graph.on("event/onStart", json!({}), &[delay]);
    graph
}

#[test]
fn the_start_happens_once_however_many_join_and_delays_can_start_themselves_again() {
    let stage = metronome().start();
    let _guest = stage.studio.world.join();
    assert_eq!(stage.after(3.5).log(), 111.0);
}

#[test]
fn the_start_waits_until_every_wire_is_in_place() {
    let mut graph = Graph::new();
    // A delay that can be cancelled is a ring of wires, which is closed by an update.
    let (delay, log) = (graph.node("flow/setDelay", json!({}), json!({"duration": float(0.0)})), graph.log(float(1.0)));
    let cancel = graph.node("flow/cancelDelay", json!({}), json!({"delay": output(delay, "lastDelay")}));
    graph.flows(delay, &[("done", log)]);
    graph.on("event/onStart", json!({}), &[delay]);
    graph.on_select(RUG, &[cancel]);
    let stage = graph.start();
    let mut writes = stage.studio.take_writes().0;
    writes.retain(|write| write.contains("ProtoFlux"));
    assert!(writes.iter().any(|write| write.starts_with("UpdateComponent")), "{writes:#?}");
    assert!(writes.last().unwrap().contains("OnStart"), "{writes:#?}");
    assert_eq!(stage.after(0.1).log(), 1.0);
}

#[test]
fn ticks_tell_the_time_and_are_not_doubled_by_guests() {
    let mut graph = Graph::new();
    let sum = graph.variable("sum", float(0.0));
    let tick = graph.node("event/onTick", json!({}), json!({}));
    let more = graph.math("add", [sum.clone(), output(tick, "timeSinceLastTick")]);
    let position = graph.math("combine3", [float(0.0), sum, output(tick, "timeSinceStart")]);
    let steps = [graph.assign(0, more), graph.set("/nodes/1/translation", FLOAT3, position)];
    graph.on("event/onTick", json!({}), &steps);
    let stage = graph.start();
    let _guest = stage.studio.world.join();
    let position = stage.after(2.0).position("Rug");
    assert!(position.abs_diff_eq(Vec3::new(0.0, 2.0, 2.0), 0.05), "{position}");
}

#[test]
fn an_interpolation_follows_its_curve_and_a_set_ends_it() {
    let mut graph = Graph::new();
    // This curve's x is its parameter, and its y the cube of that.
    let (p1, p2) = (floats(&[1.0 / 3.0, 0.0]), floats(&[2.0 / 3.0, 0.0]));
    let inputs = json!({"value": floats(&[1.0, 8.0, 0.0]), "duration": float(2.0), "p1": p1, "p2": p2});
    let rise = graph.node("pointer/interpolate", json!({"pointer": "/nodes/1/translation", "type": FLOAT3}), inputs);
    let (done, drop) = (graph.log(float(1.0)), graph.set("/nodes/1/translation", FLOAT3, floats(&[1.0, 0.0, 0.0])));
    graph.flows(rise, &[("done", done)]);
    graph.on_select(TABLE, &[rise]);
    graph.on_select(RUG, &[drop]);
    let stage = graph.start();
    stage.click("Table");
    assert!(stage.after(1.0).position("Rug").abs_diff_eq(Vec3::new(-1.0, 1.0, 0.0), 0.01));
    stage.click("Rug");
    assert_eq!((stage.after(2.0).position("Rug").y, stage.log()), (0.0, 0.0));
    stage.click("Table");
    assert_eq!((stage.after(2.1).position("Rug").y, stage.log()), (8.0, 1.0));
}

#[test]
fn clips_wait_for_the_graph_and_play_side_by_side() {
    let mut graph = Graph::new();
    graph.lifts = vec![TABLE, RUG, RUG];
    let mut start = |clip, from, to: serde_json::Value| {
        let inputs = json!({"animation": int(clip), "startTime": float(from), "endTime": to, "speed": float(0.5)});
        graph.node("animation/start", json!({}), inputs)
    };
    let (looping, back) = (start(0, 0.0, json!({"type": FLOAT, "value": ["Infinity"]})), start(2, 1.0, float(0.5)));
    let (stop, done) = (graph.node("animation/stop", json!({}), json!({"animation": int(0)})), graph.log(float(1.0)));
    graph.flows(back, &[("done", done)]);
    graph.on_select(TABLE, &[looping, back]);
    graph.on_select(RUG, &[stop]);
    let stage = graph.start();
    let assert_heights = |seconds, expected: [f32; 2]| {
        let heights = Vec2::new(stage.after(seconds).position("Table").y, stage.position("Rug").y);
        assert!(heights.abs_diff_eq(expected.into(), 0.01), "{heights} is not {expected:?}");
    };
    assert_heights(0.3, [0.0, 0.0]);
    stage.click("Table");
    assert_heights(0.5, [0.25, 0.75]);
    assert_heights(2.0, [0.25, 0.5]);
    stage.click("Rug");
    assert_heights(0.7, [0.25, 0.5]);
    stage.studio.world.reload();
    assert_heights(0.3, [0.25, 0.5]);
    assert_eq!(stage.log(), 1.0);
}

/// A click on the table turns it from its own colour to one with the red and green swapped.
fn repainting() -> Graph {
    let mut graph = Graph::new();
    let pointer = "/materials/0/pbrMetallicRoughness/baseColorFactor";
    let color = graph.get(pointer, FLOAT4);
    let parts = graph.node("math/extract4", json!({}), json!({"a": color}));
    let swapped = graph.math("combine4", ["1", "0", "2", "3"].map(|socket| output(parts, socket)));
    let paint = graph.set(pointer, FLOAT4, swapped);
    graph.on_select(TABLE, &[paint]);
    graph
}

#[test]
fn each_instance_has_its_own_variables_and_materials() {
    let studio = Studio::new();
    repainting().save(&studio);
    let node = |name| format!("[[node]]\nname = \"{name}\"\nsource = \"room.gltf\"\n");
    studio.save("two.scene.toml", format!("version = 1\n{}{}", node("Left"), node("Right")));
    studio.sync("two.scene.toml", &["--strict"]);
    let stage = Stage::of(studio);
    stage.click("Right/Table");
    let colors = ["Left/Table", "Right/Table"].map(|table| stage.color(table, "AlbedoColor"));
    assert_eq!(colors, [Vec4::new(0.5, 0.25, 0.0, 1.0), Vec4::new(0.25, 0.5, 0.0, 1.0)]);
}

#[test]
fn calculated_values_arrive_in_the_engines_terms() {
    let mut graph = Graph::new();
    graph.model.json["materials"][2]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
        json!({"KHR_texture_transform": {"scale": [0.5, 0.5]}});
    let quarter = graph.variable("quarter", float(0.25));
    let offset = graph.math("combine2", [quarter.clone(), float(0.125)]);
    let glow = graph.math("combine3", [quarter.clone(), float(0.0), float(1.0)]);
    let steps = [
        graph.set("/materials/2/pbrMetallicRoughness/roughnessFactor", FLOAT, quarter.clone()),
        graph.set("/materials/2/pbrMetallicRoughness/metallicFactor", FLOAT, quarter),
        graph.set("/materials/2/emissiveFactor", FLOAT3, glow),
        graph.set(
            "/materials/2/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset",
            FLOAT2,
            offset,
        ),
    ];
    graph.on_select(TABLE, &steps);
    let stage = graph.start();
    stage.click("Table");
    assert_eq!(stage.material::<f32>("Rug", "Smoothness"), 0.75);
    // The sRGB encoding of 0.25.
    assert!((stage.material::<f32>("Rug", "Metallic") - 0.537).abs() < 0.01);
    assert_eq!(stage.color("Rug", "EmissiveColor"), Vec4::new(0.25, 0.0, 1.0, 1.0));
    // The image's top is at v = 0.125, and it is half as high.
    assert_eq!(stage.material::<Vec2>("Rug", "TextureOffset"), Vec2::new(0.25, 0.375));
}

#[test]
#[ignore = "needs ../shared"]
fn the_reference_world_accepts_graphs() {
    for graph in [counter(), metronome(), repainting(), refusals::varied()] {
        let (studio, world) = (Studio::new(), ReferenceWorld::start(&[]));
        graph.save(&studio);
        let writes = [(); 2].map(|()| {
            studio.run_offline(&["sync", "room.gltf", "--strict", "--url", &world.url]).ok();
            world.writes()
        });
        assert!(writes[0] > 0 && writes[0] == writes[1]);
    }
}
