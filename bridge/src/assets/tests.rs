use std::sync::Arc;

use glam::{Affine2, Mat4, UVec2, Vec2, Vec3, vec2, vec3};
use resobridge_link::{Import, RawMesh};
use resobridge_scene::{AssetError, BlendShapeDeltas, Image, Mesh, MeshData, MeshPart, Pixels, Topology};

use super::{AssetJob, Channel, PartRecipe, Repack, TextureRole, UvSource};

/// A unit square that faces +Z, with u along +X and v along +Y.
fn square() -> MeshPart {
    let uvs = vec![vec2(0.0, 0.0), vec2(1.0, 0.0), vec2(1.0, 1.0), vec2(0.0, 1.0)];
    let mut part = MeshPart::triangles(uvs.iter().map(|uv| uv.extend(0.0)).collect(), vec![0, 1, 2, 0, 2, 3]);
    part.uvs = vec![uvs];
    part
}

fn mesh_job(mesh: Mesh, recipe: PartRecipe) -> AssetJob {
    AssetJob::Mesh { mesh: Arc::new(mesh), recipes: vec![recipe] }
}

fn mesh_of(parts: Vec<MeshPart>) -> Mesh {
    Mesh::from_data("test", MeshData::new(parts))
}

struct Loaded {
    header: RawMesh,
    words: Vec<f32>,
}

impl Loaded {
    fn new(mesh: Mesh, recipe: PartRecipe) -> Self {
        let (import, payload) = mesh_job(mesh, recipe).load(&mut Vec::new()).unwrap();
        assert_eq!(import.payload_len(), Some(payload.len() as u64));
        let Import::MeshRawData(header) = import else { panic!("not a mesh: {import:?}") };
        Self { header, words: payload.as_chunks::<4>().0.iter().copied().map(f32::from_le_bytes).collect() }
    }

    /// Takes the next block of `N` numbers for each vertex.
    fn block<const N: usize>(&mut self) -> Vec<[f32; N]> {
        let words: Vec<f32> = self.words.drain(..N * self.header.vertex_count as usize).collect();
        words.as_chunks::<N>().0.to_vec()
    }

    fn indices(&mut self, count: usize) -> Vec<u32> {
        self.words.drain(..count).map(f32::to_bits).collect()
    }
}

fn with_tangents() -> PartRecipe {
    PartRecipe { tangents_from: Some(0), ..PartRecipe::default() }
}

#[test]
fn a_mirrored_uv_island_splits_the_vertices_of_its_seam() {
    let mut part = square();
    part.uvs[0][3] = vec2(1.0, 0.0);
    let mut loaded = Loaded::new(mesh_of(vec![part]), with_tangents());
    assert_eq!(loaded.header.vertex_count, 6);
    loaded.block::<3>();
    assert_eq!(loaded.block(), [[0.0, 0.0, 1.0]; 6]);
    let tangents = loaded.block::<4>();
    loaded.block::<2>();
    let corners: Vec<_> = loaded.indices(6).iter().map(|&vertex| tangents[vertex as usize]).collect();
    assert_eq!(corners[..3], [[1.0, 0.0, 0.0, 1.0]; 3]);
    // Here u runs along +Y and v along +X, which is -(normal x tangent).
    assert_eq!(corners[3..], [[0.0, 1.0, 0.0, -1.0]; 3]);
}

#[test]
fn split_vertices_keep_their_morphs_and_skin_weights() {
    let mut part = square();
    part.influences = (0..4).map(|vertex| [(9, 0.0), (vertex % 2, 0.5), (0, 0.0), (0, 0.0)]).collect();
    let mut fold = BlendShapeDeltas::default();
    fold.positions = vec![Vec3::ZERO, Vec3::ZERO, Vec3::ZERO, vec3(0.5, -0.5, 1.0)];
    part.blend_shapes = vec![fold];
    let mut data = MeshData::new(vec![part]);
    data.bind_poses = vec![Mat4::IDENTITY; 2];
    let mut mesh = Mesh::from_data("test", data);
    (mesh.bones, mesh.blend_shapes) = (vec!["a".into(), "b".into()], vec!["fold".into()]);

    let mut loaded = Loaded::new(mesh, PartRecipe::default());
    let (_, _, _, weights) = (loaded.block::<3>(), loaded.block::<3>(), loaded.block::<2>(), loaded.block::<8>());
    let (indices, moves, turns) = (loaded.indices(6), loaded.block::<3>(), loaded.block::<3>());
    for (corner, original) in [0, 1, 2, 0, 2, 3].into_iter().enumerate() {
        let vertex = indices[corner] as usize;
        assert_eq!(weights[vertex].map(f32::to_bits), [original % 2, 1f32.to_bits(), 0, 0, 0, 0, 0, 0]);
        assert_eq!(moves[vertex] != [0.0; 3], original == 3);
        let folded = if corner < 3 { Vec3::Z } else { vec3(1.0, -1.0, 0.0).normalize() };
        assert!((Vec3::Z + Vec3::from(turns[vertex])).abs_diff_eq(folded, 1e-6));
    }
}

