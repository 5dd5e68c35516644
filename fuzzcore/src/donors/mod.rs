//! The modules whose functions a variant may borrow, prepared so that donating a piece is little more than a copy.
//!
//! A piece is a function, or an excerpt of a large one. It is rewritten to need nothing but the `Shader` capability,
//! SPIR-V 1.0 and private memory, so that it fits any recipient that has its number types.

mod excerpts;
mod globals;
mod template;
mod translation;

pub(crate) use globals::{Global, Key};
pub(crate) use template::{Line, Operand, Template};

use self::excerpts::Part;
use self::globals::Globals;
use self::translation::translate;
use crate::analysis::Type;
use crate::ir::{ExecutionModel, Func, Handle, Module};

/// The size in words of a piece with all that it calls. Few variants have room for more.
const MAX_TOTAL_SIZE: usize = 2500;
/// Bounds what a huge donor costs to prepare and to keep.
const MAX_PIECES: usize = 256;

/// Build this once and share it among all variants.
#[derive(Clone, Debug, Default)]
pub struct Donors(Vec<Donor>);

impl Donors {
    /// Modules of any version and stage will do. One that has nothing to give is left out.
    pub fn new(modules: Vec<Module>) -> Donors {
        Donors(modules.iter().map(Donor::new).filter(|donor| !donor.pieces.is_empty()).collect())
    }

    pub(crate) fn all(&self) -> &[Donor] {
        &self.0
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Donor {
    /// By [`Key`].
    pub globals: Vec<Global>,
    pub pieces: Vec<Piece>,
    /// The number types that take a capability.
    rare_scalars: Vec<Type<'static>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Close to the donor's code, and fit only to be dead.
    Unguarded,
    /// With clamps on partial arithmetic and nothing of any one stage, so that it can be made livesafe.
    Guarded,
}

#[derive(Clone, Debug)]
pub(crate) struct Piece {
    /// By [`Form`].
    templates: [Template; 2],
    /// The pieces that it calls, directly or not, in an order in which they can be added. It comes last itself.
    pub closure: Vec<usize>,
    /// Of the whole closure, in words.
    pub total_size: usize,
    /// The only model that the closure suits when it is unguarded.
    pub model: Option<ExecutionModel>,
}

impl Piece {
    pub fn template(&self, form: Form) -> &Template {
        &self.templates[form as usize]
    }
}

impl Donor {
    fn new(module: &Module) -> Donor {
        let mut shelf = Shelf { pieces: Vec::new(), wholes: vec![None; module.function_count()] };
        let mut globals = Globals::new(module);
        for func in module.callees_first().filter(|&func| module.census(func).unknown == 0) {
            if shelf.pieces.len() >= MAX_PIECES {
                break;
            }
            let whole = Part::whole(module, func).filter(|part| part.size <= MAX_TOTAL_SIZE);
            shelf.wholes[func.index()] = whole.and_then(|part| shelf.add(&mut globals, &part));
            for part in Part::excerpts(module, func) {
                shelf.add(&mut globals, &part);
            }
        }
        let globals = globals.finish();
        let scalars = globals.iter().filter_map(|global| match *global {
            Global::Int(int) if int.width != 32 => Some(Type::Int(int)),
            Global::Float { width } if width != 32 => Some(Type::Float { width }),
            _ => None,
        });
        Donor { rare_scalars: scalars.collect(), globals, pieces: shelf.pieces }
    }

    pub fn suits(&self, recipient: &Module) -> bool {
        self.rare_scalars.iter().all(|&scalar| recipient.supports_scalar(scalar))
    }
}

/// The pieces of a donor so far.
struct Shelf {
    pieces: Vec<Piece>,
    /// By function: the piece that is all of it.
    wholes: Vec<Option<usize>>,
}

impl Shelf {
    fn add(&mut self, globals: &mut Globals, part: &Part) -> Option<usize> {
        // Calls that would make the piece too large are left out.
        let mut closure: Vec<usize> = Vec::new();
        let mut total_size = part.size;
        for callee in part.callees(globals.module).filter_map(|callee| self.wholes[callee.index()]) {
            let new = self.pieces[callee].closure.iter().copied().filter(|piece| !closure.contains(piece));
            let new: Vec<usize> = new.collect();
            let growth: usize = new.iter().map(|&piece| self.pieces[piece].template(Form::Guarded).size).sum();
            if total_size + growth <= MAX_TOTAL_SIZE {
                total_size += growth;
                closure.extend(new);
            }
        }
        let piece_of = |callee: Func| self.wholes[callee.index()].filter(|piece| closure.contains(piece));
        let unguarded = translate(globals, part, Form::Unguarded, &piece_of)?;
        let guarded = translate(globals, part, Form::Guarded, &piece_of)?;
        let model = unguarded.model.or_else(|| closure.iter().find_map(|&piece| self.pieces[piece].model));
        total_size = total_size - part.size + guarded.size;
        closure.push(self.pieces.len());
        self.pieces.push(Piece { templates: [unguarded, guarded], closure, total_size, model });
        Some(self.pieces.len() - 1)
    }
}
