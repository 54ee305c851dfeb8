//! Converts a scene and keeps a Resonite world in sync with it.
