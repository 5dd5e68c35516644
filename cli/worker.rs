//! `isomer worker`.

use clap::Args;
use isomer_campaigns::config::Machine;

use crate::exit::{Diagnostic, Exit};
use crate::flags::launcher;
use crate::interrupt;
use crate::progress::tell;

/// Offer this machine's targets to a fleet, until interrupted
#[derive(Args)]
pub struct Worker {
    #[command(flatten)]
    machine: Machine,
}

impl Worker {
    pub fn execute(self) -> Result<Exit, Diagnostic> {
        self.machine.worker(launcher()?)?.serve(interrupt::watch(), tell)?;
        Ok(Exit::Interrupted)
    }
}
