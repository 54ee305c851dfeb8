//! Where Unity reads a model differently from other programs.

use glam::{Quat, Vec3, vec3};
use resobridge_scene::Scene;
use resobridge_scene::components::{Light, MeshRenderer, SkinnedMeshRenderer};

use crate::writing::{RENDERER, document, top};
use crate::{Project, node, part};

/// Z is up. A bone at (1, 2, 3) is turned a quarter about Z and stretched along it. It holds two of three vertices.
const FBX: &str = r#"; FBX 7.4.0 project file
FBXHeaderExtension: {
    FBXVersion: 7400
}
GlobalSettings: {
    Properties70: {
        P: "UpAxis", "int", "Integer", "",2
        P: "UpAxisSign", "int", "Integer", "",1
        P: "FrontAxis", "int", "Integer", "",1
        P: "FrontAxisSign", "int", "Integer", "",FRONT
        P: "CoordAxis", "int", "Integer", "",0
        P: "CoordAxisSign", "int", "Integer", "",RIGHT
        P: "UnitScaleFactor", "double", "Number", "",100
    }
}
Objects: {
    Geometry: 1, "Geometry::Sail", "Mesh" {
        Vertices: *9 {
            a: 0,0,0,1,0,0,0,4,2
        }
        PolygonVertexIndex: *3 {
            a: 0,1,-3
        }
        LayerElementColor: 0 {
            MappingInformationType: "AllSame"
            ReferenceInformationType: "Direct"
            Colors: *4 {
                a: 0.5,0.5,0.5,1
            }
        }
    }
    Model: 2, "Model::Sail", "Mesh" {
    }
    Model: 3, "Model::Bone", "LimbNode" {
        Properties70: {
            P: "Lcl Translation", "Lcl Translation", "", "A",1,2,3
            P: "Lcl Rotation", "Lcl Rotation", "", "A",0,0,90
            P: "Lcl Scaling", "Lcl Scaling", "", "A",1,1,2
        }
    }
    Deformer: 4, "Deformer::", "Skin" {
    }
    Deformer: 5, "SubDeformer::", "Cluster" {
        Indexes: *2 {
            a: 0,1
        }
        Weights: *2 {
            a: 1,1
        }
        Transform: *16 {
            a: 0,-1,0,0,1,0,0,0,0,0,0.5,0,-2,1,-1.5,1
        }
        TransformLink: *16 {
            a: 0,1,0,0,-1,0,0,0,0,0,2,0,1,2,3,1
        }
    }
    Model: 6, "Model::Lamp", "Light" {
    }
    NodeAttribute: 7, "NodeAttribute::", "Light" {
    }
}
Connections: {
    C: "OO",2,0
    C: "OO",3,0
    C: "OO",6,0
    C: "OO",7,6
    C: "OO",1,2
    C: "OO",4,1
    C: "OO",5,4
    C: "OO",3,5
}
"#;

fn placed(project: &Project, front: i8, bakes: u8) -> Scene {
    let text = FBX.replace("FRONT", &front.to_string()).replace("RIGHT", &(-front).to_string());
    let settings = format!("ModelImporter:\n  meshes:\n    bakeAxisConversion: {bakes}");
    let model = project.asset("Boat.fbx", 100_100_000, text, &settings);
    project.scene(&[document(
        5,
        &format!("PrefabInstance; m_Modification: {{m_TransformParent: {{fileID: 0}}}}; m_SourcePrefab: {model}"),
    )])
}

#[track_caller]
fn assert_near(found: Vec3, expected: Vec3) {
    assert!(found.abs_diff_eq(expected, 1e-4), "{found} is not {expected}");
}

