//! Cuts a kernel at its barriers into *phases*, and runs each phase for every gang of the group
//! before the next.
//!
//! Where all work-items provably reach the same barriers, the group follows one path from phase to
//! phase. Otherwise each work-item records the phase that it waits for, and the group runs the first
//! that anyone does, so a kernel that breaks the rules for barriers still ends.

use ferrocl_ir::{
    BinaryOp, Block, Builder, Edge, EntitySet, Function, IntCondition, Op, Program, SecondaryMap, Terminator,
    Type, UnaryOp, Value,
};
use ferrocl_passes::Copies;
use rustc_hash::FxHashMap;

use crate::crossing::{Cell, CellScope, Crossing};
use crate::gangs::{self, Group, OpenLoop};
use crate::{
    Declined, Outline, Plan, Shape, Shapes, Traversal, guards, induction, liveness, normalise, spinning,
};

/// The set of phases that work-items wait for is one integer.
const MAX_TRACKED_PHASES: usize = 63;
const MAX_INSTRUCTIONS: usize = 2_000_000;

/// What work-items find when they read one address between the same two barriers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    Alike,
    /// Some may look at what others are updating, but not to decide which barrier to go to.
    Unordered,
    /// They may take turns under a lock, so anything may differ.
    InTurn,
}

impl Reads {
    pub fn of(program: &Program, plan: &Plan) -> Self {
        let Traversal::Groups(size) = plan.traversal else { return Reads::Alike };
        if !program.any_op(|op| op == Op::Barrier) {
            Reads::Alike
        } else if spinning::may_spin(program, Some(size)) {
            Reads::InTurn
        } else if program.any_op(|op| matches!(op, Op::Atomic(..)) || spinning::is_watch(op)) {
            Reads::Unordered
        } else {
            Reads::Alike
        }
    }
}

/// Returns the cells, and how many gangs need memory of their own.
pub fn loop_over_groups(
    func: &mut Function,
    plan: &Plan,
    size: [u64; 3],
    reads: Reads,
) -> Result<(Vec<Cell>, u64), Declined> {
    rebase_counters(func, size);
    let starts = cut(func);
    let outline = Outline::new(func);
    let shapes = Shapes::in_group(func, &outline, size, reads == Reads::InTurn);
    let bypasses: Vec<Block> =
        starts.iter().flat_map(|&start| shapes.waiting_elsewhere(start)).copied().collect();
    let is_tracked = !bypasses.is_empty();
    if is_tracked && starts.len() > MAX_TRACKED_PHASES {
        return Err(Declined::TooManyBarriers(MAX_TRACKED_PHASES - 1));
    }
    let mut resumes = EntitySet::new();
    resumes.extend(starts[1..].iter().copied());
    let live = liveness::across(func, &resumes);

    let certain = (reads == Reads::Unordered).then(|| Shapes::in_group(func, &outline, size, true));
    let staggered = defined_from(func, bypasses);
    let storage = |value: Value| {
        if staggered.contains(value) {
            // Lanes that pass a barrier by must not overwrite the value of those that wait at it.
            (CellScope::Gang, Shape::Varying)
        } else if !is_tracked && certain.as_ref().unwrap_or(&shapes).of(value).is_uniform() {
            (CellScope::Group, Shape::UNIFORM)
        } else {
            (CellScope::Gang, Shape::UNIFORM)
        }
    };
    let mut crossing = Crossing::default();
    for &value in starts.iter().flat_map(|&start| &live[start]) {
        crossing.keep(func, &shapes, &storage, value);
    }
    if !is_tracked {
        crossing.update_in_place(func, &outline, &live);
    }
    crossing.store_at_definitions(func, outline.order());

    let kernel = func.clone();
    let reach = guards::reach(func, size);
    gangs::vacate_entry(func);
    let b = &mut Builder::at(func, Function::ENTRY);
    let (group, nest) = Group::open(b, plan, size);
    let next = crossing.add_cell(Type::I64, CellScope::Group, Shape::UNIFORM);
    let awaited = is_tracked.then(|| crossing.add_cell(Type::I32, CellScope::Gang, Shape::Varying));
    let entries: Vec<Block> = (0..=starts.len()).map(|_| b.func.add_block()).collect();
    let phases =
        Phases { kernel: &kernel, plan, group, starts, entries, live, reach, crossing, next, awaited };

    let nobody = b.constant(Type::I64, 0);
    b.push(Op::CellSet(next), Type::Void, &[nobody]);
    b.jump(phases.entries[0], &[]);
    let scheduler = is_tracked.then(|| phases.build_scheduler(b));
    for phase in 0..phases.starts.len() {
        phases.build(b, phase, scheduler);
        if b.func.values.len() > MAX_INSTRUCTIONS {
            return Err(Declined::TooLarge(MAX_INSTRUCTIONS));
        }
    }
    b.block = phases.entries[phases.starts.len()];
    OpenLoop::close(b, nest);
    b.ret(&[]);

    let gangs =
        if phases.starts.len() > 1 { phases.group.gang_counts(plan.gang, size).iter().product() } else { 1 };
    Ok((phases.crossing.cells, gangs))
}

