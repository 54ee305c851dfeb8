//! Generated glTF scenes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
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
