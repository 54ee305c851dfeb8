//! Cuts a report to one screen. What a visitor would notice most gets the most room.

use std::collections::HashSet;

use indexmap::IndexMap;
use resobridge_scene::Diagnostic;

use super::entry::{Entry, entries};
use super::lines::{WIDTH, clip_end, clip_words, list_within, wrap};
use super::rank::Rank;

/// Leaves room on a screen of 40 for the command's other lines.
const HEIGHT: usize = 32;

/// Each heading gets this many entries before any gets more.
const FAIR_SHARE: usize = 2;

/// So many of the top entries are spelt out before the rest get a line.
const LEADING: usize = 4;

/// Counts of up to this many kinds each get an entry, with their own objects.
pub const KINDS_APART: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Counted,
    Brief,
    Shortened,
}

/// The lines of a report, of which the last are `closing` and what to do first.
pub fn fit(findings: &[Diagnostic], closing: Vec<String>) -> Vec<String> {
    let entries = entries(findings, KINDS_APART);
    let ending = [closing, first_step(&entries)].concat();
    let height = HEIGHT.saturating_sub(ending.len());
    let mut forms = vec![Form::Shortened; entries.len()];
    if entries.len() > height || lay_out(&entries, &forms).len() > height {
        forms = share_out(&entries, height);
    }
    [lay_out(&entries, &forms), ending].concat()
}

fn share_out(entries: &[Entry<'_>], height: usize) -> Vec<Form> {
    let mut sections: Vec<Vec<usize>> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        match sections.last_mut().filter(|section| entries[section[0]].rank.heading() == entry.rank.heading()) {
            Some(section) => section.push(index),
            None => sections.push(vec![index]),
        }
    }
    let firsts = |count: usize| sections.iter().flat_map(move |section| section.iter().copied().take(count));
    let wishes = (firsts(FAIR_SHARE).map(|index| (index, Form::Brief)))
        .chain((0..entries.len()).take(LEADING).map(|index| (index, Form::Shortened)))
        .chain(firsts(height).map(|index| (index, Form::Brief)))
        .chain(firsts(height).map(|index| (index, Form::Shortened)));
    let mut forms = vec![Form::Counted; entries.len()];
    for (index, form) in wishes {
        let before = forms[index];
        forms[index] = form.max(before);
        if lay_out(entries, &forms).len() > height {
            forms[index] = before;
        }
    }
    forms
}

fn lay_out(entries: &[Entry<'_>], forms: &[Form]) -> Vec<String> {
    let has_headings = warnings(entries).count() > 1;
    let formed: Vec<_> = entries.iter().zip(forms).collect();
    let (mut lines, mut remedies) = (Vec::new(), HashSet::new());
    for section in formed.chunk_by(|(one, _), (next, _)| one.rank.heading() == next.rank.heading()) {
        lines.extend(has_headings.then(|| format!("{}:", section[0].0.rank.heading())));
        let mut counted: IndexMap<&str, usize> = IndexMap::new();
        for (entry, form) in section {
            match form {
                Form::Counted => *counted.entry(&entry.first.code).or_default() += 1,
                Form::Brief => lines.push(entry.brief()),
                Form::Shortened => lines.extend(entry.shortened(remedies.insert(&entry.first.remedy))),
            }
        }
        let opening = format!("and {} more:", counted.values().sum::<usize>());
        let codes = counted.iter().map(|(code, count)| format!("{count} x {code}"));
        let codes = list_within(codes, counted.len(), WIDTH - opening.len() - 1);
        lines.extend(codes.map(|codes| clip_end(&format!("{opening} {codes}"), WIDTH)));
    }
    if formed.iter().any(|(entry, form)| **form != Form::Shortened || entry.is_abridged) {
        lines.push("For everything, give --verbose or --json, or run `resobridge inspect SCENE`.".to_owned());
    }
    lines
}

fn warnings<'a>(entries: &'a [Entry<'a>]) -> impl Iterator<Item = &'a Entry<'a>> {
    entries.iter().filter(|entry| entry.rank != Rank::Note)
}

/// A single warning is its own advice.
pub fn first_advice(entries: &[Entry<'_>]) -> Option<String> {
    warnings(entries).find_map(Entry::advice).filter(|_| warnings(entries).count() > 1)
}

fn first_step(entries: &[Entry<'_>]) -> Vec<String> {
    first_advice(entries).map(|advice| wrap(["Do first:", &clip_words(&advice)])).unwrap_or_default()
}
