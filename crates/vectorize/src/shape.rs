//! How each value differs between the lanes of a gang, and where lanes part ways.
//!
//! Data makes a value vary through its operands. Control makes a block parameter vary when lanes can
//! reach the block along different edges, or in different rounds of a loop, and then run it together.
//! To find those blocks the analysis walks the [`Outline`] as a gang would, keeping the set of blocks
//! at which lanes may be waiting.

use ferrocl_abi::GangLayout;
use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{
    BinaryOp, Block, Cast, Edge, EntitySet, Function, Inst, Op, Query, SecondaryMap, Space, Type, Value,
};

use crate::{Cell, CellScope, Outline};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Each column holds `stride` more than the one before, wrapping in the value's type. Rows are
    /// alike unless `by_row`.
    Strided {
        stride: i64,
        by_row: bool,
    },
    Varying,
}

impl Shape {
    pub const UNIFORM: Shape = Shape::Strided { stride: 0, by_row: false };

    pub fn is_uniform(self) -> bool {
        self == Shape::UNIFORM
    }

    pub fn is_uniform_in_rows(self) -> bool {
        matches!(self, Shape::Strided { stride: 0, .. })
    }

    /// A shape that can hold a value of either.
    pub fn join(self, other: Shape) -> Shape {
        self.combine(other, |a, b| (a == b).then_some(a))
    }

    fn combine(self, other: Shape, strides: impl Fn(i64, i64) -> Option<i64>) -> Shape {
        match (self, other) {
            (Shape::Strided { stride: a, by_row }, Shape::Strided { stride: b, by_row: also }) => {
                strides(a, b)
                    .map_or(Shape::Varying, |stride| Shape::Strided { stride, by_row: by_row || also })
            }
            _ => Shape::Varying,
        }
    }
}

#[derive(Default)]
pub struct Shapes {
    values: SecondaryMap<Value, Option<Shape>>,
    divergent_loops: EntitySet<Loop>,
    /// Where lanes may wait while each block runs.
    elsewhere: SecondaryMap<Block, Vec<Block>>,
}

impl Shapes {
    /// Widens the shapes of `cells` to hold what the function stores in them.
    pub(crate) fn in_gang(
        func: &Function,
        outline: &Outline,
        gang: GangLayout,
        parameters: &[Shape],
        cells: &mut [Cell],
    ) -> Self {
        if gang.lanes() == 1 {
            cells.iter_mut().for_each(|cell| cell.shape = Shape::UNIFORM);
            return Shapes::default();
        }
        Analysis::run(func, outline, parameters, cells, &|inst, _| match inst.op {
            Op::Lane(0) => Some(Shape::Strided { stride: 1, by_row: false }),
            Op::Lane(_) => Some(Shape::Strided { stride: 0, by_row: true }),
            Op::Ballot => Some(Shape::UNIFORM),
            _ => None,
        })
    }

    /// Takes all the work-items of a group as the lanes of one gang. They do not run in lock step, so
    /// `reads_vary` if memory may change between one's read of an address and another's.
    pub(crate) fn in_group(
        func: &Function,
        outline: &Outline,
        local_size: [u64; 3],
        reads_vary: bool,
    ) -> Self {
        Analysis::run(func, outline, &[], &mut [], &|inst, _| match inst.op {
            Op::WorkItem(Query::GlobalId | Query::LocalId, dim) if local_size[usize::from(dim)] > 1 => {
                Some(Shape::Varying)
            }
            Op::Ballot | Op::Shuffle => Some(Shape::Varying),
            Op::Load(access) if reads_vary && access.space != Space::Constant => Some(Shape::Varying),
            _ => None,
        })
    }

