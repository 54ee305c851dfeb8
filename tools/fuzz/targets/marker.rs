//! Markers that were edited in the world, through loading the ledger, recovery and planning.
//!
//! The input is a list of edits to the true markers of a scene in a sandbox. Each is four bytes (which marker, two for
//! the offset, and four bits each for how many bytes go and come), and then the bytes that come.

#![no_main]

use std::sync::{Arc, LazyLock, Mutex};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD as BASE64};
use resobridge_bridge::{Bridge, Settings};
use resobridge_link::{Client, Component, Members, Operation, Slot, Value};
use resobridge_sandbox::{Options, Sandbox};
use resobridge_scene::Scene;
use tokio::runtime::{Builder, Runtime};

const PAGE_TAG: &str = "resobridge:page:";

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
static SCENE: LazyLock<Arc<Scene>> = LazyLock::new(|| {
    let text = std::fs::read(resobridge_fuzz::test_scenes().join("scene-lobby/lobby.scene.toml")).unwrap();
    Arc::new(resobridge_fuzz::read("input.scene.toml", &text, None).unwrap())
});
static STAGE: Mutex<Option<Stage>> = Mutex::new(None);

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    let mut kept = STAGE.lock().unwrap();
    let stage = kept.get_or_insert_with(Stage::new);
    RUNTIME.block_on(stage.edit(edits));
    let mut bridge = bridge(&stage.sandbox);
    // Writing uses the world up, and a new one is slow to make.
    if RUNTIME.block_on(bridge.dry_run()).is_ok() && edits.len() % 16 == 15 {
        RUNTIME.block_on(bridge.sync()).ok();
        RUNTIME.block_on(bridge.unload()).ok();
        *kept = None;
    }
});

fn bridge(sandbox: &Sandbox) -> Bridge {
    Bridge::new(Arc::clone(&SCENE), Settings::new(sandbox.url().parse().unwrap()))
}

struct Stage {
    sandbox: Sandbox,
    client: Client,
    head_id: String,
    page_ids: Vec<String>,
    /// The head, an open intent, and the pages.
    markers: Vec<Vec<u8>>,
}

impl Stage {
    fn new() -> Self {
        let mut options = Options::default();
        options.log = false;
        let sandbox = Sandbox::start(options).unwrap();
        RUNTIME.block_on(bridge(&sandbox).sync()).unwrap();
        let client = RUNTIME.block_on(Client::connect(&sandbox.url().parse().unwrap(), &Default::default())).unwrap();
        let (head_id, head, page_ids, pages) = sandbox.read(|world| {
            let ledger = world.root().walk().find(|slot| slot.tag() == Some("resobridge:ledger")).unwrap();
            let head = ledger.components()[0];
            let pages = ledger.children().into_iter();
            let (ids, pages): (Vec<String>, Vec<Vec<u8>>) =
                pages.map(|page| (page.id(), BASE64.decode(&page.tag().unwrap()[PAGE_TAG.len()..]).unwrap())).unzip();
            (head.id(), head.member("Value").unwrap().text().unwrap().to_owned(), ids, pages)
        });
        // Adds of the IDs `p_0` to `p_2`, and a change of the first page's first entry to itself.
        let intent = [&[1, 1, b'p', 0, 3, 1], &pages[0][4..6], &pages[0][2..]].concat();
        Self { sandbox, client, head_id, page_ids, markers: [vec![head.into_bytes(), intent], pages].concat() }
    }

    async fn edit(&self, mut edits: &[u8]) {
        let mut markers = self.markers.clone();
        while let Some((&[which, high, low, counts], rest)) = edits.split_first_chunk() {
            let marker = &mut markers[usize::from(which) % self.markers.len()];
            let start = usize::from(u16::from_be_bytes([high, low])) % (marker.len() + 1);
            let inserted;
            (inserted, edits) = rest.split_at(rest.len().min((counts & 15).into()));
            marker.splice(start..marker.len().min(start + usize::from(counts >> 4)), inserted.iter().copied());
        }
        let mut head = String::from_utf8_lossy(&markers[0]).into_owned();
        if markers[1] != self.markers[1] {
            let open = format!(r#""open":"{}","revision":1"#, BASE64.encode(&markers[1]));
            head = head.replace(r#""revision":"#, &open);
        }
        let members = Members::from_iter([("Value".into(), Value::String(Some(head)).into())]);
        let mut operations = vec![Operation::UpdateComponent { data: Component::update(&self.head_id, members) }];
        operations.extend(self.page_ids.iter().zip(&markers[2..]).map(|(id, page)| {
            let mut data = Slot::new(id);
            data.tag = Some(Some(format!("{PAGE_TAG}{}", BASE64.encode(page))).into());
            Operation::UpdateSlot { data }
        }));
        assert!(self.client.batch("editing the markers", operations).await.unwrap().iter().all(Result::is_ok));
    }
}
