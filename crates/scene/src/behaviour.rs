//! What a world does, in no format's terms: states, the inputs that write them, and the reactions that follow them.
//!
//! ```
//! use resobridge_scene::behaviour::{Action, Button, StateRef};
//! use resobridge_scene::{Node, NodeId, Scene};
//!
//! let mut scene = Scene::new("Room");
//! let lamp = scene.add(NodeId::ROOT, Node::new("Lamp"));
//! scene.add(NodeId::ROOT, Node::new("Switch").with(Button::new([Action::next(StateRef::Active(lamp))])));
//! ```

mod constraint;
mod fixtures;
mod inputs;
pub mod program;
mod reaction;
mod state;

pub use self::constraint::{Billboard, Constraint, ConstraintKind, ConstraintSource};
pub use self::fixtures::{Seat, Teleporter, WebLink};
pub use self::inputs::{Action, Button, MenuItem, Slider, SliderParts, Transport, Trigger, Write};
pub use self::reaction::{Change, Condition, Reaction, Test};
pub use self::state::{State, StateKind, StateRef, StateValue};
use crate::{LinkMut, NodeId};

/// Offers a link that a component can do without. Returns whether its node is still there.
fn visit_optional(node: &mut NodeId, visit: &mut dyn FnMut(LinkMut<'_>)) -> bool {
    let mut target = Some(*node);
    visit(LinkMut::OptionalNode(&mut target));
    target.map(|target| *node = target).is_some()
}
