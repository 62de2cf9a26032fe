//! Keeps a location that a loop updates in a register, and stores it once, when the loop ends.
//!
//! Every iteration must store to it, so that no store is invented, and nothing else in the loop may
//! touch its bytes or wait for another work-item.

use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{Access, Block, Builder, Function, Inst, Op, Type, Value};

use super::Nest;
use super::close::shaped;
use super::hoist::{copy_address, inputs};
use crate::edit::{Homes, Renames, accessed_type, edge, homes};
use crate::memory::{Address, Aliasing, Overlap};
use crate::ssa::{Variable, Variables};

/// Each store is compared with every access.
const MAX_ACCESSES: usize = 256;

struct Location {
    this: Loop,
    store: Value,
    accesses: Vec<Value>,
}

/// Invariant addresses should have been hoisted. Returns whether anything changed.
pub(crate) fn accumulate_in_registers(func: &mut Function, aliasing: &Aliasing) -> bool {
    let nest = shaped(func);
    let homes = homes(func, &nest.cfg);
    let innermost = nest
        .loops
        .inner_first()
        .filter(|&this| nest.loops.is_innermost(this) && nest.loops.exits(this, func).next().is_some());
    let locations: Vec<_> =
        innermost.flat_map(|this| locations(func, &nest, this, &homes, aliasing)).collect();
    if locations.is_empty() {
        return false;
    }
    let mut variables = Variables::new(func);
    let mut renames = Renames::default();
    for location in locations {
        let variable = variables.declare(accessed_type(func, location.store));
        surround(func, &nest, &location, &variables, variable);
        for access in location.accesses {
            let placeholder = match func.values[access].args[..] {
                [_, stored] => variables.write(func, variable, stored),
                _ => variables.read(func, variable),
            };
            renames.insert(access, placeholder);
        }
    }
    let insts = func.blocks.values_mut().flat_map(|block| &mut block.insts);
    insts.for_each(|value| *value = renames.resolve(*value));
    renames.apply(func);
    variables.resolve(func, &nest.cfg, &nest.dominators);
    true
}

fn locations(func: &Function, nest: &Nest, this: Loop, homes: &Homes, aliasing: &Aliasing) -> Vec<Location> {
    let mut accesses = Vec::new();
    for value in nest.instructions(func, this) {
        match func.values[value].op {
            Op::Load(Access { volatile: false, .. }) | Op::Store(Access { volatile: false, .. })
                if accesses.len() < MAX_ACCESSES =>
            {
                accesses.push((value, Address::of(func, value, aliasing)));
            }
            op if !op.is_pure() => return Vec::new(),
            _ => {}
        }
    }
    let certain = nest.last_certain_block(func, this);
    let mut found: Vec<Location> = Vec::new();
    for &(store, address) in accesses.iter().filter(|(value, _)| func.ty(*value) == Type::Void) {
        let is_outside = |part: Value| nest.is_invariant(homes, this, part);
        let is_same = |&(value, other): &(Value, Address)| {
            other.overlap(&address) == Overlap::Exact
                && accessed_type(func, value) == accessed_type(func, store)
        };
        // Memory that cannot change overlaps nothing, not even itself.
        if is_same(&(store, address))
            && inputs(func, func.values[store].args[0]).into_iter().all(is_outside)
            && homes[store].is_some_and(|home| nest.dominators.dominates(home, certain))
            && accesses.iter().all(|access| is_same(access) || access.1.overlap(&address) == Overlap::None)
            && found.iter().all(|location| !location.accesses.contains(&store))
        {
            let same = accesses.iter().filter(|access| is_same(access)).map(|access| access.0);
            found.push(Location { this, store, accesses: same.collect() });
        }
    }
    found
}

/// Loads the variable before the loop, and stores it at each exit.
fn surround(
    func: &mut Function,
    nest: &Nest,
    location: &Location,
    variables: &Variables,
    variable: Variable,
) {
    let Inst { op: Op::Store(access), span, .. } = func.values[location.store] else { return };
    let pointer = func.values[location.store].args[0];

    let preheader = nest.preheader(location.this);
    let mut builder = Builder { func, block: preheader, span };
    let place = copy_address(&mut builder, pointer);
    let initial = builder.load(variables.ty(variable), access, place);
    let write = variables.write(func, variable, initial);
    func.blocks[preheader].insts.push(write);

    let mut exits: Vec<Block> =
        nest.loops.exits(location.this, func).map(|exit| edge(func, exit).target).collect();
    exits.sort_unstable();
    exits.dedup();
    for block in exits {
        let last = variables.read(func, variable);
        let rest = std::mem::replace(&mut func.blocks[block].insts, vec![last]);
        let mut builder = Builder { func, block, span };
        let place = copy_address(&mut builder, pointer);
        builder.store(access, place, last);
        func.blocks[block].insts.extend(rest);
    }
}
