//! Builds CUDA programs with stock clang, to run on OpenCL.
//!
//! Each CUDA file is compiled twice. Its device code goes through LLVM IR to SPIR-V, unoptimised,
//! since every OpenCL driver optimises for itself. That is rewritten to need nothing that OpenCL lacks,
//! and becomes an [`Image`] inside the object file of the host code, which is not patched at all.

#![forbid(unsafe_code)]

mod clang;
mod device;
mod flags;
mod headers;
mod image;
mod launches;
mod llvm_ir;
mod loader;
mod mend;
mod relocatable;
mod rewrite;
mod toolkit;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::clang::Clang;
pub use crate::flags::Flags;
use crate::flags::{Language, Stage};
pub use crate::image::{DeviceCode, Image, Kernel, Parameter, Part, Pointer, Source, Variable};
pub use crate::toolkit::write_toolkit;

/// The version that the headers claim to be.
pub const CUDA_VERSION: &str = "12.0";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("{0}; install clang {version} or later (on Debian, `apt install clang-{version}`), or name it in FERROCL_CLANG", version = clang::OLDEST)]
    NoClang(String),
    /// The source is at fault. If there is no message, clang has printed one.
    #[error("{}", .0.as_deref().unwrap_or("the build failed"))]
    Source(Option<String>),
    #[error("{0}")]
    Io(#[from] io::Error),
}

type Result<T> = std::result::Result<T, Error>;

/// What a build needs from its surroundings.
pub struct Toolchain<'a> {
    /// Overrides the search for clang.
    pub clang: Option<OsString>,
    /// The shared library of the CUDA runtime, which every program carries.
    pub runtime: &'a [u8],
    /// Likewise, the OpenCL driver that the runtime opens by default.
    pub driver: &'a [u8],
}

pub fn build(flags: &Flags, toolchain: &Toolchain) -> Result<()> {
    let work = work_directory()?;
    headers::unpack(work.path())?;
    let clang = Clang::find(toolchain.clang.as_deref(), flags, work.path())?;
    let mut objects = Vec::new();
    for (index, input) in flags.inputs.iter().enumerate() {
        objects.push(match flags.language_of(input) {
            Some(language) => compile(&clang, input, language, &work.path().join(index.to_string()))?.into(),
            None => input.clone(),
        });
    }
    match flags.stage {
        Stage::Preprocess | Stage::DeviceImage | Stage::Compile => Ok(()),
        Stage::Archive => clang.archive(&objects, flags.output_or("a.a")),
        Stage::DeviceLink => {
            let image = relocatable::link(&clang, &objects, work.path())?.unwrap_or_default();
            let object = loader::image_object(&clang, image, work.path())?;
            Ok(fs::copy(object, flags.output_or("a_dlink.o")).map(drop)?)
        }
        Stage::Link => {
            if let Some(image) = relocatable::link(&clang, &objects, work.path())? {
                objects.push(loader::image_object(&clang, image, work.path())?.into());
            }
            objects.push(loader::runtime_object(&clang, toolchain, work.path())?.into());
            clang.link(&objects, flags.output_or("a.out"))
        }
    }
}

/// Returns the path of what it made.
fn compile(clang: &Clang, source: &OsStr, language: Language, scratch: &Path) -> Result<PathBuf> {
    fs::create_dir(scratch)?;
    let flags = clang.flags;
    let output = flags.output_for(source).unwrap_or_else(|| scratch.join("host.o"));
    let device_code = || {
        let code = match flags.is_relocatable && flags.stage != Stage::DeviceImage {
            true => DeviceCode::Part(relocatable::compile(clang, source, scratch)?),
            false => DeviceCode::Image(device::image(clang, &clang.device(source)?, scratch)?),
        };
        Ok(code.encode())
    };
    match (flags.stage, language) {
        (Stage::DeviceImage, _) => fs::write(&output, device_code()?)?,
        (Stage::Preprocess, _) | (_, Language::C | Language::Cpp) => clang.host(source, language, &output)?,
        (_, Language::Cuda) => clang.host_around(source, &output, device_code)?,
    }
    Ok(output)
}

fn work_directory() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("ferrocl-cc").tempdir()
}

fn source_error<T>(message: String) -> Result<T> {
    Err(Error::Source(Some(message)))
}

/// A C++ name as its source spells it, without what LLVM adds after a dot.
fn demangled(name: &str) -> String {
    let name = name.split('.').next().unwrap_or(name);
    let symbol = cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"));
    symbol.and_then(|symbol| symbol.demangle().ok()).unwrap_or_else(|| name.into())
}
