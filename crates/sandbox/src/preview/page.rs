//! The page's files: ours, which are part of the binary, and those of three.js, which are not.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::json;

use super::Document;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const CDN: &str = "https://cdn.jsdelivr.net/npm/";

macro_rules! embed {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../web/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embed! {
    "style.css" "dom.js" "live.js" "main.js" "outcome.js" "relations.js" "sandbox.js" "selection.js" "values.js"
    "view.js" "world.js" "panels/clips.js" "panels/controls.js" "panels/editors.js" "panels/edits.js" "panels/figure.js"
    "panels/inspector.js" "panels/layout.js" "panels/menus.js" "panels/report.js" "panels/tree.js" "draw/assets.js"
    "draw/atmosphere.js" "draw/bounds.js" "draw/canvas.js" "draw/families.js" "draw/first-view.js" "draw/fog.js" "draw/geometry.js"
    "draw/lights.js" "draw/marks.js" "draw/materials.js" "draw/mirrors.js" "draw/orbit.js" "draw/particles.js"
    "draw/renderers.js" "draw/shaders.js" "draw/sky.js" "draw/solids.js" "draw/stage.js" "draw/text.js"
    "draw/textures.js" "draw/viewport.js" "draw/walker.js" "draw/writing.js"
};

/// The release of three.js that the page is written for.
#[derive(Deserialize)]
struct Pin {
    version: String,
    /// By path within its npm package.
    integrity: BTreeMap<String, String>,
}

static THREE: LazyLock<Pin> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../web/three.json")).expect("three.json is well formed"));

pub(super) fn index(has_local_three: bool) -> Document {
    let cdn = format!("{CDN}three@{}/", THREE.version);
    let (base, source) = if has_local_three { ("/three/", "") } else { (&*cdn, &*cdn) };
    let integrity: BTreeMap<_, _> =
        THREE.integrity.iter().map(|(file, hash)| (format!("{base}{file}"), hash)).collect();
    let imports =
        json!({ "three": format!("{base}build/three.module.js"), "three/addons/": format!("{base}examples/jsm/") });
    let nonce = format!("{:032x}", fastrand::u128(..));
    let html = include_str!("../../web/index.html")
        .replace("{nonce}", &nonce)
        .replace("{three-version}", &THREE.version)
        .replace("{three-base}", base)
        .replace("{import-map}", &json!({ "imports": imports, "integrity": integrity }).to_string());
    let policy = format!(
        "default-src 'self'; script-src 'self' 'nonce-{nonce}' {source}; img-src 'self' data:; base-uri 'none'; \
         frame-ancestors 'none'"
    );
    Document { policy: Some(policy), ..Document::new("text/html; charset=utf-8", html) }
}

pub(super) fn own_file(name: &str) -> Option<Document> {
    let (_, text) = FILES.iter().find(|(known, _)| *known == name)?;
    Some(Document::new(if name.ends_with(".css") { "text/css; charset=utf-8" } else { SCRIPT }, *text))
}

/// Only the pinned files are served, whatever else the folder holds.
pub(super) fn three_file(folder: &Path, name: &str) -> Option<Document> {
    let (name, _) = THREE.integrity.get_key_value(name)?;
    Some(Document::new(SCRIPT, std::fs::read(folder.join(name)).ok()?))
}
