//! Does arithmetic on bytes and shorts in 16 bits wherever ranges show that C's 32 are not needed.
//!
//! A vector register then holds twice as many work-items. A value's *half* is its low 16 bits, made from the
//! halves of its operands. It stands in for the value if that always fits, and is otherwise dead code.

use std::cell::LazyCell;

use ferrocl_ir::BinaryOp::{
    self, AShr, Add, And, LShr, Mul, Or, SDiv, SMax, SMin, SRem, Shl, Sub, UDiv, UMax, UMin, URem, Xor,
};
use ferrocl_ir::analysis::Loop;
use ferrocl_ir::{
    Block, Builder, Cast, Function, Inst, IntCondition, Op, Operands, SecondaryMap, Span, Type, Value,
};

use crate::edit::{EdgeRef, Renames, edge, edge_mut, incoming_edges, new_inst};
use crate::loops::{Nest, closed, most_rounds};
use crate::{Range, simplify};

#[derive(Default)]
struct Halver {
    ranges: SecondaryMap<Value, Option<Range>>,
    halves: SecondaryMap<Value, Option<Value>>,
    sums: SecondaryMap<Value, Option<Sum>>,
}

/// A wide value plus terms that add up in 16 bits, as a running total is.
#[derive(Clone, Copy)]
struct Sum {
    wide: Value,
    half: Value,
    range: Range,
}

pub fn compute_in_halves(func: &mut Function) {
    let (nest, mut halver, mut renames) = (closed(func), Halver::default(), Renames::default());
    let incoming = incoming_edges(func, &nest.cfg);
    for &block in nest.cfg.order() {
        let insts = std::mem::take(&mut func.blocks[block].insts);
        for index in (0..func.blocks[block].params.len()).filter(|_| nest.loops.headed_by(block).is_none()) {
            halver.join(func, block, index, incoming.get(block));
        }
        for value in insts {
            func.blocks[block].insts.push(value);
            if let Some(equal) = halver.visit(&mut Builder::at(func, block), value) {
                renames.insert(value, equal);
            }
        }
    }
    for this in nest.loops.inner_first().filter(|&this| nest.loops.is_innermost(this)) {
        halver.carry_sums(func, &nest, this);
    }
    renames.apply(func);
    simplify(func);
}

/// The cast that restores any value in the range from its half.
fn extension(range: Range) -> Option<Cast> {
    let signed = range.fits_signed(Type::I16).then_some(Cast::SignExtend);
    range.fits_unsigned(Type::I16).then_some(Cast::ZeroExtend).or(signed)
}

impl Halver {
    /// Gives a value that may replace this one.
    fn visit(&mut self, b: &mut Builder, value: Value) -> Option<Value> {
        let inst = b.func.values[value].clone();
        let from = b.func.ty(*inst.args.first()?);
        let ranges: Vec<Range> = inst.args.iter().map(|&arg| self.range(b.func, arg)).collect();
        let mut range = Range::of(inst.op, inst.ty, from, &ranges);
        if is_magnitude(b.func, &inst) && are_signed(&ranges) {
            range = Range::between(inst.ty, 0, range.most);
        }
        self.ranges[value] = Some(range);

        let half = match (inst.op, inst.ty) {
            (Op::IntCompare(condition), _) => {
                let (condition, halves) =
                    (half_condition(condition, &ranges)?, self.halves(b.func, &inst.args)?);
                return Some(b.compare(condition, halves[0], halves[1]));
            }
            (Op::Cast(Cast::Truncate), Type::I16) => return self.halves[inst.args[0]],
            (Op::Cast(Cast::Truncate), Type::I8) => {
                return self.halves[inst.args[0]].map(|half| b.cast(Cast::Truncate, Type::I8, half));
            }
            (Op::Cast(cast @ (Cast::SignExtend | Cast::ZeroExtend)), Type::I32) => {
                let narrow = inst.args[0];
                self.halves[value] =
                    Some(if from == Type::I16 { narrow } else { b.cast(cast, Type::I16, narrow) });
                return None;
            }
            (Op::Select, Type::I32) => self
                .halves(b.func, &inst.args[1..])
                .map(|halves| b.select(inst.args[0], halves[0], halves[1])),
            (Op::Binary(op), Type::I32) => half_operation(op, &ranges).and_then(|op| {
                self.halves(b.func, &inst.args).map(|halves| b.binary(op, halves[0], halves[1]))
            }),
            _ => None,
        };
        self.halves[value] = half;
        match half.zip(extension(range)) {
            Some((half, cast)) => Some(b.cast(cast, Type::I32, half)),
            None if inst.op == Op::Binary(Add) => self.regroup(b, value),
            None => None,
        }
    }

    /// Passes a parameter's half, where paths meet that each have one.
    fn join(&mut self, func: &mut Function, block: Block, index: usize, ways: &[EdgeRef]) -> Option<()> {
        let args: Vec<Value> = ways.iter().map(|&way| edge(func, way).args[index]).collect();
        let range = args.iter().map(|&arg| self.range(func, arg)).reduce(Range::union)?;
        let (cast, halves) = (extension(range)?, self.halves(func, &args)?);
        ways.iter().zip(halves).for_each(|(&way, half)| edge_mut(func, way).args[index] = half);
        let (param, half) = replace_param(func, block, index);
        define_first(func, block, param, Op::Cast(cast), &[half]);
        (self.ranges[param], self.halves[param]) = (Some(range), Some(half));
        Some(())
    }

