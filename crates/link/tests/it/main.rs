//! Tests of the wire types, the client and discovery.
#![allow(clippy::unwrap_used)]

mod client;
mod connecting;
mod discovery;
mod mock;
mod reference;
mod values;
mod wire;
