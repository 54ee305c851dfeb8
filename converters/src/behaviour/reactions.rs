//! Reactions become drivers. They are converted together, since those of any node may change the same field.

use std::collections::BTreeMap;

use resobridge_bindings::{Setting, Target};
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, Precedence, Rank, SceneRoot, Site, Stage, register_component_converter,
};
use resobridge_scene::NodeId;
use resobridge_scene::animation::Clip;
use resobridge_scene::behaviour::{Change, Reaction};

use super::changes::{self, Wardrobes};
use super::layers::{self, Governed, Layer};
use super::parts::{Bench, to};
use super::report_skipped;
use super::signals::{Signal, Weight};
use super::space::waits_for_model;
use super::states::Held;
use super::survey::{self, KnownReaction, common_ancestor};
use crate::{animation, avatar};

const NAME: &str = "reactions";
/// A clip that has played this much of its course has started.
const STARTED: f32 = 1e-4;

struct AllReactions;

/// Takes each reaction, which [`AllReactions`] converts.
struct OneReaction;

register_component_converter!(AllReactions, Rank::BuiltIn);
register_component_converter!(OneReaction, Rank::BuiltIn);

impl ComponentConverter for OneReaction {
    type Source = Reaction;

    fn name(&self) -> &str {
        NAME
    }

    fn precedence(&self) -> Option<Precedence> {
        AllReactions.precedence()
    }

    fn convert(&self, _: &Reaction, _: &mut Context<'_>) -> Result<(), ConvertError> {
        Ok(())
    }
}

impl ComponentConverter for AllReactions {
    type Source = SceneRoot;

    fn name(&self) -> &str {
        NAME
    }

    fn accepts_at(&self, _: &SceneRoot, site: Site<'_>) -> bool {
        survey::concerns(site.scene())
    }

    fn stage(&self) -> Stage {
        Stage::Final
    }

    fn precedence(&self) -> Option<Precedence> {
        Some(Precedence::Explicit)
    }

    fn convert(&self, _: &SceneRoot, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (looping, relays) = (animation::drivers_by_field(context), avatar::relays(context));
        let mut stacks = Stacks { looping, relays, ..Stacks::default() };
        for known in survey::of(context).reactions.iter().filter(|known| !known.reaction.changes.is_empty()) {
            match Control::of(known, context) {
                Ok(mut control) => stacks.add(known, &mut control, context),
                Err(cause) => report_skipped(known.node, cause, context),
            }
        }
        stacks.declare(context);
        Ok(())
    }
}

/// What says whether and how far one reaction applies. Each part is declared when a change first needs it.
struct Control {
    bench: Bench,
    when: Option<Signal>,
    by: Option<Weight>,
    seconds: Option<f32>,
    weight: Option<Weight>,
}

impl Control {
    fn of(known: &KnownReaction, context: &mut Context<'_>) -> Result<Self, String> {
        let reaction = &known.reaction;
        let signals = reaction.when.iter().map(|own| Signal::of(own, context)).collect::<Result<_, _>>()?;
        let by = reaction.by.as_ref().map(|by| Weight::of(&Held::one(by, context)?, context)).transpose()?;
        let home = survey::home_of_reaction(context.scene(), reaction, known.node);
        let bench = Bench::at(home, known.node, format!("{}/control", known.key), context);
        let seconds = reaction.seconds.filter(|seconds| seconds.is_finite()).map(|seconds| seconds.max(0.0));
        Ok(Self { when: Signal::all(signals, &bench, context), bench, by, seconds, weight: None })
    }

    fn is_gradual(&self) -> bool {
        self.by.is_some() || (self.when.is_some() && self.seconds.is_some_and(f32::is_normal))
    }

    /// `None` for a reaction that always applies.
    fn new_weight(&self, seconds: Option<f32>, bench: &Bench, context: &mut Context<'_>) -> Option<Weight> {
        let weight = match &self.when {
            Some(signal) => Weight::gated(self.by.clone(), signal, bench, context),
            None => self.by.clone()?,
        };
        Some(slowed(weight, seconds, bench, context))
    }

    fn layer(&mut self, field: &Governed, value: Setting, context: &mut Context<'_>) -> Layer {
        if self.is_gradual() && self.weight.is_none() {
            self.weight = self.new_weight(self.seconds, &self.bench, context);
        }
        match (&self.weight, &self.when) {
            (Some(weight), _) if field.can_blend() => Layer::Blend(weight.clone(), value),
            (Some(weight), _) => Layer::While(weight.reaches(0.5, &self.bench.part("half"), context), value),
            (None, Some(signal)) => Layer::While(signal.clone(), value),
            (None, None) => Layer::Always(value),
        }
    }

    /// How far into its course a clip stands, and the conditions under which it has any effect.
    fn course(&self, clip: &Clip, bench: &Bench, context: &mut Context<'_>) -> (Weight, Option<Signal>) {
        if let Some(by) = self.by.clone() {
            return (slowed(by, self.seconds, bench, context), self.when.clone());
        }
        let played = self.new_weight(self.seconds.or(Some(clip.duration)), bench, context);
        (played.unwrap_or_else(|| Weight { field: bench.holder("float", 1.0_f32, context), first: 1.0 }), None)
    }
}

