//! `--replay`: applies a log as spirv-fuzz does, and names the soundness rules that it breaks.

use std::path::Path;

use isomer_fuzzcore::{Original, Replayed, Replayer, Strictness, Variant};

use super::{Fuzz, files};
use crate::exit::Diagnostic;
use crate::terminal;

impl Fuzz {
    pub(super) fn replay(&self, original: &Original, path: &Path) -> Result<Variant, Diagnostic> {
        let log = files::read_log(path)?;
        let count = usize::try_from(self.replay_range).ok().filter(|&count| count > 0);
        let count = count.unwrap_or(log.len().saturating_add_signed(self.replay_range));
        let mut replayer = Replayer::new(original, &log);
        for (number, entry) in (1..).zip(log.entries()).take(count) {
            if replayer.step(entry, Strictness::Faithful).is_ok() && self.replay_validation {
                let subject = format!("{}: after entry {number} ({}), the module", path.display(), entry.name());
                self.validator.check(replayer.module(), subject)?;
            }
        }
        let Replayed { variant, breaches } = replayer.finish();
        breaches.iter().for_each(|breach| terminal::warning(format!("{}: {breach}", path.display())));
        Ok(variant)
    }
}
