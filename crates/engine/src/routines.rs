//! The rare paths that compiled code calls. A panic here would abort the host.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use ferrocl_abi::{Frame, GangAccess, PrintfRecord, Routines, Site, SiteKind, packed_lane};
use ferrocl_ir::{AtomicOp, Type};

use crate::printf::{self, PRINTF_BUFFER_SIZE};
use crate::regions::Place;
use crate::worker::Worker;
use crate::{Lock, PerProcess};

pub(crate) const ALL: Routines = Routines { access, gang_access, locate, printf };

/// More records than this are taken for a corrupt count.
const MAX_RECORDS: u64 = 1 << 16;

unsafe extern "C" fn access(frame: *mut Frame, mask: u64, site: u64) {
    // SAFETY: compiled code passes on the pointer to its worker, which nothing else uses meanwhile.
    let worker = unsafe { &mut *frame.cast::<Worker>() };
    let site = Site::unpack(site);
    for lane in worker.frame.lanes.active(mask) {
        let (lanes, index) = (&worker.frame.lanes, lane as usize);
        let (region, offset) = (lanes.regions[index], lanes.offsets[index]);
        let operands = [lanes.values[index], lanes.extra[index]];
        let (table, running, bytes) = (worker.table, worker.running, site.bytes.into());
        let mut place = table.resolve(running, region, offset, bytes, site.kind.writes());
        if place.is_none() {
            worker.record_fault(site, region, offset, lane);
            place = table.find_in_parent(running, region, offset, bytes).filter(|_| !site.kind.writes());
            worker.log.has_read_parent |= place.is_some();
        }
        let access =
            |place| Bytes { worker, place, lane, len: site.bytes.into() }.access(site.kind, operands);
        worker.frame.lanes.values[index] = place.map_or(0, access);
    }
}

unsafe extern "C" fn gang_access(frame: *mut Frame, mask: u64, site: u64, form: u64, region: u32, base: u64) {
    let (form, bytes) = (GangAccess::unpack(form), usize::from(Site::unpack(site).bytes));
    // SAFETY: as in `access`.
    let lanes = unsafe { &mut (*frame).lanes };
    // Going down, a lane's own place is never one that is still to be read.
    for lane in lanes.active(mask).rev().map(|lane| lane as usize) {
        lanes.values[lane] = packed_lane(&lanes.values, bytes, lane);
        lanes.extra[lane] = packed_lane(&lanes.extra, bytes, lane);
        lanes.offsets[lane] = base.wrapping_add(form.offset(&lanes.indices, lane));
        if region != GangAccess::REGION_BY_LANE {
            lanes.regions[lane] = region;
        }
    }
    // SAFETY: as in `access`, and the earlier borrow has ended.
    let lanes = unsafe {
        access(frame, mask, site);
        &mut (*frame).lanes
    };
    // Going up, likewise.
    for lane in lanes.active(mask).map(|lane| lane as usize) {
        let (result, shift) = (lanes.values[lane], lane * bytes % 8 * 8);
        let word = &mut lanes.values[lane * bytes / 8];
        *word = *word & ((1 << shift) - 1) | result << shift;
    }
}

unsafe extern "C" fn locate(frame: *mut Frame, mask: u64) {
    // SAFETY: as in `access`.
    let worker = unsafe { &mut *frame.cast::<Worker>() };
    let lanes = &mut worker.frame.lanes;
    for lane in lanes.active(mask) {
        lanes.regions[lane as usize] = worker.table.locate(lanes.offsets[lane as usize]);
    }
}

unsafe extern "C" fn printf(frame: *mut Frame, mask: u64) {
    // SAFETY: as in `access`.
    let worker = unsafe { &mut *frame.cast::<Worker>() };
    for lane in worker.frame.lanes.active(mask) {
        let (lanes, index) = (&worker.frame.lanes, lane as usize);
        let (format, records, count) = (lanes.offsets[index], lanes.values[index], lanes.extra[index] as u32);
        let reader = Reader { worker, lane };
        let text = reader.string(format, PRINTF_BUFFER_SIZE).zip(reader.records(records, count.into()));
        let text = text
            .map(|(format, records)| printf::format(&format, &records, &|at, most| reader.string(at, most)));
        let printed = text.is_some_and(|text| worker.record_text(lane, &text.bytes) && text.is_valid);
        worker.frame.lanes.values[index] = if printed { 0 } else { u32::MAX.into() };
    }
}

