//! Particles become a `ParticleSystem`, under the key `particles`, with a style, its modules and an emitter.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3, Vec4};
use resobridge_bindings::engine::{
    self, BillboardParticleRenderer, BoxEmitter, BoxEmitterDirection, CircleEmitter, CircleEmitterAlignment,
    CircleEmitterDirection, ColorOverLifetimeStartEnd, ColorOverLifetimeTexture, ColorRangeInitializer, GravityForce,
    IParticleRenderer, IParticleSystemSubsystem, LifetimeRangeInitializer, MeshParticleRenderer, ParticleRibbonsModule,
    ParticleStyle, PositionSimulatorModule, RootSpace, RootSpaceDefaultSpace, RotationRangeInitializer,
    SizeOverLifetimeStartEnd, SpeedRangeInitializer, SphereEmitter, SphereEmitterDirection, TextureSheetAnimator,
    TrailTextureMode, UniformSizeRangeInitializer,
};
use resobridge_bindings::{Binding, Handle, Is};
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, PreparedMaterial, Rank, Surface, TextureRole,
    register_component_converter,
};
use resobridge_scene::components::{Emitter, Particles};
use resobridge_scene::{Color, Image, Material, Pixels, Property, Sampler, Texture, Transform, Wrap};

use crate::color::engine_color;

struct ParticlesConverter;

register_component_converter!(ParticlesConverter, Rank::BuiltIn);

impl ComponentConverter for ParticlesConverter {
    type Source = Particles;

    fn name(&self) -> &str {
        "particles"
    }

    fn convert(&self, source: &Particles, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let style = if source.is_ribbon {
            let ribbon = ribbon(source, context);
            ParticleStyle::new().modules(modules(source, context).into_iter().chain([ribbon]))
        } else {
            ParticleStyle::new().renderer(renderer(source, context)).modules(modules(source, context))
        };
        let style = context.add("particles/style", style);
        let space = RootSpace::new().local_space((!source.world_space).then(|| context.slot()));
        let system = engine::ParticleSystem::new()
            .enabled(source.enabled)
            .style(&style)
            .max_particle_count(source.max_count.try_into().unwrap_or(i32::MAX))
            .simulation_space(space.use_parent_space(false).default_(RootSpaceDefaultSpace::WorldRoot));
        let system = context.add("particles", system);
        let mut slot = context.slot();
        if source.emitter_transform != Transform::IDENTITY {
            slot = context.add_slot(&slot, "particles/origin", "Particle emitter", source.emitter_transform);
        }
        context.add_to(&slot, "particles/emitter", emitter(source, &system)?);
        Ok(())
    }
}

fn emitter(source: &Particles, system: &Handle<engine::ParticleSystem>) -> Result<Binding, ConvertError> {
    macro_rules! emitting {
        ($shape:expr) => {{
            let [fewest, most] = source.burst;
            let emitter = $shape.system(system).rate(source.rate).emit_from_shell(source.from_shell);
            emitter.burst_on_start(most > 0.0).burst_on_activated_min(fewest).burst_on_activated_max(most).into()
        }};
    }
    let disc =
        |radius| CircleEmitter::new().radius(radius).scale(Vec2::ONE).circle_alignment(CircleEmitterAlignment::Xy);
    Ok(match source.emitter {
        Emitter::Sphere { radius } => {
            emitting!(SphereEmitter::new().radius(radius).direction_mode(SphereEmitterDirection::RadialUniform))
        }
        Emitter::Box { size } => {
            emitting!(BoxEmitter::new().size(size).direction_mode(BoxEmitterDirection::Fixed).direction(Vec3::Z))
        }
        Emitter::Circle { radius } => emitting!(disc(radius).direction_mode(CircleEmitterDirection::RadialUniform)),
        // The engine's cone is a volume. Mixing in a random direction with this weight strays by at most the angle.
        Emitter::Cone { radius, half_angle_radians } => {
            let sine = half_angle_radians.clamp(0.0, std::f32::consts::FRAC_PI_2).sin();
            let beam = disc(radius).direction_mode(CircleEmitterDirection::Fixed).direction(Vec3::Z);
            emitting!(beam.random_direction_weight(sine / (1.0 + sine)))
        }
        other => return Err(ConvertError::new(format!("the emitter {other:?} is not supported"))),
    })
}

fn material(source: &Particles, context: &mut Context<'_>) -> PreparedMaterial {
    let material = source.material.clone().unwrap_or_else(|| context.scene_fact(|_| soft_dot()).0);
    // A particle's colour reaches the material as a vertex colour.
    let mut surface = Surface::default();
    surface.has_colors = true;
    context.material(&material, surface)
}

fn ribbon(source: &Particles, context: &mut Context<'_>) -> Handle<IParticleSystemSubsystem> {
    let ribbon = ParticleRibbonsModule::new().material(&material(source, context).handle).ribbon_point_ratio(1.0);
    let ribbon = ribbon.max_ribbon_points(source.max_count.try_into().unwrap_or(i32::MAX)).interweaved_ribbon_count(1);
    let ribbon = ribbon.use_particle_color(true).use_particle_size(true).texture_mode(TrailTextureMode::Stretch);
    context.add("particles/ribbon", ribbon).upcast()
}

