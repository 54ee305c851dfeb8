//! The converters that attach written components and apply edits.

use resobridge_bindings::{Binding, Target, schema};
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, Precedence, Rank, Stage, register_component_converter,
};
use resobridge_scene::NodeId;
use resobridge_spelling::flux::{Outside, OutsideName, state_field};
use resobridge_spelling::{Address, set_targets, short};

use super::{Action, EngineComponents, EngineEdits, GRAPH_LEFT_OUT, Link, MEMBER_NOT_SET, Written, WrittenFlux, keys};

struct Attach;
struct Amend;
struct Wire;

register_component_converter!(Attach, Rank::BuiltIn);
register_component_converter!(Amend, Rank::BuiltIn);
register_component_converter!(Wire, Rank::BuiltIn);

impl ComponentConverter for Attach {
    type Source = EngineComponents;

    fn name(&self) -> &str {
        super::CONVERTER
    }

    fn precedence(&self) -> Option<Precedence> {
        Some(Precedence::Explicit)
    }

    fn convert(&self, source: &EngineComponents, context: &mut Context<'_>) -> Result<(), ConvertError> {
        for (key, binding) in keys(&source.0).iter().zip(&source.0) {
            let mut plain = Binding::clone(binding);
            plain.members.iter_mut().for_each(|(_, setting)| set_targets(setting, &mut |_| None));
            context.add(key, plain);
        }
        Ok(())
    }
}

impl ComponentConverter for Amend {
    type Source = EngineEdits;

    fn name(&self) -> &str {
        "engine edits"
    }

    fn stage(&self) -> Stage {
        Stage::Last
    }

    fn convert(&self, source: &EngineEdits, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let attached = source.0.iter().filter(|written| written.action == Action::Attach);
        let mut attached_keys = keys(attached.map(|written| &written.binding)).into_iter();
        for written in &source.0 {
            let component = match &written.action {
                Action::Attach => attached_keys.next().map(|key| context.handle_to::<()>(&key).into_target()),
                Action::Change(address) | Action::Remove(address) => find_edited(context, written, address),
            };
            match (component, &written.action) {
                (Some(component), Action::Remove(_)) => context.withdraw(&component),
                (Some(component), _) => set_members(context, &component, written),
                (None, _) => {}
            }
        }
        Ok(())
    }
}

fn find_edited(context: &mut Context<'_>, written: &Written, address: &Address) -> Option<Target> {
    let cause = match address.follow(context.node_id(), context).map(|(target, shape)| (target, shape.own_type)) {
        Ok((target, found)) if target.path.is_empty() && found.to_string() == written.binding.type_name => {
            return Some(target);
        }
        Ok((_, found)) => format!("{address} is a {}, not a {}", found.short(), short(&written.binding.type_name)),
        Err(cause) => cause,
    };
    if !is_incomplete(context, context.node_id()) {
        context.report(written.place.warning("edit-target-gone", format!("{cause}; the edit is skipped")));
    }
    None
}

fn is_incomplete(context: &Context<'_>, node: NodeId) -> bool {
    context.scene()[node].incomplete
}

fn set_members(context: &mut Context<'_>, component: &Target, written: &Written) {
    let targets: Vec<Option<Target>> =
        written.links.iter().map(|link| resolve(context, link, MEMBER_NOT_SET)).collect();
    for (name, setting) in &written.binding.members {
        let (mut setting, mut is_whole) = (setting.clone(), true);
        set_targets(&mut setting, &mut |index| {
            let target = targets.get(index.0 as usize).cloned().flatten();
            is_whole &= target.is_some();
            target
        });
        // An edit that cannot be made whole leaves what was there.
        if is_whole || written.action == Action::Attach {
            context.amend(component, name.clone(), setting);
        }
    }
}

fn resolve(context: &mut Context<'_>, link: &Link, result: &str) -> Option<Target> {
    let node = link.node?;
    let found = link.address.as_ref().unwrap_or(&Address::new("Slot".into(), 1)).follow(node, context);
    let cause = match found.map(|(target, shape)| (target, shape.own_type)) {
        Ok((target, found)) if schema().is_assignable(&found, &link.wanted) => return Some(target),
        Ok((_, found)) => format!("the path leads to a {}, where a {} is wanted", found.short(), link.wanted.short()),
        Err(_) if is_incomplete(context, node) => return None,
        Err(cause) => cause,
    };
    context.report(link.place.warning("reference-not-found", format!("{cause}; {result}")));
    None
}

impl ComponentConverter for Wire {
    type Source = WrittenFlux;

    fn name(&self) -> &str {
        "written flux"
    }

    fn stage(&self) -> Stage {
        Stage::Last
    }

    fn precedence(&self) -> Option<Precedence> {
        Some(Precedence::Explicit)
    }

    /// Half a graph could do harm, so one that lacks anything is left out whole.
    fn convert(&self, source: &WrittenFlux, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let find = |(outside, link): (&Outside, &Link)| match &outside.name {
            OutsideName::Reference(_) => resolve(context, link, GRAPH_LEFT_OUT),
            OutsideName::State(name) => state_field(name, &outside.wanted, context)
                .map_err(|cause| {
                    context.report(link.place.warning("reference-not-found", format!("{cause}; {GRAPH_LEFT_OUT}")))
                })
                .ok(),
        };
        let found: Vec<Option<Target>> = source.graph.outside.iter().zip(&source.links).map(find).collect();
        let Some(outside) = found.into_iter().collect::<Option<Vec<_>>>() else { return Ok(()) };
        source.graph.declare("written flux", &outside, context).map_err(ConvertError::new)
    }
}
