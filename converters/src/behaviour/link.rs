//! A link becomes a `Hyperlink` on each of its surfaces. The engine asks the user before it opens one.

use resobridge_bindings::engine::Hyperlink;
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, Stage, register_component_converter};
use resobridge_scene::behaviour::WebLink;

use super::parts::ordinal;
use super::{report_skipped, touch};

struct LinkConverter;

register_component_converter!(LinkConverter, Rank::BuiltIn);

impl ComponentConverter for LinkConverter {
    type Source = WebLink;

    fn name(&self) -> &str {
        "link"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn convert(&self, source: &WebLink, context: &mut Context<'_>) -> Result<(), ConvertError> {
        if !source.is_web_page() {
            let cause =
                format!("its link to {:?} is left out, since it does not start with https:// or http://", source.url);
            report_skipped(context.node_id(), cause, context);
            return Ok(());
        }
        let mut link = Hyperlink::new().url(source.url.trim());
        if let Some(title) = &source.title {
            link = link.reason(title.as_str());
        }
        for surface in touch::surfaces(context.node_id(), context) {
            // A touch may reach only one component of a slot. A button passes it on to all.
            touch::button(&surface, context);
            surface.add(&format!("link {}", ordinal(source, context)), link.clone(), context);
        }
        Ok(())
    }
}
