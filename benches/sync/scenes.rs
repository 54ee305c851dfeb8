//! Generated glTF scenes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glam::{Quat, Vec3};
use image::{Rgb, RgbImage};
use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub enum Picture {
    /// 2048 px of gradients and grain, which compresses about as a photograph does.
    Photo,
    /// 4096 px of gradients.
    Huge,
}

/// A file with `meshes` different grids, each with its own material.
fn with_meshes(folder: &Path, meshes: usize, side: u32) -> Result<Value> {
    let (mut buffer, mut views, mut accessors, mut primitives) = (Vec::<u8>::new(), Vec::new(), Vec::new(), Vec::new());
    let mut accessor = |bytes: Vec<u8>, mut description: Value| {
        description["bufferView"] = views.len().into();
        views.push(json!({"buffer": 0, "byteOffset": buffer.len(), "byteLength": bytes.len()}));
        buffer.extend(bytes);
        accessors.push(description);
        accessors.len() - 1
    };
    let (count, step) = (side * side, 1.0 / (side - 1) as f32);
    let grid = || (0..count).map(move |vertex| [(vertex % side) as f32 * step, (vertex / side) as f32 * step]);
    let cells = (0..count - side).filter(|corner| corner % side != side - 1);
    let indices: Vec<u8> = cells
        .flat_map(|at| [at, at + side, at + 1, at + 1, at + side, at + side + 1])
        .flat_map(u32::to_le_bytes)
        .collect();
    let indices =
        accessor(indices.clone(), json!({"componentType": 5125, "type": "SCALAR", "count": indices.len() / 4}));
    let uvs = accessor(
        grid().flatten().flat_map(f32::to_le_bytes).collect(),
        json!({"componentType": 5126, "type": "VEC2", "count": count}),
    );
    let up = grid().flat_map(|_| [0.0, 1.0, 0.0]).flat_map(f32::to_le_bytes).collect();
    let normals = accessor(up, json!({"componentType": 5126, "type": "VEC3", "count": count}));
    for mesh in 0..meshes {
        let height = mesh as f32 / 256.0;
        let bytes = grid().flat_map(|[x, z]| [x, height, z]).flat_map(f32::to_le_bytes).collect();
        let positions = accessor(
            bytes,
            json!({"componentType": 5126, "type": "VEC3", "count": count, "min": [0, height, 0], "max": [1, height, 1]}),
        );
        let attributes = json!({"POSITION": positions, "NORMAL": normals, "TEXCOORD_0": uvs});
        primitives.push(json!({"name": format!("Grid {mesh}"), "primitives": [{"attributes": attributes, "indices": indices, "material": mesh}]}));
    }
    if !folder.join("scene.bin").exists() {
        fs::write(folder.join("scene.bin"), &buffer)?;
    }
    let materials: Vec<Value> = (0..meshes).map(|mesh| json!({"name": format!("Paint {mesh}")})).collect();
    Ok(json!({
        "asset": {"version": "2.0"}, "scene": 0, "meshes": primitives, "materials": materials, "accessors": accessors,
        "bufferViews": views, "buffers": [{"uri": "scene.bin", "byteLength": buffer.len()}],
    }))
}

fn save(folder: &Path, gltf: &Value) -> Result<PathBuf> {
    fs::write(folder.join("saving"), gltf.to_string())?;
    fs::rename(folder.join("saving"), folder.join("scene.gltf"))?;
    Ok(folder.join("scene.gltf"))
}

