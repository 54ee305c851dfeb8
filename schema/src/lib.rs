//! Resonite's types as data: the schema file, type names and assignability.
