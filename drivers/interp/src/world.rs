//! What the invocations of a job share: memory, descriptors and the count of steps.

use std::ops::Range;
use std::sync::atomic::Ordering;

use isomer_job::{Format, Image, Sampler};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::failure::{At, Failure, Fallible, Fault, Hazard, Sink, unsupported};
use crate::memory::{Access, Barriers, Hindsight, Mark, Memory, Purpose, Shadow, Verdict};
use crate::observe::Observer;
use crate::register::has;
use crate::wave::Wave;
use crate::{Cost, Options};

/// The locations of one memory that are watched for races. Each takes about a hundred bytes.
const MOST_SHADOWS: usize = 1 << 21;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Floats are rounded to nearest, so every value is exact or undefined.
    #[default]
    Nearest,
    /// Floats are intervals.
    Bounds,
}

/// What a descriptor or a workgroup variable refers to. A register holds its index.
#[derive(Clone, Debug)]
pub enum View {
    Bytes(Window),
    /// The window starts at the view's first level, and the image has the levels from there on.
    Image(Window, Image),
    Sampler(Sampler),
}

#[derive(Clone, Debug)]
pub struct Window {
    pub memory: usize,
    pub bytes: Range<usize>,
    /// The running command may write to the memory, so that accesses can race.
    pub shared: bool,
}

impl View {
    pub fn texel_buffer(window: Window, format: Format) -> Self {
        let texels = window.bytes.len() / format.size();
        Self::Image(window, Image::plain(format, texels as u32, 1))
    }
}

/// The state of one dispatch or draw.
#[derive(Default)]
pub struct Command {
    pub number: usize,
    pub views: Vec<View>,
    pub subgroup_size: u32,
    /// The running workgroup, or `None` in a draw, where invocations have nothing in common.
    pub workgroup: Option<u64>,
    /// The running stage's invocations may each run any number of times.
    pub repeats_invocations: bool,
    /// The number of barriers passed so far.
    pub time: u32,
    /// When the workgroup last met at a barrier, and at one that also ordered buffers and images.
    pub met: u32,
    pub flushed: u32,
    /// A memory barrier for buffers or images has run since the workgroup last met.
    pub flushing: bool,
    /// Both have run, so the shader may be ordering its accesses in a way that we do not follow.
    pub saw_fence: bool,
    pub saw_atomic: bool,
    /// The id of the variable in each memory after the job's resources.
    pub workgroup_variables: Vec<u32>,
    shadows: FxHashMap<usize, FxHashMap<usize, Shadow>>,
    scattered: FxHashSet<(usize, Range<usize>)>,
}

#[derive(Default)]
pub struct World {
    pub mode: Mode,
    /// The job's resources, then the running pipeline's push constants and workgroup variables.
    pub memories: Vec<Memory>,
    pub command: Command,
    pub hindsight: Hindsight,
    pub cost: Cost,
    pub uses_subgroups: bool,
    pub may_stray: bool,
    pub observer: Observer,
    options: Options,
}

impl World {
    pub fn new(mode: Mode, memories: Vec<Memory>, options: &Options) -> Self {
        Self { mode, memories, options: options.clone(), ..Self::default() }
    }

    /// Counts steps, given a wave's own totals so far.
    #[inline]
    pub fn charge(&mut self, steps: u64, wave_steps: u64, loop_iterations: u64) -> Fallible {
        self.cost.steps = self.cost.steps.saturating_add(steps);
        self.cost.loop_iterations = self.cost.loop_iterations.max(loop_iterations);
        let in_one_wave = wave_steps > self.options.wave_step_limit;
        if in_one_wave || self.cost.steps > self.options.step_limit || self.options.interrupt.load(Ordering::Relaxed) {
            return Err(Box::new(Fault::Plain(Failure::TooLong { cost: self.cost, in_one_wave })));
        }
        Ok(())
    }

    pub fn add_view(&mut self, view: View) -> u64 {
        self.command.views.push(view);
        self.command.views.len() as u64 - 1
    }

