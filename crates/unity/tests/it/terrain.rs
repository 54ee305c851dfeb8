//! Terrains whose heights, holes, paint and trees follow from formulas.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Quat, Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use resobridge_scene::components::{Collider, MeshRenderer, Shape};
use resobridge_scene::{Material, Scene};

use crate::writing::{CUBE, HEADER, RENDERER, document, object, top};
use crate::{Project, node, part, warnings};

/// Two tiles along each side, of cells that are 2 m wide and 1 m long.
const CELLS: usize = 128;
const CELL: Vec2 = vec2(2.0, 1.0);

fn hex(bytes: impl IntoIterator<Item = u8>) -> String {
    bytes.into_iter().map(|byte| format!("{byte:02x}")).collect()
}

fn grid(side: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..side * side).map(move |index| (index % side, index / side))
}

/// A plain with one bumpy hill, which lies across the tiles' common edges. In millimetres.
fn hill(x: usize, z: usize) -> i16 {
    let nearness = (1.0 - vec2(x as f32 - 60.0, z as f32 - 70.0).length() / 30.0).max(0.0);
    (nearness * (9000.0 + 700.0 * (x as f32 * 0.9).sin())) as i16
}

fn heightmap(height: impl Fn(usize, usize) -> i16, more: &str) -> String {
    let heights = hex(grid(CELLS + 1).flat_map(|(x, z)| height(x, z).to_le_bytes()));
    format!(
        "m_Heightmap: {{m_Resolution: {}, m_Scale: {{x: 2, y: 32.766, z: 1}}, m_Heights: {heights}{more}}}",
        CELLS + 1
    )
}

fn terrain(project: &Project, fields: &str, beside: &str, pose: &str) -> Scene {
    let data = project.asset(
        "Hill.asset",
        1,
        format!("{HEADER}{}{beside}", document(1, &format!("TerrainData; {fields}"))),
        "",
    );
    let parts = ["Terrain", "TerrainCollider"].map(|class| format!("{class}; m_TerrainData: {data}"));
    project.scene(&[object(
        10,
        "m_Name: Land",
        &format!("Transform; m_Father: {{fileID: 0}}{pose}"),
        &[&parts[0], &parts[1]],
    )])
}

/// In the scene's space.
fn triangles(scene: &Scene) -> Vec<[Vec3; 3]> {
    let tiles = scene.nodes().filter_map(|(id, node)| Some((id, node.component::<MeshRenderer>()?)));
    let corners = tiles.flat_map(|(id, tile)| {
        let part = tile.mesh.data.load().unwrap().parts.remove(0);
        let place = move |index: u32| scene.root_from_node(id).transform_point3(part.positions[index as usize]);
        part.indices.into_iter().map(place)
    });
    corners.collect::<Vec<_>>().as_chunks().0.to_vec()
}

fn height_at(triangles: &[[Vec3; 3]], spot: Vec2) -> Option<f32> {
    triangles.iter().find_map(|&[a, b, c]| {
        let area = |from: Vec3, to: Vec3| (to.xz() - spot).perp_dot(from.xz() - spot);
        let shares = vec3(area(b, c), area(c, a), area(a, b));
        (shares.min_element() >= 0.0).then(|| shares.dot(vec3(a.y, b.y, c.y)) / shares.element_sum())
    })
}

