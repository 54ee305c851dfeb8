//! The engine fields that a change is about, and the values that it gives them.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec4;
use resobridge_bindings::engine::{self, AssetMultiplexer, Slot};
use resobridge_bindings::{EngineType, Handle, Setting, Step, Target, schema};
use resobridge_bridge::{Context, MaterialHandle};
use resobridge_scene::animation::{self, Clip, NodeProperty};
use resobridge_scene::behaviour::Change;
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Material, NodeId};
use resobridge_schema::Content;
use resobridge_spelling::Address;

use super::layers::Governed;
use super::parts::Bench;
use super::survey::{ROOT_STAYS_ON, home_of};
use crate::animation::{Field, fields_of};
use crate::mesh_renderer::RENDERER_KEY;

type Outcome = Result<Vec<(Governed, Setting)>, String>;

/// The materials that each submesh can have, its own first. Reactions govern the index into them.
#[derive(Default)]
pub struct Wardrobes(BTreeMap<(NodeId, usize), Wardrobe>);

struct Wardrobe {
    element: Target,
    materials: Vec<Target>,
}

/// For any change but a clip.
pub fn resolve(change: &Change, wardrobes: &mut Wardrobes, context: &mut Context<'_>) -> Outcome {
    match change {
        Change::Value(animation::Target::Node(NodeId::ROOT, NodeProperty::Active), _) => Err(ROOT_STAYS_ON.to_owned()),
        Change::Value(target, value) => value_of(target, *value, context),
        Change::Enabled { node, component, is_on } => enabled(*node, component, *is_on, context),
        Change::Member { node, address, value } => {
            let (mut field, shape) = member(*node, address, context)?;
            field.home = if address.contains("->") { NodeId::ROOT } else { home_of(context.scene(), change) };
            Ok(vec![(field, resobridge_spelling::member_value(address, &shape, value)?)])
        }
        Change::Material { node, submesh, material } => wardrobes.add(*node, *submesh, material, context),
        other => Err(format!("{other:?} is not supported")),
    }
}

/// An animated field, for reactions to govern.
pub fn governed(field: &Field<'_>, context: &Context<'_>) -> Governed {
    Governed {
        member: field.member.target().clone(),
        held: field.kind.type_name().to_owned(),
        rest: field.kind.setting(field.rest()),
        owner: field.owner,
        key: field.key.clone(),
        home: field.home(context),
    }
}

/// The fields that `clip` moves. What it cannot is added to `losses`.
pub fn clip_fields<'a>(clip: &'a Clip, context: &mut Context<'_>, losses: &mut Vec<String>) -> Vec<Field<'a>> {
    losses.extend(clip.losses.iter().cloned());
    crate::animation::fields(&[clip], context, losses)
}

