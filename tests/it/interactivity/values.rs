//! The operations that calculate.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, PI};

use glam::Vec3;
use serde_json::{Value, json};

use super::graph::*;

/// A quarter turn around z, which takes x to y.
const TURN: [f32; 4] = [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2];
/// Doubles, makes that turn, and moves by (1, 2, 3).
const POSE: [f32; 16] = [0.0, 2.0, 0.0, 0.0, -2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 1.0, 2.0, 3.0, 1.0];

/// Each result is shown as the scale of a node of its own.
struct Sums {
    graph: Graph,
    steps: Vec<usize>,
    expected: Vec<(String, Vec3)>,
}

impl Sums {
    fn new() -> Self {
        Self { graph: Graph::new(), steps: Vec::new(), expected: Vec::new() }
    }

    /// The inputs are variables, so that it is the world that calculates.
    fn result(&mut self, operation: &str, mut inputs: Value, socket: &str) -> Value {
        for input in inputs.as_object_mut().unwrap().values_mut().filter(|input| input.get("node").is_none()) {
            *input = self.graph.variable("input", input.clone());
        }
        output(self.graph.node(operation, json!({}), inputs), socket)
    }

    fn math(&mut self, name: &str, inputs: &[Value]) -> Value {
        self.result(&format!("math/{name}"), ('a'..).map(String::from).zip(inputs.iter().cloned()).collect(), "value")
    }

    fn vector(&mut self, name: &str, value: Value, expected: [f32; 3]) {
        let (index, name) = (3 + self.steps.len(), format!("{name} {}", self.steps.len()));
        self.graph.model.json["nodes"].as_array_mut().unwrap().push(json!({"name": name}));
        self.graph.model.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(index.into());
        self.steps.push(self.graph.set(&format!("/nodes/{index}/scale"), FLOAT3, value));
        self.expected.push((name, expected.into()));
    }

    fn number(&mut self, name: &str, value: Value, expected: f32) {
        let vector = self.graph.math("combine3", [value, float(0.0), float(0.0)]);
        self.vector(name, vector, [expected, 0.0, 0.0]);
    }

    fn check(mut self) {
        self.graph.on("event/onStart", json!({}), &self.steps);
        let stage = self.graph.start();
        for (name, expected) in self.expected {
            let found = stage.host.sees(|world| world.find(&name).unwrap().scale());
            assert!(found.abs_diff_eq(expected, 1e-4), "{name} is {found}, not {expected}");
        }
    }
}

#[test]
fn numbers_are_calculated_as_specified() {
    let cases: &[(&str, &[f32], f32)] = &[
        ("round", &[-2.5], -3.0),
        ("trunc", &[-2.7], -2.0),
        ("floor", &[-2.2], -3.0),
        ("ceil", &[2.2], 3.0),
        ("fract", &[-0.25], 0.75),
        ("neg", &[2.0], -2.0),
        ("sub", &[2.0, 5.0], -3.0),
        ("div", &[1.0, 4.0], 0.25),
        ("rem", &[-7.0, 3.0], -1.0),
        ("clamp", &[9.0, 4.0, 1.0], 4.0),
        ("saturate", &[-3.0], 0.0),
        ("mix", &[1.0, 3.0, 2.0], 5.0),
        ("smoothStep", &[0.0, 4.0, 1.0], 0.15625),
        ("rad", &[180.0], PI),
        ("deg", &[PI], 180.0),
        ("sin", &[FRAC_PI_2], 1.0),
        ("cos", &[PI], -1.0),
        ("tan", &[FRAC_PI_4], 1.0),
        ("asin", &[1.0], FRAC_PI_2),
        ("acos", &[-1.0], PI),
        ("atan", &[1.0], FRAC_PI_4),
        ("atan2", &[1.0, 0.0], FRAC_PI_2),
        ("sinh", &[1.0], 1.0_f32.sinh()),
        ("cosh", &[1.0], 1.0_f32.cosh()),
        ("tanh", &[1.0], 1.0_f32.tanh()),
        ("asinh", &[-1.0], (-1.0_f32).asinh()),
        ("acosh", &[2.0], 2.0_f32.acosh()),
        ("atanh", &[0.5], 0.5_f32.atanh()),
        ("log2", &[8.0], 3.0),
        ("log10", &[100.0], 2.0),
        ("cbrt", &[-8.0], -2.0),
        ("pow", &[2.0, 3.0], 8.0),
    ];
    let mut sums = Sums::new();
    for (name, inputs, expected) in cases {
        let result = sums.math(name, &Vec::from_iter(inputs.iter().copied().map(float)));
        sums.number(name, result, *expected);
    }
    // Published files give whole numbers where a float belongs, and the reverse.
    let sum = sums.graph.math("add", [int(1), float(2.0)]);
    let sum = sums.result("type/intToFloat", json!({"a": sum}), "value");
    sums.number("add", sum, 3.0);
    let limited = sums.graph.math("min", [float(9.0), int(4)]);
    sums.number("min", limited, 4.0);
    let whole = [
        ("div", -7, 2, -3),
        ("div", 7, 0, 0),
        ("rem", 7, 0, 0),
        ("xor", 6, 3, 5),
        ("asr", -8, 1, -4),
        ("lsl", 3, 2, 12),
    ];
    for (name, a, b, expected) in whole {
        let result = sums.math(name, &[int(a), int(b)]);
        let result = sums.result("type/intToFloat", json!({"a": result}), "value");
        sums.number(name, result, expected as f32);
    }
    for (name, expected) in [("eq", 1.0), ("lt", 0.0), ("le", 1.0), ("gt", 0.0), ("ge", 1.0)] {
        let result = sums.math(name, &[float(2.0), float(2.0)]);
        let result = sums.result("type/boolToFloat", json!({"a": result}), "value");
        sums.number(name, result, expected);
    }
    sums.check();
}

