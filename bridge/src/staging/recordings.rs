//! What a watch keeps of each pass's last run, to do the same without the pass while its inputs stay the same.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use resobridge_scene::{Diagnostic, Editor, Recording};

use crate::{ConvertError, PassContext, SceneOptions, ScenePass};

#[derive(Default)]
pub(crate) struct Recordings(Vec<Run>);

struct Run {
    /// One that was made anew for a reading, as those of scripts are, counts as another pass.
    pass: Arc<dyn ScenePass>,
    options: SceneOptions,
    /// `None` if the pass did not ask.
    is_update: Option<bool>,
    diagnostics: Vec<Diagnostic>,
    recording: Recording,
}

impl Recordings {
    /// Runs `pass` on a new editor, or repeats what it did last time.
    pub(super) fn run(
        &mut self,
        pass: &Arc<dyn ScenePass>,
        editor: &mut Editor<'_>,
        context: &mut PassContext<'_>,
    ) -> Result<(), ConvertError> {
        let last = self.0.extract_if(.., |run| run.pass.name() == pass.name()).next();
        if let Some(last) = last.filter(|last| last.is_like(pass, context) && editor.replay(&last.recording)) {
            context.diagnostics.extend_from_slice(&last.diagnostics);
            self.0.push(last);
            return Ok(());
        }
        let earlier_diagnostics = context.diagnostics.len();
        editor.start_recording();
        pass.run(editor, context)?;
        self.0.extend(editor.end_recording().map(|recording| Run {
            pass: Arc::clone(pass),
            options: context.options.clone(),
            is_update: context.knows_if_update.load(Relaxed).then_some(context.is_update),
            diagnostics: context.diagnostics[earlier_diagnostics..].to_vec(),
            recording,
        }));
        Ok(())
    }
}

impl Run {
    fn is_like(&self, pass: &Arc<dyn ScenePass>, context: &PassContext<'_>) -> bool {
        Arc::ptr_eq(&self.pass, pass)
            && self.options == *context.options
            && self.is_update.is_none_or(|own| own == context.is_update)
    }
}
