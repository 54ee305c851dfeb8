//! The evidence that two nodes are one, from the strongest to the weakest.

use super::looks::Looks;

/// Rounding aside, a node that was only regrouped is exactly where it was.
const SAME_PLACE_METRES: f32 = 0.01;

/// A look-alike that is further away than this is another object, unless its name says otherwise.
const NEARBY_METRES: f32 = 10.0;

/// The hashes that must be equal. `None` keeps a node out.
pub(super) type Key = Option<[u64; 3]>;

#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub key: fn(&Looks) -> Key,
    pub choice: Choice,
    pub records: Records,
}

/// How to choose among nodes whose keys are equal.
#[derive(Clone, Copy)]
pub(super) enum Choice {
    /// The first goes with the first, and so on.
    InOrder,
    /// Only if there is one on each side.
    Unique,
    /// By their places in the scene, up to this many metres apart.
    Nearest(f32),
}

/// Which records a rule is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Records {
    /// Those that the source had at the last sync.
    Live,
    /// Those that it dropped earlier.
    Left,
    /// Those that it dropped earlier, and whose parent is forgotten.
    Orphaned,
}

impl Rule {
    const fn new(choice: Choice, key: fn(&Looks) -> Key) -> Self {
        Self { key, choice, records: Records::Live }
    }

    const fn choosing(self, choice: Choice) -> Self {
        Self { choice, ..self }
    }

    const fn returning(self) -> Self {
        Self { records: Records::Left, ..self }
    }
}

/// Having no name, or no content, is no likeness.
fn given(evidence: u64, key: [u64; 3]) -> Key {
    (evidence != 0).then_some(key)
}

pub(super) const UNCHANGED: Rule = Rule::new(Choice::InOrder, |n| Some([n.name, n.pose, n.exact]));
const ONLY_OF_ITS_NAME: Rule = Rule::new(Choice::Unique, |n| given(n.name, [n.name, 0, 0]));
const REARRANGED_INSIDE: Rule = Rule::new(Choice::InOrder, |n| given(n.exact, [n.name, n.pose, n.deep]));
const REPARENTED: Rule = Rule::new(Choice::Unique, |n| given(n.name | n.exact, [n.name, n.pose, n.exact]));
const REGROUPED: Rule = Rule::new(Choice::Nearest(SAME_PLACE_METRES), |n| given(n.name | n.deep, [n.name, n.deep, 0]));
const MOVED: Rule = Rule::new(Choice::InOrder, |n| given(n.exact, [n.name, n.exact, 0]));
const MOVED_AND_REARRANGED: Rule = Rule::new(Choice::InOrder, |n| given(n.deep, [n.name, n.deep, 0]));
const RENAMED: Rule = Rule::new(Choice::InOrder, |n| given(n.exact, [n.pose, n.exact, 0]));
const EDITED_BELOW: Rule = Rule::new(Choice::InOrder, |n| Some([n.name, n.pose, n.own]));
const EDITED_IN_PLACE: Rule = Rule::new(Choice::InOrder, |n| Some([n.name, n.pose, 0]));
const MOVED_AND_EDITED_BELOW: Rule = Rule::new(Choice::InOrder, |n| Some([n.name, n.own, 0]));
const MOVED_AND_EDITED: Rule = Rule::new(Choice::InOrder, |n| Some([n.name, 0, 0]));
const RENAMED_AND_EDITED_BELOW: Rule = Rule::new(Choice::Unique, |n| Some([n.pose, n.own, 0]));
const RENAMED_AND_MOVED: Rule = Rule::new(Choice::Nearest(NEARBY_METRES), |n| given(n.deep, [n.deep, 0, 0]));
const RENAMED_AND_REGROUPED: Rule =
    Rule::new(Choice::Nearest(SAME_PLACE_METRES), |n| (n.deep != 0 || n.is_offset).then_some([n.deep, 0, 0]));
const RENAMED_AND_REPARENTED: Rule = Rule::new(Choice::Unique, |n| n.is_offset.then_some([n.pose, n.exact, 0]));
const NAMED_AND_IN_PLACE: Rule = Rule::new(Choice::Unique, |n| given(n.name, [n.name, n.pose, 0]));

/// Tried on the children of a node as soon as it is paired.
pub(super) const AMONG_SIBLINGS: &[Rule] = &[UNCHANGED, UNCHANGED.returning(), ONLY_OF_ITS_NAME, REARRANGED_INSIDE];

pub(super) const ANYWHERE: &[Rule] = &[REGROUPED, REPARENTED, REPARENTED.returning(), ONLY_OF_ITS_NAME];

pub(super) const AMONG_SIBLINGS_BY_CONTENT: &[Rule] =
    &[MOVED.choosing(Choice::Nearest(NEARBY_METRES)), MOVED, MOVED_AND_REARRANGED, RENAMED];

pub(super) const ANYWHERE_BY_CONTENT: &[Rule] = &[MOVED.choosing(Choice::Unique), RENAMED_AND_REGROUPED];

pub(super) const AMONG_SIBLINGS_AT_LAST: &[Rule] = &[
    EDITED_BELOW,
    EDITED_IN_PLACE,
    MOVED_AND_EDITED_BELOW,
    MOVED_AND_EDITED,
    EDITED_IN_PLACE.returning(),
    MOVED_AND_REARRANGED.returning(),
    ONLY_OF_ITS_NAME.returning(),
    RENAMED_AND_EDITED_BELOW,
    RENAMED_AND_MOVED,
];

pub(super) const ANYWHERE_AT_LAST: &[Rule] = &[
    REPARENTED.choosing(Choice::InOrder),
    MOVED_AND_REARRANGED.choosing(Choice::Nearest(NEARBY_METRES)),
    // Its namesakes may have been paired since the first try.
    ONLY_OF_ITS_NAME,
    NAMED_AND_IN_PLACE.returning(),
    MOVED_AND_REARRANGED.choosing(Choice::Unique).returning(),
    Rule { records: Records::Orphaned, ..ONLY_OF_ITS_NAME },
    RENAMED_AND_REPARENTED,
    RENAMED_AND_MOVED,
];
