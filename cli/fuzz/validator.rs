//! Validates modules as spirv-fuzz does: for no client API, and with the user's relaxations.

use std::fmt::Display;

use clap::Args;
use isomer_fuzzcore::Module;
use isomer_job::{Validity, validate_with};

use super::failure;
use crate::exit::Diagnostic;

#[derive(Args)]
pub struct Validator {
    /// Allow code that is only legal after HLSL legalization
    #[arg(long)]
    before_hlsl_legalization: bool,
    /// Allow VK_KHR_relaxed_block_layout
    #[arg(long)]
    relax_block_layout: bool,
    /// Allow pointers in variables and as return values under logical addressing
    #[arg(long)]
    relax_logical_pointer: bool,
    /// Allow a store of one struct type to another with the same layout
    #[arg(long)]
    relax_struct_store: bool,
    /// Allow VK_EXT_scalar_block_layout
    #[arg(long)]
    scalar_block_layout: bool,
    /// Do not check the layout of blocks
    #[arg(long)]
    skip_block_layout: bool,
}

impl Validator {
    /// `subject` names the module in the error.
    pub fn check(&self, module: &Module, subject: impl Display) -> Result<(), Diagnostic> {
        let flags = [
            (self.before_hlsl_legalization, "--before-hlsl-legalization"),
            (self.relax_block_layout, "--relax-block-layout"),
            (self.relax_logical_pointer, "--relax-logical-pointer"),
            (self.relax_struct_store, "--relax-struct-store"),
            (self.scalar_block_layout, "--scalar-block-layout"),
            (self.skip_block_layout, "--skip-block-layout"),
        ];
        let arguments: Vec<&str> = flags.iter().filter_map(|&(is_set, flag)| is_set.then_some(flag)).collect();
        match validate_with(&arguments, &module.to_words()).map_err(failure)? {
            Validity::Valid => Ok(()),
            Validity::Invalid(message) => Err(failure(format!("{subject} is invalid: {message}"))),
        }
    }
}
