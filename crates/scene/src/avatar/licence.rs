//! Terms of use.

use crate::SourceComponent;

/// Who made a model, and what others may do with it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Licence {
    /// The work's title. May be empty.
    pub title: String,
    /// Its makers.
    pub authors: Vec<String>,
    /// Whether its makers must be named.
    pub requires_credit: bool,
    /// Whether copies may be passed on.
    pub allows_redistribution: bool,
    /// Every term as a label and its value, in words for people.
    pub terms: Vec<(String, String)>,
}

impl SourceComponent for Licence {
    fn kind(&self) -> &str {
        "Licence"
    }
}