/// Reads by address, on behalf of the work-item in a lane.
struct Reader<'a> {
    worker: &'a Worker<'a>,
    lane: u32,
}

impl Reader<'_> {
    fn read(&self, address: u64, len: usize) -> Option<u64> {
        let place = self.worker.table.find(self.worker.running, address, len as u64, false)?;
        Some(Bytes { worker: self.worker, place, lane: self.lane, len }.read())
    }

    /// Ends at a null byte, at the end of the allocation, or after `most` bytes.
    fn string(&self, address: u64, most: usize) -> Option<Vec<u8>> {
        self.read(address, 1)?;
        let bytes =
            (address..).take(most).map_while(|address| self.read(address, 1).filter(|&byte| byte != 0));
        Some(bytes.map(|byte| byte as u8).collect())
    }

    fn records(&self, address: u64, count: u64) -> Option<Vec<PrintfRecord>> {
        let record = |index: u64| {
            let start = address.checked_add(index * size_of::<PrintfRecord>() as u64)?;
            let (bits, rest) = (self.read(start, 8)?, self.read(start + 8, 8)?);
            Some(PrintfRecord { bits, class: rest as u32, components: (rest >> 32) as u32 })
        };
        (0..count.min(MAX_RECORDS)).map(record).collect()
    }
}

/// Up to eight bytes that the region table has allowed an access to.
struct Bytes<'a> {
    worker: &'a Worker<'a>,
    place: Place,
    lane: u32,
    len: usize,
}

impl Bytes<'_> {
    fn access(&self, kind: SiteKind, operands: [u64; 2]) -> u64 {
        match kind {
            SiteKind::Load => self.read(),
            SiteKind::Store => {
                self.write(operands[0]);
                0
            }
            SiteKind::Atomic(op) => self.atomic(op, operands),
        }
    }

    /// Private memory is interleaved across the lanes, as [`Frame::private`] describes.
    fn byte(&self, index: usize) -> *mut u8 {
        match self.place {
            Place::Memory(start) => start.wrapping_add(index),
            Place::Private(offset) => {
                let (byte, lanes) = (offset as usize + index, self.worker.lanes() as usize);
                self.worker
                    .frame
                    .private
                    .wrapping_add(byte / 4 * 4 * lanes + 4 * self.lane as usize + byte % 4)
            }
        }
    }

    fn read(&self) -> u64 {
        (0..self.len).fold(0, |bits, index| {
            // SAFETY: the table allowed reading these bytes.
            bits | u64::from(unsafe { self.byte(index).read_volatile() }) << (8 * index)
        })
    }

    fn write(&self, bits: u64) {
        for index in 0..self.len {
            // SAFETY: the table allowed writing these bytes.
            unsafe { self.byte(index).write_volatile((bits >> (8 * index)) as u8) };
        }
    }

    fn atomic(&self, op: AtomicOp, operands: [u64; 2]) -> u64 {
        let ty = match (op, self.len) {
            (AtomicOp::FAdd, 4) => Type::F32,
            (AtomicOp::FAdd, _) => Type::F64,
            (_, 4) => Type::I32,
            _ => Type::I64,
        };
        let operands = operands.map(|bits| bits & ty.mask());
        let update = |old: u64| (op != AtomicOp::Load).then(|| op.apply(ty, old, &operands));
        let (Ok(old) | Err(old)) = match (self.place, self.len) {
            (Place::Memory(at), 4) if at.cast::<u32>().is_aligned() => {
                // SAFETY: the table allowed the access, and it is aligned.
                let cell = unsafe { AtomicU32::from_ptr(at.cast()) };
                let result = cell.try_update(SeqCst, SeqCst, |old| update(old.into()).map(|new| new as u32));
                result.map(u64::from).map_err(u64::from)
            }
            (Place::Memory(at), 8) if at.cast::<u64>().is_aligned() => {
                // SAFETY: as above.
                unsafe { AtomicU64::from_ptr(at.cast()) }.try_update(SeqCst, SeqCst, update)
            }
            _ => {
                // The machine has no safe instruction for a misaligned atomic.
                static MISALIGNED: PerProcess<Lock<()>> = PerProcess::new(Lock::default);
                let is_shared = matches!(self.place, Place::Memory(_));
                let _guard = is_shared.then(|| MISALIGNED.get().lock());
                let old = self.read();
                if let Some(new) = update(old) {
                    self.write(new);
                }
                Ok(old)
            }
        };
        old
    }
}
