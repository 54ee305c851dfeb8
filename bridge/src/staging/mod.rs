//! From the source's scene to the one that the world is to hold, by running the passes over it.

mod pool_keys;
mod pools;
mod recordings;
mod sent;
mod storages;
mod usage;

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use resobridge_scene::{Diagnostic, Edited, Editor, NodeId, Scene, limits};
use rustc_hash::FxHashSet;

pub(crate) use self::pool_keys::Homes;
pub(crate) use self::pools::{Pools, finish_resets};
pub(crate) use self::recordings::Recordings;
use self::sent::SentNodes;
pub(crate) use self::storages::settle_storages;
pub(crate) use self::usage::Chooser;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::passes::in_order;
use crate::snapshot::Index;
use crate::{ConvertError, PassContext, PassRun, Phase, Registry, SceneOptions, ScenePass};

/// The passes that every registry has, since the options that they follow are the bridge's own. They are made anew each
/// time, so that they always run: what they do with the [`Memory`] is not recorded.
pub(crate) fn own_passes() -> [Arc<dyn ScenePass>; 2] {
    [Arc::new(storages::LeaveOutStorages), Arc::new(pools::SeatInstances)]
}

/// What the bridge's own passes know of the world, and leave for the sync.
#[derive(Default)]
pub(crate) struct Memory {
    sent: SentNodes,
    pools: Pools,
    pool_homes: Homes,
    /// The stable IDs of the seats whose slots may hold edits made to an instance that has gone.
    reused_seats: FxHashSet<String>,
}

pub(crate) struct Staged<'a> {
    pub scene: Cow<'a, Scene>,
    pub passes: Vec<PassRun>,
    /// What the passes reported.
    pub diagnostics: Vec<Diagnostic>,
    /// Says that the scene's usage was chosen, or has changed.
    pub usage_note: Option<Diagnostic>,
    source: &'a Scene,
    /// The source's ID for each node that it has, once a pass has edited it.
    source_ids: Option<Vec<Option<NodeId>>>,
    memory: Memory,
    pub is_update: bool,
}

impl<'a> Staged<'a> {
    /// Also brings the usage and the pools in `options` up to date.
    pub fn new(
        source: &'a Scene,
        registry: &Registry,
        options: &mut SceneOptions,
        ledger: Option<&Ledger>,
    ) -> Result<Self> {
        Self::with_recordings(source, registry, options, ledger, None)
    }

    /// As [`Self::new`]. With `recordings`, it runs only the passes whose inputs have changed since they were made.
    pub fn with_recordings(
        source: &'a Scene,
        registry: &Registry,
        options: &mut SceneOptions,
        ledger: Option<&Ledger>,
        mut recordings: Option<&mut Recordings>,
    ) -> Result<Self> {
        let passes = in_order(registry.all_passes()).map_err(|cause| Error::Source(cause.into()))?;
        let (content, staging) = passes.split_at(passes.partition_point(|pass| pass.phase() < Phase::Staging));
        let mut staged = Self::as_it_is(source);
        // A new copy has only its root.
        staged.is_update = ledger.is_some_and(|ledger| ledger.records().nth(1).is_some());
        staged.memory.pools.clone_from(&options.pools);
        staged.memory.pool_homes.clone_from(&options.pool_homes);
        if let Some(ledger) = ledger.filter(|_| !options.pools.is_empty() || usage::is_of_unknown_origin(options)) {
            staged.memory.sent = SentNodes::of(ledger);
        }

        // The usage follows what these passes make of the scene, so they see the one that the source suggests.
        let mut provisional = options.clone();
        staged.usage_note = usage::settle(&mut provisional, source, &staged.memory.sent);
        content.iter().try_for_each(|pass| staged.run(pass, &provisional, recordings.as_deref_mut()))?;
        match &staged.scene {
            Cow::Borrowed(_) => *options = provisional,
            Cow::Owned(edited) => staged.usage_note = usage::settle(options, edited, &staged.memory.sent),
        }
        staging.iter().try_for_each(|pass| staged.run(pass, options, recordings.as_deref_mut()))?;
        options.pools = std::mem::take(&mut staged.memory.pools);
        options.pool_homes = std::mem::take(&mut staged.memory.pool_homes);
        Ok(staged)
    }

