//! The machine that code is written for.

use serde::{Deserialize, Serialize};

/// The instruction sets, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Isa {
    /// AArch64. Like the next, it has 128-bit vectors and no masked accesses or gathers.
    Neon,
    /// x86-64 with SSE2.
    Baseline,
    /// x86-64-v3.
    Avx2,
    /// x86-64-v4.
    Avx512,
}

impl Isa {
    /// As settings and reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            Isa::Neon => "neon",
            Isa::Baseline => "baseline",
            Isa::Avx2 => "avx2",
            Isa::Avx512 => "avx512",
        }
    }

    /// How many 32-bit lanes a register has.
    pub fn lanes(self) -> u32 {
        match self {
            Isa::Neon | Isa::Baseline => 4,
            Isa::Avx2 => 8,
            Isa::Avx512 => 16,
        }
    }

    pub fn registers(self) -> u32 {
        if matches!(self, Isa::Neon | Isa::Avx512) { 32 } else { 16 }
    }

    pub fn has_gathers(self) -> bool {
        self >= Isa::Avx2
    }

    /// LLVM's name for a processor that has nothing optional.
    pub fn plainest_cpu(self) -> &'static str {
        if self == Isa::Neon { "generic" } else { "x86-64" }
    }

    /// The calling convention that keeps the most registers. On AArch64, LLVM has `preserve_allcc` only
    /// from version 17.
    pub(crate) fn preserving_convention(self) -> &'static str {
        if self == Isa::Neon { "preserve_mostcc" } else { "preserve_allcc" }
    }

    /// The instructions that LLVM may use, as for `llc -mattr`. They are spelt out because an old LLVM
    /// does not know a new processor.
    pub fn features(self) -> String {
        let instructions = match self {
            // A processor's name may imply SVE, which the kernel or hypervisor can have turned off.
            Isa::Neon => return "+neon,-sve".into(),
            Isa::Baseline => "-sse3",
            Isa::Avx2 => "+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,+popcnt,+movbe,-avx512f",
            Isa::Avx512 => {
                "+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,+popcnt,+movbe,+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl,\
                 -prefer-256-bit"
            }
        };
        // LLVM's own `vzeroupper` would undo what the fallback preserves.
        format!("{instructions},-vzeroupper,+fast-gather")
    }

    /// The most registers that are quicker to permute than a gather is to run.
    pub(crate) fn table_registers(self) -> u32 {
        if self == Isa::Avx512 { 16 } else { 4 }
    }

    pub(crate) fn has_mask_registers(self) -> bool {
        self == Isa::Avx512
    }

    pub(crate) fn has_masked_accesses(self, element_bytes: u32) -> bool {
        self == Isa::Avx512 || (self == Isa::Avx2 && element_bytes >= 4)
    }
}

/// Choices of instructions. None of them changes a kernel's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub isa: Isa,
    /// Whether to use gather instructions where speed matters. On some processors they lose to scalar
    /// loads, but they are much quicker to compile.
    pub gathers: bool,
    /// Whether code that compiles quickly is worth more than the last bit of speed.
    pub is_terse: bool,
    /// Whether a gather first tests if its lanes lie close together.
    pub windows: bool,
    /// Whether a gang fetches the next one's records.
    pub prefetches: bool,
    /// Whether large outputs bypass the caches.
    pub streams: bool,
    /// Whether each thread counts into its own copy of a small array of counters.
    pub tallies: bool,
    /// Whether one thread runs the launch and has its buffers to itself, so that atomics need no lock.
    pub is_solo: bool,
    /// The most lanes in one of LLVM's vectors. LLVM splits those that are wider than a register.
    pub chunk_lanes: u32,
    /// Whether loops watch [`Frame::stop`](ferrocl_abi::Frame::stop).
    pub stoppable: bool,
    /// Whether the engine can have a tile or group run again; see [`TunedEntry`](ferrocl_abi::TunedEntry).
    pub may_give_up: bool,
}
