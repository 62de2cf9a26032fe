//! Builds the loops over gangs, and the work-item ids inside them.

use ferrocl_abi::GangLayout;
use ferrocl_ir::{
    BinaryOp, Block, Builder, Edge, Function, IntCondition, Op, Query, Terminator, Type, Value,
};

use crate::{Plan, Traversal, normalise};

/// A loop that runs at least once, and whose body is being built.
pub struct OpenLoop {
    header: Block,
    pub counter: Value,
    step: u64,
    end: Value,
}

impl OpenLoop {
    fn new(b: &mut Builder, start: Value, end: Value, step: u64) -> Self {
        let header = b.func.add_block();
        let counter = b.func.add_param(header, Type::I64);
        b.jump(header, &[start]);
        b.block = header;
        OpenLoop { header, counter, step, end }
    }

    /// Runs over one dimension of the box of work.
    pub fn over_box(b: &mut Builder, dim: u8, step: u64) -> Self {
        let [start, end] = [Op::BoxStart(dim), Op::BoxEnd(dim)].map(|op| b.push(op, Type::I64, &[]));
        OpenLoop::new(b, start, end, step)
    }

    /// Closes a nest, given from the outside in, and leaves the builder after it.
    pub fn close(b: &mut Builder, nest: Vec<OpenLoop>) {
        for OpenLoop { header, counter, step, end } in nest.into_iter().rev() {
            let next = b.binary_const(BinaryOp::Add, counter, step);
            let again = b.compare(IntCondition::ULt, next, end);
            let after = b.func.add_block();
            b.branch(again, Edge { target: header, args: [next][..].into() }, after);
            b.block = after;
        }
    }
}

/// The ids of the work-items of the gang that is being run.
pub struct Ids {
    global: [Value; 3],
    local: [Value; 3],
    group: [Value; 3],
    /// Whether the lane holds a work-item at all.
    pub is_occupied: Value,
}

impl Ids {
    /// What stands for a query that differs between groups or work-items.
    fn answer(&self, query: Query, dim: u8) -> Option<Value> {
        let index = usize::from(dim);
        match query {
            Query::GlobalId => Some(self.global[index]),
            Query::LocalId => Some(self.local[index]),
            Query::GroupId => Some(self.group[index]),
            _ => None,
        }
    }

    /// Answers the queries in `blocks`.
    pub fn substitute(&self, func: &mut Function, plan: &Plan, blocks: impl IntoIterator<Item = Block>) {
        for block in blocks {
            for value in std::mem::take(&mut func.blocks[block].insts) {
                if let Op::WorkItem(query, dim) = func.values[value].op {
                    let b = &mut Builder::at(func, block);
                    let answer = self.answer(query, dim).unwrap_or_else(|| launch_size(b, plan, query, dim));
                    normalise::make_copy(func, value, answer);
                }
                func.blocks[block].insts.push(value);
            }
        }
    }
}

fn ask(b: &mut Builder, query: Query, dim: u8) -> Value {
    b.push(Op::WorkItem(query, dim), Type::I64, &[])
}

fn launch_size(b: &mut Builder, plan: &Plan, query: Query, dim: u8) -> Value {
    let size = ask(b, query, dim);
    match query {
        Query::GlobalSize | Query::NumGroups | Query::GlobalOffset => {
            at_most(b, size, plan.id_limits[usize::from(dim)])
        }
        _ => size,
    }
}

fn at_most(b: &mut Builder, value: Value, limit: Option<u32>) -> Value {
    match limit {
        Some(0) => b.constant(Type::I64, 0),
        Some(limit) => b.push(Op::AtMost(limit), Type::I64, &[value]),
        None => value,
    }
}

/// The global id of a gang's first work-item, from its distance to the first of the launch.
fn first_id(b: &mut Builder, plan: &Plan, dim: u8, position: Value, last: Option<u32>) -> Value {
    let offset = if plan.has_offset { ask(b, Query::GlobalOffset, dim) } else { b.constant(Type::I64, 0) };
    let id = b.binary(BinaryOp::Add, position, offset);
    at_most(b, id, last)
}

