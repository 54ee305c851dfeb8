//! The ResoniteLink protocol: wire types, a pipelined client and discovery.

#[macro_use]
mod codec;
mod wire;

pub use codec::ParseError;
pub use wire::*;
