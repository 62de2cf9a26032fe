//! The scalar optimiser: from a module to the [`Program`](ferrocl_ir::Program) that both tiers compile.
//!
//! [`prepare`] runs the passes. None changes a floating-point result or the set of work-items that meet
//! at a collective operation, and none adds an out-of-bounds report. The vectoriser runs some of them
//! again on its own functions.

#![forbid(unsafe_code)]

mod butterflies;
mod calls;
mod clone;
mod edit;
mod halves;
mod if_convert;
mod irreducible;
mod joins;
mod known;
mod local_ids;
mod loops;
mod memory;
mod pipeline;
mod promote;
mod simplify;
mod sink_stores;
mod specialisation;
mod ssa;
mod summary;
mod switches;

pub use clone::{Copies, clone_blocks};
pub use halves::compute_in_halves;
pub use if_convert::flatten_branches;
pub use irreducible::make_reducible;
pub use joins::join_equal_edges;
pub use local_ids::for_local_ids;
pub use loops::{close_loops, hoist_invariants, unroll};
pub use memory::{has_planes, split_into_planes};
pub use pipeline::{Effort, prepare};
pub use simplify::{Range, simplify};
pub use specialisation::{ArgumentFacts, ImageFormat, Specialisation};
pub use summary::{Summary, sub_group_size};
pub use switches::lower_switches;

/// A limit that the kernel passes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the kernel needs more than {limit} bytes of private memory")]
    TooMuchPrivateMemory { limit: u64 },
    #[error("the kernel has more than {limit} instructions once its calls that hold barriers are expanded")]
    TooLarge { limit: usize },
}
