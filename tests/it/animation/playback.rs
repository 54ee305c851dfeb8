//! What the engine's driver components would put in a field, by the wiki's description of each.

use glam::{DVec4, Quat, Vec2, Vec3, Vec4};
use resobridge_link::ColorX;
use resobridge_sandbox::{ComponentView, MemberView};

/// The engine blends rotations in one of these ways.
#[derive(Clone, Copy, Debug)]
pub enum Blend {
    Arc,
    Line,
}

#[derive(Clone, Copy)]
pub struct Moment {
    pub world_time: f64,
    pub blend: Blend,
}

impl Moment {
    pub fn at(world_time: f64) -> Self {
        Self { world_time, blend: Blend::Arc }
    }

    pub fn value(self, field: MemberView<'_>) -> DVec4 {
        let Some(driver) = field.driver().and_then(MemberView::component) else { return stored(field) };
        let member = |name| driver.member(name).unwrap();
        let number = |name| self.value(member(name)).x;
        if driver.is("Panner1D") {
            let travelled = self.world_time * number("_speed") + number("_preOffset");
            DVec4::X * (travelled.rem_euclid(number("_repeat")) + number("_offset"))
        } else if driver.is("ValueMultiDriver") {
            self.value(member("Value"))
        } else if driver.is("ValueCopy") {
            self.value(member("Source").target().unwrap().member().unwrap())
        } else if driver.is("ValueMultiplexer") {
            stored(member("Values").elements()[number("Index") as usize])
        } else {
            assert!(driver.is("ValueGradientDriver"), "{driver:?} drives {field:?}");
            self.gradient(driver, number("Progress"), field.get::<Quat>().is_some())
        }
    }

    fn gradient(self, driver: ComponentView<'_>, progress: f64, is_rotation: bool) -> DVec4 {
        let point = |point: MemberView<'_>| {
            (stored(point.member("Position").unwrap()).x, stored(point.member("Value").unwrap()))
        };
        let points: Vec<(f64, DVec4)> = driver.member("Points").unwrap().elements().into_iter().map(point).collect();
        assert!(points.is_sorted_by(|a, b| a.0 < b.0) && points[0].0 == 0.0 && points[points.len() - 1].0 == 1.0);
        let next = points.iter().position(|(position, _)| *position > progress).unwrap();
        let ((start, from), (end, to)) = (points[next - 1], points[next]);
        let share = (progress - start) / (end - start);
        match (driver.get("Interpolate").unwrap(), is_rotation, self.blend) {
            (false, ..) => from,
            (true, false, _) => from.lerp(to, share),
            (true, true, Blend::Line) => from.lerp(to, share).normalize(),
            (true, true, Blend::Arc) => slerp(from, to, share),
        }
    }
}

/// As the glTF specification gives it.
pub fn slerp(from: DVec4, to: DVec4, share: f64) -> DVec4 {
    let (from, to) = (from.normalize(), to.normalize());
    let (angle, sign) = (from.dot(to).abs().min(1.0).acos(), from.dot(to).signum());
    if angle < 1e-6 {
        return from;
    }
    (from * (angle * (1.0 - share)).sin() + sign * to * (angle * share).sin()) / angle.sin()
}

fn stored(field: MemberView<'_>) -> DVec4 {
    let number = field.get::<f32>().or(field.get::<i32>().map(|n| n as f32)).or(field.get::<bool>().map(f32::from));
    let vector = number.map(|number| Vec3::X * number).or(field.get::<Vec2>().map(|v| v.extend(0.0))).or(field.get());
    let color = field.get::<ColorX>().map(|color| Vec4::new(color.r, color.g, color.b, color.a));
    vector.map(|vector| vector.extend(0.0)).or(field.get::<Quat>().map(Vec4::from)).or(color).unwrap().as_dvec4()
}
