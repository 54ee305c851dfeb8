//! Measures what a save costs a watch, in CPU time of all its threads, beside parsing the file and a first sync.
//!
//! `cargo bench --bench saves -- [gltf] [scene-file] [unity] [models] [prefabs] [figures] [latency]` runs some of the
//! cases. It needs Linux. If `RESOBRIDGE_BENCH_SCENES` names a folder, the scenes are generated there and kept.

mod gltf;
mod layout;
#[expect(dead_code, reason = "the other benchmark uses the rest")]
#[path = "../sync/processes.rs"]
mod processes;
mod scene_file;
mod unity;

use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use image::{ImageFormat, Rgb, RgbImage};
use layout::{EDITS, Edit, Layout, ROUNDS};
use processes::{Server, Watch};
use unity::Kind;

/// The program's own, so that parsing here costs what it does there.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Of a hundred nodes each.
const GROUPS: usize = 500;
const SAVES_OF_PARTS: usize = 9;
const SMALL_SAVES: usize = 21;
/// The stamps of younger files are not trusted, and few of a real project's are that young.
const AGE_OF_FILES: Duration = Duration::from_millis(2100);

type Case = fn(&Path) -> Result<()>;

const CASES: [(&str, Case); 7] = [
    ("gltf", |folder| one_file(&folder.join("world.gltf"), gltf::text, resobridge_importers::parses_gltf)),
    ("scene-file", |folder| {
        one_file(&folder.join("world.scene.toml"), scene_file::text, resobridge_scene_file::parses)
    }),
    ("unity", |folder| {
        one_file(&folder.join("Assets/World.unity"), unity::text, |bytes| resobridge_unity::parses(&bytes))
    }),
    ("models", models),
    ("prefabs", prefabs),
    ("figures", figures),
    ("latency", latency),
];

fn main() -> Result<()> {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let temporary = tempfile::tempdir()?;
    let top = std::env::var_os("RESOBRIDGE_BENCH_SCENES").map_or_else(|| temporary.path().into(), PathBuf::from);
    for (name, case) in CASES.into_iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|own| own == name))
    {
        println!("\n== {name}");
        case(&top.join(name))?;
    }
    Ok(())
}

/// By rename, as editors do.
fn save(path: &Path, contents: &[u8]) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let temporary = path.with_file_name(".saving");
    fs::write(&temporary, contents)?;
    Ok(fs::rename(temporary, path)?)
}

fn median(count: usize, measure: impl FnMut(usize) -> Result<f64>) -> Result<f64> {
    let mut samples = (0..count).map(measure).collect::<Result<Vec<_>>>()?;
    samples.sort_by(f64::total_cmp);
    Ok(samples[count / 2])
}

/// A watch after its first sync.
struct Synced {
    watch: Watch,
    server: Server,
    first_cpu_seconds: f64,
}

impl Synced {
    fn start(scene: &Path) -> Result<Self> {
        std::thread::sleep(AGE_OF_FILES);
        let server = Server::with_delays(Duration::ZERO, Duration::ZERO)?;
        let mut watch = Watch::start(scene, &server, &[])?;
        watch.next_sync()?;
        let first_cpu_seconds = watch.cpu_seconds_once_idle()?;
        println!("first sync {:.0} ms, peak {:.0} MB", first_cpu_seconds * 1e3, watch.peak_megabytes()?);
        Ok(Self { watch, server, first_cpu_seconds })
    }

    fn cpu_seconds_of_save(&mut self, path: &Path, contents: &[u8]) -> Result<f64> {
        let (bytes, before) = (self.server.text_bytes()?, self.watch.cpu_seconds_once_idle()?);
        save(path, contents)?;
        self.watch.next_sync()?;
        let spent = self.watch.cpu_seconds_once_idle()? - before;
        ensure!(self.server.text_bytes()? > bytes, "the save sent nothing");
        Ok(spent)
    }

    fn share(&self, cpu_seconds: f64) -> String {
        format!("{:4.0} ms, 1/{:.1} of the first sync", cpu_seconds * 1e3, self.first_cpu_seconds / cpu_seconds)
    }

    /// Saves several files of one kind, each given by its number.
    fn save_parts(&mut self, kind: &str, edited: impl Fn(usize) -> Result<(PathBuf, Vec<u8>)>) -> Result<()> {
        let spent = median(SAVES_OF_PARTS, |round| {
            let (path, contents) = edited(GROUPS / 2 + round)?;
            self.cpu_seconds_of_save(&path, &contents)
        })?;
        println!("{kind:10}{} (target 1/50)", self.share(spent));
        Ok(())
    }
}

