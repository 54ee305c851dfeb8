//! What went wrong or was lost, as data.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// A choice that was made for the user. Nothing was lost.
    Note,
    /// Something was dropped, approximated or could not be read. The rest was synced.
    Warning,
    /// A converter failed or the world refused something, so the world does not match the source.
    Error,
}

/// What a visitor to the world would notice of a finding, the most noticeable first. Reports are ranked by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Impact {
    /// Whole objects are missing.
    Objects,
    /// A texture, a material, a sound, an effect or a panel is missing.
    Appearance,
    /// Something does not move or respond.
    Behaviour,
    /// Something arrives, but not quite as the source has it.
    Approximation,
}

/// How many objects or details a diagnostic names in its text.
const NAMED: usize = 5;

/// One finding, about one object or several.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// A stable kebab-case name for this kind of finding.
    pub code: Cow<'static, str>,
    /// The node, material or asset concerned. Of several, the first few.
    pub object: Option<String>,
    /// What happened, and why.
    pub message: String,
    /// What the user can do about it.
    pub remedy: Option<String>,
    /// What a visitor would notice. Without it, a report goes by the code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub impact: Option<Impact>,
    #[serde(flatten)]
    whole: Box<Whole>,
}

/// All of what a diagnostic's texts name the first few of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct Whole {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    objects: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    details: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<usize>,
}

impl Diagnostic {
    /// A finding of the given severity.
    pub fn new(severity: Severity, code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        let (object, remedy, impact, whole) = Default::default();
        Self { severity, code: code.into(), object, message: message.into(), remedy, impact, whole }
    }

    /// A choice that was made for the user.
    pub fn note(code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, message)
    }

    /// Something dropped, approximated or unreadable.
    pub fn warning(code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    /// Names the object concerned.
    #[must_use]
    pub fn about(mut self, object: impl Into<String>) -> Self {
        (self.object, self.whole.objects) = (Some(object.into()), Vec::new());
        self
    }

    /// Names all the objects that one cause touches.
    #[must_use]
    pub fn about_all(mut self, objects: impl IntoIterator<Item = String>) -> Self {
        self.whole.objects = objects.into_iter().collect();
        self.object = (!self.whole.objects.is_empty()).then(|| first_few(&self.whole.objects));
        self
    }

    /// Ends the message with the files or properties concerned.
    #[must_use]
    pub fn listing(self, details: impl IntoIterator<Item = String>) -> Self {
        self.ending_with(details.into_iter().collect(), None)
    }

    /// Ends the message with a number of things, as in `3 x Rigidbody`.
    #[must_use]
    pub fn counting(self, count: usize, kind: impl Into<String>) -> Self {
        self.ending_with(vec![kind.into()], Some(count))
    }

    fn ending_with(mut self, details: Vec<String>, count: Option<usize>) -> Self {
        self.message.truncate(self.problem().len());
        (self.whole.details, self.whole.count) = (details, count);
        self.message += &self.ending();
        self
    }

    fn ending(&self) -> String {
        match self.whole.count {
            _ if self.whole.details.is_empty() => String::new(),
            Some(count) => format!(": {count} x {}", first_few(&self.whole.details)),
            None => format!(": {}", first_few(&self.whole.details)),
        }
    }

    /// The message without its details.
    pub fn problem(&self) -> &str {
        self.message.strip_suffix(&self.ending()).unwrap_or(&self.message)
    }

    /// Every object concerned, be it one or several.
    pub fn all_objects(&self) -> &[String] {
        if self.whole.objects.is_empty() { self.object.as_slice() } else { &self.whole.objects }
    }

    /// Every file, property or kind of component concerned.
    pub fn details(&self) -> &[String] {
        &self.whole.details
    }

    /// How many there are of the one kind in [`Self::details`], if it counts them.
    pub fn count(&self) -> Option<usize> {
        self.whole.count
    }

    /// Puts the name of the file that they are in before its objects.
    #[must_use]
    pub fn within(self, file: impl fmt::Display) -> Self {
        match (&self.object, &self.whole.objects[..]) {
            (None, _) => self.about(file.to_string()),
            (Some(object), []) => self.clone().about(format!("{file}: {object}")),
            (_, objects) => self.clone().about_all(objects.iter().map(|object| format!("{file}: {object}"))),
        }
    }

    /// Says what a visitor would notice.
    #[must_use]
    pub fn impact(mut self, impact: Impact) -> Self {
        self.impact = Some(impact);
        self
    }

    /// Says what the user can do.
    #[must_use]
    pub fn remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = Some(remedy.into());
        self
    }
}

fn first_few(names: &[String]) -> String {
    let named = names[..names.len().min(NAMED)].join(", ");
    if names.len() > NAMED { format!("{named} and {} more", names.len() - NAMED) } else { named }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]: ", self.severity, self.code)?;
        if let Some(object) = &self.object {
            write!(f, "{object}: ")?;
        }
        f.write_str(&self.message)?;
        self.remedy.iter().try_for_each(|remedy| write!(f, " ({remedy})"))
    }
}
