//! The helper process's side.

use std::ffi::{CStr, c_char, c_int};
use std::io;
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::panic::catch_unwind;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::ffi::{Llvm, Output};
use crate::protocol::{self, Goal, Greeting, MARKER, Request, SOCKET, Setup};
use crate::{Blob, Error, Job, Listing, Need, Source, image, link};

const STACK_SIZE: usize = 64 << 20;
/// The passes for a request that has killed a helper.
const LEAST_PIPELINE: &str = "function(sroa)";

/// The host hangs up long before this, unless it has died and a child of it holds its socket.
const ORPHAN_PATIENCE: Duration = Duration::from_secs(30);

/// How long speculative work goes on without its host, so that a short program still fills the cache.
const LAST_CHANCE: Duration = Duration::from_secs(1);

/// Makes the file that this is linked into its own helper, which does a [`Job`].
///
/// A program becomes the helper in a constructor, before `main`. A shared library must be linked with
/// `-e ferrocl_helper_entry`, so that the dynamic loader can run it.
#[macro_export]
macro_rules! helper_entry {
    ($job:ident) => {
        mod helper_entry {
            use std::ffi::{c_char, c_int};

            #[used]
            #[unsafe(link_section = ".init_array")]
            static CONSTRUCTOR: unsafe extern "C" fn(c_int, *const *const c_char) = {
                unsafe extern "C" fn constructor(count: c_int, arguments: *const *const c_char) {
                    // SAFETY: glibc gives constructors the program's arguments.
                    unsafe { $crate::serve_if_asked(count, arguments, super::$job) }
                }
                constructor
            };

            #[cfg(target_arch = "x86_64")]
            std::arch::global_asm!(
                ".globl ferrocl_helper_entry",
                ".hidden ferrocl_helper_entry",
                "ferrocl_helper_entry:",
                "xor ebp, ebp",
                "mov rdi, [rsp]",
                "lea rsi, [rsp + 8]",
                "and rsp, -16",
                "call [rip + {constructor}]",
                // Somebody has run the library by hand: exit(1).
                "mov edi, 1",
                "mov eax, 231",
                "syscall",
                constructor = sym CONSTRUCTOR,
            );

            #[cfg(target_arch = "aarch64")]
            std::arch::global_asm!(
                ".globl ferrocl_helper_entry",
                ".hidden ferrocl_helper_entry",
                ".balign 4",
                "ferrocl_helper_entry:",
                "mov x29, xzr",
                "ldr x0, [sp]",
                "add x1, sp, 8",
                "adrp x2, {constructor}",
                "ldr x2, [x2, :lo12:{constructor}]",
                "blr x2",
                // As above.
                "mov x0, 1",
                "mov x8, 94",
                "svc 0",
                constructor = sym CONSTRUCTOR,
            );
        }
    };
}

/// Returns only if this process was not started as a helper.
///
/// # Safety
///
/// The parameters must be the arguments of the program.
pub unsafe fn serve_if_asked(count: c_int, arguments: *const *const c_char, job: Job) {
    // SAFETY: the caller says that there are so many strings.
    if count < 2 || unsafe { CStr::from_ptr(*arguments.add(count as usize - 1)) } != MARKER {
        return;
    }
    let server = std::thread::Builder::new().name("ferrocl-llvm".into()).stack_size(STACK_SIZE);
    match server.spawn(move || serve(job)) {
        Ok(server) => drop(server.join()),
        Err(error) => eprintln!("{error}"),
    }
    // SAFETY: nothing is left to do, and LLVM's exit handlers would only take time.
    unsafe { libc::_exit(0) }
}

fn serve(job: Job) -> io::Result<()> {
    // SAFETY: the host put the socket there, and nothing else in this process knows of it.
    let socket = unsafe { UnixStream::from_raw_fd(SOCKET) };
    socket.set_read_timeout(Some(ORPHAN_PATIENCE))?;
    socket.set_write_timeout(Some(ORPHAN_PATIENCE))?;
    let greet = |greeting: Greeting| protocol::send(&socket, &protocol::encode(&greeting));
    if protocol::receive(&socket)? != image::own().build_id {
        return greet(Err("Ferrocl's own file has been replaced by another build".into()));
    }
    let setup: Setup = protocol::decode(&protocol::receive(&socket)?)?;
    confine(&setup);
    let llvm = match within(setup.time_limit, || Llvm::load(&setup.library)) {
        Ok(llvm) => llvm,
        Err(cause) => return greet(Err(cause)),
    };
    // The host may have gone, and left a request whose result it will want next time.
    let _ = greet(Ok(llvm.toolchain.clone()));
    std::env::set_current_dir("/")?;

    loop {
        let request: Request = protocol::decode(&protocol::receive(&socket)?)?;
        let reply = within(setup.time_limit, || answer(&request, job, &llvm, &socket));
        // A retry's slower code is not kept, since the first helper may have been killed by chance.
        let cache = setup.cache.as_ref().filter(|_| !request.is_retry);
        // Whatever is wrong with the cache, the reply still goes.
        if let (Goal::Code(key, _), Some(cache)) = (request.goal, cache) {
            let _ = cache.write(&key, &reply);
            let _ = protocol::send(&socket, &reply);
            let _ = cache.trim_sometimes(&key, reply.len());
        } else {
            protocol::send(&socket, &reply)?;
            if matches!(request.goal, Goal::Toolchain) {
                warm_up(&llvm);
            }
        }
    }
}

