//! Sync methods, which are checked and recorded but, apart from avatar set-up, do nothing.

use indexmap::IndexMap;
use resobridge_bindings::schema;
use resobridge_link::{Data, ReplyBody, Value, ValueKind};
use resobridge_schema::{Method, TypeRef};

use super::write::misfit;
use super::{Key, Target, World};
use crate::error::{Error, Result, require};

const AVATAR_METHOD: &str = "CreateBipedAvatar";
const AVATAR_PARTS: [&str; 4] = ["biped", "headReference", "leftHandReference", "rightHandReference"];

type Arguments = IndexMap<String, Data>;

pub(super) struct Call {
    method: String,
    receiver: Option<Key>,
    values: IndexMap<String, Value>,
    /// Without the null ones.
    references: IndexMap<String, Key>,
}

impl World {
    /// The method calls that succeeded, oldest first.
    pub fn calls(&self) -> Vec<CallView<'_>> {
        self.calls.iter().map(|call| CallView { world: self, call }).collect()
    }

    pub(super) fn call(&mut self, target_id: &str, name: &str, arguments: &Arguments) -> Result<ReplyBody> {
        let receiver = self.find_element(target_id)?;
        let call = self.check_call(&self.at(receiver).facts.type_ref, Some(receiver), name, arguments)?;
        self.calls.push(call);
        Ok(ReplyBody::MethodResult { result: None })
    }

    pub(super) fn call_static(&mut self, type_name: &str, name: &str, arguments: &Arguments) -> Result<ReplyBody> {
        let type_ref = schema().parse_type(type_name).map_err(Error::violation)?;
        self.gaps.check_type(&type_ref)?;
        let call = self.check_call(&type_ref, None, name, arguments)?;
        require!(name == AVATAR_METHOD, "most static methods fail");
        for part in AVATAR_PARTS {
            require!(call.references.contains_key(part), "{part} may not be null");
        }
        let rig = call.references.get("biped");
        require!(self.calls.iter().all(|earlier| earlier.references.get("biped") != rig), "avatar set up twice");
        self.calls.push(call);
        if self.avatar_setup {
            self.imitate_avatar_setup()?;
        }
        Ok(ReplyBody::MethodResult { result: None })
    }

    fn check_call(&self, owner: &TypeRef, receiver: Option<Key>, name: &str, given: &Arguments) -> Result<Call> {
        let fits = |method: &Method| {
            (method.name.as_str(), method.is_static, method.parameters.len()) == (name, receiver.is_none(), given.len())
                && method.parameters.iter().all(|(parameter, _)| given.contains_key(parameter))
        };
        let Some(method) = schema().methods(owner).into_iter().find(fits) else {
            return Err(Error::Violation(format!("no method {name} takes {:?}", given.keys())));
        };
        let mut call = Call { method: method.name, receiver, values: IndexMap::new(), references: IndexMap::new() };
        for (parameter, wanted) in method.parameters {
            match (ValueKind::from_name(wanted.name()), &given[&parameter]) {
                (Some(kind), Data::Value(value)) if value.kind() == kind => {
                    call.values.insert(parameter, value.clone());
                }
                (None, Data::Reference(None)) => {}
                (None, Data::Reference(Some(id))) => {
                    let key = self.find_target(id)?;
                    if !schema().is_assignable(&self.at(key).facts.type_ref, &wanted) {
                        return Err(misfit(self.at(key).facts, &wanted));
                    }
                    call.references.insert(parameter, key);
                }
                (kind, _) => {
                    let kind = kind.map_or("reference", ValueKind::name);
                    return Err(Error::Violation(format!("{parameter} must be a {kind}")));
                }
            }
        }
        Ok(call)
    }
}

/// A recorded call of a sync method.
#[derive(Clone, Copy)]
pub struct CallView<'w> {
    world: &'w World,
    call: &'w Call,
}

impl<'w> CallView<'w> {
    /// The method's name.
    pub fn method(self) -> &'w str {
        &self.call.method
    }

    /// What it was called on, unless it is static or that is gone.
    pub fn receiver(self) -> Option<Target<'w>> {
        self.world.target_view(self.call.receiver?)
    }

    /// A primitive argument.
    pub fn value(self, parameter: &str) -> Option<&'w Value> {
        self.call.values.get(parameter)
    }

    /// A reference argument, unless it was null or its target is gone.
    pub fn target(self, parameter: &str) -> Option<Target<'w>> {
        self.world.target_view(*self.call.references.get(parameter)?)
    }
}
