use std::sync::Arc;

use glam::{Mat4, Quat, Vec3, Vec4, vec3};

use crate::animation::{Animation, Clip, Curve, Interpolation, MaterialProperty, NodeProperty, Target, Track};
use crate::components::{Generic, MeshRenderer, Particles, SkinnedMeshRenderer};
use crate::{EditError, Editor, Link, Material, Mesh, MeshData, Node, NodeId, Scene, SourceComponent, Transform};

const ROOT: NodeId = NodeId::ROOT;

fn paths(scene: &Scene) -> Vec<String> {
    scene.nodes().skip(1).map(|(id, _)| scene.path(id)).collect()
}

fn pose(x: f32, turn: f32, scale: Vec3) -> Transform {
    Transform::new(vec3(x, 1.0, -2.0), Quat::from_axis_angle(vec3(1.0, 2.0, 3.0).normalize(), turn), scale)
}

fn skin(bones: Vec<NodeId>, bind_poses: Vec<Mat4>) -> SkinnedMeshRenderer {
    let mesh = Mesh::from_data("", MeshData { bind_poses, ..MeshData::default() });
    SkinnedMeshRenderer::new(MeshRenderer::new(Arc::new(mesh), Vec::new()), bones)
}

fn drawn(material: &Arc<Material>) -> MeshRenderer {
    MeshRenderer::new(Arc::new(Mesh::from_data("", MeshData::default())), vec![Arc::clone(material)])
}

fn animation(tracks: impl IntoIterator<Item = (Target, Curve)>) -> Animation {
    Animation::new(vec![Clip::new("", tracks.into_iter().map(|(target, curve)| Track::new(target, curve)).collect())])
}

fn line(from: Vec4, to: Vec4) -> Curve {
    Curve::new(Interpolation::Linear, vec![0.0, 1.0], vec![from, to]).unwrap()
}

fn pointing_at(node: NodeId) -> Generic {
    Generic::new("script", serde_json::Value::Null).with_link("target", Link::Node(node))
}

/// It knows only the older of the two ways to show its nodes.
#[derive(Clone, Debug)]
struct Follower(NodeId);

impl SourceComponent for Follower {
    fn kind(&self) -> &str {
        "Follower"
    }

    fn remap_nodes(&mut self, new_id: &dyn Fn(NodeId) -> NodeId) {
        self.0 = new_id(self.0);
    }
}

#[test]
fn a_reparented_node_stays_where_it_is_at_rest_and_throughout_its_clip() {
    for parent_scale in [Vec3::splat(0.5), vec3(-2.0, 2.0, 2.0)] {
        let mut scene = Scene::new("");
        let former = scene.add(ROOT, Node::new("Former").at(pose(3.0, 0.7, Vec3::splat(3.0))));
        let node = scene.add(former, Node::new("Node").at(pose(1.0, -1.1, vec3(1.0, 2.0, 3.0))));
        let parent = scene.add(ROOT, Node::new("Parent").at(pose(-4.0, 2.0, parent_scale)));
        let keys = vec![Vec4::X, Vec4::Y, Vec4::Z, Vec4::Y, Vec4::X, Vec4::Z];
        let curves = [
            (NodeProperty::Position, Curve::new(Interpolation::CubicSpline, vec![0.0, 1.0], keys).unwrap()),
            (NodeProperty::Rotation, line(Quat::from_rotation_z(0.5).into(), Quat::from_rotation_y(1.5).into())),
            (NodeProperty::Scale, line(Vec4::ONE, Vec4::new(2.0, 1.0, 0.5, 0.0))),
        ];
        scene[ROOT].add(animation(curves.map(|(property, curve)| (Target::Node(node, property), curve))));
        let in_motion = |scene: &Scene, node: NodeId| {
            let tracks = &scene[ROOT].component::<Animation>().unwrap().clips[0].tracks;
            assert!(tracks.iter().all(|track| matches!(track.target, Target::Node(target, _) if target == node)));
            let [position, rotation, scale] = [0, 1, 2].map(|index| tracks[index].value_at(0.3));
            let local = Transform::new(position.truncate(), Quat::from_vec4(rotation), scale.truncate());
            scene.root_from_node(scene[node].parent().unwrap()) * local.matrix()
        };

        let mut editor = Editor::on_copy_of(&scene);
        editor.reparent(node, parent).unwrap();
        let edited = editor.finish();
        let moved = edited.new_id(node).unwrap();
        assert_eq!(paths(&edited.scene), ["Former", "Parent", "Parent/Node"]);
        assert!(edited.scene.root_from_node(moved).abs_diff_eq(scene.root_from_node(node), 1e-4));
        assert!(in_motion(&edited.scene, moved).abs_diff_eq(in_motion(&scene, node), 1e-4));
    }
}

