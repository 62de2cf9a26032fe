//! What the runtime needs to know about a kernel before anything is compiled.

use ferrocl_ir::{EntitySet, Kernel, Module, Op, Query, Space};

const DEFAULT_SUB_GROUP_SIZE: u32 = 16;

/// Covers all the code that a kernel reaches, including any that optimisation will remove.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub uses_barriers: bool,
    /// Sub-group barriers, ballots or shuffles.
    pub uses_sub_groups: bool,
    /// Has atomics on memory that other groups may see.
    pub shares_atomics: bool,
    /// Asks for local ids, group ids or anything else that depends on the local size.
    pub reads_groups: bool,
    /// A guess, from jumps to earlier blocks.
    pub has_loop: bool,
    /// How many dimensions it asks for ids along.
    pub dimensions: u8,
    /// In instructions.
    pub size: usize,
    /// How many of them load or store outside private memory.
    pub accesses: usize,
    /// The total size of the variables in local memory, without arguments. Zero only if there are none.
    pub local_size: u64,
    /// An estimate: the size of the private variables before any is moved to registers.
    pub private_size: u64,
}

impl Summary {
    pub fn new(module: &Module, kernel: &Kernel) -> Self {
        let mut summary = Summary::default();
        let (mut functions, mut variables) = (EntitySet::new(), EntitySet::new());
        let mut pending = vec![kernel.entry];
        while let Some(id) = pending.pop() {
            let func = &module.functions[id];
            for slot in func.slots.values() {
                summary.private_size = summary.private_size.saturating_add(slot.size);
            }
            summary.has_loop |= func
                .blocks
                .iter()
                .any(|(block, data)| data.terminator.edges().iter().any(|edge| edge.target <= block));
            for op in func.instructions().map(|value| func.values[value].op) {
                summary.size += 1;
                if let Op::WorkItem(Query::GlobalId | Query::LocalId, dim) = op {
                    summary.dimensions = summary.dimensions.max(dim + 1);
                }
                match op {
                    Op::WorkItem(
                        Query::GlobalId | Query::GlobalSize | Query::GlobalOffset | Query::Dimensions,
                        _,
                    ) => {}
                    Op::WorkItem(..) => summary.reads_groups = true,
                    Op::Atomic(_, space) if space != Space::Local => summary.shares_atomics = true,
                    Op::Barrier => summary.uses_barriers = true,
                    Op::SubGroupBarrier | Op::Ballot | Op::Shuffle => summary.uses_sub_groups = true,
                    Op::Load(access) | Op::Store(access) if access.space != Space::Private => {
                        summary.accesses += 1;
                    }
                    Op::Call(callee) if functions.insert(callee) => pending.push(callee),
                    Op::GlobalAddress(global)
                        if module.globals[global].space == Space::Local && variables.insert(global) =>
                    {
                        summary.local_size =
                            summary.local_size.saturating_add(module.globals[global].size.max(1));
                    }
                    _ => {}
                }
            }
        }
        summary
    }
}

/// The kernel's required size, or else 16.
pub fn sub_group_size(kernel: &Kernel) -> u32 {
    kernel.required_sub_group_size.unwrap_or(DEFAULT_SUB_GROUP_SIZE)
}