/// `count` renderers of 20 meshes, in groups of 100. One of them is `lift` above the rest.
pub fn renderers(folder: &Path, count: usize, lift: f32) -> Result<PathBuf> {
    let mut gltf = with_meshes(folder, 20, 2)?;
    let renderer = |index: usize| {
        let height = if index == count / 2 { lift } else { 0.0 };
        json!({"name": format!("Tile {index}"), "mesh": index % 20, "translation": [(index % 250) as f32 * 1.5, height, (index / 250) as f32 * 1.5]})
    };
    let group = |group: usize| json!({"name": format!("Group {group}"), "children": (group * 100..(group + 1) * 100).collect::<Vec<_>>()});
    gltf["nodes"] = (0..count).map(renderer).chain((0..count / 100).map(group)).collect();
    gltf["scenes"] = json!([{"nodes": (count..count + count / 100).collect::<Vec<_>>()}]);
    save(folder, &gltf)
}

/// `meshes` meshes of 4,096 vertices, which share `textures` different PNG files.
pub fn textured(folder: &Path, meshes: usize, textures: usize, picture: Picture) -> Result<PathBuf> {
    let mut gltf = with_meshes(folder, meshes, 64)?;
    let (side, grain) = if let Picture::Photo = picture { (2048, 8) } else { (4096, 1) };
    let mut random = fastrand::Rng::with_seed(1);
    let mut image = RgbImage::from_fn(side, side, |x, y| {
        Rgb([x / 20, y / 20, (x + y) / 40].map(|level| level as u8 + random.u8(..grain)))
    });
    for texture in 0..textures {
        image.put_pixel(0, 0, Rgb([texture as u8, 0, 0]));
        image.save(folder.join(format!("{texture}.png")))?;
    }
    gltf["images"] = (0..textures).map(|texture| json!({"uri": format!("{texture}.png")})).collect();
    gltf["textures"] = (0..textures).map(|texture| json!({"source": texture})).collect();
    (0..meshes).for_each(|mesh| {
        gltf["materials"][mesh]["pbrMetallicRoughness"] = json!({"baseColorTexture": {"index": mesh % textures}})
    });
    gltf["nodes"] = (0..meshes).map(|mesh| json!({"name": format!("Part {mesh}"), "mesh": mesh})).collect();
    gltf["scenes"] = json!([{"nodes": (0..meshes).collect::<Vec<_>>()}]);
    save(folder, &gltf)
}

/// Ten minutes of 60 bones at 30 keys a second. They sway by `reach` radians, and shake as captured motion does.
pub fn dance(folder: &Path, reach: f32) -> Result<PathBuf> {
    const BONES: usize = 60;
    const KEYS: usize = 10 * 60 * 30;
    const SHAKE_RADIANS: f32 = 0.01;
    let (times, mut random) = (|| (0..KEYS).map(|key| key as f32 / 30.0), fastrand::Rng::with_seed(1));
    let mut numbers: Vec<f32> = times().collect();
    let mut accessors = vec![json!({"bufferView": 0, "componentType": 5126, "type": "SCALAR", "count": KEYS})];
    for _ in 0..BONES {
        let start = 4 * numbers.len();
        accessors
            .push(json!({"bufferView": 0, "byteOffset": start, "componentType": 5126, "type": "VEC4", "count": KEYS}));
        let rates = Vec3::new(1.0, 1.7, 2.3) * (0.5 + random.f32());
        let mut turn = |time: f32| (rates * time).map(f32::sin) * reach + random.f32() * SHAKE_RADIANS;
        numbers.extend(times().flat_map(|time| Quat::from_scaled_axis(turn(time)).to_array()));
    }
    fs::write(folder.join("scene.bin"), Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes())))?;
    let each = |entry: fn(usize) -> Value| Value::from_iter((0..BONES).map(entry));
    let gltf = json!({
        "asset": {"version": "2.0"},
        "nodes": each(|bone| json!({"name": format!("Bone {bone}")})),
        "animations": [{
            "samplers": each(|bone| json!({"input": 0, "output": bone + 1})),
            "channels": each(|bone| json!({"sampler": bone, "target": {"node": bone, "path": "rotation"}})),
        }],
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": 4 * numbers.len()}],
        "buffers": [{"uri": "scene.bin", "byteLength": 4 * numbers.len()}],
    });
    save(folder, &gltf)
}
