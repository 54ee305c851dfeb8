//! What importers made of files, kept from one reading of a scene to the next.
//!
//! While a piece of work runs, each question that it puts to [`Files`] is noted with its answer. Its result is used again
//! if the same questions get the same answers. Asking them also fills the new record, as the work would have.

use std::any::{Any, TypeId};
use std::fmt;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use foldhash::HashMap;

use super::stamp::CLOCK_RESOLUTION;
use super::{FileStamp, Files, lock};
use crate::Material;

/// The results of earlier readings of one scene. Clones share their contents.
#[derive(Clone)]
pub struct ImportCache {
    entries: Arc<Mutex<EntriesByName>>,
    /// See [`Files::kept`].
    kept: Arc<Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>>,
    readings: Arc<AtomicU64>,
    clock_resolution: Duration,
}

/// Stands for a cached result in the settings of work that builds on it.
pub struct Version<T>(Weak<T>);

impl<T> Version<T> {
    /// Equal only to another of this very `Arc`.
    pub fn of(result: &Arc<T>) -> Self {
        Self(Arc::downgrade(result))
    }
}

impl<T> PartialEq for Version<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

type EntriesByName = HashMap<Vec<u8>, Vec<Arc<Entry>>>;

/// One reading of the scene.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    cache: ImportCache,
    number: u64,
}

/// What a piece of work has asked so far.
#[derive(Default)]
pub(super) struct Journal {
    checks: Mutex<Vec<Check>>,
    pub spoiled: Spoiled,
}

/// Set when a result must not be used again. A file that is read lazily sets it long after the work has ended.
#[derive(Clone, Debug, Default)]
pub(super) struct Spoiled(Arc<AtomicBool>);

enum Check {
    /// Asks again, and says whether the answer is the same.
    Question(Box<dyn Fn(&Files) -> bool + Send + Sync>),
    /// The work used this result.
    Part(Arc<Entry>),
}

struct Entry {
    /// The settings and the result.
    content: Box<dyn Any + Send + Sync>,
    checks: Vec<Check>,
    spoiled: Spoiled,
    last_reading: AtomicU64,
}

impl Default for ImportCache {
    fn default() -> Self {
        Self::with_clock_resolution(CLOCK_RESOLUTION)
    }
}

impl ImportCache {
    /// For a file system whose stamps are known to differ for writes this far apart.
    pub fn with_clock_resolution(clock_resolution: Duration) -> Self {
        Self { entries: Arc::default(), kept: Arc::default(), readings: Arc::default(), clock_resolution }
    }
}

impl Spoiled {
    pub fn set(&self) {
        self.0.store(true, Relaxed);
    }

    fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }
}

impl Entry {
    /// Work that is done twice gives assets that are apart, so a result serves only once in a reading.
    fn is_free_in(&self, reading: u64) -> bool {
        self.last_reading.load(Relaxed) < reading
    }

    /// It stops at the first answer that differs, since the work might not go on to the other questions.
    fn holds(&self, files: &Files, reading: u64) -> bool {
        let holds = |check: &Check| match check {
            Check::Question(is_same) => is_same(files),
            Check::Part(part) => part.holds(files, reading),
        };
        self.is_free_in(reading) && !self.spoiled.is_set() && self.checks.iter().all(holds)
    }

    fn use_in(&self, reading: u64) {
        self.last_reading.fetch_max(reading, Relaxed);
        for check in &self.checks {
            if let Check::Part(part) = check {
                part.use_in(reading);
            }
        }
    }
}

impl Reading {
    fn find<S: PartialEq + 'static, T: Clone + 'static>(
        &self,
        name: &[u8],
        settings: &S,
        files: &Files,
    ) -> Option<(Arc<Entry>, T)> {
        let fits = |entry: &&Arc<Entry>| {
            entry.is_free_in(self.number)
                && entry.content.downcast_ref::<(S, T)>().is_some_and(|(own, _)| own == settings)
        };
        let entry = Arc::clone(lock(&self.cache.entries).get(name)?.iter().find(fits)?);
        if !entry.holds(files, self.number) {
            lock(&self.cache.entries).get_mut(name)?.retain(|other| !Arc::ptr_eq(other, &entry));
            return None;
        }
        entry.use_in(self.number);
        let result = entry.content.downcast_ref::<(S, T)>()?.1.clone();
        Some((entry, result))
    }
}

#[doc(hidden)]
impl Files {
    /// For a new reading of a scene, which may use what the earlier ones left in `cache`.
    #[must_use]
    pub fn with_cache(self, cache: &ImportCache) -> Self {
        let number = cache.readings.fetch_add(1, Relaxed) + 1;
        Self { reading: Some(Reading { cache: cache.clone(), number }), ..self }
    }

    /// Drops from the cache what this reading has not used.
    pub fn trim_cache(&self) {
        let Some(Reading { cache, number }) = &self.reading else { return };
        lock(&cache.entries).retain(|_, entries| {
            entries.retain(|entry| !entry.is_free_in(*number));
            !entries.is_empty()
        });
    }

    /// What `work` gives, or gave in an earlier reading if that comes to the same.
    ///
    /// The result may depend only on `name`, on `settings`, and on what the `Files` that the work is given tell it.
    pub fn cached<S, T>(&self, name: impl AsRef<Path>, settings: S, work: impl FnOnce(&Self) -> T) -> T
    where
        S: PartialEq + Send + Sync + 'static,
        T: Clone + Send + Sync + 'static,
    {
        self.cached_as(name.as_ref().as_os_str().as_encoded_bytes(), settings, work)
    }

    /// The material as the same [`Arc`] that an earlier reading had for it, if one had.
    pub fn cached_material(&self, material: Material) -> Arc<Material> {
        if self.reading.is_none() {
            return Arc::new(material);
        }
        self.cached_as(&material.likeness(), (), |_| Arc::new(material))
    }

