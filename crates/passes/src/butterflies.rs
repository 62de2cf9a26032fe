//! Gives the narrow stages of sorting networks and transforms code of their own.
//!
//! Such a stage pairs up elements that lie a *span* apart, through an index like `2 * id - id % span` or
//! `id ^ span`. Lanes then access a run of memory if the span is wide. If it is narrow, they access a
//! pattern that the vectoriser can serve with shuffles only when the span is a constant. So a *stage*,
//! which is a round of a loop or a whole kernel, is copied for each narrow span.
//!
//! A copy does what the original would have. Its barriers are its own, which is legal because the value
//! that picks the copy is the same for the whole group.

use ferrocl_ir::{
    BinaryOp, Block, Builder, Edge, EntitySet, Function, Op, Query, Terminator, Type, Value, evaluate,
};
use rustc_hash::FxHashMap;

use crate::clone_blocks;
use crate::edit::{edge, funnel, map_uses};
use crate::loops::{Nest, closed};

/// Enough for a gang of 32 lanes.
const NARROW_SPANS: [u64; 5] = [1, 2, 4, 8, 16];
/// In instructions.
const MAX_STAGE: usize = 400;
const MAX_LOOPS: usize = 4;

/// Copies the rounds of loops that hold a barrier. Simplify the function afterwards.
pub(crate) fn copy_narrow_rounds(func: &mut Function) -> bool {
    let is_barrier = |func: &Function, value: Value| func.values[value].op == Op::Barrier;
    if !func.instructions().any(|value| is_barrier(func, value)) {
        return false;
    }
    let nest = closed(func);
    let rounds: Vec<_> = nest
        .loops
        .inner_first()
        .filter(|&this| nest.loops.is_innermost(this))
        .filter(|&this| nest.instructions(func, this).any(|value| is_barrier(func, value)))
        .filter_map(|this| Some((this, Stage::find(func, &nest, nest.loops.blocks(this))?)))
        .take(MAX_LOOPS)
        .collect();
    for (this, stage) in &rounds {
        let top = funnel(func, &nest.ways_in(func, *this));
        stage.copy(func, top);
    }
    !rounds.is_empty()
}

/// Copies a kernel whose span is an argument. Simplify the function afterwards.
pub(crate) fn copy_narrow_launches(func: &mut Function) -> bool {
    let nest = Nest::new(func);
    let Some(mut stage) = Stage::find(func, &nest, nest.cfg.order()) else { return false };
    let start = func.add_block();
    func.blocks[start] = std::mem::take(&mut func.blocks[Function::ENTRY]);
    func.blocks[Function::ENTRY].terminator = Terminator::Jump(start.into());
    stage.blocks[0] = start;
    stage.copy(func, Function::ENTRY);
    true
}

struct Stage {
    /// The first is the only way in.
    blocks: Vec<Block>,
    own_values: EntitySet<Value>,
    /// What the span is computed from, and its values that make the span narrow.
    root: Value,
    cases: Vec<u64>,
}

impl Stage {
    fn find(func: &Function, nest: &Nest, blocks: &[Block]) -> Option<Stage> {
        let insts = || blocks.iter().flat_map(|&block| &func.blocks[block].insts).copied();
        if insts().count() > MAX_STAGE {
            return None;
        }
        let mut own_values = EntitySet::new();
        own_values.extend(insts().chain(func.blocks[blocks[0]].params.iter().copied()));
        let offsets = insts().filter(|&value| func.values[value].op == Op::PtrAdd);
        let (root, cases) = sources(func, offsets.map(|value| func.values[value].args[1]), |_| None)
            .into_iter()
            .filter(|&value| own_values.contains(value))
            .filter_map(|value| narrow_cases(func, value))
            .find(|&(root, _)| own_values.contains(root) && is_shared(func, nest, blocks[0], root))?;
        Some(Stage { blocks: blocks.to_vec(), own_values, root, cases })
    }

    /// `top` only jumps to the stage, and is where each of its rounds begins.
    fn copy(&self, func: &mut Function, top: Block) {
        let way_in = edge(func, (top, 0)).clone();
        let params = func.blocks[self.blocks[0]].params.iter().copied();
        let mut at_top: FxHashMap<Value, Value> = params.zip(way_in.args.iter().copied()).collect();
        let value = self.recompute(func, top, self.root, &mut at_top);

        let mut edges = Vec::new();
        for &case in &self.cases {
            let copies = clone_blocks(func, &self.blocks);
            let (root, constant) = (copies.value(self.root), func.constant(func.ty(value), case));
            for &block in &self.blocks {
                map_uses(func, copies.block(block), |used| if used == root { constant } else { used });
            }
            edges.push(Edge { target: copies.block(way_in.target), args: way_in.args.clone() });
        }
        edges.push(way_in);
        func.blocks[top].terminator = Terminator::Switch { value, cases: self.cases.clone(), edges };
    }

