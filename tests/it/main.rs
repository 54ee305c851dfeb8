//! End-to-end tests: the real binary, or the library, against a sandbox on loopback.

#![expect(clippy::unwrap_used, reason = "test helpers fail by panicking, as tests do")]

mod animation;
mod assets;
mod attic;
mod avatars;
mod behaviour;
mod blender;
mod broken_sources;
mod choices;
mod commands;
mod connection;
mod content;
mod custom_converters;
mod docs;
mod doctor;
mod export;
mod first_importer;
mod gltf_behaviour;
mod identity;
mod interactivity;
#[cfg(target_os = "linux")]
mod large_assets;
mod leaks;
mod letting_go;
mod limits;
mod looks;
mod mistakes;
mod odd_files;
mod one_reading;
mod passes;
mod project_limits;
mod repairs;
mod report;
mod scene_files;
mod scenes;
mod script_choices;
mod script_faults;
mod scripts;
mod supplied;
mod support;
mod trust;
mod unity;
mod unity_gallery;
mod unity_shaders;
mod wardrobe;
mod watch;
#[cfg(windows)]
mod windows;
mod wrong_names;
