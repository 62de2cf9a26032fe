//! One thread's part in a launch.

use std::cell::Cell;
use std::ptr;

use corosensei::stack::DefaultStack;
use ferrocl_abi::{Frame, Geometry, Lanes, MAX_LANES, Schedule};
use ferrocl_checker::Observer;

use crate::code::{Code, Form};
use crate::launch::Running;
use crate::log::Log;
use crate::memory::Scratch;
use crate::outcome::Refusal;
use crate::parts::Part;
use crate::regions::RegionTable;
use crate::stack::{new_stack, run_on};
use crate::{OutOfMemory, check, routines, scalar};

/// For tuned code's spills and for the routines. Private variables are never on the stack.
const STACK_SIZE: u64 = 8 << 20;

/// An arena with more private memory than this is not kept for the next launch.
const KEPT_SIZE: u64 = 64 << 20;

/// Filled in place. A frame built field by field is cleared and then copied, which shows in a small launch.
const BLANK_FRAME: Frame = Frame {
    geometry: Geometry {
        dimensions: 0,
        global_offset: [0; 3],
        global_size: [0; 3],
        enqueued_local_size: [0; 3],
        num_groups: [0; 3],
    },
    start: [0; 3],
    end: [0; 3],
    local_size: [0; 3],
    item: [0; 3],
    arguments: ptr::null(),
    regions: ptr::null(),
    private: ptr::null_mut(),
    saved: ptr::null_mut(),
    stop: ptr::null(),
    routines: routines::ALL,
    lanes: Lanes {
        regions: [0; MAX_LANES],
        offsets: [0; MAX_LANES],
        values: [0; MAX_LANES],
        extra: [0; MAX_LANES],
        indices: [0; MAX_LANES],
        upper_mask: 0,
        recent_regions: [0; _],
    },
    group: [0; 3],
    group_origin: [0; 3],
    observe: check::observe,
};

thread_local! {
    static ARENA: Cell<Option<Box<Arena>>> = const { Cell::new(None) };
}

/// The memory that a thread runs kernels in.
struct Arena {
    stack: DefaultStack,
    stack_size: u64,
    table: RegionTable,
    private: Scratch,
    saved: Scratch,
    pauses: Vec<u32>,
}

/// A routine finds the worker from the frame that it is given, so that comes first.
#[repr(C)]
pub(crate) struct Worker<'a> {
    pub frame: Frame,
    pub running: &'a Running<'a>,
    pub code: &'a Code,
    pub table: &'a RegionTable,
    /// Where each work-item of the running group waits.
    pub pauses: &'a mut Vec<u32>,
    pub log: Log,
    pub observer: Option<Box<Observer<'a>>>,
}

/// Sets this thread up to run groups of one size, and calls `body` on the stack that kernels run on.
pub(crate) fn enter<T>(
    running: &Running,
    code: &Code,
    local_size: [u64; 3],
    body: impl FnOnce(&mut Worker) -> T,
) -> Result<T, Refusal> {
    let (private_size, saved_size, stack_size) = match &code.form {
        Form::Instant(_, layout) => {
            let live = if layout.pauses.is_empty() { 1 } else { local_size.iter().product() };
            (layout.private_size.saturating_mul(live), layout.saved_size * live, layout.stack_size)
        }
        Form::Tuned(_, layout) => (layout.private_size, layout.saved_size, 0),
    };
    let mut arena = Arena::take(stack_size)?;
    let Arena { stack, table, private, saved, pauses, .. } = &mut *arena;
    table.bind(running, &code.needs)?;
    let (private, saved) = (private.reserve(private_size)?, saved.reserve(saved_size)?);

    if let Form::Tuned(..) = code.form {
        // A racy kernel can read a cell that it never wrote, and must not find another's region id there.
        // SAFETY: this much has just been reserved.
        unsafe { saved.write_bytes(0, saved_size as usize) };
    }

    let table = &*table;
    let recover = |id, offset, bytes, writes| table.recover(running, id, offset, bytes, writes);
    let result = run_on(stack, || {
        let observer = code.subject.as_ref().map(|subject| {
            let private = ptr::slice_from_raw_parts_mut(private, private_size as usize);
            let observer = Observer::new(running.watch(subject, table)?, table.rows(), private, &recover);
            observer.map(Box::new).map_err(check::cannot_check)
        });
        let observer = observer.transpose()?;
        let mut worker =
            Worker { frame: BLANK_FRAME, running, code, table, pauses, log: Log::default(), observer };
        let frame = &mut worker.frame;
        (frame.geometry, frame.local_size, frame.stop) =
            (running.geometry, local_size, &raw const running.stop);
        (frame.arguments, frame.regions) = (table.arguments(), table.rows().as_ptr());
        (frame.private, frame.saved) = (private, saved);
        let result = body(&mut worker);
        worker.log.observed_dropped_write = worker.observer.take().is_some_and(|observer| observer.finish());
        if !worker.log.is_empty() {
            running.log.lock().absorb(worker.log);
        }
        Ok(result)
    });
    if private_size.saturating_add(saved_size) <= KEPT_SIZE {
        // A launch from an exit handler finds the thread's storage gone, and does without.
        let _ = ARENA.try_with(|kept| kept.set(Some(arena)));
    }
    result
}

