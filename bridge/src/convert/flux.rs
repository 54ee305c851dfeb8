//! Builds ProtoFlux graphs.
//!
//! A node is a component like any other, and is wired by setting its members. What a graph needs beside its nodes, to
//! reach the rest of the world, is added here: inputs, globals, sources, and drives with their proxies.

use resobridge_bindings::engine::{
    FrooxEngineContext, GlobalReference, IField, INodeValueOutput, IValue, IWorldElement, RefObjectInput, Slot,
    ValueInput, ValueSource, ValueWrite,
};
use resobridge_bindings::{
    Binding, EngineType, Error, FieldValue, Handle, Is, ReferenceType, Refers, Setting, Target, ValueType, schema,
};
use rustc_hash::FxHashMap;

use super::Context;

/// A ProtoFlux graph on a slot of its own. See [`Context::flux`].
///
/// ```
/// # use resobridge_bindings::{Handle, engine::*};
/// # use resobridge_bridge::Context;
/// /// Each press sets a number to 5.
/// fn wire(button: &Handle<TouchButton>, number: &Handle<IField<f32>>, context: &mut Context<'_>) {
///     let mut flux = context.flux(&context.slot(), "user/set five");
///     let five = flux.constant(5.0_f32);
///     let write = flux.write(number).value(&five);
///     let write = flux.add(write);
///     let button = flux.global::<IButton>(&button.upcast());
///     flux.add(ButtonEvents::new().button(&button).pressed(&write));
/// }
/// ```
pub struct Flux<'c, 'a> {
    context: &'c mut Context<'a>,
    slot: Handle<Slot>,
    key: String,
    /// How many nodes of each type there are, which gives each its key.
    counts: FxHashMap<String, usize>,
}

impl<'a> Context<'a> {
    /// Starts a graph on a new slot under `parent`, which must be active for the graph to run.
    pub fn flux(&mut self, parent: &Handle<Slot>, key: &str) -> Flux<'_, 'a> {
        let slot = self.add_slot(parent, key, "ProtoFlux", resobridge_scene::Transform::IDENTITY);
        Flux { context: self, slot, key: key.to_owned(), counts: FxHashMap::default() }
    }
}

/// With types that the compiler checks.
impl<'a> Flux<'_, 'a> {
    /// For declaring other things while the graph is being built.
    pub fn context(&mut self) -> &mut Context<'a> {
        self.context
    }

    /// Adds a node. An impulse points forward, so add what comes later first.
    pub fn add<T: Into<Binding>>(&mut self, node: T) -> Handle<T> {
        let node: Binding = node.into();
        let count = self.counts.entry(node.type_name.to_string()).or_default();
        *count += 1;
        let key = format!("{}/{}#{count}", self.key, node.type_name);
        self.context.add_to(&self.slot, &key, node).cast_unchecked()
    }

    /// Adds a node under a name, by which [`named`](Self::named) refers to it even before it is added.
    pub fn add_named<T: Into<Binding>>(&mut self, name: &str, node: T) -> Handle<T> {
        self.context.add_to(&self.slot, &format!("{}/named {name}", self.key), node)
    }

    /// Refers to the node that is added under `name`, now or later. Nothing checks that it is a `T`.
    pub fn named<T>(&self, name: &str) -> Handle<T> {
        self.context.handle_to(&format!("{}/named {name}", self.key))
    }

    /// A value as an output.
    pub fn constant<T: EngineType + ValueType + FieldValue>(&mut self, value: T) -> Handle<ValueInput<T>> {
        self.add(ValueInput::<T>::new().value(value))
    }

    /// A slot or a component as an output.
    pub fn object<T: EngineType + ReferenceType + Is<IWorldElement> + Is<T>>(
        &mut self,
        object: &Handle<T>,
    ) -> Handle<RefObjectInput<T>> {
        self.add(RefObjectInput::<T>::new().target(object))
    }

    /// Something for a node to listen to, such as the button of `ButtonEvents`.
    pub fn global<T: EngineType + ReferenceType + Is<IWorldElement> + Is<T>>(
        &mut self,
        object: &Handle<T>,
    ) -> Handle<GlobalReference<T>> {
        self.add(GlobalReference::<T>::new().reference(object))
    }

    /// A field as an output.
    pub fn read<T: EngineType + ValueType>(&mut self, field: &Handle<IField<T>>) -> Handle<ValueSource<T>> {
        let global = self.global::<IValue<T>>(&field.cast_unchecked());
        self.add(ValueSource::<T>::new().source(&global))
    }

    /// A node that writes `field`, which becomes [state](Context::mark_as_state). Give it a value, and add it.
    pub fn write<T: EngineType + ValueType>(&mut self, field: &Handle<IField<T>>) -> ValueWrite<FrooxEngineContext, T> {
        self.context.mark_as_state(field);
        let variable = self.read(field);
        ValueWrite::new().variable(&variable)
    }

    /// Makes `field` follow an output, for each user.
    pub fn drive<T: EngineType>(&mut self, output: impl Refers<INodeValueOutput<T>>, field: &Handle<IField<T>>) {
        let outcome = self.drive_by_name(&T::type_name(), output.to_target(), field.target());
        outcome.unwrap_or_else(|error| self.context.builder.misuse = Some(error.to_string()));
    }
}

