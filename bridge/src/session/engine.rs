//! Leaves out what the connected engine does not have, so that the rest can be synced.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join_all;
use resobridge_link::Client;
use resobridge_scene::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Result;
use crate::snapshot::{Body, Snapshot, short_type_name};

enum Support {
    Members(FxHashSet<String>),
    /// The engine lists the type, but cannot describe it. That is so for those with curve members.
    Undescribed,
    Missing,
}

/// What the engine has said about the types used so far.
#[derive(Default)]
pub(super) struct EngineTypes(FxHashMap<String, Support>);

impl EngineTypes {
    pub async fn prune(&mut self, client: &Client, snapshot: &mut Snapshot) -> Result<Vec<Diagnostic>> {
        let mut used: FxHashMap<&str, FxHashSet<&str>> = FxHashMap::default();
        for component in (snapshot.node_count..snapshot.objects.len()).filter_map(|index| snapshot.component(index)) {
            used.entry(&component.binding.type_name)
                .or_default()
                .extend(component.binding.members.iter().map(|(name, _)| &**name));
        }
        let used: BTreeMap<&str, FxHashSet<&str>> = used.into_iter().collect();
        let unknown: Vec<&str> = used.keys().copied().filter(|name| !self.0.contains_key(*name)).collect();
        let answers = try_join_all(unknown.iter().map(|name| ask(client, name))).await?;
        self.0.extend(unknown.into_iter().map(str::to_owned).zip(answers));

        let mut lacking = BTreeSet::new();
        for (name, members) in used {
            match &self.0[name] {
                Support::Missing => _ = lacking.insert(format!("the component {}", short_type_name(name))),
                Support::Members(known) => {
                    let absent = members.into_iter().filter(|member| !known.contains(*member));
                    lacking.extend(absent.map(|member| format!("the member {}.{member}", short_type_name(name))));
                }
                Support::Undescribed => {}
            }
        }
        if !lacking.is_empty() {
            self.withdraw(snapshot);
        }
        let version = &client.session().resonite_version;
        let report =
            |what| Diagnostic::warning("engine-lacks", format!("Resonite {version} lacks {what}, so it is left out"));
        Ok(lacking.into_iter().map(report).collect())
    }

    fn withdraw(&self, snapshot: &mut Snapshot) {
        for object in &mut snapshot.objects {
            let Body::Component(component) = &mut object.body else { continue };
            match self.0.get(&*component.binding.type_name) {
                Some(Support::Missing) => object.body = Body::Withdrawn,
                Some(Support::Members(known)) => component.binding.members.retain(|(name, _)| known.contains(&**name)),
                _ => {}
            }
        }
        snapshot.withdraw_unused_shared();
    }
}

async fn ask(client: &Client, type_name: &str) -> Result<Support> {
    let schema = resobridge_bindings::schema();
    let open = if type_name.contains('<') { schema.parse_type(type_name).ok() } else { None };
    let open = open.as_ref().map_or(type_name, |type_ref| type_ref.name());
    match client.component_definition(open, true).await {
        Ok(definition) => Ok(Support::Members(definition.members.into_keys().collect())),
        Err(error) if error.refusal().is_some() => {
            let Some(ours) = schema.get(open) else { return Ok(Support::Undescribed) };
            let category = if ours.category.is_empty() { "Uncategorized" } else { &ours.category };
            Ok(match client.component_types(&format!("/{category}")).await {
                Ok(list) if !list.component_types.iter().any(|listed| listed == open) => Support::Missing,
                Err(error) if error.refusal().is_none() => return Err(error.into()),
                _ => Support::Undescribed,
            })
        }
        Err(error) => Err(error.into()),
    }
}
