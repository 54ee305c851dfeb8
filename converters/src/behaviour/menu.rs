//! A menu item becomes an entry in the context menu of whoever wears or holds it.

use glam::Vec2;
use resobridge_bindings::engine::{
    ContextMenuItemSource, ContextMenuSubmenu, RootContextMenuItem, Slot, SpriteProvider,
};
use resobridge_bindings::{ColorX, Handle, Rect};
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, Rank, Stage, TextureRole, Usage, register_component_converter,
};
use resobridge_scene::avatar::Avatar;
use resobridge_scene::behaviour::{Action, Condition, MenuItem, StateKind, Write};
use resobridge_scene::components::Grabbable;
use resobridge_scene::{Diagnostic, Impact, NodeId, Texture, Transform};

use super::button::receivers;
use super::parts::{Bench, ordinal};
use super::signals::Signal;
use super::states::Held;

const PLAIN: ColorX = ColorX::linear(1.0, 1.0, 1.0, 1.0);
const LIT: ColorX = ColorX::linear(0.1, 1.0, 0.2, 1.0);

pub type Item = (Handle<Slot>, Handle<ContextMenuItemSource>);

struct MenuItemConverter;

register_component_converter!(MenuItemConverter, Rank::BuiltIn);

impl ComponentConverter for MenuItemConverter {
    type Source = MenuItem;

    fn name(&self) -> &str {
        "menu-item"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn convert(&self, source: &MenuItem, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (node, holder) = (context.node_id(), holder(context));
        let mut parent = context.slot_of(holder);
        for (depth, label) in source.submenus.iter().enumerate() {
            let (mut shared, key) = (context.shared_on(holder), format!("menu/{:?}", &source.submenus[..=depth]));
            if !shared.has(&key) {
                let item = add_submenu(&parent, &key, label, &mut shared);
                if let Some(Some(icon)) = source.submenu_icons.get(depth) {
                    add_icon(icon, &item.1, &Bench::new(holder, item.0.clone(), format!("{key}/parts")), &mut shared);
                }
                if depth == 0 {
                    put_in_first_ring(&item, &key, &mut shared);
                }
            }
            parent = shared.handle_to(&key);
        }
        let key = format!("menu item {}", ordinal(source, context));
        let item = add_item(&parent, &key, &source.label, context);
        if source.submenus.is_empty() {
            put_in_first_ring(&item, &key, context);
        }
        let (bench, item) = (Bench::new(node, item.0, format!("{key}/parts")), item.1);
        for (index, receiver) in receivers(&source.actions, context).into_iter().enumerate() {
            bench.add(&format!("action {index}"), receiver, context);
        }
        if let Some(lit) = source.actions.first().and_then(|action| lit_by(action, context)) {
            let color = item.member(ContextMenuItemSource::COLOR);
            lit.choose(("colorX", color.target()), [LIT.into(), PLAIN.into()], &bench, context);
        }
        if let Some(icon) = &source.icon {
            add_icon(icon, &item, &bench, context);
        }
        Ok(())
    }
}

fn add_icon(icon: &Texture, item: &Handle<ContextMenuItemSource>, bench: &Bench, context: &mut Context<'_>) {
    let texture = context.texture(&icon.image, icon.sampler, TextureRole::Color);
    let sprite = SpriteProvider::new().texture(&texture).rect(Rect::new(Vec2::ZERO, Vec2::ONE)).scale(1.0);
    let sprite = bench.add("icon", sprite, context);
    context.amend(item.target(), ContextMenuItemSource::SPRITE, (&sprite).into());
}

/// The node that is worn or held. Items sit right below it, so that they stay when their own node is switched off.
fn holder(context: &mut Context<'_>) -> NodeId {
    let scene = context.scene();
    let above = || scene.ancestors(context.node_id());
    let worn = above().find(|&id| scene[id].component::<Avatar>().is_some());
    let found = worn.or_else(|| above().find(|&id| scene[id].component::<Grabbable>().is_some()));
    if found.is_none() && context.usage() == Usage::World {
        let warning = Diagnostic::warning("menu-unseen", "its menu item only shows to someone who wears or holds it");
        context.report(
            warning.impact(Impact::Behaviour).remedy("make it a button, or put it on an avatar or a grabbable"),
        );
    }
    found.unwrap_or(NodeId::ROOT)
}

/// Holds while the state is as the action would make it. Faults are reported for the action itself.
fn lit_by(action: &Action, context: &mut Context<'_>) -> Option<Signal> {
    let value = match (&action.write, Held::one(&action.state, context).ok()?.kind()) {
        (Write::Set(value) | Write::Alternate(value, _), _) => value.clone(),
        (Write::Next, StateKind::Switch { .. }) => true.into(),
        _ => return None,
    };
    Signal::of(&Condition::is(action.state.clone(), value), context).ok()
}

pub fn put_in_first_ring((slot, item): &Item, key: &str, context: &mut Context<'_>) {
    context.add_to(slot, &format!("{key}/root"), RootContextMenuItem::new().item(item));
}

pub fn add_item(parent: &Handle<Slot>, key: &str, label: &str, context: &mut Context<'_>) -> Item {
    let slot = context.add_slot(parent, key, label, Transform::IDENTITY);
    // Labels are rich text, and a name must not be read as a tag.
    let item = ContextMenuItemSource::new().label(label.replace('<', "‹")).color(PLAIN);
    let item = context.add_to(&slot, &format!("{key}/item"), item.button_enabled(true));
    (slot, item)
}

/// An item that opens the items on its slot's children.
pub fn add_submenu(parent: &Handle<Slot>, key: &str, label: &str, context: &mut Context<'_>) -> Item {
    let (slot, item) = add_item(parent, key, label, context);
    let submenu = ContextMenuSubmenu::new().items_root(&slot).search_whole_hierarchy(false);
    context.add_to(&slot, &format!("{key}/submenu"), submenu);
    (slot, item)
}
