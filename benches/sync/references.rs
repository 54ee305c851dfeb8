//! What a sync is compared with: the floor that the wire and the decoders set, and the official Unity SDK's method.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use futures_util::{SinkExt, StreamExt};
use resobridge::importers::{ImportOptions, import};
use resobridge::link::{
    Bytes, Client, Content, Envelope, Field, Import, Member, Members, Operation, Request, Slot, Timeouts, Value,
};
use resobridge::sandbox::{Options, Sandbox};
use resobridge::scene::components::MeshRenderer;
use resobridge::scene::{Files, Image};
use resobridge::{Bridge, FileSource, Settings, Usage};
use tokio::runtime::Runtime;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

use crate::processes::{Server, cpu_seconds_of};

/// As the client sends payloads. In one frame they would cost both ends more, and raise the floor.
const FRAME_BYTES: usize = 1 << 20;

pub struct Recording {
    /// For each connection, its requests with their payloads.
    connections: BTreeMap<u64, Vec<(String, Option<Bytes>)>>,
    /// The scene's root as the world reports it, with every member.
    tree: Slot,
}

pub fn record(scene: &Path) -> Result<Recording> {
    let mut options = Options::default();
    (options.record, options.log, options.keep_assets) = (true, false, false);
    (options.reply_delay, options.import_delay) = (crate::processes::REPLY_DELAY, crate::processes::IMPORT_DELAY);
    let world = Sandbox::start(options)?;
    let mut settings = Settings::new(world.url().parse()?);
    (settings.file_imports, settings.options.usage) = (false, Some(Usage::World));
    let slot_id =
        Runtime::new()?.block_on(Bridge::new(FileSource::new(scene), settings).sync())?.root_id.context("no root")?;
    let mut connections = BTreeMap::<_, Vec<_>>::new();
    for message in world.take_recording() {
        connections
            .entry(message.connection())
            .or_default()
            .push((message.text().to_owned(), message.payload().map(Bytes::copy_from_slice)));
    }
    let mut tree = world
        .apply(&Operation::GetSlot { slot_id, depth: -1, include_component_data: true })?
        .into_slot()
        .context("no slot")?;
    tree.children.retain(|child| child.tag.as_ref().is_none_or(|tag| tag.value.is_none()));
    Ok(Recording { connections, tree })
}

impl Recording {
    /// Sends the recorded bytes on as many connections. Each message waits for the reply to the one before, as ours do.
    pub fn replay(&self, server: &Server) -> Result<f64> {
        let replay_one = async |messages: Vec<(Message, Option<Bytes>)>| -> Result<()> {
            let config = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
            let (mut socket, _) = tokio_tungstenite::connect_async_with_config(&server.url, Some(config), true).await?;
            for (text, payload) in messages {
                socket.send(text).await?;
                let (mut rest, mut kind) = (payload.unwrap_or_default(), Data::Binary);
                while !rest.is_empty() {
                    let piece = rest.split_to(rest.len().min(FRAME_BYTES));
                    socket.send(Message::Frame(Frame::message(piece, OpCode::Data(kind), rest.is_empty()))).await?;
                    kind = Data::Continue;
                }
                socket.next().await.context("no reply")??;
            }
            Ok(())
        };
        let prepared = self
            .connections
            .values()
            .map(|messages| messages.iter().map(|(text, payload)| (Message::text(text), payload.clone())).collect());
        let (prepared, runtime, started): (Vec<_>, _, _) = (prepared.collect(), Runtime::new()?, Instant::now());
        runtime.block_on(try_join_all(prepared.into_iter().map(replay_one)))?;
        Ok(started.elapsed().as_secs_f64())
    }

