//! Runs a dispatch, one workgroup at a time.

use isomer_job::{JobView, Pipeline, SubgroupSize};
use spirv::BuiltIn;

use super::{Bindings, Inputs};
use crate::Options;
use crate::failure::{Fallible, invalid, unsupported};
use crate::lower::{Program, Slot};
use crate::module::Module;
use crate::register::{WIDTH, first_lanes};
use crate::value::{Scalar, Value};
use crate::wave::{Stop, Wave};
use crate::world::World;

const LARGEST_WORKGROUP: u64 = 2048;

/// The invocations of one wave.
#[derive(Clone, Copy)]
struct Invocations {
    groups: [u64; 3],
    size: [u64; 3],
    group: u64,
    /// The local index of lane 0.
    first: u64,
}

/// The coordinates that a linear index has in a grid.
fn spread(index: u64, [x, y, _]: [u64; 3]) -> [u64; 3] {
    [index % x, index / x % y, index / x / y]
}

impl Inputs for Invocations {
    fn value(&self, slot: Slot, _: Scalar, lane: usize, world: &mut World) -> Option<Value> {
        use BuiltIn::*;
        let Slot::BuiltIn(built_in, index) = slot else {
            return None;
        };
        let (local, axis) = (self.first + lane as u64, index % 3);
        let subgroup = u64::from(world.command.subgroup_size);
        let own = (local % subgroup) as usize;
        let mask = |lanes: u64| (lanes & first_lanes(subgroup as usize)).unbounded_shr(32 * index as u32);
        let bits = match built_in {
            NumWorkgroups => self.groups[axis],
            WorkgroupSize => self.size[axis],
            WorkgroupId => spread(self.group, self.groups)[axis],
            LocalInvocationId => spread(local, self.size)[axis],
            LocalInvocationIndex => local,
            GlobalInvocationId => {
                spread(self.group, self.groups)[axis] * self.size[axis] + spread(local, self.size)[axis]
            }
            DeviceIndex => 0,
            _ => {
                world.uses_subgroups = true;
                match built_in {
                    SubgroupSize => subgroup,
                    NumSubgroups => self.size.iter().product::<u64>().div_ceil(subgroup),
                    SubgroupId => local / subgroup,
                    SubgroupLocalInvocationId => own as u64,
                    SubgroupEqMask => mask(1 << own),
                    SubgroupLtMask => mask(first_lanes(own)),
                    SubgroupLeMask => mask(first_lanes(own + 1)),
                    SubgroupGeMask => mask(!first_lanes(own)),
                    SubgroupGtMask => mask(!first_lanes(own + 1)),
                    _ => return None,
                }
            }
        };
        Some(Value::Exact(bits & Scalar::U32.mask()))
    }
}

pub fn dispatch(job: JobView, pipeline: &Pipeline, groups: [u32; 3], world: &mut World, options: &Options) -> Fallible {
    let [stage] = &pipeline.stages[..] else {
        return Err(invalid("a graphics pipeline is dispatched"));
    };
    let subgroup = match stage.subgroup.required_size {
        Some(SubgroupSize::Exactly(size)) => size,
        _ => options.subgroup_size,
    };
    if !subgroup.is_power_of_two() || subgroup as usize > WIDTH {
        return Err(unsupported(format_args!("subgroups of {subgroup} invocations")));
    }
    world.command.subgroup_size = subgroup;
    let (module, bindings) = (Module::decode(job.words(stage.shader))?, Bindings::new(job.job, pipeline, world)?);
    let mut program = Program::new(&module, stage, &bindings, world)?;
    let (size, groups) = (program.workgroup_size()?, groups.map(u64::from));
    let product = |axes: [u64; 3]| axes.into_iter().fold(1, u64::saturating_mul);
    let count = product(size);
    if !(1..=LARGEST_WORKGROUP).contains(&count) {
        return Err(unsupported(format_args!("workgroups of {count} invocations")));
    }
    let mut waves: Vec<Wave> = (0..count).step_by(WIDTH).map(|_| Wave::default()).collect();
    program.share_among(waves.len());
    for group in 0..product(groups) {
        program.start_workgroup(group);
        let firsts = (0..count).step_by(WIDTH);
        for (wave, first) in waves.iter_mut().zip(firsts) {
            let lanes = first_lanes((count - first) as usize);
            wave.start(&program, lanes, group * LARGEST_WORKGROUP + first);
        }
        let invocations = Invocations { groups, size, group, first: 0 };
        while run_to_barrier(&mut waves, &mut program, invocations)? != Stop::Finished {
            program.world.pass_workgroup_barrier();
        }
    }
    Ok(())
}

/// Runs each wave of a workgroup as far as it can go, which has to be to the same place.
fn run_to_barrier(waves: &mut [Wave], program: &mut Program, invocations: Invocations) -> Fallible<Stop> {
    let mut common = None;
    for index in 0..waves.len() {
        let first = (index * WIDTH) as u64;
        let stop = waves[index].run(program, &Invocations { first, ..invocations })?;
        let expected = *common.get_or_insert(stop);
        if stop != expected
            && let (Stop::Barrier(_, at), _) | (_, Stop::Barrier(_, at)) = (stop, expected)
        {
            let blamed = waves.iter().find(|wave| wave.has_forked());
            return Err(blamed.unwrap_or(&waves[index]).divergent_barrier(at));
        }
    }
    Ok(common.unwrap_or(Stop::Finished))
}
