//! Drives, and the drivers that animations are made of.

use std::time::{Duration, Instant};

use glam::{Quat, Vec2, Vec3};
use resobridge_bindings::engine::{
    Panner1D, PbsMetallic, SkinnedMeshRenderer, ValueCopy, ValueField, ValueGradientDriver, ValueMultiDriver,
    ValueMultiplexer,
};
use resobridge_bindings::{EngineType, FieldValue};
use resobridge_link::{ColorX, Member, Operation, Value};

use super::Probe;
use crate::bench::Bench;
use crate::finding::{Doubt, Finding, Result, ensure};
use crate::requests::{add, add_slot, list, null, points, reference, remove, update, value_of, with_id};

/// A driver acts within a frame or two, and each read takes one. Both of these must pass before it counts as idle.
const WAIT: Duration = Duration::from_millis(400);
const READS: usize = 10;
const PAUSE: Duration = Duration::from_millis(40);

const TOLERANCE: f32 = 1e-3;

pub(super) const PROBES: &[Probe] = &[
    Probe::new(
        "drives-accepted",
        "a gradient driver takes each kind of field that is animated",
        "animation of the fields named",
        |bench| Box::pin(accepted(bench)),
    ),
    Probe::new(
        "drives-released",
        "a field can be driven again once its drive is cleared or removed",
        "editing an animation, and correcting an avatar's face",
        |bench| Box::pin(released(bench)),
    ),
    Probe::new(
        "drives-advance",
        "a clock, a multi-driver and a gradient together keep a slot moving",
        "all animation",
        |bench| Box::pin(advance(bench)),
    ),
    Probe::new(
        "clock",
        "a Panner1D gives its phase modulo its repeat, plus its offset",
        "which part of an animation plays, and choosing among clips",
        |bench| Box::pin(clock(bench)),
    ),
    Probe::new(
        "gradients",
        "a gradient blends numbers and rotations, or holds its last point if told not to",
        "the motion between an animation's keys",
        |bench| Box::pin(gradients(bench)),
    ),
    Probe::new("clip-switch", "a copied index picks a multiplexer's value", "switching clips in the world", |bench| {
        Box::pin(clip_switch(bench))
    }),
];

