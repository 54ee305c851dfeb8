//! Unity projects, scene files, scripts and replies past each stated limit are refused quickly and within a memory cap.

use std::fs::File;
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};

use flate2::{Compression, write::GzEncoder};

use crate::support::Studio;

/// Inspects `file`, and expects one line to give both the limit and the file that passes it.
#[track_caller]
fn refused(studio: &Studio, file: &str, limit: &str, culprit: &str) {
    let run = studio.run_capped(&["inspect", file]);
    let (messages, limit) = (run.stderr + &run.stdout, format!("over the limit of {limit}"));
    assert!(messages.lines().any(|line| line.contains(&limit) && line.contains(culprit)), "{messages:.2000}");
}

#[track_caller]
fn text_is_refused(file: &str, text: &str, limit: &str) {
    let studio = Studio::new();
    studio.save(file, text);
    refused(&studio, file, limit, file);
}

/// A GameObject with this ID, and its Transform with the next.
fn game_object(id: usize, father: usize) -> String {
    format!(
        "--- !u!1 &{id}\nGameObject:\n  m_Name: Thing\n\
         --- !u!4 &{}\nTransform:\n  m_GameObject: {{fileID: {id}}}\n  m_Father: {{fileID: {father}}}\n",
        id + 1
    )
}

/// A component of the GameObject 1.
fn component(id: usize, class: &str, fields: &str) -> String {
    format!("--- !u!0 &{id}\n{class}:\n  m_GameObject: {{fileID: 1}}\n  {fields}\n")
}

fn instance(id: usize, prefab: usize, changes: &str) -> String {
    format!(
        "--- !u!1001 &{id}\nPrefabInstance:\n  m_SourcePrefab: {{fileID: 1, guid: {prefab:032x}}}\n  \
         m_Modification:\n    m_TransformParent: {{fileID: 2}}\n    m_Modifications: [{changes}]\n"
    )
}

/// `1.prefab` holds `copies[0]` instances of `2.prefab`, and so on. The last has `content` beside its root.
fn nested_prefabs(copies: &[usize], content: &str) -> Studio {
    let studio = Studio::new();
    let instances =
        copies.iter().zip(2..).map(|(copies, next)| (0..*copies).map(|n| instance(100 + n, next, "")).collect());
    for (rest, number) in instances.chain([content.to_owned()]).zip(1_usize..) {
        studio.save(&format!("{number}.prefab"), game_object(1, 0) + &rest);
        studio.save(&format!("{number}.prefab.meta"), format!("guid: {number:032x}\n"));
    }
    studio
}

#[test]
fn prefabs_that_multiply_or_nest() {
    let components = |count: usize| (3..count).map(|id| component(id, "Light", "")).collect::<String>();
    let script = component(3, "MonoBehaviour", &format!("notes: {}", "x".repeat(200_000)));
    let cases = [
        (vec![10; 20], String::new(), "1,000,000 nodes"),
        (vec![10; 5], components(50), "4,000,000 objects"),
        ([[1; 40].as_slice(), &[10; 4]].concat(), components(100), "32,000,000 nested objects and overrides"),
        (vec![1; 65], String::new(), "64 levels of prefabs"),
        (vec![10; 4], script, "1 GiB"),
    ];
    for (copies, content, limit) in cases {
        refused(&nested_prefabs(&copies, &content), "1.prefab", limit, "1.prefab");
    }
}

#[test]
fn prefabs_that_all_contain_each_other_are_counted_too() {
    let studio = Studio::new();
    for number in 1..30_usize {
        let instances: String = (1..30).map(|other| instance(100 + other, other, "")).collect();
        studio.save(&format!("{number}.prefab"), game_object(1, 0) + &instances);
        studio.save(&format!("{number}.prefab.meta"), format!("guid: {number:032x}\n"));
    }
    refused(&studio, "1.prefab", "1,000,000 nodes", "1.prefab");
}

#[test]
fn overrides_that_grow_arrays() {
    let studio = nested_prefabs(&[1], &component(3, "MonoBehaviour", &format!("notes: [{}]", "x".repeat(300_000))));
    let grow = |size: u32| {
        let change = format!("{{target: {{fileID: 3}}, propertyPath: notes.Array.size, value: {size}}}");
        studio.save("1.prefab", game_object(1, 0) + &instance(100, 2, &change));
    };
    grow(4000);
    refused(&studio, "1.prefab", "1 GiB", "1.prefab");
    grow(2_000_000_000);
    let run = studio.run_capped(&["inspect", "1.prefab"]).ok();
    assert!((run.stderr + &run.stdout).contains("Unity would not write are ignored: notes.Array.size"));
}

#[test]
fn unity_files_that_are_too_large_or_deep() {
    let studio = Studio::new();
    File::create(studio.path("huge.unity")).unwrap().set_len(600 << 20).unwrap();
    refused(&studio, "huge.unity", "512 MiB", "huge.unity");
    let chain: String = (0..1001).map(|level| game_object(2 * level + 1, 2 * level)).collect();
    text_is_refused("deep.unity", &chain, "1,000 levels of nodes");
    for nested in [format!("list: {}", "[".repeat(100_000)), format!("list:\n  {}x", "- ".repeat(100_000))] {
        text_is_refused("nested.unity", &component(3, "Light", &nested), "64 levels of fields");
    }
}

