//! Imitates what `CreateBipedAvatar` is known to do to a model. It adds no inverse kinematics.
//!
//! The avatar is the nearest object root at or above the rig. It loses every `ObjectRoot` and `Grabbable`, and gets new
//! ones. Everything in it moves under a `CenteredRoot`, eye bones move under pivots, and face drivers are
//! guessed from blendshape names. A guess takes its field even from another drive.

use glam::Vec3;
use resobridge_bindings::EngineType;
use resobridge_bindings::engine::{
    AvatarRoot, DirectVisemeDriver, EyeLinearDriver, EyeManager, EyeRotationDriver, Grabbable, ObjectRoot,
    SimpleAvatarProtection, VisemeAnalyzer,
};
use resobridge_link::{Component, Content, Field, Member, Members, Operation, ReplyBody, Slot, Value};

use crate::error::{Error, Result};
use crate::{Asset, ComponentView, Sandbox, SlotView, World};

/// Each member of `DirectVisemeDriver`, and the last words of the names that it is guessed from.
const VISEME_WORDS: [(&str, [&str; 2]); 6] = [
    ("aa", ["aa", "a"]),
    ("E", ["ee", "e"]),
    ("ih", ["ih", "i"]),
    ("oh", ["oh", "o"]),
    ("ou", ["ou", "u"]),
    ("RR", ["rr", "r"]),
];
const EYE_SWING_DEGREES: f32 = 15.0;

impl Sandbox {
    /// Fails every call of `CreateBipedAvatar`, until [`clear_faults`](Self::clear_faults).
    #[doc(hidden)]
    pub fn refuse_avatar_setup(&self) {
        self.fail_writes_of_type("AvatarCreator");
    }

    /// Answers calls of `CreateBipedAvatar`, but does nothing until [`finish_avatar_setup`](Self::finish_avatar_setup).
    #[doc(hidden)]
    pub fn hold_avatar_setup(&self) {
        self.shared.lock().world.avatar_setup = false;
    }

    /// Acts on the last call.
    #[doc(hidden)]
    pub fn finish_avatar_setup(&self) -> Result<()> {
        self.edit(|world| {
            world.avatar_setup = true;
            world.imitate_avatar_setup()
        })
    }
}

/// What the set-up needs to know, by ID.
struct Model {
    root: String,
    children: Vec<String>,
    object_roots: Vec<String>,
    head: String,
    eyes: Vec<Eye>,
    /// Each blendshape's name in lower case, and its weight.
    shapes: Vec<(String, String)>,
    sets_up_eyes: bool,
    sets_up_protection: bool,
}

struct Eye {
    side: &'static str,
    bone: String,
    parent: String,
    position: Vec3,
}

impl Model {
    /// `None` for a rig without a head.
    fn of_last_call(world: &World) -> Option<Self> {
        let call = world.calls().pop()?;
        let rig = call.target("biped")?.component()?;
        let bone = |name: &str| Some(rig.member("Bones")?.member(name)?.target()?.slot());
        let eye = |side| {
            let bone = bone(&format!("{side}Eye"))?;
            Some(Eye { side, bone: bone.id(), parent: bone.parent()?.id(), position: bone.position() })
        };
        let is_on = |argument| call.value(argument) == Some(&Value::from(true));
        let root = rig.slot().ancestors().find(|slot| object_roots_on(*slot).next().is_some()).unwrap_or(rig.slot());
        Some(Self {
            root: root.id(),
            object_roots: root.walk().flat_map(object_roots_on).collect(),
            children: root.children().into_iter().map(SlotView::id).collect(),
            head: bone("Head")?.id(),
            eyes: ["Left", "Right"].into_iter().filter_map(eye).collect(),
            shapes: root.walk().filter_map(shapes_on).flatten().collect(),
            sets_up_eyes: is_on("setupEyes"),
            sets_up_protection: is_on("setupProtection"),
        })
    }

    fn shape(&self, fits: impl Fn(&str) -> bool) -> Option<&str> {
        self.shapes.iter().find(|(name, _)| fits(name)).map(|(_, weight)| weight.as_str())
    }
}

fn object_roots_on(slot: SlotView<'_>) -> impl Iterator<Item = String> {
    slot.components().into_iter().filter(|own| own.is("ObjectRoot") || own.is("Grabbable")).map(ComponentView::id)
}

fn shapes_on(slot: SlotView<'_>) -> Option<Vec<(String, String)>> {
    let renderer = slot.component("SkinnedMeshRenderer")?;
    let Asset::Mesh(mesh) = renderer.target("Mesh")?.component()?.asset()? else { return None };
    let weights = renderer.member("BlendShapeWeights")?.elements();
    mesh.layout()
        .blendshapes
        .iter()
        .zip(weights)
        .map(|(shape, weight)| Some((shape.name.to_lowercase(), weight.id()?)))
        .collect()
}

