//! Materials whose shader is in the project. Expected values follow from what the shaders would draw.

use std::sync::Arc;

use glam::{Vec4, vec4};
use resobridge_scene::components::MeshRenderer;
use resobridge_scene::{Color, Material};
use serde_json::{Value, json};

use crate::writing::{CUBE, top};
use crate::{Project, part, warnings};

const TILES: &str = "{m_Texture: {fileID: 2800000, guid: 6ebfb3ac3d20c12034f8851aaa2179c6}}";

fn painted(file: &str, shader: &str, saved: &str) -> (Arc<Material>, Vec<String>) {
    let project = Project::new();
    let shader = project.asset(file, 4_800_000, shader, "");
    let material =
        project.serialized("Own.mat", &format!("Material; m_Shader: {shader}; m_SavedProperties: {{{saved}}}"));
    let scene = project.scene(&[top(10, "m_Name: Box", &[CUBE, &format!("MeshRenderer; m_Materials: [{material}]")])]);
    (Arc::clone(&part::<MeshRenderer>(&scene, "Box").materials[0]), warnings(&scene, "unity-broken-file"))
}

fn lab(properties: &str, subshader: &str, saved: &str) -> Arc<Material> {
    painted(
        "Own.shader",
        &format!("Shader \"Own\" {{ Properties {{ {properties} }} SubShader {{ {subshader} }} }}"),
        saved,
    )
    .0
}

fn code(lines: &str) -> String {
    format!("CGPROGRAM\n{lines}\nENDCG")
}

#[test]
fn only_declared_properties_count_and_they_have_their_defaults() {
    let material = lab(
        r#"[HDR] _Glow ("Glow (RGB)", Color) = (1,1,1,1) _Paint ("Paint", color) = (0, 1, 0) // _Color ("", Color) = (1,1,1,1)
           _Gloss ("", Range(0.1, 2)) = .75 _Skin ("", 2D) = "white" {} _NoiseTex ("", 2D) = "gray" { }"#,
        "Pass {}",
        &format!(
            "m_Colors: [{{_Color: {{r: 0}}}}, {{_Glow: {{r: 2, g: 0, b: 0}}}}], m_TexEnvs: [{{_MainTex: {TILES}}}, {{_Skin: {TILES}}}]"
        ),
    );
    let names: Vec<_> = material.properties.keys().filter(|name| !name.starts_with("shader.")).collect();
    assert_eq!(names, ["_Gloss", "_Glow", "_Paint", "_Skin"]);
    assert_eq!(material.color("_Glow"), Some(Color::Linear(vec4(2.0, 0.0, 0.0, 1.0))));
    assert_eq!(material.color("_Paint"), Some(Color::Srgb(vec4(0.0, 1.0, 0.0, 1.0))));
    assert_eq!(material.float("_Gloss"), Some(0.75));
    assert_eq!(["shader.baseColor", "shader.baseMap"].map(|role| material.text(role)), [Some("_Paint"), Some("_Skin")]);
}