#[test]
#[ignore = "slow in a debug build"]
fn unity_files_with_too_many_values() {
    text_is_refused(
        "wide.unity",
        &component(3, "Light", &format!("a: [{}]", ",".repeat(17_000_000))),
        "16,000,000 values",
    );
}

#[test]
fn unity_meshes_textures_and_clips_that_claim_too_much() {
    let drawn = |material: &str, mesh: &str| {
        game_object(1, 0)
            + &component(3, "MeshFilter", &format!("m_Mesh: {mesh}"))
            + &component(4, "MeshRenderer", &format!("m_Materials: [{material}]"))
    };
    let mesh = |fields: &str| drawn("{fileID: 0}", "{fileID: 9}") + &component(9, "Mesh", fields);
    let shapes =
        format!("m_VertexData: {{m_VertexCount: 1000000}}\n  m_Shapes: {{channels: [{}]}}", "{}, ".repeat(100));
    text_is_refused("a.unity", &mesh("m_VertexData: {m_VertexCount: 2000000000}"), "32,000,000 vertices");
    text_is_refused("a.unity", &mesh("m_SubMeshes: [{indexCount: 2000000000}]"), "64,000,000 triangles");
    text_is_refused("a.unity", &mesh(&shapes), "2 GiB");

    let textured = drawn("{fileID: 8}", "{fileID: 10202, guid: 0000000000000000e000000000000000}")
        + &component(8, "Material", "m_SavedProperties: {m_TexEnvs: {_MainTex: {m_Texture: {fileID: 9}}}}")
        + &component(9, "Texture2D", "m_Width: 100000");
    text_is_refused("a.unity", &textured, "16,384 pixels");

    let keys: String = (0..80_000).map(|key| format!("{{time: {key}0}},")).collect();
    let animated = game_object(1, 0)
        + &component(3, "Animation", "m_Animation: {fileID: 9}")
        + &component(9, "AnimationClip", &format!("m_PositionCurves: [{{curve: {{m_Curve: [{keys}]}}}}]"));
    text_is_refused("a.unity", &animated, "20,000,000 animation keys");
}

#[test]
#[ignore = "slow in a debug build"]
fn phys_bones_that_all_move_the_same_bones() {
    let script = format!("m_Script: {{fileID: 1661641543, guid: {:032x}}}", 1);
    let bones = (1..1000).map(|number| game_object(2 * number + 1, 2));
    let chains = (0..1001).map(|number| component(10_000 + number, "MonoBehaviour", &script));
    let studio = Studio::new();
    studio.save("a.unity", game_object(1, 0) + &bones.chain(chains).collect::<String>());
    refused(&studio, "a.unity", "1,000,000 nodes", "PhysBone");
}

