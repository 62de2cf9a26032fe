//! libLLVM's C API, as far as compiling one module needs it. Only the helper calls it.

use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use libloading::os::unix::{Library, RTLD_LAZY};

use crate::arch::{BACK_END, TRIPLE};
use crate::{Source, Toolchain, VERSIONS};

type Handle = *mut c_void;
type Text = *const c_char;

const RETURN_STATUS: c_int = 2;
const LEVEL_LESS: c_int = 1;
const LEVEL_AGGRESSIVE: c_int = 3;
const RELOC_PIC: c_int = 2;
const CODE_MODEL_SMALL: c_int = 3;

/// A command line. By default the register coalescer recomputes a constant's live range for each of up to a
/// hundred uses, which in a function of thousands of blocks takes most of a minute.
const OPTIONS: [&CStr; 2] = [c"ferrocl", c"-late-remat-update-threshold=2"];

#[derive(Clone, Copy)]
pub enum Output {
    Assembly = 0,
    Object = 1,
}

macro_rules! api {
    ($(fn $name:ident($($param:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        struct Api {
            $($name: unsafe extern "C" fn($($param),*) $(-> $result)?,)*
        }

        impl Api {
            fn find(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of LLVM's C headers, in every version that we accept.
                Ok(unsafe { Api { $($name: *library.get(stringify!($name).as_bytes())?,)* } })
            }
        }
    };
}

api! {
    fn LLVMGetHostCPUName() -> Text;
    fn LLVMGetHostCPUFeatures() -> Text;
    fn LLVMParseCommandLineOptions(c_int, *const Text, Text);
    fn LLVMGetTargetFromTriple(Text, *mut Handle, *mut Text) -> c_int;
    fn LLVMCreateTargetMachine(Handle, Text, Text, Text, c_int, c_int, c_int) -> Handle;
    fn LLVMDisposeTargetMachine(Handle);
    fn LLVMCreateTargetDataLayout(Handle) -> Handle;
    fn LLVMDisposeTargetData(Handle);
    fn LLVMContextCreate() -> Handle;
    fn LLVMContextDispose(Handle);
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(Text, usize, Text) -> Handle;
    fn LLVMGetBufferStart(Handle) -> *const u8;
    fn LLVMGetBufferSize(Handle) -> usize;
    fn LLVMDisposeMemoryBuffer(Handle);
    fn LLVMParseIRInContext(Handle, Handle, *mut Handle, *mut Text) -> c_int;
    fn LLVMSetTarget(Handle, Text);
    fn LLVMSetModuleDataLayout(Handle, Handle);
    fn LLVMVerifyModule(Handle, c_int, *mut Text) -> c_int;
    fn LLVMCreatePassBuilderOptions() -> Handle;
    fn LLVMDisposePassBuilderOptions(Handle);
    fn LLVMRunPasses(Handle, Text, Handle, Handle) -> Handle;
    fn LLVMGetErrorMessage(Handle) -> Text;
    fn LLVMTargetMachineEmitToMemoryBuffer(Handle, Handle, c_int, *mut Text, *mut Handle) -> c_int;
}

pub struct Llvm {
    api: Api,
    target: Handle,
    /// As for `llc -mattr`, each with its comma. A hypervisor can hide instructions that the processor's name implies.
    missing_features: String,
    pub toolchain: Toolchain,
}

/// Disposes of one of LLVM's objects when dropped.
struct Owned(Handle, unsafe extern "C" fn(Handle));

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: each is made with the function that disposes of its kind of object.
        unsafe { self.1(self.0) }
    }
}

impl Llvm {
    /// The library stays loaded for good.
    pub fn load(path: &Path) -> Result<Self, String> {
        // SAFETY: a library that misbehaves can harm only the helper.
        let library = unsafe { Library::open(Some(path), RTLD_LAZY) }.map_err(cause)?;
        let library = Box::leak(Box::new(library));
        let api = Api::find(library).map_err(cause)?;
        let major_version = major_version(library);
        if major_version < *VERSIONS.start() {
            return Err(format!("it is older than LLVM {}", VERSIONS.start()));
        }
        // SAFETY: these take no objects, and give a target or a message. The options are static strings.
        unsafe {
            for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
                let name = format!("LLVMInitialize{BACK_END}{part}");
                library.get::<unsafe extern "C" fn()>(name.as_bytes()).map_err(cause)?();
            }
            (api.LLVMParseCommandLineOptions)(
                OPTIONS.len() as c_int,
                OPTIONS.map(CStr::as_ptr).as_ptr(),
                c"".as_ptr(),
            );
            let mut target = null_mut();
            checked(|message| (api.LLVMGetTargetFromTriple)(TRIPLE.as_ptr(), &mut target, message))?;
            let host_cpu = text((api.LLVMGetHostCPUName)());
            let features = text((api.LLVMGetHostCPUFeatures)());
            let missing_features = features
                .split(',')
                .filter(|feature| feature.starts_with('-'))
                .flat_map(|feature| [feature, ","])
                .collect();
            Ok(Llvm { api, target, missing_features, toolchain: Toolchain { major_version, host_cpu } })
        }
    }

    pub fn compile(&self, source: &Source, output: Output) -> Result<Vec<u8>, String> {
        let api = &self.api;
        let c_string = |text: &str| CString::new(text).map_err(|error| error.to_string());
        let missing = if source.cpu == self.toolchain.host_cpu { &self.missing_features[..] } else { "" };
        let features = format!("{missing}{}", source.features);
        let (cpu, features, pipeline) =
            (c_string(&source.cpu)?, c_string(&features)?, c_string(&source.pipeline)?);
        let level = if source.hurry { LEVEL_LESS } else { LEVEL_AGGRESSIVE };
        // SAFETY: each object is used while its owner lives. The parser takes over its buffer, and the
        // context owns the module.
        unsafe {
            let machine = (api.LLVMCreateTargetMachine)(
                self.target,
                TRIPLE.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                level,
                RELOC_PIC,
                CODE_MODEL_SMALL,
            );
            let machine = Owned(machine, api.LLVMDisposeTargetMachine);
            let context = Owned((api.LLVMContextCreate)(), api.LLVMContextDispose);
            let (start, len) = (source.text.as_ptr().cast(), source.text.len());
            let input = (api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(start, len, c"kernel".as_ptr());
            let mut module = null_mut();
            checked(|message| (api.LLVMParseIRInContext)(context.0, input, &mut module, message))?;
            let layout = Owned((api.LLVMCreateTargetDataLayout)(machine.0), api.LLVMDisposeTargetData);
            (api.LLVMSetTarget)(module, TRIPLE.as_ptr());
            (api.LLVMSetModuleDataLayout)(module, layout.0);
            checked(|message| (api.LLVMVerifyModule)(module, RETURN_STATUS, message))?;

            if !pipeline.is_empty() {
                let options = Owned((api.LLVMCreatePassBuilderOptions)(), api.LLVMDisposePassBuilderOptions);
                let error = (api.LLVMRunPasses)(module, pipeline.as_ptr(), machine.0, options.0);
                if !error.is_null() {
                    return Err(text((api.LLVMGetErrorMessage)(error)));
                }
            }
            let mut buffer = null_mut();
            checked(|message| {
                (api.LLVMTargetMachineEmitToMemoryBuffer)(
                    machine.0,
                    module,
                    output as c_int,
                    message,
                    &mut buffer,
                )
            })?;
            let buffer = Owned(buffer, api.LLVMDisposeMemoryBuffer);
            Ok(std::slice::from_raw_parts(
                (api.LLVMGetBufferStart)(buffer.0),
                (api.LLVMGetBufferSize)(buffer.0),
            )
            .into())
        }
    }
}

/// The dynamic linker's own words, which name the file or the symbol.
fn cause(error: libloading::Error) -> String {
    error.source().unwrap_or(&error).to_string()
}

/// Zero for any version before 15.
fn major_version(library: &Library) -> u32 {
    type GetVersion = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint);
    // SAFETY: that is the function's signature, and it skips null pointers. The other is not called.
    unsafe {
        if let Ok(get_version) = library.get::<GetVersion>(b"LLVMGetVersion") {
            let mut major = 0;
            get_version(&mut major, null_mut(), null_mut());
            return major;
        }
        // Version 15 has this, but not yet the function above.
        library.get::<Handle>(b"LLVMContextSetOpaquePointers").map_or(0, |_| 15)
    }
}

/// Makes a call that gives non-zero and a message when it fails. The helper is too short-lived to
/// need the message freed.
fn checked(call: impl FnOnce(*mut Text) -> c_int) -> Result<(), String> {
    let mut message = null();
    // SAFETY: a call that fails has set the message.
    if call(&mut message) == 0 { Ok(()) } else { Err(unsafe { text(message) }) }
}

/// # Safety
///
/// `start` must point to a C string.
unsafe fn text(start: Text) -> String {
    // SAFETY: the caller says so.
    unsafe { CStr::from_ptr(start) }.to_string_lossy().trim_end().to_owned()
}
