//! Replaces a use of a constant by a load of a uniform that is known to hold the same bits.

use super::obey_variable_operand;
use crate::facts::KnownUniform;
use crate::ir::Decoration;
use crate::log::ReplaceConstantWithUniform;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    site: Use,
    point: Inst,
    chain: Instruction,
    load: Instruction,
}

impl Transformation for ReplaceConstantWithUniform {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let (pointer, loaded) = (module.fresh(self.fresh_id_for_access_chain)?, module.fresh(self.fresh_id_for_load)?);
        let site = module.find_use(self.id_use_descriptor)?;
        let constant = module.used(site);
        let def = module.def_as(constant, Op::Constant).ok_or(Skip::WrongSort(constant, "scalar constant"))?;
        let uniform = self.uniform_descriptor.as_ref().and_then(|descriptor| facts.uniforms.get(descriptor));
        let uniform = uniform.or_skip("the value of the uniform is not known")?;
        let is_equal = uniform.ty == module.result_type(def) && uniform.words[..] == *module.words(def);
        require(is_equal, "the uniform has another type or value")?;
        require(module.op(site.user) != Op::Variable, "an initializer must be a constant")?;
        let pointer_type = module.find_last_pointer_type(StorageClass::Uniform, uniform.ty);
        let pointer_type = pointer_type.or_skip("the pointer type is not declared")?;
        let int = module.find_int_type(Int::I32).or_skip("the type of the indices is not declared")?;
        let mut path = operands![uniform.variable];
        for &index in &uniform.descriptor.index {
            path.push(module.find_any_constant(int, &[index]).or_skip("an index is not declared")?.0);
        }
        let block = module.block_of_use(site).ok_or(Skip::NoSuchInstruction)?;
        let point = if module.op(site.user) == Op::Phi { module.end_of(block) } else { site.user };

        notes.obey(pointer != loaded, Rule::Malformed)?;
        obey_variable_operand(module, site, notes)?;
        notes.obey(module.is_insertable_before(point), Rule::ForbiddenPosition)?;
        notes.obey(module.is_never_written(uniform.variable), Rule::DataRace)?;
        notes.obey(is_loaded_exactly(module, uniform), Rule::InexactFloat)?;
        notes.obey(module.may_use_in(uniform.variable, module.owner(block)), Rule::Interface)?;
        notes.obey(!module.is_under_memory_promise(block), Rule::StalePromise)?;
        let chain = Instruction::value(Op::AccessChain, pointer_type, pointer, path);
        Ok(Plan { site, point, chain, load: Instruction::value(Op::Load, uniform.ty, loaded, operands![pointer]) })
    }

    fn apply(Plan { site, point, chain, load }: Plan, editor: &mut Editor, _: &mut Facts) {
        let loaded = load.result;
        editor.insert_before(point, chain);
        editor.insert_before(point, load);
        editor.set_operand(site.user, site.index, loaded);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id_for_access_chain, self.fresh_id_for_load])
    }
}

/// A driver may load a `RelaxedPrecision` member with 16 bits, so the value has to fit those.
pub(crate) fn is_loaded_exactly(module: &Module, uniform: &KnownUniform) -> bool {
    const SPARE_FRACTION_BITS: u32 = 13;
    let fits_16_bits = match (module.shape(uniform.ty), &uniform.words[..]) {
        (_, [0]) => true,
        (Type::Int(int), &[word]) if int.is_signed() => i16::try_from(word.cast_signed()).is_ok(),
        (Type::Int(_), &[word]) => u16::try_from(word).is_ok(),
        (_, &[word]) => {
            word.trailing_zeros() >= SPARE_FRACTION_BITS
                && (1.0 / 8192.0..16384.0).contains(&f32::from_bits(word).abs())
        }
        _ => false,
    };
    let is_relaxed = |id| module.has_decoration(id, Decoration::RelaxedPrecision);
    let step = |ty, &index| module.component_type(ty, index).filter(|_| !is_relaxed(ty));
    let block = module.pointee(uniform.variable);
    fits_16_bits || (!is_relaxed(uniform.variable) && uniform.descriptor.index.iter().try_fold(block, step).is_some())
}
