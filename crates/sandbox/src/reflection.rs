//! Answers reflection requests from the schema, with the gaps that the engine is reported to have.

use std::collections::BTreeSet;

use resobridge_bindings::schema;
use resobridge_link::{
    ComponentTypeList, EnumDefinition, GenericParameter, MemberDefinition, MethodDefinition, Reflection, ReplyBody,
    TypeDefinition, TypeReference, ValueKind, WorkerDefinition,
};
use resobridge_schema::{Content, Kind, Method, Parameter, Shape, TypeDef, TypeRef};

use crate::error::{Error, Result};
use crate::world::Gaps;

const WORLD_ELEMENT: &str = "[FrooxEngine]FrooxEngine.IWorldElement";

pub(crate) fn answer(request: &Reflection, gaps: &Gaps) -> Result<ReplyBody> {
    let find = |name: &str, wanted: &str, fits: &dyn Fn(&TypeRef, &TypeDef) -> bool| {
        let type_ref = schema().parse_type(name).map_err(Error::failure)?;
        gaps.check_type(&type_ref)?;
        let definition = schema().definition(&type_ref).map_err(Error::failure)?;
        if fits(&type_ref, definition) {
            Ok((type_ref, definition))
        } else {
            Err(Error::Failure(format!("{name} is not {wanted}")))
        }
    };
    let worker = |name: &str, kind: Kind, flattened: bool| {
        let is_open_form = |type_ref: &TypeRef, own: &TypeDef| own.kind == kind && type_ref.arguments().is_empty();
        let (_, definition) = find(name, &format!("the definition of a {kind}"), &is_open_form)?;
        Ok::<_, Error>(Box::new(worker_definition(definition, flattened, gaps)))
    };
    Ok(match request {
        Reflection::GetComponentTypeList { category_path } => {
            ReplyBody::ComponentTypeList(category(category_path.as_deref().unwrap_or_default(), gaps))
        }
        Reflection::GetComponentDefinition { component_type, flattened } => {
            ReplyBody::ComponentDefinitionData { definition: worker(component_type, Kind::Component, *flattened)? }
        }
        Reflection::GetSyncObjectDefinition { sync_object_type, flattened } => {
            ReplyBody::SyncObjectDefinitionData { definition: worker(sync_object_type, Kind::SyncObject, *flattened)? }
        }
        Reflection::GetTypeDefinition { type_name } => {
            let (type_ref, own) =
                find(type_name, "a type other than a component", &|_, own| own.kind != Kind::Component)?;
            ReplyBody::TypeDefinitionData { definition: type_definition(own, type_ref.arguments()).into() }
        }
        Reflection::GetGenericTypeDefinition { generic_instance_type } => {
            let (_, own) = find(generic_instance_type, "a generic type", &|_, own| !own.parameters.is_empty())?;
            ReplyBody::TypeDefinitionData { definition: type_definition(own, &[]).into() }
        }
        Reflection::GetEnumDefinition { type_name } => {
            let (_, own) = find(type_name, "an enum", &|_, own| own.kind == Kind::Enum)?;
            ReplyBody::EnumDefinitionData { definition: enum_definition(own).into() }
        }
        _ => return Err(Error::violation("unknown request")),
    })
}

/// A definition's name without its namespace, enclosing types and generic brackets.
pub(crate) fn bare_name(name: &str) -> &str {
    let last = name.rsplit(['.', ']', '+']).next().unwrap_or(name);
    last.split('<').next().unwrap_or(last)
}

fn category(path: &str, gaps: &Gaps) -> ComponentTypeList {
    fn steps(path: &str) -> impl Iterator<Item = &str> {
        path.split('/').filter(|step| !step.is_empty())
    }
    let (mut types, mut subcategories, mut total) = (Vec::new(), BTreeSet::new(), 0);
    let is_listed = |own: &&TypeDef| own.kind == Kind::Component && !own.is_abstract && !gaps.lacks_type(&own.name);
    for definition in schema().types().filter(is_listed) {
        let mut own = steps(if definition.category.is_empty() { "Uncategorized" } else { &definition.category });
        if steps(path).all(|step| own.next() == Some(step)) {
            total += 1;
            match own.next() {
                Some(subcategory) => drop(subcategories.insert(subcategory)),
                None => types.push(definition.name.clone()),
            }
        }
    }
    ComponentTypeList::new(types, subcategories.into_iter().map(str::to_owned).collect(), total)
}

fn reference(type_ref: &TypeRef) -> TypeReference {
    let arguments = type_ref.arguments().iter().map(reference).collect();
    TypeReference::new(type_ref.name().to_owned(), type_ref.is_parameter(), arguments)
}

