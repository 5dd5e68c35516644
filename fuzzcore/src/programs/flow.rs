//! Joins the blocks of a function, keeping track of which values dominate the place being written.

use super::assembler::Assembler;
use super::composer::{Composer, Spread, Value};
use super::types::Ty;
use super::variables::{Var, Variable};
use crate::ir::{Block, Func, Id, Instruction, Op, Operands, Position, operands};

/// What a variable holds at one place.
#[derive(Clone, Copy, Default)]
pub(super) struct Binding {
    /// Only for a variable in SSA form.
    pub value: Id,
    /// Nothing may have used what was last written.
    pub is_unread: bool,
}

/// What is known at the end of a block.
#[derive(Clone)]
pub(super) struct Path {
    pub block: Block,
    /// The values that dominate it, oldest first.
    pub scope: Vec<Value>,
    /// By variable.
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    LoopMerge,
    Continue,
    SwitchMerge,
    /// It stands for a continue construct, which nothing leaves early.
    Fence,
}

/// A block that code within a construct may jump to.
pub(super) struct Target {
    pub purpose: Purpose,
    pub label: Id,
    /// Invocations must take the jump all together or not at all.
    pub is_together: bool,
    pub arrivals: Vec<Path>,
}

/// A function that is being written.
pub(super) struct Frame {
    pub func: Func,
    pub path: Path,
    pub variables: Vec<Variable>,
    /// The first of the variables that end with the function.
    pub first_own: usize,
    /// Variables in SSA form for which an enclosing loop has no phi.
    pub frozen: Vec<Var>,
    /// Those of the enclosing constructs, outermost first.
    pub targets: Vec<Target>,
    /// Values that must reach the results before their region ends, each with the uses that it had already.
    pub held: Vec<(Value, usize)>,

    /// Every invocation of the workgroup or the draw is here, as barriers and derivatives need.
    pub is_together: bool,
    /// The same was so as the function began, and so must be so at each return.
    pub began_together: bool,
    /// How often the place being written may run, and the most for any place so far.
    pub repeats: u32,
    pub most_repeats: u32,
    /// The constructs and calls around the place being written.
    pub depth: u32,
    /// The loads whose indices are being written.
    pub indexing: u32,
    /// The type of the value that a return gives, beside any sum.
    pub gives: Option<Ty>,
    /// Only `main` has it at hand.
    pub invocation: Option<Value>,
}

impl Frame {
    /// Begins a function, and gives the ids of its parameters.
    pub fn open(assembler: &mut Assembler, returns: Option<Ty>, parameters: &[Id], control: u32) -> (Frame, Vec<Id>) {
        let returns = match returns {
            Some(ty) => assembler.type_id(ty),
            None => assembler.void_id(),
        };
        let signature =
            assembler.intern(Op::TypeFunction, Id::NONE, [returns].iter().chain(parameters).map(|id| id.0).collect());
        let ids: Vec<_> = parameters.iter().map(|_| assembler.fresh()).collect();
        let (id, label) = (assembler.fresh(), assembler.fresh());
        let mut editor = assembler.edit();
        let func = editor.add_function(Instruction::value(Op::Function, returns, id, operands![control, signature]));
        for (&ty, &id) in parameters.iter().zip(&ids) {
            editor
                .insert(Position::LastParameter(func), Instruction::value(Op::FunctionParameter, ty, id, operands![]));
        }
        let frame = Frame {
            func,
            path: Path { block: editor.add_block(func, None, label), scope: Vec::new(), bindings: Vec::new() },
            variables: Vec::new(),
            first_own: 0,
            frozen: Vec::new(),
            targets: Vec::new(),
            held: Vec::new(),
            is_together: false,
            began_together: false,
            repeats: 1,
            most_repeats: 1,
            depth: 0,
            indexing: 0,
            gives: None,
            invocation: None,
        };
        (frame, ids)
    }

    pub fn is_in_latch(&self) -> bool {
        self.targets.iter().any(|target| target.purpose == Purpose::Fence)
    }
}

impl Composer {
    /// Ends the block.
    pub fn leave(&mut self, op: Op, words: Operands) -> Path {
        self.effect(op, words);
        self.frame.path.clone()
    }

    pub fn leave_for(&mut self, label: Id) -> Path {
        self.leave(Op::Branch, operands![label])
    }

    /// Begins the block that these paths lead to. With none, it is left to the caller to end it.
    pub fn join(&mut self, label: Id, arrivals: &[Path]) {
        let func = self.frame.func;
        let block = self.assembler.edit().add_block(func, None, label);
        self.frame.path.block = block;
        let Some((first, others)) = arrivals.split_first() else { return };
        let shared = |other: &Path| first.scope.iter().zip(&other.scope).take_while(|(a, b)| a.id == b.id).count();
        self.frame.path.scope = first.scope[..others.iter().map(shared).min().unwrap_or(first.scope.len())].to_vec();
        for index in 0..self.frame.variables.len() {
            let mut binding = first.bindings[index];
            binding.is_unread |= others.iter().any(|other| other.bindings[index].is_unread);
            if others.iter().any(|other| other.bindings[index].value != binding.value) {
                binding = self.phi(Var(index), arrivals);
            }
            self.frame.path.bindings[index] = binding;
        }
    }

    pub fn phi(&mut self, var: Var, arrivals: &[Path]) -> Binding {
        let mut pairs: Vec<_> = arrivals.iter().map(|path| self.phi_operands(var, path)).collect();
        self.random.shuffle(&mut pairs);
        let value = self.varying(Op::Phi, self.variable(var).ty, pairs.into_iter().flatten().collect()).id;
        Binding { value, is_unread: true }
    }

    pub fn phi_operands(&self, var: Var, path: &Path) -> [u32; 2] {
        [path.bindings[var.0].value.0, self.assembler.module.label(path.block).0]
    }

    /// Writes the inside of a construct whose conditions have this spread.
    pub fn nested<T>(&mut self, spread: Spread, write: impl FnOnce(&mut Self) -> T) -> T {
        let was_together = self.frame.is_together;
        self.frame.is_together &= spread <= Spread::Uniform;
        self.frame.depth += 1;
        let written = write(self);
        self.frame.depth -= 1;
        self.frame.is_together = was_together;
        written
    }

    /// The widest spread for the conditions of a new construct.
    pub fn any_spread(&self) -> Spread {
        if self.random.chance(if self.frame.is_together { 55 } else { 20 }) { Spread::Uniform } else { Spread::Varying }
    }

    /// Gives the target's place among those of the frame.
    pub fn open_target(&mut self, purpose: Purpose, label: Id) -> usize {
        self.frame.targets.push(Target { purpose, label, is_together: self.frame.is_together, arrivals: Vec::new() });
        self.frame.targets.len() - 1
    }

    pub fn close_target(&mut self) -> Vec<Path> {
        self.frame.targets.pop().expect("targets are closed as they were opened").arrivals
    }
}
