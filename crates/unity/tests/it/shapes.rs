//! Meshes and pictures that Unity makes or packs itself, and the models that are not FBX.

use glam::{Vec2, Vec3, vec3};
use resobridge_scene::components::{MeshRenderer, Particles};
use resobridge_scene::{MeshPart, Property, Scene};

use crate::writing::{CUBE, RENDERER, document, script, top};
use crate::{Project, assets, open, part};

fn first_part(scene: &Scene, path: &str) -> MeshPart {
    part::<MeshRenderer>(scene, path).mesh.data.load().unwrap().parts[0].clone()
}

/// The least and the greatest corner, in the scene.
#[track_caller]
fn assert_spans(scene: &Scene, path: &str, expected: [[f32; 3]; 2]) {
    let matrix = scene.root_from_node(scene.nodes().find(|(id, _)| scene.path(*id) == path).unwrap().0);
    let points: Vec<Vec3> = first_part(scene, path).positions.iter().map(|own| matrix.transform_point3(*own)).collect();
    let span = [Vec3::min, Vec3::max].map(|pick| points.iter().copied().reduce(pick).unwrap());
    assert!(span.iter().zip(expected).all(|(own, wanted)| own.abs_diff_eq(wanted.into(), 0.01)), "{path}: {span:?}");
}

fn face_normals(part: &MeshPart) -> Vec<Vec3> {
    let corners = part.indices.as_chunks::<3>().0.iter().map(|three| three.map(|index| part.positions[index as usize]));
    corners.filter_map(|[a, b, c]| (b - a).cross(c - a).try_normalize()).collect()
}

#[test]
fn a_compressed_mesh_unpacks_as_unitypy_reads_it() {
    let vectors = [
        ("m_Vertices", 9, 5, -1, 31, "21841f4aa009"),
        ("m_UV", 6, 3, 0, 7, "f8bf00"),
        ("m_Normals", 6, 4, -1, 3, "555895"),
        ("m_NormalSigns", 3, 1, 0, 0, "05"),
        ("m_Weights", 6, 5, 0, 0, "bf2a8410"),
        ("m_BoneIndices", 7, 2, 0, 0, "1239"),
        ("m_Triangles", 3, 2, 0, 0, "24"),
    ];
    let vectors = vectors.map(|(name, count, bits, start, range, data)| {
        format!(
            "{name}: {{m_NumItems: {count}, m_BitSize: {bits}, m_Start: {start}, m_Range: {range}, m_Data: {data}}}"
        )
    });
    let (project, vectors) = (Project::new(), vectors.join(", "));
    let poses = ["{e00: 1, e11: 1, e22: 1, e33: 1}"; 4].join(", ");
    let mesh = project.serialized(
        "Packed.asset",
        &format!("Mesh; m_SubMeshes: [{{indexCount: 3}}]; m_BindPose: [{poses}]; m_CompressedMesh: {{{vectors}, m_UVInfo: 5}}"),
    );
    let scene = project.scene(&[top(10, "m_Name: Rock", &[&format!("MeshFilter; m_Mesh: {mesh}"), RENDERER])]);
    let part = first_part(&scene, "Rock");
    let rounded = |all: &[Vec3]| -> Vec<Vec3> { all.iter().map(|own| (own * 100.0).round() / 100.0).collect() };
    assert_eq!(rounded(&part.positions), [Vec3::ZERO, vec3(30.0, 0.0, 4.0), vec3(0.0, 19.0, 8.0)]);
    assert_eq!(rounded(&part.normals), [Vec3::Z, vec3(0.6, 0.0, -0.8), vec3(0.0, 0.8, 0.6)]);
    assert!(part.uvs[0][2].abs_diff_eq(Vec2::new(3.0, 1.0), 1e-5));
    let in_31sts = |vertex: usize| part.influences[vertex].map(|(bone, weight)| (bone, (weight * 31.0).round() as u8));
    assert_eq!((in_31sts(0)[0], &in_31sts(1)[..2]), ((2, 31), &[(0, 21), (1, 10)][..]));
    assert_eq!(in_31sts(2), [(0, 8), (1, 8), (2, 8), (3, 7)]);
}

#[test]
fn a_dxt_texture_is_decoded_top_row_first() {
    let project = Project::new();
    // The second row from the bottom is blue, and the others are red.
    let fields = "Texture2D; m_Width: 4; m_Height: 4; m_TextureFormat: 10; _typelessdata: 00f81f0000550000";
    let texture = project.serialized("Block.asset", fields);
    let material = project.serialized(
        "Block.mat",
        &format!("Material; m_SavedProperties: {{m_TexEnvs: [{{_MainTex: {{m_Texture: {texture}}}}}]}}"),
    );
    let scene = project.scene(&[top(10, "m_Name: Box", &[CUBE, &format!("MeshRenderer; m_Materials: [{material}]")])]);
    let Property::Texture(texture) = &part::<MeshRenderer>(&scene, "Box").materials[0].properties["_MainTex"] else {
        panic!()
    };
    let rows = [[255, 0, 0, 255], [255, 0, 0, 255], [0, 0, 255, 255], [255, 0, 0, 255]];
    assert_eq!(texture.image.data.load().unwrap().rgba(), rows.map(|pixel| pixel.repeat(4)).concat());
}

