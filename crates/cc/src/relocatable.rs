//! Device code that is linked across files, as `-rdc=true` and `-dc` ask.
//!
//! Each object carries its device code as LLVM bitcode. A link finds those, joins them, and makes one image.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use crate::clang::Clang;
use crate::llvm_ir::pattern;
use crate::{DeviceCode, Image, Part, Result, device};

pub(crate) fn compile(clang: &Clang, source: &OsStr, scratch: &Path) -> Result<Part> {
    let llvm_ir = clang.device(source)?;
    let suffix = format!(".{}", &blake3::hash(llvm_ir.as_bytes()).to_hex()[..16]);
    // Clang exports a file's own kernels and variables, so that the host can find them.
    let private = pattern(r"[@$]_Z(?:L|N(?:\d+\w+?)?12_GLOBAL__N_)\w+");
    let renamed = scratch.join("part.ll");
    fs::write(&renamed, &*private.replace_all(&llvm_ir, format!("${{0}}{suffix}")))?;
    Ok(Part { suffix, bitcode: clang.bitcode(&renamed)? })
}

/// Gives nothing if no input has such code.
pub(crate) fn link(clang: &Clang, inputs: &[OsString], work: &Path) -> Result<Option<Image>> {
    // The host's linker will report a file that cannot be read.
    let files = inputs.iter().filter_map(|input| fs::read(clang.flags.static_file(input)?).ok());
    let mut parts: Vec<Part> = files.flat_map(|bytes| DeviceCode::parts_within(&bytes)).collect();
    parts.sort_by(|a, b| a.suffix.cmp(&b.suffix));
    parts.dedup();
    let write = |part: &Part| {
        let path = work.join(format!("part{}.bc", part.suffix));
        fs::write(&path, &part.bitcode).map(|()| path)
    };
    let paths = parts.iter().map(write).collect::<std::io::Result<Vec<PathBuf>>>()?;
    let Some((first, others)) = paths.split_first() else { return Ok(None) };
    let image = device::image(clang, &clang.link_bitcode(first, others)?, work)?;
    Ok(Some(Image { parts: parts.into_iter().map(|part| part.suffix).collect(), ..image }))
}
