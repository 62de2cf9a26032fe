//! The helper and the cache, with real processes and a real libLLVM. This program is its own helper.

use std::assert_matches;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use ferrocl_llvm::{Blob, Cache, Compiler, Config, Error, Library, Need, Source, Toolchain};
use rustix::mm::{MapFlags, MprotectFlags, ProtFlags};
use rustix::process::{Pid, Signal, WaitOptions};

ferrocl_llvm::helper_entry!(job);

/// The number whose passes crash LLVM.
const FATAL: &str = "13";

/// A request is a word that makes the helper misbehave, or a number to add to a rounded float.
fn job(request: &[u8], _: &Toolchain) -> Result<Source, String> {
    let raise = |signal| -> ! {
        rustix::process::kill_process(rustix::process::getpid(), signal).unwrap();
        loop {
            std::thread::park();
        }
    };
    let text = match std::str::from_utf8(request).unwrap() {
        "decline" => return Err("not today".into()),
        "panic" => panic!("on purpose"),
        "killed" => raise(Signal::KILL),
        "stopped" => raise(Signal::STOP),
        "hang" => raise(Signal::CONT),
        "hog" => return Err(std::hint::black_box(vec![1u8; 8 << 30]).len().to_string()),
        "descriptors" => return Err((fs::read_dir("/proc/self/fd").unwrap().count() - 1).to_string()),
        "nonsense" => "this is not a module".into(),
        "undefined" => "declare void @system()\ndefine void @f() {\ncall void @system()\nret void\n}".into(),
        request if let Some(directory) = request.strip_prefix("outlive ").map(Path::new) => {
            fs::write(directory.join("started"), "").unwrap();
            eventually("the host exits", || directory.join("gone").exists());
            String::new()
        }
        request if let Some(directory) = request.strip_prefix("dawdle ").map(Path::new) => {
            fs::write(directory.join("started"), "").unwrap();
            raise(Signal::CONT)
        }
        number => format!(
            "@number = private constant float {number}.0
             declare float @llvm.floor.f32(float)
             declare ptr @memcpy(ptr, ptr, i64)
             define float @f(float %x) {{
               %floor = call float @llvm.floor.f32(float %x)
               %slot = alloca float
               call ptr @memcpy(ptr %slot, ptr @number, i64 4) nobuiltin
               %number = load float, ptr %slot
               %sum = fadd float %floor, %number
               ret float %sum
             }}"
        ),
    };
    let pipeline = if request == FATAL.as_bytes() { "trigger-crash-module" } else { "early-cse" }.into();
    Ok(Source { text, pipeline, metadata: std::process::id().to_le_bytes().into(), ..Source::default() })
}

fn config(cache: Option<&Path>) -> Config {
    Config {
        library: Library::newest(&|name| std::env::var_os(name)).expect("Rust's toolchain has a libLLVM"),
        cache: cache.map(|directory| Cache { directory: directory.join("cache"), capacity: 1 << 20 }),
        max_helpers: 1,
        time_limit: Duration::from_secs(100),
        memory_limit: 1 << 30,
        linger: Duration::from_millis(300),
        spawn: |body| std::thread::Builder::new().spawn(body).map(drop),
    }
}

fn compile(compiler: &Arc<Compiler>, request: &str) -> Result<Blob, Error> {
    compiler.compile(request.into(), Need::Certain).wait().clone()
}

fn call(blob: &Blob, x: f32) -> f32 {
    let image = blob.image();
    // SAFETY: the mapping is new, and `f` takes and gives a float.
    unsafe {
        let protection = ProtFlags::READ | ProtFlags::WRITE;
        let start =
            rustix::mm::mmap_anonymous(std::ptr::null_mut(), image.len(), protection, MapFlags::PRIVATE)
                .unwrap();
        start.copy_from(image.as_ptr().cast(), image.len());
        rustix::mm::mprotect(start, image.len(), MprotectFlags::READ | MprotectFlags::EXEC).unwrap();
        let entry = start.add(blob.function("f").unwrap().range.start);
        std::mem::transmute::<*mut std::ffi::c_void, extern "C" fn(f32) -> f32>(entry)(x)
    }
}

