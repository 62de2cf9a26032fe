//! Decides which code runs each part of a launch.
//!
//! A kernel starts in the instant tier. Once it has run for a few milliseconds, or looks as if it will,
//! general tuned code is ordered, and takes over as soon as it arrives, if need be in mid-launch. A
//! launch that then keeps coming back gets a [`Contest`].

mod contest;
mod facts;
mod ideas;
mod instant;
mod job;
mod listing;
mod order;
mod request;
mod variant;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, MutexGuard, OnceLock};
use std::time::Duration;

use self::contest::Contest;
use self::facts::{Lasting, Passing};
use self::order::{Order, Tweak};
use self::variant::{Tuned, Variant};
use crate::code::Code;
use crate::outcome::Refusal;
use crate::{Kernel, Lock, Tier};

pub(crate) use job::job;
pub use listing::Listing;
pub(crate) use request::Request;

/// How much compile time each unit of a kernel's run time pays for.
const CREDIT: u32 = 3;
/// How long even a small kernel runs in the instant tier before tuned code is ordered.
const PATIENCE: Duration = Duration::from_millis(3);
/// A shorter launch is mostly overhead, which no plan changes.
const WORTH_TUNING: Duration = Duration::from_micros(4);
/// A kernel that spends this long doing work again is better off handling its faults in place.
const WORTH_AVOIDING: Duration = Duration::from_micros(20);
/// On one thread. A longer launch loses less by sharing a core with the helper than by doing without it.
const BRIEF_LAUNCH: Duration = Duration::from_millis(10);
/// On one thread. Such a launch repays specialised code by itself.
const LONG_LAUNCH: Duration = Duration::from_millis(600);
/// For each kernel, and for each class. The oldest makes room.
const MAX_CLASSES: usize = 32;
const MAX_CONTESTS: usize = 12;

/// The code that a kernel has so far.
#[derive(Default)]
pub(crate) struct Tiers {
    instant: instant::Variants,
    classes: Lock<Vec<Arc<Class>>>,
    /// The encoded part of the module that the kernel reaches.
    module: OnceLock<Vec<u8>>,
    /// Much of the kernel's time went to what tuned code had left to the instant tier.
    gives_up_often: AtomicBool,
}

/// The launches that can share general code.
struct Class {
    facts: Lasting,
    state: Lock<ClassState>,
}

#[derive(Default)]
struct ClassState {
    general: Variant,
    time_in_instant_tier: Duration,
    has_tried_cache: bool,
    contests: Vec<Arc<Lock<Contest>>>,
    /// For each entry of [`Passing`].
    is_ignored: Option<Vec<bool>>,
}

pub(crate) struct Choice {
    pub code: Arc<Code>,
    /// Each thread calls this after each of its chunks, with the time since the part began. When it
    /// gives true, the chunks that have not started become new requests.
    pub until: Option<Box<dyn Fn(Duration) -> bool + Sync>>,
    /// What chunks are made of, if not the pieces that the code runs best. The next code may need whole groups.
    pub grain: Option<[u64; 3]>,
    /// The helper needs a core more than this code does.
    pub spares_a_core: bool,
    pub turn: Option<Turn>,
}

impl From<Arc<Code>> for Choice {
    fn from(code: Arc<Code>) -> Self {
        Choice { code, until: None, grain: None, spares_a_core: false, turn: None }
    }
}

/// Wants to know how long the part took.
pub(crate) struct Turn(Timekeeper);

enum Timekeeper {
    Instant(Arc<Class>),
    Contest(Arc<Lock<Contest>>, Arc<Code>),
}

impl Turn {
    pub fn took(&self, request: &Request, time: Duration) {
        match &self.0 {
            Timekeeper::Instant(class) => {
                let mut state = class.state.lock();
                state.time_in_instant_tier += time;
                // If the program now ends, its next run finds the code in the cache.
                if matches!(state.general, Variant::Unordered) && request.outlasts_compile(time) {
                    state.general = Variant::order(request.kernel, &class.general_order(request));
                }
            }
            Timekeeper::Contest(contest, code) => contest.lock().record(code, time),
        }
    }
}

