//! Each folder of `test-scenes` that has an `expected.txt`, through the real binary.

use std::fs;
use std::path::{Path, PathBuf};

use resobridge::glam::{Quat, Vec3};

use crate::support::{ReferenceWorld, Studio, test_scene};

const SHOWCASE: &str = "showcase/showcase.scene.toml";

fn scene_in(folder: &Path) -> PathBuf {
    let mut candidates = ["scene.gltf", "scene.obj", "scene.scene.toml"].into_iter().map(|name| folder.join(name));
    candidates.find(|path| path.exists()).unwrap_or_else(|| panic!("{} has no scene", folder.display()))
}

#[test]
fn every_scene_gives_its_expected_tree() {
    let folders = fs::read_dir(test_scene("")).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = folders.filter(|folder| folder.join("expected.txt").exists()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let studio = Studio::new();
        let flags = fs::read_to_string(folder.join("flags.txt")).unwrap_or_default();
        studio.sync(scene_in(&folder), &flags.split_whitespace().collect::<Vec<_>>());
        let (actual, file) = (studio.world.detailed_tree(), folder.join("expected.txt"));
        if std::env::var_os("UPDATE_EXPECTED").is_some() {
            fs::write(&file, &actual).unwrap();
        }
        let expected = fs::read_to_string(&file).unwrap();
        for (index, (actual, expected)) in actual.lines().zip(expected.lines()).enumerate() {
            assert_eq!(actual, expected, "{}:{}", file.display(), index + 1);
        }
        assert_eq!(actual.lines().count(), expected.lines().count(), "{}", file.display());
    }
}

#[test]
fn the_showcase_arrives_whole_and_without_warnings() {
    let studio = Studio::new();
    studio.sync(test_scene(SHOWCASE), &["--strict"]);
    studio.world.read(|world| {
        let expected = [("Light", 4), ("TextRenderer", 1), ("AudioOutput", 1), ("Panner1D", 1), ("Spinner", 4)];
        assert_eq!(expected.map(|(kind, _)| (kind, world.components(kind).len())), expected);
        for kind in ["StaticMesh", "StaticTexture2D"] {
            let providers = world.components(kind);
            assert!(!providers.is_empty() && providers.iter().all(|provider| provider.asset().is_some()));
        }
    });
}

#[test]
fn the_showcase_has_a_switch_a_door_a_seat_and_a_teleporter() {
    let studio = Studio::new();
    studio.sync(test_scene(SHOWCASE), &["--strict"]);
    let visitor = studio.world.join();
    let is_lit =
        || visitor.sees(|world| world.find("Bulb").unwrap().member("isActive").unwrap().get::<bool>().unwrap());
    assert!(is_lit());
    visitor.click("Light switch").unwrap();
    assert!(!is_lit());

    visitor.click("Door/Hinge/Handle").unwrap();
    studio.world.advance(std::time::Duration::from_secs(2));
    let hinge = visitor.sees(|world| world.find("Hinge").unwrap().rotation());
    assert!((hinge.angle_between(Quat::IDENTITY).to_degrees() - 100.0).abs() < 0.3, "{hinge}");

    // The armchair's own seat ends 0.44 m above the floor, and its back much higher.
    visitor.click("Armchair/Back").unwrap();
    assert!(visitor.seat().is_some() && (0.45..0.65).contains(&visitor.position().y), "{}", visitor.position());
    visitor.jump().unwrap();

    visitor.walk_to(Vec3::new(-1.6, 0.02, 1.6)).unwrap();
    assert!(visitor.position().abs_diff_eq(Vec3::new(1.4, 2.68, -1.4), 1e-3), "{}", visitor.position());
    assert_eq!(studio.world.unplayed(), [""; 0]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_showcase_breaks_no_rule_of_the_reference_world() {
    let (studio, world, scene) = (Studio::new(), ReferenceWorld::start(&[]), test_scene(SHOWCASE));
    let sync = || {
        studio.run_offline(&["sync", scene.to_str().unwrap(), "--strict", "--url", &world.url]).ok();
        world.writes()
    };
    let first = sync();
    assert!(first > 0 && sync() == first);
}
