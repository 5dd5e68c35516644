//! Opens a results folder, and only one that is isomer's.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::{BundleError, RunNumber};

const DATABASE: &str = "isomer.sqlite";
/// Names the campaign, so that another is refused without the database being opened.
const CAMPAIGN: &str = "campaign.txt";
/// "isom", in the database's header.
const APPLICATION_ID: i32 = 0x6973_6f6d;
const FORMAT: i32 = 1;

/// The files and folders that show a run. The latest run's are at the top of the results folder.
pub const VIEW: [&str; 5] = ["index.html", "summary.json", "junit.xml", "findings", "rejected"];

/// A results folder, locked for this process.
pub struct Store {
    folder: PathBuf,
    connection: Mutex<Connection>,
    _lock: File,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{} holds files that are not isomer's, so it was left untouched; name a new or empty folder", .0.display())]
    Foreign(PathBuf),
    #[error("{} is not a results folder: it has no {DATABASE} with a run in it", .0.display())]
    NoResults(PathBuf),
    #[error("{} is in use by another isomer, so it was left untouched", .0.display())]
    InUse(PathBuf),
    #[error("{} holds the results of another campaign ({owner}), so it was left untouched; name another with --out", .folder.display())]
    OtherCampaign { folder: PathBuf, owner: String },
    #[error("{} has format {format}, and this isomer reads up to {FORMAT}; use a newer one", .folder.display())]
    Newer { folder: PathBuf, format: i32 },
    #[error("cannot use {}: {cause}", .path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("cannot use {}: {cause}", .path.display())]
    Database { path: PathBuf, cause: rusqlite::Error },
    #[error("the results hold a damaged finding: {0}")]
    Bundle(#[from] BundleError),
}

impl StoreError {
    /// Says that it happened at `path`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }

    /// Whether the fault is the disk's, and not that of the folder that was named.
    pub fn is_lack_of_space(&self) -> bool {
        match self {
            Self::Io { cause, .. } => matches!(cause.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded),
            Self::Database { cause, .. } => {
                matches!(cause.sqlite_error_code(), Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure))
            }
            _ => false,
        }
    }
}

