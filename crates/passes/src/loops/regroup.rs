//! Regroups integer sums, products and logic so that the terms which a loop never changes meet first,
//! and can be hoisted as one.

use ferrocl_ir::BinaryOp::{Add, And, Mul, Or, Shl, Sub, Xor};
use ferrocl_ir::{Builder, Cast, EntitySet, Function, Op, SecondaryMap, Value};

use super::Nest;
use crate::edit::{Homes, Renames, homes};

/// Invariants should have been hoisted, and should be again. Returns whether anything changed.
pub(crate) fn regroup_invariants(func: &mut Function) -> bool {
    let nest = Nest::new(func);
    if nest.loops.is_empty() {
        return false;
    }
    let homes = homes(func, &nest.cfg);
    let inner = inner_terms(func, &nest, &homes);
    let addressing = address_terms(func, &nest);
    let mut renames = Renames::default();
    for &block in nest.cfg.order() {
        let Some(this) = nest.loops.innermost(block) else { continue };
        for value in std::mem::take(&mut func.blocks[block].insts) {
            func.blocks[block].insts.push(value);
            let Op::Binary(op @ (Add | Mul | And | Or | Xor)) = func.values[value].op else { continue };
            if inner.contains(value) {
                continue;
            }
            // An address keeps its constant outermost, where it costs nothing.
            let is_last = |term: Value| homes[term].is_none() && addressing.contains(value);
            let is_fixed = |term: Value| !is_last(term) && nest.is_invariant(&homes, this, term);
            let mut terms = terms(func, value, &inner);
            if terms.len() > 2 && terms.iter().filter(|&&term| is_fixed(term)).count() > 1 {
                terms.sort_by_key(|&term| {
                    (is_last(term), homes[term].map(|home| nest.cfg.position(home)), term)
                });
                let mut builder = Builder::at(func, block);
                renames.insert(
                    value,
                    terms[1..].iter().fold(terms[0], |all, &term| builder.binary(op, all, term)),
                );
            }
        }
    }
    renames.apply(func)
}

/// The instructions whose only use is as an operand of the same operation in the same block.
fn inner_terms(func: &Function, nest: &Nest, homes: &Homes) -> EntitySet<Value> {
    let mut counts = SecondaryMap::<Value, u32>::new();
    nest.cfg.order().iter().flat_map(|&block| func.uses(block)).for_each(|value| counts[value] += 1);
    let mut inner = EntitySet::new();
    for &value in nest.cfg.order().iter().flat_map(|&block| &func.blocks[block].insts) {
        let inst = &func.values[value];
        let is_inner =
            |&&arg: &&Value| counts[arg] == 1 && homes[arg] == homes[value] && func.values[arg].op == inst.op;
        inner.extend(inst.args.iter().filter(is_inner).copied());
    }
    inner
}

/// The values that add up to offsets.
fn address_terms(func: &Function, nest: &Nest) -> EntitySet<Value> {
    let mut terms = EntitySet::new();
    for &value in nest.cfg.order().iter().flat_map(|&block| &func.blocks[block].insts).rev() {
        let inst = &func.values[value];
        let is_linear = matches!(
            inst.op,
            Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(Cast::SignExtend | Cast::ZeroExtend)
        );
        if inst.op == Op::MakePtr || is_linear && terms.contains(value) {
            terms.extend(inst.args.iter().copied());
        }
    }
    terms
}

fn terms(func: &Function, root: Value, inner: &EntitySet<Value>) -> Vec<Value> {
    let (mut terms, mut pending) = (Vec::new(), func.values[root].args.to_vec());
    while let Some(value) = pending.pop() {
        if inner.contains(value) { pending.extend(&func.values[value].args) } else { terms.push(value) }
    }
    terms
}
