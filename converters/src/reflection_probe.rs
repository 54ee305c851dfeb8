//! A reflection probe becomes a `ReflectionProbe`, under the key `reflection-probe`.
//!
//! The engine's box has no offset, so an offset moves the whole probe, and with it the point that it renders from.

use glam::{Quat, Vec3};
use resobridge_bindings::engine::{self, ReflectionProbeClear, ReflectionProbeType};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::components::{ProbeSource, ReflectionProbe};
use resobridge_scene::{Diagnostic, Transform};

use crate::color::engine_color;

const RESOLUTIONS: std::ops::RangeInclusive<u32> = 16..=2048;

struct ReflectionProbeConverter;

register_component_converter!(ReflectionProbeConverter, Rank::BuiltIn);

impl ComponentConverter for ReflectionProbeConverter {
    type Source = ReflectionProbe;

    fn name(&self) -> &str {
        "reflection-probe"
    }

    fn convert(&self, source: &ReflectionProbe, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let resolution = source.resolution.clamp(*RESOLUTIONS.start(), *RESOLUTIONS.end()).next_power_of_two();
        if resolution != source.resolution {
            let message = format!("its resolution becomes {resolution}: it must be a power of two from 16 to 2048");
            context.report(Diagnostic::warning("probe-resolution", message));
        }
        let probe = engine::ReflectionProbe::new()
            .enabled(source.enabled)
            .box_size(source.size)
            .box_projection(source.box_projection)
            .blend_distance(source.blend_distance)
            .importance(source.importance)
            .intensity(source.intensity)
            .resolution(resolution as i32)
            .hdr(source.hdr)
            .near_clip(source.near)
            .far_clip(source.far);
        let probe = match source.background {
            Some(color) => probe.clear_flags(ReflectionProbeClear::Color).background_color(engine_color(color)),
            None => probe.clear_flags(ReflectionProbeClear::Skybox),
        };
        let probe = match &source.source {
            ProbeSource::Baked(cubemap) => {
                probe.probe_type(ReflectionProbeType::Baked).baked_cubemap(context.cubemap(cubemap))
            }
            ProbeSource::Realtime => probe.probe_type(ReflectionProbeType::Realtime),
            _ => probe.probe_type(ReflectionProbeType::OnChanges),
        };
        let mut slot = context.slot();
        if source.offset != Vec3::ZERO {
            let centre = Transform::new(source.offset, Quat::IDENTITY, Vec3::ONE);
            slot = context.add_slot(&slot, "reflection-probe/centre", "Probe centre", centre);
            context.report(Diagnostic::note("probe-moved", "the probe sits at the centre of its box"));
        }
        context.add_to(&slot, "reflection-probe", probe);
        Ok(())
    }
}