impl Store {
    /// Opens the results in `folder`. Gives `None`, and makes nothing, if it is missing or empty.
    pub fn open(folder: &Path) -> Result<Option<Self>, StoreError> {
        let is_empty = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => true,
            entries => entries.map_err(StoreError::at(folder))?.next().is_none(),
        };
        (!is_empty).then(|| Self::create(folder)).transpose()
    }

    /// Opens the results in `folder`, which must hold a run.
    pub fn open_existing(folder: &Path) -> Result<Self, StoreError> {
        fs::metadata(folder).map_err(StoreError::at(folder))?;
        match folder.join(DATABASE).is_file() {
            true => Self::create(folder),
            false => Err(StoreError::NoResults(folder.into())),
        }
    }

    /// Opens the results in `folder`, or starts them if it is missing or empty.
    pub fn create(folder: &Path) -> Result<Self, StoreError> {
        fs::create_dir_all(folder).map_err(StoreError::at(folder))?;
        let lock = File::open(folder).map_err(StoreError::at(folder))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(StoreError::InUse(folder.into())),
            // Some network file systems have no locks, and SQLite still keeps its file whole there.
            Ok(()) | Err(TryLockError::Error(_)) => {}
        }

        let path = folder.join(DATABASE);
        let mut entries = fs::read_dir(folder).map_err(StoreError::at(folder))?;
        let has_others =
            entries.any(|entry| entry.is_ok_and(|entry| !entry.file_name().to_string_lossy().starts_with(DATABASE)));
        if has_others && !path.is_file() {
            return Err(StoreError::Foreign(folder.into()));
        }
        let flags = OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_URI);
        let failed = |cause| StoreError::Database { path: path.clone(), cause };
        let connection = Connection::open_with_flags(&path, flags).map_err(failed)?;
        let number = |query| connection.query_row(query, [], |row| row.get::<_, i32>(0)).map_err(failed);
        let tables = number("SELECT count(*) FROM sqlite_schema")?;
        match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
            (APPLICATION_ID, ..=FORMAT) => {}
            (APPLICATION_ID, format) => {
                return Err(StoreError::Newer { folder: folder.into(), format });
            }
            (0, 0) if tables == 0 && !has_others => {
                let schema = include_str!("schema.sql");
                let script = format!(
                    "BEGIN; {schema} PRAGMA application_id = {APPLICATION_ID}; \
                     PRAGMA user_version = {FORMAT}; COMMIT;"
                );
                connection.execute_batch(&script).map_err(failed)?;
            }
            _ => return Err(StoreError::Foreign(folder.into())),
        }
        // A power cut may lose the last units, which are then run again, but never damages the rest.
        let modes = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;";
        connection.execute_batch(modes).map_err(failed)?;
        Ok(Self { folder: folder.into(), connection: Mutex::new(connection), _lock: lock })
    }

    /// Refuses a folder that another campaign has claimed. It reads one file, and changes nothing.
    pub fn check_campaign(folder: &Path, campaign: &str) -> Result<(), StoreError> {
        let owner = fs::read_to_string(folder.join(CAMPAIGN)).unwrap_or_default();
        match owner.trim() {
            owner if owner.is_empty() || owner == campaign.trim() => Ok(()),
            owner => Err(StoreError::OtherCampaign { folder: folder.into(), owner: owner.into() }),
        }
    }

    /// Makes the folder this campaign's. One without a name claims nothing.
    pub fn claim(&self, campaign: &str) -> Result<(), StoreError> {
        let (path, draft) = (self.folder.join(CAMPAIGN), self.folder.join(format!(".{CAMPAIGN}")));
        if campaign.is_empty() || fs::metadata(&path).is_ok_and(|file| file.len() > 0) {
            return Self::check_campaign(&self.folder, campaign);
        }
        fs::write(&draft, format!("{campaign}\n"))
            .and_then(|()| fs::rename(draft, &path))
            .map_err(StoreError::at(&path))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Moves the view of `run` into a folder of its own, to make room for the next.
    pub(crate) fn shelve(&self, run: RunNumber) -> Result<(), StoreError> {
        let shelf = self.folder.join("runs").join(run.to_string());
        for name in VIEW.into_iter().filter(|name| self.folder.join(name).exists()) {
            fs::create_dir_all(&shelf).map_err(StoreError::at(&shelf))?;
            let (from, to) = (self.folder.join(name), shelf.join(name));
            fs::rename(from, &to).map_err(StoreError::at(&to))?;
        }
        Ok(())
    }

    pub(crate) fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does `work` in one transaction, and waits until that and all before it are on the disk.
    pub(crate) fn transact_durably(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<()>,
    ) -> Result<(), StoreError> {
        let synchronous = |mode| {
            let set = self.connection().pragma_update(None, "synchronous", mode);
            set.map_err(|cause| StoreError::Database { path: self.folder.join(DATABASE), cause })
        };
        synchronous("FULL")?;
        self.transact(work).and(synchronous("NORMAL"))
    }

    /// Does `work` in one transaction.
    pub(crate) fn transact<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, StoreError> {
        let mut connection = self.connection();
        let result = connection.transaction().and_then(|transaction| {
            let result = work(&transaction)?;
            transaction.commit().map(|()| result)
        });
        result.map_err(|cause| StoreError::Database { path: self.folder.join(DATABASE), cause })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_in_use_is_refused_until_it_is_free() {
        let folder = tempfile::tempdir().unwrap();
        let first = Store::create(folder.path()).unwrap();
        assert!(matches!(Store::open(folder.path()), Err(StoreError::InUse(_))));
        drop(first);
        assert!(Store::open(folder.path()).unwrap().is_some());
    }

    #[test]
    fn another_program_s_database_is_left_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(DATABASE);
        Connection::open(&path).unwrap().execute_batch("CREATE TABLE theirs (x)").unwrap();
        let before = fs::read(&path).unwrap();
        assert!(matches!(Store::create(folder.path()), Err(StoreError::Foreign(_))));
        assert_eq!(fs::read(&path).unwrap(), before);
    }

    #[test]
    fn a_later_format_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(folder.path()).unwrap();
        store.transact(|db| db.execute_batch("PRAGMA user_version = 2")).unwrap();
        drop(store);
        assert!(matches!(Store::open(folder.path()), Err(StoreError::Newer { format: 2, .. })));
    }
}
