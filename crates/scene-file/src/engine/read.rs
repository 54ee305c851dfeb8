//! From a file's `component`, `edit` and `flux` tables to what they say.

use std::sync::Arc;

use resobridge_bindings::Key;
use resobridge_schema::TypeRef;
use resobridge_spelling::flux::{Graph, Outside, OutsideName};
use resobridge_spelling::{Address, Turn, component, short};

use super::{Action, Link, Written, WrittenFlux};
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
            links.push(Link::read(text, wanted, place.along(route))?);
            Ok(Key(links.len() as u64 - 1).into())
        };
        let binding = component(type_name, members.iter().map(|(name, value)| (name, &value.0)), link)
            .map_err(|misspelt| place.along(&misspelt.route).error(&misspelt))?;
        Ok(Self { binding: Arc::new(binding), links, action: Action::Attach, place })
    }
}

impl WrittenFlux {
    pub fn read(nodes: &Members, place: &Place) -> Result<Self> {
        let graph = Graph::read(nodes.iter().map(|(name, value)| (name, &value.0)))
            .map_err(|misspelt| place.along(&misspelt.route).error(&misspelt))?;
        let link = |outside: &Outside| {
            let text = if let OutsideName::Reference(text) = &outside.name { text } else { "." };
            let place = place.along(&outside.route);
            Link::read(text, &outside.wanted, place.clone()).map_err(|cause| place.error(cause))
        };
        let links = graph.outside.iter().map(link).collect::<Result<_>>()?;
        Ok(Self { graph: Arc::new(graph.without_references()), links })
    }
}

impl Link {
    fn read(text: &str, wanted: &TypeRef, place: Place) -> std::result::Result<Self, String> {
        let (path, address) = path::split_once(text, '@');
        let address = address.map(Address::parse).transpose()?;
        Ok(Self { pending_path: Some(path.to_owned()), node: None, address, wanted: wanted.clone(), place })
    }
}
