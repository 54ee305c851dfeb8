//! Brings an expansion up to date after a save of some prefabs, as long as only values have changed in them.

use foldhash::HashSet;

use super::expand::Expander;
use super::{Expanded, Object, ObjectId, Scope, Sources, Span};
use crate::assets::{AssetFile, Assets};
use crate::format::FileKey;

/// The fields that say nothing of what belongs where.
const GAME_OBJECT_VALUES: [&str; 2] = ["m_Name", "m_IsActive"];
const TRANSFORM_VALUES: [&str; 4] = ["m_LocalPosition", "m_LocalRotation", "m_LocalScale", "m_LocalEulerAnglesHint"];
/// Those that do, in any other component.
const COMPONENT_TIES: [&str; 2] = ["m_GameObject", "m_Script"];

/// Expands anew each of `file`'s instances that has a part from one of the `saved` files. Also gives the objects that
/// differ. `None` if it takes a new expansion, or there is something to report.
pub(crate) fn refresh(
    expanded: Expanded,
    (file, sources): (&AssetFile, &Sources),
    saved: &HashSet<FileKey>,
    assets: &mut Assets,
) -> Option<(Expanded, HashSet<ObjectId>)> {
    let is_stale = |span: &&Span| expanded.scopes[span.scopes.clone()].iter().any(|own| saved.contains(&own.file));
    let stale: Vec<Span> = expanded.spans.iter().filter(is_stale).cloned().collect();
    let (mut expander, mut changed) = (Expander::new(expanded, sources, assets), HashSet::default());
    for old in stale {
        let (_, new) = expander.expand_instance(file, 0, old.document).ok()?;
        let out = &mut expander.out;
        let (objects, scopes) = (out.objects.split_off(new.objects.start), out.scopes.split_off(new.scopes.start));
        let shift =
            Shift { objects: new.objects.start - old.objects.start, scopes: new.scopes.start - old.scopes.start };
        let fits = old.is_quiet
            && new.is_quiet
            && (objects.len(), scopes.len()) == (old.objects.len(), old.scopes.len())
            && scopes.iter().zip(&out.scopes[old.scopes]).all(|(new, old)| shift.gives_scope(old, new));
        fits.then_some(())?;
        for (id, object) in old.objects.zip(objects) {
            let earlier = &mut out.objects[id];
            // The outermost file says where the root is added.
            (shift.gives_object(earlier, &object) && (id == old.root || earlier.addition == object.addition))
                .then_some(())?;
            if earlier.fields != object.fields {
                differ_only_in_values(earlier, &object).then_some(())?;
                earlier.fields = object.fields;
                changed.insert(id);
            }
        }
    }
    Some((expander.out, changed))
}

/// How much further back a new expansion of an instance lies than the old one.
struct Shift {
    objects: usize,
    scopes: usize,
}

impl Shift {
    fn gives_scope(&self, old: &Scope, new: &Scope) -> bool {
        let Scope { file, parent, path, ids, gone, has_gaps } = old;
        (file, path, gone, has_gaps, ids.len()) == (&new.file, &new.path, &new.gone, &new.has_gaps, new.ids.len())
            && parent.map(|parent| if parent == 0 { 0 } else { parent + self.scopes }) == new.parent
            && ids.iter().all(|(id, object)| new.ids.get(id) == Some(&(object + self.objects)))
    }

    fn gives_object(&self, old: &Object, new: &Object) -> bool {
        let Object { class, fields: _, removed, incomplete, unreliable, addition: _, id, scope, root_of } = old;
        (class, removed, incomplete, unreliable, id)
            == (&new.class, &new.removed, &new.incomplete, &new.unreliable, &new.id)
            && (scope + self.scopes, root_of.map(|scope| scope + self.scopes)) == (new.scope, new.root_of)
    }
}

fn differ_only_in_values(old: &Object, new: &Object) -> bool {
    let is_value = |name: &str| match old.class.as_str() {
        "GameObject" => GAME_OBJECT_VALUES.contains(&name),
        "Transform" => TRANSFORM_VALUES.contains(&name),
        "RectTransform" | "SceneRoots" => false,
        _ => !COMPONENT_TIES.contains(&name),
    };
    let [old, new] = [old, new].map(|object| object.fields.fields().iter().filter(|(name, _)| !is_value(name)));
    old.eq(new)
}
