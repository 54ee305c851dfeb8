//! Meshes: built in, from models, or serialized by Unity.

use std::sync::Arc;

use glam::{Mat4, Vec3, Vec4};
use resobridge_scene::limits::{MESH, TRIANGLES, VERTICES};
use resobridge_scene::{BlendShapeDeltas, Influence, Mesh, MeshData, MeshPart, Topology};

use super::{Assets, compressed, primitives};
use crate::format::{Reference, Value};
use crate::project::Problem;

const CUT_SHORT: &str = "its vertices or indices are cut short";
/// What a vertex takes at most while it is unpacked, and what each blendshape adds.
const VERTEX_BYTES: usize = 14 * size_of::<Vec4>();
const PACKED_ITEMS_PER_BYTE: usize = 64;
const DELTA_BYTES: usize = 2 * size_of::<Vec3>();

impl Assets {
    /// The mesh with at most its first `submeshes`.
    pub fn mesh(&mut self, reference: Reference, submeshes: usize) -> Result<Arc<Mesh>, Problem> {
        let reference = self.normalise(reference);
        if let Some(known) = self.meshes.get(&(reference, submeshes)) {
            return known.clone();
        }
        let mesh = if submeshes == usize::MAX {
            self.read_mesh(reference)
        } else {
            self.mesh(reference, usize::MAX).map(|whole| first_submeshes(whole, submeshes))
        };
        self.meshes.insert((reference, submeshes), mesh.clone());
        mesh
    }

    /// The set that a lightmap follows, unless Unity made that on import. The cube gains one, so its mesh comes too.
    pub fn lightmap_uvs(&mut self, mesh: Reference, uv_sets: usize) -> Option<(usize, Option<Arc<Mesh>>)> {
        if mesh.is_built_in() {
            return match mesh.id {
                primitives::CUBE => {
                    Some((1, Some(Arc::clone(self.lightmapped_cube.get_or_init(primitives::lightmapped_cube)))))
                }
                primitives::PLANE | primitives::QUAD => Some((0, None)),
                _ => None,
            };
        }
        let file = self.file_of(mesh).ok()?;
        let settings = file.model.as_ref().map_or(&Value::Null, |model| &model.settings);
        let is_generated =
            settings["meshes"]["generateSecondaryUV"].or(&settings["editorImportSettings"]["generateSecondaryUVSet"]);
        let second = usize::from(uv_sets > 1 && !settings["meshes"]["swapUVChannels"].flag_or(false));
        (uv_sets > 0 && !is_generated.flag_or(false)).then_some((second, None))
    }

    fn read_mesh(&mut self, reference: Reference) -> Result<Arc<Mesh>, Problem> {
        if reference.is_built_in() {
            let unknown =
                || Problem::Broken(format!("built-in mesh {}", reference.id), "its shape is not known".into());
            let build = |_: &_| primitives::built_in(reference.id).map(Arc::new);
            return self.project.files.cached("built-in mesh", reference.id, build).ok_or_else(unknown);
        }
        let file = self.file_of(reference)?;
        if let Some(model) = &file.model {
            return model.meshes.get(&reference.id).cloned().ok_or_else(|| self.lacks(file.key, "Mesh"));
        }
        let fields = self.fields(reference, "Mesh")?;
        let mesh = self.cached_object(&file, reference.id, || serialized(&fields).map(Arc::new))?;
        if fields["m_SubMeshes"].items().iter().any(|submesh| matches!(submesh["topology"].int(), Some(3 | 4))) {
            self.report.approximated("the lines of a mesh become points", &mesh.name);
        }
        if fields["m_Shapes"]["channels"].items().iter().any(|channel| channel["frameCount"].size() > 1) {
            self.report.approximated("in-between blendshapes are left out", &mesh.name);
        }
        Ok(mesh)
    }
}

