//! Shaders' names. Projects mostly come without their shaders, so the well-known ones are listed.

use super::Assets;
use crate::format::Reference;

pub(super) fn built_in(id: i64) -> Option<String> {
    const LIT: [&str; 4] = ["Diffuse", "Bumped Diffuse", "Specular", "Bumped Specular"];
    let legacy = |family: &str, first: i64| {
        let kinds = LIT.into_iter().chain(["VertexLit", "Parallax Diffuse", "Parallax Specular"]);
        kinds.zip(first..).find(|(_, number)| *number == id).map(|(kind, _)| format!("Legacy Shaders/{family}/{kind}"))
    };
    let name = match id {
        2 => "Legacy Shaders/Bumped Diffuse",
        3 => "Legacy Shaders/Specular",
        4 => "Legacy Shaders/Bumped Specular",
        6 => "Legacy Shaders/VertexLit",
        7 => "Legacy Shaders/Diffuse",
        10..=16 => return legacy("Self-Illumin", 10),
        20 | 27 | 28 => "Legacy Shaders/Reflective/Diffuse",
        21..=26 => return legacy("Reflective", 20),
        30..=36 => return legacy("Transparent", 30),
        50 => "Legacy Shaders/Transparent/Cutout/VertexLit",
        51..=54 => return legacy("Transparent/Cutout", 51),
        45 => "Standard (Specular setup)",
        46 => "Standard",
        47 => "Autodesk Interactive",
        103 => "Skybox/Cubemap",
        104 => "Skybox/6 Sided",
        106 => "Skybox/Procedural",
        108 => "Skybox/Panoramic",
        200 => "Legacy Shaders/Particles/Additive",
        202 => "Legacy Shaders/Particles/Additive (Soft)",
        203 => "Legacy Shaders/Particles/Alpha Blended",
        205 => "Legacy Shaders/Particles/Multiply",
        207 => "Legacy Shaders/Particles/Alpha Blended Premultiply",
        210 => "Particles/Standard Surface",
        211 => "Particles/Standard Unlit",
        10700 => "Mobile/Skybox",
        10701 => "Mobile/VertexLit",
        10703 => "Mobile/Diffuse",
        10704 => "Mobile/Bumped Diffuse",
        10705 => "Mobile/Bumped Specular",
        10708 => "Mobile/Unlit (Supports Lightmap)",
        10720 => "Mobile/Particles/Additive",
        10721 => "Mobile/Particles/Alpha Blended",
        10750 => "Unlit/Transparent",
        10751 => "Unlit/Transparent Cutout",
        10752 => "Unlit/Texture",
        10753 => "Sprites/Default",
        10755 => "Unlit/Color",
        10770 => "UI/Default",
        _ => return None,
    };
    Some(name.into())
}

fn well_known(guid: u128) -> Option<&'static str> {
    Some(match guid {
        0x933532a4fcc9baf4fa0491de14d08ed7 => "Universal Render Pipeline/Lit",
        0x8d2bb70cbf9db8d4da26e15b26e74248 => "Universal Render Pipeline/Simple Lit",
        0x650dd9526735d5b46b79224bc6e94025 => "Universal Render Pipeline/Unlit",
        0x0406db5a14f94604a8c57ccfbc9f3b46 => "Universal Render Pipeline/Particles/Unlit",
        0xdf12117ecd77c31469c224178886498e => "lilToon",
        0xefa77a80ca0344749b4f19fdd5891cbe => "Hidden/lilToonOutline",
        0x85d6126cae43b6847aff4b13f4adb8ec => "Hidden/lilToonCutout",
        0x3b4aa19949601f046a20ca8bdaee929f => "Hidden/lilToonCutoutOutline",
        0x165365ab7100a044ca85fc8c33548a62 => "Hidden/lilToonTransparent",
        0x3c79b10c7e0b2784aaa4c2f8dd17d55e => "Hidden/lilToonTransparentOutline",
        0xb269573b9937b8340b3e9e191a3ba5a8 => "Hidden/lilToonOnePassTransparent",
        0x6a77405f7dfdc1447af58854c7f43f39 => "Hidden/lilToonTwoPassTransparent",
        0x381af8ba8e1740a41b9768ccfb0416c2 => "Hidden/lilToonLite",
        0x9294844b15dca184d914a632279b24e1 => "_lil/lilToonMulti",
        0x9444ce77bf4418748b1e8591b9d97f85
        | 0x104003ab15a9f7a47b6ef0597225e771
        | 0xcef5dc16b30fdbb46b08ab424d41d1c0
        | 0x23f6705aff8bf964c87bfb3dd66ab345
        | 0x5ca92f1e9fc35504aba297fd1acd62df
        | 0x231d95ff7213dd74f82af136b256fb32 => ".poiyomi/Poiyomi Toon",
        0x1a97144e4ad27a04aafd70f7b915cedb => "VRM/MToon",
        0xe0edbf68d81d1f340ae8b110086b7063 => "VRM10/MToon10",
        0x0781c64b7f2a1604ea6aa7e252080372 => "VRM10/Universal Render Pipeline/MToon10",
        0x8c17b56f4bf084c47872edcb95237e4a => "UniGLTF/UniUnlit",
        _ => return None,
    })
}

impl Assets {
    /// The shader's name, or its GUID if that cannot be found out.
    pub(super) fn shader_name(&mut self, shader: Option<Reference>, material: &str) -> String {
        let Some((shader, guid)) = shader.and_then(|shader| Some((shader, shader.guid()?))) else {
            return "Hidden/InternalErrorShader".into();
        };
        if shader.is_built_in() {
            return built_in(shader.id).unwrap_or_else(|| format!("Built-in shader {}", shader.id));
        }
        if let Some(name) = self.shaders.get(&guid).and_then(Option::as_deref).or(well_known(guid.number())) {
            return name.into();
        }
        let found = self.locate(shader).and_then(|file| match self.project.extension(file).as_str() {
            "shadergraph" => Ok(format!("Shader Graphs/{}", self.project.stem(file))),
            _ => declared_name(&String::from_utf8_lossy(
                &self.project.read_within(file, crate::limits::SERIALIZED_FILE)?,
            ))
            .ok_or_else(|| self.project.broken(file, "it declares no shader")),
        });
        self.shaders.insert(guid, found.clone().ok());
        found.unwrap_or_else(|problem| {
            self.report.problem("shader", &problem, material);
            guid.to_string()
        })
    }
}

/// The first quoted text outside comments, which ShaderLab has after the word `Shader`.
fn declared_name(mut source: &str) -> Option<String> {
    loop {
        source = &source[source.find(['/', '"'])?..];
        source = match source.get(..2) {
            Some("//") => source.split_once('\n')?.1,
            Some("/*") => source[2..].split_once("*/")?.1,
            _ if source.starts_with('"') => return Some(source[1..].split_once('"')?.0.into()),
            _ => &source[1..],
        };
    }
}
