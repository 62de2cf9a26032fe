//! What a kernel reads from its frame and keeps there: the launch, and cells.

use std::mem::offset_of;

use ferrocl_abi::{Frame, Geometry, TunedLayout, argument_offsets};
use ferrocl_ir::{Op, Query, Type, Value};
use ferrocl_passes::Specialisation;
use ferrocl_vectorize::{CellScope, GangProgram, Shape};

use crate::Isa;
use crate::footprint::Footprint;
use crate::function::{Active, Chunks, Emitter};
use crate::llvm::{Ty, Val};

pub struct Layout {
    arguments: Vec<usize>,
    /// Where each cell lies among those of its gang.
    cells: Vec<u64>,
    cells_per_gang: u64,
    private_per_gang: u64,
    pub footprint: Footprint,
}

impl Layout {
    pub fn new(program: &GangProgram, facts: &Specialisation) -> Self {
        let gang = program.plan.gang;
        let (mut cells, mut end) = (Vec::new(), 0u64);
        for cell in &program.cells {
            let size = match (cell.scope, cell.shape) {
                (CellScope::Group, _) => 0,
                (CellScope::Gang, Shape::Varying) => u64::from(gang.lanes() * stored_as(cell.ty).bytes()),
                (CellScope::Gang, Shape::Strided { .. }) => {
                    u64::from(gang.rows() * stored_as(cell.ty).bytes())
                }
            };
            cells.push(end.next_multiple_of(size.clamp(1, 64)));
            end = cells[cells.len() - 1] + size;
        }
        Layout {
            arguments: argument_offsets(&program.arguments),
            cells,
            footprint: Footprint::new(program, facts),
            cells_per_gang: end.next_multiple_of(64),
            private_per_gang: (program.private_size * u64::from(gang.lanes())).next_multiple_of(64),
        }
    }

    pub fn for_engine(&self, program: &GangProgram, is_solo: bool) -> TunedLayout {
        TunedLayout {
            schedule: program.plan.traversal.schedule(),
            gang: program.plan.gang,
            private_size: self.private_per_gang * program.live_gangs,
            saved_size: self.cells_per_gang * program.live_gangs,
            is_solo,
        }
    }
}

fn stored_as(ty: Type) -> Type {
    if ty == Type::Bool { Type::I32 } else { ty }
}

