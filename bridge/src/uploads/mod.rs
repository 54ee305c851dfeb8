//! Phase 3: decodes assets on all cores while others are being sent, within a memory budget.
//!
//! The engine is only known to handle one import at a time on a connection, so each worker has a connection of its own.

mod disk;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use resobridge_link::{Bytes, Client, Import, Timeouts};
use resobridge_scene::{AssetError, ContentId, SourceFile, memory};
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::sync::{OnceCell, Semaphore, mpsc};
use tokio::task::JoinSet;

use crate::assets::AssetJob;

/// Each spends most of its time waiting for a reply, so it takes this many to keep even two cores decoding.
const WORKERS: usize = 12;

/// This many of them start with the largest assets, so that decoding goes on while the small ones wait for replies.
const WORKERS_FROM_THE_BACK: usize = 6;

/// An edit must not wait for uploads that are under way, so it may start this many more.
const EXTRA_WORKERS: usize = 2;

/// For decoded data that is being made or sent. A larger asset goes alone.
const MEMORY_BUDGET_KIB: u32 = 256 * 1024;

/// A smaller asset is decoded sooner than a core comes free from a large one, so it does not wait for that.
const QUICK_BYTES: u64 = 2 << 20;

const IMPORT_ATTEMPTS: usize = 3;

pub(crate) enum Delivery {
    Imported { url: String, raw_bytes: u64, repairs: Vec<String> },
    Unreadable(AssetError),
    Failed(resobridge_link::Error),
}

pub(crate) type Arrival = (ContentId, Delivery);

pub(crate) struct Uploads {
    shared: Arc<Shared>,
    workers: JoinSet<()>,
    arrivals: mpsc::UnboundedReceiver<Arrival>,
    /// Queued, under way, or arrived but not collected.
    expected: FxHashSet<ContentId>,
    /// For expected content that was asked for again: its files may have been saved anew, which fails the first job.
    newer: FxHashMap<ContentId, AssetJob>,
}

struct Shared {
    queue: Mutex<Queue>,
    arrivals: mpsc::UnboundedSender<Arrival>,
    memory_kib: Semaphore,
    cores: Semaphore,
    main: Client,
    timeouts: Timeouts,
    /// Off if the user says so, and once the engine has failed to open a good file.
    may_send_paths: AtomicBool,
    /// Found out when there is first a file to send, so that a sync without uploads imports nothing.
    shares_our_disk: OnceCell<bool>,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<(ContentId, AssetJob)>,
    /// These wait for the others, and only one worker takes them, so that the rest are free for edits.
    bakes: VecDeque<(ContentId, AssetJob)>,
    is_baking: bool,
    workers: usize,
    idle_connections: Vec<Client>,
}

impl Uploads {
    pub fn new(main: Client, timeouts: Timeouts, try_files: bool) -> Self {
        let (sender, arrivals) = mpsc::unbounded_channel();
        let shared = Shared {
            queue: Mutex::default(),
            arrivals: sender,
            memory_kib: Semaphore::new(MEMORY_BUDGET_KIB as usize),
            cores: Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)),
            may_send_paths: AtomicBool::new(try_files && !main.endpoint().may_be_tunnelled()),
            shares_our_disk: OnceCell::new(),
            main,
            timeouts,
        };
        Self {
            shared: Arc::new(shared),
            workers: JoinSet::new(),
            arrivals,
            expected: FxHashSet::default(),
            newer: FxHashMap::default(),
        }
    }

    /// Drops the queued jobs that are no longer wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&ContentId) -> bool) {
        let queue = &mut *self.shared.queue();
        for jobs in [&mut queue.jobs, &mut queue.bakes] {
            jobs.retain(|(content, _)| is_wanted(content) || !self.expected.remove(content));
        }
    }

    /// Queues jobs ahead of earlier ones, in the given order. Content that is already expected is not sent again.
    pub fn push(&mut self, jobs: Vec<(ContentId, AssetJob)>) {
        let limit = if self.expected.is_empty() { WORKERS } else { WORKERS + EXTRA_WORKERS };
        let mut queue = self.shared.queue();
        let (new, repeated): (Vec<_>, Vec<_>) =
            jobs.into_iter().partition(|(content, _)| self.expected.insert(*content));
        self.newer.extend(repeated);
        let count = new.len();
        for job in new.into_iter().rev() {
            if job.1.is_baked() { queue.bakes.push_front(job) } else { queue.jobs.push_front(job) }
        }
        while self.workers.try_join_next().is_some() {}
        for _ in 0..count.min(limit.saturating_sub(queue.workers)) {
            queue.workers += 1;
            let from_the_back = (WORKERS - WORKERS_FROM_THE_BACK + 1..=WORKERS).contains(&queue.workers);
            self.workers.spawn(Arc::clone(&self.shared).work(from_the_back));
        }
    }

    /// Waits for an arrival, and takes all that there are. Nothing is lost if the wait is cancelled.
    pub async fn arrivals(&mut self) -> Vec<Arrival> {
        let mut arrived = Vec::new();
        self.arrivals.recv_many(&mut arrived, usize::MAX).await;
        let mut again = Vec::new();
        arrived.retain(|(content, delivery)| {
            self.expected.remove(content);
            let newer = self.newer.remove(content).filter(|_| matches!(delivery, Delivery::Unreadable(_)));
            newer.map(|job| again.push((*content, job))).is_none()
        });
        self.push(again);
        arrived
    }
}

