//! The temporary slot: adding it, finding it again, and removing it and those of runs that were killed.
//!
//! Every ID of a run starts with the run's random prefix, which the slot's tag names. The slot is not persistent, so it
//! lasts no longer than those IDs do, and whatever in it has another ID is not ours. That goes for a duplicate too.

use std::cell::{Cell, RefCell};
use std::fs::File;

use resobridge_bridge::Settings;
use resobridge_link::{Client, Operation, ROOT_SLOT_ID, Slot};

use crate::bench::{Bench, STEP};
use crate::finding::{Doubt, Finding, Result, ensure};
use crate::requests::{add_slot, get_slot, id_of, remove_slot, subtree, text, text_of, update_slot};
use crate::scenes::trial;

const NAME: &str = "resobridge doctor ";
const TAG: &str = "resobridge:doctor:";

pub(crate) struct Workspace {
    pub settings: Settings,
    prefix: String,
    ids: Cell<u32>,
    client: RefCell<Option<Client>>,
    /// The ID that the slot was last sent with. It may not have arrived.
    slot: RefCell<Option<String>>,
    /// Whether the registry of scenes may list the trial scene.
    pub has_trial: Cell<bool>,
}

impl Workspace {
    pub fn new(settings: Settings) -> Self {
        let random: String = std::iter::repeat_with(fastrand::alphanumeric).take(8).collect();
        let (ids, client, slot, has_trial) = Default::default();
        Self { settings, prefix: format!("rb{random}"), ids, client, slot, has_trial }
    }

    pub fn next_id(&self) -> String {
        format!("{}_{}", self.prefix, self.ids.replace(self.ids.get() + 1))
    }

    pub fn name(&self) -> String {
        format!("{NAME}{}", self.prefix)
    }

    fn tag(&self) -> String {
        format!("{TAG}{}", self.prefix)
    }

    pub fn new_slot(&self, id: &str, parent: &str, name: &str) -> Slot {
        let mut slot = Slot::new(id);
        (slot.parent, slot.name, slot.tag) = (text(parent), text(name), text(&self.tag()));
        slot
    }

    pub async fn connect(&self) -> Result<Client> {
        Ok(Client::connect(&self.settings.endpoint, &self.settings.timeouts).await?)
    }

    /// The main connection, opened anew if it has ended.
    pub async fn client(&self) -> Result<Client> {
        let open = self.client.borrow().clone().filter(|client| !client.is_closed());
        let client = if let Some(client) = open { client } else { self.connect().await? };
        Ok(self.client.borrow_mut().insert(client).clone())
    }

    pub fn hang_up(&self) {
        self.client.take().iter().for_each(Client::close);
    }

