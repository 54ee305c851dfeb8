//! Data that only a converter can give a meaning.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::link::linked_component;
use crate::{AudioClip, Image, Link, LinkMut, Material, Mesh, NodeId, SameAssets};

/// Data that the importer gives no meaning, such as glTF extras, an unknown extension or a Unity script.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Generic {
    /// `extras`, or the name of the extension or script.
    pub name: String,
    /// The data as the source has it.
    pub fields: serde_json::Value,
    /// What the fields that are references lead to, by their JSON pointers, such as `/target` or `/doors/0`.
    ///
    /// Unlike anything in `fields`, these follow instancing and passes. A link to a removed node is dropped.
    pub links: BTreeMap<String, Link>,
    /// It stands for something that runs in its source, so it is a loss if no converter takes it.
    pub is_program: bool,
}

impl Generic {
    /// Data under this name.
    pub fn new(name: impl Into<String>, fields: serde_json::Value) -> Self {
        Self { name: name.into(), fields, links: BTreeMap::new(), is_program: false }
    }

    /// Says what a field leads to. `field` is as for [`link`](Self::link).
    #[must_use]
    pub fn with_link(mut self, field: &str, link: Link) -> Self {
        self.links.insert(pointer(field), link);
        self
    }

    /// What a field leads to. `field` is its JSON pointer, with or without the first slash: `target`, `doors/0`.
    pub fn link(&self, field: &str) -> Option<&Link> {
        self.links.get(&pointer(field))
    }

    /// The node that a field leads to.
    pub fn node(&self, field: &str) -> Option<NodeId> {
        if let Link::Node(node) = self.link(field)? { Some(*node) } else { None }
    }

    /// The material that a field leads to.
    pub fn material(&self, field: &str) -> Option<&Arc<Material>> {
        if let Link::Material(material) = self.link(field)? { Some(material) } else { None }
    }

    /// The mesh that a field leads to.
    pub fn mesh(&self, field: &str) -> Option<&Arc<Mesh>> {
        if let Link::Mesh(mesh) = self.link(field)? { Some(mesh) } else { None }
    }

    /// The image that a field leads to.
    pub fn image(&self, field: &str) -> Option<&Arc<Image>> {
        if let Link::Image(image) = self.link(field)? { Some(image) } else { None }
    }

    /// The sound that a field leads to.
    pub fn audio_clip(&self, field: &str) -> Option<&Arc<AudioClip>> {
        if let Link::AudioClip(clip) = self.link(field)? { Some(clip) } else { None }
    }
}

fn pointer(field: &str) -> String {
    format!("/{}", field.strip_prefix('/').unwrap_or(field))
}

linked_component!(
    Generic,
    |generic| &generic.name,
    |generic, visit| {
        generic.links.retain(|_, link| {
            match link {
                Link::Node(node) => {
                    let mut target = Some(*node);
                    visit(LinkMut::OptionalNode(&mut target));
                    return target.map(|target| *node = target).is_some();
                }
                Link::Material(material) => visit(LinkMut::Material(material)),
                Link::Mesh(mesh) => visit(LinkMut::Mesh(mesh)),
                Link::Image(image) => visit(LinkMut::Image(image)),
                Link::Cubemap(cubemap) => visit(LinkMut::Cubemap(cubemap)),
                Link::AudioClip(clip) => visit(LinkMut::AudioClip(clip)),
            }
            true
        })
    },
    is_same_generic
);

fn is_same_generic(now: &Generic, earlier: &Generic, assets: &mut SameAssets<'_>) -> bool {
    let Generic { name, fields, links, is_program } = now;
    (name, fields, is_program) == (&earlier.name, &earlier.fields, &earlier.is_program)
        && links.keys().eq(earlier.links.keys())
        && links.values().zip(earlier.links.values()).all(|(own, other)| assets.link(own, other))
}
