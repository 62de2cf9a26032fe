//! Regions, and the passes over memory accesses that work on them.

mod address;
mod aliasing;
mod forward;
mod planes;
mod regions;
mod split;

pub(crate) use address::{Address, Overlap};
pub(crate) use aliasing::{Aliasing, Classes, Origins};
pub(crate) use forward::{forward_memory, remove_overwritten_stores};
pub use planes::{has_planes, split_into_planes};
pub(crate) use regions::Regions;
pub(crate) use split::split_pointers;
