//! An embedded world that speaks ResoniteLink, for working and testing without Resonite.
//!
//! A [`Sandbox`] serves a [`World`] on a loopback port. Wherever the engine's behaviour is unknown it takes the least
//! forgiving one: a request that the engine might refuse or misread fails and is kept as a
//! [violation](Sandbox::violations), unless it need not be [strict](Options::strict). Methods are only recorded, except `CreateBipedAvatar`, whose restructuring is
//! imitated.
//!
//! Drivers, buttons, seats and ProtoFlux run, as far as [`Sandbox::unplayed`] does not name them. A [`Visitor`]
//! operates them and sees what they drive. The clock moves with [`Sandbox::advance`], or by
//! [itself](Options::real_time).
//!
//! ```
//! use resobridge_link::{Operation, Slot};
//! use resobridge_sandbox::{Options, Sandbox};
//!
//! let sandbox = Sandbox::start(Options::default())?;
//! // A program under test would connect to `sandbox.url()`. This acts as a user in the world.
//! let mut data = Slot::new("lamp");
//! data.name = Some(Some("Lamp".to_owned()).into());
//! sandbox.apply(&Operation::AddSlot { data })?;
//! assert!(sandbox.read(|world| world.find("Lamp").is_some()));
//! assert!(sandbox.violations().is_empty());
//! # Ok::<(), resobridge_sandbox::Error>(())
//! ```
//!
//! Plain HTTP on the same port gives a page that draws the world at `/`,
//! `/tree` (or `/tree?detailed`) and `/stats`. `/drop` cuts all connections and
//! `/reload` saves and reopens the world; neither answers a browser.

mod assets;
mod avatar;
mod engine;
mod error;
mod faults;
mod log;
mod options;
mod preview;
mod quirks;
mod reflection;
mod refusals;
mod sandbox;
mod server;
mod user;
mod visitor;
mod world;

#[doc(hidden)]
pub use assets::provided_mesh;
pub use assets::{Asset, Deltas, Mesh, Texture};
pub use error::Error;
#[doc(hidden)]
pub use log::{Action, Counts, Entry, Recorded};
pub use options::Options;
#[doc(hidden)]
pub use preview::{Finding, Origins, Status};
#[doc(hidden)]
pub use quirks::Quirk;
#[doc(hidden)]
pub use refusals::Objection;
pub use sandbox::Sandbox;
pub use visitor::Visitor;
pub use world::{CallView, ComponentView, MemberView, SlotView, Target, TreeStyle, World};
#[doc(hidden)]
pub use world::{Deletion, Moment};
