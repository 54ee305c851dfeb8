//! How fast the sandbox takes writes and payloads over its socket. The messages are made beforehand.

use std::error::Error;
use std::time::Instant;

use resobridge_sandbox::{Options, Sandbox};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, Message};

const BATCH: usize = 3000;
const TEXTURES: usize = 64;

fn main() -> Result<(), Box<dyn Error>> {
    for nodes in [5_000, 50_000, 150_000] {
        let operations: Vec<String> = (0..nodes).flat_map(node).map(|operation| operation.to_string()).collect();
        let batches = operations.chunks(BATCH).map(|chunk| {
            let operations = chunk.join(",");
            vec![format!(r#"{{"$type":"dataModelOperationBatch","messageId":"b","operations":[{operations}]}}"#).into()]
        });
        measure(&format!("{} adds", operations.len()), batches.collect())?;
    }
    let import = json!({
        "$type": "importTexture2DRawData", "messageId": "i", "width": 2048, "height": 2048, "colorProfile": "sRGB"
    });
    let texture = vec![import.to_string().into(), vec![0; 2048 * 2048 * 4].into()];
    measure(&format!("{TEXTURES} textures of 2048 px"), vec![texture; TEXTURES])
}

fn node(index: usize) -> [Value; 3] {
    let [slot, material, renderer] = ["s", "m", "r"].map(|kind| format!("rb_bench_{kind}{index}"));
    let add = |id: &str, name: &str, members: Value| {
        let data = json!({ "id": id, "componentType": format!("[FrooxEngine]FrooxEngine.{name}"), "members": members });
        json!({ "$type": "addComponent", "messageId": id, "containerSlotId": slot, "data": data })
    };
    let data = json!({
        "id": slot, "parent": { "targetId": "Root" }, "name": { "value": format!("Node {index}") },
        "position": { "value": { "x": index, "y": 1.5, "z": -0.25 } },
    });
    let materials = json!({ "$type": "list", "elements": [{ "$type": "reference", "targetId": material }] });
    [
        json!({ "$type": "addSlot", "messageId": slot, "data": data }),
        add(&material, "PBS_Metallic", json!({ "BlendMode": { "$type": "enum", "value": "Cutout" } })),
        add(&renderer, "MeshRenderer", json!({ "Materials": materials })),
    ]
}

fn measure(name: &str, requests: Vec<Vec<Message>>) -> Result<(), Box<dyn Error>> {
    let mut options = Options::default();
    (options.log, options.keep_assets) = (false, false);
    let sandbox = Sandbox::start(options)?;
    let (mut socket, _) = tungstenite::connect(sandbox.url())?;
    let start = Instant::now();
    for request in requests {
        request.into_iter().try_for_each(|message| socket.send(message))?;
        socket.read()?;
    }
    let (elapsed, counts) = (start.elapsed(), sandbox.counts());
    let megabytes = (counts.text_bytes + counts.payload_bytes) / 1_000_000;
    println!("{name}: {elapsed:.2?} for {megabytes} MB, {} failed", counts.failed);
    Ok(())
}
