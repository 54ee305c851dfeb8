//! What scene files and Unity say and glTF cannot: sound, video, skies, and how edits to them travel.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use resobridge::sandbox::Asset;
use resobridge::scene::components::{Beam, Brightness, Light, MeshRenderer, ShadowMode};
use resobridge::scene::{Material, Node, NodeId, Primitive, Scene};
use resobridge::{Bridge, Settings};

use crate::support::{ReferenceWorld, Studio, test_scene};

const FOLDERS: [&str; 14] = [
    "audio",
    "cubemaps",
    "hdr",
    "interaction",
    "lod",
    "panning",
    "particles",
    "primitives",
    "protoflux",
    "reflections",
    "six-sided-sky",
    "sky",
    "text",
    "video",
];
const SCENE: &str = "a.scene.toml";

fn save(studio: &Studio, keys: &str) {
    studio.save(SCENE, format!("version = 1\n[[node]]\nname = \"A\"\n{keys}\n"));
}

fn count(studio: &Studio, type_name: &str) -> usize {
    studio.world.read(|world| world.components(type_name).len())
}

fn video_url(studio: &Studio) -> Option<String> {
    studio.world.read(|world| world.components("VideoTextureProvider")[0].url().map(str::to_owned))
}

#[test]
#[ignore = "needs ../shared"]
fn the_reference_world_takes_every_scene_once() {
    let (studio, world) = (Studio::new(), ReferenceWorld::start(&[]));
    for folder in FOLDERS {
        let scene = test_scene(folder).join("scene.scene.toml");
        let sync = || {
            studio
                .run_offline(&["sync", scene.to_str().unwrap(), "--strict", "--environment", "--url", &world.url])
                .ok();
            world.writes()
        };
        assert_eq!(sync(), sync(), "{folder}");
    }
}

#[test]
fn a_second_sync_sends_nothing() {
    for folder in FOLDERS {
        let (studio, scene) = (Studio::new(), test_scene(folder).join("scene.scene.toml"));
        studio.sync(&scene, &["--strict", "--environment"]);
        studio.take_writes();
        studio.sync(&scene, &[]);
        assert_eq!(studio.take_writes(), (vec![], 0), "{folder}");
    }
}

#[test]
fn every_sound_arrives_with_its_length_when_sent_decoded() {
    let studio = Studio::new();
    studio.sync(test_scene("audio/scene.scene.toml"), &["--raw-imports"]);
    studio.world.read(|world| {
        let clips = world.components("StaticAudioClip");
        assert!(!clips.is_empty());
        assert!(clips.iter().all(|clip| matches!(clip.asset(), Some(Asset::AudioClip { seconds: Some(0.25), .. }))));
    });
}

#[test]
fn a_broken_sound_keeps_its_last_good_clip() {
    let (studio, tone) = (Studio::new(), std::fs::read(test_scene("audio/tone.wav")).unwrap());
    let url = || studio.world.read(|world| world.components("StaticAudioClip")[0].url().unwrap().to_owned());
    save(&studio, "audio = { file = \"a.wav\" }");
    studio.save("a.wav", &tone);
    studio.sync(SCENE, &[]);
    let good = url();
    studio.save("a.wav", &tone[..1000]);
    assert!(studio.sync(SCENE, &[]).stderr.contains("cut short"));
    assert_eq!(url(), good);
}

#[test]
fn an_hdr_sky_stays_brighter_than_white() {
    let studio = Studio::new();
    studio.sync(test_scene("hdr/scene.scene.toml"), &["--environment"]);
    studio.world.read(|world| {
        let Some(Asset::Texture(sky)) = world.components("StaticTexture2D")[0].asset() else { panic!("no texture") };
        // The file's bytes there are 255, 240, 200 and the exponent 134, which makes them quarters.
        assert_eq!(sky.pixel(8, 2), Some([63.75, 60.0, 50.0, 1.0]));
    });
}

