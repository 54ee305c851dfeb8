//! Trying avatars out without wearing them. Bones are turned for one user, so whatever follows a bone does so here too,
//! and nothing is written.

use glam::{Quat, Vec3};
use serde::Deserialize;

use super::{Frame, Reader, UserId};
use crate::world::{Key, ROOT, World};

/// What every avatar in the world is made to do.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Figure {
    pub pose: TestPose,
    /// The engine's name for the sound that is spoken.
    pub viseme: Option<String>,
    /// How far the left and the right eye are closed, from 0 to 1.
    pub blink: [f32; 2],
    /// How far it looks to its right and up, from -1 to 1.
    pub gaze: [f32; 2],
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum TestPose {
    #[default]
    Rest,
    ArmsUp,
    ArmsDown,
    Sitting,
    Stride,
    Twist,
}

/// Directions are in the avatar's own axes: to its right, up and forward.
enum Step {
    /// Points a bone, as seen from the next one along its limb.
    Aim([String; 2], Vec3),
    /// Turns a bone about an axis by some degrees.
    Turn(&'static str, Vec3, f32),
}

const ARM: [&str; 3] = ["UpperArm", "LowerArm", "Hand"];
const LEG: [&str; 3] = ["UpperLeg", "LowerLeg", "Foot"];

/// The directions of a limb's two bones are given for the right side, and are mirrored for the left.
fn limb(side: &str, bones: [&str; 3], directions: [[f32; 3]; 2]) -> Vec<Step> {
    let mirror = Vec3::new(if side == "Left" { -1.0 } else { 1.0 }, 1.0, 1.0);
    let aim = |at: usize| {
        Step::Aim([at, at + 1].map(|at| format!("{side}{}", bones[at])), mirror * Vec3::from(directions[at]))
    };
    vec![aim(0), aim(1)]
}

impl TestPose {
    /// A bone comes before those below it.
    fn steps(self) -> Vec<Step> {
        let both =
            |bones, directions| ["Left", "Right"].into_iter().flat_map(move |side| limb(side, bones, directions));
        let hanging = both(ARM, [[0.25, -1.0, 0.0], [0.15, -1.0, 0.2]]);
        match self {
            Self::Rest => Vec::new(),
            Self::ArmsUp => both(ARM, [[0.7, 1.0, 0.1], [0.2, 1.0, 0.1]]).collect(),
            Self::ArmsDown => hanging.collect(),
            Self::Sitting => both(LEG, [[0.15, 0.0, 1.0], [0.0, -1.0, 0.0]])
                .chain(both(ARM, [[0.25, -1.0, 0.1], [0.0, -0.3, 1.0]]))
                .collect(),
            Self::Stride => [
                limb("Left", LEG, [[0.05, -1.0, 0.7], [0.0, -1.0, 0.1]]),
                limb("Right", LEG, [[0.05, -1.0, -0.3], [0.0, -0.7, -1.0]]),
                limb("Left", ARM, [[0.3, -1.0, -0.6], [0.1, -1.0, 0.2]]),
                limb("Right", ARM, [[0.3, -1.0, 0.5], [0.0, 0.2, 1.0]]),
            ]
            .into_iter()
            .flatten()
            .collect(),
            Self::Twist => hanging
                .chain([
                    Step::Turn("Spine", Vec3::X, 20.0),
                    Step::Turn("Spine", Vec3::Y, 35.0),
                    Step::Turn("Head", Vec3::Y, 35.0),
                ])
                .collect(),
        }
    }
}

impl World {
    pub(crate) fn try_figure(&mut self, user: UserId, figure: Figure) {
        self.user_mut(user).turns.clear();
        let frame = self.frame(user);
        let rigs = frame.at(ROOT).walk().flat_map(Reader::components).filter(|own| own.type_name() == "BipedRig");
        let rigs: Vec<_> = rigs.filter_map(|rig| Some((rig.key, facing(rig)?))).collect();
        for (rig, facing) in rigs {
            for (pivot, turn) in eye_turns(self.frame(user).at(rig), facing, figure.gaze) {
                self.add_turn(user, pivot, turn);
            }
            for step in figure.pose.steps() {
                if let Some((bone, turn)) = step.turn(&self.frame(user), rig, facing) {
                    self.add_turn(user, bone, turn);
                }
            }
        }
        self.user_mut(user).figure = Some(figure);
    }

    fn add_turn(&mut self, user: UserId, slot: Key, turn: Quat) {
        let Ok(rotation) = self.touch_named(slot, "rotation") else { return };
        self.session.written.insert(rotation);
        *self.user_mut(user).turns.entry(rotation).or_default() *= turn;
    }
}

fn bone<'a>(rig: Reader<'a>, name: &str) -> Option<Reader<'a>> {
    rig.member("Bones")?.target(name)
}

/// From the avatar's axes to the world's, by its shoulders.
fn facing(rig: Reader<'_>) -> Option<Quat> {
    let right = bone(rig, "RightUpperArm")?.global_position() - bone(rig, "LeftUpperArm")?.global_position();
    super::space::look_rotation(right.cross(Vec3::Y), Vec3::Y)
}

/// The turn in a slot's own space that takes one of the world's directions to another.
fn local_arc(slot: Reader<'_>, directions: [Vec3; 2]) -> Option<(Key, Quat)> {
    let local_from_global = slot.global_matrix().inverse();
    let [from, to] = directions.map(|direction| local_from_global.transform_vector3(direction).try_normalize());
    Some((slot.key, Quat::from_rotation_arc(from?, to?)))
}

impl Step {
    fn turn(&self, frame: &Frame<'_>, rig: Key, facing: Quat) -> Option<(Key, Quat)> {
        let rig = frame.at(rig);
        match self {
            Self::Aim([own, next], direction) => {
                let (own, next) = (bone(rig, own)?, bone(rig, next)?);
                local_arc(own, [next.global_position() - own.global_position(), facing * *direction])
            }
            Self::Turn(own, axis, degrees) => {
                let turned = Quat::from_axis_angle(*axis, degrees.to_radians()) * Vec3::Z;
                local_arc(bone(rig, own)?, [facing * Vec3::Z, facing * turned])
            }
        }
    }
}

fn eye_turns(rig: Reader<'_>, facing: Quat, [right, up]: [f32; 2]) -> Vec<(Key, Quat)> {
    let swing = Vec3::new(-up, right, 0.0).clamp_length_max(1.0);
    let drivers =
        rig.walk().flat_map(Reader::components).filter(|own| own.type_name() == "EyeRotationDriver" && own.runs());
    let turns = drivers.flat_map(|driver| {
        let sight = Quat::from_scaled_axis(swing * driver.get::<f32>("MaxSwing").to_radians()) * Vec3::Z;
        let pivots = driver.list("Eyes").into_iter().filter_map(|eye| eye.target("Root"));
        pivots.filter_map(move |pivot| local_arc(pivot, [facing * Vec3::Z, facing * sight]))
    });
    turns.collect()
}
