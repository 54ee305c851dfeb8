//! Seats, spawn points, links, sounds and Hubs components from glTF.

use std::time::Duration;

use glam::{Vec2, Vec3};
use serde_json::{Value, json};

use crate::support::{Model, ReferenceWorld, Studio, shared, test_scene};

/// Syncs the room with these extensions on its table and its rug, and returns the report's text too.
fn sync_with(table: Value, rug: Value, root: Value) -> (Studio, String) {
    let studio = Studio::new();
    let mut model = Model::saved(&studio);
    studio.save("tone.wav", std::fs::read(test_scene("audio/tone.wav")).unwrap());
    model.json["extensionsUsed"] =
        [&table, &rug].iter().flat_map(|own| own.as_object().unwrap().keys().cloned()).collect();
    model.json["nodes"][0]["extensions"] = table;
    model.json["nodes"][1]["extensions"] = rug;
    model.json["extensions"] = root;
    model.save(&studio);
    let report = studio.sync("room.gltf", &[]).stderr;
    (studio, report)
}

fn hubs(table: Value, rug: Value) -> (Studio, String) {
    let own = |components| json!({"MOZ_hubs_components": components});
    sync_with(own(table), own(rug), own(json!({"version": 4})))
}

#[test]
fn an_omi_seat_puts_the_hips_by_its_back_and_faces_its_knee() {
    let seat = json!({"OMI_seat": {"back": [0, 0.5, 0], "knee": [0.5, 0.5, 0], "foot": [0.5, 0, 0]}});
    let (studio, report) = sync_with(seat, json!({"OMI_spawn_point": {"team": "Red"}}), json!({}));
    assert!(!report.contains("warning"), "{report}");
    let visitor = studio.world.join();
    visitor.click("Table").unwrap();
    // glTF's +X is the world's -X.
    assert!(visitor.position().abs_diff_eq(Vec3::new(-0.1, 0.6, 0.0), 1e-4), "{}", visitor.position());
    assert!((visitor.rotation() * Vec3::Z).abs_diff_eq(Vec3::NEG_X, 1e-4));
    assert!((visitor.rotation() * Vec3::Y).abs_diff_eq(Vec3::Y, 1e-4));
    assert!(studio.world.component_id("Rug", "CommonSpawnArea").is_some());
}

#[test]
fn a_broken_seat_or_sound_costs_only_itself() {
    let seat = json!({"back": [0, 0, 0], "knee": [0, 0, 1], "foot": [0, 0, 2]});
    let table = json!({"OMI_seat": seat, "OMI_link": {"uri": "https://example.org/a", "title": "A"}});
    let (studio, report) = sync_with(table, json!({"KHR_audio_emitter": {"emitters": [3]}}), json!({}));
    assert!(report.contains("do not span a plane") && report.contains("emitter 3 does not exist"), "{report}");
    let visitor = studio.world.join();
    visitor.click("Table").unwrap();
    assert_eq!((visitor.opened_links(), visitor.seat()), (vec!["https://example.org/a".into()], None));
}

#[test]
fn emitters_play_their_sources_from_one_clip() {
    let positional = json!({"distanceModel": "linear", "refDistance": 2, "maxDistance": 9});
    let root = json!({"KHR_audio_emitter": {
        "audio": [{"uri": "tone.wav"}],
        "sources": [{"audio": 0, "gain": 0.5, "autoplay": true, "loop": true}, {"audio": 0}],
        "emitters": [{"type": "positional", "gain": 0.5, "sources": [0], "positional": positional}, {"type": "global", "sources": [1]}],
    }});
    let [table, rug] = [0, 1].map(|index| json!({"KHR_audio_emitter": {"emitters": [index]}}));
    let (studio, report) = sync_with(table, rug, root);
    assert!(!report.contains("warning"), "{report}");
    studio.world.read(|world| {
        let part = |slot, name| world.find(slot).unwrap().component(name).unwrap();
        let numbers =
            ["Volume", "SpatialBlend", "MinDistance", "MaxDistance"].map(|name| part("Table", "AudioOutput").get(name));
        assert_eq!(numbers, [0.25_f32, 1.0, 2.0, 9.0].map(Some));
        assert_eq!(part("Rug", "AudioOutput").get("Spatialize"), Some(false));
        let plays_and_loops = |slot| match part(slot, "AudioClipPlayer").member("playback").unwrap().field() {
            Some(resobridge::link::Field::Playback(playback)) => [playback.play, playback.looping],
            other => panic!("{other:?}"),
        };
        assert_eq!(["Table", "Rug"].map(plays_and_loops), [[Some(true); 2], [Some(false); 2]]);
        assert_eq!(world.components("StaticAudioClip").len(), 1);
    });
}

