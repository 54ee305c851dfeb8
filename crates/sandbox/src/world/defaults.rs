//! The few engine defaults that are known not to be zero. Most are inferred from saved objects.

use glam::Vec2;
use resobridge_link::{ColorX, Field};

/// What `member` holds in a new component whose short type name is `component`, if that is known.
pub(super) fn engine_default(component: &str, member: &str, zero: &Field) -> Option<Field> {
    let named = |name: &'static str| Field::Enum(name.into());
    let family = match component {
        _ if component.starts_with("PBS_") => "PBS",
        _ if component.ends_with("Collider") => "Collider",
        other => other,
    };
    let default: Field = match (family, member) {
        ("PBS", "AlbedoColor") => ColorX::srgb(1.0, 1.0, 1.0, 1.0).into(),
        ("PBS", "TextureScale") => Vec2::ONE.into(),
        ("PBS", "Smoothness") => 0.25_f32.into(),
        ("PBS", "AlphaCutoff" | "AlphaClip") => 0.5_f32.into(),
        ("PBS", "RenderQueue") => (-1_i32).into(),
        ("UnlitMaterial", "UseVertexColors") => true.into(),
        ("UnlitMaterial", "Sidedness" | "ZWrite") => named("Auto"),
        ("XiexeToonMaterial", "RimRange" | "ShadowRimRange") => 0.7_f32.into(),
        ("XiexeToonMaterial", "RimThreshold" | "RimSharpness") => 0.1_f32.into(),
        ("StaticTexture2D", "CrunchCompressed" | "MipMaps") => true.into(),
        ("StaticTexture2D", "WrapModeU" | "WrapModeV") => named("Repeat"),
        ("StaticTexture2D", "PowerOfTwoAlignThreshold") => 0.05_f32.into(),
        ("Light", "LightType") => named("Point"),
        ("MeshRenderer" | "SkinnedMeshRenderer", "ShadowCastMode") => named("On"),
        ("Light", "Intensity" | "ShadowStrength") => 1_f32.into(),
        ("Light", "Range") => 10_f32.into(),
        ("Light", "SpotAngle") => 60_f32.into(),
        ("Collider", "Type") => named("Static"),
        ("DynamicBoneChain", "Inertia" | "Stiffness") => 0.2_f32.into(),
        ("DynamicBoneChain", "InertiaForce") => 2_f32.into(),
        ("DynamicBoneChain", "Damping") => 5_f32.into(),
        ("DynamicBoneChain", "Elasticity") => 100_f32.into(),
        ("EyeRotationDriver", "MaxSwing") => 15_f32.into(),
        _ => return None,
    };
    // Within a family, one name can stand for members of different types.
    (default.kind() == zero.kind()).then_some(default)
}
