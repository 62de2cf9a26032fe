//! Kernels, and the arguments set on them.

use std::sync::{Arc, Weak};

use ferrocl_engine::{self as engine, Binding, Lock};
use ferrocl_ir::{self as ir, AccessQualifier, ArgumentKind, Space};
use smallvec::SmallVec;

use crate::handle::{Name, Table};
use crate::memory::{Block, Owner};
use crate::process::Process;
use crate::{Context, Device, Error, Memory, Object, Program, Result, Sampler, require};

pub struct Kernel {
    name: Name<Kernel>,
    program: Arc<Program>,
    /// A clone of [`Program::kernel_tie`].
    program_tie: Arc<()>,
    /// For each of the program's devices. At least one is present, and all take the same arguments.
    code: SmallVec<Option<Arc<engine::Kernel>>, 1>,
    arguments: Lock<Arguments>,
}

#[derive(Clone)]
struct Arguments {
    /// Shared with the launches that have not run yet, and copied if it changes before they do.
    bindings: Arc<[Binding]>,
    states: SmallVec<State, 4>,
    /// The kernel may follow pointers into any of the context's shared virtual memory.
    reaches_shared: bool,
}

#[derive(Clone)]
enum State {
    /// Its binding is a placeholder.
    Unset,
    /// Its binding needs nothing kept alive.
    Plain,
    /// Setting an argument does not retain it.
    Borrows(Weak<dyn Send + Sync>),
}

