//! One kernel of an executable, and its limits.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use ferrocl_abi::argument_offsets;
use ferrocl_ir as ir;
use ferrocl_passes::{Summary, sub_group_size};

use crate::code::Pace;
use crate::executable::Unit;
use crate::tiers::Tiers;

/// The most work-items in a group, in all and along any dimension.
pub const MAX_GROUP_SIZE: u64 = 4096;

/// The most local memory that a launch may use.
pub const MAX_LOCAL_MEMORY: u64 = 256 << 10;

/// Group sizes that are a multiple of this fill the machine's vectors.
pub const PREFERRED_GROUP_MULTIPLE: u64 = 16;

/// The largest group that a launch gets when it leaves the choice to us.
const SUGGESTED_GROUP_SIZE: u64 = 256;

pub struct Kernel {
    pub(crate) unit: Arc<Unit>,
    pub(crate) index: usize,
    pub(crate) argument_offsets: Vec<usize>,
    pub(crate) tiers: Tiers,
    /// That of the code that ran last.
    pub(crate) pace: Pace,
    /// Faults that do not fail a launch are reported once.
    pub(crate) reported_read: AtomicBool,
    pub(crate) reported_write: AtomicBool,
    summary: OnceLock<Summary>,
}

impl Kernel {
    pub(crate) fn new(unit: Arc<Unit>, index: usize) -> Self {
        Kernel {
            argument_offsets: argument_offsets(&unit.module.kernels[index].arguments),
            unit,
            index,
            tiers: Tiers::default(),
            pace: Pace::default(),
            reported_read: AtomicBool::new(false),
            reported_write: AtomicBool::new(false),
            summary: OnceLock::new(),
        }
    }

    /// The name, arguments and attributes.
    pub fn declaration(&self) -> &ir::Kernel {
        &self.unit.module.kernels[self.index]
    }

    pub fn sub_group_size(&self) -> u32 {
        sub_group_size(self.declaration())
    }

    /// The bytes of local variables, without the arguments.
    pub fn local_memory(&self) -> u64 {
        self.summary().local_size
    }

    /// An upper bound on the bytes of one work-item's private variables.
    pub fn private_memory(&self) -> u64 {
        self.summary().private_size
    }

    /// The required size if there is one, and otherwise a size that divides `global`.
    pub fn suggest_local_size(&self, global: [u64; 3]) -> [u64; 3] {
        self.required_group_size().unwrap_or_else(|| {
            let mut room = SUGGESTED_GROUP_SIZE;
            global.map(|size| {
                let side = largest_divisor(size, room);
                room /= side;
                side
            })
        })
    }

    pub fn required_group_size(&self) -> Option<[u64; 3]> {
        self.declaration().required_group_size.map(|size| size.map(u64::from))
    }

    pub(crate) fn summary(&self) -> &Summary {
        self.summary.get_or_init(|| Summary::new(&self.unit.module, self.declaration()))
    }
}

/// Prefers a large power of two, which fills vectors and takes no search.
fn largest_divisor(size: u64, limit: u64) -> u64 {
    if size <= limit {
        return size.max(1);
    }
    match 1 << size.trailing_zeros().min(limit.ilog2()) {
        power @ 16.. => power,
        _ => (1..=limit).rfind(|&side| size.is_multiple_of(side)).unwrap_or(1),
    }
}
