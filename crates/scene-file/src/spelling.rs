//! Reads values as scene files spell them, for other ways of writing the same things. `{}` stands for null.

use glam::Quat;
use resobridge_bindings::{Binding, Target};
use resobridge_scene::Color;
use resobridge_schema::TypeRef;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::engine::{Written, set_targets};
use crate::error::{Error, Result};
use crate::format::values;
use crate::place::Place;

/// A component of any type, checked against the schema. `target_of` is given each reference's text and wanted type.
pub fn component(
    type_name: &str,
    members: &Value,
    mut target_of: impl FnMut(&str, &TypeRef) -> std::result::Result<Target, String>,
) -> Result<Binding> {
    let written = Written::read(type_name, &read(members)?, Place::nowhere())?;
    let targets =
        written.links.iter().map(|link| target_of(link.pending_path.as_deref().unwrap_or_default(), &link.wanted));
    let targets: Vec<Target> = targets.collect::<std::result::Result<_, _>>().map_err(Error::new)?;
    let mut binding = Binding::clone(&written.binding);
    for (_, setting) in &mut binding.members {
        set_targets(setting, &mut |index| targets.get(index.0 as usize).cloned());
    }
    Ok(binding)
}

/// `"#rrggbb"`, 3 or 4 linear numbers, or `{ "srgb": [...] }`.
pub fn color(value: &Value) -> Result<Color> {
    read::<values::Color>(value).map(|color| color.0)
}

/// Three angles in degrees, or a quaternion.
pub fn rotation(value: &Value) -> Result<Quat> {
    read::<values::Rotation>(value).map(|rotation| rotation.0)
}

fn read<T: DeserializeOwned>(value: &Value) -> Result<T> {
    T::deserialize(value).map_err(Error::new)
}
