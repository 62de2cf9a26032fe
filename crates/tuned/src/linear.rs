//! Describes an integer as a scalar plus a constant offset for each column, whenever a guard holds.
//!
//! Index arithmetic is rarely linear for every input: it is extended, clamped, masked and divided.
//! But it is linear for nearly every gang, and a few scalar comparisons tell which. An access whose
//! address has such a form needs no gather, and a branch whose condition has one needs no mask.

use std::rc::Rc;

use ferrocl_ir::{BinaryOp, Cast, Inst, IntCondition, Op, Type, Value};
use ferrocl_vectorize::{Interval, Shape};

use crate::function::{Chunks, Emitter};
use crate::llvm::Val;

/// Past this many steps from an exact value, a form is unlikely to end in an address.
const MAX_DEPTH: u32 = 24;

/// An offset for each column, as a signed number of the value's type. None if all are zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pattern(Option<Rc<[i64]>>);

impl Pattern {
    fn new(columns: u32, ty: Type, offset: impl Fn(usize) -> i64) -> Pattern {
        let offsets: Rc<[i64]> =
            (0..columns as usize).map(|column| ty.sign_extend(offset(column) as u64)).collect();
        Pattern(offsets.iter().any(|&offset| offset != 0).then_some(offsets))
    }

    pub fn strided(columns: u32, stride: i64, ty: Type) -> Pattern {
        if stride == 0 {
            Pattern(None)
        } else {
            Pattern::new(columns, ty, |column| stride.wrapping_mul(column as i64))
        }
    }

    pub fn offsets(&self) -> Option<&[i64]> {
        self.0.as_deref()
    }

    pub fn at(&self, column: usize) -> i64 {
        self.0.as_ref().map_or(0, |offsets| offsets[column])
    }

    /// Of an `I64` that is `factor` times a value with this pattern.
    pub fn scaled(&self, factor: i64) -> Pattern {
        let columns = self.offsets().map_or(0, <[_]>::len) as u32;
        Pattern::new(columns, Type::I64, |column| self.at(column).wrapping_mul(factor))
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_none()
    }

    pub fn range(&self) -> Interval {
        let offsets = || self.offsets().unwrap_or(&[]).iter().map(|&offset| i128::from(offset));
        Interval::new(offsets().min().unwrap_or(0), offsets().max().unwrap_or(0))
    }
}

#[derive(Clone, Debug)]
pub struct Linear {
    /// One for each row, or one for all.
    pub bases: Chunks,
    pub pattern: Pattern,
    /// A scalar boolean.
    pub guard: Val,
    /// Whether the guard fails in ordinary runs, as at the edge of an image, and not only on overflow.
    pub is_fragile: bool,
    /// For a condition, scalar booleans that are cheaper than the guard, and tell that it fails in every lane
    /// or holds in every lane.
    verdicts: Option<[Val; 2]>,
    /// How many low bits of the bases are known to be zero.
    zeros: u32,
    depth: u32,
}

impl Linear {
    pub fn exact(bases: Chunks, pattern: Pattern) -> Linear {
        let zeros =
            bases.iter().map(|base| base.known.map_or(0, u64::trailing_zeros)).fold(u64::BITS, u32::min);
        Linear { bases, pattern, guard: Val::TRUE, is_fragile: false, verdicts: None, zeros, depth: 0 }
    }

    pub fn uniform(value: Val) -> Linear {
        Linear::exact([value][..].into(), Pattern::default())
    }

    pub fn base(&self, row: usize) -> Val {
        self.bases[row % self.bases.len()]
    }

    /// The scalar that every lane always holds, if there is one.
    pub fn as_uniform(&self) -> Option<Val> {
        (self.guard.is_all_ones() && self.pattern.is_zero() && self.bases.len() == 1).then(|| self.bases[0])
    }

    /// What each column always holds, if that is known.
    pub fn as_constants(&self) -> Option<impl Fn(usize) -> u64 + use<'_>> {
        let base = self.bases[0].known.filter(|_| self.guard.is_all_ones() && self.bases.len() == 1)?;
        Some(move |column| base.wrapping_add_signed(self.pattern.at(column)))
    }

    pub fn known(&self) -> Option<u64> {
        self.bases[0].known.filter(|_| self.pattern.is_zero() && self.bases.len() == 1)
    }

    /// Whether no multiple of `size` ever lies after the first column and at or before another.
    fn stays_in_block(&self, size: u64) -> bool {
        let Interval { low, high } = self.pattern.range();
        low >= 0 && high < 1 << self.zeros.min(size.trailing_zeros())
    }

    /// Whether the bases are known to be multiples of a power of two.
    pub fn is_multiple_of(&self, period: u64) -> bool {
        self.zeros >= period.ilog2()
    }

    fn fragile(self) -> Linear {
        Linear { is_fragile: !self.guard.is_all_ones(), ..self }
    }
}