fn helper_of(blob: &Blob) -> Pid {
    Pid::from_raw(i32::from_le_bytes(blob.metadata[..].try_into().unwrap())).unwrap()
}

fn files(directory: &Path) -> Vec<PathBuf> {
    fs::read_dir(directory.join("cache")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let held = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        holds()
    });
    assert!(held, "{what}");
}

fn has_ended(pid: Pid) -> bool {
    fs::read_link(format!("/proc/{pid}/fd/3")).is_err()
}

#[test]
fn code_reaches_its_constants_and_imports() {
    let compiler = Compiler::new(config(None));
    assert_eq!(call(&compile(&compiler, "40").unwrap(), 2.75), 42.0);
    let addition = if cfg!(target_arch = "aarch64") { "fadd" } else { "addss" };
    assert!(compiler.list("40".into()).wait().as_ref().unwrap().assembly.contains(addition));
    assert!(compiler.toolchain().wait().as_ref().unwrap().major_version >= 15);
}

#[test]
fn each_failure_is_named_and_the_next_request_works() {
    let compiler = Compiler::new(config(None));
    assert_eq!(compile(&compiler, "decline"), Err(Error::Declined("not today".into())));
    for (request, cause) in [
        ("panic", "on purpose"),
        ("nonsense", "expected top-level entity"),
        ("undefined", "`system`"),
        ("killed", "the helper died"),
        ("hog", "memory allocation"),
    ] {
        let result = compile(&compiler, request);
        assert_matches!(&result, Err(Error::Failed(text)) if text.contains(cause), "{request}");
    }
    assert_eq!(call(&compile(&compiler, "1").unwrap(), 1.5), 2.0);
}

#[test]
fn code_that_crashes_the_optimiser_is_compiled_without_it() {
    let directory = tempfile::tempdir().unwrap();
    let compiler = Compiler::new(config(Some(directory.path())));
    assert_eq!(call(&compile(&compiler, FATAL).unwrap(), 1.5), 14.0);
    compile(&compiler, "1").unwrap();
    assert!(compiler.cached(b"1").is_some() && compiler.cached(FATAL.as_bytes()).is_none());
}

#[test]
fn a_helper_that_hangs_is_ended() {
    let compiler =
        Compiler::new(Config { time_limit: Duration::from_secs(2), max_helpers: 2, ..config(None) });
    for ticket in ["hang", "stopped"].map(|request| compiler.compile(request.into(), Need::Certain)) {
        let text = ticket.wait().as_ref().unwrap_err().to_string();
        assert!(text.contains("out of time") || text.contains("stopped answering"), "{text}");
    }
}

#[test]
fn a_helper_is_kept_for_a_while_and_replaced_if_killed() {
    let compiler = Compiler::new(Config { linger: Duration::from_secs(100), ..config(None) });
    let first = helper_of(&compile(&compiler, "1").unwrap());
    assert_eq!(helper_of(&compile(&compiler, "2").unwrap()), first);
    rustix::process::kill_process(first, Signal::KILL).unwrap();
    eventually("the helper dies", || {
        fs::read_dir(format!("/proc/{first}/task")).map_or(0, Iterator::count) < 2 && has_ended(first)
    });
    assert_ne!(helper_of(&compile(&compiler, "3").unwrap()), first);
}

#[test]
fn a_helper_is_no_child_of_the_host_and_has_none_of_its_descriptors() {
    let _inheritable = rustix::pipe::pipe().unwrap();
    let compiler = Compiler::new(config(None));
    assert_eq!(compile(&compiler, "descriptors"), Err(Error::Declined("5".into())));
    let helper = helper_of(&compile(&compiler, "1").unwrap());
    assert_eq!(
        rustix::process::waitpid(Some(helper), WaitOptions::NOHANG).err(),
        Some(rustix::io::Errno::CHILD)
    );
    eventually("an idle helper ends", || has_ended(helper));
}

