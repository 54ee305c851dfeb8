//! An import that uses what earlier ones cached gives exactly what a fresh one does.

#![expect(clippy::unwrap_used, reason = "test helpers fail by panicking, as tests do")]

mod project;
mod table;

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use resobridge_importers::{ImportOptions, import};
use resobridge_scene::components::MeshRenderer;
use resobridge_scene::{FileHashes, Files, Image, ImportCache, Link, Property, Scene};
use tempfile::TempDir;
use {resobridge_scene_file as _, resobridge_unity as _};

use self::project::Part;

/// Longer than a tick of the clock that stamps files.
const TICK: Duration = Duration::from_millis(20);
const STEPS: usize = 80;

/// A folder of files, and what a watch would keep between two readings.
struct Watched {
    folder: TempDir,
    cache: ImportCache,
    /// For cached and for fresh imports, which each remember `.meta` files.
    homes: [TempDir; 2],
}

impl Watched {
    fn new(parts: &[Part]) -> Self {
        let [folder, first, second] = [(); 3].map(|()| tempfile::tempdir().unwrap());
        let watched = Self { folder, cache: ImportCache::with_clock_resolution(TICK), homes: [first, second] };
        parts.iter().for_each(|part| watched.save(part.path, part.versions[0].as_deref()));
        let_files_age();
        watched
    }

    fn save(&self, name: &str, contents: Option<&[u8]>) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match contents {
            Some(contents) => fs::write(path, contents).unwrap(),
            None => _ = fs::remove_file(path),
        }
    }

    fn cached_files(&self) -> Files {
        Files::with_hashes(FileHashes::default(), Some(self.homes[0].path())).with_cache(&self.cache)
    }

    fn scene(&self, name: &str) -> Scene {
        let files = self.cached_files();
        let scene = import(&self.folder.path().join(name), &files, &ImportOptions::default()).unwrap();
        files.trim_cache();
        scene
    }

    /// Imports through `files`, and again without a cache.
    fn assert_same_as_fresh(&self, name: &str, files: &Files, options: &ImportOptions, occasion: &str) {
        let fresh = Files::with_hashes(FileHashes::default(), Some(self.homes[1].path()));
        let [cached, fresh] = [files, &fresh].map(|files| describe(&self.folder.path().join(name), files, options));
        let difference = cached.lines().zip(fresh.lines()).find(|(cached, fresh)| cached != fresh);
        assert!(cached == fresh, "{occasion} in {name}, cached and fresh: {difference:#?}");
    }
}

fn let_files_age() {
    std::thread::sleep(TICK + Duration::from_millis(1));
}

/// The scene with its assets' contents, which of them are shared, and the files that a watch would follow.
fn describe(path: &Path, files: &Files, options: &ImportOptions) -> String {
    let (mut text, mut numbers) = (String::new(), HashMap::new());
    let mut number = |address: *const ()| {
        let next = numbers.len();
        *numbers.entry(address).or_insert(next)
    };
    let imported = import(path, files, options);
    _ = writeln!(text, "{:?}", imported.as_ref().map(|scene| (&scene.id, &scene.variants, &scene.diagnostics)));
    for (_, node) in imported.iter().flat_map(Scene::nodes) {
        _ = writeln!(text, "{node:?}");
        for link in node.links() {
            let (address, contents) = match &link {
                Link::Mesh(mesh) => (Arc::as_ptr(mesh).cast(), vec![(0, mesh.data.content_id())]),
                Link::Material(material) => {
                    let images = material.properties.values().filter_map(image_of);
                    let contents = images.map(|image| (number(Arc::as_ptr(image).cast()), image.data.content_id()));
                    (Arc::as_ptr(material).cast(), contents.collect())
                }
                _ => continue,
            };
            _ = writeln!(text, "asset {} {contents:?}", number(address));
        }
    }
    files.dependencies().into_iter().for_each(|dependency| _ = writeln!(text, "{dependency:?}"));
    text
}

fn image_of(property: &Property) -> Option<&Arc<Image>> {
    if let Property::Texture(texture) = property { Some(&texture.image) } else { None }
}

fn check_random_saves(scene: &str, parts: &[Part], seed: u64) {
    let (watched, mut random) = (Watched::new(parts), fastrand::Rng::with_seed(seed));
    let (mut options, mut strayed) = (ImportOptions::default(), Vec::new());
    let mut files = Files::default();
    for step in 0..STEPS {
        files = watched.cached_files().after(files.changes(&Default::default()).1);
        watched.assert_same_as_fresh(scene, &files, &options, &format!("step {step} with {strayed:?} saved"));
        if random.bool() {
            files.trim_cache();
        }

        // Most files are as they began, since one that is broken hides those that it names.
        if strayed.len() > 3 || random.bool() && !strayed.is_empty() {
            let name = strayed.remove(random.usize(..strayed.len()));
            let part = parts.iter().find(|part| part.path == name).unwrap();
            watched.save(name, part.versions[0].as_deref());
        }
        let part = random.choice(parts).unwrap();
        let version = random.choice(&part.versions[1..]).unwrap().as_deref();
        match random.u8(..8) {
            0 => watched.save(part.path, None),
            1 => watched.save(part.path, version.map(|whole| &whole[..random.usize(..whole.len())])),
            2 => options.variant = options.variant.is_none().then(|| "Worn".into()),
            _ => watched.save(part.path, version),
        }
        strayed.push(part.path);
        if random.u8(..3) > 0 {
            let_files_age();
        }
    }
}

