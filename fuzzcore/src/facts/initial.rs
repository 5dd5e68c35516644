//! Takes in the facts of a facts file.

use std::sync::Arc;

use thiserror::Error;

use super::{Datum, Facts, UniformFact};
use crate::ir::{Id, Module, Op};
use crate::log::fact::Kind;
use crate::log::{DataDescriptor, Fact};

/// A fact that does not fit its module, with the reason.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("{0}")]
pub struct RefusedFact(pub(super) &'static str);

impl Facts {
    pub fn add_uniform(&mut self, module: &Module, fact: &UniformFact) -> Result<(), RefusedFact> {
        Arc::make_mut(&mut self.uniforms).add(module, fact)
    }

    pub fn add(&mut self, module: &Module, fact: &Fact) -> Result<(), RefusedFact> {
        let accepted = match fact.kind.as_ref().ok_or(RefusedFact("it is empty"))? {
            Kind::ConstantUniformFact(fact) => {
                let element = fact.uniform_buffer_element_descriptor.clone().unwrap_or_default();
                let (descriptor_set, binding, indices) = (element.descriptor_set, element.binding, element.index);
                return self.add_uniform(
                    module,
                    &UniformFact { descriptor_set, binding, indices, words: fact.constant_word.clone() },
                );
            }
            Kind::DataSynonymFact(fact) => match (&fact.data1, &fact.data2) {
                (Some(a), Some(b)) => self.add_synonym(module, datum(a), datum(b)),
                _ => false,
            },
            Kind::BlockIsDeadFact(fact) => self.mark_dead(module, Id(fact.block_id)),
            Kind::FunctionIsLivesafeFact(fact) => self.mark_livesafe(module, Id(fact.function_id)),
            Kind::PointeeValueIsIrrelevantFact(fact) => self.mark_irrelevant_pointee(module, Id(fact.pointer_id)),
            Kind::IdIsIrrelevant(fact) => self.mark_irrelevant(module, Id(fact.result_id)),
            Kind::IdEquationFact(fact) => {
                let operands: Vec<Id> = fact.rhs_id.iter().copied().map(Id).collect();
                Op::from_u32(fact.opcode).is_some_and(|op| self.add_equation(module, Id(fact.lhs_id), op, &operands))
            }
        };
        if accepted {
            Ok(())
        } else {
            Err(RefusedFact("an id in it is missing, of the wrong sort, or at odds with an earlier fact"))
        }
    }
}

fn datum(descriptor: &DataDescriptor) -> Datum<'_> {
    Datum::part(Id(descriptor.object), &descriptor.index)
}
