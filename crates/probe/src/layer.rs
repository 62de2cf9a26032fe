//! An OpenCL layer (`cl_loader_layers`) that saves each launch just before the driver sees it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString, c_char, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{LazyLock, MutexGuard, OnceLock};
use std::{env, mem, ptr, slice};

use ferrocl_client::capture::{DIRECTORY_VARIABLE, KERNEL_VARIABLE, LAUNCHES_VARIABLE};
use ferrocl_client::case::{Case, Launch};
use ferrocl_guest::{Lock, in_default_float_mode};
use opencl_sys as cl;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100};

use crate::driver::Handle;
use crate::snapshot::{Pending, Setting};
use crate::sources::{ARGUMENT_INFO, note_origin};

/// A dispatch table. Its reserved slots are pointers, which are never followed.
struct Table(cl_icd_dispatch);
// SAFETY: a table is not changed once it is shared.
unsafe impl Send for Table {}
// SAFETY: as above.
unsafe impl Sync for Table {}

/// That of the first loader. A wheel may bring a second, but either one reaches a driver through its objects.
static NEXT: OnceLock<Table> = OnceLock::new();

/// Passes a call on to the next layer, or to the driver.
macro_rules! forward {
    ($function:ident($($argument:expr),*), $otherwise:expr) => {
        match NEXT.get().and_then(|next| next.0.$function) {
            // SAFETY: the arguments are the program's own, or stand for them.
            Some(function) => unsafe { function($($argument),*) },
            None => $otherwise,
        }
    };
    ($function:ident($($argument:expr),*)) => { forward!($function($($argument),*), cl::CL_INVALID_OPERATION) };
}

struct Recorder {
    directory: PathBuf,
    launches_wanted: usize,
    only_kernel: Option<String>,
    /// The arguments of each kernel object, by its address.
    settings: BTreeMap<usize, BTreeMap<u32, Setting>>,
    /// By the kernel's name and a hash of its program.
    launches_seen: BTreeMap<(String, u64), usize>,
    /// While there is one, waiting for the queue could wait for the very thread that is calling.
    open_user_events: BTreeSet<usize>,
    next_number: usize,
}

fn recorder() -> MutexGuard<'static, Recorder> {
    static RECORDER: LazyLock<Lock<Recorder>> = LazyLock::new(|| {
        Lock::new(Recorder {
            directory: env::var_os(DIRECTORY_VARIABLE).unwrap_or_default().into(),
            launches_wanted: env::var(LAUNCHES_VARIABLE)
                .ok()
                .and_then(|count| count.parse().ok())
                .unwrap_or(0),
            only_kernel: env::var(KERNEL_VARIABLE).ok(),
            settings: BTreeMap::new(),
            launches_seen: BTreeMap::new(),
            open_user_events: BTreeSet::new(),
            next_number: 0,
        })
    });
    RECORDER.lock()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(name: u32, size: usize, value: *mut u32, needed: *mut usize) -> i32 {
    if name != CL_LAYER_API_VERSION || (!value.is_null() && size < size_of::<u32>()) {
        return cl::CL_INVALID_VALUE;
    }
    // SAFETY: the loader passes null or room for each answer.
    unsafe {
        value.as_mut().into_iter().for_each(|value| *value = CL_LAYER_API_VERSION_100);
        needed.as_mut().into_iter().for_each(|needed| *needed = size_of::<u32>());
    }
    cl::CL_SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    entries: u32,
    next: *const usize,
    our_entries: &mut u32,
    ours: &mut &cl_icd_dispatch,
) -> i32 {
    let entries = (entries as usize).min(size_of::<Table>() / size_of::<usize>());
    // SAFETY: a table of nulls is valid, and the loader's has at least `entries` slots.
    let table = unsafe {
        let mut table: cl_icd_dispatch = mem::zeroed();
        ptr::copy_nonoverlapping(next, (&raw mut table).cast(), entries);
        table
    };
    NEXT.get_or_init(|| Table(table));
    let hooked = cl_icd_dispatch {
        clBuildProgram: Some(build_program),
        clGetProgramInfo: Some(get_program_info),
        clSetKernelArg: Some(set_argument),
        clSetKernelArgSVMPointer: Some(set_svm_argument),
        clCloneKernel: Some(clone_kernel),
        clCreateUserEvent: Some(create_user_event),
        clSetUserEventStatus: Some(set_user_event_status),
        clEnqueueNDRangeKernel: Some(enqueue_range),
        clEnqueueTask: Some(enqueue_task),
        ..table
    };
    (*our_entries, *ours) = (entries as u32, Box::leak(Box::new(hooked)));
    cl::CL_SUCCESS
}

