//! Runs one launch: picks code for a part of the range, runs that part, and goes on with what is left.

use std::array::from_fn;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use ferrocl_abi::Geometry;
use ferrocl_checker::Watch;
use ferrocl_ir::{ArgumentKind, Space};

use crate::claims::Claim;
use crate::dispatch::Job;
use crate::log::Log;
use crate::outcome::Refusal;
use crate::parts::Part;
use crate::tiers::{self, Request};
use crate::{Binding, Failure, Kernel, Lock, MAX_GROUP_SIZE, Memory, Outcome, watchdog};

/// Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    /// Need not divide the global size. `None` takes [`Kernel::suggest_local_size`].
    pub local: Option<[u64; 3]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub range: Range,
    /// One for each of the kernel's arguments, of the kind that it asks for.
    pub arguments: &'a [Binding],
    /// Further allocations, which the kernel can reach through pointers that it finds in memory.
    pub shared: &'a [Memory],
    /// The host is timing this launch, so it should wait for the fastest code.
    pub profiled: bool,
    /// Lowers [`Settings::threads`](crate::Settings::threads).
    pub max_threads: usize,
}

/// A launch under way, as all its threads see it.
pub(crate) struct Running<'a> {
    pub kernel: &'a Kernel,
    pub launch: &'a Launch<'a>,
    pub geometry: Geometry,
    /// Set when the time limit has passed.
    pub stop: AtomicU32,
    pub printed_bytes: AtomicUsize,
    /// What tuned code has given up on.
    pub abandoned: Lock<Vec<Part>>,
    /// Each thread adds its own when it has finished.
    pub log: Lock<Log>,
    /// The checker's state, if the code is instrumented.
    pub watch: OnceLock<Box<Watch>>,
}

impl Kernel {
    /// How long a launch would take on one thread, going by earlier ones. `None` until there has been one.
    pub fn estimate(&self, range: &Range) -> Option<Duration> {
        self.pace.predict(volume(range.global))
    }

    /// Runs the kernel, on the calling thread too, and returns when every work-item has finished.
    ///
    /// # Safety
    ///
    /// Each [`Memory`] must be valid for reads, and for writes if it says so, until this returns.
    pub unsafe fn launch(&self, launch: &Launch) -> Outcome {
        let Range { dimensions, offset, global, local } = launch.range;
        if global.contains(&0) {
            return Outcome::default();
        }
        let local = local.unwrap_or_else(|| self.suggest_local_size(global));
        let running = Running {
            kernel: self,
            launch,
            geometry: Geometry {
                dimensions: dimensions.into(),
                global_offset: offset,
                global_size: global,
                enqueued_local_size: local,
                num_groups: from_fn(|dim| global[dim].div_ceil(local[dim].max(1))),
            },
            stop: AtomicU32::new(0),
            printed_bytes: AtomicUsize::new(0),
            abandoned: Lock::default(),
            log: Lock::default(),
            watch: OnceLock::new(),
        };
        let result = running.validate().and_then(|()| running.run());
        running.into_outcome(result.err())
    }
}

impl Running<'_> {
    /// Checks what the safety of compiled code rests on.
    fn validate(&self) -> Result<(), Refusal> {
        let Geometry { global_offset, global_size, enqueued_local_size, .. } = self.geometry;
        let ends_fit = (0..3).all(|dim| global_offset[dim].checked_add(global_size[dim]).is_some());
        if !ends_fit
            || volume(global_size) > 1 << 62
            || !(1..=MAX_GROUP_SIZE).contains(&volume(enqueued_local_size))
        {
            return Err(Refusal::new(Failure::OutOfResources, "its range or its work-groups are too large"));
        }
        let (declared, bound) = (&self.kernel.declaration().arguments, self.launch.arguments);
        let all_fit = declared.iter().zip(bound).all(|(argument, binding)| match (argument.kind, binding) {
            (ArgumentKind::Value { size, .. }, Binding::Value(bytes)) => bytes.len() == size as usize,
            (ArgumentKind::Pointer { space, .. }, Binding::Local(_)) => space == Space::Local,
            (ArgumentKind::Pointer { space, .. }, Binding::Memory(_)) => space != Space::Local,
            (ArgumentKind::Image { .. }, Binding::Image(_))
            | (ArgumentKind::Sampler, Binding::Sampler(_)) => true,
            _ => false,
        });
        if !all_fit || declared.len() != bound.len() {
            return Err(Refusal::new(Failure::Internal, "its arguments do not match its declaration"));
        }
        Ok(())
    }

    fn run(&self) -> Result<(), Refusal> {
        let mut time_left = self.kernel.unit.settings.timeout;
        let mut parts = Part::all(&self.geometry);
        let claim = self.kernel.summary().shares_atomics.then(|| Claim::new(self.launch.arguments));
        let (kernel, launch, geometry, claim) = (self.kernel, self.launch, &self.geometry, claim.as_ref());
        while let Some(part) = parts.pop() {
            let request = Request { kernel, launch, geometry, part, claim };
            let choice = tiers::choose(&request)?;
            let job = Job::new(self, &choice, part);
            // Time spent compiling does not count towards the limit.
            let mut time = watchdog::limit(&mut time_left, &self.stop, || job.run(&mut parts))??;
            let abandoned = std::mem::take(&mut *self.abandoned.lock());
            if !abandoned.is_empty() {
                let instant = tiers::instant(&request)?;
                let times = abandoned.into_iter().map(|part| Job::new(self, &instant, part).run(&mut parts));
                let redone =
                    watchdog::limit(&mut time_left, &self.stop, || times.sum::<Result<Duration, _>>())??;
                self.kernel.tiers.redid(redone);
                time += redone;
            }
            if let Some(turn) = &choice.turn {
                turn.took(&request, time);
            }
            if self.stop.load(Relaxed) != 0 {
                let limit = self.kernel.unit.settings.timeout.unwrap_or_default();
                return Err(Refusal::new(
                    Failure::Timeout,
                    format!("it ran for longer than FERROCL_TIMEOUT ({limit:?})"),
                ));
            }
        }
        Ok(())
    }
}

fn volume(size: [u64; 3]) -> u64 {
    size.into_iter().fold(1, u64::saturating_mul)
}
