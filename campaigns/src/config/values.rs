//! Values that read the same as a flag and in a file.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::ops::RangeInclusive;
use std::time::Duration;

use isomer_fuzzcore::{KindName, Kinds, UnknownKind};
use isomer_job::Tolerance;
use isomer_store::Supply;
use serde::Deserialize;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{Deserializer, Error, SeqAccess, Visitor};

const LONGEST_DURATION: Duration = Duration::from_secs(366 * 24 * 3600);
const MOST_WORKERS: u16 = 4096;
const MOST_ENTRIES: usize = 100_000;
const MOST_JOBS: u64 = 1_000_000_000_000;
const LEAST_MEMORY: u64 = 64 << 20;

/// Read from text, or in a file from a number too.
pub trait Value: Sized {
    fn parse(text: &str) -> Result<Self, String>;
}

/// A positive number of workers.
#[derive(Clone, Copy, Debug)]
pub struct Workers(pub u16);

#[derive(Clone, Copy, Debug)]
pub struct Bytes(pub u64);

impl Value for Duration {
    fn parse(text: &str) -> Result<Self, String> {
        let duration = humantime::parse_duration(text).map_err(|_| "expected a duration, such as 90s, 10m or 8h")?;
        match duration.is_zero() || duration > LONGEST_DURATION {
            true => Err("it must be above zero, and no more than a year".into()),
            false => Ok(duration),
        }
    }
}

impl Value for Workers {
    fn parse(text: &str) -> Result<Self, String> {
        let workers = text.trim().parse().ok().filter(|count| (1..=MOST_WORKERS).contains(count));
        workers.map(Self).ok_or(format!("expected a number of workers from 1 to {MOST_WORKERS}"))
    }
}

impl Value for NonZeroU64 {
    fn parse(text: &str) -> Result<Self, String> {
        let count = text.trim().parse().ok().filter(|count: &Self| count.get() <= MOST_JOBS);
        count.ok_or(format!("expected a number from 1 to {MOST_JOBS}"))
    }
}

impl Value for Kinds {
    fn parse(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "all" => Ok(Self::All),
            "classic" => Ok(Self::Classic),
            _ => Err(format!("unknown value `{text}`, expected `all` or `classic`")),
        }
    }
}

impl Value for KindName {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|error: UnknownKind| error.to_string())
    }
}

impl Value for Supply {
    fn parse(text: &str) -> Result<Self, String> {
        let supply = match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().ok().filter(|&percent| percent <= 100).map(Self::Percent),
            None => text.trim().parse().ok().filter(|&count| count <= MOST_JOBS).map(Self::Count),
        };
        supply.ok_or("expected a number of jobs, or a share of the variants such as 50%".into())
    }
}

impl Value for RangeInclusive<usize> {
    fn parse(text: &str) -> Result<Self, String> {
        let (least, most) = text.split_once('-').unwrap_or((text, text));
        match [least, most].map(|end| end.trim().parse()) {
            [Ok(least @ 1..), Ok(most @ ..=MOST_ENTRIES)] if least <= most => Ok(least..=most),
            _ => Err(format!("expected a number of entries from 1 to {MOST_ENTRIES}, or a range such as 200-520")),
        }
    }
}

impl Value for Tolerance {
    fn parse(text: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse().ok().filter(|n: &f64| n.is_finite() && *n >= 0.0);
        let tolerance = match text.trim().strip_suffix('%') {
            Some(percent) => number(percent).map(Self::Percent),
            None => number(text).map(Self::Absolute),
        };
        tolerance.ok_or("expected an amount, such as 0.01 or 2%".into())
    }
}

/// `JOB=AMOUNT`.
impl Value for (String, Tolerance) {
    fn parse(text: &str) -> Result<Self, String> {
        let form = || "expected a job's name and an amount, such as blur=0.01 or blur=2%".to_string();
        let (job, amount) = text.rsplit_once('=').ok_or_else(form)?;
        Ok((job.trim().into(), Tolerance::parse(amount).map_err(|_| form())?))
    }
}

impl Value for Bytes {
    fn parse(text: &str) -> Result<Self, String> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let scale = match unit.trim().to_lowercase().trim_end_matches('b').trim_end_matches('i') {
            "m" => 1 << 20,
            "g" => 1 << 30,
            _ => 0,
        };
        let bytes = number.trim().parse().map(|number: f64| (number * f64::from(scale)) as u64);
        let size = bytes.ok().filter(|&bytes| bytes >= LEAST_MEMORY).map(Self);
        size.ok_or("expected a size of at least 64MiB, such as 512MiB or 4GiB".into())
    }
}

/// Reads a [`Value`] for serde.
struct Spelled<T>(T);

impl<'de, T: Value> Deserialize<'de> for Spelled<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Scalar(PhantomData)).map(Self)
    }
}

struct Scalar<T>(PhantomData<T>);

fn parsed<T: Value, E: Error>(scalar: impl Display) -> Result<T, E> {
    T::parse(&scalar.to_string()).map_err(E::custom)
}

impl<T: Value> Visitor<'_> for Scalar<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string or a number")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        parsed(text)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<T, E> {
        parsed(number)
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<T, E> {
        parsed(number)
    }
}

pub(crate) fn spelled<'de, D: Deserializer<'de>, T: Value>(deserializer: D) -> Result<Option<T>, D::Error> {
    Spelled::deserialize(deserializer).map(|Spelled(value)| Some(value))
}

pub(crate) fn spelled_list<'de, D: Deserializer<'de>, T: Value>(deserializer: D) -> Result<Vec<T>, D::Error> {
    Ok(list(deserializer)?.into_iter().map(|Spelled(value)| value).collect())
}

/// A list, or one string that stands for a list of one.
pub(crate) fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_any(List(PhantomData))
}

struct List<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string or a list of strings")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
        Ok(vec![T::deserialize(StrDeserializer::new(text))?])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items))
    }
}
