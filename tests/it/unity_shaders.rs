//! Each Unity shader family, from materials built in memory. Expected values follow from what Unity's shaders compute.

use std::sync::Arc;

use glam::{Affine2, UVec2, Vec2, Vec3};
use resobridge::link::ColorX;
use resobridge::sandbox::{ComponentView, Options, Sandbox};
use resobridge::scene::components::MeshRenderer;
use resobridge::scene::{
    Color, Image, Material, Mesh, MeshData, MeshPart, Node, NodeId, Pixels, Property, Scene, Texture,
};
use resobridge::{Bridge, Settings};
use serde_json::{Value, json};

const PIXEL: [u8; 4] = [10, 100, 200, 128];
/// The engine multiplies a normal map's red by its alpha.
const OPAQUE: [u8; 4] = [10, 100, 200, 255];

/// Numbers, colours, `true` for a keyword, and `"map"` or `"tiled"` for a texture of [`PIXEL`].
fn material(shader: &str, properties: &Value) -> Material {
    let mut material = Material::new("m", shader);
    for (name, value) in properties.as_object().unwrap() {
        let mut map = Texture::new(Arc::new(Image::from_pixels(name, Pixels::from_fn(UVec2::ONE, |_, _| PIXEL))));
        let property = match value {
            Value::Bool(flag) => Property::Bool(*flag),
            Value::Number(number) => Property::Float(number.as_f64().unwrap() as f32),
            Value::String(kind) if kind == "map" => Property::Texture(map),
            Value::String(kind) if kind == "tiled" => {
                map.transform = Affine2::from_scale_angle_translation(Vec2::new(2.0, 3.0), 0.0, Vec2::splat(0.5));
                Property::Texture(map)
            }
            Value::String(text) => Property::Text(text.clone()),
            _ => Property::Color(Color::Srgb(serde_json::from_value::<[f32; 4]>(value.clone()).unwrap().into())),
        };
        material.properties.insert(name.clone(), property);
    }
    material
}

/// Syncs the material on a mesh with vertex colours, and compares members with `expected`.
///
/// An array stands for a linear colour, a vector, or a map's first pixel. `warnings` lists a phrase of each warning.
#[track_caller]
fn check(shader: &str, properties: Value, type_name: &str, expected: Value, warnings: &[&str]) {
    let mut part = MeshPart::triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2]);
    (part.uvs, part.colors) = (vec![vec![Vec2::ZERO, Vec2::X, Vec2::Y]], vec![glam::Vec4::ONE; 3]);
    let mesh = Arc::new(Mesh::from_data("mesh", MeshData::new(vec![part])));
    let mut scene = Scene::new("scene");
    scene
        .add(NodeId::ROOT, Node::new("a").with(MeshRenderer::new(mesh, vec![Arc::new(material(shader, &properties))])));
    let sandbox = Sandbox::start(Options::default()).unwrap();
    let mut settings = Settings::new(sandbox.url().parse().unwrap());
    settings.discovery = None;
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let report = runtime.block_on(Bridge::new(Arc::new(scene), settings).sync()).unwrap();
    assert_eq!(sandbox.violations(), [""; 0]);
    let found: Vec<_> = report.diagnostics.iter().filter(|found| found.code.starts_with("material")).collect();
    let matches =
        found.len() == warnings.len() && warnings.iter().all(|words| found.iter().any(|w| w.message.contains(words)));
    assert!(matches, "{shader}: {found:?}");
    sandbox.read(|world| {
        let renderer = world.components("MeshRenderer")[0];
        let material = renderer.member("Materials").unwrap().elements()[0].target().unwrap().component().unwrap();
        assert_eq!(material.type_name(), type_name, "{shader}");
        for (member, expected) in expected.as_object().unwrap() {
            let actual = read(material, member);
            assert!(is_near(&actual, expected), "{shader}: {member} is {actual}, not {expected}");
        }
    });
}

fn read(material: ComponentView<'_>, name: &str) -> Value {
    let member = material.member(name).unwrap();
    if let Some(provider) = member.target() {
        let pixel = provider.component().unwrap().asset().unwrap().texture().unwrap().pixel(0, 0).unwrap();
        return json!(pixel.map(|channel| (channel * 255.0).round()));
    }
    if let Some(color) = member.get::<ColorX>() {
        let is_linear = member.field().unwrap().to_string().contains("Linear");
        let rgba = [color.r, color.g, color.b, color.a].into();
        return json!(if is_linear { rgba } else { Color::Srgb(rgba).to_linear() }.to_array());
    }
    let Some(field) = member.field() else { return Value::Null };
    let text = field.to_string();
    member.get::<Vec2>().map_or_else(|| text.parse().unwrap_or(json!(text)), |vector| json!(vector.to_array()))
}

