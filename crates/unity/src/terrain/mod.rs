//! A `TerrainData` as tiles of ground with their materials.

pub(crate) mod heights;
mod layers;
mod thinning;

use std::rc::Rc;
use std::sync::Arc;

use glam::{USizeVec2, Vec3};
use resobridge_scene::{Material, Mesh, MeshData, MeshPart};

use self::heights::Heights;
use self::thinning::Thinning;
use crate::assets::Assets;
use crate::format::{Reference, Value};
use crate::project::Problem;

/// Small enough to be culled and to need few layers, and large enough to keep draw calls down.
const SMALLEST_TILE_CELLS: usize = 64;
const MOST_TILES_ACROSS: usize = 16;

pub(crate) struct Ground {
    pub fields: Value,
    pub heights: Heights,
    pub tiles: Vec<Tile>,
}

pub(crate) struct Tile {
    pub name: String,
    /// In the terrain's space.
    pub mesh: Arc<Mesh>,
    pub material: Arc<Material>,
}

impl Assets {
    /// Each use counts against the limit on nodes, with its tiles and trees.
    pub fn ground(&mut self, data: Reference, user: &str) -> Result<Rc<Ground>, Problem> {
        if !self.grounds.contains_key(&data) {
            let ground = self.read_ground(data, user).map(Rc::new);
            self.grounds.insert(data, ground);
        }
        let ground = self.grounds[&data].clone()?;
        let nodes = ground.tiles.len() + ground.fields["m_DetailDatabase"]["m_TreeInstances"].items().len();
        self.terrain_nodes
            .spend("what all terrains hold", nodes)
            .map_err(|cause| Problem::Broken(user.into(), cause))?;
        Ok(ground)
    }

    fn read_ground(&mut self, data: Reference, user: &str) -> Result<Ground, Problem> {
        let (fields, file) = (self.fields(data, "TerrainData")?, self.locate(data)?);
        let heights = Heights::read(&fields["m_Heightmap"]).map_err(|cause| self.project.broken(file, cause))?;
        let name = self.project.stem(file).to_owned();
        let tile_cells = (heights.cells / MOST_TILES_ACROSS).max(SMALLEST_TILE_CELLS).min(heights.cells);
        let (across, thinning) = (heights.cells / tile_cells, Thinning::new(&heights));
        let mut paint = self.paint(&fields["m_SplatDatabase"], &name, heights.size(), across, user)?;
        let places = (0..across * across).map(|index| USizeVec2::new(index % across, index / across));
        let tiles = places.filter_map(|place| {
            let corners = thinning.triangles(place * tile_cells, tile_cells);
            let mesh = tile_mesh(format!("{name} {} {}", place.x, place.y), &heights, &corners)?;
            let material = paint.material(place.y * across + place.x);
            Some(Tile { name: format!("Tile {} {}", place.x, place.y), mesh: Arc::new(mesh), material })
        });
        let tiles = tiles.collect();
        if paint.has_dropped_paint {
            self.report.approximated("each tile of a terrain keeps only its four most used layers", user);
        }
        Ok(Ground { fields, heights, tiles })
    }
}

/// `None` if the tile is all hole.
fn tile_mesh(name: String, heights: &Heights, corners: &[USizeVec2]) -> Option<Mesh> {
    let mut points = indexmap::IndexSet::new();
    let indices: Vec<u32> = corners.iter().map(|corner| points.insert_full(*corner).0 as u32).collect();
    let positions: Vec<Vec3> = points.iter().map(|point| heights.position(*point)).collect();
    let mut part = MeshPart::triangles(positions, indices);
    part.normals = points.iter().map(|point| heights.normal(*point)).collect();
    part.uvs = vec![points.iter().map(|point| point.as_vec2() / heights.cells as f32).collect()];
    (!points.is_empty()).then(|| Mesh::from_data(name, MeshData::new(vec![part])))
}
