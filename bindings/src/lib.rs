//! Typed Resonite components, generated from the engine's reflection.
