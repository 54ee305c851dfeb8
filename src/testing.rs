//! For tests of converters and importers.

use resobridge_bridge::{Bridge, Settings, Source, Usage};
use resobridge_link::Endpoint;
use resobridge_sandbox::{Options, Sandbox};
use resobridge_scene::{Diagnostic, Severity};

type Error = Box<dyn std::error::Error + Send + Sync>;

/// What a scene became.
#[non_exhaustive]
pub struct Converted {
    /// Every slot and component, with the members that were set, as indented text without IDs.
    pub tree: String,
    /// Warnings and errors, such as those of a converter that failed.
    pub warnings: Vec<Diagnostic>,
    /// The world that holds it, for a closer look.
    pub world: Sandbox,
}

/// Syncs a [`FileSource`](crate::FileSource) or an `Arc<Scene>` into a new sandbox as a prop, with every registered
/// converter. It fails if the source is unreadable, or if the sandbox gets a request that Resonite might refuse.
pub fn convert(source: impl Source) -> Result<Converted, Error> {
    convert_with(source, |_| {})
}

/// Like [`convert`], after `adjust` has changed the options or the converters.
pub fn convert_with(source: impl Source, adjust: impl FnOnce(&mut Settings)) -> Result<Converted, Error> {
    let world = Sandbox::start(Options::default())?;
    let mut settings = Settings::new(Endpoint::local(world.port()));
    settings.options.usage = Some(Usage::Prop);
    adjust(&mut settings);
    // On a thread of its own, so that the caller may be async or not.
    let sync = std::thread::spawn(move || -> Result<_, Error> {
        Ok(tokio::runtime::Runtime::new()?.block_on(async { Bridge::new(source, settings).sync().await })?)
    });
    let mut warnings = sync.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?.diagnostics;
    warnings.retain(|diagnostic| diagnostic.severity > Severity::Note);
    match world.violations().as_slice() {
        [] => Ok(Converted { tree: world.detailed_tree(), warnings, world }),
        violations => Err(format!("Resonite might refuse these requests:\n{}", violations.join("\n")).into()),
    }
}
