//! The asset list as one web page that loads nothing.

use std::collections::HashMap;
use std::io::Cursor;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::{ImageFormat, RgbaImage};
use indexmap::IndexMap;
use resobridge_bridge::ListedAsset;
use resobridge_material_converters::Look;
use resobridge_scene::{Color, Material};

use crate::cli::output::count;

const STYLE: &str = "\
:root { color-scheme: light dark; --missing: #b3261e }
@media (prefers-color-scheme: dark) { :root { --missing: #ff8f8f } }
body { font: 14px system-ui, sans-serif; margin: 2em; background: Canvas; color: CanvasText }
table { border-collapse: collapse; width: 100% }
th, td { border-top: 1px solid #8886; padding: .5em; text-align: left; vertical-align: top; overflow-wrap: anywhere }
img { width: 128px; height: 128px; object-fit: contain; background: #6b7280; display: block }
ul { margin: 0; padding: 0; list-style: none; max-height: 128px; overflow-y: auto }
small { opacity: .7 }
strong { color: var(--missing) }";

pub fn page(title: &str, assets: &[&ListedAsset], pictures: Vec<Option<RgbaImage>>) -> String {
    let title = escaped(title);
    let labels: HashMap<&str, String> = assets.iter().map(|asset| (asset.name.as_str(), label(asset))).collect();
    let rows: String = assets.iter().zip(pictures).map(|(asset, picture)| row(asset, picture, &labels)).collect();
    let mut kinds: IndexMap<&str, usize> = IndexMap::new();
    assets.iter().for_each(|asset| *kinds.entry(&asset.kind).or_default() += 1);
    let mut totals: Vec<String> = kinds.iter().map(|(kind, number)| format!("{}: {number}", escaped(kind))).collect();
    let missing = assets.iter().filter(|asset| asset.is_missing).count();
    totals.extend((missing > 0).then(|| format!("<strong>missing: {missing}</strong>")));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{title}</title>\n\
         <style>\n{STYLE}\n</style>\n<h1>{title}</h1>\n<p>{}</p>\n<table>\n\
         <tr><th><th>Asset<th>Size<th>Needs<th>Used by\n{rows}</table>\n</html>\n",
        totals.join(" · ")
    )
}

/// As markup. Files often give meshes no name, or one such as `Cube.014`, so a mesh also goes by its first node.
fn label(asset: &ListedAsset) -> String {
    let node = asset.users.first().filter(|_| asset.mesh.is_some()).and_then(|path| path.rsplit('/').next());
    let name = match node.filter(|node| !node.is_empty() && asset.name != format!("Mesh: {node}")) {
        Some(node) => format!("Mesh of {} <small>({})</small>", escaped(node), escaped(&asset.name)),
        None => escaped(&asset.name),
    };
    if asset.is_missing { format!("{name} <strong>missing</strong>") } else { name }
}

fn row(asset: &ListedAsset, picture: Option<RgbaImage>, labels: &HashMap<&str, String>) -> String {
    let list = |names: &[String], noun: &str| {
        let item =
            |name: &String| format!("<li>{}", labels.get(name.as_str()).cloned().unwrap_or_else(|| escaped(name)));
        let total =
            if names.len() > 1 { format!("<small>{}</small>", count(names.len(), noun)) } else { String::new() };
        format!("{total}<ul>{}</ul>", names.iter().map(item).collect::<String>())
    };
    format!(
        "<tr><td>{}<th>{}<td>{}<td>{}<td>{}\n",
        picture.and_then(|picture| embedded(&picture)).unwrap_or_default(),
        label(asset),
        asset.material.as_deref().map_or_else(|| super::measures(asset), base_colour),
        list(&asset.dependencies, "item"),
        list(&asset.users, "user"),
    )
}

fn base_colour(material: &Material) -> String {
    let linear = Look::of(material).base_color.to_linear().truncate();
    let [r, g, b] = linear.to_array().map(|part| (Color::srgb_from_linear(part) * 255.0).round() as u8);
    format!("#{r:02x}{g:02x}{b:02x}")
}

fn embedded(picture: &RgbaImage) -> Option<String> {
    let mut png = Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png).ok()?;
    Some(format!("<img alt=\"\" src=\"data:image/png;base64,{}\">", BASE64_STANDARD.encode(png.get_ref())))
}

/// For text between tags. No name goes into an attribute.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mesh_goes_by_its_first_node() {
        let mut asset = ListedAsset::default();
        (asset.name, asset.users) = ("Mesh #2".to_owned(), vec!["Room/Chair".to_owned(), "Stool".to_owned()]);
        asset.mesh = Some(resobridge_scene::Primitive::Sphere { radius: 1.0 }.mesh().into());
        assert_eq!(label(&asset), "Mesh of Chair <small>(Mesh #2)</small>");
    }
}
