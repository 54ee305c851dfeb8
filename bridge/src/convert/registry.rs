//! Which converters exist, and which one takes what.

use std::any::TypeId;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use resobridge_scene::{Material, Node, SourceComponent};

use super::{ComponentConverter, Context, ConvertError, MaterialConverter, Precedence, Site, Stage};
use crate::ScenePass;

/// Decides between converters that want the same thing. The later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Rank {
    /// Shipped with resobridge.
    BuiltIn,
    /// Came with something that the scene instances.
    Bundled,
    /// Anyone else's.
    User,
}

/// What the registering macros submit.
pub struct Registration(pub fn(&mut Registry));

inventory::collect!(Registration);

/// Makes a [`ComponentConverter`] value known to [`Registry::discover`], with [`Rank::User`] unless one is given.
///
/// A crate that the program never names is not linked and registers nothing: write `use that_crate as _;`.
#[macro_export]
macro_rules! register_component_converter {
    ($converter:expr) => {
        $crate::register_component_converter!($converter, $crate::Rank::User);
    };
    ($converter:expr, $rank:expr) => {
        $crate::macro_support::submit! {
            $crate::macro_support::Registration(|registry| registry.add_component_converter($converter, $rank))
        }
    };
}

/// Like [`register_component_converter!`], for a [`MaterialConverter`].
#[macro_export]
macro_rules! register_material_converter {
    ($converter:expr) => {
        $crate::register_material_converter!($converter, $crate::Rank::User);
    };
    ($converter:expr, $rank:expr) => {
        $crate::macro_support::submit! {
            $crate::macro_support::Registration(|registry| registry.add_material_converter($converter, $rank))
        }
    };
}

/// A [`ComponentConverter`] with its source type erased.
pub(super) trait AnyConverter: Send + Sync {
    fn name(&self) -> &str;
    fn stage(&self) -> Stage;
    fn precedence(&self) -> Option<Precedence>;
    /// Whether it would, at some site.
    fn may_accept(&self, source: &dyn SourceComponent) -> bool;
    fn accepts(&self, source: &dyn SourceComponent, site: Site<'_>) -> bool;
    fn suppresses(&self, source: &dyn SourceComponent, other: &dyn SourceComponent) -> bool;
    fn convert(&self, source: &dyn SourceComponent, context: &mut Context<'_>) -> Result<(), ConvertError>;
}

impl<C: ComponentConverter> AnyConverter for C {
    fn name(&self) -> &str {
        ComponentConverter::name(self)
    }

    fn stage(&self) -> Stage {
        ComponentConverter::stage(self)
    }

    fn precedence(&self) -> Option<Precedence> {
        ComponentConverter::precedence(self)
    }

    fn may_accept(&self, source: &dyn SourceComponent) -> bool {
        source.downcast().is_some_and(|own| unless_panicking(|| ComponentConverter::accepts(self, own)).unwrap_or(true))
    }

    fn accepts(&self, source: &dyn SourceComponent, site: Site<'_>) -> bool {
        source.downcast().is_some_and(|source| unless_panicking(|| takes(self, source, site)).unwrap_or(true))
    }

    fn suppresses(&self, source: &dyn SourceComponent, other: &dyn SourceComponent) -> bool {
        source
            .downcast()
            .and_then(|source| unless_panicking(|| ComponentConverter::suppresses(self, source, other)))
            .unwrap_or(false)
    }

    fn convert(&self, source: &dyn SourceComponent, context: &mut Context<'_>) -> Result<(), ConvertError> {
        // One that panicked when asked counts as accepting, and fails here, so that its earlier work stays.
        let accepted = source.downcast().filter(|source| takes(self, *source, context.site()));
        accepted.map_or(Ok(()), |source| ComponentConverter::convert(self, source, context))
    }
}

fn takes<C: ComponentConverter>(converter: &C, source: &C::Source, site: Site<'_>) -> bool {
    ComponentConverter::accepts(converter, source) && converter.accepts_at(source, site)
}

fn unless_panicking<T>(ask: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(ask)).ok()
}

/// A set of passes, and of converters, which are kept in the order in which they get their turn.
#[derive(Clone, Default)]
pub struct Registry {
    components: Vec<(Rank, TypeId, Arc<dyn AnyConverter>)>,
    materials: Vec<(Rank, Arc<dyn MaterialConverter>)>,
    passes: BTreeMap<String, (Rank, Arc<dyn ScenePass>)>,
    /// The converters that a source has added for one reading. The next reading's may do something else.
    passing_components: Vec<Arc<dyn AnyConverter>>,
    passing_materials: Vec<Arc<dyn MaterialConverter>>,
}

/// How the material converters bid for one material.
pub(super) struct Bids<'a> {
    pub winner: Option<&'a dyn MaterialConverter>,
    pub exact: bool,
    /// Highest first.
    pub scores: Vec<(String, f32)>,
}

