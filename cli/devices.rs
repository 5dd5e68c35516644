//! `isomer devices`.

use clap::Args;
use isomer_drivers::{Environment, Target, TargetSpec, list, resolve};
use serde_json::json;

use crate::exit::{Diagnostic, Exit};
use crate::flags::launcher;
use crate::terminal::{self, PLAIN, say};

/// List every target on this machine, spelled as --target takes it
#[derive(Args)]
pub struct Devices {
    /// Print JSON, with each device's properties, features and extensions
    #[arg(long)]
    json: bool,
}

impl Devices {
    pub fn execute(self) -> Result<Exit, Diagnostic> {
        let launcher = launcher()?;
        let targets = list(&launcher);
        if self.json {
            let entry = |target: &Target| {
                let mut entry = json!(target.device);
                entry["target"] = json!(target.name);
                entry
            };
            say(PLAIN, format_args!("{:#}", json!(Vec::from_iter(targets.iter().map(entry)))));
        } else {
            print_table(&targets);
        }
        if !targets.iter().any(|target| target.name.starts_with("vulkan"))
            && let Err(error) = resolve(&launcher, &[TargetSpec::default()], &Environment::new())
        {
            terminal::warning(error);
        }
        Ok(if targets.is_empty() { Exit::Unable } else { Exit::Success })
    }
}

fn print_table(targets: &[Target]) {
    let row = |Target { name, device, .. }: &Target| {
        [
            shell_words::quote(name).into(),
            device.name.clone(),
            format!("{} {}", device.driver_name, device.driver_version),
        ]
    };
    let heading = ["TARGET", "DEVICE", "DRIVER"].map(String::from);
    let rows: Vec<_> = [heading].into_iter().chain(targets.iter().map(row)).collect();
    let [first, second] = [0, 1].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    for [target, device, driver] in rows {
        say(PLAIN, format_args!("{target:first$}  {device:second$}  {driver}"));
    }
}