    /// Every member of every object, each with an ID; then one asset at a time, decoded, sent and awaited.
    /// Its converters and its mesh conversion are free here, which favours the baseline.
    pub fn baseline(&self, server: &Server, images: &[Arc<Image>]) -> Result<f64> {
        let (mut slots, mut providers, mut others) = (Vec::new(), Vec::new(), Vec::new());
        let mut pending = vec![self.tree.clone()];
        while let Some(mut slot) = pending.pop() {
            pending.append(&mut slot.children);
            for mut data in std::mem::take(&mut slot.components) {
                data.members.values_mut().for_each(own_ids);
                data.members.retain(|name, member| name != "URL" && member.content != Content::Empty);
                let rank = ["Static", "PBS_"]
                    .iter()
                    .position(|start| data.component_type.as_ref().is_some_and(|name| name.contains(start)));
                let operation = Operation::AddComponent { container_slot_id: slot.id.clone().context("no ID")?, data };
                if let Some(rank) = rank { providers.push((rank, operation)) } else { others.push(operation) }
            }
            for (name, mut member) in slot.members() {
                own_ids(&mut member);
                slot.set_member(&name, member)?;
            }
            slots.push(Operation::AddSlot { data: slot });
        }
        providers.sort_by_key(|(rank, _)| *rank);
        let provider_ids = |kind: &str| -> Vec<String> {
            let datas = providers.iter().filter_map(|(_, operation)| {
                if let Operation::AddComponent { data, .. } = operation { Some(data) } else { None }
            });
            datas
                .filter(|data| data.component_type.as_ref().is_some_and(|name| name.ends_with(kind)))
                .filter_map(|data| data.id.clone())
                .collect()
        };
        let (mut mesh_ids, mut texture_ids) = (provider_ids("StaticMesh"), provider_ids("StaticTexture2D"));
        let operations =
            slots.into_iter().chain(providers.into_iter().map(|(_, operation)| operation)).chain(others).collect();
        Runtime::new()?.block_on(async {
            let (started, mut images) = (Instant::now(), images.iter());
            let client = Client::connect(&server.url.parse()?, &Timeouts::default()).await?;
            ensure!(client.batch("adding", operations).await?.iter().all(Result::is_ok), "the baseline was refused");
            for (text, payload) in
                self.connections.values().flatten().filter_map(|(text, payload)| Some((text, payload.clone()?)))
            {
                let Request::Import(import) = serde_json::from_str::<Envelope>(text)?.body else { continue };
                let (provider, payload) = match import {
                    Import::Texture2DRawData { .. } => {
                        (texture_ids.pop(), images.next().context("no image")?.data.load()?.into_rgba().into())
                    }
                    _ => (mesh_ids.pop(), payload),
                };
                let url = Field::Value(Value::Uri(Some(client.import("importing", import, payload).await?)));
                let data = resobridge::link::Component::update(
                    provider.context("no provider")?,
                    Members::from_iter([("URL".into(), url.into())]),
                );
                client.request("pointing", Operation::UpdateComponent { data }).await?;
            }
            Ok(started.elapsed().as_secs_f64())
        })
    }
}

/// IDs that start with `Reso_` are the engine's to give.
fn own_ids(member: &mut Member) {
    (member.id, member.type_hint) = (member.id.as_ref().map(|id| id.replace("Reso_", "sdk_")), None);
    if let Content::List(elements) = &mut member.content {
        elements.iter_mut().for_each(own_ids);
    }
}

pub fn images(scene: &Path) -> Result<Vec<Arc<Image>>> {
    let scene = import(scene, &Files::default(), &ImportOptions::default())?;
    let materials =
        scene.nodes().filter_map(|(_, node)| node.component::<MeshRenderer>()).flat_map(|renderer| &renderer.materials);
    let by_name: BTreeMap<_, _> = materials
        .filter_map(|material| material.texture("baseColorTexture"))
        .map(|texture| (&texture.image.name, &texture.image))
        .collect();
    Ok(by_name.into_values().cloned().collect())
}

/// The CPU seconds that no raw import of a scene can do without.
pub struct Floor {
    pub decoding: f64,
    pub sending: f64,
    pub sandbox: f64,
}

impl Floor {
    pub fn measure(recording: &Recording, images: &[Arc<Image>]) -> Result<Self> {
        let (own_cpu, server) = (|| cpu_seconds_of(std::process::id()), Server::start()?);
        let start = own_cpu()?;
        decode_on_all_cores(images);
        let decoded = own_cpu()?;
        recording.replay(&server)?;
        Ok(Self { decoding: decoded - start, sending: own_cpu()? - decoded, sandbox: server.cpu_seconds()? })
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn decode_on_all_cores(images: &[Arc<Image>]) {
    let next = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for _ in 0..cores() {
            scope.spawn(|| {
                while let Some(image) = images.get(next.fetch_add(1, Ordering::Relaxed)) {
                    let _ = std::hint::black_box(image.data.load());
                }
            });
        }
    });
}
