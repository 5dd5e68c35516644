//! Signs a shrunk suspect, so that one bug met many times is one finding.

use std::collections::{BTreeMap, BTreeSet};

use isomer_drivers::Culprit;
use isomer_fuzzcore::{Entry, Log, Traits};
use isomer_job::words::instructions;
use rspirv::spirv::Op;
use serde::{Deserialize, Serialize};

use crate::{Case, Failure};

/// What makes a shrunk variant fail where its passing twin does not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Trigger {
    /// The kind of the log's decisive entry.
    pub kind: Option<String>,
    /// The most telling opcodes that this entry adds.
    pub opcodes: BTreeSet<String>,
    /// The final optimiser pass.
    pub pass: Option<String>,
}

impl Trigger {
    /// `replay` gives the shader that a part of the case's log makes.
    pub fn of(case: &Case, replay: impl Fn(Log) -> Vec<u32>) -> Self {
        let (entries, pass) = (case.log.entries(), case.passes.last().cloned());
        let kinds: Vec<&str> = entries.iter().map(Entry::name).collect();
        let Some(index) = decisive_entry(&kinds) else {
            return Self { pass, ..Self::default() };
        };
        // What a call adds is its callee.
        let is_callee = |entry: &&Entry| kinds[index] == "function_call" && entry.name() == "add_function";
        let before = replay(entries[..index].iter().filter(|entry| !is_callee(entry)).cloned().collect());
        let opcodes = added_opcodes(&before, &replay(case.log.prefix(index + 1)));
        Self { kind: Some(kinds[index].into()), opcodes, pass }
    }

    /// Whether both are likely one bug's. A kind may add more instructions in one place than another.
    pub fn resembles(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.opcodes, &other.opcodes);
        self.pass == other.pass
            && !(ours.is_empty() || theirs.is_empty())
            && (ours.is_subset(theirs) || theirs.is_subset(ours))
    }

    /// The signature of `failure`, in a shader of `job`, with this trigger. The `traits` of its reduced shader say more,
    /// where there are any, since they do not depend on which entry happened to come last.
    pub fn sign(&self, failure: &Failure, traits: Option<&Traits>, job: &str) -> String {
        let mut signature = failure.to_string();
        if failure.identifies_itself() {
            return signature;
        }
        if let Some(traits) = traits.filter(|traits| !traits.is_empty()) {
            signature += &format!(" with {traits}");
        } else if !self.opcodes.is_empty() {
            signature += &format!(" with {}", Vec::from_iter(self.opcodes.clone()).join(", "));
        } else if let Some(kind) = &self.kind {
            signature += &format!(" with {kind}");
        } else if self.pass.is_none() && failure.culprit == Culprit::Driver {
            signature += &format!(" in the original of {job}");
        }
        if let Some(pass) = &self.pass {
            signature += &format!(" after {pass}");
        }
        signature
    }
}

/// The final entry of a minimal log, unless the log ends by hiding a constant condition behind a uniform. Every bug
/// in code that a compiler would otherwise drop ends so, and is told from the others by the entry before all that.
fn decisive_entry(kinds: &[&str]) -> Option<usize> {
    const GUARD: &str = "replace_boolean_constant_with_constant_binary";
    const UNIFORM: &str = "replace_constant_with_uniform";
    let disguises = |kind: &str| {
        [GUARD, UNIFORM, "replace_id_with_synonym", "equation_instruction"].contains(&kind)
            || kind.starts_with("add_type")
            || kind.starts_with("add_constant")
    };
    let hides_guard = |&index: &usize| kinds[index..].contains(&GUARD) && kinds[index..].contains(&UNIFORM);
    kinds.iter().rposition(|kind| !disguises(kind)).filter(hides_guard).or(kinds.len().checked_sub(1))
}

/// Of the opcodes that `variant` has more of, those that the twin lacks altogether, or else those
/// that do something, or else all.
fn added_opcodes(twin: &[u32], variant: &[u32]) -> BTreeSet<String> {
    let before = count_opcodes(twin);
    let added: Vec<Op> = count_opcodes(variant)
        .into_iter()
        .filter(|(op, count)| before.get(op).is_none_or(|before| count > before))
        .map(|(op, _)| op)
        .collect();
    let choices: [&dyn Fn(&Op) -> bool; 4] = [
        &|op| !before.contains_key(op) && !is_scaffolding(*op),
        &|op| !before.contains_key(op),
        &|op| !is_scaffolding(*op),
        &|_| true,
    ];
    let names = |wanted: &dyn Fn(&Op) -> bool| -> BTreeSet<String> {
        let chosen = added.iter().filter(|op| wanted(op));
        chosen.map(|op| format!("Op{op:?}")).collect()
    };
    let mut sets = choices.into_iter().map(names);
    sets.find(|set| !set.is_empty()).unwrap_or_default()
}

fn count_opcodes(words: &[u32]) -> BTreeMap<Op, usize> {
    let mut counts = BTreeMap::new();
    for op in instructions(words).filter_map(|instruction| instruction.op) {
        *counts.entry(op).or_default() += 1;
    }
    counts
}

/// Whether an entry adds this opcode only where the shader happens to need it.
fn is_scaffolding(op: Op) -> bool {
    let name = format!("{op:?}");
    matches!(op, Op::Label | Op::Branch | Op::Variable | Op::Undef)
        || matches!(op, Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Return)
        || ["Type", "Constant", "Decorate", "Name", "Member", "Line"].iter().any(|family| name.starts_with(family))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(twin: &[Op], more: &[Op]) -> Vec<String> {
        let module = |ops: &[Op]| -> Vec<u32> {
            let body = ops.iter().map(|&op| 1 << 16 | op as u32);
            [0; 5].into_iter().chain(body).collect()
        };
        Vec::from_iter(added_opcodes(&module(twin), &module(&[twin, more].concat())))
    }

    #[test]
    fn hiding_a_guard_does_not_sign_a_finding() {
        let (guard, uniform) = ("replace_boolean_constant_with_constant_binary", "replace_constant_with_uniform");
        assert_eq!(
            decisive_entry(&["add_dead_block", "function_call", "add_constant_scalar", guard, uniform]),
            Some(1)
        );
        assert_eq!(decisive_entry(&["add_dead_block", guard]), Some(1));
        assert_eq!(decisive_entry(&["split_block", uniform]), Some(1));
        assert_eq!(decisive_entry(&[guard, uniform]), Some(1));
        assert_eq!(decisive_entry(&[]), None);
    }

    #[test]
    fn an_opcode_new_to_the_shader_outweighs_its_helpers() {
        let twin = [Op::Label, Op::Load];
        let more = [Op::TypePointer, Op::Variable, Op::Load, Op::CopyMemory];
        assert_eq!(added(&twin, &more), ["OpCopyMemory"]);
    }

    #[test]
    fn scaffolding_signs_only_when_nothing_else_was_added() {
        let twin = [Op::Label, Op::Branch, Op::Load];
        assert_eq!(added(&twin, &[Op::Label, Op::Load]), ["OpLoad"]);
        assert_eq!(added(&twin, &[Op::Label, Op::Branch]), ["OpBranch", "OpLabel"]);
        assert!(added(&twin, &[]).is_empty());
    }
}
