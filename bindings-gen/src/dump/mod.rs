//! Walks a world's reflection: every category, every component in it, and every type that those mention.

mod convert;
mod patches;

use std::collections::{BTreeMap, BTreeSet};

use futures_util::stream::{self, StreamExt, TryStreamExt};
use resobridge_link::{Client, Refusal, ValueKind};
use resobridge_schema::{Schema, TypeDef, TypeRef};

use self::convert::Reflected;
use crate::Error;
use crate::soundness::types_in;

/// Enough to hide the round trip, and few enough that the world does not stutter.
const IN_FLIGHT: usize = 64;
const MAX_CATEGORY_DEPTH: usize = 32;
const MAX_CATEGORIES: usize = 10_000;
const MAX_TYPES: usize = 100_000;

/// What a world reported.
#[derive(Debug)]
#[non_exhaustive]
pub struct Dump {
    /// Its types, with the patches applied. `to_string` gives the schema file.
    pub schema: Schema,
    /// Each category, type or member that the world would not describe, and that the schema therefore lacks.
    pub warnings: Vec<String>,
}

/// Reads all types from a world. It fails if the connection does, or if a patch no longer matches.
pub async fn dump(client: &Client) -> Result<Dump, Error> {
    let mut warnings = Vec::new();
    let components = list_components(client, &mut warnings).await?;
    let mut asked = components.clone();
    let mut wave: Vec<_> = components.iter().map(|name| TypeRef::new(name)).collect();
    let mut types = BTreeMap::new();
    while !wave.is_empty() {
        if asked.len() > MAX_TYPES {
            return Err(Error::invalid("the world", format!("it reports more than {MAX_TYPES} types")));
        }
        let requests = stream::iter(std::mem::take(&mut wave)).map(|wanted| {
            let is_component = components.contains(wanted.name());
            define(client, wanted, is_component)
        });
        for Defined { definition, declaring_type, notes } in
            requests.buffered(IN_FLIGHT).try_collect::<Vec<_>>().await?
        {
            warnings.extend(notes);
            let Some(definition) = definition else { continue };
            let mentioned = definition.mentions().into_iter().flat_map(types_in).chain(&declaring_type);
            wave.extend(mentioned.filter(|mention| asked.insert(mention.name().to_owned())).cloned());
            types.insert(definition.name.clone(), definition);
        }
        if wave.is_empty() {
            // Any primitive can be a generic argument, even one that no component mentions.
            let primitives = ValueKind::ALL.iter().map(|kind| kind.name());
            wave.extend(primitives.filter(|name| asked.insert((*name).to_owned())).map(TypeRef::new));
        }
    }
    patches::apply_all(&mut types)?;
    let session = client.session();
    let schema = Schema::new(&session.resonite_version, &session.resonite_link_version, types.into_values());
    Ok(Dump { schema, warnings })
}

/// Goes category by category, since the wildcard that should list everything gives nothing.
async fn list_components(client: &Client, warnings: &mut Vec<String>) -> Result<BTreeSet<String>, Error> {
    let mut components = BTreeSet::new();
    let mut level = BTreeSet::from(["/".to_owned()]);
    let (mut depth, mut category_count) = (0, 0);
    while !level.is_empty() {
        (depth, category_count) = (depth + 1, category_count + level.len());
        if depth > MAX_CATEGORY_DEPTH || category_count > MAX_CATEGORIES {
            let reason = format!("its categories go past {MAX_CATEGORY_DEPTH} levels or {MAX_CATEGORIES} in number");
            return Err(Error::invalid("the world", reason));
        }
        let requests = stream::iter(std::mem::take(&mut level)).map(|path| list_category(client, path));
        for (path, outcome) in requests.buffered(IN_FLIGHT).try_collect::<Vec<_>>().await? {
            match outcome {
                Ok(list) => {
                    components.extend(list.component_types);
                    let names = list.subcategories.iter().filter(|name| !name.is_empty());
                    level.extend(names.map(|name| format!("{}/{name}", path.trim_end_matches('/'))));
                }
                Err(refusal) if depth == 1 => return Err(Error::invalid("listing the world's components", refusal)),
                Err(refusal) => warnings.push(format!("the category {path} is left out: {refusal}")),
            }
        }
    }
    if components.is_empty() {
        return Err(Error::invalid("the world", "it lists no components"));
    }
    Ok(components)
}

type Answer<T> = Result<T, Refusal>;

async fn list_category(
    client: &Client,
    path: String,
) -> Result<(String, Answer<resobridge_link::ComponentTypeList>), Error> {
    let list = answer(client.component_types(&path).await)?;
    Ok((path, list))
}

/// As much of a type as the world will tell.
#[derive(Default)]
struct Defined {
    definition: Option<TypeDef>,
    /// The type that it is nested in.
    declaring_type: Option<TypeRef>,
    /// What is missing.
    notes: Vec<String>,
}

async fn define(client: &Client, wanted: TypeRef, is_component: bool) -> Result<Defined, Error> {
    let name = wanted.name();
    let mut defined = Defined::default();
    let definition = match reflect(client, &wanted, is_component, &mut defined.notes).await? {
        Ok(reflected) => {
            defined.declaring_type = reflected.outline().declaring_type.as_deref().map(TypeRef::new);
            convert::definition(name, reflected, &mut defined.notes)
        }
        Err(refusal) => Err(refusal.to_string()),
    };
    match definition {
        Ok(definition) => defined.definition = Some(definition),
        Err(reason) => defined.notes = vec![format!("{name} is left out: {reason}")],
    }
    Ok(defined)
}

/// The engine refuses a type definition for components, and a component definition for some of those, so each
/// request stands in for the other.
async fn reflect(
    client: &Client,
    wanted: &TypeRef,
    is_component: bool,
    notes: &mut Vec<String>,
) -> Result<Answer<Reflected>, Error> {
    let name = wanted.name();
    if is_component && let Ok(worker) = answer(client.component_definition(name, false).await)? {
        return Ok(Ok(Reflected::Worker(worker)));
    }
    let mut outline = answer(client.type_definition(name).await)?;
    if outline.is_err() && !wanted.arguments().is_empty() {
        outline = answer(client.generic_type_definition(&wanted.to_string()).await)?;
    }
    let whole = match &outline {
        Ok(own) if own.is_enum => answer(client.enum_definition(name).await)?.map(Reflected::Enum),
        Ok(own) if own.is_sync_object => {
            answer(client.sync_object_definition(name, false).await)?.map(Reflected::Worker)
        }
        Ok(own) if !own.is_component => return Ok(outline.map(Reflected::Outline)),
        _ => answer(client.component_definition(name, false).await)?.map(Reflected::Worker),
    };
    Ok(match (whole, outline) {
        (Ok(whole), _) => Ok(whole),
        (Err(refusal), Ok(outline)) => {
            notes.push(format!("what {name} declares is left out: {refusal}"));
            Ok(Reflected::Outline(outline))
        }
        (Err(refusal), Err(first)) => Err(if is_component { refusal } else { first }),
    })
}

/// Separates a refusal, which costs one type, from a failure of the connection.
fn answer<T>(outcome: Result<T, resobridge_link::Error>) -> Result<Answer<T>, Error> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(resobridge_link::Error::Refused { refusal, .. }) => Ok(Err(refusal)),
        Err(error) => Err(error.into()),
    }
}
