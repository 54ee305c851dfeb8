//! The bones of a humanoid.

/// The wearer's left or right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Side {
    Left,
    Right,
}

/// One finger of a hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Finger {
    Thumb,
    Index,
    Middle,
    Ring,
    Little,
}

/// One of a finger's three bones, counted from the palm. Formats disagree on their anatomical names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Segment {
    First,
    Second,
    Third,
}

/// A bone's role in a humanoid skeleton.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum HumanBone {
    Hips,
    Spine,
    Chest,
    UpperChest,
    Neck,
    Head,
    Jaw,
    Eye(Side),
    Shoulder(Side),
    UpperArm(Side),
    LowerArm(Side),
    Hand(Side),
    UpperLeg(Side),
    LowerLeg(Side),
    Foot(Side),
    Toes(Side),
    Finger(Side, Finger, Segment),
}

impl HumanBone {
    /// Reads a name such as `Hips`, `leftUpperArm` or `Left Index Proximal`, in any case and with any spacing.
    ///
    /// Every finger's bones are `Proximal`, `Intermediate` and `Distal`, the thumb's too.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.replace([' ', '_'], "").to_ascii_lowercase();
        let sided = |prefix, side| name.strip_prefix(prefix).map(|rest| (Some(side), rest));
        Some(match sided("left", Side::Left).or(sided("right", Side::Right)).unwrap_or((None, &name)) {
            (None, "hips") => Self::Hips,
            (None, "spine") => Self::Spine,
            (None, "chest") => Self::Chest,
            (None, "upperchest") => Self::UpperChest,
            (None, "neck") => Self::Neck,
            (None, "head") => Self::Head,
            (None, "jaw") => Self::Jaw,
            (None, _) => return None,
            (Some(side), "eye") => Self::Eye(side),
            (Some(side), "shoulder") => Self::Shoulder(side),
            (Some(side), "upperarm") => Self::UpperArm(side),
            (Some(side), "lowerarm") => Self::LowerArm(side),
            (Some(side), "hand") => Self::Hand(side),
            (Some(side), "upperleg") => Self::UpperLeg(side),
            (Some(side), "lowerleg") => Self::LowerLeg(side),
            (Some(side), "foot") => Self::Foot(side),
            (Some(side), "toes") => Self::Toes(side),
            (Some(side), part) => {
                use Finger::{Index, Little, Middle, Ring, Thumb};
                let fingers =
                    [("thumb", Thumb), ("index", Index), ("middle", Middle), ("ring", Ring), ("little", Little)];
                match fingers.into_iter().find_map(|(word, finger)| Some((finger, part.strip_prefix(word)?)))? {
                    (finger, "proximal") => Self::Finger(side, finger, Segment::First),
                    (finger, "intermediate") => Self::Finger(side, finger, Segment::Second),
                    (finger, "distal") => Self::Finger(side, finger, Segment::Third),
                    _ => return None,
                }
            }
        })
    }
}