fn gradient<T>(bench: &Bench<'_>, id: &str, target: &str, [from, to]: [T; 2]) -> Operation
where
    T: EngineType + FieldValue + Into<Member>,
{
    let held =
        [("Interpolate", true.into()), ("Points", points([(0.0, from), (1.0, to)])), ("Target", reference(target))];
    add::<ValueGradientDriver<T>>(&bench.slot, id, held)
}

/// Adds a field that holds `start`, under the ID `member`.
fn field<T: EngineType + Into<Member>>(bench: &Bench<'_>, [id, member]: &[String; 2], start: T) -> Operation {
    add::<ValueField<T>>(&bench.slot, id, [("Value", start.into().with_id(member))])
}

async fn accepted(bench: &Bench<'_>) -> Finding {
    let [slot, material, renderer] = bench.ids();
    let fields @ [position, rotation, scale, active, colour, offset, weight] = &bench.ids();
    let drivers: [String; 7] = bench.ids();
    let (white, mut sent) = (ColorX::linear(1.0, 1.0, 1.0, 1.0), bench.child(&slot));
    (sent.position, sent.rotation) = (with_id(position, Vec3::ZERO), with_id(rotation, Quat::IDENTITY));
    (sent.scale, sent.is_active) = (with_id(scale, Vec3::ONE), with_id(active, true));
    let looks = [
        ("AlbedoColor", Member::from(white).with_id(colour)),
        ("TextureOffset", Member::from(Vec2::ZERO).with_id(offset)),
    ];
    let weights = [("BlendShapeWeights", list([Member::from(0_f32).with_id(weight)]))];
    let operations = [
        add_slot(sent),
        add::<PbsMetallic>(&slot, &material, looks),
        add::<SkinnedMeshRenderer>(&slot, &renderer, weights),
        gradient(bench, &drivers[0], position, [Vec3::ZERO; 2]),
        gradient(bench, &drivers[1], rotation, [Quat::IDENTITY; 2]),
        gradient(bench, &drivers[2], scale, [Vec3::ONE; 2]),
        gradient(bench, &drivers[3], active, [true; 2]),
        gradient(bench, &drivers[4], colour, [white; 2]),
        gradient(bench, &drivers[5], offset, [Vec2::ZERO; 2]),
        gradient(bench, &drivers[6], weight, [0_f32; 2]),
    ];
    bench.write(operations).await?;
    let names = ["position", "rotation", "scale", "visibility", "material colour", "texture offset", "blendshape"];
    let mut refused = Vec::new();
    for ((driver, field), name) in drivers.iter().zip(fields).zip(names) {
        let held = bench.read(driver).await?;
        refused.extend(held.get("Target").is_none_or(|own| own.content != reference(field).content).then_some(name));
    }
    ensure!(refused.is_empty(), "no drive held on: {}", refused.join(", "));
    Ok(names.join(", "))
}

async fn released(bench: &Bench<'_>) -> Finding {
    let (driven, [first, second, third]) = (bench.ids(), bench.ids());
    let drive = |id| gradient(bench, id, &driven[1], [0_f32; 2]);
    let target = || [("Target", reference(&driven[1]))];
    bench.write([field(bench, &driven, 0_f32), drive(&first)]).await?;
    bench.write([update(&first, [("Target", null())]), drive(&second)]).await?;
    bench.expect(&second, target(), "a cleared drive kept its field").await?;
    bench.write([remove(&second), drive(&third)]).await?;
    bench.expect(&third, target(), "a removed driver kept its field").await?;
    Ok("another driver took the field in the same batch, both times".into())
}

/// Reads until `is_done`, or until the world has had its time. Gives the last value.
pub(super) async fn watch<T>(read: impl AsyncFn() -> Result<T>, mut is_done: impl FnMut(&T) -> bool) -> Result<T> {
    let (started, mut reads) = (Instant::now(), 0);
    loop {
        let value = read().await?;
        reads += 1;
        if is_done(&value) || reads >= READS && started.elapsed() >= WAIT {
            return Ok(value);
        }
        tokio::time::sleep(PAUSE).await;
    }
}

/// What a field that started as `start` is driven to.
async fn outcome<T>(bench: &Bench<'_>, [id, _]: &[String; 2], start: T, is_right: impl Fn(T) -> bool) -> Result<T>
where
    T: for<'a> TryFrom<&'a Value> + PartialEq + Copy,
{
    let read = async || Ok(value_of::<T>(&bench.read(id).await?, "Value"));
    let value = watch(read, |value| value.is_some_and(&is_right)).await?;
    value.filter(|value| *value != start).ok_or_else(|| Doubt::NotObserved("the driver never wrote its field".into()))
}

async fn expect_number(bench: &Bench<'_>, field: &[String; 2], what: &str, expected: f32) -> Result<()> {
    let is_right = |value: f32| (value - expected).abs() < TOLERANCE;
    let value = outcome(bench, field, -1.0, is_right).await?;
    ensure!(is_right(value), "{what} gave {value}, not {expected}");
    Ok(())
}

fn panner(bench: &Bench<'_>, target: &str, [speed, phase, repeat, offset]: [f32; 4]) -> Operation {
    let numbers = [("_speed", speed), ("_preOffset", phase), ("_repeat", repeat), ("_offset", offset)];
    let rest = [("PingPong", false.into()), ("_target", reference(target))];
    let held = numbers.map(|(name, number)| (name, number.into())).into_iter().chain(rest);
    add::<Panner1D>(&bench.slot, &bench.workspace.next_id(), held)
}

async fn advance(bench: &Bench<'_>) -> Finding {
    let [slot, position, driver, progress, fan, time] = bench.ids();
    let mut sent = bench.child(&slot);
    sent.position = with_id(&position, Vec3::ZERO);
    let curve = [
        ("Progress", Member::from(0_f32).with_id(&progress)),
        ("Interpolate", true.into()),
        ("Points", points([(0.0, Vec3::ZERO), (1.0, Vec3::Y)])),
        ("Target", reference(&position)),
    ];
    let spread = [("Value", Member::from(0_f32).with_id(&time)), ("Drives", list([reference(&progress)]))];
    let operations = [
        add_slot(sent),
        add::<ValueGradientDriver<Vec3>>(&bench.slot, &driver, curve),
        add::<ValueMultiDriver<f32>>(&bench.slot, &fan, spread),
        panner(bench, &time, [0.5, 0.0, 1.0, 0.0]),
    ];
    bench.write(operations).await?;
    let read = async || Ok(bench.read_slot(&slot, 0).await?.position.map(|field| field.value));
    let (mut last, mut moves) = (Some(Vec3::ZERO), 0);
    watch(read, |position| {
        moves += usize::from(std::mem::replace(&mut last, *position) != *position);
        moves >= 3
    })
    .await?;
    ensure!(moves > 0, "nothing moved, as in a world whose clock stands still");
    ensure!(moves > 1, "the slot moved once, and then stood still");
    Ok("the slot kept moving from read to read".into())
}

/// A stopped clock shows the formula whatever the world's time is.
async fn clock(bench: &Bench<'_>) -> Finding {
    let time = bench.ids();
    bench.write([field(bench, &time, -1_f32), panner(bench, &time[1], [0.0, 0.375, 0.25, 0.5])]).await?;
    expect_number(bench, &time, "phase 0.375, repeat 0.25 and offset 0.5", 0.625).await?;
    Ok("phase 0.375, repeat 0.25 and offset 0.5 gave 0.625".into())
}

async fn gradients(bench: &Bench<'_>) -> Finding {
    let ([blended, stepped, turned], [blender, stepper, turner]) = ([(); 3].map(|()| bench.ids()), bench.ids());
    let (turn, unturned) = (|degrees: f32| Quat::from_rotation_y(degrees.to_radians()), Quat::from_rotation_x(1.0));
    let progress = || ("Progress", 0.75_f32.into());
    let operations = [
        field(bench, &blended, -1_f32),
        field(bench, &stepped, -1_f32),
        field(bench, &turned, unturned),
        gradient(bench, &blender, &blended[1], [4_f32, 8.0]),
        gradient(bench, &stepper, &stepped[1], [4_f32, 8.0]),
        gradient(bench, &turner, &turned[1], [turn(0.0), turn(28.0)]),
        update(&blender, [progress()]),
        update(&stepper, [progress(), ("Interpolate", false.into())]),
        update(&turner, [progress()]),
    ];
    bench.write(operations).await?;
    expect_number(bench, &blended, "three quarters from 4 to 8", 7.0).await?;
    expect_number(bench, &stepped, "a step from 4 to 8, at three quarters,", 4.0).await?;
    let error = |rotation: Quat| rotation.normalize().angle_between(turn(21.0)).to_degrees();
    let off = error(outcome(bench, &turned, unturned, |rotation| error(rotation) < 1.0).await?);
    ensure!(off < 1.0, "a blended rotation was {off:.0}° off");
    Ok("a number and a rotation were blended, and a step was held".into())
}

async fn clip_switch(bench: &Bench<'_>) -> Finding {
    let (choice, picked, [table, index, copy]) = (bench.ids(), bench.ids(), bench.ids());
    let values = [
        ("Index", Member::from(0).with_id(&index)),
        ("Values", list([10_f32, 20.0, 30.0])),
        ("Target", reference(&picked[1])),
    ];
    let operations = [
        field(bench, &choice, 1),
        field(bench, &picked, -1_f32),
        add::<ValueMultiplexer<f32>>(&bench.slot, &table, values),
        add::<ValueCopy<i32>>(&bench.slot, &copy, [("Source", reference(&choice[1])), ("Target", reference(&index))]),
    ];
    bench.write(operations).await?;
    expect_number(bench, &picked, "index 1 of 10, 20, 30", 20.0).await?;
    Ok("index 1 of 10, 20, 30 gave 20".into())
}
