//! The table of the allocations that a launch may touch.
//!
//! The program's own regions come first. If it looks pointers up by address, the table goes on with a
//! second copy of each, and then with the launch's other allocations. A pointer into one of those
//! later rows is *recovered*: its region is only a guess, since it may have strayed before it was
//! stored, so an access through it that fails is looked up again by its final address.
//!
//! The null region is not recovered: the optimiser takes it to reach nothing, whatever the offset. An
//! address that lies in no allocation gets the second copy of it instead.

use ferrocl_abi::Region;
use ferrocl_ir::{ArgumentKind, RegionData, RegionId, RegionKind, Space};

use crate::code::Needs;
use crate::launch::Running;
use crate::memory::{ALIGNMENT, Scratch};
use crate::{Binding, Memory, OutOfMemory};

/// Private regions have addresses that no memory has, this far apart.
const PRIVATE_ADDRESSES: u64 = 1 << 62;
const PRIVATE_SPACING: u64 = 1 << 36;

#[derive(Default)]
pub(crate) struct RegionTable {
    rows: Vec<Region>,
    /// How many rows are the program's own.
    own: usize,
    /// The first address and id of each later row in memory, in order. None lies inside another.
    by_address: Vec<(u64, u32)>,
    /// This thread's copy of the by-value arguments, followed by its local memory.
    scratch: Scratch,
}

/// Where the bytes of an access lie.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Memory(*mut u8),
    /// An offset in the work-item's private memory.
    Private(u64),
}

impl RegionTable {
    pub fn bind(&mut self, running: &Running, needs: &Needs) -> Result<(), OutOfMemory> {
        let (kernel, bindings) = (running.kernel, running.launch.arguments);
        let local_size = |region: &RegionData| match region.kind {
            RegionKind::Argument(index) => match bindings[index as usize] {
                // A plane of an array is smaller than the whole.
                Binding::Local(size) => region.size.or(Some(size)),
                _ => None,
            },
            RegionKind::Variable(_) if region.space == Space::Local => region.size,
            _ => None,
        };
        // The gap keeps a pointer just past one region from being taken for the next.
        let padded = |size: u64| size.saturating_add(ALIGNMENT) & !(ALIGNMENT - 1);
        let mut used = padded(kernel.argument_offsets[bindings.len()] as u64);
        let total = needs.regions.iter().filter_map(local_size).map(padded).fold(used, u64::saturating_add);
        let scratch = self.scratch.reserve(total)?;

        self.rows.clear();
        for (id, region) in needs.regions.iter().enumerate() {
            let row = if let Some(size) = local_size(region) {
                used += padded(size);
                let start = scratch.addr() + (used - padded(size)) as usize;
                in_memory(Memory::new(start, size as usize, true), Space::Local)
            } else {
                match region.kind {
                    RegionKind::Null => in_memory(Memory::NULL, Space::Global),
                    RegionKind::Variable(global) => in_memory(kernel.unit.variable(global), region.space),
                    RegionKind::Argument(index) => {
                        let copy = scratch.wrapping_add(kernel.argument_offsets[index as usize]);
                        // SAFETY: the launch has checked each binding against its argument, whose room this is.
                        unsafe { bind_argument(&bindings[index as usize], region.space, copy) }
                    }
                    RegionKind::Private { offset } => Region {
                        address: PRIVATE_ADDRESSES + id as u64 * PRIVATE_SPACING + PRIVATE_SPACING / 2,
                        private_offset: offset,
                        private_size: region.size.unwrap_or(0),
                        space: Space::Private as u64,
                        ..Region::default()
                    },
                }
            };
            self.rows.push(row);
        }
        self.own = self.rows.len();
        self.by_address.clear();
        if needs.locates {
            self.rows.extend_from_within(..);
            // A buffer that is bound as constant may hold bytes that another argument makes global.
            for (row, binding) in self.rows[self.own + 1..].iter_mut().zip(bindings) {
                if let Binding::Memory(_) = binding {
                    row.space = Space::Global as u64;
                }
            }
            self.rows.extend(other_allocations(running));
            self.index_by_address();
        }
        Ok(())
    }

    fn index_by_address(&mut self) {
        let rows = &self.rows;
        let later = (self.own..rows.len()).filter(|&id| rows[id].readable > 0);
        self.by_address.extend(later.map(|id| (rows[id].address, id as u32)));
        // Of the rows that start together, the one that allows most comes first and is kept.
        self.by_address.sort_unstable_by_key(|&(address, id)| {
            (address, !rows[id as usize].readable, !rows[id as usize].writable, id)
        });
        let mut covered = 0;
        self.by_address.retain(|&(address, id)| {
            let end = address + rows[id as usize].readable;
            let is_new = end > covered;
            covered = covered.max(end);
            is_new
        });
    }

    pub fn rows(&self) -> &[Region] {
        &self.rows
    }

    pub fn arguments(&self) -> *const u8 {
        self.scratch.as_ptr()
    }

    /// The row of the program's own region that a row stands for, if any.
    pub fn own_row(&self, id: u32) -> Option<usize> {
        ((id as usize) < 2 * self.own).then(|| id as usize % self.own)
    }

    /// The recovered row that holds an address or ends at it, or else one that holds nothing.
    pub fn locate(&self, address: u64) -> u32 {
        if address == 0 {
            return RegionId::NULL.as_u32();
        }
        if let Some(id) = self.private_row(address) {
            return (self.own + id) as u32;
        }
        let candidates = &self.by_address[..self.by_address.partition_point(|&(start, _)| start <= address)];
        let found =
            candidates.last().filter(|&&(start, id)| address - start <= self.rows[id as usize].readable);
        found.map_or(self.own as u32, |&(_, id)| id)
    }

