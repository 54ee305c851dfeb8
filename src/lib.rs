//! Puts local 3D content into a running Resonite world and keeps it in sync.
