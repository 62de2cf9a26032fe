//! Unrolls loops whose trip count is a constant, in full.
//!
//! The copies are peeled off in front of the loop, which is right whatever the count. Folding then
//! finds that the last copy never reaches what remains of the loop.

use std::iter::successors;

use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{BinaryOp, Block, EntitySet, Function, Op, SecondaryMap, Slot, Space, Type, Value};

use super::Nest;
use super::close::closed;
use super::trips::{self, Trips};
use crate::edit::{edge, incoming_edges, size};
use crate::{Effort, clone_blocks};

const SMALL: Trips = Trips { count: 33, size: 256 };
/// For a loop that the source asks to unroll, or that keeps a private array in memory.
const WANTED: Trips = Trips { count: 257, size: 12_000 };
const WANTED_BRISKLY: Trips = Trips { count: 33, size: 1_000 };
/// For a loop whose weights, from a constant table, become constants.
const WITH_TABLE: Trips = Trips { size: 700, ..SMALL };
const LAVISH: Trips = Trips { count: 17, size: 2_500 };
/// For a loop that a group's work-items share out, as when they fill a tile.
const SHARED_OUT: Trips = Trips { count: 4, size: 400 };
/// A larger array would gain nothing in registers that it did not lose in spills and compile time.
const MAX_PROMOTED_BYTES: u64 = 1024;
/// For a loop that its data may end early. Its copies nest, and work-items part ways at each.
const UNSURE: Trips = Trips { count: 5, ..SMALL };
/// In blocks.
const MAX_WAY: usize = 16;
/// Unrolling stops when a function has this many instructions, before folding.
const MAX_FUNCTION_SIZE: usize = 150_000;

/// Unrolls the innermost loops that are worth it, and returns whether there were any. Simplify the
/// function afterwards; the loops around them may then be worth it too.
pub fn unroll(func: &mut Function, effort: Effort) -> bool {
    let nest = closed(func);
    let plans = plan(func, &nest, effort);
    for &(header, count) in &plans {
        let this = nest.loops.headed_by(header).expect("closing keeps each header");
        let mut from = nest.preheader(this);
        for _ in 0..count {
            let copies = clone_blocks(func, nest.loops.blocks(this));
            let copy = copies.block(header);
            func.blocks[copy].unroll_hint = false;
            retarget(func, copies.block(nest.latch(this)), copy, header);
            retarget(func, from, header, copy);
            from = copies.block(nest.latch(this));
        }
    }
    !plans.is_empty()
}

fn retarget(func: &mut Function, block: Block, old: Block, new: Block) {
    let edges = func.blocks[block].terminator.edges_mut().iter_mut();
    edges.filter(|edge| edge.target == old).for_each(|edge| edge.target = new);
}

