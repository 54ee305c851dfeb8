//! The components that the built-in importers produce.

mod attachment;
mod collider;
mod environment;
mod generic;
mod interaction;
mod lod;
mod marks;
mod media;
mod optics;
mod particles;
mod renderers;
mod text;
mod widget;

pub use self::attachment::Attachment;
pub use self::collider::{Collider, Shape};
pub use self::environment::{AmbientLight, Fog, FogFalloff, Mirror, ProbeSource, ReflectionProbe, Skybox};
pub use self::generic::Generic;
pub use self::interaction::{Grabbable, SpawnPoint};
pub use self::lod::{LodGroup, LodLevel};
pub use self::marks::{MeshColliders, OwnMaterials, Terrain};
pub use self::media::{AudioSource, Playback, Rolloff, Speaker, Video, VideoLocation};
pub use self::optics::{Aim, Baking, Beam, Brightness, Camera, Light, Projection};
pub use self::particles::{Emitter, Particles};
pub use self::renderers::{Lightmap, MeshRenderer, ShadowMode, SkinnedMeshRenderer};
pub use self::text::{Align, Text};
pub use self::widget::{Content, Graphic, Mask, Picture, Rectangle, Widget};
use crate::{SameAssets, SourceComponent};

macro_rules! named_after_type {
    ($($component:ident),*) => {$(
        impl SourceComponent for $component {
            fn kind(&self) -> &str {
                stringify!($component)
            }

            fn is_same_as(&self, earlier: &dyn SourceComponent, _: &mut SameAssets<'_>) -> bool {
                earlier.downcast() == Some(self)
            }
        }
    )*};
}

named_after_type!(AmbientLight, Camera, Fog, Grabbable, Light, Mirror, SpawnPoint, Text);
named_after_type!(MeshColliders, OwnMaterials, Terrain);
