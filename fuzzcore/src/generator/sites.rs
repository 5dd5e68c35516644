//! Samples the places where a pass works, at a cost that does not grow with the module.
//!
//! Each method takes matching sites at the pass's rate, in random order, until the run's quota is met. An earlier
//! entry of the same run may have removed a site by the time that its turn comes.

use super::Generator;
use crate::ir::{Block, Func, Inst, Module, Op, Use};
use crate::passes::Reach;

/// How many candidates one run of a pass looks at, at most.
const MAX_CANDIDATES: usize = 4096;
/// Drivers drop a function that nothing calls, so work there pays only if a call is added later.
const PERCENT_IN_UNCALLED_FUNCTIONS: u32 = 10;

impl Generator<'_> {
    /// Instructions in blocks, other than labels.
    pub fn instructions(&self, matches: impl Fn(&Module, Inst) -> bool) -> Vec<Inst> {
        let module = self.module();
        self.sample(module.instructions_ever(), |index| {
            let inst = module.nth_instruction(index);
            let block = module.block_of(inst).filter(|_| module.op(inst) != Op::Label && !module.is_unknown(inst))?;
            matches(module, inst).then_some((inst, module.owner(block)))
        })
    }

    /// Instructions in reachable blocks before which another can be inserted.
    pub fn points(&self) -> Vec<Inst> {
        self.points_where(|_, _| true)
    }

    pub fn points_where(&self, matches: impl Fn(&Module, Inst) -> bool) -> Vec<Inst> {
        self.instructions(|module, inst| {
            matches(module, inst)
                && module.is_insertable_before(inst)
                && module.block_of(inst).is_some_and(|block| module.is_reachable(block))
        })
    }

    /// Id operands of instructions in blocks, at most one of each instruction. Debug information is left alone.
    pub fn uses(&self, matches: impl Fn(&Module, Use) -> bool) -> Vec<Use> {
        let module = self.module();
        self.sample(module.instructions_ever(), |index| {
            let user = module.nth_instruction(index);
            let block = module.block_of(user).filter(|_| !module.is_unknown(user) && !module.is_debug_info(user))?;
            let sites =
                module.id_operands(user).map(|(index, _)| Use { user, index }).filter(|&site| matches(module, site));
            let (_, site) = sites
                .enumerate()
                .reduce(|kept, (seen, site)| if self.random.below(seen + 1) == 0 { (seen, site) } else { kept })?;
            Some((site, module.owner(block)))
        })
    }

    pub fn blocks(&self, matches: impl Fn(&Module, Block) -> bool) -> Vec<Block> {
        let module = self.module();
        self.sample(module.all_blocks_ever(), |index| {
            module.nth_block(index).filter(|&block| matches(module, block)).map(|block| (block, module.owner(block)))
        })
    }

    pub fn functions(&self, matches: impl Fn(&Module, Func) -> bool) -> Vec<Func> {
        let module = self.module();
        self.sample(module.function_count(), |index| {
            Some(module.nth_function(index)).filter(|&func| matches(module, func)).map(|func| (func, func))
        })
    }

    /// Whether the running pass may change a function.
    pub fn may_edit(&self, func: Func) -> bool {
        self.reach == Reach::Adds || self.module().census(func).unknown == 0
    }

    fn sample<T>(&self, count: usize, site_at: impl Fn(usize) -> Option<(T, Func)>) -> Vec<T> {
        let is_wanted = |func| {
            self.fires()
                && self.may_edit(func)
                && (!self.module().entry_points_reaching(func).is_empty()
                    || self.random.chance(PERCENT_IN_UNCALLED_FUNCTIONS))
        };
        let candidates = self.random.scattered(count).take(MAX_CANDIDATES).filter_map(site_at);
        let mut sites = Vec::with_capacity(self.quota);
        sites.extend(candidates.filter(|&(_, func)| is_wanted(func)).map(|(site, _)| site).take(self.quota));
        sites
    }
}