/// The definition itself, or with `arguments` one of its instances.
fn type_definition(own: &TypeDef, arguments: &[TypeRef]) -> TypeDefinition {
    let argument = |name: &str| arguments.get(own.parameters.iter().position(|parameter| parameter.name == name)?);
    let filled = |type_ref: &TypeRef| reference(&type_ref.substitute(&argument));
    let qualified = own.name.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let nesting = own.name.rsplit_once('+');
    let innermost = nesting.map_or(own.name.as_str(), |(_, inner)| inner);

    let mut wire = TypeDefinition::default();
    wire.full_type_name = TypeRef::generic(&own.name, arguments.to_vec()).to_string();
    wire.assembly_name = qualified.map(|(assembly, _)| assembly.to_owned());
    wire.namespace = qualified.and_then(|(_, rest)| rest.rsplit_once('.')).map(|(namespace, _)| namespace.to_owned());
    wire.name = bare_name(&own.name).to_owned();
    wire.declaring_type = nesting.map(|(outer, _)| outer.to_owned());
    wire.is_abstract = own.is_abstract || own.kind == Kind::Interface;
    wire.is_interface = own.kind == Kind::Interface;
    wire.is_generic_type = !own.parameters.is_empty();
    wire.is_generic_type_definition = wire.is_generic_type && arguments.is_empty();
    wire.is_engine_primitive = own.kind == Kind::Enum || ValueKind::from_name(&own.name).is_some();
    wire.is_value_type = own.is_value_type();
    wire.is_enum = own.kind == Kind::Enum;
    wire.is_component = own.kind == Kind::Component;
    wire.is_sync_object = own.kind == Kind::SyncObject;
    wire.is_world_element = schema().is_assignable(&own.self_type(), &TypeRef::new(WORLD_ELEMENT));
    wire.is_nested = nesting.is_some();
    wire.direct_generic_parameter_count = innermost.matches(['<', ',']).count() as u32;
    wire.base_type = own.base.as_ref().map(filled);
    wire.generic_arguments = arguments.iter().map(reference).collect();
    wire.generic_parameters = own.parameters.iter().map(generic_parameter).collect();
    wire.interfaces = own.interfaces.iter().map(filled).collect();
    wire
}

fn generic_parameter(own: &Parameter) -> GenericParameter {
    let mut wire = GenericParameter::default();
    wire.name = own.name.clone();
    wire.types = own.bounds.iter().map(reference).collect();
    (wire.is_struct, wire.is_enum, wire.is_class) = (own.needs_struct, own.needs_enum, own.needs_class);
    wire
}

fn enum_definition(own: &TypeDef) -> EnumDefinition {
    let fits_int = own.values.iter().all(|(_, number)| i32::try_from(*number).is_ok());
    let mut wire = EnumDefinition::default();
    wire.type_definition = type_definition(own, &[]);
    // The schema does not keep the backing type.
    wire.backing_type = if fits_int { "int" } else { "long" }.to_owned();
    wire.values = own.values.iter().cloned().collect();
    wire.is_flags = own.is_flags;
    wire
}

fn worker_definition(own: &TypeDef, flattened: bool, gaps: &Gaps) -> WorkerDefinition {
    let self_type = own.self_type();
    let (members, methods) = if flattened {
        (&*schema().members(&self_type), &schema().methods(&self_type))
    } else {
        (&*own.members, &own.methods)
    };
    let present = members.iter().filter(|member| !gaps.lacks_member(&self_type, &member.name));
    let base_kind = own.base.as_ref().and_then(|base| schema().get(base.name())).map(|base| base.kind);

    let mut wire = WorkerDefinition::default();
    wire.type_definition = type_definition(own, &[]);
    wire.members = present.map(|member| (member.name.clone(), member_definition(&member.shape))).collect();
    wire.methods = methods.iter().map(method_definition).collect();
    wire.category_path = (!own.category.is_empty()).then(|| own.category.clone());
    wire.base_type_is_component = base_kind == Some(Kind::Component);
    wire.base_type_is_sync_object = base_kind == Some(Kind::SyncObject);
    wire
}

fn member_definition(shape: &Shape) -> MemberDefinition {
    let member_type = reference(&shape.own_type);
    let inner = |element: &Shape| Some(Box::new(member_definition(element)));
    match &shape.content {
        Content::Field(held) => MemberDefinition::Field { member_type, value_type: reference(held) },
        Content::Array(held) => MemberDefinition::Array { member_type, value_type: reference(held) },
        Content::Reference(target) => MemberDefinition::Reference { member_type, target_type: reference(target) },
        Content::List(element) => MemberDefinition::List { member_type, element_definition: inner(element) },
        Content::Dictionary(key, element) => {
            MemberDefinition::Dictionary { member_type, key_type: reference(key), element_definition: inner(element) }
        }
        Content::Object => MemberDefinition::SyncObject { member_type },
        Content::Playback => MemberDefinition::Playback { member_type },
        _ => MemberDefinition::Empty { member_type },
    }
}

fn method_definition(own: &Method) -> MethodDefinition {
    let mut wire = MethodDefinition::default();
    wire.name = own.name.clone();
    wire.parameters = own.parameters.iter().map(|(name, type_ref)| (name.clone(), reference(type_ref))).collect();
    wire.return_type = Some(reference(&own.returns));
    (wire.is_static, wire.is_async) = (own.is_static, own.is_async);
    wire
}
