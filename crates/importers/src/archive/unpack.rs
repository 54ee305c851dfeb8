//! Unpacking within the package limits. Only plain files are made, and only below one temporary folder.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use resobridge_scene::limits::{self, Limit, PACKAGE_ENTRIES, PACKED_FILE};
use resobridge_scene::{ContentId, Diagnostic, SourceFile};
use zip::ZipArchive;
use zip::result::ZipError;

use super::folder::Temporary;
use crate::names;

/// Some sites put the maker's own archive inside theirs.
const INNER_LEVELS: usize = 2;
const INNER_ARCHIVES: Limit = Limit::new(1000, "archives");
const MOST_PATH_BYTES: usize = 1024;
const MOST_PATH_PARTS: usize = 32;

/// Those that a scene still uses, so that saving a scene file does not unpack its archives again.
/// A folder is removed while this is locked, so that [`remove_all`] waits for a removal that is under way.
static IN_USE: Mutex<Vec<InUse>> = Mutex::new(Vec::new());

struct InUse {
    content: ContentId,
    unpacked: Weak<Unpacked>,
    _temporary: Temporary,
}

#[derive(Debug)]
pub struct Unpacked {
    /// It has the archive's name, so that a message about a file in it says where that came from.
    pub folder: PathBuf,
    /// The files below `folder`, sorted.
    pub names: Vec<String>,
    left_out: Vec<String>,
}

struct Totals {
    packed: u64,
    unpacked: u64,
    entries: usize,
    archives: usize,
}

pub fn once(archive: &SourceFile) -> Result<Arc<Unpacked>, String> {
    let content = archive.content_id().map_err(|error| error.to_string())?;
    if let Some(known) = in_use().iter().filter(|own| own.content == content).find_map(|own| own.unpacked.upgrade()) {
        return Ok(known);
    }
    crate::lfs::refuse_stub(&archive.start().map_err(|error| error.to_string())?)?;
    let temporary = Temporary::new().map_err(|error| no_room(&error))?;
    let unpacked = Arc::new(Unpacked::new(archive, temporary.path())?);
    in_use().push(InUse { content, unpacked: Arc::downgrade(&unpacked), _temporary: temporary });
    Ok(unpacked)
}

/// Removes every archive that was unpacked, for a process that ends without waiting for its scenes to be freed.
pub fn remove_all() {
    in_use().clear();
}

fn in_use() -> MutexGuard<'static, Vec<InUse>> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for Unpacked {
    fn drop(&mut self) {
        in_use().retain(|own| own.unpacked.strong_count() > 0);
    }
}

impl Unpacked {
    fn new(archive: &SourceFile, temporary: &Path) -> Result<Self, String> {
        let folder = temporary.join(archive.path().file_name().unwrap_or_default());
        let mut unpacked = Self { folder, names: Vec::new(), left_out: Vec::new() };
        let zip = open(archive.path()).map_err(|error| explain(&error))?;
        unpacked.add(
            zip,
            "",
            INNER_LEVELS,
            &mut Totals { packed: archive.size(), unpacked: 0, entries: 0, archives: 0 },
        )?;
        archive.check_unchanged().map_err(|error| error.to_string())?;
        unpacked.names.sort();
        Ok(unpacked)
    }

    fn add(
        &mut self,
        mut zip: ZipArchive<BufReader<File>>,
        prefix: &str,
        levels: usize,
        totals: &mut Totals,
    ) -> Result<(), String> {
        totals.add(&mut zip)?;
        let mut inner_archives = Vec::new();
        for index in 0..zip.len() {
            let mut entry = zip.by_index(index).map_err(|error| explain(&error))?;
            let written = names::text(entry.name_raw()).replace('\\', "/");
            let parts: Vec<&str> = written.split('/').filter(|part| !["", "."].contains(part)).collect();
            let is_clutter = parts.iter().any(|part| *part == "__MACOSX" || part.starts_with('.'));
            if written.ends_with('/') || is_clutter && !parts.contains(&"..") {
                continue;
            }
            let name = format!("{prefix}{}", parts.join("/"));
            let is_plain = !entry.is_symlink()
                && name.len() <= MOST_PATH_BYTES
                && parts.len() <= MOST_PATH_PARTS
                && parts.iter().all(|part| is_plain_name(part));
            let Some(mut file) = is_plain.then(|| create(&self.folder.join(&name)).ok()).flatten() else {
                self.left_out.push(written.chars().take(MOST_PATH_BYTES).collect());
                continue;
            };
            // The limits were checked against the stated size. One more byte reaches the checksum.
            let size = entry.size();
            match io::copy(&mut entry.by_ref().take(size + 1), &mut file) {
                Ok(written) if written == size => {}
                Err(error) if error.kind() == io::ErrorKind::StorageFull => return Err(no_room(&error)),
                _ => return Err(format!("the archive's {name} is damaged (download it again)")),
            }
            if name.to_ascii_lowercase().ends_with(".zip") { &mut inner_archives } else { &mut self.names }.push(name);
        }
        totals.archives += inner_archives.len();
        INNER_ARCHIVES.check("the archive", totals.archives)?;
        for name in inner_archives {
            // Its files take its place, so that they find the textures beside its folder.
            let beside = &name[..name.rfind('/').map_or(0, |slash| slash + 1)];
            let is_alone = !self.names.iter().any(|other| other.starts_with(beside));
            let prefix = if is_alone { beside.to_owned() } else { format!("{}/", &name[..name.len() - ".zip".len()]) };
            match open(&self.folder.join(&name)).ok().filter(|_| levels > 0) {
                Some(inner) => self.add(inner, &prefix, levels - 1, totals)?,
                None => self.left_out.push(name),
            }
        }
        Ok(())
    }

    pub fn finding(&self) -> Option<Diagnostic> {
        let message = "the archive's links, repeated or unsafe names, and unreadable archives are left out";
        (!self.left_out.is_empty())
            .then(|| Diagnostic::warning("entry-skipped", message).listing(self.left_out.clone()))
    }
}

impl Totals {
    fn add(&mut self, zip: &mut ZipArchive<BufReader<File>>) -> Result<(), String> {
        self.entries += zip.len();
        PACKAGE_ENTRIES.check("the archive", self.entries)?;
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(|error| explain(&error))?;
            PACKED_FILE.check(&format!("the archive's {}", entry.name()), entry.size())?;
            self.unpacked += entry.size();
        }
        limits::check_package(self.unpacked, self.packed)
    }
}

fn open(path: &Path) -> Result<ZipArchive<BufReader<File>>, ZipError> {
    ZipArchive::new(BufReader::new(File::open(path)?))
}

fn create(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::create_new(path)
}

/// Whether it names a file in its folder on every system, and no parent, drive, stream or device.
fn is_plain_name(part: &str) -> bool {
    let stem = part.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_port = stem.chars().count() == 4
        && (stem.starts_with("COM") || stem.starts_with("LPT"))
        && stem.ends_with(char::is_numeric);
    let is_device = is_port || ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str());
    !(part.trim_end_matches(['.', ' ']).is_empty() || part.contains(':') || cfg!(windows) && is_device)
}

fn no_room(error: &io::Error) -> String {
    format!("there is no room to unpack it in the temporary folder ({error})")
}

fn explain(error: &ZipError) -> String {
    match error {
        ZipError::UnsupportedArchive(cause) => format!("the archive cannot be opened: {cause} (unpack it yourself)"),
        _ => format!("it is no ZIP archive, or is damaged or cut short ({error})"),
    }
}
