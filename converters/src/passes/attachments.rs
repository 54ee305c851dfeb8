//! Moves nodes under those that they are attached to.

use std::collections::BTreeSet;

use glam::{Quat, Vec3};
use resobridge_bridge::{ConvertError, PassContext, Phase, Rank, ScenePass, register_scene_pass};
use resobridge_scene::avatar::SpringChain;
use resobridge_scene::components::Attachment;
use resobridge_scene::{Diagnostic, Editor, Impact, NodeId};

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
        for top in scene.nodes_with::<Attachment>() {
            let Some(attachment) = scene[top].take::<Attachment>().pop() else { continue };
            let Some(parent) = attachment.parent else { continue };
            let (mut pairs, path) = (vec![(top, parent)], scene.path(top));
            let mut warn = |message: String, remedy: &str| {
                let warning = Diagnostic::warning("attachment-skipped", message).impact(Impact::Behaviour);
                context.report(warning.about(&path).remedy(remedy));
            };
            if let Some(affixes) = &attachment.affixes {
                add_namesakes(&mut pairs, affixes, scene);
                if pairs.len() == 1 && scene.children(top).next().is_some() {
                    let message = format!("none of its bones has a namesake right below {:?}", scene.path(parent));
                    warn(message, "merge the nodes that match, or give a `prefix` or a `suffix`");
                }
            }
            if let Err(cause) = pairs.into_iter().try_for_each(|pair| attach(pair, &attachment, scene)) {
                warn(format!("it stays where it is: {cause}"), "attach it to a node that is not below it");
            }
        }
        Ok(())
    }
}

/// Parents come first. A bone that swings stays with the one above it.
fn add_namesakes(pairs: &mut Vec<(NodeId, NodeId)>, [prefix, suffix]: &[String; 2], scene: &Editor<'_>) {
    let chains = scene.nodes_with::<SpringChain>().into_iter().flat_map(|id| scene[id].components_of::<SpringChain>());
    let swinging: BTreeSet<NodeId> =
        chains.flat_map(|chain| chain.joints.iter().skip(1)).map(|joint| joint.node).collect();
    let mut next = 0;
    while let Some(&(node, partner)) = pairs.get(next) {
        for child in scene.children(node).filter(|child| !swinging.contains(child)) {
            let bare = scene[child].name.strip_prefix(prefix).and_then(|name| name.strip_suffix(suffix));
            let namesake = scene.children(partner).find(|own| *own != child && Some(&*scene[*own].name) == bare);
            pairs.extend(namesake.map(|namesake| (child, namesake)));
        }
        next += 1;
    }
}

fn attach((node, parent): (NodeId, NodeId), how: &Attachment, scene: &mut Editor<'_>) -> Result<(), String> {
    scene.reparent(node, parent).map_err(|cause| cause.to_string())?;
    let pose = &mut scene[node].transform;
    pose.position = if how.snaps_position { Vec3::ZERO } else { pose.position };
    pose.rotation = if how.snaps_rotation { Quat::IDENTITY } else { pose.rotation };
    pose.scale = if how.snaps_scale { Vec3::ONE } else { pose.scale };
    Ok(())
}
