//! Tells whether a work-item may wait in a loop for another. Lanes in lock step would then wait for ever
//! on a lock that one of them holds.

use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{
    AtomicOp, BinaryOp, Block, Cast, EntitySet, FuncId, Function, Inst, IntCondition, Op, Program, Space,
    Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::{Outline, guards};

fn used_values(func: &Function) -> impl Iterator<Item = Value> {
    func.blocks.keys().flat_map(|block| func.uses(block))
}

/// Whether a work-item that uses the result may be looking for what another has done. An exchange whose
/// result goes unused is only a store.
fn is_poll(op: Op) -> bool {
    matches!(op, Op::Atomic(AtomicOp::Load | AtomicOp::Exchange | AtomicOp::CompareExchange, _))
}

/// Whether this only reads, and may find what another work-item has just written.
pub fn is_watch(op: Op) -> bool {
    match op {
        Op::Load(access) => access.volatile && !matches!(access.space, Space::Private | Space::Constant),
        _ => matches!(op, Op::Atomic(AtomicOp::Load, _)),
    }
}

/// Whether this is an atomic update that changes nothing when it is made a second time.
fn is_idempotent(func: &Function, inst: &Inst) -> bool {
    use AtomicOp::{Add, And, Or, SMax, SMin, UMax, UMin, Xor};
    match inst.op {
        Op::Atomic(And | Or | SMin | SMax | UMin | UMax, _) => true,
        Op::Atomic(Add | Xor, _) => func.as_constant(inst.args[AtomicOp::FIRST_OPERAND]) == Some(0),
        _ => false,
    }
}

pub fn has_polls(program: &Program) -> bool {
    program.functions.values().any(|func| used_values(func).any(|value| is_poll(func.values[value].op)))
}

/// A loop that only a group's first work-item runs does not count in a kernel with barriers, as in a chained
/// scan. Its gang then holds no other group, and even scalar code runs it before the rest of its own.
pub fn may_spin(program: &Program, local_size: Option<[u64; 3]>) -> bool {
    let local_size = local_size.filter(|_| program.any_op(|op| op == Op::Barrier));
    let alone = guards::leaders_blocks(&program.functions[program.entry()], local_size);
    let counts = |id: FuncId, outline: &Outline, this: Loop| {
        id != program.entry() || !alone.contains(outline.loops.header(this))
    };
    spins_on_atomic(program, counts) || spins_on_read(program, counts)
}

/// The functions that pass a test, and those that call any of them.
struct Reaching(EntitySet<FuncId>);

impl Reaching {
    fn new(program: &Program, test: impl Fn(&Function) -> bool) -> Self {
        let mut found = Reaching(EntitySet::new());
        for (id, func) in &program.functions {
            if test(func) || func.instructions().any(|value| found.is_called_by(func.values[value].op)) {
                found.0.insert(id);
            }
        }
        found
    }

    fn is_called_by(&self, op: Op) -> bool {
        matches!(op, Op::Call(callee) if self.0.contains(callee))
    }
}

fn spins_on_read(program: &Program, counts: impl Fn(FuncId, &Outline, Loop) -> bool) -> bool {
    let watching =
        &Reaching::new(program, |func| func.instructions().any(|value| is_watch(func.values[value].op)));
    watching.0.iter().map(|id| (id, &program.functions[id])).any(|(id, func)| {
        let outline = &Outline::new(func);
        let mut loops = outline.loops.inner_first().filter(|&this| counts(id, outline, this));
        loops.any(|this| Watcher::new(func, outline, this, watching).waits())
    })
}

fn spins_on_atomic(program: &Program, counts: impl Fn(FuncId, &Outline, Loop) -> bool) -> bool {
    let polling = Reaching::new(program, |func| {
        used_values(func)
            .map(|value| &func.values[value])
            .any(|inst| is_poll(inst.op) || is_idempotent(func, inst))
    });
    polling.0.iter().map(|id| (id, &program.functions[id])).any(|(id, func)| {
        let (outline, mut used) = (&Outline::new(func), EntitySet::new());
        used.extend(used_values(func));
        let loops = outline.loops.inner_first().filter(|&this| counts(id, outline, this));
        let mut rounds = loops.map(|this| Round { func, outline, used: &used, this });
        rounds.any(|round| round.polls_in_place(&polling) || round.repeats_update())
    })
}

struct Round<'a> {
    func: &'a Function,
    outline: &'a Outline,
    used: &'a EntitySet<Value>,
    this: Loop,
}

