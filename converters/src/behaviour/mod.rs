//! What a world does, as components that run for every user with nothing of ours there.
//!
//! Inputs write a state's field, and drivers read it. No driver sits under a slot that it switches off.

mod billboard;
mod button;
mod changes;
mod constraint;
mod layers;
mod link;
pub mod menu;
pub mod parts;
mod reactions;
mod seat;
mod signals;
mod slider;
mod space;
pub mod states;
pub mod survey;
mod teleporter;
pub mod touch;
mod trigger;
mod turning;

use std::fmt::Display;

use resobridge_bridge::Context;
use resobridge_scene::{Diagnostic, Impact, NodeId};

/// Says that something on `node` does nothing, and why.
fn report_skipped(node: NodeId, cause: impl Display, context: &mut Context<'_>) {
    let warning = Diagnostic::warning("behaviour-skipped", cause.to_string()).impact(Impact::Behaviour);
    context.report(warning.about(context.scene().path(node)));
}
