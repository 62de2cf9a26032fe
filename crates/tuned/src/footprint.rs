//! What a kernel does with the memory that other groups, and the host, can see.

use std::collections::BTreeMap;

use ferrocl_ir::{
    AtomicOp, EntityRef, EntitySet, Function, Op, RegionData, RegionId, RegionKind, Space, Type, Value,
};
use ferrocl_passes::Specialisation;
use ferrocl_vectorize::GangProgram;

use crate::memory::{RELAXED, identity};

/// An output of this size would push most else out of the caches, and is gone from them before it is read.
const LARGE_OUTPUT: u64 = 8 << 20;

/// The copies lie on the stack, and are each set up and added in for every box of work.
const MAX_TALLY: u64 = 64 << 10;
const MAX_TALLIES: usize = 8;

/// OpenCL C's `memory_scope_all_devices`, which takes in the host.
const ALL_DEVICES: u64 = 3;

pub struct Footprint {
    /// The regions that may have bytes in common with another.
    shared: EntitySet<RegionId>,
    /// Those whose bytes the kernel may read, under any name.
    read: EntitySet<RegionId>,
    large: EntitySet<RegionId>,
    /// Those that every launch may write to.
    writable: EntitySet<RegionId>,
    /// The buffers that the host cannot rely on seeing until the launch ends.
    unwatched: EntitySet<RegionId>,
    pub tallies: Vec<Tally>,
}

/// A small region that the entry function only updates, with one kind of atomic whose result it ignores.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub region: RegionId,
    pub op: AtomicOp,
    pub ty: Type,
    pub count: u32,
}

impl Footprint {
    pub fn new(program: &GangProgram, facts: &Specialisation) -> Self {
        let those = |test: &dyn Fn(RegionId, &RegionData) -> bool| {
            let mut set = EntitySet::new();
            set.extend(program.regions.iter().filter(|&(id, region)| test(id, region)).map(|(id, _)| id));
            set
        };
        let shared = those(&|_, region| match region.kind {
            RegionKind::Argument(index)
                if facts.arguments.get(&index).is_some_and(|facts| facts.unaliased) =>
            {
                false
            }
            _ => !matches!(region.space, Space::Private | Space::Local),
        });
        let (mut named, mut reads_any, mut signals, mut publishes) = (EntitySet::new(), false, false, false);
        for (_, gang) in &program.functions {
            for &value in gang.outline.order().iter().flat_map(|&block| &gang.func.blocks[block].insts) {
                let op = gang.func.values[value].op;
                signals |= reaches_host(&gang.func, value);
                publishes |= publishes_to_host(&gang.func, value);
                match region_of(&gang.func, value).filter(|_| !matches!(op, Op::Store(_))) {
                    _ if stays_in_group(op) => {}
                    Some(region) => _ = named.insert(region),
                    None => reads_any |= matches!(op, Op::Load(_) | Op::Atomic(..) | Op::Printf),
                }
            }
        }
        let reads_shared = named.iter().any(|region| shared.contains(region));
        let read = those(&|id, _| reads_any || named.contains(id) || reads_shared && shared.contains(id));
        let writable = those(&|_, region| match region.kind {
            RegionKind::Argument(index) if region.space == Space::Global => {
                facts.arguments.get(&index).is_some_and(|facts| facts.writable)
            }
            _ => region.space != Space::Constant,
        });
        // Tallies and streaming stores land late, after the host may have been told that they are done.
        let is_exclusive = |region| !publishes && writable.contains(region) && !shared.contains(region);
        Footprint {
            tallies: find_tallies(program, is_exclusive),
            unwatched: those(&|id, region| {
                !signals && writable.contains(id) && matches!(region.kind, RegionKind::Argument(_))
            }),
            writable,
            large: those(&|_, region| !publishes && region.size.is_some_and(|size| size >= LARGE_OUTPUT)),
            shared,
            read,
        }
    }

    pub fn may_overlap(&self, a: RegionId, b: RegionId) -> bool {
        a == b || self.shared.contains(a) && self.shared.contains(b)
    }

    pub fn is_writable(&self, region: RegionId) -> bool {
        self.writable.contains(region)
    }

    pub fn is_unwatched(&self, region: RegionId) -> bool {
        self.unwatched.contains(region)
    }

    pub fn is_read(&self, region: RegionId) -> bool {
        self.read.contains(region)
    }

    pub fn is_large_output(&self, region: RegionId) -> bool {
        self.large.contains(region) && !self.is_read(region)
    }

    pub fn has_large_output(&self) -> bool {
        self.large.iter().any(|region| !self.is_read(region))
    }
}

fn find_tallies(program: &GangProgram, is_exclusive: impl Fn(RegionId) -> bool) -> Vec<Tally> {
    let mut found: BTreeMap<RegionId, Option<(AtomicOp, Type)>> = BTreeMap::new();
    for (index, (_, gang)) in program.functions.iter().enumerate() {
        let func = &gang.func;
        let blocks = gang.outline.order();
        let insts = blocks.iter().flat_map(|&block| &func.blocks[block].insts).copied();
        let mut used = EntitySet::new();
        used.extend(blocks.iter().flat_map(|&block| func.uses(block)));
        for value in insts.filter(|&value| !stays_in_group(func.values[value].op)) {
            let inst = &func.values[value];
            let update = match inst.op {
                Op::Atomic(op, _)
                    if index == 0
                        && !used.contains(value)
                        && identity(op, inst.ty).is_some()
                        && !reaches_host(func, value) =>
                {
                    Some((op, inst.ty))
                }
                _ => None,
            };
            match region_of(func, value) {
                Some(region) => {
                    _ = found
                        .entry(region)
                        .and_modify(|all| *all = all.filter(|_| *all == update))
                        .or_insert(update)
                }
                None if matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Printf) => {
                    return Vec::new();
                }
                None => {}
            }
        }
    }
    let tallies = found.into_iter().filter_map(|(region, update)| {
        let data = &program.regions[region];
        let is_own = matches!(data.kind, RegionKind::Argument(_))
            && data.space == Space::Global
            && is_exclusive(region);
        let ((op, ty), size) = update.zip(data.size.filter(|size| is_own && *size <= MAX_TALLY))?;
        Some(Tally { region, op, ty, count: size as u32 / ty.bytes() }).filter(|tally| tally.count > 0)
    });
    tallies.take(MAX_TALLIES).collect()
}

/// Whether this is an atomic or a fence that the host may see while the kernel runs.
fn reaches_host(func: &Function, value: Value) -> bool {
    let inst = &func.values[value];
    matches!(inst.op, Op::Atomic(..) | Op::Fence)
        && !stays_in_group(inst.op)
        && func.as_constant(inst.args[2]).is_none_or(|scope| scope == ALL_DEVICES)
}

/// Whether the host may also conclude from it that earlier writes have landed.
fn publishes_to_host(func: &Function, value: Value) -> bool {
    reaches_host(func, value) && func.as_constant(func.values[value].args[1]) != Some(RELAXED)
}

/// Whether the operation is an access to private or local memory.
pub fn stays_in_group(op: Op) -> bool {
    let space = match op {
        Op::Load(access) | Op::Store(access) => access.space,
        Op::Atomic(_, space) => space,
        _ => return false,
    };
    matches!(space, Space::Private | Space::Local)
}

/// The region that an access goes to, if it is always the same.
pub fn region_of(func: &Function, access: Value) -> Option<RegionId> {
    let inst = &func.values[access];
    let is_access = matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..));
    let region = is_access.then(|| func.pointer_parts(inst.args[0]).0)?;
    func.as_constant(region).map(|id| RegionId::new(id as usize))
}
