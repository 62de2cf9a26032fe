//! Identities, each true for all operands. They lead to these forms:
//!
//! - A constant is the right operand of a commutative operation, and the outermost term of a sum.
//! - Subtracting a constant is adding one, and multiplying by a power of two is a shift.
//! - A comparison with a constant is strict, and `not` is `xor` with all ones.
//! - Arithmetic is done in the narrowest type that gives the same bits.

mod address;
mod arithmetic;
mod bitwise;
mod cast;
mod compare;
mod float;
mod work_item;

use ferrocl_ir::{BinaryOp, Cast, Op, Operands, Query, Type, Value, evaluate};

use super::folder::Folder;

impl Folder<'_> {
    pub(super) fn rewrite(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        if op.is_commutative() && self.bits(args[0]).is_some() && self.bits(args[1]).is_none() {
            let mut swapped = Operands::from(args);
            swapped.swap(0, 1);
            return Some(self.make(op, ty, &swapped));
        }
        if let Some(choice) = self.fold_into_choice(op, ty, args) {
            return Some(choice);
        }
        match (op, args) {
            (Op::Binary(op), &[a, b]) if op.is_float() => self.float_binary(op, a, b),
            (Op::Binary(op), &[a, b]) => self.int_binary(op, a, b),
            (Op::Unary(op), &[a]) => self.float_unary(op, a),
            (Op::Fma, &[a, b, c]) => self.fused(a, b, c),
            (Op::IntCompare(condition), &[a, b]) => self.int_compare(condition, a, b),
            (Op::FloatCompare(condition), &[a, b]) => self.float_compare(condition, a, b),
            (Op::Select, &[condition, a, b]) => self.choice(condition, a, b),
            (Op::Cast(cast), &[a]) => self.conversion(cast, ty, a),
            (Op::WorkItem(Query::GroupId, dimension), _) => self.group_id(dimension),
            _ => self.address(op, ty, args),
        }
    }

    fn int_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        use BinaryOp::{
            AShr, Add, And, LShr, Mul, Or, RotateLeft, SDiv, SMax, SMin, SRem, Shl, Sub, UDiv, UMax, UMin,
            URem, Xor,
        };
        if matches!(op, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax)
            && let (Some((x, inner)), Some(outer)) = (self.with_constant(a, op), self.bits(b))
        {
            return Some(self.binary_const(op, x, op.apply(self.ty(a), inner, outer)));
        }
        match op {
            Add => self.sum(a, b),
            Sub => self.difference(a, b),
            Mul => self.product(a, b),
            SDiv | UDiv | SRem | URem => self.division(op, a, b),
            SMin | SMax | UMin | UMax => self.extreme(op, a, b),
            And | Or | Xor => self.logic(op, a, b),
            Shl | LShr | AShr | RotateLeft => self.shift(op, a, b),
            _ => None,
        }
    }

    /// A value that is one of two constants, as its condition and those constants.
    fn as_choice(&self, value: Value) -> Option<(Value, [u64; 2])> {
        match (self.op(value), self.as_extension(value)) {
            (Op::Select, _) => {
                Some((self.arg(value, 0), [self.bits(self.arg(value, 1))?, self.bits(self.arg(value, 2))?]))
            }
            (_, Some((cast, condition))) if self.ty(condition) == Type::Bool => {
                Some((condition, [if cast == Cast::ZeroExtend { 1 } else { self.ty(value).mask() }, 0]))
            }
            _ => None,
        }
    }

    /// Evaluates an operation on both constants of a choice. This undoes C's round trips from `Bool`
    /// through `int`.
    fn fold_into_choice(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let mut unknown = args.iter().filter(|&&arg| self.bits(arg).is_none());
        let (condition, choices) = self.as_choice(*unknown.next()?).filter(|_| unknown.next().is_none())?;
        let [a, b] = choices.map(|choice| {
            let operands: Vec<u64> = args.iter().map(|&arg| self.bits(arg).unwrap_or(choice)).collect();
            evaluate(op, ty, self.ty(args[0]), &operands)
        });
        let (a, b) = (self.constant(ty, a?), self.constant(ty, b?));
        Some(self.select(condition, a, b))
    }
}
