//! Vector and matrix operations, as the formulas from which Vulkan says they inherit their precision.

use spirv::{GlslStd450Op as Glsl, Op};

use super::{Program, mismatch};
use crate::failure::Fallible;
use crate::module::Inst;
use crate::register::Reg;
use crate::value::{Scalar, Value};

/// A list of columns. A vector is one column.
type Matrix = Vec<Vec<Reg>>;

fn transposed(matrix: &Matrix) -> Matrix {
    let row = |row| matrix.iter().map(|column| column[row]).collect();
    (0..matrix[0].len()).map(row).collect()
}

fn without<T: Clone>(items: &[T], index: usize) -> Vec<T> {
    [&items[..index], &items[index + 1..]].concat()
}

impl Program<'_> {
    fn matrix(&mut self, inst: Inst, index: usize) -> Fallible<Matrix> {
        let rows = self.data(inst.word(index)?)?.ty.rows();
        let numbers = self.numbers(inst, index)?;
        Ok(numbers.chunks(rows).map(<[Reg]>::to_vec).collect())
    }

    fn zip(&mut self, a: &[Reg], b: &[Reg], lower: fn(&mut Self, Reg, Reg) -> Reg) -> Vec<Reg> {
        let pairs = a.iter().zip(b.iter().cycle());
        pairs.map(|(&a, &b)| lower(self, a, b)).collect()
    }

    fn dot(&mut self, a: &[Reg], b: &[Reg]) -> Reg {
        let terms = self.zip(a, b, Self::mul);
        terms[1..].iter().fold(terms[0], |sum, &term| self.add(sum, term))
    }

    fn product(&mut self, left: &Matrix, right: &Matrix) -> Vec<Reg> {
        let rows = transposed(left);
        let pairs = right.iter().flat_map(|column| rows.iter().map(move |row| (row, column)));
        pairs.map(|(row, column)| self.dot(row, column)).collect()
    }

    fn length(&mut self, x: &[Reg]) -> Reg {
        let square = self.dot(x, x);
        self.sqrt(square)
    }

    fn cofactor(&mut self, matrix: &Matrix, column: usize, row: usize) -> Reg {
        let minor = without(matrix, column).into_iter();
        let minor = self.determinant(&minor.map(|column| without(&column, row)).collect());
        if (column + row).is_multiple_of(2) { minor } else { self.negate(minor) }
    }

    fn determinant(&mut self, matrix: &Matrix) -> Reg {
        if matrix.len() == 1 {
            return matrix[0][0];
        }
        let cofactors: Vec<_> = (0..matrix.len()).map(|row| self.cofactor(matrix, 0, row)).collect();
        self.dot(&matrix[0], &cofactors)
    }

    /// Vulkan sets no precision for determinants and inverses. They are worked out in doubles, and
    /// have a bound only for a 2 by 2 determinant, which has one sensible formula.
    fn unbounded(&mut self, op: Glsl, inst: Inst) -> Fallible<Vec<Reg>> {
        let (matrix, ty) = (self.matrix(inst, 2)?, self.result_scalar(inst)?);
        let size = matrix.len();
        if size < 2 || matrix[0].len() != size {
            return Err(mismatch(inst));
        }
        if op == Glsl::Determinant && size == 2 {
            return Ok(vec![self.determinant(&matrix)]);
        }
        let mut double = |column: &Vec<Reg>| column.iter().map(|&x| self.convert(Scalar::F64, x)).collect();
        let matrix: Matrix = matrix.iter().map(&mut double).collect();
        let determinant = self.determinant(&matrix);
        let mut results = vec![determinant];
        if op == Glsl::MatrixInverse {
            let cofactor = |index| self.cofactor(&matrix, index % size, index / size);
            let adjugate: Vec<_> = (0..size * size).map(cofactor).collect();
            results = self.zip(&adjugate, &[determinant], Self::div);
        }
        let narrow = |x| match self.is_bounding() {
            true => self.lanewise(ty, [x], |operands| Value::doubt(&operands)),
            false => self.convert(ty, x),
        };
        Ok(results.into_iter().map(narrow).collect())
    }

    pub(super) fn geometry_instruction(&mut self, op: Op, inst: Inst) -> Fallible<bool> {
        use Op::*;
        let (transpose_left, transpose_right) = match op {
            Transpose => {
                let regs = transposed(&self.matrix(inst, 2)?).concat();
                return self.define(inst, &regs).map(|()| true);
            }
            Dot | VectorTimesMatrix => (true, false),
            OuterProduct => (false, true),
            MatrixTimesVector | MatrixTimesMatrix => (false, false),
            _ => return Ok(false),
        };
        let turn = |matrix, transpose| if transpose { transposed(&matrix) } else { matrix };
        let left = turn(self.matrix(inst, 2)?, transpose_left);
        let right = turn(self.matrix(inst, 3)?, transpose_right);
        let regs = self.product(&left, &right);
        self.define(inst, &regs).map(|()| true)
    }

    pub(super) fn geometry_function(&mut self, op: Glsl, inst: Inst) -> Fallible<bool> {
        use Glsl::*;
        let count = match op {
            Determinant | MatrixInverse => {
                let regs = self.unbounded(op, inst)?;
                return self.define(inst, &regs).map(|()| true);
            }
            Length | Normalize => 1,
            Distance | Cross | Reflect => 2,
            FaceForward | Refract => 3,
            _ => return Ok(false),
        };
        let regs = match (op, &self.number_lists(inst, count)?[..]) {
            (Length, [x]) => vec![self.length(x)],
            (Distance, [x, y]) => {
                let difference = self.zip(x, y, Self::sub);
                vec![self.length(&difference)]
            }
            (Normalize, [x]) => {
                // This formula's bound is the wider, and covers `x * inversesqrt(dot(x, x))`.
                let length = self.length(x);
                self.zip(x, &[length], Self::div)
            }
            (Cross, [x, y]) if x.len() == 3 && y.len() == 3 => {
                let ahead = self.zip(&[x[1], x[2], x[0]], &[y[2], y[0], y[1]], Self::mul);
                let behind = self.zip(&[y[1], y[2], y[0]], &[x[2], x[0], x[1]], Self::mul);
                self.zip(&ahead, &behind, Self::sub)
            }
            (Reflect, [incident, normal]) => {
                let along = self.dot(normal, incident);
                let twice = self.add(along, along);
                let offset = self.zip(normal, &[twice], Self::mul);
                self.zip(incident, &offset, Self::sub)
            }
            (FaceForward, [normal, incident, reference]) => {
                let along = self.dot(reference, incident);
                let facing = self.is_negative(along);
                let face = |&n: &Reg| {
                    let flipped = self.negate(n);
                    self.select(facing, n, flipped)
                };
                normal.iter().map(face).collect()
            }
            (Refract, [incident, normal, eta]) => self.refract(incident, normal, eta[0]),
            _ => return Err(mismatch(inst)),
        };
        self.define(inst, &regs).map(|()| true)
    }

    fn refract(&mut self, incident: &[Reg], normal: &[Reg], eta: Reg) -> Vec<Reg> {
        let ty = self.type_of(incident[0]);
        let eta = if self.type_of(eta) == ty { eta } else { self.convert(ty, eta) };
        let (zero, one) = (self.constant(ty, 0), self.float_constant(ty, 1.0));
        let cosine = self.dot(normal, incident);
        let (cosine_squared, eta_squared) = (self.mul(cosine, cosine), self.mul(eta, eta));
        let sine_squared = self.sub(one, cosine_squared);
        let bent = self.mul(eta_squared, sine_squared);
        let k = self.sub(one, bent);
        let (root, along) = (self.sqrt(k), self.mul(eta, cosine));
        let amount = self.add(along, root);
        let (through, back) = (self.zip(incident, &[eta], Self::mul), self.zip(normal, &[amount], Self::mul));
        let (refracted, reflects) = (self.zip(&through, &back, Self::sub), self.is_negative(k));
        refracted.into_iter().map(|x| self.select(reflects, zero, x)).collect()
    }
}
