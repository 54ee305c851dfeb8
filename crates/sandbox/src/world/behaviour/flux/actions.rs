//! The nodes that an impulse passes through. Each gives the steps to take, or nothing to end the impulse there.

use std::time::Duration;

use glam::Vec3;

use super::tasks::{Step, Tween, Wait};
use crate::world::Form;
use crate::world::behaviour::numbers::{distance, partwise, unit, wrapped};
use crate::world::behaviour::{Change, Datum, Pose, Reader, playback};

/// The number counts how often this impulse has come [back](Step::Again) to the node.
pub(in crate::world::behaviour) type Action = fn(Reader<'_>, i32) -> Option<Vec<Step>>;

pub(super) fn node(name: &str) -> Option<Action> {
    Some(match name {
        "If" => |n, _| Some(vec![follow(n, if n.take("Condition") { "OnTrue" } else { "OnFalse" })]),
        "Sequence" | "AsyncSequence" => |n, _| Some(n.list("Calls").into_iter().map(along).collect()),
        "ImpulseMultiplexer" => |n, _| Some(vec![along(wrapped(n.list("Impulses"), n.take("Index"))?)]),
        "CallRelay" | "AsyncCallRelay" => |n, _| Some(vec![follow(n, "OnTriggered")]),
        "ContinuationRelay" => |n, _| Some(vec![follow(n, "Next")]),
        "DynamicImpulseTrigger" => |n, _| Some(receivers(n).chain([follow(n, "Next")]).collect()),
        "For" | "AsyncFor" => count,
        "While" | "AsyncWhile" => |n, round| Some(repeat(n, round, n.take("Condition"))),

        "StartAsyncTask" => |n, _| Some(vec![start(n, "TaskStart"), follow(n, "OnStarted")]),
        "DelaySecondsFloat" | "DelaySecondsDouble" | "DelaySecondsInt" => {
            |n, _| delay(n, Wait::Until(time_in(n, n.amount("Duration"))))
        }
        "DelayWithValueSecondsFloat" => |n, _| delay_value(n),
        "DelayUpdates" => |n, _| delay(n, Wait::Update(n.frame.world.session.updates + n.amount("Updates") as i64)),
        "TweenValue" => |n, _| tween(n),

        "ValueWrite" | "ObjectWrite" => |n, _| write(n, |_| Some(n.input("Value"))),
        "ValueIncrement" => |n, _| write(n, |now| partwise([now], |[now]| now + 1.0)),
        "ValueDecrement" => |n, _| write(n, |now| partwise([now], |[now]| now - 1.0)),

        // The wiki has this node keep the position, unlike a button's Play.
        "Play" | "Resume" => |n, _| then(n, playback::operate(n.object("Target")?, "Resume")),
        "Pause" | "Stop" => |n, _| then(n, playback::operate(n.object("Target")?, n.type_name())),
        "SetPosition" => |n, _| then(n, playback::seek(n.object("Target")?, n.amount("Position"), false)),
        "SetNormalizedPosition" => {
            |n, _| then(n, playback::seek(n.object("Target")?, n.amount("NormalizedPosition"), true))
        }
        "SetSpeed" => |n, _| then(n, playback::changed(n.object("Target")?, |own| own.speed = n.take("Speed"))),
        "SetLoop" => |n, _| then(n, playback::changed(n.object("Target")?, |own| own.is_looping = n.take("Loop"))),

        "SetSlotActiveSelf" => {
            |n, _| then(n, Some(Change::SetMember(n.object("Instance")?.key, "isActive", n.input("Active"))))
        }
        "SetGlobalPosition" | "SetGlobalRotation" | "SetGlobalScale" => |n, _| place(n, Reader::localised),
        "SetGlobalPositionRotation" | "SetGlobalTransform" => |n, _| place(n, Reader::localised),
        "SetLocalPosition" | "SetLocalRotation" | "SetLocalScale" => |n, _| place(n, |_, pose| pose),
        "SetLocalPositionRotation" | "SetLocalTransform" => |n, _| place(n, |_, pose| pose),
        _ => return None,
    })
}

pub(super) fn follow(node: Reader<'_>, impulse: &str) -> Step {
    node.member(impulse).map_or(Step::Nothing, along)
}

/// Nothing beyond a member that takes only synchronous nodes may wait.
fn along(impulse: Reader<'_>) -> Step {
    let form = &impulse.frame.world.at(impulse.key).facts.form;
    let is_sync = matches!(form, Form::Reference { spelling, .. } if spelling.ends_with("ISyncNodeOperation"));
    impulse.followed().map_or(Step::Nothing, |next| Step::Enter { node: next.key, is_sync })
}

fn start(node: Reader<'_>, impulse: &str) -> Step {
    node.target(impulse).map_or(Step::Nothing, |next| Step::Start(next.key))
}

fn then(node: Reader<'_>, change: Option<Change>) -> Option<Vec<Step>> {
    Some(vec![Step::Make(change?), follow(node, "Next")])
}

fn repeat(node: Reader<'_>, round: i32, goes_on: bool) -> Vec<Step> {
    let again = Step::Again { node: node.key, round: round.saturating_add(1) };
    match round {
        0 => vec![follow(node, "LoopStart"), again],
        _ if goes_on => vec![follow(node, "LoopIteration"), again],
        _ => vec![follow(node, "LoopEnd")],
    }
}

fn count(node: Reader<'_>, round: i32) -> Option<Vec<Step>> {
    let count: i32 = node.take("Count");
    let mut steps = repeat(node, round, round <= count);
    if (1..=count).contains(&round) {
        let index = if node.take("Reverse") { count - round } else { round - 1 };
        steps.insert(0, Step::Make(Change::Output(node.key, "Iteration", index.into())));
    }
    Some(steps)
}

/// Rounded, since a tenth of a second as a `float` is a little more than that.
fn time_in(node: Reader<'_>, seconds: f64) -> Duration {
    node.frame.world.session.clock.saturating_add(Duration::from_micros((seconds * 1e6).round() as u64))
}

fn delay(node: Reader<'_>, wait: Wait) -> Option<Vec<Step>> {
    Some(vec![start(node, "OnTriggered"), Step::Wait(wait), follow(node, "Next")])
}

fn delay_value(node: Reader<'_>) -> Option<Vec<Step>> {
    let mut steps = delay(node, Wait::Until(time_in(node, node.amount("Duration"))))?;
    steps.insert(steps.len() - 1, Step::Make(Change::Output(node.key, "DelayedValue", node.input("Value"))));
    Some(steps)
}

/// The impulses of the running receivers with a trigger's tag, on and below its target.
fn receivers(trigger: Reader<'_>) -> impl Iterator<Item = Step> {
    let tag = trigger.input("Tag");
    let components = trigger.object("TargetHierarchy").into_iter().flat_map(Reader::walk).flat_map(Reader::components);
    let receivers = components.filter(|own| own.type_name() == "DynamicImpulseReceiver" && own.runs());
    receivers.filter(move |own| own.global("Tag") == tag).map(|own| follow(own, "OnTriggered"))
}

fn tween(node: Reader<'_>) -> Option<Vec<Step>> {
    let (field, from, to) = (node.object("Target")?.key, node.input("From"), node.input("To"));
    let stretch = if node.take("ProportionalDuration") { distance(&from, &to)? } else { 1.0 };
    let span = node.frame.world.session.clock..time_in(node, node.amount("Duration") * stretch);
    let is_linear = node.input("Curve").text() == "Linear";
    let tween = Tween { node: node.key, field, from, to, span, is_linear };
    Some(vec![start(node, "OnStarted"), Step::Wait(Wait::Tween(tween.into())), follow(node, "OnDone")])
}

fn write(node: Reader<'_>, next: impl FnOnce(Datum) -> Option<Datum>) -> Option<Vec<Step>> {
    let Some(field) = node.target("Variable").filter(|source| source.runs()).and_then(Reader::sourced) else {
        return Some(vec![follow(node, "OnFail")]);
    };
    Some(vec![Step::Make(Change::Set(field.key, next(field.value())?)), follow(node, "OnWritten")])
}

/// Sets those of a slot's position, rotation and scale that the node has an input for.
fn place<'a>(node: Reader<'a>, local: fn(Reader<'a>, Pose) -> Pose) -> Option<Vec<Step>> {
    let [position, rotation, scale] = ["Position", "Rotation", "Scale"].map(|name| node.input(name));
    let posed = |rest: Pose| Pose {
        position: if position.is_null() { rest.position } else { position.get::<Vec3>() },
        rotation: if rotation.is_null() { rest.rotation } else { unit(rotation.get()) },
        scale: if scale.is_null() { rest.scale } else { scale.get::<Vec3>() },
    };
    let slot = match node.input("Instance") {
        Datum::UserSlot(user) => return then(node, Some(Change::Move(user, posed(node.frame.user_pose(user))))),
        other => node.frame.at(other.element()?),
    };
    let pose = local(slot, posed(Pose::default()));
    let parts: [(_, _, Datum); 3] = [
        (&position, "position", pose.position.into()),
        (&rotation, "rotation", pose.rotation.into()),
        (&scale, "scale", pose.scale.into()),
    ];
    let given = parts.into_iter().filter(|(input, ..)| !input.is_null());
    let writes = given.map(|(_, member, value)| Step::Make(Change::SetMember(slot.key, member, value)));
    Some(writes.chain([follow(node, "Next")]).collect())
}