    fn cached_as<S, T>(&self, name: &[u8], settings: S, work: impl FnOnce(&Self) -> T) -> T
    where
        S: PartialEq + Send + Sync + 'static,
        T: Clone + Send + Sync + 'static,
    {
        let Some(reading) = &self.reading else { return work(self) };
        let unnoted = self.journal.as_ref().map(|_| Self { journal: None, ..self.clone() });
        if let Some((entry, result)) = reading.find(name, &settings, unnoted.as_ref().unwrap_or(self)) {
            self.note(|| Check::Part(entry));
            return result;
        }
        let journal = Arc::<Journal>::default();
        let result = work(&Self { journal: Some(Arc::clone(&journal)), ..self.clone() });
        if journal.spoiled.is_set() {
            self.forbid_caching();
            return result;
        }
        let entry = Arc::new(Entry {
            content: Box::new((settings, result.clone())),
            checks: std::mem::take(&mut lock(&journal.checks)),
            spoiled: journal.spoiled.clone(),
            last_reading: reading.number.into(),
        });
        lock(&reading.cache.entries).entry(name.into()).or_default().push(Arc::clone(&entry));
        self.note(|| Check::Part(entry));
        result
    }

    /// The one `T` that all readings share, for an importer that checks by itself what still holds. `None` without a cache.
    pub fn kept<T: Any + Default + Send + Sync>(&self) -> Option<Arc<T>> {
        let mut kept = lock(&self.reading.as_ref()?.cache.kept);
        Arc::clone(kept.entry(TypeId::of::<T>()).or_insert_with(|| Arc::<T>::default())).downcast().ok()
    }

    /// Says that the work under way depends on something that these `Files` cannot ask about again.
    pub fn forbid_caching(&self) {
        self.journal.iter().for_each(|journal| journal.spoiled.set());
    }

    /// Asks the file system something directly. A cached result is used only while the answer stays the same.
    pub fn observe<T>(&self, path: &Path, ask: impl Fn(&Self, &Path) -> T + Send + Sync + 'static) -> T
    where
        T: Clone + PartialEq + Send + Sync + 'static,
    {
        let answer = ask(self, path);
        self.note(|| {
            let (path, answer) = (path.to_owned(), answer.clone());
            Check::Question(Box::new(move |files| ask(files, &path) == answer))
        });
        answer
    }

    /// Whether the file would get another stamp if it were written now. Always false without a cache.
    pub fn can_cache_by(&self, stamp: &FileStamp) -> bool {
        self.reading.as_ref().is_some_and(|reading| stamp.is_older_than(reading.cache.clock_resolution))
    }

    fn note(&self, check: impl FnOnce() -> Check) {
        if let Some(journal) = &self.journal {
            lock(&journal.checks).push(check());
        }
    }
}

impl fmt::Debug for ImportCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImportCache").finish_non_exhaustive()
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Journal").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The text of the file, as an `Arc` that shows whether it was read again.
    fn text(files: &Files, path: &Path) -> Arc<Option<bytes::Bytes>> {
        files.cached(path, (), |files| Arc::new(files.read(path).ok()))
    }

    fn setting() -> (tempfile::TempDir, std::path::PathBuf, impl Fn() -> Files) {
        let (folder, cache) = (tempfile::tempdir().unwrap(), ImportCache::with_clock_resolution(Duration::ZERO));
        let path = folder.path().join("wood.txt");
        fs::write(&path, "oak").unwrap();
        std::thread::sleep(Duration::from_millis(20));
        (folder, path, move || Files::default().with_cache(&cache))
    }

    #[test]
    fn a_result_serves_once_in_each_reading_and_brings_its_dependencies() {
        let (_folder, path, reading) = setting();
        let (first, files) = (text(&reading(), &path), reading());
        assert!(Arc::ptr_eq(&first, &text(&files, &path)));
        assert_eq!(Vec::from_iter(files.dependencies().into_keys()), [path.as_path()]);
        assert!(!Arc::ptr_eq(&first, &text(&files, &path)));
    }

    #[test]
    fn a_young_file_is_read_again() {
        let ((_folder, path, _), cache) = (setting(), ImportCache::with_clock_resolution(Duration::from_secs(3600)));
        let [first, second] = [(); 2].map(|()| text(&Files::default().with_cache(&cache), &path));
        assert!(!Arc::ptr_eq(&first, &second));
    }

    #[test]
    fn only_what_the_last_reading_used_is_kept_with_its_parts() {
        let (_folder, path, reading) = setting();
        let outer = |files: &Files| files.cached("outer", (), |files| text(files, &path));
        let (first, files) = (outer(&reading()), reading());
        outer(&files);
        files.trim_cache();
        assert!(Arc::ptr_eq(&first, &text(&reading(), &path)));
        reading().trim_cache();
        assert_eq!(Arc::strong_count(&first), 1);
    }

    #[test]
    fn a_result_is_dropped_when_its_file_fails_to_be_read_later() {
        let (folder, _, reading) = setting();
        let (inside, away) = (folder.path().join("inside"), folder.path().join("away"));
        fs::create_dir(&inside).unwrap();
        fs::write(inside.join("bark.txt"), "rough").unwrap();
        std::thread::sleep(Duration::from_millis(20));
        let open = || reading().cached("bark", (), |files| Arc::new(files.open(&inside.join("bark.txt")).unwrap()));
        let first = open();
        assert!(Arc::ptr_eq(&first, &open()));
        fs::rename(&inside, &away).unwrap();
        assert!(first.content_id().is_err());
        fs::rename(&away, &inside).unwrap();
        assert!(!Arc::ptr_eq(&first, &open()));
    }
}
