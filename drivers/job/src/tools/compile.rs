//! Turns shader text into SPIR-V, and the tools' complaints into lines of that text.

use std::ffi::OsString;

use super::ToolError;
use super::run::{GLSLANG, INPUT, SPIRV_AS, Verdict};
use crate::Stage;

/// The versions of Vulkan and SPIR-V to compile for, as minor numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Environment {
    vulkan: u8,
    spirv: u8,
}

impl Environment {
    /// With the oldest Vulkan that takes that version.
    pub fn spirv(minor: u8) -> Option<Self> {
        let vulkan = *[0, 1, 1, 1, 1, 2, 3].get(usize::from(minor))?;
        Some(Self { vulkan, spirv: minor })
    }

    /// The versions after the default that Vulkan's releases brought, oldest first.
    pub fn newer() -> impl Iterator<Item = Self> {
        (3..=6).filter_map(Self::spirv)
    }

    /// By a name of the Khronos tools, such as `spv1.3` or `vulkan1.1`.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "vulkan1.0" => Self::spirv(0),
            "vulkan1.1" => Self::spirv(3),
            "vulkan1.1spv1.4" => Self::spirv(4),
            "vulkan1.2" => Self::spirv(5),
            "vulkan1.3" | "vulkan1.4" => Self::spirv(6),
            _ => Self::spirv(name.strip_prefix("spv1.")?.parse().ok()?),
        }
    }
}

/// Why a tool refused some text.
#[derive(Debug)]
pub struct Rejection {
    /// Each complaint, with its line in the text if it has one. Never empty.
    pub complaints: Vec<(Option<usize>, String)>,
}

pub type Compiled = Result<Result<Vec<u8>, Rejection>, ToolError>;

/// Finds the complaints in a log: `split` takes one of its lines to a line number and a message.
fn explain(verdict: Verdict<Vec<u8>>, split: fn(&str) -> Option<(&str, &str)>) -> Result<Vec<u8>, Rejection> {
    verdict.map_err(|log| {
        let located = log.lines().filter_map(split);
        let mut complaints: Vec<_> = located
            .filter(|(_, message)| !message.contains("compilation terminated"))
            .filter_map(|(line, message)| Some((Some(line.parse().ok()?), message.trim().to_owned())))
            .collect();
        if complaints.is_empty() {
            complaints.push((None, log.replace(INPUT, "").trim().to_owned()));
        }
        Rejection { complaints }
    })
}

pub fn assemble(text: &str, environment: Environment) -> Compiled {
    let environment = format!("spv1.{}", environment.spirv);
    let verdict = SPIRV_AS.convert(&["--preserve-numeric-ids", "--target-env", &environment], text.as_bytes())?;
    Ok(explain(verdict, |line| {
        let (number, rest) = line.strip_prefix("error: ")?.split_once(": ")?;
        Some((number, rest.split_once(": ")?.1))
    }))
}

/// `options` are further arguments for `glslangValidator`.
pub fn compile_glsl(text: &str, stage: Stage, environment: Environment, options: &[OsString]) -> Compiled {
    let (vulkan, spirv) = (format!("vulkan1.{}", environment.vulkan), format!("spirv1.{}", environment.spirv));
    let fixed = ["-V", "--target-env", &vulkan, "--target-env", &spirv, "-S", stage.extension()];
    let arguments: Vec<OsString> = fixed.iter().map(OsString::from).chain(options.iter().cloned()).collect();
    let verdict = GLSLANG.convert(&arguments, text.as_bytes())?;
    Ok(explain(verdict, |line| line.strip_prefix("ERROR: ")?.strip_prefix(INPUT)?.strip_prefix(':')?.split_once(':')))
}

impl Stage {
    /// What the name of a GLSL file ends in.
    pub fn extension(self) -> &'static str {
        ["vert", "tesc", "tese", "geom", "frag", "comp"][self as usize]
    }
}