impl Emitter<'_> {
    pub fn derive_linear(&mut self, value: Value) -> Option<Linear> {
        let inst = &self.func.values[value];
        let is_varying = self.shape(value) == Shape::Varying;
        if is_varying && (inst.ty.is_float() || self.func.ty(inst.args[0]).is_float()) {
            return None;
        }
        let operands: Vec<Linear> = inst.args.iter().map(|&arg| self.linear(arg)).collect::<Option<_>>()?;
        let depth = if is_varying { 1 + operands.iter().map(|operand| operand.depth).max()? } else { 0 };
        if depth > MAX_DEPTH {
            return None;
        }
        if let (Op::Select, [_, yes, no]) = (inst.op, &operands[..])
            && yes.pattern != no.pattern
        {
            return Some(Linear { depth, ..self.pick(inst, &operands) });
        }
        let mut result = match operands.iter().all(|operand| operand.pattern.is_zero()) {
            true => self.on_bases(inst, &operands, Pattern::default()),
            false => self.across_columns(inst, &operands)?,
        };
        for operand in &operands {
            result.guard = self.w.and(result.guard, operand.guard);
            result.is_fragile |= operand.is_fragile;
            result.verdicts =
                result.verdicts.map(|verdicts| verdicts.map(|each| self.w.and(each, operand.guard)));
        }
        if operands.iter().any(|operand| operand.verdicts.is_some()) {
            result.verdicts = self.joint_verdicts(inst, &operands);
        }
        if self.shape(value).is_uniform_in_rows() {
            result.zeros = result.zeros.max(self.gang.ranges.trailing_zeros(self.func, value));
        }
        Some(Linear { depth, ..result })
    }

    /// A scalar boolean that is true only if a condition comes out as `holds` in every lane.
    pub fn verdict(&mut self, condition: &Linear, holds: bool) -> Val {
        condition.verdicts.map(|verdicts| verdicts[usize::from(holds)]).unwrap_or_else(|| {
            let rows =
                self.in_every_row(&[&condition.bases], |e, row| if holds { row[0] } else { e.w.not(row[0]) });
            self.w.and(condition.guard, rows)
        })
    }

    /// One term can decide a conjunction, even if the lanes disagree on the other.
    fn joint_verdicts(&mut self, inst: &Inst, operands: &[Linear]) -> Option<[Val; 2]> {
        let joins = match inst.op {
            Op::Binary(BinaryOp::And) => ["or", "and"],
            Op::Binary(BinaryOp::Or) => ["and", "or"],
            _ => return None,
        };
        Some([false, true].map(|holds| {
            let [a, b] = [0, 1].map(|side| self.verdict(&operands[side], holds));
            self.w.binary(joins[usize::from(holds)], a, b)
        }))
    }

    /// The form of a strided value whose bases come from outside, such as a parameter.
    pub fn strided(&self, value: Value, bases: Chunks, stride: i64) -> Linear {
        let linear = Linear::exact(bases, Pattern::strided(self.columns, stride, self.func.ty(value)));
        Linear { zeros: linear.zeros.max(self.gang.ranges.trailing_zeros(self.func, value)), ..linear }
    }

    /// Applies the instruction to the bases alone.
    fn on_bases(&mut self, inst: &Inst, operands: &[Linear], pattern: Pattern) -> Linear {
        // LLVM's cheap passes miss this, and it makes constants of a work-item's place in its sub-group.
        let keeps_only_zeros = match (inst.op, operands) {
            (Op::Binary(BinaryOp::And), [a, b]) => b.known().is_some_and(|mask| mask.bit_width() <= a.zeros),
            (Op::Binary(BinaryOp::URem | BinaryOp::SRem), [a, b]) => {
                b.known().is_some_and(|divisor| divisor.is_power_of_two() && a.is_multiple_of(divisor))
            }
            _ => false,
        };
        if keeps_only_zeros {
            return Linear::exact([Val::constant(inst.ty, 0)][..].into(), pattern);
        }
        let bases: Vec<&[Val]> = operands.iter().map(|operand| &operand.bases[..]).collect();
        let linear = Linear::exact(self.map(&bases, |e, args| e.w.apply(inst.op, inst.ty, args)), pattern);
        let zeros = match (inst.op, operands) {
            (
                Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or | BinaryOp::Xor) | Op::Select,
                [.., a, b],
            ) => a.zeros.min(b.zeros),
            (Op::Binary(BinaryOp::And), [a, b]) => a.zeros.max(b.zeros),
            (Op::Binary(BinaryOp::URem), [a, b]) => a.zeros.min(b.zeros),
            (Op::Binary(BinaryOp::Mul), [a, b]) => a.zeros + b.zeros,
            (Op::Binary(BinaryOp::Shl), [a, b]) => {
                a.zeros + b.known().map_or(0, |count| count as u32 % inst.ty.bits())
            }
            (Op::Cast(Cast::Truncate | Cast::SignExtend | Cast::ZeroExtend) | Op::AtMost(_), [a]) => a.zeros,
            _ => 0,
        };
        Linear { zeros: zeros.max(linear.zeros).min(u64::BITS), ..linear }
    }

    fn across_columns(&mut self, inst: &Inst, operands: &[Linear]) -> Option<Linear> {
        let (a, b) = (&operands[0], operands.last()?);
        let columns = self.columns;
        let each = |offset: &dyn Fn(i64, i64) -> i64| {
            Pattern::new(columns, inst.ty, |column| offset(a.pattern.at(column), b.pattern.at(column)))
        };
        let pattern = match inst.op {
            Op::Binary(BinaryOp::Add) => each(&i64::wrapping_add),
            Op::Binary(BinaryOp::Sub) => each(&i64::wrapping_sub),
            Op::Binary(BinaryOp::Mul) => {
                b.known().map(|factor| each(&|a, _| a.wrapping_mul(factor as i64)))?
            }
            Op::Binary(BinaryOp::Shl) => {
                b.known().map(|count| each(&|a, _| a << (count % u64::from(inst.ty.bits()))))?
            }
            Op::Cast(Cast::Truncate) | Op::AtMost(_) => each(&|a, _| a),
            Op::Cast(cast @ (Cast::SignExtend | Cast::ZeroExtend)) => {
                let guard =
                    self.stays_in_type(inst.args[0], a, a.pattern.range(), cast == Cast::SignExtend)?;
                return Some(Linear { guard, ..self.on_bases(inst, operands, a.pattern.clone()) });
            }
            Op::Select => operands[1].pattern.clone(),
            Op::IntCompare(condition) => {
                return self.compare(condition, [inst.args[0], inst.args[1]], [a, b]);
            }
            Op::Binary(op @ (BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax)) => {
                return self.clamp(op, inst, a, b);
            }
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)) => {
                return self.bitwise(op, inst, operands);
            }
            Op::Binary(op @ (BinaryOp::LShr | BinaryOp::AShr | BinaryOp::UDiv | BinaryOp::SDiv))
            | Op::Binary(op @ (BinaryOp::URem | BinaryOp::SRem)) => return self.divide(op, inst, operands),
            _ => return None,
        };
        Some(self.on_bases(inst, operands, pattern))
    }

    /// Whether `test` holds for the bases in every row.
    fn in_every_row(&mut self, operands: &[&[Val]], test: impl FnMut(&mut Self, &[Val]) -> Val) -> Val {
        let results = self.map(operands, test);
        self.w.all(&results)
    }

    /// Whether adding any of `offsets` to the bases of `value`'s form is free of overflow.
    pub fn stays_in_type(
        &mut self,
        value: Value,
        linear: &Linear,
        offsets: Interval,
        signed: bool,
    ) -> Option<Val> {
        let ty = self.func.ty(value);
        let limits = if signed { Interval::signed(ty) } else { Interval::unsigned(ty) };
        let allowed = Interval::new(limits.low - offsets.low.min(0), limits.high - offsets.high.max(0));
        // Some lane holds the value itself, so the base is that lane's offset away from its range.
        let (range, own) = (self.range(value), linear.pattern.range());
        if offsets.is_within(Interval::new(0, (1 << linear.zeros.min(ty.bits() - 1)) - 1)) {
            return Some(Val::TRUE);
        }
        if Interval::new(range.low - own.low, range.high - own.low).is_within(allowed) {
            return Some(Val::TRUE);
        }
        let slack = (allowed.high - allowed.low >= limits.high / 2).then_some(allowed.high - allowed.low)?;
        Some(self.in_every_row(&[&linear.bases], |e, base| match allowed.low == limits.low {
            true => e.w.compare_const(if signed { "sle" } else { "ule" }, base[0], allowed.high as i64),
            false => {
                let distance = e.w.binary_const("sub", base[0], allowed.low as i64);
                e.w.compare_const("ule", distance, slack as i64)
            }
        }))
    }

    /// The bases plus the least offset, and plus the greatest.
    fn ends(&mut self, linear: &Linear) -> [Chunks; 2] {
        let Interval { low, high } = linear.pattern.range();
        [low, high].map(|offset| {
            self.map(&[&linear.bases], |e, base| e.w.binary_const("add", base[0], offset as i64))
        })
    }

    /// A comparison has the same result in every column if it does at both ends.
    fn compare(&mut self, condition: IntCondition, args: [Value; 2], forms: [&Linear; 2]) -> Option<Linear> {
        let ty = self.func.ty(args[0]);
        if matches!(condition, IntCondition::Eq | IntCondition::Ne) {
            let apart = Pattern::new(self.columns, ty, |at| {
                forms[0].pattern.at(at).wrapping_sub(forms[1].pattern.at(at))
            });
            if apart.is_zero() {
                return Some(self.compare_bases(condition, forms));
            }
            let Interval { low, high } = apart.range();
            let span = (high - low < Interval::signed(ty).high).then_some(high - low)?;
            let guard = self.in_every_row(&[&forms[0].bases, &forms[1].bases], |e, bases| {
                let gap = e.w.binary("sub", bases[1], bases[0]);
                let gap = e.w.binary_const("sub", gap, low as i64);
                e.w.compare_const("ugt", gap, span as i64)
            });
            let result = Val::constant(Type::Bool, (condition == IntCondition::Ne).into());
            return Some(Linear { guard, ..Linear::uniform(result) }.fragile());
        }
        let signed = matches!(condition, IntCondition::SLt | IntCondition::SLe);
        let [left, right] = [0, 1]
            .map(|side| self.stays_in_type(args[side], forms[side], forms[side].pattern.range(), signed));
        let mut guard = self.w.and(left?, right?);
        if forms[0].pattern == forms[1].pattern {
            return Some(Linear { guard, ..self.compare_bases(condition, forms) });
        }
        let ([left_low, left_high], [right_low, right_high]) = (self.ends(forms[0]), self.ends(forms[1]));
        let mut test = |a: &[Val], b: &[Val]| {
            self.map(&[a, b], |e, args| e.w.apply(Op::IntCompare(condition), Type::Bool, args))
        };
        let (always, ever) = (test(&left_high, &right_low), test(&left_low, &right_high));
        // A bound that is aligned never falls inside an aligned block.
        let (block, bound) = if matches!(condition, IntCondition::SLt | IntCondition::ULt) {
            (forms[0], forms[1])
        } else {
            (forms[1], forms[0])
        };
        let agree = match bound.pattern.is_zero() && block.stays_in_block(1 << bound.zeros.min(32)) {
            true => Val::TRUE,
            false => {
                self.in_every_row(&[&always, &ever], |e, results| e.w.compare("eq", results[0], results[1]))
            }
        };
        let verdicts = [(&ever, false), (&always, true)].map(|(rows, holds)| {
            self.verdict(&Linear { guard, ..Linear::exact(rows.clone(), Pattern::default()) }, holds)
        });
        guard = self.w.and(guard, agree);
        let verdicts = (!agree.is_all_ones()).then_some(verdicts);
        Some(Linear { guard, verdicts, ..Linear::exact(always, Pattern::default()) }.fragile())
    }

    /// Columns that keep their distance all compare as their bases do.
    fn compare_bases(&mut self, condition: IntCondition, [a, b]: [&Linear; 2]) -> Linear {
        let test = |e: &mut Self, args: &[Val]| e.w.apply(Op::IntCompare(condition), Type::Bool, args);
        Linear::exact(self.map(&[&a.bases, &b.bases], test), Pattern::default())
    }

    /// Supposes that a minimum or maximum gives the operand that varies, unless the bound is more likely.
    fn clamp(&mut self, op: BinaryOp, inst: &Inst, a: &Linear, b: &Linear) -> Option<Linear> {
        let (side, index, bound) = if b.pattern.is_zero() { (0, a, b) } else { (1, b, a) };
        if !bound.pattern.is_zero() {
            return None;
        }
        let signed = matches!(op, BinaryOp::SMin | BinaryOp::SMax);
        let in_type = self.stays_in_type(inst.args[side], index, index.pattern.range(), signed)?;
        let [low, high] = self.ends(index);
        let clamps = self.usually_clamps(op, inst.args[side], inst.args[1 - side]);
        let kept = if clamps { bound } else { index };
        let (small, large) = if matches!(op, BinaryOp::SMin | BinaryOp::UMin) != clamps {
            (&high, &bound.bases)
        } else {
            (&bound.bases, &low)
        };
        let is_kept = self.in_every_row(&[small, large], |e, args| {
            e.w.compare(if signed { "sle" } else { "ule" }, args[0], args[1])
        });
        Some(
            Linear {
                guard: self.w.and(in_type, is_kept),
                ..Linear::exact(kept.bases.clone(), kept.pattern.clone())
            }
            .fragile(),
        )
    }

    /// Where the arms differ in pattern, supposes that the usual one is taken, or else the one that rises.
    fn pick(&mut self, inst: &Inst, operands: &[Linear]) -> Linear {
        let [condition, yes, no] = [0, 1, 2].map(|index| &operands[index]);
        let takes_yes = self.usually_holds(inst.args[0]).unwrap_or(
            yes.pattern.range().high >= no.pattern.range().high && !yes.pattern.is_zero()
                || no.pattern.is_zero(),
        );
        let (is_taken, taken) = (self.verdict(condition, takes_yes), if takes_yes { yes } else { no });
        let guard = self.w.and(is_taken, taken.guard);
        Linear { guard, ..Linear::exact(taken.bases.clone(), taken.pattern.clone()) }.fragile()
    }

    /// Whether the bases are multiples of a power of two.
    fn is_aligned(&mut self, linear: &Linear, period: u64) -> Val {
        if linear.is_multiple_of(period) {
            return Val::TRUE;
        }
        self.in_every_row(&[&linear.bases], |e, base| {
            let rest = e.w.binary_const("and", base[0], period as i64 - 1);
            e.w.compare_const("eq", rest, 0)
        })
    }

    fn bitwise(&mut self, op: BinaryOp, inst: &Inst, operands: &[Linear]) -> Option<Linear> {
        let (a, b) = if operands[1].pattern.is_zero() {
            (&operands[0], &operands[1])
        } else {
            (&operands[1], &operands[0])
        };
        let Interval { low, high } = a.pattern.range();
        if !b.pattern.is_zero() || low < 0 || high >= 1 << 20 {
            return None;
        }
        let apply = |x: i64, y: i64| match op {
            BinaryOp::And => x & y,
            BinaryOp::Or => x | y,
            _ => x ^ y,
        };
        let period = (high as u64 + 1).next_power_of_two();
        let low_bits = b.known().map(|bits| bits % period);
        let passes = |bits: u64| if op == BinaryOp::And { bits == period - 1 } else { bits == 0 };
        if let Some(bits) = low_bits.filter(|&bits| !passes(bits)) {
            // From an aligned base the offsets are the low bits, so the operation permutes them.
            let offset = |column| apply(a.pattern.at(column), bits as i64) - apply(0, bits as i64);
            let pattern = Pattern::new(self.columns, inst.ty, offset);
            // Any base will do if no offset can carry into a low bit that the result keeps.
            let kept = if op == BinaryOp::And { bits } else { !bits % period };
            let unit = (kept + 1).next_power_of_two() as i64;
            let guard = match (0..self.columns as usize).all(|column| a.pattern.at(column) % unit == 0) {
                true => self.shares_bits(a, &Linear::uniform(Val::constant(inst.ty, period - 1))),
                false => self.is_aligned(a, period),
            };
            return Some(Linear { guard, ..self.on_bases(inst, operands, pattern) }.fragile());
        }
        // Otherwise supposes that it passes through every bit in which the columns differ.
        let passed = self.map(&[&b.bases], |e, bits| {
            let kept = if op == BinaryOp::And { bits[0] } else { e.w.not(bits[0]) };
            let above = e.w.binary_const("add", kept, 1);
            let not_above = e.w.not(above);
            e.w.and(kept, not_above)
        });
        let guard = self.shares_bits(a, &Linear::exact(passed, Pattern::default()));
        Some(Linear { guard, ..self.on_bases(inst, operands, a.pattern.clone()) }.fragile())
    }

    /// Whether a form with no negative offsets differs from its base only in the low bits given.
    fn shares_bits(&mut self, linear: &Linear, low_bits: &Linear) -> Val {
        if low_bits.known().is_some_and(|bits| linear.stays_in_block(1 << bits.trailing_ones().min(32))) {
            return Val::TRUE;
        }
        let [_, last] = self.ends(linear);
        self.in_every_row(&[&linear.bases, &last, &low_bits.bases], |e, args| {
            let differing = e.w.binary("xor", args[0], args[1]);
            e.w.compare("ule", differing, args[2])
        })
    }

    /// Quotients, remainders and right shifts.
    fn divide(&mut self, op: BinaryOp, inst: &Inst, operands: &[Linear]) -> Option<Linear> {
        let (a, b) = (&operands[0], &operands[1]);
        let Interval { low, high } = a.pattern.range();
        if !b.pattern.is_zero() || low < 0 || high >= 1 << 20 {
            return None;
        }
        let is_shift = matches!(op, BinaryOp::LShr | BinaryOp::AShr);
        let is_remainder = matches!(op, BinaryOp::URem | BinaryOp::SRem);
        let signed = matches!(op, BinaryOp::AShr | BinaryOp::SDiv | BinaryOp::SRem);
        let mut guard = self.stays_in_type(inst.args[0], a, a.pattern.range(), signed)?;
        let may_be_negative = signed && !is_shift && self.range(inst.args[0]).low - low < 0;
        if may_be_negative && b.known().is_none_or(|divisor| divisor > high as u64) {
            let has_one_quotient = self.in_every_row(&[&a.bases, &b.bases], |e, args| {
                let last = e.w.binary_const("add", args[0], high as i64);
                let [first, last] = [args[0], last]
                    .map(|end| e.w.apply(Op::Binary(BinaryOp::SDiv), inst.ty, &[end, args[1]]));
                e.w.compare("eq", first, last)
            });
            let pattern = if is_remainder { a.pattern.clone() } else { Pattern::default() };
            let guard = self.w.and(guard, has_one_quotient);
            return Some(Linear { guard, ..self.on_bases(inst, operands, pattern) }.fragile());
        }
        if may_be_negative {
            let is_natural = self.in_every_row(&[&a.bases], |e, base| e.w.compare_const("sge", base[0], 0));
            guard = self.w.and(guard, is_natural);
        }
        let divisor =
            b.known().map(|bits| if is_shift { 1 << (bits % u64::from(inst.ty.bits())) } else { bits });
        let (pattern, holds) = match divisor {
            Some(divisor) if divisor <= high as u64 => {
                let divisor = divisor.is_power_of_two().then_some(divisor as i64)?;
                let offset = |column| {
                    if is_remainder { a.pattern.at(column) % divisor } else { a.pattern.at(column) / divisor }
                };
                (Pattern::new(self.columns, inst.ty, offset), self.is_aligned(a, divisor as u64))
            }
            // Supposes that all the columns have the same quotient.
            _ if is_shift => {
                let one = Val::constant(inst.ty, 1);
                let dropped = self.map(&[&b.bases], |e, count| {
                    let unit = e.w.apply(Op::Binary(BinaryOp::Shl), inst.ty, &[one, count[0]]);
                    e.w.binary("sub", unit, one)
                });
                (Pattern::default(), self.shares_bits(a, &Linear::exact(dropped, Pattern::default())))
            }
            Some(divisor) if a.stays_in_block(divisor) && divisor < 1 << 31 => {
                (if is_remainder { a.pattern.clone() } else { Pattern::default() }, Val::TRUE)
            }
            _ => {
                let remainder = Op::Binary(if signed { BinaryOp::SRem } else { BinaryOp::URem });
                let holds = self.in_every_row(&[&a.bases, &b.bases], |e, args| {
                    let first = e.w.apply(remainder, inst.ty, args);
                    let last = e.w.binary_const("add", first, high as i64);
                    e.w.compare(if signed { "slt" } else { "ult" }, last, args[1])
                });
                (if is_remainder { a.pattern.clone() } else { Pattern::default() }, holds)
            }
        };
        Some(Linear { guard: self.w.and(guard, holds), ..self.on_bases(inst, operands, pattern) }.fragile())
    }
}
