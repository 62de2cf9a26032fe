//! Replaces branches around a little pure work with selects.
//!
//! An *arm* is a block that only one branch leads to and that holds only a few pure instructions.
//! Those are defined for all operands, so they can run whether or not the branch would have led there.

use ferrocl_ir::analysis::Cfg;
use ferrocl_ir::{BinaryOp, Block, Builder, Edge, Function, Op, SecondaryMap, Terminator, UnaryOp, Value};

use crate::edit::Renames;
use crate::simplify::absorb_successor;
use crate::{lower_switches, simplify};

/// The most work that may be done in vain to save a branch, in simple instructions.
const BUDGET: usize = 12;
/// Where neighbouring work-items go different ways, a gang does the work of both arms in any case.
const FLATTENING_BUDGET: usize = 160;

struct Converter<'f> {
    func: &'f mut Function,
    /// The number of edges into each block.
    entries: SecondaryMap<Block, usize>,
    renames: Renames,
    budget: usize,
}

/// One side of a branch, followed through its arm if it has one.
struct Side {
    arm: Option<Block>,
    cost: usize,
    onward: Edge,
}

pub(crate) fn convert_branches(func: &mut Function) {
    convert_within(func, BUDGET);
}

/// Converts long arms too, and switches.
pub fn flatten_branches(func: &mut Function) {
    lower_switches(func);
    convert_within(func, FLATTENING_BUDGET);
    simplify(func);
}

fn convert_within(func: &mut Function, budget: usize) {
    let cfg = Cfg::new(func);
    let mut converter = Converter { func, entries: SecondaryMap::new(), renames: Renames::default(), budget };
    cfg.order().iter().for_each(|&block| converter.entries[block] = cfg.predecessors(block).len());
    for &block in cfg.order().iter().rev() {
        while converter.flatten(block).or_else(|| converter.join_conditions(block)).is_some() {}
    }
    converter.renames.apply(func);
}

impl Converter<'_> {
    /// The cost of the arm that an edge leads to.
    fn arm_cost(&self, edge: &Edge) -> Option<usize> {
        let data = &self.func.blocks[edge.target];
        let is_arm =
            self.entries[edge.target] == 1 && data.params.is_empty() && data.insts.len() <= self.budget;
        is_arm.then(|| data.insts.iter().map(|&value| cost(self.func.values[value].op)).sum())?
    }

    fn side(&self, edge: Edge) -> Side {
        match &self.func.blocks[edge.target].terminator {
            Terminator::Jump(onward) if let Some(cost) = self.arm_cost(&edge) => {
                Side { arm: Some(edge.target), cost, onward: onward.clone() }
            }
            _ => Side { arm: None, cost: 0, onward: edge },
        }
    }

    /// Moves an arm's instructions to the end of `block`.
    fn absorb(&mut self, block: Block, arm: Block) {
        let arm = std::mem::take(&mut self.func.blocks[arm]);
        self.func.blocks[block].insts.extend(arm.insts);
    }

    /// One edge in place of two with the same target.
    fn choose(&mut self, block: Block, condition: Value, [yes, no]: [&Edge; 2]) -> Edge {
        let mut builder = Builder::at(self.func, block);
        let args = yes
            .args
            .iter()
            .zip(&no.args)
            .map(|(&a, &b)| if a == b { a } else { builder.select(condition, a, b) });
        self.entries[yes.target] -= 1;
        Edge { target: yes.target, args: args.collect() }
    }

    /// Converts a triangle or a diamond.
    fn flatten(&mut self, block: Block) -> Option<()> {
        let Terminator::Branch(condition, edges) = self.func.blocks[block].terminator.clone() else {
            return None;
        };
        let [yes, no] = edges.map(|edge| self.side(edge));
        let selects = differences(&yes.onward, &no.onward);
        if yes.onward.target != no.onward.target || yes.cost + no.cost + selects / 2 > self.budget {
            return None;
        }
        [yes.arm, no.arm].into_iter().flatten().for_each(|arm| self.absorb(block, arm));
        let joined = self.choose(block, condition, [&yes.onward, &no.onward]);
        // A short join may make this block an arm in turn. A long one would be copied again and again.
        let absorbs =
            self.entries[joined.target] == 1 && self.func.blocks[joined.target].insts.len() <= self.budget;
        self.func.blocks[block].terminator = Terminator::Jump(joined);
        if absorbs {
            absorb_successor(self.func, block, &mut self.renames);
        }
        Some(())
    }

    /// Converts a branch to an arm that branches again, where both share their other target.
    fn join_conditions(&mut self, block: Block) -> Option<()> {
        let Terminator::Branch(outer, edges) = self.func.blocks[block].terminator.clone() else {
            return None;
        };
        // `side` is the outer edge into the arm, and `onward` the arm's edge to the target that is not shared.
        let (side, inner, inner_edges, onward) = (0..2).find_map(|side| {
            let cost = self.arm_cost(&edges[side])?;
            let Terminator::Branch(inner, inner_edges) = &self.func.blocks[edges[side].target].terminator
            else {
                return None;
            };
            let shared = inner_edges.iter().position(|edge| edge.target == edges[1 - side].target)?;
            let is_cheap = cost + differences(&inner_edges[shared], &edges[1 - side]) <= self.budget;
            is_cheap.then(|| (side, *inner, inner_edges.clone(), 1 - shared))
        })?;
        self.absorb(block, edges[side].target);

        let mut arms = [&inner_edges[1 - onward], &edges[1 - side]];
        arms.rotate_left(side);
        let mut joined = [inner_edges[onward].clone(), self.choose(block, outer, arms)];
        joined.rotate_left(onward);
        let mut builder = Builder::at(self.func, block);
        let outer = if side == onward { outer } else { builder.binary_const(BinaryOp::Xor, outer, 1) };
        let both = builder.binary([BinaryOp::And, BinaryOp::Or][onward], outer, inner);
        builder.terminate(Terminator::Branch(both, joined));
        Some(())
    }
}

fn differences(a: &Edge, b: &Edge) -> usize {
    a.args.iter().zip(&b.args).filter(|(a, b)| a != b).count()
}

/// Nothing for an operation that must not run in vain.
fn cost(op: Op) -> Option<usize> {
    match op {
        Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem) | Op::Locate => None,
        Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt) => Some(8),
        _ => op.is_pure().then_some(1),
    }
}
