//! Kinds that add, remove or rearrange blocks and edges.

mod add_dead_block;
mod split_block;

super::registry::pending! {
    MoveBlockDown
    AddDeadBreak
    AddDeadContinue
    SetSelectionControl
    SetLoopControl
    MergeBlocks
    AdjustBranchWeights
    SwapConditionalBranchOperands
    PermutePhiOperands
    AddLoopPreheader
    PropagateInstructionUp
    ReplaceOpphiIdFromDeadPredecessor
    ReplaceOpselectWithConditionalBranch
    DuplicateRegionWithSelection
    FlattenConditionalBranch
    AddLoopToCreateIntConstantSynonym
    WrapRegionInSelection
    PropagateInstructionDown
    ReplaceBranchFromDeadBlockWithExit
}
