//! Guesses how a clamp or a comparison of an index comes out away from the borders of the range.
//!
//! In `min(x + 1, last)` the index is nearly always kept, and in `min(x, radius)` nearly never. A wrong
//! guess costs only speed, since a [linear form](crate::linear) is used under its guard.

use ferrocl_ir::{BinaryOp, Op, Value};
use ferrocl_vectorize::Interval;

use crate::function::Emitter;

/// In work-items. Few borders are wider, and few ranges narrower.
const BORDER: i128 = 40;

impl Emitter<'_> {
    /// What an integer is for a work-item just past the first border, and for one in the middle. Neither
    /// will do alone: a loop can widen the border, and the range may be only a limit, far above the size.
    fn samples(&self, value: Value) -> Option<[u64; 2]> {
        let (ty, Interval { low, high }) = (self.func.ty(value), self.range(value));
        let rise = i128::from(self.linear(value)?.pattern.at(self.columns as usize - 1));
        if low < high && (rise == 0 || high - low >= Interval::signed(ty).high) {
            return None;
        }
        let half = (high - low) / 2;
        let steps = [half.min(BORDER * rise.abs() / i128::from(self.columns - 1).max(1)), half];
        Some(steps.map(|step| (if rise < 0 { high - step } else { low + step }) as u64 & ty.mask()))
    }

    pub fn usually_holds(&self, condition: Value) -> Option<bool> {
        if let Some(bits) = self.linear(condition)?.known() {
            return Some(bits != 0);
        }
        let inst = &self.func.values[condition];
        let Op::IntCompare(test) = inst.op else { return None };
        let (left, right) = (self.samples(inst.args[0])?, self.samples(inst.args[1])?);
        let [near, far] = [0, 1].map(|at| test.holds(self.func.ty(inst.args[0]), left[at], right[at]));
        (near == far).then_some(near)
    }

    /// Whether a minimum or maximum of `index` usually gives `bound`.
    pub fn usually_clamps(&self, op: BinaryOp, index: Value, bound: Value) -> bool {
        let (Some(indices), Some([limit, _])) = (self.samples(index), self.samples(bound)) else {
            return false;
        };
        indices.iter().all(|&sample| op.apply(self.func.ty(index), sample, limit) == limit)
    }
}
