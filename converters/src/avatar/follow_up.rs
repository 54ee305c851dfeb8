//! Corrects what the engine's set-up guessed from blendshape names.
//!
//! Whether a guess loses to our drive or takes the field from it is unknown, so the guesses are released and ours are
//! then linked again.

use resobridge_bindings::engine::{
    AvatarEyeDataSourceAssigner, AvatarUserReferenceAssigner, AvatarUserReferenceAssignerMode, DirectVisemeDriver,
    DynamicVisemeDriver, DynamicVisemeDriverTargetDriver, EyeLinearDriver, EyeLinearDriverEye, EyeManager,
    EyeRotationDriver, Slot,
};
use resobridge_bindings::{Binding, Handle, Null, Target};
use resobridge_bridge::{FollowUp, Found};
use resobridge_link::Content;
use resobridge_scene::Diagnostic;

use super::eyes;
use super::visemes::ENGINE_VISEMES;

pub struct Correction {
    pub avatar: Handle<Slot>,
    pub view: Handle<Slot>,
    pub eyes: Handle<EyeLinearDriver>,
    pub drivers: Vec<(Handle<Binding>, Binding)>,
    /// The blendshapes that reactions change.
    pub reacting: Vec<Target>,
    /// If the source describes no face, guesses are better than nothing.
    pub has_shapes: bool,
    pub is_protected: bool,
    pub max_swing_degrees: Option<f32>,
}

impl Correction {
    pub fn apply(&self, world: &mut FollowUp) {
        world.report(
            Diagnostic::note("avatar-ready", "it is set up as an avatar").remedy("click it in the world to equip it"),
        );
        if self.is_protected {
            let note = Diagnostic::note("avatar-protected", "only the account that hosts the world can wear it");
            world.report(note.remedy("if that is not yours, sync again with --protection=false"));
        }
        if self.has_shapes || !self.reacting.is_empty() {
            self.release_guesses(world);
            self.reacting.iter().for_each(|shape| world.relink(shape));
            self.drivers.iter().for_each(|(driver, binding)| world.set(driver, binding.clone()));
        }
        if let Some(degrees) = self.max_swing_degrees {
            for driver in world.find::<EyeRotationDriver>(&self.avatar) {
                world.set(&driver.handle, EyeRotationDriver::new().max_swing(degrees));
            }
        }
        let found = world.find::<EyeManager>(&self.avatar).pop().map(|manager| manager.handle);
        if let Some(manager) = found.or_else(|| self.has_shapes.then(|| self.add_eye_manager(world))) {
            world.set(&self.eyes, EyeLinearDriver::new().eye_manager(manager));
        }
    }

    fn release_guesses(&self, world: &mut FollowUp) {
        for driver in world.find::<DirectVisemeDriver>(&self.avatar) {
            let mut released = Binding::from(DirectVisemeDriver::new().laugh(Null));
            ENGINE_VISEMES.iter().for_each(|viseme| released.insert(viseme.name(), Null));
            world.set(&driver.handle.cast_unchecked(), released);
        }
        for driver in world.find::<DynamicVisemeDriver>(&self.avatar) {
            let target = DynamicVisemeDriverTargetDriver::new().target(Null);
            let targets = vec![target; length(&driver, DynamicVisemeDriver::DRIVERS.name())];
            world.set(&driver.handle, DynamicVisemeDriver::new().drivers(targets));
        }
        for driver in world.find::<EyeLinearDriver>(&self.avatar) {
            let eyes = vec![eyes::release(EyeLinearDriverEye::new()); length(&driver, EyeLinearDriver::EYES.name())];
            world.set(&driver.handle, EyeLinearDriver::new().eyes(eyes));
        }
    }

    /// The engine may make none for a face without eye bones.
    fn add_eye_manager(&self, world: &mut FollowUp) -> Handle<EyeManager> {
        let manager = EyeManager::new().eye_reference(&self.view).simulate_on_host(true).ignore_local_user_head(true);
        let manager = world.add(&self.view, manager);
        let wearer = [manager.member(EyeManager::SIMULATING_USER)];
        world.add(
            &self.view,
            AvatarUserReferenceAssigner::new()
                .assign_mode(AvatarUserReferenceAssignerMode::Whitelist)
                .references(wearer),
        );
        let tracking = AvatarEyeDataSourceAssigner::new().target_reference(manager.member(EyeManager::EYE_DATA_SOURCE));
        world.add(&self.view, tracking);
        manager
    }
}

fn length<T>(component: &Found<T>, list: &str) -> usize {
    match component.members.get(list).map(|member| &member.content) {
        Some(Content::List(elements)) => elements.len(),
        _ => 0,
    }
}
