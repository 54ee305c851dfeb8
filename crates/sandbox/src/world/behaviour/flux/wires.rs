//! How a node reaches its inputs, its globals and the world.

use resobridge_link::Value;

use crate::world::behaviour::{Datum, Pose, Reader, numbers};
use crate::world::facts::zero;
use crate::world::{Facts, Form};

impl<'a> Reader<'a> {
    /// Zero or null if it is unwired, or wired to a node that does not run.
    pub fn input(self, name: &str) -> Datum {
        let Some(member) = self.frame.world.member_view(self.key, name) else { return Datum::Null };
        member.key.map_or_else(|| unwired(member.facts), |key| self.frame.at(key).carried())
    }

    pub fn inputs(self, list: &str) -> Vec<Datum> {
        self.list(list).into_iter().map(Self::carried).collect()
    }

    pub fn take<T: for<'v> TryFrom<&'v Value> + Default>(self, name: &str) -> T {
        self.input(name).get()
    }

    /// An input that is a number of any type.
    pub fn amount(self, name: &str) -> f64 {
        numbers::vector(&self.input(name)).map_or(0.0, |parts| parts.x)
    }

    /// An input that is a slot, a component or a member.
    pub fn object(self, name: &str) -> Option<Self> {
        Some(self.frame.at(self.input(name).element()?))
    }

    pub fn global(self, name: &str) -> Datum {
        match self.target(name) {
            Some(proxy) if proxy.type_name() == "GlobalReference" => proxy.datum("Reference"),
            Some(proxy) => proxy.datum("Value"),
            None => Datum::Null,
        }
    }

    /// The member that a source node stands for.
    pub fn sourced(self) -> Option<Self> {
        Some(self.frame.at(self.global("Source").element()?))
    }

    /// The pose of the slot in `Instance`, by one of the ways to read a slot's. A user's slot has no parent.
    pub fn instance_pose(self, pose_of: fn(Self) -> Pose) -> Option<Pose> {
        match self.input("Instance") {
            Datum::Element(slot) => Some(pose_of(self.frame.at(slot))),
            Datum::UserSlot(user) => Some(self.frame.user_pose(user)),
            _ => None,
        }
    }

    /// What arrives at this input.
    fn carried(self) -> Datum {
        let carried = self.followed().and_then(|output| self.frame.worked_out(output.key));
        carried.unwrap_or_else(|| unwired(self.frame.world.at(self.key).facts))
    }
}

fn unwired(input: &Facts) -> Datum {
    let Form::Reference { target, .. } = &input.form else { return Datum::Null };
    target.arguments().first().and_then(zero).map_or(Datum::Null, Datum::Field)
}

/// A drive node acts through the proxy on its own slot.
pub(super) fn driven(proxy: Reader<'_>) -> Option<Datum> {
    let node = proxy.target("Node").filter(|node| node.slot().key == proxy.slot().key && node.runs())?;
    match node.type_name() {
        "ValueFieldDrive" | "ObjectFieldDrive" => Some(node.input("Value")),
        "ReferenceDrive" => Some(node.input("Target")),
        _ => None,
    }
}