    pub fn view(&self, handle: u64) -> Option<&View> {
        self.command.views.get(handle as usize)
    }

    /// The id of the workgroup variable that a memory holds, if it holds one.
    fn workgroup_variable(&self, memory: usize) -> Option<u32> {
        let variables = &self.command.workgroup_variables;
        let first = self.memories.len() - variables.len();
        variables.get(memory.checked_sub(first)?).copied()
    }

    /// Names a memory in the same way on every pass, whichever variables were reached first. Each barrier puts all
    /// of workgroup memory in order, so what is learned of it holds only until the next.
    fn place(&self, memory: usize) -> (usize, u64) {
        let variable = self.workgroup_variable(memory);
        let key = variable.map_or(memory as u64, |id| (u64::from(self.command.met) + 1) << 32 | u64::from(id));
        (self.command.number, key)
    }

    /// Gives a workgroup variable new contents, which no invocation has touched.
    pub fn renew(&mut self, memory: usize, contents: &Memory) {
        self.memories[memory].clone_from(contents);
        self.command.shadows.remove(&memory);
        self.command.scattered.retain(|range| range.0 != memory);
    }

    pub fn pass_workgroup_barrier(&mut self) {
        let command = &mut self.command;
        command.time += 1;
        command.met = command.time;
        command.scattered.clear();
        if std::mem::take(&mut command.flushing) {
            command.flushed = command.time;
        }
    }

    /// Records a lane's access to some bytes of a memory, and says what about them is unsteady.
    pub fn touch(
        &mut self,
        (wave, lane): (&Wave, usize),
        (memory, bytes): (usize, Range<usize>),
        purpose: Purpose,
        at: At,
    ) -> Fallible<Mark> {
        if has(wave.helpers, lane) {
            return Ok(Mark::Nothing);
        }
        if self.command.repeats_invocations && !matches!(purpose, Purpose::Read | Purpose::AtomicRead) {
            return Err(unsupported("writes from a vertex shader"));
        }
        let (place, is_local) = (self.place(memory), self.workgroup_variable(memory).is_some());
        let command = &mut self.command;
        let invocation = wave.first_invocation + lane as u64;
        let access = Access {
            invocation,
            subgroup: invocation / u64::from(command.workgroup.map_or(1, |_| command.subgroup_size)),
            workgroup: command.workgroup.unwrap_or(invocation),
            time: command.time,
            at,
            doubtful: has(wave.doubtful(), lane),
        };
        let barriers = Barriers {
            subgroup: wave.subgroup_barrier,
            executed: command.met,
            visible: if is_local { command.met } else { command.flushed },
        };
        let shadows = command.shadows.entry(memory).or_default();
        if shadows.len() == MOST_SHADOWS {
            return Err(unsupported("a command that touches so many scalars of one resource"));
        }
        match (shadows.entry(bytes.start).or_default()).record(purpose, access, barriers) {
            Verdict::Ordered => {}
            Verdict::Unsteady(_) if self.mode == Mode::Nearest => {}
            Verdict::Unsteady(mark) => self.hindsight.mark(place, bytes.clone(), mark),
            Verdict::Race(_) if command.saw_fence && command.saw_atomic => {
                return Err(unsupported("accesses that only atomics put in order"));
            }
            Verdict::Race(other) => {
                return Err(at.causes(Hazard::DataRace).reaches(Sink::Access(other)));
            }
        }
        Ok(self.hindsight.get(place, bytes.start))
    }

    /// Records a write that may have gone to any of some bytes.
    pub fn scatter(&mut self, memory: usize, bytes: Range<usize>) {
        self.may_stray = true;
        // On the pass that counts, later writes to these bytes are unstable by their marks.
        if self.command.scattered.insert((memory, bytes.clone())) {
            self.memories[memory].make_unstable(bytes.clone());
            self.hindsight.mark(self.place(memory), bytes, Mark::Contents);
        }
    }
}
