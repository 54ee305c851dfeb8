//! Types and members that the engine pretends not to have.

use resobridge_bindings::schema;
use resobridge_schema::TypeRef;

use crate::error::{Error, Result};

#[derive(Default)]
pub(crate) struct Gaps {
    types: Vec<String>,
    /// The declaring type and the member's name.
    members: Vec<(String, String)>,
}

impl Gaps {
    pub fn add_type(&mut self, type_name: &str) -> Result<()> {
        self.types.push(schema().resolve(type_name).map_err(Error::failure)?.name().to_owned());
        Ok(())
    }

    pub fn add_member(&mut self, type_name: &str, member: &str) -> Result<()> {
        let type_ref = schema().resolve(type_name).map_err(Error::failure)?;
        schema().member(&type_ref, member).map_err(Error::failure)?;
        for definition in schema().supertypes(&type_ref).iter().filter_map(|level| schema().get(level.name())) {
            if definition.members.iter().any(|own| own.name == member) {
                self.members.push((definition.name.clone(), member.to_owned()));
            }
        }
        Ok(())
    }

    pub fn lacks_type(&self, definition_name: &str) -> bool {
        self.types.iter().any(|lacking| lacking == definition_name)
    }

    pub fn check_type(&self, type_ref: &TypeRef) -> Result<()> {
        if self.lacks_type(type_ref.name()) {
            return Err(Error::Failure(format!("Failed to resolve type '{type_ref}'")));
        }
        type_ref.arguments().iter().try_for_each(|argument| self.check_type(argument))
    }

    pub fn lacks_member(&self, owner: &TypeRef, name: &str) -> bool {
        self.members.iter().any(|(declarer, member)| {
            member == name && schema().supertypes(owner).iter().any(|level| level.name() == declarer)
        })
    }
}
