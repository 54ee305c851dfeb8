//! The context menu, which has the items of what a user wears.

use serde::Serialize;

use super::{Frame, Reader, UserId};
use crate::error::{Error, Result};
use crate::world::{Key, World};

const SOURCE: &str = "ContextMenuItemSource";

impl World {
    pub(crate) fn wear(&mut self, user: UserId, slot: Key) -> Result<()> {
        if self.users().any(|other| other != user && self.user(other).worn == Some(slot)) {
            return Err(Error::failure("someone else wears it"));
        }
        self.user_mut(user).worn = Some(slot);
        Ok(())
    }

    /// Presses each item in turn. All but the last must open a submenu.
    pub(crate) fn choose(&mut self, user: UserId, labels: &[&str]) -> Result<()> {
        let mut opener = None;
        for label in labels {
            let item = self.ask(user, |frame| enabled(find(&items(frame, opener)?, label)?))?;
            self.press(user, item);
            opener = Some(item);
        }
        Ok(())
    }

    /// Presses an item of the ring that `opener` opens.
    pub(crate) fn choose_item(&mut self, user: UserId, opener: Option<Key>, item: Key) -> Result<()> {
        let item = self.ask(user, |frame| {
            let found = items(frame, opener)?.into_iter().find(|own| own.key == item);
            enabled(found.ok_or_else(|| Error::failure("the menu no longer has that item"))?)
        })?;
        self.press(user, item);
        Ok(())
    }

    /// The items of the ring that `opener` opens, or of the first.
    pub(crate) fn menu(&mut self, user: UserId, opener: Option<Key>) -> Result<Vec<MenuItem>> {
        let listed = |item: Reader<'_>| MenuItem {
            id: item.key.0,
            opens: item.running("ContextMenuSubmenu").is_some(),
            is_enabled: enabled(item).is_ok(),
        };
        self.ask(user, |frame| Ok(items(frame, opener)?.into_iter().map(listed).collect()))
    }
}

/// An entry of a menu. Its label, colour and icon are its component's members.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MenuItem {
    /// The serial number of its component.
    id: usize,
    opens: bool,
    is_enabled: bool,
}

fn items<'a>(frame: &'a Frame<'a>, opener: Option<Key>) -> Result<Vec<Reader<'a>>> {
    opener.map_or_else(|| root_items(frame), |opener| submenu_items(frame.at(opener)))
}

fn root_items<'a>(frame: &'a Frame<'a>) -> Result<Vec<Reader<'a>>> {
    let worn = frame.own().worn.ok_or_else(|| Error::failure("the user wears nothing, so its menu is empty"))?;
    let roots = frame.at(worn).walk().flat_map(Reader::components);
    let roots = roots.filter(|own| own.type_name() == "RootContextMenuItem" && own.runs());
    Ok(roots.filter_map(|root| root.target("Item")).filter(|item| item.runs()).collect())
}

fn submenu_items(opener: Reader<'_>) -> Result<Vec<Reader<'_>>> {
    let submenu = opener.running("ContextMenuSubmenu").and_then(|own| Some((own, own.target("ItemsRoot")?)));
    let label = opener.datum("Label");
    let (submenu, top) = submenu.ok_or_else(|| Error::Failure(format!("{:?} opens no submenu", label.text())))?;
    let is_child = |slot: &Reader<'_>| slot.slots().nth(1).is_some_and(|parent| parent.key == top.key);
    let slots = top.walk().skip(1).filter(|slot| submenu.flag("SearchWholeHierarchy") || is_child(slot));
    Ok(slots.filter_map(|slot| slot.running(SOURCE)).collect())
}

fn find<'a>(items: &[Reader<'a>], label: &str) -> Result<Reader<'a>> {
    let Some(item) = items.iter().find(|item| item.says("Label", label)) else {
        let labels: Vec<String> = items.iter().map(|item| item.datum("Label").text().to_owned()).collect();
        return Err(Error::Failure(format!("the menu has no item {label:?}, only {labels:?}")));
    };
    Ok(*item)
}

fn enabled(item: Reader<'_>) -> Result<Key> {
    // Menus are known to work without this member being sent.
    let is_set = item.member("ButtonEnabled").is_some_and(|member| {
        let world = item.frame.world;
        world.at(member.key).is_written || world.driver_of(member.key).is_some()
    });
    if is_set && !item.flag("ButtonEnabled") {
        return Err(Error::Failure(format!("the item {:?} is disabled", item.datum("Label").text())));
    }
    Ok(item.key)
}
