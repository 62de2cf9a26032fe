//! Hands accesses that failed their checks to the engine. Every group has this code and almost none
//! runs it, so it is written to be short.

use std::mem::offset_of;

use ferrocl_abi::{Frame, GangAccess, IndexKind, Lanes, Routines, Site, SiteKind};
use ferrocl_ir::{AtomicOp, Span, Type, Value};

use super::group::{Group, Member, Term};
use crate::Isa;
use crate::function::Emitter;
use crate::llvm::Val;

/// Calls the routine and keeps every register, so that the call does not disturb the allocation of
/// registers on the paths that matter. Code for one lane passes its offset and operand directly.
pub fn thunk(lanes: u32, isa: Isa) -> String {
    let convention = isa.preserving_convention();
    let field =
        |name: &str, offset: usize| format!("  %{name} = getelementptr i8, ptr %frame, i64 {offset}\n");
    let routine = field("place", offset_of!(Frame, routines) + offset_of!(Routines, gang_access));
    let (parameters, prologue, arguments) = if lanes == 1 {
        let values = field("values", offset_of!(Frame, lanes) + offset_of!(Lanes, values));
        let prologue = format!("{values}  store i64 %operand, ptr %values\n");
        (
            "i64 %site, i32 %region, i64 %base, i64 %operand",
            prologue,
            "i64 1, i64 %site, i64 0, i32 %region, i64 %base",
        )
    } else {
        let all = "i64 %mask, i64 %site, i64 %access, i32 %region, i64 %base";
        (all, String::new(), all)
    };
    format!(
        "define internal {convention} void @fallback(ptr %frame, {parameters}) cold #0 {{\n{prologue}{routine}  \
         %routine = load ptr, ptr %place\n  call void %routine(ptr %frame, {arguments})\n  ret void\n}}\n"
    )
}

impl Emitter<'_> {
    /// Returns the parts of each member's result.
    pub(super) fn call_engine(&mut self, group: &Group) -> Vec<Val> {
        self.publish_gang();
        if self.lanes() == 1 {
            return group
                .members
                .iter()
                .filter_map(|member| self.call_engine_for_one(group, member))
                .collect();
        }
        let region = if self.is_one_region(group.region) {
            self.scalar(group.region)
        } else {
            let (regions, place) =
                (self.vector(group.region), self.routine_field(offset_of!(Lanes, regions)));
            self.store_chunks(place, &regions);
            Val::i32(GangAccess::REGION_BY_LANE)
        };
        let (mut base, mask) = (self.uniform_offset(group), self.routine_mask());
        let mut access = GangAccess { index: IndexKind::Absent, delta: 0, scale: 0 };
        if let Some(mut index) = group.sum.index {
            if i32::try_from(index.scale).is_err() {
                (index, base) = (Term { value: group.offset, is_signed: true, scale: 1 }, Val::i64(0));
            }
            let (indices, place) = (self.index_chunks(index), self.routine_field(offset_of!(Lanes, indices)));
            self.store_chunks(place, &indices);
            access.scale = index.scale as i32;
            access.index = match indices[0].ty.scalar {
                Type::I64 => IndexKind::Wide,
                _ if index.is_signed => IndexKind::Signed,
                _ => IndexKind::Unsigned,
            };
        }

        let mut results = Vec::new();
        for member in &group.members {
            let operands = self.operands(group, member);
            for (operand, field) in
                operands.into_iter().zip([offset_of!(Lanes, values), offset_of!(Lanes, extra)])
            {
                let (chunks, place) = (self.vector(operand), self.routine_field(field));
                self.store_chunks(place, &chunks);
            }

            let base =
                self.w.binary_const("add", base, member.distance - member.delta * i64::from(access.scale));
            let access = GangAccess { delta: member.delta as i32, ..access }.pack();
            let args = [self.frame, mask, self.site(group, member), Val::i64(access as i64), region, base];
            self.w.call(self.target.isa.preserving_convention(), "@fallback", &args, &[]);
            if group.kind != SiteKind::Store {
                let values = self.routine_field(offset_of!(Lanes, values));
                results.extend(self.load_parts(values, self.shape(member.inst), group.ty));
            }
        }
        results
    }

    fn call_engine_for_one(&mut self, group: &Group, member: &Member) -> Option<Val> {
        let (region, mut offset) = (self.scalar(group.region), self.scalar(group.offset));
        let mut distance = member.distance;
        if let Some(index) = group.sum.index.filter(|_| member.delta != 0) {
            let first = self.scalar(index.value);
            let own = self.w.binary_const("add", first, member.delta);
            let [own, first] =
                [own, first].map(|index_value| self.w.resize(index_value, Type::I64, index.is_signed));
            let steps = self.w.binary("sub", own, first);
            let bytes = self.w.binary_const("mul", steps, index.scale);
            offset = self.w.binary("add", offset, bytes);
            distance -= member.delta * index.scale;
        }
        let bits = Type::int_of_bytes(group.ty.bytes()).expect("an access has the size of an integer");
        let operands: Vec<Val> =
            self.operands(group, member).into_iter().map(|operand| self.scalar(operand)).collect();
        if let Some(extra) = operands.get(1).copied() {
            let place = self.routine_field(offset_of!(Lanes, extra));
            self.w.store(place, extra);
        }
        let operand = operands.first().map_or(Val::i64(0), |&operand| {
            let operand = self.w.reinterpret(operand, bits);
            self.w.resize(operand, Type::I64, false)
        });
        let args = [
            self.frame,
            self.site(group, member),
            region,
            self.w.binary_const("add", offset, distance),
            operand,
        ];
        self.w.call(self.target.isa.preserving_convention(), "@fallback", &args, &[]);
        (group.kind != SiteKind::Store).then(|| {
            let values = self.routine_field(offset_of!(Lanes, values));
            self.w.load(group.ty, values)
        })
    }

    /// Has the engine do one atomic that is in bounds, and that belongs to no work-item.
    pub(super) fn update_by_engine(&mut self, op: AtomicOp, region: Val, offset: Val, operand: Val) {
        let site = Site { span: Span::NONE, bytes: operand.ty.bytes() as u8, kind: SiteKind::Atomic(op) };
        let (site, operand) = (Val::i64(site.pack() as i64), self.w.resize(operand, Type::I64, false));
        let args = if self.lanes() == 1 {
            vec![self.frame, site, region, offset, operand]
        } else {
            let values = self.routine_field(offset_of!(Lanes, values));
            self.w.store(values, operand);
            let first_lane = self.pass_mask(Val::i64(1), Val::i64(0));
            let access = GangAccess { index: IndexKind::Absent, delta: 0, scale: 0 }.pack();
            vec![self.frame, first_lane, site, Val::i64(access as i64), region, offset]
        };
        self.w.call(self.target.isa.preserving_convention(), "@fallback", &args, &[]);
    }

    fn operands(&self, group: &Group, member: &Member) -> Vec<Value> {
        let first = if matches!(group.kind, SiteKind::Atomic(_)) { AtomicOp::FIRST_OPERAND } else { 1 };
        self.func.values[member.inst].args[first..].to_vec()
    }

    fn site(&self, group: &Group, member: &Member) -> Val {
        let span = self.func.values[member.inst].span;
        Val::i64(Site { span, bytes: group.ty.bytes() as u8, kind: group.kind }.pack() as i64)
    }
}