/// Newer loaders take only a layer that has this and the next. No property is defined yet.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayerWithProperties(
    entries: u32,
    next: *const usize,
    our_entries: &mut u32,
    ours: &mut &cl_icd_dispatch,
    _properties: *const u64,
) -> i32 {
    // SAFETY: the parameters mean the same.
    unsafe { clInitLayer(entries, next, our_entries, ours) }
}

/// Each launch has been saved already.
#[unsafe(no_mangle)]
extern "C" fn clDeinitLayer() -> i32 {
    cl::CL_SUCCESS
}

/// Has the driver keep the types of the parameters, which tell a buffer from a number.
unsafe extern "C" fn build_program(
    program: Handle,
    count: u32,
    devices: *const Handle,
    options: *const c_char,
    notify: Option<unsafe extern "C" fn(Handle, *mut c_void)>,
    data: *mut c_void,
) -> i32 {
    // SAFETY: the program passes null or a C string.
    let given = if options.is_null() { c"" } else { unsafe { CStr::from_ptr(options) } };
    let options =
        CString::new([given.to_bytes(), b" ", ARGUMENT_INFO.as_bytes()].concat()).unwrap_or_default();
    forward!(clBuildProgram(program, count, devices, options.as_ptr(), notify, data))
}

unsafe extern "C" fn get_program_info(
    program: Handle,
    name: u32,
    size: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> i32 {
    let code = forward!(clGetProgramInfo(program, name, size, value, needed));
    if code == cl::CL_SUCCESS && name == cl::CL_PROGRAM_BINARIES && !value.is_null() {
        // SAFETY: the driver has just answered for the program. A launch that lacks its source says so.
        _ = unsafe { note_origin(program) };
    }
    code
}

unsafe extern "C" fn set_argument(kernel: Handle, index: u32, size: usize, value: *const c_void) -> i32 {
    let code = forward!(clSetKernelArg(kernel, index, size, value));
    if code == cl::CL_SUCCESS {
        let setting = match value.is_null() {
            true => Setting::Size(size),
            // SAFETY: the driver has just read as many bytes.
            false => Setting::Bytes(unsafe { slice::from_raw_parts(value.cast(), size) }.to_vec()),
        };
        recorder().settings.entry(kernel.addr()).or_default().insert(index, setting);
    }
    code
}

unsafe extern "C" fn set_svm_argument(kernel: Handle, index: u32, pointer: *const c_void) -> i32 {
    recorder().settings.entry(kernel.addr()).or_default().insert(index, Setting::SharedVirtualMemory);
    forward!(clSetKernelArgSVMPointer(kernel, index, pointer))
}

unsafe extern "C" fn clone_kernel(kernel: Handle, code: *mut i32) -> Handle {
    let clone = forward!(clCloneKernel(kernel, code), ptr::null_mut());
    let mut recorder = recorder();
    let settings = recorder.settings.get(&kernel.addr()).cloned().unwrap_or_default();
    recorder.settings.insert(clone.addr(), settings);
    clone
}

unsafe extern "C" fn create_user_event(context: Handle, code: *mut i32) -> Handle {
    let event = forward!(clCreateUserEvent(context, code), ptr::null_mut());
    recorder().open_user_events.extend((!event.is_null()).then_some(event.addr()));
    event
}

unsafe extern "C" fn set_user_event_status(event: Handle, status: i32) -> i32 {
    recorder().open_user_events.remove(&event.addr());
    forward!(clSetUserEventStatus(event, status))
}

unsafe extern "C" fn enqueue_range(
    queue: Handle,
    kernel: Handle,
    dimensions: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    wait_count: u32,
    waits: *const Handle,
    event: *mut Handle,
) -> i32 {
    if (1..=3).contains(&dimensions) && !global.is_null() {
        // SAFETY: the program passes live objects, and null or a whole array for each list.
        unsafe {
            let [offset, global, local] =
                [offset, global, local].map(|sizes| array(sizes, dimensions).to_vec());
            record(
                queue,
                kernel,
                array(waits, wait_count),
                Launch { offset, global, local, ..Launch::default() },
            );
        }
    }
    forward!(clEnqueueNDRangeKernel(
        queue, kernel, dimensions, offset, global, local, wait_count, waits, event
    ))
}

unsafe extern "C" fn enqueue_task(
    queue: Handle,
    kernel: Handle,
    wait_count: u32,
    waits: *const Handle,
    event: *mut Handle,
) -> i32 {
    let launch = Launch { global: vec![1], local: vec![1], ..Launch::default() };
    // SAFETY: the program passes live objects, and null or a whole array of events.
    unsafe { record(queue, kernel, array(waits, wait_count), launch) };
    forward!(clEnqueueTask(queue, kernel, wait_count, waits, event))
}

/// # Safety
/// `start` is null, or points to `length` values.
unsafe fn array<'a, T>(start: *const T, length: u32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { slice::from_raw_parts(start, length as usize) } }
}

