//! The built-in component converters of resobridge.
