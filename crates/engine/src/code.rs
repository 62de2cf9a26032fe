//! One compiled form of a kernel, from either tier.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use ferrocl_abi::{Geometry, InstantEntry, InstantLayout, Schedule, TunedEntry, TunedLayout};
use ferrocl_checker::Subject;
use ferrocl_ir::{Op, Program, RegionData, Space};
use serde::{Deserialize, Serialize};

use crate::machine_code::MachineCode;
use crate::parts::{Part, Tiling};

pub(crate) struct Code {
    pub form: Form,
    pub needs: Needs,
    pub pace: Pace,
    /// Set if the code is instrumented.
    pub subject: Option<Arc<Subject>>,
    _memory: MachineCode,
}

pub(crate) enum Form {
    Instant(InstantEntry, InstantLayout),
    Tuned(TunedEntry, TunedLayout),
}

/// What the engine must still know of a [`Program`] when only its machine code is left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Needs {
    pub regions: Vec<RegionData>,
    /// Whether the program looks regions up by address.
    pub locates: bool,
}

impl Needs {
    pub fn of(program: &Program) -> Self {
        Needs {
            regions: program.regions.values().cloned().collect(),
            locates: program.any_op(|op| op == Op::Locate),
        }
    }
}

impl Code {
    /// # Safety
    ///
    /// `memory` must hold at `entry` a function that keeps to `layout` and `needs`.
    pub unsafe fn instant(memory: MachineCode, entry: usize, layout: InstantLayout, needs: Needs) -> Self {
        // SAFETY: the caller vouches for the function, which lives as long as `memory`.
        let entry = unsafe { std::mem::transmute::<*const u8, InstantEntry>(memory.at(entry)) };
        Code::new(Form::Instant(entry, layout), memory, needs)
    }

    /// # Safety
    ///
    /// As for [`Code::instant`].
    pub unsafe fn tuned(memory: MachineCode, entry: usize, layout: TunedLayout, needs: Needs) -> Self {
        // SAFETY: as above.
        let entry = unsafe { std::mem::transmute::<*const u8, TunedEntry>(memory.at(entry)) };
        Code::new(Form::Tuned(entry, layout), memory, needs)
    }

    fn new(form: Form, memory: MachineCode, needs: Needs) -> Self {
        Code { form, needs, pace: Pace::default(), subject: None, _memory: memory }
    }

    /// Cuts a part into pieces of the given size, or else those that this code runs best.
    pub fn tiling(&self, part: Part, grain: Option<[u64; 3]>) -> Tiling {
        let (tile, nesting) = match &self.form {
            Form::Tuned(_, layout) => (layout.gang.extent(), layout.gang.nesting()),
            Form::Instant(..) => ([1; 3], [2, 1, 0]),
        };
        Tiling::new(part, grain.unwrap_or(if self.runs_groups() { part.local_size } else { tile }), nesting)
    }

    /// Whether the part is a whole number of this code's tiles or groups, counted from the start of the launch.
    pub fn tiles(&self, part: Part, geometry: &Geometry) -> bool {
        let Form::Tuned(_, layout) = &self.form else { return true };
        let sides = if self.runs_groups() { geometry.enqueued_local_size } else { layout.gang.extent() };
        (0..3).all(|dim| {
            let ends_launch = self.runs_groups() && part.end[dim] == geometry.global_size[dim];
            part.start[dim].is_multiple_of(sides[dim])
                && (part.end[dim].is_multiple_of(sides[dim]) || ends_launch)
        })
    }

    pub fn is_solo(&self) -> bool {
        matches!(self.form, Form::Tuned(_, TunedLayout { is_solo: true, .. }))
    }

    /// Whether one thread must run all of a group.
    pub fn runs_groups(&self) -> bool {
        match &self.form {
            Form::Instant(_, layout) => {
                layout.reads_group
                    || self.subject.is_some()
                    || !layout.pauses.is_empty()
                    || self.needs.regions.iter().any(|region| region.space == Space::Local)
            }
            Form::Tuned(_, layout) => layout.schedule == Schedule::Groups,
        }
    }
}

/// How many picoseconds one thread took over each work-item, when last measured. It is read on the
/// host's threads, where floating-point arithmetic would raise the host's flags.
#[derive(Default)]
pub(crate) struct Pace(AtomicU64);

impl Pace {
    pub fn record(&self, time: Duration, items: u64) {
        let picoseconds = (time.as_nanos() as u64).saturating_mul(1000) / items;
        // One interrupt can make a brief launch seem many times longer, so a rise has to be repeated.
        let before = self.0.load(Relaxed);
        let ceiling =
            if before > 0 && time < Duration::from_millis(1) { before.saturating_mul(4) } else { u64::MAX };
        self.0.store(picoseconds.clamp(1, ceiling), Relaxed);
    }

    /// `None` until there has been a measurement.
    pub fn predict(&self, items: u64) -> Option<Duration> {
        let picoseconds = self.0.load(Relaxed);
        (picoseconds > 0).then(|| Duration::from_nanos(picoseconds.saturating_mul(items) / 1000))
    }
}
