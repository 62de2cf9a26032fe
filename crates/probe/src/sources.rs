//! Finds the source that a program was made from.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ptr;

use ferrocl_client::call;
use ferrocl_client::case::Source;
use ferrocl_client::opencl::{ClError, number, text};
use ferrocl_guest::Lock;
use opencl_sys as cl;

use crate::driver::{Handle, handle, info};

pub const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

/// The text is empty unless the program was made from source.
pub fn source_of(program: Handle, device: Handle) -> Result<Source, ClError> {
    let options = text(info!(clGetProgramBuildInfo(program, device, cl::CL_PROGRAM_BUILD_OPTIONS))?);
    let mut source =
        Source::new(text(info!(clGetProgramInfo(program, cl::CL_PROGRAM_SOURCE)).unwrap_or_default()));
    source.add_options(&options.replace(ARGUMENT_INFO, ""));
    Ok(source)
}

/// By the hash of each binary that the program has asked for, since it may load that in place of its source.
static ORIGINS: Lock<BTreeMap<u64, Source>> = Lock::new(BTreeMap::new());

/// # Safety
/// The program is live.
pub unsafe fn note_origin(program: Handle) -> Result<(), ClError> {
    let devices = info!(clGetProgramInfo(program, cl::CL_PROGRAM_DEVICES))?;
    for (device, binary) in devices.chunks(size_of::<Handle>()).zip(binaries(program)?) {
        let source = source_of(program, handle(device))?;
        ORIGINS
            .lock()
            .extend((!source.text.is_empty() && !binary.is_empty()).then(|| (hash(binary), source)));
    }
    Ok(())
}

pub fn origin_of(program: Handle) -> Option<Source> {
    binaries(program).ok()?.into_iter().find_map(|binary| ORIGINS.lock().get(&hash(binary)).cloned())
}

/// One for each of the program's devices.
fn binaries(program: Handle) -> Result<Vec<Vec<u8>>, ClError> {
    let sizes = info!(clGetProgramInfo(program, cl::CL_PROGRAM_BINARY_SIZES))?;
    let mut binaries: Vec<Vec<u8>> =
        sizes.chunks(size_of::<usize>()).map(|size| vec![0; number(size) as usize]).collect();
    let mut places: Vec<*mut u8> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
    let (name, places) = (cl::CL_PROGRAM_BINARIES, places.as_mut_ptr().cast());
    // SAFETY: the program is live, and each place has the room that the driver asked for.
    unsafe { call!(program, clGetProgramInfo(program, name, sizes.len(), places, ptr::null_mut())) }?;
    Ok(binaries)
}

pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