impl Shared {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn work(self: Arc<Self>, from_the_back: bool) {
        let mut connection = self.queue().idle_connections.pop().filter(|client| !client.is_closed());
        while let Some((content, job)) = self.next_job(from_the_back, &mut connection) {
            let client = match connection.take() {
                Some(client) => client,
                // An engine that takes no further connection still gets every asset, one at a time.
                None => {
                    Client::connect(self.main.endpoint(), &self.timeouts).await.unwrap_or_else(|_| self.main.clone())
                }
            };
            let is_baked = job.is_baked();
            let _ = self.arrivals.send((content, self.deliver(&client, job).await));
            if is_baked {
                self.queue().is_baking = false;
            }
            connection = Some(client);
        }
    }

    /// The next job, unless the worker should stop.
    fn next_job(&self, from_the_back: bool, connection: &mut Option<Client>) -> Option<(ContentId, AssetJob)> {
        let mut queue = self.queue();
        let mut job = if from_the_back { queue.jobs.pop_back() } else { queue.jobs.pop_front() };
        if job.is_none() && !queue.is_baking {
            job = queue.bakes.pop_front();
            queue.is_baking = job.is_some();
        }
        if job.is_none() {
            queue.workers -= 1;
            queue.idle_connections.extend(connection.take());
        }
        job
    }

    async fn deliver(&self, client: &Client, job: AssetJob) -> Delivery {
        let step = format!("importing {:?}", job.name());
        let file = match self.file_to_name(client, &job).await {
            Ok(file) => file,
            Err(error) => return Delivery::Failed(error),
        };
        let tried_file = file.is_some();
        if let Some(file) = file {
            match import_file(client, &step, &job, file).await {
                Some(Delivery::Failed(error)) if error.refusal().is_some() => {}
                Some(delivery) => return delivery,
                None => {}
            }
        }
        let kib = u32::try_from(job.decoded_bytes() / 1024).unwrap_or(u32::MAX).clamp(1, MEMORY_BUDGET_KIB);
        // A bake spends its time in another program, and must hold nothing up meanwhile.
        let _memory = self.memory_kib.acquire_many(if job.is_baked() { 0 } else { kib }).await;
        let ((import, payload), repairs) = match self.decode(job).await {
            Ok(decoded) => decoded,
            Err(error) => return Delivery::Unreadable(error),
        };
        let mut attempts_left = IMPORT_ATTEMPTS;
        loop {
            attempts_left -= 1;
            match client.import(&step, import.clone(), payload.clone()).await {
                Ok(url) => {
                    // The file was fine, so the engine cannot see it.
                    self.may_send_paths.fetch_and(!tried_file, Ordering::Relaxed);
                    return Delivery::Imported { url, raw_bytes: payload.len() as u64, repairs };
                }
                Err(error) if error.refusal().is_some() && attempts_left > 0 => {}
                Err(error) => return Delivery::Failed(error),
            }
        }
    }

    /// The file that holds exactly the job's data, if the engine may be told its path.
    async fn file_to_name<'a>(
        &self,
        client: &Client,
        job: &'a AssetJob,
    ) -> Result<Option<&'a SourceFile>, resobridge_link::Error> {
        let Some(file) = job.file().filter(|_| self.may_send_paths.load(Ordering::Relaxed)) else { return Ok(None) };
        Ok(self.shares_our_disk.get_or_try_init(|| disk::is_shared(client)).await?.then_some(file))
    }

    async fn decode(&self, job: AssetJob) -> Result<((Import, Bytes), Vec<String>), AssetError> {
        let needs_core = !job.is_baked() && job.decoded_bytes() > QUICK_BYTES;
        let _core = if needs_core { self.cores.acquire().await.ok() } else { None };
        let decoded = tokio::task::spawn_blocking(move || {
            let mut repairs = Vec::new();
            let mut load = || job.load(&mut repairs);
            let loaded = if job.is_baked() { load() } else { memory::taking_turns(load) };
            Ok((loaded?, repairs))
        })
        .await;
        decoded.unwrap_or_else(|_| Err(AssetError::new("its decoder panicked")))
    }
}

async fn import_file(client: &Client, step: &str, job: &AssetJob, file: &SourceFile) -> Option<Delivery> {
    let file_path = file.path().to_str()?.to_owned();
    let import = match job.kind() {
        crate::AssetKind::Texture => Import::Texture2DFile { file_path },
        crate::AssetKind::Audio => Import::AudioClipFile { file_path },
        _ => return None,
    };
    Some(match client.import(step, import, Bytes::new()).await {
        // The engine read the file later than we hashed it.
        Ok(url) => file.check_unchanged().map_or_else(Delivery::Unreadable, |()| Delivery::Imported {
            url,
            raw_bytes: 0,
            repairs: Vec::new(),
        }),
        Err(error) => Delivery::Failed(error),
    })
}
