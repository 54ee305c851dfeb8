//! Reading one file of a project.

use bytes::Bytes;
use resobridge_scene::Files;
use resobridge_scene::limits::Limit;

use super::{Content, Problem, ProjectFile};

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub(super) file: &'a ProjectFile,
    pub files: &'a Files,
}

impl Reader<'_> {
    pub fn broken(self, cause: impl ToString) -> Problem {
        Problem::Broken(self.file.label.clone(), cause.to_string())
    }

    pub fn size(self) -> Option<u64> {
        match &self.file.content {
            Content::Packed { asset, .. } => Some(asset.size),
            Content::Disk(path) => self.files.open(path).ok().map(|opened| opened.size()),
        }
    }

    pub fn read_within(self, limit: Limit) -> Result<Bytes, Problem> {
        self.read_if(|size| limit.check("the file", size))
    }

    pub fn read(self) -> Result<Bytes, Problem> {
        self.read_if(|_| Ok(()))
    }

    fn read_if(self, check_size: impl Fn(u64) -> Result<(), String>) -> Result<Bytes, Problem> {
        let bytes = match &self.file.content {
            Content::Packed { asset, .. } => {
                check_size(asset.size).map_err(|cause| self.broken(cause))?;
                asset.read().map_err(|error| self.broken(error))?
            }
            Content::Disk(path) => {
                let failed = |error| match self.files.check_local(path).is_err() || path.exists() {
                    true => self.broken(error),
                    false => Problem::Absent(self.file.label.clone()),
                };
                let opened = self.files.open(path).map_err(failed)?;
                check_size(opened.size()).map_err(|cause| self.broken(cause))?;
                opened.read().map_err(failed)?
            }
        };
        if resobridge_importers::is_lfs_stub(&bytes) {
            return Err(Problem::LfsStub(self.file.label.clone()));
        }
        Ok(bytes)
    }
}