#[test]
fn a_pro_builder_prefab_gets_its_mesh_from_its_faces() {
    let positions = "[{x: 0}, {z: 2}, {x: 1}, {x: 0}, {y: 3}, {z: 2}]";
    let normals = |group: u8| {
        let faces = ["000000000100000002000000", "030000000400000005000000"];
        let faces = faces.map(|indices| format!("{{m_Indexes: {indices}, m_SmoothingGroup: {group}}}")).join(", ");
        let shape =
            script("8233d90336aea43098adf6dbabd606a2", &format!("m_Positions: {positions}; m_Faces: [{faces}]"));
        let scene = Project::new().scene(&[top(10, "m_Name: Corner", &["MeshFilter", RENDERER, &shape])]);
        assert_spans(&scene, "Corner", [[0.0; 3], [1.0, 3.0, 2.0]]);
        first_part(&scene, "Corner").normals
    };
    assert_eq!(normals(0), [[Vec3::Y; 3], [Vec3::X; 3]].concat());
    assert!(normals(1)[0].abs_diff_eq(vec3(1.0, 1.0, 0.0).normalize(), 1e-5));
}

#[test]
fn a_dae_has_unitys_axes_and_units() {
    let scene = open("Gallery.unity");
    assert_spans(&scene, "Step/Tread", [[-2.0, 0.2, -0.5], [-1.0, 0.2, 0.0]]);
    let mut matrices = scene.nodes().filter(|(_, node)| node.name == "Tread").map(|(id, _)| scene.root_from_node(id));
    let up = matrices.next().unwrap().transform_vector3(face_normals(&first_part(&scene, "Step/Tread"))[0]);
    assert!(up.normalize().abs_diff_eq(Vec3::Y, 1e-4), "{up}");
    assert_eq!(part::<MeshRenderer>(&scene, "Step/Tread").materials[0].name, "Grass");
}

#[test]
fn a_gltf_or_a_vrm_is_a_prefab_whose_root_takes_its_overrides() {
    for name in ["Chair.gltf", "Chair.vrm"] {
        let project = Project::new();
        let model = std::fs::read(assets().join("../../scene-lobby/models/chair.gltf")).unwrap();
        let source = project.asset(name, 100_100_000, model, "ScriptedImporter: {}");
        let change = |id: &str, path: &str, value: &str| {
            format!("{{target: {}, propertyPath: {path}, value: {value}}}", source.replace("100100000", id))
        };
        let changes =
            [change("5", "m_Name", "Throne"), change("6", "m_LocalPosition.x", "3"), change("6", "m_RootOrder", "0")];
        let instance = format!(
            "PrefabInstance; m_SourcePrefab: {source}; m_Modification: {{m_Modifications: [{}]}}",
            changes.join(", ")
        );
        let scene = project.scene(&[document(10, &instance)]);
        assert_eq!(scene.diagnostics, []);
        assert_spans(&scene, "Throne/Seat/Cushion", [[2.75, 0.5, -0.25], [3.25, 0.5, 0.25]]);
        assert_eq!(
            part::<MeshRenderer>(&scene, "Throne/Seat/Cushion").materials[0].shader,
            "glTF/pbrMetallicRoughness"
        );
    }
}

#[test]
fn sprites_lines_and_trails_have_their_sizes_and_colours() {
    let scene = open("Gallery.unity");
    // Its points are in the world's space, not its object's.
    assert_spans(&scene, "Rope", [[-2.0, 0.45, 1.95], [2.0, 0.55, 2.05]]);
    let rope = first_part(&scene, "Rope");
    assert_eq!(
        [rope.colors[0], *rope.colors.last().unwrap()],
        [[1.0, 0.0, 0.0, 1.0].into(), [0.0, 0.0, 1.0, 1.0].into()]
    );
    assert!(face_normals(&rope)[0].dot(rope.normals[rope.indices[0] as usize]) > 0.5);
    assert!(face_normals(&first_part(&scene, "Badge")).iter().all(|normal| *normal == Vec3::NEG_Z));
    let trail = part::<Particles>(&scene, "Comet");
    assert_eq!((trail.is_ribbon, trail.lifetime, trail.size_over_lifetime), (true, [2.0; 2], Some([0.1; 2])));
}