#[test]
fn impossible_moves_are_refused_and_change_nothing() {
    let mut scene = Scene::new("");
    let top = scene.add(ROOT, Node::new("Top"));
    let below = scene.add(top, Node::new("Below"));
    let flat = scene.add(ROOT, Node::new("Flat").at(pose(0.0, 0.0, Vec3::ZERO)));
    let mut editor = Editor::on_copy_of(&scene);
    assert_eq!(editor.reparent(top, below), Err(EditError::UnderItself("Top".into())));
    assert_eq!(editor.merge([(top, below)]), Err(EditError::UnderItself("Top".into())));
    assert_eq!(editor.reparent(top, flat), Err(EditError::Flat("Flat".into())));
    assert!(editor.reparent(ROOT, top).is_err() && !editor.has_own_scene());
}

#[test]
fn a_removed_node_stays_empty_if_it_is_needed_and_loose_links_to_it_go() {
    let mut scene = Scene::new("");
    let gone = scene.add(ROOT, Node::new("Gone"));
    let rig = scene.add(ROOT, Node::new("Rig"));
    let bone = scene.add(rig, Node::new("Bone").with(Particles::default()));
    let kept = scene.add(rig, Node::new("Kept"));
    let user = Node::new("User").with(skin(vec![bone], Vec::new())).with(pointing_at(gone)).with(Follower(kept));
    scene.add(ROOT, user);
    let mut editor = Editor::new(scene);
    [gone, rig].into_iter().for_each(|id| editor.remove(id));
    editor.reparent(kept, ROOT).unwrap();
    assert!(editor.is_removed(bone) && !editor.is_removed(kept));
    let scene = editor.finish().scene;
    assert_eq!(paths(&scene), ["Rig", "Rig/Bone", "User", "Kept"]);
    let [(_, bone), (_, user)] = [2, 3].map(|index| scene.nodes().nth(index).unwrap());
    assert!(!bone.active && bone.components.is_empty());
    assert_eq!(user.linked_nodes().map(|id| scene.path(id)).collect::<Vec<_>>(), ["Rig/Bone", "Kept"]);
}

#[test]
fn grafts_refer_to_their_own_nodes_and_remember_their_source() {
    let mut door = Scene::new("Door");
    let leaf = door.add(ROOT, Node::new("Leaf"));
    door[leaf].stable_id = Some("leaf".into());
    door[ROOT].add(pointing_at(leaf));
    door.set_source("door.glb".as_ref());
    let mut editor = Editor::new(Scene::new("House"));
    editor.set_source("house.toml".as_ref());
    let [front, back] = [Some("front"), None].map(|scope| editor.graft(ROOT, &door, scope));
    for copies in [&front, &back] {
        assert_eq!(editor[copies[&ROOT]].component::<Generic>().unwrap().node("target"), Some(copies[&leaf]));
    }
    assert_eq!([&front, &back].map(|copies| editor[copies[&leaf]].stable_id.as_deref()), [Some("front/leaf"), None]);
    editor.reparent(back[&leaf], ROOT).unwrap();
    assert_eq!(editor[back[&leaf]].source.as_deref(), Some("door.glb".as_ref()));
    assert_eq!(editor.sources(), ["house.toml", "door.glb"].map(std::path::Path::new));
}

