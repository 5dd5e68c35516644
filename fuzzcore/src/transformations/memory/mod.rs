//! Kinds that add or rewrite variables and memory accesses.

super::registry::pending! {
    SetMemoryOperandsMask
    AddGlobalVariable
    AddLocalVariable
    Load
    Store
    AccessChain
    ToggleAccessChainInstruction
    PushIdThroughVariable
    AddCopyMemory
    ReplaceCopyObjectWithStoreLoad
    ReplaceCopyMemoryWithLoadStore
    ReplaceLoadStoreWithCopyMemory
    MoveInstructionDown
    MutatePointer
    SwapFunctionVariables
}
