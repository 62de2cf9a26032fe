//! Deals a range of indices out to threads.
//!
//! Each thread starts on a contiguous share of its own, so that a repeated job finds its data in the
//! same core's cache. A thread that has finished its share takes from the others'.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use smallvec::SmallVec;

use crate::{pool, settings};

pub(crate) struct Shares {
    shares: SmallVec<Share, 4>,
    closed: AtomicBool,
}

#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

impl Shares {
    pub fn new(range: Range<u64>, count: usize) -> Self {
        let length = u128::from(range.end - range.start);
        let boundary = |share| range.start + (length * share as u128).div_ceil(count as u128) as u64;
        let shares = (0..count).map(|i| Share { next: AtomicU64::new(boundary(i)), end: boundary(i + 1) });
        Shares { shares: shares.collect(), closed: AtomicBool::new(false) }
    }

    /// Up to `most` indices. Claims shrink towards `least` as a share runs out, so that threads end together.
    pub fn claim(&self, thread: usize, least: u64, most: u64) -> Option<Range<u64>> {
        if self.closed.load(Relaxed) {
            return None;
        }
        let (before, after) = self.shares.split_at(thread % self.shares.len());
        after.iter().chain(before).find_map(|share| {
            let end = |next: u64| {
                let left = share.end - next;
                next + (left / 2).min(most).max(least).min(left)
            };
            let start = share.next.try_update(Relaxed, Relaxed, |next| (next < share.end).then(|| end(next)));
            start.ok().map(|start| start..end(start))
        })
    }

    /// Refuses further claims.
    pub fn close(&self) {
        self.closed.store(true, Relaxed);
    }

    pub fn unclaimed(&self) -> impl DoubleEndedIterator<Item = Range<u64>> {
        self.shares.iter().map(|share| share.next.load(Relaxed)..share.end)
    }
}

/// Calls `work` on disjoint ranges that cover `0..count`, on all cores and on the calling thread.
/// Threads take `grain` indices at a time, which should be 20 microseconds of work or more.
pub fn parallel_for(count: usize, grain: usize, max_threads: usize, work: impl Fn(Range<usize>) + Sync) {
    let grain = grain.max(1);
    let threads = settings().threads.min(max_threads).min(count / grain);
    if threads < 2 {
        return work(0..count);
    }
    let shares = Shares::new(0..count as u64, threads);
    let drain = |thread| {
        while let Some(range) = shares.claim(thread, grain as u64, grain as u64) {
            work(range.start as usize..range.end as usize);
        }
    };
    pool::with_crew(threads, &drain, |crew| {
        crew.recruit();
        drain(0);
    });
}
