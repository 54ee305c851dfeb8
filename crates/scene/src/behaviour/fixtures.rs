//! Seats, teleporters and links. Each gets the collider that it needs.

use glam::{Quat, Vec3};

use crate::link::linked_component;
use crate::{LinkMut, NodeId, SourceComponent};

/// Users click it to sit down, and jump or click again to get up.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Seat {
    /// Where the hips go, in the node's space. Without it, just above the surface at the middle of its meshes.
    pub hips: Option<Vec3>,
    /// Turns the node's +Z to the way that the sitter faces.
    pub rotation: Quat,
}

impl SourceComponent for Seat {
    fn kind(&self) -> &str {
        "Seat"
    }
}

/// Takes users to another node. A click also turns them as that is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Teleporter {
    /// Where their feet arrive. `None` once that node is gone.
    pub to: Option<NodeId>,
    /// They click it, instead of walking into it.
    pub is_clicked: bool,
}

impl Teleporter {
    /// One that users walk into.
    pub fn new(to: NodeId) -> Self {
        Self { to: Some(to), is_clicked: false }
    }
}

linked_component!(Teleporter, |teleporter, visit| visit(LinkMut::OptionalNode(&mut teleporter.to)));

/// Offers to open a web page when it is clicked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WebLink {
    /// An `http` or `https` address. Any other is refused.
    pub url: String,
    /// Shown when the user is asked.
    pub title: Option<String>,
}

impl WebLink {
    /// A link without a title.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), title: None }
    }

    /// Whether its address is one that a browser opens as a page.
    pub fn is_web_page(&self) -> bool {
        let (scheme, rest) = self.url.trim().split_once("://").unwrap_or_default();
        ["http", "https"].iter().any(|own| scheme.eq_ignore_ascii_case(own)) && !rest.is_empty()
    }
}

impl SourceComponent for WebLink {
    fn kind(&self) -> &str {
        "WebLink"
    }
}
