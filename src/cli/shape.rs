//! The flags that shape a scene in the world.

use std::path::Path;

use clap::{Args, ValueEnum};
use resobridge_bridge::{SceneOptions, Usage};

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
    /// The material variant to show. `--variant=` goes back to none.
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// The scene or prefab to read from a Unity package, or the one object, such as an avatar, to take from a scene.
    #[arg(long, value_name = "PATH")]
    entry: Option<String>,
    /// Another Unity package to take assets from, in the same folder. Repeat it for several. `--with=` drops them.
    #[arg(long = "with", value_name = "PACKAGE")]
    packages: Vec<String>,
    /// A prefab to put on a Unity avatar, such as an outfit. Repeat it for several. `--wear=` takes them off.
    #[arg(long = "wear", value_name = "PREFAB")]
    outfits: Vec<String>,
    /// An animation clip to send, or `all` or `none`. Repeat it for several. Without it, the first clip.
    #[arg(long = "clip", value_name = "NAME")]
    clips: Vec<String>,
    /// Let the scene's sky, fog and ambient light replace the whole world's. `--environment=false` takes them out again.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    environment: Option<bool>,
    /// Show baked light. `--lightmaps=false` lights everything in real time instead.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    lightmaps: Option<bool>,
    /// Have Cycles bake a .blend file's lighting into lightmaps. `--bake-light=false` takes them out again.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    bake_light: Option<bool>,
    /// Let only its owner wear an avatar. On a headless server that is the server, so give `--protection=false`.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    protection: Option<bool>,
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
        // The world remembers these, and is told no path.
        let file_name = |path: &String| Some(Path::new(path.trim()).file_name()?.to_string_lossy().into_owned());
        options.packages = (!self.packages.is_empty()).then(|| self.packages.iter().filter_map(file_name).collect());
        let outfits = self.outfits.iter().filter(|name| !name.trim().is_empty()).cloned();
        options.outfits = (!self.outfits.is_empty()).then(|| outfits.collect());
        options.clips = (!self.clips.is_empty()).then(|| self.clips.clone());
        options.environment = self.environment;
        options.lightmaps = self.lightmaps;
        options.bake_light = self.bake_light;
        options.protection = self.protection;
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