/// The dimensions along which a box of work can have more than one tile or group, outermost first.
pub fn box_dimensions(plan: &Plan) -> impl Iterator<Item = u8> {
    let is_needed = |dim: usize| {
        plan.id_limits[dim] != Some(1) || plan.traversal == Traversal::Items && plan.gang.extent()[dim] > 1
    };
    plan.gang.nesting().into_iter().filter(move |&dim| is_needed(dim.into()))
}

/// How far a tile's lane is from the first, along a dimension.
fn lane_distance(b: &mut Builder, gang: GangLayout, dim: u8) -> Value {
    match gang {
        _ if gang.extent()[usize::from(dim)] == 1 => b.constant(Type::I64, 0),
        GangLayout::Tile { across, .. } if dim == across => b.push(Op::Lane(1), Type::I64, &[]),
        _ => b.push(Op::Lane(0), Type::I64, &[]),
    }
}

/// Empties the entry block, and returns the block that now holds what it did.
pub fn vacate_entry(func: &mut Function) -> Block {
    let body = std::mem::take(&mut func.blocks[Function::ENTRY]);
    func.blocks.push(body)
}

/// Wraps the whole kernel in loops over the tiles of a box of work-items.
pub fn loop_over_items(func: &mut Function, plan: &Plan) {
    let mut blocks = normalise::reachable(func);
    blocks[0] = vacate_entry(func);
    let b = &mut Builder::at(func, Function::ENTRY);
    let zero = b.constant(Type::I64, 0);
    let mut ids =
        Ids { global: [zero; 3], local: [zero; 3], group: [zero; 3], is_occupied: b.constant(Type::Bool, 1) };
    let (mut nest, mut first) = (Vec::new(), [zero; 4]);
    for dim in box_dimensions(plan) {
        let index = usize::from(dim);
        let step = plan.gang.extent()[index];
        let last = plan.id_limits[index]
            .map(|limit| limit.saturating_sub(if plan.whole_tiles { step as u32 } else { 1 }));
        let tiles = OpenLoop::over_box(b, dim, step);
        let distance = lane_distance(b, plan.gang, dim);
        first[index] = first_id(b, plan, dim, tiles.counter, last);
        ids.global[index] = b.binary(BinaryOp::Add, first[index], distance);
        let start = at_most(b, tiles.counter, last);
        let position = b.binary(BinaryOp::Add, start, distance);
        let size = b.constant(Type::I64, plan.enqueued_local_size.map_or(1, |size| size[index]));
        ids.local[index] = b.binary(BinaryOp::URem, position, size);
        ids.group[index] = b.binary(BinaryOp::UDiv, position, size);
        if step > 1 && !plan.whole_tiles {
            let end = at_most(b, tiles.end, plan.id_limits[index]);
            let is_inside = b.compare(IntCondition::ULt, position, end);
            ids.is_occupied = b.binary(BinaryOp::And, ids.is_occupied, is_inside);
        }
        nest.push(tiles);
    }
    b.push(Op::EnterGang, Type::Void, &first);
    let done = b.func.add_block();
    b.branch(ids.is_occupied, blocks[0], done);
    b.block = done;
    OpenLoop::close(b, nest);
    b.ret(&[]);

    for &block in &blocks {
        if let terminator @ Terminator::Return(_) = &mut func.blocks[block].terminator {
            *terminator = Terminator::Jump(done.into());
        }
    }
    ids.substitute(func, plan, blocks);
}

/// The group that is being run.
pub struct Group {
    id: [Value; 3],
    /// The global id of its first work-item.
    origin: [Value; 3],
    pub size: [u64; 3],
}