impl World {
    /// Acts on the last call.
    pub(crate) fn imitate_avatar_setup(&mut self) -> Result<()> {
        let Some(model) = Model::of_last_call(self) else { return Ok(()) };
        for component_id in model.object_roots.iter().cloned() {
            self.apply(&Operation::RemoveComponent { component_id })?;
        }
        let centered = self.new_slot(&model.root, "CenteredRoot", Vec3::ZERO)?;
        for child in &model.children {
            self.move_slot(child, &centered, None)?;
        }
        self.new_component::<AvatarRoot>(&model.root, [])?;
        self.new_component::<Grabbable>(&model.root, [])?;
        self.new_component::<ObjectRoot>(&model.root, [])?;
        if model.sets_up_protection {
            self.new_component::<SimpleAvatarProtection>(&model.root, [])?;
        }
        self.guess_visemes(&model)?;
        if model.sets_up_eyes { self.set_up_eyes(&model) } else { Ok(()) }
    }

    fn guess_visemes(&mut self, model: &Model) -> Result<()> {
        let mut members = vec![("Source", reference(&self.new_component::<VisemeAnalyzer>(&model.head, [])?))];
        for (member, words) in VISEME_WORDS {
            let fits = |name: &str| name.rsplit(['_', '.', ' ']).next().is_some_and(|word| words.contains(&word));
            members.extend(model.shape(fits).map(|weight| (member, self.seize(weight))));
        }
        self.new_component::<DirectVisemeDriver>(&model.head, members).map(drop)
    }

    fn set_up_eyes(&mut self, model: &Model) -> Result<()> {
        let slot = self.new_slot(&model.head, "Eye Manager", Vec3::ZERO)?;
        let manager = ("EyeManager", reference(&self.new_component::<EyeManager>(&slot, [])?));
        let mut turned = Vec::new();
        for eye in &model.eyes {
            let pivot = self.new_slot(&eye.parent, &format!("{} Eye Pivot", eye.side), eye.position)?;
            self.move_slot(&eye.bone, &pivot, Some(Vec3::ZERO))?;
            turned.push(object([("Side", Field::Enum(eye.side.into()).into()), ("Root", reference(&pivot))]));
        }
        if !turned.is_empty() {
            let (swing, eyes) = (("MaxSwing", EYE_SWING_DEGREES.into()), ("Eyes", Content::List(turned).into()));
            self.new_component::<EyeRotationDriver>(&slot, [manager.clone(), swing, eyes])?;
        }
        let blink = model.shape(|name| name.contains("blink") && !name.ends_with('r'));
        let eyes = blink.map(|weight| object([("OpenCloseTarget", self.seize(weight))]));
        let eyes = ("Eyes", Content::List(Vec::from_iter(eyes)).into());
        self.new_component::<EyeLinearDriver>(&slot, [manager, eyes]).map(drop)
    }

    fn seize(&mut self, field: &str) -> Member {
        self.release_drive_of(field);
        reference(field)
    }

    fn new_slot(&mut self, parent: &str, name: &str, position: Vec3) -> Result<String> {
        let mut data = Slot::default();
        data.parent = Some(Some(parent.to_owned()).into());
        data.name = Some(Some(name.to_owned()).into());
        data.position = Some(position.into());
        self.add(&Operation::AddSlot { data })
    }

    fn move_slot(&mut self, slot: &str, parent: &str, position: Option<Vec3>) -> Result<()> {
        let mut data = Slot::new(slot);
        data.parent = Some(Some(parent.to_owned()).into());
        data.position = position.map(Into::into);
        self.apply(&Operation::UpdateSlot { data }).map(drop)
    }

    fn new_component<T: EngineType>(
        &mut self,
        slot: &str,
        members: impl IntoIterator<Item = (&'static str, Member)>,
    ) -> Result<String> {
        let mut data = Component::new("", T::type_name(), named(members));
        data.id = None;
        self.add(&Operation::AddComponent { container_slot_id: slot.to_owned(), data })
    }

    fn add(&mut self, operation: &Operation) -> Result<String> {
        match self.apply(operation)? {
            ReplyBody::NewEntityId { entity_id } => Ok(entity_id),
            _ => Err(Error::violation("the avatar's set-up could not add to it")),
        }
    }
}

fn named(members: impl IntoIterator<Item = (&'static str, Member)>) -> Members {
    members.into_iter().map(|(name, member)| (name.into(), member)).collect()
}

fn object(members: impl IntoIterator<Item = (&'static str, Member)>) -> Member {
    Content::SyncObject(named(members)).into()
}

fn reference(id: &str) -> Member {
    Content::Reference(Some(id.to_owned())).into()
}