/// The header and trip count of loops that do not hold each other.
fn plan(func: &Function, nest: &Nest, effort: Effort) -> Vec<(Block, usize)> {
    if nest.loops.is_empty() {
        return Vec::new();
    }
    let counted = counted_values(func, nest);
    let (wanted, shared) = match effort {
        Effort::Quick | Effort::Brisk | Effort::Sparing => (WANTED_BRISKLY, EntitySet::new()),
        Effort::Full | Effort::Lavish => (WANTED, shared_values(func, nest, &counted)),
    };
    let indexing = loops_that_index_slots(func, nest, &counted);
    let mut room = MAX_FUNCTION_SIZE.saturating_sub(size(func));
    let mut waiting = EntitySet::new();
    let mut plans = Vec::new();
    for this in nest.loops.inner_first() {
        let header = nest.loops.header(this);
        if waiting.contains(this) {
            continue;
        }
        let is_counted = func.blocks[header].params.iter().any(|&param| counted.contains(param));
        let is_hinted =
            func.blocks[header].unroll_hint && !accesses_conditionally(func, nest, &counted, this);
        let is_wanted = is_hinted || indexing.contains(this);
        // Each barrier and each inner loop costs the vectoriser far more than its instructions.
        let ops = || nest.instructions(func, this).map(|value| func.values[value].op);
        let (barriers, is_innermost) =
            (ops().filter(|&op| op == Op::Barrier).count(), nest.loops.is_innermost(this));
        let is_plain = is_innermost && barriers == 0 && !ops().any(|op| matches!(op, Op::Call(_)));
        let is_sure = nest.loops.exits(this, func).all(|(exit, _)| has_counted_test(func, &counted, exit));
        let body = nest.instructions(func, this).count() + nest.loops.blocks(this).len();
        let is_tree = is_sure && barriers > 0 && has_span(func, nest, this);
        let is_known_load = |value| counted.contains(value) && matches!(func.values[value].op, Op::Load(_));
        let reads_table = || nest.instructions(func, this).any(is_known_load);
        let limits = match (is_wanted, is_plain) {
            (true, _) => wanted,
            (false, _) if is_sure && effort == Effort::Lavish => LAVISH,
            (false, false) if is_tree && effort == Effort::Full => LAVISH,
            // The later stages of a reduction are one gang's work, and compile sooner than its loop would.
            (false, false) if is_tree && effort == Effort::Brisk && barriers == 1 && is_innermost => SMALL,
            (false, true) if is_sure && effort > Effort::Brisk && reads_table() => WITH_TABLE,
            (false, true) if is_sure => SMALL,
            (false, true) => UNSURE,
            (false, false) => Trips { count: 2, size: SMALL.size.max(body + body / 8) },
        };
        let limits = Trips { count: limits.count.min(room / body), ..limits };
        let by_constants = || Some(trips::count(func, nest, this, &shared, &limits)?.count);
        let by_local_id = || {
            let most = SHARED_OUT.count.min(SHARED_OUT.size.min(room) / body);
            let count = (is_plain && effort > Effort::Brisk)
                .then(|| trips::of_first_work_item(func, nest, this, most));
            // What is left of such a loop seems to have one round, if folding has not removed it.
            count?.filter(|&count| count > 1)
        };
        if let Some(count) = is_counted.then(by_constants).flatten().or_else(by_local_id) {
            room -= count * body;
            plans.push((header, count));
            waiting.extend(nest.loops.around(header));
        }
    }
    plans
}

/// Whether a span halves or doubles in each round, as it does between the barriers of a reduction, a scan or a transform.
/// Once that is a constant, so are the masks and shuffles of each stage.
fn has_span(func: &Function, nest: &Nest, this: Loop) -> bool {
    use BinaryOp::{AShr, LShr, SDiv, Shl};
    let (params, [_, back]) = (&func.blocks[nest.loops.header(this)].params, nest.ways_in(func, this));
    let is_span = |(&param, &next): (&Value, &Value)| {
        matches!(func.values[next].op, Op::Binary(Shl | LShr | AShr | SDiv))
            && func.values[next].args[0] == param
    };
    params.iter().zip(&edge(func, back).args).any(is_span)
}

/// Whether data decides which accesses a round makes. Copies of such a round share nothing, unless barriers part them.
fn accesses_conditionally(func: &Function, nest: &Nest, counted: &EntitySet<Value>, this: Loop) -> bool {
    let has = |block: Block, test: fn(Op) -> bool| {
        func.blocks[block].insts.iter().any(|&v| test(func.values[v].op))
    };
    let is_guarded = |&block: &Block| {
        has(block, |op| matches!(op, Op::Load(access) | Op::Store(access) if access.space != Space::Private))
            && !nest.dominators.dominates(block, nest.latch(this))
            && !is_reached_by_count(func, nest, counted, block)
    };
    let blocks = nest.loops.blocks(this);
    blocks.iter().any(is_guarded) && !blocks.iter().any(|&block| has(block, |op| op == Op::Barrier))
}

/// The values that would be constants, or constant places in variables, if every loop that tests a
/// counter were unrolled. This is a guess, and decides only which loops are tried.
fn counted_values(func: &Function, nest: &Nest) -> EntitySet<Value> {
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
fn shared_values(func: &Function, nest: &Nest, counted: &EntitySet<Value>) -> EntitySet<Value> {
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
fn is_reached_by_count(func: &Function, nest: &Nest, counted: &EntitySet<Value>, block: Block) -> bool {
    let top = nest.dominators.parent(block);
    nest.cfg.predecessors(block).iter().all(|&last| {
        let way = successors(Some(last), |&step| nest.dominators.parent(step)).take(MAX_WAY);
        way.take_while(|&step| has_counted_test(func, counted, step)).any(|step| Some(step) == top)
    })
}

fn has_counted_test(func: &Function, counted: &EntitySet<Value>, block: Block) -> bool {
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
fn loops_that_index_slots(func: &Function, nest: &Nest, counted: &EntitySet<Value>) -> EntitySet<Loop> {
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
