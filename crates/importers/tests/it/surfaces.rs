//! STL and PLY. Z-up points (x, y, z) must arrive at (-x, z, -y), and Y-up ones at (-x, y, z).

use glam::{Vec2, Vec3, Vec4};
use resobridge_scene::{MeshPart, Scene, Topology};

use crate::support::{codes, first_part, first_renderer, import_files, png};

fn import(name: &str, bytes: impl AsRef<[u8]>) -> Scene {
    import_files(&[(name, bytes.as_ref())]).unwrap()
}

fn error(name: &str, bytes: impl AsRef<[u8]>) -> String {
    import_files(&[(name, bytes.as_ref())]).unwrap_err().to_string()
}

fn corners(part: &MeshPart) -> Vec<Vec3> {
    part.indices.iter().map(|&index| part.positions[index as usize]).collect()
}

const STL: &str = "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 2 0\nendloop\nendfacet\nendsolid a\n";

fn binary_stl(header: &[u8], size: f32, attribute: u16) -> Vec<u8> {
    let numbers = [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, size, 0.0, 0.0, 0.0, 2.0 * size, 0.0].map(f32::to_le_bytes);
    [header, &vec![b' '; 80 - header.len()], &1_u32.to_le_bytes(), numbers.as_flattened(), &attribute.to_le_bytes()]
        .concat()
}

#[test]
fn an_stl_lies_flat_and_faces_up_however_it_was_saved() {
    let shouted = format!("\u{feff}{}", STL.to_uppercase().replace('\n', "\r\n"));
    for bytes in [STL.into(), shouted.into_bytes(), binary_stl(b"solid a", 1.0, 0), binary_stl(b"", 1000.0, 0)] {
        let part = first_part(&import("a.stl", bytes));
        assert_eq!(corners(&part), [Vec3::ZERO, -2.0 * Vec3::Z, -Vec3::X]);
        assert_eq!((part.normals, part.colors), (vec![Vec3::Y; 3], vec![]));
    }
    assert_eq!(codes(&import("a.stl", binary_stl(b"", 1000.0, 0))), ["unit-assumed"]);
    assert_eq!(first_part(&import("a.stl", STL.repeat(2))).indices.len(), 6);
}

#[test]
fn an_stls_colours_in_both_conventions() {
    let color = |header: &[u8], bits| first_part(&import("a.stl", binary_stl(header, 1.0, bits))).colors[0].truncate();
    assert_eq!(color(b"", 0x8000 | 31), Vec3::Z);
    assert_eq!(color(b"COLOR=\0\xFF\0\xFF", 31), Vec3::X);
    assert_eq!(color(b"COLOR=\0\xFF\0\xFF", 0x8000), Vec3::Y);
}

fn ply_header(format: &str, face: &str) -> String {
    let lines = ["float x", "float y", "float z", "uchar red", "uchar green", "uchar blue"]
        .map(|own| format!("property {own}\n"));
    format!("ply\nformat {format} 1.0\nelement vertex 3\n{}{face}end_header\n", lines.concat())
}

const FACE: &str = "element face 1\nproperty list uchar int vertex_indices\n";
const VERTICES: &str = "0 0 0 255 128 0\n1. 0 0 255 128 0\n0 2 0 255 128 0\n";

fn binary_ply(format: &str, order: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let vertex = |point: [f32; 3]| [point.map(|own| order(own.to_bits())).as_flattened(), &[255, 128, 0]].concat();
    let vertices = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]].map(vertex).concat();
    [ply_header(format, FACE).as_bytes(), &vertices, &[3], [0, 1, 2].map(order).as_flattened()].concat()
}

#[test]
fn a_scan_has_its_colours_in_each_encoding() {
    let text = format!("{}{VERTICES}3 0 1 2", ply_header("ascii", FACE)).replace('\n', "\r\n").into_bytes();
    for bytes in
        [text, binary_ply("binary_little_endian", u32::to_le_bytes), binary_ply("binary_big_endian", u32::to_be_bytes)]
    {
        let scene = import("a.ply", bytes);
        let part = first_part(&scene);
        assert_eq!((corners(&part), part.normals[0]), (vec![Vec3::ZERO, 2.0 * Vec3::Y, -Vec3::X], Vec3::Z));
        assert!(part.colors[0].abs_diff_eq(Vec4::new(1.0, 0.2159, 0.0, 1.0), 1e-4));
        assert_eq!(first_renderer(&scene).materials[0].color("baseColorFactor").unwrap().to_linear(), Vec4::ONE);
    }
}

#[test]
fn a_cloud_in_map_coordinates_loses_only_its_bad_point() {
    let rows = "600000.01 5000000 0 1 1 1\nnan 0 0 1 1 1\n600000.11 5000000 0 1 1 1\n";
    let part = first_part(&import("a.ply", ply_header("ascii", "").replace("float", "double") + rows));
    assert_eq!((part.topology, corners(&part)), (Topology::Points, vec![-0.01 * Vec3::X, -0.11 * Vec3::X]));
}

#[test]
fn a_face_with_a_notch_keeps_it() {
    let header = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n";
    let part =
        first_part(&import("a.ply", format!("{header}{FACE}end_header\n2 0 0\n1 1 0\n0 0 0\n1 3 0\n4 0 3 2 1\n")));
    let areas =
        corners(&part).chunks(3).map(|own| (own[1] - own[0]).cross(own[2] - own[0]).z / 2.0).collect::<Vec<_>>();
    assert_eq!(areas, [1.0, 1.0]);
}

#[test]
fn a_slight_bend_is_smooth_and_an_edge_sharp() {
    let header = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n";
    for (height, vertices) in [(0.2, 4), (2.0, 6)] {
        let rows = format!("0 0 0\n1 0 0\n1 1 0\n0 1 {height}\n4 0 1 2 3\n");
        assert_eq!(first_part(&import("a.ply", format!("{header}{FACE}end_header\n{rows}"))).normals.len(), vertices);
    }
}

#[test]
fn a_scans_texture_takes_the_place_of_its_colours() {
    let face = format!("comment TextureFile old wall.png\n{FACE}property list uchar float texcoord\n");
    let text = format!("{}{VERTICES}3 0 1 2 6 0 0 1 0 0 1\n", ply_header("ascii", &face));
    let scene = import_files(&[("a.ply", text.as_bytes()), ("textures/old wall.png", &png([9; 3]))]).unwrap();
    assert_eq!(first_renderer(&scene).materials[0].texture("baseColorTexture").unwrap().image.size.x, 2);
    let part = first_part(&scene);
    assert_eq!((part.uvs, part.colors), (vec![vec![Vec2::ZERO, Vec2::Y, Vec2::X]], vec![]));
}

#[test]
fn a_file_that_is_cut_short_or_claims_too_much_is_refused() {
    let whole = [("a.stl", binary_stl(b"solid", 1.0, 0)), ("a.ply", binary_ply("binary_big_endian", u32::to_be_bytes))];
    for (name, bytes) in whole {
        (0..bytes.len()).for_each(|length| assert!(error(name, &bytes[..length]).ends_with(name)));
    }
    assert!(error("a.stl", STL.replace("endsolid a", "")).contains("cut short"));
    assert!(
        error("a.ply", ply_header("ascii", "").replace("vertex 3", "vertex 4000000000")).contains("over the limit")
    );
}
