//! Compares the addresses of two accesses.

use ferrocl_ir::{BinaryOp, Cast, Function, Op, Type, Value};

use super::{Aliasing, Classes};
use crate::edit::{accessed_type, with_constant, with_factor};

/// The bytes at `scale * extend(index + step) + constant` in a region.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub classes: Classes,
    pub base: Base,
    /// Added to an `I32` index before it is extended, so that the sum may wrap.
    step: i32,
    constant: u64,
    bytes: u32,
}

/// The part of an address that is not constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Base {
    region: Value,
    index: Option<Value>,
    extension: Option<Cast>,
    scale: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overlap {
    None,
    Exact,
    Possible,
}

impl Address {
    /// Of a load or a store. The function must be simplified, so that equal constants are one value.
    pub fn of(func: &Function, access: Value, aliasing: &Aliasing) -> Address {
        let inst = &func.values[access];
        let (region, offset) = func.pointer_parts(inst.args[0]);
        let with_constant = |value, op| with_constant(func, value, op);
        let (scaled, constant) = with_constant(offset, BinaryOp::Add).unwrap_or((offset, 0));
        let (wide, scale) = with_factor(func, scaled).unwrap_or((scaled, 1));
        let (index, extension, step) = match &func.values[wide] {
            cast if let Op::Cast(extension @ (Cast::SignExtend | Cast::ZeroExtend)) = cast.op
                && func.ty(cast.args[0]) == Type::I32 =>
            {
                let (index, step) = with_constant(cast.args[0], BinaryOp::Add).unwrap_or((cast.args[0], 0));
                (index, Some(extension), step as i32)
            }
            _ => (wide, None, 0),
        };
        let fixed = func.as_constant(offset);
        Address {
            classes: aliasing.classes(func, inst.args[0]),
            base: Base { region, index: fixed.is_none().then_some(index), extension, scale },
            step,
            constant: fixed.unwrap_or(constant),
            bytes: accessed_type(func, access).bytes(),
        }
    }

    /// Equal for accesses to the same bytes.
    pub fn key(&self) -> (Base, i32, u64, u32) {
        (self.base, self.step, self.constant, self.bytes)
    }

    pub fn overlap(&self, other: &Address) -> Overlap {
        if !self.classes.overlaps(other.classes) {
            return Overlap::None;
        }
        if self.key() == other.key() {
            return Overlap::Exact;
        }
        let steps = (i64::from(other.step) - i64::from(self.step)) as u64;
        let distance =
            steps.wrapping_mul(self.base.scale).wrapping_add(other.constant).wrapping_sub(self.constant);
        // If one index wraps and the other does not, they are a multiple of 2^32 further apart.
        let distance = if steps == 0 { distance as i64 } else { i64::from(distance as i32) };
        let is_apart = distance >= self.bytes.into() || distance <= -i64::from(other.bytes);
        if self.base == other.base && is_apart { Overlap::None } else { Overlap::Possible }
    }
}
