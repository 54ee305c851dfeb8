//! A billboard's rotation is copied from a sibling that has a `LookAtUser`.

use glam::{Quat, Vec3};
use resobridge_bindings::engine::{LookAtUser, LookAtUserUserNode, Slot};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, Stage, register_component_converter};
use resobridge_scene::behaviour::Billboard;
use resobridge_scene::components::Aim;

use super::constraint::{bench_beside, stand_in};
use super::parts::ordinal;

struct BillboardConverter;

register_component_converter!(BillboardConverter, Rank::BuiltIn);

impl ComponentConverter for BillboardConverter {
    type Source = Billboard;

    fn name(&self) -> &str {
        "billboard"
    }

    fn stage(&self) -> Stage {
        Stage::Main
    }

    fn convert(&self, source: &Billboard, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let Some(bench) = bench_beside(format!("billboard {}", ordinal(source, context)), context) else {
            return Ok(());
        };
        let sibling = stand_in(&bench, "Facing", context);
        let look = LookAtUser::new()
            .target_at_local_user(true)
            .position_source(LookAtUserUserNode::View)
            .invert(source.front == Aim::Backward)
            .rotation_offset(Quat::IDENTITY)
            .around_axis(source.is_upright)
            .axis(Vec3::Y);
        sibling.add("look", look, context);
        let (from, into) = (sibling.slot.member(Slot::ROTATION), context.slot().member(Slot::ROTATION));
        sibling.copy("rotation", "floatQ", (from.target(), into.target()), context);
        Ok(())
    }
}
