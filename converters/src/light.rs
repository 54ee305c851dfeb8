//! A light becomes a `Light`, under the key `light`.
//!
//! The engine's intensity has no unit, and its lights fade to nothing at their range. Photometric lights get the
//! range and intensity that match inverse-square falloff at a quarter of that range. A spot has no inner cone.

use std::f32::consts::PI;

use resobridge_bindings::ColorX;
use resobridge_bindings::engine::{self, LightType, ShadowType};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::components::{Baking, Beam, Brightness, Light};
use resobridge_scene::{Diagnostic, Scene};

use crate::aim::aimed_slot;
use crate::lightmap;

/// A light's range ends where it would brighten a white surface by less than this.
const FAINTEST_LIGHT: f32 = 0.02;
/// 4² x (1 + 25 / 4²): the engine's falloff, 1 / (1 + 25 (d / range)²), against 1 / d² at a quarter of the range.
const FALLOFF_MATCH: f32 = 41.0;
const MAX_INTENSITY: f32 = 8.0;
const DEFAULT_RANGE_METRES: f32 = 10.0;
const MAX_SPOT_DEGREES: f32 = 179.0;

/// Undoes the lumens per watt of a physical export, such as Blender's.
const PHYSICAL_EXPOSURE: f32 = 1.0 / 683.0;
const PHYSICAL_ABOVE_LUX: f32 = 100.0;
const PHYSICAL_ABOVE_CANDELA: f32 = 2000.0;

struct LightConverter;

register_component_converter!(LightConverter, Rank::BuiltIn);

impl ComponentConverter for LightConverter {
    type Source = Light;

    fn name(&self) -> &str {
        "light"
    }

    fn convert(&self, source: &Light, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (mut light, excess) = engine_light(source, exposure(context))?;
        // Its shadows are in the lightmaps, and a scene may have far more such lights than could cast their own.
        if source.baking == Baking::Whole && source.beam != Beam::Directional && lightmap::is_wanted(context) {
            light = light.shadow_type(ShadowType::None);
        }
        if let Some(intensity) = excess {
            let message = format!("its intensity of {intensity:.1} is limited to {MAX_INTENSITY}");
            context.report(Diagnostic::warning("light-limited", message).remedy("--exposure scales all lights"));
        }
        let slot = aimed_slot(context, source.aim, "light/aim", "Light aim");
        context.add_to(&slot, "light", light);
        Ok(())
    }
}

/// The light, and the intensity that it should have if that is over the limit.
pub fn engine_light(source: &Light, exposure: Exposure) -> Result<(engine::Light, Option<f32>), ConvertError> {
    let is_directional = source.beam == Beam::Directional;
    let (wanted, range) = strength(source, exposure)?;
    let is_limited = matches!(source.brightness, Brightness::Photometric(_)) && wanted > MAX_INTENSITY;
    let (intensity, excess) = if is_limited { (MAX_INTENSITY, Some(wanted)) } else { (wanted, None) };
    let color = source.color.to_linear();
    // Shadows of nearby lights cost the most, so only a source that asks for them gets them.
    let shadows = match (source.shadows.unwrap_or(is_directional), source.hard_shadows) {
        (false, _) => ShadowType::None,
        (true, false) => ShadowType::Soft,
        (true, true) => ShadowType::Hard,
    };
    let mut light = engine::Light::new()
        .intensity(intensity)
        .color(ColorX::linear(color.x, color.y, color.z, 1.0))
        .shadow_type(shadows);
    if source.shadow_strength != 1.0 {
        light = light.shadow_strength(source.shadow_strength);
    }
    if !source.enabled {
        light = light.enabled(false);
    }
    let light = match source.beam {
        Beam::Directional => light.light_type(LightType::Directional),
        Beam::Point => light.light_type(LightType::Point).range(range),
        Beam::Spot { full_angle_radians } => {
            let degrees = full_angle_radians.to_degrees().min(MAX_SPOT_DEGREES);
            light.light_type(LightType::Spot).range(range).spot_angle(degrees)
        }
        other => return Err(ConvertError::new(format!("the beam {other:?} is not supported"))),
    };
    Ok((light, excess))
}

/// The engine's intensity and range.
pub fn strength(source: &Light, exposure: Exposure) -> Result<(f32, f32), ConvertError> {
    match source.brightness {
        Brightness::Engine(intensity) => Ok((intensity, source.range.unwrap_or(DEFAULT_RANGE_METRES))),
        Brightness::Photometric(amount) => {
            let power = exposed_power(amount, exposure.of(source));
            let range = range_for(power, source.range);
            Ok((engine_intensity(power, source.beam, range), range))
        }
        other => Err(ConvertError::new(format!("the brightness {other:?} is not supported"))),
    }
}

/// How bright a white surface that faces the light is, one metre away.
fn exposed_power(lux_or_candela: f32, exposure: f32) -> f32 {
    (exposure * lux_or_candela / PI).max(0.0)
}

fn range_for(power: f32, given: Option<f32>) -> f32 {
    let reach = Some((power / FAINTEST_LIGHT).sqrt()).filter(|reach| reach.is_normal());
    reach.into_iter().chain(given.filter(|range| *range > 0.0)).reduce(f32::min).unwrap_or(DEFAULT_RANGE_METRES)
}

fn engine_intensity(power: f32, beam: Beam, range: f32) -> f32 {
    let brightness = if beam == Beam::Directional { power } else { FALLOFF_MATCH * power / range / range };
    Brightness::intensity_from_linear(brightness)
}

/// Whether some light is so strong that the scene must be in physical units.
#[derive(Clone, PartialEq)]
enum Units {
    Plain,
    Physical,
    /// This node has the first such light.
    PhysicalByThisOne,
}

/// One factor for the whole scene, so that its lights keep their proportions.
#[derive(Clone, Copy)]
pub enum Exposure {
    Chosen(f32),
    Guessed(f32),
}

impl Exposure {
    fn of(self, light: &Light) -> f32 {
        match self {
            Self::Guessed(_) if light.is_exposed => 1.0,
            Self::Chosen(factor) | Self::Guessed(factor) => factor,
        }
    }
}

pub fn exposure(context: &mut Context<'_>) -> Exposure {
    if let Some(chosen) = context.options().exposure {
        return Exposure::Chosen(chosen);
    }
    let units = context.node_fact(guess_units);
    if units == Units::Plain {
        return Exposure::Guessed(1.0);
    }
    if units == Units::PhysicalByThisOne {
        let message = "its strength suggests physical units, so all lights are divided by 683";
        context.report(Diagnostic::note("exposure-chosen", message).remedy("--exposure sets another factor"));
    }
    Exposure::Guessed(PHYSICAL_EXPOSURE)
}

fn guess_units(scene: &Scene) -> Vec<Units> {
    let is_physical = |light: &Light| {
        let threshold = if light.beam == Beam::Directional { PHYSICAL_ABOVE_LUX } else { PHYSICAL_ABOVE_CANDELA };
        !light.is_exposed && matches!(light.brightness, Brightness::Photometric(amount) if amount > threshold)
    };
    let Some((first, _)) = scene.nodes().find(|(_, node)| node.components_of().any(is_physical)) else {
        return vec![Units::Plain; scene.node_count()];
    };
    let mut units = vec![Units::Physical; scene.node_count()];
    units[first.index()] = Units::PhysicalByThisOne;
    units
}