#[test]
fn hubs_waypoints_become_seats_teleporters_and_spawn_points() {
    let seat = json!({"waypoint": {"canBeClicked": true, "canBeOccupied": true, "willDisableMotion": true}, "networked": {"id": "a"}});
    let (studio, report) = hubs(seat, json!({"waypoint": {"canBeClicked": true, "canBeSpawnPoint": true}}));
    assert!(!report.contains("warning"), "{report}");
    let visitor = studio.world.join();
    visitor.click("Rug").unwrap();
    assert_eq!((visitor.position(), visitor.seat()), (Vec3::NEG_X, None));
    visitor.click("Table").unwrap();
    assert!(visitor.seat().is_some_and(|seat| seat.contains("Table")));
    assert!(studio.world.component_id("Rug", "CommonSpawnArea").is_some());
}

#[test]
fn hubs_media_arrive_and_the_rest_is_reported_by_name() {
    let table = json!({
        "link": {"href": "https://example.org/b"},
        "video": {"src": "https://example.org/film.webm"},
        "text": {"value": "Hello", "color": "#ff0000"},
        "billboard": {"onlyY": true},
    });
    let rug =
        json!({"visible": {"visible": false}, "audio": {"src": "https://example.org/song.mp3"}, "simple-water": {}});
    let (studio, report) = hubs(table, rug);
    assert!(report.contains("MOZ_hubs_components.simple-water"), "{report}");
    studio.world.read(|world| {
        let url =
            |slot| world.find(slot).unwrap().component("VideoTextureProvider").unwrap().member("URL").unwrap().text();
        assert_eq!(
            ["Table/Video", "Rug/Audio"].map(url),
            ["https://example.org/film.webm", "https://example.org/song.mp3"].map(Some)
        );
        assert!(world.find("Rug/Audio").unwrap().component("MeshRenderer").is_none());
        // Text reads from the side that its -Z points to, which in Hubs is the node's +Z.
        assert!((world.find("Table/Text").unwrap().rotation() * Vec3::NEG_Z).abs_diff_eq(Vec3::Z, 1e-5));
        assert_eq!(["Hyperlink", "LookAtUser", "TextRenderer"].map(|name| world.components(name).len()), [1; 3]);
        assert_eq!(world.find("Rug").unwrap().member("isActive").unwrap().get(), Some(false));
    });
}

#[test]
fn hubs_components_on_materials_are_reported_by_name() {
    let studio = Studio::new();
    let mut model = Model::saved(&studio);
    model.json["materials"][0]["extensions"] = json!({"MOZ_hubs_components": {"video-texture-target": {}}});
    model.save(&studio);
    assert!(studio.sync("room.gltf", &[]).stderr.contains("left out: video-texture-target"));
}

#[test]
fn a_hubs_texture_scrolls_smoothly_or_in_jumps() {
    let offset_after_a_second = |scroll: Value| {
        let (studio, _) = hubs(json!({}), json!({"uv-scroll": scroll}));
        let visitor = studio.world.join();
        studio.world.advance(Duration::from_secs(1));
        visitor
            .sees(|world| world.find("Material: Wool").unwrap().components()[0].get::<Vec2>("TextureOffset").unwrap())
    };
    // v runs the other way in the world.
    assert!(offset_after_a_second(json!({"speed": {"x": 0.3, "y": 0.2}})).abs_diff_eq(Vec2::new(0.3, -0.2), 0.002));
    let jumping = json!({"speed": {"x": 0.6, "y": 0}, "increment": {"x": 0.25, "y": 0}});
    assert!(offset_after_a_second(jumping).abs_diff_eq(Vec2::new(0.5, 0.0), 1e-5));
}

#[test]
#[ignore = "needs ../shared"]
fn the_samples_can_be_sat_on_or_arrived_at_and_suit_the_reference_world() {
    let files = std::fs::read_dir(shared("scenes/interactive")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|file| file.extension().is_some_and(|own| own == "gltf")).collect();
    assert!(!files.is_empty());
    for file in files {
        let (studio, reference) = (Studio::new(), ReferenceWorld::start(&[]));
        studio.sync(&file, &["--strict"]);
        studio.run_offline(&["sync", file.to_str().unwrap(), "--url", &reference.url]).ok();
        assert!(reference.writes() > 0);
        let json: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        for node in json["nodes"].as_array().unwrap() {
            let (name, extensions) = (node["name"].as_str().unwrap_or_default(), &node["extensions"]);
            if extensions.get("OMI_spawn_point").is_some() {
                assert!(studio.world.component_id(name, "CommonSpawnArea").is_some(), "{name}");
            }
            let Some(seat) = extensions.get("OMI_seat") else { continue };
            let point = |name: &str| Vec3::from(serde_json::from_value::<[f32; 3]>(seat[name].clone()).unwrap());
            let [back, knee] = ["back", "knee"].map(|name| point(name) * Vec3::new(-1.0, 1.0, 1.0));
            let visitor = studio.world.join();
            visitor.click(name).unwrap();
            assert!(visitor.position().distance(back) < 0.2, "{name}");
            // Sitters stay upright.
            if let Some(ahead) = (knee - back).with_y(0.0).try_normalize() {
                assert!((visitor.rotation() * Vec3::Z).abs_diff_eq(ahead, 1e-3), "{name}");
            }
        }
    }
}