/// # Safety
/// Each handle is null or live.
unsafe fn record(queue: Handle, kernel: Handle, waits: &[Handle], launch: Launch) {
    // SAFETY: the caller's promise.
    let Some(pending) = (unsafe { Pending::new(queue, kernel, waits) }) else { return };
    // The lock is not held while the driver is called, since its callbacks may come back here.
    let Some(settings) = recorder().admit(&pending, kernel) else { return };
    let case = settings.and_then(|settings| pending.snapshot(&settings, launch));
    if let Err(reason) = case.and_then(|case| save(&case, &pending.name).map_err(|error| error.to_string())) {
        let _ = writeln!(io::stderr(), "ferrocl: a launch of `{}` was not captured: {reason}", pending.name);
    }
}

impl Recorder {
    /// The launch's arguments, if it is wanted.
    fn admit(&mut self, pending: &Pending, kernel: Handle) -> Option<Result<BTreeMap<u32, Setting>, String>> {
        let seen = self.launches_seen.entry((pending.name.clone(), pending.program_hash())).or_default();
        *seen += 1;
        if *seen > self.launches_wanted || self.only_kernel.as_ref().is_some_and(|only| *only != pending.name)
        {
            return None;
        }
        Some(match self.open_user_events.is_empty() {
            true => Ok(self.settings.get(&kernel.addr()).cloned().unwrap_or_default()),
            false => Err("it may be waiting for a user event".to_owned()),
        })
    }
}

fn save(case: &Case, name: &str) -> io::Result<()> {
    let mut recorder = recorder();
    // Other processes of the program may be writing here too, so a name is claimed before it is filled.
    loop {
        recorder.next_number += 1;
        let path =
            recorder.directory.join(format!("{:04}-{}.case", recorder.next_number, name.replace('/', "_")));
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            claimed => {
                claimed?;
                // Floats are written as text, on the program's thread.
                return in_default_float_mode(|| case.save(&path)).map(drop).map_err(io::Error::other);
            }
        }
    }
}
