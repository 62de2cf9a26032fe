//! Writes one function: its signature, and each instruction in the form that its shape calls for.

use std::collections::BTreeSet;
use std::fmt;
use std::mem::offset_of;

use ferrocl_abi::Frame;
use ferrocl_ir::{Block, EntitySet, FuncId, Function, Op, SecondaryMap, Type, Value};
use ferrocl_vectorize::{GangFunction, GangProgram, Shape};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::frame::Layout;
use crate::linear::Linear;
use crate::llvm::{Ty, Val, Writer, list};
use crate::memory::Step;
use crate::packs::Packs;
use crate::values::Memo;
use crate::{Remarks, Target};

/// With more checks than this that may call the engine, the frame is told of each gang once, up front.
const MANY_RARE_PATHS: usize = 24;

/// A value for each lane of the gang, one register's worth at a time, row after row.
pub type Chunks = SmallVec<Val, 4>;

/// The lanes that are running. There is always at least one.
#[derive(Clone, Debug)]
pub enum Active {
    All,
    Some(Chunks),
}

pub struct Emitter<'a> {
    pub program: &'a GangProgram,
    pub layout: &'a Layout,
    pub target: Target,
    pub gang: &'a GangFunction,
    pub func: &'a Function,
    pub w: Writer,
    pub frame: Val,
    /// The lanes that entered the function.
    pub entered: Active,
    pub active: Active,
    pub columns: u32,
    pub rows: u32,
    /// The lanes in one chunk, which never spans rows.
    pub width: u32,
    pub linears: SecondaryMap<Value, Option<Linear>>,
    pub memo: Memo,
    /// The `I64`s whose high halves something needs.
    pub wide: EntitySet<Value>,
    /// What each parameter of a block is given.
    pub passed: SecondaryMap<Value, Vec<Value>>,
    /// How many more instructions may be written twice, with a mask and without.
    pub copy_budget: usize,
    pub remarks: &'a mut Remarks,
    /// The instructions before which the gang may give up.
    pub restartable: EntitySet<Value>,
    /// Whether the frame is told of each gang as it starts, rather than on every rare path.
    pub publishes_early: bool,
    /// The accesses of the present block, each by the instruction at which it is to be written.
    pub steps: FxHashMap<Value, Step>,
    pub packs: Packs,
    call_results: Vec<Val>,
}

pub fn write(
    (program, layout, target): (&GangProgram, &Layout, Target),
    (id, gang): &(FuncId, GangFunction),
    remarks: &mut Remarks,
    text: &mut String,
) -> Result<BTreeSet<String>, fmt::Error> {
    let mut w = Writer::new(target.isa);
    let (columns, rows) = (program.plan.gang.columns(), program.plan.gang.rows());
    let mut e = Emitter {
        program,
        layout,
        target,
        gang,
        func: &gang.func,
        frame: w.register(Type::Ptr),
        w,
        entered: Active::All,
        active: Active::All,
        columns,
        rows,
        width: columns.min(target.chunk_lanes),
        linears: SecondaryMap::new(),
        memo: Memo::default(),
        wide: crate::wide::values(gang),
        passed: crate::probe::passed_values(gang),
        copy_budget: 0,
        remarks,
        restartable: EntitySet::new(),
        publishes_early: false,
        steps: FxHashMap::default(),
        packs: Packs::default(),
        call_results: Vec::new(),
    };

    let is_entry = e.is_entry();
    if is_entry && target.may_give_up {
        e.restartable = crate::restart::safe_points(program, &layout.footprint);
    }
    let insts = gang.outline.order().iter().flat_map(|&block| &gang.func.blocks[block].insts);
    let checked =
        insts.filter(|&&value| gang.func.values[value].op == Op::MakePtr && !e.restartable.contains(value));
    e.publishes_early = program.functions.len() > 1 || checked.count() > MANY_RARE_PATHS;
    let mut parameters = vec![e.frame];
    if !is_entry && e.lanes() > 1 {
        let mask: Chunks = e.types(Shape::Varying, Type::Bool).map(|ty| e.w.register(ty)).collect();
        parameters.extend(&mask);
        e.entered = Active::Some(mask);
    }
    let first_argument = parameters.len();
    for &param in &gang.func.blocks[Function::ENTRY].params {
        parameters.extend(e.types(e.shape(param), gang.func.ty(param)).map(|ty| e.w.register(ty)));
    }
    e.packs = e.plan_packs();
    e.open_tallies();
    e.walk(parameters[first_argument..].to_vec());

    let (parameters, results) = (list(&parameters), Writer::tuple(e.result_types(&gang.func).into_iter()));
    match is_entry {
        true => e.w.finish(format_args!("zeroext i1 @{}({parameters}) #0", crate::ENTRY), text),
        false => e.w.finish(format_args!("internal fastcc {results} @{id}({parameters}) #0"), text),
    }
}

