//! The flags of `isomer run`. The same fields are the keys of a campaign file, so neither has one that the other lacks.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use clap::Args;
use isomer_drivers::{TargetSpec, Through};
use isomer_fuzzcore::{KindName, Kinds};
use isomer_job::Tolerance;
use isomer_store::{Shard, Supply};
use serde::Deserialize;

use super::values::{Bytes, Value, Workers, list, spelled, spelled_list};
use crate::fleet::{Access, Server};

#[derive(Args, Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A campaign's .toml file, jobs, and folders of jobs [default: the built-in corpus and generated jobs]
    #[arg(value_name = "INPUT")]
    #[serde(alias = "corpus", deserialize_with = "list")]
    pub inputs: Vec<PathBuf>,
    /// A target, as `isomer devices` spells it or a campaign names it. Repeatable [default: vulkan]
    #[arg(long, value_name = "TARGET")]
    #[serde(deserialize_with = "list")]
    pub target: Vec<String>,
    /// The budget, as a number of variants in all
    #[arg(long, value_name = "N", value_parser = NonZeroU64::parse, conflicts_with = "time")]
    #[serde(deserialize_with = "spelled")]
    pub variants: Option<NonZeroU64>,
    /// The budget, as a duration such as 90s or 8h [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = Duration::parse)]
    #[serde(deserialize_with = "spelled")]
    pub time: Option<Duration>,
    /// Add N generated jobs, or give a share of the variants to an endless supply [default: 40% with no input, or 0]
    #[arg(long, value_name = "N|SHARE%", value_parser = Supply::parse)]
    #[serde(deserialize_with = "spelled")]
    pub generated: Option<Supply>,
    /// Decides every variant [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The number of workers [default: one per core]
    #[arg(long, short, value_name = "N", value_parser = Workers::parse)]
    #[serde(deserialize_with = "spelled")]
    pub jobs: Option<Workers>,
    /// Pass every shader through a SPIR-V tool on its way to the target: 'CMD {in} {out}', or
    /// `spirv-opt` for random optimiser passes. No shell runs
    #[arg(long, value_name = "COMMAND")]
    pub through: Option<Through>,
    /// The results folder. The same command resumes an unfinished run in it, or else starts the next
    /// [default: isomer-results]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The file of known findings, flakes and skips, which `isomer accept` writes
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Run only the Ith of N parts of the campaign. `isomer merge` joins their results
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Print summary.json in place of the closing summary
    #[arg(long)]
    pub json: bool,

    /// Which kinds of transformation to use: all, or the classic ones that spirv-fuzz can replay [default: all]
    #[arg(long, value_parser = Kinds::parse, help_heading = "Variants")]
    #[serde(deserialize_with = "spelled")]
    pub kinds: Option<Kinds>,
    /// Use only these kinds, and those that prepare for them
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', help_heading = "Variants")]
    #[serde(alias = "include-kinds", deserialize_with = "spelled_list")]
    pub include_kinds: Vec<KindName>,
    /// Never use these kinds
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', help_heading = "Variants")]
    #[serde(alias = "exclude-kinds", deserialize_with = "spelled_list")]
    pub exclude_kinds: Vec<KindName>,
    /// The size of a variant, in entries of its log: N or MIN-MAX [default: 200-520]
    #[arg(long, value_name = "N", value_parser = RangeInclusive::<usize>::parse, help_heading = "Variants")]
    #[serde(deserialize_with = "spelled")]
    pub entries: Option<RangeInclusive<usize>>,
    /// More jobs, or folders of jobs, that only give their functions to variants. Repeatable
    #[arg(long, value_name = "PATH", help_heading = "Variants")]
    #[serde(deserialize_with = "list")]
    pub donors: Vec<PathBuf>,

    /// The limit for one run on a target [default: 10s]
    #[arg(long, value_name = "DURATION", value_parser = Duration::parse, help_heading = "Limits")]
    #[serde(deserialize_with = "spelled")]
    pub timeout: Option<Duration>,
    /// The memory that a driver or a tool may hold [default: 4GiB]
    #[arg(long, value_name = "SIZE", value_parser = Bytes::parse, help_heading = "Limits")]
    #[serde(deserialize_with = "spelled")]
    pub memory: Option<Bytes>,
    /// How many runs may be on one GPU at once [default: 2]
    #[arg(long, value_name = "N", value_parser = Workers::parse, help_heading = "Limits")]
    #[serde(alias = "in-flight", deserialize_with = "spelled")]
    pub in_flight: Option<Workers>,
    /// Let a job's outputs be this much further from right, as a number or a percentage. Repeatable
    #[arg(long, value_name = "JOB=AMOUNT", value_parser = <(String, Tolerance)>::parse, help_heading = "Limits")]
    #[serde(deserialize_with = "spelled_list")]
    pub tolerance: Vec<(String, Tolerance)>,

    /// Hand the work to a fleet through this NATS server
    #[arg(long, value_name = "URL", help_heading = "Fleet")]
    pub server: Option<Server>,
    /// How long a target may have no worker [default: 10m]
    #[arg(long, value_name = "DURATION", value_parser = Duration::parse, help_heading = "Fleet")]
    #[serde(deserialize_with = "spelled")]
    pub wait: Option<Duration>,
    /// A NATS credentials file
    #[arg(long, value_name = "FILE", help_heading = "Fleet")]
    pub creds: Option<PathBuf>,
    /// The certificates, in PEM, that the server's must be signed by [default: the system's]
    #[arg(long, value_name = "FILE", help_heading = "Fleet")]
    #[serde(alias = "tls-ca")]
    pub tls_ca: Option<PathBuf>,
    /// This machine's certificate, in PEM, for a server that asks for one
    #[arg(long, value_name = "FILE", help_heading = "Fleet")]
    #[serde(alias = "tls-cert")]
    pub tls_cert: Option<PathBuf>,
    /// The key of that certificate [default: the same file]
    #[arg(long, value_name = "FILE", help_heading = "Fleet")]
    #[serde(alias = "tls-key")]
    pub tls_key: Option<PathBuf>,

    #[arg(skip)]
    pub name: Option<String>,
    #[arg(skip)]
    pub(super) targets: BTreeMap<String, NamedTarget>,
    /// By a job's name, or a glob of names.
    #[arg(skip)]
    pub(super) overrides: BTreeMap<String, JobSettings>,
}

