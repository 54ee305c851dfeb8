//! What the connected engine lacks, since it may be older or newer than the schema.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use futures_util::future::try_join_all;
use resobridge_link::{Client, Error, MemberDefinition, WorkerDefinition};
use resobridge_schema::TypeRef;

use crate::{Binding, Setting, Settings};

const MAX_CATEGORY_REQUESTS: usize = 10_000;
const MAX_OBJECT_DEPTH: usize = 8;

/// What one engine has said about the types that were asked about.
#[derive(Debug, Default)]
pub struct Support {
    /// By open type name. `None` where the engine would not say.
    definitions: BTreeMap<String, Option<WorkerDefinition>>,
    /// Every component in its categories, once that was needed.
    listed: Option<BTreeSet<String>>,
}

/// Something that a binding uses and the engine does not have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Gap {
    /// The component cannot be sent at all.
    Type(String),
    /// A member, such as `Light.Intensity`, was taken out of the binding.
    Member(String),
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(name) => write!(f, "this version of Resonite has no component {name}"),
            Self::Member(name) => write!(f, "this version of Resonite has no member {name}"),
        }
    }
}

impl Support {
    /// Asks about those of the component types that are new to it, all at once. Fails only if the connection does.
    pub async fn learn(&mut self, client: &Client, type_names: &[&str]) -> Result<(), Error> {
        let mut wave: BTreeSet<String> = type_names.iter().map(|name| parsed(name).name().to_owned()).collect();
        for depth in 0..MAX_OBJECT_DEPTH {
            wave.retain(|name| !self.definitions.contains_key(name));
            let definitions = try_join_all(wave.iter().map(|name| define(client, name, depth == 0))).await?;
            // The engine also refuses to define some components that it has, so a refusal alone proves nothing.
            if depth == 0 && self.listed.is_none() && definitions.iter().any(Option::is_none) {
                self.listed = list_components(client).await?;
            }
            let members = definitions.iter().flatten().flat_map(|definition| definition.members.values());
            let objects = members.filter_map(object_type).map(str::to_owned).collect();
            self.definitions.extend(std::mem::replace(&mut wave, objects).into_iter().zip(definitions));
        }
        Ok(())
    }

    /// Takes the members that the engine is known to lack out of `binding`, and says what is missing.
    pub fn trim(&self, binding: &mut Binding) -> BTreeSet<Gap> {
        let own_type = parsed(&binding.type_name);
        let is_unlisted = self.listed.as_ref().is_some_and(|listed| !listed.contains(own_type.name()));
        let mut gaps = BTreeSet::new();
        if is_unlisted && matches!(self.definitions.get(own_type.name()), Some(None)) {
            gaps.insert(Gap::Type(own_type.short()));
        }
        self.trim_members(own_type.name(), &own_type.short(), &mut binding.members, &mut gaps);
        gaps
    }

    fn trim_members(&self, type_name: &str, place: &str, members: &mut Settings, gaps: &mut BTreeSet<Gap>) {
        let Some(Some(definition)) = self.definitions.get(type_name) else { return };
        members.retain_mut(|(name, setting)| {
            let Some(member) = definition.members.get(name.as_ref()) else {
                gaps.insert(Gap::Member(format!("{place}.{name}")));
                return false;
            };
            if let Some(object) = object_type(member) {
                self.trim_objects(object, &format!("{place}.{name}"), setting, gaps);
            }
            true
        });
    }

    fn trim_objects(&self, type_name: &str, place: &str, setting: &mut Setting, gaps: &mut BTreeSet<Gap>) {
        match setting {
            Setting::Object(members) => self.trim_members(type_name, place, members, gaps),
            Setting::List(elements) => elements.iter_mut().for_each(|it| self.trim_objects(type_name, place, it, gaps)),
            Setting::Dictionary { entries, .. } => {
                entries.iter_mut().for_each(|(_, it)| self.trim_objects(type_name, place, it, gaps));
            }
            Setting::Field(_) | Setting::Reference(_) => {}
        }
    }
}

fn parsed(type_name: &str) -> TypeRef {
    type_name.parse().unwrap_or_else(|_| TypeRef::new(type_name))
}

/// The type of the sync objects that a member is or holds.
fn object_type(member: &MemberDefinition) -> Option<&str> {
    match member {
        MemberDefinition::SyncObject { member_type } => Some(&member_type.name),
        MemberDefinition::List { element_definition, .. } | MemberDefinition::Dictionary { element_definition, .. } => {
            object_type(element_definition.as_ref()?)
        }
        _ => None,
    }
}

async fn define(client: &Client, name: &str, is_component: bool) -> Result<Option<WorkerDefinition>, Error> {
    unless_refused(if is_component {
        client.component_definition(name, true).await
    } else {
        client.sync_object_definition(name, true).await
    })
}

/// `None` unless the list is complete.
async fn list_components(client: &Client) -> Result<Option<BTreeSet<String>>, Error> {
    let (mut listed, mut level, mut requests) = (BTreeSet::new(), vec![String::new()], 0);
    while !level.is_empty() {
        requests += level.len();
        if requests > MAX_CATEGORY_REQUESTS {
            return Ok(None);
        }
        let lists = try_join_all(level.iter().map(|path| client.component_types(path))).await;
        let Some(lists) = unless_refused(lists)? else { return Ok(None) };
        for (path, list) in std::mem::take(&mut level).into_iter().zip(lists) {
            listed.extend(list.component_types);
            level.extend(list.subcategories.iter().map(|name| format!("{path}/{name}")));
        }
    }
    Ok(Some(listed).filter(|listed| !listed.is_empty()))
}

fn unless_refused<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(Error::Refused { .. }) => Ok(None),
        other => other.map(Some),
    }
}