fn is_near(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Number(a), Value::Number(b)) => (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 2e-3,
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_near(a, b)),
        _ => actual == expected,
    }
}

#[test]
fn standard_maps_one_to_one() {
    check(
        "Standard",
        json!({"_Color": [0.5, 1, 0, 0.5], "_Metallic": 0.3, "_Glossiness": 0.7, "_Mode": 3, "renderQueue": 3100,
            "_EmissionColor": [1, 1, 1, 1], "_BaseColor": [0, 0, 0, 0]}),
        "PBS_Metallic",
        json!({"AlbedoColor": [0.214, 1, 0, 0.5], "Metallic": 0.3, "Smoothness": 0.7, "BlendMode": "Transparent",
            "RenderQueue": 3100, "EmissiveColor": [0, 0, 0, 1]}),
        &[],
    );
    check(
        "Standard",
        json!({"_MainTex": "tiled", "_BumpMap": "map", "_MetallicGlossMap": "map", "_GlossMapScale": 0.5, "_Mode": 1,
            "_Cutoff": 0.25, "keyword._EMISSION": true, "_EmissionColor": [0.5, 0, 0, 1], "_ParallaxMap": "map",
            "_DetailAlbedoMap": "tiled", "_DetailMask": "map"}),
        "PBS_Metallic",
        json!({"TextureScale": [2, 3], "NormalMap": OPAQUE, "MetallicMap": [10, 100, 200, 64], "AlphaCutoff": 0.25,
            "EmissiveColor": [0.214, 0, 0, 1], "HeightScale": 0.02, "DetailTextureOffset": [0.5, 0.5]}),
        &["_DetailMask"],
    );
}

#[test]
fn the_specular_and_roughness_setups_are_packed() {
    let specular = json!({"_SpecColor": [0.5, 0, 0, 1], "_Glossiness": 0.25});
    check("Standard (Specular setup)", specular, "PBS_Specular", json!({"SpecularColor": [0.214, 0, 0, 0.25]}), &[]);
    let from_albedo = json!({"_SpecColor": [0.4, 0, 0, 1], "_MainTex": "map", "_SmoothnessTextureChannel": 1});
    check("Standard (Specular setup)", from_albedo, "PBS_Specular", json!({"SpecularMap": [102, 0, 0, 128]}), &[]);
    check("Autodesk Interactive", json!({"_Glossiness": 0.2}), "PBS_Metallic", json!({"Smoothness": 0.8}), &[]);
    let rough = json!({"_SpecGlossMap": "map", "_Metallic": 1});
    check("Autodesk Interactive", rough, "PBS_Metallic", json!({"MetallicMap": [255, 255, 0, 245]}), &[]);
}

#[test]
fn unlit_shaders_read_only_their_own_properties() {
    let stale = || json!({"_Color": [1, 0, 0, 1], "_MainTex": "map"});
    let color = json!({"TintColor": [1, 0, 0, 1], "Texture": null, "UseVertexColors": false});
    check("Unlit/Color", stale(), "UnlitMaterial", color, &[]);
    let cutout = json!({"TintColor": [1, 1, 1, 1], "Texture": PIXEL, "BlendMode": "Cutout"});
    check("Unlit/Transparent Cutout", stale(), "UnlitMaterial", cutout, &[]);
    check("Sprites/Default", stale(), "UnlitMaterial", json!({"BlendMode": "Alpha", "Sidedness": "Double"}), &[]);
}

