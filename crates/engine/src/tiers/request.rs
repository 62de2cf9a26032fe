//! A part of a launch that needs code, and guesses at how long it will take to run and to compile.

use std::time::Duration;

use ferrocl_abi::Geometry;

use super::{CREDIT, PATIENCE};
use crate::claims::Claim;
use crate::code::Code;
use crate::parts::Part;
use crate::{Binding, Kernel, Launch, Tier};

/// The instant tier takes about this long to compile an instruction, and LLVM this long.
const INSTANT_COMPILE: Duration = Duration::from_nanos(500);
const TUNED_COMPILE: Duration = Duration::from_micros(40);
/// Hundreds of accesses are the mark of code that works on large records. It takes LLVM far longer than
/// its size suggests, and gains far less than other code.
const MANY_ACCESSES: usize = 100;
const MAX_DEARNESS: usize = 16;
const HELPER_START: Duration = Duration::from_millis(25);
/// How long a launch that the host is timing waits for tuned code.
const PROFILED_WAIT: Duration = Duration::from_secs(2);
const WORTH_WAITING: Duration = Duration::from_micros(200);
/// For each thread. With fewer, one group in the instant tier can outlast the rest of the launch in tuned code.
const MANY_GROUPS: u64 = 32;

pub(crate) struct Request<'a> {
    pub kernel: &'a Kernel,
    pub launch: &'a Launch<'a>,
    pub geometry: &'a Geometry,
    /// What is to run next: whole groups, unless `cuts_groups`. A launch asks again for each part of its range.
    pub part: Part,
    /// If the kernel has atomics outside local memory.
    pub claim: Option<&'a Claim>,
}

impl Request<'_> {
    pub(super) fn is_whole(&self) -> bool {
        self.part.start == [0; 3] && self.part.end == self.geometry.global_size
    }

    /// Whether the code may run now. If it is solo code, it then has the launch's memory to itself.
    pub(super) fn admits(&self, code: &Code) -> bool {
        !code.is_solo() || self.claim.is_some_and(Claim::try_solo)
    }

    /// Whether one group could outlast a compile without any sign of it beforehand.
    pub(super) fn has_long_groups(&self) -> bool {
        let groups: u64 = self.geometry.num_groups.iter().product();
        self.kernel.summary().has_loop && groups < MANY_GROUPS * self.kernel.unit.settings.threads as u64
    }

    pub(super) fn needs_whole_groups(&self) -> bool {
        let summary = self.kernel.summary();
        let has_local_memory =
            summary.local_size > 0 || self.launch.arguments.iter().any(|b| matches!(b, Binding::Local(_)));
        summary.uses_barriers || summary.uses_sub_groups || has_local_memory
    }

    pub(super) fn cuts_groups(&self) -> bool {
        self.has_long_groups() && !self.needs_whole_groups()
    }

    /// The pieces between which general code can take over.
    pub(super) fn grain(&self) -> [u64; 3] {
        if self.cuts_groups() { [1; 3] } else { self.part.local_size }
    }

    pub(super) fn pieces(&self) -> u64 {
        self.part.items() / self.grain().iter().product::<u64>()
    }

    /// How long the instant tier would take over the part on one thread, compiling included.
    pub(super) fn guess(&self) -> Duration {
        self.kernel.pace.predict(self.part.items()).unwrap_or_else(|| {
            // A kernel with loops does more than its size tells, but it probably reads its buffers.
            let size = self.kernel.summary().size;
            let length = |binding: &Binding| binding.memory().map_or(0, |memory| memory.len as u64);
            let bytes = self.launch.arguments.iter().map(length).max().unwrap_or(0);
            let nanoseconds = (self.part.items().saturating_mul(size as u64) / 8)
                .max(bytes.min(self.part.items() << 20) / 4);
            Duration::from_nanos(nanoseconds) + INSTANT_COMPILE * size as u32
        })
    }

    /// How long after its order tuned code is worth waiting for, if at all.
    pub(super) fn wants_to_wait(&self) -> Option<Duration> {
        if self.kernel.unit.settings.tier == Some(Tier::Tuned) {
            return Some(Duration::MAX);
        }
        if self.launch.profiled && self.guess() > WORTH_WAITING {
            return Some(PROFILED_WAIT);
        }
        let piece_time = self.guess() / self.pieces().min(u32::MAX.into()) as u32;
        self.outlasts_compile(piece_time).then_some(piece_time)
    }

    pub(super) fn outlasts_compile(&self, time: Duration) -> bool {
        time > HELPER_START + self.compile_time()
    }

    /// How long the kernel runs in the instant tier before it has earned tuned code.
    pub(super) fn patience(&self) -> Duration {
        let dearness = (1 + self.kernel.summary().accesses / MANY_ACCESSES).min(MAX_DEARNESS);
        PATIENCE.max(self.compile_time() * dearness as u32 / CREDIT)
    }

    fn compile_time(&self) -> Duration {
        TUNED_COMPILE * self.kernel.summary().size as u32
    }
}