pub(crate) fn instant(request: &Request) -> Result<Choice, Refusal> {
    request.kernel.tiers.instant.get(request.kernel, request.launch.arguments).map(Choice::from)
}

pub(crate) fn choose(request: &Request) -> Result<Choice, Refusal> {
    let settings = &request.kernel.unit.settings;
    if settings.tier == Some(Tier::Instant) {
        return instant(request);
    }
    let class = request.kernel.tiers.class(Lasting::of(request));
    if let (Some(Tier::Tuned), Some(rank), true) = (settings.tier, settings.plan, request.is_whole()) {
        return class.forced_plan(request, rank).map_or_else(|| instant(request), |code| Ok(code.into()));
    }

    let patience = request.patience();
    let state = class.seek_general(request, patience);
    let spent = state.time_in_instant_tier;
    let (until, spares_a_core): (Box<dyn Fn(Duration) -> bool + Sync>, _) = match state.general.clone() {
        Variant::Ready(general) => return Ok(class.choose_tuned(state, request, general)),
        Variant::Unavailable => return instant(request),
        Variant::Unordered => (Box::new(move |time| spent + time >= patience), false),
        Variant::Ordered(ticket) => (Box::new(move |_| ticket.poll().is_some()), true),
    };
    drop(state);
    let until = (request.pieces() > 1).then_some(until);
    let grain = until.is_some().then(|| request.grain());
    Ok(Choice {
        until,
        grain,
        spares_a_core,
        turn: Some(Turn(Timekeeper::Instant(class))),
        ..instant(request)?
    })
}

fn wait(kernel: &Kernel, mut variant: Variant) -> Option<Arc<Code>> {
    if let Variant::Ordered(ticket) = &variant {
        ticket.wait();
    }
    variant.poll(kernel);
    if let Variant::Ready(tuned) = variant { Some(tuned.code) } else { None }
}

impl Tiers {
    /// Notes how long the instant tier took over what tuned code had given up on.
    pub fn redid(&self, time: Duration) {
        if time > WORTH_AVOIDING {
            self.gives_up_often.store(true, Relaxed);
        }
    }

    fn class(&self, facts: Lasting) -> Arc<Class> {
        let mut classes = self.classes.lock();
        if let Some(class) = classes.iter().rfind(|class| class.facts == facts) {
            return class.clone();
        }
        if classes.len() == MAX_CLASSES {
            classes.remove(0);
        }
        classes.push_mut(Arc::new(Class { facts, state: Lock::default() })).clone()
    }
}

impl Class {
    /// The specialised code that `FERROCL_PLAN` asks for. The ranks share out the tweaks, so that tests meet each.
    fn forced_plan(&self, request: &Request, rank: u32) -> Option<Arc<Code>> {
        let (kernel, arguments) = (request.kernel, request.launch.arguments);
        let tweaks = match rank % 3 {
            0 => vec![],
            1 => vec![Tweak::Stream, Tweak::OtherGathers, Tweak::Windows, Tweak::Planes, Tweak::Solo],
            _ => vec![Tweak::Tally, Tweak::WideChunks, Tweak::Prefetch, Tweak::Flatten, Tweak::UnrollMore],
        };
        let mut order = Order { rank, tweaks, ..self.general_order(request) };
        Passing::of(request, &Passing::useless(kernel)).add_to(&mut order, arguments);
        wait(kernel, Variant::order(kernel, &order)).filter(|code| request.admits(code))
    }

    fn general_order(&self, request: &Request) -> Order {
        self.facts.order(request.kernel, request.launch.arguments)
    }

