//! What is kept of imports.

use glam::{Vec2, Vec3, Vec4};
use resobridge_sandbox::{Asset, Sandbox};
use serde_json::{Value, json};

use crate::peer::*;

#[track_caller]
fn asset(sandbox: &Sandbox, reply: &Value) -> Asset {
    sandbox.read(|world| world.asset(reply["assetURL"].as_str().unwrap()).unwrap().clone())
}

#[test]
fn every_block_of_a_mesh_is_found() {
    let (sandbox, mut peer) = start();
    let shape =
        json!({ "name": "Smile", "hasTangentDeltas": true, "frames": [{ "position": 0.5 }, { "position": 1 }] });
    let layout = json!({
        "hasNormals": true, "hasTangents": true, "hasColors": true, "uvChannelDimensions": [3, 2], "blendshapes": [shape]
    });
    let attributes = [&[2.0; 9][..], &[-1.0; 12], &[3.0; 12], &[4.0; 9], &[5.0; 6], &[0.0, 1.0].repeat(3)].concat();
    let deltas = [[6.0; 9], [7.0; 9], [8.0; 9], [9.0; 9]].concat();
    let asset =
        asset(&sandbox, &peer.import(triangle(with(layout, one_bone())), triangle_payload(&attributes, &deltas)));
    let mesh = asset.mesh().unwrap();
    assert_eq!((mesh.positions(), mesh.indices(0)), (vec![Vec3::ZERO, Vec3::Y, Vec3::X], vec![0, 1, 2]));
    assert_eq!((mesh.normals(), mesh.tangents()), (vec![Vec3::splat(2.0); 3], vec![Vec4::NEG_ONE; 3]));
    assert_eq!((mesh.colors(), mesh.bone_weights()), (vec![Vec4::splat(3.0); 3], vec![(0, 1.0); 3]));
    assert_eq!(
        [0, 1, 2].map(|channel| mesh.uvs(channel)),
        [vec![Vec2::splat(4.0); 3], vec![Vec2::splat(5.0); 3], vec![]]
    );
    let deltas = mesh.deltas(0);
    assert_eq!(
        [deltas.positions, deltas.normals, deltas.tangents],
        [vec![Vec3::splat(8.0); 3], vec![], vec![Vec3::splat(9.0); 3]]
    );
}

#[test]
fn pixels_are_kept_unless_turned_off() {
    for keep in [true, false] {
        let (sandbox, mut peer) = start_with(|options| options.keep_assets = keep);
        let bytes = asset(&sandbox, &peer.import(texture(1, 2), vec![0, 0, 0, 0, 255, 0, 51, 255]));
        assert_eq!(bytes.texture().unwrap().pixel(0, 1), keep.then_some([1.0, 0.0, 0.2, 1.0]));
        assert_eq!(bytes.to_string(), "texture 1x2");
        let faces = (0..24_u8).flat_map(|channel| f32::from(channel).to_le_bytes()).collect();
        let reply = peer.import(request("importCubemapRawDataHDR", json!({ "size": 1 })), faces);
        let Asset::Cubemap(faces) = asset(&sandbox, &reply) else { panic!("a cubemap") };
        assert_eq!(faces[5].pixel(0, 0), keep.then_some([20.0, 21.0, 22.0, 23.0]));
    }
}

#[test]
fn files() {
    let folder = tempfile::tempdir().unwrap();
    let import = |kind, name| request(kind, json!({ "filePath": folder.path().join(name) }));
    image::RgbImage::from_pixel(3, 2, [255, 0, 0].into()).save(folder.path().join("red.PNG")).unwrap();
    std::fs::write(folder.path().join("broken.png"), "text").unwrap();

    let (sandbox, mut peer) = start();
    let red = asset(&sandbox, &peer.ok(import("importTexture2DFile", "red.PNG")));
    assert_eq!(red.texture().unwrap().pixel(2, 1), Some([1.0, 0.0, 0.0, 1.0]));
    for name in ["broken.png", "absent.png"] {
        assert_eq!(peer.ask(import("importTexture2DFile", name))["success"], false);
    }
    assert_eq!(sandbox.violations(), [""; 0]);
    peer.ask(import("importAudioClipFile", "red.PNG"));
    assert!(sandbox.violations()[0].contains("audio format"));

    let (sandbox, mut peer) = start_with(|options| options.files = false);
    assert!(
        peer.ask(import("importTexture2DFile", "red.PNG"))["errorInfo"].as_str().unwrap().contains("Could not find")
    );
    assert_eq!(sandbox.violations(), [""; 0]);
}
