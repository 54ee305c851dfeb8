//! One primitive's stored data: what it consists of, its hash, and its numbers.

use std::sync::Arc;

use resobridge_scene::{ContentId, Topology};

use super::accessor::{Accessor, Format};
use super::buffers::{Buffers, View};
use super::json::{self, Attributes, Int};
use super::{Result, draco, entry};

/// The ways of joining vertices that the engine can draw.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Points,
    Triangles,
    Strip,
    Fan,
}

impl Mode {
    /// `None` for lines.
    pub fn of(primitive: &json::Primitive) -> Result<Option<Self>> {
        Ok(match primitive.mode.map_or(4, |mode| mode.0) {
            0 => Some(Self::Points),
            1..=3 => None,
            4 => Some(Self::Triangles),
            5 => Some(Self::Strip),
            6 => Some(Self::Fan),
            other => return Err(format!("{other} is not a primitive mode")),
        })
    }

    pub fn topology(self) -> Topology {
        if self == Self::Points { Topology::Points } else { Topology::Triangles }
    }

    /// How many indices `stored` become.
    pub fn index_count(self, stored: usize) -> usize {
        match self {
            Self::Points | Self::Triangles => stored,
            Self::Strip | Self::Fan => stored.saturating_sub(2).saturating_mul(3),
        }
    }

    /// A plain list of points or triangles, wound for mirrored vertices.
    pub fn expand(self, stored: Vec<u32>) -> Vec<u32> {
        let triangles = stored.windows(3);
        match self {
            Self::Points => stored,
            Self::Triangles => stored.as_chunks().0.iter().flat_map(|&[a, b, c]| [a, c, b]).collect(),
            Self::Strip => triangles.enumerate().flat_map(|(i, v)| [v[0], v[2 - i % 2], v[1 + i % 2]]).collect(),
            Self::Fan => triangles.flat_map(|v| [v[1], stored[0], v[2]]).collect(),
        }
    }
}

/// What a list of per-vertex numbers means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Semantic {
    Position,
    Normal,
    Tangent,
    Color,
    Uv(u8),
    Joints(u8),
    Weights(u8),
}

impl Semantic {
    /// `None` for an attribute that the engine has no place for.
    pub fn parse(name: &str) -> Option<Self> {
        match name {
            "POSITION" => Some(Self::Position),
            "NORMAL" => Some(Self::Normal),
            "TANGENT" => Some(Self::Tangent),
            "COLOR_0" => Some(Self::Color),
            _ => match name.split_once('_')? {
                ("TEXCOORD", set) => set.parse().ok().map(Self::Uv),
                ("JOINTS", set) => set.parse().ok().map(Self::Joints),
                ("WEIGHTS", set) => set.parse().ok().map(Self::Weights),
                _ => None,
            },
        }
    }

    pub fn can_morph(self) -> bool {
        matches!(self, Self::Position | Self::Normal | Self::Tangent)
    }

    fn key(self) -> [u8; 2] {
        match self {
            Self::Position => [0, 0],
            Self::Normal => [1, 0],
            Self::Tangent => [2, 0],
            Self::Color => [3, 0],
            Self::Uv(set) => [4, set],
            Self::Joints(set) => [5, set],
            Self::Weights(set) => [6, set],
        }
    }

    pub fn allows(self, width: usize, in_target: bool) -> bool {
        match self {
            Self::Position | Self::Normal => width == 3,
            Self::Tangent => width == 4 || (in_target && width == 3),
            Self::Color => width == 3 || width == 4,
            Self::Uv(_) => width == 2,
            Self::Joints(_) | Self::Weights(_) => width == 4,
        }
    }
}

enum Source {
    Accessor(Accessor),
    Draco { id: u32 },
}

pub struct Attribute {
    semantic: Semantic,
    format: Format,
    source: Source,
}

/// Everything that one part of a mesh is decoded from.
pub struct Primitive {
    pub mode: Mode,
    pub attributes: Vec<Attribute>,
    pub targets: Vec<Vec<Attribute>>,
    vertex_count: usize,
    indices: Option<Accessor>,
    draco: Option<Arc<View>>,
}