/// A pointer that a loop advances can then be computed again in each phase.
fn rebase_counters(func: &mut Function, size: [u64; 3]) {
    let outline = Outline::new(func);
    let has_barrier =
        |block: &Block| func.blocks[*block].insts.iter().any(|&value| func.values[value].op == Op::Barrier);
    let loops: Vec<_> = outline
        .loops
        .inner_first()
        .filter(|&this| outline.loops.blocks(this).iter().any(has_barrier))
        .collect();
    if !loops.is_empty() {
        let shapes = Shapes::in_group(func, &outline, size, false);
        induction::rebase(func, &outline, &shapes, loops);
    }
}

/// Ends a block at each barrier, and returns the first block of each phase.
fn cut(func: &mut Function) -> Vec<Block> {
    let mut starts = vec![Function::ENTRY];
    for mut block in normalise::reachable(func) {
        let terminator = std::mem::take(&mut func.blocks[block].terminator);
        for value in std::mem::take(&mut func.blocks[block].insts) {
            if func.values[value].op == Op::Barrier {
                let resume = func.add_block();
                Builder::at(func, block).jump(resume, &[]);
                starts.push(resume);
                block = resume;
            } else {
                func.blocks[block].insts.push(value);
            }
        }
        func.blocks[block].terminator = terminator;
    }
    starts
}

/// The values of these blocks, and of all that they lead to.
fn defined_from(func: &Function, mut pending: Vec<Block>) -> EntitySet<Value> {
    let (mut seen, mut values) = (EntitySet::new(), EntitySet::new());
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            let data = &func.blocks[block];
            values.extend(data.params.iter().chain(&data.insts).copied());
            pending.extend(data.terminator.edges().iter().map(|edge| edge.target));
        }
    }
    values
}

struct Phases<'a> {
    /// The kernel as it was cut. Its values and blocks are also in the function being built.
    kernel: &'a Function,
    plan: &'a Plan,
    group: Group,
    starts: Vec<Block>,
    /// Where the group begins each phase, and lastly where it ends.
    entries: Vec<Block>,
    live: SecondaryMap<Block, Vec<Value>>,
    /// Which work-items may run each block.
    reach: SecondaryMap<Block, [u64; 3]>,
    crossing: Crossing,
    /// The cell for the group's next phase, or if work-items are tracked, for the set of those awaited.
    next: u32,
    /// The cell for the phase that each tracked work-item waits for.
    awaited: Option<u32>,
}