#[test]
fn baked_axes_are_in_every_node_vertex_and_bind_pose() {
    // The file's right, up and front become +X, +Y and -Z.
    for (front, flip) in [(-1, vec3(1.0, 1.0, 1.0)), (1, vec3(-1.0, 1.0, -1.0))] {
        let scene = placed(&Project::new(), front, 1);
        let (sail, bone) = (node(&scene, "Boat/Sail").transform, node(&scene, "Boat/Bone").transform);
        assert_eq!(sail.rotation, Quat::IDENTITY);
        assert_near(bone.position, vec3(1.0, 3.0, 2.0) * flip);
        assert_near(bone.scale, vec3(1.0, 2.0, 1.0));
        assert_near(bone.rotation * Vec3::X, Vec3::Z);
        let skin = part::<SkinnedMeshRenderer>(&scene, "Boat/Sail");
        let data = skin.renderer.mesh.data.load().unwrap();
        let tip = *data.parts[0].positions.iter().max_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
        assert_near(tip, vec3(0.0, 2.0, 4.0) * flip);
        let skinned = scene.root_from_node(skin.bones[0]).transform_point3(data.bind_poses[0].transform_point3(tip));
        assert_near(skinned, tip);
        // An FBX light shines along its -Y.
        let _: &Light = part(&scene, "Boat/Lamp");
        assert_near(node(&scene, "Boat/Lamp").transform.rotation * Vec3::Z, Vec3::NEG_Z * flip);
        assert_eq!(scene.diagnostics, []);
    }
}

#[test]
fn without_baking_the_top_nodes_of_a_z_up_model_are_turned() {
    let scene = placed(&Project::new(), -1, 0);
    assert_near(node(&scene, "Boat/Sail").transform.rotation * Vec3::Z, Vec3::Y);
    assert_near(node(&scene, "Boat/Bone").transform.position, vec3(-1.0, 3.0, -2.0));
    assert_eq!(scene.diagnostics, []);
}

#[test]
fn vertices_without_weights_follow_the_first_bone() {
    let scene = placed(&Project::new(), -1, 0);
    let skin = part::<SkinnedMeshRenderer>(&scene, "Boat/Sail");
    assert_eq!(skin.renderer.mesh.bones, ["Bone"]);
    let data = skin.renderer.mesh.data.load().unwrap();
    assert_eq!(data.parts[0].influences.iter().map(|influence| influence[0]).collect::<Vec<_>>(), [(0, 1.0); 3]);
}

#[test]
fn vertex_colours_are_in_the_projects_colour_space() {
    let red = |project: &Project| {
        let scene = placed(project, -1, 0);
        part::<SkinnedMeshRenderer>(&scene, "Boat/Sail").renderer.mesh.data.load().unwrap().parts[0].colors[0].x
    };
    let project = Project::new();
    assert_eq!(red(&project), 0.5);
    project.setting("ProjectSettings", "PlayerSettings; m_ActiveColorSpace: 0");
    assert!((red(&project) - 0.214).abs() < 0.001);
}

#[test]
fn an_objs_meshes_are_its_groups() {
    let project = Project::new();
    let triangles = |groups: &str, id: i64| {
        let text = format!("v 0 0 0\nv 1 0 0\nv 0 1 0\n{}", groups.replace(';', "\nf 1 2 3\n"));
        let mesh = project.asset("Wall.obj", id, text, "ModelImporter:\n  meshes:\n    fileIdsGeneration: 2");
        let scene = project.scene(&[top(10, "m_Name: Wall", &[&format!("MeshFilter; m_Mesh: {mesh}"), RENDERER])]);
        part::<MeshRenderer>(&scene, "Wall").mesh.submeshes[0].index_count / 3
    };
    // The IDs that Unity saves for the meshes `default` and `Left_Wall`.
    let (default, left_wall) = (-2_432_090_755_550_338_912, -8_873_902_276_086_374_132);
    assert_eq!(triangles("o One;o Two;", default), 2);
    assert_eq!(triangles(";g Left Wall;;", default), 1);
    assert_eq!(triangles("g Floor;g Left Wall;;", left_wall), 2);
}
