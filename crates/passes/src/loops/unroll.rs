//! Unrolls loops whose trip count is a constant, in full.
//!
//! The copies are peeled off in front of the loop, which is right whatever the count. Folding then
//! finds that the last copy never reaches what remains of the loop.

use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{BinaryOp, Block, EntitySet, Function, Op, Space, Value};

use super::Nest;
use super::close::closed;
use super::counted::{
    counted_values, has_counted_test, is_reached_by_count, loops_that_index_slots, shared_values,
};
use super::trips::{self, Trips};
use crate::edit::{edge, size};
use crate::{Effort, clone_blocks};

const SMALL: Trips = Trips { count: 33, size: 256 };
/// For a loop that the source asks to unroll, or that keeps a private array in memory.
const WANTED: Trips = Trips { count: 257, size: 12_000 };
const WANTED_BRISKLY: Trips = Trips { count: 33, size: 1_000 };
/// For a loop whose weights, from a constant table, become constants.
const WITH_TABLE: Trips = Trips { size: 700, ..SMALL };
const LAVISH: Trips = Trips { size: 2_500, ..SMALL };
/// For a loop that a group's work-items share out, as when they fill a tile.
const SHARED_OUT: Trips = Trips { count: 4, size: 400 };
/// For a loop that its data may end early. Its copies nest, and work-items part ways at each.
const UNSURE: Trips = Trips { count: 5, ..SMALL };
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
        let is_hinted =
            func.blocks[header].unroll_hint && !accesses_conditionally(func, nest, &counted, this);
        let body = Body::new(func, nest, &counted, this);
        let limits = if is_hinted || indexing.contains(this) { wanted } else { body.limits(effort) };
        let limits = Trips { count: limits.count.min(room / body.size), ..limits };
        let by_constants = || Some(trips::count(func, nest, this, &shared, &limits)?.count);
        let by_local_id = || {
            let most = SHARED_OUT.count.min(SHARED_OUT.size.min(room) / body.size);
            let applies = body.is_plain && effort > Effort::Brisk;
            // What is left of such a loop seems to have one round, if folding has not removed it.
            applies.then(|| trips::of_first_work_item(func, nest, this, most))?.filter(|&count| count > 1)
        };
        let is_counted = func.blocks[header].params.iter().any(|&param| counted.contains(param));
        if let Some(count) = is_counted.then(by_constants).flatten().or_else(by_local_id) {
            room = room.saturating_sub(count * body.size);
            plans.push((header, count));
            waiting.extend(nest.loops.around(header));
        }
    }
    plans
}

/// What decides how far a loop is unrolled, if nothing asks for it.
struct Body {
    size: usize,
    /// Without barriers, calls or inner loops, each of which costs the vectoriser far more than its instructions.
    is_plain: bool,
    /// Only counters end it.
    is_sure: bool,
    /// Each round is a stage of a reduction, a scan or a transform, with barriers between.
    is_tree: bool,
    /// A tree with one barrier. Its later stages are one gang's work, and compile sooner than the loop would.
    is_reduction: bool,
    reads_table: bool,
}

impl Body {
    fn new(func: &Function, nest: &Nest, counted: &EntitySet<Value>, this: Loop) -> Body {
        let ops = || nest.instructions(func, this).map(|value| func.values[value].op);
        let (barriers, is_innermost) =
            (ops().filter(|&op| op == Op::Barrier).count(), nest.loops.is_innermost(this));
        let is_tree = barriers > 0 && has_span(func, nest, this);
        let is_known_load = |value| counted.contains(value) && matches!(func.values[value].op, Op::Load(_));
        Body {
            size: ops().count() + nest.loops.blocks(this).len(),
            is_plain: is_innermost && barriers == 0 && !ops().any(|op| matches!(op, Op::Call(_))),
            is_sure: nest.loops.exits(this, func).all(|(exit, _)| has_counted_test(func, counted, exit)),
            is_tree,
            is_reduction: is_tree && is_innermost && barriers == 1,
            reads_table: nest.instructions(func, this).any(is_known_load),
        }
    }

    fn limits(&self, effort: Effort) -> Trips {
        match (self.is_sure, self.is_plain) {
            (true, _) if effort == Effort::Lavish || effort == Effort::Full && self.is_tree => LAVISH,
            (true, _) if effort == Effort::Brisk && self.is_reduction => SMALL,
            (true, true) if effort > Effort::Brisk && self.reads_table => WITH_TABLE,
            (true, true) => SMALL,
            (false, true) => UNSURE,
            (_, false) => Trips { count: 2, size: SMALL.size.max(self.size + self.size / 8) },
        }
    }
}

/// Whether a span halves or doubles in each round. Once that is a constant, so are the round's masks and shuffles.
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
