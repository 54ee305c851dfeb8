//! Decides which providers need an asset, and points each at its asset as that arrives.

use std::collections::BTreeMap;

use resobridge_link::{Members, Value};
use resobridge_scene::{AssetError, ContentId, Diagnostic, Severity};
use rustc_hash::FxHashMap;

use crate::assets::AssetJob;
use crate::ledger::digest::{self, Digest, Serial, hash_text, label_of};
use crate::ledger::{Entry, Ledger, Upload, Write};
use crate::members::text_of;
use crate::plan::urls::{self, OtherUrl};
use crate::plan::{Goal, Progressed, Writer};
use crate::snapshot::{Index, Snapshot};
use crate::uploads::{Arrival, Delivery, Uploads};
use crate::world::World;

/// The providers that wait for each content, and whether it is only a placeholder to them.
#[derive(Default)]
pub(super) struct Waiting {
    providers: BTreeMap<ContentId, Vec<(Index, bool)>>,
    /// Imported, but not yet acknowledged in every provider.
    urls: FxHashMap<ContentId, String>,
    /// What could not be had in this sync, so that starting again does not try it again.
    failed: FxHashMap<ContentId, Diagnostic>,
    pub done: usize,
}

pub(super) fn jobs(snapshot: &Snapshot) -> impl Iterator<Item = (Index, &AssetJob)> {
    (snapshot.node_count..snapshot.objects.len()).filter_map(|index| Some((index, snapshot.component(index)?.asset()?)))
}

