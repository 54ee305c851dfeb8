//! The converters that attach written components and apply edits.

use resobridge_bindings::{Binding, Key, Setting, Target, schema};
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, Precedence, Rank, Stage, register_component_converter,
};
use resobridge_scene::NodeId;
use resobridge_spelling::{Address, short};

use super::{Action, EngineComponents, EngineEdits, Link, Written, keys};

struct Attach;
struct Amend;

register_component_converter!(Attach, Rank::BuiltIn);
register_component_converter!(Amend, Rank::BuiltIn);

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
    let targets: Vec<Option<Target>> = written.links.iter().map(|link| resolve(context, link)).collect();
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

fn resolve(context: &mut Context<'_>, link: &Link) -> Option<Target> {
    let node = link.node?;
    let found = link.address.as_ref().unwrap_or(&Address::new("Slot".into(), 1)).follow(node, context);
    let cause = match found.map(|(target, shape)| (target, shape.own_type)) {
        Ok((target, found)) if schema().is_assignable(&found, &link.wanted) => return Some(target),
        Ok((_, found)) => format!("the path leads to a {}, where a {} is wanted", found.short(), link.wanted.short()),
        Err(_) if is_incomplete(context, node) => return None,
        Err(cause) => cause,
    };
    context.report(link.place.warning("reference-not-found", format!("{cause}; the member is not set")));
    None
}

/// Replaces each link's index by its target.
fn set_targets(setting: &mut Setting, target_of: &mut impl FnMut(Key) -> Option<Target>) {
    match setting {
        Setting::Reference(link) => *link = link.take().and_then(|link| target_of(link.object)),
        Setting::List(elements) => elements.iter_mut().for_each(|inner| set_targets(inner, target_of)),
        Setting::Object(entries) | Setting::Dictionary { entries, .. } => {
            entries.iter_mut().for_each(|(_, inner)| set_targets(inner, target_of));
        }
        _ => {}
    }
}
