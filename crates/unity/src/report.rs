//! Findings, grouped so that one cause gives one diagnostic however many objects it touches.

use indexmap::{IndexMap, IndexSet};
use resobridge_scene::{Diagnostic, Impact};

use crate::project::Problem;

#[derive(Default)]
struct Group {
    objects: IndexSet<String>,
    /// Files, GUIDs or properties, listed after the message.
    details: IndexSet<String>,
}

#[derive(Default)]
pub(crate) struct Report {
    groups: IndexMap<Diagnostic, Group>,
    /// How many there are of each thing, and on which objects.
    unconverted: IndexMap<(Diagnostic, String), (usize, IndexSet<String>)>,
    count: usize,
}

impl Report {
    /// How often something has been reported, repeats included.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn add_all(&mut self, other: &Self) {
        self.count += other.count;
        for (finding, Group { objects, details }) in &other.groups {
            let group = self.groups.entry(finding.clone()).or_default();
            group.objects.extend(objects.iter().cloned());
            group.details.extend(details.iter().cloned());
        }
        for (kind, (count, objects)) in &other.unconverted {
            let own = self.unconverted.entry(kind.clone()).or_default();
            own.0 += count;
            own.1.extend(objects.iter().cloned());
        }
    }

    pub fn add(&mut self, finding: Diagnostic, object: &str, detail: Option<String>) {
        self.count += 1;
        let group = self.groups.entry(finding).or_default();
        group.objects.insert(object.into());
        group.details.extend(detail);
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
        let mut finding = finding.impact(impact_of_lacking(what));
        // The shaders that have converters are recognised without their packages.
        if what == "shader" && matches!(problem, Problem::Unknown(_)) {
            finding.remedy = None;
        }
        self.add(finding, object, Some(detail));
    }

    /// `object` has a `what` for which there is no conversion.
    pub fn not_converted(&mut self, what: &str, object: &str) {
        let finding = Diagnostic::warning("unity-not-converted", "not converted").impact(impact_of_lacking(what));
        let (count, objects) = self.unconverted.entry((finding, what.to_owned())).or_default();
        *count += 1;
        self.count += 1;
        objects.insert(object.into());
    }

    /// `object` arrives, but not quite as Unity shows it.
    pub fn approximated(&mut self, message: impl Into<String>, object: &str) {
        self.add(Diagnostic::warning("unity-approximated", message), object, None);
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        let grouped =
            self.groups.into_iter().map(|(finding, group)| finding.listing(group.details).about_all(group.objects));
        let counted = self.unconverted.into_iter();
        let counted =
            counted.map(|((finding, what), (count, objects))| finding.counting(count, what).about_all(objects));
        grouped.chain(counted).collect()
    }
}

/// What a visitor notices of a missing asset, or of a component or feature that is not converted.
fn impact_of_lacking(what: &str) -> Impact {
    match what {
        "mesh" | "prefab or model" | "terrain" | "tree" => Impact::Objects,
        "material"
        | "parent material"
        | "texture"
        | "sound"
        | "video"
        | "lightmap"
        | "baked light"
        | "real-time global illumination" => Impact::Appearance,
        "terrain layer"
        | "grass of a terrain"
        | "UI element outside any canvas"
        | "LensFlare"
        | "Projector"
        | "VisualEffect" => Impact::Appearance,
        _ if what.ends_with("Renderer") => Impact::Appearance,
        "shader" | "font" | "light cookie" | "colour temperature of a light" | "angle limit of a PhysBone" => {
            Impact::Approximation
        }
        "canvas on the screen" | "Outline of a canvas" | "Shadow of a canvas" => Impact::Approximation,
        _ if what.ends_with("of a particle system") => Impact::Approximation,
        _ => Impact::Behaviour,
    }
}
