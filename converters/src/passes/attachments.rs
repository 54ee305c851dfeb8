//! Moves nodes under those that they are attached to.

use glam::{Quat, Vec3};
use resobridge_bridge::{ConvertError, PassContext, Phase, Rank, ScenePass, register_scene_pass};
use resobridge_scene::components::Attachment;
use resobridge_scene::{Diagnostic, Editor, Impact};

struct Attach;

register_scene_pass!(Attach, Rank::BuiltIn);

impl ScenePass for Attach {
    fn name(&self) -> &str {
        "attachments"
    }

    fn phase(&self) -> Phase {
        Phase::Main
    }

    fn run(&self, scene: &mut Editor<'_>, context: &mut PassContext<'_>) -> Result<(), ConvertError> {
        for node in scene.nodes_with::<Attachment>() {
            let Some(attachment) = scene[node].take::<Attachment>().pop() else { continue };
            let Some(parent) = attachment.parent else { continue };
            if let Err(cause) = scene.reparent(node, parent) {
                let warning = Diagnostic::warning("attachment-skipped", format!("it stays where it is: {cause}"));
                context.report(warning.impact(Impact::Behaviour).about(scene.path(node)));
                continue;
            }
            let pose = &mut scene[node].transform;
            pose.position = if attachment.snaps_position { Vec3::ZERO } else { pose.position };
            pose.rotation = if attachment.snaps_rotation { Quat::IDENTITY } else { pose.rotation };
            pose.scale = if attachment.snaps_scale { Vec3::ONE } else { pose.scale };
        }
        Ok(())
    }
}