impl Phases<'_> {
    fn build_scheduler(&self, b: &mut Builder) -> Block {
        b.block = b.func.add_block();
        let set = b.push(Op::CellGet(self.next), Type::I64, &[]);
        let first = b.push(Op::Unary(UnaryOp::TrailingZeros), Type::I64, &[set]);
        let below = b.binary_const(BinaryOp::Sub, set, 1);
        let rest = b.binary(BinaryOp::And, set, below);
        b.push(Op::CellSet(self.next), Type::Void, &[rest]);
        self.dispatch(b, first, &(1..self.entries.len()).collect::<Vec<_>>());
        b.block
    }

    fn dispatch(&self, b: &mut Builder, phase: Value, choices: &[usize]) {
        let edges: Vec<Edge> = choices.iter().map(|&choice| self.entries[choice].into()).collect();
        match &edges[..] {
            [] => b.jump(self.entries[self.starts.len()], &[]),
            [only] => b.jump(only.target, &[]),
            _ => {
                let cases = choices[..choices.len() - 1].iter().map(|&choice| choice as u64).collect();
                b.terminate(Terminator::Switch { value: phase, cases, edges });
            }
        }
    }

    /// The work-items for which a phase may do anything. The first stands for all in what the group shares.
    fn reach_of(&self, start: Block) -> [u64; 3] {
        if self.awaited.is_some() {
            return self.group.size;
        }
        let matters = |&value: &Value| match self.kernel.values[value].op {
            Op::CellSet(cell) => self.crossing.cells[cell as usize].scope == CellScope::Gang,
            op => !op.is_pure(),
        };
        let (mut pending, mut seen, mut reach) = (vec![start], EntitySet::new(), [1; 3]);
        while let Some(block) = pending.pop() {
            let data = &self.kernel.blocks[block];
            if data.insts.iter().any(matters) {
                reach = [0, 1, 2].map(|dim| reach[dim].max(self.reach[block][dim]));
            }
            let targets = data.terminator.edges().iter().map(|edge| edge.target);
            pending.extend(targets.filter(|target| !self.starts.contains(target) && seen.insert(*target)));
        }
        reach
    }

    fn build(&self, b: &mut Builder, phase: usize, scheduler: Option<Block>) {
        let start = self.starts[phase];
        // Shared cells are read before the first gang can write their next values.
        let before_gangs = self.entries[phase];
        b.block = before_gangs;
        let (ids, nest) =
            self.group.open_gangs(b, self.plan.gang, self.reach_of(start), self.starts.len() > 1);
        let (prologue, done) = (b.func.add_block(), b.func.add_block());
        let mut takes_part = ids.is_occupied;
        if let Some(awaited) = self.awaited.filter(|_| phase > 0) {
            let (awaited, this) =
                (b.push(Op::CellGet(awaited), Type::I32, &[]), b.constant(Type::I32, phase as u64));
            let is_due = b.compare(IntCondition::Eq, awaited, this);
            takes_part = b.binary(BinaryOp::And, takes_part, is_due);
        }
        b.branch(takes_part, prologue, done);

        b.block = prologue;
        let mut restored = FxHashMap::default();
        let carried: Vec<Value> = self.live[start]
            .iter()
            .map(|&value| self.restore(b, before_gangs, &mut restored, value))
            .collect();
        let mut copy = PhaseCopy {
            phases: self,
            done,
            copies: Copies::default(),
            exits: Vec::new(),
            pending: Vec::new(),
        };
        let first = copy.block(b.func, start);
        b.jump(first, &carried);
        while let Some(block) = copy.pending.pop() {
            copy.fill(b.func, block);
        }
        let mut copied: Vec<Block> = copy.copies.blocks.into_values().collect();
        copied.sort_unstable();
        ids.substitute(b.func, self.plan, copied.into_iter().chain([prologue]));

        b.block = done;
        OpenLoop::close(b, nest);
        match scheduler {
            Some(scheduler) => b.jump(scheduler, &[]),
            None => {
                let next = b.push(Op::CellGet(self.next), Type::I64, &[]);
                self.dispatch(b, next, &copy.exits.iter().map(|&(phase, _)| phase).collect::<Vec<_>>());
            }
        }
    }

    fn restore(
        &self,
        b: &mut Builder,
        before_gangs: Block,
        done: &mut FxHashMap<Value, Value>,
        value: Value,
    ) -> Value {
        let inst = &self.kernel.values[value];
        if let Some(&known) = done.get(&value) {
            return known;
        }
        let restored = match self.crossing.stored.get(&value) {
            _ if matches!(inst.op, Op::Const(_)) => value,
            Some(&cell) => {
                let is_shared = self.crossing.cells[cell as usize].scope == CellScope::Group;
                Builder::at(b.func, if is_shared { before_gangs } else { b.block }).push(
                    Op::CellGet(cell),
                    inst.ty,
                    &[],
                )
            }
            None => {
                let args: Vec<Value> =
                    inst.args.iter().map(|&arg| self.restore(b, before_gangs, done, arg)).collect();
                b.push(inst.op, inst.ty, &args)
            }
        };
        done.insert(value, restored);
        restored
    }
}