/// The header of one file in a package.
fn entry(guid: u8, part: &str, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_path(format!("{guid:032x}/{part}")).unwrap();
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

#[test]
fn packages_that_unpack_to_too_much() {
    let studio = Studio::new();
    // A gzip file may be a row of others, so this one really holds what it claims.
    studio.save("bomb.unitypackage", [gzip(&entry(1, "asset", 4 << 30)), gzip(&[0; 1 << 20]).repeat(4096)].concat());
    refused(&studio, "bomb.unitypackage", "512 MiB plus 100 times its size", "bomb.unitypackage");
    for (size, limit) in [(2 << 30, "1 GiB"), (17 << 30, "16 GiB")] {
        studio.save("large.unitypackage", gzip(&entry(1, "asset", size)));
        File::options().write(true).open(studio.path("large.unitypackage")).unwrap().set_len(200 << 20).unwrap();
        refused(&studio, "large.unitypackage", limit, "large.unitypackage");
    }
}

#[test]
#[ignore = "slow in a debug build"]
fn packages_with_too_many_entries() {
    let studio = Studio::new();
    studio.save("many.unitypackage", gzip(&entry(1, "preview", 0).repeat(1000)).repeat(1001));
    refused(&studio, "many.unitypackage", "1,000,000 entries", "many.unitypackage");
}

/// `0.scene.toml` holds `copies` instances of `1.scene.toml`, and so on. The last holds `content`.
fn nested_scene_files(levels: usize, copies: usize, content: &str) -> Studio {
    let studio = Studio::new();
    for level in 0..levels {
        let node = format!("[[node]]\nsource = '{}.scene.toml'\n", level + 1);
        studio.save(&format!("{level}.scene.toml"), format!("version = 1\n{}", node.repeat(copies)));
    }
    studio.save(&format!("{levels}.scene.toml"), format!("version = 1\n{content}"));
    studio
}

#[test]
fn scene_files_that_multiply_or_nest() {
    refused(&nested_scene_files(9, 100, ""), "0.scene.toml", "1,000,000 nodes", "6.scene.toml:");
    refused(&nested_scene_files(32, 1, ""), "0.scene.toml", "32 levels of scene files", "32.scene.toml:");
    let long = "x".repeat(200_000);
    let text = format!("text.text = '{long}'");
    let member = format!("component = [{{ type = 'Comment', Text = '{long}' }}]");
    for content in [text, member, format!("data.notes = '{long}'")] {
        let studio = nested_scene_files(2, 100, &format!("[[node]]\nname = 'Note'\n{content}"));
        refused(&studio, "0.scene.toml", "1 GiB", "0.scene.toml:");
    }
    let prototype = format!("name = 'Copy', prototype = true, instance = [{}]", "{},".repeat(100));
    let nested = (0..9).fold(String::new(), |inner, _| format!("{{ {prototype}, node = [{inner}] }}"));
    text_is_refused("a.scene.toml", &format!("version = 1\nnode = [{nested}]"), "1,000,000 nodes");
}

#[test]
fn scene_files_that_are_too_large_or_deep() {
    let studio = Studio::new();
    File::create(studio.path("huge.scene.toml")).unwrap().set_len(17 << 20).unwrap();
    refused(&studio, "huge.scene.toml", "16 MiB", "huge.scene.toml");
    text_is_refused("a.scene.toml", &format!("version = 1\nnode = [{}]", "{},".repeat(200_001)), "200,000 tables");
    text_is_refused("a.scene.toml", &format!("version = 1\na = [{}]", "0,".repeat(3_000_000)), "3,000,000 lines");
    let node = |level: usize| format!("[[node]]\nname = 'n'\nparent = '{}'\n", "n/".repeat(level));
    text_is_refused(
        "a.scene.toml",
        &format!("version = 1\n{}", (0..1001).map(node).collect::<String>()),
        "1,000 levels",
    );
}

/// What a script that runs once is refused with.
fn script_fault(body: &str) -> String {
    let studio = Studio::new();
    studio.save("a.scene.toml", "version = 1");
    studio.save("converters/a.rhai", format!("const ENTRY = \"Scene\";\nfn convert(source, context) {{ {body} }}"));
    let run = studio.run_capped(&["inspect", "a.scene.toml"]);
    let messages = run.stderr + &run.stdout;
    messages
        .lines()
        .find(|line| line.contains("a.rhai failed"))
        .unwrap_or_else(|| panic!("{body}: {messages}"))
        .to_owned()
}

#[test]
fn a_script_reaches_nothing_outside() {
    let cases = [
        ("eval(\"1\")", "'eval' is disabled"),
        ("Fn(\"eval\").call(\"1\")", "'eval' is a reserved keyword"),
        ("import \"b\";", "'import' is a reserved keyword"),
        ("open_file(\"a.scene.toml\")", "there is no function `open_file`"),
    ];
    for (body, cause) in cases {
        assert!(script_fault(body).contains(cause), "{body}");
    }
}

#[test]
fn a_script_cannot_take_all_memory() {
    let long = "let long = \"x\"; for turn in 0..17 { long += long; }";
    let cases = [
        ("let text = long; text.replace(\"x\", long);", "too large"),
        ("let text = long; text.replace('x', long);", "too large"),
        ("let map = #{}; map[long] = 1; let list = []; list.pad(100000, map);", "512 MiB"),
        ("let held = Fn(\"f\"); let map = #{}; map[long] = 1; loop { held = held.curry(map, held); }", "512 MiB"),
    ];
    for (body, cause) in cases {
        let fault = script_fault(&format!("{long} {body}"));
        assert!(fault.contains(cause), "{body}: {fault}");
    }
}

#[test]
fn addresses_that_resonite_would_open_are_reported() {
    let studio = Studio::new();
    let nodes = "[[node]]\nname = 'Screen'\nvideo.url = 'https://example.com/film.mp4'\n\
                 [[node.component]]\ntype = 'StaticTexture2D'\nURL = 'https://example.com/seen.png'";
    studio.save("a.scene.toml", format!("version = 1\n{nodes}"));
    let messages = studio.sync("a.scene.toml", &[]).stderr;
    for name in ["film.mp4", "seen.png"] {
        assert!(messages.contains(&format!("Resonite may open \"https://example.com/{name}\"")), "{messages}");
    }
}

#[test]
fn a_reply_is_refused_from_its_header() {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut socket = tokio_tungstenite::tungstenite::accept(stream.unwrap()).unwrap();
            socket.read().unwrap();
            // A final text frame with a 64-bit length, and none of its text.
            socket.get_mut().write_all(&[[0x81, 127].as_slice(), &(257_u64 << 20).to_be_bytes()].concat()).unwrap();
            socket.read().ok();
        }
    });
    let studio = Studio::new();
    studio.save("a.scene.toml", "version = 1");
    let run = studio.run_capped(&["sync", "a.scene.toml", "--url", &url]);
    assert!(run.code == Some(1) && run.stderr.contains("a reply is over the limit of 256 MiB"), "{}", run.stderr);
}
