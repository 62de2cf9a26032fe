//! The forms in which a value is held, and the conversions between them.
//!
//! A strided value is one scalar for each row, and a varying one is a list of chunks. A value that has
//! a [`Linear`] form gets its chunks only where they are asked for, which is often only on a rare path.

use ferrocl_ir::{BinaryOp, Cast, Op, SecondaryMap, Type, Value};
use ferrocl_vectorize::{Interval, Shape};
use rustc_hash::FxHashMap;

use crate::function::{Active, Chunks, Emitter};
use crate::linear::Linear;
use crate::llvm::{Ty, Val};
use crate::packs::Members;

#[derive(Clone, Copy)]
enum Form {
    Whole,
    /// The low half of an `I64`.
    Narrow,
    /// What a division shares with the remainder of the same operands.
    Quotient,
}

/// The chunks that have been written at points that dominate the present one.
#[derive(Default)]
pub struct Memo {
    chunks: SecondaryMap<Value, [Option<Chunks>; 3]>,
    /// By operands and signedness, the value under which their quotient is kept.
    divisions: FxHashMap<(Value, Value, bool), Value>,
    log: Vec<(Value, Form)>,
    packs: FxHashMap<Members, Chunks>,
    pack_log: Vec<Members>,
    /// Values that were given a form after their definition, each with the one that it had.
    supposed: Vec<(Value, Option<Linear>)>,
}

impl Memo {
    fn remember(&mut self, value: Value, form: Form, chunks: Chunks) -> Chunks {
        self.log.push((value, form));
        self.chunks[value][form as usize].insert(chunks).clone()
    }

    pub fn remember_pack(&mut self, members: Members, chunks: Chunks) {
        self.pack_log.push(members.clone());
        self.packs.insert(members, chunks);
    }

    pub fn pack(&self, members: &[Value]) -> Option<Chunks> {
        self.packs.get(members).cloned()
    }
}