impl Round<'_> {
    /// Whether every round makes the same idempotent update, as with `atomic_or(lock, 1)` or
    /// `atomic_add(flag, 0)`. That is of use only for seeing what another work-item has done.
    fn repeats_update(&self) -> bool {
        let mut changing = EntitySet::new();
        for data in self.outline.loops.blocks(self.this).iter().map(|&block| &self.func.blocks[block]) {
            changing.extend(data.params.iter().copied());
            for &value in &data.insts {
                let inst = &self.func.values[value];
                let is_same = inst.args.iter().all(|&arg| !changing.contains(arg));
                if is_same && self.used.contains(value) && is_idempotent(self.func, inst) {
                    return true;
                }
                if !is_same || inst.op.has_effect() {
                    changing.insert(value);
                }
            }
        }
        false
    }

    /// Whether the loop may poll one address again and again, other than to retry.
    fn polls_in_place(&self, polling: &Reaching) -> bool {
        let (func, loops) = (self.func, &self.outline.loops);
        // What depends on the loop's parameters may differ from one round to the next.
        let mut moving = EntitySet::new();
        moving.extend(func.blocks[loops.header(self.this)].params.iter().copied());
        let mut insts = loops.blocks(self.this).iter().flat_map(|&block| &func.blocks[block].insts);
        let is_retry = insts.any(|&value| self.is_retried(value));
        let start = self.outline.position(loops.header(self.this));
        for block in (start..self.outline.loop_end(self.this)).map(|position| self.outline.at(position)) {
            for &value in &func.blocks[block].insts {
                let inst = &func.values[value];
                let is_own = loops.innermost(block) == Some(self.this);
                let polls = is_poll(inst.op) && self.used.contains(value);
                let stays_put = is_own && polls && !moving.contains(inst.args[0]);
                if stays_put && !is_retry || polling.is_called_by(inst.op) {
                    return true;
                }
                if inst.args.iter().any(|&arg| moving.contains(arg)) {
                    moving.insert(value);
                }
            }
        }
        false
    }

    /// Whether the loop repeats only when this exchange finds that another work-item has changed the value
    /// that it last saw, as in a float addition made from `atomic_cmpxchg`. Some lane always gets through.
    fn is_retried(&self, exchange: Value) -> bool {
        let (func, header) = (self.func, self.outline.loops.header(self.this));
        let latch = self.outline.at(self.outline.loop_end(self.this) - 1);
        let (Op::Atomic(AtomicOp::CompareExchange, _), Terminator::Branch(test, edges)) =
            (func.values[exchange].op, &func.blocks[latch].terminator)
        else {
            return false;
        };
        let repeats_if = edges[0].target == header;
        let (test, expected) =
            (&func.values[*test], self.as_bits(func.values[exchange].args[AtomicOp::FIRST_OPERAND]));
        let failure = Op::IntCompare(if repeats_if { IntCondition::Ne } else { IntCondition::Eq });
        let compares = |value| test.args.iter().any(|&arg| self.as_bits(arg) == value);

        let position = func.blocks[header].params.iter().position(|&param| param == expected);
        let seen = position.map_or(expected, |at| self.as_bits(edges[usize::from(!repeats_if)].args[at]));
        let is_read = matches!(func.values[seen].op, Op::Load(_) | Op::Atomic(AtomicOp::Load, _))
            && self.outline.loops.blocks(self.this).iter().any(|&b| func.blocks[b].insts.contains(&seen));
        test.op == failure && compares(exchange) && compares(expected) && (seen == exchange || is_read)
    }

    fn as_bits(&self, value: Value) -> Value {
        let inst = &self.func.values[value];
        if inst.op == Op::Cast(Cast::Bits) { inst.args[0] } else { value }
    }
}

/// A loop that may wait by reading. Most volatile reads in loops are of plain data, so it matters what
/// the loop does with them.
struct Watcher<'a> {
    func: &'a Function,
    outline: &'a Outline,
    this: Loop,
    watching: &'a Reaching,
    /// What each of the loop's values is made from: operands, or what the loop passes to a parameter.
    inputs: FxHashMap<Value, Vec<Value>>,
}

impl<'a> Watcher<'a> {
    fn new(func: &'a Function, outline: &'a Outline, this: Loop, watching: &'a Reaching) -> Self {
        let mut inputs: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        for data in outline.loops.blocks(this).iter().map(|&block| &func.blocks[block]) {
            inputs.extend(data.insts.iter().map(|&value| (value, func.values[value].args.to_vec())));
            for edge in
                data.terminator.edges().iter().filter(|edge| outline.loops.contains(this, edge.target))
            {
                for (&param, &arg) in func.blocks[edge.target].params.iter().zip(&edge.args) {
                    inputs.entry(param).or_default().push(arg);
                }
            }
        }
        Watcher { func, outline, this, watching, inputs }
    }

