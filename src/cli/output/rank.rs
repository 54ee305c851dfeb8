//! Where a finding stands in a report. A code that is not listed here, such as a converter's own, goes by its words.

use resobridge_scene::{Diagnostic, Impact, Severity};

/// The order of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    Failed,
    Missing(Impact),
    /// What a sync did to work that was done in the world.
    InWorld,
    Other,
    Approximated,
    /// The source is untidy, and the result is as its own editor would show it.
    Harmless,
    Note,
}

const OBJECTS: Rank = Rank::Missing(Impact::Objects);
const APPEARANCE: Rank = Rank::Missing(Impact::Appearance);
const BEHAVIOUR: Rank = Rank::Missing(Impact::Behaviour);

impl Rank {
    pub fn of(finding: &Diagnostic) -> Self {
        match (finding.severity, finding.impact) {
            (Severity::Note, _) => Self::Note,
            (Severity::Warning, Some(Impact::Approximation)) => Self::Approximated,
            (Severity::Warning, Some(impact)) => Self::Missing(impact),
            (Severity::Warning, None) => by_code(&finding.code).unwrap_or_else(|| by_words(&finding.code)),
            _ => Self::Failed,
        }
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::Failed => "Failed",
            Self::Missing(_) => "Missing",
            Self::InWorld => "Work in the world",
            Self::Other => "Needs a look",
            Self::Approximated | Self::Harmless => "Approximated",
            Self::Note => "Notes",
        }
    }
}

/// The codes whose words would mislead.
fn by_code(code: &str) -> Option<Rank> {
    Some(match code {
        "outside-project" | "empty-scene" | "content-skipped" | "unity-broken-object" | "unity-dangling-reference" => {
            OBJECTS
        }
        "source-empty" | "source-cut-short" | "unity-meta-missing" => OBJECTS,
        "field-contested" | "reference-not-found" | "property-unreadable" => BEHAVIOUR,
        "asset-kept" => Rank::InWorld,
        "material-undefined" | "video-not-served" | "video-url" | "blender-remote-file" | "engine-lacks" => APPEARANCE,
        "call-refused" | "follow-up-refused" | "nothing-to-grab" | "animation-over-budget" | "unknown-clip" => {
            BEHAVIOUR
        }
        "blendshape-not-driven" | "collider-without-mesh" | "animation-loss" => BEHAVIOUR,
        "conflict" | "deleted-in-world" | "slot-kept" | "parked-with-edits" | "reference-lost" | "not-pulled" => {
            Rank::InWorld
        }
        "weights-missing" | "texture-layers" | "probe-resolution" | "spring-bones-shared" => Rank::Approximated,
        "blender-shader-node" | "blender-shape-key" => Rank::Approximated,
        "lod-without-renderer" | "unknown-extension" => Rank::Approximated,
        "unity-stale-override" | "unity-duplicate-guid" | "root-has-parent" | "file-mended" => Rank::Harmless,
        _ => return None,
    })
}

fn by_words(code: &str) -> Rank {
    let has = |words: &[&str]| code.split('-').any(|word| words.contains(&word));
    if has(&["approximated", "guessed", "limited", "simplified", "repaired", "loss", "ignored"]) {
        Rank::Approximated
    } else if !has(&["missing", "unreadable", "broken", "failed", "skipped", "dropped", "incomplete", "gone"]) {
        Rank::Other
    } else if has(&["mesh", "model", "object", "instance", "primitive", "node", "library"]) && !has(&["material"]) {
        OBJECTS
    } else if has(&["clip", "channel", "animation", "constraint", "script", "collider"]) {
        BEHAVIOUR
    } else {
        APPEARANCE
    }
}

/// Whether it says that the world did not take a write.
pub fn is_refusal(finding: &Diagnostic) -> bool {
    finding.severity > Severity::Note
        && matches!(&*finding.code, "refused" | "import-refused" | "call-refused" | "follow-up-refused")
}

/// Whether each sync finds it again for as long as its cause lasts, so that its absence means that it is resolved.
pub fn is_lasting(finding: &Diagnostic) -> bool {
    match &*finding.code {
        "not-converted" | "deleted-in-world" => true,
        // These are found only while something is being sent.
        "mesh-repaired" | "call-refused" | "follow-up-refused" | "protocol-version" => false,
        _ => !matches!(Rank::of(finding), Rank::Note | Rank::InWorld),
    }
}

/// Whether the way out is to repair what it names. Its remedy, if any, only says what happens meanwhile.
pub fn wants_repair(code: &str) -> bool {
    code.split('-').any(|word| ["unreadable", "broken", "failed"].contains(&word))
}
