//! The built-in component converters and passes of resobridge.
//!
//! They register themselves, so a program only has to link this crate: `use resobridge_converters as _;`.

mod aim;
mod ambient_light;
mod animation;
mod audio_source;
mod avatar;
mod behaviour;
mod camera;
mod canvas;
mod collider;
mod color;
mod fog;
mod grabbable;
mod light;
mod lightmap;
mod lod_group;
mod mesh_renderer;
mod mirror;
mod particles;
mod passes;
mod primitive;
mod program;
mod reflection_probe;
mod screen;
mod skinned_mesh_renderer;
mod skybox;
mod spawn_point;
mod text;
mod usage;
mod video;
