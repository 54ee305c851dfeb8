use std::sync::Arc;

use fastrand::Rng;
use glam::Vec3;

use crate::components::{Generic, Grabbable, MeshRenderer};
use crate::{Editor, Link, Material, Mesh, MeshData, Node, NodeId, Scene, Transform};

const NODES: usize = 24;
const WAYS: u8 = 12;

fn request(target: NodeId) -> Generic {
    Generic::new("request", serde_json::Value::Null).with_link("target", Link::Node(target))
}

/// Does one thing for each request, which depends on something else each way.
fn pass(way: u8, scene: &mut Editor<'_>) {
    for (turn, id) in scene.nodes_with::<Generic>().into_iter().enumerate() {
        let Some(target) = scene[id].take::<Generic>()[0].node("target") else { continue };
        match way {
            0 => scene[id].name = scene.path(target),
            1 => scene[id].transform.position = scene.root_from_node(target).translation.into(),
            2 => drop(scene.reparent(id, target)),
            3 => scene.remove(target),
            4 => drop(scene.add(target, Node::new(format!("Added {turn}")).with(request(id)))),
            5 => scene[id].name = format!("{} {}", scene.subtree(target).len(), scene.is_removed(target)),
            6 => scene[id].active = scene.has::<Grabbable>(),
            7 => scene[id].name = turn.to_string(),
            8 => drop(scene.duplicate(target, NodeId::ROOT)),
            9 => scene.replace_materials(target, |old| Some(Arc::new(Material::new(old.name.repeat(2), "")))),
            10 => {
                scene[id].components =
                    scene[target].components_of::<MeshRenderer>().map(|own| Box::new(own.clone()) as _).collect()
            }
            _ => scene[id].name = scene.node_count().to_string(),
        }
    }
}

fn renderer(rng: &mut Rng) -> MeshRenderer {
    let material = Arc::new(Material::new(rng.u8(..2).to_string(), ""));
    MeshRenderer::new(Arc::new(Mesh::from_data("", MeshData::default())), vec![material])
}

fn any_node(scene: &Scene, rng: &mut Rng) -> NodeId {
    NodeId::at(rng.usize(1..scene.node_count()))
}

fn random_scene(rng: &mut Rng) -> Scene {
    let mut scene = Scene::new("");
    for number in 1..NODES {
        let parent = if rng.bool() { NodeId::ROOT } else { NodeId::at(rng.usize(..number)) };
        let id =
            scene.add(parent, Node::new(number.to_string()).at(Transform::new(Vec3::X, Default::default(), Vec3::ONE)));
        scene[id].components.extend(rng.bool().then(|| Box::new(renderer(rng)) as _));
    }
    for _ in 0..2 {
        let (id, target) = (any_node(&scene, rng), any_node(&scene, rng));
        scene[id].add(request(target));
    }
    scene
}

fn save(scene: &mut Scene, rng: &mut Rng) {
    let (id, other) = (any_node(scene, rng), any_node(scene, rng));
    match rng.u8(..10) {
        0 => scene[id].name.push('!'),
        1 => scene[id].transform.position.y += 1.0,
        2 => scene[id].add(request(other)),
        3 => scene[id].components.clear(),
        4 => scene[id].add(Grabbable::default()),
        5 => scene[id].components_of_mut().for_each(|own| *own = renderer(rng)),
        6 => drop(scene.add(id, Node::new("New"))),
        7 => scene[NodeId::ROOT].children.reverse(),
        // As an importer that builds every node anew.
        8 => (0..scene.node_count()).map(NodeId::at).for_each(|id| scene[id] = scene[id].clone()),
        _ => {
            let (mut editor, [parent, child]) = (Editor::new(scene.clone()), [id.min(other), id.max(other)]);
            _ = editor.set_parent(child, parent);
            *scene = Scene::clone(&editor);
        }
    }
}

/// Every field of every node, and which nodes have one material.
fn described(editor: Editor<'_>) -> (String, Vec<Option<usize>>) {
    let scene = editor.finish().scene;
    let materials: Vec<_> = scene.nodes().flat_map(|(_, node)| node.linked_materials()).collect();
    let first_users = materials.iter().map(|own| materials.iter().position(|other| Arc::ptr_eq(own, other)));
    (format!("{scene:?}"), first_users.collect())
}

#[test]
fn a_replayed_pass_gives_what_running_it_gives() {
    for way in 0..WAYS {
        let mut replays = 0;
        for seed in 0..100 {
            let mut rng = Rng::with_seed(seed);
            let (mut scene, mut recording) = (random_scene(&mut rng), None);
            for step in 0..6 {
                let [mut run, mut replayed] = [(); 2].map(|()| Editor::on_copy_of(&scene));
                run.start_recording();
                pass(way, &mut run);
                let newer = run.end_recording();
                if recording.as_ref().is_some_and(|recording| replayed.replay(recording)) {
                    assert_eq!(described(replayed), described(run), "way {way}, seed {seed}, step {step}");
                    replays += 1;
                } else {
                    recording = newer;
                }
                save(&mut scene, &mut rng);
            }
        }
        // The last way reads the whole scene, unless there is no request.
        assert_eq!(replays > 100, way < WAYS - 1, "way {way} was replayed {replays} times");
    }
}
