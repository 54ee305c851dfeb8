//! `resobridge assets`.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::support::Studio;

const SCENE: &str = r##"version = 1
[material."<script>Paint"]
baseColorTexture = "flag.png"
[material.Green]
baseColorFactor = "#00ff00"
[[node]]
name = "Front"
source = "panel.obj"
material = "<script>Paint"
[[node]]
name = "Back"
source = "panel.obj"
material = "Green"
position = [0, 0, -0.1]
"##;

/// Two upright squares, close behind each other. The front one is red above and blue below.
fn panels() -> Studio {
    let studio = Studio::new();
    let corners = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";
    studio.save("panel.obj", format!("o Panel\n{corners}f 1/1 2/2 3/3 4/4\n"));
    let flag = RgbaImage::from_fn(512, 256, |_, y| Rgba(if y < 128 { [255, 0, 0, 255] } else { [0, 0, 255, 255] }));
    flag.save(studio.path("flag.png")).unwrap();
    studio.save("panels.scene.toml", SCENE);
    studio
}

fn thumbnail(page: &str, name: &str) -> Option<RgbaImage> {
    let row = page.lines().find(|row| row.starts_with("<tr>") && row.contains(&format!("<th>{name}"))).unwrap();
    let encoded = row.split_once("base64,")?.1.split('"').next()?;
    Some(image::load_from_memory(&BASE64_STANDARD.decode(encoded).unwrap()).unwrap().into_rgba8())
}

#[test]
fn each_asset_has_its_type_size_dependencies_and_users() {
    let studio = panels();
    let list = studio.run_offline(&["assets", "panels.scene.toml", "--json"]).ok().json();
    let asset = |name: &str| -> &Value {
        let mut assets = list["assets"].as_array().unwrap().iter();
        assets.find(|asset| asset["name"].as_str().unwrap().starts_with(name)).unwrap_or_else(|| panic!("{list:#}"))
    };
    let texture = json!({
        "name": "Texture: flag.png", "type": "texture", "bytes": 512 * 256 * 4, "dependencies": [],
        "users": ["Material: <script>Paint"],
    });
    assert_eq!(asset("Texture: flag.png"), &texture);
    assert_eq!(asset("Material: <script>Paint")["dependencies"], json!(["Texture: flag.png"]));
    assert_eq!(asset("Mesh")["users"], json!(["Front/Panel", "Back/Panel"]));
    assert_eq!(asset("Model: panels.scene.toml")["dependencies"], json!(["flag.png", "panel.obj"]));
    assert_eq!(asset("Model: panel.obj")["users"], json!(["Model: panels.scene.toml"]));
    assert_eq!(asset("Model: panel.obj")["bytes"], fs::metadata(studio.path("panel.obj")).unwrap().len());
    let plain = studio.run_offline(&["assets", "panels.scene.toml"]).ok().stdout;
    assert!(
        plain.contains("Texture: flag.png  512.00 KiB, 512 x 256 px\n  used by: Material: <script>Paint"),
        "{plain}"
    );
}

#[test]
fn the_sheet_draws_models_upright_with_the_nearest_surface_and_keeps_names_as_text() {
    let studio = panels();
    studio.run_offline(&["assets", "panels.scene.toml", "--html", "sheet.html"]).ok();
    let page = fs::read_to_string(studio.path("sheet.html")).unwrap();
    assert!(!page.contains("<script>") && page.contains("&lt;script&gt;Paint"));
    let texture = thumbnail(&page, "Texture: flag.png").unwrap();
    assert_eq!((texture.dimensions(), texture[(0, 0)].0), ((128, 64), [255, 0, 0, 255]));
    for name in ["Model: panels.scene.toml", "Mesh"] {
        let picture = thumbnail(&page, name).unwrap();
        let lit = |x, y| picture[(x, y)].0.map(|channel| channel > 100);
        assert_eq!(
            [lit(64, 40), lit(64, 90), lit(0, 0)],
            [[true, false, false, true], [false, false, true, true], [false; 4]]
        );
    }
    let whole = thumbnail(&page, "Model: panels.scene.toml").unwrap();
    assert!(whole.pixels().any(|pixel| pixel[1] > 100 && pixel[0] == 0), "the back panel shows at the edge");
}

#[test]
fn the_sheet_marks_what_is_missing_counts_users_and_shows_materials_and_meshes_as_they_are_used() {
    let studio = panels();
    studio.save("panels.scene.toml", SCENE.replace("name = \"Front\"", "name = \"Front\"\nrotation = [0, 0, 180]"));
    let sheet = || {
        studio.run_offline(&["assets", "panels.scene.toml", "--html", "sheet.html"]).ok();
        fs::read_to_string(studio.path("sheet.html")).unwrap()
    };
    let page = sheet();
    assert!(page.contains("<small>2 users</small>") && page.contains("#00ff00") && !page.contains("<strong>"));
    assert_eq!(
        thumbnail(&page, "Material: Green").unwrap()[(64, 64)].0.map(|part| part > 100),
        [false, true, false, true]
    );
    assert!(thumbnail(&page, "Mesh").unwrap()[(64, 40)][2] > 100, "its first node is upside down");

    fs::remove_file(studio.path("flag.png")).unwrap();
    let page = sheet();
    assert_eq!(page.matches("Texture: flag.png <strong>missing</strong>").count(), 2, "in its row and its material's");
}

#[test]
fn a_broken_image_costs_only_its_thumbnail_and_a_model_is_never_overwritten() {
    let studio = panels();
    studio.save("flag.png", &fs::read(studio.path("flag.png")).unwrap()[..100]);
    let run = studio.run_offline(&["assets", "panels.scene.toml", "--html", "sheet.html"]).ok();
    assert!(run.stderr.contains("cannot read the image"), "{}", run.stderr);
    let page = fs::read_to_string(studio.path("sheet.html")).unwrap();
    assert!(thumbnail(&page, "Texture: flag.png").is_none() && thumbnail(&page, "Mesh").is_some());
    assert_eq!(studio.run_offline(&["assets", "panels.scene.toml", "--html", "panel.obj"]).code, Some(2));
}
