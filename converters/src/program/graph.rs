//! The graph being built, and the nodes that its parts share.

use std::collections::HashMap;
use std::rc::Rc;

use resobridge_bindings::engine::Slot;
use resobridge_bindings::{Binding, Handle, Setting, Target};
use resobridge_bridge::{Context, ConvertError, Flux};
use resobridge_scene::behaviour::program::{Constant, Kind, Program, VariableId};

use super::Result;
use super::places::Written;
use crate::behaviour::parts::to;

const KEY: &str = "program";

/// The wires of a node: each member with what it refers to.
pub type Wires<'w> = &'w [(&'w str, &'w Target)];

pub struct Graph<'p, 'c, 'a> {
    pub program: &'p Program,
    pub flux: Flux<'c, 'a>,
    pub slot: Handle<Slot>,
    /// By place.
    pub places: Rc<[Vec<Written>]>,
    /// The output of each expression that has been added.
    pub outputs: Vec<Option<Target>>,
    variables: Vec<Target>,
    /// Looking a type up by its short name is slow.
    types: HashMap<String, Binding>,
    /// The nodes that only calculate, by type and inputs.
    shared: HashMap<(String, Vec<Target>), Target>,
    constants: HashMap<String, Target>,
}

pub fn type_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Bool => "bool",
        Kind::Int => "int",
        Kind::Float => "float",
        Kind::Float2 => "float2",
        Kind::Float3 => "float3",
        Kind::Float4 => "float4",
        Kind::Matrix => "float4x4",
    }
}

fn setting(constant: Constant) -> Setting {
    match constant {
        Constant::Bool(is_on) => is_on.into(),
        Constant::Int(number) => number.into(),
        Constant::Float(number) => number.into(),
        Constant::Float2(vector) => vector.into(),
        Constant::Float3(vector) => vector.into(),
        Constant::Float4(vector) => vector.into(),
        Constant::Matrix(matrix) => matrix.into(),
    }
}

/// One of a node's outputs, or a component's field.
pub fn member(node: &Target, name: &'static str) -> Target {
    Handle::<()>::new(node.clone()).member_named(name).into_target()
}

impl<'p, 'c, 'a> Graph<'p, 'c, 'a> {
    pub fn new(program: &'p Program, places: Vec<Vec<Written>>, context: &'c mut Context<'a>) -> Self {
        let (parent, slot) = (context.slot(), context.handle_to(KEY));
        let (flux, outputs) = (context.flux(&parent, KEY), vec![None; program.expressions.len()]);
        let (variables, types, shared, constants) = Default::default();
        Self { program, flux, slot, places: places.into(), outputs, variables, types, shared, constants }
    }

    pub fn binding<'m>(
        &mut self,
        name: &str,
        members: impl IntoIterator<Item = (&'m str, Setting)>,
    ) -> Result<Binding> {
        if !self.types.contains_key(name) {
            self.types.insert(name.into(), Binding::by_name(name).map_err(ConvertError::new)?);
        }
        let mut members = members.into_iter();
        members.try_fold(self.types[name].clone(), |node, (name, own)| node.with(name, own)).map_err(ConvertError::new)
    }

    pub fn add<'m>(&mut self, name: &str, members: impl IntoIterator<Item = (&'m str, Setting)>) -> Result<Target> {
        let node = self.binding(name, members)?;
        Ok(self.flux.add(node).into_target())
    }

    /// A node that an impulse passes through.
    pub fn action(&mut self, name: &str, wires: Wires<'_>) -> Result<Target> {
        self.add(name, wires.iter().map(|(member, target)| (*member, to(target))))
    }

    /// A node that only gives values, and so exists once for the same inputs.
    pub fn calculation(&mut self, name: &str, wires: Wires<'_>) -> Result<Target> {
        let key = (name.to_owned(), wires.iter().map(|(_, target)| (*target).clone()).collect());
        if let Some(known) = self.shared.get(&key) {
            return Ok(known.clone());
        }
        let node = self.action(name, wires)?;
        self.shared.insert(key, node.clone());
        Ok(node)
    }

    pub fn operator(&mut self, name: &str, a: &Target, b: &Target) -> Result<Target> {
        self.calculation(name, &[("A", a), ("B", b)])
    }

    pub fn select(&mut self, held: &str, [condition, then, otherwise]: [&Target; 3]) -> Result<Target> {
        let wires = [("Condition", condition), ("OnTrue", then), ("OnFalse", otherwise)];
        self.calculation(&format!("ValueConditional<{held}>"), &wires)
    }

    /// A node that holds a value, such as a `ValueInput<float>`.
    pub fn holder(&mut self, name: &str, value: Setting) -> Result<Target> {
        let key = format!("{name} {value:?}");
        if let Some(known) = self.constants.get(&key) {
            return Ok(known.clone());
        }
        let node = self.add(name, [("Value", value)])?;
        self.constants.insert(key, node.clone());
        Ok(node)
    }

    pub fn constant(&mut self, constant: Constant) -> Result<Target> {
        self.holder(&format!("ValueInput<{}>", type_name(constant.kind())), setting(constant))
    }

    pub fn float(&mut self, number: f32) -> Result<Target> {
        self.constant(Constant::Float(number))
    }

    pub fn slot_input(&mut self, slot: &Handle<Slot>) -> Result<Target> {
        self.calculation("RefObjectInput<Slot>", &[("Target", slot.target())])
    }

    pub fn read(&mut self, held: &str, field: &Target) -> Result<Target> {
        let global = self.calculation(&format!("GlobalReference<IValue<{held}>>"), &[("Reference", field)])?;
        self.calculation(&format!("ValueSource<{held}>"), &[("Source", &global)])
    }

    pub fn write(&mut self, held: &str, field: &Target, value: &Target) -> Result<Target> {
        self.flux.context().mark_as_state(&Handle::<()>::new(field.clone()));
        let variable = self.read(held, field)?;
        self.action(&format!("ValueWrite<FrooxEngineContext,{held}>"), &[("Variable", &variable), ("Value", value)])
    }

    pub fn drive(&mut self, held: &str, field: &Target, value: &Target) -> Result<()> {
        self.flux.drive_by_name(held, Some(value.clone()), field).map_err(ConvertError::new)
    }

    /// A field that keeps its value through syncs for as long as its name and kind stay.
    pub fn add_field(&mut self, name: &str, initial: Constant) -> Result<Target> {
        let held = type_name(initial.kind());
        let field = self.binding(&format!("ValueField<{held}>"), [("Value", setting(initial))])?;
        let value = self.flux.add_named(&format!("{held} {name}"), field).member_named("Value");
        self.flux.context().mark_as_state(&value);
        Ok(value.into_target())
    }

    pub fn add_variables(&mut self) -> Result<()> {
        let variables = self.program.variables.iter();
        self.variables =
            variables.map(|own| self.add_field(&format!("of {}", own.name), own.initial)).collect::<Result<_>>()?;
        Ok(())
    }

    /// A variable's type and field.
    pub fn variable(&self, id: VariableId) -> (&'static str, Target) {
        (type_name(self.program.variables[id.0].initial.kind()), self.variables[id.0].clone())
    }
}