impl Emitter<'_> {
    pub fn lanes(&self) -> u32 {
        self.columns * self.rows
    }

    pub fn shape(&self, value: Value) -> Shape {
        self.gang.shapes.of(value)
    }

    pub fn is_entry(&self) -> bool {
        std::ptr::eq(self.gang, &self.program.functions[0].1)
    }

    /// The shape of a value about which nothing is known.
    pub fn most_general(&self) -> Shape {
        if self.lanes() == 1 { Shape::UNIFORM } else { Shape::Varying }
    }

    fn result_types(&self, func: &Function) -> Vec<Ty> {
        func.signature.results.iter().flat_map(|&ty| self.types(self.most_general(), ty)).collect()
    }

    pub fn instructions(&mut self, block: Block) {
        self.steps = self.group_accesses(block);
        for &value in &self.func.blocks[block].insts {
            let inst = &self.func.values[value];
            match inst.op {
                Op::Load(_) | Op::Store(_) | Op::Atomic(..) => self.access(value),
                Op::MakePtr | Op::SubGroupBarrier => {}
                Op::Fence => self.fence(inst.args[1]),
                Op::Call(callee) => self.call(callee, &inst.args),
                Op::CallResult(index) => {
                    let count = self.types(self.most_general(), inst.ty).len();
                    let parts = self.call_results[index as usize * count..][..count].to_vec();
                    self.bind(value, &parts);
                }
                Op::Ballot => self.ballot(value, inst.args[0]),
                Op::Shuffle => self.shuffle(value, inst.args[0], inst.args[1]),
                Op::Printf => self.printf(value, &inst.args),
                Op::Locate => self.locate(value, inst.args[0]),
                Op::RegionField(field) => self.read_region_field(value, field, inst.args[0]),
                Op::CellGet(cell) => self.read_cell(value, cell),
                Op::CellSet(cell) => self.write_cell(cell, inst.args[0]),
                Op::EnterGang => self.enter_gang(&inst.args),
                Op::Lane(axis) => self.lane(value, axis),
                Op::Argument { .. } | Op::WorkItem(..) | Op::BoxStart(_) | Op::BoxEnd(_) => {
                    self.read_launch(value)
                }
                _ => self.compute(value),
            }
        }
    }

    fn call(&mut self, callee: FuncId, args: &[Value]) {
        let (_, gang) =
            self.program.functions.iter().find(|(id, _)| *id == callee).expect("callees are kept");
        let mut operands = vec![self.frame];
        if self.lanes() > 1 {
            operands.extend(self.active_mask());
        }
        for (&param, &arg) in gang.func.blocks[Function::ENTRY].params.iter().zip(args) {
            operands.extend(self.parts(arg, gang.shapes.of(param)));
        }
        self.publish_gang();
        let results = self.result_types(&gang.func);
        self.call_results = self.w.call("fastcc", format_args!("@{callee}"), &operands, &results);
    }

    pub fn leave(&mut self, results: &[Value]) {
        let parts: Vec<Val> =
            results.iter().flat_map(|&value| self.parts(value, self.most_general())).collect();
        self.ret(&parts);
    }

    fn ret(&mut self, parts: &[Val]) {
        if self.is_entry() { self.leave_gangs(true) } else { self.w.ret(parts) }
    }

    /// Ends the present block by leaving the tile or group to other code.
    pub fn give_up(&mut self) {
        self.publish_gang();
        self.leave_gangs(false);
    }

    /// Returns at once if the launch has been told to stop.
    pub fn poll_stop(&mut self) {
        let flag = self.w.load_invariant(Type::Ptr, self.frame, offset_of!(Frame, stop));
        let flag = self.w.value(Type::I32, format_args!("load atomic i32, {flag} monotonic, align 4"));
        let may_go_on = self.w.compare_const("eq", flag, 0);
        let [go_on, stop] = self.w.fork(may_go_on, crate::llvm::Odds::Always);
        self.w.at = stop;
        let zeros: Vec<Val> =
            self.result_types(self.func).into_iter().map(|ty| self.w.constant(ty, 0)).collect();
        self.ret(&zeros);
        self.w.at = go_on;
    }
}
