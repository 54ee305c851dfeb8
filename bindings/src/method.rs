//! Calls of sync methods.

use std::borrow::Cow;

use resobridge_link::{Data, Operation, Value, ValueKind};

use crate::Target;

/// A call that has not been made yet. Generated types build one with their `call_` functions.
#[derive(Clone, Debug, PartialEq)]
pub struct MethodCall {
    /// What it is called on.
    pub receiver: Receiver,
    /// The method's name on the wire.
    pub method: Cow<'static, str>,
    /// The arguments, by parameter name.
    pub arguments: Vec<(Cow<'static, str>, Argument)>,
}

/// What a method is called on.
#[derive(Clone, Debug, PartialEq)]
pub enum Receiver {
    /// A component or sync object.
    Object(Target),
    /// The type with this wire spelling.
    Static(Cow<'static, str>),
}

/// An argument of a sync method.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// `T`
    Value(Value),
    /// `T?`
    Nullable(ValueKind, Option<Value>),
    /// A reference, which may be null.
    Reference(Option<Target>),
}

impl MethodCall {
    /// The request that makes the call. `id_of` gives the engine ID of each target.
    pub fn to_operation<E>(&self, id_of: &mut impl FnMut(&Target) -> Result<String, E>) -> Result<Operation, E> {
        let arguments = self.arguments.iter().map(|(name, argument)| {
            let data = match argument {
                Argument::Value(value) => Data::Value(value.clone()),
                Argument::Nullable(kind, value) => Data::Nullable(*kind, value.clone()),
                Argument::Reference(target) => Data::Reference(target.as_ref().map(&mut *id_of).transpose()?),
            };
            Ok((name.to_string(), data))
        });
        let (method_name, arguments) = (self.method.to_string(), arguments.collect::<Result<_, E>>()?);
        Ok(match &self.receiver {
            Receiver::Object(target) => Operation::CallSyncMethod { target_id: id_of(target)?, method_name, arguments },
            Receiver::Static(name) => {
                Operation::CallStaticSyncMethod { target_type: name.to_string(), method_name, arguments }
            }
        })
    }
}
