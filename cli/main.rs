//! The `isomer` binary: arguments, progress and exit codes.

mod accept;
mod completions;
mod devices;
mod exec;
mod exit;
mod flags;
mod fuzz;
mod generate;
mod init;
mod interrupt;
mod merge;
mod plan;
mod progress;
mod report;
mod reproduce;
mod run;
mod terminal;
mod worker;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{ColorChoice, Parser, Subcommand};
use isomer_drivers::CHILD_SUBCOMMAND;

use crate::exit::{Diagnostic, EXIT_CODES, Exit};

/// A variant is thousands of small allocations, which take a tenth of its time with glibc's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Finds bugs in GPU shader compilers by running equivalent SPIR-V shaders on real drivers
#[derive(Parser)]
#[command(name = "isomer", version, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 100)]
    color: ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    Run(Box<run::Run>),
    Init(init::Init),
    Accept(accept::Accept),
    Merge(merge::Merge),
    Worker(worker::Worker),
    Devices(devices::Devices),
    Exec(exec::Exec),
    Reproduce(reproduce::Reproduce),
    Report(report::Report),
    Fuzz(fuzz::Fuzz),
    Generate(generate::Generate),
    Completions(completions::Completions),
}

fn main() -> ExitCode {
    if env::args_os().nth(1).is_some_and(|word| word == CHILD_SUBCOMMAND) {
        return isomer_drivers::serve();
    }
    let Arguments { command, color } = match parse_arguments() {
        Ok(arguments) => arguments,
        Err(exit) => return exit.into(),
    };
    terminal::use_color(color);
    command.execute().unwrap_or_else(Diagnostic::report).into()
}

/// Through a link named `spirv-fuzz` the binary is `isomer fuzz`, whose usage errors have that tool's exit code.
fn parse_arguments() -> Result<Arguments, Exit> {
    let mut words: Vec<OsString> = env::args_os().collect();
    if words.first().is_some_and(|program| Path::new(program).file_stem().is_some_and(|name| name == "spirv-fuzz")) {
        words.insert(1, "fuzz".into());
    }
    Arguments::try_parse_from(&words).map_err(|error| {
        if error.use_stderr() && words.get(1).is_some_and(|word| word == "fuzz") {
            _ = error.print();
            return fuzz::FAILURE;
        }
        error.exit()
    })
}

impl Command {
    fn execute(self) -> Result<Exit, Diagnostic> {
        match self {
            Self::Run(command) => command.execute(),
            Self::Init(command) => command.execute(),
            Self::Accept(command) => command.execute(),
            Self::Merge(command) => command.execute(),
            Self::Worker(command) => command.execute(),
            Self::Devices(command) => command.execute(),
            Self::Exec(command) => command.execute(),
            Self::Reproduce(command) => command.execute(),
            Self::Report(command) => command.execute(),
            Self::Fuzz(command) => command.execute(),
            Self::Generate(command) => command.execute(),
            Self::Completions(command) => Ok(command.execute()),
        }
    }
}
