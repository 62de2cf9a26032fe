//! Measures what a kernel would be like with its lanes along one dimension.

use std::cell::LazyCell;

use ferrocl_ir::{BinaryOp, Block, Function, Inst, Op, Program, Query, Space, Type, UnaryOp, Value};

use rustc_hash::FxHashMap;

use crate::{Machine, Outline, Shape, Shapes, guards, spinning};

/// Counts are weighted by how often each instruction is likely to run.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// Instructions that differ between lanes.
    pub work: f32,
    /// Accesses whose lanes are not neighbours.
    pub scattered: f32,
    /// Those of them that are to shared memory, and those that are to a record of a register's size or so.
    pub scattered_far: f32,
    pub to_records: f32,
    /// Those that go down a column, along whose rows the gang's rows lie.
    pub to_columns: f32,
    /// Accesses to elements of one or two bytes that lie side by side, or in short vectors that do.
    pub narrow: f32,
    /// Accesses to components of short vectors that lie side by side, and so may be kept as packs.
    pub to_vectors: f32,
    /// Vector loads that all rows could share.
    pub shared_by_rows: f32,
    /// How many vectors are in use at a time, on average.
    pub pressure: f32,
    /// The cycles that the longest chains of dependent vector instructions take.
    pub latency: f32,
    /// Vector instructions on 64-bit values.
    pub wide_work: f32,
    pub has_loop: bool,
    pub has_divergent_loop: bool,
}

impl Profile {
    pub fn new(func: &Function, outline: &Outline, along: u8, across: u8, machine: Machine) -> Self {
        let shapes = Shapes::hoped_for(func, outline, along, across);
        let crosswise = Shapes::hoped_for(func, outline, across, along);
        let mut profile = Profile::default();
        let mut occupied = 0.0;
        for run in outline.order().chunk_by(|&a, &b| outline.loops.innermost(a) == outline.loops.innermost(b))
        {
            let weight = outline.weight(run[0]);
            for &value in run.iter().flat_map(|&block| &func.blocks[block].insts) {
                profile.count(func, [&shapes, &crosswise], value, weight);
            }
            profile.latency +=
                weight * longest_chain(func, &shapes, run, |inst| Some(cycles(inst, machine))) as f32;
            occupied += weight * occupancy(func, &shapes, run, outline.loops.block_depth(run[0]) > 0);
        }
        profile.pressure = occupied / profile.work.max(1.0);
        profile.has_loop = !outline.loops.is_empty();
        profile.has_divergent_loop = outline.loops.inner_first().any(|each| shapes.is_divergent(each));
        profile
    }

    pub fn scatters(&self) -> bool {
        16.0 * self.scattered > self.work
    }

    pub fn has_packs(&self) -> bool {
        8.0 * self.to_vectors > self.work
    }

    pub fn is_wide(&self) -> bool {
        2.0 * self.wide_work > self.work
    }

    fn count(&mut self, func: &Function, [shapes, crosswise]: [&Shapes; 2], value: Value, weight: f32) {
        let inst = &func.values[value];
        if shapes.of(value) == Shape::Varying && inst.op != Op::MakePtr {
            self.work += weight;
            self.wide_work += if inst.ty.bytes() == 8 { weight } else { 0.0 };
        }
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return };
        let offset = func.pointer_parts(inst.args[0]).1;
        match shapes.of(offset) {
            Shape::Strided { stride: 0, .. } => {}
            Shape::Strided { stride: stride @ -16..=16, by_row } if access.space != Space::Private => {
                self.narrow +=
                    if func.ty(*inst.args.get(1).unwrap_or(&value)).bytes() <= 2 { weight } else { 0.0 };
                self.to_vectors += if stride.abs() == 16 { weight } else { 0.0 };
                self.shared_by_rows +=
                    if by_row || inst.ty == Type::Void || weight == 1.0 { 0.0 } else { weight };
            }
            shape => {
                self.scattered += weight;
                self.scattered_far +=
                    if matches!(access.space, Space::Private | Space::Local) { 0.0 } else { weight };
                let is_column = matches!(crosswise.of(offset), Shape::Strided { stride: 1..=8, .. });
                self.to_columns += if is_column && access.space != Space::Private { weight } else { 0.0 };
                self.to_records +=
                    if matches!(shape, Shape::Strided { stride: 32..=128, .. }) { weight } else { 0.0 };
            }
        }
    }
}

