//! How a name that a user typed picks among a scene's clips and material variants.

use crate::animation::Animation;

fn loosely(name: &str) -> String {
    name.trim().to_lowercase()
}

/// The place of `wanted` among the names of material variants. An exact name wins over one in another letter case.
pub fn find_variant(names: &[String], wanted: &str) -> Option<usize> {
    let in_any_case = || names.iter().position(|name| loosely(name) == loosely(wanted));
    names.iter().position(|name| name == wanted).or_else(in_any_case)
}

impl Animation {
    /// The places of the clips that `wanted` stands for, or `None` if it names nothing.
    ///
    /// An exact name wins. Next come `all` and `none`, then a name in any letter case, with or without the `Armature|`
    /// or `Armature::` that exporters put before it.
    pub fn find(&self, wanted: &str) -> Option<Vec<usize>> {
        let matching = |matches: &dyn Fn(&str) -> bool| {
            let found = (0..self.clips.len()).filter(|&index| matches(&self.clips[index].name));
            Some(found.collect::<Vec<usize>>()).filter(|found| !found.is_empty())
        };
        let loose = loosely(wanted);
        let is_loosely = |name: &str| loosely(name) == loose;
        matching(&|name| name == wanted).or_else(|| match loose.as_str() {
            "all" => Some((0..self.clips.len()).collect()),
            "none" => Some(Vec::new()),
            _ => matching(&is_loosely)
                .or_else(|| matching(&|name| name.rsplit(['|', ':']).next().is_some_and(is_loosely))),
        })
    }
}
