//! x86-64, where every relocation is a distance of 32 bits.

use std::arch::x86_64::{__cpuid, __cpuid_count};
use std::ffi::CStr;

use object::elf::{self, RelocationType};

pub const TRIPLE: &CStr = c"x86_64-unknown-linux-gnu";
pub const BACK_END: &str = "X86";

/// `jmp [rip + 2]`, and two bytes of padding.
pub const STUB: [u8; 8] = [0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc];

pub fn names_slot(kind: RelocationType) -> bool {
    matches!(kind, elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX)
}

pub fn relocate(kind: RelocationType, _word: u32, place: i64, target: i64) -> Option<u32> {
    let is_distance = names_slot(kind) || matches!(kind, elf::R_X86_64_PC32 | elf::R_X86_64_PLT32);
    i32::try_from(target - place).ok().filter(|_| is_distance).map(i32::cast_unsigned)
}

/// The vendor; the family, model and stepping; and the flags of the instructions that a hypervisor may hide.
pub fn cpu_model() -> [u32; 7] {
    let (basic, extended) = (__cpuid(1), __cpuid_count(7, 0));
    [__cpuid(0).ebx, basic.eax, basic.ecx, extended.ebx, extended.ecx, extended.edx, __cpuid_count(7, 1).eax]
}