#[test]
fn vectors_rotations_and_matrices_are_calculated_as_specified() {
    let (mut sums, x, y) = (Sums::new(), floats(&[1.0, 0.0, 0.0]), floats(&[0.0, 1.0, 0.0]));
    let cross = sums.math("cross", &[x.clone(), y.clone()]);
    sums.vector("cross", cross, [0.0, 0.0, 1.0]);
    for (given, expected) in [([0.0, 3.0, 4.0], [0.0, 0.6, 0.8]), ([0.0; 3], [0.0; 3])] {
        let unit = sums.math("normalize", &[floats(&given)]);
        sums.vector("normalize", unit, expected);
    }
    let parts = json!({"translation": floats(&[1.0, 2.0, 3.0]), "rotation": floats(&TURN), "scale": floats(&[2.0; 3])});
    let composed = sums.result("math/matCompose", parts, "value");
    let inverse = sums.math("inverse", &[floats(&POSE)]);
    let none = sums.math("matMul", &[inverse, composed.clone()]);
    let twice = sums.math("matMul", &[floats(&POSE), composed.clone()]);
    let rug = sums.graph.get("/nodes/1/globalMatrix", MATRIX);
    for (matrix, socket, expected) in [
        (&none, "translation", [0.0; 3]),
        (&none, "scale", [1.0; 3]),
        (&twice, "translation", [-3.0, 4.0, 9.0]),
        (&rug, "translation", [1.0, 0.0, 0.0]),
    ] {
        let part = sums.result("math/matDecompose", json!({"a": matrix}), socket);
        sums.vector(socket, part, expected);
    }
    let determinant = sums.math("determinant", &[floats(&POSE)]);
    sums.number("determinant", determinant, 8.0);

    let tilt = floats(&[FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2]);
    let angles = json!({"x": float(FRAC_PI_2), "y": float(FRAC_PI_2), "z": float(FRAC_PI_2)});
    let half = json!({"axis": floats(&[0.0, 0.0, 1.0]), "angle": float(PI)});
    let rotations = [
        (sums.result("math/matDecompose", json!({"a": composed}), "rotation"), [0.0, 1.0, 0.0]),
        (sums.math("quatConjugate", &[floats(&TURN)]), [0.0, -1.0, 0.0]),
        (sums.math("quatMul", &[tilt, floats(&TURN)]), [0.0, 0.0, 1.0]),
        (sums.math("quatFromDirections", &[x.clone(), y]), [0.0, 1.0, 0.0]),
        (sums.math("quatFromDirections", &[x.clone(), floats(&[-1.0, 0.0, 0.0])]), [-1.0, 0.0, 0.0]),
        (
            sums.math("quatSlerp", &[floats(&[0.0, 0.0, 0.0, 1.0]), floats(&TURN), float(0.5)]),
            [FRAC_1_SQRT_2, FRAC_1_SQRT_2, 0.0],
        ),
        (sums.result("math/quatFromAxisAngle", half, "value"), [-1.0, 0.0, 0.0]),
        (sums.result("math/quatFromAngles", angles, "value"), [1.0, 0.0, 0.0]),
    ];
    for (rotation, expected) in rotations {
        let turned = sums.result("math/rotate3D", json!({"a": x, "rotation": rotation}), "value");
        sums.vector("rotation", turned, expected);
    }
    sums.check();
}

#[test]
fn a_random_number_holds_within_one_node_and_changes_between_them() {
    let mut graph = Graph::new();
    let random = graph.value("math/random", json!({}), json!({}));
    let vector = graph.math("combine3", [random.clone(), random.clone(), random]);
    let steps = [TABLE, RUG].map(|node| graph.set(&format!("/nodes/{node}/scale"), FLOAT3, vector.clone()));
    graph.on("event/onStart", json!({}), &steps);
    let stage = graph.start();
    let [table, rug] = ["Table", "Rug"].map(|name| stage.host.sees(|world| world.find(name).unwrap().scale()));
    assert!(table == Vec3::splat(table.x) && (0.0..1.0).contains(&table.x) && table != rug, "{table} {rug}");
}

#[test]
fn variables_that_are_set_together_can_swap() {
    let mut graph = Graph::new();
    let [a, b] = [("a", 1.0), ("b", 2.0)].map(|(name, number)| graph.variable(name, float(number)));
    let swap = graph.node("variable/set", json!({"variables": [0, 1]}), json!({"0": b, "1": a}));
    let steps = [swap, graph.log(a), graph.log(b)];
    graph.on("event/onStart", json!({}), &steps);
    assert_eq!(graph.start().log(), 21.0);
}
