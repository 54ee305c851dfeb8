//! Projects saved by the Unity editor. The figures come from an independent reader, or from Unity itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::{Quat, Vec3, vec2, vec3};
use resobridge_importers::{ImportOptions, import};
use resobridge_scene::avatar::Avatar;
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Files, Mesh, Node, NodeId, Scene};

use crate::assets::Assets;
use crate::format::{self, Document, FileKey, Reference, Target, Value};
use crate::prefab::{self, Expanded};
use crate::project::{Problem, Project};

const SCALES: &str = "unidot-tests/Assets/fbxscaletest";
const GIRL: &str = "unidot-tests/Assets/RotationCorrectionTest";

fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/scenes/unity").join(relative).canonicalize().unwrap()
}

fn files_below(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { files_below(&path, extension) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

fn documents(relative: &str) -> Vec<Document> {
    format::parse(&std::fs::read(path(relative)).unwrap(), FileKey(0)).unwrap().documents
}

fn of_class<'a>(documents: &'a [Document], class: &'a str) -> impl Iterator<Item = &'a Value> {
    documents.iter().filter(move |document| document.class == class && !document.stripped).map(|found| &found.fields)
}

fn tally<T: Ord>(items: impl Iterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().collect()
}

/// Any file as the root of a scene, a model too.
struct Sample {
    scene: Scene,
    expanded: Expanded,
    assets: Assets,
    key: FileKey,
}

impl Sample {
    fn open(relative: &str) -> Self {
        let project = || Project::around(&path(relative), &Files::default());
        let (opened, key) = project();
        let mut assets = Assets::new(opened);
        let file = assets.file(key).unwrap();
        Self {
            scene: crate::read(project().0, (key, &path(relative)), &ImportOptions::default()).unwrap(),
            expanded: prefab::expand(&mut assets, &file).unwrap(),
            assets,
            key,
        }
    }

    fn count<const N: usize>(&self, classes: [&str; N]) -> [usize; N] {
        classes.map(|class| self.expanded.objects.iter().filter(|found| found.class == class && !found.removed).count())
    }

    fn scripts(&self, id: i64) -> usize {
        let scripts = self.expanded.objects.iter().filter_map(|object| object.fields["m_Script"].reference());
        scripts.filter(|script| script.id == id).count()
    }

    fn find(&self, end: &str) -> NodeId {
        let mut ids = self.scene.nodes().map(|(id, _)| id);
        ids.find(|id| format!("/{}", self.scene.path(*id)).ends_with(&format!("/{end}"))).expect(end)
    }

    fn node(&self, end: &str) -> &Node {
        &self.scene[self.find(end)]
    }

    fn roots(&self) -> usize {
        self.scene[NodeId::ROOT].children().len()
    }

    fn inactive(&self) -> usize {
        self.scene.nodes().filter(|(_, node)| !node.active).count()
    }

    #[track_caller]
    fn is_at(&self, end: &str, position: Vec3) {
        let found = Vec3::from(self.scene.root_from_node(self.find(end)).translation);
        assert!(found.abs_diff_eq(position, 0.001), "{end} is at {found}");
    }

    fn human_bones(&self) -> usize {
        self.scene.nodes().find_map(|(_, node)| node.component::<Avatar>()).unwrap().bones.len()
    }

    fn findings(&self, code: &str) -> Vec<String> {
        self.scene.diagnostics.iter().filter(|finding| finding.code == code).map(ToString::to_string).collect()
    }
}

fn triangles(mesh: &Mesh) -> usize {
    mesh.data.load().unwrap().parts.iter().map(|part| part.indices.len() / 3).sum()
}

fn is_same_turn(a: Quat, b: Quat) -> bool {
    a.abs_diff_eq(b, 0.001) || a.abs_diff_eq(-b, 0.001)
}

#[test]
#[ignore = "needs ../shared"]
fn the_sdk_test_scene() {
    let file = "resonite-sdk/Assets/Scenes/TestScene.unity";
    let all = documents(file);
    assert_eq!((all.len(), all.iter().filter(|document| document.stripped).count()), (1383, 143));
    let classes = [
        "GameObject",
        "MeshRenderer",
        "MeshFilter",
        "ParticleSystem",
        "AudioSource",
        "ReflectionProbe",
        "MonoBehaviour",
    ];
    assert_eq!(classes.map(|class| of_class(&all, class).count()), [272, 191, 188, 10, 3, 2, 63]);
    let colliders = ["SphereCollider", "MeshCollider", "BoxCollider", "CapsuleCollider"];
    assert_eq!(colliders.map(|class| of_class(&all, class).count()), [127, 35, 27, 2]);
    let meshes = of_class(&all, "MeshFilter").filter_map(|filter| filter["m_Mesh"].reference());
    let meshes = tally(meshes.map(|mesh| if mesh.is_built_in() { mesh.id } else { 0 }));
    assert_eq!(meshes, [(0, 1), (10202, 27), (10206, 1), (10207, 127), (10208, 1), (10209, 1), (10210, 30)]);
    assert_eq!(tally(of_class(&all, "Light").filter_map(|light| light["m_Type"].int())), [(0, 6), (1, 1), (2, 7)]);
    let texts = tally(of_class(&all, "TextMesh").map(|text| text["m_Text"].text()));
    assert_eq!(texts, [("Legacy Text Mesh\nPřespřílíš žluťoučký kůň úpěl ďábelské ódy\n日本語", 3)]);

    let mut sample = Sample::open(file);
    let sources = of_class(&all, "PrefabInstance").map(|instance| {
        let source = sample.assets.locate(instance["m_SourcePrefab"].reference().unwrap()).unwrap();
        sample.assets.project.stem(source).to_owned()
    });
    let expected = [("BlenderSuzanne", 3), ("BlendshapeTest", 10), ("SimplestBipedICouldMake", 3)];
    assert_eq!(tally(sources), expected.map(|(name, count)| (name.to_owned(), count)));
    let roots = sample.scene[NodeId::ROOT].children().iter();
    let is_instance = |root: &NodeId| {
        let id = sample.scene[*root].stable_id.clone();
        all.iter().any(|document| document.class == "PrefabInstance" && Some(document.id.to_string()) == id)
    };
    assert_eq!(tally(roots.map(is_instance)), [(false, 28), (true, 2)]);
    assert_eq!(sample.count(["GameObject"]), [272 + 16]);
    assert!(sample.findings("unity-lfs-stub").iter().any(|finding| finding.contains("BlendshapeTest.fbx")));

    let shaders = files_below(&path("resonite-sdk"), "mat").into_iter().map(|file| {
        let shader = of_class(&documents(file.to_str().unwrap()), "Material").next().unwrap()["m_Shader"].reference();
        shader.unwrap().id
    });
    let expected =
        [(45, 13), (46, 59), (106, 1), (211, 2), (10750, 7), (10751, 1), (10752, 2), (10755, 9), (4800000, 5)];
    assert_eq!(tally(shaders), expected);

    let (mut project, _) = Project::around(&path("resonite-sdk/Assets/Scenes/TestScene.unity"), &Files::default());
    let in_project = files_below(&path("resonite-sdk"), "mat").into_iter().filter_map(|file| {
        let shader = of_class(&documents(file.to_str().unwrap()), "Material").next()?["m_Shader"].reference()?;
        let guid = shader.guid()?;
        (shader.id == 4800000).then(|| project.find(guid).is_ok())
    });
    assert_eq!(tally(in_project), [(false, 1), (true, 4)]);
    let media = ["blend", "exr", "fbx", "jpg", "mp3", "png", "usda", "usdc", "wav"];
    let stubs = media.iter().flat_map(|extension| files_below(&path("resonite-sdk"), extension)).filter(|file| {
        let (project, key) = Project::around(file, &Files::default());
        matches!(project.check(key), Err(Problem::LfsStub(_)))
    });
    assert_eq!(stubs.count(), 47);

    let avatar = Sample::open("resonite-sdk/Assets/Scenes/TestAvatar.unity");
    let (instance, _) = avatar.scene.nodes().find(|(_, node)| node.incomplete).unwrap();
    let below =
        avatar.scene.nodes().filter(|(id, _)| avatar.scene.ancestors(*id).skip(1).any(|above| above == instance));
    assert_eq!(below.count(), 4);
}

#[test]
#[ignore = "needs ../shared"]
fn every_scale_setting_gives_unitys_own_transforms() {
    let originals = files_below(&path(SCALES).join("PrefabOriginals"), "prefab");
    assert_eq!(originals.len(), 12);
    for original in originals {
        let name = original.file_stem().unwrap().to_str().unwrap();
        let (unitys, ours) = (Sample::open(original.to_str().unwrap()), Sample::open(&format!("{SCALES}/{name}.fbx")));
        assert_eq!([&unitys, &ours].map(|sample| sample.scene.node_count()), [8, 8]);
        for (_, node) in unitys.scene.nodes().skip(2) {
            let (expected, found) = (node.transform, ours.node(&node.name).transform);
            let is_near = |a: Vec3, b: Vec3| a.abs_diff_eq(b, 1e-5 * a.length().max(1.0));
            let is_same = is_near(expected.position, found.position) && is_near(expected.scale, found.scale);
            assert!(is_same && is_same_turn(expected.rotation, found.rotation), "{name}: {node:?} {found:?}");
        }
        assert_eq!(unitys.scene.diagnostics, []);
    }
    let model = Sample::open(&format!("{SCALES}/fbxscaletest.fbx"));
    let sphere = model.node("Sphere").transform;
    model.is_at("Sphere", vec3(0.0, 1.5, 0.0));
    assert!(is_same_turn(sphere.rotation, Quat::from_rotation_x(-90_f32.to_radians())));
    assert!(sphere.scale.abs_diff_eq(vec3(10.0, 10.0, 50.0), 0.001));
    assert!(model.node("Empty").transform.position.abs_diff_eq(vec3(-0.008, -0.0025, 0.0), 1e-6));
    let mesh = |name| model.node(name).component::<MeshRenderer>().map(|renderer| &*renderer.mesh);
    assert_eq!(["Cube", "Cone", "Sphere", "Circle"].map(|name| mesh(name).map_or(0, triangles)), [12, 62, 960, 0]);
    let bounds = mesh("Cube").unwrap().bounds.unwrap();
    assert!(bounds.max.abs_diff_eq(Vec3::splat(0.01), 1e-6) && bounds.min == -bounds.max);
}

#[test]
#[ignore = "needs ../shared"]
fn nested_prefabs_and_variants_of_models() {
    for name in ["NestedPrefab", "UnpackedPrefab", "ModelPrefabVariantsPrefab", "ModelPrefabOriginalsPrefab"] {
        let sample = Sample::open(&format!("{SCALES}/{name}.prefab"));
        assert_eq!((sample.count(["GameObject", "MeshRenderer"]), sample.scene.node_count()), ([85, 48], 86), "{name}");
    }
    for name in ["fbxscaletest", "fbxscaletest_moved"] {
        let file = format!("{SCALES}/{name}.unity");
        let sample = Sample::open(&file);
        assert_eq!((of_class(&documents(&file), "PrefabInstance").count(), sample.roots()), (40, 10));
        assert_eq!((sample.count(["GameObject", "MeshRenderer"]), sample.scene.node_count()), ([682, 384], 683));
        assert_eq!(tally(sample.scene.nodes().map(|(_, node)| &node.stable_id)).len(), 683);
        assert_eq!(sample.findings("unity-stale-override"), [""; 0]);
    }
    Sample::open(&format!("{SCALES}/fbxscaletest.unity"))
        .is_at("ModelPrefabs/fbxscaletest_fbxall/Sphere", vec3(8.0, 0.75, 0.0));
    for (name, x) in [("direct", 3.3401), ("variant", -3.3401)] {
        let sample =
            Sample::open(&format!("unidot-tests/Assets/negative_scale_example/sideways_rotate_cube_{name}.unity"));
        assert_eq!(sample.count(["GameObject", "MeshRenderer"]), [13, 10]);
        sample.is_at("Cube.002", vec3(x, 0.0089, 0.0));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn packages_give_the_scenes_of_their_folders() {
    for name in ["fbxscaletest", "negative_scale_example"] {
        let folder = path(&format!("unidot-tests/Assets/{name}"));
        let entries = [files_below(&folder, "unity"), files_below(&folder, "prefab")].concat();
        assert!(entries.len() >= 3);
        for entry in entries {
            let mut options = ImportOptions::default();
            options.entry = entry.strip_prefix(&folder).unwrap().to_str().map(|inside| format!("{name}/{inside}"));
            let read = |file: &Path| {
                let options = if file == entry { &ImportOptions::default() } else { &options };
                let mut scene = import(file, &Files::default(), options).unwrap();
                scene.subtree(NodeId::ROOT).into_iter().for_each(|id| scene[id].source = None);
                let renderers = scene.nodes().filter_map(|(_, node)| node.component::<MeshRenderer>());
                format!("{scene:?} {:?}", renderers.map(|found| found.mesh.data.content_id()).collect::<Vec<_>>())
            };
            assert!(read(&path(&format!("unidot-tests/{name}.unitypackage"))) == read(&entry), "{}", entry.display());
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_skinned_humanoid_and_binary_files() {
    let model = Sample::open(&format!("{GIRL}/three-vrm-girl-with-left-sword.fbx"));
    assert_eq!((model.count(["GameObject"]), model.human_bones()), ([170], 54));
    let expected = [
        ("Body", 15746, 5, 114),
        ("Face", 2808, 8, 4),
        ("Bottoms", 1624, 1, 9),
        ("Tops", 1296, 1, 26),
        ("Shoes", 712, 1, 6),
        ("EyeExtra", 64, 1, 1),
    ];
    let skin = |name| model.node(name).component::<SkinnedMeshRenderer>().unwrap();
    for figures @ (name, ..) in expected {
        let renderer = &skin(name).renderer;
        assert_eq!((name, triangles(&renderer.mesh), renderer.materials.len(), skin(name).bones.len()), figures);
    }
    assert_eq!(skin("Face").weights.len(), 43);
    let variant = Sample::open(&format!("{GIRL}/three-vrm-girl-fbx-prefab Variant.prefab"));
    assert_eq!(variant.count(["GameObject", "SkinnedMeshRenderer", "MeshRenderer"]), [171, 6, 2]);
    variant.is_at("J_Bip_C_Head", vec3(0.0002, 1.3718, 0.992));

    let binary = [
        ("rotation_correction.unity", [338, 10]),
        ("three-vrm-girl-unpacked-prefab.prefab", [168, 2]),
        ("three-vrm-girl-unpacked-prefab-fbxavatar.prefab", [168, 2]),
    ];
    for (name, expected) in binary {
        let all = documents(&format!("{GIRL}/{name}"));
        assert_eq!(["GameObject", "PrefabInstance"].map(|class| of_class(&all, class).count()), expected, "{name}");
        let sample = Sample::open(&format!("{GIRL}/{name}"));
        assert_eq!(sample.count(["GameObject"]), [sample.scene.node_count() - 1]);
        assert_eq!(sample.findings("unity-dangling-reference"), [""; 0]);
    }
    assert_eq!(documents(&format!("{GIRL}/mocap0(8).anim"))[0].class, "AnimationClip");
    assert!(
        documents("resonite-sdk/Assets/Scenes/TestScene/LightingData.asset")
            .iter()
            .any(|d| d.class == "LightingDataAsset")
    );
}

#[test]
#[ignore = "needs ../shared"]
fn vrchat_avatars() {
    const DESCRIPTOR: i64 = 542_108_242;
    const PHYS_BONE: i64 = 1_661_641_543;
    let mut model = Sample::open("vrchat-avatar/Assets/_CommonAssets/shapell.fbx");
    let settings = model.assets.settings(model.key, "ModelImporter");
    let skeleton = settings["humanDescription"]["skeleton"].items();
    assert_eq!((model.count(["GameObject"]), skeleton.len(), model.human_bones()), ([183], 183, 53));
    for bone in &skeleton[1..] {
        let found = model.node(bone["name"].text()).transform;
        assert!(found.position.abs_diff_eq(bone["position"].vec3_or(Vec3::NAN), 0.001), "{bone:?}");
        assert!(is_same_turn(found.rotation, bone["rotation"].rotation()), "{bone:?}");
    }
    let body = model.node("Body").component::<SkinnedMeshRenderer>().unwrap();
    let clusters = body.renderer.mesh.bones.len();
    assert_eq!((triangles(&body.renderer.mesh), clusters, body.weights.len()), (27902, 180, 47));

    let prefabs = files_below(&path("vrchat-avatar"), "prefab");
    let open = |end: &str| {
        Sample::open(
            prefabs
                .iter()
                .filter_map(|file| file.to_str())
                .find(|file| file.ends_with(&format!("{end}.prefab")))
                .unwrap(),
        )
    };
    let avatar = open("ShapellAvatarVRC");
    assert_eq!((avatar.count(["GameObject", "SkinnedMeshRenderer"]), avatar.scripts(DESCRIPTOR)), ([183, 1], 1));
    avatar.is_at("Armature/Hips/Spine/Chest/Neck/Head", vec3(0.0, 1.1097, -0.015));
    let inner = open("HumanoidInner");
    // Its descriptor has eye look off, which leaves the two eyes out.
    assert_eq!((inner.scripts(PHYS_BONE), inner.scripts(DESCRIPTOR), inner.human_bones()), (1, 1, 53 - 2));
    let names =
        ["HumanoidInner", "_Ignored", "_PBBlocker", "HumanoidTip", "AvatarDescription", "VHA_shapell", "Toggle"];
    assert_eq!(names.map(|name| open(name).count(["GameObject"])[0]), [189, 189, 189, 190, 366, 186, 12]);
    let scaled = open("AvatarDescription");
    assert_eq!((scaled.inactive(), scaled.count(["SkinnedMeshRenderer"])), (1, [2]));
    assert_eq!((open("VHA_shapell").scripts(-1_631_200_402), open("Toggle").scripts(PHYS_BONE)), (1, 2));
}

#[test]
#[ignore = "needs ../shared"]
fn the_urp_game() {
    let file = "urp-game/Assets/Scenes/Level final.unity";
    let mut level = Sample::open(file);
    let mut stem = |pointer: &Value| {
        let source = level.assets.locate(pointer.reference()?).ok()?;
        Some(level.assets.project.stem(source).to_owned())
    };
    let sources =
        tally(of_class(&documents(file), "PrefabInstance").filter_map(|found| stem(&found["m_SourcePrefab"])));
    let expected = [("ENEMY 1", 5), ("MineTrap", 11), ("PLAYER 1", 1), ("SpringPad", 7)];
    assert_eq!(sources, expected.map(|(name, count)| (name.to_owned(), count)));
    let meshes = level.expanded.objects.iter().filter(|object| object.class == "MeshFilter");
    let from_blend = meshes.filter(|filter| stem(&filter.fields["m_Mesh"]).as_deref() == Some("COPIA PARA UNITY"));
    // Those written in the scene, and one in each spring pad.
    assert_eq!(from_blend.count(), 338 + 7);
    let classes = ["GameObject", "MeshFilter", "MeshRenderer", "SkinnedMeshRenderer", "MeshCollider", "Light"];
    assert_eq!((level.count(classes), level.roots(), level.inactive()), ([655, 377, 371, 24, 86, 1], 8, 12));
    level.is_at("SpringPads/SpringPad (3)", vec3(-29.3916, 0.008, 51.4113));
    assert_eq!(level.findings("unity-missing-file").iter().filter(|finding| finding.contains("the mesh")).count(), 1);

    let mut test = Sample::open("urp-game/Assets/Scenes/testLEvel.unity");
    assert_eq!(test.count(["GameObject", "Mesh"]), [141, 10]);
    let stored = test.assets.mesh(Reference { id: 88_174_899, target: Target::Local(test.key) }, usize::MAX).unwrap();
    let part = &stored.data.load().unwrap().parts[0];
    assert_eq!((part.positions.len(), part.indices.len(), &part.indices[..6]), (24, 36, &[0, 1, 2, 1, 3, 2][..]));
    assert!(
        part.positions[0].abs_diff_eq(vec3(-6.92187, -1.86329, 0.85154), 1e-4)
            && part.normals[0].abs_diff_eq(Vec3::Z, 1e-4)
    );
    assert!(part.uvs[0][0].abs_diff_eq(vec2(13.84374, -2.72658), 1e-4));

    let pad = Sample::open("urp-game/Assets/Traps/spring_pad_yellow.fbx");
    let mesh = &pad.scene.nodes().find_map(|(_, node)| node.component::<MeshRenderer>()).unwrap().mesh;
    let bounds = mesh.bounds.unwrap();
    assert_eq!((pad.count(["GameObject"]), triangles(mesh)), ([1], 712));
    assert!(
        bounds.min.abs_diff_eq(vec3(-0.75, 0.0, -0.75), 0.001) && bounds.max.abs_diff_eq(vec3(0.75, 1.0, 0.75), 0.001)
    );
}

#[test]
#[ignore = "needs ../shared"]
fn a_terrains_heights_agree_with_the_bounds_that_unity_stored() {
    let folder = "terrain/Assets/Mirror/Examples/PlayerTest";
    let data = documents(&format!("{folder}/PlayerTestScene/TerrainData2019.asset"));
    let map = &of_class(&data, "TerrainData").next().unwrap()["m_Heightmap"];
    // The least and the greatest height of each patch: 32 by 32 of 16 cells, then ever fewer and larger ones.
    let stored =
        map["m_MinMaxPatchHeights"].items().iter().map(|share| share.float_or(0.0) * map["m_Scale"]["y"].float_or(0.0));
    let stored: Vec<f32> = stored.collect();
    let sample = Sample::open(&format!("{folder}/PlayerTestScene.unity"));
    for (x, z) in (0..64).map(|tile| (tile % 8, tile / 8)) {
        let bounds = sample.node(&format!("Tile {x} {z}")).component::<MeshRenderer>().unwrap().mesh.bounds.unwrap();
        let patches = (0..16).map(|patch| 2 * ((4 * z + patch / 4) * 32 + 4 * x + patch % 4));
        let (low, high) =
            patches.fold((f32::MAX, 0_f32), |(low, high), at| (low.min(stored[at]), high.max(stored[at + 1])));
        assert!(
            (bounds.min.y - low).abs() <= 0.1 && (bounds.max.y - high).abs() <= 0.1,
            "{x} {z}: {bounds:?}, {low}, {high}"
        );
    }
    assert!(stored.iter().any(|height| *height > 1.0));
}
