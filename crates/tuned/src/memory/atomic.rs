//! Atomics, one lane after another. One thread runs a whole group, so those on local and private
//! memory need no locked instructions; nor do those on buffers if one thread runs the whole launch.

use ferrocl_ir::{AtomicOp, BinaryOp, Op, Space, Type, Value};
use ferrocl_vectorize::Shape;

use super::Addresses;
use super::group::Group;
use crate::function::{Active, Chunks, Emitter};
use crate::linear::Pattern;
use crate::llvm::{Odds, Ty, Val};

/// OpenCL C's `memory_order_relaxed` and `memory_order_seq_cst`.
pub const RELAXED: u64 = 0;
const SEQUENTIALLY_CONSISTENT: u64 = 5;

/// What other threads can tell of an update.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    Own,
    Relaxed,
    Ordered,
}

impl Emitter<'_> {
    pub(super) fn atomic(&mut self, group: &Group, op: AtomicOp, addresses: &Addresses) -> Chunks {
        let inst = group.members[0].inst;
        let is_own = self.is_threads_own(group);
        let sharing = match self.func.as_constant(self.func.values[inst].args[1]) {
            _ if is_own => Sharing::Own,
            Some(RELAXED) => Sharing::Relaxed,
            _ => Sharing::Ordered,
        };
        let operands: Vec<Chunks> = self.func.values[inst].args[AtomicOp::FIRST_OPERAND..]
            .iter()
            .map(|&arg| self.vector(arg))
            .collect();
        if let Addresses::Linear { rows, pattern } = addresses
            && let [pointer] = rows[..]
            && pattern.is_zero()
            && self.lanes() > 1
            && let Some(old) = self.combined_atomic(group, op, sharing, pointer, &operands)
        {
            return old;
        }
        if let Some(combine) = op.combining().filter(|_| is_own)
            && let Addresses::Linear { rows, pattern } = addresses
            && self.columns > 1
            && *pattern == Pattern::strided(self.columns, group.ty.bytes().into(), Type::I64)
            && (matches!(self.active, Active::All)
                || group.space == Space::Local
                || self.target.isa.has_masked_accesses(group.ty.bytes()))
        {
            return self.update_run(group, combine, rows, &operands[0]);
        }
        if matches!(self.active, Active::All) && (is_own || self.lanes() == 1) {
            return (0..self.types(Shape::Varying, group.ty).len())
                .map(|chunk| {
                    let olds: Vec<Val> = (0..)
                        .zip(self.lane_pointers(addresses, chunk))
                        .map(|(lane, pointer)| {
                            let operands: Vec<Val> =
                                operands.iter().map(|chunks| self.w.extract(chunks[chunk], lane)).collect();
                            self.update(op, sharing, group.ty, pointer, &operands)
                        })
                        .collect();
                    self.w.concatenate(&olds)
                })
                .collect();
        }
        let olds = self.w.zeroed_stack_slot(Ty { scalar: group.ty, lanes: self.lanes() }, "old values");
        self.for_each_address(
            addresses,
            &operands.iter().collect::<Vec<_>>(),
            |e, lane, pointer, operands| {
                let (old, place) =
                    (e.update(op, sharing, group.ty, pointer, &operands), e.w.element(olds, group.ty, lane));
                e.w.store(place, old);
            },
        );
        self.load_parts(olds, Shape::Varying, group.ty)
    }

    fn is_threads_own(&mut self, group: &Group) -> bool {
        let region = self.known_region(group.region);
        if matches!(group.space, Space::Local | Space::Private) || self.tally_of(region).is_some() {
            return true;
        }
        let is_unwatched = region.is_some_and(|region| self.layout.footprint.is_unwatched(region));
        self.remarks.could_go_solo |= is_unwatched;
        is_unwatched && self.target.is_solo
    }

    /// Only sequential consistency takes an instruction on x86.
    pub fn fence(&mut self, order: Value) {
        let is_weaker = self.func.as_constant(order).is_some_and(|order| order != SEQUENTIALLY_CONSISTENT);
        self.w.effect(format_args!("fence {}", if is_weaker { "acq_rel" } else { "seq_cst" }));
    }

    /// Updates elements that lie side by side, a chunk at a time since rows may overlap.
    fn update_run(&mut self, group: &Group, combine: BinaryOp, rows: &[Val], operands: &[Val]) -> Chunks {
        let places = self.run_pointers(rows, group.ty, 0).into_iter().zip(self.active_mask());
        let update = |((pointer, mask), &operand): ((Val, Val), &Val)| {
            let old = self.w.load(operand.ty, pointer);
            let new = self.w.apply(Op::Binary(combine), group.ty, &[old, operand]);
            self.store_masked(pointer, new, mask, group.space == Space::Local);
            old
        };
        places.zip(operands).map(update).collect()
    }

    /// Folds the lanes' operands into one update of the address that they share. Each lane then sees
    /// what it would have if they had gone in order.
    fn combined_atomic(
        &mut self,
        group: &Group,
        op: AtomicOp,
        sharing: Sharing,
        pointer: Val,
        operands: &[Chunks],
    ) -> Option<Chunks> {
        let identity = identity(op, group.ty)?;
        let (combine, width) = (Op::Binary(op.combining()?), self.width);
        let (identity, mask) = (self.w.constant(operands[0][0].ty, identity), self.active_mask());
        let shifted = |e: &mut Self, chunk: Val, by: u32| {
            e.w.shuffle(identity, chunk, (0..width).map(move |lane| width + lane - by))
        };

        let apply = |e: &mut Self, a: Val, b: Val| e.w.apply(combine, group.ty, &[a, b]);
        let operands = self.blend(&mask, &operands[0], &[identity]);

        // The total does not wait for the scans, which LLVM drops if the result goes unused.
        let mut total = operands.iter().copied().reduce(|a, b| apply(self, a, b))?;
        while total.ty.is_vector() {
            let half = total.ty.lanes / 2;
            let [low, high] = [0, half].map(|first| self.w.shuffle(total, total, first..first + half));
            total = apply(self, low, high);
        }
        let mut old = self.update(op, sharing, group.ty, pointer, &[total]);
        let mut seen = Chunks::new();
        for mut scan in operands {
            for step in (0..width.ilog2()).map(|power| 1 << power) {
                let before = shifted(self, scan, step);
                scan = apply(self, scan, before);
            }
            let (within, carried) = (shifted(self, scan, 1), self.w.splat(old, width));
            seen.push(apply(self, carried, within));
            let last = self.w.extract(scan, width - 1);
            old = apply(self, old, last);
        }
        Some(seen)
    }

    /// Gives the old value.
    pub(super) fn update(
        &mut self,
        op: AtomicOp,
        sharing: Sharing,
        ty: Type,
        pointer: Val,
        operands: &[Val],
    ) -> Val {
        if sharing == Sharing::Own {
            let old = self.w.load(ty, pointer);
            let new = match (op, op.combining()) {
                (_, Some(combine)) => self.w.apply(Op::Binary(combine), ty, &[old, operands[0]]),
                (AtomicOp::Load, _) => return old,
                (AtomicOp::CompareExchange, _) => {
                    let matches = self.w.compare("eq", old, operands[0]);
                    self.w.select(matches, operands[1], old)
                }
                _ => operands[0],
            };
            self.w.store(pointer, new);
            return old;
        }
        let is_idle = match (sharing, op) {
            (Sharing::Relaxed, AtomicOp::SMin) => "sle",
            (Sharing::Relaxed, AtomicOp::SMax) => "sge",
            (Sharing::Relaxed, AtomicOp::UMin) => "ule",
            (Sharing::Relaxed, AtomicOp::UMax) => "uge",
            _ => return self.update_shared(op, ty, pointer, operands),
        };
        // An extreme soon stops moving, and a read lets every core keep the line.
        let seen = self.update_shared(AtomicOp::Load, ty, pointer, &[]);
        let is_idle = self.w.compare(is_idle, seen, operands[0]);
        let [idle, moves] = self.w.fork(is_idle, Odds::Even);
        self.w.at = moves;
        let old = self.update_shared(op, ty, pointer, operands);
        self.w.join(&[(idle, vec![seen]), (moves, vec![old])])[0]
    }

    fn update_shared(&mut self, op: AtomicOp, ty: Type, pointer: Val, operands: &[Val]) -> Val {
        let (llvm_ty, align) = (Ty::from(ty), ty.bytes());
        let name = match op {
            AtomicOp::Load => {
                return self
                    .w
                    .value(ty, format_args!("load atomic {llvm_ty}, {pointer} seq_cst, align {align}"));
            }
            AtomicOp::CompareExchange => {
                let exchange =
                    format_args!("cmpxchg {pointer}, {}, {} seq_cst seq_cst", operands[0], operands[1]);
                let pair = self.w.value(Type::Void, exchange).name();
                return self.w.value(ty, format_args!("extractvalue {{{llvm_ty}, i1}} {pair}, 0"));
            }
            AtomicOp::Exchange => "xchg",
            AtomicOp::Add => "add",
            AtomicOp::And => "and",
            AtomicOp::Or => "or",
            AtomicOp::Xor => "xor",
            AtomicOp::SMin => "min",
            AtomicOp::SMax => "max",
            AtomicOp::UMin => "umin",
            AtomicOp::UMax => "umax",
            AtomicOp::FAdd => "fadd",
        };
        self.w.value(ty, format_args!("atomicrmw {name} {pointer}, {} seq_cst", operands[0]))
    }
}

/// The operand that changes nothing, for the operations whose order does not matter.
pub fn identity(op: AtomicOp, ty: Type) -> Option<u64> {
    match op {
        AtomicOp::Add | AtomicOp::Or | AtomicOp::Xor | AtomicOp::UMax => Some(0),
        AtomicOp::And | AtomicOp::UMin => Some(u64::MAX),
        AtomicOp::SMin => Some(ty.sign_bit() - 1),
        AtomicOp::SMax => Some(ty.sign_bit()),
        _ => None,
    }
}
