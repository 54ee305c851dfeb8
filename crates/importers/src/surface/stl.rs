//! STL, as text or binary.

use std::path::Path;

use glam::{DVec3, Vec3, Vec4};
use indexmap::IndexSet;
use resobridge_scene::limits::{TRIANGLES, VERTICES};
use resobridge_scene::{Diagnostic, Files, Scene};

use super::Surface;
use crate::{ImportFailure, ImportOptions, Importer, Registration, names};

const HEADER_BYTES: usize = 80;
const FACET_BYTES: usize = 50;
/// STL has no unit. Printing's is the millimetre, and little is printed that is smaller than this.
const SMALLEST_PRINT: f64 = 10.0;
/// 0.8 in sRGB, as for a model without colours.
const GREY: Vec3 = Vec3::splat(0.906);

struct Stl;

inventory::submit! { Registration { importer: &Stl, built_in: true } }

impl Importer for Stl {
    fn name(&self) -> &str {
        "STL"
    }

    fn extensions(&self) -> &[&str] {
        &["stl"]
    }

    fn import(&self, path: &Path, files: &Files, _: &ImportOptions) -> Result<Scene, ImportFailure> {
        read(&files.read(path)?, path).map_err(ImportFailure::Broken)
    }
}

/// Each facet has its own corners. Those at one place become one point, so that curved surfaces can be shaded smoothly.
#[derive(Default)]
struct Facets {
    points: IndexSet<[u64; 3]>,
    surface: Surface,
}

impl Facets {
    fn add(&mut self, corners: [DVec3; 3]) -> Result<(), String> {
        let points = corners.map(|corner| self.points.insert_full(bytemuck::cast(corner + DVec3::ZERO)).0 as u32);
        self.surface.triangles.push(points);
        VERTICES.check("it", self.points.len()).and(TRIANGLES.check("it", self.surface.triangles.len()))
    }
}

fn read(bytes: &[u8], path: &Path) -> Result<Scene, String> {
    crate::lfs::refuse_stub(bytes)?;
    if bytes.is_empty() {
        return Err("the file is empty".into());
    }
    // A binary file may start with `solid` too, but its count of facets has a zero byte.
    let start = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start();
    let is_text = start.get(..5).is_some_and(|word| word.eq_ignore_ascii_case(b"solid"))
        && !bytes[..bytes.len().min(HEADER_BYTES + 4 + FACET_BYTES)].contains(&0);
    let Facets { points, mut surface } = if is_text { read_text(start)? } else { read_binary(bytes)? };
    if surface.triangles.is_empty() {
        return Err("it has no facets".into());
    }
    surface.points = points.into_iter().map(bytemuck::cast).collect();
    let finite = || surface.points.iter().copied().filter(|point| point.is_finite());
    let size = finite().reduce(DVec3::max).unwrap_or_default() - finite().reduce(DVec3::min).unwrap_or_default();
    (surface.is_z_up, surface.is_in_millimetres) = (true, size.max_element() >= SMALLEST_PRINT);
    let note = surface.is_in_millimetres.then(|| {
        let message = "STL has no unit, and a model of this size is taken to be in millimetres";
        Diagnostic::note("unit-assumed", message).remedy("--scale 1000 makes them metres")
    });
    surface.scene(path, note.into_iter().collect())
}

fn read_text(bytes: &[u8]) -> Result<Facets, String> {
    let (mut facets, mut corners, mut is_closed) = (Facets::default(), Vec::new(), false);
    let line_end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
    for (number, line) in (1..).zip(bytes.split(|&byte| byte == line_end)) {
        let line = names::text(line).to_ascii_lowercase().replace(',', ".");
        let mut words = line.split_whitespace();
        while let Some(word) = words.next() {
            match word {
                // The rest of the line is a name.
                "solid" | "endsolid" | "end" => {
                    is_closed = word != "solid";
                    break;
                }
                "vertex" if corners.len() < 3 => {
                    let mut coordinate = || words.next().map(|word| word.parse().unwrap_or(f64::NAN));
                    let corner = (|| Some(DVec3::new(coordinate()?, coordinate()?, coordinate()?)))();
                    corners.push(corner.ok_or_else(|| format!("the vertex in line {number} is cut short"))?);
                }
                "vertex" | "endloop" => match <[DVec3; 3]>::try_from(std::mem::take(&mut corners)) {
                    Ok(corners) if word == "endloop" => facets.add(corners)?,
                    _ => return Err(format!("the facet in line {number} does not have three vertices")),
                },
                _ => {}
            }
        }
    }
    if is_closed { Ok(facets) } else { Err("the file is cut short, before `endsolid` (export it again)".into()) }
}

fn read_binary(bytes: &[u8]) -> Result<Facets, String> {
    let unknown = "it is neither binary STL nor STL text in UTF-8";
    let (header, rest) = bytes.split_first_chunk::<HEADER_BYTES>().ok_or(unknown)?;
    let (count, rest) = rest.split_first_chunk().ok_or(unknown)?;
    let (count, stored) = (u32::from_le_bytes(*count) as usize, rest.as_chunks::<FACET_BYTES>().0);
    let stored = stored
        .get(..count)
        .ok_or_else(|| format!("{unknown}, or is cut short: it holds {} of {count} facets", stored.len()))?;
    TRIANGLES.check("it", count)?;
    let mut facets = Facets::default();
    for facet in stored {
        let numbers = facet[12..48].as_chunks().0;
        let corner = |at: usize| [0, 1, 2].map(|axis| f64::from(f32::from_le_bytes(numbers[3 * at + axis]))).into();
        facets.add([0, 1, 2].map(corner))?;
    }
    facets.surface.triangle_colors =
        colors(header, stored.iter().map(|facet| u16::from_le_bytes([facet[48], facet[49]])));
    Ok(facets)
}

/// Five bits for each channel. Magics names the model's colour in the header, has red lowest, and clears the top bit
/// of a facet with its own. VisCAM has blue lowest, and sets that bit.
fn colors(header: &[u8], attributes: impl Iterator<Item = u16> + Clone) -> Vec<Vec4> {
    let named = header.windows(9).find_map(|own| own.strip_prefix(b"COLOR="));
    let named = named.map(|rgb| Vec3::new(rgb[0].into(), rgb[1].into(), rgb[2].into()) / 255.0);
    let is_plain = attributes.clone().all(|bits| bits == 0);
    let own = |bits: u16| {
        let shifts = if named.is_some() { [0, 5, 10] } else { [10, 5, 0] };
        let has_own = (bits >> 15 == 0) == named.is_some() && !is_plain;
        has_own.then(|| Vec3::from(shifts.map(|shift| f32::from(bits >> shift & 31) / 31.0)))
    };
    if named.is_none() && attributes.clone().all(|bits| own(bits).is_none()) {
        return Vec::new();
    }
    attributes.map(|bits| own(bits).or(named).unwrap_or(GREY).extend(1.0)).collect()
}
