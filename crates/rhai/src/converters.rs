//! Scripts as component and material converters.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, MaterialContext, MaterialConverter, MaterialHandle, Rank, Registry,
    Stage,
};
use resobridge_scene::components::{self, Generic};
use resobridge_scene::{Diagnostic, Material, Node, NodeId, Scene, SourceComponent};
use rhai::{Dynamic, Map, Position};

use crate::api;
use crate::declare::Declarations;
use crate::script::{Script, located};
use crate::sources::{self, Source, built_in_sources};

/// The entry of a script that runs once, on the root.
const WHOLE_SCENE: &str = "Scene";

/// Sits on the root for the script of this name: one for the whole scene, or one whose failure must be known.
#[derive(Clone, Debug)]
struct Trigger(String);

impl SourceComponent for Trigger {
    fn kind(&self) -> &str {
        &self.0
    }
}

impl Source for Trigger {
    fn describe(&self) -> Dynamic {
        Map::new().into()
    }
}

fn is_built_in(entry: &str) -> bool {
    macro_rules! names {
        ($($kind:ident),*) => { [$(stringify!($kind)),*] };
    }
    built_in_sources!(names).contains(&entry)
}

/// Gives the scene the components that `script` enters by.
pub fn prepare(script: &Script, scene: &mut Scene) {
    let entry = script.header.entry.as_deref();
    if entry == Some(WHOLE_SCENE) || script.fault().is_some() {
        scene[NodeId::ROOT].add(Trigger(script.name.clone()));
    }
    let Some(entry) = entry.filter(|entry| *entry != WHOLE_SCENE) else { return };
    let mut is_unreadable = false;
    for id in scene.nodes().map(|(id, _)| id).collect::<Vec<_>>() {
        let node = &mut scene[id];
        if !is_built_in(entry) {
            split_extras(node, entry);
        }
        let Some(source) = node.components.iter().find(|source| source.kind() == entry) else { continue };
        is_unreadable |= !is_built_in(entry) && source.downcast::<Generic>().is_none();
        // Whether it would have accepted this node is unknown, so what other converters made here must stay too.
        node.incomplete |= script.fault().is_some();
    }
    if is_unreadable {
        let warning = Diagnostic::warning("script-entry-unsupported", format!("a script cannot take {entry:?}"));
        scene.diagnostics.push(warning.about(&script.name).remedy("a converter in Rust can"));
    }
}

/// Makes a custom property a component of its own, so that each of a node's properties can have its own script.
fn split_extras(node: &mut Node, property: &str) {
    let mut value = None;
    node.components.retain_mut(|component| {
        let generic = (component.as_mut() as &mut dyn Any).downcast_mut::<Generic>();
        let extras =
            generic.filter(|generic| generic.name == "extras").and_then(|extras| extras.fields.as_object_mut());
        let Some(extras) = extras.filter(|extras| extras.contains_key(property)) else { return true };
        value = extras.remove(property);
        !extras.is_empty()
    });
    // A scene file's data overrides the model's.
    if let Some(value) = value.filter(|_| node.components.iter().all(|other| other.kind() != property)) {
        node.add(Generic::new(property, value));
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
        registry.add_material_converter(converter, Rank::User);
    }
    runner.take::<Trigger>(&script.name, registry);
}

#[derive(Clone)]
struct Runner {
    script: Arc<Script>,
}

/// The scene of one pass, in a form that a script's values can hold.
#[derive(Clone)]
struct SceneCopy(Arc<Scene>);

impl Runner {
    fn take<T: Source>(&self, kind: &str, registry: &mut Registry) {
        let converter = Components::<T> { runner: self.clone(), kind: kind.to_owned(), source: PhantomData };
        registry.add_component_converter(converter, Rank::User);
    }

    fn accepts(&self, source: &dyn Source) -> Result<bool, ConvertError> {
        if !self.script.header.has_accepts {
            return Ok(true);
        }
        self.script.call("accepts", (source.describe(),), |answer| {
            answer.as_bool().map_err(|_| "`accepts` must return true or false".into())
        })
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

    /// Also gives the handle that the script returned.
    fn convert(
        &self,
        source: Dynamic,
        context: &mut Context<'_>,
    ) -> Result<(Declarations, Option<usize>), ConvertError> {
        let SceneCopy(scene) = context.scene_fact(|scene| SceneCopy(Arc::new(scene.clone())));
        let node = sources::Node { scene, id: context.node_id() };
        let notes = api::Context::new(node, context.usage());
        let read = |result: Dynamic| Ok(result.try_cast::<api::Handle>().map(|handle| handle.index));
        let returned = self.script.call("convert", (source, notes.clone()), read)?;
        let requests = std::mem::take(&mut *notes.requests());
        Ok((Declarations::make(&self.script.name, &requests, context)?, returned))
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

    /// After an error it takes the component, so that `convert` can fail with it.
    fn accepts(&self, source: &T) -> bool {
        source.kind() == self.kind && self.runner.accepts(source).unwrap_or(true)
    }

    fn suppresses(&self, source: &T, other: &dyn SourceComponent) -> bool {
        !(source as &dyn Any).is::<Trigger>()
            && self.runner.script.header.suppresses.iter().any(|kind| kind == other.kind())
    }

    fn stage(&self) -> Stage {
        self.runner.script.header.stage
    }

    fn convert(&self, source: &T, context: &mut Context<'_>) -> Result<(), ConvertError> {
        self.runner.accepts(source)?;
        self.runner.convert(source.describe(), context)?.0.report_warnings(context);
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

    /// After an error it bids the most, so that `convert` can fail with it.
    fn score(&self, material: &Material) -> Option<f32> {
        self.runner.script.header.has_score.then(|| self.runner.score(material).unwrap_or(Some(1.0)))?
    }

    fn convert(&self, material: &Material, context: &mut MaterialContext<'_>) -> Result<MaterialHandle, ConvertError> {
        let fail = |cause: &str| located(self.name(), Position::NONE, cause);
        if !self.shaders().contains(&material.shader.as_str()) {
            self.runner.score(material)?;
        }
        if self.is_converting.swap(true, Ordering::Relaxed) {
            return Err(fail("it asks for a material that it converts itself"));
        }
        let outcome = self.runner.convert(Dynamic::from(Arc::new(material.clone())), context);
        self.is_converting.store(false, Ordering::Relaxed);
        let (made, returned) = outcome?;
        let returned = returned.ok_or_else(|| fail("`convert` must end with the handle of the material"))?;
        let handle =
            made.material(returned).map_err(|cause| fail(&format!("`convert` returned no material: {cause}")))?;
        context.mesh_recipe().tangents_from = made.tangents_from;
        made.warnings.into_iter().for_each(|loss| context.lose(loss));
        Ok(handle)
    }
}
