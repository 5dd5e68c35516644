//! How a child is started.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

/// The hidden subcommand under which the program must call [`serve`](crate::serve).
pub const CHILD_SUBCOMMAND: &str = "__child";

/// The user, password and token for a fleet's server. No driver or tool sees them, so none can print them into a finding.
pub const SECRET_VARIABLES: [&str; 3] = ["NATS_USER", "NATS_PASSWORD", "NATS_TOKEN"];

/// A command line that ends up in [`serve`](crate::serve).
#[derive(Clone, Debug)]
pub struct Launcher {
    program: PathBuf,
    /// What process listings and stack traces call the program. Traces are shared, so it has no folder.
    shown_as: OsString,
    args: Vec<OsString>,
}

impl Launcher {
    /// This program, under [`CHILD_SUBCOMMAND`].
    pub fn current_exe() -> io::Result<Self> {
        Ok(Self {
            // Unlike the path, this stays the same program when it is rebuilt or upgraded mid-run.
            program: "/proc/self/exe".into(),
            ..Self::new(std::env::current_exe()?, [CHILD_SUBCOMMAND])
        })
    }

    pub fn new(program: impl Into<PathBuf>, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let program: PathBuf = program.into();
        let shown_as = program.file_name().unwrap_or_default().into();
        Self { shown_as, program, args: args.into_iter().map(Into::into).collect() }
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.arg0(&self.shown_as).args(&self.args);
        SECRET_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
        command
    }
}
