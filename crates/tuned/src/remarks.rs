//! What a kernel's author may want to know about its vector code.

use std::collections::BTreeSet;

use ferrocl_ir::Span;

#[derive(Clone, Debug, Default)]
pub struct Remarks {
    /// Accesses whose addresses have no known relation between lanes.
    pub scattered: BTreeSet<Span>,
    /// The tests of loops that some lanes leave before others.
    pub divergent_loops: BTreeSet<Span>,
    /// Whether lanes may part ways at some branch.
    pub has_masked_branches: bool,
    /// Whether [`Target::windows`](crate::Target::windows) could make a difference.
    pub could_use_windows: bool,
    /// Likewise for [`Target::prefetches`](crate::Target::prefetches).
    pub could_prefetch: bool,
    /// Likewise for [`Target::is_solo`](crate::Target::is_solo).
    pub could_go_solo: bool,
}
