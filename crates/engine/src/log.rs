//! What work-items leave to be told: faults and printed text.

use std::array::from_fn;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use ferrocl_abi::Site;
use ferrocl_report::Fault;

use crate::launch::Running;
use crate::outcome::Refusal;
use crate::printf::PRINTF_BUFFER_SIZE;
use crate::worker::Worker;
use crate::{Failure, Outcome, Report, Severity, helper, in_default_float_mode, publish};

#[derive(Default)]
pub(crate) struct Log {
    reads: Faults,
    writes: Faults,
    /// Some of the `reads` were given bytes from around a sub-buffer.
    pub has_read_parent: bool,
    /// The checker reports its own faults.
    pub observed_dropped_write: bool,
    text: Vec<u8>,
    /// The place of each piece of `text` in the output.
    pieces: Vec<([u64; 3], Range<usize>)>,
}

/// Keeps the fault of the lowest work-item, so that the report does not depend on the schedule.
#[derive(Default)]
struct Faults {
    lowest: Option<Box<Fault>>,
    count: u64,
}

/// Sorts ids as their linear ids.
fn rank([x, y, z]: [u64; 3]) -> [u64; 3] {
    [z, y, x]
}

impl Faults {
    fn add(&mut self, count: u64, item: [u64; 3], fault: impl FnOnce() -> Box<Fault>) {
        self.count += count;
        if self.lowest.as_ref().is_none_or(|lowest| rank(item) < rank(lowest.item)) {
            self.lowest = Some(fault());
        }
    }

    fn absorb(&mut self, other: Faults) {
        if let Some(fault) = other.lowest {
            self.add(other.count, fault.item, || fault);
        }
    }
}

impl Log {
    pub fn is_empty(&self) -> bool {
        self.reads.count == 0
            && self.writes.count == 0
            && self.text.is_empty()
            && !self.observed_dropped_write
    }

    pub fn absorb(&mut self, other: Log) {
        self.reads.absorb(other.reads);
        self.writes.absorb(other.writes);
        self.has_read_parent |= other.has_read_parent;
        self.observed_dropped_write |= other.observed_dropped_write;
        let base = self.text.len();
        self.text.extend(other.text);
        self.pieces.extend(
            other.pieces.into_iter().map(|(place, piece)| (place, base + piece.start..base + piece.end)),
        );
    }
}

impl Worker<'_> {
    pub fn record_fault(&mut self, site: Site, region: u32, offset: u64, lane: u32) {
        let item = self.work_item(lane);
        let faults = if site.kind.writes() { &mut self.log.writes } else { &mut self.log.reads };
        let (table, regions) = (self.table, &self.code.needs.regions);
        faults.add(1, item, || {
            let row = table.rows().get(region as usize).copied().unwrap_or_default();
            Box::new(Fault {
                site,
                item,
                offset,
                row,
                region: table.own_row(region).map(|own| regions[own].clone()),
            })
        });
    }

    /// Gives `false` if the launch has printed too much.
    pub fn record_text(&mut self, lane: u32, text: &[u8]) -> bool {
        if self.running.printed_bytes.fetch_add(text.len(), Relaxed) + text.len() > PRINTF_BUFFER_SIZE {
            return false;
        }
        // Output is in order of work-item, or of group where the order within a group means something.
        let (mut place, geometry) = (self.work_item(lane), &self.frame.geometry);
        let summary = self.running.kernel.summary();
        if summary.uses_barriers || summary.uses_sub_groups {
            place =
                from_fn(|dim| (place[dim] - geometry.global_offset[dim]) / geometry.enqueued_local_size[dim]);
        }
        let start = self.log.text.len();
        self.log.text.extend_from_slice(text);
        match self.log.pieces.last_mut() {
            Some((last, piece)) if *last == rank(place) => piece.end += text.len(),
            _ => self.log.pieces.push((rank(place), start..start + text.len())),
        }
        true
    }
}

impl Running<'_> {
    pub fn into_outcome(mut self, refusal: Option<Refusal>) -> Outcome {
        let mut log = std::mem::take(self.log.get_mut());
        let mut outcome = Outcome::default();
        let (kernel, name) = (self.kernel, &self.kernel.declaration().name);
        if let Some(Refusal { failure, reason }) = refusal {
            outcome.failure = Some(failure);
            outcome.reports.push(Report::new(Severity::Error, format!("kernel `{name}` failed: {reason}")));
            // Code that is being stopped computes with zeros, so its faults are not the kernel's.
            (log.reads, log.writes) = Default::default();
        }
        if let Some(watch) = self.watch.take() {
            let findings = in_default_float_mode(|| watch.finish());
            // A stopped launch's findings are as doubtful as its faults.
            outcome.reports.extend(publish(findings.into_iter().filter(|_| outcome.failure.is_none())));
            (log.reads, log.writes) = Default::default();
            if log.observed_dropped_write && !kernel.unit.settings.tolerate_writes {
                outcome.failure.get_or_insert(Failure::DroppedWrite);
            }
        }
        if let Some(fault) = &log.reads.lowest
            && !kernel.reported_read.swap(true, Relaxed)
        {
            outcome.reports.push(self.report(fault, Severity::Warning, &log));
        }
        if let Some(fault) = &log.writes.lowest {
            if !kernel.unit.settings.tolerate_writes {
                outcome.failure = Some(Failure::DroppedWrite);
                outcome.reports.push(self.report(fault, Severity::Error, &log));
            } else if !kernel.reported_write.swap(true, Relaxed) {
                outcome.reports.push(self.report(fault, Severity::Warning, &log));
            }
        }
        if *self.printed_bytes.get_mut() > PRINTF_BUFFER_SIZE {
            let message =
                format!("kernel `{name}` printed more than {PRINTF_BUFFER_SIZE} bytes; the rest was dropped");
            outcome.reports.push(Report::new(Severity::Warning, message));
        }
        outcome.reports.extend(helper::untold_complaint());
        log.pieces.sort_by_key(|&(place, _)| place);
        for (_, piece) in log.pieces {
            outcome.printed.extend_from_slice(&log.text[piece]);
        }
        outcome
    }

    fn report(&self, fault: &Fault, severity: Severity, log: &Log) -> Report {
        let declaration = self.kernel.declaration();
        let count = if fault.site.kind.writes() { log.writes.count } else { log.reads.count };
        let outcome = match (fault.site.kind.writes(), count) {
            (true, 1) => "write, which was dropped",
            (true, _) => "writes, which were dropped",
            (false, 1) if log.has_read_parent => "read, which reached the sub-buffer's parent",
            (false, _) if log.has_read_parent => {
                "reads, which gave zero unless they reached a sub-buffer's parent"
            }
            (false, 1) => "read, which gave zero",
            (false, _) => "reads, which gave zero",
        };
        let message = fault.message(&self.kernel.unit.module.sources, &declaration.arguments, &self.geometry);
        let note = format!("kernel `{}` made {count} such {outcome}", declaration.name);
        Report { severity, text: message.with_note(note).render(severity, None) }
    }
}
