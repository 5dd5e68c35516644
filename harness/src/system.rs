//! Describes this machine for a bug report, without anything that names it or its user.

use std::{env, fs};

/// Such as `Debian GNU/Linux 12 (bookworm), kernel 6.1.0-18-amd64, x86_64`.
pub(crate) fn system() -> String {
    let [release, kernel] =
        ["/etc/os-release", "/proc/sys/kernel/osrelease"].map(|path| fs::read_to_string(path).unwrap_or_default());
    let name = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME=")).unwrap_or(env::consts::OS);
    format!("{}, kernel {}, {}", name.trim_matches('"'), kernel.trim(), env::consts::ARCH)
}