#[test]
fn legacy_and_mobile_shaders_go_by_their_names() {
    // An exponent of 30 is a roughness of a quarter, which is a smoothness of a half.
    let stale = || json!({"_Color": [1, 0, 0, 1], "_BumpMap": "map", "_Shininess": 30.0 / 128.0});
    let shiny = json!({"BlendMode": "Cutout", "NormalMap": OPAQUE, "SpecularColor": [0.214, 0.214, 0.214, 0.5]});
    check("Legacy Shaders/Transparent/Cutout/Bumped Specular", stale(), "PBS_Specular", shiny, &[]);
    let glowing = json!({"EmissiveColor": [1, 0, 0, 1], "NormalMap": null});
    check("Legacy Shaders/Self-Illumin/Diffuse", stale(), "PBS_Metallic", glowing, &[]);
    check("Mobile/Diffuse", stale(), "PBS_Metallic", json!({"AlbedoColor": [1, 1, 1, 1], "Smoothness": 0}), &[]);
}

#[test]
fn particle_shaders_keep_their_blending() {
    let additive = json!({"TintColor": [2, 0, 0, 0.5], "BlendMode": "Additive", "Sidedness": "Double"});
    check("Legacy Shaders/Particles/Additive", json!({"_TintColor": [1, 0, 0, 0.25]}), "UnlitMaterial", additive, &[]);
    let (soft, modulate) =
        (json!({"_Mode": 6, "_SoftParticlesEnabled": 1}), json!({"BlendMode": "Multiply", "UseVertexColors": true}));
    check("Particles/Standard Unlit", soft, "UnlitMaterial", modulate, &["fading near surfaces"]);
    check(
        "Particles/Standard Surface",
        json!({"_Mode": 2}),
        "PBS_VertexColorMetallic",
        json!({"AlphaHandling": "AlphaBlend"}),
        &[],
    );
}

#[test]
fn urp_shaders_have_their_own_names_for_things() {
    check(
        "Universal Render Pipeline/Lit",
        json!({"_BaseColor": [0, 1, 0, 1], "_Color": [1, 0, 0, 1], "_Cull": 0, "_AlphaClip": 1, "_Smoothness": 0.75}),
        "PBS_DualSidedMetallic",
        json!({"AlbedoColor": [0, 1, 0, 1], "Culling": "Off", "AlphaHandling": "AlphaClip", "Smoothness": 0.75}),
        &[],
    );
    check("Universal Render Pipeline/Lit", json!({"_WorkflowMode": 0}), "PBS_Specular", json!({}), &[]);
    check(
        "Universal Render Pipeline/Simple Lit",
        json!({}),
        "PBS_Specular",
        json!({"SpecularColor": [0, 0, 0, 0]}),
        &[],
    );
    let additive = json!({"_Surface": 1, "_Blend": 2, "_BaseMap": "tiled"});
    check(
        "Universal Render Pipeline/Unlit",
        additive,
        "UnlitMaterial",
        json!({"BlendMode": "Additive", "TextureScale": [2, 3]}),
        &[],
    );
}

#[test]
fn liltoon_variants_come_from_the_name_or_the_properties() {
    check(
        "Hidden/lilToonCutoutOutline",
        json!({"_UseShadow": 1, "_ShadowColor": [0.4, 0, 1, 1], "_OutlineWidth": 0.2, "_Cull": 0, "_UseMatCap": 1,
            "_MatCapTex": "map", "_UseGlitter": 1, "_BumpMap": "map"}),
        "XiexeToonMaterial",
        json!({"BlendMode": "Cutout", "Outline": "Lit", "OutlineWidth": 0.2, "Culling": "Off", "NormalMap": null,
            "ShadowRamp": [102, 0, 255, 255], "Matcap": [5, 72, 147, 255]}),
        &["glitter"],
    );
    let (multi, blended) =
        (json!({"_lilToonVersion": 40, "_TransparentMode": 2}), json!({"BlendMode": "Alpha", "Outline": "None"}));
    check("unknown", multi, "XiexeToonMaterial", blended, &["a guess by liltoon"]);
}

