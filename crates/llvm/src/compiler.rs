//! The host's side: a queue of requests, and the threads that carry them to helpers.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Condvar, MutexGuard, Once, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use ferrocl_guest::Lock;

use serde::de::DeserializeOwned;

use crate::cache::Key;
use crate::process::Process;
use crate::protocol::{self, Goal, Request, Setup};
use crate::{Blob, Cache, Error, Library, Listing, Need, Toolchain, arch, image};

#[derive(Clone, Debug)]
pub struct Config {
    pub library: Library,
    pub cache: Option<Cache>,
    /// More than one runs only while requests are waiting.
    pub max_helpers: usize,
    /// For each request.
    pub time_limit: Duration,
    /// For each helper, in bytes.
    pub memory_limit: u64,
    /// How long a helper with nothing to do is kept.
    pub linger: Duration,
    /// Starts a detached thread with every signal blocked.
    pub spawn: fn(Box<dyn FnOnce() + Send>) -> io::Result<()>,
}

/// Not to be used after a `fork`, which loses its threads.
pub struct Compiler {
    config: Config,
    /// Has taken in all that the code depends on, apart from the request.
    key_prefix: blake3::Hasher,
    /// The cache's directory is made only once: the host may remove it as it exits, with a launch under way.
    make_cache: Once,
    queue: Lock<Queue>,
    arrived: Condvar,
    /// Set when no helper will ever work.
    broken: OnceLock<Error>,
}

#[derive(Default)]
struct Queue {
    tasks: VecDeque<Task>,
    couriers: usize,
    idle: usize,
}

struct Task {
    request: Request,
    /// Takes the encoded reply.
    deliver: Box<dyn FnOnce(Result<Vec<u8>, Error>) + Send>,
}

/// A result that a helper is working on. Dropping it does not cancel the work.
pub struct Ticket<T> {
    result: OnceLock<Result<T, Error>>,
    lock: Lock<()>,
    done: Condvar,
    issued: Instant,
    took: OnceLock<Duration>,
}

impl<T> Ticket<T> {
    /// Costs one atomic load.
    pub fn poll(&self) -> Option<&Result<T, Error>> {
        self.result.get()
    }

    /// Always ends, since the helper has a time limit.
    pub fn wait(&self) -> &Result<T, Error> {
        self.result.wait()
    }

    pub fn wait_for(&self, time: Duration) -> Option<&Result<T, Error>> {
        let guard = self.lock.lock();
        drop(self.done.wait_timeout_while(guard, time, |()| self.poll().is_none()));
        self.poll()
    }

    /// How long the result took to come, or has taken so far.
    pub fn age(&self) -> Duration {
        self.took.get().copied().unwrap_or_else(|| self.issued.elapsed())
    }

    fn finish(&self, result: Result<T, Error>) {
        let _guard = self.lock.lock();
        self.took.get_or_init(|| self.issued.elapsed());
        self.result.get_or_init(|| result);
        self.done.notify_all();
    }
}

