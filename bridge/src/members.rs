//! Working with members as the world reports them.

use resobridge_bindings::Step;
use resobridge_link::{Content, Field, Member, Members, Value};

/// The member at the end of `path`.
pub(crate) fn member_at<'a>(members: &'a Members, path: &[Step]) -> Option<&'a Member> {
    let [Step::Member(first), rest @ ..] = path else { return None };
    rest.iter().try_fold(members.get(first)?, |member, step| match (&member.content, step) {
        (Content::List(elements), Step::Element(index)) => elements.get(*index),
        (content, Step::Member(name)) => named_parts(content)?.get(name),
        _ => None,
    })
}

/// Like [`member_at`], to change it.
pub(crate) fn member_at_mut<'a>(members: &'a mut Members, path: &[Step]) -> Option<&'a mut Member> {
    let [Step::Member(first), rest @ ..] = path else { return None };
    rest.iter().try_fold(members.get_mut(first)?, |member, step| match (&mut member.content, step) {
        (Content::List(elements), Step::Element(index)) => elements.get_mut(*index),
        (Content::SyncObject(parts) | Content::Dictionary { elements: parts, .. }, Step::Member(name)) => {
            parts.get_mut(name)
        }
        _ => None,
    })
}

/// The members of a sync object, or the entries of a dictionary.
pub(crate) fn named_parts(content: &Content) -> Option<&Members> {
    match content {
        Content::SyncObject(parts) | Content::Dictionary { elements: parts, .. } => Some(parts),
        _ => None,
    }
}

/// Calls `visit` with `member` and every member inside it.
pub(crate) fn walk<'a>(member: &'a Member, visit: &mut impl FnMut(&'a Member)) {
    visit(member);
    match &member.content {
        Content::List(elements) => elements.iter().for_each(|element| walk(element, visit)),
        content => named_parts(content).into_iter().flat_map(Members::values).for_each(|part| walk(part, visit)),
    }
}

/// Calls `visit` with the target of every reference in `member` that has one.
pub(crate) fn for_each_reference<'a>(member: &'a Member, mut visit: impl FnMut(&'a str)) {
    walk(member, &mut |inner| {
        if let Content::Reference(Some(target)) = &inner.content {
            visit(target);
        }
    });
}

/// A member that was read, in a form that can be written: without IDs, hints, and parts that cannot be written safely.
/// `retarget` gets each reference with its target, and returns the target to write.
pub(crate) fn writable_with(member: &Member, retarget: &impl Fn(&Member, &str) -> Option<String>) -> Option<Member> {
    let parts = |parts: &Members| {
        parts.iter().filter_map(|(name, part)| Some((name.clone(), writable_with(part, retarget)?))).collect()
    };
    Some(Member::new(match &member.content {
        Content::Field(Field::Array(..)) => return None,
        Content::Field(field) => Content::Field(field.clone()),
        Content::Reference(target) => Content::Reference(target.as_deref().and_then(|id| retarget(member, id))),
        Content::List(elements) => {
            Content::List(elements.iter().map(|element| writable_with(element, retarget)).collect::<Option<_>>()?)
        }
        Content::SyncObject(members) => Content::SyncObject(parts(members)),
        Content::Dictionary { key_type, elements } => {
            Content::Dictionary { key_type: key_type.clone(), elements: parts(elements) }
        }
        _ => return None,
    }))
}

/// See [`writable_with`].
pub(crate) fn writable(member: &Member) -> Option<Member> {
    writable_with(member, &|_, target| Some(target.to_owned()))
}

/// Whether writing `wanted` over `live` would change nothing.
pub(crate) fn is_in_place(wanted: &Member, live: &Member) -> bool {
    match (&wanted.content, &live.content) {
        (Content::Field(wanted), Content::Field(live)) => fields_agree(wanted, live),
        (Content::Reference(wanted), Content::Reference(live)) => wanted == live,
        (Content::List(wanted), Content::List(live)) => {
            wanted.len() == live.len() && wanted.iter().zip(live).all(|(wanted, live)| is_in_place(wanted, live))
        }
        (wanted_content, live_content) => {
            named_parts(wanted_content).zip(named_parts(live_content)).is_some_and(|(parts, live_parts)| {
                !shrinks(wanted, live)
                    && parts.iter().all(|(name, part)| live_parts.get(name).is_some_and(|live| is_in_place(part, live)))
            })
        }
    }
}

fn fields_agree(wanted: &Field, live: &Field) -> bool {
    match (wanted, live) {
        // The engine may normalise a rotation again.
        (Field::Value(Value::FloatQ(wanted)), Field::Value(Value::FloatQ(live))) => wanted.abs_diff_eq(*live, 1e-6),
        (Field::Playback(wanted), Field::Playback(live)) => {
            wanted.play.is_none_or(|play| live.play == Some(play))
                && wanted.looping.is_none_or(|looping| live.looping == Some(looping))
                && wanted.speed.is_none_or(|speed| live.speed == Some(speed))
        }
        _ if wanted == live => true,
        _ => {
            let (mut first, mut second) = (Vec::new(), Vec::new());
            wanted.write_canonical(&mut first);
            live.write_canonical(&mut second);
            first == second
        }
    }
}

/// Whether `wanted` lacks an element or a key that `live` has. No message can remove those.
pub(crate) fn shrinks(wanted: &Member, live: &Member) -> bool {
    match (&wanted.content, &live.content) {
        (Content::List(wanted), Content::List(live)) => {
            wanted.len() < live.len() || wanted.iter().zip(live).any(|(wanted, live)| shrinks(wanted, live))
        }
        (Content::Dictionary { elements: wanted, .. }, Content::Dictionary { elements: live, .. }) => {
            live.iter().any(|(key, live)| wanted.get(key).is_none_or(|wanted| shrinks(wanted, live)))
        }
        (Content::SyncObject(wanted), Content::SyncObject(live)) => {
            wanted.iter().any(|(name, wanted)| live.get(name).is_some_and(|live| shrinks(wanted, live)))
        }
        _ => false,
    }
}

/// The text of a `string` or `Uri` member.
pub(crate) fn text_of<'a>(members: &'a Members, name: &str) -> Option<&'a str> {
    match &members.get(name)?.content {
        Content::Field(Field::Value(Value::String(text) | Value::Uri(text))) => text.as_deref(),
        _ => None,
    }
}

/// A few words for a person. `name_of` names the target of a reference.
pub(crate) fn show(member: &Member, name_of: &impl Fn(&str) -> String) -> String {
    const SHOWN_ELEMENTS: usize = 8;
    match &member.content {
        Content::Field(field) => field.to_string(),
        Content::Reference(target) => target.as_deref().map_or_else(|| "null".to_owned(), name_of),
        Content::List(elements) if elements.len() > SHOWN_ELEMENTS => format!("a list of {}", elements.len()),
        Content::List(elements) => {
            format!("[{}]", elements.iter().map(|element| show(element, name_of)).collect::<Vec<_>>().join(", "))
        }
        content => format!("a {}", content.kind()),
    }
}