#[test]
fn poiyomi_is_toon_unless_its_lighting_is_realistic() {
    check(
        "Hidden/Locked/1234",
        json!({"tag.OriginalShader": ".poiyomi/Poiyomi Toon", "_LightingMode": 0, "_ToonRamp": "map", "_SrcBlend": 5,
            "_DstBlend": 10, "_ZWrite": 0, "_EnableEmission": 1, "_EmissionColor": [1, 0, 0, 1], "_EmissionStrength": 2,
            "_EnableOutlines": 1, "_LineWidth": 0.3, "_OutlineLit": 0}),
        "XiexeToonMaterial",
        json!({"ShadowRamp": PIXEL, "BlendMode": "Alpha", "ZWrite": "Off", "EmissionColor": [2, 0, 0, 1],
            "EmissionMap": [255, 255, 255, 255], "Outline": "Emissive", "OutlineWidth": 0.3}),
        &[],
    );
    let realistic =
        json!({"_LightingMode": 6, "_MochieBRDF": 1, "_MochieMetallicMultiplier": 1, "_MochieMetallicMaps": "map"});
    check(".poiyomi/Poiyomi Toon", realistic, "PBS_Metallic", json!({"MetallicMap": [10, 255, 0, 100]}), &[]);
    let modules = json!({"_SubsurfaceScattering": 1, "_EnablePathing": 1, "_EnableTruchet": 0});
    check(".poiyomi/Poiyomi Toon", modules, "XiexeToonMaterial", json!({}), &["subsurface scattering", "Pathing"]);
}

#[test]
fn both_mtoon_versions_are_read() {
    check(
        "VRM/MToon",
        json!({"_ShadeColor": [0.4, 1, 0, 1], "_BlendMode": 3, "_CullMode": 1, "_OutlineWidthMode": 1, "_OutlineWidth": 0.25,
            "_OutlineWidthTexture": "map", "_EmissionColor": [0.5, 0, 0, 1], "_UvAnimRotation": 1}),
        "XiexeToonMaterial",
        json!({"ShadowRamp": [102, 255, 0, 255], "ZWrite": "On", "RenderQueue": 2501, "Culling": "Front",
            "OutlineWidth": 0.25, "OutlineMask": PIXEL, "EmissionColor": [0.5, 0, 0, 1]}),
        &["UV rotation"],
    );
    let outlined = json!({"_OutlineWidthMode": 1, "_OutlineWidth": 0.01, "_OutlineWidthTex": "map"});
    check(
        "VRM10/MToon10",
        outlined,
        "XiexeToonMaterial",
        json!({"OutlineWidth": 1, "OutlineMask": [100, 100, 100, 255]}),
        &[],
    );
}

#[test]
fn what_was_found_in_a_shaders_source_goes_before_names() {
    let haze = json!({"_Haze": [1, 0, 0, 0.1], "_Color": [0, 1, 0, 1], "_Mode": 1, "_Picture": "map", "shader.baseColor": "_Haze",
        "shader.baseMap": "_Picture", "shader.alpha": "blend", "shader.cull": 0, "shader.lit": false,
        "shader.vertexColors": false, "shader.queue": 3100});
    let expected = json!({"TintColor": [1, 0, 0, 0.1], "Texture": PIXEL, "BlendMode": "Alpha", "Sidedness": "Double",
        "UseVertexColors": false, "RenderQueue": 3100});
    check("Mobile/Haze", haze, "UnlitMaterial", expected, &["a guess"]);
    let leaf =
        json!({"shader.alpha": "cutout", "shader.cutoff": 0.2, "shader.lit": true, "shader.vertexColors": false});
    check("Unlit leaf", leaf, "PBS_Metallic", json!({"BlendMode": "Cutout", "AlphaCutoff": 0.2}), &["a guess"]);
    let unseen = json!({"TintColor": [0, 0, 0, 0], "BlendMode": "Alpha"});
    check(
        "Portal mask",
        json!({"shader.alpha": "invisible"}),
        "UnlitMaterial",
        unseen,
        &["a guess", "draws no colour"],
    );
}

