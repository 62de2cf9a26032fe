//! `as_type` and `convert_type`.

use ferrocl_ir::{BinaryOp, Cast, Op, Operands, Type, UnaryOp, Value};

use crate::Range;
use crate::diagnostic::{Result, bail};
use crate::lower::{Lowerer, Operand};
use crate::types::{self, Scalar, Ty};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::lower) enum Rounding {
    Nearest,
    Zero,
    Up,
    Down,
}

impl Rounding {
    /// Takes a suffix such as `_rtz` off a name.
    pub fn split(name: &str) -> (&str, Option<Rounding>) {
        let suffixes = [
            ("_rte", Rounding::Nearest),
            ("_rtz", Rounding::Zero),
            ("_rtp", Rounding::Up),
            ("_rtn", Rounding::Down),
        ];
        let found = suffixes
            .into_iter()
            .find_map(|(suffix, rounding)| Some((name.strip_suffix(suffix)?, Some(rounding))));
        found.unwrap_or((name, None))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::lower) struct Conversion {
    to: Scalar,
    width: u8,
    saturates: bool,
    rounding: Option<Rounding>,
}

impl Conversion {
    /// Reads a name such as `int4_sat_rte`.
    pub fn named(name: &str) -> Option<Conversion> {
        let (name, rounding) = Rounding::split(name);
        let unsaturated = name.strip_suffix("_sat");
        let ty = types::predefined(unsaturated.unwrap_or(name))?;
        let to = ty.element().filter(|to| to.is_integer() || unsaturated.is_none())?;
        Some(Conversion { to, width: ty.width(), saturates: unsaturated.is_some(), rounding })
    }
}

impl Lowerer<'_> {
    pub(super) fn reinterpret(&mut self, operand: &Operand, to: Ty) -> Result<Option<Operand>> {
        let range = operand.range;
        let operand = match operand.ty {
            Ty::Pointer(_) => self.cast(operand.clone(), Ty::SIZE)?,
            Ty::Scalar(Scalar::Bool) => return Ok(None),
            Ty::Scalar(_) | Ty::Vector(..) => operand.clone(),
            _ => return Ok(None),
        };
        let (size, wanted) = (self.stride(operand.ty, range)?, self.stride(to, range)?);
        if size != wanted {
            bail!(
                range,
                "`{}` has {size} bytes, but `{}` has {wanted}",
                self.types.name(operand.ty),
                self.types.name(to)
            );
        }
        let parts = (0..to.width())
            .map(|lane| self.bits_at(&operand.parts, u32::from(lane) * to.ir().bits(), to.ir()));
        Ok(Some(Operand::new(to, parts.collect(), range)))
    }

    /// The `ty` that starts at a bit of the values laid end to end. Beyond them are zeros.
    fn bits_at(&mut self, parts: &[Value], start: u32, ty: Type) -> Value {
        let integer = |ty: Type| Type::int_of_bytes(ty.bytes()).expect("every scalar has an integer's size");
        let code = &mut self.code;
        let source = code.func.ty(parts[0]);
        let (first, skipped) = ((start / source.bits()) as usize, start % source.bits());
        if source == ty && first < parts.len() {
            return parts[first];
        }
        let mut whole = None;
        for (shift, &part) in (0..ty.bits()).step_by(source.bits() as usize).zip(parts.iter().skip(first)) {
            let mut piece = code.reinterpret(part, integer(source));
            if skipped > 0 {
                piece = code.binary_const(BinaryOp::LShr, piece, skipped.into());
            }
            piece = code.resize(piece, integer(ty), false);
            whole = Some(whole.map_or(piece, |low| {
                let high = code.binary_const(BinaryOp::Shl, piece, shift.into());
                code.binary(BinaryOp::Or, low, high)
            }));
        }
        let whole = whole.unwrap_or_else(|| code.constant(ty, 0));
        code.reinterpret(whole, ty)
    }

    pub(super) fn explicit_conversion(
        &mut self,
        operand: &Operand,
        conversion: Conversion,
    ) -> Result<Option<Operand>> {
        let Conversion { to, width, saturates, rounding } = conversion;
        let Some(from) = operand.ty.element().filter(|_| [1, width].contains(&operand.ty.width())) else {
            return Ok(None);
        };
        let mut parts = Operands::new();
        for &value in &operand.parts {
            parts.push(match (from.is_float(), to.is_float()) {
                (_, true) => self.round_to_float(
                    value,
                    from,
                    to,
                    rounding.unwrap_or(Rounding::Nearest),
                    operand.range,
                )?,
                (true, false) => self.round_to_integer(value, from, conversion, operand.range)?,
                (false, false) if saturates => self.saturate(value, from, to),
                (false, false) => self.convert_scalar(value, from, to, operand.range)?,
            });
        }
        parts.resize(width.into(), parts[0]);
        Ok(Some(Operand::new(Ty::of_width(to, width), parts, operand.range)))
    }

    fn saturate(&mut self, mut value: Value, from: Scalar, to: Scalar) -> Value {
        let is_signed = from.is_signed_integer();
        if from.least() < to.least() {
            value = self.code.binary_const(BinaryOp::SMax, value, to.least() as u64);
        }
        if from.greatest() > to.greatest() {
            value = self.code.binary_const(
                if is_signed { BinaryOp::SMin } else { BinaryOp::UMin },
                value,
                to.greatest() as u64,
            );
        }
        self.code.resize(value, to.ir(), is_signed)
    }

    fn round_to_integer(
        &mut self,
        value: Value,
        from: Scalar,
        conversion: Conversion,
        range: Range,
    ) -> Result<Value> {
        let (float, to) = (from.max(Scalar::Float), conversion.to);
        let mut value = self.convert_scalar(value, from, float, range)?;
        let op = match conversion.rounding {
            None | Some(Rounding::Zero) => None,
            Some(Rounding::Nearest) => Some(UnaryOp::Rint),
            Some(Rounding::Up) => Some(UnaryOp::Ceil),
            Some(Rounding::Down) => Some(UnaryOp::Floor),
        };
        if let Some(op) = op {
            value = self.code.push(Op::Unary(op), float.ir(), &[value]);
        }
        if !conversion.saturates {
            return self.convert_scalar(value, float, to, range);
        }
        // The IR's conversion saturates by itself, so the checker has nothing to note.
        let cast = if to.is_signed_integer() { Cast::FloatToSigned } else { Cast::FloatToUnsigned };
        Ok(self.code.cast(cast, to.ir(), value))
    }

    pub(super) fn round_to_float(
        &mut self,
        value: Value,
        from: Scalar,
        to: Scalar,
        rounding: Rounding,
        range: Range,
    ) -> Result<Value> {
        let is_exact = if from.is_float() { from <= to } else { from.bytes() < to.bytes() };
        let helpers = match to {
            Scalar::Half => ["__convert_half_rtz", "__convert_half_rtp", "__convert_half_rtn"],
            Scalar::Float => ["__convert_float_rtz", "__convert_float_rtp", "__convert_float_rtn"],
            _ => ["__convert_double_rtz", "__convert_double_rtp", "__convert_double_rtn"],
        };
        let helper = match rounding {
            Rounding::Zero if !is_exact => helpers[0],
            Rounding::Up if !is_exact => helpers[1],
            Rounding::Down if !is_exact => helpers[2],
            _ => return self.convert_scalar(value, from, to, range),
        };
        // An integer that a `float` cannot hold exactly is far beyond the greatest `half`.
        let passed = if to == Scalar::Half { from.max(Scalar::Float) } else { from };
        let value = self.convert_scalar(value, from, passed, range)?;
        self.call_helper(helper, value, passed, range)
    }
}
