//! Starting and stopping animations. Only that is written: each user works out from the clock where a clip stands.

use resobridge_scene::NodeId;
use resobridge_scene::animation::{Animation, Clip};
use resobridge_scene::behaviour::program::{Constant, ExpressionId, Kind, Playhead, Step, StepId, VariableId};

use super::draft::{Draft, NOTHING};
use super::formula::formula;
use super::reader::Reader;
use crate::gltf::Result;

/// An end time that is this share of a clip past its last key still means that key, and not the next round's first.
const ROUNDING: f32 = 1e-5;

/// One clip's variables. Times are on the endless timeline on which the clip repeats.
#[derive(Clone, Copy)]
struct Player {
    from: VariableId,
    to: VariableId,
    /// Negative when it plays backwards, and 0 when it stands still.
    speed: VariableId,
    began: VariableId,
    /// Goes up whenever the end that was awaited no longer counts.
    changes: VariableId,
    precedence: VariableId,
}

impl Player {
    fn of(d: &mut Draft, clip: usize) -> Self {
        let mut variable = |part: &str, kind| d.blank(&format!("clip {clip}: {part}"), kind);
        let [from, to, speed, began] = ["from", "to", "speed", "began"].map(|part| variable(part, Kind::Float));
        Self {
            from,
            to,
            speed,
            began,
            changes: variable("changes", Kind::Int),
            precedence: variable("precedence", Kind::Int),
        }
    }

    fn position(self, d: &mut Draft) -> ExpressionId {
        let [from, to, speed, began] = [self.from, self.to, self.speed, self.began].map(|variable| d.get(variable));
        let unbounded = formula!(d, Add(from, Multiply(speed, { d.seconds_since(began) })));
        d.clamp(unbounded, from, to)
    }

    fn position_in_clip(self, d: &mut Draft, duration: f32) -> ExpressionId {
        if duration <= 0.0 {
            return d.float(0.0);
        }
        let position = self.position(d);
        let rounds = formula!(d, Divide(position, duration));
        let whole =
            formula!(d, Select(Less(0.0, rounds), Max(Ceil(Subtract(rounds, { 1.0 + ROUNDING })), 0.0), Floor(rounds)));
        formula!(d, Multiply(Min(Subtract(rounds, whole), 1.0), duration))
    }

    fn is_playing(self, d: &mut Draft) -> ExpressionId {
        formula!(d, Less(0.0, Abs({ d.get(self.speed) })))
    }

    fn halt_at(self, d: &mut Draft, position: ExpressionId) -> StepId {
        let steps = [
            d.assign(self.from, position),
            d.assign_constant(self.speed, Constant::Float(0.0)),
            d.increase(self.changes, 1),
        ];
        d.sequence(steps)
    }

    /// Plays from now on, and runs `done` on reaching the end, if there is one.
    fn run(self, d: &mut Draft, done: StepId) -> StepId {
        let [from, to, speed, changes] = [self.from, self.to, self.speed, self.changes].map(|variable| d.get(variable));
        let (seconds, now) = (formula!(d, Abs(Divide(Subtract(to, from), speed))), d.time());
        let then = [self.halt_at(d, to), done];
        let then = d.sequence(then);
        let (ends, wait) = (d.is_finite(to), d.step(Step::Wait { seconds, unless_changed: Some(changes), then }));
        let steps = [d.assign(self.began, now), d.increase(self.changes, 1), d.branch(ends, wait, NOTHING)];
        d.sequence(steps)
    }
}

