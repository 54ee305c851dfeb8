//! UDIM: one image for each square of UV space, numbered from 1001 in rows of ten. The engine has nothing like it, so the
//! tiles are joined into one image.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Affine2, UVec2, Vec2};
use image::imageops;
use resobridge_scene::limits::IMAGE_SIDE;
use resobridge_scene::{Asset, AssetError, AssetSource, ContentId, Diagnostic, Files, Image, Pixels, Texture};

use crate::images;

/// What stands for a tile's number in a path, in lower case.
const TOKENS: [&str; 5] = ["<udim>", "%3cudim%3e", "%(udim)d", "{udim}", "_mapid_"];
const FIRST: u32 = 1001;
const GRID: UVec2 = UVec2::new(10, 100);
/// How far UVs may stray over a tile's edge without counting as being on the next.
const MARGIN: f32 = 0.01;
const MOST_PIXELS: u64 = 8192 * 8192;

fn split_at_token(path: &str) -> Option<(&str, &str)> {
    let lower = path.to_ascii_lowercase();
    TOKENS.iter().find_map(|token| lower.rfind(token).map(|at| (&path[..at], &path[at + token.len()..])))
}

pub fn has_token(path: &str) -> bool {
    split_at_token(path).is_some()
}

/// The path of each tile that it could stand for, or the path itself.
pub fn spellings(path: &str) -> impl Iterator<Item = String> {
    let parts = split_at_token(path);
    let numbers = FIRST..FIRST + if parts.is_some() { GRID.element_product() } else { 1 };
    numbers.map(move |number| parts.map_or_else(|| path.into(), |(before, after)| format!("{before}{number}{after}")))
}

pub fn first_tile(path: &str) -> String {
    spellings(path).next().unwrap_or_default()
}

fn cell(number: u32) -> UVec2 {
    UVec2::new((number - FIRST) % GRID.x, (number - FIRST) / GRID.x)
}

fn number(cell: UVec2) -> u32 {
    FIRST + cell.x + GRID.x * cell.y
}

/// The files whose names differ only in a tile's number.
pub struct TileSet {
    folder: PathBuf,
    before: String,
    after: String,
    /// The one that the model named.
    named: u32,
    /// Otherwise the numbers may just be numbers.
    is_declared: bool,
    /// By the lowest and the highest tile.
    joined: HashMap<[UVec2; 2], Arc<Image>>,
}

/// Where a material's UVs go.
struct Reach {
    low: UVec2,
    high: UVec2,
    /// The tiles that have a vertex well within them.
    used: BTreeSet<u32>,
}

impl Reach {
    /// `None` if they leave the grid.
    fn of(uvs: &[Vec2]) -> Option<Self> {
        let least = (uvs.iter().copied().reduce(Vec2::min)? + MARGIN).floor();
        let most = (uvs.iter().copied().reduce(Vec2::max)? - MARGIN).floor().max(least);
        let is_within = |uv: &&Vec2| (uv.fract_gl() - 0.5).abs().max_element() < 0.5 - MARGIN;
        (least.min_element() >= 0.0 && most.cmplt(GRID.as_vec2()).all()).then(|| {
            let used = uvs.iter().filter(is_within).map(|uv| number(uv.as_uvec2())).collect();
            Self { low: least.as_uvec2(), high: most.as_uvec2(), used }
        })
    }

    fn contains(&self, number: u32) -> bool {
        cell(number).clamp(self.low, self.high) == cell(number)
    }
}