#[test]
fn a_gltf_file_after_random_saves() {
    check_random_saves("crate.gltf", &project::gltf(), 1);
}

#[test]
fn a_scene_file_after_random_saves() {
    check_random_saves("room.scene.toml", &project::scene_file(), 2);
}

#[test]
fn a_unity_scene_after_random_saves() {
    check_random_saves("Assets/Room.unity", &project::unity(), 3);
}

#[test]
fn a_unity_scene_with_overrides_after_random_saves() {
    check_random_saves(table::SCENE, &table::parts(), 4);
}

/// Random saves may never change a file while everything else is cached.
#[test]
fn each_version_of_each_file_with_all_others_cached() {
    let projects = [
        ("room.scene.toml", project::scene_file()),
        ("Assets/Room.unity", project::unity()),
        (table::SCENE, table::parts()),
    ];
    std::thread::scope(|scope| {
        for (scene, parts) in &projects {
            for part in parts {
                scope.spawn(move || check_each_version(scene, parts, part));
            }
        }
    });
}

fn check_each_version(scene: &str, parts: &[Part], part: &Part) {
    let (watched, first) = (Watched::new(parts), &part.versions[0]);
    for version in part.versions[1..].iter().chain([&None]).flat_map(|version| [first, version]).chain([first]) {
        watched.save(part.path, version.as_deref());
        let_files_age();
        watched.assert_same_as_fresh(scene, &watched.cached_files(), &ImportOptions::default(), part.path);
    }
}

fn renderer<'a>(scene: &'a Scene, name: &str) -> &'a MeshRenderer {
    scene.nodes().filter(|(_, node)| node.name == name).find_map(|(_, node)| node.component()).unwrap()
}

/// Whether the node has the very same mesh, and the very same material.
fn kept(before: &Scene, after: &Scene, name: &str) -> [bool; 2] {
    let (before, after) = (renderer(before, name), renderer(after, name));
    [Arc::ptr_eq(&before.mesh, &after.mesh), Arc::ptr_eq(&before.materials[0], &after.materials[0])]
}

#[test]
fn a_scene_file_keeps_the_assets_of_files_that_were_not_saved() {
    let watched = Watched::new(&project::scene_file());
    let before = watched.scene("room.scene.toml");
    watched.save("sign.png", Some(&project::picture(9)));
    let after = watched.scene("room.scene.toml");
    assert_eq!(["Box", "Plank", "Sign"].map(|name| kept(&before, &after, name)), [[true; 2], [true; 2], [true, false]]);
}

#[test]
fn a_unity_scene_keeps_the_assets_of_files_that_were_not_saved() {
    let watched = Watched::new(&project::unity());
    let before = watched.scene("Assets/Room.unity");
    watched.save("Assets/Paint.png", Some(&project::picture(9)));
    let after = watched.scene("Assets/Room.unity");
    assert_eq!(["Plank", "Seat"].map(|name| kept(&before, &after, name)), [[true; 2], [true, false]]);
}

/// The names of the nodes below the root that were built anew, and are not the very ones that `before` has.
fn rebuilt<'a>(before: &Scene, after: &'a Scene) -> Vec<&'a str> {
    let pairs = before.nodes().zip(after.nodes()).skip(1).map(|((_, old), (_, new))| (old, new));
    pairs.filter(|(old, new)| !std::ptr::eq(*old, *new)).map(|(_, new)| new.name.as_str()).collect()
}

#[test]
fn a_scene_file_keeps_the_nodes_of_models_that_were_not_saved() {
    let watched = Watched::new(&project::scene_file());
    let before = watched.scene("room.scene.toml");
    watched.save("crate.bin", Some(&[0; 36]));
    let after = watched.scene("room.scene.toml");
    let count = |name: &str| rebuilt(&before, &after).iter().filter(|own| **own == name).count();
    // Of the three planks, one is in another scene file. The one that has its material replaced is kept too.
    assert_eq!([count("Box"), count("Plank")], [2, 1]);
}

#[test]
fn a_unity_scene_keeps_the_plain_nodes_that_a_prefabs_edit_has_not_changed() {
    let watched = Watched::new(&table::parts());
    let before = watched.scene(table::SCENE);
    watched.save(table::PREFAB, Some(table::edited_table("{x: 40, y: 0", "{x: 41, y: 0").as_bytes()));
    let after = watched.scene(table::SCENE);
    let mut rebuilt = rebuilt(&before, &after);
    rebuilt.sort_unstable();
    // The first user of each set of assets is converted to check them, and a lamp is not plain.
    assert_eq!(rebuilt, ["First leg", "Lamp", "Lamp", "Plank", "Stool", "Third leg", "Third leg"]);
}