#[test]
fn parts_with_different_attributes_share_one_payload() {
    let mut points = MeshPart::triangles(vec![Vec3::ONE], vec![0]);
    (points.topology, points.colors) = (Topology::Points, vec![glam::Vec4::W]);
    let uv_channels = vec![UvSource::new(0, Affine2::from_translation(Vec2::splat(2.0)))];
    let recipe = PartRecipe { add_back_faces: true, uv_channels, ..PartRecipe::default() };
    let mut loaded = Loaded::new(mesh_of(vec![square(), points]), recipe);
    assert_eq!(loaded.block()[8], [1.0; 3]);
    assert_eq!(loaded.block()[3..5], [[0.0, 0.0, 1.0], [0.0, 0.0, -1.0]]);
    assert_eq!(loaded.block()[7..], [[1.0; 4], [0.0, 0.0, 0.0, 1.0]]);
    assert_eq!(loaded.block()[7..], [[2.0, 3.0], [0.0, 0.0]]);
    assert_eq!(loaded.indices(13), [0, 1, 2, 0, 2, 3, 4, 6, 5, 4, 7, 6, 8]);
}

#[test]
fn degenerate_faces_get_usable_normals_and_tangents() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut number = || [0.0, 1.0, -1.0, 1e-30, 3e38][random.usize(..5)];
        let mut part = square();
        part.positions.fill_with(|| vec3(number(), number(), number()));
        part.uvs[0].fill_with(|| vec2(number(), number()));
        part.uvs.truncate(random.usize(..4));
        part.indices.fill_with(|| random.u32(..4));
        let mut loaded = Loaded::new(mesh_of(vec![part]), with_tangents());
        loaded.block::<3>();
        assert!(loaded.block().into_iter().all(|normal| Vec3::from(normal).is_normalized()));
        assert!(loaded.block().into_iter().all(|[x, y, z, w]| vec3(x, y, z).length() > 0.0 && w.abs() == 1.0));
    }
}

#[test]
fn invalid_meshes_are_refused_with_the_cause() {
    let refusal = |damage: fn(&mut MeshPart)| {
        let mut part = square();
        damage(&mut part);
        mesh_job(mesh_of(vec![part]), with_tangents()).load(&mut Vec::new()).unwrap_err().to_string()
    };
    assert!(refusal(|part| part.indices[0] = 4).contains("uses vertex 4"));
    assert!(refusal(|part| part.indices.push(0)).contains("whole triangles"));
    assert!(refusal(|part| part.normals.push(Vec3::Z)).contains("1 normals for 4 vertices"));
    assert!(refusal(|part| part.uvs[0][1].x = f32::NAN).contains("UVs that are not finite"));
    assert!(refusal(|part| part.blend_shapes.push(BlendShapeDeltas::default())).contains("1 blendshapes for 0"));
    assert!(refusal(|part| *part = MeshPart::default()).contains("no vertices"));
}

fn image(name: &str, width: u32, pixel: impl Fn(u32) -> [u8; 4]) -> Arc<Image> {
    Arc::new(Image::from_pixels(name, Pixels::from_fn(UVec2::new(width, 1), |x, _| pixel(x))))
}

fn texture_job(image: &Arc<Image>, role: TextureRole, max_size: Option<u32>) -> AssetJob {
    AssetJob::Texture { image: Arc::clone(image), role, max_size, stand_in: None }
}

#[test]
fn content_ids_change_only_with_the_payload() {
    let picture = image("a", 4, |_| [10, 20, 30, 40]);
    let id = |role, max_size| texture_job(&picture, role, max_size).content_id().unwrap();
    assert_eq!(id(TextureRole::Color, None), id(TextureRole::Lookup, Some(4)));
    assert_ne!(id(TextureRole::Color, None), id(TextureRole::Color, Some(2)));
    assert_ne!(id(TextureRole::Color, None), id(TextureRole::Data, None));
    assert_ne!(id(TextureRole::Normal, None), id(TextureRole::Data, None));
    let id = |recipe| mesh_job(mesh_of(vec![square()]), recipe).content_id().unwrap();
    assert_ne!(id(with_tangents()), id(PartRecipe::default()));
}

#[test]
fn a_normal_map_is_reduced_and_made_opaque() {
    let picture = image("a", 4, |x| [x as u8 * 20, 0, 0, 7]);
    let (import, payload) = texture_job(&picture, TextureRole::Normal, Some(2)).load(&mut Vec::new()).unwrap();
    assert!(matches!(import, Import::Texture2DRawData { width: 2, height: 1, .. }));
    assert_eq!(payload[..], [10, 0, 0, 255, 50, 0, 0, 255]);
}

#[test]
fn repacking_combines_images_of_different_sizes() {
    let [red, ..] = Channel::split(&image("wide", 2, |x| [100 * x as u8, 0, 0, 0]));
    let [_, green, _, alpha] = Channel::split(&image("small", 1, |_| [0, 255, 0, 51]));
    let channels = [red.times(2.0), green.srgb().times(0.5), Channel::constant(0.2), alpha.times(-1.0).plus(1.0)];
    let packed = Repack::new("test", channels).image();
    assert_eq!(packed.name, "wide + small (test)");
    // Half of linear white is 188 in sRGB.
    assert_eq!(packed.data.load().unwrap().rgba(), [0, 188, 51, 204, 200, 188, 51, 204]);
}

#[test]
fn a_missing_texture_has_a_placeholder_that_suits_its_role() {
    let missing = Arc::new(Image::unavailable("gone.png", AssetError::new("no such file")));
    let first_pixel =
        |role| texture_job(&missing, role, None).placeholder().unwrap().load(&mut Vec::new()).unwrap().1[..4].to_vec();
    assert_eq!(first_pixel(TextureRole::Color), [255, 0, 255, 255]);
    assert_eq!(first_pixel(TextureRole::Normal), [128, 128, 255, 255]);
    assert_eq!(first_pixel(TextureRole::Data), [255; 4]);
    assert!(Repack::new("test", Channel::split(&missing)).image().data.content_id().is_err());
}
