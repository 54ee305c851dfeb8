//! The operations that may be part of a batch.

use resobridge_bindings::schema;
use resobridge_link::{Component, Member, Operation, ROOT_SLOT_ID, ReplyBody, Slot, SlotField, Value};

use super::{Facts, Form, Key, NOTHING, ROOT, SAVED_URL, World};
use crate::Asset;
use crate::error::{Error, Result, require};

impl World {
    pub(crate) fn apply(&mut self, operation: &Operation) -> Result<ReplyBody> {
        if matches!(operation, Operation::GetSlot { .. } | Operation::GetComponent { .. }) {
            self.settle();
        } else {
            self.mark_stale();
        }
        self.try_apply(operation).inspect_err(|_| self.spend_ids_of(operation))
    }

    fn try_apply(&mut self, operation: &Operation) -> Result<ReplyBody> {
        match operation {
            Operation::GetSlot { slot_id, depth, include_component_data } => {
                let slot = self.find_slot(slot_id)?;
                require!(
                    slot != ROOT || *depth >= 0 || !self.is_strict,
                    "the whole world is too large to read at once"
                );
                let data = self.read_slot(slot, *depth, *include_component_data)?.into();
                return Ok(ReplyBody::SlotData { depth: *depth, data });
            }
            Operation::GetComponent { component_id } => {
                let data = self.read_component(self.find_component(component_id)?, true);
                return Ok(ReplyBody::ComponentData { data });
            }
            Operation::AddSlot { data } => return self.add_slot(data),
            Operation::AddComponent { container_slot_id, data } => return self.add_component(container_slot_id, data),
            Operation::UpdateSlot { data } => self.write_slot(self.find_slot(given(&data.id)?)?, data)?,
            Operation::UpdateComponent { data } => self.update_component(data)?,
            Operation::RemoveSlot { slot_id } => {
                require!(slot_id != ROOT_SLOT_ID, "Root cannot be removed");
                self.destroy(self.find_slot(slot_id)?);
            }
            Operation::RemoveComponent { component_id } => self.destroy(self.find_component(component_id)?),
            Operation::CallSyncMethod { target_id, method_name, arguments } => {
                return self.call(target_id, method_name, arguments);
            }
            Operation::CallStaticSyncMethod { target_type, method_name, arguments } => {
                return self.call_static(target_type, method_name, arguments);
            }
            _ => return Err(Error::violation("unknown request")),
        }
        Ok(ReplyBody::Response)
    }

    fn add_slot(&mut self, data: &Slot) -> Result<ReplyBody> {
        let parent = data.parent.as_ref().map_or(Ok(ROOT), |parent| self.find_slot(given(&parent.value)?))?;
        let slot = self.create(Facts::slot(), NOTHING);
        self.claim(slot, data.id.as_deref())?;
        self.attach(slot, parent);
        self.write_slot(slot, data)?;
        Ok(ReplyBody::NewEntityId { entity_id: self.id_of(slot) })
    }

    fn write_slot(&mut self, slot: Key, data: &Slot) -> Result<()> {
        require!(data.components.is_empty() && data.children.is_empty(), "nested content is not built");
        if let Some(parent) = &data.parent {
            if parent.id.is_some() {
                let member = self.touch_named(slot, "parent")?;
                self.claim(member, parent.id.as_deref())?;
            }
            self.reparent(slot, self.find_slot(given(&parent.value)?)?)?;
        }
        self.write_slot_field(slot, "position", &data.position)?;
        self.write_slot_field(slot, "rotation", &data.rotation)?;
        self.write_slot_field(slot, "scale", &data.scale)?;
        self.write_slot_field(slot, "isActive", &data.is_active)?;
        self.write_slot_field(slot, "isPersistent", &data.is_persistent)?;
        self.write_slot_field(slot, "name", &data.name)?;
        self.write_slot_field(slot, "tag", &data.tag)?;
        self.write_slot_field(slot, "orderOffset", &data.order_offset)
    }

    fn write_slot_field<T>(&mut self, slot: Key, name: &str, field: &Option<SlotField<T>>) -> Result<()>
    where
        T: Clone + Into<Value>,
    {
        let Some(field) = field else { return Ok(()) };
        let value: Value = field.value.clone().into();
        let mut member = Member::from(value);
        member.id.clone_from(&field.id);
        self.write_named(slot, name, &member)
    }

    fn add_component(&mut self, slot_id: &str, data: &Component) -> Result<ReplyBody> {
        let slot = self.find_slot(slot_id)?;
        let spelling = data.component_type.as_deref().ok_or_else(|| Error::violation("componentType is missing"))?;
        let facts = self.component_type(spelling)?;
        self.gaps.check_type(&facts.type_ref)?;
        let component = self.create(facts, slot);
        self.claim(component, data.id.as_deref())?;
        if let Some(body) = self.slot_body_mut(slot) {
            body.components.insert(component);
        }
        self.enlist(component);
        self.write_component(component, data)?;
        self.link_own_drives(component);
        Ok(ReplyBody::NewEntityId { entity_id: self.id_of(component) })
    }

    fn component_type(&mut self, spelling: &str) -> Result<&'static Facts> {
        if let Some(facts) = self.component_types.get(spelling) {
            return Ok(facts);
        }
        let type_ref = schema().parse_type(spelling).map_err(Error::violation)?;
        schema().check_component(&type_ref).map_err(Error::violation)?;
        Ok(self.component_types.entry(spelling.to_owned()).or_insert(Facts::component(&type_ref)))
    }

    fn update_component(&mut self, data: &Component) -> Result<()> {
        let component = self.find_component(given(&data.id)?)?;
        if let Some(spelling) = &data.component_type {
            let named = self.component_type(spelling)?;
            require!(named.identity() == self.at(component).facts.identity(), "componentType cannot change");
        }
        self.write_component(component, data)
    }

    fn write_component(&mut self, component: Key, data: &Component) -> Result<()> {
        self.write_members(component, &data.members)?;
        let provider = self.at(component).facts.short.as_str();
        if Asset::PROVIDERS.contains(&provider)
            && data.members.contains_key("URL")
            && let Some(url) = self.component_view(component).url()
            && (url.starts_with("local:") || url.starts_with(SAVED_URL))
        {
            let loads = self.asset(url).is_some_and(|asset| asset.provider() == provider);
            require!(loads, "{url} is not a {provider} asset of this world");
        }
        Ok(())
    }

    /// Takes a slot's children out of the hierarchy, without destroying them.
    pub(crate) fn orphan_children(&mut self, slot_id: &str) {
        for child in self.find_slot(slot_id).map(|slot| self.sorted_children(slot)).unwrap_or_default() {
            self.detach(child);
            self.at_mut(child).owner = NOTHING;
        }
    }

    /// Takes an element out of its list or dictionary, which no request can.
    pub(crate) fn remove_element(&mut self, id: &str) -> Result<()> {
        let key = self.find_element(id)?;
        let collection = &self.at(self.at(key).owner).facts.form;
        require!(matches!(collection, Form::List(_) | Form::Dictionary { .. }), "'{id}' is not in a collection");
        self.destroy(key);
        Ok(())
    }
}

fn given(id: &Option<String>) -> Result<&str> {
    id.as_deref().ok_or_else(|| Error::violation("an ID is missing"))
}
