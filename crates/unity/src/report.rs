//! Findings, grouped so that one cause gives one diagnostic however many objects it touches.

use indexmap::{IndexMap, IndexSet};
use resobridge_scene::Diagnostic;

use crate::project::Problem;

/// How many objects or files a diagnostic names.
const NAMED: usize = 5;

#[derive(Default)]
struct Group {
    objects: IndexSet<String>,
    /// Files, GUIDs or properties, listed after the message.
    details: IndexSet<String>,
    count: usize,
}

#[derive(Default)]
pub(crate) struct Report {
    groups: IndexMap<Diagnostic, Group>,
}

impl Report {
    pub fn add(&mut self, finding: Diagnostic, object: &str, detail: Option<String>) {
        let group = self.groups.entry(finding).or_default();
        group.objects.insert(object.into());
        group.details.extend(detail);
        group.count += 1;
    }

    /// `object` needs a `what`, such as a mesh, that cannot be had.
    pub fn problem(&mut self, what: &str, problem: &Problem, object: &str) {
        let (finding, detail) = match problem {
            Problem::Unknown(guid) => (
                Diagnostic::warning(
                    "unity-missing-asset",
                    format!("no file in the project has the GUID of the {what}"),
                )
                .remedy("add the package or the files that it comes from, with their .meta files"),
                guid.to_string(),
            ),
            Problem::Absent(path) => (
                Diagnostic::warning("unity-missing-file", format!("the file of the {what} is missing"))
                    .remedy("put it back beside its .meta file"),
                path.clone(),
            ),
            Problem::LfsStub(path) => (
                Diagnostic::warning("unity-lfs-stub", format!("the file of the {what} is a Git LFS stub"))
                    .remedy("run `git lfs pull`"),
                path.clone(),
            ),
            Problem::Broken(path, cause) => {
                (Diagnostic::warning("unity-broken-file", format!("cannot read the {what}: {cause}")), path.clone())
            }
        };
        self.add(finding, object, Some(detail));
    }

    /// `object` has a `what` for which there is no conversion.
    pub fn not_converted(&mut self, what: &str, object: &str) {
        self.add(Diagnostic::warning(NOT_CONVERTED, what), object, None);
    }

    /// `object` arrives, but not quite as Unity shows it.
    pub fn approximated(&mut self, message: impl Into<String>, object: &str) {
        self.add(Diagnostic::warning("unity-approximated", message), object, None);
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        let finish = |(mut finding, group): (Diagnostic, Group)| {
            if finding.code == NOT_CONVERTED {
                finding.message = format!("not converted: {} x {}", group.count, finding.message);
            }
            if !group.details.is_empty() {
                finding.message = format!("{}: {}", finding.message, list(&group.details));
            }
            finding.about(list(&group.objects))
        };
        self.groups.into_iter().map(finish).collect()
    }
}

const NOT_CONVERTED: &str = "unity-not-converted";

fn list(names: &IndexSet<String>) -> String {
    let named = names.iter().take(NAMED).map(String::as_str).collect::<Vec<_>>().join(", ");
    if names.len() > NAMED { format!("{named} and {} more", names.len() - NAMED) } else { named }
}
