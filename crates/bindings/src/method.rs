//! Calls of sync methods.

use std::borrow::Cow;

use resobridge_link::{Data, Operation, Value, ValueKind};

use crate::Target;

/// A call that has not been made yet. Generated types build one with their `call_` functions.
#[derive(Clone, Debug, PartialEq)]
pub struct MethodCall {
    pub(crate) receiver: Receiver,
    /// The method's name on the wire.
    pub method: Cow<'static, str>,
    /// By parameter name.
    pub(crate) arguments: Vec<(Cow<'static, str>, Argument)>,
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
    /// The request that makes the call, if `id_of` gives an engine ID for each target.
    #[doc(hidden)]
    pub fn to_operation(&self, id_of: &mut impl FnMut(&Target) -> Option<String>) -> Option<Operation> {
        let arguments = self.arguments.iter().map(|(name, argument)| {
            let data = match argument {
                Argument::Value(value) => Data::Value(value.clone()),
                Argument::Nullable(kind, value) => Data::Nullable(*kind, value.clone()),
                Argument::Reference(None) => Data::Reference(None),
                Argument::Reference(Some(target)) => Data::Reference(Some(id_of(target)?)),
            };
            Some((name.to_string(), data))
        });
        let (method_name, arguments) = (self.method.to_string(), arguments.collect::<Option<_>>()?);
        Some(match &self.receiver {
            Receiver::Object(target) => Operation::CallSyncMethod { target_id: id_of(target)?, method_name, arguments },
            Receiver::Static(name) => {
                Operation::CallStaticSyncMethod { target_type: name.to_string(), method_name, arguments }
            }
        })
    }
}
