//! Carries the element beside its index in a search such as `if (a[j] > a[best]) best = j`.
//!
//! Work-items differ in `best`, so loading that element again in each round would be a gather. It is legal if
//! the loop does not write the array and every round does that load, so that the first can be done up front.

use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{Access, Builder, Function, Op, Operands, Value};

use super::Nest;
use super::close::shaped;
use crate::edit::{Homes, Renames, edge, edge_mut, homes};
use crate::memory::Aliasing;

/// In instructions, from an index to its pointer.
const MAX_DEPTH: u32 = 8;
/// Each load is compared with every other.
const MAX_LOADS: usize = 64;

/// A parameter of a loop that each round keeps, or replaces with a candidate.
struct Search<'a> {
    nest: &'a Nest,
    this: Loop,
    homes: &'a Homes,
    best: Value,
    candidate: Value,
}

pub(crate) fn carry_best_elements<'a>(func: &mut Function, analyse: impl Fn(&Function) -> Aliasing<'a>) {
    let nest = shaped(func);
    if nest.loops.is_empty() {
        return;
    }
    let aliasing = &analyse(func);
    let (homes, mut renames) = (homes(func, &nest.cfg), Renames::default());
    for this in nest.loops.inner_first().filter(|&this| nest.loops.is_innermost(this)) {
        let (header, latch) = (nest.loops.header(this), nest.latch(this));
        let ways_in = nest.ways_in(func, this);
        let loads = steady_loads(func, &nest, this, &homes, aliasing);
        for (index, best) in func.blocks[header].params.clone().into_iter().enumerate() {
            let [first, next] = ways_in.map(|way| edge(func, way).args[index]);
            let choice = func.values[next].clone();
            let (Op::Select, &[condition, yes, no]) = (choice.op, &choice.args[..]) else { continue };
            let Some((_, candidate)) = [(yes, no), (no, yes)].into_iter().find(|&(kept, _)| kept == best)
            else {
                continue;
            };
            let search = Search { nest: &nest, this, homes: &homes, best, candidate };
            for &load in &loads {
                let is_rival =
                    |&&other: &&Value| other != load && search.mirrors(func, load, other, MAX_DEPTH);
                let Some(&rival) = loads.iter().find(is_rival) else { continue };
                let carried = func.add_param(header, func.ty(load));
                let initial = search.copy(&mut Builder::at(func, ways_in[0].0), load, first);
                let [yes, no] = if yes == best { [carried, rival] } else { [rival, carried] };
                let chosen = Builder::at(func, latch).select(condition, yes, no);
                for (way, value) in ways_in.into_iter().zip([initial, chosen]) {
                    edge_mut(func, way).args.push(value);
                }
                renames.insert(load, carried);
            }
        }
    }
    renames.apply(func);
}

/// The loads that every round does, from memory that the loop leaves alone.
fn steady_loads(func: &Function, nest: &Nest, this: Loop, homes: &Homes, aliasing: &Aliasing) -> Vec<Value> {
    let writes = nest.writes(func, this, aliasing);
    let certain = nest.last_certain_block(func, this);
    let is_steady = |&value: &Value| {
        matches!(func.values[value].op, Op::Load(Access { volatile: false, .. }))
            && homes[value].is_some_and(|home| nest.dominators.dominates(home, certain))
            && !writes.overlaps(aliasing.classes(func, func.values[value].args[0]))
    };
    nest.instructions(func, this).filter(is_steady).take(MAX_LOADS).collect()
}

impl Search<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        self.nest.is_invariant(self.homes, self.this, value)
    }

    /// Whether one value is to the best index as the other is to the candidate.
    fn mirrors(&self, func: &Function, of_best: Value, of_candidate: Value, depth: u32) -> bool {
        if of_best == self.best {
            return of_candidate == self.candidate;
        }
        if self.is_invariant(of_best) {
            return of_best == of_candidate;
        }
        let (a, b) = (&func.values[of_best], &func.values[of_candidate]);
        let in_order = |order: &mut dyn Iterator<Item = &Value>| {
            a.args.iter().zip(order).all(|(&x, &y)| self.mirrors(func, x, y, depth - 1))
        };
        (a.op, a.ty) == (b.op, b.ty)
            && (depth == MAX_DEPTH || depth > 0 && a.op.is_pure())
            && (in_order(&mut b.args.iter())
                || a.op.is_commutative() && a.args.len() == 2 && in_order(&mut b.args.iter().rev()))
    }

    /// Computes a value again for another index.
    fn copy(&self, builder: &mut Builder, value: Value, index: Value) -> Value {
        if value == self.best || self.is_invariant(value) {
            return if value == self.best { index } else { value };
        }
        let inst = builder.func.values[value].clone();
        let args: Operands = inst.args.iter().map(|&arg| self.copy(builder, arg, index)).collect();
        builder.span = inst.span;
        builder.push(inst.op, inst.ty, &args)
    }
}