    fn recompute(
        &self,
        func: &mut Function,
        top: Block,
        value: Value,
        at_top: &mut FxHashMap<Value, Value>,
    ) -> Value {
        if !self.own_values.contains(value) {
            return value;
        }
        if let Some(&copy) = at_top.get(&value) {
            return copy;
        }
        let inst = func.values[value].clone();
        let args: Vec<Value> = inst.args.iter().map(|&arg| self.recompute(func, top, arg, at_top)).collect();
        let copy = Builder::at(func, top).push(inst.op, inst.ty, &args);
        at_top.insert(value, copy);
        copy
    }
}

/// All the values from which `results` are computed, through pure instructions and through the parameters
/// that `passed_to` knows.
fn sources(
    func: &Function,
    results: impl IntoIterator<Item = Value>,
    passed_to: impl Fn(Value) -> Option<[Value; 2]>,
) -> Vec<Value> {
    let mut pending: Vec<Value> = results.into_iter().collect();
    let (mut seen, mut found) = (EntitySet::new(), Vec::new());
    while let Some(value) = pending.pop() {
        if seen.insert(value) {
            let inst = &func.values[value];
            pending.extend(inst.args.iter().filter(|_| inst.op.is_pure()));
            pending.extend(passed_to(value).into_iter().flatten());
            found.push(value);
        }
    }
    found
}

fn is_id(op: Op) -> bool {
    matches!(op, Op::WorkItem(Query::GlobalId | Query::LocalId, _))
}

/// Whether every work-item of a group has the same value in the same round of the loops around `block`.
fn is_shared(func: &Function, nest: &Nest, block: Block, value: Value) -> bool {
    let passed_to = |param: Value| {
        nest.loops.around(block).find_map(|this| {
            let header = nest.loops.header(this);
            let index = func.blocks[header].params.iter().position(|&own| own == param)?;
            let from = |block: Block| {
                let edges = func.blocks[block].terminator.edges();
                Some(edges.iter().find(|edge| edge.target == header)?.args[index])
            };
            Some([from(nest.preheader(this))?, from(nest.latch(this))?])
        })
    };
    sources(func, [value], passed_to).into_iter().all(|source| match func.values[source].op {
        Op::Param => passed_to(source).is_some(),
        op @ Op::WorkItem(..) => !is_id(op),
        Op::Argument { .. } | Op::Binary(_) | Op::Cast(_) | Op::Unary(_) => func.ty(source).is_int(),
        _ => func.as_constant(source).is_some(),
    })
}

/// If the instruction cuts an id at a span: the root of that span, and the cases in which it is narrow.
fn narrow_cases(func: &Function, value: Value) -> Option<(Value, Vec<u64>)> {
    let inst = &func.values[value];
    let Op::Binary(op) = inst.op else { return None };
    let span_of: fn(u64) -> u64 = match op {
        BinaryOp::And => |mask| mask.wrapping_add(1),
        BinaryOp::Xor | BinaryOp::URem | BinaryOp::SRem | BinaryOp::UDiv | BinaryOp::SDiv => |span| span,
        BinaryOp::LShr | BinaryOp::AShr => |count| 1u64.unbounded_shl(count as u32),
        _ => return None,
    };
    let has_id = |arg: Value| sources(func, [arg], |_| None).into_iter().any(|s| is_id(func.values[s].op));
    let operand = match [0, 1].map(|index| has_id(inst.args[index])) {
        [true, false] => inst.args[1],
        [false, true] if inst.op.is_commutative() => inst.args[0],
        _ => return None,
    };

    // Each step of the chain has only one operand that is not a constant.
    let (mut root, mut chain) = (operand, Vec::new());
    while let Op::Binary(_) | Op::Cast(_) = func.values[root].op
        && let mut unknown = func.values[root].args.iter().filter(|&&arg| func.as_constant(arg).is_none())
        && let (Some(&only), None) = (unknown.next(), unknown.next())
        && func.ty(only).is_int()
    {
        chain.push(&func.values[std::mem::replace(&mut root, only)]);
    }
    let span_at = |case: u64| {
        let bits = chain.iter().rev().try_fold(case, |bits, step| {
            let args: Vec<u64> = step.args.iter().map(|&arg| func.as_constant(arg).unwrap_or(bits)).collect();
            evaluate(step.op, step.ty, func.ty(step.args[0]), &args)
        });
        bits.map(span_of)
    };
    // A root is most often a power of two, and otherwise an exponent.
    let likely = || [0].into_iter().chain((0..16).map(|power| 1 << power)).chain(3..32);
    let cases: Vec<u64> =
        NARROW_SPANS.iter().filter_map(|&span| likely().find(|&case| span_at(case) == Some(span))).collect();
    (cases.len() > 2 && matches!(func.ty(root), Type::I32 | Type::I64)).then_some((root, cases))
}