impl Registry {
    /// Every converter and pass that a linked crate registered.
    pub fn discover() -> Self {
        let mut registry = Self::default();
        inventory::iter::<Registration>.into_iter().for_each(|registration| registration.0(&mut registry));
        registry
    }

    /// Adds a component converter.
    pub fn add_component_converter<C: ComponentConverter>(&mut self, converter: C, rank: Rank) {
        let converter = Arc::new(converter);
        self.passing_components.push(converter.clone());
        self.components.push((rank, TypeId::of::<C::Source>(), converter));
        self.components.sort_by_cached_key(|(rank, _, converter)| (Reverse(*rank), converter.name().to_owned()));
    }

    /// Adds a material converter.
    pub fn add_material_converter(&mut self, converter: impl MaterialConverter, rank: Rank) {
        let converter = Arc::new(converter);
        self.passing_materials.push(converter.clone());
        self.materials.push((rank, converter));
        self.materials.sort_by_cached_key(|(rank, converter)| (Reverse(*rank), converter.name().to_owned()));
    }

    /// Adds a pass, in the place of one with the same name unless that has a higher rank.
    pub fn add_scene_pass(&mut self, pass: impl ScenePass, rank: Rank) {
        if self.passes.get(pass.name()).is_none_or(|(rival, _)| *rival <= rank) {
            self.passes.insert(pass.name().to_owned(), (rank, Arc::new(pass)));
        }
    }

    /// A copy for a source to add to. What is in it now is the same at every reading.
    pub(crate) fn for_one_reading(&self) -> Self {
        Self { passing_components: Vec::new(), passing_materials: Vec::new(), ..self.clone() }
    }

    pub(crate) fn has_passing_taker_for(&self, source: &dyn SourceComponent) -> bool {
        self.passing_components.iter().any(|converter| converter.may_accept(source))
    }

    pub(crate) fn has_passing_taker_on(&self, node: &Node) -> bool {
        let takes_one =
            |converter: &dyn AnyConverter| node.components.iter().any(|own| converter.may_accept(own.as_ref()));
        self.passing_components.iter().any(|converter| takes_one(converter.as_ref()))
    }

    pub(crate) fn has_passing_bid_for(&self, material: &Material) -> bool {
        let bids = |own: &dyn MaterialConverter| own.knows(material) || own.score(material).is_some();
        self.passing_materials.iter().any(|converter| unless_panicking(|| bids(converter.as_ref())).unwrap_or(true))
    }

    /// Each converter's name, and how its drives rank.
    pub(super) fn precedences(&self) -> impl Iterator<Item = (&str, Precedence)> {
        let by_rank = |rank: &Rank| if *rank > Rank::BuiltIn { Precedence::Explicit } else { Precedence::Normal };
        let components = self.components.iter();
        let components = components.map(move |(rank, _, own)| (own.name(), own.precedence().unwrap_or(by_rank(rank))));
        components.chain(self.materials.iter().map(move |(rank, converter)| (converter.name(), by_rank(rank))))
    }

    pub(crate) fn all_passes(&self) -> Vec<Arc<dyn ScenePass>> {
        let own = crate::staging::own_passes().into_iter().filter(|pass| !self.passes.contains_key(pass.name()));
        own.chain(self.passes.values().map(|(_, pass)| Arc::clone(pass))).collect()
    }

    /// The names of the component converters.
    pub fn component_converters(&self) -> impl Iterator<Item = &str> {
        self.components.iter().map(|(_, _, converter)| converter.name())
    }

    /// The names of the material converters.
    pub fn material_converters(&self) -> impl Iterator<Item = &str> {
        self.materials.iter().map(|(_, converter)| converter.name())
    }

    /// Those that accept `source`, the highest ranked first.
    pub(super) fn converters_for<'a>(
        &'a self,
        source: &'a dyn SourceComponent,
        site: Site<'a>,
    ) -> impl Iterator<Item = &'a dyn AnyConverter> {
        let source_type = (source as &dyn std::any::Any).type_id();
        let suited = self.components.iter().filter(move |(_, entry_point, _)| *entry_point == source_type);
        suited.map(|(_, _, converter)| converter.as_ref()).filter(move |converter| converter.accepts(source, site))
    }

    pub(super) fn bids_for(&self, material: &Material) -> Bids<'_> {
        let converters = || self.materials.iter().map(|(_, converter)| converter.as_ref());
        let exact = converters().find(|converter| unless_panicking(|| converter.knows(material)).unwrap_or(false));
        let mut scored: Vec<_> = converters()
            .filter_map(|converter| Some((converter, unless_panicking(|| converter.score(material))??)))
            .filter(|(_, score)| score.is_finite())
            .collect();
        scored.sort_by(|(_, first), (_, second)| second.total_cmp(first));
        Bids {
            winner: exact.or(scored.first().map(|(converter, _)| *converter)),
            exact: exact.is_some(),
            scores: scored.iter().map(|(converter, score)| (converter.name().to_owned(), *score)).collect(),
        }
    }
}