    /// The shapes that a kernel with no gang loops yet is likely to have at run time, where indices
    /// neither overflow nor meet their clamps. Only good for estimates.
    pub(crate) fn hoped_for(func: &Function, outline: &Outline, along: u8, across: u8) -> Self {
        Analysis::run(func, outline, &[], &mut [], &|inst, shapes| match inst.op {
            Op::WorkItem(Query::GlobalId | Query::LocalId, dim) => {
                Some(Shape::Strided { stride: (dim == along).into(), by_row: dim == across })
            }
            Op::Cast(Cast::SignExtend | Cast::ZeroExtend) => Some(shapes.of(inst.args[0])),
            Op::Binary(BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax) => {
                Some(shapes.of(inst.args[0]).combine(shapes.of(inst.args[1]), |a, b| Some(a | b)))
            }
            Op::Select if inst.ty.is_int() && !shapes.of(inst.args[0]).is_uniform_in_rows() => {
                let rising = |a: i64, b: i64| Some(a.max(b)).filter(|&stride| stride > 0);
                Some(shapes.of(inst.args[1]).combine(shapes.of(inst.args[2]), rising))
            }
            Op::Binary(BinaryOp::And | BinaryOp::URem | BinaryOp::SRem)
                if shapes.of(inst.args[1]).is_uniform() =>
            {
                Some(shapes.of(inst.args[0]))
            }
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::LShr | BinaryOp::AShr) => Some(
                shapes
                    .of(inst.args[0])
                    .combine(shapes.of(inst.args[1]), |a, b| (a == 1 && b == 0).then_some(0)),
            )
            .filter(|&shape| shape != Shape::Varying),
            _ => None,
        })
    }

    pub fn of(&self, value: Value) -> Shape {
        self.values[value].unwrap_or(Shape::UNIFORM)
    }

    /// Whether some lanes may leave the loop while others go round again.
    pub fn is_divergent(&self, this: Loop) -> bool {
        self.divergent_loops.contains(this)
    }

    /// The blocks at which lanes that entered the function may wait while this one runs.
    pub(crate) fn waiting_elsewhere(&self, block: Block) -> &[Block] {
        &self.elsewhere[block]
    }
}

/// Gives the shapes that do not follow the usual rules.
type Sources<'a> = dyn Fn(&Inst, &Shapes) -> Option<Shape> + 'a;

struct Analysis<'a> {
    func: &'a Function,
    outline: &'a Outline,
    cells: &'a mut [Cell],
    sources: &'a Sources<'a>,
    shapes: Shapes,
    /// For each block that is next to run on some path, the other blocks at which lanes may wait.
    waiting: SecondaryMap<Block, Vec<Block>>,
    changed: bool,
}

impl<'a> Analysis<'a> {
    fn run(
        func: &'a Function,
        outline: &'a Outline,
        parameters: &[Shape],
        cells: &'a mut [Cell],
        sources: &'a Sources<'a>,
    ) -> Shapes {
        let (shapes, waiting) = (Shapes::default(), SecondaryMap::new());
        let mut analysis = Analysis { func, outline, cells, sources, shapes, waiting, changed: true };
        for (&param, &shape) in func.blocks[Function::ENTRY].params.iter().zip(parameters) {
            analysis.widen(param, shape);
        }
        while std::mem::take(&mut analysis.changed) {
            outline.order().iter().for_each(|&block| analysis.visit(block));
        }
        analysis.shapes
    }

    fn widen(&mut self, value: Value, shape: Shape) {
        let old = self.shapes.values[value];
        let new = Some(old.map_or(shape, |old| old.join(shape)));
        self.changed |= new != old;
        self.shapes.values[value] = new;
    }

    fn visit(&mut self, block: Block) {
        let data = &self.func.blocks[block];
        let mut others = std::mem::take(&mut self.waiting[block]);
        // The block may turn out to have no lanes, and be skipped.
        self.go_on(others.clone());
        if let Some(this) = self.outline.loops.headed_by(block).filter(|&this| self.shapes.is_divergent(this))
        {
            self.outline.exit_targets(this, self.func).into_iter().for_each(|exit| add(&mut others, exit));
        }
        if !others.is_empty() {
            self.shapes.elsewhere[block].clone_from(&others);
        }

        for &value in &data.insts {
            let inst = &self.func.values[value];
            let shape = (self.sources)(inst, &self.shapes).unwrap_or_else(|| self.transfer(inst));
            self.widen(value, shape);
            if let Op::CellSet(cell) = inst.op
                && let cell = &mut self.cells[cell as usize]
                && cell.scope == CellScope::Gang
            {
                let joined = cell.shape.join(self.shapes.of(inst.args[0]));
                self.changed |= std::mem::replace(&mut cell.shape, joined) != joined;
            }
        }

        let edges = data.terminator.edges();
        if data.terminator.operands().iter().all(|&operand| self.shapes.of(operand).is_uniform()) {
            edges.chunks(1).for_each(|edge| self.follow(block, edge, others.clone()));
        } else {
            self.follow(block, edges, others);
        }
    }

