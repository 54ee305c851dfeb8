//! What a shader's code gives away without being compiled. Included files are not followed.

use std::sync::LazyLock;

use regex_lite::Regex;

/// Names that only code which deals with lights has.
const LIGHTING: [&str; 12] = [
    "_LightColor0",
    "_WorldSpaceLightPos0",
    "ShadeSH",
    "ShadeVertexLights",
    "UnityStandardCore",
    "UNITY_LIGHTMODEL_AMBIENT",
    "unity_Lightmap",
    "GetMainLight",
    "_MainLightColor",
    "UniversalFragment",
    "LitForwardPass",
    "PBRForwardPass",
];

/// The includes that come with Unity.
const STOCK_INCLUDES: [&str; 5] = ["unity", "lighting.cginc", "autolight", "hlslsupport", "packages/com.unity"];

pub(super) struct Program {
    /// The words of `#pragma surface` after the function: the lighting model, then the options.
    pub surface: Option<Vec<String>>,
    pub uses_lights: bool,
    pub reads_vertex_colors: bool,
    /// Part of it is in files of its own.
    pub has_unseen_code: bool,
    /// A test of alpha that no keyword switches off, with the property or number that it compares with.
    pub clips_at: Option<String>,
}

/// `clip(colour.a - X)`, or `if (colour.a < X) discard`.
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static CLIP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"clip\s*\(.*(?:\.a|[aA]lpha)\w*[\s)]*-\s*([\w.]+)|(?:\.a|[aA]lpha)\s*<=?\s*([\w.]+)[\s){]*discard")
        .unwrap()
});

/// What follows the comment that `text` starts with, if it does. ShaderLab has the same comments as its code.
pub(super) fn after_comment(text: &str) -> Option<&str> {
    match text.split_at_checked(2)? {
        ("//", comment) => Some(comment.trim_start_matches(|letter| !"\r\n".contains(letter))),
        ("/*", comment) => Some(comment.split_once("*/").unwrap_or_default().1),
        _ => None,
    }
}

fn without_comments(mut code: &str) -> String {
    let mut kept = String::new();
    while let Some(slash) = code.find('/') {
        let (end, rest) = after_comment(&code[slash..]).map_or((slash + 1, &code[slash + 1..]), |rest| (slash, rest));
        kept += &code[..end];
        code = rest;
    }
    kept + code
}

pub(super) fn scan(code: &str) -> Program {
    let code = without_comments(code);
    let (mut surface, mut has_unseen_code, mut clips_at, mut conditions) = (None, false, None, 0_usize);
    for line in code.split(['\r', '\n']).map(str::trim) {
        let mut words = line.trim_start_matches('#').split_whitespace();
        match words.next().filter(|_| line.starts_with('#')) {
            Some("pragma") if words.next() == Some("surface") => {
                surface = Some(words.skip(1).map(Into::into).collect())
            }
            Some("include") => {
                let file = words.next().unwrap_or_default().trim_start_matches(['"', '<']).to_lowercase();
                has_unseen_code |= !STOCK_INCLUDES.iter().any(|stock| file.starts_with(stock));
            }
            Some("if" | "ifdef" | "ifndef") => conditions += 1,
            Some("endif") => conditions = conditions.saturating_sub(1),
            None if conditions == 0 && clips_at.is_none() && (line.contains("clip") || line.contains("discard")) => {
                clips_at =
                    CLIP.captures(line).and_then(|found| found.get(1).or(found.get(2))).map(|at| at.as_str().into());
            }
            _ => {}
        }
    }
    let lower = code.to_lowercase();
    Program {
        surface,
        uses_lights: LIGHTING.iter().any(|name| code.contains(name)),
        reads_vertex_colors: [".color", ".vertexcolor", ".vertcolor", ".vcolor", ".ase_color"]
            .iter()
            .any(|member| lower.contains(member)),
        has_unseen_code,
        clips_at,
    }
}
