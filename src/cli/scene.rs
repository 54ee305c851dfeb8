//! The arguments that name a scene and say how to read it.

use std::io::{IsTerminal, stderr, stdin};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use clap::builder::{NonEmptyStringValueParser, PathBufValueParser, TypedValueParser};
use clap::{Args, ValueHint};
use resobridge_bridge::{Answer, Bridge, Error, Registry, Settings, Source, check_names};
use resobridge_scene::{Files, Scene};

use super::access::{Access, folder, home};
use super::output::{Reporting, print_json, say};
use super::preview::Previewed;
use super::progress::Progress;
use super::shape::Shape;
use crate::FileSource;
use crate::editor::Editor;
use crate::video_server::VideoServer;

#[derive(Args)]
pub struct SceneArgs {
    /// The scene's file.
    pub scene: PathBuf,
    /// The scene's identity in the world and the name of its root. Without it, the file is its identity.
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// SCENE is a copy of this file, such as an editor's unsaved state, and is the same scene in the world.
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    copy_of: Option<PathBuf>,
    /// The scene is this file's from now on, although another file still has its ID, as after Save As.
    #[arg(long, hide_short_help = true)]
    take_over: bool,
    #[command(flatten)]
    reading: Reading,
    #[arg(skip)]
    pub(super) editor: Option<Arc<Editor>>,
    #[arg(skip)]
    pub(super) videos: Option<VideoServer>,
}

impl SceneArgs {
    pub fn bridge(&self, mut settings: Settings, mut progress: Progress) -> Bridge {
        settings.name = self.name.clone().or(settings.name);
        settings.home = home();
        let source = self.reading.source(&self.scene).copy_of(self.copy_of.as_deref());
        let source = source.serving(self.videos.clone()).following(self.editor.clone()).taking_over(self.take_over);
        let bridge = match progress.previewed.clone() {
            Some(preview) => Bridge::new(Previewed(source, preview), settings),
            None => Bridge::new(source, settings),
        };
        let editor = self.editor.clone();
        let bridge = bridge.observe(move |event| {
            let receipt = editor.as_ref().and_then(|editor| editor.receipt(&event));
            progress.show(event);
            receipt.iter().for_each(print_json);
        });
        if stdin().is_terminal() && stderr().is_terminal() { bridge.asking(ask) } else { bridge }
    }
}

fn ask(name: &str, doubt: &str) -> Option<Answer> {
    say(format_args!("This looks like the scene {name:?} in the world, but {doubt}."));
    say("Take that copy over [t], send a separate one [s], or stop [Enter]?");
    match stdin().lines().next()?.ok()?.trim().to_lowercase().as_str() {
        "t" => Some(Answer::TakeOver),
        "s" => Some(Answer::KeepBoth),
        _ => None,
    }
}

/// What the commands take that convert a scene without a world.
#[derive(Args)]
pub struct Offline {
    /// The scene's file.
    pub scene: PathBuf,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    pub reporting: Reporting,
    #[command(flatten)]
    pub shape: Shape,
}

impl Offline {
    /// The scene, and the converters with its scripts among them.
    pub fn load(&self, files: &Files) -> Result<(Arc<Scene>, Registry)> {
        let mut registry = Registry::discover();
        let scene = self
            .reading
            .source(&self.scene)
            .load(files, &self.shape.options(), &mut registry)
            .map_err(Error::Source)?;
        check_names(&self.shape.options(), &scene)?;
        Ok((scene, registry))
    }

    /// `files`, kept to what the scene may read.
    pub fn project_files(&self, files: &Files) -> Files {
        self.reading.source(&self.scene).project_files(files)
    }
}

#[derive(Args)]
struct Reading {
    /// The Blender that reads .blend files. Without it, RESOBRIDGE_BLENDER, PATH and the usual places are tried.
    #[arg(long, value_name = "PROGRAM")]
    blender: Option<PathBuf>,
    /// A folder of converter scripts, in addition to `converters` beside the scene. Repeat it for several.
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, value_parser = PathBufValueParser::new().try_map(folder))]
    converters: Vec<PathBuf>,
    #[command(flatten)]
    access: Access,
}

impl Reading {
    fn source(&self, scene: &Path) -> FileSource {
        let source = self.converters.iter().fold(FileSource::new(scene), FileSource::with_scripts);
        self.access.grant(self.blender.iter().fold(source, FileSource::with_blender))
    }
}
