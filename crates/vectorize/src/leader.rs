//! Finds the code that only the first work-item of a group runs, as under `if (get_local_id(0) == 0)`.

use ferrocl_ir::analysis::{Cfg, DomTree};
use ferrocl_ir::{BinaryOp, Block, Cast, EntitySet, Function, IntCondition, Op, Query, Terminator, Value};

/// Of a condition.
const MAX_DEPTH: u32 = 4;

pub fn blocks(func: &Function, local_size: [u64; 3]) -> EntitySet<Block> {
    let cfg = Cfg::new(func);
    let (dominators, mut found) = (DomTree::new(&cfg), EntitySet::new());
    for &block in cfg.order() {
        let mut ways_in = cfg.predecessors(block).iter().filter(|&&from| !cfg.is_retreating(from, block));
        let is_guarded = match (ways_in.next().map(|&from| &func.blocks[from].terminator), ways_in.next()) {
            (Some(Terminator::Branch(test, [yes, no])), None) if yes.target != no.target => {
                (0..3).all(|dim| {
                    local_size[usize::from(dim)] == 1
                        || implies_zero(func, *test, yes.target == block, dim, MAX_DEPTH)
                })
            }
            _ => false,
        };
        if is_guarded || dominators.parent(block).is_some_and(|parent| found.contains(parent)) {
            found.insert(block);
        }
    }
    found
}

/// Whether a local id is zero wherever `test` comes out as `holds`.
fn implies_zero(func: &Function, test: Value, holds: bool, dim: u8, depth: u32) -> bool {
    let inst = &func.values[test];
    match (inst.op, holds) {
        (Op::Binary(BinaryOp::And), true) | (Op::Binary(BinaryOp::Or), false) if depth > 0 => {
            inst.args.iter().any(|&term| implies_zero(func, term, holds, dim, depth - 1))
        }
        (Op::IntCompare(IntCondition::Eq), true) | (Op::IntCompare(IntCondition::Ne), false) => {
            let mut id = &func.values[inst.args[0]];
            // No side of a group is too long for 16 bits.
            if id.op == Op::Cast(Cast::Truncate) && id.ty.bytes() >= 2 {
                id = &func.values[id.args[0]];
            }
            id.op == Op::WorkItem(Query::LocalId, dim) && func.as_constant(inst.args[1]) == Some(0)
        }
        _ => false,
    }
}
