//! Where job files come from: the disk, or memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{LoadError, Text};
use crate::limits::FILE_BYTES;

pub trait Files {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    fn exists(&self, path: &Path) -> bool;
}

impl dyn Files + '_ {
    pub(super) fn bytes(&self, path: &Path) -> Result<Vec<u8>, LoadError> {
        self.read(path).map_err(|error| LoadError::new(path, error))
    }

    pub(super) fn text(&self, path: &Path) -> Result<Text, LoadError> {
        Ok(Text::new(path, &self.bytes(path)?))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let within_limit = |size| FILE_BYTES.check(size).map_err(io::Error::other);
        let file = File::open(path)?;
        let mut bytes = Vec::with_capacity(within_limit(file.metadata()?.len() as usize)?);
        // A pipe or a device has no size to check beforehand.
        within_limit(file.take(FILE_BYTES.max as u64 + 1).read_to_end(&mut bytes)?)?;
        Ok(bytes)
    }

    fn exists(&self, path: &Path) -> bool {
        path.is_file()
    }
}

#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(BTreeMap<PathBuf, Vec<u8>>);

impl MemoryFiles {
    /// One path for each job among the files, in order.
    pub fn jobs(&self) -> Vec<PathBuf> {
        self.0.keys().filter(|path| super::discover::is_job(self, path)).cloned().collect()
    }
}

impl<P: Into<PathBuf>, B: Into<Vec<u8>>> FromIterator<(P, B)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> Self {
        Self(files.into_iter().map(|(path, bytes)| (path.into(), bytes.into())).collect())
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn exists(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }
}
