//! What a launch binds to a kernel's arguments.

use smallvec::SmallVec;

#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    /// The bytes of a scalar, vector or struct.
    Value(SmallVec<u8, 16>),
    /// For a global or constant pointer.
    Memory(Memory),
    Image(Image),
    /// For a local pointer: the size in bytes.
    Local(u64),
    /// OpenCL C's `CLK_` flags.
    Sampler(u32),
}

impl Binding {
    pub fn value(bytes: &[u8]) -> Self {
        Binding::Value(bytes.into())
    }

    /// The bytes of a buffer or an image.
    pub(crate) fn memory(&self) -> Option<&Memory> {
        match self {
            Binding::Memory(memory) => Some(memory),
            Binding::Image(image) => Some(&image.memory),
            _ => None,
        }
    }
}

/// Bytes of the host's memory that a kernel may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub address: usize,
    pub len: usize,
    /// How many bytes below `address` may be used too, for a pointer into the middle of an allocation.
    pub before: usize,
    pub writable: bool,
    /// The address and length of the buffer that a sub-buffer is part of. A stray read may look there.
    pub parent: [usize; 2],
}

impl Memory {
    pub const NULL: Memory = Memory::new(0, 0, false);

    pub const fn new(address: usize, len: usize, writable: bool) -> Self {
        Memory { address, len, before: 0, writable, parent: [0; 2] }
    }

    pub(crate) fn overlaps(&self, other: &Memory) -> bool {
        let starts_in_time = |a: &Memory, b: &Memory| a.address - a.before < b.address + b.len;
        starts_in_time(self, other) && starts_in_time(other, self)
    }
}

/// Sizes that the image's kind lacks are 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub memory: Memory,
    pub width: u64,
    pub height: u64,
    /// The depth of a 3D image, or the size of an image array.
    pub depth: u64,
    pub row_pitch: u64,
    /// The distance between the slices of a 3D image or the layers of any array.
    pub slice_pitch: u64,
    /// A `cl_channel_order`.
    pub channel_order: u32,
    /// A `cl_channel_type`.
    pub channel_type: u32,
}
