//! Finds operands by drawing values of the wanted type and testing dominance, never by listing what is available.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Generator;
use crate::analysis::Type;
use crate::ir::{Func, Id, Inst, Module, Op};

const DRAWS: usize = 12;
/// How far back in the block to look when every draw has missed.
const NEIGHBOURS: usize = 12;
const PERCENT_LOCAL: u32 = 75;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Want {
    /// A value of exactly this type.
    Type(Id),
    Pointer,
    /// A vector, matrix, sized array or struct.
    Composite,
    /// Anything but a pointer.
    Data,
}

/// The values of each function, and the global ones. Some may have been removed since they were entered.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pools {
    pools: FxHashMap<(Option<Func>, Want), SmallVec<[Inst; 4]>>,
    seen: usize,
}

impl Pools {
    /// Enters the instructions that have been created since the last call.
    pub fn catch_up(&mut self, module: &Module) {
        for index in self.seen..module.instructions_ever() {
            let inst = module.nth_instruction(index);
            for want in wants_met_by(module, inst) {
                self.pools.entry((module.function_of(inst), want)).or_default().push(inst);
            }
        }
        self.seen = module.instructions_ever();
    }

    fn get(&self, scope: Option<Func>, want: Want) -> &[Inst] {
        self.pools.get(&(scope, want)).map_or(&[], |pool| pool)
    }
}

fn wants_met_by(module: &Module, inst: Inst) -> SmallVec<[Want; 3]> {
    let ty = module.result_type(inst);
    let wants: &[Want] = match module.shape(ty) {
        Type::Missing | Type::Void => &[],
        _ if module.op(inst) == Op::Function => &[],
        Type::Pointer(_) => &[Want::Type(ty), Want::Pointer],
        Type::Vector { .. } | Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. } => {
            &[Want::Type(ty), Want::Data, Want::Composite]
        }
        _ => &[Want::Type(ty), Want::Data],
    };
    SmallVec::from_slice(wants)
}

impl Generator<'_> {
    /// A random value that is available before `point` and that `accepts`. It may miss one that exists.
    pub fn draw(&self, want: Want, point: Inst, accepts: impl Fn(Id) -> bool) -> Option<Id> {
        let module = self.module();
        let (local, global) = (self.pools.get(Some(module.function_of(point)?), want), self.pools.get(None, want));
        let drawn = (0..DRAWS.min(2 * (local.len() + global.len()))).filter_map(|_| {
            let is_local = global.is_empty() || (!local.is_empty() && self.random.chance(PERCENT_LOCAL));
            self.random.pick(if is_local { local } else { global })
        });
        let neighbours = module.preceding(point).take(if local.is_empty() { 0 } else { NEIGHBOURS });
        let is_usable = |&inst: &Inst| {
            let id = module.result(inst);
            module.def(id) == Some(inst)
                && module.is_available_before(id, point)
                && wants_met_by(module, inst).contains(&want)
                && accepts(id)
        };
        drawn.chain(neighbours).find(is_usable).map(|inst| module.result(inst))
    }

    /// A random small type of which new variables and constants are valid anywhere.
    pub fn draw_small_type(&self) -> Option<Id> {
        let module = self.module();
        let candidates = self.random.scattered(module.instructions_ever()).map(|index| module.nth_instruction(index));
        let type_at = |inst| {
            if module.op(inst).is_type() { module.result(inst) } else { module.result_type(inst) }
        };
        // Declarations are preferred, or the commonest scalar types would crowd out the rest.
        let mut types =
            candidates.take(256).filter(|&inst| module.is_global(inst) || self.random.chance(10)).map(type_at);
        types.find(|&ty| module.summary(ty).is_small())
    }
}
