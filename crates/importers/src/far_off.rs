//! Models in map coordinates, whose shape the engine's 32 bits cannot hold.

use foldhash::HashMap;
use glam::{Affine3A, DVec3};
use resobridge_scene::components::MeshRenderer;
use resobridge_scene::{Diagnostic, NodeId, Scene};

/// From this far out, 32 bits cannot tell apart points that are a few millimetres from each other.
const FAR: f64 = 50_000.0;

/// Whether `point` is much closer to `origin` than to zero.
pub fn is_around(point: DVec3, origin: DVec3) -> bool {
    point.distance(origin) < origin.length() / 10.0
}

/// A whole-numbered point on a model that is small for its distance from zero. A few strays, which scanners leave at
/// zero, make no difference.
pub fn origin(points: impl Iterator<Item = DVec3> + Clone) -> Option<DVec3> {
    let points = points.filter(|point| point.is_finite());
    let first = points.clone().find(|point| point.length() > FAR)?;
    let strays = points.clone().filter(|&point| !is_around(point, first)).count();
    (strays <= points.count() / 4).then(|| first.round())
}

pub fn moved(origin: DVec3) -> Diagnostic {
    let message = format!("the model lies too far out for its shape to survive, so {origin} becomes its origin");
    Diagnostic::note("model-moved", message)
}

/// Names the meshes that are still far out, and too small to be a backdrop.
pub fn finding(scene: &Scene) -> Option<Diagnostic> {
    let (mut of_parents, mut names) = (HashMap::<NodeId, Affine3A>::default(), Vec::new());
    for (id, node) in scene.nodes() {
        let matrix = node.parent().map_or(Affine3A::IDENTITY, |parent| of_parents[&parent]) * node.transform.matrix();
        if !node.children().is_empty() {
            of_parents.insert(id, matrix);
        }
        let Some(bounds) = node.component::<MeshRenderer>().and_then(|renderer| renderer.mesh.bounds) else { continue };
        let distance = matrix.transform_point3(bounds.centre()).length();
        if f64::from(distance) > FAR && bounds.transformed(matrix).size().length() < distance / 100.0 {
            names.push(format!("node {:?}", node.name));
        }
    }
    let message = "it lies over 50 km from the model's origin, where it is out of sight and its shape is coarse";
    let finding = Diagnostic::warning("model-far-off", message).remedy("move it near the origin, and export it again");
    (!names.is_empty()).then(|| finding.about_all(names))
}