    /// Sends lanes along all of `edges` at once.
    fn follow(&mut self, from: Block, edges: &[Edge], mut waiting: Vec<Block>) {
        for edge in edges {
            let meets_others = waiting.contains(&edge.target);
            for (&param, &arg) in self.func.blocks[edge.target].params.iter().zip(&edge.args) {
                self.widen(param, if meets_others { Shape::Varying } else { self.shapes.of(arg) });
            }
            add(&mut waiting, edge.target);
        }
        let loops = &self.outline.loops;
        for edge in edges {
            for left in loops.around(from).take_while(|&each| !loops.contains(each, edge.target)) {
                if waiting.iter().any(|&block| loops.contains(left, block)) {
                    self.changed |= self.shapes.divergent_loops.insert(left);
                }
            }
        }
        // The lanes on a back edge are already accounted for at the header.
        waiting.retain(|&block| self.outline.position(block) > self.outline.position(from));
        self.go_on(waiting);
    }

    fn go_on(&mut self, waiting: Vec<Block>) {
        let Some(&next) = waiting.iter().min_by_key(|&&block| self.outline.position(block)) else { return };
        waiting
            .into_iter()
            .filter(|&block| block != next)
            .for_each(|block| add(&mut self.waiting[next], block));
    }

    fn transfer(&self, inst: &Inst) -> Shape {
        let shape = |index: usize| self.shapes.of(inst.args[index]);
        let factor = || self.func.as_constant(inst.args[1]);
        let wrap = |stride: i64| Some(inst.ty.sign_extend(stride as u64));
        match inst.op {
            Op::Binary(BinaryOp::Add) => shape(0).combine(shape(1), |a, b| wrap(a.wrapping_add(b))),
            Op::Binary(BinaryOp::Sub) => shape(0).combine(shape(1), |a, b| wrap(a.wrapping_sub(b))),
            Op::Binary(BinaryOp::Mul) if let Some(factor) = factor() => {
                shape(0).combine(Shape::UNIFORM, |a, _| wrap(a.wrapping_mul(factor as i64)))
            }
            Op::Binary(BinaryOp::Shl) if let Some(count) = factor() => {
                shape(0).combine(Shape::UNIFORM, |a, _| wrap(a << (count % u64::from(inst.ty.bits()))))
            }
            Op::Cast(Cast::Truncate) => shape(0).combine(Shape::UNIFORM, |a, _| wrap(a)),
            Op::AtMost(_) => shape(0),
            Op::Select if shape(0).is_uniform_in_rows() => {
                shape(1).join(shape(2)).combine(shape(0), |stride, _| Some(stride))
            }
            Op::RegionField(_) => {
                self.shapes.of(self.func.pointer_parts(inst.args[0]).0).join(Shape::UNIFORM)
            }
            Op::Load(access) if matches!(access.space, Space::Private | Space::Generic) => Shape::Varying,
            Op::Shuffle if shape(1).is_uniform() => Shape::UNIFORM,
            Op::Atomic(..) | Op::Printf | Op::CallResult(_) | Op::Shuffle => Shape::Varying,
            Op::CellGet(cell) => self.cells[cell as usize].shape,
            _ if inst.ty == Type::Void => Shape::UNIFORM,
            _ => inst.args.iter().fold(Shape::UNIFORM, |all, &arg| all.join(self.shapes.of(arg))),
        }
    }
}

/// The sets are small, so a list serves.
fn add(set: &mut Vec<Block>, block: Block) {
    if !set.contains(&block) {
        set.push(block);
    }
}
