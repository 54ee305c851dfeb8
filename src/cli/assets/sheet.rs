//! The asset list as one web page that loads nothing.

use std::io::Cursor;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::{ImageFormat, RgbaImage};
use resobridge_bridge::ListedAsset;

const STYLE: &str = "\
body { font: 14px system-ui, sans-serif; margin: 2em; color-scheme: light dark }
table { border-collapse: collapse; width: 100% }
th, td { border-top: 1px solid #8886; padding: .5em; text-align: left; vertical-align: top; overflow-wrap: anywhere }
img { width: 128px; height: 128px; object-fit: contain; background: #6b7280; display: block }
ul { margin: 0; padding: 0; list-style: none; max-height: 128px; overflow-y: auto }";

pub fn page<'a>(title: &str, assets: impl Iterator<Item = (&'a ListedAsset, Option<RgbaImage>)>) -> String {
    let title = escaped(title);
    let rows: String = assets.map(|(asset, picture)| row(asset, picture)).collect();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{title}</title>\n\
         <style>\n{STYLE}\n</style>\n<h1>{title}</h1>\n<table>\n\
         <tr><th><th>Asset<th>Size<th>Needs<th>Used by\n{rows}</table>\n</html>\n"
    )
}

fn row(asset: &ListedAsset, picture: Option<RgbaImage>) -> String {
    let list = |names: &[String]| names.iter().map(|name| format!("<li>{}", escaped(name))).collect::<String>();
    format!(
        "<tr><td>{}<th>{}<td>{}<td><ul>{}</ul><td><ul>{}</ul>\n",
        picture.and_then(|picture| embedded(&picture)).unwrap_or_default(),
        escaped(&asset.name),
        super::measures(asset),
        list(&asset.dependencies),
        list(&asset.users),
    )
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
