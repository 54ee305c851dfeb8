//! The ResoniteLink protocol: wire types, a pipelined client and discovery.
//!
//! [`Discovery`] finds a world, [`Client`] talks to it, and [`Operation`] and [`Import`] are what can be asked.
//!
//! ```no_run
//! use resobridge_link::{Client, Operation, ROOT_SLOT_ID, Timeouts};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::connect(&"ws://localhost:41234".parse()?, &Timeouts::default()).await?;
//! let read = Operation::GetSlot { slot_id: ROOT_SLOT_ID.into(), depth: 0, include_component_data: false };
//! let root = client.request("reading the root", read).await?.into_slot();
//! println!("{} slots are at the top", root.map_or(0, |root| root.children.len()));
//! # Ok(())
//! # }
//! ```

#[macro_use]
mod codec;
mod client;
mod discovery;
mod endpoint;
mod error;
mod wire;

pub use bytes::Bytes;
pub use client::{Client, Outcome, Timeouts};
pub use codec::ParseError;
pub use discovery::{AnnouncedWorld, Discovery};
pub use endpoint::{Endpoint, EndpointError};
pub use error::{Error, Refusal};
pub use wire::*;
// For the bridge, and for servers.
#[doc(hidden)]
pub use {
    client::Batch,
    discovery::{Announcement, WorldList},
};
