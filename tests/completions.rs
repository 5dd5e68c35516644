//! The completions work in a real shell.

use std::process::Command;

use crate::sandbox::{Ended, Sandbox};

/// Prints what bash offers for the last of its arguments.
const ASK: &str = r#"source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
    _isomer isomer "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;

#[test]
fn bash_completes_subcommands_and_their_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("script", sandbox.isomer("completions bash").exits(0).stdout);
    for (words, completion) in [("isomer reprod", "reproduce\n"), ("isomer reproduce --bis", "--bisect\n")] {
        let output = Command::new("bash").args(["-c", ASK]).arg(sandbox.path("script")).args(words.split(' ')).output();
        assert_eq!(Ended::from(output.unwrap()).exits(0).stdout, completion);
    }
}
