//! The wearer's voice moves the mouth.

use std::collections::BTreeMap;

use resobridge_bindings::Binding;
use resobridge_bindings::engine::{
    self, AvatarVoiceSourceAssigner, DirectVisemeDriver, DynamicVisemeDriver, DynamicVisemeDriverTargetDriver,
    DynamicVisemeDriverVisemeSource, VisemeAnalyzer,
};
use resobridge_bridge::Context;
use resobridge_scene::Diagnostic;
use resobridge_scene::avatar::{Avatar, Viseme};

use super::shapes::{Face, by_shape};

const DRIVER_KEY: &str = "avatar/visemes";

/// In the order of [`Viseme::ALL`]. `DirectVisemeDriver` has a member of the same name for each.
pub const ENGINE_VISEMES: [engine::Viseme; 15] = {
    use engine::Viseme::*;
    [Silence, Pp, Ff, Th, Dd, Kk, Ch, Ss, Nn, Rr, Aa, E, Ih, Oh, Ou]
};

pub fn declare(avatar: &Avatar, face: &mut Face, context: &mut Context<'_>) {
    let poses = Viseme::ALL.iter().enumerate().filter_map(|(index, viseme)| Some((index, avatar.visemes.get(viseme)?)));
    let take = |(id, weights)| Some((face.take(id, "speech", context)?.field, weights));
    let shapes: Vec<(_, BTreeMap<usize, f32>)> = by_shape(poses).into_iter().filter_map(take).collect();
    if shapes.is_empty() {
        let finding =
            Diagnostic::note("no-lip-sync", "the avatar has no lip sync, as no blendshape is assigned to a sound");
        context.report(finding.remedy("assign its visemes in your editor"));
        return;
    }
    let analyzer = context.add_to(&face.slot, "avatar/voice", VisemeAnalyzer::new());
    let assigner = AvatarVoiceSourceAssigner::new().target_reference(analyzer.member(VisemeAnalyzer::SOURCE));
    context.add_to(&face.slot, "avatar/voice/assigner", assigner);

    // The direct driver is the one that users know, but it has one full shape for each sound.
    let is_one_to_one = avatar.visemes.values().all(|shapes| shapes.len() <= 1)
        && shapes.iter().all(|(_, weights)| weights.values().eq([&1.0]));
    if is_one_to_one {
        let mut driver = Binding::from(DirectVisemeDriver::new().source(&analyzer));
        for (field, weights) in &shapes {
            weights.keys().for_each(|&index| driver.insert(ENGINE_VISEMES[index].name(), field));
        }
        face.add_driver(DRIVER_KEY, driver, context);
    } else {
        let source = |(&index, &weight): (&usize, &f32)| {
            DynamicVisemeDriverVisemeSource::new().viseme(ENGINE_VISEMES[index]).influence(weight)
        };
        let targets = shapes.iter().map(|(field, weights)| {
            DynamicVisemeDriverTargetDriver::new().target(field).sources(weights.iter().map(source))
        });
        face.add_driver(DRIVER_KEY, DynamicVisemeDriver::new().source(&analyzer).drivers(targets), context);
    }
}
