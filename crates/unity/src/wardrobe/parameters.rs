//! The avatar's parameters, all held as numbers, and the names by which its parts know them.

use indexmap::IndexMap;
use resobridge_scene::NodeId;

use super::Wardrobe;
use crate::format::{Reference, Value};

/// An index into [`Parameters`].
pub(super) type Parameter = usize;

pub(super) const IS_LOCAL: &str = "IsLocal";
/// Each with the parameter that says how far its trigger is pulled.
pub(super) const GESTURES: [(&str, &str); 2] =
    [("GestureLeft", "GestureLeftWeight"), ("GestureRight", "GestureRightWeight")];
/// What VRChat gives for someone who stands still. Its others are 0.
const STANDING: [(&str, f32); 6] = [
    ("Grounded", 1.0),
    ("Upright", 1.0),
    ("ScaleFactor", 1.0),
    ("ScaleFactorInverse", 1.0),
    ("TrackingType", 3.0),
    ("IsAnimatorEnabled", 1.0),
];

/// Who states a default, the weakest first.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum Authority {
    #[default]
    Nobody,
    Controller,
    MenuItem,
    ParameterList,
    Vrchat,
}

#[derive(Default)]
pub(super) struct Parameters(IndexMap<String, (Authority, f32)>);

impl Parameters {
    pub fn named(&mut self, name: &str) -> Parameter {
        let entry = self.0.entry(name.to_owned());
        let index = entry.index();
        entry.or_insert(given_by_vrchat(name).map_or_else(Default::default, |value| (Authority::Vrchat, value)));
        index
    }

    pub fn find(&self, name: &str) -> Option<Parameter> {
        self.0.get_index_of(name)
    }

    pub fn name(&self, parameter: Parameter) -> &str {
        self.0.get_index(parameter).map_or("", |(name, _)| name)
    }

    pub fn suggest(&mut self, parameter: Parameter, value: f32, by: Authority) {
        if by > self.0[parameter].0 {
            self.0[parameter] = (by, value);
        }
    }

    pub fn defaults(&self) -> Vec<f32> {
        self.0.values().map(|(_, value)| *value).collect()
    }
}

fn given_by_vrchat(name: &str) -> Option<f32> {
    let is_zero = name == IS_LOCAL || GESTURES.iter().any(|pair| name == pair.0 || name == pair.1);
    STANDING.iter().find(|(own, _)| *own == name).map(|(_, value)| *value).or(is_zero.then_some(0.0))
}

/// How a controller or a menu that a tool brings in names parameters and objects.
#[derive(Clone)]
pub(super) struct Scope {
    /// Modular Avatar's Parameters on and above this node rename.
    pub holder: NodeId,
    /// VRCFury makes names its own with this, unless they are among the global ones.
    pub private: Option<(String, Vec<String>)>,
    /// Where paths start, in the order in which they are tried.
    pub tops: Vec<NodeId>,
    /// Beginnings of paths, and what takes their place. `None` drops the path.
    pub rewrites: Vec<(String, Option<String>)>,
}

impl Scope {
    pub fn at(node: NodeId) -> Self {
        Self { holder: node, private: None, tops: vec![node], rewrites: Vec::new() }
    }
}

impl Wardrobe<'_> {
    /// `None` for an empty name.
    pub(super) fn parameter(&mut self, name: &Value, scope: &Scope) -> Option<Parameter> {
        let mut name = Some(name.text().to_owned()).filter(|name| !name.is_empty())?;
        if let Some((owner, globals)) = &scope.private {
            let is_global = |own: &String| own.strip_suffix('*').map_or(*own == name, |start| name.starts_with(start));
            if given_by_vrchat(&name).is_none() && !globals.iter().any(is_global) {
                name = format!("{name} ({owner})");
            }
        }
        for above in self.lineage(scope.holder).chain([self.root]) {
            let Some(list) = self.script_on(above, "ModularAvatarParameters") else { continue };
            match list.fields["parameters"].items().iter().find(|entry| entry["nameOrPrefix"].text() == name) {
                Some(entry) if entry["internalParameter"].flag_or(false) => {
                    name = format!("{name} ({})", self.expanded.stable_id(list.id));
                }
                Some(entry) if !entry["remapTo"].text().is_empty() => entry["remapTo"].text().clone_into(&mut name),
                _ => {}
            }
        }
        Some(self.parameters.named(&name))
    }

    /// The defaults in a VRCExpressionParameters asset.
    pub(super) fn read_parameters(&mut self, asset: Option<Reference>, scope: &Scope) {
        let list = asset.and_then(|asset| self.asset("expression parameters", asset, "MonoBehaviour"));
        for entry in list.unwrap_or_default()["parameters"].items() {
            if let Some(parameter) = self.parameter(&entry["name"], scope) {
                self.parameters.suggest(parameter, entry["defaultValue"].float_or(0.0), Authority::ParameterList);
            }
        }
    }
}
