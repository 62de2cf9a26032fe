//! Writes a vectorised kernel as LLVM IR. It does no I/O and never touches LLVM itself.
//!
//! The text is already in the form that the machine wants, one register at a time. LLVM only tidies
//! the scalar code, selects instructions and allocates registers.

#![forbid(unsafe_code)]

mod flow;
mod footprint;
mod frame;
mod function;
mod interior;
mod lanes;
mod linear;
mod llvm;
mod memory;
mod packs;
mod probe;
mod regions;
mod remarks;
mod restart;
mod target;
mod values;
mod wide;

use std::collections::BTreeSet;

use ferrocl_abi::TunedLayout;
use ferrocl_passes::Specialisation;
use ferrocl_vectorize::GangProgram;

pub use remarks::Remarks;
pub use target::{Isa, Target};

/// The name of the function that keeps to [`TunedEntry`](ferrocl_abi::TunedEntry).
pub const ENTRY: &str = "kernel";

pub struct Output {
    pub text: String,
    /// As for `opt -passes`.
    pub pipeline: &'static str,
    pub layout: TunedLayout,
    pub remarks: Remarks,
    /// Whether [`Target::streams`] could make a difference.
    pub has_large_output: bool,
    /// Likewise for [`Target::tallies`].
    pub has_tallies: bool,
}

/// `instcombine` is left out on purpose: it is slow, and it narrows masks to `i1` lanes.
const VECTOR_PIPELINE: &str = "function(sroa,early-cse,simplifycfg,loop-mssa(licm),early-cse,adce)";
/// Code for one column has the machine's vectors to itself, for the kernel's own vector types.
const SCALAR_PIPELINE: &str =
    "function(sroa,early-cse,simplifycfg,loop-mssa(licm),early-cse,loop-vectorize,slp-vectorizer,adce)";

/// `facts` are those that the program was prepared with.
pub fn emit(program: &GangProgram, facts: &Specialisation, target: Target) -> Output {
    let layout = frame::Layout::new(program, facts);
    let (mut text, mut remarks, mut declarations) =
        (memory::thunk(program.plan.gang.lanes(), target.isa), Remarks::default(), BTreeSet::new());
    for function in &program.functions {
        let used = function::write((program, &layout, target), function, &mut remarks, &mut text);
        declarations.extend(used.expect("writing to a string cannot fail"));
    }
    text.extend(declarations);
    text.push_str("attributes #0 = { nounwind noinline \"min-legal-vector-width\"=\"512\" \"probe-stack\"=\"inline-asm\" }\n");
    text.push_str(llvm::Writer::METADATA);
    let pipeline = if program.plan.gang.columns() == 1 { SCALAR_PIPELINE } else { VECTOR_PIPELINE };
    Output {
        text,
        pipeline,
        layout: layout.for_engine(program, target.is_solo),
        remarks,
        has_tallies: !layout.footprint.tallies.is_empty(),
        has_large_output: layout.footprint.has_large_output(),
    }
}
