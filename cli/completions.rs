//! `isomer completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::Arguments;
use crate::exit::Exit;
use crate::terminal::{PLAIN, say};

/// Print the script that completes isomer's commands and flags in a shell
#[derive(Args)]
#[command(after_help = "To install it:
  isomer completions bash > ~/.local/share/bash-completion/completions/isomer
  isomer completions fish > ~/.config/fish/completions/isomer.fish
  isomer completions zsh > DIR/_isomer      # for a DIR in $fpath")]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Exit {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "isomer", &mut script);
        say(PLAIN, String::from_utf8_lossy(&script).trim_end());
        Exit::Success
    }
}
