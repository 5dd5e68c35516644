//! Infers that composites are synonyms when all their components are.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Synonyms;
use super::synonyms::Member;
use crate::ir::{Id, Module};

/// A composite's type, and the class of each of its components.
type Signature = (Id, SmallVec<[Member; 4]>);

impl Synonyms {
    /// Components in classes larger than `max_class_size` are not compared.
    pub fn close(&mut self, module: &Module, max_class_size: u32) {
        while std::mem::take(&mut self.merged_since_closure) {
            let mut first_with = FxHashMap::default();
            for member in (0..self.nodes.len() as u32).map(Member) {
                let Some(signature) = self.signature(module, member, max_class_size) else {
                    continue;
                };
                match first_with.entry(signature) {
                    Entry::Occupied(first) => self.merge(*first.get(), member),
                    Entry::Vacant(vacant) => _ = vacant.insert(member),
                }
            }
        }
    }

    fn signature(&self, module: &Module, member: Member, max_class_size: u32) -> Option<Signature> {
        let node = self.node(member);
        if node.components == 0 || module.component_count(node.ty) != Some(node.components) {
            return None;
        }
        module.def(node.object)?;
        let class = |index| {
            let class = self.class(*self.parts.get(&(member, index))?);
            (2..=max_class_size).contains(&self.node(class).size).then_some(class)
        };
        Some((node.ty, (0..node.components).map(class).collect::<Option<_>>()?))
    }
}