fn renderer(source: &Particles, context: &mut Context<'_>) -> Handle<IParticleRenderer> {
    let material = material(source, context);
    match &source.mesh {
        Some(mesh) => {
            let renderer = MeshParticleRenderer::new().mesh(context.mesh(mesh, &[material.recipe]));
            context.add("particles/renderer", renderer.material(&material.handle)).upcast()
        }
        None => context.add("particles/renderer", BillboardParticleRenderer::new().material(&material.handle)).upcast(),
    }
}

struct Modules<'a, 'b> {
    context: &'a mut Context<'b>,
    handles: Vec<Handle<IParticleSystemSubsystem>>,
}

impl Modules<'_, '_> {
    fn add<T: Into<Binding> + Is<IParticleSystemSubsystem>>(&mut self, name: &str, module: T) {
        self.handles.push(self.context.add(&format!("particles/{name}"), module).upcast());
    }
}

fn modules(source: &Particles, context: &mut Context<'_>) -> Vec<Handle<IParticleSystemSubsystem>> {
    let mut modules = Modules { context, handles: Vec::new() };
    macro_rules! between {
        ($module:ident, $pair:expr) => {{
            let [least, most] = $pair;
            $module::new().min_value(least).max_value(most)
        }};
    }
    modules.add("position", PositionSimulatorModule::new());
    modules.add("lifetime", between!(LifetimeRangeInitializer, source.lifetime));
    modules.add("speed", between!(SpeedRangeInitializer, source.speed));
    modules.add("size", between!(UniformSizeRangeInitializer, source.size));
    modules.add("color", between!(ColorRangeInitializer, source.color.map(engine_color)));
    if source.rotation_radians != [0.0; 2] {
        modules.add("rotation", between!(RotationRangeInitializer, source.rotation_radians.map(f32::to_degrees)));
    }
    if source.gravity != 0.0 {
        modules.add("gravity", GravityForce::new().gravity(source.gravity));
    }
    if let Some([start, end]) = source.size_over_lifetime.map(|sizes| sizes.map(Vec3::splat)) {
        modules.add("growth", SizeOverLifetimeStartEnd::new().start_size(start).end_size(end));
    }
    if !source.alpha_over_lifetime.is_empty() {
        let ramp = modules.context.texture(&Arc::new(ramp(source)), clamped(false), TextureRole::Lookup);
        modules.add("fade", ColorOverLifetimeTexture::new().texture(&ramp));
    } else if let Some([start, end]) = source.color_over_lifetime.map(|colors| colors.map(engine_color)) {
        modules.add("fade", ColorOverLifetimeStartEnd::new().start_color(start).end_color(end));
    }
    if let Some(sheet) = source.sheet {
        let tiles = sheet.clamp(UVec2::ONE, UVec2::splat(i32::MAX as u32)).as_ivec2();
        modules.add("sheet", TextureSheetAnimator::new().tile_grid_size(tiles).animation_cycle_count(1.0));
    }
    modules.handles
}

/// The colour over a lifetime, from left to right. The link cannot write the engine's own gradients.
fn ramp(source: &Particles) -> Image {
    const WIDTH: u32 = 128;
    let [start, end] = source.color_over_lifetime.unwrap_or([Color::WHITE; 2]).map(Color::to_linear);
    let keys = &source.alpha_over_lifetime;
    let pixels = Pixels::from_fn(UVec2::new(WIDTH, 1), |x, _| {
        let age = x as f32 / (WIDTH - 1) as f32;
        let next = keys.partition_point(|[time, _]| *time <= age);
        let ([earlier, from], [later, to]) = (keys[next.saturating_sub(1)], keys[next.min(keys.len() - 1)]);
        let alpha = if later > earlier { from + (to - from) * (age - earlier) / (later - earlier) } else { from };
        let color = start.lerp(end, age);
        bytes(color.truncate().map(Color::srgb_from_linear).extend(color.w * alpha))
    });
    Image::from_pixels("particle fade", pixels)
}

#[derive(Clone)]
struct SoftDot(Arc<Material>);

fn soft_dot() -> SoftDot {
    const SIDE: u32 = 64;
    let pixels = Pixels::from_fn(UVec2::splat(SIDE), |x, y| {
        let from_centre = (UVec2::new(x, y).as_vec2() + 0.5) / SIDE as f32 * 2.0 - 1.0;
        bytes(Vec4::ONE.with_w((1.0 - from_centre.length_squared()).max(0.0).powi(2)))
    });
    let mut texture = Texture::new(Arc::new(Image::from_pixels("soft dot", pixels)));
    texture.sampler = clamped(true);
    let material = Material::new("soft dot", "glTF/unlit").with("baseColorTexture", Property::Texture(texture));
    SoftDot(Arc::new(material.with("alphaMode", Property::Text("BLEND".into()))))
}

fn clamped(mipmaps: bool) -> Sampler {
    let mut sampler = Sampler::default();
    (sampler.wrap_u, sampler.wrap_v, sampler.mipmaps) = (Wrap::Clamp, Wrap::Clamp, mipmaps);
    sampler
}

fn bytes(rgba: Vec4) -> [u8; 4] {
    rgba.to_array().map(|value| (value * 255.0).round() as u8)
}
