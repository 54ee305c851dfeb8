//! What the page does in the world, as its host. `web/sandbox.js` has the types.

use glam::{Quat, Vec3};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::World;
use crate::engine::{Engine, Shared};
use crate::error::{Error, Result};
use crate::world::{Aim, Figure, HOST, Key};

/// A body that is further than this from where the page left it was moved by the world.
const SAME_PLACE_METRES: f32 = 0.01;

/// Slots, components and members go by their serial numbers.
#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "camelCase")]
pub(crate) enum Action {
    /// Points a laser from the eye, and clicks.
    Click {
        eye: [f32; 3],
        direction: [f32; 3],
        seconds: Option<f64>,
    },
    Press {
        slot: usize,
    },
    Slide {
        slot: usize,
        value: f32,
    },
    /// Wears `holder`, presses `item` if there is one, and lists the ring that `opener` opens.
    Menu {
        holder: usize,
        opener: Option<usize>,
        item: Option<usize>,
    },
    Figure(Figure),
    /// Gives the host a body, turned by `heading` radians. Without a position, takes it away.
    Stand {
        position: Option<[f32; 3]>,
        #[serde(default)]
        heading: f32,
        #[serde(default)]
        radius: f32,
    },
    /// Walks through these points, of which the first is where the page last knew the body to be.
    Walk {
        path: Vec<[f32; 3]>,
    },
    Jump,
    Edit {
        owner: usize,
        name: Option<String>,
        value: Value,
    },
    /// Changes nothing.
    Origin {
        path: String,
    },
    ClearObjections,
}

/// Gives `refusal` if it could not be done.
pub(crate) fn act(shared: &Shared, action: Action) -> Value {
    let outcome = match action {
        Action::Click { eye, direction, seconds } => shared.play(|world| {
            match world.aim_along(HOST, seconds.unwrap_or(world.seconds()), [eye.into(), direction.into()]) {
                Some(Aim::Slot(slot)) => press(world, slot),
                Some(Aim::Slider(slot, value)) => world.slide(HOST, slot, value).map(done),
                None => Err(Error::failure("there is no collider or canvas to hit there")),
            }
        }),
        Action::Press { slot } => shared.play(|world| press(world, world.key_of(slot)?)),
        Action::Slide { slot, value } => shared.play(|world| world.slide(HOST, world.key_of(slot)?, value).map(done)),
        // The page lists its menu for each revision, so listing must not make one.
        Action::Menu { holder, opener, item: None } => shared.watch(|world| menu(world, holder, opener, None)),
        Action::Menu { holder, opener, item } => shared.play(|world| menu(world, holder, opener, item)),
        Action::Figure(figure) => {
            shared.play(|world| world.try_figure(HOST, figure));
            Ok(json!({}))
        }
        Action::Stand { position, heading, radius } => {
            let place = position.map(|position| (position.into(), Quat::from_rotation_y(heading)));
            shared.play(|world| world.embody(HOST, place, radius.max(0.0)));
            Ok(json!({}))
        }
        Action::Walk { path } => shared.update(|engine| walk(engine, &path)),
        Action::Jump => shared.play(|world| world.jump(HOST).map(|()| json!({ "body": body(world) }))),
        Action::Edit { owner, name, value } => {
            let outcome = shared.play(|world| world.edit_value(world.key_of(owner)?, name.as_deref(), &value));
            outcome.map(|()| json!({ "revision": shared.lock().changes }))
        }
        Action::Origin { path } => {
            let origins = shared.lock().notices.origins.clone();
            Ok(json!({ "origin": origins.map(|origins| origins(&path)) }))
        }
        Action::ClearObjections => {
            shared.update(Engine::clear_objections);
            Ok(json!({}))
        }
    };
    outcome.unwrap_or_else(|error| json!({ "refusal": error.to_string() }))
}

fn done((): ()) -> Value {
    json!({})
}

fn body(world: &World) -> Value {
    let (position, rotation) = world.whereabouts(HOST);
    let forward = rotation * Vec3::Z;
    json!({ "position": position.to_array(), "heading": forward.x.atan2(forward.z), "seat": world.seat(HOST) })
}

fn press(world: &mut World, slot: Key) -> Result<Value> {
    let (links, before) = (world.opened_links(HOST).len(), body(world));
    world.click(HOST, slot)?;
    let after = body(world);
    Ok(json!({ "link": world.opened_links(HOST).get(links), "body": (after != before).then_some(after) }))
}

fn menu(world: &mut World, holder: usize, opener: Option<usize>, item: Option<usize>) -> Result<Value> {
    world.wear(HOST, world.key_of(holder)?)?;
    let opener = opener.map(|opener| world.key_of(opener)).transpose()?;
    if let Some(item) = item {
        world.choose_item(HOST, opener, world.key_of(item)?)?;
    }
    Ok(json!({ "items": world.menu(HOST, opener)? }))
}

/// Gives the `body` if the world has put it elsewhere.
fn walk(engine: &mut Engine, path: &[[f32; 3]]) -> Result<Value> {
    engine.catch_up();
    let world = &mut engine.world;
    let members = world.members_written();
    let is_at = |world: &World, point: [f32; 3]| world.whereabouts(HOST).0.distance(point.into()) <= SAME_PLACE_METRES;
    let mut is_on_course = path.first().is_some_and(|start| is_at(world, *start));
    for point in path.iter().skip(1) {
        if !is_on_course {
            break;
        }
        world.walk_to(HOST, (*point).into())?;
        world.settle();
        is_on_course = is_at(world, *point);
    }
    let outcome = json!({ "body": (!is_on_course).then(|| body(world)) });
    engine.changes += u64::from(world.members_written() != members);
    Ok(outcome)
}
