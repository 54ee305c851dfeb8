//! Takes turns on a scene with other machines, through the world.
//!
//! Before its first write, a sync adds a claim under the world's root and reads the others back in the same batch. A
//! batch runs with nothing in between, so the claims that it sees are exactly those that came first. It waits for them
//! to go. A holder keeps renewing its claim, and one that stands still for its lifetime has expired. No two machines'
//! clocks are compared.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use resobridge_link::{Client, Component, Operation, Outcome, ROOT_SLOT_ID, ReplyBody, Slot};
use tokio::task::JoinHandle;

use crate::error::{Error, Result};
use crate::lock::SceneLock;
use crate::members::text_of;
use crate::world::{Id, SlotExt, get_component, get_slot, new_slot, random_prefix};

const STEP: &str = "taking turns with other machines";
const NAME: &str = "resobridge turn";
const TAG: &str = "resobridge:turn:";

const LIFETIME: Duration = Duration::from_secs(20);
const RENEWAL: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);
/// Anyone in the world can edit a claim.
const MAX_LIFETIME: Duration = Duration::from_secs(120);

/// Enough of a scene's identity to tell it from the others in a world.
const SCENE_DIGITS: usize = 8;

/// The right to write one scene in one world, which is claimed only once it is needed.
pub(crate) struct Turn {
    client: Client,
    lock: SceneLock,
    /// How the tags of all claims on this scene start.
    on_scene: String,
    /// For a turn on a second scene, the holder of the first.
    sponsor: Option<String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    claim: Option<Claim>,
    /// The claims that came before ours.
    ahead: Vec<Id>,
    /// The ledger's head as it was last read: its ID and its text.
    relied_on: Option<(Id, Option<String>)>,
}

