//! Which behaviour each type of component has.

use std::collections::BTreeSet;

use resobridge_bindings::schema;
use resobridge_schema::TypeRef;

use super::{Datum, Reader, buttons, drivers, faces, flux};
use crate::world::{ComponentView, Key, World};

/// A component in one of these does something by itself, even if it shows no drive.
const ACTING_CATEGORIES: [&str; 2] = ["Transform/Drivers", "Common UI/Button Interactions"];

/// Gives nothing to leave a driven member as it is, or an output at zero.
pub(super) type Output = fn(Reader<'_>) -> Option<Datum>;

pub(in crate::world) struct Kind {
    /// Without namespaces and generic arguments, except that UIX's types start with `UIX.`.
    pub(super) name: String,
    pub(super) role: Role,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    Driver(Output),
    /// Is given the drive or output that is asked for, since that may lie in a list.
    Face(Output),
    /// Moves its field towards a value as time passes.
    Easer(drivers::Ease),
    Receiver(buttons::Receive),
    Player,
    Tracker,
    Teleporter,
    Variable,
    FluxValue(Output),
    FluxAction {
        act: flux::Action,
        is_async: bool,
    },
    FluxEvent(flux::Event),
    FluxButton,
    /// Other behaviours read it.
    Passive,
    Unknown,
}

impl Role {
    pub fn is_listed(self) -> bool {
        matches!(
            self,
            Self::Easer(_) | Self::Player | Self::Teleporter | Self::Variable | Self::FluxEvent(_) | Self::FluxButton
        )
    }
}

impl Kind {
    pub fn of(type_ref: &TypeRef) -> Self {
        let (namespace, own) = type_ref.name().rsplit_once('.').unwrap_or_default();
        let own = own.replace(['<', ',', '>'], "");
        let name = if namespace.ends_with(".UIX") { format!("UIX.{own}") } else { own };
        let role = if is_flux(type_ref) { flux::role(&name, type_ref) } else { role(&name) };
        Self { name, role: role.unwrap_or(Role::Unknown) }
    }
}

fn role(name: &str) -> Option<Role> {
    match name {
        "AudioClipPlayer" | "VideoTextureProvider" => Some(Role::Player),
        "CharacterTeleporter" => Some(Role::Teleporter),
        "ColliderUserTracker" => Some(Role::Tracker),
        "DynamicValueVariable" | "DynamicField" => Some(Role::Variable),
        "PhysicalButton" | "UIX.Button" | "UIX.Canvas" | "ContextMenuSubmenu" => Some(Role::Passive),
        _ => (drivers::driver(name).map(Role::Driver))
            .or_else(|| faces::driver(name).map(Role::Face))
            .or_else(|| drivers::easer(name).map(Role::Easer))
            .or_else(|| buttons::receiver(name).map(Role::Receiver)),
    }
}

fn is_flux(type_ref: &TypeRef) -> bool {
    type_ref.name().contains(".ProtoFlux.")
}

impl World {
    pub(crate) fn unplayed(&self) -> Vec<String> {
        let drives = self.driven_members().into_iter().filter_map(|member| self.driver_of(member));
        let driving: BTreeSet<Key> =
            drives.filter_map(|drive| Some(self.target_view(drive)?.component()?.key)).collect();
        let is_unplayed = |component: &ComponentView<'_>| {
            let facts = self.at(component.key).facts;
            let category = || schema().get(facts.type_ref.name()).map_or("", |definition| &definition.category);
            matches!(facts.kind().role, Role::Unknown)
                && (is_flux(&facts.type_ref)
                    || driving.contains(&component.key)
                    || ACTING_CATEGORIES.contains(&category()))
        };
        let components = self.root().walk().flat_map(|slot| slot.components());
        let unknown = components.filter(is_unplayed).map(|component| component.type_name().to_owned());
        let endless = self.session.tasks.endless().filter(|event| self.is_alive(*event));
        let endless = endless.map(|event| format!("{} (its impulse never ends)", self.at(event).facts.short));
        unknown.chain(endless).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