#[test]
fn vrchats_mobile_shaders_read_only_their_own_properties() {
    let stale = || json!({"_Color": [0, 0, 0, 1], "_MainTex": "map", "_BumpMap": "map", "_TintColor": [0, 0, 0, 0]});
    let flat = json!({"Color": [1, 1, 1, 1], "MainTexture": PIXEL, "UseVertexColors": true, "ShadowRamp": [255, 255, 255, 255]});
    check("VRChat/Mobile/Toon Lit", stale(), "XiexeToonMaterial", flat, &[]);
    let matt = json!({"AlbedoColor": [1, 1, 1, 1], "NormalMap": null, "Smoothness": 0});
    check("VRChat/Mobile/Diffuse", stale(), "PBS_VertexColorMetallic", matt.clone(), &[]);
    check("VRChat/Mobile/Lightmapped", stale(), "PBS_Metallic", matt, &[]);
    let glow = json!({"TintColor": [1, 1, 1, 1], "BlendMode": "Additive"});
    check("VRChat/Mobile/Particles/Additive", stale(), "UnlitMaterial", glow, &[]);
    let lite = json!({"_MetallicGlossMap": "map", "_Metallic": 0, "_Glossiness": 0.5, "_Mode": 3});
    let scaled = json!({"MetallicMap": [0, 255, 0, 64], "AlphaHandling": "Opaque"});
    check("VRChat/Mobile/Standard Lite", lite, "PBS_VertexColorMetallic", scaled, &[]);
    check(
        "VRChat/Mobile/Toon Standard (Outline)",
        json!({"_Color": [1, 0, 0, 1], "_Ramp": "map", "_Culling": 0, "_Cull": 2, "keyword.USE_HUE_SHIFT": true}),
        "XiexeToonMaterial",
        json!({"Color": [1, 0, 0, 1], "ShadowRamp": PIXEL, "Culling": "Off", "Outline": "Emissive", "UseVertexColors": false}),
        &["hue shift"],
    );
}

#[test]
fn leaves_are_cut_out_and_bark_is_not() {
    let cutout = |at: f32| json!({"BlendMode": "Cutout", "AlphaCutoff": at});
    check("Nature/SpeedTree", json!({"keyword.GEOM_TYPE_LEAF": true}), "PBS_Metallic", cutout(0.333), &[]);
    let bark = json!({"keyword.GEOM_TYPE_BRANCH": true, "_WindQuality": 2});
    check("Nature/SpeedTree", bark, "PBS_Metallic", json!({"BlendMode": "Opaque"}), &["wind"]);
    check("Hidden/Nature/Tree Creator Leaves Optimized", json!({}), "PBS_Metallic", cutout(0.3), &[]);
    check("Nature/Tree Creator Bark", json!({"_Cutoff": 0.3}), "PBS_Metallic", json!({"BlendMode": "Opaque"}), &[]);
    let eight = json!({"_TwoSided": 0, "_Cutoff": 0.9, "_ExtraTex": "map", "keyword.EFFECT_EXTRA_TEX": true});
    let expected = json!({"AlphaClip": 0.333, "Culling": "Off", "MetallicMap": [100, 255, 0, 10]});
    check("Nature/SpeedTree8", eight, "PBS_DualSidedMetallic", expected, &[]);
}

#[test]
fn painted_ground_blends_its_layers_and_packs_their_normals() {
    let layers =
        json!({"_Control": "tiled", "_Splat0": "map", "_Splat1": "tiled", "_Normal1": "map", "_Smoothness1": 0.4});
    let expected = json!({"ColorMap": PIXEL, "ColorMapScale": [2, 3], "AlbedoTexture1": PIXEL, "AlbedoTexture2": null,
        "Smoothness1": 0.4, "PackedNormalMap01": [128, 128, 10, 100], "PackedNormalMap23": null, "TextureScale": [1, 1]});
    check("Nature/Terrain/Standard", layers, "PBS_ColorSplatMetallic", expected, &["repeat as often"]);
    let single = json!({"AlbedoTexture": PIXEL, "TextureScale": [2, 3], "Smoothness": 0});
    check("Nature/Terrain/Standard", json!({"_Splat0": "tiled"}), "PBS_Metallic", single, &[]);
}