/// With types by name, which the schema checks. `held` is the type of a value, such as `float3` or `string`.
impl Flux<'_, '_> {
    /// Adds a node of any type, such as `ValueAdd<float>`, with these members.
    pub fn add_by_name<'m>(
        &mut self,
        type_name: &str,
        members: impl IntoIterator<Item = (&'m str, Setting)>,
    ) -> Result<Target, Error> {
        let mut node = Binding::by_name(type_name)?;
        members.into_iter().try_for_each(|(name, setting)| node.set(name, setting))?;
        Ok(self.add(node).into_target())
    }

    /// See [`constant`](Self::constant).
    pub fn constant_by_name(&mut self, held: &str, value: Setting) -> Result<Target, Error> {
        self.add_by_name(&by_kind(held, "ValueInput", "ValueObjectInput")?, [("Value", value)])
    }

    /// See [`object`](Self::object).
    pub fn object_by_name(&mut self, type_name: &str, object: &Target) -> Result<Target, Error> {
        self.add_by_name(&format!("RefObjectInput<{type_name}>"), [("Target", to(object))])
    }

    /// See [`global`](Self::global).
    pub fn global_by_name(&mut self, type_name: &str, object: &Target) -> Result<Target, Error> {
        self.add_by_name(&format!("GlobalReference<{type_name}>"), [("Reference", to(object))])
    }

    /// See [`read`](Self::read). It also serves as the variable of a write.
    pub fn read_by_name(&mut self, held: &str, field: &Target) -> Result<Target, Error> {
        let global = self.global_by_name(&format!("IValue<{held}>"), field)?;
        self.add_by_name(&by_kind(held, "ValueSource", "ObjectValueSource")?, [("Source", to(&global))])
    }

    /// Adds a node that writes an output to `field`. See [`write`](Self::write).
    pub fn write_by_name(&mut self, held: &str, output: &Target, field: &Target) -> Result<Target, Error> {
        self.context.mark_as_state(&Handle::<()>::new(field.clone()));
        let variable = self.read_by_name(held, field)?;
        let write = by_kind(held, "ValueWrite", "ObjectWrite")?.replacen('<', "<FrooxEngineContext,", 1);
        self.add_by_name(&write, [("Variable", to(&variable)), ("Value", to(output))])
    }

    /// See [`drive`](Self::drive).
    pub fn drive_by_name(&mut self, held: &str, output: Option<Target>, field: &Target) -> Result<(), Error> {
        let drive = by_kind(held, "ValueFieldDrive", "ObjectFieldDrive")?;
        let drive = self.add_by_name(&drive, [("Value", Setting::Reference(output))])?;
        let proxy =
            self.add_by_name(&format!("FieldDriveBase<{held}>+Proxy"), [("Drive", to(field)), ("Node", to(&drive))])?;
        // A drive that arrives alone makes an empty proxy of its own.
        let snapshot = &mut self.context.builder.snapshot;
        snapshot.companions.extend(snapshot.find(proxy.object));
        Ok(())
    }
}

fn to(target: &Target) -> Setting {
    Setting::Reference(Some(target.clone()))
}

/// ProtoFlux has one family of nodes for values, and another for objects, of which texts are one kind.
fn by_kind(held: &str, for_values: &str, for_objects: &str) -> Result<String, Error> {
    let held_type = schema().resolve(held)?;
    let is_value = schema().definition(&held_type)?.is_value_type() && held_type.nullable_of().is_none();
    Ok(format!("{}<{held}>", if is_value { for_values } else { for_objects }))
}
