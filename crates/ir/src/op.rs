//! The operations, with their exact meaning.

use serde::{Deserialize, Serialize};

use crate::{FuncId, Global, Slot, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// The bits, zero-extended. Constants sit in no block and are usable everywhere in their
    /// function. The only `Ptr` constant is null.
    Const(u64),
    /// A block parameter. Those of the entry block are the function's.
    Param,

    Unary(UnaryOp),
    Binary(BinaryOp),
    /// `(a, b, c)`: `a * b + c`, rounded once.
    Fma,
    /// Compares two integers. Pointers are compared through [`Cast::PtrToInt`].
    IntCompare(IntCondition),
    FloatCompare(FloatCondition),
    /// `(condition, if_true, if_false)`.
    Select,
    Cast(Cast),

    /// A pointer to private memory that lives until the function returns.
    SlotAddress(Slot),
    GlobalAddress(Global),
    /// `(pointer, bytes: I64)`. The result keeps the pointer's allocation however far it strays.
    PtrAdd,
    /// A scalar at a byte offset in one of the kernel's by-value arguments.
    Argument {
        index: u32,
        offset: u32,
    },
    /// A pointer to the buffer, local memory or image that is bound to a kernel argument, or to the
    /// read-only bytes of a by-value argument.
    ArgumentAddress(u32),
    /// An `I64` that describes the launch or this work-item's place in it, along dimension 0, 1 or 2.
    WorkItem(Query, u8),
    /// `(pointer)`: an `I64` property of the allocation that the pointer came from.
    RegionField(RegionField),
    /// `(region: I32, offset: I64)`. Only in a [`Program`](crate::Program).
    MakePtr,
    /// `(address: I64)`: the `I32` region that holds an address, or else one with no bytes, which for 0
    /// is the null region. Only in a [`Program`](crate::Program).
    Locate,

    /// `(pointer)`. Needs no alignment. Outside the pointer's allocation it gives zero and is reported.
    Load(Access),
    /// `(pointer, value)`. Outside the pointer's allocation it is dropped and fails the launch.
    Store(Access),
    /// `(pointer, order: I32, scope: I32, operands...)`. Order and scope are OpenCL C's enumerators.
    Atomic(AtomicOp, Space),
    /// `(flags: I32, order: I32, scope: I32)`.
    Fence,
    /// `(flags: I32)`: waits for every work-item of the group that has not returned.
    Barrier,
    /// `(flags: I32)`: orders the memory accesses of a sub-group.
    SubGroupBarrier,
    /// `(Bool)`: an `I32` with a bit for each work-item of the sub-group that is here and passes true.
    Ballot,
    /// `(value, lane: I32)`: the value passed by the work-item at `lane` modulo the sub-group size, or
    /// zero if that one is not here.
    Shuffle,
    /// `(format: I64, records: I64, count: I32)`, giving `printf`'s `I32` status. The first two are
    /// addresses; `ferrocl_abi::PrintfRecord` gives the layout of the second.
    Printf,

    /// Tells the checker something that only a front end knows. It does nothing, and is dead code.
    Note(Note),
    /// `(pointer, a, b, place: I64)`, giving an `I64`: calls the checker, which puts this here and gives
    /// the number its meaning. It may read or write at the pointer.
    Observe(u16),

    /// Has type `Void`; [`Op::CallResult`] reads what it returns. Recursion is not allowed.
    Call(FuncId),
    /// `(call)`: one of the results of a call. Only its other results may come between them.
    CallResult(u32),

    /// An `I64` coordinate of this work-item in its gang: 0 is the column and 1 the row. This and the
    /// operations below exist only inside the vectoriser.
    Lane(u8),
    /// An `I64` edge of the box of work that the code was called for.
    BoxStart(u8),
    BoxEnd(u8),
    /// `(I64)`: its operand, which is known to be at most this, as an unsigned number.
    AtMost(u32),
    /// Reads a variable that lives across barriers.
    CellGet(u32),
    /// `(value)`: writes a variable that lives across barriers.
    CellSet(u32),
    /// `(x, y, z, index: I64)`: notes the global id of the gang's first lane, for fault reports, and the
    /// gang's index in its group, which selects its private memory and its cells.
    EnterGang,
}

impl Op {
    /// Whether the result depends only on the operands and the work-item, so that the instruction
    /// can be merged with an equal one, or run where it was not asked for.
    pub fn is_pure(self) -> bool {
        !self.has_effect()
            && !matches!(self, Op::Param | Op::Load(_) | Op::CallResult(_) | Op::CellGet(_) | Op::Note(_))
    }