#[test]
fn what_toon_shaders_do_to_their_textures_is_baked() {
    let first = |map: Option<Texture>| map.unwrap().image.data.load().unwrap().rgba()[..4].to_vec();
    let look = |shader: &str, properties: Value| resobridge::Look::of(&material(shader, &properties));
    let mut turned = material("lilToon", &json!({"_MainTex": "map"}));
    turned.properties.insert("_MainTexHSVG".into(), Property::Vector([1.0 / 3.0, 1.0, 1.0, 1.0].into()));
    // A third of a turn takes red to green.
    assert_eq!(first(resobridge::Look::of(&turned).base_map), [200, 10, 100, 128]);
    // Half way from white to red in linear light.
    let layered = look("lilToon", json!({"_UseMain2ndTex": 1, "_Color2nd": [1, 0, 0, 0.5]}));
    assert_eq!(first(layered.base_map), [255, 188, 188, 255]);
    // The mask's red is 0.003035 in linear light.
    let masked = json!({"_AlphaMaskMode": 1, "_AlphaMask": "map", "_AlphaMaskScale": 100});
    assert_eq!(first(look("Hidden/lilToonTransparent", masked).base_map), [255, 255, 255, 77]);
    let inverted = json!({"_AlphaMask": "map", "_AlphaMaskBlendStrength": 100, "_AlphaMaskInvert": 1, "_Mode": 2, "_SrcBlend": 5, "_DstBlend": 10});
    assert_eq!(first(look(".poiyomi/Poiyomi Toon", inverted).base_map), [255, 255, 255, 178]);
    // The mask's colour times its alpha.
    let glowing = look("lilToon", json!({"_UseEmission": 1, "_EmissionBlendMask": "map"}));
    assert_eq!(first(glowing.emission_map), [5, 72, 147, 255]);
    let missing =
        Texture::new(Arc::new(Image::unavailable("mask", resobridge::scene::AssetError::new("it is missing"))));
    let damaged = material("Hidden/lilToonTransparent", &json!({"_MainTex": "map", "_AlphaMaskMode": 2}));
    assert_eq!(first(resobridge::Look::of(&damaged.with("_AlphaMask", Property::Texture(missing))).base_map), PIXEL);
    for shader in ["_lil/[Optional] lilToonFakeShadow", "_lil/[Optional] lilToonOutlineOnly"] {
        assert_eq!(look(shader, json!({"_Color": [1, 1, 1, 1]})).base_color.to_linear().w, 0.0);
    }
}

#[test]
fn poiyomis_adjustments_decals_and_matcap_are_baked() {
    const SHADER: &str = ".poiyomi/Poiyomi Toon";
    let texel = |properties: Value, [across, up]: [f32; 2]| {
        let pixels = resobridge::Look::of(&material(SHADER, &properties)).base_map.unwrap().image.data.load().unwrap();
        let place = (Vec2::new(across, 1.0 - up) * pixels.size().as_vec2()).as_uvec2();
        pixels.rgba().as_chunks::<4>().0[(place.y * pixels.size().x + place.x) as usize]
    };
    let adjusted = |more: Value| {
        let mut all = json!({"_MainColorAdjustToggle": 1, "_Color": [1, 0, 0, 1]});
        all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        texel(all, [0.5; 2])
    };
    let turned = json!({"_MainHueShiftToggle": 1, "_MainHueShiftColorSpace": 1, "_MainHueShift": 2.0 / 3.0});
    assert_eq!(adjusted(turned), [0, 0, 255, 255]);
    // Red counts for 0.3 of grey, and half of it is 0.5 in linear light.
    assert_eq!(adjusted(json!({"_Saturation": -1})), [149, 149, 149, 255]);
    assert_eq!(adjusted(json!({"_MainBrightness": -0.5})), [188, 0, 0, 255]);
    // CSS Color 4 gives red as oklch(0.628 0.2577 29.23), so choosing that hue leaves it red.
    let chosen = json!({"_MainHueShiftToggle": 1, "_MainHueShiftSelectOrShift": 0, "_MainHueShift": 29.234 / 360.0});
    assert_eq!(adjusted(chosen), [255, 0, 0, 255]);

    // A green bar in the upper left, wide before its quarter turn and so tall after it.
    let decal = json!({"_DecalEnabled2": 1, "_DecalColor2": [0, 1, 0, 1], "_DecalPosition2": [0.25, 0.75, 0, 0],
        "_DecalScale2": [0.4, 0.1, 1, 0], "_DecalRotation2": 90, "_DecalBlendType2": 2, "_MainTex": "map"});
    let places = [[0.25, 0.9], [0.4, 0.75], [0.25, 0.25]].map(|place| texel(decal.clone(), place));
    assert_eq!(places, [[0, 100, 0, 128], PIXEL, PIXEL]);

    // By default a matcap replaces the surface, as far as its alpha says.
    let matcap = json!({"_MatcapEnable": 1, "_Matcap": "map"});
    check(
        SHADER,
        matcap,
        "XiexeToonMaterial",
        json!({"MainTexture": [187, 187, 187, 255], "Matcap": [5, 72, 147, 255]}),
        &[],
    );
    let masked = json!({"_MatcapEnable": 1, "_Matcap": "map", "_MatcapMask": "map"});
    check(SHADER, masked, "XiexeToonMaterial", json!({"MainTexture": null, "Matcap": null}), &["whole surface"]);
}
