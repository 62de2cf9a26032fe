//! Spreads one part of a launch over the threads.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use crate::code::Code;
use crate::launch::Running;
use crate::outcome::Refusal;
use crate::parts::{Part, Tiling};
use crate::pool::with_crew;
use crate::shares::Shares;
use crate::tiers::Choice;
use crate::worker::{self, Worker};

/// Work that takes less than this is over before another thread could help.
const SOLO: Duration = Duration::from_micros(5);

/// A part of at most this size is tried on one thread even if it last took several times [`SOLO`].
const FEW_ITEMS: u64 = 1024;

/// How long a thread's chunks should last: long enough to hide the cost of claiming them, and short
/// enough to keep threads level.
const SHORTEST_CHUNK: Duration = Duration::from_micros(2);
const LONGEST_CHUNK: Duration = Duration::from_micros(200);

pub(crate) struct Job<'a> {
    running: &'a Running<'a>,
    choice: &'a Choice,
    code: &'a Code,
    part: Part,
    tiling: Tiling,
    threads: usize,
}

/// What one thread has done.
#[derive(Clone, Copy)]
struct Progress {
    start: Instant,
    now: Instant,
    items: u64,
}

impl<'a> Job<'a> {
    pub fn new(running: &'a Running<'a>, choice: &'a Choice, part: Part) -> Self {
        let code = &*choice.code;
        let tiling = code.tiling(part, choice.grain);
        let permitted = running.kernel.unit.settings.threads.min(running.launch.max_threads);
        let permitted = permitted - usize::from(choice.spares_a_core && permitted > 1);
        let threads = if code.is_solo() { 1 } else { permitted.clamp(1, tiling.len() as usize) };
        Job { running, choice, code, part, tiling, threads }
    }

    /// Adds to `unfinished` whatever the choice of code no longer covered, and returns the time taken.
    pub fn run(&self, unfinished: &mut SmallVec<Part, 4>) -> Result<Duration, Refusal> {
        let mut was_shared = false;
        let own = worker::enter(self.running, self.code, self.part.local_size, |worker| {
            let mut progress = Progress::new();
            let mut tiles = 0..self.tiling.len();
            let expected = self.code.pace.predict(self.part.items());
            let is_alone = self.threads == 1 && self.choice.until.is_none();
            // A pace that was measured in company includes the cost of sharing, which is most of a small launch.
            let may_be_brief = if self.part.items() <= FEW_ITEMS { 8 * SOLO } else { SOLO };
            if is_alone || expected.is_some_and(|time| time < may_be_brief) {
                // The last launch may be a poor guide to this one, so a sample is timed first.
                tiles.start = if is_alone { tiles.end } else { tiles.end.div_ceil(8) };
                self.run_tiles(worker, 0..tiles.start, &mut progress);
                if !tiles.is_empty() && progress.time() < SOLO / 4 {
                    self.run_tiles(worker, tiles.clone(), &mut progress);
                    tiles.start = tiles.end;
                }
            }
            if !tiles.is_empty() {
                was_shared = true;
                let left = self.share_out(worker, tiles, &mut progress);
                unfinished.extend(left.unclaimed().rev().flat_map(|tiles| self.tiling.boxes(tiles)));
            }
            progress
        })?;
        if own.items > 0 {
            self.code.pace.record(own.time(), own.items);
            self.running.kernel.pace.record(own.time(), own.items);
        }
        Ok(if was_shared { own.start.elapsed() } else { own.time() })
    }

    /// Runs tiles on all the job's threads. The result tells which of them nobody claimed.
    fn share_out(&self, own: &mut Worker, tiles: Range<u64>, progress: &mut Progress) -> Shares {
        // A group may wait for an earlier one, so work that can be broken off must leave no gap behind it.
        let shares = Shares::new(tiles, if self.choice.until.is_some() { 1 } else { self.threads });
        let (running, code, start) = (self.running, self.code, progress.start);
        // A thread that cannot get its memory leaves the work to the others.
        let help = |thread| {
            let _ = worker::enter(running, code, self.part.local_size, |worker| {
                self.drain(worker, &shares, thread, &mut Progress { start, ..Progress::new() }, &|| {});
            });
        };
        with_crew(self.threads, &help, |crew| self.drain(own, &shares, 0, progress, &|| crew.recruit()));
        shares
    }

    /// Claims and runs chunks, each sized by how long the last one took, until none is left or the code must
    /// change. Calls `recruit` once the part is known to be worth other threads' help.
    fn drain(
        &self,
        worker: &mut Worker,
        shares: &Shares,
        thread: usize,
        progress: &mut Progress,
        recruit: &dyn Fn(),
    ) {
        let expected = self.code.pace.predict(self.part.items()).unwrap_or(Duration::MAX);
        let tiles_in = |goal: Duration, tiles: u64, time: Duration| {
            ((tiles as f64 * goal.as_secs_f64() / time.as_secs_f64()) as u64).max(1)
        };
        let mut least =
            tiles_in(SHORTEST_CHUNK, self.tiling.len(), expected).min(self.tiling.len().div_ceil(64));
        let mut most = tiles_in(LONGEST_CHUNK, self.tiling.len(), expected);
        // Starting the workers takes longer than many a first launch, so a sample shows the need.
        let mut is_long = expected < Duration::MAX || self.tiling.len() < 64;
        loop {
            if is_long {
                recruit();
            }
            let Some(tiles) = shares.claim(thread, least, most) else { return };
            let (count, before) = (tiles.end - tiles.start, progress.now);
            self.run_tiles(worker, tiles, progress);
            let is_due = self.choice.until.as_ref().is_some_and(|is_due| is_due(progress.time()));
            if is_due || self.running.stop.load(Relaxed) != 0 {
                return shares.close();
            }
            let time = progress.now - before;
            is_long |= progress.time() > 10 * SOLO;
            least = tiles_in(SHORTEST_CHUNK, count, time).min(count);
            most = tiles_in(LONGEST_CHUNK, count, time).min(most.saturating_mul(8));
        }
    }

    fn run_tiles(&self, worker: &mut Worker, tiles: Range<u64>, progress: &mut Progress) {
        for part in self.tiling.boxes(tiles) {
            worker.run(&part);
            progress.items += part.items();
        }
        progress.now = Instant::now();
    }
}

impl Progress {
    fn new() -> Self {
        let now = Instant::now();
        Progress { start: now, now, items: 0 }
    }

    fn time(&self) -> Duration {
        self.now - self.start
    }
}
