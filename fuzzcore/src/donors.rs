//! The modules whose functions a variant may borrow.

use crate::ir::Module;

/// Build this once and share it among all variants.
#[derive(Clone, Debug, Default)]
pub struct Donors {
    pub(crate) modules: Vec<Module>,
}

impl Donors {
    pub fn new(modules: Vec<Module>) -> Donors {
        Donors { modules }
    }
}
