//! What is new or resolved from one sync of a watch to the next.

use std::collections::HashSet;

use resobridge_scene::{Diagnostic, Severity};

use super::entry::entries;
use super::rank::{Rank, is_lasting};
use super::{count, screen};

/// How many resolved entries get a line.
const RESOLVED: usize = 6;

/// The findings of the last sync.
#[derive(Default)]
pub struct Standing(Vec<Diagnostic>);

impl Standing {
    /// The lines that tell how `findings` differ, which then take their place.
    pub fn advance(&mut self, findings: &[Diagnostic]) -> Vec<String> {
        let mut before = std::mem::replace(&mut self.0, findings.to_vec());
        // A second conflict on one object is as new as the first.
        before.retain(|finding| is_lasting(finding) || Rank::of(finding) != Rank::InWorld);
        let (new, mut gone) = (beyond(findings, &before), beyond(&before, findings));
        gone.retain(is_lasting);
        let resolved = entries(&gone, 1);
        let mut closing: Vec<String> = resolved.iter().take(RESOLVED).map(|entry| entry.brief_as("resolved")).collect();
        closing.extend((resolved.len() > RESOLVED).then(|| format!("and {} more resolved", resolved.len() - RESOLVED)));
        let old: Vec<Diagnostic> =
            beyond(findings, &new).into_iter().filter(|finding| finding.severity > Severity::Note).collect();
        closing.extend((!old.is_empty()).then(|| format!("{} as before", count(entries(&old, 1).len(), "problem"))));
        screen::fit(&new, closing)
    }
}

/// What makes findings the same, however many objects they have.
type Cause<'a> = (&'a str, &'a str, &'a [String]);

fn cause(finding: &Diagnostic) -> Cause<'_> {
    (&finding.code, finding.problem(), if finding.count().is_some() { finding.details() } else { &[] })
}

/// The parts of `findings` that `others` do not cover.
fn beyond(findings: &[Diagnostic], others: &[Diagnostic]) -> Vec<Diagnostic> {
    let known = |names: fn(&Diagnostic) -> &[String]| -> HashSet<(Cause<'_>, &String)> {
        others.iter().flat_map(|other| names(other).iter().map(|name| (cause(other), name))).collect()
    };
    let (known_objects, known_details) = (known(Diagnostic::all_objects), known(Diagnostic::details));
    let causes: HashSet<Cause<'_>> = others.iter().map(cause).collect();
    let uncovered = |finding: &Diagnostic| {
        if !causes.contains(&cause(finding)) {
            return Some(finding.clone());
        }
        let without = |names: &[String], known: &HashSet<_>| -> Vec<String> {
            names.iter().filter(|name| !known.contains(&(cause(finding), *name))).cloned().collect()
        };
        let (objects, details) =
            (without(finding.all_objects(), &known_objects), without(finding.details(), &known_details));
        if objects.is_empty() && details.is_empty() {
            return None;
        }
        let part = match finding.details() {
            [kind] if finding.count().is_some() => finding.clone().counting(objects.len(), kind),
            _ if details.is_empty() => finding.clone(),
            _ => finding.clone().listing(details),
        };
        Some(part.about_all(objects))
    };
    findings.iter().filter_map(uncovered).collect()
}
