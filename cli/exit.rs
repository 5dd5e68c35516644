//! Exit codes, and which one each error gets.

use std::fmt::Display;
use std::process::ExitCode;

use isomer_campaigns::CampaignError;
use isomer_campaigns::config::FileError;
use isomer_campaigns::fleet::FleetError;
use isomer_drivers::{PoolError, ResolveError, ThroughError};
use isomer_harness::SetupError;
use isomer_job::{LoadError, SaveError};
use isomer_store::{MergeError, StoreError};

use crate::terminal;

pub const EXIT_CODES: &str = "Exit codes:
    0  nothing new was found (reproduce: the bug is gone; exec: it ran and its expectations held)
    1  a new finding (reproduce: the bug is there; exec: it failed)
    2  wrong arguments or input
    3  this machine cannot do it
  125  in place of 3, for `reproduce --bisect`
  130  interrupted, with everything so far saved";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Finding = 1,
    BadInput = 2,
    Unable = 3,
    /// What `git bisect run` takes for a build that cannot be tested.
    Skip = 125,
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Why a command could not do its work.
#[derive(Debug)]
pub struct Diagnostic {
    exit: Exit,
    message: String,
    help: Option<String>,
    /// Shown in place of the message.
    fault: Option<Box<FileError>>,
}

impl Diagnostic {
    pub fn new(exit: Exit, message: impl Display) -> Self {
        Self { exit, message: message.to_string(), help: None, fault: None }
    }

    pub fn with_help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    pub fn with_exit(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }

    pub fn report(self) -> Exit {
        match self.fault.as_deref() {
            Some(FileError { path, message, place: Some(place) }) => terminal::error_at(message, path, place),
            _ => terminal::error(&self.message),
        }
        self.help.inspect(|help| terminal::note("help", help));
        self.exit
    }
}

macro_rules! always {
    ($exit:ident: $($error:ty),*) => {$(
        impl From<$error> for Diagnostic {
            fn from(error: $error) -> Self {
                Self::new(Exit::$exit, error)
            }
        }
    )*};
}

always!(Unable: PoolError, ResolveError, SetupError, ThroughError);
always!(BadInput: SaveError);

impl From<LoadError> for Diagnostic {
    fn from(error: LoadError) -> Self {
        Self::new(if error.is_missing_tool() { Exit::Unable } else { Exit::BadInput }, error)
    }
}

impl From<StoreError> for Diagnostic {
    fn from(error: StoreError) -> Self {
        Self::new(if error.is_lack_of_space() { Exit::Unable } else { Exit::BadInput }, error)
    }
}

impl From<MergeError> for Diagnostic {
    fn from(error: MergeError) -> Self {
        match error {
            MergeError::Store(error) => error.into(),
            MergeError::Unlike { .. } | MergeError::Repeated(_) => Self::new(Exit::BadInput, error),
        }
    }
}

impl From<FileError> for Diagnostic {
    fn from(error: FileError) -> Self {
        let plain = Self::new(Exit::BadInput, &error);
        Self { fault: Some(Box::new(error)), ..plain }
    }
}

impl From<CampaignError> for Diagnostic {
    fn from(error: CampaignError) -> Self {
        let exit = match error {
            CampaignError::Store(error) => return error.into(),
            CampaignError::File(error) => return error.into(),
            CampaignError::Interrupted => Exit::Interrupted,
            CampaignError::NoInput { .. }
            | CampaignError::NoJobs(_)
            | CampaignError::NoSuchJob(_)
            | CampaignError::AllRefused { lacks_tool: false }
            | CampaignError::TwoCampaigns(_)
            | CampaignError::ToolOnFleet
            | CampaignError::NoServer
            | CampaignError::NoBaseline
            | CampaignError::NoSuchFinding(_)
            | CampaignError::UnknownTarget(_)
            | CampaignError::Fleet(FleetError::Address(_) | FleetError::File { .. }) => Exit::BadInput,
            CampaignError::AllRefused { lacks_tool: true }
            | CampaignError::Panic
            | CampaignError::Workers(_)
            | CampaignError::Setup(_)
            | CampaignError::Target(_)
            | CampaignError::Fleet(_) => Exit::Unable,
        };
        Self::new(exit, error)
    }
}
