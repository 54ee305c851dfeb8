//! Subdivision surfaces, point clouds, far-off models and curves that repeat or start late.

use resobridge_scene::Topology;

use super::text::{Fbx, array};
use super::*;
use crate::support::{codes, first_part, first_renderer};

fn import_fbx(file: &Fbx<'_>) -> Scene {
    import_files(&[("a.fbx", file.text().as_bytes())]).unwrap()
}

fn cube(geometry: &str) -> Fbx<'_> {
    let vertices = "-1,-1,-1,1,-1,-1,-1,1,-1,1,1,-1,-1,-1,1,1,-1,1,-1,1,1,1,1,1";
    Fbx { vertices, faces: "0,2,3,-2,4,5,7,-7,0,1,5,-5,2,6,7,-4,0,4,6,-3,1,3,7,-6", geometry, ..Fbx::default() }
}

/// A blendshape, the channel 11, that lifts every vertex of the cube by a metre.
fn lift() -> (String, &'static str) {
    let offsets = array("Indexes", "0,1,2,3,4,5,6,7") + &array("Vertices", &["0,1,0"; 8].join(","));
    let objects = format!(
        "Deformer: 10, \"Deformer::\", \"BlendShape\" {{\n}}\nDeformer: 11, \"SubDeformer::Lift\", \"BlendShapeChannel\" {{\n}}\n\
         Geometry: 12, \"Geometry::Lift\", \"Shape\" {{\n{offsets}}}\n"
    );
    (objects, "C: \"OO\",10,2\nC: \"OO\",11,10\nC: \"OO\",12,11\n")
}

#[test]
fn a_smooth_mesh_is_subdivided_with_its_blendshapes() {
    let (objects, connections) = lift();
    let part = first_part(&import_fbx(&Fbx {
        objects: &objects,
        connections,
        ..cube("Smoothness: 3\nPreviewDivisionLevels: 1")
    }));
    assert_eq!(part.indices.len(), 24 * 2 * 3);
    // Catmull and Clark's rule takes a cube's corner to 5/9.
    assert!(part.positions.iter().any(|own| own.abs_diff_eq(Vec3::splat(5.0 / 9.0), 1e-5)));
    assert!(part.blend_shapes[0].positions.iter().all(|own| own.abs_diff_eq(Vec3::Y, 1e-5)));
    assert_eq!(part.blend_shapes[0].positions.len(), part.positions.len());
    assert_eq!(first_part(&import_fbx(&cube("Smoothness: 0\nPreviewDivisionLevels: 1"))).indices.len(), 36);
    let endless = import_fbx(&cube("Smoothness: 3\nPreviewDivisionLevels: 2000000000"));
    assert_eq!(codes(&endless), ["mesh-simplified"]);
    assert!(first_renderer(&endless).mesh.submeshes[0].index_count <= 3_000_000);
}

/// The take `Bob` between two seconds, in which the curve node 22 has a curve that runs straight for the first second.
fn take([start, stop]: [i64; 2], values: &str, beyond: &str) -> String {
    const SECOND: i64 = 46_186_158_000;
    let (start, stop) = (start * SECOND, stop * SECOND);
    let times = format!("{start},{}", start + SECOND);
    let keys = [
        ("KeyTime", &*times),
        ("KeyValueFloat", values),
        ("KeyAttrFlags", "4"),
        ("KeyAttrDataFloat", "0,0,0,0"),
        ("KeyAttrRefCount", "2"),
    ];
    let keys = keys.map(|(name, numbers)| array(name, numbers)).concat();
    format!(
        "AnimationStack: 20, \"AnimStack::Bob\", \"\" {{\nProperties70: {{\nP: \"LocalStart\", \"KTime\", \"Time\", \"\",{start}\n\
         P: \"LocalStop\", \"KTime\", \"Time\", \"\",{stop}\n}}\n}}\nAnimationLayer: 21, \"AnimLayer::\", \"\" {{\n}}\n\
         AnimationCurveNode: 22, \"AnimCurveNode::\", \"\" {{\n}}\nAnimationCurve: 23, \"AnimCurve::\", \"\" {{\n{keys}{beyond}}}\n"
    )
}

