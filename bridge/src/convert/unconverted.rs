//! Notes on the data that no converter takes.

use std::collections::BTreeMap;

use resobridge_scene::components::Generic;
use resobridge_scene::{Diagnostic, Impact, NodeId, Scene, SourceComponent};

const PROPERTY: &str = "no converter takes the custom property";
const COMPONENT: &str = "no converter takes the component";
const PROGRAM: &str = "no converter stands in for the program";

/// The nodes that have each custom property and each kind of component.
#[derive(Default)]
pub(super) struct Unconverted<'a>(BTreeMap<(&'static str, &'a str), Vec<NodeId>>);

impl<'a> Unconverted<'a> {
    pub fn add(&mut self, node: NodeId, source: &'a dyn SourceComponent) {
        let generic = source.downcast::<Generic>();
        let extras = generic.filter(|generic| generic.name == "extras");
        let mut add = |problem, name| self.0.entry((problem, name)).or_default().push(node);
        match extras.and_then(|extras| extras.fields.as_object()) {
            Some(properties) => properties.keys().for_each(|property| add(PROPERTY, property.as_str())),
            None if generic.is_some_and(|generic| generic.is_program) => add(PROGRAM, source.kind()),
            None => add(COMPONENT, source.kind()),
        }
    }

    pub fn report(self, scene: &Scene) -> impl Iterator<Item = Diagnostic> {
        self.0.into_iter().map(|((problem, name), mut nodes)| {
            let note = match problem {
                PROGRAM => Diagnostic::warning("not-converted", problem).impact(Impact::Behaviour),
                _ => Diagnostic::note("not-converted", problem),
            };
            let note = note.counting(nodes.len(), name);
            nodes.sort_unstable();
            nodes.dedup();
            note.about_all(nodes.into_iter().map(|node| scene.path(node)))
                .remedy("`resobridge new converter NAME` starts one, in the folder `converters` beside the scene")
        })
    }
}
