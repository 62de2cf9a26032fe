//! Loads, stores and atomics.
//!
//! A group of accesses tries up to three ways in turn, each behind its own bounds check: addresses
//! that are linear in the lane, which one scalar comparison covers; an index for each lane; and the
//! engine, which finds the bytes wherever they are or records a fault.

mod addresses;
mod atomic;
mod check;
mod choice;
mod columns;
mod fallback;
mod gather;
mod group;
mod load;
mod lookup;
mod prefetch;
mod private;
mod records;
mod store;
mod tally;

use ferrocl_abi::SiteKind;
use ferrocl_ir::{Space, Type, Value};

use addresses::Addresses;
pub use atomic::{RELAXED, identity};
pub use fallback::thunk;
use group::Group;
pub use records::Records;

use crate::function::{Active, Chunks, Emitter};
use crate::linear::{Linear, Pattern};
use crate::llvm::{Label, Odds, Val};

/// What is still to be written for an access.
pub enum Step {
    Group(Group),
    /// Loads whose group has passed its check. Done early, they would only take up registers.
    Checked(Group, Addresses),
}

/// The open block of each way that has been written, with the parts of all its results.
type Arms = Vec<(Label, Vec<Val>)>;

/// The most vectors that are loaded ahead of their use just to share a check.
const MAX_EARLY_LOADS: usize = 8;
/// In bytes: that of a `double16`.
const MAX_RECORD: i64 = 128;

