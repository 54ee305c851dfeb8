//! One entry of a report: the problem, what it concerns, the objects in brackets, and the remedy in parentheses.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use resobridge_sandbox::Finding;
use resobridge_scene::Diagnostic;

use super::count;
use super::lines::{INNER_WIDTH, WIDTH, clip_end, clip_start, clip_words, length, list_within, wrap};
use super::rank::{Rank, wants_repair};

/// How many objects or files a shortened entry names.
const NAMED: usize = 3;

/// Findings that differ only in their objects and details.
pub struct Entry<'a> {
    pub rank: Rank,
    pub first: &'a Diagnostic,
    /// Whether [`Self::shortened`] leaves something out.
    pub is_abridged: bool,
    details: Vec<String>,
    objects: Vec<&'a str>,
}

/// The entries by rank, and then by how many objects they touch. Counts of more than `apart` kinds share an entry.
pub fn entries(findings: &[Diagnostic], apart: usize) -> Vec<Entry<'_>> {
    let mut groups: IndexMap<_, Vec<&Diagnostic>> = IndexMap::new();
    for finding in findings {
        groups.entry((Rank::of(finding), &finding.code, finding.problem(), &finding.remedy)).or_default().push(finding);
    }
    let mut entries = Vec::new();
    for mut group in groups.into_values() {
        group.sort_by_key(|finding| Reverse(finding.count()));
        let stay_apart = group[0].count().is_some() && group.len() <= apart;
        entries.extend(group.chunks(if stay_apart { 1 } else { group.len() }).map(Entry::new));
    }
    entries.sort_by_key(|entry| (entry.rank, Reverse(entry.objects.len())));
    entries
}

impl<'a> Entry<'a> {
    fn new(group: &[&'a Diagnostic]) -> Self {
        let mut counts: IndexMap<&str, Option<usize>> = IndexMap::new();
        for (finding, detail) in group.iter().flat_map(|finding| finding.details().iter().map(move |it| (finding, it)))
        {
            let total = counts.entry(detail).or_default();
            *total = finding.count().map(|count| count + total.unwrap_or(0));
        }
        let details = counts.into_iter().map(|(name, count)| match count {
            Some(count) => format!("{count} x {name}"),
            None => name.to_owned(),
        });
        let objects: IndexSet<&str> = group.iter().flat_map(|it| it.all_objects()).map(String::as_str).collect();
        let (first, objects) = (group[0], objects.into_iter().collect());
        let entry = Self { rank: Rank::of(first), first, is_abridged: false, details: details.collect(), objects };
        let text = |lines: Vec<String>| lines.concat().replace(' ', "");
        Self { is_abridged: text(entry.shortened(true)) != text(entry.complete()), ..entry }
    }

    fn opening(&self, label: &str) -> String {
        format!("{label}[{}]: {}", self.first.code, self.first.problem())
    }

    fn label(&self) -> String {
        self.first.severity.to_string()
    }

    fn remedy(&self) -> Option<String> {
        self.first.remedy.as_ref().map(|remedy| format!("({remedy})"))
    }

    /// With every object and detail.
    pub fn complete(&self) -> Vec<String> {
        let mut clauses = vec![self.opening(&self.label()) + if self.details.is_empty() { "" } else { ":" }];
        clauses.extend(punctuated(&self.details, "", ""));
        clauses.extend(punctuated(&self.objects, "[", "]"));
        clauses.extend(self.remedy());
        wrap(clauses.iter().map(String::as_str))
    }

    pub fn for_the_page(&self) -> Finding {
        Finding {
            heading: self.rank.heading(),
            severity: self.first.severity,
            code: self.first.code.to_string(),
            problem: self.first.problem().to_owned(),
            details: self.details.clone(),
            objects: self.objects.iter().map(|object| (*object).to_owned()).collect(),
            remedy: self.first.remedy.clone(),
        }
    }

    /// With the whole problem, and the first of the objects and details.
    pub fn shortened(&self, with_remedy: bool) -> Vec<String> {
        let details = self.details_within(INNER_WIDTH);
        let opening = self.opening(&self.label()) + if details.is_some() { ":" } else { "" };
        let clauses = [Some(opening), details, self.objects_within(INNER_WIDTH), self.remedy().filter(|_| with_remedy)];
        wrap(clauses.map(|clause| clause.as_deref().map(clip_words)).iter().flatten().map(String::as_str))
    }

    /// As much as one line holds.
    pub fn brief(&self) -> String {
        self.brief_as(&self.label())
    }

    pub fn brief_as(&self, label: &str) -> String {
        let mut line = self.opening(label).replace('\n', " ");
        let room = |line: &str| WIDTH.saturating_sub(length(line) + 2);
        if let Some(details) = self.details_within(room(&line)) {
            line = format!("{line}: {details}");
        }
        if let Some(objects) = self.objects_within(room(&line)).filter(|objects| length(objects) <= room(&line)) {
            line = format!("{line} {objects}");
        }
        clip_end(&line, WIDTH)
    }

    /// A GUID tells a reader nothing, so it is only counted.
    fn details_within(&self, room: usize) -> Option<String> {
        let named = self.details.iter().filter(|detail| !ends_with_guid(detail));
        let limit = if self.first.count().is_some() { usize::MAX } else { NAMED };
        match list_within(named.take(limit).cloned(), self.details.len(), room) {
            None if self.first.count().is_some() => Some(count(self.details.len(), "unnamed script")),
            list => list,
        }
    }

    fn objects_within(&self, room: usize) -> Option<String> {
        let room = room.saturating_sub("[]".len());
        let list = |name: &dyn Fn(&str) -> String| {
            let list = list_within(self.objects.iter().take(NAMED).map(|path| name(path)), self.objects.len(), room)?;
            (length(&list) <= room).then_some(list)
        };
        let by_name = || list(&|path| path.rsplit('/').next().unwrap_or(path).to_owned());
        let counted = || (!self.objects.is_empty()).then(|| count(self.objects.len(), "object"));
        list(&str::to_owned).or_else(by_name).or_else(counted).map(|list| format!("[{list}]"))
    }

    /// What a user can do about it, in a sentence that stands by itself.
    pub fn advice(&self) -> Option<String> {
        let subject = self.details.first().filter(|detail| !ends_with_guid(detail) && self.first.count().is_none());
        let subject = subject.map(|file| (file.as_str(), self.details.len()));
        let subject = subject.or(self.objects.first().map(|object| (*object, self.objects.len())));
        let subject = subject.and_then(|(name, total)| {
            list_within(std::iter::once(clip_start(name, INNER_WIDTH / 2)), total, INNER_WIDTH)
        });
        match (&self.first.remedy, subject) {
            (_, Some(subject)) if wants_repair(&self.first.code) => Some(format!("repair {subject}")),
            (Some(remedy), Some(subject)) => Some(format!("{remedy} [{subject}]")),
            (remedy, _) => remedy.clone(),
        }
    }
}

/// The items of a list as clauses, so that lines break between them.
fn punctuated(items: &[impl AsRef<str>], open: &str, close: &str) -> Vec<String> {
    let clause = |(index, item): (usize, &str)| {
        format!("{}{item}{}", if index == 0 { open } else { "" }, if index + 1 == items.len() { close } else { "," })
    };
    items.iter().map(AsRef::as_ref).enumerate().map(clause).collect()
}

/// A script in a library has its file ID after the GUID.
fn ends_with_guid(detail: &str) -> bool {
    let name = detail.rsplit(' ').next().and_then(|word| word.split('#').next()).unwrap_or_default();
    name.len() == 32 && name.bytes().all(|digit| digit.is_ascii_hexdigit())
}