/// The flags of `isomer worker`. Its file is a campaign file, of which it reads the keys for these.
#[derive(Args, Clone, Debug)]
pub struct Machine {
    /// The NATS server
    #[arg(long, value_name = "URL", required_unless_present = "config")]
    server: Option<Server>,
    /// A file with named targets, and keys for these flags other than --name
    #[arg(long, value_name = "FILE.toml")]
    pub(super) config: Option<PathBuf>,
    /// A target to offer, as `isomer devices` spells it or the file names it. Repeatable [default: vulkan]
    #[arg(long, value_name = "TARGET")]
    target: Vec<String>,
    /// How many units to run at once [default: one per core]
    #[arg(long, short, value_name = "N", value_parser = Workers::parse)]
    jobs: Option<Workers>,
    /// Pass every shader through this SPIR-V tool, as `isomer run` does
    #[arg(long, value_name = "COMMAND")]
    through: Option<Through>,
    /// What reports call this worker [default: the host's name and the process's id]
    #[arg(long)]
    name: Option<String>,
    /// A NATS credentials file
    #[arg(long, value_name = "FILE")]
    creds: Option<PathBuf>,
    /// The certificates, in PEM, that the server's must be signed by [default: the system's]
    #[arg(long, value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// This machine's certificate, in PEM, for a server that asks for one
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The key of that certificate [default: the same file]
    #[arg(long, value_name = "FILE")]
    tls_key: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct NamedTarget {
    pub target: Option<TargetSpec>,
    #[serde(alias = "environment")]
    pub env: BTreeMap<String, String>,
    pub through: Option<Through>,
}

/// What a job may have of its own.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct JobSettings {
    pub skip: bool,
    #[serde(deserialize_with = "spelled")]
    pub kinds: Option<Kinds>,
    #[serde(alias = "include-kinds", deserialize_with = "spelled_list")]
    pub include_kinds: Vec<KindName>,
    #[serde(alias = "exclude-kinds", deserialize_with = "spelled_list")]
    pub exclude_kinds: Vec<KindName>,
    #[serde(deserialize_with = "spelled")]
    pub entries: Option<RangeInclusive<usize>>,
    #[serde(deserialize_with = "spelled")]
    pub timeout: Option<Duration>,
    #[serde(deserialize_with = "spelled")]
    pub tolerance: Option<Tolerance>,
}

impl Settings {
    /// These flags, with the file's keys for those that are not given.
    pub(super) fn over(self, file: Self) -> Self {
        fn or<T>(flag: Vec<T>, key: Vec<T>) -> Vec<T> {
            if flag.is_empty() { key } else { flag }
        }
        let has_budget = self.variants.is_some() || self.time.is_some();
        let (variants, time) = if has_budget { (self.variants, self.time) } else { (file.variants, file.time) };
        Self {
            inputs: or(self.inputs, file.inputs),
            target: or(self.target, file.target),
            variants,
            time,
            generated: self.generated.or(file.generated),
            seed: self.seed.or(file.seed),
            jobs: self.jobs.or(file.jobs),
            through: self.through.or(file.through),
            out: self.out.or(file.out),
            baseline: self.baseline.or(file.baseline),
            shard: self.shard.or(file.shard),
            json: self.json || file.json,
            kinds: self.kinds.or(file.kinds),
            include_kinds: or(self.include_kinds, file.include_kinds),
            exclude_kinds: or(self.exclude_kinds, file.exclude_kinds),
            entries: self.entries.or(file.entries),
            donors: or(self.donors, file.donors),
            timeout: self.timeout.or(file.timeout),
            memory: self.memory.or(file.memory),
            in_flight: self.in_flight.or(file.in_flight),
            tolerance: [file.tolerance, self.tolerance].concat(),
            server: self.server.or(file.server),
            wait: self.wait.or(file.wait),
            creds: self.creds.or(file.creds),
            tls_ca: self.tls_ca.or(file.tls_ca),
            tls_cert: self.tls_cert.or(file.tls_cert),
            tls_key: self.tls_key.or(file.tls_key),
            name: self.name.or(file.name),
            targets: file.targets,
            overrides: file.overrides,
        }
    }

    pub(super) fn workers(&self) -> usize {
        self.jobs.map_or_else(|| thread::available_parallelism().map_or(1, NonZeroUsize::get), |jobs| jobs.0.into())
    }

    pub(super) fn access(&self) -> Option<Access> {
        let Self { server, creds, tls_ca, tls_cert, tls_key, .. } = self.clone();
        Some(Access { server: server?, creds, tls_ca, tls_cert, tls_key })
    }
}

impl From<Machine> for Settings {
    fn from(machine: Machine) -> Self {
        let Machine { server, config: _, target, jobs, through, name, creds, tls_ca, tls_cert, tls_key } = machine;
        Self { server, target, jobs, through, name, creds, tls_ca, tls_cert, tls_key, ..Self::default() }
    }
}
