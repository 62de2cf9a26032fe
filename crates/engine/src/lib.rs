//! Compiles kernels and runs their launches on all cores.
//!
//! An [`Executable`] is a linked module with its variables. It hands out [`Kernel`]s, and
//! [`Kernel::launch`] blocks until the launch is over. Nothing here knows of OpenCL's objects.

mod binding;
mod check;
mod claims;
mod code;
mod dispatch;
mod executable;
mod helper;
mod host;
mod kernel;
mod launch;
mod log;
mod machine_code;
mod memory;
mod outcome;
mod parts;
mod pool;
mod printf;
mod regions;
mod routines;
mod scalar;
mod seats;
mod settings;
mod shares;
mod stack;
mod thread;
mod tiers;
mod warn;
mod watchdog;
mod worker;

pub use binding::{Binding, Image, Memory};
pub use check::publish;
pub use executable::Executable;
pub use ferrocl_guest::{Lock, PerProcess, in_default_float_mode};
pub use ferrocl_tuned::Isa;
pub use helper::status;
pub use host::{Host, host};
pub use kernel::{Kernel, MAX_GROUP_SIZE, MAX_LOCAL_MEMORY, PREFERRED_GROUP_MULTIPLE};
pub use launch::{Launch, Range};
pub use memory::{OutOfMemory, check_room};
pub use outcome::{Failure, Outcome, Report, Severity};
pub use printf::PRINTF_BUFFER_SIZE;
pub use settings::{LlvmChoice, Settings, Tier, settings};
pub use shares::parallel_for;
pub use stack::on_large_stack;
pub use thread::spawn;
pub use tiers::Listing;
pub use warn::warn;
