//! Integer sums, products, quotients and extremes.

use ferrocl_ir::BinaryOp::{self, Add, And, LShr, Mul, SDiv, SMax, SMin, SRem, Shl, Sub, UDiv, UMin, URem};
use ferrocl_ir::{Cast, IntCondition, Type, Value};

use crate::simplify::folder::Folder;
use crate::simplify::range::Range;

impl Folder<'_> {
    /// Matches `x + constant`, where nothing else needs that sum. One in another block may have been hoisted.
    pub(super) fn as_spare_offset(&self, value: Value) -> Option<(Value, u64)> {
        self.with_constant(value, Add).filter(|_| self.is_single_use(value) && self.is_in_this_block(value))
    }

    fn as_negation(&self, value: Value) -> Option<Value> {
        self.as_binary(value, Sub).filter(|&(zero, _)| self.bits(zero) == Some(0)).map(|(_, x)| x)
    }

    fn subtract_from(&mut self, bits: u64, value: Value) -> Value {
        let constant = self.constant(self.ty(value), bits);
        self.binary(Sub, constant, value)
    }

    pub(super) fn sum(&mut self, a: Value, b: Value) -> Option<Value> {
        if let Some(offset) = self.bits(b) {
            if offset == 0 {
                return Some(a);
            }
            let (minuend, x) = self.as_binary(a, Sub)?;
            return Some(self.subtract_from(self.bits(minuend)?.wrapping_add(offset), x));
        }
        for (a, b) in [(a, b), (b, a)] {
            if let Some((x, _)) = self.as_binary(a, Sub).filter(|&(_, y)| y == b) {
                return Some(x);
            }
            if let Some(x) = self.as_negation(b) {
                return Some(self.binary(Sub, a, x));
            }
            if let Some(dividend) = self.recombined(a, b) {
                return Some(dividend);
            }
            if let Some(id) = self.global_id(a, b) {
                return Some(id);
            }
            if let Some((x, offset)) = self.as_spare_offset(a) {
                let sum = self.binary(Add, x, b);
                return Some(self.binary_const(Add, sum, offset));
            }
        }
        self.rotation(Add, a, b)
    }

    /// Matches `x / y * y` and `x % y`.
    fn recombined(&self, multiple: Value, remainder: Value) -> Option<Value> {
        [(SDiv, SRem), (UDiv, URem)].into_iter().find_map(|(division, modulo)| {
            let (x, y) = self.as_binary(remainder, modulo)?;
            (self.as_binary(self.other_operand(multiple, Mul, y)?, division)? == (x, y)).then_some(x)
        })
    }

    pub(super) fn difference(&mut self, a: Value, b: Value) -> Option<Value> {
        if a == b {
            return Some(self.constant(self.ty(a), 0));
        }
        if let Some(bits) = self.bits(b) {
            return Some(self.binary_const(Add, a, bits.wrapping_neg()));
        }
        if let Some(rest) = self.other_operand(a, Add, b) {
            return Some(rest);
        }
        if let Some(rest) = self.other_operand(b, Add, a) {
            return Some(self.subtract_from(0, rest));
        }
        if let Some((x, y)) = self.as_binary(b, Sub).filter(|&(x, _)| x == a || self.bits(x) == Some(0)) {
            return Some(if x == a { y } else { self.binary(Add, a, y) });
        }
        if let Some((x, y)) = self.without_common_term(a, b) {
            return Some(self.binary(Sub, x, y));
        }
        let (x, y, offset) = match (self.as_spare_offset(a), self.as_spare_offset(b)) {
            (Some((x, offset)), _) => (x, b, offset),
            (_, Some((y, offset))) => (a, y, offset.wrapping_neg()),
            _ => return None,
        };
        let difference = self.binary(Sub, x, y);
        Some(self.binary_const(Add, difference, offset))
    }

    /// Matches `common + x` and `common + y`.
    pub(super) fn without_common_term(&self, a: Value, b: Value) -> Option<(Value, Value)> {
        let (first, second) = self.as_binary(a, Add)?;
        let mut orders = [(first, second), (second, first)].into_iter();
        orders.find_map(|(common, x)| Some((x, self.other_operand(b, Add, common)?)))
    }

    pub(super) fn product(&mut self, a: Value, b: Value) -> Option<Value> {
        let factor = self.bits(b)?;
        if factor.is_power_of_two() {
            return Some(self.binary_const(Shl, a, factor.ilog2().into()));
        }
        if factor == self.ty(a).mask() {
            return Some(self.subtract_from(0, a));
        }
        if let Some((x, count)) = self.with_constant(a, Shl) {
            return Some(self.binary_const(Mul, x, Shl.apply(self.ty(a), factor, count)));
        }
        self.distribute(Mul, a, factor)
    }

    /// Scales both terms of `x + constant`.
    pub(super) fn distribute(&mut self, op: BinaryOp, sum: Value, by: u64) -> Option<Value> {
        let (x, offset) = self.as_spare_offset(sum)?;
        let scaled = self.binary_const(op, x, by);
        Some(self.binary_const(Add, scaled, op.apply(self.ty(x), offset, by)))
    }

    /// Other constant divisors stay: each back end has its own best way with them.
    pub(super) fn division(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let (ty, dividend, divisor) = (self.ty(a), self.range(a), self.range(b));
        let (is_signed, is_quotient) = (matches!(op, SDiv | SRem), matches!(op, SDiv | UDiv));
        if is_signed && dividend.is_natural() && divisor.is_natural() {
            return Some(self.binary(if is_quotient { UDiv } else { URem }, a, b));
        }
        let is_smaller = !is_signed && Range::decide(IntCondition::ULt, ty, dividend, divisor) == Some(true);
        match self.bits(b) {
            bits if bits == Some(0) || is_smaller => Some(if is_quotient { self.constant(ty, 0) } else { a }),
            Some(bits) if bits == 1 || !is_signed && bits.is_power_of_two() => Some(match is_quotient {
                true => self.binary_const(LShr, a, bits.ilog2().into()),
                false => self.binary_const(And, a, bits - 1),
            }),
            _ if ty == Type::I64 && dividend.union(divisor).fits_unsigned(Type::I32) => {
                let [a, b] = [a, b].map(|operand| self.cast(Cast::Truncate, Type::I32, operand));
                let narrow = self.binary(op, a, b);
                Some(self.cast(Cast::ZeroExtend, ty, narrow))
            }
            _ => None,
        }
    }

    pub(super) fn extreme(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let order = if matches!(op, SMin | SMax) { IntCondition::SLe } else { IntCondition::ULe };
        let is_ordered = |(low, high): &(Value, Value)| {
            low == high || Range::decide(order, self.ty(a), self.range(*low), self.range(*high)) == Some(true)
        };
        let (low, high) = [(a, b), (b, a)].into_iter().find(is_ordered)?;
        Some(if matches!(op, SMin | UMin) { low } else { high })
    }
}
