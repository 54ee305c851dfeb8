//! From reflection's replies to the schema's definitions.

use resobridge_link::{
    EnumDefinition, GenericParameter, MemberDefinition, MethodDefinition, TypeDefinition, TypeReference,
    WorkerDefinition,
};
use resobridge_schema::{Content, Kind, Member, Method, Parameter, Shape, TypeDef, TypeRef};

use crate::soundness::{is_sound, parameters_fit};

/// The fullest reply that a world gave about a type.
pub enum Reflected {
    Outline(TypeDefinition),
    Worker(WorkerDefinition),
    Enum(EnumDefinition),
}

impl Reflected {
    pub fn outline(&self) -> &TypeDefinition {
        match self {
            Self::Outline(own) => own,
            Self::Worker(worker) => &worker.type_definition,
            Self::Enum(values) => &values.type_definition,
        }
    }
}

/// The definition, less any parts that `notes` names; or why there can be none.
pub fn definition(name: &str, reflected: Reflected, notes: &mut Vec<String>) -> Result<TypeDef, String> {
    let mut definition = outline(name, reflected.outline());
    match reflected {
        Reflected::Outline(_) => {}
        Reflected::Worker(worker) => {
            let category = worker.category_path.unwrap_or_default();
            definition.category = category.trim_matches('/').split_whitespace().collect::<Vec<_>>().join(" ");
            for (member, own) in &worker.members {
                match shape(own) {
                    Some(shape) => definition.members.push(Member::new(member, shape)),
                    None => notes.push(format!("{name}.{member} is left out: it is of an unknown kind")),
                }
            }
            definition.methods = worker.methods.iter().map(method).collect();
        }
        Reflected::Enum(values) => {
            definition.is_flags = values.is_flags;
            definition.values = values.values.into_iter().collect();
        }
    }
    if !parameters_fit(name, &definition.parameters) {
        return Err("its generic parameters do not match its name".to_owned());
    }
    drop_unsound_parts(&mut definition, notes);
    if definition.to_string().parse().as_ref() != Ok(&definition) {
        return Err("a schema file cannot hold the names in it".to_owned());
    }
    Ok(definition)
}

fn drop_unsound_parts(definition: &mut TypeDef, notes: &mut Vec<String>) {
    let (name, parameters) = (definition.name.clone(), definition.parameters.clone());
    let mut keep = |part: &str, mentions: Vec<&TypeRef>| {
        let unsound = mentions.into_iter().find(|mention| !is_sound(mention, &parameters));
        notes.extend(unsound.map(|mention| format!("{part} of {name} is left out: {mention} is incomplete")));
        unsound.is_none()
    };
    definition.base = definition.base.take().filter(|base| keep("the base", vec![base]));
    definition.interfaces.retain(|interface| keep("an interface", vec![interface]));
    definition.members.retain(|member| keep(&member.name, member.shape.mentions()));
    definition.methods.retain(|method| {
        keep(&method.name, method.parameters.iter().map(|(_, own)| own).chain([&method.returns]).collect())
    });
    for parameter in &mut definition.parameters {
        parameter.bounds.retain(|bound| keep("a constraint", vec![bound]));
    }
}

fn outline(name: &str, own: &TypeDefinition) -> TypeDef {
    let kinds = [
        (own.is_interface, Kind::Interface),
        (own.is_component, Kind::Component),
        (own.is_sync_object, Kind::SyncObject),
        (own.is_enum, Kind::Enum),
        (own.is_value_type, Kind::Struct),
    ];
    let kind = kinds.into_iter().find(|(holds, _)| *holds).map_or(Kind::Class, |(_, kind)| kind);
    let mut definition = TypeDef::new(name, kind);
    definition.is_abstract = own.is_abstract && !own.is_interface;
    definition.parameters = own.generic_parameters.iter().map(parameter).collect();
    definition.base = own.base_type.as_ref().map(type_ref);
    definition.interfaces = own.interfaces.iter().map(type_ref).collect();
    // .NET promises no order here, and two dumps of one version should not differ.
    definition.interfaces.sort_by_cached_key(ToString::to_string);
    definition
}

fn parameter(own: &GenericParameter) -> Parameter {
    let mut parameter = Parameter::default();
    parameter.name.clone_from(&own.name);
    parameter.needs_class = own.is_class;
    parameter.needs_struct = own.is_struct || own.is_unmanaged;
    parameter.needs_enum = own.is_enum;
    parameter.bounds = own.types.iter().map(type_ref).collect();
    parameter
}

fn method(own: &MethodDefinition) -> Method {
    let parameters = own.parameters.iter().map(|(name, parameter)| (name.clone(), type_ref(parameter))).collect();
    let returns = own.return_type.as_ref().map_or_else(|| TypeRef::new("void"), type_ref);
    let mut method = Method::new(&own.name, parameters, returns);
    (method.is_static, method.is_async) = (own.is_static, own.is_async);
    method
}

fn shape(own: &MemberDefinition) -> Option<Shape> {
    use MemberDefinition as Own;
    let element = |definition: &Option<Box<Own>>| shape(definition.as_ref()?).map(Box::new);
    let (member_type, content) = match own {
        Own::Field { member_type, value_type } => (member_type, Content::Field(type_ref(value_type))),
        Own::Array { member_type, value_type } => (member_type, Content::Array(type_ref(value_type))),
        Own::Reference { member_type, target_type } => (member_type, Content::Reference(type_ref(target_type))),
        Own::List { member_type, element_definition } => (member_type, Content::List(element(element_definition)?)),
        Own::Dictionary { member_type, key_type, element_definition } => {
            (member_type, Content::Dictionary(type_ref(key_type), element(element_definition)?))
        }
        Own::SyncObject { member_type } => (member_type, Content::Object),
        Own::Playback { member_type } => (member_type, Content::Playback),
        Own::Empty { member_type } => (member_type, Content::Empty),
        _ => return None,
    };
    Some(Shape::new(type_ref(member_type), content))
}

fn type_ref(own: &TypeReference) -> TypeRef {
    if own.is_generic_parameter {
        return TypeRef::parameter(&own.name);
    }
    if own.generic_arguments.is_empty() {
        // A spelling such as `float?` carries its own arguments.
        return own.name.parse().unwrap_or_else(|_| TypeRef::new(&own.name));
    }
    TypeRef::generic(&own.name, own.generic_arguments.iter().map(type_ref).collect())
}