#[test]
fn the_thinned_ground_is_closed_faces_up_and_stays_within_ten_centimetres() {
    let scene = terrain(&Project::new(), &heightmap(hill, ""), "", "");
    let triangles = triangles(&scene);
    assert!(triangles.len() < 2 * CELLS * CELLS / 4, "{}", triangles.len());
    assert!(triangles.iter().all(|[a, b, c]| (b - a).cross(c - a).y > 0.0));
    for (x, z) in grid(CELLS + 1).step_by(7) {
        let found = height_at(&triangles, vec2(x as f32, z as f32) * CELL).unwrap();
        assert!((found - f32::from(hill(x, z)) / 1000.0).abs() <= 0.1001, "{x}, {z}");
    }
    let mut uses = HashMap::new();
    for [from, to] in triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
        *uses.entry((from + to).xz().as_ivec2()).or_insert(0) += 1;
    }
    let is_outer = |middle: glam::IVec2| middle.min_element() == 0 || middle.x == 512 || middle.y == 256;
    assert!(uses.iter().all(|(middle, count)| *count == if is_outer(*middle) { 1 } else { 2 }));
    let tile = "Land/Ground/Tile 1 0";
    assert!(
        matches!(&part::<Collider>(&scene, tile).shape, Shape::Mesh(mesh) if Arc::ptr_eq(mesh, &part::<MeshRenderer>(&scene, tile).mesh))
    );
    assert_eq!(scene.diagnostics, []);
}

#[test]
fn holes_are_cut_and_only_the_position_counts() {
    let holes = hex(grid(CELLS).map(|cell| if cell == (5, 100) { 0 } else { 255 }));
    let pose = "; m_LocalPosition: {x: 0, y: 7, z: 0}; m_LocalRotation: {x: 0, y: 1, z: 0, w: 0}; m_LocalScale: {x: 2, y: 2, z: 2}";
    let triangles =
        triangles(&terrain(&Project::new(), &heightmap(|_, _| 0, &format!(", m_Holes: {holes}")), "", pose));
    let area: f32 = triangles.iter().map(|[a, b, c]| (b - a).cross(c - a).y / 2.0).sum();
    assert!((area - (256.0 * 128.0 - 2.0)).abs() < 0.1, "{area}");
    let heights = [vec2(11.0, 100.4), vec2(13.0, 100.4)].map(|spot| height_at(&triangles, spot).map(f32::round));
    assert_eq!(heights, [None, Some(7.0)]);
}

#[test]
fn each_tile_gets_the_layers_that_are_painted_on_it() {
    let project = Project::new();
    // Rows start at the near edge. The near left tile has the first four layers, and the others the fifth alone.
    let weights = |id, near_left: &str, elsewhere: &str| {
        document(
            id,
            &format!(
                "Texture2D; m_Width: 2; m_Height: 2; m_TextureFormat: 4; _typelessdata: {near_left}{}",
                elsewhere.repeat(3)
            ),
        )
    };
    let layers = [1, 2, 3, 4, 5].map(|number| {
        let fields = format!("m_DiffuseTexture: {{fileID: 2800000, guid: 6ebfb3ac3d20c12034f8851aaa2179c6}}; m_TileSize: {{x: 4, y: 4}}; m_Metallic: 0.{number}");
        project.serialized(&format!("{number}.terrainlayer"), &format!("TerrainLayer; {fields}"))
    });
    let paint = format!(
        "m_SplatDatabase: {{m_TerrainLayers: [{}], m_AlphaTextures: [{{fileID: 2}}, {{fileID: 3}}]}}",
        layers.join(", ")
    );
    let images = weights(2, "8040201f", "00000000") + &weights(3, "00000000", "ff000000");
    let scene = terrain(&project, &format!("{}; {paint}", heightmap(hill, "")), &images, "");
    let [near, far, other] = ["0 0", "0 1", "1 1"]
        .map(|tile| &part::<MeshRenderer>(&scene, &format!("Land/Ground/Tile {tile}")).materials[0]);
    let metals = |material: &Material| [0, 1, 2, 3].map(|slot| material.float(&format!("_Metallic{slot}")).unwrap());
    assert_eq!([metals(near), metals(far)], [[0.1, 0.2, 0.3, 0.4], [0.1, 0.2, 0.3, 0.5]]);
    assert!(Arc::ptr_eq(far, other));
    let control = |material: &Material| material.texture("_Control").unwrap().image.data.load().unwrap().into_rgba();
    assert_eq!((&control(near)[8..12], &control(far)[..4]), (&[0x80, 0x40, 0x20, 0x1f][..], &[0, 0, 0, 255][..]));
    assert_eq!(near.vector("_MainTex_ST"), Some([64.0, 32.0, 0.0, 0.0].into()));
    assert_eq!(scene.diagnostics, []);

    project.save("4.terrainlayer", "");
    let scene = project.open("Written.unity").unwrap();
    let is_available =
        |tile| part::<MeshRenderer>(&scene, &format!("Land/Ground/Tile {tile}")).materials[0].is_available;
    assert_eq!(["0 0", "1 1"].map(is_available), [false, true]);
}