impl<'a> Reader<'a, '_> {
    fn clips(&self) -> Result<&'a [Clip]> {
        match self.import.scene[NodeId::ROOT].component::<Animation>() {
            Some(animation) => Ok(&animation.clips),
            None if self.import.document.animations.is_empty() => Ok(&[]),
            None => Err("the animations cannot be read".into()),
        }
    }

    pub(super) fn control_clip(&mut self, node: usize) -> Result<StepId> {
        let (index, mut step) = (self.input_of(node, "animation", Kind::Int)?, self.flow(node, "err")?);
        for (is_chosen, clip) in self.choices(index, self.clips()?.len())? {
            let player = Player::of(&mut self.draft, clip);
            let then = match self.operations[node] {
                "animation/start" => {
                    self.uses.started_clips.insert(clip);
                    self.start_clip(node, player)?
                }
                "animation/stopAt" => self.stop_clip_later(node, player)?,
                _ => {
                    let position = player.position(&mut self.draft);
                    let halt = player.halt_at(&mut self.draft, position);
                    self.then_out(node, halt)?
                }
            };
            step = self.draft.branch(is_chosen, then, step);
        }
        Ok(step)
    }

    fn start_clip(&mut self, node: usize, player: Player) -> Result<StepId> {
        let [from, to, speed] =
            self.inputs(node, ["startTime", "endTime", "speed"].map(|socket| (socket, Kind::Float)))?;
        let (done, d) = (self.flow(node, "done")?, &mut self.draft);
        let signed = formula!(d, Select(Less(to, from), Subtract(0.0, speed), speed));
        let starts = d.blank("clips started so far", Kind::Int);
        let latest = d.get(starts);
        let steps = [
            d.assign_together(&[(player.from, from), (player.to, to), (player.speed, signed)]),
            d.increase(starts, 1),
            d.assign(player.precedence, latest),
            player.run(d, done),
        ];
        let conditions =
            [d.is_finite(from), formula!(d, Not(IsNaN(to))), d.is_finite(speed), formula!(d, Less(0.0, speed))];
        let (is_valid, step) = (d.all(conditions), d.sequence(steps));
        self.if_valid(node, is_valid, step)
    }

    /// A stop time that does not lie between the start and the end has no effect.
    fn stop_clip_later(&mut self, node: usize, player: Player) -> Result<StepId> {
        let stop = self.input_of(node, "stopTime", Kind::Float)?;
        let (done, d) = (self.flow(node, "done")?, &mut self.draft);
        let (from, to, position) = (d.get(player.from), d.get(player.to), player.position(d));
        let (nearest, resume_at) = (d.clamp(stop, from, to), d.clamp(position, from, stop));
        let applies = formula!(d, And({ player.is_playing(d) }, And(Equal(nearest, stop), Not(Equal(stop, to)))));
        let steps = [d.assign_together(&[(player.from, resume_at), (player.to, stop)]), player.run(d, done)];
        let shorten = d.sequence(steps);
        let (is_valid, step) = (formula!(d, Not(IsNaN(stop))), d.branch(applies, shorten, NOTHING));
        self.if_valid(node, is_valid, step)
    }

    pub(super) fn clip_value(&mut self, index: &str, name: &str) -> Result<Option<ExpressionId>> {
        let clips = self.clips()?;
        let Some(index) = index.parse().ok().filter(|&index: &usize| index < clips.len()) else { return Ok(None) };
        let (clip, d) = (&clips[index], &mut self.draft);
        Ok(Some(match name {
            "maxTime" => d.float(clip.duration),
            "minTime" => {
                let starts = clip.tracks.iter().filter_map(|track| track.curve.times().first().copied());
                d.float(starts.fold(clip.duration, f32::min))
            }
            "isPlaying" => Player::of(d, index).is_playing(d),
            "playhead" => Player::of(d, index).position_in_clip(d, clip.duration),
            "virtualPlayhead" => Player::of(d, index).position(d),
            _ => return Err(format!("an animation's {name:?} is not supported")),
        }))
    }

    pub(super) fn add_playheads(&mut self) {
        let clips = self.clips().unwrap_or_default();
        for &clip in &self.uses.started_clips {
            let player = Player::of(&mut self.draft, clip);
            let seconds = player.position_in_clip(&mut self.draft, clips[clip].duration);
            let precedence = self.draft.get(player.precedence);
            self.draft.program.playheads.push(Playhead { clip, seconds, precedence });
        }
    }
}