    /// Whether the loop branches on what it reads from one place, and nothing else is sure to end it.
    fn waits(&self) -> bool {
        let (func, blocks) = (self.func, self.outline.loops.blocks(self.this));
        // A barrier lets the others run, and a compare-exchange is judged as a poll.
        let is_busy = |op| matches!(op, Op::Barrier | Op::Atomic(AtomicOp::CompareExchange, _));
        if self.inputs.keys().any(|&value| is_busy(func.values[value].op)) {
            return false;
        }
        let tests = blocks.iter().flat_map(|&block| func.blocks[block].terminator.operands());
        let (tested, moving) = (self.sources(tests.copied().collect(), |_| true), self.moving());
        let waits_in = |insts: &[Value]| {
            let mut watches = insts.iter().filter(|&&value| tested.contains(value) && self.watches(value));
            watches.any(|&value| match &func.values[value] {
                Inst { op: Op::Call(_), .. } => true,
                Inst { args, .. } => !moving.contains(args[0]) && !writes_to(func, insts, args[0]),
            })
        };
        blocks.iter().any(|&block| waits_in(&func.blocks[block].insts))
            && !self.outline.loops.exits(self.this, func).any(|(block, edge)| self.is_bound(block, edge))
    }

    fn watches(&self, value: Value) -> bool {
        let op = self.func.values[value].op;
        is_watch(op) || self.watching.is_called_by(op)
    }

    fn carried(&self) -> &[Value] {
        &self.func.blocks[self.outline.loops.header(self.this)].params
    }

    /// The loop's values that `pending` are made from, looking through those that pass the test.
    fn sources(&self, mut pending: Vec<Value>, looks_through: impl Fn(&Inst) -> bool) -> EntitySet<Value> {
        let mut found = EntitySet::new();
        while let Some(value) = pending.pop() {
            if let Some(inputs) = self.inputs.get(&value)
                && found.insert(value)
                && looks_through(&self.func.values[value])
            {
                pending.extend(inputs);
            }
        }
        found
    }

    /// The values that are likely to differ from one round to the next, whatever the loop reads.
    fn moving(&self) -> EntitySet<Value> {
        let func = self.func;
        let is_flag = |inst: &Inst| matches!(inst.op, Op::Cast(_)) && func.ty(inst.args[0]) == Type::Bool;
        let may_copy = |inst: &Inst| match inst.op {
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) => {
                inst.args.iter().any(|&arg| is_flag(&func.values[arg]))
            }
            op => matches!(op, Op::Param | Op::Select),
        };
        let may_stay = |param: Value| self.sources(self.inputs[&param].clone(), may_copy).contains(param);
        let mut moving = EntitySet::new();
        moving.extend(self.carried().iter().copied().filter(|&param| !may_stay(param)));
        for data in self.outline.loops.blocks(self.this).iter().map(|&block| &func.blocks[block]) {
            for &value in
                data.params.iter().filter(|param| !self.carried().contains(param)).chain(&data.insts)
            {
                if draws_number(func.values[value].op)
                    || self.inputs[&value].iter().any(|&input| moving.contains(input))
                {
                    moving.insert(value);
                }
            }
        }
        moving
    }

    /// Whether every round comes to this exit, and one reason to take it is a count that no read holds back.
    fn is_bound(&self, block: Block, edge: usize) -> bool {
        let (func, outline) = (self.func, self.outline);
        let Terminator::Branch(test, _) = func.blocks[block].terminator else { return false };
        let (header, dominated) =
            (outline.loops.header(self.this), outline.position(block)..outline.subtree_end(block));
        let repeats =
            |from: Block| func.blocks[from].terminator.edges().iter().any(|edge| edge.target == header);
        let mut latches = outline.loops.blocks(self.this).iter().filter(|&&from| repeats(from));
        let is_count = |term: Value| {
            let sources = self.sources(vec![term], |_| true);
            let advances = |value| self.carried().contains(&value) || draws_number(func.values[value].op);
            let is_held =
                |value| self.watches(value) || func.values[value].op == Op::Param && !advances(value);
            sources.iter().any(advances) && !sources.iter().any(is_held)
        };
        let either = Op::Binary([BinaryOp::Or, BinaryOp::And][edge]);
        // A count will pass a limit that is read, but need never equal it.
        let has_terms = |inst: &Inst| match inst.op {
            Op::IntCompare(condition) => !matches!(condition, IntCondition::Eq | IntCondition::Ne),
            op => op == either && inst.ty == Type::Bool,
        };
        latches.all(|&latch| dominated.contains(&outline.position(latch)))
            && self.sources(vec![test], has_terms).iter().any(is_count)
    }
}

/// Whether this is an atomic that gives each work-item a number of its own, as from a queue of work.
fn draws_number(op: Op) -> bool {
    matches!(op, Op::Atomic(AtomicOp::Add, _))
}

/// Whether one of `insts` stores where the pointer points. A loop that reads that back waits for nobody.
fn writes_to(func: &Function, insts: &[Value], pointer: Value) -> bool {
    insts.iter().map(|&value| &func.values[value]).any(|inst| {
        matches!(inst.op, Op::Store(_)) && func.pointer_parts(inst.args[0]) == func.pointer_parts(pointer)
    })
}
