//! The running world, which the page sees as its host. `web/live.js` has the types.

use glam::DVec3;
use serde_json::{Value, json};

use super::{numbers, snapshot};
use crate::engine::Shared;

/// The members that change without a new revision, for someone who looks from `eye`. They are as at `time`, or else
/// `shift` seconds from now.
pub(super) fn frame(shared: &Shared, query: &str) -> Value {
    shared.update(|engine| {
        engine.catch_up();
        let world = &mut engine.world;
        world.settle();
        let clock = world.seconds();
        let [shift] = numbers(query, "shift").unwrap_or_default();
        let [seconds] = numbers(query, "time").unwrap_or([clock + shift]);
        let eye = numbers(query, "eye").map(|eye| DVec3::from(eye).as_vec3());
        let members: Value =
            world.moving_members((seconds, eye), |all| all.into_iter().map(snapshot::member).collect());
        json!({ "clock": clock, "seconds": seconds, "members": members, "isLive": world.is_live() })
    })
}
