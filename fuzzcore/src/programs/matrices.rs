//! Writes operations on matrices.

use super::composer::{Composer, Value};
use super::types::Ty;
use crate::ir::Op;

impl Composer {
    pub fn matrix(&mut self, ty: Ty, levels: u32) -> Value {
        let Ty::Matrix { scalar, columns, rows } = ty else { return self.composite(ty, levels) };
        let op = self.favourite([
            Op::Transpose,
            Op::OuterProduct,
            Op::MatrixTimesScalar,
            Op::MatrixTimesMatrix,
            Op::CompositeConstruct,
        ]);
        let (types, terms) = match op {
            Op::Transpose => {
                let turned = self.expression(Ty::Matrix { scalar, columns: rows, rows: columns }, levels);
                return self.op(op, ty, &[turned]);
            }
            Op::OuterProduct => ([scalar.lanes(rows), scalar.lanes(columns)], 1),
            Op::MatrixTimesScalar => ([ty, scalar.lanes(1)], 1),
            Op::MatrixTimesMatrix => {
                let inner = self.random.one_of([columns, rows]);
                ([Ty::Matrix { scalar, columns: inner, rows }, Ty::Matrix { scalar, columns, rows: inner }], inner)
            }
            _ => return self.composite(ty, levels),
        };
        let operands = self.pair(types, levels / 2);
        self.exact(op, ty, operands, |[a, b]| a.times(b).summed(terms))
    }

    /// The product of a vector and a matrix, in either order.
    pub fn transformed(&mut self, ty: Ty, levels: u32) -> Value {
        let (scalar, count, inner) = (ty.scalar(), ty.count(), self.between(2, 4));
        let (op, types) = match self.random.coin() {
            true => (Op::MatrixTimesVector, [Ty::Matrix { scalar, columns: inner, rows: count }, scalar.lanes(inner)]),
            false => (Op::VectorTimesMatrix, [scalar.lanes(inner), Ty::Matrix { scalar, columns: count, rows: inner }]),
        };
        let operands = self.pair(types, levels / 2);
        self.exact(op, ty, operands, |[a, b]| a.times(b).summed(inner))
    }
}
