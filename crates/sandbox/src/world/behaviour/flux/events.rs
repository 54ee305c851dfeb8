//! The nodes that start impulses by themselves. Each watches a value for each user, and fires on some change to it.

use crate::world::World;
use crate::world::behaviour::{Datum, HOST, Reader, Role, UserId};

/// Gives nothing if the node is not for this user.
pub(in crate::world::behaviour) type Event = fn(Reader<'_>) -> Option<Watch>;

pub(in crate::world::behaviour) struct Watch {
    value: Datum,
    edge: Edge,
    impulse: &'static str,
}

#[derive(Clone, Copy)]
enum Edge {
    /// The first time that it is looked at. The others never fire then.
    First,
    Change,
    To(bool),
}

pub(super) fn node(name: &str) -> Option<Event> {
    Some(match name {
        "OnStart" => |n| {
            watch(Datum::Null, Edge::First, "Trigger").filter(|_| n.frame.user == HOST || !n.take::<bool>("OnlyHost"))
        },
        "LocalUpdate" => |n| watch(n.frame.world.session.updates.into(), Edge::Change, "OnUpdate"),
        "Update" => |n| updating(n, n.frame.world.session.updates),
        "SecondsTimer" => |n| updating(n, (n.frame.seconds / n.amount("Interval")) as i64),
        "FireOnTrue" => |n| for_user(n, "Condition", Edge::To(true)),
        "FireOnFalse" => |n| for_user(n, "Condition", Edge::To(false)),
        "FireOnValueChange" | "FireOnObjectValueChange" => |n| for_user(n, "Value", Edge::Change),
        "FireOnLocalTrue" => |n| watch(n.input("Condition"), Edge::To(true), "OnChange"),
        "FireOnLocalFalse" => |n| watch(n.input("Condition"), Edge::To(false), "OnChange"),
        "FireOnLocalValueChange" | "FireOnLocalObjectChange" => |n| watch(n.input("Value"), Edge::Change, "OnChange"),
        _ => return None,
    })
}

fn watch(value: Datum, edge: Edge, impulse: &'static str) -> Option<Watch> {
    Some(Watch { value, edge, impulse })
}

/// A client cannot refer to a user, so `UpdatingUser` is null, which stands for the host.
fn updating(node: Reader<'_>, count: i64) -> Option<Watch> {
    let is_updating = node.frame.user == HOST && !node.global("SkipIfNull").get::<bool>();
    watch(count.into(), Edge::Change, "OnUpdate").filter(|_| is_updating)
}

/// Whom it fires for when no user is given is unknown, so here it does for all.
fn for_user(node: Reader<'_>, input: &str, edge: Edge) -> Option<Watch> {
    let chosen = node.input("OnlyForUser");
    watch(node.input(input), edge, "OnChanged").filter(|_| chosen.is_null() || chosen == Datum::User(node.frame.user))
}

impl World {
    pub(in crate::world::behaviour) fn fire_events(&mut self, user: UserId) {
        let watches: Vec<_> = self.ask(user, |frame| {
            let events = frame.listed(|role| matches!(role, Role::FluxEvent(_)));
            let watches = events.filter_map(|node| match node.role() {
                Role::FluxEvent(event) => Some((node.key, event(node)?)),
                _ => None,
            });
            watches.collect()
        });
        for (node, Watch { value, edge, impulse }) in watches {
            let before = self.user_mut(user).watched.insert(node, value.clone());
            // A value that stays NaN has not changed.
            let has_changed =
                before.as_ref().is_some_and(|old| *old != value && format!("{old:?}") != format!("{value:?}"));
            let fires = match edge {
                Edge::First => before.is_none(),
                Edge::Change => has_changed,
                Edge::To(wanted) => has_changed && value.get::<bool>() == wanted,
            };
            if fires {
                self.fire(user, node, impulse);
            }
        }
    }
}
