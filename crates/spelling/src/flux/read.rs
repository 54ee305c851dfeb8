//! From tables to a graph.

use std::collections::BTreeMap;

use resobridge_bindings::{Binding, Key, Setting, schema};
use resobridge_schema::{Content, Shape, TypeRef, nearest};

use super::{Drive, Graph, MAX_NODES, Outside, OutsideName, Socket, Wire};
use crate::members::{Misspelt, Place, Result, component, typed_value};

const DRIVES: &str = "drives";

impl Graph {
    /// Reads a table of nodes by name. Each has a `type`, its members, and perhaps `drives`.
    pub fn read<'t>(nodes: impl IntoIterator<Item = (&'t String, &'t toml::Value)>) -> Result<Self> {
        let (top, mut tables, mut reader) = (Place::default(), Vec::new(), Reader::default());
        for (name, value) in nodes {
            let place = top.key(name);
            if tables.len() == MAX_NODES {
                return Err(place.error(format_args!("a graph may have {MAX_NODES} nodes; split it")));
            }
            let table = value.as_table().ok_or_else(|| place.error("expected a table with a node's `type`"))?;
            let type_name =
                table.get("type").and_then(toml::Value::as_str).ok_or_else(|| place.error("missing key `type`"))?;
            reader.types.insert(name.clone(), node_type(type_name).map_err(|cause| place.key("type").error(cause))?);
            tables.push((name, table, place));
        }
        tables.into_iter().try_for_each(|(name, table, place)| reader.node(name, table, &place))?;
        Ok(reader.graph)
    }
}

fn node_type(name: &str) -> Result<TypeRef, String> {
    // The engine refuses the writes that have no context.
    let is_bare_write =
        ["ValueWrite<", "ObjectWrite<"].iter().any(|start| name.starts_with(start)) && !name.contains(',');
    let name = if is_bare_write { name.replacen('<', "<FrooxEngineContext,", 1) } else { name.to_owned() };
    let own = Binding::by_name(&name)
        .and_then(|node| Ok(schema().parse_type(&node.type_name)?))
        .map_err(|cause| cause.to_string())?;
    let is_node = schema().supertypes(&own).iter().any(|above| above.name().ends_with(".ProtoFluxNode"));
    is_node.then_some(own).ok_or_else(|| format!("{name} is a component, but no ProtoFlux node"))
}

/// The `T` of an interface whose name ends like this.
fn argument_of<'t>(own: &'t TypeRef, ends: &[&str]) -> Option<&'t TypeRef> {
    own.arguments().last().filter(|_| ends.iter().any(|end| own.name().ends_with(end)))
}

fn output_type(own: &TypeRef) -> Option<&TypeRef> {
    argument_of(own, &["INodeValueOutput<>", "INodeObjectOutput<>"])
}

fn is_in_world(held: &TypeRef) -> bool {
    schema().resolve("IWorldElement").is_ok_and(|element| schema().is_assignable(held, &element))
}

#[derive(Default)]
struct Reader {
    graph: Graph,
    types: BTreeMap<String, TypeRef>,
}

impl Reader {
    fn node(&mut self, name: &str, table: &toml::Table, place: &Place) -> Result<()> {
        let own = self.types[name].clone();
        let (mut plain, mut wired) = (Vec::new(), Vec::new());
        for (key, value) in table.iter().filter(|(key, _)| !["type", DRIVES].contains(&key.as_str())) {
            let shape = schema().member(&own, key).map_err(|cause| place.key(key).error(cause))?.shape;
            match self.wiring(&shape, value, &place.key(key))? {
                Some(setting) => wired.push((key.clone(), setting)),
                None => plain.push((key, value)),
            }
        }
        let no_references = |_: &str, _: &TypeRef, _: &[crate::Turn]| Err("it cannot be wired".to_owned());
        let inside = |misspelt: Misspelt| Place([&place.0[..], &misspelt.route].concat()).error(misspelt);
        let mut binding = component(&own.to_string(), plain, no_references).map_err(inside)?;
        wired.into_iter().for_each(|(key, setting)| binding.insert(key, setting));
        self.graph.nodes.push((name.to_owned(), binding));
        match table.get(DRIVES) {
            Some(toml::Value::Table(outputs)) => outputs.iter().try_for_each(|(output, field)| {
                self.drive(&format!("{name}.{output}"), field, &place.key(DRIVES).key(output))
            }),
            Some(field) => self.drive(name, field, &place.key(DRIVES)),
            None => Ok(()),
        }
    }

    /// `None` for a member that holds no references.
    fn wiring(&mut self, shape: &Shape, value: &toml::Value, place: &Place) -> Result<Option<Setting>> {
        match (&shape.content, value) {
            (Content::Reference(_), toml::Value::Table(table)) if table.is_empty() => {
                Ok(Some(Setting::Reference(None)))
            }
            (Content::Reference(wanted), _) => {
                let wire = self.wire(wanted, value, place).map_err(|cause| place.error(cause))?;
                self.graph.wires.push(wire);
                Ok(Some(Setting::Reference(Some(Key(self.graph.wires.len() as u64 - 1).into()))))
            }
            (Content::List(inner), toml::Value::Array(elements)) if matches!(inner.content, Content::Reference(_)) => {
                let each = elements.iter().enumerate().map(|(index, own)| self.wiring(inner, own, &place.index(index)));
                Ok(each.collect::<Result<Option<_>>>()?.map(Setting::List))
            }
            _ => Ok(None),
        }
    }

