//! What might give faster code than an order has.

use std::ops::Range;

use ferrocl_abi::GangLayout;
use ferrocl_ir::{Module, Program};
use ferrocl_passes::has_planes;
use ferrocl_tuned::Output;
use ferrocl_vectorize::Proposal;

use super::job::optimise;
use super::order::{Idea, Order, Tweak};

/// In instructions. A larger program is slow to compile, and unrolling it further would overflow the caches.
const MAX_UNROLLED: usize = 3000;
/// A smaller program loses nothing by being unrolled, and a larger one cannot afford another compile.
const REWRITTEN: Range<usize> = 300..20_000;

/// An order, and what was made for it.
pub(super) struct Attempt<'a> {
    pub order: &'a Order,
    pub module: &'a Module,
    pub program: &'a Program,
    pub proposal: Proposal,
    pub output: &'a Output,
}

impl Attempt<'_> {
    /// The most promising first.
    pub fn ideas(&self, proposals: &[Proposal]) -> Vec<Idea> {
        let Proposal { plan, scatters, is_narrow, is_light, may_wait, has_busy_atomics, .. } = self.proposal;
        let (order, output, isa) = (self.order, self.output, self.order.isa);
        let tweak = |tweak, applies: bool| applies.then_some(Idea::Tweak(tweak));
        let mut ranks = self.neighbours(proposals);
        let (is_vector, has_wide_rows) = (plan.gang.lanes() > 1, plan.gang.columns() > isa.lanes());
        let size = self.program.ops().count();
        let may_roll = REWRITTEN.contains(&size) && !order.tweaks.contains(&Tweak::UnrollMore);
        let may_flatten = size < REWRITTEN.end && output.remarks.has_masked_branches;
        let early = [
            self.rewrite(Tweak::UnrollLess, may_roll, |new| 3 * new < 2 * size),
            self.rewrite(Tweak::UnrollMore, size < MAX_UNROLLED, |new| new != size && new < MAX_UNROLLED),
            tweak(Tweak::Planes, is_vector && has_planes(self.program)),
            tweak(Tweak::Tally, output.has_tallies),
            tweak(
                Tweak::Solo,
                output.remarks.could_go_solo && has_busy_atomics && order.may_go_solo && !may_wait,
            ),
            tweak(Tweak::Prefetch, output.remarks.could_prefetch),
            tweak(Tweak::WideChunks, is_narrow && has_wide_rows && !scatters),
            tweak(Tweak::Stream, output.has_large_output && is_light),
            ranks.next(),
            self.rewrite(Tweak::Flatten, may_flatten, |new| new != size),
            tweak(Tweak::Windows, output.remarks.could_use_windows),
            ranks.next(),
            tweak(Tweak::Stream, output.has_large_output && !is_light),
        ];
        let last = tweak(Tweak::OtherGathers, isa.has_gathers() && scatters && plan.gang.columns() > 1);
        early.into_iter().flatten().chain(ranks).chain(last).collect()
    }

    /// Widths are tried a step at a time, for as long as they win.
    fn neighbours(&self, proposals: &[Proposal]) -> impl Iterator<Item = Idea> {
        let gang = self.proposal.plan.gang;
        let is_near = move |other: GangLayout| match gang.lanes() {
            1 => proposals.iter().map(|each| each.plan.gang).find(|gang| gang.lanes() > 1) == Some(other),
            lanes => {
                let is_alike = (other.rows(), other.nesting()) == (gang.rows(), gang.nesting());
                !is_alike || other.lanes() == 1 || other.lanes().ilog2().abs_diff(lanes.ilog2()) == 1
            }
        };
        (0..)
            .zip(proposals)
            .filter(move |(_, other)| is_near(other.plan.gang))
            .map(|(rank, _)| Idea::Rank(rank))
    }

    /// Runs the optimiser with a tweak, which costs little beside LLVM, to see what size the program becomes.
    fn rewrite(&self, tweak: Tweak, applies: bool, is_promising: impl Fn(usize) -> bool) -> Option<Idea> {
        let tweaks = [&self.order.tweaks[..], &[tweak]].concat();
        let is_open =
            applies && self.order.setting.global_size.is_some() && !self.order.tweaks.contains(&tweak);
        let program =
            is_open.then(|| optimise(self.module, &Order { tweaks, ..self.order.clone() }))?.ok()?;
        is_promising(program.ops().count()).then_some(Idea::Tweak(tweak))
    }
}
