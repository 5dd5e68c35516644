//! `isomer init`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use clap::Args;
use isomer_campaigns::config::{is_campaign_file, starter};
use isomer_drivers::list;

use crate::exit::{Diagnostic, Exit};
use crate::flags::launcher;
use crate::terminal::{PLAIN, say};

/// Write a commented campaign file for this machine's devices
#[derive(Args)]
pub struct Init {
    /// The file to write. It must not exist
    #[arg(value_name = "FILE.toml", default_value = "campaign.toml")]
    file: PathBuf,
}

impl Init {
    pub fn execute(self) -> Result<Exit, Diagnostic> {
        let name = self.file.to_string_lossy();
        let refuse = |cause: String| Diagnostic::new(Exit::BadInput, format!("cannot write {name}: {cause}"));
        if !is_campaign_file(&self.file) {
            return Err(refuse("a campaign is a file whose name ends in .toml".into()));
        }
        let text = starter(&list(&launcher()?));
        File::create_new(&self.file).and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| {
            refuse(match error.kind() {
                ErrorKind::AlreadyExists => "it exists, and was left untouched".into(),
                _ => error.to_string(),
            })
        })?;
        say(PLAIN, format_args!("Wrote {name}. Run it with: isomer run {}", shell_words::quote(&name)));
        Ok(Exit::Success)
    }
}
