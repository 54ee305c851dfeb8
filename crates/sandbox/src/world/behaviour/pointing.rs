//! A user's laser: clicking, hovering and moving sliders.

use super::buttons::{Touch, open_link};
use super::numbers::{clamp, partwise};
use super::{Change, Reader, UserId, colliders};
use crate::error::{Error, Result};
use crate::world::{Key, World};

const BUTTONS: [&str; 3] = ["TouchButton", "PhysicalButton", "UIX.Button"];

/// What a click on a slot reaches.
enum Reached {
    Button(Key),
    Seat(Key),
    Link(Change),
}

impl World {
    pub(crate) fn slot_at(&self, path: &str) -> Result<Key> {
        self.find(path).map(|slot| slot.key).ok_or_else(|| Error::Failure(format!("there is no slot {path:?}")))
    }

    /// The pointer is back where it was afterwards.
    pub(crate) fn click(&mut self, user: UserId, slot: Key) -> Result<()> {
        let (hit, reached) = self.ask(user, |frame| {
            let hit = hit(frame.at(slot))?;
            Ok::<_, Error>((hit.key, reached(hit)?))
        })?;
        let before = self.user(user).hovered;
        self.point_at(user, Some(hit));
        let outcome = reached.into_iter().try_for_each(|reached| {
            match reached {
                Reached::Button(button) => self.press(user, button),
                Reached::Seat(trigger) => self.use_seat(user, trigger)?,
                Reached::Link(change) => self.make(user, change),
            }
            Ok(())
        });
        self.point_at(user, before);
        outcome
    }

    pub(crate) fn hover(&mut self, user: UserId, slot: Key) -> Result<()> {
        let hit = self.ask(user, |frame| {
            let hit = hit(frame.at(slot))?;
            button(hit).ok_or_else(|| Error::Failure(format!("{:?} has no button", hit.path())))??;
            Ok::<_, Error>(hit.key)
        })?;
        self.point_at(user, Some(hit));
        Ok(())
    }

    pub(crate) fn point_at(&mut self, user: UserId, slot: Option<Key>) {
        let before = std::mem::replace(&mut self.user_mut(user).hovered, slot);
        if before == slot {
            return;
        }
        for (slot, touch) in [(before, Touch::Leave), (slot, Touch::Hover)] {
            let slot = slot.filter(|slot| self.is_alive(*slot));
            if let Some(button) = self.ask(user, |frame| Some(button(frame.at(slot?))?.ok()?.key)) {
                self.touch_button(user, button, touch);
            }
        }
    }

    pub(crate) fn slide(&mut self, user: UserId, slot: Key, value: f32) -> Result<()> {
        let change = self.ask(user, |frame| {
            let top = frame.at(slot);
            let slider = top.walk().flat_map(Reader::components).find(|own| own.type_name() == "UIX.Slider");
            let slider = slider.ok_or_else(|| Error::Failure(format!("no slider at or below {:?}", top.path())))?;
            check_touchable(slider)?;
            let wanted = f64::from(if slider.flag("Integers") { value.round() } else { value });
            let value = partwise([slider.datum("Min"), slider.datum("Max")], |[min, max]| clamp(wanted, min, max));
            Ok::<_, Error>(Change::Set(slider.key, value.ok_or_else(|| refusal(slider, "holds no number"))?))
        })?;
        self.make(user, change);
        Ok(())
    }
}

pub(super) fn refusal(component: Reader<'_>, reason: &str) -> Error {
    Error::Failure(format!("the {} on {:?} {reason}", component.type_name(), component.path()))
}

/// The first slot at or below `top` that stops a pointer. A canvas hands the pointer on to its buttons.
fn hit(top: Reader<'_>) -> Result<Reader<'_>> {
    let mut first_hindrance = None;
    for slot in top.walk() {
        if slot.running("UIX.Button").is_some() {
            return Ok(slot);
        }
        for hindrance in colliders::on(slot).map(colliders::hindrance).filter(|_| slot.running("UIX.Canvas").is_none())
        {
            let Some(hindrance) = hindrance else { return Ok(slot) };
            first_hindrance.get_or_insert_with(|| format!(": the one on {:?} {hindrance}", slot.path()));
        }
    }
    Err(Error::Failure(format!(
        "no collider to hit at or below {:?}{}",
        top.path(),
        first_hindrance.unwrap_or_default()
    )))
}

/// The first button on a slot that takes the pointer, or else why its first does not.
fn button(slot: Reader<'_>) -> Option<Result<Reader<'_>>> {
    let buttons = slot.components().filter(|own| BUTTONS.contains(&own.type_name()));
    buttons.map(|own| check_touchable(own).map(|()| own)).min_by_key(Result::is_err)
}

fn reached(slot: Reader<'_>) -> Result<Vec<Reached>> {
    let of_type = |name| slot.components().filter(move |own| own.type_name() == name);
    let mut outcomes = Vec::from_iter(button(slot).map(|button| Ok(Reached::Button(button?.key))));
    // A button that is pressed opens the links beside it.
    if !outcomes.iter().any(Result::is_ok) {
        outcomes.extend(of_type("Hyperlink").map(|link| {
            check_running(link)?;
            open_link(link).map(Reached::Link).ok_or_else(|| refusal(link, "has no URL left to open"))
        }));
    }
    outcomes
        .extend(of_type("AvatarAnchorTouchTrigger").map(|own| check_touchable(own).map(|()| Reached::Seat(own.key))));
    if outcomes.is_empty() {
        return Err(Error::Failure(format!("{:?} was hit, and has no button, seat or link", slot.path())));
    }
    if outcomes.iter().any(Result::is_ok) {
        outcomes.retain(Result::is_ok);
    }
    outcomes.into_iter().collect()
}

fn check_running(component: Reader<'_>) -> Result<()> {
    if component.runs() { Ok(()) } else { Err(refusal(component, "is disabled or on an inactive slot")) }
}

fn check_touchable(component: Reader<'_>) -> Result<()> {
    check_running(component)?;
    let surface = if component.type_name().starts_with("UIX.") {
        let canvas = component.slots().find_map(|slot| slot.running("UIX.Canvas"));
        canvas.ok_or_else(|| refusal(component, "is on no canvas"))?
    } else {
        component
    };
    let frame = component.frame;
    let wearer =
        frame.world.users().find(|user| surface.slots().any(|slot| frame.world.user(*user).worn == Some(slot.key)));
    let is_filtered = match surface.datum("ActiveUserFilter").text() {
        "OnlyActiveUser" => wearer != Some(frame.user),
        "ActiveUserWhenPresent" => wearer.is_some_and(|wearer| wearer != frame.user),
        "ExcludeActiveUser" => wearer == Some(frame.user),
        _ => false,
    };
    if !surface.flag("AcceptRemoteTouch") {
        Err(refusal(surface, "lacks AcceptRemoteTouch"))
    } else if surface.flag("EditModeOnly") {
        Err(refusal(surface, "works only in edit mode"))
    } else if is_filtered {
        Err(refusal(surface, "keeps this user out with its ActiveUserFilter"))
    } else {
        Ok(())
    }
}
