//! The macros that generated code is made of, so that it reads as a table with one line for each member.
//!
//! None of them recurses: they expand tens of thousands of times.

/// A type that can only be referred to: an interface, an abstract component, a plain class or struct.
#[doc(hidden)]
#[macro_export]
macro_rules! __marker {
    (
        $(#[$meta:meta])*
        $category:ident $name:ident $(<$($parameter:ident),*>)? = $wire:literal $(where [$($bounds:tt)*])?
    ) => {
        $(#[$meta])*
        pub struct $name<$($($parameter),*)?>(::std::marker::PhantomData<fn() -> ($($($parameter,)*)?)>);

        impl<$($($parameter: $crate::EngineType),*)?> $crate::EngineType for $name<$($($parameter),*)?>
        $(where $($bounds)*)?
        {
            fn type_name() -> ::std::borrow::Cow<'static, str> {
                $crate::generated::spell($wire, &[$($(<$parameter as $crate::EngineType>::type_name()),*)?])
            }
        }

        impl<$($($parameter),*)?> $crate::$category for $name<$($($parameter),*)?> {}
    };
}

/// A component or sync object that can be built.
#[doc(hidden)]
#[macro_export]
macro_rules! __builder {
    (@component $name:ident [$($parameter:ident),*]) => {
        impl<$($parameter),*> $crate::Component for $name<$($parameter),*> where Self: $crate::EngineType {}

        impl<$($parameter),*> ::std::convert::From<$name<$($parameter),*>> for $crate::Binding
        where
            $name<$($parameter),*>: $crate::EngineType,
        {
            fn from(built: $name<$($parameter),*>) -> Self {
                $crate::generated::binding(<$name<$($parameter),*> as $crate::EngineType>::type_name(), built.0)
            }
        }
    };
    (@object $name:ident [$($parameter:ident),*]) => {
        impl<$($parameter),*> ::std::convert::From<$name<$($parameter),*>> for $crate::Setting {
            fn from(built: $name<$($parameter),*>) -> Self {
                Self::Object(built.0)
            }
        }
    };
    (
        $(#[$meta:meta])*
        $kind:ident $name:ident $(<$($parameter:ident),*>)? = $wire:literal $(where [$($bounds:tt)*])?
    ) => {
        $(#[$meta])*
        #[must_use]
        pub struct $name<$($($parameter),*)?>(
            $crate::Settings,
            ::std::marker::PhantomData<fn() -> ($($($parameter,)*)?)>,
        );

        impl<$($($parameter),*)?> $name<$($($parameter),*)?> $(where $($bounds)*)? {
            /// One with nothing set.
            pub const fn new() -> Self {
                Self(::std::vec::Vec::new(), ::std::marker::PhantomData)
            }
        }

        impl<$($($parameter),*)?> ::std::default::Default for $name<$($($parameter),*)?> $(where $($bounds)*)? {
            #[inline]
            fn default() -> Self {
                Self::new()
            }
        }

        impl<$($($parameter),*)?> ::std::clone::Clone for $name<$($($parameter),*)?> {
            #[inline]
            fn clone(&self) -> Self {
                Self(self.0.clone(), self.1)
            }
        }

        impl<$($($parameter),*)?> ::std::fmt::Debug for $name<$($($parameter),*)?> {
            #[inline]
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }

        impl<$($($parameter: $crate::EngineType),*)?> $crate::EngineType for $name<$($($parameter),*)?>
        $(where $($bounds)*)?
        {
            #[inline]
            fn type_name() -> ::std::borrow::Cow<'static, str> {
                $crate::generated::spell($wire, &[$($(<$parameter as $crate::EngineType>::type_name()),*)?])
            }
        }

        impl<$($($parameter),*)?> $crate::ReferenceType for $name<$($($parameter),*)?> {}

        $crate::__builder!(@$kind $name [$($($parameter),*)?]);
    };
}

/// What a type can stand in for. A generic type repeats its parameters for each entry.
#[doc(hidden)]
#[macro_export]
macro_rules! __is {
    ($own:ty => $([$($parameter:ident),*] $wanted:ty $(where [$($bounds:tt)*])?),*) => {
        $(impl<$($parameter),*> $crate::Is<$wanted> for $own $(where $($bounds)*)? {})*
    };
    ($own:ty: $($wanted:ty),*) => {
        $(impl $crate::Is<$wanted> for $own {})*
    };
}

/// A constant for each member, and for each that can be written a setter: its name, its input and the conversion.
#[doc(hidden)]
#[macro_export]
macro_rules! __members {
    (
        $name:ident $(<$($parameter:ident),*>)?:
        $(
            $wire:literal => $constant:ident: $own:ty
            $(, $setter:ident($input:ty) $(where [$($bounds:tt)*])? = $convert:expr)?;
        )*
    ) => {
        impl<$($($parameter),*)?> $name<$($($parameter),*)?> {
            $(
                #[doc = concat!("The member `", $wire, "`.")]
                pub const $constant: $crate::Member<Self, $own> = $crate::Member::new($wire);

                $crate::__setter! { $wire $($setter($input) [$($($bounds)*)?] $convert)? }
            )*
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __setter {
    ($wire:literal) => {};
    ($wire:literal $setter:ident($input:ty) [$($bounds:tt)*] $convert:expr) => {
        #[doc = concat!("Sets `", $wire, "`.")]
        #[inline]
        pub fn $setter(mut self, value: $input) -> Self where $($bounds)* {
            $crate::generated::set(&mut self.0, $wire, $convert(value));
            self
        }
    };
}

/// A function for each sync method. That of an instance method takes a handle first.
#[doc(hidden)]
#[macro_export]
macro_rules! __methods {
    (@receiver) => { $crate::generated::Receiver::Static(<Self as $crate::EngineType>::type_name()) };
    (@receiver $receiver:ident) => { $crate::generated::Receiver::Object($receiver.target().clone()) };
    (
        $name:ident $(<$($parameter:ident),*>)?:
        $(
            $wire:literal => $function:ident $([$receiver:ident])?
            ($($key:literal $argument:ident: $input:ty = $convert:expr),*);
        )*
    ) => {
        impl<$($($parameter),*)?> $name<$($($parameter),*)?> where Self: $crate::EngineType {
            $(
                #[doc = concat!("A call of the method `", $wire, "`.")]
                #[inline]
                #[must_use = "nothing is called until the call is sent"]
                pub fn $function(
                    $($receiver: &$crate::Handle<impl $crate::Is<Self>>,)?
                    $($argument: $input),*
                ) -> $crate::MethodCall {
                    $crate::generated::call(
                        $crate::__methods!(@receiver $($receiver)?),
                        $wire,
                        ::std::vec![$(($key.into(), $crate::generated::argument($convert($argument)))),*],
                    )
                }
            )*
        }
    };
}

/// An enum. Further names for one number become constants.
#[doc(hidden)]
#[macro_export]
macro_rules! __enumeration {
    (
        $(#[$meta:meta])*
        $name:ident $(= $wire:literal)?:
        $($label:literal => $variant:ident = $number:literal;)*
        $(alias $alias_label:literal => $alias:ident = $original:ident;)*
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $label, "`")] $variant,)*
        }

        impl $name {
            $(
                #[doc = concat!("`", $alias_label, "`")]
                pub const $alias: Self = Self::$original;
            )*

            /// The engine's number for it.
            #[inline]
            pub const fn value(self) -> i64 {
                match self {
                    $(Self::$variant => $number,)*
                }
            }

            /// Its name on the wire.
            #[inline]
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $label,)*
                }
            }

            /// The value with exactly this name on the wire.
            #[inline]
            pub fn from_name(name: &str) -> ::std::option::Option<Self> {
                match name {
                    $($label => ::std::option::Option::Some(Self::$variant),)*
                    $($alias_label => ::std::option::Option::Some(Self::$original),)*
                    _ => ::std::option::Option::None,
                }
            }
        }

        $crate::__enum_traits!($name $($wire)?);
    };
}

