//! Finds how often a loop runs by running it, on just the values that are constant.

use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{Block, Edge, EntitySet, Function, Type, Value};
use rustc_hash::FxHashMap;

use super::Nest;
use crate::edit::edge;
use crate::local_ids::{evaluate_in_part, for_local_ids};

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
    Run::default().count(func, nest, this, shared, limits)
}

/// Gives up on a long loop.
pub(crate) fn most_rounds(func: &Function, nest: &Nest, this: Loop) -> Option<usize> {
    let limits = Trips { count: 257, size: usize::MAX };
    count(func, nest, this, &EntitySet::new(), &limits).map(|trips| trips.count)
}

/// For a loop that starts from the local id, and that the group's first work-item therefore stays in longest.
pub(super) fn of_first_work_item(func: &Function, nest: &Nest, this: Loop, most: usize) -> Option<usize> {
    let (mut run, entry) = (Run::default(), edge(func, (nest.preheader(this), 0)));
    let starts = entry.args.iter().filter(|&&start| func.as_constant(start).is_none());
    run.values
        .extend(starts.filter_map(|&start| Some((start, Some(for_local_ids(func, start, [Some(0); 3])?)))));
    let limits = Trips { count: most + 1, size: usize::MAX };
    (!run.values.is_empty())
        .then(|| run.count(func, nest, this, &EntitySet::new(), &limits))?
        .map(|trips| trips.count)
}

impl Run {
    fn count(
        mut self,
        func: &Function,
        nest: &Nest,
        this: Loop,
        shared: &EntitySet<Value>,
        limits: &Trips,
    ) -> Option<Trips> {
        let header = nest.loops.header(this);
        let (mut trips, mut shared_size) = (Trips { count: 0, size: 0 }, 0);
        self.take(func, edge(func, (nest.preheader(this), 0)));
        while let Some(args) = self.arrivals.get(&header) {
            trips.count += 1;
            if trips.count > limits.count || trips.size > limits.size || args.iter().all(Option::is_none) {
                return None;
            }
            for &block in nest.loops.blocks(this) {
                let Some(args) = self.arrivals.remove(&block) else { continue };
                let is_inner_header = block != header && nest.loops.headed_by(block).is_some();
                let data = &func.blocks[block];
                self.values.extend(
                    data.params.iter().zip(args).map(|(&p, bits)| (p, bits.filter(|_| !is_inner_header))),
                );
                for &value in &data.insts {
                    let bits = evaluate_in_part(func, &func.values[value], |arg| self.bits(func, arg));
                    if bits.is_none() && func.ty(value) != Type::Ptr {
                        shared_size += usize::from(shared.contains(value));
                        trips.size +=
                            usize::from(!shared.contains(value) || shared_size % SHARED_DISCOUNT == 0);
                    }
                    self.values.insert(value, bits);
                }
                let decided =
                    data.terminator.operands().first().and_then(|&operand| self.bits(func, operand));
                let chosen = decided.and_then(|bits| data.terminator.edge_for(bits));
                for edge in chosen.map_or(data.terminator.edges(), std::slice::from_ref) {
                    if edge.target == header || !nest.cfg.is_retreating(block, edge.target) {
                        self.take(func, edge);
                    }
                }
            }
        }
        (trips.size <= limits.size).then_some(trips)
    }

    fn bits(&self, func: &Function, value: Value) -> Option<u64> {
        func.as_constant(value).or_else(|| *self.values.get(&value)?)
    }

    fn take(&mut self, func: &Function, edge: &Edge) {
        let args: Vec<_> = edge.args.iter().map(|&arg| self.bits(func, arg)).collect();
        let agreed = self.arrivals.entry(edge.target).or_insert_with(|| args.clone());
        agreed.iter_mut().zip(args).filter(|(old, new)| *old != new).for_each(|(old, _)| *old = None);
    }
}