impl TileSet {
    /// `None` unless the file's name has a tile's number.
    pub fn around(path: &Path, is_declared: bool) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let is_number = |digits: &&str| digits.len() == 4 && digits.starts_with('1') && *digits != "1000";
        let digits = name.rsplit(|letter: char| !letter.is_ascii_digit()).find(is_number)?;
        let (before, after) = name.rsplit_once(digits)?;
        let (folder, named, joined) = (Path::new(".").join(path.parent()?), digits.parse().ok()?, HashMap::new());
        Some(Self { folder, before: before.into(), after: after.into(), named, is_declared, joined })
    }

    fn name(&self) -> String {
        format!("{}<UDIM>{}", self.before, self.after)
    }

    fn on_disk(&self, files: &Files) -> BTreeMap<u32, PathBuf> {
        let extension = self.after.rsplit('.').next().unwrap_or_default();
        let numbered = |path: PathBuf| {
            let other = Self::around(&path, false)?;
            (other.before == self.before && other.after == self.after).then_some((other.named, path))
        };
        files.list(&self.folder, extension).unwrap_or_default().into_iter().filter_map(numbered).collect()
    }

    pub fn join(
        &mut self,
        texture: &mut Texture,
        uvs: impl FnOnce(usize) -> Vec<Vec2>,
        files: &Files,
        findings: &mut Vec<Diagnostic>,
    ) {
        let mut tiles = self.on_disk(files);
        if tiles.is_empty() || tiles.len() == 1 && !self.is_declared {
            return;
        }
        let mut uvs = uvs(texture.uv_set);
        uvs.iter_mut().for_each(|uv| *uv = texture.transform.transform_point2(*uv));
        uvs.retain(|uv| uv.is_finite());
        let Some(reach) = Reach::of(&uvs) else {
            let message = "its UVs leave the grid of UDIM tiles, so one tile repeats";
            return findings
                .extend(self.is_declared.then(|| Diagnostic::warning("tiles-skipped", message).about(self.name())));
        };
        tiles.retain(|&number, _| reach.contains(number));
        let missing: Vec<String> =
            reach.used.iter().filter(|number| !tiles.contains_key(number)).map(u32::to_string).collect();
        let has_others = tiles.keys().any(|&number| number != self.named);
        // A texture that repeats has UVs beyond the last file that happens to be numbered like it.
        let fits = tiles.keys().map(|&number| cell(number)).reduce(UVec2::max) == Some(reach.high)
            && (self.named == FIRST || reach.contains(self.named));
        let are_tiles = self.is_declared || has_others && fits;
        if !are_tiles {
            return;
        }
        if !missing.is_empty() {
            let finding = Diagnostic::warning("tiles-missing", "UDIM tiles that its UVs are on are missing");
            findings.push(finding.listing(missing).about(self.name()));
        }
        if has_others {
            let (name, cells) = (self.name(), reach.high - reach.low + 1);
            let join = || Arc::new(Joined::image(name, &tiles, &reach, files, findings));
            texture.image = Arc::clone(self.joined.entry([reach.low, reach.high]).or_insert_with(join));
            let into_image =
                Affine2::from_scale(cells.as_vec2().recip()) * Affine2::from_translation(-reach.low.as_vec2());
            texture.transform = into_image * texture.transform;
        }
    }
}

struct Joined {
    /// With their columns and rows from the top left.
    tiles: Vec<(UVec2, Image)>,
    cells: UVec2,
    tile_size: UVec2,
}

impl Joined {
    fn image(
        name: String,
        paths: &BTreeMap<u32, PathBuf>,
        reach: &Reach,
        files: &Files,
        findings: &mut Vec<Diagnostic>,
    ) -> Image {
        let place = |cell: UVec2| UVec2::new(cell.x - reach.low.x, reach.high.y - cell.y);
        let tiles: Vec<_> =
            paths.iter().map(|(&number, path)| (place(cell(number)), images::from_file(path, files))).collect();
        let (cells, largest) =
            (reach.high - reach.low + 1, tiles.iter().map(|(_, tile)| tile.size).fold(UVec2::ONE, UVec2::max));
        let is_too_large = |size: UVec2| {
            u64::from(size.max_element()) > IMAGE_SIDE.most() || size.as_u64vec2().element_product() > MOST_PIXELS
        };
        let mut tile_size = largest;
        while is_too_large(tile_size * cells) {
            tile_size = (tile_size / 2).max(UVec2::ONE);
        }
        if tile_size != largest {
            let message =
                format!("to fit one image, its UDIM tiles are reduced to {} x {} pixels", tile_size.x, tile_size.y);
            findings.push(Diagnostic::warning("tiles-limited", message).about(&name));
        }
        Image::new(name, tile_size * cells, Asset::new(Self { tiles, cells, tile_size }))
    }
}

impl AssetSource<Pixels> for Joined {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        let layout = ContentId::of(b"UDIM tiles").and(bytemuck::cast_slice(&[self.cells, self.tile_size]));
        self.tiles.iter().try_fold(layout, |id, (place, tile)| {
            Ok(id.and(bytemuck::bytes_of(place)).and(tile.data.content_id()?.as_bytes()))
        })
    }

    fn load(&self) -> Result<Pixels, AssetError> {
        let size = self.tile_size * self.cells;
        let mut whole = images::resized(Pixels::try_from_fn(size, |_, _| [128, 128, 128, 255])?, size)?;
        for (place, tile) in &self.tiles {
            let picture = images::resized(tile.data.load()?, self.tile_size)?;
            let corner = *place * self.tile_size;
            imageops::replace(&mut whole, &picture, corner.x.into(), corner.y.into());
        }
        Pixels::new(size, whole.into_raw())
    }
}
