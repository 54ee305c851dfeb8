//! The ResoniteLink protocol: wire types, a pipelined client and discovery.
//!
//! [`Discovery`] finds a world, [`Client`] talks to it, and [`Operation`], [`Import`] and [`Reflection`] are what can
//! be asked. Servers read requests with [`Request::parse_strict`] and answer with [`Reply`].

#[macro_use]
mod codec;
mod client;
mod discovery;
mod endpoint;
mod error;
mod wire;

pub use bytes::Bytes;
pub use client::{Batch, Client, Outcome, Timeouts, Traffic};
pub use codec::ParseError;
pub use discovery::{AnnouncedWorld, Announcement, Discovery, WorldList};
pub use endpoint::{Endpoint, EndpointError};
pub use error::{Error, Refusal};
pub use wire::*;