/// Works out the assets' IDs on all cores. They are kept, and reading a changed file is the slow part.
pub(super) fn hash_sources(snapshot: &Snapshot) {
    let jobs: Vec<&AssetJob> = jobs(snapshot).map(|(_, job)| job).collect();
    let next = std::sync::atomic::AtomicUsize::new(0);
    let work = || {
        while let Some(job) = jobs.get(next.fetch_add(1, std::sync::atomic::Ordering::Relaxed)) {
            let _ = job.content_id();
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(jobs.len());
    std::thread::scope(|scope| {
        (1..threads).for_each(|_| _ = scope.spawn(work));
        work();
    });
}

/// The providers whose content the world lacks, with that content's ID or why there is none.
pub(super) fn outdated<'a>(
    goal: &'a Goal,
    ledger: &'a Ledger,
) -> impl Iterator<Item = (Index, &'a AssetJob, Result<ContentId, AssetError>)> {
    jobs(&goal.snapshot).filter_map(|(index, job)| {
        let record = goal.record(ledger, index);
        let has = |content: &ContentId| {
            record.and_then(|record| record.entry.upload).is_some_and(|upload| upload.holds(*content))
        };
        let (content, is_deleted) = (job.content_id(), record.is_some_and(|record| record.id.is_none()));
        let is_settled = |content: &ContentId| has(content) || goal.pairing.frozen.contains(&index);
        (!is_deleted && !content.as_ref().is_ok_and(is_settled)).then_some((index, job, content))
    })
}

/// Says so where new content is about to replace a URL that a user gave a provider.
async fn report_other_urls(writer: &mut Writer<'_>, goal: &Goal, mut providers: Vec<Index>) -> Progressed<()> {
    providers.retain(|index| !goal.reverting.contains(index) && !goal.pairing.frozen.contains(index));
    let records: Vec<_> = providers.iter().filter_map(|&index| goal.pairing.record_of[index]).collect();
    let mut others = urls::others(writer.world, writer.ledger, &records).await?;
    for index in providers {
        let diagnostic = match goal.pairing.record_of[index].and_then(|record| others.remove(&record)) {
            Some(OtherUrl::SetByUser(url)) => Diagnostic::warning(
                "conflict",
                format!("URL was set to {url} in the world and has changed in the source too; the source wins"),
            ),
            Some(OtherUrl::Unexplained(url)) => Diagnostic::note(
                "url-replaced",
                format!(
                    "new content replaces {url}, which is the old content unless someone set that URL in the world"
                ),
            ),
            None => continue,
        };
        writer.tally.diagnostics.push(diagnostic.about(goal.snapshot.describe(index)));
    }
    Ok(())
}

/// The engine cuts a renderer's weights down to the mesh that its provider has, which ends their drives. So a mesh is
/// taken away before a renderer gets the weights of the blendshapes that only its next version has.
pub(super) async fn unload_meshes_with_fewer_shapes(writer: &mut Writer<'_>, goal: &Goal) -> Progressed<()> {
    let [mesh, weights] = ["Mesh", "BlendShapeWeights"].map(label_of);
    let most_weights = |entries: &mut dyn Iterator<Item = &Entry>, provider: Serial| {
        let users = entries.filter(|entry| digest::find(&entry.members, mesh) == Some(&Digest::Link(provider)));
        users.filter_map(|entry| Some(digest::find(&entry.members, weights)?.parts().len())).max().unwrap_or_default()
    };
    let ledger = &*writer.ledger;
    let gains_shapes = |&index: &Index| {
        goal.record(ledger, index).map(|record| &record.entry).is_some_and(|provider| {
            provider.upload.is_some()
                && most_weights(&mut goal.pairing.wanted.iter().flatten(), provider.serial)
                    > most_weights(&mut ledger.records().map(|(_, record)| &record.entry), provider.serial)
        })
    };
    let changed = outdated(goal, ledger).filter(|(_, job, content)| {
        matches!(job, AssetJob::Mesh { mesh, .. } if !mesh.blend_shapes.is_empty()) && content.is_ok()
    });
    let providers: Vec<Index> = changed.map(|(index, ..)| index).filter(gains_shapes).collect();
    let unload = |&index: &Index| {
        let record = goal.record(ledger, index)?;
        let operations = vec![record.update_operation(Members::from_iter([("URL".into(), Value::Uri(None).into())]))?];
        let entry = Some(Entry { upload: None, ..record.entry.clone() });
        Some(Write::Change { record: goal.pairing.record_of[index]?, entry, operations, object: Some(index) })
    };
    let writes = providers.iter().filter_map(unload).collect();
    report_other_urls(writer, goal, providers).await?;
    writer.commit(writes).await
}

impl Waiting {
    pub fn is_empty(&self) -> bool {
        self.providers.is_empty()
    }

    /// A new save may have repaired anything.
    pub fn forget_failures(&mut self) {
        self.failed.clear();
    }

    pub fn total(&self) -> usize {
        self.done + self.providers.len()
    }

    /// Starts the uploads that `goal` needs, and drops those of an earlier goal that it does not.
    pub async fn schedule(
        &mut self,
        writer: &mut Writer<'_>,
        goal: &mut Goal,
        uploads: &mut Uploads,
    ) -> Progressed<()> {
        let (world, ledger) = (writer.world, &mut *writer.ledger);
        self.providers.clear();
        let (mut wanted, mut diagnostics) = (Vec::new(), Vec::new());
        for (index, job, content) in outdated(goal, ledger).filter(|(index, ..)| goal.record(ledger, *index).is_some())
        {
            let is_reported = content.as_ref().is_err_and(|error| error.is_reported());
            match content
                .map_err(|error| job.unreadable(&error))
                .and_then(|content| self.failed.get(&content).cloned().map_or(Ok(content), Err))
            {
                Ok(content) => {
                    self.providers.entry(content).or_default().push((index, false));
                    wanted.push((content, job.clone()));
                }
                Err(diagnostic) => {
                    diagnostics.extend((!is_reported).then_some(diagnostic));
                    wanted.extend(self.fall_back(ledger, goal, index));
                }
            }
        }
        goal.diagnostics.append(&mut diagnostics);
        self.borrow_urls(world, ledger).await?;
        uploads.retain(|content| self.providers.contains_key(content));
        wanted.retain(|(content, _)| !self.urls.contains_key(content));
        // Meshes first, since a texture shows nothing without one.
        wanted.sort_by_cached_key(|(_, job)| (job.kind() != crate::AssetKind::Mesh, job.decoded_bytes()));
        uploads.push(wanted);
        self.point_providers(writer, goal).await
    }

    /// Takes URLs from providers that hold the same content already, as long as those URLs are still the ones we set.
    async fn borrow_urls(&mut self, world: &World, ledger: &mut Ledger) -> crate::error::Result<()> {
        let needed: FxHashMap<[u8; 8], ContentId> =
            self.providers.keys().map(|&content| (Upload::new(content, "").content, content)).collect();
        let records = if needed.is_empty() { None } else { Some(ledger.records()) };
        let lender = |(index, record): (usize, &crate::ledger::Record)| {
            let (upload, content) = (record.entry.upload?, *needed.get(&record.entry.upload?.content)?);
            let wants_placeholder = self.providers[&content].iter().all(|(_, is_placeholder)| *is_placeholder);
            (wants_placeholder || !upload.is_placeholder).then_some((content, (index, upload.url)))
        };
        let lenders: BTreeMap<ContentId, _> = records.into_iter().flatten().filter_map(lender).collect();
        let observed = ledger.observe(world, &lenders.values().map(|(index, _)| *index).collect::<Vec<_>>()).await?;
        for (content, (index, url_hash)) in lenders {
            let url = observed
                .get(&index)
                .and_then(|members| text_of(members, "URL"))
                .filter(|url| hash_text(url) == url_hash);
            self.urls.extend(url.map(|url| (content, url.to_owned())));
        }
        Ok(())
    }

    /// A provider that has never had its asset gets a placeholder. Any other keeps what it has.
    fn fall_back(&mut self, ledger: &Ledger, goal: &Goal, index: Index) -> Option<(ContentId, AssetJob)> {
        goal.record(ledger, index).filter(|record| record.entry.upload.is_none())?;
        let placeholder = goal.snapshot.component(index)?.asset()?.placeholder()?;
        let content = placeholder.content_id().ok().filter(|content| !self.failed.contains_key(content))?;
        self.providers.entry(content).or_default().push((index, true));
        Some((content, placeholder))
    }

    pub async fn receive(
        &mut self,
        writer: &mut Writer<'_>,
        goal: &mut Goal,
        uploads: &mut Uploads,
        arrivals: Vec<Arrival>,
    ) -> Progressed<()> {
        for (content, delivery) in arrivals {
            let job = self
                .providers
                .get(&content)
                .and_then(|providers| goal.snapshot.component(providers.first()?.0)?.asset());
            let diagnostic = match (delivery, job) {
                (Delivery::Failed(error), _) if error.refusal().is_none() => {
                    return Err(crate::Error::from(error).into());
                }
                (_, None) => continue,
                (Delivery::Imported { url, raw_bytes, repairs }, Some(job)) => {
                    writer.tally.diagnostics.extend(job.repaired(repairs));
                    (writer.tally.counts.uploads, writer.tally.counts.uploaded_bytes) =
                        (writer.tally.counts.uploads + 1, writer.tally.counts.uploaded_bytes + raw_bytes);
                    self.urls.insert(content, url);
                    continue;
                }
                (Delivery::Unreadable(error), Some(job)) => job.unreadable(&error),
                (Delivery::Failed(error), Some(job)) => {
                    Diagnostic::new(Severity::Error, "import-refused", error.to_string())
                        .about(job.name())
                        .remedy("the next sync tries again")
                }
            };
            goal.diagnostics.push(diagnostic.clone());
            self.failed.insert(content, diagnostic);
            self.done += 1;
            let providers = self.providers.remove(&content).unwrap_or_default();
            uploads.push(
                providers.into_iter().filter_map(|(index, _)| self.fall_back(writer.ledger, goal, index)).collect(),
            );
        }
        self.point_providers(writer, goal).await
    }

    async fn point_providers(&mut self, writer: &mut Writer<'_>, goal: &Goal) -> Progressed<()> {
        let ready = self
            .providers
            .iter()
            .filter_map(|(content, providers)| Some((*content, self.urls.get(content)?, providers)));
        let (mut steps, mut contents) = (Vec::new(), Vec::new());
        let providers = ready.clone().flat_map(|(_, _, providers)| providers).map(|(index, _)| *index);
        report_other_urls(writer, goal, providers.collect()).await?;
        for (content, url, providers) in ready {
            contents.push(content);
            steps.extend(providers.iter().filter(|(index, _)| !goal.pairing.frozen.contains(index)).filter_map(
                |&(index, is_placeholder)| {
                    let record = goal.record(writer.ledger, index)?;
                    let upload = Some(Upload { is_placeholder, ..Upload::new(content, url) });
                    let operation = record
                        .update_operation(Members::from_iter([("URL".into(), Value::Uri(Some(url.clone())).into())]))?;
                    let entry = Some(Entry { upload, ..record.entry.clone() });
                    Some(Write::Change {
                        record: goal.pairing.record_of[index]?,
                        entry,
                        operations: vec![operation],
                        object: Some(index),
                    })
                },
            ));
        }
        writer.commit(steps).await?;
        self.done += contents.len();
        contents.iter().for_each(|content| _ = self.providers.remove(content));
        // The engine may drop an asset that no provider uses, so a URL is not kept for later.
        self.urls.clear();
        Ok(())
    }
}
