//! A button becomes a `TouchButton` on each of its surfaces, with a receiver for each action.

use resobridge_bindings::engine::{
    ButtonPlaybackAction, ButtonToggle, ButtonValueCycle, ButtonValueSet, ButtonValueShift, IField, IPlayable,
    PlaybackAction,
};
use resobridge_bindings::{Binding, Handle, Setting};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, Stage, register_component_converter};
use resobridge_scene::behaviour::{Action, Button, StateKind, StateRef, Transport, Write};
use resobridge_scene::{Diagnostic, NodeId};

use super::parts::{generic, ordinal, to};
use super::space::waits_for_model;
use super::states::Held;
use super::{report_skipped, touch};
use crate::{audio_source, video};

struct ButtonConverter;

register_component_converter!(ButtonConverter, Rank::BuiltIn);

impl ComponentConverter for ButtonConverter {
    type Source = Button;

    fn name(&self) -> &str {
        "button"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn convert(&self, source: &Button, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (mut receivers, ordinal) = (receivers(&source.actions, context), ordinal(source, context));
        receivers.extend(source.playback.iter().filter_map(|(node, transport)| operator(*node, *transport, context)));
        for surface in touch::surfaces(context.node_id(), context) {
            touch::button(&surface, context);
            for (index, receiver) in receivers.iter().enumerate() {
                surface.add(&format!("action {ordinal} {index}"), receiver.clone(), context);
            }
        }
        source.actions.iter().for_each(|action| warn_if_stuck(action, context));
        Ok(())
    }
}

/// The components that carry `actions` out when a button on their slot is pressed.
pub fn receivers(actions: &[Action], context: &mut Context<'_>) -> Vec<Binding> {
    let mut all = Vec::new();
    for action in actions {
        let states = Held::all(&action.state, context);
        match states.and_then(|states| states.iter().map(|state| receiver(state, &action.write)).collect()) {
            Ok::<Vec<_>, _>(receivers) => all.extend(receivers),
            Err(_) if waits_for_model(action.state.node(), context) => {}
            Err(cause) => report_skipped(context.node_id(), cause, context),
        }
    }
    all
}

fn operator(node: NodeId, transport: Transport, context: &mut Context<'_>) -> Option<Binding> {
    let player = [video::PLAYER_KEY, audio_source::PLAYER_KEY].iter().find_map(|key| context.declared(node, key));
    let Some(player) = player.map(|player| Handle::<IPlayable>::new(player.target())) else {
        let cause = format!("{:?} has no sound or video to play", context.scene().path(node));
        report_skipped(context.node_id(), cause, context);
        return None;
    };
    let action = match transport {
        Transport::Play => PlaybackAction::Play,
        Transport::Resume => PlaybackAction::Resume,
        Transport::Pause => PlaybackAction::Pause,
        _ => PlaybackAction::Stop,
    };
    let operator = ButtonPlaybackAction::new().playback(player).on_press(action).on_release(PlaybackAction::None);
    Some(operator.on_hover(PlaybackAction::None).on_leave(PlaybackAction::None).into())
}

fn receiver(state: &Held, write: &Write) -> Result<Binding, String> {
    let (held, target) = (state.held(), ("TargetValue", to(&state.field)));
    let cycle = |values| generic::<ButtonValueCycle<f32>, _>(held, [target.clone(), ("Values", Setting::List(values))]);
    Ok(match (write, state.kind()) {
        (Write::Set(value), _) => {
            generic::<ButtonValueSet<f32>, _>(held, [target.clone(), ("SetValue", state.setting(value)?)])
        }
        (Write::Alternate(first, second), _) => cycle(vec![state.setting(first)?, state.setting(second)?]),
        (Write::Add(delta), _) => {
            let [min, max, _] = state.range("cannot be added to")?;
            let shift = ButtonValueShift::<f32>::new().delta(*delta).min(min).max(max).wrap_around(false);
            shift.max_is_exclusive(false).target_value(Handle::<IField<f32>>::new(state.field.clone())).into()
        }
        (_, StateKind::Switch { .. }) => {
            ButtonToggle::new().target_value(Handle::<IField<bool>>::new(state.field.clone())).into()
        }
        (_, StateKind::Choice { options, .. }) => cycle(options.iter().map(|name| name.as_str().into()).collect()),
        // From any value between them, the engine goes to the first.
        (_, StateKind::Number { min, max, .. }) => cycle(vec![(*max).into(), (*min).into()]),
    })
}

fn warn_if_stuck(action: &Action, context: &mut Context<'_>) {
    let (StateRef::Active(hidden), Write::Next) = (&action.state, &action.write) else { return };
    let is_alone = Held::one(&action.state, context).is_ok_and(|state| state.known.writers == 1);
    if is_alone && context.scene().ancestors(context.node_id()).any(|id| id == *hidden) {
        let warning =
            Diagnostic::warning("button-hides-itself", "it switches itself off, and nothing switches it on again");
        context.report(warning.remedy("put it beside what it switches, or say `set = false` if that is meant"));
    }
}
