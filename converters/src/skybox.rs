//! A skybox becomes a `Skybox`, under the key `skybox`, that is made the world's sky once. It is opt-in.

use resobridge_bindings::engine;
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, Effect, Rank, Stage, Surface, register_component_converter,
};
use resobridge_scene::components::Skybox;
use resobridge_scene::{Diagnostic, NodeId, SourceComponent};

pub const SKYBOX_KEY: &str = "skybox";

struct SkyboxConverter;

register_component_converter!(SkyboxConverter, Rank::BuiltIn);

impl ComponentConverter for SkyboxConverter {
    type Source = Skybox;

    fn name(&self) -> &str {
        "skybox"
    }

    /// The material may refer to the sun.
    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn convert(&self, source: &Skybox, context: &mut Context<'_>) -> Result<(), ConvertError> {
        if changes_the_world::<Skybox>("sky", context) {
            let material = context.material(&source.material, Surface::default()).handle;
            let skybox = context.add(SKYBOX_KEY, engine::Skybox::new().material(&material));
            let call = Effect::call(engine::Skybox::call_set_active(&skybox));
            context.once("skybox/activate", call.if_refused("press Set Active on the Skybox in the inspector"));
        }
        Ok(())
    }
}

/// A world has one sky and one ambient light, so the first active node with a `T` provides it.
pub fn provider_of<T: SourceComponent>(context: &mut Context<'_>) -> Option<NodeId> {
    let scene = context.scene();
    context.nodes_with::<T>().iter().copied().find(|&node| scene.ancestors(node).all(|id| scene[id].active))
}

/// Whether this node's `T` is to be used. If not, the user is told why.
pub fn changes_the_world<T: SourceComponent>(what: &str, context: &mut Context<'_>) -> bool {
    let reason = if provider_of::<T>(context) != Some(context.node_id()) {
        Diagnostic::note("environment-unused", format!("its {what} is left out: only the first active one is used"))
    } else if context.options().environment != Some(true) {
        let note = Diagnostic::note("environment-left-out", "what would change the whole world is left out");
        note.listing([what.to_owned()]).remedy("--environment sends it")
    } else {
        return true;
    };
    context.report(reason);
    false
}
