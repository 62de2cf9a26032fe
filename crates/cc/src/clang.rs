//! Finds clang, and runs each step of a build with it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::NamedTempFile;

use crate::flags::{Flags, Language, Stage};
use crate::{CUDA_VERSION, Error, Result, headers, launches, source_error};

/// The first version of clang whose SPIR-V back end takes what CUDA code becomes.
pub(crate) const OLDEST: u32 = 22;
/// How many later versions are looked for by name.
const LATER_VERSIONS: u32 = 8;

const SPIRV_EXTENSIONS: &str =
    "--spirv-ext=+SPV_EXT_shader_atomic_float_add,+SPV_EXT_relaxed_printf_string_address_space";

const CUDA_FLAGS: &[&str] = &[
    "--offload=spirv64",
    "-nogpuinc",
    "-nogpulib",
    "-D__CUDACC__",
    "-D__NVCC__",
    "-includecuda_runtime.h",
    // nvcc, and the GCC behind it, let these pass.
    "-Wno-c++11-narrowing",
    "-Wno-register",
    "-Wno-reserved-user-defined-literal",
];

/// Device code is compiled as HIP, which differs from CUDA in one way that matters here: its kernels are
/// kernels even when their types do not say so. See `__global__` in `base.h`.
const DEVICE_FLAGS: &[&str] = &[
    "-U__HIP__",
    "-U__HIPCC__",
    "-U__HIP_DEVICE_COMPILE__",
    "-D__CUDA__",
    "-D__CUDA_ARCH__=700",
    "-D__cudaPushCallConfiguration=__hipPushCallConfiguration",
    // Device code must read a `char` as the host does.
    if std::ffi::c_char::MIN == 0 { "-funsigned-char" } else { "-fsigned-char" },
    "-fvisibility=default",
    "-fno-threadsafe-statics",
    "--cuda-device-only",
    "-O0",
    "-w",
    // The driver would drop `-gline-tables-only` for this target.
    "-Xclang=-debug-info-kind=line-tables-only",
    "-Xclang=-dwarf-version=4",
    "-fno-discard-value-names",
];

/// For diagnostics that reach the terminal through this process.
fn colour() -> Option<&'static str> {
    io::stderr().is_terminal().then_some("-fcolor-diagnostics")
}

pub(crate) struct Clang<'f> {
    program: OsString,
    pub flags: &'f Flags,
    work: PathBuf,
    /// Where clang keeps its own headers.
    resources: PathBuf,
}

