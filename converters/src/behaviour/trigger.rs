//! A trigger becomes a `ColliderUserTracker`. A switch that only triggers keep on is driven by it, and any other state is
//! written by ProtoFlux.

use resobridge_bindings::engine::{
    ColliderUserTracker, FireOnFalse, FireOnLocalFalse, FireOnLocalTrue, HostUser, IField, ISyncNodeOperation,
    ValueAdd, ValueClamp,
};
use resobridge_bindings::{Handle, Setting, Target};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Flux, Rank, Stage, register_component_converter};
use resobridge_scene::NodeId;
use resobridge_scene::behaviour::{StateKind, Trigger, Write};

use super::parts::Bench;
use super::states::Held;
use super::{report_skipped, touch};

struct TriggerConverter;

register_component_converter!(TriggerConverter, Rank::BuiltIn);

impl ComponentConverter for TriggerConverter {
    type Source = Trigger;

    fn name(&self) -> &str {
        "trigger"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn convert(&self, source: &Trigger, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let node = context.node_id();
        declare_tracker(node, context);
        for (index, action) in source.actions.iter().enumerate() {
            let outcome = Held::all(&action.state, context).and_then(|states| {
                let mut written = states.iter().filter(|state| !state.known.only_tells_presence()).enumerate();
                written.try_for_each(|(ordinal, state)| {
                    write(state, &action.write, &format!("trigger/{index} {ordinal}"), context)
                })
            });
            outcome.err().into_iter().for_each(|cause| report_skipped(node, cause, context));
        }
        Ok(())
    }
}

fn presence_bench(node: NodeId, is_local: bool, context: &Context<'_>) -> Bench {
    Bench::new(node, context.slot_of(node), if is_local { "trigger/local" } else { "trigger/anyone" })
}

/// Whether the local user, or anyone, is inside the trigger of `node`.
pub fn presence(node: NodeId, is_local: bool, context: &mut Context<'_>) -> Handle<IField<bool>> {
    presence_bench(node, is_local, context).handle::<()>("value", context).member_named("Value").cast_unchecked()
}

fn declare_tracker(node: NodeId, context: &mut Context<'_>) {
    let volume = touch::volume(node, context);
    if volume.has("tracker", context) {
        return;
    }
    let tracker = volume.add("tracker", ColliderUserTracker::new().triggers_only(true), context);
    // An output may not say when it changes, as a field does.
    for (is_local, output) in
        [(true, ColliderUserTracker::IS_LOCAL_USER_INSIDE), (false, ColliderUserTracker::IS_ANY_USER_INSIDE)]
    {
        let mut bench = presence_bench(node, is_local, context);
        bench.slot = volume.slot.clone();
        let holder = bench.holder("bool", false, context);
        bench.copy("copy", "bool", (tracker.member(output).target(), &holder), context);
    }
}

/// An entry fires for the user who enters. A shared switch goes off again for the host, once the last one has left.
fn write(state: &Held, write: &Write, key: &str, context: &mut Context<'_>) -> Result<(), String> {
    let node = context.node_id();
    let (own, anyone) = (presence(node, true, context), presence(node, false, context));
    let entered = match (write, state.kind()) {
        (Write::Set(value), _) => Outcome::Becomes(state.setting(value)?),
        (Write::Alternate(..), _) => return Err("a trigger cannot alternate between two values".to_owned()),
        (Write::Add(delta), _) => Outcome::Grows(*delta, state.range("cannot be added to")?),
        (_, StateKind::Switch { .. }) => Outcome::Becomes(true.into()),
        _ => return Err(format!("a trigger needs a value to `set` {:?} to", state.known.state.name)),
    };
    let mut flux = context.flux(&context.slot(), key);
    let (on_entry, own) = (entered.declare(state, &mut flux)?, flux.read(&own));
    flux.add(FireOnLocalTrue::new().condition(&own).on_change(&on_entry));
    if *write != Write::Next {
        return Ok(());
    }
    let on_exit = Outcome::Becomes(false.into()).declare(state, &mut flux)?;
    if state.known.state.is_per_user {
        flux.add(FireOnLocalFalse::new().condition(&own).on_change(&on_exit));
    } else {
        let (anyone, host) = (flux.read(&anyone), flux.add(HostUser::new()));
        flux.add(FireOnFalse::new().condition(&anyone).only_for_user(&host).on_changed(&on_exit));
    }
    Ok(())
}

/// What happens to a state.
enum Outcome {
    Becomes(Setting),
    Grows(f32, [f32; 3]),
}

impl Outcome {
    fn declare(self, state: &Held, flux: &mut Flux<'_, '_>) -> Result<Handle<ISyncNodeOperation>, String> {
        let value: Target = match self {
            Self::Becomes(value) => flux.constant_by_name(state.held(), value).map_err(|cause| cause.to_string())?,
            Self::Grows(delta, [min, max, _]) => {
                let now = flux.read(&Handle::<IField<f32>>::new(state.field.clone()));
                let [delta, min, max] = [delta, min, max].map(|number| flux.constant(number));
                let sum = flux.add(ValueAdd::<f32>::new().a(&now).b(&delta));
                flux.add(ValueClamp::<f32>::new().value(&sum).min(&min).max(&max)).into_target()
            }
        };
        flux.write_by_name(state.held(), &value, &state.field).map(Handle::new).map_err(|cause| cause.to_string())
    }
}
