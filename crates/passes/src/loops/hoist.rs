//! Moves work that is the same on every iteration in front of its loop.
//!
//! A pure instruction can always move. A load can if the loop does not write its memory, and if moving
//! it adds no out-of-bounds report: because every iteration does it, or because it is in bounds.

use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{BinaryOp, Block, Builder, EntityRef, EntitySet, Function, Op, Type, Value};

use super::Nest;
use super::close::shaped;
use crate::edit::{homes, with_constant};
use crate::memory::{Aliasing, Classes};

/// In a longer loop, what only some iterations do stays where it is: hoisting it all would cost more
/// in registers, and in work that was never needed, than it saves.
const MAX_SPECULATED_LOOP: usize = 600;

struct Summary {
    writes: Classes,
    size: usize,
    last_certain_block: Block,
}

/// Hoists pure instructions, and loads from loops that write nothing. Adds preheaders.
pub fn hoist_invariants(func: &mut Function) {
    hoist_with(func, &Aliasing::default());
}

pub(crate) fn hoist_with(func: &mut Function, aliasing: &Aliasing) {
    let nest = shaped(func);
    if nest.loops.is_empty() {
        return;
    }
    let summaries = summarise(func, &nest, aliasing);
    let address_parts = address_parts(func, &nest);
    let mut homes = homes(func, &nest.cfg);
    for &block in nest.loops.order().iter().filter(|&&block| nest.loops.innermost(block).is_some()) {
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        insts.retain(|&value| {
            let mut place = block;
            for this in nest.loops.around(block).filter(|_| !address_parts.contains(value)) {
                let is_outside = |arg: Value| nest.is_invariant(&homes, this, arg);
                let summary = &summaries[this.index()];
                let is_certain = nest.dominators.dominates(place, summary.last_certain_block);
                let mut inputs = func.values[value].args.iter().flat_map(|&arg| inputs(func, arg));
                if !inputs.all(is_outside) || !may_leave(func, value, summary, is_certain, aliasing) {
                    break;
                }
                place = nest.preheader(this);
            }
            if place != block {
                append(func, place, value);
                homes[value] = Some(place);
            }
            place == block
        });
        func.blocks[block].insts = insts;
    }
}

fn summarise(func: &Function, nest: &Nest, aliasing: &Aliasing) -> Vec<Summary> {
    let summary = |this: Loop| Summary {
        writes: nest.writes(func, this, aliasing),
        size: nest.instructions(func, this).count(),
        last_certain_block: nest.last_certain_block(func, this),
    };
    nest.loops.inner_first().map(summary).collect()
}

/// What an operand is computed from. A split pointer, and the constant that is added to its offset, cost
/// nothing beside an access, but would each hold a register through the whole loop.
pub(super) fn inputs(func: &Function, operand: Value) -> [Value; 2] {
    if func.values[operand].op != Op::MakePtr {
        return [operand; 2];
    }
    let (region, offset) = func.pointer_parts(operand);
    [region, with_constant(func, offset, BinaryOp::Add).map_or(offset, |(base, _)| base)]
}

/// Makes a split pointer again from its [`inputs`].
pub(super) fn copy_address(builder: &mut Builder, pointer: Value) -> Value {
    let (region, mut offset) = builder.func.pointer_parts(pointer);
    if let Some((base, constant)) = with_constant(builder.func, offset, BinaryOp::Add) {
        offset = builder.binary_const(BinaryOp::Add, base, constant);
    }
    builder.push(Op::MakePtr, Type::Ptr, &[region, offset])
}

/// The split pointers, and the offsets that [`inputs`] looks through and that nothing else uses.
fn address_parts(func: &Function, nest: &Nest) -> EntitySet<Value> {
    let mut parts = EntitySet::new();
    let insts = || nest.cfg.order().iter().flat_map(|&block| &func.blocks[block].insts).copied();
    for pointer in insts().filter(|&value| func.values[value].op == Op::MakePtr) {
        let offset = func.pointer_parts(pointer).1;
        parts.extend([pointer].into_iter().chain(with_constant(func, offset, BinaryOp::Add).map(|_| offset)));
    }
    for user in insts().map(|value| &func.values[value]).filter(|inst| inst.op != Op::MakePtr) {
        user.args.iter().filter(|&&arg| func.ty(arg) == Type::I64).for_each(|&arg| _ = parts.remove(arg));
    }
    parts
}

fn may_leave(
    func: &Function,
    value: Value,
    summary: &Summary,
    is_certain: bool,
    aliasing: &Aliasing,
) -> bool {
    let inst = &func.values[value];
    match inst.op {
        Op::Load(access) => {
            !access.volatile
                && !summary.writes.overlaps(aliasing.classes(func, inst.args[0]))
                && (is_certain || aliasing.is_in_bounds(func, inst.args[0], inst.ty))
        }
        op => op.is_pure() && (is_certain || summary.size <= MAX_SPECULATED_LOOP),
    }
}

/// Lists an instruction at the end of a block, with a copy of its split pointer.
fn append(func: &mut Function, block: Block, value: Value) {
    if let Some(&pointer) = func.values[value].args.first().filter(|&&arg| func.values[arg].op == Op::MakePtr)
    {
        func.values[value].args[0] = copy_address(&mut Builder::at(func, block), pointer);
    }
    func.blocks[block].insts.push(value);
}
