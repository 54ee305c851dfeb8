//! Imitates what the drivers of an animation are taken to do.

use std::time::Duration;

use glam::{Quat, Vec3};
use resobridge_link::Field;

use super::{Body, ComponentView, Key, MemberView, World};

impl World {
    /// One update. A value moves one step along a chain of drivers.
    pub(crate) fn run_drivers(&mut self, time: Duration) {
        let mut writes: Vec<(Key, Field)> = Vec::new();
        for driver in self.root().walk().flat_map(|slot| slot.components()) {
            let Some(value) = output(driver, time.as_secs_f32()) else { continue };
            let listed = driver.member("Drives").map(MemberView::elements).unwrap_or_default();
            let drives = ["Target", "_target"].into_iter().filter_map(|name| driver.member(name)).chain(listed);
            writes.extend(drives.filter_map(|drive| Some((self.target_of(drive.key?)?, value.clone()))));
        }
        for (key, value) in writes {
            self.at_mut(key).body = Body::Field(value);
        }
    }
}

fn output(driver: ComponentView<'_>, seconds: f32) -> Option<Field> {
    let number = |name| driver.get::<f32>(name);
    let held = match driver.type_name().split('<').next()? {
        "Panner1D" => {
            let phase = (seconds * number("_speed")? + number("_preOffset")?).rem_euclid(number("_repeat")?);
            return Some((phase + number("_offset")?).into());
        }
        "ValueGradientDriver" => return gradient(driver),
        "ValueMultiDriver" => driver.member("Value")?,
        "ValueCopy" => driver.target("Source")?.member()?,
        "ValueMultiplexer" => {
            *driver.member("Values")?.elements().get(usize::try_from(driver.get::<i32>("Index")?).ok()?)?
        }
        _ => return None,
    };
    held.field().cloned()
}

fn gradient(driver: ComponentView<'_>) -> Option<Field> {
    let progress: f32 = driver.get("Progress")?;
    let point = |point: MemberView<'_>| point.member("Position")?.get::<f32>();
    let points = driver.member("Points")?.elements();
    let passed = points.iter().rposition(|own| point(*own) <= Some(progress)).unwrap_or(0);
    let before = *points.get(passed)?;
    let from = before.member("Value")?;
    let between = || {
        let after = *points.get(passed + 1).filter(|_| driver.get("Interpolate") == Some(true))?;
        let share = ((progress - point(before)?) / (point(after)? - point(before)?)).max(0.0);
        let to = after.member("Value")?;
        let number = || Some((from.get::<f32>()? * (1.0 - share) + to.get::<f32>()? * share).into());
        let vector = || Some(from.get::<Vec3>()?.lerp(to.get()?, share).into());
        let rotation = || Some(from.get::<Quat>()?.slerp(to.get()?, share).into());
        number().or_else(vector).or_else(rotation)
    };
    between().or_else(|| from.field().cloned())
}
