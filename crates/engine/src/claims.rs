//! Keeps code whose atomics take no lock apart from every other launch with atomics on the same memory.
//!
//! Such *solo* code runs on one thread, and beats all the threads where they would fight over cache lines.

use std::sync::{Condvar, PoisonError};

use smallvec::SmallVec;

use crate::{Binding, Lock, Memory, PerProcess};

static CLAIMS: PerProcess<Claims> = PerProcess::new(Claims::default);

#[derive(Default)]
struct Claims {
    running: Lock<Running>,
    solo_ended: Condvar,
}

#[derive(Default)]
struct Running {
    entries: Vec<Entry>,
    started: u64,
}

struct Entry {
    id: u64,
    written: SmallVec<Memory, 4>,
    is_solo: bool,
}

impl Entry {
    fn overlaps(&self, other: &Entry) -> bool {
        self.written.iter().any(|a| other.written.iter().any(|b| a.overlaps(b)))
    }
}

/// Held by a launch that has atomics, for as long as it runs.
pub(crate) struct Claim {
    claims: &'static Claims,
    id: u64,
}

impl Claim {
    /// Waits for any solo code that uses the same memory.
    pub fn new(arguments: &[Binding]) -> Claim {
        let written = arguments.iter().filter_map(Binding::memory).filter(|memory| memory.writable);
        let claims = CLAIMS.get();
        let mut running = claims.running.lock();
        running.started += 1;
        let entry = Entry { id: running.started, written: written.copied().collect(), is_solo: false };
        let is_blocked = |running: &mut Running| {
            running.entries.iter().any(|other| other.is_solo && other.overlaps(&entry))
        };
        running = claims.solo_ended.wait_while(running, is_blocked).unwrap_or_else(PoisonError::into_inner);
        Claim { claims, id: running.entries.push_mut(entry).id }
    }

    /// Shuts other launches out of the memory, unless one is there already.
    pub fn try_solo(&self) -> bool {
        let entries = &mut self.claims.running.lock().entries;
        let own = self.position(entries);
        entries[own].is_solo =
            !entries.iter().any(|other| other.id != self.id && other.overlaps(&entries[own]));
        entries[own].is_solo
    }

    fn position(&self, entries: &[Entry]) -> usize {
        entries.iter().position(|entry| entry.id == self.id).expect("a claim is listed until it is dropped")
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let entries = &mut self.claims.running.lock().entries;
        if entries.swap_remove(self.position(entries)).is_solo {
            self.claims.solo_ended.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use super::*;

    fn claim(address: usize, len: usize) -> Claim {
        Claim::new(&[Binding::Memory(Memory::new(address, len, true))])
    }

    #[test]
    fn solo_code_runs_only_where_no_other_launch_is() {
        let (first, beside) = (claim(0x100, 16), claim(0x110, 16));
        let across = claim(0x108, 4);
        assert!(!first.try_solo());
        assert!(beside.try_solo());
        drop(across);
        assert!(first.try_solo());
    }

    #[test]
    fn a_launch_waits_for_solo_code() {
        let (solo, has_ended) = (claim(0x200, 16), AtomicBool::new(false));
        assert!(solo.try_solo());
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| (claim(0x204, 4), has_ended.load(SeqCst)).1);
            (0..100).for_each(|_| std::thread::yield_now());
            has_ended.store(true, SeqCst);
            drop(solo);
            assert!(waiter.join().unwrap());
        });
    }
}