impl Primitive {
    pub fn new(buffers: &Buffers<'_>, json: &json::Primitive, mode: Mode, is_skinned: bool) -> Result<Self> {
        let draco: Option<draco::Extension> = json.extensions.parse("KHR_draco_mesh_compression")?;
        let accessor = |index: Int| entry(&buffers.document.accessors, index, "accessor");
        let vertex_count = accessor(*json.attributes.get("POSITION").ok_or("it has no positions")?)?.count.0;
        let has = |name: &str| json.attributes.contains_key(name);
        let is_used = |semantic| match semantic {
            Semantic::Normal => has("NORMAL"),
            Semantic::Tangent => has("NORMAL") && has("TANGENT"),
            Semantic::Joints(_) | Semantic::Weights(_) => is_skinned,
            _ => true,
        };
        let read = |attributes: &Attributes, in_target: bool| -> Result<Vec<Attribute>> {
            let mut found = Vec::with_capacity(attributes.len());
            for (name, &index) in attributes {
                let semantic = Semantic::parse(name).filter(|&s| is_used(s) && (!in_target || s.can_morph()));
                let Some(semantic) = semantic else { continue };
                let stored = accessor(index)?;
                let format = Format::of(stored)?;
                if !semantic.allows(format.width, in_target) {
                    return Err(format!("{name} cannot have {} numbers for each vertex", format.width));
                }
                let source = match draco.as_ref().filter(|_| !in_target).and_then(|draco| draco.attributes.get(name)) {
                    Some(id) => Source::Draco { id: id.0 as u32 },
                    None if semantic == Semantic::Position && !in_target => {
                        Source::Accessor(Accessor::new(buffers, index)?)
                    }
                    None if stored.count.0 == vertex_count => {
                        Source::Accessor(Accessor::of_known_count(buffers, index)?)
                    }
                    None if draco.is_some() => Source::Accessor(Accessor::new(buffers, index)?),
                    None => return Err(format!("{name} has {} elements for {vertex_count} vertices", stored.count.0)),
                };
                found.push(Attribute { semantic, format, source });
            }
            Ok(found)
        };
        Ok(Self {
            mode,
            attributes: read(&json.attributes, false)?,
            targets: json.targets.iter().map(|target| read(target, true)).collect::<Result<_>>()?,
            vertex_count,
            indices: json.indices.filter(|_| draco.is_none()).map(|index| Accessor::new(buffers, index)).transpose()?,
            draco: draco.as_ref().map(|draco| buffers.view(draco.buffer_view)).transpose()?,
        })
    }

    /// How many triangles it has, going by its accessors.
    pub fn triangle_count(&self) -> u64 {
        let stored = self.indices.as_ref().map_or(self.vertex_count, |indices| indices.count);
        (self.mode.index_count(stored) / 3) as u64
    }

    /// The most vertices that it can draw, going by its accessors.
    pub fn most_vertices(&self) -> u64 {
        self.indices.as_ref().map_or(self.vertex_count, |indices| indices.count.min(self.vertex_count)) as u64
    }

    /// How many vertices it draws, which takes reading its indices.
    pub fn drawn_vertices(&self) -> Result<u64> {
        let Some(accessor) = &self.indices else { return Ok(self.vertex_count as u64) };
        let rows = keep_used(&mut accessor.read()?.indices()?, self.vertex_count)?;
        Ok(rows.map_or(self.vertex_count, |rows| rows.len()) as u64)
    }

