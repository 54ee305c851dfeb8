//! What the sandbox's drivers put in a field at some time, as numbers.

use glam::{DVec4, Vec4};
use resobridge_link::{Field, Value};
use resobridge_sandbox::MemberView;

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
        assert_spans_the_clip(field);
        let moment = field.world().at_time(self.world_time);
        let moment = match self.blend {
            Blend::Arc => moment,
            Blend::Line => moment.blending_linearly(),
        };
        let Some(Field::Value(value)) = moment.field(field) else { panic!("{field:?} holds no value") };
        let parts = match value {
            Value::Bool(bit) => Vec4::X * f32::from(bit),
            Value::Float(number) => Vec4::X * number,
            Value::Float2(vector) => vector.extend(0.0).extend(0.0),
            Value::Float3(vector) => vector.extend(0.0),
            Value::FloatQ(rotation) => rotation.into(),
            Value::ColorX(color) => Vec4::new(color.r, color.g, color.b, color.a),
            other => panic!("{field:?} holds {other}"),
        };
        parts.as_dvec4()
    }
}

/// Only gradients with their points in order, from 0 to 1, are known to work in the engine.
fn assert_spans_the_clip(field: MemberView<'_>) {
    let Some(points) = field.driver().and_then(|drive| drive.component()?.member("Points")) else { return };
    let position = |point: MemberView<'_>| point.member("Position").unwrap().get().unwrap();
    let positions: Vec<f32> = points.elements().into_iter().map(position).collect();
    assert!(positions.is_sorted_by(|a, b| a < b) && positions[0] == 0.0 && positions[positions.len() - 1] == 1.0);
}
