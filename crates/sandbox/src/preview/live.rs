//! The running world, which the page sees and clicks as its host. `web/live.js` has the types.

use glam::Vec3;
use serde_json::{Value, json};

use super::snapshot;
use crate::engine::Shared;
use crate::world::HOST;

/// The finite numbers, joined by commas, that a query gives for a name.
fn numbers<const N: usize>(query: &str, name: &str) -> Option<[f64; N]> {
    let given = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    let numbers = given.split(',').map(|number| number.parse().ok().filter(|number: &f64| number.is_finite()));
    numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn point(query: &str, name: &str) -> Option<Vec3> {
    numbers(query, name).map(|parts| glam::DVec3::from(parts).as_vec3())
}

fn time(query: &str) -> Option<f64> {
    numbers(query, "time").map(|[seconds]| seconds)
}

/// The members that change without a new revision: now or at `time`, for someone who looks from `eye`.
pub(super) fn frame(shared: &Shared, query: &str) -> Value {
    shared.update(|engine| {
        engine.catch_up();
        let world = &mut engine.world;
        world.settle();
        let seconds = time(query).unwrap_or(world.seconds());
        let members: Value =
            world.moving_members((seconds, point(query, "eye")), |all| all.into_iter().map(snapshot::member).collect());
        json!({ "seconds": seconds, "members": members, "isLive": world.is_live() })
    })
}

/// Clicks what lies along the ray from `eye` in `direction`, and says what that did to the user.
pub(crate) fn click(shared: &Shared, query: &str) -> Option<Value> {
    let ray = [point(query, "eye")?, point(query, "direction")?];
    Some(shared.play(|world| {
        let Some(slot) = world.slot_along(HOST, time(query).unwrap_or(world.seconds()), ray) else { return json!({}) };
        // The page has no key to jump with. A seat that holds on says so when it is clicked.
        let _ = world.jump(HOST);
        let (links, (before, _)) = (world.opened_links(HOST).len(), world.whereabouts(HOST));
        let refusal = world.click(HOST, slot).err().map(|error| error.to_string());
        let (after, _) = world.whereabouts(HOST);
        json!({
            "refusal": refusal,
            "link": world.opened_links(HOST).get(links),
            "seat": world.seat(HOST),
            "movedTo": (after != before).then_some(after.to_array()),
        })
    }))
}
