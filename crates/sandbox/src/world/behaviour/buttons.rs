//! What a button sets off: the receivers on its slot, and the ProtoFlux that listens to it.

use super::numbers::{clamp, is_whole, partwise};
use super::{Change, Datum, Reader, Role, UserId, playback};
use crate::world::{Body, Key, World};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Touch {
    Hover,
    Press,
    Release,
    Leave,
}

pub(super) type Receive = fn(Reader<'_>, Touch) -> Option<Change>;

pub(super) fn receiver(name: &str) -> Option<Receive> {
    Some(match name {
        "ButtonToggle" => |own, touch| write(own, touch, "TargetValue", |now| Some((!now.get::<bool>()).into())),
        "ButtonValueSet" => |own, touch| write(own, touch, "TargetValue", |_| Some(own.datum("SetValue"))),
        "ButtonReferenceSet" => |own, touch| write(own, touch, "TargetReference", |_| Some(own.datum("SetReference"))),
        "ButtonValueCycle" => |own, touch| write(own, touch, "TargetValue", |now| cycled(own.list("Values"), &now)),
        "ButtonReferenceCycle" => {
            |own, touch| write(own, touch, "TargetReference", |now| cycled(own.list("Targets"), &now))
        }
        "ButtonValueShift" => |own, touch| write(own, touch, "TargetValue", |now| shifted(own, now)),
        "ButtonPlaybackAction" => operate_playback,
        "Hyperlink" => |own, touch| open_link(own).filter(|_| touch == Touch::Press),
        _ => return None,
    })
}

fn write(own: Reader<'_>, touch: Touch, target: &str, next: impl FnOnce(Datum) -> Option<Datum>) -> Option<Change> {
    let field = own.target(target).filter(|_| touch == Touch::Press)?;
    Some(Change::Set(field.key, next(field.value())?))
}

/// A value that is not listed goes to the first.
fn cycled(values: Vec<Reader<'_>>, now: &Datum) -> Option<Datum> {
    let next = values.iter().position(|value| value.value() == *now).map_or(0, |index| index + 1);
    Some(values.get(next).or(values.first())?.value())
}

fn shifted(own: Reader<'_>, now: Datum) -> Option<Datum> {
    let grain = if is_whole(&now) { 1.0 } else { 0.0 };
    let (wraps, is_exclusive) = (own.flag("WrapAround"), own.flag("MaxIsExclusive"));
    partwise([now, own.datum("Delta"), own.datum("Min"), own.datum("Max")], |[now, delta, min, max]| {
        let (next, last) = (now + delta, if is_exclusive { max - grain } else { max });
        let is_outside = next < min || next > max || is_exclusive && next == max;
        let span = last - min + grain;
        if wraps && is_outside && span > 0.0 { min + (next - min).rem_euclid(span) } else { clamp(next, min, last) }
    })
}

fn operate_playback(own: Reader<'_>, touch: Touch) -> Option<Change> {
    let action = match touch {
        Touch::Hover => "OnHover",
        Touch::Press => "OnPress",
        Touch::Release => "OnRelease",
        Touch::Leave => "OnLeave",
    };
    playback::operate(own.target("Playback")?, own.datum(action).text())
}

pub(super) fn open_link(link: Reader<'_>) -> Option<Change> {
    let url = link.datum("URL").text().to_owned();
    let is_spent = link.flag("OpenOnce") && link.frame.own().opened_links.contains(&url);
    (!url.is_empty() && !is_spent).then_some(Change::OpenLink(url))
}

impl World {
    pub(super) fn press(&mut self, user: UserId, button: Key) {
        self.touch_button(user, button, Touch::Press);
        self.touch_button(user, button, Touch::Release);
    }

    pub(super) fn touch_button(&mut self, user: UserId, button: Key, touch: Touch) {
        let (flag, impulse) = match touch {
            Touch::Hover => ("IsHovering", "HoverEnter"),
            Touch::Press => ("IsPressed", "Pressed"),
            Touch::Release => ("IsPressed", "Released"),
            Touch::Leave => ("IsHovering", "HoverLeave"),
        };
        // The engine's own note of the touch is nobody's edit.
        if let Some(flag) = self.member_view(button, flag).and_then(|flag| flag.key) {
            self.at_mut(flag).body = Body::Field(matches!(touch, Touch::Hover | Touch::Press).into());
        }
        // All that run now are reached, even if one of them switches the slot off.
        let (receivers, listeners): (Vec<_>, Vec<_>) = self.ask(user, |frame| {
            let receivers = frame.at(button).components().filter_map(|own| match own.role() {
                Role::Receiver(receive) if own.runs() => Some((own.key, receive)),
                _ => None,
            });
            let listens = |node: &Reader<'_>| node.global("Button") == Datum::Element(button);
            let listeners = frame.listed(|role| matches!(role, Role::FluxButton)).filter(listens);
            (receivers.collect(), listeners.map(|node| node.key).collect())
        });
        for (key, receive) in receivers {
            if let Some(change) = self.ask(user, |frame| receive(frame.at(key), touch)) {
                self.make(user, change);
            }
        }
        for node in listeners {
            let point = self.frame(user).at(button).global_position();
            self.make(user, Change::Output(node, "Source", Datum::Element(button)));
            self.make(user, Change::Output(node, "GlobalPoint", point.into()));
            self.fire(user, node, impulse);
        }
        self.refresh();
    }
}
