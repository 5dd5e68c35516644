//! The edits that a reduction tries, and their order.

use super::Risk;
use super::workpiece::Workpiece;
use crate::ir::{Inst, Op, OpClass, Section};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Edit {
    /// Names, source text and other debug information go.
    Strip,
    /// An instruction or a declaration that nothing needs goes.
    Sweep,
    /// An instruction with an effect goes, with all that only it needed.
    Discard,
    /// The same, but its operands stay. A compiler may trip over code that it would drop.
    DiscardAlone,
    /// A header branches straight to its merge block.
    Bypass,
    /// The same, but its condition stays.
    BypassAlone,
    /// A branch always takes its target of this number.
    Take(usize),
    /// A switch loses its case of this number.
    DropCase(usize),
    /// A loop ends where it would have gone round.
    Unloop,
    /// A block that ends its invocation, or returns early, goes on to the end of its construct or function.
    GoOn,
    Inline,
    /// A block joins the one before it.
    Join,
    /// A value becomes this constant.
    Constant(u64),
    /// A value becomes the one of this number among those of its type that it is computed from.
    Forward(usize),
    /// The operand of this number becomes zero.
    Pin(usize),
    /// An operation becomes its plain form of this number.
    Plain(usize),
    /// An operation gets operands of the signedness that it reads.
    AlignSigns,
    /// A rare operation becomes this constant, behind a test that a compiler cannot decide.
    Obscure(u64),
    /// A value is computed before the construct that it is in.
    Hoist,
    DropParameter,
    /// A structure loses its member of this number, among those that nothing names.
    DropMember(usize),
    /// A decoration, control mask, memory operand or promise to stay in bounds goes.
    DropHint,
    /// A capability or extension goes.
    Undeclare,
}

impl Edit {
    pub const ROUGH: &[Edit] = &[Edit::Strip, Edit::Sweep, Edit::Discard, Edit::Bypass, Edit::Take(0), Edit::Take(1)];

    #[rustfmt::skip]
    pub const WITHIN_FUNCTION: &[Edit] = &[
        Edit::Bypass, Edit::Discard, Edit::Sweep, Edit::Constant(0), Edit::Take(0), Edit::Take(1), Edit::Unloop,
        Edit::Forward(0), Edit::DiscardAlone, Edit::BypassAlone, Edit::Hoist, Edit::Join,
    ];

    #[rustfmt::skip]
    pub const COARSE: &[Edit] = &[
        Edit::Strip, Edit::Sweep, Edit::Discard, Edit::Bypass, Edit::Take(0), Edit::Take(1), Edit::Unloop,
        Edit::Constant(0), Edit::Forward(0), Edit::Inline, Edit::Join,
    ];

    #[rustfmt::skip]
    pub const FINE: &[Edit] = &[
        Edit::Constant(1), Edit::Forward(1), Edit::Forward(0), Edit::Forward(2), Edit::Constant(0), Edit::Discard,
        Edit::DiscardAlone, Edit::Sweep, Edit::Hoist, Edit::Bypass, Edit::Take(0), Edit::Take(1), Edit::Take(2),
        Edit::DropCase(0), Edit::DropCase(1), Edit::DropCase(2), Edit::Unloop, Edit::GoOn, Edit::Inline,
        Edit::DropParameter, Edit::Join, Edit::Plain(0), Edit::Plain(1), Edit::Plain(2), Edit::Pin(0), Edit::Pin(1),
        Edit::Pin(2), Edit::Obscure(0), Edit::Obscure(1), Edit::AlignSigns, Edit::BypassAlone, Edit::DropHint,
        Edit::Undeclare,
    ];

    /// These leave gaps in a buffer, which some compilers get wrong. Any edit after them could slip to that bug.
    pub const LAST: &[Edit] = &[Edit::DropMember(0), Edit::DropMember(1), Edit::Undeclare];

