//! Works out a value for some of a group's work-items.

use ferrocl_ir::{BinaryOp, Function, Inst, Op, Query, Type, Value, evaluate};
use smallvec::SmallVec;

/// In instructions.
const MAX_DEPTH: u32 = 7;

/// The value's bits, if the local ids that are given decide them.
pub fn for_local_ids(func: &Function, value: Value, ids: [Option<u64>; 3]) -> Option<u64> {
    within(func, value, ids, MAX_DEPTH)
}

fn within(func: &Function, value: Value, ids: [Option<u64>; 3], depth: u32) -> Option<u64> {
    let inst = &func.values[value];
    match inst.op {
        Op::Const(bits) => Some(bits),
        Op::WorkItem(Query::LocalId, dim) => ids[usize::from(dim)],
        op if op.is_pure() && depth > 0 => {
            evaluate_in_part(func, inst, |arg| within(func, arg, ids, depth - 1))
        }
        _ => None,
    }
}

/// The result of an instruction, if those of its operands that are known decide it.
pub(crate) fn evaluate_in_part(
    func: &Function,
    inst: &Inst,
    bits: impl Fn(Value) -> Option<u64>,
) -> Option<u64> {
    let operands: SmallVec<Option<u64>, 4> = inst.args.iter().copied().map(bits).collect();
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
