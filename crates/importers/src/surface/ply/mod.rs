//! PLY: a scan's points or faces, with its colours or textures.

mod rows;

use std::path::Path;

use glam::{DVec2, DVec3, Vec2, Vec3, Vec4};
use ply_rs_bw::ply::{ElementDef, PropertyType, ScalarType};
use resobridge_scene::limits::{Limit, TRIANGLES, VERTICES};
use resobridge_scene::{Diagnostic, Files, Scene, Texture};

use super::Surface;
use crate::textures::TextureFiles;
use crate::{ImportFailure, ImportOptions, Importer, Registration};
use rows::Rows;

const TEXTURES: Limit = Limit::new(1000, "textures");
const COLORS: [[&str; 3]; 3] =
    [["red", "green", "blue"], ["diffuse_red", "diffuse_green", "diffuse_blue"], ["r", "g", "b"]];
const UVS: [[&str; 2]; 4] = [["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];
/// A Gaussian splat's colour, as a factor of the first spherical harmonic.
const SPLAT_COLOR: [&str; 3] = ["f_dc_0", "f_dc_1", "f_dc_2"];
const FIRST_HARMONIC: f32 = 0.282_094_8;
/// PLY has no axes. These programs name themselves in a comment, and write their own.
const Z_UP_PROGRAMS: [&str; 2] = ["blender", "cloudcompare"];

struct Ply;

inventory::submit! { Registration { importer: &Ply, built_in: true } }

impl Importer for Ply {
    fn name(&self) -> &str {
        "PLY"
    }

    fn extensions(&self) -> &[&str] {
        &["ply"]
    }

    fn import(&self, path: &Path, files: &Files, _: &ImportOptions) -> Result<Scene, ImportFailure> {
        read(&files.read(path)?, path, files).map_err(ImportFailure::Broken)
    }
}

fn read(bytes: &[u8], path: &Path, files: &Files) -> Result<Scene, String> {
    crate::lfs::refuse_stub(bytes)?;
    let (header, mut rows) = rows::open(bytes)?;
    let (mut surface, mut findings) = (Surface::default(), Vec::new());
    let mut lose = |message: &str| findings.push(Diagnostic::warning("mesh-simplified", message));
    for element in header.elements.values().filter(|element| element.count > 0) {
        match element.name.as_str() {
            "vertex" => read_vertices(element, &mut rows, &mut surface)?,
            "face" => read_faces(element, &mut rows, &mut surface)?,
            "tristrips" if header.elements.get("face").is_none_or(|faces| faces.count == 0) => {
                read_strips(element, &mut rows, &mut surface)?
            }
            _ => rows.read(element, |_| Ok(()))?,
        }
        if element.name == "edge" {
            lose("its lines are left out, as Resonite draws only triangles and points");
        } else if columns(element, &[SPLAT_COLOR]).is_some() {
            lose("its Gaussian splats become plain points");
        }
    }
    let names_program = |comment: &String| Z_UP_PROGRAMS.iter().any(|name| comment.to_lowercase().contains(name));
    surface.is_z_up = header.comments.iter().filter(|comment| texture_name(comment).is_none()).any(names_program);
    let has_uvs = !surface.uvs.is_empty() || !surface.triangle_uvs.is_empty();
    if has_uvs && !surface.triangles.is_empty() {
        let names: Vec<&str> = header.comments.iter().filter_map(|comment| texture_name(comment)).collect();
        TEXTURES.check("it", names.len())?;
        let mut textures = TextureFiles::new(path, Vec::new(), files);
        surface.textures = names.into_iter().map(|name| Texture::new(textures.find(&[name]))).collect();
        findings.extend(textures.into_diagnostics());
    }
    surface.scene(path, findings)
}

/// As MeshLab writes it: `comment TextureFile wall.png`.
fn texture_name(line: &str) -> Option<&str> {
    let (keyword, name) = line.split_once(char::is_whitespace)?.1.trim().split_once(char::is_whitespace)?;
    keyword.eq_ignore_ascii_case("texturefile").then(|| name.trim().trim_matches('"'))
}

/// Where the first of these spellings is in a row.
fn columns<const N: usize>(element: &ElementDef, spellings: &[[&str; N]]) -> Option<[usize; N]> {
    let found =
        |names: &[&str; N]| names.iter().map(|name| element.properties.get_index_of(*name)).collect::<Option<Vec<_>>>();
    spellings.iter().find_map(found)?.try_into().ok()
}

fn numbers<const N: usize>(row: &[Vec<f64>], columns: [usize; N]) -> [f64; N] {
    columns.map(|column| row[column].first().copied().unwrap_or(f64::NAN))
}

fn vector(row: &[Vec<f64>], columns: [usize; 3]) -> Vec3 {
    DVec3::from(numbers(row, columns)).as_vec3()
}

/// One that is no index refers to no vertex.
fn index(number: f64) -> u32 {
    if number >= 0.0 { number as u32 } else { u32::MAX }
}

/// The stored type does not tell how far colours run: to 1, to 255 or, in 16 bits, to 65,535.
fn normalise(colors: &mut [Vec4], element: &ElementDef, columns: Option<[usize; 3]>) {
    let Some([red, ..]) = columns else { return };
    let is_fraction =
        matches!(element.properties[red].data_type, PropertyType::Scalar(ScalarType::Float | ScalarType::Double));
    let white =
        match colors.iter().filter(|color| color.is_finite()).map(|color| color.max_element()).fold(0.0, f32::max) {
            ..2.0 if is_fraction => 1.0,
            ..256.0 => 255.0,
            _ => 65_535.0,
        };
    colors.iter_mut().for_each(|color| *color = (*color / white).with_w(1.0));
}

fn read_vertices(element: &ElementDef, rows: &mut Rows<'_>, surface: &mut Surface) -> Result<(), String> {
    VERTICES.check("it", element.count)?;
    let position =
        columns(element, &[["x", "y", "z"]]).ok_or("its vertices have no x, y and z (save it uncompressed)")?;
    let (normal, color, uv) =
        (columns(element, &[["nx", "ny", "nz"]]), columns(element, &COLORS), columns(element, &UVS));
    let splat = columns(element, &[SPLAT_COLOR]).filter(|_| color.is_none());
    rows.read(element, |row| {
        surface.points.push(numbers(row, position).into());
        surface.normals.extend(normal.map(|own| vector(row, own)));
        surface.colors.extend(color.map(|own| vector(row, own).extend(0.0)));
        surface.colors.extend(splat.map(|own| (vector(row, own) * FIRST_HARMONIC + 0.5).extend(1.0)));
        surface.uvs.extend(uv.map(|own| DVec2::from(numbers(row, own)).as_vec2()));
        Ok(())
    })?;
    normalise(&mut surface.colors, element, color);
    Ok(())
}

fn corners_column(element: &ElementDef) -> Result<usize, String> {
    let [column] =
        columns(element, &[["vertex_indices"], ["vertex_index"]]).ok_or("its faces have no vertex_indices")?;
    Ok(column)
}

fn read_faces(element: &ElementDef, rows: &mut Rows<'_>, surface: &mut Surface) -> Result<(), String> {
    TRIANGLES.check("it", element.count)?;
    let (corners, color) = (corners_column(element)?, columns(element, &COLORS));
    let (uvs, texture) = (columns(element, &[["texcoord"]]), columns(element, &[["texnumber"]]));
    rows.read(element, |row| {
        let polygon: Vec<u32> = row[corners].iter().copied().map(index).collect();
        let uv = |list: usize, corner: usize| {
            row[list].as_chunks::<2>().0.get(corner).map_or(Vec2::ZERO, |&uv| DVec2::from(uv).as_vec2())
        };
        for triangle in surface.split(&polygon)? {
            surface.triangles.push(triangle.map(|corner| polygon[corner]));
            surface.triangle_colors.extend(color.map(|own| vector(row, own).extend(0.0)));
            surface.triangle_uvs.extend(uvs.map(|[list]| triangle.map(|corner| uv(list, corner))));
            surface.triangle_textures.extend(texture.map(|own| index(numbers(row, own)[0])));
        }
        Ok(())
    })?;
    normalise(&mut surface.triangle_colors, element, color);
    Ok(())
}

/// -1 starts another strip.
fn read_strips(element: &ElementDef, rows: &mut Rows<'_>, surface: &mut Surface) -> Result<(), String> {
    let corners = corners_column(element)?;
    rows.read(element, |row| {
        for strip in row[corners].split(|&number| number < 0.0) {
            TRIANGLES.check("it", surface.triangles.len() + strip.len().saturating_sub(2))?;
            let triangles =
                strip.windows(3).enumerate().map(|(at, own)| [own[at % 2], own[1 - at % 2], own[2]].map(index));
            surface.triangles.extend(triangles);
        }
        Ok(())
    })
}
