//! Simplifies what entries name, so that the earlier entries which only supply those things can go.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use prost_reflect::{DynamicMessage, Value};

use super::Stopped;
use super::candidate::{Candidate, Step};
use super::judge::Judge;
use super::search::{Positions, rewritten};
use crate::ir::{Id, Module, Op, OpClass, Section};
use crate::log::{Entry, entry};
use crate::original::Original;

/// An id is tried against this many of the original's.
const MOST_STAND_INS: usize = 6;
const MOST_BLOCKS: usize = 32;
/// A longer list is an array's, whose length is fixed elsewhere.
const LONGEST_LIST: usize = 32;

/// New entries, by their positions.
type Rewrite = BTreeMap<usize, Entry>;

/// The entries whose lists may have to be shortened together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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

/// One simplification, by a name that outlasts the others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Rename(Id),
    Shorten { family: Family, length: usize, index: usize },
}

/// Nearly every change that replays keeps the failure. So all are made at once, and any that does not is bisected for.
pub(super) fn simplify_operands(judge: &mut Judge, needed: &Positions) -> Result<(), Stopped> {
    let mut refused = BTreeSet::new();
    loop {
        let chain = chain_of_changes(judge.original, judge.best(), needed, refused.clone());
        let (mut safe, mut too_many) = (0, chain.len() + 1);
        while too_many - safe > 1 {
            let count = if too_many > chain.len() { chain.len() } else { safe.midpoint(too_many) };
            let is_safe = judge.accepts(&Vec::from_iter(chain[count - 1].1.steps()))?;
            *if is_safe { &mut safe } else { &mut too_many } = count;
        }
        let Some(&(culprit, _)) = chain.get(safe) else { return Ok(()) };
        refused.insert(culprit);
    }
}

/// The changes that replay, less those `tried`, each with what it makes of the one before. This runs no test.
fn chain_of_changes(
    original: &Original,
    mut latest: Rc<Candidate>,
    needed: &Positions,
    mut tried: BTreeSet<Change>,
) -> Vec<(Change, Rc<Candidate>)> {
    let mut chain = Vec::new();
    let after = |candidate: &Candidate, rewrite: Rewrite, dropped| {
        let steps = rewritten(original, candidate, |position| rewrite.get(&position), dropped, needed)?;
        Some(Rc::new(Candidate::replay(original, &steps)))
    };
    // The last ids first: a value that goes takes with it all that it was made from.
    let mut pending = added_ids(&latest);
    while let Some(added) = pending.pop() {
        if !tried.insert(Change::Rename(added.id)) || needed.contains(&added.definer) {
            continue;
        }
        let shorter = stand_ins(original.module(), &latest.variant.module, added.id)
            .find_map(|new| after(&latest, renaming(&latest, &added, new), Some(added.definer)));
        if let Some(shorter) = shorter {
            latest = chain.push_mut((Change::Rename(added.id), shorter)).1.clone();
            pending = added_ids(&latest);
        }
    }
    let lengths = (1..=LONGEST_LIST).rev();
    for (length, family) in lengths.flat_map(|length| [(length, Family::Signatures), (length, Family::Data)]) {
        let change = |index| Change::Shorten { family, length, index };
        let open = (0..length).rev().filter(|&index| !tried.contains(&change(index)));
        let rewrites = open.map(|index| (index, shortening(&latest, family, length, index)));
        let mut rewrites = rewrites.take_while(|(_, rewrite)| !rewrite.is_empty());
        if let Some(shortened) =
            rewrites.find_map(|(index, rewrite)| Some((change(index), after(&latest, rewrite, None)?)))
        {
            latest = chain.push_mut(shortened).1.clone();
        }
    }
    chain
}

/// An id that one entry defines and later ones name, with their positions.
struct Added {
    id: Id,
    definer: usize,
    users: Positions,
}

/// In the order of the log.
fn added_ids(candidate: &Candidate) -> Vec<Added> {
    let (mut users, mut ids) = (BTreeMap::<u32, Positions>::new(), Vec::new());
    for Step { position, entry, .. } in Vec::from_iter(candidate.steps()).into_iter().rev() {
        let added = |id| Some(Added { id: Id(id), definer: position, users: users.remove(&id)? });
        ids.extend(entry.fresh_ids().into_iter().filter_map(added));
        named_ids(entry).into_iter().for_each(|id| _ = users.entry(id).or_default().insert(position));
    }
    ids.reverse();
    ids
}

/// The numbers in an entry, any of which may be an id.
pub(super) fn named_ids(entry: &Entry) -> Vec<u32> {
    let mut named = Vec::new();
    edited(entry, &mut |value| named.extend(value.as_u32()));
    named
}

/// What the original has that could take the place of `id`: values of its type, scalar types, or blocks.
fn stand_ins(original: &Module, variant: &Module, id: Id) -> impl Iterator<Item = Id> {
    let (op, ty) = (variant.op_of(id), variant.type_of(id));
    let home = variant.def(id).and_then(|def| variant.function_of(def)).map(|func| variant.function_id(func));
    let func = home.and_then(|id| original.function(id));
    let labels = func.into_iter().flat_map(|func| original.blocks(func)).map(|block| original.label(block));
    let code = func.into_iter().flat_map(|func| original.code(func));
    let all = original.section(Section::Globals).chain(code).map(|inst| original.result(inst));
    // Replay checks the types of operands, and so which member an index selects, but not that a number is a scope.
    let is_checked = |user| variant.op(user).is_access_chain() || variant.op(user) == Op::Variable;
    let is_fixed = variant.uses(id).any(|site| variant.requires_constant(site) && !is_checked(site.user));
    let fits = move |&other: &Id| match op.is_type() {
        true => matches!(original.op_of(other), Op::TypeInt | Op::TypeFloat | Op::TypeBool),
        false => ty.is_some() && !is_fixed && original.type_of(other) == ty,
    };
    all.filter(fits).take(MOST_STAND_INS).chain(labels.take(if op == Op::Label { MOST_BLOCKS } else { 0 }))
}

/// The users of `old` name `new` instead.
fn renaming(best: &Candidate, old: &Added, new: Id) -> Rewrite {
    let users = best.steps().filter(|step| old.users.contains(&step.position));
    let mut rename =
        |value: &mut Value| value.as_u32_mut().into_iter().filter(|id| **id == old.id.0).for_each(|id| *id = new.0);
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