    /// Keeps what a loop adds to a total in 16 bits, if it has too few rounds to overflow them.
    fn carry_sums(&self, func: &mut Function, nest: &Nest, this: Loop) {
        let (header, [entry, back]) = (nest.loops.header(this), nest.ways_in(func, this));
        let rounds = LazyCell::new(|| most_rounds(func, nest, this));
        let params = func.blocks[header].params.iter().zip(&edge(func, back).args).enumerate();
        let carried = params.filter_map(|(index, (&param, &next))| {
            let Sum { half, range, .. } = self.sums[next].filter(|sum| sum.wide == param)?;
            let rounds = Range::between(Type::I32, 0, (*rounds)? as u64);
            Some((
                index,
                half,
                extension(Range::of(Op::Binary(Mul), Type::I32, Type::I32, &[range, rounds]))?,
            ))
        });
        for (index, added, cast) in carried.collect::<Vec<_>>() {
            let zero = func.constant(Type::I16, 0);
            let start = std::mem::replace(&mut edge_mut(func, entry).args[index], zero);
            let (total, half) = replace_param(func, header, index);
            edge_mut(func, back).args[index] = Builder::at(func, back.0).binary(Add, half, added);
            let so_far = new_inst(func, Op::Cast(cast), Type::I32, &[half], Span::NONE);
            define_first(func, header, total, Op::Binary(Add), &[start, so_far]);
            func.blocks[header].insts.insert(0, so_far);
        }
    }

    fn range(&self, func: &Function, value: Value) -> Range {
        let constant = func.as_constant(value).map(|bits| Range::exactly(func.ty(value), bits));
        constant.or(self.ranges[value]).unwrap_or(Range::full(func.ty(value)))
    }

    /// Nothing if all are constants: a choice between those is as likely to be an index.
    fn halves(&self, func: &mut Function, values: &[Value]) -> Option<Operands> {
        values.iter().find(|&&value| self.halves[value].is_some())?;
        let half = |&value: &Value| {
            self.halves[value].or_else(|| Some(func.constant(Type::I16, func.as_constant(value)? & 0xffff)))
        };
        values.iter().map(half).collect()
    }

    /// Adds a small term to the other small terms of its sum, and extends them all at once.
    fn regroup(&mut self, b: &mut Builder, value: Value) -> Option<Value> {
        let &[x, y] = &b.func.values[value].args[..] else { return None };
        let (rest, half, range) = [(x, y), (y, x)].into_iter().find_map(|(rest, term)| {
            Some((rest, self.halves[term]?, self.ranges[term].filter(|&range| extension(range).is_some())?))
        })?;
        self.sums[value] = Some(Sum { wide: rest, half, range });

        let earlier = self.sums[rest]?;
        let range = Range::of(Op::Binary(Add), Type::I32, Type::I32, &[earlier.range, range]);
        let (cast, half) = (extension(range)?, b.binary(Add, earlier.half, half));
        self.sums[value] = Some(Sum { wide: earlier.wide, half, range });
        let terms = b.cast(cast, Type::I32, half);
        Some(b.binary(Add, earlier.wide, terms))
    }
}

/// Gives the old parameter, which the caller must define, and the `I16` that has taken its place.
fn replace_param(func: &mut Function, block: Block, index: usize) -> (Value, Value) {
    let half = func.add_param(block, Type::I16);
    (func.blocks[block].params.swap_remove(index), half)
}

fn define_first(func: &mut Function, block: Block, value: Value, op: Op, args: &[Value]) {
    (func.values[value].op, func.values[value].args) = (op, args.into());
    func.blocks[block].insts.insert(0, value);
}

/// Whether this is the greater of an `I32` and its negation.
fn is_magnitude(func: &Function, inst: &Inst) -> bool {
    let negates = |a: usize, b: usize| {
        let negation = &func.values[inst.args[a]];
        negation.op == Op::Binary(Sub)
            && func.as_constant(negation.args[0]) == Some(0)
            && negation.args[1] == inst.args[b]
    };
    (inst.op, inst.ty) == (Op::Binary(SMax), Type::I32) && (negates(0, 1) || negates(1, 0))
}

fn are_unsigned(ranges: &[Range]) -> bool {
    ranges.iter().all(|range| range.fits_unsigned(Type::I16))
}

fn are_signed(ranges: &[Range]) -> bool {
    ranges.iter().all(|range| range.fits_signed(Type::I16))
}

/// What gives the result's half from those of the operands.
fn half_operation(op: BinaryOp, ranges: &[Range]) -> Option<BinaryOp> {
    let constant = ranges[1].constant(Type::I32);
    let (signed, unsigned) = match op {
        Add | Sub | Mul | And | Or | Xor => return Some(op),
        Shl | LShr | AShr if constant? >= 16 => return None,
        Shl => return Some(op),
        // Only a constant's inverse is quick to multiply by.
        SDiv | UDiv | SRem | URem if constant.is_none() || !ranges[1].is_natural() => return None,
        AShr | LShr => (AShr, LShr),
        SDiv | UDiv => (SDiv, UDiv),
        SRem | URem => (SRem, URem),
        UMin | UMax if are_signed(ranges) => return Some(op),
        SMin | UMin => (SMin, UMin),
        SMax | UMax => (SMax, UMax),
        _ => return None,
    };
    are_unsigned(ranges).then_some(unsigned).or((op == signed && are_signed(ranges)).then_some(signed))
}

/// Sign extension keeps the order of both signed and unsigned numbers.
fn half_condition(condition: IntCondition, ranges: &[Range]) -> Option<IntCondition> {
    let unsigned = match condition {
        IntCondition::SLt => IntCondition::ULt,
        IntCondition::SLe => IntCondition::ULe,
        other => other,
    };
    are_signed(ranges).then_some(condition).or(are_unsigned(ranges).then_some(unsigned))
}
