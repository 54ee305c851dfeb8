//! ProtoFlux. A node is a line in one of five tables: [`values`], [`maths`], [`matrices`], [`actions`] or [`events`].

mod actions;
mod events;
mod maths;
mod matrices;
mod tasks;
mod values;
mod wires;

use resobridge_bindings::schema;
use resobridge_schema::TypeRef;

use super::Role;
pub(super) use actions::Action;
pub(super) use events::Event;
pub(super) use tasks::Tasks;

pub(super) fn role(name: &str, type_ref: &TypeRef) -> Option<Role> {
    let is_async = || schema().supertypes(type_ref).iter().any(|base| base.short().starts_with("AsyncAction"));
    match name {
        "ButtonEvents" => Some(Role::FluxButton),
        "FieldDriveBase+Proxy" | "ReferenceDrive+Proxy" => Some(Role::Driver(wires::driven)),
        "GlobalReference" | "GlobalValue" | "ValueFieldDrive" | "ObjectFieldDrive" | "ReferenceDrive" => {
            Some(Role::Passive)
        }
        "DynamicImpulseReceiver" => Some(Role::Passive),
        _ => (values::node(name)
            .or_else(|| maths::node(name, type_ref))
            .or_else(|| matrices::node(name, type_ref))
            .map(Role::FluxValue))
        .or_else(|| actions::node(name).map(|act| Role::FluxAction { act, is_async: is_async() }))
        .or_else(|| events::node(name).map(Role::FluxEvent)),
    }
}