impl Compiler {
    /// Starts nothing.
    pub fn new(mut config: Config) -> Arc<Self> {
        let build_id = &image::own().build_id;
        // Without an id, another build's code could be taken for ours.
        config.cache.take_if(|_| build_id.is_empty());
        let mut key_prefix = blake3::Hasher::new();
        key_prefix.update(&protocol::encode(&(
            build_id,
            config.library.path.as_os_str(),
            config.library.stamp,
            // A home directory may be shared by machines that LLVM tunes for differently.
            arch::cpu_model(),
        )));
        Arc::new(Compiler {
            config,
            key_prefix,
            make_cache: Once::new(),
            queue: Lock::default(),
            arrived: Condvar::new(),
            broken: OnceLock::new(),
        })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// What the disk cache holds for a request. Needs no helper.
    pub fn cached(&self, request: &[u8]) -> Option<Result<Blob, Error>> {
        protocol::decode(&self.config.cache.as_ref()?.read(&self.key(request))?).ok()
    }

    /// Returns at once. The result also goes to the disk cache, which this does not look in.
    pub fn compile(self: &Arc<Self>, request: Vec<u8>, need: Need) -> Arc<Ticket<Blob>> {
        let key = self.key(&request);
        // Without a file the result just goes uncached.
        if let Some(cache) = &self.config.cache {
            self.make_cache.call_once(|| _ = cache.check());
            let _ = cache.reserve(&key);
        }
        self.submit(Goal::Code(key, need), request)
    }

    pub fn list(self: &Arc<Self>, request: Vec<u8>) -> Arc<Ticket<Listing>> {
        self.submit(Goal::Listing, request)
    }

    /// Also has a helper ready for the next request.
    pub fn toolchain(self: &Arc<Self>) -> Arc<Ticket<Toolchain>> {
        self.submit(Goal::Toolchain, Vec::new())
    }

    fn key(&self, request: &[u8]) -> Key {
        self.key_prefix.clone().update(request).finalize().into()
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock()
    }

    fn submit<T: DeserializeOwned + Send + Sync + 'static>(
        self: &Arc<Self>,
        goal: Goal,
        bytes: Vec<u8>,
    ) -> Arc<Ticket<T>> {
        let ticket = Arc::new(Ticket {
            result: OnceLock::new(),
            lock: Lock::new(()),
            done: Condvar::new(),
            issued: Instant::now(),
            took: OnceLock::new(),
        });
        let receiver = ticket.clone();
        let deliver = Box::new(move |reply: Result<Vec<u8>, Error>| {
            let decode = |reply: Vec<u8>| {
                protocol::decode(&reply).map_err(|error| Error::Failed(error.to_string()))?
            };
            receiver.finish(reply.and_then(decode));
        });

        let mut queue = self.queue();
        if queue.tasks.len() >= queue.idle
            && queue.couriers < self.config.max_helpers
            && self.broken.get().is_none()
        {
            let compiler = self.clone();
            match (self.config.spawn)(Box::new(move || compiler.carry())) {
                Ok(()) => queue.couriers += 1,
                Err(error) if queue.couriers == 0 => {
                    deliver(Err(Error::Failed(format!("cannot start a thread: {error}"))));
                    return ticket;
                }
                Err(_) => {}
            }
        }
        match self.broken.get() {
            Some(error) => deliver(Err(error.clone())),
            None => {
                queue.tasks.push_back(Task { request: Request { goal, bytes, is_retry: false }, deliver })
            }
        }
        self.arrived.notify_one();
        ticket
    }

    /// The life of a courier: a thread that has one helper at a time.
    fn carry(&self) {
        let Config { library, cache, time_limit, memory_limit, .. } = self.config.clone();
        let setup = Setup { library: library.path, cache, time_limit, memory_limit };
        let mut helper = None;
        while let Some(task) = self.next_task() {
            let reply = match self.broken.get() {
                Some(error) => Err(error.clone()),
                None => ask_twice(&mut helper, &setup, task.request),
            };
            if let Err(error @ Error::Unavailable(_)) = &reply {
                self.broken.get_or_init(|| error.clone());
            }
            (task.deliver)(reply);
        }
    }

    fn next_task(&self) -> Option<Task> {
        let mut queue = self.queue();
        queue.idle += 1;
        let waited =
            self.arrived.wait_timeout_while(queue, self.config.linger, |queue| queue.tasks.is_empty());
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        queue.idle -= 1;
        let task = queue.tasks.pop_front();
        queue.couriers -= usize::from(task.is_none());
        task
    }
}

/// LLVM's optimiser crashes on a rare kernel, which would otherwise be left in the instant tier.
fn ask_twice(helper: &mut Option<Process>, setup: &Setup, request: Request) -> Result<Vec<u8>, Error> {
    let start = Instant::now();
    match ask(helper, setup, &request) {
        Err(Error::Failed(_)) if start.elapsed() < setup.time_limit => {
            ask(helper, setup, &Request { is_retry: true, ..request })
        }
        reply => reply,
    }
}

/// Leaves `helper` empty unless it answered.
fn ask(helper: &mut Option<Process>, setup: &Setup, request: &Request) -> Result<Vec<u8>, Error> {
    let mut process = helper.take().filter(Process::is_alive).map_or_else(|| Process::start(setup), Ok)?;
    let reply = process.ask(request)?;
    *helper = Some(process);
    Ok(reply)
}