impl<'f> Clang<'f> {
    /// `work` is where the headers are unpacked.
    pub fn find(chosen: Option<&OsStr>, flags: &'f Flags, work: &Path) -> Result<Self> {
        let numbered = (OLDEST..=OLDEST + LATER_VERSIONS).map(|version| format!("clang-{version}").into());
        let candidates: Vec<OsString> =
            chosen.map_or_else(|| numbered.chain(["clang".into()]).collect(), |name| vec![name.into()]);
        let mut problem = format!("cannot run {}", chosen.unwrap_or("clang".as_ref()).display());
        for program in candidates {
            let Ok(output) = Command::new(&program).arg("-print-resource-dir").output() else { continue };
            // The directory is named after the version.
            let resources = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim());
            let version =
                resources.file_name().map_or("unknown".into(), |name| name.to_string_lossy().into_owned());
            if version.split('.').next().and_then(|major| major.parse().ok()) >= Some(OLDEST) {
                return Ok(Clang { program, flags, work: work.into(), resources });
            }
            problem = format!("{} is version {version}", program.display());
        }
        Err(Error::NoClang(problem))
    }

    /// The caller names the source, after its language.
    fn compiler(&self, source: &OsStr, language: Language) -> Result<Command> {
        let mut command = Command::new(&self.program);
        command.arg("-isystem").arg(self.work.join(headers::DIRECTORY));
        if language == Language::Cuda {
            command.args(CUDA_FLAGS).arg("-Xclang").arg(format!("-target-sdk-version={CUDA_VERSION}"));
            // Clang will report a file that cannot be read.
            if let Some(text) = fs::read(source).ok().and_then(|text| launches::joined(&text)) {
                let (mut copy, path) = NamedTempFile::new_in(&self.work)?.keep().map_err(io::Error::from)?;
                copy.write_all(&text)?;
                command
                    .args(["-Xclang", "-remap-file", "-Xclang"])
                    .arg([source, path.as_ref()].join(";".as_ref()));
            }
        }
        command.args(&self.flags.common);
        command.args(
            self.flags.standard.iter().filter(|_| language != Language::C).map(|name| format!("-std={name}")),
        );
        Ok(command)
    }

    /// Gives LLVM IR as text. Warnings are left to the host's compilation, which sees the same source.
    pub fn device(&self, source: &OsStr) -> Result<String> {
        let mut command = self.compiler(source, Language::Cuda)?;
        command.args(DEVICE_FLAGS).arg("-isystem").arg(self.resources.join("include/cuda_wrappers"));
        command.args(["-x", "hip"]).arg(source);
        command.arg(if self.flags.forbids_contraction { "-ffp-contract=off" } else { "-ffp-contract=on" });
        // These variables are for HIP's runtime and for LLVM's optimiser.
        let is_wanted =
            |line: &&str| !line.starts_with("@__hip_cuid_") && !line.starts_with("@llvm.compiler.used");
        Ok(self.llvm_ir(&mut command)?.split_inclusive('\n').filter(is_wanted).collect())
    }

    fn for_llvm_ir(&self, input: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(["--target=spirv64", "-O0", "-w", "-fno-discard-value-names", "-fno-crash-diagnostics"]);
        command.arg(input);
        command
    }

    pub fn bitcode(&self, llvm_ir: &Path) -> Result<Vec<u8>> {
        self.output(self.for_llvm_ir(llvm_ir).args(["-c", "-emit-llvm"]))
    }

    /// Gives LLVM IR as text.
    pub fn link_bitcode(&self, first: &Path, others: &[PathBuf]) -> Result<String> {
        let mut command = self.for_llvm_ir(first);
        for other in others {
            command.args(["-Xclang", "-mlink-bitcode-file", "-Xclang"]).arg(other);
        }
        self.llvm_ir(&mut command)
    }

    pub fn spirv(&self, llvm_ir: &Path) -> Result<Vec<u8>> {
        let mut command = self.for_llvm_ir(llvm_ir);
        let result = self.announced(command.args(["-c", "-mllvm", SPIRV_EXTENSIONS, "-o", "-"])).output()?;
        if result.status.success() {
            return Ok(result.stdout);
        }
        // The rest is a stack trace.
        let errors = String::from_utf8_lossy(&result.stderr);
        let cause = errors.lines().find(|line| line.contains("error")).unwrap_or("it crashed");
        source_error(format!("clang cannot turn the device code into SPIR-V: {cause}"))
    }

    fn for_host(&self, source: &OsStr, language: Language, output: &Path) -> Result<Command> {
        let mut command = self.compiler(source, language)?;
        command.args(match language {
            Language::C => ["-x", "c"].as_slice(),
            Language::Cpp => &["-x", "c++"],
            Language::Cuda => &["--cuda-host-only", "-x", "cuda"],
        });
        command.arg(source);
        command.arg(if self.flags.stage == Stage::Preprocess { "-E" } else { "-c" });
        command.arg("-Qunused-arguments").args(&self.flags.host).args(&self.flags.passed);
        command.arg("-o").arg(output);
        Ok(command)
    }

    pub fn host(&self, source: &OsStr, language: Language, output: &Path) -> Result<()> {
        self.run(&mut self.for_host(source, language, output)?)
    }

    /// Compiles the host's half of a CUDA file, with the result of `device_code` embedded. The two run at the
    /// same time, since clang reads that result only after it has parsed the whole file.
    pub fn host_around(
        &self,
        source: &OsStr,
        output: &Path,
        device_code: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<()> {
        // Held back, because most errors are found in both halves.
        let mut diagnostics = tempfile::tempfile()?;
        let mut command = self.for_host(source, Language::Cuda, output)?;
        command.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/stdin"]);
        command.args(colour());
        let mut host =
            self.announced(&mut command).stdin(Stdio::piped()).stderr(diagnostics.try_clone()?).spawn()?;
        let code = device_code();
        // The pipe is broken only if the host's half has failed, which its status tells.
        _ = host.stdin.take().map(|mut pipe| pipe.write_all(code.as_deref().unwrap_or_default()));
        let status = host.wait()?;
        if let Err(error) = code {
            if status.success() && output.is_file() {
                fs::remove_file(output)?;
            }
            return Err(error);
        }
        diagnostics.rewind()?;
        io::copy(&mut diagnostics, &mut io::stderr())?;
        if status.success() { Ok(()) } else { Err(Error::Source(None)) }
    }

    /// Compiles C of our own, which includes files from `directory`.
    pub fn own_source(&self, directory: &Path, name: &str, text: &str) -> Result<PathBuf> {
        let source = directory.join(name);
        let object = source.with_extension("o");
        fs::write(&source, text)?;
        let mut command = Command::new(&self.program);
        self.run(command.args(["-c", "-fPIC", "-I"]).arg(directory).arg(source).arg("-o").arg(&object))?;
        Ok(object)
    }

    pub fn link(&self, inputs: &[OsString], output: &Path) -> Result<()> {
        let mut command = Command::new(&self.program);
        command.args(["--driver-mode=g++", "-Qunused-arguments", "-pthread"]);
        command.args(&self.flags.passed).args(&self.flags.linker).args(inputs);
        self.run(command.args(["-ldl", "-o"]).arg(output))
    }

    /// Like a link, it replaces its output.
    pub fn archive(&self, objects: &[OsString], output: &Path) -> Result<()> {
        if output.is_file() {
            fs::remove_file(output)?;
        }
        self.run(Command::new("ar").args(["qcs", "--"]).arg(output).args(objects))
    }

    fn announced<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        if self.flags.verbose {
            eprintln!("{command:?}");
        }
        command
    }

    fn run(&self, command: &mut Command) -> Result<()> {
        if self.announced(command).status()?.success() { Ok(()) } else { Err(Error::Source(None)) }
    }

    fn output(&self, command: &mut Command) -> Result<Vec<u8>> {
        let result = self.announced(command.args(colour()).args(["-o", "-"])).output()?;
        io::stderr().write_all(&result.stderr)?;
        // Clang does not call it by NVIDIA's name.
        let is_nested = String::from_utf8_lossy(&result.stderr).contains("device-side kernel call");
        let message = is_nested.then(|| "dynamic parallelism is not supported".into());
        if result.status.success() { Ok(result.stdout) } else { Err(Error::Source(message)) }
    }

    fn llvm_ir(&self, command: &mut Command) -> Result<String> {
        Ok(String::from_utf8_lossy_owned(self.output(command.args(["-S", "-emit-llvm"]))?))
    }
}
