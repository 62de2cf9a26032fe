//! Loads whose lanes each choose between two linear addresses, as in `a[flux > 0 ? i - 1 : i]`.
//! Loading both and blending is several times faster than a gather, and legal if both are in bounds.

use ferrocl_abi::SiteKind;
use ferrocl_ir::{Type, Value};

use super::Arms;
use super::group::Group;
use crate::function::Emitter;
use crate::linear::Linear;
use crate::llvm::{Odds, Val};

/// In instructions, from the choice to the offset.
const MAX_DEPTH: u32 = 8;

impl Emitter<'_> {
    /// Adds an arm for such a load, and goes on where its checks fail.
    pub(super) fn try_both_choices(&mut self, group: &Group, arms: &mut Arms) -> Option<()> {
        let applies = group.kind == SiteKind::Load && !group.is_volatile && self.is_one_region(group.region);
        let mut undecided = Vec::new();
        if !applies || !self.collect_undecided(group.offset, MAX_DEPTH, &mut undecided) {
            return None;
        }
        let conditions: Vec<_> =
            undecided.extract_if(.., |value| self.func.ty(*value) == Type::Bool).collect();
        let [condition] = conditions[..] else { return None };
        // Ranges stand in for checks, and cover only the choices that can be made.
        if self.range(condition).low == self.range(condition).high {
            return None;
        }
        let [yes, no] = [1, 0].map(|holds| {
            self.scoped(|e| {
                e.suppose(condition, Linear::uniform(Val::constant(Type::Bool, holds)));
                for &value in &undecided {
                    let linear = e.derive_linear(value)?;
                    e.suppose(value, linear);
                }
                e.linear_addresses(group, &e.linear(group.offset)?, false)
            })
        });
        let ((yes, yes_passes), (no, no_passes)) = (yes?, no?);
        let passes = self.w.and(yes_passes, no_passes);
        let [both, neither] = self.w.fork(passes, Odds::Usually);
        self.w.at = both;
        self.arm(arms, |e| {
            let (mask, yes, no) = (e.vector(condition), e.load_group(group, &yes), e.load_group(group, &no));
            yes.iter().zip(&no).map(|(yes, no)| e.blend(&mask, yes, no)).collect()
        });
        self.w.at = neither;
        Some(())
    }

    /// Lists, operands first, the conditions and the arithmetic that keep a value from being linear.
    /// Returns whether nothing else does.
    fn collect_undecided(&self, value: Value, depth: u32, found: &mut Vec<Value>) -> bool {
        let inst = &self.func.values[value];
        if self.linear(value).is_some() || found.contains(&value) {
            return true;
        }
        let is_arithmetic = inst.op.is_pure() && inst.ty.is_int() && depth > 0;
        let is_understood = inst.ty == Type::Bool
            || is_arithmetic && inst.args.iter().all(|&arg| self.collect_undecided(arg, depth - 1, found));
        found.push(value);
        is_understood
    }
}
