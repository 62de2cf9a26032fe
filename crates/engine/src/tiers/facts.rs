//! What tuned code may assume about a launch. Code runs only where its facts compare equal.

use std::array::from_fn;
use std::sync::atomic::Ordering::Relaxed;

use ferrocl_abi::MAX_LANES;
use ferrocl_ir::{ArgumentKind, Op};
use ferrocl_vectorize::Setting;
use smallvec::SmallVec;

use super::Request;
use super::instant::{format_facts, format_key};
use super::order::Order;
use crate::{Binding, Kernel, Memory, Settings};

/// What seldom changes between the launches of a kernel. All its tuned code assumes these.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Lasting {
    setting: Setting,
    /// Image formats, samplers and the sizes of local arguments.
    bindings: SmallVec<[u32; 2], 8>,
    /// A bit for each argument that shares no memory with another.
    unaliased: u64,
    /// Likewise for each that kernels may write to.
    writable: u64,
    may_give_up: bool,
    may_go_solo: bool,
}

impl Lasting {
    pub fn of(request: &Request) -> Self {
        let &Request { kernel, launch, geometry, part, claim } = request;
        let binding = |binding: &Binding| match *binding {
            Binding::Local(size) => Some([size as u32, (size >> 32) as u32]),
            _ => format_key(binding),
        };
        let sees_groups = kernel.summary().reads_groups || request.needs_whole_groups();
        Lasting {
            setting: Setting {
                local_size: sees_groups.then_some(part.local_size),
                enqueued_local_size: sees_groups.then_some(geometry.enqueued_local_size),
                global_size: None,
                id_limits: from_fn(|dim| {
                    id_limit(geometry.global_offset[dim] + geometry.global_size[dim], geometry.dimensions)
                }),
                has_offset: geometry.global_offset != [0; 3],
                items_per_thread: items_per_thread(geometry.global_size, &kernel.unit.settings),
                cuts_groups: sees_groups && request.cuts_groups(),
                is_urgent: !launch.profiled,
            },

            bindings: launch.arguments.iter().filter_map(binding).collect(),
            unaliased: unaliased(launch.arguments),
            writable: bits(launch.arguments.iter().map(|b| b.memory().is_some_and(|memory| memory.writable))),
            may_give_up: !kernel.tiers.gives_up_often.load(Relaxed),
            // The host may have atomics of its own on shared virtual memory.
            may_go_solo: claim.is_some() && launch.shared.is_empty(),
        }
    }

    pub fn order(&self, kernel: &Kernel, arguments: &[Binding]) -> Order {
        let mut facts = format_facts(arguments);
        facts.local_size = self.setting.local_size;
        facts.enqueued_local_size = self.setting.enqueued_local_size;
        facts.global_offset = (!self.setting.has_offset).then_some([0; 3]);
        for (index, binding) in (0..).zip(arguments) {
            let (argument, has) = (facts.argument(index), |bits: u64| bits.unbounded_shr(index) & 1 == 1);
            (argument.unaliased, argument.writable) = (has(self.unaliased), has(self.writable));
            if let Binding::Local(size) = *binding {
                argument.size = Some(size);
            }
        }
        let settings = &kernel.unit.settings;
        Order {
            facts,
            setting: self.setting,
            isa: settings.isa,
            stoppable: settings.timeout.is_some(),
            may_give_up: self.may_give_up,
            may_go_solo: self.may_go_solo,
            rank: 0,
            tweaks: Vec::new(),
        }
    }
}

/// Rounds up to one of a few limits: one that leaves lanes idle, that of a side of a plane whose indices
/// fit in 32 bits, and that of such an index.
fn id_limit(end: u64, dimensions: u64) -> Option<u32> {
    let limits: &[u32] = if dimensions == 1 { &[1, 1 << 30] } else { &[1, 4, 1 << 15, 1 << 30] };
    limits.iter().copied().find(|&limit| end <= limit.into())
}

