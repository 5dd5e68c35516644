//! Kinds that make synonyms and composites, and put one value in place of another.

super::registry::pending! {
    ReplaceBooleanConstantWithConstantBinary
    ReplaceConstantWithUniform
    ReplaceIdWithSynonym
    CompositeConstruct
    CompositeExtract
    VectorShuffle
    ComputeDataSynonymFactClosure
    AddImageSampleUnusedComponents
    RecordSynonymousConstants
    AddSynonym
    CompositeInsert
    AddOpphiSynonym
    ReplaceIrrelevantId
    WrapVectorSynonym
}
