//! Compiles WGSL to SPIR-V, with naga.

use std::error::Error;
use std::{iter, thread};

use naga::back::{pipeline_constants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::{LoadError, Text};
use crate::limits;

/// naga recurses along chains of operators and of `else if`. The limits keep those within this
/// much, of which only what is used is ever mapped.
const STACK_BYTES: usize = 1 << 30;

pub fn compile(file: &Text) -> Result<Vec<u32>, LoadError> {
    limits::WGSL_BYTES.check(file.text.len()).map_err(|error| file.error(error))?;
    let operators = |statement: &str| statement.bytes().filter(|byte| b"+-*/%&|^<>.[!~".contains(byte)).count();
    let longest = file.text.split(';').map(operators).max().unwrap_or(0);
    limits::WGSL_OPERATORS.check(longest).map_err(|error| file.error(error))?;
    thread::scope(|scope| {
        let compiler = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || translate(file));
        let joined = compiler.map_err(|error| file.error(error))?.join();
        joined.unwrap_or_else(|_| Err(file.error("naga, the WGSL compiler, panicked on this shader")))
    })
}

fn with_causes(error: &dyn Error) -> String {
    let causes: Vec<String> = iter::successors(Some(error), |&error| error.source()).map(|e| e.to_string()).collect();
    causes.join(": ")
}

fn translate(file: &Text) -> Result<Vec<u32>, LoadError> {
    let refused = |at: Option<naga::SourceLocation>, message: String| match at {
        Some(at) => file.error_at(at.line_number as usize, message),
        None => file.error(message),
    };
    let source = file.text.as_str();
    let module = naga::front::wgsl::parse_str(source).map_err(|error| {
        let parts: Vec<&str> = iter::once(error.message()).chain(error.notes()).collect();
        refused(error.location(source), parts.join(": "))
    })?;
    if module.entry_points.is_empty() {
        return Err(file.error("there is no @compute, @fragment or @vertex function"));
    }
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).map_err(|error| {
        // Spans go from the function inwards.
        let innermost = error.spans().last().map(|(span, _)| span.location(source));
        refused(innermost, with_causes(error.as_inner()))
    })?;
    let (module, info) = pipeline_constants::process_overrides(&module, &info, None, &Default::default())
        .map_err(|error| file.error(with_causes(&error)))?;
    // WGSL gives an access out of bounds a harmless result, which keeps made-up inputs defined.
    let policy = BoundsCheckPolicy::Restrict;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        bounds_check_policies: BoundsCheckPolicies {
            index: policy,
            buffer: policy,
            image_load: policy,
            ..Default::default()
        },
        force_loop_bounding: false,
        ..Default::default()
    };
    spv::write_vec(&module, &info, &options, None).map_err(|error| file.error(with_causes(&error)))
}