impl Emitter<'_> {
    pub fn access(&mut self, inst: Value) {
        match self.steps.remove(&inst) {
            Some(Step::Group(group)) => self.access_group(inst, group),
            Some(Step::Checked(group, addresses)) => {
                let parts = self.perform(&group, &addresses).into_iter().flatten().collect();
                self.bind_results(&group, vec![(self.w.at, parts)]);
            }
            None => {}
        }
    }

    fn access_group(&mut self, inst: Value, mut group: Group) {
        if group.is_volatile {
            self.w.compiler_fence();
        }
        // A pointer of unknown origin may fail its checks all the time, and still be right.
        let gives_up = self.restartable.contains(inst) && self.known_region(group.region).is_some();
        let mut arms = Arms::new();
        if !self.is_interleaved(&group) && self.try_both_choices(&group, &mut arms).is_none() {
            self.probe(group.offset);
        }
        let linear = self.linear_offsets(&group);
        if let Some(linear) = &linear
            && group.kind == SiteKind::Load
            && !self.is_interleaved(&group)
        {
            let is_certain = gives_up || linear.guard.is_all_ones() && self.is_proven(&group);
            if is_certain
                && !self.is_fragile(&group, linear)
                && !self.runs_across_rows(&group)
                && self.load_when_needed(&group, linear, gives_up)
            {
                return self.access(inst);
            }
            let at_once = MAX_EARLY_LOADS.div_ceil(self.types(self.shape(inst), group.ty).len());
            if group.members.len() > at_once
                && (linear.pattern.is_zero() || self.is_side_by_side(&group, linear))
            {
                let rest = Group { members: group.members.split_off(at_once), ..group.clone() };
                self.steps.insert(rest.members[0].inst, Step::Group(rest));
            }
        }

        if !self.is_one_region(group.region) {
            // A check that fails there is made again below, which leads on to the engine.
            self.try_in_one_region(&group, &mut arms);
        }
        self.scoped(|e| match e.try_inline(&group, linear, &mut arms) {
            true if gives_up && !arms.is_empty() => e.give_up(),
            true => {
                e.try_as_private(&group, &mut arms);
                let results = e.call_engine(&group);
                arms.push((e.w.at, results));
            }
            false => {}
        });
        match group.kind {
            SiteKind::Store => _ = self.w.join(&arms),
            _ => self.bind_results(&group, arms),
        }
    }

    /// Checks a group now, and leaves each member to be loaded in its own place, or with the first of
    /// its record.
    fn load_when_needed(&mut self, group: &Group, linear: &Linear, gives_up: bool) -> bool {
        let only_active = self.checks_only_active(group, linear);
        let checked = self.linear_addresses(group, linear, only_active);
        // Even a group that is proven to be in bounds may be left with a test that its index does not wrap.
        let Some((addresses, passes)) = checked.filter(|(_, passes)| gives_up || passes.is_all_ones()) else {
            return false;
        };
        if let Some(failed) = self.w.expect(passes, Odds::Always) {
            let resume = std::mem::replace(&mut self.w.at, failed);
            self.give_up();
            self.w.at = resume;
        }
        let step = self.widest_step(&linear.pattern, group.ty.bytes().into());
        let records = match self.packs_of(group).is_empty() {
            true => {
                load::windows(&group.distances(), step.map_or(load::BLOCK, |step| step.clamp(1, MAX_RECORD)))
            }
            false => records::runs(group),
        };
        for mut record in records {
            record.sort_unstable();
            let members: Vec<_> = record.into_iter().map(|member| group.members[member]).collect();
            self.steps.insert(
                members[0].inst,
                Step::Checked(Group { members, ..group.clone() }, addresses.clone()),
            );
        }
        true
    }

    fn is_interleaved(&self, group: &Group) -> bool {
        group.space == Space::Private && self.lanes() > 1
    }

    fn linear_offsets(&self, group: &Group) -> Option<Linear> {
        let is_usable = |linear: &Linear| {
            !self.is_interleaved(group) || linear.pattern.is_zero() && linear.bases.len() == 1
        };
        self.linear(group.offset).filter(|linear| is_usable(linear) && self.is_one_region(group.region))
    }

    fn is_side_by_side(&self, group: &Group, linear: &Linear) -> bool {
        self.columns > 1
            && linear.pattern == Pattern::strided(self.columns, group.ty.bytes().into(), Type::I64)
    }

    /// Whether inactive lanes may well be out of bounds, as in `if (i >= step) a[i - step]`.
    fn has_strays(&self, group: &Group, linear: &Linear) -> bool {
        let is_one_address = linear.pattern.is_zero() && linear.bases.len() == 1;
        !matches!(self.active, Active::All) && !is_one_address && !self.is_proven(group)
    }

    fn checks_only_active(&self, group: &Group, linear: &Linear) -> bool {
        let can_mask = self.target.isa.has_masked_accesses(group.ty.bytes())
            && !matches!(group.kind, SiteKind::Atomic(_));
        can_mask && self.has_strays(group, linear) && self.is_side_by_side(group, linear)
    }

    /// Whether the linear check fails in ordinary runs, so that the next way must be fast too.
    fn is_fragile(&self, group: &Group, linear: &Linear) -> bool {
        linear.is_fragile || self.has_strays(group, linear) && !self.checks_only_active(group, linear)
    }

    /// Returns whether the inline ways can all fail, and if so leaves the writer where they have.
    fn try_inline(&mut self, group: &Group, linear: Option<Linear>, arms: &mut Arms) -> bool {
        let is_interleaved = self.is_interleaved(group);
        if is_interleaved && matches!(group.kind, SiteKind::Atomic(_)) {
            return true;
        }
        if let Some(linear) = linear {
            let (is_fragile, only_active) =
                (self.is_fragile(group, &linear), self.checks_only_active(group, &linear));
            // Where masked stores are slow, local memory does better with a blend, which needs all lanes in bounds.
            let blends = only_active
                && group.kind == SiteKind::Store
                && group.space == Space::Local
                && !self.target.isa.has_mask_registers();
            for only_active in blends.then_some(false).into_iter().chain([only_active]) {
                let Some((addresses, passes)) = self.linear_addresses(group, &linear, only_active) else {
                    break;
                };
                let failed =
                    self.w.expect(passes, if is_fragile || blends { Odds::Usually } else { Odds::Always });
                match &addresses {
                    Addresses::Linear { rows, .. } if is_interleaved => {
                        self.arm(arms, |e| e.access_private_row(group, rows[0]))
                    }
                    _ => self.perform_in_arms(group, &addresses, arms),
                }
                let Some(failed) = failed else { return false };
                self.w.at = failed;
            }
            if !is_fragile && !arms.is_empty() {
                return true;
            }
        }
        if self.lanes() == 1 {
            return true;
        }

        let (offsets, passes) = self.check_lanes(group);
        let failed = self.w.expect(passes, Odds::Always);
        if let Some(results) = self.scoped(|e| e.load_from_table(group)) {
            self.arm(arms, |_| results);
            return failed.inspect(|&failed| self.w.at = failed).is_some();
        }
        let target = self.target;
        if !arms.is_empty() {
            // This way is for the edges only.
            self.write_tersely();
        } else {
            self.remarks.scattered.insert(self.func.values[group.members[0].inst].span);
            self.try_windows(group, &offsets, arms);
        }
        if is_interleaved {
            self.arm(arms, |e| e.access_private_lanes(group, offsets));
        } else {
            self.scoped(|e| {
                let addresses = e.addresses(group, offsets);
                e.perform_in_arms(group, &addresses, arms);
            });
        }
        self.target = target;
        failed.inspect(|&failed| self.w.at = failed).is_some()
    }

    /// A generic pointer to private memory fails the checks for the other spaces, which are not interleaved.
    fn try_as_private(&mut self, group: &Group, arms: &mut Arms) {
        let may_be_private = group.space == Space::Generic && self.program.private_size > 0;
        let are_whole_words = group.ty.bytes() >= 4 || group.members.len() == 1;
        if !may_be_private || !are_whole_words || self.lanes() == 1 || self.target.is_terse {
            return;
        }
        let group = Group { space: Space::Private, ..group.clone() };
        self.try_in_one_region(&group, arms);
    }

    /// Leaves the writer where the lanes are in several regions, or a check has failed.
    fn try_in_one_region(&mut self, group: &Group, arms: &mut Arms) {
        let failed = self.if_one_region(group.region, |e| {
            e.try_inline(group, e.linear_offsets(group), arms).then_some(e.w.at)
        });
        let ways = failed.into_iter().chain([self.w.at]).map(|label| (label, Vec::new()));
        self.w.join(&ways.collect::<Arms>());
    }

    fn arm(&mut self, arms: &mut Arms, write: impl FnOnce(&mut Self) -> Vec<Chunks>) {
        let results = self.scoped(write).into_iter().flatten().collect();
        arms.push((self.w.at, results));
    }

    fn perform_in_arms(&mut self, group: &Group, addresses: &Addresses, arms: &mut Arms) {
        self.scoped(|e| {
            let target = e.target;
            if e.try_columns(group, addresses, arms) {
                e.write_tersely();
            }
            e.arm(arms, |e| e.perform(group, addresses));
            e.target = target;
        });
    }

    /// For a way that is seldom taken. The caller puts the target back.
    fn write_tersely(&mut self) {
        (self.target.gathers, self.target.is_terse) = (self.target.isa.has_gathers(), true);
    }

    fn perform(&mut self, group: &Group, addresses: &Addresses) -> Vec<Chunks> {
        self.prefetch(group, addresses);
        match group.kind {
            SiteKind::Load => {
                [self.load_group(group, addresses), self.load_packs(group, addresses).unwrap_or_default()]
                    .concat()
            }
            SiteKind::Store => {
                self.store_group(group, addresses);
                Vec::new()
            }
            SiteKind::Atomic(op) => vec![self.atomic(group, op, addresses)],
        }
    }
}
