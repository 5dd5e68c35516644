//! A flat set of named files, in memory, in a folder or in a zip archive.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Cursor, Read, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::{BundleError, StoreError};

/// The most that a bundle may hold, unpacked.
const MOST_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files(BTreeMap<String, Vec<u8>>);

impl Files {
    pub fn add(&mut self, name: impl Into<String>, contents: impl Into<Vec<u8>>) {
        self.0.insert(name.into(), contents.into());
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name).map(Vec::as_slice)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Writes the files into `folder`, and leaves whatever else is there.
    pub fn write(&self, folder: &Path) -> Result<(), StoreError> {
        fs::create_dir_all(folder).map_err(StoreError::at(folder))?;
        self.0.iter().try_for_each(|(name, contents)| {
            let path = folder.join(name);
            fs::write(&path, contents).map_err(StoreError::at(&path))
        })
    }

    /// An archive of the files, with `prefix` before each name.
    pub fn to_zip(&self, prefix: &str) -> Vec<u8> {
        let write = || {
            let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
            for (name, contents) in &self.0 {
                zip.start_file(format!("{prefix}{name}"), SimpleFileOptions::default())?;
                zip.write_all(contents)?;
            }
            zip.finish()
        };
        write().expect("files with distinct names fit an archive in memory").into_inner()
    }

    /// Reads a folder's own files, or an archive's.
    pub(crate) fn read(path: &Path) -> Result<Self, BundleError> {
        if !path.is_dir() {
            return Self::from_archive(ZipArchive::new(File::open(path)?)?);
        }
        let (mut files, mut room) = (Self::default(), MOST_BYTES);
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            if entry.path().is_file() {
                let name = entry.file_name();
                files.take(&name.to_string_lossy(), File::open(entry.path())?, &mut room)?;
            }
        }
        Ok(files)
    }

    pub(crate) fn from_zip(bytes: &[u8]) -> Result<Self, BundleError> {
        Self::from_archive(ZipArchive::new(Cursor::new(bytes))?)
    }

    /// Only the last part of each name is kept, so none leads out of a folder.
    fn from_archive(mut archive: ZipArchive<impl Read + io::Seek>) -> Result<Self, BundleError> {
        if archive.decompressed_size().is_some_and(|size| size > MOST_BYTES.into()) {
            return Err(BundleError::TooLarge);
        }
        let (mut files, mut room) = (Self::default(), MOST_BYTES);
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            let path = entry.enclosed_name().filter(|_| entry.is_file());
            if let Some(name) = path.as_deref().and_then(Path::file_name) {
                files.take(&name.to_string_lossy(), entry, &mut room)?;
            }
        }
        Ok(files)
    }

    fn take(&mut self, name: &str, source: impl Read, room: &mut u64) -> Result<(), BundleError> {
        let mut contents = Vec::new();
        let size = source.take(*room + 1).read_to_end(&mut contents)?;
        *room = room.checked_sub(size as u64).ok_or(BundleError::TooLarge)?;
        self.add(name, contents);
        Ok(())
    }
}