/// Rounds down to one lane, one register or one of the largest gangs.
fn items_per_thread(global_size: [u64; 3], settings: &Settings) -> u32 {
    let (items, register) =
        (global_size.iter().product::<u64>() / settings.threads as u64, settings.isa.lanes());
    [MAX_LANES as u32, MAX_LANES as u32 / 2, register]
        .into_iter()
        .find(|&lanes| items >= lanes.into())
        .unwrap_or(1)
}

fn bits(flags: impl Iterator<Item = bool>) -> u64 {
    (0..u64::BITS).zip(flags).fold(0, |bits, (index, flag)| bits | u64::from(flag) << index)
}

fn unaliased(arguments: &[Binding]) -> u64 {
    let memories: SmallVec<_, 16> =
        (0..).zip(arguments).filter_map(|(index, binding)| Some((index, binding.memory()?))).collect();
    let is_alone = |a: &&(u32, &Memory)| memories.iter().all(|b| a.0 == b.0 || !a.1.overlaps(b.1));
    memories.iter().filter(is_alone).fold(0, |bits, &(index, _)| bits | 1u64.unbounded_shl(index))
}

/// What a busy kernel's code may assume as well: the global size, and then for each argument its
/// value or its size. An entry is `None` if it is of no use, or has been seen to change too often.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Passing(SmallVec<Option<u64>, 16>);

impl Passing {
    pub fn of(request: &Request, is_ignored: &[bool]) -> Self {
        let arguments = request.launch.arguments.iter().map(|binding| match binding {
            Binding::Value(bytes) if bytes.len() <= 8 => {
                Some(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
            }
            Binding::Memory(memory) => Some(memory.len as u64),
            _ => None,
        });
        let all = request.geometry.global_size.map(Some).into_iter().chain(arguments);
        Passing(all.zip(is_ignored).map(|(fact, is_ignored)| fact.filter(|_| !is_ignored)).collect())
    }

    /// The entries that are never worth assuming: knowing a float seldom simplifies anything.
    pub fn useless(kernel: &Kernel) -> Vec<bool> {
        let declaration = kernel.declaration();
        let by_value =
            declaration.arguments.iter().map(|argument| matches!(argument.kind, ArgumentKind::Value { .. }));
        let mut useless: Vec<bool> = [false; 3].into_iter().chain(by_value).collect();
        for inst in kernel.unit.module.functions[declaration.entry].values.values() {
            if let (Op::Argument { index, .. }, true) = (inst.op, inst.ty.is_int())
                && let Some(entry) = useless.get_mut(3 + index as usize)
            {
                *entry = false;
            }
        }
        useless
    }

    /// Marks the entries in which two launches differ.
    pub fn mark_differences(&self, other: &Passing, is_ignored: &mut [bool]) {
        self.0.iter().zip(&other.0).zip(is_ignored).for_each(|((a, b), is_ignored)| *is_ignored |= a != b);
    }

    pub fn add_to(&self, order: &mut Order, arguments: &[Binding]) {
        (order.setting.is_urgent, order.setting.cuts_groups) = (false, false);
        if let [Some(x), Some(y), Some(z), ..] = self.0[..] {
            (order.facts.global_size, order.setting.global_size) = (Some([x, y, z]), Some([x, y, z]));
            if !order.setting.has_offset {
                order.setting.id_limits =
                    [x, y, z].map(|size| u32::try_from(size).ok().filter(|&size| size <= 1 << 30));
            }
        }
        for ((index, binding), fact) in (0..).zip(arguments).zip(&self.0[3..]) {
            match (binding, fact) {
                (Binding::Value(bytes), Some(_)) => order.facts.argument(index).bytes = Some(bytes.to_vec()),
                (Binding::Memory(_), &Some(size)) => order.facts.argument(index).size = Some(size),
                _ => {}
            }
        }
    }
}