    /// For a report without a world. If a pass fails, it gives the source as it is, with an error.
    pub fn offline(source: &'a Scene, registry: &Registry, options: &mut SceneOptions) -> Self {
        Self::new(source, registry, options, None).unwrap_or_else(|error| {
            let failure = Diagnostic::new(resobridge_scene::Severity::Error, "pass-failed", error.to_string());
            Self { diagnostics: vec![failure], ..Self::as_it_is(source) }
        })
    }

    fn as_it_is(source: &'a Scene) -> Self {
        let (passes, diagnostics, usage_note, source_ids, memory) = Default::default();
        Self {
            scene: Cow::Borrowed(source),
            passes,
            diagnostics,
            usage_note,
            source,
            source_ids,
            memory,
            is_update: false,
        }
    }

    fn run(
        &mut self,
        pass: &Arc<dyn ScenePass>,
        options: &SceneOptions,
        recordings: Option<&mut Recordings>,
    ) -> Result<()> {
        let _span = tracing::debug_span!("pass", name = pass.name()).entered();
        let mut context = PassContext {
            options,
            is_update: self.is_update,
            knows_if_update: false.into(),
            diagnostics: &mut self.diagnostics,
            memory: &mut self.memory,
        };
        // A failure ends the staging, so all passes can share one copy of the source.
        let mut editor = Editor::of(std::mem::replace(&mut self.scene, Cow::Borrowed(self.source)));
        let edit = || {
            match recordings {
                Some(recordings) => recordings.run(pass, &mut editor, &mut context)?,
                None => pass.run(&mut editor, &mut context)?,
            }
            if !editor.has_own_scene() {
                return Ok((editor.into_unchanged(), None));
            }
            let Edited { scene, former_ids, .. } = editor.finish();
            limits::check_scene(&scene).map_err(ConvertError::new)?;
            Ok((Cow::Owned(scene), Some(former_ids)))
        };
        let (scene, former_ids) = catch_unwind(AssertUnwindSafe(edit))
            .unwrap_or_else(|_| Err(ConvertError::new("it panicked")))
            .map_err(|cause| Error::Source(format!("the pass {:?} failed: {cause}", pass.name()).into()))?;
        self.passes.push(PassRun { name: pass.name().to_owned(), phase: pass.phase(), edited: former_ids.is_some() });
        if let Some(former_ids) = former_ids {
            self.source_ids = Some(former_ids.into_iter().map(|former| self.source_id(former)).collect());
        }
        self.scene = scene;
        Ok(())
    }

    fn source_id(&self, node: NodeId) -> Option<NodeId> {
        match &self.source_ids {
            Some(ids) => *ids.get(node.index())?,
            None => Some(node).filter(|node| node.index() < self.source.node_count()),
        }
    }

    /// The source's node behind each node. One that a pass made or gave another parent has none, since what is true of
    /// it in the world cannot be written back.
    pub fn source_ids(&self) -> Vec<Option<NodeId>> {
        let in_place = |(id, node): (NodeId, &resobridge_scene::Node)| {
            let parent = node.parent().and_then(|parent| self.source_id(parent));
            self.source_id(id).filter(|&original| self.source[original].parent() == parent)
        };
        self.scene.nodes().map(in_place).collect()
    }

    /// The nodes whose in-world edits belong to an instance that has gone.
    pub fn nodes_to_reset(&self) -> FxHashSet<Index> {
        let seats = &self.memory.reused_seats;
        if seats.is_empty() {
            return FxHashSet::default();
        }
        let tops = self.scene.nodes().filter(|(_, node)| node.stable_id.as_ref().is_some_and(|id| seats.contains(id)));
        tops.flat_map(|(top, _)| self.scene.subtree(top)).map(NodeId::index).collect()
    }
}
