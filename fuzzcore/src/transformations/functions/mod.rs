//! Kinds that add, call, split or join functions, or change their signatures.

super::registry::pending! {
    SetFunctionControl
    OutlineFunction
    AddFunction
    FunctionCall
    PermuteFunctionParameters
    AddSpecConstantOp
    AddParameter
    ReplaceParameterWithGlobal
    ReplaceParamsWithStruct
    InlineFunction
    AddEarlyTerminatorWrapper
    WrapEarlyTerminatorInFunction
    MergeFunctionReturns
    SwapTwoFunctions
}
