//! Each kind of import that a sync sends. Asset data cannot be read back, so these show only that it is accepted.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::try_join_all;
use glam::Mat4;
use resobridge_bindings::EngineType;
use resobridge_bindings::engine::{SkinnedMeshRenderer, StaticAudioClip, StaticCubemap, StaticMesh, StaticTexture2D};
use resobridge_link::{
    Blendshape, BlendshapeFrame, Bone, Bytes, ColorProfile, Import, Member, RawMesh, Submesh, Value,
};

use super::Probe;
use crate::bench::{Bench, STEP};
use crate::finding::{Doubt, Finding, Result, ensure};
use crate::requests::{add, elements_of, list, reference, update, uri};
use crate::scenes::{png, temporary_folder};

const SIDE: u32 = 4;
const SAMPLE_RATE: u32 = 48_000;
const SAMPLES: u32 = 4800;

/// As many as a sync uploads on.
const CONNECTIONS: u8 = 8;

/// Nothing tells when a mesh has loaded. One of three vertices should have by then.
const LOADING: Duration = Duration::from_millis(500);

const NO_PATHS: &str = "the world may be on another machine, so a sync sends no paths";
const ONLY_SPEED: &str = "only speed: a sync decodes and sends such files itself";

pub(super) const PROBES: &[Probe] = &[
    Probe::new("mesh", "a raw mesh with normals and UVs is imported", "every model", |bench| {
        Box::pin(load::<StaticMesh>(bench, plain_mesh()))
    })
    .basic(),
    Probe::new(
        "skinned-mesh",
        "a raw mesh with tangents, colours, points, bones and a blendshape is imported",
        "normal maps, vertex colours, skins and avatars",
        |bench| Box::pin(load::<StaticMesh>(bench, skinned_mesh())),
    ),
    Probe::new("texture", "raw pixels are imported", "every texture that is embedded or repacked", |bench| {
        Box::pin(load::<StaticTexture2D>(bench, texture(128)))
    })
    .basic(),
    Probe::new("hdr-texture", "raw HDR pixels are imported", "HDR and EXR images, such as skies", |bench| {
        Box::pin(load::<StaticTexture2D>(bench, zeroed(Import::Texture2DRawDataHdr { width: SIDE, height: SIDE })))
    }),
    Probe::new("cubemap", "a raw cubemap with mipmaps is imported", "six-sided skies and baked reflections", |bench| {
        let import = Import::CubemapRawData { size: SIDE, mip_maps: true, color_profile: ColorProfile::Srgb };
        Box::pin(load::<StaticCubemap>(bench, zeroed(import)))
    }),
    Probe::new("hdr-cubemap", "a raw HDR cubemap with mipmaps is imported", "HDR skies and reflections", |bench| {
        Box::pin(load::<StaticCubemap>(bench, zeroed(Import::CubemapRawDataHdr { size: SIDE, mip_maps: true })))
    }),
    Probe::new(
        "audio",
        "raw samples are imported",
        "sounds that the engine cannot open itself, such as MP3",
        |bench| {
            let import = Import::AudioClipRawData { sample_count: SAMPLES, sample_rate: SAMPLE_RATE, channel_count: 2 };
            Box::pin(load::<StaticAudioClip>(bench, zeroed(import)))
        },
    ),
    Probe::new("image-file", "the engine opens an image by our path", ONLY_SPEED, |bench| {
        Box::pin(image_file(bench, "plain.png"))
    }),
    Probe::new("unusual-path", "it also opens a path with spaces and other scripts", ONLY_SPEED, |bench| {
        Box::pin(image_file(bench, "Größe und 灯 #1.png"))
    }),
    Probe::new(
        "absent-file",
        "it refuses a path at which there is no file",
        "an engine on another computer would be told our paths and show no images; give --raw-imports",
        |bench| Box::pin(absent_file(bench)),
    ),
    Probe::new("audio-file", "the engine opens a sound by our path", ONLY_SPEED, |bench| Box::pin(audio_file(bench))),
    Probe::new(
        "parallel-imports",
        "imports on 8 connections can overlap, and each gets a URL of its own that another connection can use",
        "scenes with several meshes or textures",
        |bench| Box::pin(parallel(bench)),
    ),
    Probe::new(
        "skin-lists",
        "a renderer keeps its bones and blendshape weights when its mesh arrives later",
        "skins, blendshapes, and the animations and face drivers that point at them",
        |bench| Box::pin(skin_lists(bench)),
    ),
];

