//! Scripts as component and material converters.

use std::any::Any;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, MaterialContext, MaterialConverter, MaterialHandle, Rank, Registry,
    Site, Stage,
};
use resobridge_scene::components::{self, Generic};
use resobridge_scene::{Material, NodeId, SourceComponent};
use rhai::{Dynamic, Map, Position};

use crate::api::{self, Links};
use crate::declare::{Declarations, Host};
use crate::script::{Script, UNTIL_REPAIRED, located};
use crate::sources::{self, Source, built_in_sources};

/// The entry of a script that runs once, on the root.
pub const WHOLE_SCENE: &str = "Scene";

/// Sits on a script's root, if the script is for the whole scene or if its failure must be known.
#[derive(Clone, Debug, PartialEq)]
pub struct Trigger {
    name: String,
    bundle: Option<PathBuf>,
}

impl Trigger {
    pub fn of(script: &Script) -> Self {
        Self { name: script.name.clone(), bundle: script.reach.bundle().cloned() }
    }
}

impl SourceComponent for Trigger {
    fn kind(&self) -> &str {
        &self.name
    }
}

impl Source for Trigger {
    fn describe(&self) -> Dynamic {
        Map::new().into()
    }
}

pub fn register(script: &Arc<Script>, registry: &mut Registry) {
    let runner = Runner { script: Arc::clone(script) };
    let entry = script.header.entry.as_deref().filter(|entry| *entry != WHOLE_SCENE);
    macro_rules! by_entry {
        ($($kind:ident),*) => {
            match entry {
                $(Some(kind @ stringify!($kind)) => runner.take::<components::$kind>(kind, registry),)*
                Some(kind) => runner.take::<Generic>(kind, registry),
                None => {}
            }
        };
    }
    built_in_sources!(by_entry);
    if script.header.takes_materials() {
        let converter = Materials { runner: runner.clone(), is_converting: AtomicBool::new(false) };
        registry.add_material_converter(converter, runner.rank());
    }
    runner.take::<Trigger>(&script.name, registry);
}

#[derive(Clone)]
struct Runner {
    script: Arc<Script>,
}

impl Runner {
    fn rank(&self) -> Rank {
        if self.script.reach.bundle().is_some() { Rank::Bundled } else { Rank::User }
    }

    fn take<T: Source>(&self, kind: &str, registry: &mut Registry) {
        let converter = Components::<T> { runner: self.clone(), kind: kind.to_owned(), source: PhantomData };
        registry.add_component_converter(converter, self.rank());
    }

    /// A material's site is the scene's root, so a bundled script gets the first instance in its place.
    fn node(&self, site: Site<'_>) -> sources::Node {
        let (reach, scene) = (&self.script.reach, site.shared_scene());
        let own = reach.top_of(&scene, site.node_id()).map(|top| (site.node_id(), top));
        let first = || reach.tops(&scene).first().map(|&top| (top, top));
        let (id, top) = own.or_else(first).unwrap_or((NodeId::ROOT, NodeId::ROOT));
        sources::Node { scene, id, top }
    }

    fn accepts(&self, arguments: impl FnOnce() -> Vec<Dynamic>) -> Result<bool, ConvertError> {
        if !self.script.header.has_accepts {
            return Ok(true);
        }
        self.script.call("accepts", arguments(), |answer| {
            answer.as_bool().map_err(|_| "`accepts` must return true or false".into())
        })
    }

    fn accepts_component(&self, source: &dyn Source, site: Site<'_>) -> Result<bool, ConvertError> {
        let node = || self.script.header.accepts_with_node.then(|| Dynamic::from(self.node(site)));
        self.accepts(|| [source.describe()].into_iter().chain(node()).collect())
    }

    /// Whether it takes the material outright, rather than by its score.
    fn picks(&self, material: &Material) -> Result<bool, ConvertError> {
        let header = &self.script.header;
        let is_offered = header.shaders.contains(&material.shader) || header.shaders.is_empty() && header.has_accepts;
        Ok(is_offered && self.accepts(|| vec![Dynamic::from(Arc::new(material.clone()))])?)
    }

    fn score(&self, material: &Material) -> Result<Option<f32>, ConvertError> {
        self.script.call("score", (Arc::new(material.clone()),), |score| {
            let number = score.as_float().or(score.as_int().map(|whole| whole as f64)).ok();
            let number = number.filter(|number| (0.0..=1.0).contains(number)).map(|number| number as f32);
            if number.is_none() && !score.is_unit() {
                return Err("`score` must return a number from 0 to 1, or () to decline".into());
            }
            Ok(number)
        })
    }

    fn refuse_if_cut_short(&self, error: &ConvertError, context: &mut Context<'_>) {
        if self.script.is_cut_short() {
            context.refuse_update(format_args!("{error}; {UNTIL_REPAIRED}"));
        }
    }

