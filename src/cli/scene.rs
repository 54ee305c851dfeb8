//! The arguments that name a scene and shape it.

use std::path::{Path, PathBuf};

use clap::builder::{NonEmptyStringValueParser, PathBufValueParser, TypedValueParser};
use clap::{Args, ValueEnum};
use resobridge_bridge::{Bridge, SceneOptions, Settings, Usage};

use super::progress::Progress;
use crate::FileSource;
use crate::video_server::VideoServer;

#[derive(Args)]
pub struct SceneArgs {
    /// The scene's file.
    pub scene: PathBuf,
    /// The scene's identity in the world and the name of its root. Without it, the file's path is its identity.
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// SCENE is a copy of this file, such as an editor's unsaved state, and is the same scene in the world.
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    copy_of: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[arg(skip)]
    pub(super) videos: Option<VideoServer>,
}

impl SceneArgs {
    pub fn bridge(&self, mut settings: Settings, mut progress: Progress) -> Bridge {
        settings.name.clone_from(&self.name);
        settings.home = home();
        let source = self.reading.source(&self.scene).copy_of(self.copy_of.as_deref());
        Bridge::new(source.serving(self.videos.clone()), settings).observe(move |event| progress.show(event))
    }
}

#[derive(Args)]
pub struct Reading {
    /// The Blender that reads .blend files. Without it, RESOBRIDGE_BLENDER, PATH and the usual places are tried.
    #[arg(long, value_name = "PROGRAM")]
    blender: Option<PathBuf>,
    /// A folder of converter scripts, in addition to `converters` beside the scene. Repeat it for several.
    #[arg(long, value_name = "DIR", value_parser = PathBufValueParser::new().try_map(folder))]
    converters: Vec<PathBuf>,
}

impl Reading {
    pub fn source(&self, scene: &Path) -> FileSource {
        FileSource::new(scene).with_blender(self.blender.clone()).with_scripts(&self.converters)
    }
}

fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    if path.is_dir() { Ok(path) } else { Err("there is no such folder") }
}

fn home() -> Option<PathBuf> {
    let chosen = std::env::var_os("RESOBRIDGE_HOME").filter(|home| !home.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("resobridge")))
}

#[derive(Clone, Copy, ValueEnum)]
enum UsageArg {
    /// Users walk on its geometry.
    World,
    /// Users pick it up.
    Prop,
}

#[derive(Args)]
#[command(next_help_heading = "Shape (the world remembers these)")]
pub struct Shape {
    /// What the scene is for. Without it, its size decides on the first sync.
    #[arg(long = "as", value_name = "USAGE")]
    usage: Option<UsageArg>,
    /// The slot to put the scene under: an ID, or names from the world's root joined by slashes.
    #[arg(long, value_name = "SLOT")]
    parent: Option<String>,
    /// The root's position, in metres.
    #[arg(long, value_name = "X,Y,Z", value_parser = position, allow_hyphen_values = true)]
    at: Option<[f32; 3]>,
    /// The root's scale.
    #[arg(long, value_name = "N", value_parser = positive)]
    scale: Option<f32>,
    /// Scale larger images down to this many pixels. 0 lifts the limit.
    #[arg(long, value_name = "PX")]
    max_texture_size: Option<u32>,
    /// Multiply lights' physical intensities by this. Without it, their size suggests a factor.
    #[arg(long, value_name = "N", value_parser = positive)]
    exposure: Option<f32>,
    /// The material variant to show.
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// The scene or prefab to read from a Unity package that holds several.
    #[arg(long, value_name = "PATH")]
    entry: Option<String>,
    /// An animation clip to send, or `all` or `none`. Repeat it for several. Without it, the first clip.
    #[arg(long = "clip", value_name = "NAME")]
    clips: Vec<String>,
    /// Let the scene's sky and ambient light replace the whole world's. `--environment=false` takes them out again.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    environment: Option<bool>,
}

impl Shape {
    pub fn options(&self) -> SceneOptions {
        let mut options = SceneOptions::default();
        options.usage = self.usage.map(|usage| match usage {
            UsageArg::World => Usage::World,
            UsageArg::Prop => Usage::Prop,
        });
        options.parent.clone_from(&self.parent);
        options.position = self.at;
        options.scale = self.scale;
        options.max_texture_size = self.max_texture_size;
        options.exposure = self.exposure;
        options.variant.clone_from(&self.variant);
        options.entry.clone_from(&self.entry);
        options.clips = (!self.clips.is_empty()).then(|| self.clips.clone());
        options.environment = self.environment;
        options
    }
}

fn finite(text: &str) -> Option<f32> {
    text.trim().parse().ok().filter(|number: &f32| number.is_finite())
}

fn positive(text: &str) -> Result<f32, &'static str> {
    finite(text).filter(|number| *number > 0.0).ok_or("expected a number above 0, with a point for decimals")
}

fn position(text: &str) -> Result<[f32; 3], &'static str> {
    let numbers: Option<Vec<f32>> = text.split(',').map(finite).collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or("expected three numbers joined by commas, such as 0,1.5,-2")
}
