//! Small edits that several passes share.

use ferrocl_ir::analysis::{Cfg, Groups};
use ferrocl_ir::{
    BinaryOp, Block, Builder, Cast, Edge, EntityRef, Function, Inst, Op, Operands, SecondaryMap, Span,
    Terminator, Type, Value,
};

/// An edge, as its block and its index in that block's terminator.
pub(crate) type EdgeRef = (Block, usize);

pub(crate) fn edge(func: &Function, (block, index): EdgeRef) -> &Edge {
    &func.blocks[block].terminator.edges()[index]
}

pub(crate) fn edge_mut(func: &mut Function, (block, index): EdgeRef) -> &mut Edge {
    &mut func.blocks[block].terminator.edges_mut()[index]
}

/// The edges into each block, from the blocks that can be reached.
pub(crate) fn incoming_edges(func: &Function, cfg: &Cfg) -> Groups<Block, EdgeRef> {
    let mut pairs = Vec::with_capacity(2 * cfg.order().len());
    for &block in cfg.order() {
        let edges = func.blocks[block].terminator.edges().iter().enumerate();
        pairs.extend(edges.map(|(index, edge)| (edge.target, (block, index))));
    }
    Groups::new(func.blocks.len(), &pairs)
}

/// Leads edges that share a target through one new block. What they all pass alike needs no parameter, which
/// would seem to vary where lanes meet.
pub(crate) fn funnel(func: &mut Function, edges: &[EdgeRef]) -> Block {
    let target = edge(func, edges[0]).target;
    let block = func.add_block();
    let mut args = edge(func, edges[0]).args.clone();
    let differs = |index: usize| edges.iter().any(|&from| edge(func, from).args[index] != args[index]);
    let differing: Vec<bool> = (0..args.len()).map(differs).collect();
    for (arg, _) in args.iter_mut().zip(&differing).filter(|(_, differs)| **differs) {
        *arg = func.add_param(block, func.ty(*arg));
    }
    edges.iter().for_each(|&from| retain_flagged(&mut edge_mut(func, from).args, differing.iter().copied()));
    func.blocks[block].terminator = Terminator::Jump(Edge { target, args });
    edges.iter().for_each(|&from| edge_mut(func, from).target = block);
    block
}

/// An instruction that no block lists yet.
pub(crate) fn new_inst(func: &mut Function, op: Op, ty: Type, args: &[Value], span: Span) -> Value {
    func.values.push(Inst { op, ty, args: Operands::from(args), span })
}

/// The block of each parameter and instruction that can be reached.
pub(crate) type Homes = SecondaryMap<Value, Option<Block>>;

pub(crate) fn homes(func: &Function, cfg: &Cfg) -> Homes {
    let mut homes = SecondaryMap::with_capacity(func.values.len());
    for &block in cfg.order() {
        let data = &func.blocks[block];
        data.params.iter().chain(&data.insts).for_each(|&value| homes[value] = Some(block));
    }
    homes
}

pub(crate) fn map_uses(func: &mut Function, block: Block, mut map: impl FnMut(Value) -> Value) {
    let data = &mut func.blocks[block];
    for &value in &data.insts {
        func.values[value].args.iter_mut().for_each(|arg| *arg = map(*arg));
    }
    data.terminator.uses_mut().for_each(|value| *value = map(*value));
}

/// The type that a load gives or a store takes.
pub(crate) fn accessed_type(func: &Function, access: Value) -> Type {
    let inst = &func.values[access];
    inst.args.get(1).map_or(inst.ty, |&stored| func.ty(stored))
}

/// The same bits as another type of the same size.
pub(crate) fn reinterpret(builder: &mut Builder, value: Value, to: Type) -> Value {
    let cast = match (builder.func.ty(value), to) {
        (from, _) if from == to => return value,
        (Type::I64, Type::Ptr) => Cast::IntToPtr,
        (Type::Ptr, Type::I64) => Cast::PtrToInt,
        (Type::Ptr, _) | (_, Type::Ptr) => {
            let bits = reinterpret(builder, value, Type::I64);
            return reinterpret(builder, bits, to);
        }
        _ => Cast::Bits,
    };
    builder.cast(cast, to, value)
}

/// Matches `x op constant`.
pub(crate) fn with_constant(func: &Function, value: Value, op: BinaryOp) -> Option<(Value, u64)> {
    let inst = Some(&func.values[value]).filter(|inst| inst.op == Op::Binary(op))?;
    Some((inst.args[0], func.as_constant(inst.args[1])?))
}

/// Matches `x * constant`, which may have become a shift.
pub(crate) fn with_factor(func: &Function, value: Value) -> Option<(Value, u64)> {
    let shifted = || with_constant(func, value, BinaryOp::Shl).map(|(x, count)| (x, 1 << (count % 64)));
    with_constant(func, value, BinaryOp::Mul).or_else(shifted)
}

/// Keeps the items whose flag, in order, is set.
pub(crate) fn retain_flagged(operands: &mut Operands, flags: impl IntoIterator<Item = bool>) {
    let mut flags = flags.into_iter();
    operands.retain(|_| flags.next() == Some(true));
}

/// A measure of the code that a function becomes.
pub(crate) fn size(func: &Function) -> usize {
    func.blocks.values().map(|block| block.insts.len() + block.terminator.edges().len()).sum()
}

/// Values to be replaced by others, which may be replaced in turn.
#[derive(Default)]
pub(crate) struct Renames {
    /// One more than the index of the replacement, or zero.
    targets: Vec<u32>,
}

impl Renames {
    pub fn insert(&mut self, old: Value, new: Value) {
        if self.targets.len() <= old.index() {
            self.targets.resize(old.index() + 1, 0);
        }
        self.targets[old.index()] = new.as_u32() + 1;
    }

    fn next(&self, value: Value) -> Option<Value> {
        self.targets.get(value.index())?.checked_sub(1).map(Value::from_u32)
    }

    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.next(value) {
            // Halving the path keeps long chains from costing their length at every use.
            if let Some(after) = self.next(next) {
                self.insert(value, after);
            }
            value = next;
        }
        value
    }

    /// Returns whether there was anything to replace.
    pub fn apply(mut self, func: &mut Function) -> bool {
        if self.targets.is_empty() {
            return false;
        }
        func.blocks.keys().for_each(|block| map_uses(func, block, |value| self.resolve(value)));
        true
    }
}
