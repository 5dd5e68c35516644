//! Simplifies what entries name, so that the earlier entries which only supply those things can go.

use std::collections::{BTreeMap, BTreeSet};

use prost_reflect::{DynamicMessage, Value};

use super::Stopped;
use super::candidate::Candidate;
use super::judge::Judge;
use super::search::{Positions, rewritten};
use crate::ir::{Id, Module, Op, Section};
use crate::log::{Entry, entry};

/// An id is tried against this many of the original's.
const MOST_STAND_INS: usize = 6;
/// A longer list is an array's, whose length is fixed elsewhere.
const LONGEST_LIST: usize = 32;

/// New entries, by their positions.
type Rewrite = BTreeMap<usize, Entry>;

/// The entries whose lists may have to be shortened together.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Signatures,
    Data,
}

impl Family {
    fn of(entry: &Entry) -> Family {
        use entry::Kind::{AddFunction, AddTypeFunction, FunctionCall};
        match entry.kind {
            Some(AddFunction(_) | AddTypeFunction(_) | FunctionCall(_)) => Family::Signatures,
            _ => Family::Data,
        }
    }
}

pub(super) fn simplify_operands(judge: &mut Judge, needed: &Positions) -> Result<(), Stopped> {
    let mut tried = BTreeSet::new();
    // The last ids first: a value that goes takes with it all that it was made from.
    while let Some(id) = added_ids(judge).into_iter().rev().find(|&id| tried.insert(id)) {
        let best = judge.best();
        let rewrites = stand_ins(judge.original.module(), &best.variant.module, id).map(|new| renaming(&best, id, new));
        let shorter = |rewrite: &Rewrite| {
            let steps = rewritten(judge.original, &best, |position| rewrite.get(&position), needed);
            steps.is_some_and(|steps| steps.len() < best.variant.log.len())
        };
        if let Some(rewrite) = rewrites.into_iter().find(shorter) {
            accepts(judge, &rewrite, needed)?;
        }
    }
    let lengths = (1..=LONGEST_LIST).rev();
    for (length, family) in lengths.flat_map(|length| [(length, Family::Signatures), (length, Family::Data)]) {
        for index in (0..length).rev() {
            let rewrite = shortening(&judge.best(), family, length, index);
            if rewrite.is_empty() || accepts(judge, &rewrite, needed)? {
                break;
            }
        }
    }
    Ok(())
}

fn accepts(judge: &mut Judge, rewrite: &Rewrite, needed: &Positions) -> Result<bool, Stopped> {
    let best = judge.best();
    let steps = rewritten(judge.original, &best, |position| rewrite.get(&position), needed);
    steps.map_or(Ok(false), |steps| judge.accepts(&steps))
}

/// The ids that entries define and later ones name, in the order of the log.
fn added_ids(judge: &Judge) -> Vec<Id> {
    let (mut named, mut ids) = (BTreeSet::new(), Vec::new());
    for entry in judge.best().variant.log.entries().iter().rev() {
        ids.extend(entry.fresh_ids().into_iter().filter(|id| named.contains(id)).map(Id));
        edited(entry, &mut |value| named.extend(value.as_u32()));
    }
    ids.reverse();
    ids
}

/// What the original has that could take the place of `id`: values of its type, or for a type the scalar ones.
fn stand_ins(original: &Module, variant: &Module, id: Id) -> impl Iterator<Item = Id> {
    let (is_type, ty) = (variant.op_of(id).is_type(), variant.type_of(id));
    let home = variant.def(id).and_then(|def| variant.function_of(def)).map(|func| variant.function_id(func));
    let code = home.and_then(|id| original.function(id)).into_iter().flat_map(|func| original.code(func));
    let all = original.section(Section::Globals).chain(code).map(|inst| original.result(inst));
    let fits = move |&other: &Id| match is_type {
        true => matches!(original.op_of(other), Op::TypeInt | Op::TypeFloat | Op::TypeBool),
        false => ty.is_some() && original.type_of(other) == ty,
    };
    all.filter(fits).take(MOST_STAND_INS)
}

/// Every entry but the one that defines `old` names `new` instead.
fn renaming(best: &Candidate, old: Id, new: Id) -> Rewrite {
    let users = best.steps().filter(|step| !step.entry.fresh_ids().contains(&old.0));
    let mut rename =
        |value: &mut Value| value.as_u32_mut().into_iter().filter(|id| **id == old.0).for_each(|id| *id = new.0);
    users.map(|step| (step.position, edited(step.entry, &mut rename))).collect()
}

/// Drops one item from every list of a length, since the members of a type go with those of its values, and a
/// function's parameters with its arguments.
fn shortening(best: &Candidate, family: Family, length: usize, index: usize) -> Rewrite {
    let mut shorten = |value: &mut Value| match value.as_list_mut() {
        Some(items) if items.len() == length && items[0].as_u32().is_some() => drop(items.remove(index)),
        _ => {}
    };
    let shortened = best.steps().filter(|step| Family::of(step.entry) == family).filter_map(|step| {
        let entry = match &step.entry.kind {
            Some(entry::Kind::AddFunction(function)) => {
                let mut function = function.clone();
                let parameters = function.instruction.iter().filter(|each| each.opcode == Op::FunctionParameter as u32);
                (parameters.count() == length).then(|| function.instruction.remove(1 + index))?;
                function.into()
            }
            _ => edited(step.entry, &mut shorten),
        };
        (entry != *step.entry).then_some((step.position, entry))
    });
    shortened.collect()
}

/// `entry` after `edit` has seen each of its fields, lists and their items. A fact is left alone: edited, it is false.
fn edited(entry: &Entry, edit: &mut dyn FnMut(&mut Value)) -> Entry {
    fn visit(value: &mut Value, edit: &mut dyn FnMut(&mut Value)) {
        edit(value);
        match value {
            Value::List(items) => items.iter_mut().for_each(|item| visit(item, edit)),
            Value::Message(message) => message.fields_mut().for_each(|(_, field)| visit(field, edit)),
            _ => {}
        }
    }
    if entry.states_an_observation() {
        return entry.clone();
    }
    let mut message: DynamicMessage = entry.reflected();
    message.fields_mut().for_each(|(_, kind)| visit(kind, edit));
    message.transcode_to().expect("a message matches its own schema")
}
