//! Particle systems.

use glam::{UVec2, Vec3, Vec4};
use resobridge_scene::components::{Emitter, Particles};
use resobridge_scene::{Color, Transform};

use super::Component;
use crate::assets::clip::rotation_from_euler;
use crate::format::Value;

const CONVERTED_MODULES: [&str; 6] =
    ["InitialModule", "ShapeModule", "EmissionModule", "SizeModule", "ColorModule", "UVModule"];
const MESH_RENDER_MODE: i64 = 4;

/// The two ends of a number that is constant, random between two values, or follows a curve.
fn range(number: &Value, default: f32) -> [f32; 2] {
    let scalar = number["scalar"].or(number).float_or(default);
    let keys = number["maxCurve"]["m_Curve"].items();
    match number["minMaxState"].int_or(0) {
        1 | 2 => [keys.first(), keys.last()].map(|key| scalar * key.map_or(1.0, |key| key["value"].float_or(1.0))),
        3 => [number["minScalar"].float_or(scalar), scalar],
        _ => [scalar; 2],
    }
}

fn mean([low, high]: [f32; 2]) -> f32 {
    (low + high) / 2.0
}

pub(super) fn gradient_key(gradient: &Value, index: usize) -> Vec4 {
    gradient[&*format!("key{index}")].rgba_or(Vec4::ONE)
}

/// Pairs of a time and an alpha.
pub(super) fn alpha_keys(gradient: &Value) -> Vec<[f32; 2]> {
    let key = |i| [gradient[&*format!("atime{i}")].float_or(0.0) / 65535.0, gradient_key(gradient, i).w];
    (0..gradient["m_NumAlphaKeys"].size().min(8)).map(key).collect()
}

/// The two ends of a colour, and the gradient that has its alpha, if any.
fn colors(color: &Value) -> ([Color; 2], Option<&Value>) {
    let gradient = &color["maxGradient"];
    match color["minMaxState"].int_or(0) {
        0 => ([color["maxColor"].color(); 2], None),
        2 => ([color["minColor"].color(), color["maxColor"].color()], None),
        _ => {
            let ends = [0, gradient["m_NumColorKeys"].size().clamp(1, 8) - 1];
            (ends.map(|index| Color::Srgb(gradient_key(gradient, index).with_w(1.0))), Some(gradient))
        }
    }
}

impl Component<'_> {
    pub(super) fn particle_system(&mut self) {
        let fields = self.fields;
        let module = |name| Some(&fields[name]).filter(|module| module["enabled"].flag_or(false));
        let (initial, renderer) =
            (&fields["InitialModule"], self.sibling("ParticleSystemRenderer").unwrap_or(&Value::Null));
        let mut particles = Particles::default();
        particles.enabled = fields["playOnAwake"].flag_or(true) && renderer["m_Enabled"].flag_or(false);
        particles.world_space = fields["moveWithTransform"].int() == Some(1);
        particles.max_count = initial["maxNumParticles"].int_or(1000).clamp(0, i32::MAX.into()) as u32;
        particles.lifetime = range(&initial["startLifetime"], 5.0);
        particles.speed = range(&initial["startSpeed"], 5.0);
        particles.size = range(&initial["startSize"], 1.0);
        particles.rotation_radians = range(&initial["startRotation"], 0.0);
        particles.gravity = 9.81 * mean(range(&initial["gravityModifier"], 0.0));
        particles.color = colors(&initial["startColor"]).0;
        particles.size_over_lifetime = module("SizeModule").map(|size| range(&size["curve"], 1.0));
        particles.sheet = module("UVModule")
            .map(|sheet| UVec2::from(["tilesX", "tilesY"].map(|tiles| sheet[tiles].int_or(1).clamp(1, 1024) as u32)));
        if let Some((ends, gradient)) = module("ColorModule").map(|color| colors(&color["gradient"])) {
            particles.color_over_lifetime = Some(ends);
            particles.alpha_over_lifetime = gradient.map(alpha_keys).unwrap_or_default();
        }
        self.emission(module("EmissionModule").unwrap_or(&Value::Null), &mut particles);
        self.emitter(module("ShapeModule"), &mut particles);

        let slot = renderer["m_Materials"].items().first().filter(|slot| slot.reference().is_some());
        particles.material = slot.map(|slot| self.material(slot));
        match (renderer["m_RenderMode"].int_or(0), renderer["m_Mesh"].reference()) {
            (0, _) => {}
            (MESH_RENDER_MODE, Some(mesh)) => {
                let mesh = self.assets.mesh(mesh, 1);
                particles.mesh = self.or_report("mesh", mesh).filter(|mesh| !mesh.submeshes.is_empty());
            }
            _ => self.approximated("stretched, level and upright particles face the viewer"),
        }
        for (name, module) in fields.fields() {
            if module["enabled"].flag_or(false) && !CONVERTED_MODULES.contains(&name.as_str()) {
                self.not_converted(&format!("{name} of a particle system"));
            }
        }
        self.add(particles);
    }

    fn emission(&mut self, emission: &Value, particles: &mut Particles) {
        let bursts = emission["m_Bursts"].items().iter().map(|burst| range(&burst["countCurve"], 0.0));
        let burst = bursts.fold([0.0; 2], |sum, count| [sum[0] + count[0], sum[1] + count[1]]);
        particles.rate = mean(range(emission["rateOverTime"].or(&emission["rate"]), 0.0));
        match (self.fields["looping"].flag_or(true), burst[1] > 0.0) {
            (true, false) => {}
            (true, true) => {
                particles.rate += mean(burst) / self.fields["lengthInSec"].float_or(5.0).max(0.05);
                self.approximated("repeating bursts of particles are spread evenly");
            }
            (false, _) => {
                particles.burst = burst;
                if particles.rate > 0.0 {
                    self.approximated("a particle system that plays once keeps emitting");
                }
            }
        }
    }

    fn emitter(&mut self, shape: Option<&Value>, particles: &mut Particles) {
        let Some(shape) = shape else {
            particles.emitter = Emitter::Cone { radius: 0.0, half_angle_radians: 0.0 };
            return;
        };
        let (kind, radius) = (shape["type"].int_or(4), shape["radius"]["value"].or(&shape["radius"]).float_or(1.0));
        let mut scale = shape["m_Scale"].vec3_or(Vec3::ONE);
        particles.from_shell =
            matches!(kind, 1 | 3 | 7 | 11 | 15 | 16) || shape["radiusThickness"].float_or(1.0) == 0.0;
        particles.emitter = match kind {
            4 | 7..=9 => Emitter::Cone { radius, half_angle_radians: shape["angle"].float_or(25.0).to_radians() },
            5 | 15 | 16 => Emitter::Box { size: std::mem::replace(&mut scale, Vec3::ONE) },
            18 => Emitter::Box { size: std::mem::replace(&mut scale, Vec3::ONE).with_z(0.0) },
            10 | 11 | 17 => Emitter::Circle { radius },
            _ => Emitter::Sphere { radius },
        };
        if !matches!(kind, 0 | 1 | 4 | 5 | 7 | 10 | 11 | 15 | 18) {
            self.approximated("a particle emitter gets the nearest of sphere, cone, box and circle as its shape");
        }
        let rotation = rotation_from_euler(shape["m_Rotation"].vec3_or(Vec3::ZERO));
        particles.emitter_transform = Transform::new(shape["m_Position"].vec3_or(Vec3::ZERO), rotation, scale);
    }
}