    /// Adds a slot for one probe, and the temporary slot first if that is not there.
    pub async fn bench(&self, probe: &str) -> Result<Bench<'_>> {
        let client = self.client().await?;
        let top = match self.find().await? {
            Some(slot) => id_of(&slot).to_owned(),
            None => {
                let id = self.slot.borrow_mut().insert(self.next_id()).clone();
                let mut slot = self.new_slot(&id, ROOT_SLOT_ID, &self.name());
                slot.is_persistent = Some(false.into());
                client.request(STEP, add_slot(slot)).await?;
                id
            }
        };
        let slot = self.next_id();
        client.request(STEP, add_slot(self.new_slot(&slot, &top, probe))).await?;
        Ok(Bench { workspace: self, client, slot })
    }

    /// The temporary slot with its children as stubs. Its tag finds it in a world that does not keep our IDs.
    pub async fn find(&self) -> Result<Option<Slot>> {
        let Some(id) = self.slot.borrow().clone() else { return Ok(None) };
        match self.read(&id, 0).await? {
            None => Ok(self.marked().await?.into_iter().find(|slot| text_of(&slot.tag) == self.tag())),
            found => Ok(found),
        }
    }

    /// `None` for any refusal, since its wording is one of the things in doubt.
    pub async fn read(&self, id: &str, depth: i32) -> Result<Option<Slot>> {
        match self.client().await?.request(STEP, get_slot(id, depth)).await {
            Err(error) if error.refusal().is_some() => Ok(None),
            outcome => Ok(outcome?.into_slot()),
        }
    }

    async fn write(&self, operation: Operation) -> Result<()> {
        self.client().await?.request(STEP, operation).await?;
        Ok(())
    }

    /// The slots under the world's root that have a doctor's name and tag.
    async fn marked(&self) -> Result<Vec<Slot>> {
        let root = self.client().await?.request(STEP, get_slot(ROOT_SLOT_ID, 0)).await?.into_slot().unwrap_or_default();
        let mut marked = Vec::new();
        for stub in root.children.iter().filter(|stub| text_of(&stub.name).starts_with(NAME)) {
            marked.extend(self.read(id_of(stub), 0).await?.filter(|slot| text_of(&slot.tag).starts_with(TAG)));
        }
        Ok(marked)
    }

    /// Waits until no other doctor on this machine examines this world. The turn ends with the file or the process.
    pub async fn take_turn(&self) -> Option<File> {
        let path =
            std::env::temp_dir().join(format!("resobridge-{}-doctor.lock", self.settings.endpoint.engine_port()));
        let lock = move || File::create(path).ok().filter(|file| file.lock().is_ok());
        tokio::task::spawn_blocking(lock).await.ok()?
    }

    /// Removes what killed runs left. Call it only with the turn, or a slot may belong to a run that is under way.
    pub async fn sweep(&self) -> Finding {
        let leftovers = self.marked().await?;
        if leftovers.is_empty() {
            return Ok("there was none".into());
        }
        trial::unload(&self.settings).await?;
        let mut kept = 0;
        for leftover in &leftovers {
            let prefix = format!("{}_", &text_of(&leftover.tag)[TAG.len()..]);
            let is_ours = |id: &Option<String>| id.as_ref().is_some_and(|id| id.starts_with(&prefix));
            let is_untouched = |slot: &Slot| is_ours(&slot.id) && slot.components.iter().all(|own| is_ours(&own.id));
            let whole = if is_untouched(leftover) { self.read(id_of(leftover), -1).await? } else { None };
            if whole.is_some_and(|whole| subtree(&whole).all(is_untouched)) {
                self.write(remove_slot(id_of(leftover))).await?;
            } else {
                kept += 1;
            }
        }
        ensure!(kept == 0, "{kept} kept, for holding what the doctor did not add; see \"{NAME}…\" under Root");
        Ok(format!("{} removed", leftovers.len()))
    }

    pub async fn remove(&self) -> Finding {
        let mut rescued = 0;
        if let Some(slot) = self.find().await? {
            for stub in slot.children.iter().filter(|stub| !id_of(stub).starts_with(&self.prefix)) {
                let child = self.read(id_of(stub), 0).await?;
                if let Some(child) = child.filter(|child| text_of(&child.tag) != self.tag()) {
                    self.write(move_to_root(&child)).await?;
                    rescued += 1;
                }
            }
            self.write(remove_slot(id_of(&slot))).await?;
            ensure!(self.find().await?.is_none(), "it is still there after its removal");
        }
        if self.has_trial.get() {
            trial::unload(&self.settings).await?;
        }
        match (self.slot.borrow().is_some(), rescued) {
            (false, _) => Err(Doubt::NotObserved("it was never added".into())),
            (true, 0) => Ok("it is gone".into()),
            (true, _) => Ok(format!("it is gone; {rescued} that someone had put under it moved to Root")),
        }
    }
}

/// The temporary slot is at the origin, so the pose stays.
fn move_to_root(child: &Slot) -> Operation {
    update_slot(id_of(child), |slot| {
        slot.parent = text(ROOT_SLOT_ID);
        slot.position = child.position.as_ref().map(|field| field.value.into());
        slot.rotation = child.rotation.as_ref().map(|field| field.value.into());
        slot.scale = child.scale.as_ref().map(|field| field.value.into());
    })
}