pub(crate) fn first_submeshes(whole: Arc<Mesh>, count: usize) -> Arc<Mesh> {
    if whole.submeshes.len() <= count { whole } else { Arc::new(whole.only((0..count).collect())) }
}

fn serialized(fields: &Value) -> Result<Mesh, String> {
    let packed = &fields["m_CompressedMesh"];
    let packed_count = packed["m_Vertices"]["m_NumItems"].size() / 3;
    // No vector has more than a few numbers for each byte that the file spends on the triangles.
    if compressed::most_items(packed) > PACKED_ITEMS_PER_BYTE * (packed["m_Triangles"]["m_Data"].bytes().len() + 1) {
        return Err(CUT_SHORT.into());
    }
    let channels = fields["m_Shapes"]["channels"].items();
    let submeshes = fields["m_SubMeshes"].items();
    let vertex_count = fields["m_VertexData"]["m_VertexCount"].size().max(packed_count);
    let index_count = submeshes.iter().fold(0_usize, |sum, submesh| sum.saturating_add(submesh["indexCount"].size()));
    // Each submesh gets its own copy of the vertices that it uses, and a list for each blendshape.
    let copies = index_count.min(vertex_count.saturating_mul(submeshes.len())).max(vertex_count);
    VERTICES.check("it", copies)?;
    TRIANGLES.check("it", index_count / 3)?;
    MESH.check("unpacked, it", (copies + 4 * submeshes.len()) * (VERTEX_BYTES + DELTA_BYTES * channels.len()))?;
    let stored_width = if fields["m_IndexFormat"].flag_or(false) { 4 } else { 2 };
    let (vertices, buffer, width) = match packed_count {
        0 => (Vertices::read(fields), fields["m_IndexBuffer"].bytes(), stored_width),
        _ => {
            compressed::unpack(packed).map(|(vertices, buffer)| (Some(vertices), buffer.into(), 4)).ok_or(CUT_SHORT)?
        }
    };
    // Submeshes that overlap could otherwise multiply the indices.
    let vertices = vertices.filter(|_| index_count <= buffer.len()).ok_or(CUT_SHORT)?;
    let part = |submesh| {
        let (topology, indices) = indices(submesh, &buffer, width, stored_width)?;
        vertices.part(topology, indices, &fields["m_Shapes"])
    };
    let mut data = MeshData::new(submeshes.iter().map(part).collect::<Option<_>>().ok_or(CUT_SHORT)?);
    if !vertices.influences.is_empty() {
        let element = |pose: &Value, index: usize| pose[&*format!("e{}{}", index % 4, index / 4)].float_or(0.0);
        let matrix = |pose| Mat4::from_cols_array(&std::array::from_fn(|index| element(pose, index)));
        data.bind_poses = fields["m_BindPose"].items().iter().map(matrix).collect();
    }
    if vertices.influences.iter().flatten().any(|(bone, _)| *bone as usize >= data.bind_poses.len()) {
        return Err("a vertex follows a bone that it does not have".into());
    }
    let bones = (0..data.bind_poses.len()).map(|bone| format!("Bone {bone}")).collect();
    let mut mesh = Mesh::from_data(fields["m_Name"].text(), data);
    mesh.bones = bones;
    mesh.blend_shapes = resobridge_importers::unique_names(
        channels
            .iter()
            .map(|channel| Some(channel["name"].text()).filter(|name| !name.is_empty()).unwrap_or("Shape").to_owned()),
    );
    Ok(mesh)
}

