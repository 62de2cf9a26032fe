//! Finds how often a loop runs by running it, on just the values that are constant.

use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{BinaryOp, Block, Edge, EntitySet, Function, Op, Type, Value, evaluate};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Nest;
use crate::edit::edge;

/// An instruction that will run once for the whole launch counts for so much less than any other.
const SHARED_DISCOUNT: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Trips {
    /// The most times that the header runs.
    pub count: usize,
    /// The instructions left in that many copies once constants are folded.
    pub size: usize,
}

#[derive(Default)]
struct Run {
    values: FxHashMap<Value, Option<u64>>,
    /// The arguments on which all the edges that may be taken into a block agree.
    arrivals: FxHashMap<Block, Vec<Option<u64>>>,
}

/// Gives up beyond either limit. The loop must have its standard shape. The `shared` values are those that
/// would be the same for the whole launch in each copy.
pub(super) fn count(
    func: &Function,
    nest: &Nest,
    this: Loop,
    shared: &EntitySet<Value>,
    limits: &Trips,
) -> Option<Trips> {
    let header = nest.loops.header(this);
    let mut run = Run::default();
    let (mut trips, mut shared_size) = (Trips { count: 0, size: 0 }, 0);
    run.take(func, edge(func, (nest.preheader(this), 0)));
    while let Some(args) = run.arrivals.get(&header) {
        trips.count += 1;
        if trips.count > limits.count || trips.size > limits.size || args.iter().all(Option::is_none) {
            return None;
        }
        for &block in nest.loops.blocks(this) {
            let Some(args) = run.arrivals.remove(&block) else { continue };
            let is_inner_header = block != header && nest.loops.headed_by(block).is_some();
            let data = &func.blocks[block];
            run.values.extend(
                data.params.iter().zip(args).map(|(&p, bits)| (p, bits.filter(|_| !is_inner_header))),
            );
            for &value in &data.insts {
                let bits = run.evaluate(func, value);
                if bits.is_none() && func.ty(value) != Type::Ptr {
                    shared_size += usize::from(shared.contains(value));
                    trips.size += usize::from(!shared.contains(value) || shared_size % SHARED_DISCOUNT == 0);
                }
                run.values.insert(value, bits);
            }
            let decided = data.terminator.operands().first().and_then(|&operand| run.bits(func, operand));
            let chosen = decided.and_then(|bits| data.terminator.edge_for(bits));
            for edge in chosen.map_or(data.terminator.edges(), std::slice::from_ref) {
                if edge.target == header || !nest.cfg.is_retreating(block, edge.target) {
                    run.take(func, edge);
                }
            }
        }
    }
    (trips.size <= limits.size).then_some(trips)
}

/// Gives up on a long loop.
pub(crate) fn most_rounds(func: &Function, nest: &Nest, this: Loop) -> Option<usize> {
    let limits = Trips { count: 257, size: usize::MAX };
    count(func, nest, this, &EntitySet::new(), &limits).map(|trips| trips.count)
}

impl Run {
    fn bits(&self, func: &Function, value: Value) -> Option<u64> {
        func.as_constant(value).or_else(|| *self.values.get(&value)?)
    }

    fn take(&mut self, func: &Function, edge: &Edge) {
        let args: Vec<_> = edge.args.iter().map(|&arg| self.bits(func, arg)).collect();
        let agreed = self.arrivals.entry(edge.target).or_insert_with(|| args.clone());
        agreed.iter_mut().zip(args).filter(|(old, new)| *old != new).for_each(|(old, _)| *old = None);
    }

    fn evaluate(&self, func: &Function, value: Value) -> Option<u64> {
        let inst = &func.values[value];
        let operands: SmallVec<Option<u64>, 4> = inst.args.iter().map(|&arg| self.bits(func, arg)).collect();
        match (inst.op, &operands[..]) {
            (Op::Binary(BinaryOp::And), [Some(0), _] | [_, Some(0)]) => Some(0),
            (Op::Binary(BinaryOp::Or), [Some(1), _] | [_, Some(1)]) if inst.ty == Type::Bool => Some(1),
            (Op::Select, &[Some(0), _, chosen] | &[Some(_), chosen, _]) => chosen,
            _ => {
                let operands: SmallVec<u64, 4> = operands.into_iter().collect::<Option<_>>()?;
                evaluate(inst.op, inst.ty, func.ty(*inst.args.first()?), &operands)
            }
        }
    }
}
