//! Names a component on a node, or something reached from it: `Light#2.Intensity`, `MeshRenderer.Materials[0]->`.

use std::fmt;

use resobridge_bindings::engine::Slot;
use resobridge_bindings::{EngineType, Setting, Step, Target, schema};
use resobridge_bridge::Context;
use resobridge_scene::NodeId;
use resobridge_schema::{Content, Shape, nearest};

/// A component on a node, or something reached from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// A type's name without namespaces, with or without generic arguments; or `Slot`.
    pub component: String,
    /// Counts from 1 among the node's components that `component` fits.
    pub number: usize,
    /// The way on from there.
    pub hops: Vec<Hop>,
}

/// One step of an [`Address`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hop {
    /// `.Name`
    Member(String),
    /// `[0]`, or a dictionary's `[key]`.
    Element(String),
    /// `->`: on to what the reference points at.
    Follow,
}

impl Address {
    /// The component itself.
    pub fn new(component: String, number: usize) -> Self {
        Self { component, number, hops: Vec::new() }
    }

    /// The same, one step further.
    #[must_use]
    pub fn then(&self, hop: Hop) -> Self {
        let mut longer = self.clone();
        longer.hops.push(hop);
        longer
    }

    /// Reads what [`Display`](fmt::Display) writes.
    pub fn parse(text: &str) -> Result<Self, String> {
        let malformed =
            || format!("{text:?} is not like `Light`, `Light#2.Intensity` or `MeshRenderer.Materials[0]->`");
        let (head, mut rest) = text.split_at(text.find(['.', '[', '-']).unwrap_or(text.len()));
        let (component, number) = head.split_once('#').unwrap_or((head, "1"));
        let number = number.parse().ok().filter(|&number| number > 0 && !component.is_empty()).ok_or_else(malformed)?;
        let mut address = Self::new(component.replace(' ', ""), number);
        while !rest.is_empty() {
            let (hop, after) = if let Some(after) = rest.strip_prefix("->") {
                (Hop::Follow, after)
            } else if let Some(inside) = rest.strip_prefix('[') {
                inside
                    .split_once(']')
                    .map(|(key, after)| (Hop::Element(key.to_owned()), after))
                    .ok_or_else(malformed)?
            } else {
                let name = rest.strip_prefix('.').unwrap_or(rest);
                let (name, after) = name.split_at(name.find(['.', '[', '-']).unwrap_or(name.len()));
                (
                    Some(name)
                        .filter(|name| !name.is_empty())
                        .map(|name| Hop::Member(name.to_owned()))
                        .ok_or_else(malformed)?,
                    after,
                )
            };
            address.hops.push(hop);
            rest = after;
        }
        Ok(address)
    }

    /// Whether a component whose type has this short spelling counts.
    pub fn fits(&self, short_type: &str) -> bool {
        short_type == self.component || short_type.split('<').next() == Some(&self.component)
    }
}

impl Address {
    /// What this names among the things that have been declared for `node` so far.
    pub fn follow(&self, node: NodeId, context: &mut Context<'_>) -> Result<(Target, Shape), String> {
        let mut target = if self.component == "Slot" {
            context.slot_of(node).into_target()
        } else {
            let declared = context.declared_on(node);
            let types: Vec<String> = declared.iter().map(|declared| short(&declared.binding().type_name)).collect();
            let mut fitting = declared.iter().zip(&types).filter(|(_, name)| self.fits(name));
            fitting.nth(self.number - 1).map(|(declared, _)| declared.target()).ok_or_else(|| {
                let hint = nearest(&self.component, types.iter().map(String::as_str).filter(|name| !self.fits(name)));
                let wanted = Address::new(self.component.clone(), self.number);
                format!("{} has no component {wanted}{hint}", context.scene().path(node))
            })?
        };
        let mut shape = shape_of(context, &target)?;
        for hop in &self.hops {
            let step;
            (step, shape) = match (hop, shape.content) {
                (Hop::Member(name), Content::Object) => (
                    Step::Member(name.clone().into()),
                    schema().member(&shape.own_type, name).map_err(|e| e.to_string())?.shape,
                ),
                (Hop::Element(key), Content::Dictionary(_, inner)) => (Step::Member(key.clone().into()), *inner),
                (Hop::Element(index), Content::List(inner)) => {
                    (Step::Element(index.parse().map_err(|_| format!("{index:?} is not a list's index"))?), *inner)
                }
                (Hop::Follow, Content::Reference(_)) => {
                    let Some(Setting::Reference(Some(next))) = context.setting_of(&target) else {
                        return Err(format!("a reference in {self} points at nothing"));
                    };
                    target = Some(next)
                        .filter(|next| next.path.is_empty())
                        .cloned()
                        .ok_or("`->` only leads to a slot or component")?;
                    shape = shape_of(context, &target)?;
                    continue;
                }
                _ => return Err(format!("{self} leads into a {}, which has no such part", shape.own_type.short())),
            };
            target.path.push(step);
            if matches!(hop, Hop::Element(_)) && context.setting_of(&target).is_none() {
                return Err(format!("{self} names an element that is not there"));
            }
        }
        Ok((target, shape))
    }
}

/// The shape of a whole slot or component.
fn shape_of(context: &Context<'_>, object: &Target) -> Result<Shape, String> {
    let name = context.declared_as(object).map_or(Slot::type_name(), |declared| declared.binding().type_name.clone());
    schema().parse_type(&name).map(|own_type| Shape::new(own_type, Content::Object)).map_err(|cause| cause.to_string())
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.component)?;
        if self.number > 1 {
            write!(f, "#{}", self.number)?;
        }
        self.hops.iter().enumerate().try_for_each(|(index, hop)| match hop {
            Hop::Member(name) if index > 0 && self.hops[index - 1] == Hop::Follow => f.write_str(name),
            Hop::Member(name) => write!(f, ".{name}"),
            Hop::Element(key) => write!(f, "[{key}]"),
            Hop::Follow => f.write_str("->"),
        })
    }
}

/// A wire type name without assemblies and namespaces.
pub fn short(type_name: &str) -> String {
    type_name.parse::<resobridge_schema::TypeRef>().map_or_else(|_| type_name.to_owned(), |parsed| parsed.short())
}
