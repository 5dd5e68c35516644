//! A plain listing of a module, with every literal as a number, for messages and tests.

use std::fmt::{self, Display};

use super::{Id, Inst, Module, Op, Slot};

impl Module {
    pub(crate) fn show(&self, inst: Inst) -> impl Display {
        fmt::from_fn(move |f| {
            if self.result(inst).is_some() {
                write!(f, "{} = ", self.result(inst))?;
            }
            match self.op(inst) {
                Op::Nop if self.is_unknown(inst) => write!(f, "Op{}", self.opcode(inst))?,
                op => write!(f, "Op{op:?}")?,
            }
            if self.result_type(inst).is_some() {
                write!(f, " {}", self.result_type(inst))?;
            }
            self.words(inst).iter().zip(self.slots(inst)).try_for_each(|(&word, slot)| match slot {
                Slot::Id => write!(f, " {}", Id(word)),
                Slot::Literal | Slot::Continuation => write!(f, " {word}"),
            })
        })
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut outcome = Ok(());
        self.for_each_instruction(|inst| outcome = outcome.and_then(|()| writeln!(f, "{}", self.show(inst))));
        outcome
    }
}