#[test]
fn a_broken_library_is_given_up() {
    let directory = tempfile::tempdir().unwrap();
    let (garbage, truncated) = (directory.path().join("garbage.so"), directory.path().join("truncated.so"));
    fs::write(&garbage, "not a library").unwrap();
    let mut start = std::io::Read::take(fs::File::open(config(None).library.path).unwrap(), 1 << 20);
    std::io::copy(&mut start, &mut fs::File::create(&truncated).unwrap()).unwrap();
    for (path, cause) in [(garbage, "garbage.so: file too short"), (truncated, "cannot be used")] {
        let compiler = Compiler::new(Config { library: Library::at(&path).unwrap(), ..config(None) });
        let first = compile(&compiler, "1");
        assert_matches!(&first, Err(Error::Unavailable(text)) if text.contains("cannot be used") && text.contains(cause));
        assert_eq!(compiler.compile("2".into(), Need::Certain).poll(), Some(&first));
    }
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let directory = tempfile::tempdir().unwrap();
    let compiler = Compiler::new(config(Some(directory.path())));
    assert_eq!(compiler.cached(b"7"), None);
    let blob = compile(&compiler, "7");
    assert_eq!(compiler.cached(b"7"), Some(blob));

    let [entry] = &files(directory.path())[..] else { panic!("there is one entry") };
    let good = fs::read(entry).unwrap();
    for index in 0..good.len() {
        let mut flipped = good.clone();
        flipped[index] ^= 1 << (index % 8);
        for damaged in [&flipped, &good[..index]] {
            fs::write(entry, damaged).unwrap();
            assert_eq!(compiler.cached(b"7"), None);
        }
    }
    compile(&compiler, "8").unwrap();
    let other = files(directory.path()).into_iter().find(|file| file != entry).unwrap();
    fs::rename(other, entry).unwrap();
    assert_eq!(compiler.cached(b"7"), None);

    for mode in [0o600, 0o666] {
        fs::write(entry, good.repeat(2)).unwrap();
        fs::set_permissions(entry, Permissions::from_mode(mode)).unwrap();
        assert_eq!(Some(compile(&compiler, "7")), compiler.cached(b"7"));
    }
}

#[test]
fn code_is_not_taken_from_where_others_can_write() {
    let directory = tempfile::tempdir().unwrap();
    let compiler = Compiler::new(config(Some(directory.path())));
    compile(&compiler, "7").unwrap();
    for path in [directory.path().join("cache"), files(directory.path()).remove(0)] {
        let private = fs::metadata(&path).unwrap().permissions();
        assert_eq!(private.mode() & 0o077, 0);
        fs::set_permissions(&path, Permissions::from_mode(private.mode() | 0o020)).unwrap();
        assert_eq!(compiler.cached(b"7"), None);
        fs::set_permissions(&path, private).unwrap();
        assert!(compiler.cached(b"7").is_some());
    }
}

#[test]
fn an_unusable_cache_costs_only_the_caching() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("cache"), "a file in the way").unwrap();
    let compiler = Compiler::new(config(Some(directory.path())));
    assert_eq!(call(&compile(&compiler, "7").unwrap(), 0.0), 7.0);
    assert!(compiler.config().cache.as_ref().unwrap().check().is_err());
}

#[test]
fn the_cache_is_capped_and_swept() {
    let directory = tempfile::tempdir().unwrap();
    let cache = Cache { directory: directory.path().join("cache"), capacity: 1000 };
    cache.check().unwrap();
    let abandoned = cache.directory.join("killed.code");
    fs::File::create(&abandoned).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let compiler = Compiler::new(Config { cache: Some(cache), ..config(None) });
    for number in 0..20 {
        compile(&compiler, &number.to_string()).unwrap();
    }
    compiler.toolchain().wait();
    assert!(
        files(directory.path()).iter().map(|file| fs::metadata(file).unwrap().len()).sum::<u64>() <= 1000
    );
    assert!(compiler.cached(b"0").is_none() && !files(directory.path()).is_empty() && !abandoned.exists());
}