struct Claim {
    id: Id,
    renewed: Arc<Mutex<SystemTime>>,
    renewing: JoinHandle<()>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.renewing.abort();
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Turn {
    /// Waits for other processes on this machine. Nothing is written to the world yet.
    pub async fn begin(client: &Client, scene: &str, on_waiting: impl FnOnce()) -> Result<Self> {
        let lock = SceneLock::acquire(client.endpoint().engine_port(), scene, on_waiting).await?;
        let on_scene = format!("{TAG}{}:", scene.get(..SCENE_DIGITS).unwrap_or(scene));
        Ok(Self { client: client.clone(), lock, on_scene, sponsor: None, state: Mutex::default() })
    }

    /// Waits for a second scene's turn too. If we are cut off, the next sync of either scene removes that claim.
    pub async fn also(&self, scene: &str) -> Result<Self> {
        let sponsor = Some(self.lock.holder().to_owned());
        let turn = Self { sponsor, ..Self::begin(&self.client, scene, || {}).await? };
        turn.claim().await?;
        turn.wait().await?;
        Ok(turn)
    }

    /// Notes the head that the coming writes are worked out from.
    pub fn rely_on(&self, head: Option<&Component>) {
        locked(&self.state).relied_on = head.and_then(|head| Some((head.id.as_deref()?.into(), value_of(head))));
    }

    pub fn is_claimed(&self) -> bool {
        locked(&self.state).claim.is_some()
    }

    pub fn has_to_wait(&self) -> bool {
        !locked(&self.state).ahead.is_empty()
    }

    /// Call this before each write. After [`Error::Overtaken`], call [`Self::wait`] and read the world again.
    pub async fn take(&self) -> Result<()> {
        let held = locked(&self.state).claim.as_ref().map(|claim| (Id::clone(&claim.id), *locked(&claim.renewed)));
        let is_ours = match held {
            None => self.claim().await?,
            // The system's clock also counts the time that this machine slept.
            Some((_, renewed)) if renewed.elapsed().is_ok_and(|age| age < LIFETIME / 2) => true,
            Some((id, _)) => self.confirm(&id).await?,
        };
        if is_ours && !self.has_to_wait() { Ok(()) } else { Err(Error::Overtaken) }
    }

    /// Returns whether the ledger is still as it was read.
    async fn claim(&self) -> Result<bool> {
        let (id, relied_on) = (Id::from(random_prefix()), locked(&self.state).relied_on.clone());
        let mut data = new_slot(&id, ROOT_SLOT_ID, NAME, Some(self.tag()));
        data.is_persistent = Some(false.into());
        let mut operations = vec![Operation::AddSlot { data }, get_slot(ROOT_SLOT_ID, 0, false)];
        operations.extend(relied_on.as_ref().map(|(head, _)| get_component(head)));
        self.lock.note_claim();
        let sent = SystemTime::now();
        let mut outcomes = self.client.batch(STEP, operations).await?.into_iter();
        required(outcomes.next())?;
        let ahead = self.rivals(required(outcomes.next())?, &id).await?;
        let head = outcomes.next().and_then(|outcome| outcome.ok()?.into_component());
        let renewed = Arc::new(Mutex::new(sent));
        let renewing = tokio::spawn(keep_renewing(self.client.clone(), Id::clone(&id), self.tag(), renewed.clone()));
        *locked(&self.state) = State { claim: Some(Claim { id, renewed, renewing }), ahead, relied_on: None };
        Ok(relied_on.is_none_or(|(_, text)| head.is_some_and(|head| value_of(&head) == text)))
    }

    /// Returns whether a claim that may have expired is still there.
    async fn confirm(&self, id: &str) -> Result<bool> {
        let sent = SystemTime::now();
        let is_there = renew(&self.client, id, &self.tag()).await?;
        let mut state = locked(&self.state);
        state.claim.take_if(|_| !is_there);
        state.claim.iter().for_each(|claim| *locked(&claim.renewed) = sent);
        Ok(is_there)
    }

    /// Queues behind any machine that is at work, and otherwise writes nothing.
    pub async fn give_way(&self) -> Result<()> {
        if self.is_claimed() || self.read_rivals().await?.is_empty() { Ok(()) } else { self.take().await }
    }

    async fn read_rivals(&self) -> Result<Vec<Id>> {
        let root = self.client.batch(STEP, vec![get_slot(ROOT_SLOT_ID, 0, false)]).await?.pop();
        self.rivals(required(root)?, "").await
    }

    /// Other machines' claims on this scene. An earlier one from this machine is removed, since we hold the lock.
    async fn rivals(&self, root: ReplyBody, own: &str) -> Result<Vec<Id>> {
        let children = root.into_slot().map(|root| root.children).unwrap_or_default();
        let others = children.iter().filter(|child| child.name() == NAME && child.id() != own);
        let mut rivals = Vec::new();
        for claim in self.read(others.map(SlotExt::id).collect()).await? {
            if claim.tag().starts_with(TAG) && claim.tag().split(':').any(|part| part == self.lock.holder()) {
                self.remove(claim.id()).await?;
            } else if claim.tag().starts_with(&self.on_scene) {
                rivals.push(claim.id().into());
            }
        }
        Ok(rivals)
    }

    /// Waits until the claims that came before ours have gone or expired.
    pub async fn wait(&self) -> Result<()> {
        let ahead = locked(&self.state).ahead.clone();
        for id in &ahead {
            // Only our own pauses count, so that a world that stands still expires nothing.
            let (mut last_tag, mut unchanged_for) = (String::new(), Duration::ZERO);
            while let Some(claim) = self.read(vec![id]).await?.pop() {
                if claim.tag() != last_tag {
                    (last_tag, unchanged_for) = (claim.tag().to_owned(), Duration::ZERO);
                } else if unchanged_for >= lifetime_of(&last_tag) {
                    self.remove(id).await?;
                    break;
                }
                tokio::time::sleep(POLL).await;
                unchanged_for += POLL;
            }
        }
        locked(&self.state).ahead.clear();
        Ok(())
    }

    /// Gives the turn back, unless the world is out of reach, and passes the work's outcome on.
    pub async fn end_with<T>(&self, outcome: Result<T>) -> Result<T> {
        let ended = if matches!(outcome, Err(Error::Link(_))) { Ok(()) } else { self.end().await };
        outcome.and_then(|value| ended.map(|()| value))
    }

    /// Removes our claim, or one that a sync on this machine left when it was cut off.
    async fn end(&self) -> Result<()> {
        let claim = locked(&self.state).claim.take().map(|claim| Id::clone(&claim.id));
        if let Some(id) = claim {
            self.remove(&id).await?;
        } else if self.lock.may_have_claim() {
            self.read_rivals().await?;
        }
        self.lock.note_no_claim();
        Ok(())
    }

    /// The scene, the holder, the lifetime in seconds and any sponsor. Each renewal adds something random.
    fn tag(&self) -> String {
        let sponsor = self.sponsor.as_ref().map(|holder| format!(":{holder}")).unwrap_or_default();
        format!("{}{}:{}{sponsor}", self.on_scene, self.lock.holder(), LIFETIME.as_secs())
    }

    /// Those of the claims that are still there.
    async fn read(&self, ids: Vec<&str>) -> Result<Vec<Slot>> {
        let outcomes = self.client.batch(STEP, ids.into_iter().map(|id| get_slot(id, 0, false)).collect()).await?;
        let present = outcomes.into_iter().filter(|outcome| !outcome.as_ref().is_err_and(|cause| cause.is_not_found()));
        present.filter_map(|outcome| required(Some(outcome)).map(ReplyBody::into_slot).transpose()).collect()
    }

    /// It gets a second chance, since a claim that stays holds others up.
    async fn remove(&self, id: &str) -> Result<()> {
        match self.remove_once(id).await {
            Err(Error::Refused { .. }) => self.remove_once(id).await,
            outcome => outcome,
        }
    }

    async fn remove_once(&self, id: &str) -> Result<()> {
        let removal = Operation::RemoveSlot { slot_id: id.to_owned() };
        let Err(error) = self.client.request(STEP, removal).await else { return Ok(()) };
        match error.refusal() {
            Some(refusal) if refusal.is_not_found() => Ok(()),
            Some(refusal) => Err(Error::refused(STEP, refusal)),
            None => Err(error.into()),
        }
    }
}

fn required(outcome: Option<Outcome>) -> Result<ReplyBody> {
    outcome.ok_or_else(|| Error::refused(STEP, "no reply"))?.map_err(|refusal| Error::refused(STEP, refusal))
}

fn value_of(head: &Component) -> Option<String> {
    text_of(&head.members, "Value").map(str::to_owned)
}

fn lifetime_of(tag: &str) -> Duration {
    let seconds = tag.strip_prefix(TAG).and_then(|rest| rest.split(':').nth(2)?.parse().ok());
    seconds.map_or(LIFETIME, Duration::from_secs).min(MAX_LIFETIME)
}

/// Returns whether the claim is still there.
async fn renew(client: &Client, id: &str, tag: &str) -> Result<bool> {
    let mut data = Slot::new(id);
    data.tag = Some(Some(format!("{tag}:{}", fastrand::u32(..))).into());
    match client.batch(STEP, vec![Operation::UpdateSlot { data }]).await?.pop() {
        Some(Err(refusal)) if refusal.is_not_found() => Ok(false),
        outcome => required(outcome).map(|_| true),
    }
}

async fn keep_renewing(client: Client, id: Id, tag: String, renewed: Arc<Mutex<SystemTime>>) {
    loop {
        tokio::time::sleep(RENEWAL).await;
        let sent = SystemTime::now();
        match renew(&client, &id, &tag).await {
            Ok(true) => *locked(&renewed) = sent,
            // The next write finds out.
            Ok(false) => return *locked(&renewed) = SystemTime::UNIX_EPOCH,
            Err(_) => {}
        }
    }
}