    /// Also gives the handle that the script returned.
    fn convert<'a>(
        &self,
        source: Dynamic,
        links: Links,
        host: &mut dyn Host<'a>,
    ) -> Result<(Declarations, Option<usize>), ConvertError> {
        let notes = api::Context::new(self.node(host.context().site()), host.context().usage(), links);
        let read = |result: Dynamic| Ok(result.try_cast::<api::Handle>().map(|handle| handle.index));
        let returned = self.script.call("convert", (source, notes.clone()), read)?;
        let requests = std::mem::take(&mut *notes.requests());
        Ok((Declarations::make(&self.script.label, &requests, host)?, returned))
    }
}

struct Components<T> {
    runner: Runner,
    kind: String,
    source: PhantomData<T>,
}

impl<T: Source> ComponentConverter for Components<T> {
    type Source = T;

    fn name(&self) -> &str {
        &self.runner.script.name
    }

    fn accepts(&self, source: &T) -> bool {
        let trigger = (source as &dyn Any).downcast_ref::<Trigger>();
        source.kind() == self.kind && trigger.is_none_or(|trigger| *trigger == Trigger::of(&self.runner.script))
    }

    /// After an error it takes the component, so that `convert` can fail with it.
    fn accepts_at(&self, source: &T, site: Site<'_>) -> bool {
        self.runner.script.reach.top_of(site.scene(), site.node_id()).is_some()
            && self.runner.accepts_component(source, site).unwrap_or(true)
    }

    fn suppresses(&self, source: &T, other: &dyn SourceComponent) -> bool {
        !(source as &dyn Any).is::<Trigger>()
            && self.runner.script.header.suppresses.iter().any(|kind| kind == other.kind())
    }

    fn stage(&self) -> Stage {
        self.runner.script.header.stage
    }

    fn convert(&self, source: &T, context: &mut Context<'_>) -> Result<(), ConvertError> {
        self.run(source, context).inspect_err(|error| {
            self.runner.refuse_if_cut_short(error, context);
            if self.runner.script.attaches() {
                // What others made of its attachments may be anywhere in its reach.
                let top = self.runner.node(context.site()).top;
                context.on(top).keep_node();
            }
        })
    }
}

impl<T: Source> Components<T> {
    fn run(&self, source: &T, context: &mut Context<'_>) -> Result<(), ConvertError> {
        // It may have been leaving this one to another converter, whose work must then stay.
        self.runner.accepts_component(source, context.site()).inspect_err(|_| context.keep_node())?;
        let links = (source as &dyn Any).downcast_ref::<Generic>().map(|generic| Arc::new(generic.links.clone()));
        self.runner.convert(source.describe(), links.unwrap_or_default(), context)?.0.report_warnings(context);
        Ok(())
    }
}

struct Materials {
    runner: Runner,
    /// A script that asks for a material which it takes itself would never end.
    is_converting: AtomicBool,
}

impl MaterialConverter for Materials {
    fn name(&self) -> &str {
        &self.runner.script.name
    }

    fn shaders(&self) -> Vec<&str> {
        self.runner.script.header.shaders.iter().map(String::as_str).collect()
    }

    /// After an error it takes the material, so that `convert` can fail with it.
    fn knows(&self, material: &Material) -> bool {
        self.runner.script.reach.has(material) && self.runner.picks(material).unwrap_or(true)
    }

    /// After an error it bids the most, so that `convert` can fail with it.
    fn score(&self, material: &Material) -> Option<f32> {
        let bids = self.runner.script.header.has_score && self.runner.script.reach.has(material);
        bids.then(|| self.runner.score(material).unwrap_or(Some(1.0)))?
    }

    fn convert(&self, material: &Material, context: &mut MaterialContext<'_>) -> Result<MaterialHandle, ConvertError> {
        self.run(material, context).inspect_err(|error| self.runner.refuse_if_cut_short(error, context))
    }
}

impl Materials {
    fn run(&self, material: &Material, context: &mut MaterialContext<'_>) -> Result<MaterialHandle, ConvertError> {
        let fail = |cause: &str| located(&self.runner.script.label, Position::NONE, cause);
        if !self.runner.picks(material)? {
            self.runner.score(material)?;
        }
        if self.is_converting.swap(true, Ordering::Relaxed) {
            return Err(fail("it asks for a material that it converts itself"));
        }
        let outcome = self.runner.convert(Dynamic::from(Arc::new(material.clone())), Links::default(), context);
        self.is_converting.store(false, Ordering::Relaxed);
        let (made, returned) = outcome?;
        let returned = returned.ok_or_else(|| fail("`convert` must end with the handle of the material"))?;
        let handle =
            made.material(returned).map_err(|cause| fail(&format!("`convert` returned no material: {cause}")))?;
        let recipe = context.mesh_recipe();
        recipe.tangents_from = recipe.tangents_from.or(made.tangents_from);
        made.warnings.into_iter().for_each(|loss| context.lose(loss));
        Ok(handle)
    }
}
