//! What SwiftShader needs that no other driver does.

use std::path::Path;
use std::{env, fs, io};

use isomer_job::words::{HEADER_WORDS, instructions, string};
use isomer_job::{JobView, Replacement, ShaderId};
use spirv::{ExecutionMode, Op};

use super::adapter::Adapter;

const SETTINGS: &str = "SwiftShader.ini";
/// SwiftShader is the only device with this vendor id.
const GOOGLE: u32 = 0x1ae0;

/// SwiftShader starts a thread per core, in every child, unless a file in the working folder says
/// otherwise when a device is first created. The user's own file is left to apply.
pub(crate) fn with_one_thread<T>(vendor_id: u32, create_device: impl FnOnce() -> T) -> T {
    let enter_folder = || -> io::Result<_> {
        let (folder, home) = (tempfile::tempdir()?, env::current_dir()?);
        fs::write(folder.path().join(SETTINGS), "[Processor]\nThreadCount=1\n")?;
        env::set_current_dir(&folder)?;
        Ok((folder, home))
    };
    let applies = vendor_id == GOOGLE && !Path::new(SETTINGS).exists();
    let visit = applies.then(enter_folder).and_then(Result::ok);
    let device = create_device();
    if let Some((_folder, home)) = visit {
        // If the folder has gone meanwhile, its relative paths were of no use anyway.
        let _ = env::set_current_dir(home);
    }
    device
}

/// The replacements to run in place of the view's, if any shader asks for subgroup-uniform control
/// flow. SwiftShader runs a subgroup in lockstep and reconverges it at every merge block, which is
/// all that the execution mode asks, but it does not offer the extension. So the request is dropped.
pub(super) fn adapt(adapter: &Adapter, view: JobView) -> Option<Vec<Replacement>> {
    if adapter.properties.vendor_id != GOOGLE || adapter.has("shaderSubgroupUniformControlFlow") {
        return None;
    }
    let asks = |&shader: &ShaderId| {
        let mut preamble = instructions(view.words(shader)).take_while(|i| i.op != Some(Op::Decorate));
        preamble.any(|instruction| is_request(instruction.op, instruction.operands()))
    };
    let without_request = |shader| {
        let words = view.words(shader);
        let kept = instructions(words).filter(|i| !is_request(i.op, i.operands()));
        let words = words[..HEADER_WORDS].iter().chain(kept.flat_map(|i| i.words));
        Replacement { shader, words: words.copied().collect() }
    };
    let shaders = (0..view.job.shaders.len()).map(ShaderId);
    let mut adapted: Vec<Replacement> = shaders.filter(asks).map(without_request).collect();
    if adapted.is_empty() {
        return None;
    }
    // The first replacement of a shader is the one that counts.
    adapted.extend_from_slice(view.replacements);
    Some(adapted)
}

fn is_request(op: Option<Op>, operands: &[u32]) -> bool {
    match (op, operands) {
        (Some(Op::Extension), name) => string(name).0 == "SPV_KHR_subgroup_uniform_control_flow",
        (Some(Op::ExecutionMode), &[_, mode]) => mode == ExecutionMode::SubgroupUniformControlFlowKHR as u32,
        _ => false,
    }
}
