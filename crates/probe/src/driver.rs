//! Asks the driver about the program's objects.

use std::ffi::c_void;
use std::ptr;

use ferrocl_client::opencl::number;

pub type Handle = *mut c_void;

/// Asks a `clGet*Info` function about an object.
macro_rules! info {
    ($function:ident($object:expr $(, $argument:expr)*)) => {{
        let object: $crate::driver::Handle = $object;
        ferrocl_client::opencl::query(|size, value, needed| {
            // SAFETY: every handle here is the launch's or was got from one, and `query` passes room for `size` bytes.
            unsafe { ferrocl_client::call!(object, $function(object $(, $argument)*, size, value, needed)) }
        })
    }};
}
pub(crate) use info;

pub fn handle(bytes: &[u8]) -> Handle {
    ptr::with_exposed_provenance_mut(number(bytes) as usize)
}
