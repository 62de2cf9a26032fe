//! Guesses what unrolling would turn into constants, and which private arrays it would free.

use std::iter::successors;

use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{Block, EntitySet, Function, Op, SecondaryMap, Slot, Space, Type, Value};

use super::Nest;
use crate::edit::{edge, incoming_edges};

/// A larger array would gain nothing in registers that it did not lose in spills and compile time.
const MAX_PROMOTED_BYTES: u64 = 1024;
/// In blocks.
const MAX_WAY: usize = 16;

/// The values that would be constants, or constant places in variables, if every loop that tests a
/// counter were unrolled. This is a guess, and decides only which loops are tried.
pub(super) fn counted_values(func: &Function, nest: &Nest) -> EntitySet<Value> {
    let incoming = incoming_edges(func, &nest.cfg);
    let mut counted = EntitySet::new();
    counted.extend(func.values.keys());
    func.blocks[Function::ENTRY].params.iter().for_each(|&param| _ = counted.remove(param));
    loop {
        let mut changed = false;
        for &block in nest.cfg.order() {
            let data = &func.blocks[block];
            let is_decided = |block: Block| {
                func.blocks[block].terminator.operands().iter().all(|&test| involves(func, &counted, test))
            };
            let has_known_path = data.params.is_empty()
                || match nest.loops.headed_by(block) {
                    Some(this) => nest.loops.exits(this, func).any(|(exit, _)| is_decided(exit)),
                    None => is_reached_by_count(func, nest, &counted, block),
                };
            for (index, &param) in data.params.iter().enumerate() {
                let mut args = incoming.get(block).iter().map(|&from| edge(func, from).args[index]);
                if !has_known_path || !args.all(|arg| counted.contains(arg)) {
                    changed |= counted.remove(param);
                }
            }
            for &value in &data.insts {
                let inst = &func.values[value];
                let folds = match inst.op {
                    Op::SlotAddress(_) | Op::GlobalAddress(_) => true,
                    Op::Load(access) => access.space == Space::Constant,
                    op => op.is_pure() && !inst.args.is_empty(),
                };
                if !folds || !inst.args.iter().all(|&arg| counted.contains(arg)) {
                    changed |= counted.remove(value);
                }
            }
        }
        if !changed {
            return counted;
        }
    }
}

/// What is made from float arguments and counters alone, as the weights of a Gaussian are. Once unrolled, it is
/// computed outside the loops over work-items.
pub(super) fn shared_values(func: &Function, nest: &Nest, counted: &EntitySet<Value>) -> EntitySet<Value> {
    let mut shared = EntitySet::new();
    for &value in nest.cfg.order().iter().flat_map(|&block| &func.blocks[block].insts) {
        let inst = &func.values[value];
        let follows = inst.op.is_pure()
            && inst.args.iter().any(|&arg| shared.contains(arg))
            && inst.args.iter().all(|&arg| shared.contains(arg) || counted.contains(arg));
        if follows || matches!(inst.op, Op::Argument { .. }) && inst.ty.is_float() {
            shared.insert(value);
        }
    }
    shared
}

/// Whether counted tests alone choose the way from a block's dominator to the block.
pub(super) fn is_reached_by_count(
    func: &Function,
    nest: &Nest,
    counted: &EntitySet<Value>,
    block: Block,
) -> bool {
    let top = nest.dominators.parent(block);
    nest.cfg.predecessors(block).iter().all(|&last| {
        let way = successors(Some(last), |&step| nest.dominators.parent(step)).take(MAX_WAY);
        way.take_while(|&step| has_counted_test(func, counted, step)).any(|step| Some(step) == top)
    })
}

pub(super) fn has_counted_test(func: &Function, counted: &EntitySet<Value>, block: Block) -> bool {
    func.blocks[block].terminator.operands().iter().all(|&test| counted.contains(test))
}

/// Whether a test, or one term of it, is counted.
fn involves(func: &Function, counted: &EntitySet<Value>, test: Value) -> bool {
    let inst = &func.values[test];
    let is_term = |&arg: &Value| counted.contains(arg) && func.as_constant(arg).is_none();
    counted.contains(test)
        || inst.ty == Type::Bool && matches!(inst.op, Op::Binary(_)) && inst.args.iter().any(is_term)
}

/// The loops whose counters are all that keeps some slot in memory.
pub(super) fn loops_that_index_slots(
    func: &Function,
    nest: &Nest,
    counted: &EntitySet<Value>,
) -> EntitySet<Loop> {
    let mut slots = SecondaryMap::<Value, Option<Slot>>::new();
    let mut stuck = EntitySet::new();
    let mut indices = Vec::new();
    let mut homes = SecondaryMap::<Value, Option<Loop>>::new();
    for &block in nest.cfg.order() {
        let data = &func.blocks[block];
        data.params.iter().for_each(|&param| homes[param] = nest.loops.headed_by(block));
        for &value in &data.insts {
            let inst = &func.values[value];
            let mut escaping = &inst.args[..];
            match (inst.op, inst.args.first().and_then(|&pointer| slots[pointer])) {
                (Op::SlotAddress(slot), _) => slots[value] = Some(slot),
                (Op::PtrAdd, Some(slot)) if counted.contains(value) => {
                    (slots[value], escaping) = (Some(slot), &[]);
                    indices.push((slot, inst.args[1]));
                }
                (Op::Load(_) | Op::Store(_), Some(_)) => escaping = &escaping[1..],
                _ => {}
            }
            stuck.extend(escaping.iter().filter_map(|&arg| slots[arg]));
        }
        for edge in data.terminator.edges() {
            for (&arg, &param) in edge.args.iter().zip(&func.blocks[edge.target].params) {
                match slots[arg] {
                    Some(slot) if counted.contains(param) => {
                        slots[param] = Some(slot);
                        indices.push((slot, param));
                    }
                    slot => stuck.extend(slot),
                }
            }
        }
    }

    indices.retain(|&(slot, _)| !stuck.contains(slot) && func.slots[slot].size <= MAX_PROMOTED_BYTES);
    let mut pending: Vec<Value> = indices.into_iter().map(|(_, index)| index).collect();
    let (mut seen, mut indexing) = (EntitySet::new(), EntitySet::new());
    while let Some(value) = pending.pop() {
        if seen.insert(value) {
            pending.extend(&func.values[value].args);
            indexing.extend(homes[value]);
            // An inner counter may start from an outer one.
            if let Some(this) = homes[value] {
                pending.extend(
                    edge(func, (nest.preheader(this), 0)).args.iter().filter(|&&a| counted.contains(a)),
                );
            }
        }
    }
    indexing
}
