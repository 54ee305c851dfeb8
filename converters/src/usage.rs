//! A prop's root becomes something that users can pick up, resize and save as one object.

use resobridge_bindings::engine::{Grabbable, ObjectRoot};
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, Rank, SceneRoot, Usage, register_component_converter,
};

use crate::avatar;

struct UsageConverter;

register_component_converter!(UsageConverter, Rank::BuiltIn);

impl ComponentConverter for UsageConverter {
    type Source = SceneRoot;

    fn name(&self) -> &str {
        "usage"
    }

    fn convert(&self, _source: &SceneRoot, context: &mut Context<'_>) -> Result<(), ConvertError> {
        if context.usage() == Usage::Prop && !avatar::is_worn(context) {
            context.add("grabbable", Grabbable::new().scalable(true));
            context.add("object-root", ObjectRoot::new());
        }
        Ok(())
    }
}