impl Arena {
    fn take(code_stack: u64) -> Result<Box<Arena>, OutOfMemory> {
        let kept = ARENA.try_with(Cell::take).ok().flatten();
        if let Some(arena) = kept.filter(|arena| arena.stack_size >= 2 * code_stack) {
            return Ok(arena);
        }
        let stack_size = STACK_SIZE.max(2 * code_stack);
        Ok(Box::new(Arena {
            stack: new_stack(stack_size as usize)?,
            stack_size,
            table: RegionTable::default(),
            private: Scratch::default(),
            saved: Scratch::default(),
            pauses: Vec::new(),
        }))
    }
}

impl Worker<'_> {
    /// The pointer covers the whole worker, as the routines need.
    pub fn frame_pointer(&mut self) -> *mut Frame {
        ptr::from_mut(self).cast()
    }

    pub fn run(&mut self, part: &Part) {
        match &self.code.form {
            Form::Instant(entry, layout) => scalar::run(self, *entry, layout, part),
            Form::Tuned(entry, layout) => {
                let (mut part, mut later) = (*part, Vec::new());
                loop {
                    [self.frame.start, self.frame.end] = match layout.schedule {
                        Schedule::Items => [part.start, part.end],
                        Schedule::Groups => part.groups(&self.frame.geometry),
                    };
                    // SAFETY: `enter` gave the frame the memory that the layout asks for.
                    if !unsafe { entry(self.frame_pointer()) } {
                        self.set_aside(part, &mut later);
                    }
                    let Some(next) = later.pop() else { return };
                    part = next;
                }
            }
        }
    }

    /// Leaves the tile that tuned code gave up on to the instant tier, and adds those after it to `later`.
    fn set_aside(&self, part: Part, later: &mut Vec<Part>) {
        let (tiling, offset) = (self.code.tiling(part, None), self.frame.geometry.global_offset);
        let tile = tiling.tile_at(std::array::from_fn(|dim| self.frame.item[dim] - offset[dim]));
        later.extend(tiling.boxes(tile + 1..tiling.len()));
        let mut abandoned = self.running.abandoned.lock();
        for tile in tiling.boxes(tile..tile + 1) {
            // Each thread adds its tiles in order, so one of the last few often ends where this begins.
            if !abandoned.iter_mut().rev().take(64).any(|earlier| earlier.absorb(&tile)) {
                abandoned.push(tile);
            }
        }
    }

    /// How many work-items share the private memory that the frame points to.
    pub fn lanes(&self) -> u32 {
        match &self.code.form {
            Form::Instant(..) => 1,
            Form::Tuned(_, layout) => layout.gang.lanes(),
        }
    }

    /// The global id of the work-item in a lane.
    pub fn work_item(&self, lane: u32) -> [u64; 3] {
        match &self.code.form {
            Form::Instant(..) => self.frame.item,
            Form::Tuned(_, layout) => layout.gang.work_item(&self.frame, lane),
        }
    }
}
