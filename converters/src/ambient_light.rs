//! Ambient light becomes an `AmbientLightSH2`, under the key `ambient`, that is made the world's once. It is opt-in.

use glam::Vec3;
use resobridge_bindings::engine::{
    self, AmbientLightSh2, IChangeable, ReflectionProbe, ReflectionProbeClear, ReflectionProbeSh2, ReflectionProbeType,
    ValueCopy,
};
use resobridge_bindings::{ColorX, Handle, SphericalHarmonicsL2};
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, Effect, Rank, Stage, Surface, register_component_converter,
};
use resobridge_scene::Color;
use resobridge_scene::components::{AmbientLight, Skybox};

use crate::skybox::{SKYBOX_KEY, changes_the_world, provider_of};

/// The factors of the first two spherical harmonics: the constant one, and the one that is taken to grow with height.
const CONSTANT_BASIS: f32 = 0.282_095;
const UPWARD_BASIS: f32 = 0.488_603;

/// What the engine's Unity SDK multiplies the sky's three orders by.
const SKY_ORDER_SCALES: [f32; 3] = [1.5, 0.5, 0.5];
const SKY_PROBE_METRES: f32 = 1e6;

struct AmbientLightConverter;

register_component_converter!(AmbientLightConverter, Rank::BuiltIn);

impl ComponentConverter for AmbientLightConverter {
    type Source = AmbientLight;

    fn name(&self) -> &str {
        "ambient-light"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn convert(&self, source: &AmbientLight, context: &mut Context<'_>) -> Result<(), ConvertError> {
        if !changes_the_world::<AmbientLight>("ambient light", context) {
            return Ok(());
        }
        let light = AmbientLightSh2::new();
        let light = match *source {
            AmbientLight::Sky { .. } => light,
            AmbientLight::Flat(color) => light.ambient_light(harmonics([color; 3])),
            AmbientLight::Gradient { sky, horizon, ground } => light.ambient_light(harmonics([sky, horizon, ground])),
            other => return Err(ConvertError::new(format!("the ambient light {other:?} is not supported"))),
        };
        let light = context.add("ambient", light);
        if let AmbientLight::Sky { intensity } = *source {
            follow_sky(&light, intensity, context);
        }
        let call = Effect::call(AmbientLightSh2::call_set_active(&light));
        context.once("ambient/activate", call.if_refused("press Set Active on the AmbientLightSH2 in the inspector"));
        Ok(())
    }
}

/// The mean over the sphere of the parabola through the three colours, and its slope.
fn harmonics(from_above: [Color; 3]) -> SphericalHarmonicsL2<ColorX> {
    let [sky, horizon, ground] = from_above.map(|color| color.to_linear().truncate());
    let mut terms = [Vec3::ZERO; 9];
    terms[0] = (sky + 4.0 * horizon + ground) / 6.0 / CONSTANT_BASIS;
    terms[1] = (sky - ground) / 2.0 / UPWARD_BASIS;
    SphericalHarmonicsL2(terms.map(|term| ColorX::linear(term.x, term.y, term.z, 1.0)))
}

/// A probe that sees only the sky drives the light.
fn follow_sky(light: &Handle<AmbientLightSh2>, intensity: f32, context: &mut Context<'_>) {
    let mut changing: Vec<Handle<IChangeable>> = Vec::new();
    if let Some(node) = provider_of::<Skybox>(context) {
        let skybox = context.declared(node, SKYBOX_KEY).and_then(|skybox| skybox.handle::<engine::Skybox>());
        changing.extend(skybox.map(|skybox| skybox.upcast()));
        let sky = context.scene()[node].component::<Skybox>();
        changing.extend(sky.map(|sky| context.material(&sky.material, Surface::default()).handle.cast_unchecked()));
    }
    let probe = ReflectionProbe::new()
        .probe_type(ReflectionProbeType::OnChanges)
        .skybox_only(true)
        .hdr(true)
        .clear_flags(ReflectionProbeClear::Skybox)
        .box_size(Vec3::splat(SKY_PROBE_METRES))
        .importance(0)
        .changes_sources(changing);
    let probe = context.add("ambient/probe", probe);
    let [constant, linear, quadratic] = SKY_ORDER_SCALES.map(|scale| scale * intensity);
    let meter =
        ReflectionProbeSh2::new().probe(&probe).order0_scale(constant).order1_scale(linear).order2_scale(quadratic);
    let meter = context.add("ambient/meter", meter);
    let copy = ValueCopy::<SphericalHarmonicsL2<ColorX>>::new()
        .source(meter.member(ReflectionProbeSh2::AMBIENT_LIGHT))
        .target(light.member(AmbientLightSh2::AMBIENT_LIGHT));
    context.add("ambient/copy", copy);
}