/// The buffer's indices are `width` bytes wide, and the submesh counts in those of `stored_width`.
fn indices(submesh: &Value, buffer: &[u8], width: usize, stored_width: usize) -> Option<(Topology, Vec<usize>)> {
    let bytes = buffer
        .get((submesh["firstByte"].size() / stored_width).checked_mul(width)?..)?
        .get(..submesh["indexCount"].size().checked_mul(width)?)?;
    let base = submesh["baseVertex"].size();
    let index = |bytes: &[u8]| bytes.iter().rfold(0, |sum, byte| sum << 8 | usize::from(*byte)).saturating_add(base);
    let indices: Vec<usize> = bytes.chunks(width).map(index).collect();
    Some(match submesh["topology"].int_or(0) {
        0 => (Topology::Triangles, indices.as_chunks::<3>().0.concat()),
        2 => (Topology::Triangles, indices.as_chunks().0.iter().flat_map(|&[a, b, c, d]| [a, b, c, a, c, d]).collect()),
        _ => (Topology::Points, indices),
    })
}

/// Each list is empty or has an element for every vertex.
pub(super) struct Vertices {
    pub positions: Vec<Vec4>,
    pub normals: Vec<Vec4>,
    pub tangents: Vec<Vec4>,
    pub colors: Vec<Vec4>,
    pub uvs: Vec<Vec<Vec4>>,
    pub influences: Vec<Influence>,
}

impl Vertices {
    fn read(mesh: &Value) -> Option<Self> {
        let mut channels = channels(&mesh["m_VertexData"], mesh["serializedVersion"].int().is_some_and(|v| v < 10))?;
        let is_old_order = channels.len() == 8;
        channels.resize(14, Vec::new());
        if is_old_order {
            channels[2..8].rotate_right(1);
        }
        let (bones, weights) = (channels.pop()?, channels.pop()?);
        // A vertex with a single bone stores no weight.
        let weights = weights.into_iter().chain(std::iter::repeat(Vec4::X));
        let streamed = bones.into_iter().zip(weights);
        let listed = mesh["m_Skin"].items().iter().map(|skin| {
            let four = |name: &str| Vec4::from([0, 1, 2, 3].map(|i| skin[&*format!("{name}[{i}]")].float_or(0.0)));
            (four("boneIndex"), four("weight"))
        });
        let mut influences: Vec<Influence> = streamed.chain(listed).map(influence).collect();
        if mesh["m_BindPose"].items().is_empty() {
            influences.clear();
        }
        let mut channels = channels.into_iter();
        let (positions, normals, tangents, colors) =
            (channels.next()?, channels.next()?, channels.next()?, channels.next()?);
        let uvs = channels.filter(|set| !set.is_empty()).take(4).collect();
        (influences.is_empty() || influences.len() == positions.len()).then_some(Self {
            positions,
            normals,
            tangents,
            colors,
            uvs,
            influences,
        })
    }

    /// A submesh with only the vertices that it uses.
    pub fn part(&self, topology: Topology, indices: Vec<usize>, shapes: &Value) -> Option<MeshPart> {
        let mut used = indices.clone();
        used.sort_unstable();
        used.dedup();
        if used.last().is_some_and(|last| *last >= self.positions.len()) {
            return None;
        }
        fn pick<T: Copy, U>(all: &[T], used: &[usize], convert: impl Fn(T) -> U) -> Vec<U> {
            used.iter().filter_map(|vertex| all.get(*vertex).copied().map(&convert)).collect()
        }
        let indices = indices.iter().filter_map(|vertex| used.binary_search(vertex).ok().map(|at| at as u32)).collect();
        let mut part = MeshPart::triangles(pick(&self.positions, &used, Vec4::truncate), indices);
        part.topology = topology;
        part.normals = pick(&self.normals, &used, |normal| normal.truncate().normalize_or(Vec3::Y));
        part.tangents = pick(&self.tangents, &used, |tangent| tangent);
        part.colors = pick(&self.colors, &used, |color| color);
        part.uvs = self.uvs.iter().map(|set| pick(set, &used, |uv| uv.truncate().truncate())).collect();
        part.influences = pick(&self.influences, &used, |influence| influence);
        part.blend_shapes =
            shapes["channels"].items().iter().map(|c| deltas(shapes, c, &used)).collect::<Option<_>>()?;
        Some(part)
    }
}

