//! Turns a kernel for one work-item into one for a *gang*: work-items that run in lock step, one to
//! a vector lane.
//!
//! The result is still scalar IR. Its entry function loops over the gangs of a box of work, with
//! barriers turned into boundaries between such loops, and each value has a [`Shape`] that tells how it
//! differs from lane to lane. The emitter widens what varies and masks what diverges.

#![forbid(unsafe_code)]

mod barriers;
mod batch;
mod choose;
mod crossing;
mod fission;
mod gangs;
mod guards;
mod induction;
mod liveness;
mod normalise;
mod outline;
mod plan;
mod profile;
mod range;
mod schedule;
mod shape;
mod spinning;

use ferrocl_ir::{Argument, FuncId, Function, Op, PrimaryMap, Program, RegionData, RegionId, SecondaryMap};

pub use choose::{Machine, Proposal, Setting, propose};
pub use crossing::{Cell, CellScope};
pub use outline::Outline;
pub use plan::{Plan, Traversal};
pub use range::{Interval, Ranges};
pub use shape::{Shape, Shapes};

/// The emitter finds a lane's private memory by a signed 32-bit offset from that of its gang.
const PRIVATE_SIZE_LIMIT: u64 = i32::MAX as u64;

/// Why a kernel stays in the instant tier.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Declined {
    #[error("it has more than {0} barriers that only some work-items may reach")]
    TooManyBarriers(usize),
    #[error("it grows past {0} instructions when it is cut at its barriers")]
    TooLarge(usize),
    #[error("the work-items that must run together need more than {0} bytes of private memory")]
    TooMuchPrivateMemory(u64),
}

pub struct GangFunction {
    /// Has one return, no switches, and closed loops.
    pub func: Function,
    pub outline: Outline,
    pub shapes: Shapes,
    pub ranges: Ranges,
}

pub struct GangProgram {
    pub plan: Plan,
    /// Callers come before their callees, so the entry is the first.
    pub functions: Vec<(FuncId, GangFunction)>,
    pub arguments: Vec<Argument>,
    pub regions: PrimaryMap<RegionId, RegionData>,
    pub cells: Vec<Cell>,
    /// Of one work-item.
    pub private_size: u64,
    /// How many gangs have private memory and cells at once.
    pub live_gangs: u64,
    /// How many of the entry function's outermost loops run over the box of work.
    pub box_loops: u32,
}

pub fn vectorize(mut program: Program, plan: &Plan) -> Result<GangProgram, Declined> {
    if program.private_size * u64::from(plan.gang.lanes()) > PRIVATE_SIZE_LIMIT {
        return Err(Declined::TooMuchPrivateMemory(PRIVATE_SIZE_LIMIT));
    }
    let (entry, reads) = (program.entry(), barriers::Reads::of(&program, plan));
    normalise::pass_ids_as_parameters(&mut program);
    program.functions.values_mut().for_each(normalise::canonicalise);

    let kernel = &mut program.functions[entry];
    let [_, across, along] = plan.gang.nesting();
    if plan.gang.lanes() > 1 {
        let outline = Outline::new(kernel);
        let shapes = Shapes::hoped_for(kernel, &outline, along, across);
        if fission::split_crowded_loops(kernel, &outline, &shapes, plan.room as usize) {
            ferrocl_passes::simplify(kernel);
            normalise::canonicalise(kernel);
        }
    }
    if plan.batches_rounds {
        let outline = Outline::new(kernel);
        let shapes = (plan.gang.lanes() > 1).then(|| Shapes::hoped_for(kernel, &outline, along, across));
        if batch::batch_rounds(kernel, &outline, shapes.as_ref()) {
            ferrocl_passes::simplify(kernel);
            normalise::canonicalise(kernel);
        }
    }
    let (mut cells, live_gangs) = match plan.traversal {
        Traversal::Items => {
            gangs::loop_over_items(kernel, plan);
            (Vec::new(), 1)
        }
        Traversal::Groups(local_size) => barriers::loop_over_groups(kernel, plan, local_size, reads)?,
    };
    ferrocl_passes::simplify(kernel);
    ferrocl_passes::hoist_invariants(kernel);
    normalise::canonicalise(kernel);

    let mut parameters: SecondaryMap<FuncId, Option<Vec<Shape>>> = SecondaryMap::new();
    parameters[entry] = Some(Vec::new());
    let mut functions = Vec::new();
    for (id, func) in program.functions.into_iter().rev() {
        let Some(shapes) = parameters[id].take() else { continue };
        let function = analyse(func, plan, &shapes, &mut cells);
        for &value in function.outline.order().iter().flat_map(|&block| &function.func.blocks[block].insts) {
            let inst = &function.func.values[value];
            if let Op::Call(callee) = inst.op {
                let passed = || inst.args.iter().map(|&arg| function.shapes.of(arg));
                let known = parameters[callee].get_or_insert_with(|| passed().collect());
                known.iter_mut().zip(passed()).for_each(|(known, passed)| *known = known.join(passed));
            }
        }
        functions.push((id, function));
    }
    Ok(GangProgram {
        plan: *plan,
        functions,
        arguments: program.arguments,
        regions: program.regions,
        cells,
        private_size: program.private_size,
        live_gangs,
        box_loops: gangs::box_dimensions(plan).count() as u32,
    })
}

fn analyse(mut func: Function, plan: &Plan, parameters: &[Shape], cells: &mut [Cell]) -> GangFunction {
    let outline = Outline::new(&func);
    let mut shapes = Shapes::in_gang(&func, &outline, plan.gang, parameters, cells);
    if induction::rebase(&mut func, &outline, &shapes, outline.loops.inner_first()) {
        shapes = Shapes::in_gang(&func, &outline, plan.gang, parameters, cells);
    }
    schedule::relieve_pressure(&mut func, &outline, &shapes);
    let ranges = Ranges::new(&func, &outline, plan.gang);
    GangFunction { func, outline, shapes, ranges }
}
