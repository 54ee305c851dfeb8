//! The nodes that start impulses.

use std::collections::BTreeSet;

use resobridge_bindings::Target;
use resobridge_scene::NodeId;
use resobridge_scene::behaviour::program::{Constant, Event, Gesture, VariableId};

use super::Result;
use super::graph::{Graph, member};
use super::steps::Steps;
use crate::behaviour::parts::to;
use crate::behaviour::touch;

impl Graph<'_, '_, '_> {
    pub fn add_handlers(&mut self, steps: &Steps) -> Result<()> {
        let handlers = &self.program.handlers;
        let touched =
            |event: &Event| if let Event::Touch { node, gesture, .. } = *event { Some((node, gesture)) } else { None };
        let listeners: BTreeSet<(NodeId, Gesture)> = handlers.iter().filter_map(|own| touched(&own.event)).collect();
        let mut count = 0;
        for handler in handlers {
            let Some(first) = self.begin(handler.step, steps)? else { continue };
            match handler.event {
                Event::Start => {
                    let only_host = self.constant(Constant::Bool(true))?;
                    self.action("OnStart", &[("OnlyHost", &only_host), ("Trigger", &first)])?;
                }
                // Without a user, it fires for the host.
                Event::Tick => _ = self.action("Update", &[("OnUpdate", &first)])?,
                Event::Touch { node, gesture, point } => {
                    let has_own_handler = |below| listeners.contains(&(below, gesture));
                    for surface in touch::surfaces_until(node, has_own_handler, self.flux.context()) {
                        let button = touch::button(&surface, self.flux.context()).into_target();
                        count += 1;
                        self.listen(&format!("events {count}"), (&button, gesture), point, &first)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn listen(
        &mut self,
        name: &str,
        (button, gesture): (&Target, Gesture),
        point: Option<VariableId>,
        first: &Target,
    ) -> Result<()> {
        let events = self.flux.named::<()>(name).into_target();
        let noted = point.map(|point| self.note_point(&events, point)).transpose()?;
        let next = self.in_turn(noted.into_iter().chain([first.clone()]).collect())?;
        let button = self.calculation("GlobalReference<IButton>", &[("Reference", button)])?;
        let impulse = match gesture {
            Gesture::Click => "Pressed",
            Gesture::Enter => "HoverEnter",
            Gesture::Leave => "HoverLeave",
        };
        let node = self.binding(
            "ButtonEvents",
            [("Button", to(&button))].into_iter().chain(next.map(|next| (impulse, to(&next)))),
        )?;
        self.flux.add_named(name, node);
        Ok(())
    }

    fn note_point(&mut self, events: &Target, variable: VariableId) -> Result<Target> {
        let own_slot = self.flux.context().slot();
        let (space, global) = (self.slot_input(&own_slot)?, member(events, "GlobalPoint"));
        let local = self.calculation("GlobalPointToLocal", &[("Instance", &space), ("GlobalPoint", &global)])?;
        let (held, field) = self.variable(variable);
        self.write(held, &field, &local)
    }
}
