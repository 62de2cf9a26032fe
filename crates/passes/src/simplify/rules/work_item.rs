//! Identities among a work-item's ids.

use ferrocl_ir::BinaryOp::{Mul, Shl, Sub};
use ferrocl_ir::{Cast, Op, Query, Type, Value};

use crate::simplify::folder::Folder;

impl Folder<'_> {
    /// Matches a query, or its low bits.
    fn as_query(&self, value: Value) -> Option<(Query, u8)> {
        match self.op(self.as_unary(value, Op::Cast(Cast::Truncate)).unwrap_or(value)) {
            Op::WorkItem(query, dimension) => Some((query, dimension)),
            _ => None,
        }
    }

    /// Matches `group id * group size` and `local id`, as CUDA code always adds them. A kernel that needs
    /// no other id can then be run without regard to its groups.
    pub(super) fn global_id(&mut self, start: Value, local: Value) -> Option<Value> {
        let (Query::LocalId, dimension) = self.as_query(local)? else { return None };
        let is = |value, query| self.as_query(value) == Some((query, dimension));
        let side =
            self.known.bounds(Query::EnqueuedLocalSize, dimension).filter(|(least, most)| least == most);
        let is_side = |value| {
            is(value, Query::EnqueuedLocalSize)
                || is(value, Query::LocalSize) && self.known.has_uniform_groups()
                || side.is_some_and(|(side, _)| self.bits(value) == Some(side))
        };
        let is_start = match (self.as_binary(start, Mul), self.with_constant(start, Shl)) {
            (Some((a, b)), _) => {
                [(a, b), (b, a)].into_iter().any(|(a, b)| is(a, Query::GroupId) && is_side(b))
            }
            (_, Some((a, count))) => {
                is(a, Query::GroupId) && side.is_some_and(|(side, _)| side == 1 << count)
            }
            _ => false,
        };
        is_start.then(|| {
            let whole = self.position(dimension);
            self.resize(Cast::ZeroExtend, self.ty(local), whole)
        })
    }

    /// Where a group is one work-item across, its id is no more shared than the work-item's own.
    pub(super) fn group_id(&mut self, dimension: u8) -> Option<Value> {
        (self.known.bounds(Query::EnqueuedLocalSize, dimension)? == (1, 1)).then(|| self.position(dimension))
    }

    /// The distance from the launch's first work-item.
    fn position(&mut self, dimension: u8) -> Value {
        let [id, offset] = [Query::GlobalId, Query::GlobalOffset]
            .map(|q| self.make(Op::WorkItem(q, dimension), Type::I64, &[]));
        self.binary(Sub, id, offset)
    }
}
