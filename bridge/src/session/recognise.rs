//! Recognises a scene whose identity has changed, because its file was moved, saved under another name or given an ID.

use resobridge_link::{Field, Value};
use rustc_hash::FxHashSet;

use super::{Request, Session};
use crate::error::{Error, Result};
use crate::identity::{Portrait, Resemblance};
use crate::ledger::digest::Digest;
use crate::ledger::{Ledger, Listings, Location, Markers, Origin, ROOT_SERIAL, State};
use crate::origins::Fate;
use crate::source::{Loaded, identity_hash};

/// A copy in the world under another identity.
struct Candidate {
    location: Location,
    name: String,
    /// `None` for markers of release 0.1 that no registry lists.
    scene: Option<String>,
}

/// The weakest first.
#[derive(PartialEq, PartialOrd)]
enum Verdict {
    Another,
    /// With what speaks against it.
    Unclear(Resemblance, String),
    Same(Resemblance),
    SameFile,
}

impl Session {
    /// The copy that is this scene's, and the name that it was sent under.
    pub(super) async fn recognise(
        &mut self,
        listings: &Listings,
        unlisted: Vec<Markers>,
        request: &Request,
        loaded: &Loaded,
    ) -> Result<Option<(Location, String)>> {
        let listed = listings.scenes().filter_map(|listing| {
            Some(Candidate { location: listing.location()?, name: listing.name, scene: Some(listing.scene) })
        });
        let unlisted =
            unlisted.into_iter().map(|own| Candidate { location: own.location, name: own.root_name, scene: own.scene });
        let was_deleted = listings.name_of(&request.scene).is_some();
        let mut verdicts = Vec::new();
        for candidate in listed.chain(unlisted).collect::<Vec<_>>() {
            match self.judge(&candidate, request, loaded).await? {
                // This file has had a copy of its own beside that one.
                Verdict::Unclear(..) if was_deleted => {}
                Verdict::Another => {}
                verdict => verdicts.push((verdict, candidate)),
            }
        }
        verdicts.sort_by(|first, second| second.0.partial_cmp(&first.0).unwrap_or(std::cmp::Ordering::Equal));
        let (candidate, doubt) = match &verdicts[..] {
            [] => return Ok(None),
            [(Verdict::Unclear(_, doubt), candidate), ..] => (candidate, doubt.clone()),
            [(best, candidate), (next, rival), ..] if best == next => {
                (candidate, format!("just as much like {:?}", rival.name))
            }
            [(_, candidate), ..] => return Ok(Some((candidate.location.clone(), candidate.name.clone()))),
        };
        let (name, root) = (candidate.name.clone(), candidate.location.root.to_string());
        if request.is_separate { Ok(None) } else { Err(Error::Unclear { name, root, doubt }) }
    }

    async fn judge(&mut self, candidate: &Candidate, request: &Request, loaded: &Loaded) -> Result<Verdict> {
        // Whoever gives a name has said which scene is meant.
        let goes_by_file = request.name.is_none() && request.origins.source.is_some();
        let is_eligible = match &candidate.scene {
            Some(scene) => goes_by_file && *scene != identity_hash("name", candidate.name.as_bytes()),
            None => goes_by_file || candidate.name == request.root_name(loaded),
        };
        if !is_eligible {
            return Ok(Verdict::Another);
        }
        let ledger = match Ledger::load(&self.world, candidate.location.clone(), None).await {
            Ok(Some(ledger)) => ledger,
            Ok(None) | Err(Error::DamagedMarkers(_) | Error::NewerMarkers(_)) => return Ok(Verdict::Another),
            Err(error) => return Err(error),
        };
        if candidate.scene.as_ref() == Some(&request.origins.identity) {
            return Ok(Verdict::SameFile);
        }
        let resemblance = self.resemblance(&ledger, request, loaded).await?;
        let fate = match &candidate.scene {
            _ if resemblance == Resemblance::Unrelated => return Ok(Verdict::Another),
            Some(scene) => request.origins.fate_of(scene, &ledger.head.token, &candidate.name),
            None if candidate.name == request.root_name(loaded) => return Ok(Verdict::Same(resemblance)),
            None => Fate::Unknown,
        };
        // A file that states an ID of its own is a scene of its own, unless the other's file has become it.
        let may_be_a_copy = matches!(resemblance, Resemblance::Close(_)) && loaded.scene.id.is_none();
        Ok(match fate {
            Fate::SameFile | Fate::Gone => Verdict::Same(resemblance),
            Fate::Exists(path) if may_be_a_copy => {
                Verdict::Unclear(resemblance, format!("that one's file {} still exists", path.display()))
            }
            Fate::Unknown if may_be_a_copy => {
                Verdict::Unclear(resemblance, "this machine does not know which file that one is from".to_owned())
            }
            Fate::Exists(_) | Fate::Unknown | Fate::Ingredient => Verdict::Another,
        })
    }

    async fn resemblance(&mut self, ledger: &Ledger, request: &Request, loaded: &Loaded) -> Result<Resemblance> {
        if !shares_names(ledger, loaded) {
            return Ok(Resemblance::Unrelated);
        }
        let (request, noted) =
            (Request { revert: None, only_changes: false, ..request.clone() }, self.tally.diagnostics.len());
        let mut options = request.options.clone().or(ledger.head.options.clone());
        let goal = self.convert(&request, loaded.clone(), &mut options, &mut Ledger::imagined()).await;
        self.tally.diagnostics.truncate(noted);
        let recorded = Portrait::of(ledger.records().map(|(_, record)| &record.entry));
        match goal {
            Ok(goal) => Ok(Portrait::of(goal.pairing.wanted.iter().flatten()).resemblance(&recorded)),
            Err(error @ Error::Link(_)) => Err(error),
            // That scene's options do not fit this one.
            Err(_) => Ok(Resemblance::Unrelated),
        }
    }
}

/// Rules most scenes out without converting anything. A third is the least that a resemblance can come from.
fn shares_names(ledger: &Ledger, loaded: &Loaded) -> bool {
    let digest = |name: &String| Digest::of(&Field::Value(Value::String(Some(name.clone()))));
    let names: FxHashSet<Digest> = loaded.scene.nodes().map(|(_, node)| digest(&node.name)).collect();
    let nodes = ledger.records().map(|(_, record)| &record.entry).filter(|entry| {
        matches!(entry.origin, Origin::Node { .. }) && entry.state == State::Current && entry.serial != ROOT_SERIAL
    });
    let (shared, others): (Vec<_>, Vec<_>) =
        nodes.partition(|entry| entry.name().is_some_and(|name| names.contains(name)));
    shared.len() * 2 >= others.len()
}