type Upload = (Import, Bytes);

fn zeroed(import: Import) -> Upload {
    let length = import.payload_len().unwrap_or(0) as usize;
    (import, vec![0; length].into())
}

fn texture(grey: u8) -> Upload {
    let import = Import::Texture2DRawData { width: SIDE, height: SIDE, color_profile: ColorProfile::Srgb };
    (import, [grey, grey, grey, u8::MAX].repeat((SIDE * SIDE) as usize).into())
}

/// One triangle, and its positions and normals.
fn triangle() -> (RawMesh, Vec<f32>) {
    let mut mesh = RawMesh::default();
    (mesh.vertex_count, mesh.has_normals, mesh.uv_channel_dimensions) = (3, true, vec![2]);
    mesh.submeshes.push(Submesh::Triangles { triangle_count: 1 });
    (mesh, [vec![0.0, 0.0, 0.0, 0.0, 0.001, 0.0, 0.001, 0.0, 0.0], [0.0, 0.0, -1.0].repeat(3)].concat())
}

const UVS: [f32; 6] = [0.0, 0.0, 0.0, 1.0, 1.0, 0.0];

fn plain_mesh() -> Upload {
    let (mesh, vertices) = triangle();
    let blocks: [&[u8]; 3] =
        [bytemuck::cast_slice(&vertices), bytemuck::cast_slice(&UVS), bytemuck::cast_slice(&[0, 1, 2_i32])];
    (Import::MeshRawData(mesh), blocks.concat().into())
}

fn skinned_mesh() -> Upload {
    let (mut mesh, mut floats) = triangle();
    (mesh.has_tangents, mesh.has_colors, mesh.bone_weight_count) = (true, true, 4);
    mesh.submeshes.push(Submesh::Points { point_count: 1 });
    mesh.bones.push(Bone::new("bone".into(), Mat4::IDENTITY));
    mesh.blendshapes.push(Blendshape::new("shape".into(), true, true, vec![BlendshapeFrame::new(1.0)]));
    let (tangents, colours) = ([1.0, 0.0, 0.0, -1.0].repeat(3), vec![1.0; 12]);
    // Each vertex is wholly on bone 0, whose index has the bits of 0.0.
    let weights = [0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0].repeat(3);
    floats.extend([tangents, colours, UVS.to_vec(), weights].concat());
    let (indices, deltas) = ([0, 1, 2, 0_i32], [0.001_f32; 27]);
    let blocks: [&[u8]; 3] =
        [bytemuck::cast_slice(&floats), bytemuck::cast_slice(&indices), bytemuck::cast_slice(&deltas)];
    (Import::MeshRawData(mesh), blocks.concat().into())
}

/// Imports, and then gives the URL to a provider that is already there, as a sync does.
async fn load<Provider: EngineType>(bench: &Bench<'_>, upload: Upload) -> Finding {
    let [provider] = bench.ids();
    bench.write([add::<Provider>(&bench.slot, &provider, [])]).await?;
    provide(bench, &provider, &bench.client.import(STEP, upload.0, upload.1).await?).await?;
    Ok("accepted, and a provider took its URL".into())
}

async fn provide(bench: &Bench<'_>, provider: &str, url: &str) -> Result<()> {
    bench.write([update(provider, [("URL", uri(url))])]).await?;
    let found = bench.read(provider).await?;
    ensure!(
        found.get("URL").is_some_and(|held| held.content != Value::Uri(None).into()),
        "the provider did not take its URL"
    );
    Ok(())
}

async fn load_file<Provider: EngineType>(
    bench: &Bench<'_>,
    name: &str,
    contents: &[u8],
    import: fn(String) -> Import,
) -> Finding {
    if bench.client.endpoint().may_be_tunnelled() {
        return Err(Doubt::NotObserved(NO_PATHS.into()));
    }
    let folder = temporary_folder()?;
    let path = std::path::absolute(folder.path().join(name))?;
    std::fs::write(&path, contents)?;
    load::<Provider>(bench, (import(path.to_string_lossy().into_owned()), Bytes::new())).await
}