    /// Whether the instruction must stay even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        match self {
            Op::Load(access) => access.volatile,
            Op::Store(_) | Op::Atomic(..) | Op::Fence | Op::Printf | Op::Call(_) => true,
            Op::Observe(_) => true,
            Op::CellSet(_) | Op::EnterGang => true,
            _ => self.is_collective(),
        }
    }

    /// Whether the first two operands can change places.
    pub fn is_commutative(self) -> bool {
        use BinaryOp::{Add, And, FAdd, FMul, Mul, Or, SMax, SMin, SMulHigh, UMax, UMin, UMulHigh, Xor};
        matches!(
            self,
            Op::Binary(
                Add | Mul | SMulHigh | UMulHigh | And | Or | Xor | SMin | SMax | UMin | UMax | FAdd | FMul
            ) | Op::Fma
                | Op::IntCompare(IntCondition::Eq | IntCondition::Ne)
                | Op::FloatCompare(FloatCondition::Eq | FloatCondition::Ne | FloatCondition::Unordered)
        )
    }

    /// Whether work-items meet here, so that the set of them that arrive together must not change.
    pub fn is_collective(self) -> bool {
        matches!(self, Op::Barrier | Op::SubGroupBarrier | Op::Ballot | Op::Shuffle)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnaryOp {
    /// Gives the width for zero.
    LeadingZeros,
    /// Gives the width for zero.
    TrailingZeros,
    PopCount,
    FNeg,
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Rounds to the nearest integer, ties to even.
    Rint,
    /// `F32` only, right to 11 bits. With `RsqrtEstimate`, the only result that may differ by tier.
    RecipEstimate,
    RsqrtEstimate,
}

/// Both operands have the result's type. Integers wrap, and floats round to nearest even.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    SMulHigh,
    UMulHigh,
    /// `x / 0` is 0, and `MIN / -1` is `MIN`.
    SDiv,
    /// `x / 0` is 0.
    UDiv,
    /// `x - x / y * y`, so `x % 0` is `x`.
    SRem,
    URem,
    /// `And`, `Or` and `Xor` also take `Bool`.
    And,
    Or,
    Xor,
    /// Shift and rotate counts are taken modulo the width.
    Shl,
    LShr,
    AShr,
    RotateLeft,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FSub,
    FMul,
    FDiv,
}

/// Greater-than is less-than with the operands swapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum IntCondition {
    Eq,
    Ne,
    SLt,
    SLe,
    ULt,
    ULe,
}

impl IntCondition {
    /// The comparison that holds just when this one does not.
    pub fn negated<T>(self, [a, b]: [T; 2]) -> (IntCondition, [T; 2]) {
        match self {
            IntCondition::Eq => (IntCondition::Ne, [a, b]),
            IntCondition::Ne => (IntCondition::Eq, [a, b]),
            IntCondition::SLt => (IntCondition::SLe, [b, a]),
            IntCondition::SLe => (IntCondition::SLt, [b, a]),
            IntCondition::ULt => (IntCondition::ULe, [b, a]),
            IntCondition::ULe => (IntCondition::ULt, [b, a]),
        }
    }
}

/// `Ne` and `Unordered` hold when an operand is NaN; the others do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatCondition {
    Eq,
    Ne,
    Lt,
    Le,
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cast {
    /// To a narrower integer, never to `Bool`.
    Truncate,
    /// From `Bool` or an integer to a wider integer.
    ZeroExtend,
    SignExtend,
    /// Between an integer and a float of the same width.
    Bits,
    /// Between `F32` and `F64`.
    FloatResize,
    /// Rounds towards zero and saturates; NaN gives 0.
    FloatToSigned,
    FloatToUnsigned,
    SignedToFloat,
    UnsignedToFloat,
    /// `I16` to `F32`.
    HalfToFloat,
    /// `F32` to `I16`, to nearest even.
    FloatToHalf,
    /// To `I64`.
    PtrToInt,
    /// From `I64`. The pointer belongs to whichever of the launch's allocations holds the address.
    IntToPtr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub space: Space,
    pub volatile: bool,
}

impl Access {
    pub const fn plain(space: Space) -> Self {
        Access { space, volatile: false }
    }
}

/// Each gives the old value and takes one operand, except where noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AtomicOp {
    /// No operand.
    Load,
    Exchange,
    /// `(expected, new)`.
    CompareExchange,
    Add,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    /// The only one on floats; the others take `I32` or `I64`.
    FAdd,
}

impl AtomicOp {
    /// Among an instruction's arguments: the operands follow the pointer, order and scope.
    pub const FIRST_OPERAND: usize = 3;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Query {
    GlobalId,
    LocalId,
    GroupId,
    GlobalSize,
    /// Smaller than `EnqueuedLocalSize` in the last group of a non-uniform launch.
    LocalSize,
    EnqueuedLocalSize,
    NumGroups,
    GlobalOffset,
    /// Ignores the dimension.
    Dimensions,
    /// Ignores the dimension. A sub-group is a run of this many consecutive linear local ids.
    SubGroupSize,
}

/// An image is a pointer to its first pixel; its shape and format are fields of its allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RegionField {
    /// What `PtrToInt` gives for the first byte.
    Address,
    /// The [`Space`], as its index in that enum.
    Space,
    Width,
    Height,
    /// The depth of a 3D image, or the size of an image array.
    Depth,
    RowPitch,
    SlicePitch,
    /// A `cl_channel_order`.
    ChannelOrder,
    /// A `cl_channel_type`.
    ChannelType,
}

/// A note on a pointer holds for the accesses through that very value, and through offsets from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Note {
    /// `(slot address)`: the variable is declared here, and has no value yet.
    Declared,
    /// `(pointer, alignment: I64)`.
    Aligned,
    /// `(pointer, index, length: I64)`: the pointer is to this element of an array.
    Element,
    /// `(pointer)`: what is stored there may include padding.
    Padded,
    /// `(integer)`: the operation that made it was on signed numbers, and must not overflow.
    Signed,
    /// `(x, low, high: F64)`: `x` is converted to an integer, so it must lie strictly between the two.
    Converted,
}
