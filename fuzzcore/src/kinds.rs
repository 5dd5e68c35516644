//! Chooses the kinds of transformation that variants use.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use thiserror::Error;

use crate::log::Entry;

/// The numbers below it are spirv-fuzz's.
pub(crate) const FIRST_OWN_KIND: u32 = 1000;

/// Which kinds of transformation to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kinds {
    /// Only spirv-fuzz's 88, so that it can replay the log.
    Classic,
    #[default]
    All,
}

/// Narrows [`Kinds`] by name. The default leaves nothing out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KindFilter {
    /// Unless it is empty, only these kinds are used, with those that declare, split blocks and apply synonyms.
    pub include: BTreeSet<KindName>,
    /// These kinds are never used.
    pub exclude: BTreeSet<KindName>,
}

impl KindFilter {
    /// Whether it asks for any of spirv-fuzz's kinds, and for any of isomer's own.
    pub(crate) fn leaves_classic_and_own(&self) -> [bool; 2] {
        [false, true].map(|own| {
            let mut names = Entry::KINDS.iter().filter(|&&(number, _)| (number >= FIRST_OWN_KIND) == own);
            names.any(|&(_, name)| {
                self.allows(name) && (self.include.is_empty() || self.include.contains(&KindName(name)))
            })
        })
    }

    pub(crate) fn allows(&self, kind: &'static str) -> bool {
        let prepares = || {
            ["add_type_", "add_constant_"].iter().any(|prefix| kind.starts_with(prefix))
                || ["add_global_undef", "split_block", "replace_id_with_synonym"].contains(&kind)
        };
        !self.exclude.contains(&KindName(kind))
            && (self.include.is_empty() || self.include.contains(&KindName(kind)) || prepares())
    }
}

/// The name of a kind that exists, such as `split_block`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct KindName(&'static str);

#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("`{name}` is no kind of transformation; the nearest is `{nearest}`")]
pub struct UnknownKind {
    pub name: String,
    pub nearest: &'static str,
}

/// Letter case does not matter, and `-` stands for `_`.
impl FromStr for KindName {
    type Err = UnknownKind;

    fn from_str(name: &str) -> Result<KindName, UnknownKind> {
        let wanted = name.trim().to_ascii_lowercase().replace('-', "_");
        let names = Entry::KINDS.iter().map(|&(_, known)| known);
        let nearest = names.min_by_key(|known| strsim::levenshtein(known, &wanted)).expect("there are kinds");
        if nearest == wanted { Ok(KindName(nearest)) } else { Err(UnknownKind { name: name.into(), nearest }) }
    }
}

impl<'de> Deserialize<'de> for KindName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<KindName, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl fmt::Display for KindName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_as_people_type_it_or_the_nearest_is_offered() {
        assert_eq!(" Split-Block".parse(), Ok(KindName("split_block")));
        assert_eq!("split_blocks".parse::<KindName>().unwrap_err().nearest, "split_block");
    }
}