    /// Continues a hash with the vertices that are drawn. Draco data is hashed as it is stored.
    pub fn hash(&self, mut id: ContentId) -> Result<ContentId> {
        id = id.and(&[self.mode as u8]);
        let mut rows = None;
        if let Some(view) = &self.draco {
            id = id.and(b"draco").and(&view.bytes()?);
        } else if let Some(accessor) = &self.indices {
            let mut indices = accessor.read()?.indices()?;
            rows = keep_used(&mut indices, self.vertex_count)?;
            id = id.and(b"indices").and(bytemuck::cast_slice(&indices));
        }
        for attributes in std::iter::once(&self.attributes).chain(&self.targets) {
            id = id.and(b"attributes");
            for Attribute { semantic, format, source } in attributes {
                id = id.and(&semantic.key());
                id = match source {
                    Source::Accessor(accessor) => accessor.read_rows(rows.as_deref())?.hash(id),
                    Source::Draco { id: attribute } => id.and(&format.key()).and(&attribute.to_le_bytes()),
                };
            }
        }
        Ok(id)
    }

    /// The expanded indices, and a way to the vertices that they refer to. Some may refer to none.
    pub fn open(&self) -> Result<(Vec<u32>, Vertices)> {
        if let Some(view) = &self.draco {
            let decoded = draco::Decoded::new(&view.bytes()?)?;
            let count = decoded.vertex_count();
            let indices = match self.mode {
                Mode::Points => (0..count as u32).collect(),
                _ => Mode::Triangles.expand(decoded.triangles()),
            };
            return Ok((indices, Vertices { count, rows: None, draco: Some(decoded) }));
        }
        let (mut indices, mut rows) = (Vec::new(), None);
        if let Some(accessor) = &self.indices {
            indices = accessor.read()?.indices()?;
            rows = keep_used(&mut indices, self.vertex_count)?;
        } else {
            indices.extend(0..self.vertex_count as u32);
        }
        let count = rows.as_ref().map_or(self.vertex_count, Vec::len);
        Ok((self.mode.expand(indices), Vertices { count, rows, draco: None }))
    }
}

/// Many primitives may share one list of vertices. If `indices` leave some out, this renumbers them and returns the
/// vertices that remain. An index beyond the list stays beyond it.
fn keep_used(indices: &mut [u32], vertex_count: usize) -> Result<Option<Vec<u32>>> {
    const UNUSED: u32 = u32::MAX;
    let sound = || indices.iter().copied().filter(|&index| (index as usize) < vertex_count);
    let (Some(low), Some(high)) = (sound().min(), sound().max()) else {
        return indices
            .first()
            .map_or(Ok(Some(Vec::new())), |index| Err(format!("it uses vertex {index} of only {vertex_count}")));
    };
    let mut renumbered = vec![UNUSED; (high - low) as usize + 1];
    sound().for_each(|index| renumbered[(index - low) as usize] = 0);
    if renumbered.len() == vertex_count && !renumbered.contains(&UNUSED) {
        return Ok(None);
    }
    let mut rows = Vec::new();
    for (row, number) in (low..=high).zip(&mut renumbered).filter(|(_, number)| **number != UNUSED) {
        *number = rows.len() as u32;
        rows.push(row);
    }
    indices.iter_mut().for_each(|index| *index = renumbered.get((*index - low) as usize).copied().unwrap_or(UNUSED));
    Ok(Some(rows))
}

/// The vertices that a primitive draws.
pub struct Vertices {
    pub count: usize,
    rows: Option<Vec<u32>>,
    draco: Option<draco::Decoded>,
}

impl Vertices {
    /// What `convert` makes of each vertex's numbers, or nothing if the attribute is absent.
    pub fn read<T>(&self, from: &[Attribute], semantic: Semantic, convert: impl Fn(&[f32]) -> T) -> Result<Vec<T>> {
        let Some(attribute) = from.iter().find(|attribute| attribute.semantic == semantic) else {
            return Ok(Vec::new());
        };
        let floats = match (&attribute.source, &self.draco) {
            (Source::Accessor(accessor), _) => accessor.read_rows(self.rows.as_deref())?.floats(),
            (Source::Draco { id }, Some(decoded)) => decoded.floats(*id, attribute.format)?,
            (Source::Draco { .. }, None) => Vec::new(),
        };
        let elements = floats.chunks_exact(attribute.format.width);
        if elements.len() != self.count {
            return Err(format!("{semantic:?} has {} elements for {} vertices", elements.len(), self.count));
        }
        Ok(elements.map(convert).collect())
    }
}
