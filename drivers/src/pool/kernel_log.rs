//! What the kernel says when it resets a GPU.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::OpenOptionsExt;

/// Words that mark a GPU driver's message. All others are left out, since findings are shared.
const GPU_WORDS: [&str; 16] = [
    "drm", "gpu", "radeon", "i915", "xe 0", "nvrm", "nouveau", "panfrost", "panthor", "mali", "adreno", "msm", "v3d",
    "etnaviv", "asahi", "powervr",
];

pub(super) struct KernelLog(io::Result<File>);

impl KernelLog {
    /// Follows the messages that the kernel prints from now on.
    pub fn from_now() -> Self {
        let mut options = File::options();
        options.read(true).custom_flags(nix::libc::O_NONBLOCK);
        let file = options.open("/dev/kmsg");
        Self(file.and_then(|mut file| file.seek(SeekFrom::End(0)).map(|_| file)))
    }

    /// A section for the end of a driver's log, or nothing if the kernel had nothing to say.
    pub fn gpu_messages(self) -> String {
        let mut file = match self.0 {
            Ok(file) => file,
            Err(error) => return format!("\nkernel messages: cannot read /dev/kmsg: {error}\n"),
        };
        // Each read gives one record, and fails if the buffer is smaller than that.
        let mut record = [0; 8192];
        let mut messages = String::new();
        while let Ok(length @ 1..) = file.read(&mut record) {
            if let Some(message) = gpu_message(&String::from_utf8_lossy(&record[..length])) {
                messages.extend([message, "\n"]);
            }
        }
        if !messages.is_empty() {
            messages.insert_str(0, "\nkernel messages:\n");
        }
        messages
    }
}

/// A record is its numbers, a semicolon, the message, and then lines of keys and values.
fn gpu_message(record: &str) -> Option<&str> {
    let message = record.split_once(';')?.1.lines().next()?;
    let lower = message.to_lowercase();
    let from_gpu = GPU_WORDS.iter().any(|word| lower.contains(word));
    from_gpu.then_some(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_gpu_drivers_messages_are_kept() {
        let reset = "3,912,5140900,-;amdgpu 0000:03:00.0: GPU reset begin!\n SUBSYSTEM=pci\n";
        assert_eq!(gpu_message(reset), Some("amdgpu 0000:03:00.0: GPU reset begin!"));
        assert_eq!(gpu_message("6,913,5140901,-;wlan0: associated\n"), None);
    }
}
