//! UdonBehaviours. What a program is known to do is wired up, and any other reaches converters with its variables.

use std::rc::Rc;

use resobridge_scene::NodeId;

use super::Component;
use super::wiring::{Effect, Switch};
use crate::format::Value;
use crate::prefab::ObjectId;
use crate::project::Problem;
use crate::udon::{INTERACT, Program, Step, odin};

/// UdonSharp 1 keeps a behaviour's variables in a second component, which points to it with this.
pub(super) const BACKING_FIELD: &str = "_udonSharpBackingUdonBehaviour";

pub(super) struct Behaviour {
    program: Rc<Program>,
    /// The component whose references `variables` holds.
    holder: ObjectId,
    pub variables: Result<Value, String>,
}

impl Component<'_> {
    pub(super) fn udon_behaviour(&mut self) {
        let Some(behaviour) = self.behaviour(self.id) else { return };
        let effects =
            behaviour.program.events.get(INTERACT).map(|event| self.effects_of_steps(&behaviour, &event.steps));
        if let Some(effects) = effects.filter(|effects| !effects.is_empty() && self.is_enabled()) {
            self.gathered.wiring.add_press(self.node, effects);
        }
        let on_entry = self.effects_of_steps(&behaviour, &behaviour.program.on_entry);
        if !on_entry.is_empty() && self.is_enabled() {
            self.gathered.wiring.add_entry(self.node, on_entry);
        }
        if !behaviour.program.is_whole {
            let (name, is_loss) = (behaviour.program.name.clone(), !behaviour.program.is_setting);
            let variables = behaviour.variables.map_err(|cause| Problem::Broken(name.clone(), cause));
            let variables = self.or_report("variables of an Udon program", variables).unwrap_or_default();
            self.generic(name, behaviour.holder, &variables, is_loss);
        }
    }

    /// `None` without a program.
    pub(super) fn behaviour(&mut self, id: ObjectId) -> Option<Behaviour> {
        let (objects, node) = (&self.expanded.objects, self.tree.node_of[id]?);
        let is_proxy =
            |other: &ObjectId| self.expanded.follow(*other, &objects[*other].fields[BACKING_FIELD]) == Some(id);
        if let Some(holder) = self.tree.components[node.index()].iter().copied().find(is_proxy) {
            let fields = &objects[holder].fields;
            let own = fields.fields().iter().filter(|(name, _)| name != BACKING_FIELD && name != "serializationData");
            let variables = Ok(Value::Map(own.cloned().collect()));
            return Some(Behaviour {
                program: self.assets.program(fields["m_Script"].reference()?),
                holder,
                variables,
            });
        }
        let fields = &objects[id].fields;
        let (encoded, references) =
            (&fields["serializedPublicVariablesBytesString"], &fields["publicVariablesUnityEngineObjects"]);
        let program = self.assets.program(fields["programSource"].reference()?);
        Some(Behaviour { program, holder: id, variables: odin::variables(encoded.text(), references.items()) })
    }

    /// What an event of the behaviour `id` does. `None` if nothing of that is known.
    pub(super) fn udon_effects(&mut self, id: ObjectId, event: &str) -> Option<Vec<Effect>> {
        let behaviour = self.behaviour(id)?;
        let event = behaviour.program.events.get(event).filter(|event| event.is_whole || !event.steps.is_empty())?;
        Some(self.effects_of_steps(&behaviour, &event.steps))
    }

    fn effects_of_steps(&self, behaviour: &Behaviour, steps: &[Step]) -> Vec<Effect> {
        let nodes_in = |variable: Option<&String>| -> Vec<NodeId> {
            let (Some(name), Ok(variables)) = (variable, &behaviour.variables) else {
                return self.tree.node_of[behaviour.holder].filter(|_| variable.is_none()).into_iter().collect();
            };
            let pointers = variables[&**name].items().iter().chain([&variables[&**name]]);
            pointers.filter_map(|pointer| self.tree.node_of[self.expanded.follow(behaviour.holder, pointer)?]).collect()
        };
        let effects = |step: &Step| match *step {
            Step::SetActive { ref variable, value, is_shared } => {
                let write = |node| Effect::Write { switch: Switch::Active(node), value, is_shared };
                nodes_in(variable.as_ref()).into_iter().map(write).collect()
            }
            Step::Teleport(ref variable) => {
                nodes_in(Some(variable)).into_iter().take(1).map(Effect::Teleport).collect()
            }
            // The station itself becomes a seat that is clicked.
            Step::Sit => Vec::new(),
        };
        steps.iter().flat_map(effects).collect()
    }
}
