//! Declares wire types from tables of their fields.

/// Implements serde's traits through `Wire`, reading leniently.
macro_rules! serde_through_wire {
    ($($ty:ty),*) => {$(
        impl serde::Serialize for $ty {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $crate::codec::Wire::write(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $ty {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let tape = $crate::codec::Tape::deserialize(deserializer)?;
                $crate::codec::Wire::read(tape.lenient()).map_err(serde::de::Error::custom)
            }
        }
    )*};
}

/// Makes a type with `Fields` a JSON object of its own.
macro_rules! wire_object {
    ($($ty:ty),*) => {$(
        impl $crate::codec::Wire for $ty {
            fn read(node: $crate::codec::Node<'_>) -> $crate::codec::Parsed<Self> {
                node.object(<Self as $crate::codec::Fields>::read_fields)
            }

            fn write<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let mut map = serializer.serialize_map(None)?;
                $crate::codec::Fields::write_fields(self, &mut map)?;
                serde::ser::SerializeMap::end(map)
            }
        }

        serde_through_wire!($ty);
    )*};
}

/// Declares structs as `field: Type = "wireName"`. `with new` adds a constructor that takes every field.
macro_rules! records {
    (@new $name:ident [] $($rest:tt)*) => {};
    (@new $name:ident [$new:ident] $($field:ident: $ty:ty),*) => {
        impl $name {
            /// Takes every field, in order.
            pub const fn $new($($field: $ty),*) -> Self {
                Self { $($field),* }
            }
        }
    };
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident $(with $new:ident)? { $($(#[$doc:meta])* $field:ident: $ty:ty = $key:literal,)* }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$doc])* #[doc = concat!("`", $key, "` on the wire.")] pub $field: $ty,)*
        }

        records!(@new $name [$($new)?] $($field: $ty),*);

        impl $crate::codec::Fields for $name {
            fn read_fields(object: &mut $crate::codec::Object<'_>) -> $crate::codec::Parsed<Self> {
                Ok(Self { $($field: object.field($key)?,)* })
            }

            fn write_fields<M: serde::ser::SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
                $($crate::codec::put(map, $key, &self.$field)?;)*
                Ok(())
            }
        }

        wire_object!($name);
    )*};
}

/// Declares enums told apart by `$type`. A variant has fields, or `(binding: Record)` for those of a record.
/// `else Variant` is what an unknown `$type` leniently reads as.
macro_rules! tagged {
    ($(
        $(#[$meta:meta])*
        pub enum $name:ident $(else $fallback:ident)? {$(
            $(#[$variant_doc:meta])*
            $variant:ident = $tag:literal
            $(($binding:ident: $record:ty))?
            $({ $($(#[$doc:meta])* $field:ident: $ty:ty = $key:literal,)* })?,
        )*}
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum $name {$(
            $(#[$variant_doc])*
            #[doc = concat!("`", $tag, "` on the wire.")]
            $variant $(($record))? $({ $($(#[$doc])* #[doc = concat!("`", $key, "` on the wire.")] $field: $ty,)* })?,
        )*}

        impl $name {
            /// The `$type` that it has on the wire.
            pub fn kind(&self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => $tag,)*
                }
            }

            pub(crate) fn read_variant(
                tag: &str,
                object: &mut $crate::codec::Object<'_>,
            ) -> $crate::codec::Parsed<Option<Self>> {
                Ok(Some(match tag {
                    $($tag => Self::$variant
                        $((<$record as $crate::codec::Fields>::read_fields(object)?))?
                        $({ $($field: object.field($key)?,)* })?,)*
                    $(_ if !object.node.strict => Self::$fallback,)?
                    _ => return Ok(None),
                }))
            }
        }

        impl $crate::codec::Fields for $name {
            fn read_fields(object: &mut $crate::codec::Object<'_>) -> $crate::codec::Parsed<Self> {
                let tag = object.tag()?;
                Self::read_variant(tag, object)?
                    .ok_or_else(|| $crate::ParseError::new(format_args!("'$type' cannot be '{tag}' here")))
            }

            fn write_fields<M: serde::ser::SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
                map.serialize_entry("$type", self.kind())?;
                match self {$(
                    Self::$variant $(($binding))? $({ $($field,)* })? => {
                        $($crate::codec::Fields::write_fields($binding, map)?;)?
                        $($($crate::codec::put(map, $key, $field)?;)*)?
                    }
                )*}
                Ok(())
            }
        }

        wire_object!($name);
    )*};
}
