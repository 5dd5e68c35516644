//! Kinds that rewrite a computation as an equal one.

mod swap_commutable_operands;

super::registry::pending! {
    AddNoContractionDecoration
    EquationInstruction
    ReplaceLinearAlgebraInstruction
    InvertComparisonOperator
    AddRelaxedDecoration
    MakeVectorOperationDynamic
    ReplaceAddSubMulWithCarryingExtended
    AddBitInstructionSynonym
    ExpandVectorReduction
}
