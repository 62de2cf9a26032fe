//! The work that the helper process does for an order, up to the text that LLVM gets.

use std::time::Duration;

use ferrocl_abi::GangLayout;
use ferrocl_ir::{Module, Program, Span};
use ferrocl_llvm::{Source, Toolchain};
use ferrocl_passes::{Effort, Summary, compute_in_halves, has_planes, prepare, split_into_planes};
use ferrocl_tuned::{Isa, Output, Target, emit};
use ferrocl_vectorize::{Machine, Proposal, Traversal, propose, vectorize};

use super::order::{Idea, Order, Receipt, Tweak};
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
    let (order, mut module): (Order, Module) =
        postcard::from_bytes(request).map_err(|error| error.to_string())?;
    if order.tweaks.contains(&Tweak::IgnoreUnrollHints) {
        remove_unroll_hints(&mut module);
    }
    let effort = if order.setting.is_urgent { Effort::Brisk } else { Effort::Full };
    let mut program = prepare(&module, 0, &order.facts, effort).map_err(|error| error.to_string())?;
    if order.tweaks.contains(&Tweak::Planes) {
        split_into_planes(&mut program);
    }
    // Zen 5 starts four simple vector operations a cycle, and each takes two.
    let simple_latency = if toolchain.host_cpu == "znver5" { 3 } else { 1 };
    let machine = Machine { lanes: order.isa.lanes(), registers: order.isa.registers(), simple_latency };
    let proposals = propose(&program, &order.setting, machine);
    let summary = Summary::new(&module, &module.kernels[0]);
    let is_bloated_by_hints = order.setting.global_size.is_some()
        && remove_unroll_hints(&mut module)
        && prepare(&module, 0, &order.facts, effort)
            .is_ok_and(|rolled| 3 * rolled.ops().count() < 2 * program.ops().count());
    let job = Job { order: &order, toolchain, program, summary, is_bloated_by_hints };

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
        ideas: job.ideas(&proposals, proposal, &output),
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

/// Returns whether there were any. Built-in functions, which have no positions, keep theirs.
fn remove_unroll_hints(module: &mut Module) -> bool {
    let own = module.functions.values_mut().filter(|func| func.span != Span::NONE);
    let blocks = own.flat_map(|func| func.blocks.values_mut());
    blocks.fold(false, |any, block| any | std::mem::take(&mut block.unroll_hint))
}

struct Job<'a> {
    order: &'a Order,
    toolchain: &'a Toolchain,
    program: Program,
    /// Of the kernel before it was optimised.
    summary: Summary,
    is_bloated_by_hints: bool,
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

    fn ideas(&self, proposals: &[Proposal], proposal: Proposal, output: &Output) -> Vec<Idea> {
        let Proposal { plan, scatters, is_narrow, is_light, may_wait, has_busy_atomics, .. } = proposal;
        let (order, isa) = (self.order, self.order.isa);
        let tweak = |tweak, applies: bool| applies.then_some(Idea::Tweak(tweak));
        // Widths are tried a step at a time, for as long as they win.
        let is_near = |other: GangLayout| match plan.gang.lanes() {
            1 => proposals.iter().map(|each| each.plan.gang).find(|gang| gang.lanes() > 1) == Some(other),
            lanes => {
                let is_alike = (other.rows(), other.nesting()) == (plan.gang.rows(), plan.gang.nesting());
                !is_alike || other.lanes() == 1 || other.lanes().ilog2().abs_diff(lanes.ilog2()) == 1
            }
        };
        let mut ranks = (0..)
            .zip(proposals)
            .filter(|(_, other)| is_near(other.plan.gang))
            .map(|(rank, _)| Idea::Rank(rank));
        let has_wide_rows = plan.gang.columns() > isa.lanes();
        let early = [
            tweak(Tweak::IgnoreUnrollHints, self.is_bloated_by_hints),
            tweak(Tweak::Planes, plan.gang.lanes() > 1 && has_planes(&self.program)),
            tweak(Tweak::Tally, output.has_tallies),
            tweak(
                Tweak::Solo,
                output.remarks.could_go_solo && has_busy_atomics && order.may_go_solo && !may_wait,
            ),
            tweak(Tweak::Prefetch, output.remarks.could_prefetch),
            tweak(Tweak::WideChunks, is_narrow && has_wide_rows && !scatters),
            tweak(Tweak::Stream, output.has_large_output && is_light),
            ranks.next(),
            tweak(Tweak::Windows, output.remarks.could_use_windows),
            ranks.next(),
            tweak(Tweak::Stream, output.has_large_output && !is_light),
        ];
        let last = tweak(Tweak::OtherGathers, isa.has_gathers() && scatters && plan.gang.columns() > 1);
        early.into_iter().flatten().chain(ranks).chain(last).collect()
    }
}