impl Emitter<'_> {
    /// Runs code that will not dominate what follows it.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, suppositions) = (self.memo.log.len(), self.memo.supposed.len());
        let packs = self.memo.pack_log.len();
        let result = write(self);
        self.memo.pack_log.drain(packs..).for_each(|members| _ = self.memo.packs.remove(&members));
        for (value, earlier) in self.memo.supposed.drain(suppositions..).rev() {
            self.linears[value] = earlier;
        }
        for (value, form) in self.memo.log.drain(mark..) {
            self.memo.chunks[value][form as usize] = None;
        }
        result
    }

    /// Gives a value a linear form for the rest of the scope.
    pub fn suppose(&mut self, value: Value, linear: Linear) {
        self.memo.supposed.push((value, self.linears[value].replace(linear)));
    }

    pub fn chunks_per_row(&self) -> usize {
        (self.columns / self.width) as usize
    }

    /// The registers that hold a value of this shape.
    pub fn types(&self, shape: Shape, ty: Type) -> std::iter::RepeatN<Ty> {
        match shape {
            Shape::Strided { by_row, .. } => {
                std::iter::repeat_n(ty.into(), if by_row { self.rows as usize } else { 1 })
            }
            Shape::Varying => {
                std::iter::repeat_n(self.w.ty(ty, self.width), (self.lanes() / self.width) as usize)
            }
        }
    }

    /// A value in the registers of a shape that is at least as general as its own.
    pub fn parts(&mut self, value: Value, shape: Shape) -> Chunks {
        if shape == Shape::Varying {
            return self.vector(value);
        }
        let linear = self.linear(value).expect("strided values are linear");
        (0..self.types(shape, Type::I32).len()).map(|row| linear.base(row)).collect()
    }

    /// Defines a value from the registers of its shape.
    pub fn bind(&mut self, value: Value, parts: &[Val]) {
        self.linears[value] = match self.shape(value) {
            Shape::Strided { stride, .. } => Some(self.strided(value, parts.into(), stride)),
            Shape::Varying => {
                self.memo.remember(value, Form::Whole, parts.into());
                None
            }
        };
    }

    pub fn linear(&self, value: Value) -> Option<Linear> {
        match self.func.as_constant(value) {
            Some(bits) => Some(Linear::uniform(Val::constant(self.func.ty(value), bits))),
            None => self.linears[value].clone(),
        }
    }

    /// The value must be uniform.
    pub fn scalar(&mut self, value: Value) -> Val {
        self.parts(value, Shape::UNIFORM)[0]
    }

    pub fn range(&self, value: Value) -> Interval {
        self.gang.ranges.of(self.func, value)
    }

    /// Whether an integer is the sign extension of its low 32 bits.
    pub fn is_narrow(&self, value: Value) -> bool {
        self.range(value).is_within(Interval::signed(Type::I32))
    }

    pub fn active_mask(&mut self) -> Chunks {
        self.mask_of(&self.active.clone())
    }

    pub fn mask_of(&mut self, lanes: &Active) -> Chunks {
        match lanes {
            Active::All => self.broadcast(Val::TRUE),
            Active::Some(mask) => mask.clone(),
        }
    }

    /// Whether a mask holds in every active lane.
    pub fn all_active(&mut self, holds: &[Val]) -> Val {
        let Active::Some(mask) = self.active.clone() else { return self.w.all(holds) };
        let holds = self.map(&[holds, &mask], |e, args| {
            let is_idle = e.w.not(args[1]);
            e.w.binary("or", args[0], is_idle)
        });
        self.w.all(&holds)
    }

    pub fn zero_if_inactive(&mut self, chunks: Chunks) -> Chunks {
        let Active::Some(mask) = self.active.clone() else { return chunks };
        let zero = self.w.constant(chunks[0].ty, 0);
        self.blend(&mask, &chunks, &[zero])
    }

    pub fn broadcast(&mut self, scalar: Val) -> Chunks {
        let chunk = self.w.splat(scalar, self.width);
        smallvec::from_elem(chunk, (self.lanes() / self.width) as usize)
    }

    /// Applies `write` to the operands' parts, position by position. An operand with fewer parts starts
    /// again, and equal operands share their result, which is how rows share work.
    pub fn map(&mut self, operands: &[&[Val]], mut write: impl FnMut(&mut Self, &[Val]) -> Val) -> Chunks {
        let at = |index: usize| operands.iter().map(move |parts| parts[index % parts.len()]);
        let mut results = Chunks::new();
        for index in 0..operands.iter().map(|parts| parts.len()).max().unwrap_or(1) {
            let earlier = (0..index).find(|&earlier| at(earlier).eq(at(index)));
            results.push(
                earlier
                    .map_or_else(|| write(self, &at(index).collect::<Chunks>()), |earlier| results[earlier]),
            );
        }
        results
    }

    /// `new` in the active lanes, and `old` in the others.
    pub fn blend(&mut self, mask: &[Val], new: &[Val], old: &[Val]) -> Chunks {
        self.map(&[mask, new, old], |e, args| e.w.select(args[0], args[1], args[2]))
    }

    /// Writes a pure instruction.
    pub fn compute(&mut self, value: Value) {
        self.linears[value] = self.derive_linear(value);
        if self.linears[value].is_none() && self.packs.owner(value).is_none() {
            self.vector(value);
        }
        self.compute_packs(value);
    }

    pub fn vector(&mut self, value: Value) -> Chunks {
        if let Some(known) = &self.memo.chunks[value][Form::Whole as usize] {
            return known.clone();
        }
        let chunks = match self.linear(value) {
            Some(linear) if linear.guard.is_all_ones() => self.spread(&linear, self.func.ty(value)),
            _ => self.unpack(value).unwrap_or_else(|| self.widen(value)),
        };
        self.memo.remember(value, Form::Whole, chunks)
    }

    /// The lanes of a linear form, cut down to `ty`.
    pub fn spread(&mut self, linear: &Linear, ty: Type) -> Chunks {
        let splats = self.map(&[&linear.bases], |e, base| {
            let base = if base[0].ty.scalar == ty { base[0] } else { e.w.resize(base[0], ty, true) };
            e.w.splat(base, e.width)
        });
        let per_row = self.chunks_per_row();
        let starts: Chunks =
            (0..self.rows as usize * per_row).map(|i| splats[i / per_row % splats.len()]).collect();
        let Some(offsets) = linear.pattern.offsets() else { return starts };
        let constant = |offsets: &[i64]| self.w.constants(ty, offsets.iter().map(|&offset| offset as u64));
        let offsets: Chunks = offsets.chunks(self.width as usize).map(constant).collect();
        self.map(&[&starts, &offsets], |e, args| e.w.binary("add", args[0], args[1]))
    }

    fn widen(&mut self, value: Value) -> Chunks {
        let inst = &self.func.values[value];
        let from = self.func.ty(inst.args[0]);
        let is_natural = |e: &Self| inst.args.iter().all(|&arg| e.range(arg).low >= 0);
        // 64-bit lanes take twice the registers, and many operations on them are missing or slow.
        let is_narrow = from == Type::I64 && inst.args.iter().all(|&arg| self.is_narrow(arg));
        let (op, narrows) = match inst.op {
            Op::Cast(Cast::Truncate) => (inst.op, from == Type::I64),
            Op::Cast(Cast::UnsignedToFloat) if is_natural(self) => (Op::Cast(Cast::SignedToFloat), is_narrow),
            Op::Cast(Cast::SignedToFloat) => (inst.op, is_narrow),
            Op::IntCompare(_) => {
                (inst.op, is_narrow && inst.args.iter().all(|&arg| self.starts_narrow(arg, 4)))
            }
            Op::Binary(BinaryOp::Mul | BinaryOp::UDiv | BinaryOp::URem | BinaryOp::SDiv | BinaryOp::SRem)
            | Op::Binary(BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax)
                if is_narrow && is_natural(self) && self.is_narrow(value) =>
            {
                let low = self.narrow(value);
                return self.map(&[&low], |e, low| e.w.resize(low[0], Type::I64, true));
            }
            Op::Binary(op @ (BinaryOp::UDiv | BinaryOp::URem | BinaryOp::SDiv | BinaryOp::SRem))
                if from == Type::I64 && self.width > 1 && self.func.as_constant(inst.args[1]).is_none() =>
            {
                return self.long_division(value, op);
            }
            _ => (inst.op, false),
        };
        let operands: Vec<Chunks> =
            inst.args.iter().map(|&arg| if narrows { self.narrow(arg) } else { self.vector(arg) }).collect();
        self.apply(op, inst.ty, from, &operands)
    }

    /// This has a branch, so it is written once for all chunks, and LLVM cannot see that it is repeated.
    fn long_division(&mut self, value: Value, op: BinaryOp) -> Chunks {
        let args = &self.func.values[value].args;
        let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
        let [a, b] = [args[0], args[1]].map(|operand| self.vector(operand));
        let first = *self.memo.divisions.entry((args[0], args[1], signed)).or_insert(value);
        let quotient = self.memo.chunks[first][Form::Quotient as usize].clone().unwrap_or_else(|| {
            let reciprocals = if self.shape(args[1]) == Shape::UNIFORM {
                let divisor = self.scalar(args[1]);
                let reciprocal = self.w.long_reciprocal(divisor, signed);
                self.broadcast(reciprocal)
            } else {
                self.map(&[&b], |e, divisor| e.w.long_reciprocal(divisor[0], signed))
            };
            let quotient = self.w.divide_long([&a, &b, &reciprocals], signed);
            self.memo.remember(first, Form::Quotient, quotient.into())
        });
        match op {
            BinaryOp::SDiv | BinaryOp::UDiv => quotient,
            _ => self.map(&[&a, &b, &quotient], |e, args| e.w.remainder(args[0], args[1], args[2])),
        }
    }

    pub fn apply(&mut self, op: Op, ty: Type, from: Type, operands: &[Chunks]) -> Chunks {
        let operands: Vec<&[Val]> = operands.iter().map(|chunks| &chunks[..]).collect();
        self.map(&operands, |e, args| match op {
            Op::Cast(_) if from == Type::Bool => {
                let booleans = e.w.booleans(args[0]);
                e.w.apply(op, ty, &[booleans])
            }
            _ => e.w.apply(op, ty, args),
        })
    }

    /// Whether an `I64` is made of indices and narrower values, and so need never be held in wide lanes.
    fn starts_narrow(&self, value: Value, depth: u32) -> bool {
        let inst = &self.func.values[value];
        match inst.op {
            _ if depth == 0 || self.linear(value).is_some() => true,
            Op::Binary(_) => inst.args.iter().all(|&arg| self.starts_narrow(arg, depth - 1)),
            op => matches!(op, Op::Cast(Cast::SignExtend | Cast::ZeroExtend)),
        }
    }

    /// The low 32 bits of an `I64`, computed in 32-bit lanes as far back as that is possible.
    pub fn narrow(&mut self, value: Value) -> Chunks {
        self.narrow_within(value, 12)
    }

    fn narrow_within(&mut self, value: Value, depth: u32) -> Chunks {
        if let Some(known) = &self.memo.chunks[value][Form::Narrow as usize] {
            return known.clone();
        }
        let inst = &self.func.values[value];
        let is_small = |arg: Value| self.is_narrow(arg) && self.range(arg).low >= 0;
        let commutes = depth > 0
            && !self.wide.contains(value)
            && match inst.op {
                Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) => true,
                Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => {
                    inst.args.iter().all(|&arg| is_small(arg) || self.linears[arg].is_some())
                }
                Op::Binary(BinaryOp::Shl) => self.range(inst.args[1]).is_within(Interval::new(0, 31)),
                Op::Binary(BinaryOp::LShr | BinaryOp::AShr) => {
                    is_small(inst.args[0]) && self.range(inst.args[1]).is_within(Interval::new(0, 31))
                }
                Op::Binary(BinaryOp::SMulHigh | BinaryOp::UMulHigh | BinaryOp::RotateLeft) => false,
                Op::Binary(_) => inst.args.iter().all(|&arg| is_small(arg)),
                _ => false,
            };
        let chunks = match (self.linear(value), inst.op) {
            (Some(linear), _) if linear.guard.is_all_ones() => self.spread(&linear, Type::I32),
            (_, Op::Cast(Cast::SignExtend | Cast::ZeroExtend)) => {
                let operand = self.vector(inst.args[0]);
                self.apply(inst.op, Type::I32, self.func.ty(inst.args[0]), &[operand])
            }
            _ if commutes => {
                let operands: Vec<Chunks> =
                    inst.args.iter().map(|&arg| self.narrow_within(arg, depth - 1)).collect();
                self.apply(inst.op, Type::I32, Type::I32, &operands)
            }
            _ => {
                let whole = self.vector(value);
                self.map(&[&whole], |e, whole| e.w.resize(whole[0], Type::I32, true))
            }
        };
        self.memo.remember(value, Form::Narrow, chunks)
    }

    pub fn lane(&mut self, value: Value, axis: u8) {
        let count = if axis == 0 { 1 } else { self.rows };
        self.bind(value, &(0..count).map(|row| Val::i64(row.into())).collect::<Chunks>());
    }
}
