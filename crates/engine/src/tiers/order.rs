//! An order for tuned code, and what comes back with it.

use std::time::Duration;

use ferrocl_abi::TunedLayout;
use ferrocl_ir::Span;
use ferrocl_passes::Specialisation;
use ferrocl_tuned::Isa;
use ferrocl_vectorize::{Plan, Setting};
use serde::{Deserialize, Serialize};

use crate::Kernel;
use crate::code::Needs;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Order {
    pub facts: Specialisation,
    pub setting: Setting,
    pub isa: Isa,
    pub stoppable: bool,
    pub may_give_up: bool,
    pub may_go_solo: bool,
    /// Which of the plans to follow, modulo their number.
    pub rank: u32,
    pub tweaks: Vec<Tweak>,
}

/// A departure from the usual choice of instructions, which only a trial can show to be better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Tweak {
    Stream,
    Tally,
    WideChunks,
    OtherGathers,
    Windows,
    Prefetch,
    Planes,
    Solo,
    UnrollLess,
    UnrollMore,
    Flatten,
}

impl Tweak {
    /// Whether the program changes so much that other ideas deserve a second trial.
    pub fn reshapes(self) -> bool {
        matches!(self, Tweak::UnrollLess | Tweak::UnrollMore | Tweak::Flatten)
    }
}

/// A change to an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Idea {
    Rank(u32),
    Tweak(Tweak),
}

/// What comes back with the code.
#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    pub layout: TunedLayout,
    pub needs: Needs,
    pub plan: Plan,
    pub may_spin: bool,
    /// What might give faster code, the most promising first.
    pub ideas: Vec<Idea>,
    /// How much longer the usual plan would have taken to compile, if this is a stand-in for it.
    pub avoided: Duration,
    pub scattered: Vec<Span>,
    pub divergent_loops: Vec<Span>,
}

impl Order {
    /// These bytes are also what the disk cache is keyed by.
    pub fn encode(&self, kernel: &Kernel) -> Vec<u8> {
        let module = kernel.tiers.module.get_or_init(|| encode(&kernel.unit.module.extract(kernel.index)));
        [&encode(self), &module[..]].concat()
    }
}

impl Receipt {
    pub fn encode(&self) -> Vec<u8> {
        encode(self)
    }

    pub fn decode(metadata: &[u8]) -> Option<Receipt> {
        postcard::from_bytes(metadata).ok()
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_vec(value).expect("a vector takes any value")
}