    /// At how many sites to try the edit first.
    pub fn first_count(self) -> usize {
        match self {
            Edit::Strip | Edit::Sweep | Edit::Join | Edit::DropHint | Edit::AlignSigns => usize::MAX,
            Edit::DropParameter | Edit::DropMember(_) => usize::MAX,
            Edit::Discard | Edit::Plain(0) | Edit::Hoist => 8,
            _ => 1,
        }
    }

    /// Whether the edit has few sites, at which other edits often clear the way.
    pub fn is_soon_worth_retrying(self) -> bool {
        matches!(self, Edit::Bypass | Edit::Take(_) | Edit::Unloop | Edit::Inline)
    }

    pub fn risk(self) -> Risk {
        match self {
            Edit::Sweep | Edit::Discard | Edit::DiscardAlone | Edit::DropParameter | Edit::Hoist => Risk::Slight,
            Edit::Constant(_) | Edit::Forward(_) | Edit::Pin(_) | Edit::Plain(_) => Risk::Slight,
            _ => Risk::MayBeInvalid,
        }
    }

    /// Where the edit may apply. Outer constructs come before inner ones, and uses before their definitions.
    pub fn sites(self, piece: &Workpiece) -> Vec<Inst> {
        let module = &piece.module;
        let code = piece.functions().flat_map(|func| module.code(func));
        let terminators = code.clone().filter(|&inst| module.op(inst).is_terminator());
        match self {
            Edit::Strip => module.entry_points().take(1).collect(),
            Edit::Undeclare => module.section(Section::Preamble).collect(),
            Edit::Bypass
            | Edit::BypassAlone
            | Edit::Take(_)
            | Edit::DropCase(_)
            | Edit::Unloop
            | Edit::GoOn
            | Edit::Join => terminators.collect(),
            Edit::DropParameter => piece.functions().flat_map(|func| module.parameters(func)).collect(),
            Edit::DropHint => {
                let definitions = piece.functions().map(|func| module.function_def(func));
                module.section(Section::Annotations).chain(definitions).chain(code).collect()
            }
            Edit::DropMember(_) => module.section(Section::Globals).collect(),
            Edit::Hoist => code.collect(),
            Edit::Sweep => piece.spare(),
            _ => {
                let is_variable = |&inst: &Inst| module.op(inst) == Op::Variable;
                let parameters = piece.functions().flat_map(|func| module.parameters(func));
                let mut sites: Vec<Inst> = piece.unusual_constants().collect();
                sites.extend(parameters.chain(code).filter(|inst| !is_variable(inst)));
                sites.reverse();
                sites
            }
        }
    }

    /// `None` if the edit does not apply there, and has changed nothing.
    pub fn apply(self, piece: &mut Workpiece, inst: Inst) -> Option<()> {
        if !piece.holds(inst) {
            return None;
        }
        match self {
            Edit::Strip => piece.strip(),
            Edit::Sweep => piece.give_up(inst),
            Edit::Discard => piece.discard(inst),
            Edit::DiscardAlone => piece.discard_alone(inst),
            Edit::Bypass => piece.bypass(inst),
            Edit::BypassAlone => piece.bypass_alone(inst),
            Edit::Take(target) => piece.take(inst, target),
            Edit::DropCase(case) => piece.drop_case(inst, case),
            Edit::Unloop => piece.unloop(inst),
            Edit::GoOn => piece.go_on(inst),
            Edit::Inline => piece.inline(inst),
            Edit::Join => piece.join(inst),
            Edit::Constant(value) => piece.make_constant(inst, value),
            Edit::Forward(source) => piece.forward(inst, source),
            Edit::Pin(operand) => piece.pin(inst, operand),
            Edit::Plain(form) => piece.make_plain(inst, form),
            Edit::AlignSigns => piece.align_signs(inst),
            Edit::Obscure(value) => piece.obscure(inst, value),
            Edit::DropParameter => piece.drop_parameter(inst),
            Edit::Hoist => piece.hoist(inst),
            Edit::DropMember(member) => piece.drop_member(inst, member),
            Edit::DropHint => piece.drop_hint(inst),
            Edit::Undeclare => piece.undeclare(inst),
        }
    }
}
