//! The sandbox as its clients see it.

#![allow(clippy::unwrap_used, reason = "helpers fail their test by panicking")]

mod assets;
mod differential;
mod faults;
mod leniency;
mod model;
mod page;
mod peer;
mod server;
mod user;
mod violations;