fn one_file(path: &Path, write: fn(&Layout) -> Vec<u8>, parses: fn(Vec<u8>) -> bool) -> Result<()> {
    let mut layout = Layout::new(GROUPS).with_rare_tiles();
    save(path, &write(&layout))?;
    let mut synced = Synced::start(path)?;
    let time_parsing = || {
        let before = processes::cpu_seconds_of(std::process::id())?;
        ensure!(parses(fs::read(path)?), "the file does not parse");
        Ok(processes::cpu_seconds_of(std::process::id())? - before)
    };
    println!("{:.1} MB", path.metadata()?.len() as f64 / 1e6);
    for edit in EDITS {
        // Both are measured in turn, so that a slow moment hits them alike.
        let mut parsing = Vec::new();
        let spent = median(ROUNDS, |round| {
            layout.edit(edit, round);
            let spent = synced.cpu_seconds_of_save(path, &write(&layout))?;
            parsing.push(time_parsing()?);
            Ok(spent)
        })?;
        let parsing = median(ROUNDS, |round| Ok(parsing[round]))?;
        let (name, share, ratio) = (format!("{edit:?}"), synced.share(spent), spent / parsing);
        println!("{name:10}{share}, {ratio:.2} x the {:.0} ms of reading and parsing (target 2)", parsing * 1e3);
    }
    Ok(())
}

fn picture(number: usize, blue: u8) -> Result<Vec<u8>> {
    let mut png = Cursor::new(Vec::new());
    RgbImage::from_pixel(64, 64, Rgb([number as u8, (number >> 8) as u8, blue]))
        .write_to(&mut png, ImageFormat::Png)?;
    Ok(png.into_inner())
}

/// A group: as it is at first, with a tile moved, and then with one more.
fn versions_of_part() -> [Layout; 3] {
    [&[][..], &[Edit::Move], &[Edit::Move, Edit::Insert]].map(|edits| {
        let mut layout = Layout::new(1);
        edits.iter().for_each(|edit| layout.edit(*edit, 0));
        layout
    })
}

fn models(folder: &Path) -> Result<()> {
    let ([part, edited, grown], scene) = (versions_of_part(), folder.join("world.scene.toml"));
    let model = |number: usize, layout: &Layout| {
        (folder.join(format!("models/{number}.glb")), gltf::binary(layout, 1.0 + number as f32 / 512.0))
    };
    let texture = |number: usize| folder.join(format!("textures/{number}.png"));
    for number in 0..GROUPS {
        let (path, contents) = model(number, &part);
        save(&path, &contents)?;
        save(&texture(number), &picture(number, 0)?)?;
    }
    save(&scene, &scene_file::of_models(GROUPS))?;
    let mut synced = Synced::start(&scene)?;
    synced.save_parts("model", |number| Ok(model(number, &edited)))?;
    synced.save_parts("texture", |number| Ok((texture(number), picture(number, 255)?)))?;
    synced.save_parts("insertion", |number| Ok(model(number, &grown)))
}

fn prefabs(folder: &Path) -> Result<()> {
    let ([part, edited, grown], scene) = (versions_of_part(), folder.join("Assets/World.unity"));
    for number in 0..GROUPS {
        Kind::Prefab.add(folder, number, &unity::prefab(number, &part.groups[0]))?;
        Kind::Material.add(folder, number, &unity::material(number, [1.0; 3]))?;
        Kind::Texture.add(folder, number, &picture(number, 0)?)?;
    }
    save(&scene, &unity::of_prefabs(GROUPS))?;
    let (mut synced, path) = (Synced::start(&scene)?, |kind: Kind, number| folder.join(kind.path(number)));
    synced.save_parts("prefab", |number| Ok((path(Kind::Prefab, number), unity::prefab(number, &edited.groups[0]))))?;
    synced.save_parts("material", |number| Ok((path(Kind::Material, number), unity::material(number, [0.5; 3]))))?;
    synced.save_parts("texture", |number| Ok((path(Kind::Texture, number), picture(number, 255)?)))?;
    synced.save_parts("insertion", |number| Ok((path(Kind::Prefab, number), unity::prefab(number, &grown.groups[0]))))
}

fn figures(folder: &Path) -> Result<()> {
    let (scene, path) = (folder.join("world.scene.toml"), |number: usize| folder.join(format!("{number}.glb")));
    (0..GROUPS).try_for_each(|number| save(&path(number), &gltf::figure(0.1)))?;
    let tables: String = (0..GROUPS).map(|number| format!("[[node]]\nsource = \"{number}.glb\"\n")).collect();
    save(&scene, format!("version = 1\n{tables}").as_bytes())?;
    Synced::start(&scene)?.save_parts("figure", |number| Ok((path(number), gltf::figure(0.11))))
}

/// This one is wall time, up to the report that follows the last acknowledgement.
fn latency(folder: &Path) -> Result<()> {
    let (mut layout, scene) = (Layout::new(1), folder.join("small.gltf"));
    save(&scene, &gltf::text(&layout))?;
    let mut synced = Synced::start(&scene)?;
    let seconds = median(SMALL_SAVES, |_| {
        synced.watch.cpu_seconds_once_idle()?;
        layout.edit(Edit::Move, 0);
        save(&scene, &gltf::text(&layout))?;
        let saved = Instant::now();
        synced.watch.next_sync().map(|_| saved.elapsed().as_secs_f64())
    })?;
    println!("from a save by rename to the acknowledgement {:.1} ms (target 30)", seconds * 1e3);
    Ok(())
}