impl Emitter<'_> {
    pub fn read_launch(&mut self, value: Value) {
        let inst = &self.func.values[value];
        let along = |field: usize, dim: u8| field + 8 * usize::from(dim);
        let (base, offset) = match inst.op {
            Op::Argument { index, offset } => {
                let arguments = self.w.load_invariant(Type::Ptr, self.frame, offset_of!(Frame, arguments));
                (arguments, self.layout.arguments[index as usize] + offset as usize)
            }
            Op::BoxStart(dim) => (self.frame, along(offset_of!(Frame, start), dim)),
            Op::BoxEnd(dim) => (self.frame, along(offset_of!(Frame, end), dim)),
            Op::WorkItem(query, dim) => {
                let field = match query {
                    Query::Dimensions => offset_of!(Geometry, dimensions),
                    Query::GlobalOffset => along(offset_of!(Geometry, global_offset), dim),
                    Query::GlobalSize => along(offset_of!(Geometry, global_size), dim),
                    Query::EnqueuedLocalSize => along(offset_of!(Geometry, enqueued_local_size), dim),
                    Query::NumGroups => along(offset_of!(Geometry, num_groups), dim),
                    _ => unreachable!("{query:?} was answered earlier"),
                };
                (self.frame, offset_of!(Frame, geometry) + field)
            }
            _ => unreachable!("{:?} is not part of the launch", inst.op),
        };
        let loaded = self.w.load_invariant(inst.ty, base, offset);
        self.bind(value, &[loaded]);
    }

    pub fn in_frame(&mut self, offset: usize) -> Val {
        self.w.offset(self.frame, Val::i64(offset as i64))
    }

    /// What a pointer in the frame was on entry.
    fn initial(&mut self, offset: usize) -> Val {
        let place =
            self.w.invariant(Type::Ptr, format_args!("getelementptr i8, {}, i64 {offset}", self.frame));
        self.w.invariant(Type::Ptr, format_args!("load ptr, {place}"))
    }

    /// Where a gang's share of one of the frame's arenas begins.
    fn gang_share(&mut self, arena: usize, size: u64) -> Val {
        let start = self.initial(arena);
        if self.program.live_gangs == 1 || !self.is_entry() {
            return start;
        }
        let slot = self.w.stack_slot(Type::I64.into(), "gang");
        let index = self.w.load(Type::I64, slot);
        let offset = self.w.binary_const("mul", index, size as i64);
        self.w.offset(start, offset)
    }

    pub fn private_memory(&mut self) -> Val {
        self.gang_share(offset_of!(Frame, private), self.layout.private_per_gang)
    }

    fn moves_private_memory(&self) -> bool {
        self.program.live_gangs > 1 && self.program.private_size > 0
    }

    pub fn enter_gang(&mut self, args: &[Value]) {
        for (index, &arg) in args.iter().enumerate() {
            let (slot, value) = (self.w.stack_slot(Type::I64.into(), GANG_SLOTS[index]), self.scalar(arg));
            self.w.store(slot, value);
        }
        if self.publishes_early {
            self.store_gang();
        }
    }

    /// Tells the frame which gang is running, before code that cannot see this function's registers.
    pub fn publish_gang(&mut self) {
        if !self.publishes_early {
            self.store_gang();
        }
    }

    fn store_gang(&mut self) {
        for (dim, name) in GANG_SLOTS[..3].iter().enumerate() {
            let slot = self.w.stack_slot(Type::I64.into(), name);
            let (id, place) =
                (self.w.load(Type::I64, slot), self.in_frame(offset_of!(Frame, item) + 8 * dim));
            self.w.store(place, id);
        }
        if self.moves_private_memory() {
            let (memory, place) = (self.private_memory(), self.in_frame(offset_of!(Frame, private)));
            self.w.store(place, memory);
        }
    }

    /// Returns from the entry function.
    pub fn leave_gangs(&mut self, is_finished: bool) {
        self.close_tallies();
        if self.moves_private_memory() {
            let (memory, place) =
                (self.initial(offset_of!(Frame, private)), self.in_frame(offset_of!(Frame, private)));
            self.w.store(place, memory);
        }
        // On AArch64 the usual fences also order streaming stores.
        if self.target.streams && self.target.isa != Isa::Neon {
            self.w.intrinsic(format_args!("x86.sse.sfence"), Type::Void, &[]);
        }
        if self.target.isa >= Isa::Avx2 {
            self.w.intrinsic(format_args!("x86.avx.vzeroupper"), Type::Void, &[]);
        }
        self.w.effect(format_args!("ret i1 {is_finished}"));
    }

    /// The address and stored type of each part of a cell.
    fn cell_places(&mut self, index: u32) -> Vec<(Val, Ty)> {
        let cell = self.program.cells[index as usize];
        let types = self.types(cell.shape, stored_as(cell.ty)).enumerate();
        if cell.scope == CellScope::Group || self.program.live_gangs == 1 {
            return types
                .map(|(part, ty)| (self.w.zeroed_stack_slot(ty, format_args!("cell {index} {part}")), ty))
                .collect();
        }
        let cells = self.gang_share(offset_of!(Frame, saved), self.layout.cells_per_gang);
        let start = self.layout.cells[index as usize] as i64;
        types
            .map(|(part, ty)| {
                (self.w.offset(cells, Val::i64(start + part as i64 * i64::from(ty.bytes()))), ty)
            })
            .collect()
    }

    pub fn read_cell(&mut self, value: Value, index: u32) {
        let mut parts: Chunks =
            self.cell_places(index).into_iter().map(|(place, ty)| self.w.load(ty, place)).collect();
        if self.func.ty(value) == Type::Bool {
            parts = self.map(&[&parts], |e, part| e.w.compare_const("slt", part[0], 0));
        }
        self.bind(value, &parts);
    }

    pub fn write_cell(&mut self, index: u32, value: Value) {
        let cell = self.program.cells[index as usize];
        let parts = match cell.shape.join(self.shape(value)) == cell.shape {
            true => self.parts(value, cell.shape),
            // The whole group agrees on the value, though the analysis of one gang cannot tell.
            false => [self.in_an_active_lane(value)][..].into(),
        };
        let mask = self.active_mask();
        for (part, (place, ty)) in self.cell_places(index).into_iter().enumerate() {
            let mut new = self.w.resize(parts[part], ty.scalar, true);
            if cell.shape == Shape::Varying && matches!(self.active, Active::Some(_)) {
                let old = self.w.load(ty, place);
                new = self.w.select(mask[part], new, old);
            }
            self.w.store(place, new);
        }
    }
}

/// The stack slots that hold the operands of `EnterGang`.
const GANG_SLOTS: [&str; 4] = ["x", "y", "z", "gang"];