/// Gives the encoded reply.
fn answer(request: &Request, job: Job, llvm: &Llvm, socket: &UnixStream) -> Vec<u8> {
    let source = || match catch_unwind(|| job(&request.bytes, &llvm.toolchain)) {
        Ok(Ok(source)) if request.is_retry => Ok(Source { pipeline: LEAST_PIPELINE.into(), ..source }),
        Ok(source) => source.map_err(Error::Declined),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(Error::Failed(format!("the compiler panicked: {}", text.unwrap_or_default())))
        }
    };
    let compile = || protocol::encode(&source().and_then(|source| code(llvm, source)));
    match request.goal {
        Goal::Code(_, Need::Certain) => compile(),
        Goal::Code(_, Need::Speculative) => while_wanted(socket, compile),
        Goal::Listing => protocol::encode(&source().and_then(|source| listing(llvm, source))),
        Goal::Toolchain => protocol::encode(&Ok::<_, Error>(&llvm.toolchain)),
    }
}

fn code(llvm: &Llvm, source: Source) -> Result<Blob, Error> {
    let object = llvm.compile(&source, Output::Object).map_err(Error::Failed)?;
    link::link(&object, source.metadata).map_err(|error| Error::Failed(error.to_string()))
}

fn listing(llvm: &Llvm, source: Source) -> Result<Listing, Error> {
    // The IR is most wanted when LLVM refuses it.
    let assembly =
        llvm.compile(&source, Output::Assembly).unwrap_or_else(|cause| format!("error: {cause}").into());
    Ok(Listing {
        llvm: source.text,
        assembly: String::from_utf8_lossy(&assembly).into(),
        metadata: source.metadata,
    })
}

/// Sets the limits, and undoes what the host's signal state would do to them.
fn confine(setup: &Setup) {
    extern "C" fn out_of_time(_: c_int) {
        const MESSAGE: &str = "it ran out of time\n";
        // SAFETY: both calls may be made in a signal handler.
        unsafe {
            libc::write(2, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(1);
        }
    }

    for (resource, limit) in [(Resource::Core, 0), (Resource::Data, setup.memory_limit)] {
        let limit = Some(getrlimit(resource).current.map_or(limit, |current| current.min(limit)));
        let _ = setrlimit(resource, Rlimit { current: limit, maximum: limit });
    }
    // SAFETY: this process is ours, and the sets are plain data.
    unsafe {
        libc::signal(libc::SIGALRM, out_of_time as *const () as libc::sighandler_t);
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::pthread_sigmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut());
    }
}

/// Ends the process if `work` takes too long, whether or not the host is still there to do so.
fn within<T>(limit: Duration, work: impl FnOnce() -> T) -> T {
    set_alarm(limit);
    let result = work();
    set_alarm(Duration::ZERO);
    result
}

/// Brings the alarm of [`within`] forward if the host hangs up during `work`.
fn while_wanted<T>(socket: &UnixStream, work: impl FnOnce() -> T) -> T {
    let Ok((finished, working)) = io::pipe() else { return work() };
    let watch = || {
        let mut events = [PollFd::new(socket, PollFlags::RDHUP), PollFd::new(&finished, PollFlags::IN)];
        if poll(&mut events, None).is_ok() && !events[0].revents().is_empty() {
            set_alarm(LAST_CHANCE);
        }
    };
    std::thread::scope(|scope| {
        let _working = working;
        // Without a watcher the work merely runs to its end.
        let _ = std::thread::Builder::new().spawn_scoped(scope, watch);
        work()
    })
}

/// Zero cancels it.
fn set_alarm(time: Duration) {
    // SAFETY: this process is ours.
    unsafe { libc::alarm(time.as_secs_f64().ceil() as u32) };
}

/// LLVM's first compilation pays for its page faults and its tables, whatever it is of.
fn warm_up(llvm: &Llvm) {
    let text = "define void @f(ptr %p, i64 %n) {
e: br label %l
l: %i = phi i64 [0, %e], [%j, %l]
  %q = getelementptr <8 x float>, ptr %p, i64 %i
  %x = load <8 x float>, ptr %q
  %y = fmul <8 x float> %x, %x
  store <8 x float> %y, ptr %q
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, %n
  br i1 %c, label %l, label %r
r: ret void
}";
    let (pipeline, cpu) = ("function(sroa,early-cse,simplifycfg)".into(), llvm.toolchain.host_cpu.clone());
    let _ = code(llvm, Source { text: text.into(), pipeline, cpu, ..Source::default() });
}