    fn private_row(&self, address: u64) -> Option<usize> {
        let id = (address.checked_sub(PRIVATE_ADDRESSES)? / PRIVATE_SPACING) as usize;
        (id < self.own && self.rows[id].space == Space::Private as u64).then_some(id)
    }

    /// Finds the bytes of an access that failed its inline check, if it may have them.
    pub fn resolve(
        &self,
        running: &Running,
        id: u32,
        offset: u64,
        bytes: u64,
        writes: bool,
    ) -> Option<Place> {
        let row = self.rows.get(id as usize)?;
        let address = row.address.wrapping_add(offset);
        place_in(row, address, bytes, writes).or_else(|| {
            if id as usize >= self.own {
                return self.find(running, address, bytes, writes);
            }
            // The arguments' rows follow the null region. A pointer into the middle of an allocation may
            // reach back before its row.
            let index = (id as usize).checked_sub(1)?;
            let argument = running.kernel.declaration().arguments.get(index)?;
            match (argument.kind, &running.launch.arguments[index]) {
                (ArgumentKind::Pointer { space, .. }, &Binding::Memory(memory)) => {
                    place_in(&in_memory(whole(memory), space), address, bytes, writes)
                }
                _ => None,
            }
        })
    }

    /// Finds the bytes of a read that has left a sub-buffer but not its parent. It is the kernel's fault, but
    /// other drivers let it pass, and programs that pack their structures into one buffer rely on that.
    pub fn find_in_parent(&self, running: &Running, id: u32, offset: u64, bytes: u64) -> Option<Place> {
        let origin = self.rows.get(id as usize)?.address;
        let buffers = running.launch.arguments.iter().filter_map(|binding| match binding {
            Binding::Memory(memory) if id as usize >= self.own || memory.address as u64 == origin => {
                Some(memory)
            }
            _ => None,
        });
        buffers
            .map(|&Memory { parent: [start, len], .. }| {
                in_memory(Memory::new(start, len, false), Space::Global)
            })
            .find_map(|parent| place_in(&parent, origin.wrapping_add(offset), bytes, false))
    }

    /// Like [`RegionTable::resolve`], but gives a row and an offset in it.
    pub fn recover(
        &self,
        running: &Running,
        id: u32,
        offset: u64,
        bytes: u64,
        writes: bool,
    ) -> Option<(u32, u64)> {
        self.resolve(running, id, offset, bytes, writes)?;
        let address = self.rows[id as usize].address.wrapping_add(offset);
        let id = self.rows.iter().position(|row| place_in(row, address, bytes, writes).is_some())?;
        Some((id as u32, address - self.rows[id].address))
    }

    /// Looks through every allocation of the launch.
    pub fn find(&self, running: &Running, address: u64, bytes: u64, writes: bool) -> Option<Place> {
        let place = |row: &Region| place_in(row, address, bytes, writes);
        match self.private_row(address) {
            Some(id) => place(&self.rows[id]),
            None => self.rows[..self.own]
                .iter()
                .find_map(place)
                .or_else(|| other_allocations(running).find_map(|row| place(&row))),
        }
    }
}

fn place_in(row: &Region, address: u64, bytes: u64, writes: bool) -> Option<Place> {
    let offset = address.checked_sub(row.address)?;
    let end = offset.checked_add(bytes)?;
    if end <= row.private_size {
        return Some(Place::Private(row.private_offset + offset));
    }
    (end <= if writes { row.writable } else { row.readable }).then_some(Place::Memory(address as *mut u8))
}

/// What a kernel can reach only through pointers that it finds in memory or makes from integers.
fn other_allocations<'a>(running: &'a Running) -> impl Iterator<Item = Region> + 'a {
    let unit = &running.kernel.unit;
    let variables =
        unit.module.globals.iter().map(|(global, data)| in_memory(unit.variable(global), data.space));
    let interior = running.launch.arguments.iter().filter_map(|binding| match binding {
        Binding::Memory(memory) if memory.before > 0 => Some(memory),
        _ => None,
    });
    variables
        .chain(interior.chain(running.launch.shared).map(|&memory| in_memory(whole(memory), Space::Global)))
}

fn whole(memory: Memory) -> Memory {
    Memory::new(memory.address - memory.before, memory.len + memory.before, memory.writable)
}

fn in_memory(memory: Memory, space: Space) -> Region {
    let writable = if memory.writable && space != Space::Constant { memory.len as u64 } else { 0 };
    Region {
        address: memory.address as u64,
        readable: memory.len as u64,
        writable,
        space: space as u64,
        ..Region::default()
    }
}

/// # Safety
///
/// `copy` must have room for the bytes of a value or a sampler.
unsafe fn bind_argument(binding: &Binding, space: Space, copy: *mut u8) -> Region {
    let by_value = |bytes: &[u8]| {
        // SAFETY: the caller gives the room.
        unsafe { copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        in_memory(Memory::new(copy.addr(), bytes.len(), false), space)
    };
    match binding {
        Binding::Value(bytes) => by_value(bytes),
        Binding::Sampler(flags) => by_value(&flags.to_ne_bytes()),
        Binding::Memory(memory) => in_memory(*memory, space),
        Binding::Image(image) => Region {
            width: image.width,
            height: image.height,
            depth: image.depth,
            row_pitch: image.row_pitch,
            slice_pitch: image.slice_pitch,
            channel_order: image.channel_order.into(),
            channel_type: image.channel_type.into(),
            ..in_memory(image.memory, Space::Global)
        },
        Binding::Local(_) => unreachable!("local memory is laid out with the variables"),
    }
}
