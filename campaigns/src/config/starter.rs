//! The campaign file that `isomer init` writes.

use isomer_drivers::Target;
use toml_edit::Value;

/// A commented campaign for these targets, of which the Vulkan devices are switched on.
pub fn starter(targets: &[Target]) -> String {
    let line = |Target { name, device, .. }: &Target| {
        let switch = if name.starts_with("vulkan") { "" } else { "# " };
        let about = format!("{}, {} {}", device.name, device.driver_name, device.driver_version);
        format!("    {switch}{}, # {}\n", Value::from(name), about.trim().replace(char::is_control, " "))
    };
    include_str!("starter.toml").replace("    # TARGETS\n", &String::from_iter(targets.iter().map(line)))
}