#[test]
fn trees_stand_on_the_ground_and_keep_their_ids_when_another_is_erased() {
    let project = Project::new();
    let pose =
        "Transform; m_Father: {fileID: 0}; m_LocalPosition: {x: 9, y: 9, z: 9}; m_LocalScale: {x: 2, y: 2, z: 2}";
    let oak = project.asset(
        "Oak.prefab",
        10,
        format!("{HEADER}{}", object(10, "m_Name: Oak", pose, &[CUBE, RENDERER, "CapsuleCollider"])),
        "",
    );
    let planted = |trees: &str| {
        let details =
            format!("m_DetailDatabase: {{m_TreePrototypes: [{{prefab: {oak}}}], m_TreeInstances: [{trees}]}}");
        terrain(&project, &format!("{}; {details}", heightmap(|x, _| 100 * x as i16, "")), "", "")
    };
    let tree = "{position: {x: 0.5, y: 0, z: 0.25}, widthScale: 0.5, heightScale: 3, rotation: 1, index: 0}";
    let (one, two) = (planted(tree), planted(&format!("{{position: {{x: 0.1, z: 0.1}}}}, {tree}")));
    let oak = node(&one, "Land/Ground/Oak");
    assert!(oak.transform.position.abs_diff_eq(vec3(128.0, 6.4, 32.0), 1e-4), "{oak:?}");
    assert_eq!((oak.transform.rotation, oak.transform.scale), (Quat::from_rotation_y(1.0), vec3(1.0, 6.0, 1.0)));
    assert!(oak.component::<MeshRenderer>().is_some() && oak.component::<Collider>().is_some());
    let ids: Vec<_> = two.nodes().filter(|(_, node)| node.name == "Oak").map(|(_, node)| &node.stable_id).collect();
    assert!(ids.len() == 2 && ids[0] != ids[1] && *ids[1] == oak.stable_id, "{ids:?}");
}

#[test]
fn a_broken_terrain_or_tree_is_reported_and_what_the_world_has_stays() {
    let project = Project::new();
    let too_many = format!("{}; m_SplatDatabase: {{m_Splats: [{}]}}", heightmap(hill, ""), ["{}"; 65].join(", "));
    for (fields, cause) in [
        ("m_Heightmap: {m_Resolution: 513, m_Heights: 0000}", "do not fill"),
        (&too_many, "64 terrain layers"),
        ("m_Heightmap: {m_Resolution: 4097}", "heights along a side"),
    ] {
        let scene = terrain(&project, fields, "", "");
        assert!(node(&scene, "Land").incomplete && warnings(&scene, "unity-broken-file")[0].contains(cause));
    }
    // The tree is a terrain with that same tree on it.
    let data = project.asset("Hill.asset", 1, "", "");
    let tree = project.asset(
        "Loop.prefab",
        10,
        format!("{HEADER}{}", top(10, "m_Name: Loop", &[&format!("Terrain; m_TerrainData: {data}")])),
        "",
    );
    let details =
        format!("m_DetailDatabase: {{m_TreePrototypes: [{{prefab: {tree}}}], m_TreeInstances: [{{index: 0}}]}}");
    let scene = terrain(&project, &format!("{}; {details}", heightmap(hill, "")), "", "");
    assert!(
        node(&scene, "Land/Ground").incomplete && warnings(&scene, "unity-broken-file")[0].contains("trees of its own")
    );
}
