//! How values get from one phase of a kernel with barriers to another.
//!
//! A value that lives across a barrier is computed again if that is cheap, which also keeps its
//! relation to the work-item's id in sight. Any other is written to a *cell* where it is defined.

use ferrocl_ir::{BinaryOp, Block, Builder, EntitySet, Function, Op, SecondaryMap, Type, Value};
use rustc_hash::FxHashMap;

use crate::induction::edge_to;
use crate::{Outline, Shape, Shapes};

/// How many operations a value may take to compute again.
const RECOMPUTE_BUDGET: u32 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub ty: Type,
    pub scope: CellScope,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellScope {
    /// One scalar for the whole group.
    Group,
    Gang,
}

#[derive(Default)]
pub struct Crossing {
    pub cells: Vec<Cell>,
    /// Values that are not here are computed again from their operands.
    pub stored: FxHashMap<Value, u32>,
    /// The parameters of loops that are already in their cells when a round begins.
    in_place: EntitySet<Value>,
    costs: FxHashMap<Value, u32>,
}

impl Crossing {
    pub fn add_cell(&mut self, ty: Type, scope: CellScope, shape: Shape) -> u32 {
        self.cells.push(Cell { ty, scope, shape });
        self.cells.len() as u32 - 1
    }

    /// `storage` gives the scope of a value's cell, and the least general shape that it may have.
    pub fn keep(
        &mut self,
        func: &Function,
        shapes: &Shapes,
        storage: &impl Fn(Value) -> (CellScope, Shape),
        value: Value,
    ) {
        if self.stored.contains_key(&value) {
            return;
        }
        let inst = &func.values[value];
        if recompute_cost(func, shapes, &mut self.costs, value, 0) <= RECOMPUTE_BUDGET {
            inst.args.iter().for_each(|&arg| self.keep(func, shapes, storage, arg));
        } else {
            let (scope, shape) = storage(value);
            let cell = self.add_cell(inst.ty, scope, shape);
            self.stored.insert(value, cell);
        }
    }

    /// Gives a loop's parameter and its next value one cell, if the first is dead when the second is born.
    /// The sums of a tiled product would otherwise be copied between two cells in every round.
    pub fn update_in_place(
        &mut self,
        func: &mut Function,
        outline: &Outline,
        live: &SecondaryMap<Block, Vec<Value>>,
    ) {
        let results = |block: Block| func.blocks[block].insts.iter().map(move |&value| (value, block));
        let mut homes: FxHashMap<Value, Block> =
            outline.order().iter().flat_map(|&block| results(block)).collect();
        // An exit of an inner loop, or a join.
        for &block in outline.order().iter().filter(|&&block| outline.loops.headed_by(block).is_none()) {
            homes.extend(func.blocks[block].params.iter().map(|&param| (param, block)));
        }
        for this in outline.loops.inner_first() {
            let (header, [preheader, latch]) = (outline.loops.header(this), outline.ways_in(this));
            for (index, param) in func.blocks[header].params.clone().into_iter().enumerate() {
                let [first, next] = [preheader, latch].map(|from| edge_to(func, from, header).args[index]);
                let is_dead_after = |home: Block| {
                    let edges = func.blocks[home].terminator.edges().iter();
                    !edges.flat_map(|edge| &live[edge.target]).any(|&value| self.needs(func, value, param))
                };
                if let (Some(&cell), Some(&other)) = (self.stored.get(&param), self.stored.get(&next))
                    && [cell, other].iter().all(|&each| self.cells[each as usize].scope == CellScope::Gang)
                    && homes
                        .remove(&next)
                        .is_some_and(|home| outline.loops.contains(this, home) && is_dead_after(home))
                {
                    self.stored.insert(next, cell);
                    self.in_place.insert(param);
                    Builder::at(func, preheader).push(Op::CellSet(cell), Type::Void, &[first]);
                }
            }
        }
    }

    /// Whether restoring a value reads the cell of another.
    fn needs(&self, func: &Function, value: Value, other: Value) -> bool {
        match self.stored.contains_key(&value) {
            true => value == other,
            false => func.values[value].args.iter().any(|&arg| self.needs(func, arg, other)),
        }
    }

    pub fn store_at_definitions(&self, func: &mut Function, blocks: &[Block]) {
        for &block in blocks {
            let (params, insts) =
                (func.blocks[block].params.clone(), std::mem::take(&mut func.blocks[block].insts));
            let b = &mut Builder::at(func, block);
            for value in params.into_iter().chain(insts) {
                if b.func.values[value].op != Op::Param {
                    b.func.blocks[block].insts.push(value);
                }
                if let Some(&cell) = self.stored.get(&value).filter(|_| !self.in_place.contains(value)) {
                    b.push(Op::CellSet(cell), Type::Void, &[value]);
                }
            }
        }
    }
}

/// The operations it takes to compute a value from ids and from what the whole group shares, or more
/// than the budget.
fn recompute_cost(
    func: &Function,
    shapes: &Shapes,
    costs: &mut FxHashMap<Value, u32>,
    value: Value,
    depth: u32,
) -> u32 {
    if let Some(&cost) = costs.get(&value) {
        return cost;
    }
    let inst = &func.values[value];
    let too_much = RECOMPUTE_BUDGET + 1;
    let cost = match inst.op {
        Op::MakePtr => 0,
        _ if inst.args.is_empty() && inst.op.is_pure() => 0,
        _ if !inst.op.is_pure() || inst.ty.is_float() || depth > RECOMPUTE_BUDGET => too_much,
        Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem)
            if !shapes.of(inst.args[1]).is_uniform()
                || shapes.of(value).is_uniform() && func.as_constant(inst.args[1]).is_none() =>
        {
            too_much
        }
        _ => inst.args.iter().fold(1, |total, &arg| {
            let cost = recompute_cost(func, shapes, costs, arg, depth + 1);
            let is_leaf = shapes.of(arg).is_uniform() && !shapes.of(value).is_uniform();
            total + if is_leaf { cost.min(1) } else { cost }
        }),
    };
    costs.insert(value, cost.min(too_much));
    cost.min(too_much)
}