fn cycles(inst: &Inst, machine: Machine) -> u32 {
    match inst.op {
        Op::Load(_) | Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt) => 12,
        Op::Binary(BinaryOp::Mul) | Op::Fma | Op::Unary(_) => 3,
        Op::Binary(_) if inst.ty.is_float() => 3,
        _ => machine.simple_latency,
    }
}

/// Of dependent vector instructions. One that has no `length` is in no chain.
pub fn longest_chain(
    func: &Function,
    shapes: &Shapes,
    blocks: &[Block],
    length: impl Fn(&Inst) -> Option<u32>,
) -> u32 {
    let mut ready: FxHashMap<Value, u32> = FxHashMap::default();
    let insts = blocks.iter().flat_map(|&block| &func.blocks[block].insts);
    let times = insts.filter(|&&value| shapes.of(value) == Shape::Varying).filter_map(|&value| {
        let inst = &func.values[value];
        let time = length(inst)? + inst.args.iter().filter_map(|arg| ready.get(arg)).max().unwrap_or(&0);
        ready.insert(value, time);
        Some(time)
    });
    times.max().unwrap_or(0)
}

/// The sum, over the vector instructions of some blocks, of the vectors that are live there and that
/// those blocks use. In a loop, what comes from outside is live throughout, but is cheap to leave in memory.
fn occupancy(func: &Function, shapes: &Shapes, blocks: &[Block], repeats: bool) -> f32 {
    let is_vector = |value: Value| shapes.of(value) == Shape::Varying && func.ty(value) != Type::Ptr;
    let mut spans: FxHashMap<Value, (Option<u32>, u32)> = FxHashMap::default();
    let mut now = 0;
    for data in blocks.iter().map(|&block| &func.blocks[block]) {
        spans.extend(data.params.iter().map(|&param| (param, (Some(now), now))));
        for &value in &data.insts {
            func.values[value].args.iter().for_each(|&arg| spans.entry(arg).or_default().1 = now);
            spans.insert(value, (Some(now), now));
            now += u32::from(is_vector(value));
        }
        data.terminator.uses().for_each(|value| spans.entry(value).or_default().1 = now);
    }
    let length = |(start, end): (Option<u32>, u32)| {
        if repeats && start.is_none() { now / 3 } else { end - start.unwrap_or(0) }
    };
    let registers = |value: Value| func.ty(value).bytes().div_ceil(4);
    spans
        .into_iter()
        .filter(|&(value, _)| is_vector(value))
        .map(|(value, span)| (length(span) * registers(value)) as f32)
        .sum()
}

/// What a kernel's operations demand of its gangs.
#[derive(Clone, Copy, Debug)]
pub struct Demands {
    pub whole_groups: bool,
    pub sub_groups: bool,
    pub reads_group_ids: bool,
    /// A work-item may wait for another, and if `may_spin`, for one of its own gang.
    pub may_wait: bool,
    pub may_spin: bool,
    /// Lanes may make each other's exchanges fail.
    pub contends: bool,
    pub has_busy_atomics: bool,
    pub size: usize,
    pub accesses: usize,
}

impl Demands {
    pub fn new(program: &Program, local_size: Option<[u64; 3]>) -> Self {
        let may_wait = spinning::may_spin(program, None);
        Demands {
            whole_groups: program.any_op(Op::is_collective)
                || program.regions.values().any(|region| region.space == Space::Local),
            sub_groups: program.any_op(|op| op.is_collective() && op != Op::Barrier),
            reads_group_ids: program.any_op(|op| {
                matches!(op, Op::WorkItem(Query::LocalId | Query::GroupId | Query::LocalSize, _))
            }),
            may_wait,
            may_spin: may_wait && spinning::may_spin(program, local_size),
            contends: spinning::has_polls(program),
            has_busy_atomics: has_busy_atomics(program, local_size),
            size: program.ops().count(),
            accesses: program.ops().filter(|op| matches!(op, Op::Load(_) | Op::Store(_))).count(),
        }
    }
}

fn has_busy_atomics(program: &Program, local_size: Option<[u64; 3]>) -> bool {
    program.functions.values().any(|func| {
        let is_shared = |&value: &Value| matches!(func.values[value].op, Op::Atomic(_, Space::Global));
        let alone = LazyCell::new(|| guards::leaders_blocks(func, local_size));
        func.blocks.iter().any(|(block, data)| data.insts.iter().any(is_shared) && !alone.contains(block))
    })
}