const TAKE: &str = "C: \"OO\",21,20\nC: \"OO\",22,21\n";

#[test]
fn a_blendshapes_curve_repeats() {
    let (objects, connections) = lift();
    let objects = objects + &take([0, 4], "0,100", "Post-Extrapolation: {\nType: R\nRepetition: -1\n}\n");
    let connections =
        format!("{connections}{TAKE}C: \"OP\",22,11, \"DeformPercent\"\nC: \"OP\",23,22, \"d|DeformPercent\"");
    let scene = import_fbx(&Fbx { objects: &objects, connections: &connections, ..cube("") });
    let track = &scene[NodeId::ROOT].component::<Animation>().unwrap().clips[0].tracks[0];
    assert!((track.value_at(2.25).x - 0.25).abs() < 1e-3);
}

#[test]
fn a_stretching_bone_carries_its_child_wherever_the_take_starts() {
    // A metre from its parent, whose scale moves it but does not stretch it.
    let child = "Model: 30, \"Model::Tip\", \"Null\" {\nProperties70: {\nP: \"InheritType\", \"enum\", \"\", \"\",2\n\
                 P: \"Lcl Translation\", \"Lcl Translation\", \"\", \"A\",1,0,0\n}\n}\n";
    let connections = format!("{TAKE}C: \"OO\",30,1\nC: \"OP\",22,1, \"Lcl Scaling\"\nC: \"OP\",23,22, \"d|X\"");
    for start in [0, 5, -2] {
        let objects = take([start, start + 1], "1,3", "") + child;
        let scene = import_fbx(&Fbx { objects: &objects, connections: &connections, ..Fbx::default() });
        let halfway = posed(&scene, "Bob", 0.5).root_from_node(id(&scene, "Tip")).translation;
        assert!((halfway.x + 2.0).abs() < 1e-3, "{start}: {halfway}");
    }
}

#[test]
fn a_far_off_model_keeps_its_shape() {
    let far_vertices =
        Fbx { vertices: "600000.01,5000000.01,0,600000.11,5000000.01,0,600000.01,5000000.11,0", ..Fbx::default() };
    let far_node =
        Fbx { vertices: "0,0,0,0.1,0,0,0,0.1,0", node: "Lcl_Translation=600000.01,5000000.01,0", ..Fbx::default() };
    for scene in [far_vertices, far_node].iter().map(import_fbx) {
        let expected = [Vec3::new(-0.01, 0.01, 0.0), Vec3::new(-0.11, 0.01, 0.0), Vec3::new(-0.01, 0.11, 0.0)];
        assert_same_points(&points(&scene, id(&scene, "Thing")), &expected, 1e-5);
        assert_eq!(codes(&scene), ["model-moved"]);
    }
}

#[test]
fn vertices_without_faces_are_points() {
    let bare = import_files(&[("a.obj", b"v 1 0 0 255 0 0\nv 0 2 0 0 255 0\n")]).unwrap();
    let part = first_part(&bare);
    assert_eq!((part.topology, part.positions), (Topology::Points, vec![-Vec3::X, 2.0 * Vec3::Y]));
    assert_eq!(part.colors, [Vec3::X.extend(1.0), Vec3::Y.extend(1.0)]);
    assert_eq!(first_part(&import_fbx(&Fbx { faces: "", ..Fbx::default() })).indices, [0, 1, 2]);
}

#[test]
fn numbers_as_other_systems_write_them() {
    let text = b"v 0 0 0\rv 1,5 0 0\rv 0 1 0\rv 1.#IND ? 0\rvt 0.5\rf 1/1/1 2/1/2 3/1/3\rf 1/1 2/1 4/1\r";
    let scene = import_files(&[("a.obj", text)]).unwrap();
    assert_same_points(&first_part(&scene).positions, &[Vec3::ZERO, -1.5 * Vec3::X, Vec3::Y], 0.0);
}
