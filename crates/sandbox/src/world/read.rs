//! Slots and components as replies carry them. Whatever is read gets an ID.

use resobridge_link::{Component, Content, Field, Member, Members, Slot};

use super::{Body, Form, Key, NOTHING, World};
use crate::error::{Error, Result};
use crate::reflection::bare_name;

/// The engine's JSON nests 4096 deep at most. A slot level costs two, and members need a few.
const MAX_LEVELS: usize = 2040;

impl World {
    /// A negative `depth` has no end.
    pub(super) fn read_slot(&mut self, top: Key, depth: i32, with_members: bool) -> Result<Slot> {
        let last_full_level = usize::try_from(depth).unwrap_or(usize::MAX);
        let mut above = Vec::new();
        let (mut slot, mut unread) = self.read_level(top, with_members)?;
        loop {
            match unread.next() {
                Some(_) if above.len() >= MAX_LEVELS => {
                    return Err(Error::failure("The reply would nest deeper than 4096 levels"));
                }
                Some(child) if above.len() >= last_full_level => slot.children.push(self.read_stub(child)?),
                Some(child) => {
                    above.push((slot, unread));
                    (slot, unread) = self.read_level(child, with_members)?;
                }
                None => {
                    let Some((mut parent, siblings)) = above.pop() else { return Ok(slot) };
                    parent.children.push(slot);
                    (slot, unread) = (parent, siblings);
                }
            }
        }
    }

    fn read_stub(&mut self, key: Key) -> Result<Slot> {
        let mut slot = Slot::new(self.id_of(key));
        slot.is_reference_only = true;
        let name = self.touch_named(key, "name")?;
        slot.set_member("name", self.read_member(name)).map_err(Error::failure)?;
        Ok(slot)
    }

    fn read_level(&mut self, key: Key, with_members: bool) -> Result<(Slot, std::vec::IntoIter<Key>)> {
        let mut slot = Slot::new(self.id_of(key));
        for (index, name) in Slot::MEMBER_NAMES.into_iter().enumerate() {
            let member = self.touch(key, index);
            let mut member = self.read_member(member);
            if name == "parent" {
                let parent = self.at(key).owner;
                member.content = Content::Reference((parent != NOTHING).then(|| self.id_of(parent)));
            }
            slot.set_member(name, member).map_err(Error::failure)?;
        }
        let components: Vec<Key> = self.slot_body(key).iter().flat_map(|body| &body.components).copied().collect();
        slot.components = components.into_iter().map(|key| self.read_component(key, with_members)).collect();
        Ok((slot, self.sorted_children(key).into_iter()))
    }

    pub(super) fn read_component(&mut self, key: Key, with_members: bool) -> Component {
        let (id, spelling) = (self.id_of(key), &self.at(key).facts.spelling);
        let members = if with_members { self.read_members(key) } else { Members::new() };
        let mut component = Component::new(id, spelling, members);
        component.is_reference_only = !with_members;
        component
    }

    fn read_members(&mut self, owner: Key) -> Members {
        let facts = self.at(owner).facts;
        let mut members = Members::with_capacity(facts.members().len());
        for (index, (name, member)) in facts.members().iter().enumerate() {
            if !matches!(member.form, Form::Opaque) && !self.gaps.lacks_member(&facts.type_ref, name) {
                let key = self.touch(owner, index);
                members.insert(name.as_str().into(), self.read_member(key));
            }
        }
        members
    }

    fn read_member(&mut self, key: Key) -> Member {
        let (content, hint) = match (&self.at(key).facts.form, self.body_for_client(key)) {
            (Form::Field(facts), Body::Field(field)) if !facts.is_output => {
                let is_enum = matches!(field, Field::Enum(_) | Field::NullableEnum(_));
                (Content::Field(field), is_enum.then(|| bare_name(facts.value_type.name())))
            }
            (Form::Reference { spelling, .. }, Body::Reference(target)) => {
                let target = target.filter(|target| self.is_alive(*target));
                (Content::Reference(target.map(|target| self.id_of(target))), Some(spelling.as_str()))
            }
            (_, Body::List(elements)) => {
                (Content::List(elements.into_iter().map(|element| self.read_member(element)).collect()), None)
            }
            (Form::Dictionary { key: key_type, key_kind, .. }, Body::Dictionary(elements)) => {
                let elements = elements.into_iter().map(|(name, element)| (name.into(), self.read_member(element)));
                let content = Content::Dictionary { key_type: key_kind.clone(), elements: elements.collect() };
                (content, (key_kind == "enum").then(|| bare_name(key_type.name())))
            }
            (Form::Object, _) => (Content::SyncObject(self.read_members(key)), None),
            _ => (Content::Empty, None),
        };
        let mut member = Member::new(content).with_id(self.id_of(key));
        member.type_hint = hint.map(Into::into);
        member
    }
}