/// An enum whose values combine with `|`.
#[doc(hidden)]
#[macro_export]
macro_rules! __flags {
    (
        $(#[$meta:meta])*
        $name:ident $(= $wire:literal)?:
        $($label:literal => $constant:ident = $number:literal;)*
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(i64);

        impl $name {
            $(
                #[doc = concat!("`", $label, "`")]
                pub const $constant: Self = Self($number);
            )*

            /// The engine's number for it.
            pub const fn value(self) -> i64 {
                self.0
            }

            /// Its spelling on the wire: one name, or several joined by a comma and a space.
            pub fn name(self) -> ::std::borrow::Cow<'static, str> {
                $crate::generated::flag_names(self.0, &[$(($label, $number)),*])
            }
        }

        impl ::std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        $crate::__enum_traits!($name $($wire)?);
    };
}

/// An enum inside a generic type has no one name, and so cannot be a generic argument.
#[doc(hidden)]
#[macro_export]
macro_rules! __enum_traits {
    ($name:ident $($wire:literal)?) => {
        $(
            impl $crate::EngineType for $name {
                #[inline]
                fn type_name() -> ::std::borrow::Cow<'static, str> {
                    $wire.into()
                }
            }
        )?

        impl $crate::FieldValue for $name {
            #[inline]
            fn into_field(self) -> $crate::generated::Field {
                $crate::generated::Field::Enum(self.name().into())
            }
        }

        impl $crate::generated::NotNull for $name {
            #[inline]
            fn nullable_field(value: ::std::option::Option<Self>) -> $crate::generated::Field {
                $crate::generated::Field::NullableEnum(value.map(|value| value.name().into()))
            }
        }

        impl $crate::DictionaryKey for $name {
            const KEY_TYPE: &'static str = "enum";

            #[inline]
            fn into_key(self) -> ::std::borrow::Cow<'static, str> {
                self.name().into()
            }
        }

        impl $crate::Is<$name> for $name {}
        impl $crate::ValueType for $name {}
        impl $crate::EnumType for $name {}
    };
}
