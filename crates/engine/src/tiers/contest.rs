//! Finds the fastest code for a launch that keeps coming back.
//!
//! Each plan in turn is compiled with the launch's sizes and integers built in, and takes alternate
//! launches with the best code so far. Every variant gives the same bits, so the trials are real work.
//! A plan is ordered only once the kernel has run for a good part of the time that the last order took.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::CREDIT;
use super::facts::Passing;
use super::order::{Idea, Order, Tweak};
use super::variant::{Tuned, Variant};
use crate::Kernel;
use crate::code::Code;

/// Even code from the disk cache is not free to find and try.
const LEAST_PRICE: Duration = Duration::from_millis(2);
const MAX_PRICE: Duration = Duration::from_secs(60);
/// A compile that takes a core for longer than this shows in the program's speed, and is priced higher.
const UNNOTICED: Duration = Duration::from_millis(150);
const MAX_DEARNESS: u32 = 10;
/// A trial goes on until each side has run for this long, within the limits below.
const TRIAL_TIME: Duration = Duration::from_millis(12);
const TRIAL_RUNS: [u32; 2] = [3, 32];
/// A launch this long is measured well enough by one run.
const LONG_RUN: Duration = Duration::from_millis(100);

/// The run time of all the launches in the process that have had a contest open.
static CONTESTED_NANOSECONDS: AtomicU64 = AtomicU64::new(0);

pub(super) struct Contest {
    pub facts: Passing,
    best: Arc<Code>,
    challenger: Variant,
    /// The rank and tweaks of the best code, and those of the challenger.
    recipes: [(u32, Vec<Tweak>); 2],
    /// What is still to be tried, last first. It comes with the first plan's code, and with each winner's.
    agenda: Vec<Idea>,
    tried: Vec<Idea>,
    /// How long the launches have run, and how long they must have before the next order.
    spent: Duration,
    price: Duration,
    /// [`CONTESTED_NANOSECONDS`] at the start.
    start: u64,
    /// The best code's, and the challenger's.
    scores: [Score; 2],
}

#[derive(Clone, Copy, Default)]
struct Score {
    runs: u32,
    total: Duration,
    fastest: Duration,
}

impl Score {
    fn is_settled(self) -> bool {
        self.fastest > LONG_RUN || self.runs >= TRIAL_RUNS[usize::from(self.total < TRIAL_TIME)]
    }
}

/// In integers, since this runs in the host's floating-point mode.
fn price_of(tuned: &Tuned) -> Duration {
    let weight = tuned.cost.clamp(UNNOTICED, MAX_DEARNESS * UNNOTICED);
    let price = Duration::from_nanos_u128(tuned.cost.as_nanos() * weight.as_nanos() / UNNOTICED.as_nanos());
    (price / CREDIT).clamp(LEAST_PRICE, MAX_PRICE)
}

impl Contest {
    pub fn new(facts: Passing, general: &Tuned) -> Self {
        let (best, price, scores) = (general.code.clone(), price_of(general), Default::default());
        Contest {
            facts,
            best,
            challenger: Variant::Unordered,
            recipes: Default::default(),
            agenda: vec![Idea::Rank(0)],
            tried: Vec::new(),
            spent: Duration::ZERO,
            start: CONTESTED_NANOSECONDS.load(Relaxed),
            price,
            scores,
        }
    }

    pub fn is_over(&self) -> bool {
        self.agenda.is_empty() && matches!(self.challenger, Variant::Unordered)
    }

    /// A launch that is a small part of the program's work has little to gain, and must run for longer.
    fn has_paid(&self) -> bool {
        let all = CONTESTED_NANOSECONDS.load(Relaxed) - self.start;
        self.spent.as_nanos().pow(2) >= self.price.as_nanos() * u128::from(all.max(1))
    }

    /// Whether nothing has been ordered yet.
    pub fn is_new(&self) -> bool {
        self.tried.is_empty()
    }

    /// The first challenger, until its trial is over. It is ordered out of turn if `is_wanted`.
    pub fn first_plan(
        &mut self,
        kernel: &Kernel,
        is_wanted: bool,
        order: impl FnOnce(&Passing) -> Order,
    ) -> Variant {
        if is_wanted && self.is_new() {
            self.order_next(kernel, order);
        }
        self.challenger.poll(kernel);
        if self.tried.len() <= 1 { self.challenger.clone() } else { Variant::Unavailable }
    }

    fn order_next(&mut self, kernel: &Kernel, order: impl FnOnce(&Passing) -> Order) {
        let (mut rank, mut tweaks) = self.recipes[0].clone();
        let Some(idea) = self.agenda.pop() else { return };
        match *self.tried.push_mut(idea) {
            Idea::Rank(other) => rank = other,
            Idea::Tweak(tweak) => tweaks.push(tweak),
        }
        self.recipes[1] = (rank, tweaks.clone());
        self.challenger = Variant::order(kernel, &Order { rank, tweaks, ..order(&self.facts) });
    }

    pub fn is_compiling(&self) -> bool {
        matches!(self.challenger, Variant::Ordered(_))
    }

    /// The code for the next launch.
    pub fn pick(&mut self, kernel: &Kernel, order: impl FnOnce(&Passing) -> Order) -> Arc<Code> {
        if matches!(self.challenger, Variant::Unordered) && self.has_paid() {
            self.order_next(kernel, order);
        }
        self.challenger.poll(kernel);
        match &self.challenger {
            Variant::Ready(tuned) if self.scores[1].runs <= self.scores[0].runs => return tuned.code.clone(),
            Variant::Unavailable => self.challenger = Variant::Unordered,
            _ => {}
        }
        self.best.clone()
    }

    pub fn record(&mut self, code: &Arc<Code>, time: Duration) {
        self.spent += time;
        CONTESTED_NANOSECONDS.fetch_add(time.as_nanos() as u64, Relaxed);
        let Variant::Ready(tuned) = &self.challenger else { return };
        let Some(side) = [&self.best, &tuned.code].iter().position(|side| Arc::ptr_eq(side, code)) else {
            return;
        };
        let Score { runs, total, fastest } = self.scores[side];
        self.scores[side] = Score {
            runs: runs + 1,
            total: total + time,
            fastest: if runs == 0 { time } else { fastest.min(time) },
        };

        let [best, challenger] = self.scores;
        let is_hopeless = best.runs > 0 && challenger.runs >= 2 && challenger.fastest > 2 * best.fastest;
        if is_hopeless || best.is_settled() && challenger.is_settled() {
            let has_won = challenger.fastest < best.fastest;
            if has_won {
                (self.best, self.recipes[0]) = (tuned.code.clone(), self.recipes[1].clone());
            }
            if has_won && matches!(self.tried.last(), Some(Idea::Tweak(tweak)) if tweak.reshapes()) {
                let (rank, tweaks) = &self.recipes[0];
                self.tried = tweaks.iter().copied().map(Idea::Tweak).chain([Idea::Rank(*rank)]).collect();
            }
            if has_won || self.tried.len() == 1 {
                self.agenda =
                    tuned.ideas.iter().rev().copied().filter(|idea| !self.tried.contains(idea)).collect();
            }
            self.price += price_of(tuned);
            (self.challenger, self.scores) = Default::default();
        }
    }
}