pub(super) fn influence((bones, weights): (Vec4, Vec4)) -> Influence {
    let weights = weights.max(Vec4::ZERO);
    let weights = if weights.element_sum() > 0.0 { weights / weights.element_sum() } else { Vec4::X };
    let mut pairs = [0, 1, 2, 3].map(|i| (if weights[i] > 0.0 { bones[i] as u32 } else { 0 }, weights[i]));
    pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
    pairs
}

/// A blendshape's last frame.
fn deltas(shapes: &Value, channel: &Value, used: &[usize]) -> Option<BlendShapeDeltas> {
    let last = channel["frameIndex"].size().checked_add(channel["frameCount"].size().max(1) - 1)?;
    let frame = shapes["shapes"].items().get(last)?;
    let moved = shapes["vertices"].items().get(frame["firstVertex"].size()..)?.get(..frame["vertexCount"].size())?;
    let mut deltas = BlendShapeDeltas::default();
    for vertex in moved {
        let Ok(at) = used.binary_search(&vertex["index"].size()) else { continue };
        for (list, name) in [(&mut deltas.positions, "vertex"), (&mut deltas.normals, "normal")] {
            let delta = vertex[name].vec3_or(Vec3::ZERO);
            if delta != Vec3::ZERO {
                list.resize(used.len(), Vec3::ZERO);
                list[at] = delta;
            }
        }
    }
    Some(deltas)
}

/// The values of each channel. Streams follow one another, each interleaving its channels.
fn channels(data: &Value, has_old_formats: bool) -> Option<Vec<Vec<Vec4>>> {
    const SIZES: [usize; 12] = [4, 2, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4];
    let (bytes, count) = (data["_typelessdata"].or(&data["m_DataSize"]).bytes(), data["m_VertexCount"].size());
    let layout = |channel: &Value| {
        let format = channel["format"].size();
        let format = if has_old_formats && format > 2 { format - 1 } else { format };
        Some((
            channel["stream"].size(),
            channel["offset"].size().min(255),
            format,
            *SIZES.get(format)?,
            channel["dimension"].size() & 15,
        ))
    };
    let layouts: Vec<_> = data["m_Channels"].items().iter().take(14).map(layout).collect::<Option<_>>()?;
    let mut values = vec![Vec::new(); layouts.len()];
    let mut start = 0_usize;
    for stream in 0..4 {
        let members = || layouts.iter().enumerate().filter(|(_, layout)| layout.0 == stream && layout.4 > 0);
        let Some(stride) = members().map(|(_, (_, offset, _, size, width))| offset + size * width).max() else {
            continue;
        };
        let stride = stride.next_multiple_of(4);
        let stream = bytes.get(start..)?.get(..stride.checked_mul(count)?)?;
        for (channel, &(_, offset, format, size, width)) in members() {
            let vector = |vertex: &[u8]| {
                let mut numbers = vertex[offset..].chunks(size).take(width).map(|bytes| number(bytes, format));
                Vec4::from([0.0; 4].map(|zero| numbers.next().filter(|number| number.is_finite()).unwrap_or(zero)))
            };
            values[channel] = stream.chunks(stride).map(vector).collect();
        }
        start = (start + stream.len()).next_multiple_of(16);
    }
    Some(values)
}

fn number(bytes: &[u8], format: usize) -> f32 {
    let bits = bytes.iter().rfold(0, |sum, byte| sum << 8 | u32::from(*byte));
    match format {
        0 => f32::from_bits(bits),
        1 => half::f16::from_bits(bits as u16).to_f32(),
        2 => bits as f32 / 255.0,
        3 => (f32::from(bits as i8) / 127.0).max(-1.0),
        4 => bits as f32 / 65535.0,
        5 => (f32::from(bits as i16) / 32767.0).max(-1.0),
        7 => f32::from(bits as i8),
        9 => f32::from(bits as i16),
        11 => bits as i32 as f32,
        _ => bits as f32,
    }
}
