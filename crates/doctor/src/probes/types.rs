//! The engine's version, and its types and methods beside those that this program was built for.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join_all;
use resobridge_bindings::engine::{AmbientLightSh2, AudioClipPlayer, AvatarCreator, Skybox};
use resobridge_bindings::{Binding, EngineType, Support, schema};
use resobridge_link::{Client, Error, MemberDefinition, MethodDefinition, Operation, TypeReference};
use resobridge_schema::{Content, Kind, Shape, TypeDef, TypeRef};

use super::Probe;
use crate::bench::Bench;
use crate::finding::{Doubt, Finding, Result, ensure};
use crate::redact::version;
use crate::requests::add;

const USED_TYPES: &str = include_str!("types.txt");
const MAX_SHOWN: usize = 30;

pub(super) const PROBES: &[Probe] = &[
    Probe::new(
        "version",
        "the world speaks ResoniteLink 0.13.1",
        "possibly anything; the other rows say what",
        |bench| Box::pin(versions(bench)),
    ),
    Probe::new(
        "types",
        "the components that converters use have the members and enum values that they had",
        "the features named, if they use that member; a sync leaves out what the engine lacks",
        |bench| Box::pin(drift(bench)),
    ),
    Probe::new(
        "method-calls",
        "a component's method can be called",
        "switching on a scene's sky and ambient light",
        |bench| Box::pin(call(bench)),
    ),
    Probe::new(
        "environment-methods",
        "Skybox and AmbientLightSH2 offer SetActive",
        "switching on a scene's sky and ambient light",
        |bench| Box::pin(methods(bench, vec![Skybox::type_name(), AmbientLightSh2::type_name()], "SetActive")),
    ),
    Probe::new(
        "avatar-method",
        "AvatarCreator offers CreateBipedAvatar, with the same parameters",
        "avatars, which would have to be finished by hand",
        |bench| Box::pin(methods(bench, vec![AvatarCreator::type_name()], "CreateBipedAvatar")),
    ),
];

/// The components that the `types` probe checks, by their wire names, each with the feature that uses it.
pub fn checked_types() -> Vec<(String, &'static str)> {
    let features = USED_TYPES.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    let named =
        |feature, name: &str| (schema().resolve(name).map_or_else(|_| name.into(), |own| own.name().into()), feature);
    features.flat_map(|(feature, names)| names.split_whitespace().map(move |name| named(feature, name))).collect()
}

async fn versions(bench: &Bench<'_>) -> Finding {
    let session = bench.client.session();
    let (link, engine) = (version(&session.resonite_link_version), version(&session.resonite_version));
    let seen = format!("ResoniteLink {link} on Resonite {engine}; built for Resonite {}", schema().resonite_version());
    ensure!(session.version_warning().is_none(), "{seen}");
    Ok(seen)
}

/// Goes from the components to the sync objects and enums that they hold.
async fn drift(bench: &Bench<'_>) -> Finding {
    let mut wave = checked_types();
    let mut asked: BTreeSet<String> = wave.iter().map(|(name, _)| name.clone()).collect();
    let (mut changes, mut undescribed, mut compared) = (BTreeMap::<&str, Vec<String>>::new(), Vec::new(), 0);
    while !wave.is_empty() {
        let known: Vec<_> =
            wave.drain(..).filter_map(|(name, feature)| Some((schema().get(&name)?, feature))).collect();
        let differences = try_join_all(known.iter().map(|(own, _)| compare(&bench.client, own))).await?;
        for ((own, feature), differences) in known.into_iter().zip(differences) {
            let Some(differences) = differences else {
                undescribed.push((own, feature));
                continue;
            };
            compared += 1;
            differences.into_iter().for_each(|difference| changes.entry(feature).or_default().push(difference));
            let members = schema().members(&own.self_type());
            let held = members.iter().filter_map(|member| held_type(&member.shape));
            wave.extend(held.filter(|name| asked.insert(name.clone())).map(|name| (name, feature)));
        }
    }
    // The engine also refuses to describe some components that it has.
    let (mut support, mut unchecked) = (Support::default(), 0);
    let components = undescribed.iter().filter(|(own, _)| own.kind == Kind::Component);
    support.learn(&bench.client, &components.map(|(own, _)| own.name.as_str()).collect::<Vec<_>>()).await?;
    for (own, feature) in undescribed {
        if support.trim(&mut Binding::new(own.name.clone())).is_empty() {
            unchecked += 1;
        } else {
            changes.entry(feature).or_default().push(format!("{} is gone", own.self_type().short()));
        }
    }
    let line = |(feature, changes): (&&str, &Vec<String>)| {
        let more = if changes.len() > MAX_SHOWN { " and more" } else { "" };
        format!("{feature}: {}{more}", changes[..changes.len().min(MAX_SHOWN)].join(", "))
    };
    ensure!(changes.is_empty(), "{}", changes.iter().map(line).collect::<Vec<_>>().join("; "));
    match (compared, unchecked) {
        (0, _) => Err(Doubt::NotObserved("the world describes no type".into())),
        (_, 0) => Ok(format!("{compared} types are unchanged")),
        _ => Ok(format!("{compared} types are unchanged, and the world would not describe {unchecked}")),
    }
}