fn slowed(weight: Weight, seconds: Option<f32>, bench: &Bench, context: &mut Context<'_>) -> Weight {
    match seconds.filter(|seconds| seconds.is_normal() && *seconds > 0.0) {
        Some(seconds) => weight.slowed(seconds, bench, context),
        None => weight,
    }
}

/// The layers of each field.
#[derive(Default)]
struct Stacks {
    /// In the order in which they were met, so that a sync is the same each time.
    fields: Vec<(Governed, Vec<Layer>)>,
    indices: BTreeMap<Target, usize>,
    wardrobes: Wardrobes,
    /// The drivers of looping clips, by the field that each drives.
    looping: BTreeMap<Target, Target>,
    /// What a face would give its blendshapes.
    relays: BTreeMap<Target, Target>,
    /// Of all the clips so far.
    point_count: usize,
}

impl Stacks {
    fn add(&mut self, known: &KnownReaction, control: &mut Control, context: &mut Context<'_>) {
        for (index, change) in known.reaction.changes.iter().enumerate() {
            let outcome = match change {
                Change::Clip { node, name } => survey::find_clips(context.scene(), *node, name).map(|clips| {
                    for (ordinal, (model, clip)) in clips.into_iter().enumerate() {
                        let bench = control.bench.part(format_args!("clip {index} {ordinal}"));
                        self.add_clip((model, clip), control, &bench, context);
                    }
                }),
                _ => changes::resolve(change, &mut self.wardrobes, &mut context.shared_on(known.node)).map(|values| {
                    for (mut field, value) in values {
                        if known.reaction.switches_both_ways && field.held == "bool" {
                            field.rest = (value == false.into()).into();
                        }
                        let layer = control.layer(&field, value, context);
                        self.push(field, layer, context);
                    }
                }),
            };
            if let Err(cause) = outcome
                && !change.node().is_some_and(|node| waits_for_model(node, &mut context.on(known.node)))
            {
                report_skipped(known.node, cause, context);
            }
        }
    }

    fn add_clip(
        &mut self,
        (model, clip): (NodeId, &Clip),
        control: &Control,
        bench: &Bench,
        context: &mut Context<'_>,
    ) {
        let (progress, conditions) = control.course(clip, bench, context);
        let mut losses = Vec::new();
        let fields = changes::clip_fields(clip, &mut context.shared_on(model), &mut losses);
        let courses = fields.into_iter().map(|field| (field, vec![clip])).collect();
        let Ok(fitted) = animation::fit(courses, animation::MAX_POINTS - self.point_count) else {
            losses.push(format!("{:?}, which is past {} points", clip.name, animation::MAX_POINTS));
            return animation::report(losses, &mut context.shared_on(model));
        };
        for (field, gradient) in fitted.gradients {
            let member = field.member.target();
            // Until it starts, a clip leaves the field to whatever else has it.
            let is_shared = self.indices.contains_key(member)
                || self.looping.contains_key(member)
                || self.relays.contains_key(member);
            let started = || is_shared.then(|| progress.reaches(STARTED, &bench.part("started"), context));
            let gate = conditions.clone().or_else(started);
            let points =
                gradient.points.iter().map(|&(position, value)| (position, field.kind.setting(value))).collect();
            let layer = Layer::Course { points, is_stepped: gradient.is_stepped, progress: progress.clone(), gate };
            self.push(changes::governed(&field, context), layer, context);
        }
        self.point_count += fitted.cost.points;
        animation::report(losses, &mut context.shared_on(model));
        fitted.cost.report(&mut context.shared_on(model));
    }

    fn push(&mut self, field: Governed, layer: Layer, context: &Context<'_>) {
        let (home, count) = (field.home, self.fields.len());
        let index = *self.indices.entry(field.member.clone()).or_insert(count);
        if index == count {
            self.fields.push((field, Vec::new()));
        }
        let (known, layers) = &mut self.fields[index];
        known.home = common_ancestor(context.scene(), known.home, home);
        layers.push(layer);
    }

    fn declare(self, context: &mut Context<'_>) {
        self.wardrobes.declare(context);
        let mut namesakes = BTreeMap::<(NodeId, String), usize>::new();
        for (mut field, layers) in self.fields {
            let count = namesakes.entry((field.owner, field.key.clone())).and_modify(|count| *count += 1).or_default();
            field.key = format!("{} {count}", field.key);
            let below = layers::declare(&field, layers, context);
            if let Some((relay, below)) = self.relays.get(&field.member).zip(below.as_ref()) {
                let bench = Bench::at(field.home, field.owner, format!("governed/{}", field.key), context);
                bench.copy("face", "float", (relay, below), context);
            } else if let Some(driver) = self.looping.get(&field.member) {
                context.amend(driver, "Target", below.as_ref().map_or(Setting::Reference(None), to));
            }
        }
    }
}
