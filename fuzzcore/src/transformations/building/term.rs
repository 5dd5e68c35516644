//! Writes arithmetic as expressions: each operator on a term adds its instruction.

use std::cell::RefCell;
use std::ops;

use super::prelude::*;

/// Hides the builder's own lifetime from terms.
trait Emitter {
    fn emit(&self, step: &mut dyn FnMut(&mut Builder) -> Id) -> Id;
}

impl Emitter for RefCell<&mut Builder<'_>> {
    fn emit(&self, step: &mut dyn FnMut(&mut Builder) -> Id) -> Id {
        step(&mut self.borrow_mut())
    }
}

/// A scalar or vector. As in Rust, its signedness decides how it is divided, shifted, ordered and widened.
#[derive(Clone, Copy)]
pub(crate) struct Term<'t> {
    emitter: &'t dyn Emitter,
    pub id: Id,
}

/// A second operand: a term or an id, which is converted to the type of the first, or the bits of a constant.
pub(crate) trait Argument: Copy {
    fn of_type(self, b: &mut Builder, ty: Id) -> Id;
}

impl Argument for Id {
    fn of_type(self, b: &mut Builder, ty: Id) -> Id {
        b.adapt(self, ty)
    }
}

impl Argument for Term<'_> {
    fn of_type(self, b: &mut Builder, ty: Id) -> Id {
        b.adapt(self.id, ty)
    }
}

impl Argument for u64 {
    fn of_type(self, b: &mut Builder, ty: Id) -> Id {
        b.constant(ty, self)
    }
}

impl Builder<'_> {
    /// Adds the instructions of an expression in `value`, and gives its result.
    pub fn compute(&mut self, value: Id, expression: impl FnOnce(Term) -> Term) -> Id {
        expression(Term { emitter: &RefCell::new(self), id: value }).id
    }

    fn is_signed(&self, value: Id) -> bool {
        self.int(self.lanes(self.type_of(value)).0).is_some_and(Int::is_signed)
    }
}

impl<'t> Term<'t> {
    /// What `step` makes of this term's id.
    pub fn then(self, mut step: impl FnMut(&mut Builder, Id) -> Id) -> Term<'t> {
        Term { id: self.emitter.emit(&mut |b| step(b, self.id)), ..self }
    }

    /// Another value in this term's type.
    pub fn like(self, other: impl Argument) -> Term<'t> {
        self.then(|b, id| other.of_type(b, b.type_of(id)))
    }

    pub fn to(self, int: Int) -> Term<'t> {
        self.then(|b, id| b.convert(id, int))
    }

    /// The same value, as far as a compiler can tell any other.
    pub fn hidden(self, source: &Hidden) -> Term<'t> {
        self.then(|b, id| b.hide(id, source))
    }

    pub fn unary(self, op: Op) -> Term<'t> {
        self.then(|b, id| b.value(op, b.type_of(id), operands![id]))
    }

    pub fn binary(self, op: Op, other: impl Argument) -> Term<'t> {
        self.by_sign([op, op], other)
    }

    pub fn compare(self, op: Op, other: impl Argument) -> Term<'t> {
        let other = self.like(other).id;
        self.then(|b, id| b.compare(op, id, other))
    }

    /// A GLSL.std.450 instruction that gives the type of its first argument, which is this term.
    pub fn glsl(self, op: Glsl, others: &[Term]) -> Term<'t> {
        self.glsl_by_sign([op, op], others)
    }

    pub fn min(self, other: impl Argument) -> Term<'t> {
        self.glsl_by_sign([Glsl::UMin, Glsl::SMin], &[self.like(other)])
    }

    pub fn max(self, other: impl Argument) -> Term<'t> {
        self.glsl_by_sign([Glsl::UMax, Glsl::SMax], &[self.like(other)])
    }

    pub fn clamp(self, low: impl Argument, high: impl Argument) -> Term<'t> {
        self.glsl_by_sign([Glsl::UClamp, Glsl::SClamp], &[self.like(low), self.like(high)])
    }

    /// Whether a bit is set.
    pub fn has_bit(self, bit: u32) -> Term<'t> {
        (self & 1_u64 << bit).compare(Op::INotEqual, 0)
    }

    /// Takes this term as the condition.
    pub fn select(self, if_true: Term, if_false: impl Argument) -> Term<'t> {
        let if_false = if_true.like(if_false).id;
        self.then(|b, id| b.select(id, if_true.id, if_false))
    }

    fn by_sign(self, unsigned_and_signed: [Op; 2], other: impl Argument) -> Term<'t> {
        let other = self.like(other).id;
        self.then(|b, id| b.binary(unsigned_and_signed[usize::from(b.is_signed(id))], id, other))
    }

    fn glsl_by_sign(self, unsigned_and_signed: [Glsl; 2], others: &[Term]) -> Term<'t> {
        let arguments: Vec<Id> = [self.id].into_iter().chain(others.iter().map(|other| other.id)).collect();
        self.then(|b, id| b.glsl(unsigned_and_signed[usize::from(b.is_signed(id))], b.type_of(id), &arguments))
    }

    /// The amount is unsigned and 32 bits wide whatever is shifted, as naga wants it.
    fn shift(self, unsigned_and_signed: [Op; 2], amount: impl Argument) -> Term<'t> {
        self.then(|b, id| {
            let lane = b.int_type(Int::U32);
            let ty = b.with_lanes_of(id, lane);
            let amount = amount.of_type(b, ty);
            b.binary(unsigned_and_signed[usize::from(b.is_signed(id))], id, amount)
        })
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident: $helper:ident($unsigned:ident, $signed:ident);)*) => {$(
        impl<'t, A: Argument> ops::$operator<A> for Term<'t> {
            type Output = Term<'t>;

            fn $method(self, other: A) -> Term<'t> {
                self.$helper([Op::$unsigned, Op::$signed], other)
            }
        }
    )*};
}

operators! {
    Add::add: by_sign(IAdd, IAdd);
    Sub::sub: by_sign(ISub, ISub);
    Mul::mul: by_sign(IMul, IMul);
    Div::div: by_sign(UDiv, SDiv);
    Rem::rem: by_sign(UMod, SRem);
    BitAnd::bitand: by_sign(BitwiseAnd, BitwiseAnd);
    BitOr::bitor: by_sign(BitwiseOr, BitwiseOr);
    BitXor::bitxor: by_sign(BitwiseXor, BitwiseXor);
    Shl::shl: shift(ShiftLeftLogical, ShiftLeftLogical);
    Shr::shr: shift(ShiftRightLogical, ShiftRightArithmetic);
}

impl<'t> ops::Not for Term<'t> {
    type Output = Term<'t>;

    fn not(self) -> Term<'t> {
        self.then(|b, id| {
            let ty = b.type_of(id);
            b.value(if b.lane_shape(ty) == Type::Bool { Op::LogicalNot } else { Op::Not }, ty, operands![id])
        })
    }
}
