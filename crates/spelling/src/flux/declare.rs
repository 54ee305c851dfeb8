//! From a graph to components.

use resobridge_bindings::engine::Slot;
use resobridge_bindings::{Error, Handle, Key, Setting, Target, schema};
use resobridge_bridge::{Context, Flux};
use resobridge_scene::NodeId;
use resobridge_scene::behaviour::State;
use resobridge_schema::{TypeRef, nearest};

use super::{Graph, Socket, Wire};
use crate::members::set_targets;

impl Graph {
    /// Declares it for the context's node. `outside` has a target for each of [`Self::outside`].
    pub fn declare(&self, key: &str, outside: &[Target], context: &mut Context<'_>) -> Result<(), Error> {
        let home = context.slot_of(self.home(outside, context));
        let mut flux = context.flux(&home, key);
        let targets: Vec<Target> =
            self.wires.iter().map(|wire| connect(wire, outside, &mut flux)).collect::<Result<_, _>>()?;
        for (name, node) in &self.nodes {
            let mut node = node.clone();
            let mut target_of = |index: Key| targets.get(index.0 as usize).cloned();
            node.members.iter_mut().for_each(|(_, setting)| set_targets(setting, &mut target_of));
            flux.add_named(name, node);
        }
        self.drives.iter().try_for_each(|drive| {
            flux.drive_by_name(&drive.held.to_string(), Some(socket(&drive.from, &flux)), &outside[drive.field])
        })
    }

    /// The context's node, or the parent of the highest node above it that the graph may switch off.
    fn home(&self, outside: &[Target], context: &Context<'_>) -> NodeId {
        let scene = context.scene();
        let can_switch_slots = self.nodes.iter().any(|(_, node)| node.type_name.ends_with("SetSlotActiveSelf"));
        let is_switched = |&id: &NodeId| {
            let slot = context.slot_of(id);
            outside.contains(slot.member(Slot::IS_ACTIVE).target())
                || (can_switch_slots && outside.contains(slot.target()))
        };
        let highest = scene.ancestors(context.node_id()).filter(is_switched).last();
        highest.map_or(context.node_id(), |id| scene[id].parent().unwrap_or(id))
    }
}

/// The field of the state that the context's node sees under `name`, if it is a `wanted`.
pub fn state_field(name: &str, wanted: &TypeRef, context: &Context<'_>) -> Result<Target, String> {
    let scene = context.scene();
    let visible = || {
        scene.ancestors(context.node_id()).flat_map(|id| scene[id].components_of::<State>().map(move |own| (id, own)))
    };
    let declared =
        visible().find(|(_, state)| state.name == name).and_then(|(id, state)| context.declared(id, &state.key()));
    let declared = declared.ok_or_else(|| {
        format!("there is no state {name:?}{}", nearest(name, visible().map(|(_, state)| state.name.as_str())))
    })?;
    let member = schema().parse_type(&declared.binding().type_name).and_then(|own| schema().member(&own, "Value"));
    let shape = member.map_err(|cause| cause.to_string())?.shape;
    if !schema().is_assignable(&shape.own_type, wanted) {
        return Err(format!("the state {name:?} holds {shape}, where a {} is wanted", wanted.short()));
    }
    Ok(Handle::<()>::new(declared.target()).member_named("Value").into_target())
}

fn socket(socket: &Socket, flux: &Flux<'_, '_>) -> Target {
    let node = flux.named::<()>(&socket.node);
    socket.output.clone().map_or_else(|| node.clone(), |output| node.member_named(output)).into_target()
}

fn connect(wire: &Wire, outside: &[Target], flux: &mut Flux<'_, '_>) -> Result<Target, Error> {
    match wire {
        Wire::Node(own) => Ok(socket(own, flux)),
        Wire::Plain(index) => Ok(outside[*index].clone()),
        Wire::Constant(held, value) => flux.constant_by_name(&held.to_string(), value.clone()),
        Wire::GlobalValue(held, value) => {
            flux.add_by_name(&format!("GlobalValue<{held}>"), [("Value", Setting::clone(value))])
        }
        Wire::Object(own, index) => flux.object_by_name(&own.to_string(), &outside[*index]),
        Wire::Global(own, index) => flux.global_by_name(&own.to_string(), &outside[*index]),
        Wire::Read(held, index) => flux.read_by_name(&held.to_string(), &outside[*index]),
        Wire::Written(held, index) => {
            flux.context().mark_as_state(&Handle::<()>::new(outside[*index].clone()));
            flux.read_by_name(&held.to_string(), &outside[*index])
        }
    }
}
