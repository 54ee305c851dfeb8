//! A humanoid becomes wearable: a `BipedRig`, references for the head and hands, a face, and one `CreateBipedAvatar`.
//!
//! The face's drivers are declared like any other component, so they follow the source. The call is made again
//! only for another skeleton.

mod expressions;
mod eyes;
mod follow_up;
mod licence;
mod references;
mod rig;
mod shapes;
mod springs;
mod visemes;

use resobridge_bindings::Null;
use resobridge_bindings::engine::{AvatarCreator, AvatarRenderSettings, AvatarRoot, ObjectRoot};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Effect, Rank, Stage, register_component_converter};
use resobridge_scene::avatar::Avatar;
use resobridge_scene::{Diagnostic, NodeId, Scene, Transform};

use self::references::References;
use self::shapes::Face;
pub use self::shapes::relays;

/// Keeps hair and the inside of the head out of the wearer's view.
const NEAR_CLIP_METRES: f32 = 0.075;

const SETS_UP_EYES: bool = true;
const SETS_UP_VOLUME_METER: bool = false;
/// It picks blendshapes by name, and takes the wrong ones on many faces.
const SETS_UP_FACE_TRACKING: bool = false;

const BY_HAND: &str = "the rigged model is in the world; to finish by hand, open Resonite's Avatar Creator, line its \
                       headset and hands up with the model's, and press Create";

struct AvatarConverter;

register_component_converter!(AvatarConverter, Rank::BuiltIn);

impl ComponentConverter for AvatarConverter {
    type Source = Avatar;

    fn name(&self) -> &str {
        "avatar"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn convert(&self, avatar: &Avatar, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let rig = rig::declare(avatar, context);
        let references = References::declare(avatar, context).map_err(|missing| {
            ConvertError::unsuitable(format!(
                "it cannot be worn, as its skeleton lacks {missing} (assign them and export again)"
            ))
        })?;
        if !references.faces_forward {
            let message = "the avatar does not face +Z, so Resonite may set it up turned";
            context.report(Diagnostic::warning("avatar-turned", message).remedy("turn the model below its root"));
        }
        context.add("avatar/render-settings", AvatarRenderSettings::new().near_clip(NEAR_CLIP_METRES));

        // The first to ask for a blendshape gets it.
        let mut face = Face::new(context.add_slot(&context.slot(), "avatar/face", "Avatar Face", Transform::IDENTITY));
        visemes::declare(avatar, &mut face, context);
        let eyes = eyes::declare(avatar, &references, &mut face, context);
        expressions::declare(avatar, &mut face, context);
        face.report(context);

        let is_protected = context.options().protection != Some(false);
        let call = AvatarCreator::call_create_biped_avatar(
            &rig,
            &references.head,
            &references.left_hand,
            &references.right_hand,
            Null,
            Null,
            Null,
            SETS_UP_EYES,
            is_protected,
            SETS_UP_VOLUME_METER,
            SETS_UP_FACE_TRACKING,
        );
        let correction = follow_up::Correction {
            avatar: context.slot(),
            view: references.view,
            eyes,
            drivers: face.drivers,
            reacting: shapes::reacting(context),
            is_protected,
            has_shapes: !face.taken.is_empty(),
            max_swing_degrees: avatar.gaze.max_swing_degrees,
        };
        // The engine takes the nearest object root for the avatar, which would otherwise be the whole scene's.
        let set_up = Effect::call(call).after_adding(&context.slot(), ObjectRoot::new()).if_refused(BY_HAND);
        let bones = avatar.bones.values().map(|&bone| context.slot_of(bone));
        let grounds = bones.chain([references.head, references.left_hand, references.right_hand]);
        let settings = [f32::from(is_protected), avatar.gaze.max_swing_degrees.unwrap_or(-1.0)];
        let set_up = set_up.setting_up::<AvatarRoot>(&context.slot(), grounds, &settings);
        context.once("avatar/set-up", set_up.then(move |world| correction.apply(world)));
        Ok(())
    }
}

#[derive(Clone, PartialEq)]
struct IsWorn(bool);

/// Whether the node being converted is an avatar or part of one. The engine gives an avatar its own colliders and
/// handles, and moves its bones.
pub fn is_worn(context: &mut Context<'_>) -> bool {
    context.node_fact(|scene| worn_nodes(scene).into_iter().map(IsWorn).collect()).0
}

/// For each node, whether it is an avatar or part of one.
pub fn worn_nodes(scene: &Scene) -> Vec<bool> {
    if !scene.has::<Avatar>() {
        return vec![false; scene.node_count()];
    }
    let mut is_worn: Vec<bool> = Vec::with_capacity(scene.node_count());
    for (_, node) in scene.nodes() {
        let is_inside = node.parent().is_some_and(|parent: NodeId| is_worn[parent.index()]);
        is_worn.push(is_inside || node.component().is_some_and(|avatar| rig::missing_bones(avatar).is_empty()));
    }
    is_worn
}
