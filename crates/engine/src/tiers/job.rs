//! The work that the helper process does for an order, up to the text that LLVM gets.

use std::borrow::Cow;
use std::time::Duration;

use ferrocl_ir::{Module, Program, Span};
use ferrocl_llvm::{Source, Toolchain};
use ferrocl_passes::{Effort, Summary, compute_in_halves, flatten_branches, prepare, split_into_planes};
use ferrocl_tuned::{Isa, Output, Target, emit};
use ferrocl_vectorize::{Machine, Proposal, Traversal, propose, vectorize};

use super::ideas::Attempt;
use super::order::{Order, Receipt, Tweak};
use crate::code::Needs;

/// LLVM's time grows faster than the code, and past this many bytes of its input it is not repaid.
const MAX_TEXT: usize = 96 << 20;
/// From this many bytes on, LLVM's last few percent take longer than they are worth.
const LARGE_TEXT: usize = 4 << 20;
/// About how long LLVM takes over a byte.
const BYTE_TIME: Duration = Duration::from_nanos(500);
/// A waiting launch takes scalar code if vector code is this long, and so many times the scalar.
const SLOW_TEXT: usize = 640 << 10;
const BLOAT: usize = 4;
/// Enough lanes for bytes to fill much of a register.
const WIDE_CHUNK: u32 = 32;

pub(crate) fn job(request: &[u8], toolchain: &Toolchain) -> Result<Source, String> {
    let (order, module): (Order, Module) =
        postcard::from_bytes(request).map_err(|error| error.to_string())?;
    let program = optimise(&module, &order).map_err(|error| error.to_string())?;
    // Zen 5 starts four simple vector operations a cycle, and each takes two.
    let simple_latency = if toolchain.host_cpu == "znver5" { 3 } else { 1 };
    let machine = Machine { lanes: order.isa.lanes(), registers: order.isa.registers(), simple_latency };
    let proposals = propose(&program, &order.setting, machine);
    let summary = Summary::new(&module, &module.kernels[0]);
    let job = Job { order: &order, toolchain, program, summary };

    let mut proposal = proposals[order.rank as usize % proposals.len()];
    let mut output = job.write(proposal)?;
    let size = output.text.len();
    // Such code is mostly gathers and scatters, which gain little over scalar accesses.
    if let Some(&scalar) = proposals[1..].iter().find(|other| other.plan.gang.lanes() == 1)
        && order.setting.is_urgent
        && size > SLOW_TEXT
        && let Ok(short) = job.write(scalar)
        && size > BLOAT * short.text.len()
    {
        (proposal, output) = (scalar, short);
    }
    if output.text.len() > MAX_TEXT {
        return Err("it is too large for LLVM to compile in reasonable time".into());
    }

    let receipt = Receipt {
        layout: output.layout,
        needs: Needs::of(&job.program),
        plan: proposal.plan,
        may_spin: proposal.may_spin,
        ideas: Attempt { order: &order, module: &module, program: &job.program, proposal, output: &output }
            .ideas(&proposals),
        avoided: BYTE_TIME * (size - output.text.len()) as u32,
        scattered: output.remarks.scattered.into_iter().collect(),
        divergent_loops: output.remarks.divergent_loops.into_iter().collect(),
    };
    // A processor without AVX2 may go by the name of one with it, as Pentiums do, and lack its BMI as well.
    let is_known =
        order.isa == crate::host::best_isa() && order.isa != Isa::Baseline && toolchain.host_cpu != "generic";
    Ok(Source {
        hurry: output.text.len() > LARGE_TEXT,
        text: output.text,
        pipeline: output.pipeline.into(),
        cpu: if is_known { toolchain.host_cpu.clone() } else { order.isa.plainest_cpu().into() },
        features: order.isa.features(),
        metadata: receipt.encode(),
    })
}

pub(super) fn optimise(module: &Module, order: &Order) -> Result<Program, ferrocl_passes::Error> {
    let (mut module, has) = (Cow::Borrowed(module), |tweak| order.tweaks.contains(&tweak));
    if has(Tweak::UnrollLess) {
        // Built-in functions, which have no positions, keep theirs.
        let own = module.to_mut().functions.values_mut().filter(|func| func.span != Span::NONE);
        own.flat_map(|func| func.blocks.values_mut()).for_each(|block| block.unroll_hint = false);
    }
    let effort = match order.setting.is_urgent {
        true => Effort::Brisk,
        false if has(Tweak::UnrollLess) => Effort::Sparing,
        false if has(Tweak::UnrollMore) => Effort::Lavish,
        false => Effort::Full,
    };
    let mut program = prepare(&module, 0, &order.facts, effort)?;
    if has(Tweak::Planes) {
        split_into_planes(&mut program);
    }
    if has(Tweak::Flatten) {
        program.functions.values_mut().for_each(flatten_branches);
    }
    Ok(program)
}

struct Job<'a> {
    order: &'a Order,
    toolchain: &'a Toolchain,
    program: Program,
    /// Of the kernel before it was optimised.
    summary: Summary,
}

impl Job<'_> {
    fn write(&self, Proposal { plan, is_wide, may_wait, .. }: Proposal) -> Result<Output, String> {
        let (order, isa) = (self.order, self.order.isa);
        let has = |tweak| order.tweaks.contains(&tweak);
        // AMD's narrower gather instructions lose to scalar loads.
        let usually_gathers =
            order.setting.is_urgent || isa == Isa::Avx512 || !self.toolchain.host_cpu.starts_with("znver");
        // The instant tier keeps barriers that the optimiser may have removed, and then needs whole groups.
        let pauses = self.summary.uses_barriers || self.summary.uses_sub_groups;
        let target = Target {
            isa,
            gathers: isa.has_gathers() && usually_gathers != has(Tweak::OtherGathers),
            is_terse: order.setting.is_urgent,
            windows: has(Tweak::Windows),
            prefetches: has(Tweak::Prefetch),
            chunk_lanes: match isa {
                _ if has(Tweak::WideChunks) => WIDE_CHUNK,
                // Masks then need no splitting and joining.
                Isa::Avx512 if is_wide => isa.lanes() / 2,
                _ => isa.lanes(),
            },
            tallies: has(Tweak::Tally),
            is_solo: has(Tweak::Solo) && order.may_go_solo && !may_wait,
            streams: has(Tweak::Stream),
            stoppable: order.stoppable,
            // Each exit would need its own copy of the code that adds the tallies in. And what is given up is
            // run last, too late for a group that waits for it.
            may_give_up: order.may_give_up
                && !has(Tweak::Tally)
                && !may_wait
                && !(pauses && plan.traversal == Traversal::Items),
        };
        let mut program = self.program.clone();
        if has(Tweak::WideChunks) {
            program.functions.values_mut().for_each(compute_in_halves);
        }
        let gangs = vectorize(program, &plan).map_err(|declined| declined.to_string())?;
        Ok(emit(&gangs, &order.facts, target))
    }
}
