//! Each state becomes a `ValueField` on a slot of its own. A choice holds its option's name, which outlasts reordering.

use std::sync::Arc;

use resobridge_bindings::engine::{
    IField, MultiBoolConditionDriver, MultiBoolConditionDriverCondition, MultiBoolConditionDriverConditionMode,
    Panner1D, ValueField, ValueUserOverride,
};
use resobridge_bindings::{Handle, Setting, Target};
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, Rank, SceneRoot, Site, register_component_converter,
};
use resobridge_scene::Transform;
use resobridge_scene::behaviour::{State, StateKind, StateRef, StateValue};
use resobridge_schema::nearest;

use super::parts::{Bench, generic, to};
use super::survey::{self, KnownState, StateId};
use super::{report_skipped, trigger};

const NAME: &str = "states";

/// Declares them all, since a node's activity or a clip can be one without a component that says so.
struct AllStates;

/// Checks one that is named.
struct NamedState;

register_component_converter!(AllStates, Rank::BuiltIn);
register_component_converter!(NamedState, Rank::BuiltIn);

impl ComponentConverter for AllStates {
    type Source = SceneRoot;

    fn name(&self) -> &str {
        NAME
    }

    fn accepts_at(&self, _: &SceneRoot, site: Site<'_>) -> bool {
        survey::concerns(site.scene())
    }

    fn convert(&self, _: &SceneRoot, context: &mut Context<'_>) -> Result<(), ConvertError> {
        survey::of(context).states.iter().for_each(|(id, known)| declare(id, known, context));
        Ok(())
    }
}

impl ComponentConverter for NamedState {
    type Source = State;

    fn name(&self) -> &str {
        NAME
    }

    fn convert(&self, state: &State, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let first = context.node().components_of::<State>().find(|own| own.name == state.name);
        if !first.is_some_and(|first| std::ptr::eq(first, state)) {
            report_skipped(
                context.node_id(),
                format!("it has a second state {:?}, which is ignored", state.name),
                context,
            );
        }
        Ok(())
    }
}

fn declare(id: &StateId, known: &KnownState, context: &mut Context<'_>) {
    let state = Held::new(id, known, context);
    let (home, name) = (context.slot_of(known.home), format!("State: {}", known.state.name));
    let mut own = context.shared_on(id.0);
    let slot = own.add_slot(&home, &format!("{}/slot", id.1), &name, Transform::IDENTITY);
    own.add_to(&slot, &id.1, generic::<ValueField<f32>, _>(state.held(), [("Value", state.first())]));
    let field: Handle<IField<bool>> = Handle::new(state.field.clone());
    if let Some((seconds, Ok([min, max, _]))) = known.state.cycle_seconds.map(|own| (own, state.range("cannot cycle")))
    {
        let clock = Panner1D::new().target(Handle::<IField<f32>>::new(state.field.clone())).ping_pong(false);
        state.bench.add("clock", clock.speed((max - min) / seconds).offset(min).repeat(max - min), context);
    } else if known.only_tells_presence() {
        let inside = |&node| trigger::presence(node, known.state.is_per_user, context);
        let zones = known.presences.iter().map(inside);
        let conditions = zones.map(|zone| MultiBoolConditionDriverCondition::new().field(zone).invert(false));
        let any = MultiBoolConditionDriver::new().mode(MultiBoolConditionDriverConditionMode::Any);
        let any = any.conditions(conditions.collect::<Vec<_>>()).target(&field);
        state.bench.add("presence", any, context);
    } else if known.state.is_per_user {
        let members = [
            ("Target", to(&state.field)),
            ("Default", state.first()),
            ("CreateOverrideOnWrite", true.into()),
            ("PersistentOverrides", false.into()),
            ("ClearOnUserLeave", true.into()),
        ];
        state.bench.add("for each user", generic::<ValueUserOverride<f32>, _>(state.held(), members), context);
    } else {
        context.mark_as_state(&field);
    }
}

/// A state as it is declared.
pub struct Held {
    pub known: KnownState,
    pub field: Target,
    /// On its slot.
    pub bench: Bench,
}

impl Held {
    fn new((node, key): &StateId, known: &KnownState, context: &mut Context<'_>) -> Self {
        let own = context.shared_on(*node);
        let field = own.handle_to::<()>(key).member_named("Value").into_target();
        Self { known: known.clone(), field, bench: Bench::new(*node, own.handle_to(&format!("{key}/slot")), key) }
    }

    /// Every state that `wanted` names.
    pub fn all(wanted: &StateRef, context: &mut Context<'_>) -> Result<Vec<Self>, String> {
        let (survey, found): (Arc<_>, _) = (survey::of(context), survey::find(context.scene(), wanted)?);
        Ok(found.iter().filter_map(|own| Some(Self::new(&own.id, survey.states.get(&own.id)?, context))).collect())
    }

    /// One is enough to read, since those of one name are written together.
    pub fn one(wanted: &StateRef, context: &mut Context<'_>) -> Result<Self, String> {
        Self::all(wanted, context)?.into_iter().next().ok_or_else(|| "nothing uses that state".to_owned())
    }

    pub fn kind(&self) -> &StateKind {
        &self.known.state.kind
    }

    /// The engine's type of its value.
    pub fn held(&self) -> &'static str {
        match self.kind() {
            StateKind::Switch { .. } => "bool",
            StateKind::Choice { .. } => "string",
            StateKind::Number { .. } => "float",
        }
    }

    pub fn first(&self) -> Setting {
        match self.kind() {
            StateKind::Switch { is_on } => (*is_on).into(),
            StateKind::Choice { options, chosen } => options.get(*chosen).map_or("", String::as_str).into(),
            StateKind::Number { value, .. } => (*value).into(),
        }
    }

    /// `value` as its field holds it.
    pub fn setting(&self, value: &StateValue) -> Result<Setting, String> {
        match (self.kind(), value) {
            (StateKind::Switch { .. }, StateValue::Bool(is_on)) => Ok((*is_on).into()),
            (StateKind::Number { min, max, .. }, StateValue::Number(number)) if (min..=max).contains(&number) => {
                Ok((*number).into())
            }
            (StateKind::Choice { options, .. }, StateValue::Option(name)) if options.contains(name) => {
                Ok(name.as_str().into())
            }
            (StateKind::Choice { options, .. }, StateValue::Option(name)) => {
                let hint = nearest(name, options.iter().map(String::as_str));
                Err(format!("the state {:?} has no option {name:?}{hint}", self.known.state.name))
            }
            (_, StateValue::Bool(is_on)) => Err(self.refusal(format_args!("cannot be {is_on}"))),
            (_, StateValue::Option(name)) => Err(self.refusal(format_args!("cannot be {name:?}"))),
            (_, StateValue::Number(number)) => Err(self.refusal(format_args!("cannot be {number}"))),
        }
    }

    /// Its least and greatest value, and its first. Any but a number is refused with `what`.
    pub fn range(&self, what: &str) -> Result<[f32; 3], String> {
        match *self.kind() {
            StateKind::Number { value, min, max } if min < max => Ok([min, max, value]),
            _ => Err(self.refusal(format_args!("{what}"))),
        }
    }

    fn refusal(&self, consequence: std::fmt::Arguments<'_>) -> String {
        let kind = match self.kind() {
            StateKind::Switch { .. } => "a switch".to_owned(),
            StateKind::Choice { .. } => "a choice".to_owned(),
            StateKind::Number { min, max, .. } => format!("a number from {min} to {max}"),
        };
        format!("the state {:?} is {kind}, so it {consequence}", self.known.state.name)
    }
}