pub enum Argument<'a> {
    Bytes(&'a [u8]),
    /// The size of a local allocation.
    Local(usize),
    Null,
    Memory(&'a Arc<Memory>),
    /// An address in shared virtual memory.
    Shared(usize),
    Sampler(&'a Sampler),
}

/// The arguments as they were when a launch was enqueued.
pub(crate) struct Snapshot {
    pub bindings: Arc<[Binding]>,
    pub shared: Vec<engine::Memory>,
    _owners: SmallVec<Owner, 4>,
}

impl Kernel {
    pub fn new(program: Arc<Program>, name: &str) -> Result<Arc<Kernel>> {
        let program_tie = program.kernel_tie.clone();
        let products = program.products();
        let executables = || products.iter().map(|product| product.as_ref()?.executable.as_ref());
        let built = executables().flatten().count();
        require(built > 0, Error::InvalidProgramExecutable)?;

        let code: SmallVec<_, 1> =
            executables().map(|executable| executable?.kernel_named(name).cloned()).collect();
        let parameters = || code.iter().flatten().map(|kernel| &kernel.declaration().arguments);
        let first = parameters().next().ok_or(Error::InvalidKernelName)?;
        let alike =
            |other: &&Vec<ir::Argument>| other.iter().map(|a| a.kind).eq(first.iter().map(|a| a.kind));
        require(parameters().filter(alike).count() == built, Error::InvalidKernelDefinition)?;

        let arguments = Lock::new(Arguments {
            bindings: first.iter().map(|_| Binding::Local(0)).collect(),
            states: smallvec::from_elem(State::Unset, first.len()),
            reaches_shared: false,
        });
        Ok(Arc::new(Kernel { name: Name::default(), program, program_tie, code, arguments }))
    }

    pub fn duplicate(&self) -> Arc<Kernel> {
        Arc::new(Kernel {
            name: Name::default(),
            program: self.program.clone(),
            program_tie: self.program_tie.clone(),
            code: self.code.clone(),
            arguments: Lock::new(self.arguments.lock().clone()),
        })
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn context(&self) -> &Arc<Context> {
        self.program.context()
    }

    pub fn declaration(&self) -> &ir::Kernel {
        self.any_code().declaration()
    }

    /// The code for the first device that has some.
    pub fn any_code(&self) -> &engine::Kernel {
        self.code.iter().flatten().next().expect("a kernel is built for some device")
    }

    pub fn parameter(&self, index: u32) -> Result<&ir::Argument> {
        self.declaration().arguments.get(index as usize).ok_or(Error::InvalidArgIndex)
    }

    pub fn code_for(&self, device: &Device) -> Result<&Arc<engine::Kernel>> {
        self.code[self.program.index_of(device)?].as_ref().ok_or(Error::InvalidDevice)
    }

    /// The bytes that the local arguments take.
    pub fn local_argument_size(&self) -> u64 {
        local_size(&self.arguments.lock().bindings)
    }

    pub fn allow_shared_memory(&self) {
        self.arguments.lock().reaches_shared = true;
    }

    pub fn set_argument(&self, index: u32, argument: Argument) -> Result<()> {
        let reaches_shared = match argument {
            Argument::Shared(_) => true,
            Argument::Memory(memory) => memory.is_in_shared_memory(),
            _ => false,
        };
        let (binding, state) = self.bind(self.parameter(index)?.kind, argument)?;
        self.any_code().foresee(&binding);
        let mut arguments = self.arguments.lock();
        Arc::make_mut(&mut arguments.bindings)[index as usize] = binding;
        arguments.states[index as usize] = state;
        arguments.reaches_shared |= reaches_shared;
        Ok(())
    }

    fn bind(&self, kind: ArgumentKind, argument: Argument) -> Result<(Binding, State)> {
        let same_context = |context: &Context, error| self.context().check_same(context).map_err(|_| error);
        let plain = |binding| Ok((binding, State::Plain));
        match (kind, argument) {
            (ArgumentKind::Value { size, .. }, Argument::Bytes(bytes)) => {
                require(bytes.len() == size as usize, Error::InvalidArgSize)?;
                plain(Binding::value(bytes))
            }
            (ArgumentKind::Pointer { space: Space::Local, .. }, Argument::Local(size)) => {
                plain(Binding::Local(size as u64))
            }
            (ArgumentKind::Pointer { space: Space::Local, .. }, _) => Err(Error::InvalidArgValue),
            (ArgumentKind::Pointer { .. }, Argument::Null) => plain(Binding::Memory(engine::Memory::NULL)),
            (ArgumentKind::Pointer { .. }, Argument::Shared(address)) => {
                let block = self.context().shared_memory().find(address).ok_or(Error::InvalidArgValue)?;
                Ok((bind_shared(&block, address), State::Borrows(Arc::downgrade(&block) as _)))
            }
            (ArgumentKind::Pointer { .. } | ArgumentKind::Image { .. }, Argument::Memory(memory)) => {
                same_context(memory.context(), Error::InvalidMemObject)?;
                Ok((bind_memory(kind, memory)?, State::Borrows(Arc::downgrade(memory) as _)))
            }
            (ArgumentKind::Sampler, Argument::Sampler(sampler)) => {
                same_context(sampler.context(), Error::InvalidSampler)?;
                plain(Binding::Sampler(sampler.flags))
            }
            _ => Err(Error::InvalidArgValue),
        }
    }

    /// Fails if an argument is unset, or has been released since it was set.
    pub(crate) fn snapshot(&self) -> Result<Snapshot> {
        // Declared before the lock is taken, so that on failure it is dropped after the lock is freed.
        let mut owners = SmallVec::<Owner, 4>::new();
        let arguments = self.arguments.lock();
        for state in &arguments.states {
            match state {
                State::Unset => return Err(Error::InvalidKernelArgs),
                State::Plain => {}
                State::Borrows(owner) => owners.push(owner.upgrade().ok_or(Error::InvalidKernelArgs)?),
            }
        }
        let mut shared = Vec::new();
        if arguments.reaches_shared {
            let blocks = self.context().shared_memory().all();
            shared
                .extend(blocks.iter().map(|block| engine::Memory::new(block.address(), block.size(), true)));
            owners.push(Arc::new(blocks));
        }
        Ok(Snapshot { bindings: arguments.bindings.clone(), shared, _owners: owners })
    }
}

/// A pointer into shared virtual memory reaches its whole allocation, even if it came as a sub-buffer.
fn bind_shared(block: &Block, address: usize) -> Binding {
    let before = address - block.address();
    Binding::Memory(engine::Memory { before, ..engine::Memory::new(address, block.size() - before, true) })
}

fn bind_memory(kind: ArgumentKind, memory: &Memory) -> Result<Binding> {
    // Programs write to their own read-only buffers and get away with it everywhere. Lent memory,
    // though, may really be read-only.
    let flags = memory.flags();
    let writable = flags.kernel_writes() || !flags.uses_host_pointer();
    let parent = memory.parent().map_or([0; 2], |parent| [parent.pointer().addr(), parent.size()]);
    let bytes =
        engine::Memory { parent, ..engine::Memory::new(memory.pointer().addr(), memory.size(), writable) };
    match (kind, memory.image()) {
        (ArgumentKind::Pointer { .. }, None) => Ok(memory
            .shared_block()
            .map_or(Binding::Memory(bytes), |block| bind_shared(block, bytes.address))),
        (ArgumentKind::Image { kind, access }, Some(image)) if image.kind() == kind => {
            let permitted = match access {
                AccessQualifier::ReadOnly => flags.kernel_reads(),
                AccessQualifier::WriteOnly => flags.kernel_writes(),
                AccessQualifier::ReadWrite => true,
            };
            require(permitted, Error::InvalidArgValue)?;
            let [width, height, depth] = image.size.map(|size| size as u64);
            Ok(Binding::Image(engine::Image {
                memory: bytes,
                width,
                height,
                depth,
                row_pitch: image.pitches.row as u64,
                slice_pitch: image.pitches.slice as u64,
                channel_order: image.format.order(),
                channel_type: image.format.channel_type(),
            }))
        }
        _ => Err(Error::InvalidMemObject),
    }
}

pub(crate) fn local_size(bindings: &[Binding]) -> u64 {
    let size = |binding: &Binding| if let Binding::Local(size) = binding { *size } else { 0 };
    bindings.iter().map(size).fold(0, u64::saturating_add)
}

impl Object for Kernel {
    const INVALID: Error = Error::InvalidKernel;

    fn table(process: &Process) -> &Table<Self> {
        &process.kernels
    }

    fn name(&self) -> &Name<Self> {
        &self.name
    }
}
