//! What the engine must know to call vectorised code.

use serde::{Deserialize, Serialize};

use crate::Frame;

/// Runs the box from [`Frame::start`] to [`Frame::end`], which is not empty, tile by tile or group by
/// group in the order of [`GangLayout::nesting`].
///
/// Returns false if it gave up on the tile or group that holds [`Frame::item`]. That one can then be
/// run again from its start by other code, and those after it have not begun.
pub type TunedEntry = unsafe extern "C" fn(frame: *mut Frame) -> bool;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TunedLayout {
    pub schedule: Schedule,
    pub gang: GangLayout,
    /// The bytes needed behind [`Frame::private`]. The code moves that pointer from gang to gang and
    /// puts it back before it returns.
    pub private_size: u64,
    /// The bytes needed behind [`Frame::saved`].
    pub saved_size: u64,
    /// Whether atomics on buffers take no lock, so that one thread must run the launch and have them to itself.
    pub is_solo: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Schedule {
    /// Work-items never meet, so the box is of work-items and may cut across groups. It runs fastest
    /// when its sides are multiples of [`GangLayout::extent`].
    Items,
    /// The box is of groups, all of the local size that the code was built for.
    Groups,
}

/// Which work-item each lane of a gang holds. Lane `l` is in column `l % columns` of row `l / columns`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GangLayout {
    /// Columns advance along dimension `along` and rows along dimension `across`.
    Tile { columns: u32, rows: u32, along: u8, across: u8 },
    /// One row of consecutive linear local ids.
    Linear { lanes: u32 },
}

impl GangLayout {
    pub fn columns(self) -> u32 {
        match self {
            GangLayout::Tile { columns, .. } => columns,
            GangLayout::Linear { lanes } => lanes,
        }
    }

    pub fn rows(self) -> u32 {
        match self {
            GangLayout::Tile { rows, .. } => rows,
            GangLayout::Linear { .. } => 1,
        }
    }

    pub fn lanes(self) -> u32 {
        self.columns() * self.rows()
    }

    /// The dimensions, from the one that advances slowest to the one that advances fastest.
    pub fn nesting(self) -> [u8; 3] {
        match self {
            GangLayout::Tile { along, across, .. } => [3 - along - across, across, along],
            GangLayout::Linear { .. } => [2, 1, 0],
        }
    }

    /// How many work-items a gang covers along each dimension.
    pub fn extent(self) -> [u64; 3] {
        let mut extent = [1; 3];
        match self {
            GangLayout::Tile { columns, rows, along, across } => {
                extent[usize::from(along)] *= u64::from(columns);
                extent[usize::from(across)] *= u64::from(rows);
            }
            GangLayout::Linear { lanes } => extent[0] = lanes.into(),
        }
        extent
    }

    /// The global id of the work-item in `lane` of the gang that `frame` is running.
    pub fn work_item(self, frame: &Frame, lane: u32) -> [u64; 3] {
        let mut id = frame.item;
        match self {
            GangLayout::Tile { columns, along, across, .. } => {
                id[usize::from(along)] += u64::from(lane % columns);
                id[usize::from(across)] += u64::from(lane / columns);
            }
            GangLayout::Linear { .. } => {
                let mut carry = u64::from(lane);
                for (dim, id) in id.iter_mut().enumerate() {
                    let local =
                        (*id - frame.geometry.global_offset[dim]) % frame.geometry.enqueued_local_size[dim];
                    *id = *id - local + (local + carry) % frame.local_size[dim];
                    carry = (local + carry) / frame.local_size[dim];
                }
            }
        }
        id
    }
}
