//! The fields that a node's tracks change: its slot's, its blendshape weights, its light's and its camera's.

use std::collections::BTreeMap;

use glam::{Vec3, Vec4};
use resobridge_bindings::engine::{self, Slot};
use resobridge_bindings::{Binding, Handle};
use resobridge_bridge::Context;
use resobridge_scene::animation::NodeProperty;
use resobridge_scene::components::{Beam, Brightness, Camera, Light, Projection, SkinnedMeshRenderer};
use resobridge_scene::{Color, Node, NodeId};

use super::field::{Field, Input, Kind, Tracks, VALUE_TOLERANCE};
use crate::mesh_renderer::RENDERER_KEY;
use crate::{camera, light};

const POSITION_TOLERANCE_METRES: f32 = 0.0005;
const ROTATION_TOLERANCE_RADIANS: f32 = 0.2_f32.to_radians();

type NodeTracks<'a> = Tracks<'a, NodeProperty>;

pub fn fields<'a>(nodes: &mut BTreeMap<NodeId, NodeTracks<'a>>, context: &mut Context<'_>) -> Vec<Field<'a>> {
    let scales = nodes.iter().map(|(&id, tracks)| (id, largest_own_scale(context.node_at(id), tracks))).collect();
    let mut fields = Vec::new();
    for (&node, tracks) in nodes {
        // The root's pose is the user's to choose.
        if let Some(parent) = context.node_at(node).parent() {
            fields.extend(slot_fields(node, largest_scale(parent, &scales, context), tracks, context));
        }
        fields.extend(weight_fields(node, tracks, context).into_iter().flatten());
        fields.extend(light_fields(node, tracks, context).into_iter().flatten());
        fields.extend(camera_fields(node, tracks, context).into_iter().flatten());
    }
    fields
}

/// The most metres that one unit of a node's space comes to, at rest or at any key.
fn largest_scale(node: NodeId, own_scales: &BTreeMap<NodeId, f32>, context: &Context<'_>) -> f32 {
    let own =
        |(id, node): (NodeId, &Node)| own_scales.get(&id).copied().unwrap_or(node.transform.scale.abs().max_element());
    let line: Vec<f32> = context.ancestors(node).map(own).collect();
    line.iter().rev().product()
}

fn largest_own_scale(node: &Node, tracks: &NodeTracks<'_>) -> f32 {
    let tracks = tracks.of(&NodeProperty::Scale);
    let keys = tracks.flat_map(|track| track.curve.times().iter().map(|&time| track.value_at(time).truncate()));
    keys.map(Vec3::abs).fold(node.transform.scale.abs(), Vec3::max).max_element()
}

/// A field that takes its one input as it is.
fn plain<'a>(
    owner: NodeId,
    key: String,
    member: Handle,
    (kind, rest): (Kind, Vec4),
    inputs: Vec<Input<'a>>,
) -> Field<'a> {
    let formula = Box::new(move |values: &[Option<Vec4>]| values[0].unwrap_or(rest));
    Field { owner, key, member, kind, tolerance: VALUE_TOLERANCE, inputs, formula }
}

fn slot_fields<'a>(
    id: NodeId,
    metres_per_unit: f32,
    tracks: &mut NodeTracks<'a>,
    context: &Context<'_>,
) -> Vec<Field<'a>> {
    let node = context.node_at(id);
    let rest = node.transform;
    let size = Some(rest.scale.abs().max_element()).filter(|size| size.is_normal()).unwrap_or(1.0);
    let members = [
        (
            NodeProperty::Position,
            Slot::POSITION.name(),
            Kind::Float3,
            rest.position.extend(0.0),
            POSITION_TOLERANCE_METRES / metres_per_unit,
        ),
        (
            NodeProperty::Rotation,
            Slot::ROTATION.name(),
            Kind::Rotation,
            rest.rotation.into(),
            ROTATION_TOLERANCE_RADIANS,
        ),
        (NodeProperty::Scale, Slot::SCALE.name(), Kind::Float3, rest.scale.extend(0.0), VALUE_TOLERANCE * size),
        (NodeProperty::Active, Slot::IS_ACTIVE.name(), Kind::Bool, Vec4::X * f32::from(node.active), VALUE_TOLERANCE),
    ];
    let field = |(property, name, kind, rest, tolerance)| {
        let member = context.slot_of(id).member_named(name);
        Some(Field {
            tolerance,
            ..plain(id, format!("animate {name}"), member, (kind, rest), tracks.take(&[property])?)
        })
    };
    members.into_iter().filter_map(field).collect()
}

