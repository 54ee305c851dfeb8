//! Blinking, and eyes that look around by blendshapes. Eye bones are the engine's to turn.

use resobridge_bindings::engine::{EyeLinearDriver, EyeLinearDriverEye, EyeSide};
use resobridge_bindings::{Handle, Null};
use resobridge_bridge::Context;
use resobridge_scene::avatar::{Avatar, Blink, Gaze};

use super::references::References;
use super::shapes::{Face, by_shape};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Look {
    Up,
    Down,
    Left,
    Right,
}

/// The driver exists even without shapes, because it is given its `EyeManager` only once.
pub fn declare(
    avatar: &Avatar,
    references: &References,
    face: &mut Face,
    context: &mut Context<'_>,
) -> Handle<EyeLinearDriver> {
    let mut eyes = blinks(&avatar.blink, face, context);
    let Gaze { up, down, left, right, .. } = &avatar.gaze;
    let looks = [(Look::Up, up), (Look::Down, down), (Look::Left, left), (Look::Right, right)];
    for (id, weights) in by_shape(looks.into_iter()) {
        for (look, weight) in weights {
            let Some(shape) = face.take(id, "gaze", context) else { continue };
            let eye = idle_eye(EyeSide::Combined).projection_plane_point(&references.view);
            let eye = eye.look_multiply(weight).look_power(1.0);
            eyes.push(match look {
                Look::Up => eye.look_up(shape.field),
                Look::Down => eye.look_down(shape.field),
                Look::Left => eye.look_left(shape.field),
                Look::Right => eye.look_right(shape.field),
            });
        }
    }
    face.add_driver("avatar/eyes", EyeLinearDriver::new().eyes(eyes), context)
}

fn blinks(blink: &Blink, face: &mut Face, context: &mut Context<'_>) -> Vec<EyeLinearDriverEye> {
    const SIDES: [EyeSide; 3] = [EyeSide::Combined, EyeSide::Left, EyeSide::Right];
    let can_wink = !blink.left.is_empty() && !blink.right.is_empty();
    let poses = if can_wink || blink.both.is_empty() {
        vec![(1, &blink.left), (2, &blink.right)]
    } else {
        vec![(0, &blink.both)]
    };
    let eyes = by_shape(poses.into_iter()).into_iter().filter_map(|(id, weights)| {
        let (shape, (&side, &closed)) = (face.take(id, "blinking", context)?, weights.first_key_value()?);
        let eye = idle_eye(if weights.len() > 1 { EyeSide::Combined } else { SIDES[side] });
        let eye = eye.min_input_closeness(0.0).max_input_closeness(1.0);
        Some(eye.open_close_target(shape.field).open_state(shape.rest).closed_state(closed))
    });
    eyes.collect()
}

/// An element's members are written by position, so each one says what it does not drive.
fn idle_eye(side: EyeSide) -> EyeLinearDriverEye {
    release(EyeLinearDriverEye::new().side(side))
}

pub fn release(eye: EyeLinearDriverEye) -> EyeLinearDriverEye {
    eye.open_close_target(Null).look_up(Null).look_down(Null).look_left(Null).look_right(Null)
}