async fn image_file(bench: &Bench<'_>, name: &str) -> Finding {
    let contents = png(SIDE, |_, _| [200, 120, 40])?;
    load_file::<StaticTexture2D>(bench, name, &contents, |file_path| Import::Texture2DFile { file_path }).await
}

/// A sync takes the import of a file that it has just made as proof that the engine sees our disk.
async fn absent_file(bench: &Bench<'_>) -> Finding {
    if bench.client.endpoint().may_be_tunnelled() {
        return Err(Doubt::NotObserved(NO_PATHS.into()));
    }
    let folder = temporary_folder()?;
    let file_path = std::path::absolute(folder.path().join("absent.png"))?.to_string_lossy().into_owned();
    let outcome = bench.client.import(STEP, Import::Texture2DFile { file_path }, Bytes::new()).await;
    ensure!(outcome.is_err(), "it gave a URL for a file that does not exist");
    match outcome {
        Err(error) if error.refusal().is_none() => Err(error.into()),
        _ => Ok("refused".into()),
    }
}

async fn audio_file(bench: &Bench<'_>) -> Finding {
    // A WAV file of silence in 16-bit mono.
    let length = 2 * SAMPLES;
    let tag = |tag: &[u8; 4]| u32::from_le_bytes(*tag);
    let (pcm_mono, two_bytes_of_16_bits) = (0x0001_0001, 0x0010_0002);
    let format = [tag(b"fmt "), 16, pcm_mono, SAMPLE_RATE, 2 * SAMPLE_RATE, two_bytes_of_16_bits];
    let header = [&[tag(b"RIFF"), 36 + length, tag(b"WAVE")][..], &format, &[tag(b"data"), length]].concat();
    let contents = [bytemuck::cast_slice(&header), &vec![0_u8; length as usize][..]].concat();
    load_file::<StaticAudioClip>(bench, "silence.wav", &contents, |file_path| Import::AudioClipFile { file_path }).await
}

async fn parallel(bench: &Bench<'_>) -> Finding {
    let clients = try_join_all((0..CONNECTIONS).map(|_| bench.workspace.connect())).await?;
    let imports =
        clients.iter().zip((0..).map(texture)).map(|(client, (import, pixels))| client.import(STEP, import, pixels));
    let distinct = BTreeSet::from_iter(try_join_all(imports).await?);
    let urls = distinct.len();
    ensure!(urls == usize::from(CONNECTIONS), "{CONNECTIONS} different images got {urls} URLs");
    for url in distinct {
        let [provider] = bench.ids();
        bench.write([add::<StaticTexture2D>(&bench.slot, &provider, [])]).await?;
        provide(bench, &provider, &url).await?;
    }
    Ok(format!("{CONNECTIONS} images at once got {urls} URLs"))
}

async fn skin_lists(bench: &Bench<'_>) -> Finding {
    let [provider, renderer, weight] = bench.ids();
    let weights = list([Member::from(0.25_f32).with_id(&weight)]);
    let held =
        [("Mesh", reference(&provider)), ("Bones", list([reference(&bench.slot)])), ("BlendShapeWeights", weights)];
    let provider_add = add::<StaticMesh>(&bench.slot, &provider, []);
    bench.write([provider_add, add::<SkinnedMeshRenderer>(&bench.slot, &renderer, held.clone())]).await?;
    let (import, payload) = skinned_mesh();
    provide(bench, &provider, &bench.client.import(STEP, import, payload).await?).await?;
    tokio::time::sleep(LOADING).await;
    bench.expect(&renderer, held, "the renderer changed").await?;
    let found = bench.read(&renderer).await?;
    let is_same = elements_of(&found, "BlendShapeWeights").iter().all(|own| own.id.as_ref() == Some(&weight));
    ensure!(is_same, "the weight has another ID");
    Ok(format!("unchanged {LOADING:?} after the mesh was given"))
}
