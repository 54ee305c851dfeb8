//! The sandbox's drivers, buttons and ProtoFlux, on components that are put together here.

#![allow(clippy::unwrap_used, reason = "helpers fail their test by panicking")]

mod buttons;
mod constraints;
mod drivers;
mod flux;
mod places;
mod stage;
