//! Subdivision surfaces. The file has only their cage, with the skin and the blendshapes on it.

use glam::Vec3;
use resobridge_scene::{Diagnostic, Influence};
use ufbx::SubdivisionDisplayMode::{HullAndSmooth, Smooth};

use super::{Model, load, meshes};
use crate::repair;

/// Each level takes four times the triangles, which a few bytes can ask for.
const MOST_IN_A_MESH: usize = 1_000_000;
const MOST_IN_A_FILE: usize = 8_000_000;
const MEMORY_BYTES: usize = 1 << 30;
/// The cage's vertices with a say in one of the surface's. The least are left out.
const MOST_SOURCES: usize = 32;

pub fn triangles(cage_corners: usize, level: u32) -> usize {
    cage_corners.saturating_mul(4_usize.saturating_pow(level)) / 2
}

impl Model<'_> {
    /// How often to subdivide: as the modelling program shows it, within the limits.
    pub(super) fn subdivision_level(&mut self, cage: &ufbx::Mesh) -> u32 {
        let is_smooth = self.is_standalone && matches!(cage.subdivision_display_mode, Smooth | HullAndSmooth);
        let wanted =
            [cage.subdivision_preview_levels, cage.subdivision_render_levels].into_iter().find(|&level| level > 0);
        let Some(wanted) = wanted.filter(|_| is_smooth) else { return 0 };
        // ZBrush, which does not name itself, marks every mesh as smooth whether or not it shows it so.
        let about = &self.source.scene.metadata;
        if about.exporter == ufbx::Exporter::FbxSdk && about.original_application.name.is_empty() {
            let message = "its meshes are marked as smooth, but not subdivided, as ZBrush marks them all";
            let note = Diagnostic::note("subdivision-ignored", message);
            self.diagnostics.extend((!self.diagnostics.contains(&note)).then_some(note));
            return 0;
        }
        let room = MOST_IN_A_MESH.min(MOST_IN_A_FILE.saturating_sub(self.subdivided_triangles));
        let is_sound = cage.faces.iter().all(|face| face.num_indices >= 3)
            && cage.vertices.iter().all(|vertex| (vertex.x + vertex.y + vertex.z).is_finite());
        let level = (1..=wanted)
            .take_while(|&level| is_sound && triangles(cage.num_indices, level) <= room)
            .last()
            .unwrap_or(0);
        if level < wanted {
            let cause = if is_sound { "to limit its triangles" } else { "since its cage has loose or missing points" };
            self.warn_of_mesh(cage, format!("it is subdivided {level} times instead of {wanted}, {cause}"));
        }
        if level > 0 {
            self.subdivided_triangles += triangles(cage.num_indices, level);
        }
        level
    }
}

pub fn subdivide(cage: &ufbx::Mesh, level: u32) -> Result<ufbx::MeshRoot, String> {
    let limited = || ufbx::AllocatorOpts { memory_limit: MEMORY_BYTES, ..Default::default() };
    let options = ufbx::SubdivideOpts {
        temp_allocator: limited(),
        result_allocator: limited(),
        evaluate_source_vertices: meshes::skin(cage).is_some() || meshes::channels(cage).next().is_some(),
        max_source_vertices: MOST_SOURCES,
        ..Default::default()
    };
    cage.subdivide(level as usize, options).map_err(|error| load::explain(&error))
}

/// The cage's vertices that a vertex of `mesh` is a blend of. `None` if `mesh` is the cage.
fn sources(mesh: &ufbx::Mesh, vertex: usize) -> Option<impl Iterator<Item = (usize, f32)>> {
    let result = mesh.subdivision_result.as_deref()?;
    let range = result.source_vertex_ranges.get(vertex)?;
    let weights =
        result.source_vertex_weights.get(range.weight_begin as usize..)?.iter().take(range.num_weights as usize);
    Some(weights.map(|source| (source.index as usize, source.weight as f32)))
}

pub fn offset(mesh: &ufbx::Mesh, vertex: usize, on_cage: impl Fn(usize) -> Vec3) -> Vec3 {
    sources(mesh, vertex)
        .map_or_else(|| on_cage(vertex), |all| all.map(|(source, share)| on_cage(source) * share).sum())
}

pub fn influence(mesh: &ufbx::Mesh, vertex: usize, on_cage: impl Fn(usize) -> Influence) -> Influence {
    let Some(sources) = sources(mesh, vertex) else { return on_cage(vertex) };
    let mut totals: Vec<(u32, f32)> = Vec::new();
    for (bone, weight) in sources.flat_map(|(source, share)| on_cage(source).map(|(bone, own)| (bone, own * share))) {
        match totals.iter_mut().find(|(known, _)| *known == bone) {
            Some((_, total)) => *total += weight,
            None => totals.push((bone, weight)),
        }
    }
    totals.sort_by(|(_, first), (_, second)| second.total_cmp(first));
    let mut strongest = std::array::from_fn(|rank| totals.get(rank).copied().unwrap_or_default());
    repair::weights(&mut strongest);
    strongest
}
