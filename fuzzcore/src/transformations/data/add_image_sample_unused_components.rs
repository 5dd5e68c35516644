//! Gives a sampling instruction a longer coordinate that begins with the old one. Extra components are ignored.

use super::Substitution;
use crate::log::AddImageSampleUnusedComponents;
use crate::transformations::prelude::*;

impl Transformation for AddImageSampleUnusedComponents {
    type Plan = Substitution;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Substitution, Skip> {
        let site = Use { user: module.find(self.instruction_descriptor)?, index: 1 };
        require(module.op(site.user).is_image_sample(), "the instruction does not sample an image")?;
        let coordinate = module.used(site);
        require(module.lanes(module.type_of(coordinate)).1 != 4, "the coordinate has four components already")?;
        let (id, ty) = module.need_value(self.coordinate_with_unused_components_id)?;
        let construct = module.def_as(id, Op::CompositeConstruct).filter(|_| module.lanes(ty).1 > 1);
        let construct = construct.ok_or(Skip::WrongSort(id, "constructed vector"))?;
        require(module.operand(construct, 0) == coordinate, "the vector does not begin with the coordinate")?;
        notes.obey(module.is_available_at(id, site), Rule::UnavailableOperand)?;
        Ok(Substitution { site, id })
    }

    fn apply(plan: Substitution, editor: &mut Editor, _: &mut Facts) {
        plan.apply(editor);
    }
}
