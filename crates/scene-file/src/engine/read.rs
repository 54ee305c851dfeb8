//! From a file's `component` and `edit` tables to what they say.

use std::sync::Arc;

use resobridge_bindings::Key;
use resobridge_schema::TypeRef;
use resobridge_spelling::{Address, Turn, component, short};

use super::{Action, Link, Written};
use crate::error::Result;
use crate::format::v1;
use crate::format::values::Members;
use crate::path;
use crate::place::Place;

impl Written {
    pub fn component(table: &v1::Component, place: Place) -> Result<Self> {
        Self::read(&table.type_name, &table.members, place)
    }

    pub fn edit(table: &v1::Edit, place: Place) -> Result<Self> {
        let written = Self::read(&table.type_name, &table.members, place)?;
        let address = match &table.at {
            Some(at) => Address::parse(at).map_err(|cause| written.place.key("at").error(cause))?,
            None => Address::new(short(&written.binding.type_name), 1),
        };
        Ok(Self { action: if table.remove { Action::Remove(address) } else { Action::Change(address) }, ..written })
    }

    fn read(type_name: &str, members: &Members, place: Place) -> Result<Self> {
        let mut links = Vec::new();
        let link = |text: &str, wanted: &TypeRef, route: &[Turn]| {
            let (path, address) = path::split_once(text, '@');
            let address = address.map(Address::parse).transpose().map_err(|cause| cause.to_string())?;
            let (pending_path, place) = (Some(path.to_owned()), place.along(route));
            links.push(Link { pending_path, node: None, address, wanted: wanted.clone(), place });
            Ok(Key(links.len() as u64 - 1).into())
        };
        let binding = component(type_name, members.iter().map(|(name, value)| (name, &value.0)), link)
            .map_err(|misspelt| place.along(&misspelt.route).error(&misspelt))?;
        Ok(Self { binding: Arc::new(binding), links, action: Action::Attach, place })
    }
}
