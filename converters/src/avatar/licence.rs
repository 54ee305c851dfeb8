//! A licence is shown on every sync, and kept in the world as a `License` and a `Comment`.

use resobridge_bindings::engine::{Comment, License};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::Diagnostic;
use resobridge_scene::avatar::Licence;

struct LicenceConverter;

register_component_converter!(LicenceConverter, Rank::BuiltIn);

impl ComponentConverter for LicenceConverter {
    type Source = Licence;

    fn name(&self) -> &str {
        "licence"
    }

    fn convert(&self, licence: &Licence, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let title = if licence.title.is_empty() { "Untitled" } else { &licence.title };
        let credit = match licence.authors.as_slice() {
            [] => title.to_owned(),
            authors => format!("{title} by {}", authors.join(", ")),
        };
        let terms = licence.terms.iter().map(|(label, value)| format!("{label}: {value}"));
        let lines: Vec<String> = std::iter::once(credit.clone()).chain(terms).collect();
        let license = License::new().credit_string(credit).require_credit(licence.requires_credit);
        context.add("licence", license.can_export(licence.allows_redistribution));
        context.add("licence/terms", Comment::new().text(lines.join("\n")));
        context.report(Diagnostic::note("licence", lines.join("; ").replace(char::is_control, " ")));
        Ok(())
    }
}
