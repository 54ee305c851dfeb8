//! Renderers, lights and colliders that are on only while a condition holds.

use resobridge_bindings::Target;
use resobridge_scene::behaviour::program::{Constant, Form, Part};

use super::Result;
use super::graph::{Graph, member};

const ENABLED: &str = "Enabled";

impl Graph<'_, '_, '_> {
    pub fn add_switches(&mut self) -> Result<()> {
        let program = self.program;
        for switch in &program.switches {
            let endings: &[&str] = if switch.part == Part::Looks { &["MeshRenderer", ".Light"] } else { &["Collider"] };
            let declared = self.flux.context().declared_on(switch.node).into_iter();
            let parts = declared.filter(|own| endings.iter().any(|ending| own.binding().type_name.ends_with(ending)));
            for part in parts.map(|own| own.target()).collect::<Vec<Target>>() {
                match program.expressions[switch.condition.0].form {
                    Form::Constant(Constant::Bool(true)) => {}
                    Form::Constant(_) => self.flux.context().amend(&part, ENABLED, false.into()),
                    _ => self
                        .output(switch.condition)
                        .and_then(|is_on| self.drive("bool", &member(&part, ENABLED), &is_on))?,
                }
            }
        }
        Ok(())
    }
}
