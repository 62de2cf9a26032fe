//! Passes over loops. All need reducible control flow.

mod accumulate;
mod close;
mod counted;
mod hoist;
mod regroup;
mod rotate;
mod search;
mod trips;
mod unroll;

use ferrocl_ir::analysis::{Cfg, DomTree, Loop, LoopForest};
use ferrocl_ir::{Block, Function, Value};

use crate::edit::{EdgeRef, Homes};
use crate::memory::{Aliasing, Classes};

pub(crate) use accumulate::accumulate_in_registers;
pub use close::close_loops;
pub(crate) use close::closed;
pub use hoist::hoist_invariants;
pub(crate) use hoist::hoist_with;
pub(crate) use regroup::regroup_invariants;
pub(crate) use rotate::rotate_loops;
pub(crate) use search::carry_best_elements;
pub(crate) use trips::most_rounds;
pub use unroll::unroll;

/// The analyses that loop passes share.
pub(crate) struct Nest {
    pub cfg: Cfg,
    pub dominators: DomTree,
    pub loops: LoopForest,
}

impl Nest {
    pub fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let dominators = DomTree::new(&cfg);
        Nest { loops: LoopForest::new(&cfg, &dominators), cfg, dominators }
    }

    /// The loop must have its standard shape.
    pub fn preheader(&self, this: Loop) -> Block {
        self.cfg.predecessors(self.loops.header(this))[0]
    }

    /// The loop must have its standard shape.
    pub fn latch(&self, this: Loop) -> Block {
        self.cfg.predecessors(self.loops.header(this))[1]
    }

    /// The edges from the preheader and from the latch.
    pub fn ways_in(&self, func: &Function, this: Loop) -> [EdgeRef; 2] {
        let (header, latch) = (self.loops.header(this), self.latch(this));
        let back = func.blocks[latch].terminator.edges().iter().position(|edge| edge.target == header);
        [(self.preheader(this), 0), (latch, back.expect("a latch leads to its header"))]
    }

    pub fn is_invariant(&self, homes: &Homes, this: Loop, value: Value) -> bool {
        homes[value].is_none_or(|home| !self.loops.contains(this, home))
    }

    pub fn writes(&self, func: &Function, this: Loop, aliasing: &Aliasing) -> Classes {
        self.instructions(func, this).fold(Classes::NONE, |all, value| all | aliasing.writes(func, value))
    }

    /// The deepest block that every iteration passes before it ends, one way or another.
    pub fn last_certain_block(&self, func: &Function, this: Loop) -> Block {
        let exits = self.loops.exits(this, func);
        exits.fold(self.latch(this), |block, (exit, _)| self.dominators.common_dominator(block, exit))
    }

    pub fn instructions(&self, func: &Function, this: Loop) -> impl Iterator<Item = Value> {
        self.loops.blocks(this).iter().flat_map(|&block| &func.blocks[block].insts).copied()
    }
}