#[test]
fn sixteen_helpers_share_a_cache() {
    let directory = tempfile::tempdir().unwrap();
    let compilers = [(); 16].map(|()| Compiler::new(config(Some(directory.path()))));
    let tickets = compilers.each_ref().map(|compiler| compiler.compile("5".into(), Need::Certain));
    for (compiler, ticket) in compilers.iter().zip(tickets) {
        ticket.wait();
        assert_eq!(call(&compiler.cached(b"5").unwrap().unwrap(), 1.0), 6.0);
    }
    assert_eq!(files(directory.path()).len(), 1);
}

/// Runs `scene` in a new host, after a shell command.
fn in_new_host(test: &str, shell: &str, scene: impl Fn(&Path), check: impl Fn(&Path)) {
    if let Some(directory) = std::env::var_os("SCENE") {
        scene(Path::new(&directory));
        std::process::exit(0);
    }
    let directory = tempfile::tempdir().unwrap();
    let mut host = Command::new("sh");
    host.arg("-c").arg(format!("{shell}; exec \"$0\" --exact {test}")).arg(std::env::current_exe().unwrap());
    let output = host.env("SCENE", directory.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    check(directory.path());
}

#[test]
fn the_cache_is_filled_after_the_host_has_gone() {
    let scene = |directory: &Path| {
        let compiler = Compiler::new(config(Some(directory)));
        compiler.compile(format!("outlive {}", directory.display()).into(), Need::Certain);
        eventually("the helper starts on the request", || directory.join("started").exists());
    };
    in_new_host("the_cache_is_filled_after_the_host_has_gone", ":", scene, |directory| {
        let compiler = Compiler::new(config(Some(directory)));
        fs::write(directory.join("gone"), "").unwrap();
        let request = format!("outlive {}", directory.display());
        eventually("the entry appears", || compiler.cached(request.as_bytes()).is_some());
    });
}

#[test]
fn speculative_work_ends_with_the_host() {
    let scene = |directory: &Path| {
        let compiler = Compiler::new(Config { linger: Duration::from_secs(100), ..config(None) });
        let helper = helper_of(&compile(&compiler, "1").unwrap());
        fs::write(directory.join("helper"), helper.to_string()).unwrap();
        compiler.compile(format!("dawdle {}", directory.display()).into(), Need::Speculative);
        eventually("the helper starts on the request", || directory.join("started").exists());
    };
    in_new_host("speculative_work_ends_with_the_host", ":", scene, |directory| {
        let helper = fs::read_to_string(directory.join("helper")).unwrap().parse().unwrap();
        eventually("the helper ends", || has_ended(Pid::from_raw(helper).unwrap()));
    });
}

#[test]
fn a_full_disk_leaves_no_files() {
    let scene = |directory: &Path| assert!(compile(&Compiler::new(config(Some(directory))), "9").is_ok());
    in_new_host("a_full_disk_leaves_no_files", "ulimit -f 0", scene, |directory| {
        assert!(directory.join("cache").is_dir() && files(directory).is_empty());
    });
}

#[test]
fn no_file_appears_while_the_host_empties_its_cache() {
    let directory = tempfile::tempdir().unwrap();
    let compiler = Compiler::new(config(Some(directory.path())));
    let ticket = compiler.compile(format!("outlive {}", directory.path().display()).into(), Need::Certain);
    files(directory.path()).iter().for_each(|file| fs::remove_file(file).unwrap());
    fs::write(directory.path().join("gone"), "").unwrap();
    assert!(ticket.wait().is_ok());
    fs::remove_dir(directory.path().join("cache")).unwrap();
}

#[test]
fn a_cache_that_was_removed_is_not_made_again() {
    let directory = tempfile::tempdir().unwrap();
    let compiler = Compiler::new(config(Some(directory.path())));
    let ticket = compiler.compile(format!("outlive {}", directory.path().display()).into(), Need::Certain);
    fs::remove_dir_all(directory.path().join("cache")).unwrap();
    fs::write(directory.path().join("gone"), "").unwrap();
    assert!(ticket.wait().is_ok() && !directory.path().join("cache").exists());
    assert!(compile(&compiler, "7").is_ok() && !directory.path().join("cache").exists());
}
