//! The clips that a program plays.
//!
//! Fields are grouped by the clips that change them. A group has a timeline with a lane for the rest pose and one for
//! each of those clips, and the graph drives the position on it. So clips that share nothing play side by side.

use std::collections::{BTreeMap, BTreeSet};

use resobridge_bindings::engine::ValueMultiDriver;
use resobridge_bindings::{Handle, Target};
use resobridge_scene::animation::{Animation, Clip};
use resobridge_scene::behaviour::program::{Constant, Step};

use super::graph::Graph;
use super::{Result, left_out, places};
use crate::animation::{self, Field, Lane, MAX_POINTS};

impl Graph<'_, '_, '_> {
    pub fn add_clips(&mut self) -> Result<()> {
        let context = self.flux.context();
        let all = context.node().component::<Animation>().map_or(&[][..], |animation| &animation.clips);
        let clips: Option<Vec<&Clip>> = self.program.playheads.iter().map(|playhead| all.get(playhead.clip)).collect();
        let clips = clips.ok_or_else(|| left_out("a clip that it plays is missing"))?;
        let mut losses: Vec<String> = clips.iter().flat_map(|clip| clip.losses.clone()).collect();
        let (fields, at_rest) = (animation::fields(&clips, context, &mut losses), Clip::new("", Vec::new()));
        let (mut courses, mut clips_of) = (Vec::new(), BTreeMap::new());
        for field in fields {
            let own: Vec<usize> = (0..clips.len()).filter(|&clip| field.tracks(clip).next().is_some()).collect();
            let lanes: Vec<&Clip> = [&at_rest].into_iter().chain(own.iter().map(|&clip| clips[clip])).collect();
            let inputs =
                field.inputs.iter().map(|all| [None].into_iter().chain(own.iter().map(|&clip| all[clip])).collect());
            let field = Field { inputs: inputs.collect(), key: format!("program/{}", field.key), ..field };
            clips_of.insert((field.owner, field.key.clone()), own);
            courses.push((field, lanes));
        }
        let fitted = animation::fit(courses, MAX_POINTS)
            .map_err(|_| left_out(format!("its clips need over {MAX_POINTS} points, which is the limit")))?;
        let (mut groups, mut driven) = (BTreeMap::<Vec<usize>, Vec<_>>::new(), BTreeSet::new());
        for (field, gradient) in fitted.gradients {
            let own = clips_of[&(field.owner, field.key.clone())].clone();
            groups.entry(own).or_default().push(animation::declare_driver(&field, &gradient, context));
            driven.insert(field.member.into_target());
        }
        animation::report(losses, context);
        fitted.cost.report(context);
        self.check_not_written(&driven)?;
        for (own, progress_fields) in groups {
            let fan_out = self.flux.add(ValueMultiDriver::<f32>::new().drives(&progress_fields));
            let progress: Handle = fan_out.member(ValueMultiDriver::<f32>::VALUE).cast_unchecked();
            let position = self.position(&own, &clips)?;
            self.drive("float", progress.target(), &position)?;
        }
        Ok(())
    }

    /// A field that is driven cannot be written.
    fn check_not_written(&mut self, driven: &BTreeSet<Target>) -> Result<()> {
        for step in &self.program.steps {
            if let Step::Set(place, _) = step
                && self.places[place.0].iter().any(|written| driven.contains(&written.field))
            {
                let name = places::name(&self.program.places[place.0], self.flux.context());
                return Err(left_out(format!("it both sets {name} and plays a clip that changes it")));
            }
        }
        Ok(())
    }

    /// Where on a group's timeline the clip with the greatest precedence stands.
    fn position(&mut self, group: &[usize], clips: &[&Clip]) -> Result<Target> {
        let (mut position, mut greatest) = (self.float(0.0)?, self.constant(Constant::Int(0))?);
        for (order, &index) in group.iter().enumerate() {
            let (playhead, lane) = (&self.program.playheads[index], Lane::of(order + 1, group.len() + 1));
            let (seconds, precedence) = (self.output(playhead.seconds)?, self.output(playhead.precedence)?);
            let per_second = (lane.position(1.0) - lane.position(0.0)) / animation::duration(clips[index]);
            let own = self.on_line(&seconds, per_second, lane.position(0.0))?;
            let wins = self.operator("ValueLessThan<int>", &greatest, &precedence)?;
            position = self.select("float", [&wins, &own, &position])?;
            if order + 1 < group.len() {
                greatest = self.operator("ValueMax<int>", &greatest, &precedence)?;
            }
        }
        Ok(position)
    }
}
