//! Rewrites a varying counter with a uniform step as its start plus a uniform counter.
//!
//! The start is often consecutive across lanes only under a condition that is checked at run time,
//! as when it is a sign-extended index. The emitter follows such values through arithmetic, but not
//! round a loop or across a barrier.

use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{BinaryOp, Block, Builder, Edge, Function, Inst, Op, Value};

use crate::{Outline, Shape, Shapes};

/// In one round.
const MAX_STEPS: usize = 16;

/// Returns whether anything changed. Leaves the blocks and edges as they are.
pub fn rebase(
    func: &mut Function,
    outline: &Outline,
    shapes: &Shapes,
    loops: impl IntoIterator<Item = Loop>,
) -> bool {
    let mut changed = false;
    for this in loops {
        let (header, [preheader, latch]) = (outline.loops.header(this), outline.ways_in(this));
        for index in 0..func.blocks[header].params.len() {
            let (counter, next) =
                (func.blocks[header].params[index], edge_to(func, latch, header).args[index]);
            let Some(steps) = steps(func, shapes, counter, next) else { continue };
            let ty = func.ty(counter);
            let zero = func.constant(ty, 0);
            let start = std::mem::replace(&mut edge_to(func, preheader, header).args[index], zero);
            let progress = func.add_param(header, ty);
            func.blocks[header].params.swap_remove(index);
            let sum = Inst {
                op: Op::Binary(BinaryOp::Add),
                args: [start, progress][..].into(),
                ..func.values[next]
            };
            func.values[counter] = sum;
            func.blocks[header].insts.insert(0, counter);
            let b = &mut Builder::at(func, latch);
            let further = steps.into_iter().fold(progress, |sum, step| b.binary(BinaryOp::Add, sum, step));
            edge_to(func, latch, header).args[index] = further;
            changed = true;
        }
    }
    changed
}

/// The uniform values whose addition leads from a varying counter to its `next` value.
fn steps(func: &Function, shapes: &Shapes, counter: Value, mut next: Value) -> Option<Vec<Value>> {
    let mut steps = Vec::new();
    while shapes.of(counter) == Shape::Varying && steps.len() < MAX_STEPS {
        let inst = &func.values[next];
        let (Op::Binary(BinaryOp::Add), &[a, b]) = (inst.op, &inst.args[..]) else { break };
        let (rest, step) = [(a, b), (b, a)].into_iter().find(|&(_, step)| shapes.of(step).is_uniform())?;
        steps.push(step);
        if rest == counter {
            return Some(steps);
        }
        next = rest;
    }
    None
}

pub fn edge_to(func: &mut Function, from: Block, to: Block) -> &mut Edge {
    let edges = func.blocks[from].terminator.edges_mut();
    edges.iter_mut().find(|edge| edge.target == to).expect("the blocks are joined")
}
