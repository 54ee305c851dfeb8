//! `resobridge assets`.

mod models;
mod raster;
mod sheet;
mod thumbnails;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Args;
use indicatif::HumanBytes;
use resobridge_bridge::{ListedAsset, list_assets};
use resobridge_scene::Files;

use self::thumbnails::Thumbnails;
use super::output::{count, print, print_json, say};
use super::scene::Offline;

/// How many users or dependencies a line names. The JSON and the sheet have them all.
const NAMED: usize = 8;

#[derive(Args)]
pub struct Assets {
    #[command(flatten)]
    offline: Offline,
    /// Also write the list as one web page, with thumbnails.
    #[arg(long, value_name = "FILE", value_parser = page)]
    html: Option<PathBuf>,
}

/// So that a slip cannot overwrite a model.
fn page(text: &str) -> Result<PathBuf, &'static str> {
    let is_page = [".html", ".htm"].iter().any(|extension| text.to_lowercase().ends_with(extension));
    is_page.then(|| text.into()).ok_or("expected a name that ends in .html")
}

impl Assets {
    pub fn run(self) -> Result<ExitCode> {
        let files = Files::default();
        let (scene, registry) = self.offline.load(&files)?;
        let (assets, mut diagnostics) = list_assets(&scene, &registry, &self.offline.shape.options());
        let models =
            models::list(&std::path::absolute(&self.offline.scene)?, &scene, &self.offline.project_files(&files));
        let all: Vec<&ListedAsset> = models.iter().map(|model| &model.entry).chain(&assets).collect();
        if let Some(path) = &self.html {
            let mut thumbnails = Thumbnails::new(&scene);
            let mut pictures: Vec<_> = models.iter().map(|model| thumbnails.of_model(model)).collect();
            pictures.extend(assets.iter().map(|asset| thumbnails.of_asset(asset)));
            let page = sheet::page(&models[0].entry.name, &all, pictures);
            std::fs::write(path, page)
                .map_err(|error| anyhow!("cannot write the sheet: {error}: {}", path.display()))?;
            diagnostics.extend(thumbnails.diagnostics);
        }
        if self.offline.reporting.json {
            print_json(&serde_json::json!({ "assets": all, "diagnostics": diagnostics }));
        } else {
            all.iter().for_each(|asset| print_asset(asset));
        }
        self.offline.reporting.say_findings(&diagnostics);
        let bytes = HumanBytes(assets.iter().map(|asset| asset.bytes).sum());
        say(format_args!(
            "{} from {}, about {bytes} decoded",
            count(assets.len(), "asset"),
            count(models.len(), "model")
        ));
        Ok(self.offline.reporting.exit_code(diagnostics.iter().map(|diagnostic| diagnostic.severity).max()))
    }
}

/// Its size, and an image's or mesh's measures.
fn measures(asset: &ListedAsset) -> String {
    let bytes = (asset.bytes > 0).then(|| HumanBytes(asset.bytes).to_string());
    let pixels = asset
        .image
        .as_ref()
        .filter(|_| !asset.is_missing)
        .map(|image| format!("{} x {} px", image.size.x, image.size.y));
    let vertices = asset.mesh.as_ref().map(|mesh| mesh.submeshes.iter().map(|part| part.vertex_count).sum::<usize>());
    let vertices = vertices.filter(|&number| number > 0).map(|number| format!("{number} vertices"));
    [bytes, pixels, vertices].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn print_asset(asset: &ListedAsset) {
    print(format_args!("{}  {}", asset.name, measures(asset)));
    for (title, names) in [("needs", &asset.dependencies), ("used by", &asset.users)] {
        let (named, rest) = names.split_at(names.len().min(NAMED));
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        if !named.is_empty() {
            print(format_args!("  {title}: {}{more}", named.join(", ")));
        }
    }
}
