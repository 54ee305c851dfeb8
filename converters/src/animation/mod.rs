//! Clips as gradient drivers, which play for every user and are saved with the world.
//!
//! One clock runs through a timeline on which the clips lie side by side. Each animated field has one driver that
//! holds its keys for all of them, since a field accepts only one.

mod budget;
mod clock;
mod drivers;
mod field;
mod materials;
mod nodes;
mod sampling;
pub mod selection;
mod thinning;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::Vec4;
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, Precedence, Rank, Stage, register_component_converter,
};
use resobridge_scene::animation::{Animation, Clip, Curve, Interpolation, Target, Track};
use resobridge_scene::{Diagnostic, NodeId};

pub use self::budget::{MAX_POINTS, fit};
pub use self::clock::{Lane, duration};
pub use self::drivers::{binding as gradient_driver, declare as declare_driver, drivers_by_field};
use self::field::Tracks;
pub use self::field::{Field, Kind as FieldKind};

const LOSSES_NAMED: usize = 20;

/// Plays the chosen clips of an [`Animation`].
struct AnimationConverter;

register_component_converter!(AnimationConverter, Rank::BuiltIn);

impl ComponentConverter for AnimationConverter {
    type Source = Animation;

    fn name(&self) -> &str {
        "animation"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn precedence(&self) -> Option<Precedence> {
        Some(Precedence::Background)
    }

    fn convert(&self, animation: &Animation, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let clips = selection::choose(animation, context);
        let mut losses: Vec<String> = clips.iter().flat_map(|clip| clip.losses.clone()).collect();
        let courses = fields(&clips, context, &mut losses).into_iter().map(|field| (field, clips.clone())).collect();
        let fitted = fit(courses, MAX_POINTS).map_err(|_| {
            ConvertError::new(format!(
                "the clips need over {MAX_POINTS} points, which is the limit (choose fewer with --clip)"
            ))
        })?;
        let mut progress_fields = Vec::new();
        for (field, gradient) in fitted.gradients {
            if context.declared(field.owner, &field.key).is_some() {
                losses.push(format!("{:?}, which another animation already moves", context.path_of(field.owner)));
                continue;
            }
            progress_fields.push(drivers::declare(&field, &gradient, context));
        }
        if !progress_fields.is_empty() {
            clock::declare(&clips, &progress_fields, context);
        }
        report(losses, context);
        fitted.cost.report(context);
        Ok(())
    }
}

/// The engine fields that the clips change.
pub fn fields<'a>(clips: &[&'a Clip], context: &mut Context<'_>, losses: &mut Vec<String>) -> Vec<Field<'a>> {
    let mut nodes: BTreeMap<NodeId, Tracks<'a, _>> = BTreeMap::new();
    let mut materials = Vec::new();
    let mut material_indices = HashMap::new();
    for (index, clip) in clips.iter().enumerate() {
        for track in &clip.tracks {
            match &track.target {
                Target::Node(node, property) => {
                    nodes.entry(*node).or_insert_with(|| Tracks::new(clips.len())).insert(property, index, track);
                }
                Target::Material(material, property) => {
                    let known = *material_indices.entry(Arc::as_ptr(material)).or_insert_with(|| {
                        materials.push((material, Tracks::new(clips.len())));
                        materials.len() - 1
                    });
                    materials[known].1.insert(property, index, track);
                }
                other => losses.push(format!("{other:?}")),
            }
        }
    }
    let mut fields = nodes::fields(&mut nodes, context);
    for (node, tracks) in &nodes {
        losses.extend(tracks.unused().map(|property| format!("{property:?} of {:?}", context.path_of(*node))));
    }
    fields.extend(materials::fields(&mut materials, context, losses));
    fields
}

/// The engine fields that these targets stand for, each with the value that the targets' values give it.
pub fn fields_of(values: &[(Target, Vec4)], context: &mut Context<'_>) -> Vec<(Field<'static>, Vec4)> {
    let track = |(target, value): &(Target, Vec4)| {
        Some(Track::new(target.clone(), Curve::new(Interpolation::Step, vec![0.0], vec![*value]).ok()?))
    };
    let pose = Clip::new("", values.iter().filter_map(track).collect());
    let settled = |field: Field<'_>| {
        let (value, inputs) = (field.value_at(0, 0.0), vec![vec![None]; field.inputs.len()]);
        let Field { owner, key, member, kind, tolerance, formula, .. } = field;
        (Field { owner, key, member, kind, tolerance, inputs, formula }, value)
    };
    fields(&[&pose], context, &mut Vec::new()).into_iter().map(settled).collect()
}

pub fn report(mut losses: Vec<String>, context: &mut Context<'_>) {
    losses.sort();
    losses.dedup();
    if !losses.is_empty() {
        let others = losses.len().saturating_sub(LOSSES_NAMED);
        losses.truncate(LOSSES_NAMED);
        losses.extend((others > 0).then(|| format!("and {others} more")));
        let message = format!("these cannot be animated, and stay at rest: {}", losses.join(", "));
        context.report(Diagnostic::warning("animation-loss", message));
    }
}
