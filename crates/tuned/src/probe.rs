//! Tests at run time whether an index is linear, where no rule can tell but its arithmetic suggests so.
//!
//! Mirrored borders are the usual case: `last - abs(x - last)` rises by one from lane to lane, except at
//! the edge. One comparison of the vector, often outside the loop that uses it, saves every gather.

use ferrocl_ir::{BinaryOp, Cast, Op, SecondaryMap, Value};
use ferrocl_vectorize::{GangFunction, Shape};

use crate::function::{Chunks, Emitter};
use crate::linear::{Linear, Pattern};

/// How many values are looked at to find a slope.
const MAX_STEPS: u32 = 200;
const MAX_SLOPE: u64 = 16;

struct Search {
    steps: u32,
    /// Those on the way to the present value.
    params: Vec<Value>,
}

/// The arguments that each parameter of a block is given.
pub fn passed_values(gang: &GangFunction) -> SecondaryMap<Value, Vec<Value>> {
    let (blocks, mut passed) = (&gang.func.blocks, SecondaryMap::<Value, Vec<Value>>::new());
    for edge in gang.outline.order().iter().flat_map(|&block| blocks[block].terminator.edges()) {
        blocks[edge.target].params.iter().zip(&edge.args).for_each(|(&param, &arg)| passed[param].push(arg));
    }
    passed
}

impl Emitter<'_> {
    /// Gives `offset` a form that rests on such a test, unless it has a better one.
    pub fn probe(&mut self, offset: Value) {
        // A guess that ends in a falling address has most likely taken the wrong side of a mirror.
        let is_doubtful = |linear: Linear| {
            linear.is_fragile && linear.pattern.range().high == 0 && !linear.pattern.is_zero()
        };
        if self.linear(offset).is_none_or(is_doubtful) && self.slope(offset).is_some_and(|slope| slope > 0) {
            self.probe_within(offset);
        }
    }

    /// Tests the value as far from the access as linear arithmetic reaches, where others may share the test.
    fn probe_within(&mut self, value: Value) {
        let inst = &self.func.values[value];
        let mut varying = inst.args.iter().filter(|&&arg| !self.shape(arg).is_uniform_in_rows());
        let linear = match (inst.op, varying.next(), varying.next()) {
            (
                Op::Binary(BinaryOp::Add | BinaryOp::Mul | BinaryOp::Shl) | Op::Cast(_),
                Some(&operand),
                None,
            ) => {
                self.probe(operand);
                self.derive_linear(value)
            }
            _ => self
                .slope(value)
                .filter(|&slope| slope <= MAX_SLOPE)
                .map(|slope| self.test(value, slope as i64)),
        };
        if let Some(linear) = linear {
            self.suppose(value, linear);
        }
    }

    fn test(&mut self, value: Value, slope: i64) -> Linear {
        let (ty, lanes) = (self.func.ty(value), self.vector(value));
        let firsts: Chunks = lanes.iter().copied().step_by(self.chunks_per_row()).collect();
        let mut bases = self.map(&[&firsts], |e, first| e.w.extract(first[0], 0));
        if bases.iter().all(|&base| base == bases[0]) {
            bases.truncate(1);
        }
        let mut linear = Linear::exact(bases, Pattern::strided(self.columns, slope, ty));
        let expected = self.spread(&linear, ty);
        let matches = self.map(&[&lanes, &expected], |e, args| e.w.compare("eq", args[0], args[1]));
        (linear.guard, linear.is_fragile) = (self.w.all(&matches), true);
        linear
    }

    /// How far apart neighbouring lanes are likely to be, in either direction.
    pub fn slope(&self, value: Value) -> Option<u64> {
        self.search_slope(value, &mut Search { steps: MAX_STEPS, params: Vec::new() })
    }

    fn search_slope(&self, value: Value, search: &mut Search) -> Option<u64> {
        search.steps = search.steps.checked_sub(1)?;
        if let Shape::Strided { stride, .. } = self.shape(value) {
            return Some(stride.unsigned_abs());
        }
        let inst = &self.func.values[value];
        let mut slope = |index: usize| self.search_slope(inst.args[index], search);
        let factor =
            || self.func.as_constant(inst.args[1]).map(|bits| inst.ty.sign_extend(bits).unsigned_abs());
        match inst.op {
            Op::Cast(Cast::Truncate | Cast::SignExtend | Cast::ZeroExtend) => slope(0),
            Op::Binary(BinaryOp::Mul) => slope(0)?.checked_mul(factor()?),
            Op::Binary(BinaryOp::Shl) => slope(0)?.checked_mul(1u64.checked_shl(factor()? as u32)?),
            Op::Binary(BinaryOp::AShr) if factor() == Some((inst.ty.bits() - 1).into()) => Some(0),
            Op::Binary(BinaryOp::SRem | BinaryOp::URem) => {
                slope(0).filter(|_| self.shape(inst.args[1]).is_uniform())
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor) => {
                let (a, b) = (slope(0)?, slope(1)?);
                (a.min(b) == 0).then_some(a.max(b))
            }
            Op::Binary(BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax) => {
                Some(slope(0)?.max(slope(1)?))
            }
            Op::Select => Some(slope(1)?.max(slope(2)?)),
            // A mirror may be a loop that goes on until the index is inside. Its way round adds nothing new.
            Op::Param if search.params.contains(&value) => Some(0),
            Op::Param if !self.passed[value].is_empty() => {
                search.params.push(value);
                let mut passed = self.passed[value].iter();
                let steepest =
                    passed.try_fold(0, |most, &arg| Some(self.search_slope(arg, search)?.max(most)));
                search.params.pop();
                steepest
            }
            _ => None,
        }
    }
}
