//! The representation that every front end produces and every back end consumes.
//!
//! A function describes **one work-item** in SSA form, with block parameters in place of phis.
//! Every value is a scalar: front ends split vectors into their components and keep aggregates in
//! memory, which leaves the machine's lanes free for the vectoriser to fill with work-items.
//!
//! The IR has no undefined behaviour. Each operation's result is given on [`Op`] for all operands,
//! so that both tiers compute the same bits.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod binary;
mod builder;
mod compact;
mod evaluate;
mod function;
mod link;
mod module;
mod op;
mod program;
mod source;
pub mod text;
mod types;
pub mod verify;

pub use builder::Builder;
pub use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
pub use evaluate::evaluate;
pub use function::{
    Block, BlockData, Edge, Function, Inlining, Inst, Operands, Signature, Slot, SlotData, Terminator, Value,
};
pub use link::{LinkError, link};
pub use module::{
    AccessQualifier, Argument, ArgumentInfo, ArgumentKind, FuncId, Global, GlobalData, ImageKind, Kernel,
    Linkage, Module, Relocation, SUB_GROUP_SIZES,
};
pub use op::{
    Access, AtomicOp, BinaryOp, Cast, FloatCondition, IntCondition, Note, Op, Query, RegionField, UnaryOp,
};
pub use program::{Program, RegionData, RegionId, RegionKind};
pub use source::{Dialect, LineMarker, Location, SourceFile, SourceMap, Span};
pub use types::{Space, Type};
