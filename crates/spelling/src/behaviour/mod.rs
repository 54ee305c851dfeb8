//! The tables that say what a node does, and the components that they stand for.

mod fixtures;
mod reactions;
mod states;
mod tables;

use indexmap::IndexMap;
use resobridge_scene::behaviour::Change;
use resobridge_scene::{NodeId, SourceComponent, Texture};

pub use self::tables::{
    Billboard, Constraint, Input, Link, Menu, Merge, Seat, Several, Slider, StateForm, Teleport, When,
};
use crate::Turn;
use crate::members::{Place, Result};

/// Those of one node. A key that is given replaces what the node has of that kind.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "each table documents itself")]
pub struct Tables {
    pub state: IndexMap<String, StateForm>,
    pub button: Option<Several<Input>>,
    pub trigger: Option<Several<Input>>,
    pub menu: Option<Several<Menu>>,
    pub slider: Option<Slider>,
    pub when: Option<Several<When>>,
    pub seat: Option<Seat>,
    pub teleport: Option<Teleport>,
    pub link: Option<Link>,
    pub billboard: Option<Billboard>,
    pub constraint: Option<Several<Constraint>>,
    /// Scripts run too late to move nodes, so only a scene file sets it.
    #[serde(skip)]
    pub merge: Option<Merge>,
}

/// What the names in tables lead to. Each gets the route of the name.
pub trait Surroundings {
    /// `None` if there is no such node, which leaves out what needs it. Saying so is up to this.
    fn node(&mut self, path: &str, route: &[Turn]) -> Option<NodeId>;

    /// The changes that give every mesh on and below `node` this material.
    fn swaps(&mut self, node: NodeId, material: &str, route: &[Turn]) -> Result<Vec<Change>, String>;

    /// A picture.
    fn icon(&mut self, name: &str, route: &[Turn]) -> Result<Texture, String>;
}

impl Tables {
    /// Whether no key is given.
    pub fn is_empty(&self) -> bool {
        self.state.is_empty() && self.kinds().next().is_none()
    }

    /// Whether they replace `old`.
    pub fn replace(&self, old: &dyn SourceComponent) -> bool {
        let state = old.downcast::<resobridge_scene::behaviour::State>();
        state.is_some_and(|state| self.state.contains_key(&state.name)) || self.kinds().any(|kind| kind == old.kind())
    }

    /// The components for `node`, which is called `name`.
    pub fn components(
        &self,
        (node, name): (NodeId, &str),
        around: &mut dyn Surroundings,
    ) -> Result<Vec<Box<dyn SourceComponent>>> {
        let mut reader = Reader { node, around, found: Vec::new() };
        reader.states(self, name)?;
        reader.reactions(self)?;
        reader.fixtures(self)?;
        Ok(reader.found)
    }

    fn kinds(&self) -> impl Iterator<Item = &'static str> {
        let given = [
            ("Button", self.button.is_some()),
            ("Trigger", self.trigger.is_some()),
            ("MenuItem", self.menu.is_some()),
            ("Slider", self.slider.is_some()),
            ("Reaction", self.when.is_some()),
            ("Seat", self.seat.is_some()),
            ("Teleporter", self.teleport.is_some()),
            ("WebLink", self.link.is_some()),
            ("Billboard", self.billboard.is_some()),
            ("Constraint", self.constraint.is_some()),
            ("Attachment", self.merge.is_some()),
        ];
        given.into_iter().filter(|(_, is_given)| *is_given).map(|(kind, _)| kind)
    }
}

struct Reader<'a> {
    node: NodeId,
    around: &'a mut dyn Surroundings,
    found: Vec<Box<dyn SourceComponent>>,
}

impl Reader<'_> {
    fn add(&mut self, component: impl SourceComponent) {
        self.found.push(Box::new(component));
    }

    fn find(&mut self, path: &str, place: &Place) -> Option<NodeId> {
        self.around.node(path, &place.0)
    }
}

/// Each element under `key`, with its place.
fn listed<'t, T>(several: Option<&'t Several<T>>, above: &Place, key: &str) -> Vec<(Place, &'t T)> {
    let place = |index: Option<usize>| index.map_or_else(|| above.key(key), |index| above.key(key).index(index));
    several.into_iter().flat_map(Several::each).map(|(index, own)| (place(index), own)).collect()
}

fn required<'t, T>(value: Option<&'t T>, key: &str, place: &Place) -> Result<&'t T> {
    value.ok_or_else(|| place.error(format_args!("missing key `{key}`")))
}

fn finite<T: AsRef<[f32]>>(numbers: T, place: &Place) -> Result<T> {
    let is_finite = numbers.as_ref().iter().all(|number| number.is_finite());
    is_finite.then_some(numbers).ok_or_else(|| place.error("expected a finite number"))
}

/// The number under `key`, if it is given.
fn number(value: Option<f32>, key: &str, place: &Place) -> Result<Option<f32>> {
    finite(value.as_slice(), &place.key(key)).map(|_| value)
}