impl Group {
    /// Opens the loops over the groups of the box.
    pub fn open(b: &mut Builder, plan: &Plan, size: [u64; 3]) -> (Group, Vec<OpenLoop>) {
        let zero = b.constant(Type::I64, 0);
        let (mut group, mut nest) = (Group { id: [zero; 3], origin: [zero; 3], size }, Vec::new());
        for dim in box_dimensions(plan) {
            let index = usize::from(dim);
            let groups = OpenLoop::over_box(b, dim, 1);
            let last = plan.id_limits[index].map(|limit| limit.saturating_sub(size[index] as u32));
            group.id[index] = at_most(b, groups.counter, last.map(|last| last / size[index] as u32));
            let enqueued = b.constant(Type::I64, plan.enqueued_local_size.unwrap_or(size)[index]);
            let position = b.binary(BinaryOp::Mul, group.id[index], enqueued);
            group.origin[index] = first_id(b, plan, dim, position, last);
            nest.push(groups);
        }
        (group, nest)
    }

    /// How many gangs along each dimension it takes to cover so many of the first work-items.
    pub fn gang_counts(&self, gang: GangLayout, reach: [u64; 3]) -> [u64; 3] {
        let last = (0..3).rfold(0, |id, dim| id * self.size[dim] + reach[dim] - 1);
        match gang {
            GangLayout::Tile { .. } => [0, 1, 2].map(|dim| reach[dim].div_ceil(gang.extent()[dim])),
            GangLayout::Linear { lanes } => [last / u64::from(lanes) + 1, 1, 1],
        }
    }

    /// Opens the loops over the gangs that hold the work-items within `reach`. Unless `keep_apart`, they share
    /// one gang's memory.
    pub fn open_gangs(
        &self,
        b: &mut Builder,
        gang: GangLayout,
        reach: [u64; 3],
        keep_apart: bool,
    ) -> (Ids, Vec<OpenLoop>) {
        let zero = b.constant(Type::I64, 0);
        let (mut nest, mut gang_index) = (Vec::new(), zero);
        let (mut first, mut local) = ([zero; 3], [zero; 3]);
        for dim in gang.nesting() {
            let index = usize::from(dim);
            let count = self.gang_counts(gang, reach)[index];
            gang_index = b.binary_const(BinaryOp::Mul, gang_index, self.gang_counts(gang, self.size)[index]);
            if count > 1 {
                let end = b.constant(Type::I64, count);
                let gangs = OpenLoop::new(b, zero, end, 1);
                gang_index = b.binary(BinaryOp::Add, gang_index, gangs.counter);
                first[index] = b.binary_const(BinaryOp::Mul, gangs.counter, gang.extent()[index]);
                nest.push(gangs);
            }
            let distance = lane_distance(b, gang, dim);
            local[index] = b.binary(BinaryOp::Add, first[index], distance);
        }

        let covered = match gang {
            GangLayout::Tile { .. } => self.size,
            GangLayout::Linear { .. } => [self.size.iter().product(), 1, 1],
        };
        let mut is_occupied = b.constant(Type::Bool, 1);
        for dim in (0..3).filter(|&dim| !covered[dim].is_multiple_of(gang.extent()[dim])) {
            let end = b.constant(Type::I64, covered[dim]);
            let is_inside = b.compare(IntCondition::ULt, local[dim], end);
            is_occupied = b.binary(BinaryOp::And, is_occupied, is_inside);
        }
        if covered != self.size {
            (first, local) = (self.split_linear_id(b, first[0]), self.split_linear_id(b, local[0]));
        }

        let [x, y, z] = [0, 1, 2].map(|dim| b.binary(BinaryOp::Add, self.origin[dim], first[dim]));
        b.push(Op::EnterGang, Type::Void, &[x, y, z, if keep_apart { gang_index } else { zero }]);
        let global = [0, 1, 2].map(|dim| b.binary(BinaryOp::Add, self.origin[dim], local[dim]));
        (Ids { global, local, group: self.id, is_occupied }, nest)
    }

    fn split_linear_id(&self, b: &mut Builder, mut rest: Value) -> [Value; 3] {
        self.size.map(|size| {
            let id = b.binary_const(BinaryOp::URem, rest, size);
            rest = b.binary_const(BinaryOp::UDiv, rest, size);
            id
        })
    }
}
