//! Builds steps from scalar functions. Doubt passes from operands to results here, and nowhere else.

use super::{Program, mismatch};
use crate::failure::{Fallible, Hazard};
use crate::module::Inst;
use crate::register::{Lanes, Reg, Register, each, extent};
use crate::span::{Precision, Span};
use crate::value::{Kind, Scalar, Value};
use crate::wave::Wave;

/// The interval form of a float operation.
pub type Bound<const N: usize> = fn(&Precision, [Span; N]) -> Option<Span>;

impl Program<'_> {
    /// A step that computes each lane from anything in the wave.
    pub(super) fn across(&mut self, ty: Scalar, compute: impl Fn(&Wave, usize) -> Value + 'static) -> Reg {
        let result = self.fresh(ty);
        self.emit(move |wave, _| {
            each(wave.active).for_each(|lane| wave.set(result, lane, compute(wave, lane)));
            Ok(())
        });
        result
    }

    /// A step that fills the active lanes of its result from whole registers.
    fn kernel<const N: usize>(
        &mut self,
        ty: Scalar,
        operands: [Reg; N],
        compute: impl Fn([&Register; N], &mut Register, Lanes) + 'static,
    ) -> Reg {
        let result = self.fresh(ty);
        self.emit(move |wave, _| {
            let lanes = wave.active;
            let (operands, out) = wave.begin(result, operands);
            compute(operands, out, lanes);
            wave.commit(result);
            Ok(())
        });
        result
    }

    /// An operation that looks at what is known about its operands.
    pub(super) fn lanewise<const N: usize>(
        &mut self,
        ty: Scalar,
        operands: [Reg; N],
        compute: impl Fn([Value; N]) -> Value + 'static,
    ) -> Reg {
        self.kernel(ty, operands, move |operands, out, lanes| {
            each(lanes).for_each(|lane| out.set(lane, compute(operands.map(|r| r.get(lane)))));
        })
    }

    /// An operation on exact bits that is undefined where it gives `None`. It is also applied to
    /// whatever inactive and doubtful lanes hold, so that the loop needs no branch.
    pub(super) fn partial<const N: usize>(
        &mut self,
        ty: Scalar,
        operands: [Reg; N],
        compute: impl Fn([u64; N]) -> Result<u64, Hazard> + 'static,
    ) -> Reg {
        let (at, mask) = (self.cursor.at, ty.mask());
        self.kernel(ty, operands, move |operands, out, lanes| {
            let compute = |lane: usize| compute(std::array::from_fn(|i| operands[i].bits[lane]));
            let mut any_undefined = false;
            for lane in extent(lanes) {
                let result = compute(lane);
                any_undefined |= result.is_err();
                out.bits[lane] = result.unwrap_or(0) & mask;
            }
            let loose = operands.iter().fold(0, |all, r| all | r.loose()) & lanes;
            for lane in each(if any_undefined { lanes & !loose } else { 0 }) {
                if let Err(hazard) = compute(lane) {
                    out.set(lane, Value::Undefined(at.causes(hazard)));
                }
            }
            if loose != 0 {
                operands.iter().for_each(|r| out.inherit_doubt(r, lanes));
            }
        })
    }

    /// An operation on exact bits.
    pub(super) fn total<const N: usize>(
        &mut self,
        ty: Scalar,
        operands: [Reg; N],
        compute: impl Fn([u64; N]) -> u64 + 'static,
    ) -> Reg {
        self.partial(ty, operands, move |bits| Ok(compute(bits)))
    }

    pub(super) fn copy_of(&mut self, reg: Reg) -> Reg {
        self.kernel(self.type_of(reg), [reg], |[from], out, lanes| out.copy(from, lanes))
    }

    pub(super) fn select(&mut self, condition: Reg, yes: Reg, no: Reg) -> Reg {
        let ty = self.type_of(yes);
        self.kernel(ty, [condition, yes, no], move |[condition, yes, no], out, lanes| {
            out.copy(no, lanes);
            out.copy(yes, condition.equal_to(1, lanes));
            for lane in each(condition.loose() & lanes) {
                let (yes, no) = (yes.get(lane), no.get(lane));
                out.set(
                    lane,
                    match condition.get(lane) {
                        undefined @ Value::Undefined(_) => undefined,
                        _ => yes.join(no, ty),
                    },
                );
            }
        })
    }

    /// A logical operation that either operand decides alone when it is `decisive`.
    pub(super) fn short_circuit(&mut self, operands: [Reg; 2], decisive: bool) -> Reg {
        self.kernel(Scalar::BOOL, operands, move |[a, b], out, lanes| {
            for lane in extent(lanes) {
                let (a, b) = (a.bits[lane], b.bits[lane]);
                out.bits[lane] = if decisive { a | b } else { a & b };
            }
            if (a.loose() | b.loose()) & lanes != 0 {
                out.inherit_doubt(a, lanes);
                out.inherit_doubt(b, lanes);
                let decided = |r: &Register| r.equal_to(decisive.into(), lanes);
                out.fill(decided(a) | decided(b), Value::from_bool(decisive));
            }
        })
    }

    fn precision(&self, ty: Scalar) -> &'static Precision {
        match self.cursor.relaxed && ty.bits == 32 {
            true => &Precision::RELAXED,
            false => ty.precision(),
        }
    }

    /// A float operation, from its ideal result and its bound. The result has the type `ty`.
    pub(super) fn float_as<const N: usize>(
        &mut self,
        ty: Scalar,
        operands: [Reg; N],
        ideal: impl Fn([f64; N]) -> f64 + 'static,
        bound: impl Fn(&Precision, [Span; N]) -> Option<Span> + 'static,
    ) -> Reg {
        let from = self.type_of(operands[0]);
        if !self.is_bounding() {
            return self.total(ty, operands, move |bits| ty.encode(ideal(bits.map(|b| from.decode(b)))));
        }
        let precision = self.precision(ty);
        self.kernel(ty, operands, move |operands, out, lanes| {
            let mut failed = 0;
            let spans = out.spans_mut();
            for lane in each(lanes) {
                match spans_of(operands, lane, from).and_then(|spans| bound(precision, spans)) {
                    Some(span) => spans[lane] = span,
                    None => failed |= 1 << lane,
                }
            }
            (out.ranged, out.unstable) = (lanes & !failed, failed);
            if failed != 0 {
                operands.iter().for_each(|r| out.inherit_doubt(r, failed));
            }
        })
    }

    /// A float operation on one type, that is too rare or too slow to gain from a loop of its own.
    pub(super) fn float<const N: usize>(
        &mut self,
        operands: [Reg; N],
        ideal: fn([f64; N]) -> f64,
        bound: Bound<N>,
    ) -> Reg {
        self.float_as(self.type_of(operands[0]), operands, ideal, bound)
    }

    /// An operation from floats to an integer or a bool. `settle` is told the floats' limits, and
    /// gives `None` unless they all lead to one result.
    pub(super) fn on_floats<const N: usize>(
        &mut self,
        ty: Scalar,
        operands: [Reg; N],
        ideal: impl Fn([f64; N]) -> Result<u64, Hazard> + 'static,
        settle: impl Fn([Span; N]) -> Option<Result<u64, Hazard>> + 'static,
    ) -> Reg {
        let (from, at) = (self.type_of(operands[0]), self.cursor.at);
        if !self.is_bounding() {
            return self.partial(ty, operands, move |bits| ideal(bits.map(|b| from.decode(b))));
        }
        self.kernel(ty, operands, move |operands, out, lanes| {
            for lane in each(lanes) {
                match spans_of(operands, lane, from).and_then(&settle) {
                    Some(Ok(bits)) => out.bits[lane] = bits & ty.mask(),
                    Some(Err(hazard)) => out.set(lane, Value::Undefined(at.causes(hazard))),
                    None => out.set(lane, Value::doubt(&operands.map(|r| r.get(lane)))),
                }
            }
        })
    }

    /// What a value may become where `RelaxedPrecision` lets a driver hold it in 16 bits.
    pub(super) fn relax_if(&mut self, relaxed: bool, reg: Reg) -> Reg {
        let ty = self.type_of(reg);
        if !relaxed || ty.bits != 32 {
            return reg;
        }
        self.lanewise(ty, [reg], move |[value]| match (value, ty.kind) {
            (Value::Undefined(_), _) => value,
            (_, Kind::Float) => {
                let span = value.span(ty);
                Value::from_span(span.and_then(|span| Precision::RELAXED.convert(span)))
            }
            (Value::Exact(bits), Kind::Signed) if i16::try_from(bits as i32).is_ok() => value,
            (Value::Exact(bits), Kind::Unsigned) if u16::try_from(bits).is_ok() => value,
            _ => Value::Unstable,
        })
    }

    /// The registers of an operand of arithmetic, at the instruction's precision.
    pub(super) fn numbers(&mut self, inst: Inst, index: usize) -> Fallible<Vec<Reg>> {
        let (regs, relaxed) = (self.regs(inst, index)?, self.cursor.relaxed);
        if regs.is_empty() || regs.len() > 16 {
            return Err(mismatch(inst));
        }
        Ok(regs.iter().map(|&reg| self.relax_if(relaxed, reg)).collect())
    }

    /// Applies `lower` to each component of the first `N` operands. A scalar serves every component.
    pub(super) fn components<const N: usize, T>(
        &mut self,
        inst: Inst,
        mut lower: impl FnMut(&mut Self, [Reg; N]) -> T,
    ) -> Fallible<Vec<T>> {
        let operands = self.number_lists(inst, N)?;
        let component = |index: usize| std::array::from_fn(|i| operands[i][index % operands[i].len()]);
        let count = operands.iter().map(Vec::len).max().unwrap_or(0);
        Ok((0..count).map(|index| lower(self, component(index))).collect())
    }

    pub(super) fn number_lists(&mut self, inst: Inst, count: usize) -> Fallible<Vec<Vec<Reg>>> {
        (2..2 + count).map(|index| self.numbers(inst, index)).collect()
    }

    /// Defines the result of an instruction that works on each component alone. `lower` is given the
    /// type of the result's components.
    pub(super) fn componentwise<const N: usize>(
        &mut self,
        inst: Inst,
        lower: &dyn Fn(&mut Self, Scalar, [Reg; N]) -> Reg,
    ) -> Fallible<bool> {
        let ty = self.result_scalar(inst)?;
        let regs = self.components(inst, |program, operands| lower(program, ty, operands))?;
        self.define(inst, &regs).map(|()| true)
    }

    /// The same, for a result that is a structure of two vectors.
    pub(super) fn componentwise_pair<const N: usize>(
        &mut self,
        inst: Inst,
        lower: impl Fn(&mut Self, [Reg; N]) -> (Reg, Reg),
    ) -> Fallible<bool> {
        let (first, second): (Vec<_>, Vec<_>) = self.components(inst, lower)?.into_iter().unzip();
        self.define(inst, &[first, second].concat()).map(|()| true)
    }

    pub(super) fn define_unstable(&mut self, inst: Inst) -> Fallible<bool> {
        let ty = self.result_type(inst)?;
        let scalars = self.held_in_registers(&ty)?.iter();
        let regs: Vec<_> = scalars.map(|&scalar| self.declare(scalar, Value::Unstable)).collect();
        self.define(inst, &regs).map(|()| true)
    }

    pub(super) fn result_scalar(&mut self, inst: Inst) -> Fallible<Scalar> {
        let first = self.result_type(inst)?.scalars.first().copied();
        first.ok_or_else(|| mismatch(inst))
    }
}

#[inline]
fn spans_of<const N: usize>(operands: [&Register; N], lane: usize, ty: Scalar) -> Option<[Span; N]> {
    let mut spans = [Span::default(); N];
    for (span, operand) in spans.iter_mut().zip(operands) {
        *span = operand.get(lane).span(ty)?;
    }
    Some(spans)
}