    fn wire(&mut self, wanted: &TypeRef, value: &toml::Value, place: &Place) -> Result<Wire, String> {
        if let Some(found) = value.as_str().and_then(|text| self.socket(text)) {
            let (socket, own) = found?;
            let mismatch = || format!("{} is a {}, where a {} is wanted", socket.node, own.short(), wanted.short());
            return if schema().is_assignable(&own, wanted) { Ok(Wire::Node(socket)) } else { Err(mismatch()) };
        }
        let field_of = |held: &TypeRef| schema().resolve(&format!("IValue<{held}>")).map_err(|cause| cause.to_string());
        let (name, global) = (outside_name(value), argument_of(wanted, &["IGlobalValueProxy<>"]));
        let mut outside = |wanted: TypeRef| {
            let name = name.clone().ok_or_else(|| format!("expected something that is a {}", wanted.short()))?;
            self.graph.outside.push(Outside { name, wanted, route: place.0.clone() });
            Ok::<_, String>(self.graph.outside.len() - 1)
        };
        match (output_type(wanted), global, argument_of(wanted, &["IVariable<,>"])) {
            (Some(held), ..) if is_in_world(held) => Ok(Wire::Object(held.clone(), outside(held.clone())?)),
            (_, Some(held), _) if is_in_world(held) => Ok(Wire::Global(held.clone(), outside(held.clone())?)),
            (Some(held), ..) if names_a_field(name.as_ref()) => Ok(Wire::Read(held.clone(), outside(field_of(held)?)?)),
            (Some(held), ..) => Ok(Wire::Constant(held.clone(), self.constant(held, value)?)),
            (_, Some(held), _) => Ok(Wire::GlobalValue(held.clone(), self.constant(held, value)?)),
            (.., Some(held)) if names_a_field(name.as_ref()) => {
                Ok(Wire::Written(held.clone(), outside(field_of(held)?)?))
            }
            _ if wanted.name().contains("ProtoFlux") => Err(self.absence(value)),
            _ => Ok(Wire::Plain(outside(wanted.clone())?)),
        }
    }

    fn constant(&self, held: &TypeRef, value: &toml::Value) -> Result<Setting, String> {
        let text = value.get("text");
        typed_value(held, text.unwrap_or(value)).map_err(|cause| match value {
            toml::Value::String(_) => format!("{}, and as a {}: {cause}", self.absence(value), held.short()),
            _ => format!("expected a {}: {cause}", held.short()),
        })
    }

    fn absence(&self, value: &toml::Value) -> String {
        let Some(name) = value.as_str() else { return "expected the name of a node of this graph".to_owned() };
        format!("this graph has no node {name:?}{}", nearest(name, self.types.keys().map(String::as_str)))
    }

    /// The node or output that `text` names, and its type. `None` if it starts with no node's name.
    fn socket(&self, text: &str) -> Option<Result<(Socket, TypeRef), String>> {
        if let Some(own) = self.types.get(text) {
            return Some(Ok((Socket { node: text.to_owned(), output: None }, own.clone())));
        }
        let (node, output) = text.rsplit_once('.')?;
        let member = schema().member(self.types.get(node)?, output).map_err(|cause| cause.to_string());
        Some(
            member.map(|member| {
                (Socket { node: node.to_owned(), output: Some(output.to_owned()) }, member.shape.own_type)
            }),
        )
    }

    fn drive(&mut self, output: &str, field: &toml::Value, place: &Place) -> Result<()> {
        let found = self.socket(output).unwrap_or_else(|| Err(format!("there is no output {output}")));
        let (from, own) = found.map_err(|cause| place.error(cause))?;
        let held = schema().supertypes(&own).iter().find_map(|above| output_type(above).cloned());
        let several = || place.error(format_args!("{output} is not one value; write `drives = {{ OUTPUT = ... }}`"));
        let held = held.ok_or_else(several)?;
        let name = field.as_str().ok_or_else(|| place.error("expected a reference to a field"))?;
        let wanted = schema().resolve(&format!("IField<{held}>")).map_err(|cause| place.error(cause))?;
        self.graph.outside.push(Outside {
            name: OutsideName::Reference(name.to_owned()),
            wanted,
            route: place.0.clone(),
        });
        self.graph.drives.push(Drive { from, held, field: self.graph.outside.len() - 1 });
        Ok(())
    }
}

fn outside_name(value: &toml::Value) -> Option<OutsideName> {
    let state = || value.get("state")?.as_str().map(|name| OutsideName::State(name.to_owned()));
    value.as_str().map(|text| OutsideName::Reference(text.to_owned())).or_else(state)
}

/// A scene file's reference to a field has an `@`, and a script's handle starts with a character that no text has.
fn names_a_field(name: Option<&OutsideName>) -> bool {
    name.is_some_and(|name| match name {
        OutsideName::Reference(text) => text.contains(['@', '\0']),
        OutsideName::State(_) => true,
    })
}