fn value_of(target: &animation::Target, value: Vec4, context: &mut Context<'_>) -> Outcome {
    let found = fields_of(&[(target.clone(), value)], context);
    if found.is_empty() {
        return Err(match target {
            animation::Target::Node(node, NodeProperty::BlendShape(name)) => {
                let skin = context.scene()[*node].component::<SkinnedMeshRenderer>();
                let names = skin.iter().flat_map(|skin| &skin.renderer.mesh.blend_shapes).map(String::as_str);
                let hint = resobridge_schema::nearest(name, names);
                format!("{:?} has no blendshape {name:?}{hint}", context.scene().path(*node))
            }
            animation::Target::Node(node, property) => {
                format!("{property:?} of {:?} cannot be changed", context.scene().path(*node))
            }
            animation::Target::Material(material, property) => {
                format!("{property:?} of the material {:?} cannot be changed", material.name)
            }
            other => format!("{other:?} cannot be changed"),
        });
    }
    // A light's or a material's other fields come along, and must stay free for other reactions.
    let is_meant = |(field, value): &&(Field<'_>, Vec4)| found.len() == 1 || *value != field.rest();
    Ok(found
        .iter()
        .filter(is_meant)
        .map(|(field, value)| (governed(field, context), field.kind.setting(*value)))
        .collect())
}

fn enabled(node: NodeId, component: &str, is_on: bool, context: &mut Context<'_>) -> Outcome {
    let wanted = schema().resolve(component).map_err(|cause| cause.to_string())?;
    let fits = |name: &str| schema().parse_type(name).is_ok_and(|own| schema().is_assignable(&own, &wanted));
    let declared = context.declared_on(node);
    let found: Vec<Target> =
        declared.iter().filter(|own| fits(&own.binding().type_name)).map(|own| own.target()).collect();
    if found.is_empty() {
        return Err(format!("{:?} has no {component}", context.scene().path(node)));
    }
    let change = |(index, target): (usize, Target)| {
        let member = Handle::<()>::new(target).member_named("Enabled").into_target();
        let rest = rest_of(node, &member, context).unwrap_or(true.into());
        let key = format!("{component}#{index}.Enabled");
        (Governed { member, held: "bool".to_owned(), rest, owner: node, key, home: node }, is_on.into())
    };
    Ok(found.into_iter().enumerate().map(change).collect())
}

fn member(
    node: NodeId,
    address: &str,
    context: &mut Context<'_>,
) -> Result<(Governed, resobridge_schema::Shape), String> {
    let (member, shape) = Address::parse(address)?.follow(node, context)?;
    let Content::Field(held) = &shape.content else { return Err(format!("{address} is not a value, but {shape}")) };
    if member.object == context.slot_of(NodeId::ROOT).target().object {
        return Err("the scene's root is the user's to place and to switch; change a node".to_owned());
    }
    let rest = rest_of(node, &member, context).ok_or_else(|| {
        format!("nothing says what {address} is otherwise; give it a value in an `edit` table or a converter")
    })?;
    Ok((Governed { member, held: held.to_string(), rest, owner: node, key: address.to_owned(), home: node }, shape))
}

/// What will be sent for `member`. Only one that is sent is known to be driven, so `Enabled` is set if it is not.
fn rest_of(node: NodeId, member: &Target, context: &mut Context<'_>) -> Option<Setting> {
    let name = if let [Step::Member(name)] = &member.path[..] { &**name } else { "" };
    if member.object == context.slot_of(node).target().object {
        let node = &context.scene()[node];
        let known = [
            (Slot::POSITION.name(), node.transform.position.into()),
            (Slot::ROTATION.name(), node.transform.rotation.into()),
            (Slot::SCALE.name(), node.transform.scale.into()),
            (Slot::IS_ACTIVE.name(), node.active.into()),
        ];
        return known.into_iter().find(|(own, _)| *own == name).map(|(_, value)| value);
    }
    if name == "Enabled" && context.setting_of(member).is_none() {
        context.amend(member, "Enabled", true.into());
    }
    context.setting_of(member).cloned()
}

impl Wardrobes {
    fn add(
        &mut self,
        node: NodeId,
        submesh: Option<usize>,
        material: &Arc<Material>,
        context: &mut Context<'_>,
    ) -> Outcome {
        let (scene, path) = (context.scene(), context.scene().path(node));
        let skinned = || scene[node].component::<SkinnedMeshRenderer>().map(|skin| &skin.renderer);
        let renderer = context.declared(node, RENDERER_KEY).map(|declared| Handle::<()>::new(declared.target()));
        let (source, renderer) = (scene[node].component::<MeshRenderer>().or_else(skinned))
            .zip(renderer)
            .ok_or_else(|| format!("{path:?} has no mesh to draw with {:?}", material.name))?;
        let parts = &source.mesh.submeshes;
        if let Some(index) = submesh.filter(|&index| index >= parts.len()) {
            return Err(format!("{path:?} has no submesh {index}"));
        }
        let mut changes = Vec::new();
        for (index, part) in parts.iter().enumerate().filter(|(index, _)| submesh.is_none_or(|own| own == *index)) {
            let element = renderer.member_named("Materials").element_unchecked(index).into_target();
            let Some(Setting::Reference(Some(own))) = context.setting_of(&element).cloned() else { continue };
            let wardrobe = self.0.entry((node, index)).or_insert_with(|| Wardrobe { element, materials: vec![own] });
            let wanted = context.material(material, part.into()).handle.into_target();
            let place = wardrobe.materials.iter().position(|own| *own == wanted).unwrap_or_else(|| {
                wardrobe.materials.push(wanted);
                wardrobe.materials.len() - 1
            });
            let member =
                bench(node, index, context).handle::<()>("choice", context).member_named("Index").into_target();
            let (held, key) = (i32::type_name().into_owned(), format!("material {index}"));
            changes
                .push((Governed { member, held, rest: 0.into(), owner: node, key, home: node }, (place as i32).into()));
        }
        Ok(changes)
    }

    pub fn declare(self, context: &mut Context<'_>) {
        for ((node, index), Wardrobe { element, materials }) in self.0 {
            let choice = AssetMultiplexer::<engine::Material>::new()
                .index(0)
                .assets(materials.into_iter().map(MaterialHandle::new))
                .target(Handle::<engine::AssetRef<engine::Material>>::new(element));
            bench(node, index, context).add("choice", choice, context);
        }
    }
}

fn bench(node: NodeId, submesh: usize, context: &mut Context<'_>) -> Bench {
    Bench::at(node, node, format!("materials/{submesh}"), context)
}
