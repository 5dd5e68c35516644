//! Ties each field of the log's `Entry` message to the kind that it holds.

use super::building::TakesRun;
use super::{FreshIds, Rules, Skip, Transformation};
use crate::log::{self, Entry, entry};
use crate::state::{Applied, State};

pub(crate) trait Kind: Transformation + Into<Entry> {
    const NUMBER: u32;
    const NAME: &str;
}

macro_rules! kinds {
    ($($number:literal $name:literal $kind:ident)*) => {
        $(
            impl Kind for log::$kind {
                const NUMBER: u32 = $number;
                const NAME: &str = $name;
            }

            impl From<log::$kind> for Entry {
                fn from(message: log::$kind) -> Entry {
                    Entry { kind: Some(entry::Kind::$kind(message)) }
                }
            }
        )*

        impl Entry {
            /// The number and name of every kind.
            pub const KINDS: &[(u32, &str)] = &[$(($number, $name)),*];

            /// The name of the entry's kind, such as `split_block`.
            pub fn name(&self) -> &'static str {
                match &self.kind {
                    $(Some(entry::Kind::$kind(_)) => $name,)*
                    None => "unknown",
                }
            }

            pub(crate) fn fresh_ids(&self) -> FreshIds {
                match &self.kind {
                    $(Some(entry::Kind::$kind(message)) => message.fresh_ids(),)*
                    None => FreshIds::new(),
                }
            }

            /// Whether the entry states a fact about its job, which no precondition can check.
            pub(crate) fn states_an_observation(&self) -> bool {
                match &self.kind {
                    $(Some(entry::Kind::$kind(_)) => <log::$kind as Transformation>::STATES_AN_OBSERVATION,)*
                    None => false,
                }
            }

            pub(crate) fn apply_to(&self, state: &mut State, allowed: Rules) -> Result<Applied<Entry>, Skip> {
                match &self.kind {
                    $(Some(entry::Kind::$kind(message)) => apply(message, state, allowed),)*
                    None => Err(Skip::Unmet("the entry is of no known kind")),
                }
            }
        }
    };
}

macro_rules! building_kinds {
    ($($kind:ident)*) => {$(
        impl TakesRun for log::$kind {
            fn first_fresh_id(&self) -> u32 {
                self.first_fresh_id
            }
        }
    )*};
}

include!(concat!(env!("OUT_DIR"), "/kinds.rs"));

fn apply(message: &impl Kind, state: &mut State, allowed: Rules) -> Result<Applied<Entry>, Skip> {
    let Applied { breaches, completed } = state.apply(message, allowed)?;
    Ok(Applied { breaches, completed: completed.map(Into::into) })
}
