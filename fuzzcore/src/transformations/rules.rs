//! The soundness rules: ways in which an entry can meet spirv-fuzz's precondition and still do harm.

use std::fmt;

macro_rules! rules {
    ($($rule:ident: $harm:literal,)*) => {
        /// A soundness rule, named for what breaking it does. Each is checked beside the kinds that can break it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Rule {
            $(#[doc = $harm] $rule,)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$rule),*];
        }

        impl fmt::Display for Rule {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(match self {
                    $(Rule::$rule => $harm,)*
                })
            }
        }
    };
}

rules! {
    Divergence: "may put a barrier, derivative or subgroup operation under divergent control flow",
    UndefinedValue: "lets an undefined value into live code",
    ConvergentLivesafe: "calls a function livesafe that has a barrier, derivative or subgroup operation",
    EffectfulLivesafe: "calls a function livesafe that can end the invocation or write relevant memory",
    UnsafeOutlining: "calls from live code a part of a livesafe function that is not livesafe by its own content",
    StaleFact: "makes a recorded fact untrue",
    OtherInputs: "relies on what the shader does on certain inputs, which are not known to be the present ones",
    Aliasing: "gives a function two ways to reach one variable",
    InitializerInLoop: "inlines an initialized variable into a loop, where it is initialized only once",

    Speculation: "runs an operation without the guard that made it safe",
    OutOfBounds: "accesses memory through a pointer that may be out of bounds",
    BrokenClamp: "lets an index or operand escape its clamp",
    SplitIrrelevant: "gives uses that must agree an irrelevant id each, which can then be replaced one by one",
    UnclampedRuntimeArray: "indexes a runtime array in a livesafe function",
    UndefinedArithmetic: "has unguarded arithmetic in a livesafe function",
    InBoundsPromise: "promises that an access chain is in bounds without proof",
    StalePromise: "adds a memory access where a function or loop control rules it out",

    LateRead: "reads memory after something that may have written it",
    SharedMutation: "changes memory that other invocations can see",
    DataRace: "adds an access that may race with other invocations",
    MemoryOperands: "drops memory operands, or repeats a volatile or coherent access",
    OrderedAccess: "reorders an atomic or volatile access",

    InexactFloat: "treats as equal two floats that may differ",
    NoContraction: "rewrites arithmetic that is decorated NoContraction",
    LostDecoration: "loses a decoration, or moves it to another operation",

    ConstantOperand: "puts a value where a constant is required",
    BadAtomic: "adds an atomic that Vulkan does not allow",
    ExplicitLayout: "uses a type with an explicit layout where none is allowed",
    ExecutionModel: "uses something that the entry point's execution model lacks",
    Interface: "uses a global that the entry point does not list or bind",
    Unloadable: "loads or copies something that cannot be loaded",
    OpaquePhi: "puts an image or sampler in a phi or select",
    PointerPhi: "puts a pointer in a phi or select without the capability for it",
    OpaqueSubstitute: "substitutes an image or sampler",
    ForbiddenPosition: "inserts an instruction where none may be",
    UnavailableOperand: "uses an operand that is not available there, or has the wrong value",
    ContinueTargetAsMerge: "makes a continue target the merge block of a selection",
    MisplacedInlining: "inlines blocks ahead of their dominator, or a return from inside a construct",
    BrokenDominance: "adds an edge that bypasses a definition",
    ExitFromHeader: "ends a header with something other than a branch",
    UnreachableBackEdge: "gives a preheader to a loop whose back edge is unreachable",
    EqualTargets: "branches conditionally to one block twice, which this module may not",
    Width: "uses a width that the instruction or the module's capabilities do not allow",
    Malformed: "adds a malformed declaration, mask or instruction",
    BrokenStructure: "breaks a rule of structured control flow",

    StaleAnalysis: "is replayed differently by spirv-fuzz, whose analyses are out of date there",
    NamedId: "rewrites an id with a debug name, on which spirv-fuzz crashes",
    UnreachableMerge: "merges returns through a loop whose merge block is unreachable",
}

/// A set of rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules(u64);

impl Rules {
    pub const NONE: Rules = Rules(0);
    pub const ALL: Rules = Rules(u64::MAX);

    pub fn contains(self, rule: Rule) -> bool {
        self.0 & 1 << rule as u32 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Rule> {
        let candidates = if self == Rules::NONE { &[] } else { Rule::ALL };
        candidates.iter().copied().filter(move |&rule| self.contains(rule))
    }

    pub(crate) fn insert(&mut self, rule: Rule) {
        self.0 |= 1 << rule as u32;
    }
}

const _: () = assert!(Rule::ALL.len() <= u64::BITS as usize);
