//! The library that the tools load into an unmodified program.
//!
//! Preloaded by `ferrocl doctor -- CMD`, it makes the program write its stack when it dies. Loaded as an OpenCL
//! [`layer`] by `ferrocl capture`, it saves the program's launches as cases.

mod driver;
mod layer;
mod snapshot;
mod sources;

use std::env;
use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;

use ferrocl_client::crash;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    if let Some(file) = env::var_os(crash::FILE_VARIABLE) {
        crash::report_faults(CString::new(file.into_vec()).ok());
    }
}
