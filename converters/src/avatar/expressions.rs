//! A submenu of the wearer's context menu that picks a face.
//!
//! Each item sets one number. It is the index into a `ValueMultiplexer` for each blendshape, and 0 is the rest pose.

use std::collections::HashMap;

use resobridge_bindings::engine::{ButtonValueSet, ValueMultiDriver, ValueMultiplexer};
use resobridge_bridge::Context;
use resobridge_scene::avatar::Avatar;

use super::shapes::{Face, by_shape};
use crate::behaviour::menu::{add_item, add_submenu, put_in_first_ring};

const MENU_KEY: &str = "avatar/expressions";
/// More than this make the round menu hard to aim at.
const ITEMS_PER_PAGE: usize = 10;

pub fn declare(avatar: &Avatar, face: &mut Face, context: &mut Context<'_>) {
    let poses = avatar.expressions.iter().enumerate().map(|(index, expression)| (index + 1, &expression.shapes));
    let mut indices = Vec::new();
    for (id, weights) in by_shape(poses) {
        let Some(shape) = face.take(id, "expressions", context) else { continue };
        let values = (0..=avatar.expressions.len()).map(|index| weights.get(&index).copied().unwrap_or(shape.rest));
        let driver = ValueMultiplexer::<f32>::new().target(&shape.field).values(values);
        let key = format!("{MENU_KEY}/shape/{}", shape.name);
        indices.push(face.add_driver(&key, driver, &mut context.on(shape.node)).member(ValueMultiplexer::<f32>::INDEX));
    }
    if indices.is_empty() {
        return;
    }
    let menu = add_submenu(&face.slot, MENU_KEY, "Expressions", context);
    put_in_first_ring(&menu, MENU_KEY, context);
    let mut page = menu.0;
    let choice =
        context.add_to(&page, &format!("{MENU_KEY}/choice"), ValueMultiDriver::<i32>::new().value(0).drives(indices));
    let choice = choice.member(ValueMultiDriver::<i32>::VALUE);
    context.mark_as_state(&choice);

    let names = std::iter::once("Reset").chain(avatar.expressions.iter().map(|expression| expression.name.as_str()));
    let mut repeats: HashMap<&str, usize> = HashMap::new();
    for (index, name) in names.enumerate() {
        if index > 0 && index % ITEMS_PER_PAGE == 0 {
            page = add_submenu(&page, &format!("{MENU_KEY}/page/{index}"), "More", context).0;
        }
        let repeat = repeats.entry(name).and_modify(|count| *count += 1).or_default();
        let key = format!("{MENU_KEY}/face/{repeat}/{name:?}");
        let (slot, _) = add_item(&page, &key, name, context);
        let button = ButtonValueSet::<i32>::new().target_value(&choice).set_value(index as i32);
        context.add_to(&slot, &format!("{key}/button"), button);
    }
}