/// The sync object or enum that a member is or holds.
fn held_type(shape: &Shape) -> Option<String> {
    let is_enum = |held: &&TypeRef| schema().get(held.name()).is_some_and(|own| own.kind == Kind::Enum);
    let held = match &shape.content {
        Content::Object => Some(&shape.own_type),
        Content::Field(held) => Some(held.nullable_of().unwrap_or(held)).filter(is_enum),
        Content::Dictionary(key, _) if is_enum(&key) => Some(key),
        Content::List(element) | Content::Dictionary(_, element) => return held_type(element),
        _ => None,
    };
    held.map(|held| held.name().to_owned())
}

/// What the world's type lacks of ours, in our names only. `None` if the world will not describe it.
async fn compare(client: &Client, own: &TypeDef) -> Result<Option<Vec<String>>> {
    let short = own.self_type().short();
    if own.kind == Kind::Enum {
        let Some(theirs) = described(client.enum_definition(&own.name).await)? else { return Ok(None) };
        let gone = own.values.iter().filter(|(name, _)| !theirs.values.contains_key(name));
        return Ok(Some(gone.map(|(name, _)| format!("{short}.{name} is gone")).collect()));
    }
    let theirs = match own.kind {
        Kind::Component => client.component_definition(&own.name, true).await,
        _ => client.sync_object_definition(&own.name, true).await,
    };
    let Some(theirs) = described(theirs)? else { return Ok(None) };
    let change = |member: &resobridge_schema::Member| match theirs.members.get(&member.name) {
        // A member that carries no data may be left out.
        _ if member.shape.content == Content::Empty => None,
        None => Some(format!("{short}.{} is gone", member.name)),
        Some(found) => (!has_shape(found, &member.shape)).then(|| format!("{short}.{} has another type", member.name)),
    };
    Ok(Some(schema().members(&own.self_type()).iter().filter_map(change).collect()))
}

fn described<T>(outcome: std::result::Result<T, Error>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.refusal().is_some() => Ok(None),
        other => Ok(Some(other?)),
    }
}

fn has_shape(found: &MemberDefinition, shape: &Shape) -> bool {
    let holds =
        |found: &Option<Box<MemberDefinition>>, shape| found.as_ref().is_none_or(|found| has_shape(found, shape));
    match (found, &shape.content) {
        (MemberDefinition::Field { value_type: found, .. }, Content::Field(own))
        | (MemberDefinition::Array { value_type: found, .. }, Content::Array(own))
        | (MemberDefinition::Reference { target_type: found, .. }, Content::Reference(own)) => is_type(found, own),
        (MemberDefinition::List { element_definition, .. }, Content::List(own)) => holds(element_definition, own),
        (MemberDefinition::Dictionary { key_type, element_definition, .. }, Content::Dictionary(key, own)) => {
            is_type(key_type, key) && holds(element_definition, own)
        }
        (MemberDefinition::SyncObject { .. }, Content::Object)
        | (MemberDefinition::Playback { .. }, Content::Playback) => true,
        // An output is a field that carries nothing over the link.
        (MemberDefinition::Empty { .. }, _) => shape.is_output(),
        _ => false,
    }
}

fn is_type(found: &TypeReference, own: &TypeRef) -> bool {
    let mut arguments = found.generic_arguments.iter().zip(own.arguments());
    own.is_parameter() || found.name == own.name() && arguments.all(|(found, own)| is_type(found, own))
}

/// Stopping a player without a clip does nothing.
async fn call(bench: &Bench<'_>) -> Finding {
    let [player] = bench.ids();
    let stop =
        Operation::CallSyncMethod { target_id: player.clone(), method_name: "Stop".into(), arguments: [].into() };
    bench.write([add::<AudioClipPlayer>(&bench.slot, &player, []), stop]).await?;
    Ok("AudioClipPlayer.Stop succeeded".into())
}

async fn methods(bench: &Bench<'_>, owners: Vec<std::borrow::Cow<'static, str>>, name: &str) -> Finding {
    for owner in owners {
        let theirs = bench.client.component_definition(&owner, true).await?.methods;
        let owner = TypeRef::new(&owner);
        let is_offered = |own: &resobridge_schema::Method| {
            let fits = |found: &MethodDefinition| {
                let takes =
                    |(name, own): &(String, TypeRef)| found.parameters.get(name).is_some_and(|it| is_type(it, own));
                (&found.name, found.is_static, found.parameters.len())
                    == (&own.name, own.is_static, own.parameters.len())
                    && own.parameters.iter().all(takes)
            };
            own.name == name && theirs.iter().any(fits)
        };
        ensure!(schema().methods(&owner).iter().any(is_offered), "{}.{name} is gone or has changed", owner.short());
    }
    Ok("listed; not called, since it could act outside the temporary slot".into())
}
