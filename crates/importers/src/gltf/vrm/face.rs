//! VRM's expressions, sorted into visemes, blinking, gaze and faces to choose.

use resobridge_scene::NodeId;
use resobridge_scene::avatar::{Avatar, Expression, ShapeWeight, Viseme};
use resobridge_scene::components::SkinnedMeshRenderer;
use serde_json::Value;

use super::super::json::Int;
use super::{Import, Vrm, fields, list, number, text};

/// VRM eyes reach their limit for a target at right angles. The engine's track theirs exactly, so they get less room.
const SWING_PER_DEGREE_OF_RANGE: f32 = 0.4;
const DEFAULT_RANGE_DEGREES: f32 = 10.0;

/// An expression as the file has it.
struct Entry<'a> {
    name: &'a str,
    /// In lower case; empty for a custom one.
    preset: String,
    json: &'a Value,
}

impl<'a> Vrm<'a> {
    fn expressions(self) -> Vec<Entry<'a>> {
        let entry = |name, preset: &str, json| Entry { name, preset: preset.to_ascii_lowercase(), json };
        match self {
            Self::V0(vrm) => {
                let groups = list(&vrm["blendShapeMaster"]["blendShapeGroups"]).iter();
                groups.map(|json| entry(text(&json["name"]), text(&json["presetName"]), json)).collect()
            }
            Self::V1(vrm) => {
                let presets = fields(&vrm["expressions"]["preset"]).map(|(name, json)| entry(name, name, json));
                presets.chain(fields(&vrm["expressions"]["custom"]).map(|(name, json)| entry(name, "", json))).collect()
            }
        }
    }

    /// How far the eye bones turn, or `None` if blendshapes move the eyes.
    fn eye_range_degrees(self) -> Option<f32> {
        let (kind, ranges) = match self {
            Self::V0(vrm) => {
                let json = &vrm["firstPerson"];
                let maps = ["lookAtHorizontalInner", "lookAtHorizontalOuter"];
                (text(&json["lookAtTypeName"]), maps.map(|map| number(&json[map]["yRange"])))
            }
            Self::V1(vrm) => {
                let json = &vrm["lookAt"];
                let maps = ["rangeMapHorizontalInner", "rangeMapHorizontalOuter"];
                (text(&json["type"]), maps.map(|map| number(&json[map]["outputScale"])))
            }
        };
        let range = ranges.into_iter().flatten().reduce(f32::min).unwrap_or(DEFAULT_RANGE_DEGREES);
        (!matches!(kind, "BlendShape" | "expression")).then_some(range.clamp(0.0, 90.0))
    }
}

impl Import<'_> {
    pub(super) fn add_face(&mut self, vrm: Vrm<'_>, avatar: &mut Avatar) {
        let eye_range = vrm.eye_range_degrees();
        avatar.gaze.max_swing_degrees = Some(eye_range.unwrap_or(0.0) * SWING_PER_DEGREE_OF_RANGE);
        for Entry { name, preset, json } in vrm.expressions() {
            let name = if name.is_empty() { &preset } else { name };
            let label = format!("expression {name:?}");
            let mut shapes = self.shapes_of(vrm, json, &label);
            shapes.extend(self.material_weight(json, name, &label));
            let place = match preset.as_str() {
                _ if shapes.is_empty() => continue,
                "aa" | "a" => avatar.visemes.entry(Viseme::Aa).or_default(),
                "ih" | "i" => avatar.visemes.entry(Viseme::Ih).or_default(),
                "ou" | "u" => avatar.visemes.entry(Viseme::Ou).or_default(),
                "ee" | "e" => avatar.visemes.entry(Viseme::E).or_default(),
                "oh" | "o" => avatar.visemes.entry(Viseme::Oh).or_default(),
                "blink" => &mut avatar.blink.both,
                "blinkleft" | "blink_l" => &mut avatar.blink.left,
                "blinkright" | "blink_r" => &mut avatar.blink.right,
                "lookup" | "lookdown" | "lookleft" | "lookright" if eye_range.is_some() => continue,
                "lookup" => &mut avatar.gaze.up,
                "lookdown" => &mut avatar.gaze.down,
                "lookleft" => &mut avatar.gaze.left,
                "lookright" => &mut avatar.gaze.right,
                _ => {
                    avatar.expressions.push(Expression::new(name, shapes));
                    continue;
                }
            };
            *place = shapes;
        }
    }

    fn shapes_of(&mut self, vrm: Vrm<'_>, expression: &Value, label: &str) -> Vec<ShapeWeight> {
        let (binds, full_weight) = match vrm {
            Vrm::V0(_) => ("binds", 100.0),
            Vrm::V1(_) => ("morphTargetBinds", 1.0),
        };
        let mut shapes = Vec::new();
        for bind in list(&expression[binds]) {
            if self.budget.add_name(label).is_err() {
                break;
            }
            let weight = number(&bind["weight"]).unwrap_or(0.0) / full_weight;
            let shape = Int::of(&bind["index"]).map_or(usize::MAX, |index| index.0);
            let mut nodes = self.bound_nodes(vrm, bind);
            nodes.retain(|&node| {
                self.scene[node].component::<SkinnedMeshRenderer>().is_some_and(|skin| shape < skin.weights.len())
            });
            if nodes.is_empty() {
                self.leave_out(&format!("a part of {label}"), &format!("no blendshape matches {bind}"));
            } else if weight != 0.0 {
                shapes.extend(nodes.into_iter().map(|node| ShapeWeight::new(node, shape, weight)));
            }
        }
        shapes
    }

    /// VRM 0.x binds a mesh wherever it is shown, and 1.0 one node.
    fn bound_nodes(&self, vrm: Vrm<'_>, bind: &Value) -> Vec<NodeId> {
        match vrm {
            Vrm::V0(_) => {
                let mesh = Int::of(&bind["mesh"]);
                self.nodes_where(|node| node.mesh == mesh)
            }
            Vrm::V1(_) => Vec::from_iter(Int::of(&bind["node"]).and_then(|node| *self.node_ids.get(node.0)?)),
        }
    }
}