fn weight_fields<'a>(node: NodeId, tracks: &mut NodeTracks<'a>, context: &Context<'_>) -> Option<Vec<Field<'a>>> {
    let source = context.node_at(node).component::<SkinnedMeshRenderer>()?;
    let renderer = context.declared(node, RENDERER_KEY)?.handle::<engine::SkinnedMeshRenderer>()?;
    let weights = renderer.member(engine::SkinnedMeshRenderer::BLEND_SHAPE_WEIGHTS);
    let field = |(index, (name, &rest)): (usize, (&String, &f32))| {
        let inputs = tracks.take(&[NodeProperty::BlendShape(name.clone())])?;
        let key = format!("animate blendshape {name}");
        Some(plain(node, key, weights.element_unchecked(index), (Kind::Float, Vec4::X * rest), inputs))
    };
    Some(source.renderer.mesh.blend_shapes.iter().zip(&source.weights).enumerate().filter_map(field).collect())
}

fn light_fields<'a>(node: NodeId, tracks: &mut NodeTracks<'a>, context: &mut Context<'_>) -> Option<Vec<Field<'a>>> {
    use NodeProperty::{LightBrightness, LightColor, LightRange, SpotAngle};
    let source = context.node_at(node).component::<Light>()?.clone();
    let exposure = light::exposure(context);
    let convert = move |values: &[Option<Vec4>]| {
        let mut light = source.clone();
        let [color, brightness, range, angle] = [0, 1, 2, 3].map(|input| values[input]);
        light.color = color.map_or(light.color, |color| Color::Linear(color.with_w(1.0)));
        if let (Some(value), Brightness::Photometric(old) | Brightness::Engine(old)) =
            (brightness, &mut light.brightness)
        {
            *old = value.x.max(0.0);
        }
        light.range = range.map(|range| range.x).filter(|&range| range > 0.0).or(light.range);
        if let (Some(angle), Beam::Spot { full_angle_radians }) = (angle, &mut light.beam) {
            *full_angle_radians = angle.x;
        }
        light::engine_light(&light, exposure).ok().map(|(light, _)| light.into())
    };
    let inputs = [LightColor, LightBrightness, LightRange, SpotAngle];
    converted_fields(node, "light", &inputs, tracks, context, convert)
}

fn camera_fields<'a>(node: NodeId, tracks: &mut NodeTracks<'a>, context: &Context<'_>) -> Option<Vec<Field<'a>>> {
    use NodeProperty::{FarClip, FieldOfView, HalfHeight, NearClip};
    let source = context.node_at(node).component::<Camera>()?.clone();
    let convert = move |values: &[Option<Vec4>]| {
        let mut camera = source.clone();
        let [fov, height, near, far] = [0, 1, 2, 3].map(|input| values[input].map(|value| value.x));
        match (&mut camera.projection, fov, height) {
            (Projection::Perspective { vertical_fov_radians: old }, Some(new), _)
            | (Projection::Orthographic { half_height: old }, _, Some(new)) => *old = new,
            _ => {}
        }
        (camera.near, camera.far) = (near.unwrap_or(camera.near), far.or(camera.far));
        camera::engine_camera(&camera).ok().map(Binding::from)
    };
    converted_fields(node, "camera", &[FieldOfView, HalfHeight, NearClip, FarClip], tracks, context, convert)
}

/// Every number and colour of the component declared under `key`, following what `convert` makes of the inputs.
/// `None` if another converter has made something else of the source.
fn converted_fields<'a>(
    node: NodeId,
    key: &str,
    properties: &[NodeProperty],
    tracks: &mut NodeTracks<'a>,
    context: &Context<'_>,
    convert: impl Fn(&[Option<Vec4>]) -> Option<Binding> + Clone + 'static,
) -> Option<Vec<Field<'a>>> {
    let at_rest = convert(&vec![None; properties.len()])?;
    let declared = context.declared(node, key).filter(|declared| *declared.binding() == at_rest)?;
    let inputs = tracks.take(properties)?;
    let field = |name: &str| {
        let (kind, rest) = Kind::read(&at_rest, name)?;
        let (convert, member_name) = (convert.clone(), name.to_owned());
        Some(Field {
            owner: node,
            key: format!("animate {key} {name}"),
            member: Handle::<()>::new(declared.target()).member_named(name.to_owned()),
            kind,
            tolerance: VALUE_TOLERANCE * rest.max_element().max(1.0),
            inputs: inputs.clone(),
            formula: Box::new(move |values| {
                convert(values).and_then(|moved| Kind::read(&moved, &member_name)).map_or(rest, |(_, value)| value)
            }),
        })
    };
    Some(at_rest.members.iter().filter_map(|(name, _)| field(name)).collect())
}