/// Copies the blocks of one phase. Each takes the values that cross barriers as further parameters,
/// since they may come from the prologue or from a definition within the phase.
struct PhaseCopy<'a> {
    phases: &'a Phases<'a>,
    /// Where a gang goes when it has finished the phase.
    done: Block,
    copies: Copies,
    /// The phases that can follow, each with the block that says so.
    exits: Vec<(usize, Block)>,
    pending: Vec<Block>,
}

impl PhaseCopy<'_> {
    fn block(&mut self, func: &mut Function, original: Block) -> Block {
        *self.copies.blocks.entry(original).or_insert_with(|| {
            let copy = func.add_block();
            for &value in self.phases.kernel.blocks[original].params.iter().chain(&self.phases.live[original])
            {
                func.add_param(copy, func.ty(value));
            }
            self.pending.push(original);
            copy
        })
    }

    fn fill(&mut self, func: &mut Function, original: Block) {
        let Phases { kernel, live, starts, .. } = self.phases;
        let (data, copy) = (&kernel.blocks[original], self.copies.block(original));
        let taken = data.params.iter().chain(&live[original]).copied();
        self.copies.values.extend(taken.zip(func.blocks[copy].params.iter().copied()));
        for &value in &data.insts {
            let mut inst = kernel.values[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = self.copies.value(*arg));
            let copied = func.values.push(inst);
            func.blocks[copy].insts.push(copied);
            self.copies.values.insert(value, copied);
        }

        let mut terminator = data.terminator.clone();
        let following = match &terminator {
            Terminator::Return(_) => Some(starts.len()),
            Terminator::Jump(edge) => starts.iter().position(|&start| start == edge.target),
            _ => None,
        };
        if let Some(following) = following {
            terminator = Terminator::Jump(self.exit(func, following).into());
        } else {
            for edge in terminator.edges_mut() {
                edge.args.extend(&live[edge.target]);
                edge.target = self.block(func, edge.target);
            }
            terminator.uses_mut().for_each(|value| *value = self.copies.value(*value));
        }
        func.blocks[copy].terminator = terminator;
    }

    /// A block that notes which phase follows, and ends the gang's turn.
    fn exit(&mut self, func: &mut Function, following: usize) -> Block {
        if let Some(&(_, known)) = self.exits.iter().find(|(phase, _)| *phase == following) {
            return known;
        }
        let block = func.add_block();
        let b = &mut Builder::at(func, block);
        let mut next = b.constant(Type::I64, following as u64);
        if let Some(awaited) = self.phases.awaited {
            let phase = b.constant(Type::I32, following as u64);
            b.push(Op::CellSet(awaited), Type::Void, &[phase]);
            let set = b.push(Op::CellGet(self.phases.next), Type::I64, &[]);
            next = b.binary_const(BinaryOp::Or, set, 1 << following);
        }
        b.push(Op::CellSet(self.phases.next), Type::Void, &[next]);
        b.jump(self.done, &[]);
        self.exits.push((following, block));
        block
    }
}