#[test]
fn blending_comes_from_the_pass_that_draws_the_surface() {
    let cases = [
        ("Pass {}".to_owned(), "opaque"),
        ("Blend SrcAlpha OneMinusSrcAlpha Pass {}".into(), "blend"),
        ("Blend SrcAlpha OneMinusSrcAlpha Pass { Blend Off }".into(), "opaque"),
        ("/* Blend One One */ Pass { blend one oneminussrcalpha, One One }".into(), "premultiplied"),
        ("Pass { Blend 0 SrcAlpha One }".into(), "additive"),
        ("Pass { Blend DstColor Zero }".into(), "multiply"),
        ("Pass { Blend [_From] [_To] }".into(), "blend"),
        ("Pass { ColorMask 0 }".into(), "invisible"),
        ("Pass { ColorMask 0 } Pass { Blend One One }".into(), "additive"),
        ("Pass { Cull Front } Pass { Blend One One }".into(), "additive"),
        (r#"Pass { Tags { "LightMode" = "ForwardAdd" } Blend One One } Pass {}"#.into(), "opaque"),
        (code("#pragma surface surf Lambert alpha"), "blend"),
        (code("#pragma surface surf Standard alpha"), "premultiplied"),
        (code("#pragma surface surf Standard alpha:fade"), "blend"),
        (code("#pragma surface surf Standard keepalpha"), "opaque"),
    ];
    for (subshader, expected) in cases {
        let material = lab(r#"_From ("", Float) = 5 _To ("", Int) = 0"#, &subshader, "m_Floats: [{_To: 10}]");
        assert_eq!(material.text("shader.alpha"), Some(expected), "{subshader}");
    }
}

#[test]
fn cutouts_culling_queues_and_lighting_are_found() {
    let read =
        |subshader: &str| lab(r#"_Edge ("", Float) = 0.2 _Side ("", Float) = 2"#, subshader, "m_Floats: [{_Side: 0}]");
    let cutoffs = [
        (code("#pragma surface surf Lambert alphatest:_Edge"), Some(0.2)),
        (format!("Pass {{ {} }}", code("clip(col.a - _Edge);")), Some(0.2)),
        (format!("Pass {{ {} }}", code("if (alpha < 0.1f) discard;")), Some(0.1)),
        (format!("Pass {{ {} }}", code("#if HOLES\nclip(col.a - _Edge);\n#endif\n// clip(col.a - 1);")), None),
        ("Pass { AlphaTest Greater [_Edge] }".into(), Some(0.2)),
        (r#"Tags { "RenderType"="TransparentCutout" } Pass {}"#.into(), Some(0.5)),
    ];
    for (subshader, expected) in cutoffs {
        assert_eq!(read(&subshader).float("shader.cutoff"), expected, "{subshader}");
    }
    let culls = ["Pass {}", "Cull Off Pass {}", "Pass { Cull [_Side] }"].map(|text| read(text).float("shader.cull"));
    assert_eq!(culls, [2.0, 0.0, 0.0].map(Some));
    assert_eq!(read(r#"Tags { "Queue" = "Transparent - 10" } Pass {}"#).float("shader.queue"), Some(2990.0));
    let forward = |lines| format!(r#"Pass {{ Tags {{ "LightMode" = "ForwardBase" }} {} }}"#, code(lines));
    let lit = [
        ("Pass { Lighting On }".to_owned(), true),
        (code("#pragma surface surf Lambert"), true),
        (code("#pragma surface surf Unlit"), false),
        (forward("#include \"UnityCG.cginc\""), false),
        (forward("#include \"Own.cginc\""), true),
        (forward("return _LightColor0;"), true),
    ];
    for (subshader, expected) in lit {
        assert_eq!(read(&subshader).flag("shader.lit"), Some(expected), "{subshader}");
    }
}

#[test]
fn a_shader_is_read_however_it_was_saved() {
    let clean = "// 影\nShader \"Own\" {\nProperties { _Color (\"色\", Color) = (1,0,0,1) }\nSubShader { // x\nCull Off Pass {} }\n}\n";
    let read = |text: &str| format!("{:?}", painted("Own.shader", text, ""));
    for variant in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace("SubShader", "subshader"),
    ] {
        assert_eq!(read(&variant), read(clean));
    }
}

#[test]
fn a_shader_that_is_cut_short_or_too_deep_leaves_its_materials_as_they_were() {
    let graph = graph(json!({}), &[], &[]);
    let cases = [
        ("Own.shader", "Shader \"Own\" { SubShader { Pass {".to_owned(), "cut short"),
        ("Own.shader", format!("Shader \"Own\" {}", "{".repeat(100_000)), "64 levels"),
        ("Own.shader", " ".repeat((16 << 20) + 1), "16 MiB"),
        ("Own.shadergraph", graph[..graph.len() - 5].into(), "cut short"),
        ("Own.shadergraph", graph.lines().next().unwrap().into(), "cut short"),
    ];
    for (file, text, cause) in cases {
        let (material, warnings) = painted(file, &text, "");
        assert!(!material.is_available && warnings[0].contains(cause) && warnings[0].contains(file), "{warnings:?}");
    }
}

/// Each node is its ID, its class, and for each input the node and slot that feed it, or a number.
/// A property is a node with the same ID, and a block goes by its name.
fn graph(mut target: Value, properties: &[(&str, &str, Value)], nodes: &[(&str, &str, Value)]) -> String {
    let (mut objects, mut edges, mut node_ids) = (Vec::new(), Vec::new(), Vec::new());
    let link = |id: &str| json!({"m_Id": id});
    for (name, class, value) in properties {
        let id = format!("{name} property");
        objects.push(json!({"m_ObjectId": id, "m_Type": format!("A.{class}ShaderProperty"), "m_DefaultReferenceName": name, "m_Value": value}));
        objects.push(json!({"m_ObjectId": name, "m_Type": "A.PropertyNode", "m_Property": link(&id)}));
    }
    for (id, class, inputs) in nodes {
        let mut slots = Vec::new();
        for (index, input) in inputs.as_array().unwrap().iter().enumerate() {
            let slot = format!("{id} {index}");
            objects.push(json!({"m_ObjectId": slot, "m_Id": index, "m_SlotType": 0, "m_Value": input.as_f64()}));
            edges.extend(input.as_array().map(|from| {
                json!({"m_OutputSlot": {"m_Node": {"m_Id": from[0]}, "m_SlotId": from[1]}, "m_InputSlot": {"m_Node": link(id), "m_SlotId": index}})
            }));
            slots.push(link(&slot));
        }
        let descriptor = (*class == "Block").then(|| format!("SurfaceDescription.{id}"));
        objects.push(json!({"m_ObjectId": id, "m_Type": format!("A.{class}Node"), "m_Slots": slots, "m_SerializedDescriptor": descriptor}));
        node_ids.push(link(id));
    }
    (target["m_ObjectId"], target["m_Type"], target["m_ActiveSubTarget"]) =
        ("target".into(), "A.UniversalTarget".into(), link("sub"));
    objects.extend([target, json!({"m_ObjectId": "sub", "m_Type": "A.UniversalUnlitSubTarget"})]);
    let listed: Vec<_> = properties.iter().map(|(name, ..)| link(&format!("{name} property"))).collect();
    let root =
        json!({"m_Properties": listed, "m_Nodes": node_ids, "m_Edges": edges, "m_ActiveTargets": [link("target")]});
    [root].iter().chain(&objects).map(Value::to_string).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_graph_is_reduced_to_a_tinted_texture() {
    let properties = [
        ("Color_1", "Color", json!({"r": 1, "g": 1, "b": 1, "a": 1})),
        ("Texture_2", "Texture2D", json!({})),
        ("Vector1_3", "Vector1", json!(0.5)),
    ];
    let nodes = [
        ("sample", "SampleTexture2D", json!([["Texture_2", 0]])),
        ("tinted", "Multiply", json!([["sample", 0], ["Color_1", 0]])),
        ("dimmed", "Multiply", json!([["tinted", 2], ["Vector1_3", 0]])),
        ("parts", "Split", json!([["tinted", 2]])),
        ("edge", "Fresnel", json!([])),
        ("rim", "Multiply", json!([["edge", 3], ["Color_1", 0]])),
        ("BaseColor", "Block", json!([["dimmed", 2]])),
        ("Alpha", "Block", json!([["parts", 4]])),
        ("AlphaClipThreshold", "Block", json!([0.3])),
        ("Emission", "Block", json!([["rim", 2]])),
    ];
    let saved = format!(
        "m_Colors: [{{Color_1: {{r: 1, g: 0, b: 0, a: 0.25}}}}, {{_BaseColor: {{r: 0}}}}], m_TexEnvs: [{{Texture_2: {TILES}}}], \
         m_Floats: [{{_Surface: 1}}, {{_Blend: 2}}, {{_Cull: 0}}]"
    );
    let read = |target| painted("Own.shadergraph", &graph(target, &properties, &nodes), &saved).0;
    let blended = read(json!({"m_SurfaceType": 1, "m_RenderFace": 2}));
    assert_eq!(blended.color("shader.baseColor"), Some(Color::Linear(vec4(0.5, 0.0, 0.0, 0.25))));
    assert_eq!(blended.color("shader.emission"), Some(Color::Linear(Vec4::W)));
    assert_eq!(["shader.baseMap", "shader.alpha"].map(|name| blended.text(name)), [Some("Texture_2"), Some("blend")]);
    assert_eq!(
        (blended.flag("shader.lit"), blended.float("shader.cull"), blended.color("_BaseColor")),
        (Some(false), Some(2.0), None)
    );
    assert_eq!(read(json!({"m_AlphaClip": true})).float("shader.cutoff"), Some(0.3));
    let overridden = read(json!({"m_AllowMaterialOverride": true, "m_RenderFace": 2}));
    assert_eq!((overridden.text("shader.alpha"), overridden.float("shader.cull")), (Some("additive"), Some(0.0)));
}

#[test]
fn a_graph_that_feeds_itself_is_white() {
    let nodes = [("loop", "Multiply", json!([["loop", 2], ["loop", 2]])), ("BaseColor", "Block", json!([["loop", 2]]))];
    let material = painted("Own.shadergraph", &graph(json!({}), &[], &nodes), "").0;
    assert_eq!(material.color("shader.baseColor"), Some(Color::WHITE));
}
