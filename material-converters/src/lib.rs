//! The built-in material converters of resobridge.
