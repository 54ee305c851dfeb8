//! A scrolling texture, as a clip that ends on a whole number of repeats along both axes.

use std::collections::HashSet;
use std::sync::Arc;

use glam::{Vec2, Vec4};
use resobridge_scene::animation::{Animation, Clip, Curve, Interpolation, MaterialProperty, Target, Track};
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Material, NodeId};
use serde_json::Value;

use crate::gltf::{Import, Result};

const CLIP_NAME: &str = "uv-scroll";
const TEXTURE: &str = "baseColorTexture";
/// The clip lasts up to this many repeats along the faster axis, to let the slower one come round too.
const MOST_REPEATS: u16 = 64;
/// A share of the slower axis's speed.
const SPEED_TOLERANCE: f32 = 0.01;
const MOST_JUMPS: f32 = 4096.0;

impl Import<'_> {
    /// As in Hubs, the first node that scrolls a material decides how.
    pub(super) fn add_uv_scroll(
        &mut self,
        fields: &Value,
        id: NodeId,
        scrolled: &mut HashSet<*const Material>,
    ) -> Result<()> {
        let (node, speed, increment) = (&self.scene[id], pair(&fields["speed"]), pair(&fields["increment"]).abs());
        let renderer =
            node.component::<MeshRenderer>().or_else(|| Some(&node.component::<SkinnedMeshRenderer>()?.renderer));
        let materials = renderer.into_iter().flat_map(|renderer| &renderer.materials);
        let textured: Vec<_> = materials.filter_map(|own| Some((own, own.texture(TEXTURE)?.transform))).collect();
        if textured.is_empty() {
            return Err("the node has no mesh with a base colour texture".into());
        }
        let Some(seconds) = period(speed) else { return Ok(()) };
        let (interpolation, times, offsets) = keys((speed * seconds).round(), increment, seconds)?;
        let mut tracks = Vec::new();
        for (material, transform) in textured.into_iter().filter(|(own, _)| scrolled.insert(Arc::as_ptr(own))) {
            self.budget.add_references(times.len())?;
            let flipped = |offset: &Vec2| Vec4::new(offset.x, 1.0 - transform.matrix2.y_axis.y - offset.y, 0.0, 0.0);
            let curve = Curve::new(interpolation, times.clone(), offsets.iter().map(flipped).collect());
            let target = Target::Material(Arc::clone(material), MaterialProperty::TextureOffset(TEXTURE.into()));
            tracks.push(Track::new(target, curve.map_err(|error| error.to_string())?));
        }
        if !tracks.is_empty() {
            let mut animation = Animation::new(vec![Clip::new(CLIP_NAME, tracks)]);
            animation.chosen = Some(vec![CLIP_NAME.into()]);
            self.scene[id].add(animation);
        }
        Ok(())
    }
}

fn pair(value: &Value) -> Vec2 {
    let number = |name: &str, index: usize| value.get(name).or(value.get(index)).and_then(Value::as_f64).unwrap_or(0.0);
    Vec2::new(number("x", 0) as f32, number("y", 1) as f32).map(crate::repair::finite)
}

/// In seconds. `None` if nothing moves.
fn period(speed: Vec2) -> Option<f32> {
    let (slow, fast) = (speed.abs().min_element(), Some(speed.abs().max_element()).filter(|fast| fast.is_normal())?);
    let comes_round =
        |seconds: &f32| (slow * seconds - (slow * seconds).round()).abs() <= SPEED_TOLERANCE * slow * seconds;
    let found = (1..=MOST_REPEATS).map(|repeats| f32::from(repeats) / fast).find(comes_round);
    Some(found.unwrap_or(1.0 / slow))
}

/// With an increment, the offset jumps from one multiple of it to the next, as through the frames of a flip book.
fn keys(distance: Vec2, increment: Vec2, seconds: f32) -> Result<(Interpolation, Vec<f32>, Vec<Vec2>)> {
    let moving = || (0..2).filter(|&axis| distance[axis] != 0.0);
    if moving().all(|axis| increment[axis] == 0.0) {
        return Ok((Interpolation::Linear, vec![0.0, seconds], vec![Vec2::ZERO, distance]));
    }
    let mut jumps = Vec::new();
    for axis in moving() {
        let count = distance[axis].abs() / increment[axis];
        if count > MOST_JUMPS {
            return Err(
                "it must jump along each axis that it moves on, and at most 4,096 times before it repeats".into()
            );
        }
        let jump = |index: u16| (f32::from(index) / count * seconds, axis, f32::from(index) / count * distance[axis]);
        jumps.extend((1..count.ceil() as u16).map(jump));
    }
    jumps.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut times, mut offsets, mut offset) = (vec![0.0], vec![Vec2::ZERO], Vec2::ZERO);
    for (time, axis, value) in jumps.into_iter().chain([(seconds, 0, distance.x)]) {
        offset[axis] = value;
        times.push(time);
        offsets.push(offset);
    }
    Ok((Interpolation::Step, times, offsets))
}