#[test]
fn a_replaced_material_takes_its_tracks_along() {
    let [old, new] = ["old", "new"].map(|name| Arc::new(Material::new(name, "")));
    let mut scene = Scene::new("");
    let tint = Target::Material(Arc::clone(&old), MaterialProperty::Value("tint".into()));
    scene[ROOT].add(animation([(tint, line(Vec4::ZERO, Vec4::ONE))]));
    let left = scene.add(ROOT, Node::new("Left").with(drawn(&old)));
    let right =
        scene.add(ROOT, Node::new("Right").with(Particles { material: Some(old.clone()), ..Default::default() }));
    let names = |editor: &Editor<'_>| {
        [ROOT, left, right]
            .map(|id| editor[id].linked_materials().map(|it| it.name.clone()).collect::<Vec<_>>().join(" "))
    };

    let mut editor = Editor::on_copy_of(&scene);
    editor.replace_material(&old, &new);
    assert_eq!(names(&editor), ["new", "new", "new"]);

    let mut editor = Editor::on_copy_of(&scene);
    editor.replace_materials(left, |_| Some(Arc::clone(&new)));
    assert_eq!(names(&editor), ["old new", "new", "old"]);
    editor.replace_materials(right, |_| Some(Arc::clone(&new)));
    assert_eq!(names(&editor), ["new", "new", "new"]);
}

#[test]
fn merged_bones_leave_the_skin_where_it_was() {
    let mut scene = Scene::new("");
    let hips = scene.add(ROOT, Node::new("Hips").at(pose(0.0, 0.3, Vec3::ONE)));
    let twin = scene.add(ROOT, Node::new("Twin").at(pose(1.0, -0.4, Vec3::splat(2.0))));
    let hem = scene.add(twin, Node::new("Hem").at(pose(0.5, 1.0, Vec3::ONE)));
    let bind_poses = vec![Mat4::from_translation(Vec3::X), Mat4::from_translation(Vec3::Y)];
    let coat = scene.add(ROOT, Node::new("Coat").with(skin(vec![twin, hem], bind_poses)).with(pointing_at(twin)));
    scene[ROOT].add(animation([(Target::Node(twin, NodeProperty::Position), line(Vec4::ZERO, Vec4::ONE))]));
    let skinning = |scene: &Scene, coat: NodeId| {
        let skin = scene[coat].component::<SkinnedMeshRenderer>().unwrap();
        let bind_poses = skin.renderer.mesh.data.load().unwrap().bind_poses;
        assert_eq!(bind_poses, skin.renderer.mesh.bind_poses);
        [0, 1].map(|bone| Mat4::from(scene.root_from_node(skin.bones[bone])) * bind_poses[bone])
    };

    let mut editor = Editor::on_copy_of(&scene);
    editor.merge([(twin, hips)]).unwrap();
    let edited = editor.finish();
    let (merged, dressed) = (&edited.scene, edited.new_id(coat).unwrap());
    assert_eq!(paths(merged), ["Hips", "Hips/Hem", "Coat"]);
    assert_eq!(
        merged[dressed].linked_nodes().map(|id| merged.path(id)).collect::<Vec<_>>(),
        ["Hips", "Hips/Hem", "Hips"]
    );
    assert_eq!(merged[ROOT].links().count(), 0);
    for (before, after) in skinning(&scene, coat).into_iter().zip(skinning(merged, dressed)) {
        assert!(before.abs_diff_eq(after, 1e-4));
    }
}

#[test]
fn a_copy_that_gets_the_same_materials_again_is_the_same_node() {
    let [old, new, other] = ["Old", "New", "Other"].map(|name| Arc::new(Material::new(name, "Standard")));
    let mut scene = Scene::new("Room");
    let wall = scene.add(NodeId::ROOT, Node::new("Wall").with(drawn(&old)));
    let painted = |scene: &Scene, material: &Arc<Material>| {
        let mut editor = Editor::on_copy_of(scene);
        editor.replace_material(&old, material);
        editor.finish().scene
    };
    let material_of = |scene: &Scene| scene[wall].linked_materials().next().unwrap().name.clone();
    let (first, second, third) = (painted(&scene, &new), painted(&scene, &new), painted(&scene, &other));
    assert!(std::ptr::eq(&first[wall], &second[wall]) && std::ptr::eq(&scene[NodeId::ROOT], &first[NodeId::ROOT]));
    assert_eq!([&scene, &first, &third].map(material_of), ["Old", "New", "Other"]);

    scene[wall].name = "Door".into();
    assert_eq!([&painted(&scene, &other)[wall].name, &third[wall].name], ["Door", "Wall"]);
}