#[test]
fn the_sky_waits_to_be_asked_for_and_each_new_one_is_activated_once() {
    let studio = Studio::new();
    let activations = || studio.take_writes().0.iter().filter(|write| write.contains("SetActive")).count();
    save(&studio, "skybox = {}\nambient = { color = \"#808080\" }");
    let offers = || studio.sync(SCENE, &["--strict"]).stderr.matches("--environment").count();
    assert_eq!([offers(), offers()], [1, 0]);
    assert_eq!((count(&studio, "Skybox"), count(&studio, "AmbientLightSH2"), activations()), (0, 0, 0));
    studio.sync(SCENE, &["--environment"]);
    assert_eq!((count(&studio, "Skybox"), activations()), (1, 2));
    for ambient in ["{}", "{ color = \"#ff0000\" }"] {
        save(&studio, &format!("skybox = {{}}\nambient = {ambient}"));
        studio.sync(SCENE, &["--strict"]);
        assert_eq!((count(&studio, "Skybox"), activations()), (1, 0));
    }
    studio.sync(SCENE, &["--environment=false"]);
    assert_eq!(count(&studio, "Skybox"), 0);
    assert!(studio.world.slot_id("resobridge attic/Material: Sky").is_some(), "{}", studio.world.tree());
    studio.sync(SCENE, &["--environment"]);
    assert_eq!(activations(), 2);
}

#[test]
fn resizing_a_shape_is_one_write_and_no_upload() {
    let studio = Studio::new();
    save(&studio, "shape = { type = \"box\" }");
    studio.sync(SCENE, &[]);
    studio.take_writes();
    save(&studio, "shape = { type = \"box\", size = [2, 1, 1] }");
    studio.sync(SCENE, &[]);
    let (writes, _) = studio.take_writes();
    assert!(matches!(&writes[..], [write] if write.contains("BoxMesh")), "{writes:?}");
}

#[test]
fn a_video_that_cannot_play_says_why() {
    let studio = Studio::new();
    studio.save("a.mp4", "film");
    for (keys, code) in [("file = \"a.mp4\"", "video-not-served"), ("url = \"file:///a.mp4\"", "video-url")] {
        save(&studio, &format!("video = {{ {keys} }}"));
        assert!(studio.sync(SCENE, &[]).stderr.contains(code));
        assert_eq!(video_url(&studio), None);
    }
    assert_eq!(studio.run(&["sync", SCENE, "--serve-videos"]).code, Some(2));
}

/// The status and the body.
fn get(url: &str, headers: &str) -> (u16, String) {
    let (port, path) = url.strip_prefix("http://127.0.0.1:").unwrap().split_once('/').unwrap();
    let mut stream = TcpStream::connect(("127.0.0.1", port.parse().unwrap())).unwrap();
    write!(stream, "GET /{path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nConnection: close\r\n{headers}\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
}

#[test]
fn a_local_video_is_served_in_parts_and_follows_edits() {
    let (studio, film) = (Studio::new(), "0123ftyp89".repeat(60_000));
    studio.save("My film.MP4", &film);
    save(&studio, "video = { file = \"My film.MP4\" }");
    let mut watch = studio.watch(SCENE, &["--serve-videos"]);
    let first = video_url(&studio).unwrap();
    assert!(get(&first, "") == (200, film));
    assert_eq!(get(&first, "Range: bytes=2-4\r\n"), (206, "23f".into()));
    assert_eq!(get(&first, "Range: bytes=-2\r\n"), (206, "89".into()));
    assert_eq!(get(&first, "Range: bytes=600000-\r\n").0, 416);

    studio.save("My film.MP4", "new ftyp cut");
    assert!(watch.next_report().to_string().contains("only users on this computer"));
    assert_eq!(get(&video_url(&studio).unwrap(), ""), (200, "new ftyp cut".into()));
    assert_eq!(get(&first, "").0, 404);

    studio.save("notes.txt", "private");
    save(&studio, "video = { file = \"notes.txt\" }");
    assert!(watch.next_report().to_string().contains("only files that end in"));
    assert_eq!(video_url(&studio), None);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_source_switches_off_stays_off() {
    let material = Arc::new(Material::new("", "glTF/unlit"));
    let mut renderer = MeshRenderer::new(Arc::new(Primitive::Sphere { radius: 1.0 }.mesh()), vec![material]);
    (renderer.enabled, renderer.shadows) = (false, ShadowMode::ShadowsOnly);
    let mut light = Light::new(Beam::Directional, Brightness::Engine(1.0));
    (light.enabled, light.hard_shadows) = (false, true);
    let mut scene = Scene::new("scene");
    scene.add(NodeId::ROOT, Node::new("A").with(renderer).with(light));
    let studio = Studio::new();
    Bridge::new(Arc::new(scene), Settings::new(studio.world.url().parse().unwrap())).sync().await.unwrap();
    let tree = studio.world.detailed_tree();
    assert_eq!(tree.matches("Enabled = false").count(), 2, "{tree}");
    assert!(tree.contains("ShadowCastMode = ShadowOnly") && tree.contains("ShadowType = Hard"), "{tree}");
    assert_eq!(count(&studio, "MeshCollider"), 0);
}