    /// Orders the general code once it is earned, waits for it if that pays, and takes delivery.
    fn seek_general(&self, request: &Request, patience: Duration) -> MutexGuard<'_, ClassState> {
        let (kernel, mut state) = (request.kernel, self.state.lock());
        if matches!(state.general, Variant::Unordered) {
            let expected = state.time_in_instant_tier + request.guess();
            if request.wants_to_wait().is_some() || expected >= patience {
                state.general = Variant::order(kernel, &self.general_order(request));
            } else if (expected >= PATIENCE || request.has_long_groups() && request.needs_whole_groups())
                && !std::mem::replace(&mut state.has_tried_cache, true)
            {
                state.general = Variant::cached(kernel, &self.general_order(request));
            }
        }
        if let Variant::Ordered(ticket) = &state.general
            && let Some(limit) = request.wants_to_wait()
        {
            let ticket = ticket.clone();
            drop(state);
            ticket.wait_for(limit.saturating_sub(ticket.age()));
            state = self.state.lock();
        }
        state.general.poll(kernel);
        state
    }

    fn choose_tuned(&self, mut state: MutexGuard<ClassState>, request: &Request, general: Tuned) -> Choice {
        let expected = general
            .code
            .pace
            .predict(request.part.items())
            .or(request.kernel.pace.predict(request.part.items()));
        let Some(expected) = expected.filter(|&time| time >= WORTH_TUNING) else {
            return general.code.into();
        };
        let contest = state.contest(request, &general);
        drop(state);
        let (kernel, arguments, mut entered) = (request.kernel, request.launch.arguments, contest.lock());
        let order = |passing: &Passing| {
            let mut order = self.general_order(request);
            passing.add_to(&mut order, arguments);
            order
        };
        if !request.is_whole() || entered.is_new() && expected > LONG_LAUNCH {
            return request.choose_for_long_launch(&mut entered, general.code, expected, order);
        }
        let code = entered.pick(kernel, order);
        if !request.admits(&code) {
            return general.code.into();
        }
        let turn = (!entered.is_over()).then(|| Turn(Timekeeper::Contest(contest.clone(), code.clone())));
        Choice { turn, spares_a_core: entered.is_compiling() && expected < BRIEF_LAUNCH, ..code.into() }
    }
}

impl ClassState {
    fn contest(&mut self, request: &Request, general: &Tuned) -> Arc<Lock<Contest>> {
        let is_ignored = self.is_ignored.get_or_insert_with(|| Passing::useless(request.kernel));
        let mut facts = Passing::of(request, is_ignored);
        if let Some(contest) = self.contests.iter().find(|contest| contest.lock().facts == facts) {
            return contest.clone();
        }
        if self.contests.len() == MAX_CONTESTS {
            // Something changes from launch to launch, and code that assumes it would never be used again.
            self.contests
                .drain(..)
                .for_each(|contest| facts.mark_differences(&contest.lock().facts, is_ignored));
            facts = Passing::of(request, is_ignored);
        }
        self.contests.push_mut(Arc::new(Lock::new(Contest::new(facts, general)))).clone()
    }
}

impl Request<'_> {
    /// A launch that may never come back cannot wait for a trial, and takes the first plan on trust.
    fn choose_for_long_launch(
        &self,
        contest: &mut Contest,
        general: Arc<Code>,
        expected: Duration,
        order: impl FnOnce(&Passing) -> Order,
    ) -> Choice {
        let has_paced = general.pace.predict(1).is_some();
        let general_until = |until| Choice {
            until: Some(until),
            grain: Some(self.part.local_size),
            ..general.clone().into()
        };
        match contest.first_plan(self.kernel, has_paced && expected > LONG_LAUNCH, order) {
            Variant::Ready(tuned) if tuned.code.tiles(self.part, self.geometry) => tuned.code.into(),
            Variant::Ordered(ticket) => general_until(Box::new(move |_| ticket.poll().is_some())),
            Variant::Unordered if !has_paced && expected > LONG_LAUNCH => {
                general_until(Box::new(|time| time > PATIENCE))
            }
            _ => general.into(),
        }
    }
}
