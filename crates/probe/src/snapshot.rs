//! Turns a launch that a program is about to enqueue into a case, by asking the driver.

use std::collections::BTreeMap;
use std::error::Error;
use std::ptr;

use ferrocl_client::call;
use ferrocl_client::case::{
    Argument, Array, Case, Element, Fill, Image, Launch, Memory, Sampler, Scalar, Source,
};
use ferrocl_client::opencl::{ClError, number, text};
use opencl_sys as cl;

use crate::driver::{Handle, handle, info};
use crate::sources::{hash, origin_of, source_of};

/// What a program gave for one argument.
#[derive(Clone)]
pub enum Setting {
    Bytes(Vec<u8>),
    /// A size without a value: local memory, or a null buffer.
    Size(usize),
    SharedVirtualMemory,
}

pub struct Pending<'a> {
    pub name: String,
    source: Source,
    program: Handle,
    queue: Handle,
    kernel: Handle,
    waits: &'a [Handle],
}

impl Pending<'_> {
    /// # Safety
    /// Each handle is null or live, as are those among the settings that are later passed.
    pub unsafe fn new(queue: Handle, kernel: Handle, waits: &[Handle]) -> Option<Pending<'_>> {
        if queue.is_null() || kernel.is_null() {
            return None;
        }
        let program = handle(&info!(clGetKernelInfo(kernel, cl::CL_KERNEL_PROGRAM)).ok()?);
        let device = handle(&info!(clGetCommandQueueInfo(queue, cl::CL_QUEUE_DEVICE)).ok()?);
        let source = source_of(program, device).ok()?;
        let name = text(info!(clGetKernelInfo(kernel, cl::CL_KERNEL_FUNCTION_NAME)).ok()?);
        Some(Pending { name, source, program, queue, kernel, waits })
    }

    pub fn program_hash(&self) -> u64 {
        hash((&self.source.text, &self.source.options))
    }

    pub fn snapshot(&self, settings: &BTreeMap<u32, Setting>, launch: Launch) -> Result<Case, String> {
        let own = Some(self.source.clone()).filter(|source| !source.text.is_empty());
        let mut source = own
            .or_else(|| origin_of(self.program))
            .ok_or("its program came from a link, or from a binary that another process made")?;
        source.inline_includes();
        let arguments = self.arguments(settings).map_err(|error| error.to_string())?;
        Ok(Case { source, launch: Launch { kernel: Some(self.name.clone()), arguments, ..launch } })
    }

    fn arguments(&self, settings: &BTreeMap<u32, Setting>) -> Result<Vec<Argument>, Box<dyn Error>> {
        let mut arguments = Vec::new();
        let mut first_uses = BTreeMap::new();
        for index in 0..number(&info!(clGetKernelInfo(self.kernel, cl::CL_KERNEL_NUM_ARGS))?) as u32 {
            let about = |name| info!(clGetKernelArgInfo(self.kernel, index, name));
            let space = number(&about(cl::CL_KERNEL_ARG_ADDRESS_QUALIFIER)?) as u32;
            let type_name = text(about(cl::CL_KERNEL_ARG_TYPE_NAME)?);
            let element = Element::parse(type_name.trim_end_matches(['*', ' ']));
            let is_memory = type_name.ends_with('*')
                || type_name.starts_with("image")
                || space != cl::CL_KERNEL_ARG_ADDRESS_PRIVATE;
            let is_read_only = space == cl::CL_KERNEL_ARG_ADDRESS_CONSTANT
                || number(&about(cl::CL_KERNEL_ARG_TYPE_QUALIFIER)?) as u32 & cl::CL_KERNEL_ARG_TYPE_CONST
                    != 0
                || number(&about(cl::CL_KERNEL_ARG_ACCESS_QUALIFIER)?) as u32
                    == cl::CL_KERNEL_ARG_ACCESS_READ_ONLY;
            let argument = match settings.get(&index).ok_or(format!("argument {index} is not set"))? {
                Setting::SharedVirtualMemory => return Err("a case cannot hold shared virtual memory".into()),
                Setting::Size(size) if space == cl::CL_KERNEL_ARG_ADDRESS_LOCAL => Argument::Local(*size),
                Setting::Size(_) => Argument::Null,
                Setting::Bytes(bytes) if type_name == "sampler_t" => {
                    Argument::Sampler(sampler(handle(bytes))?)
                }
                Setting::Bytes(bytes) if is_memory && handle(bytes).is_null() => Argument::Null,
                Setting::Bytes(bytes) if is_memory => {
                    match *first_uses.entry(bytes).or_insert(arguments.len()) {
                        first if first == arguments.len() => {
                            Argument::Memory(self.memory(handle(bytes), element, !is_read_only)?)
                        }
                        first => {
                            if let Argument::Memory(memory) = &mut arguments[first] {
                                memory.is_output |= !is_read_only;
                            }
                            Argument::Same(first)
                        }
                    }
                }
                Setting::Bytes(bytes) => match element.filter(|element| element.size() == bytes.len()) {
                    Some(element) => Argument::Value(element, bytes.clone()),
                    None => Argument::Bytes(bytes.clone()),
                },
            };
            arguments.push(argument);
        }
        Ok(arguments)
    }

    fn memory(
        &self,
        object: Handle,
        element: Option<Element>,
        is_output: bool,
    ) -> Result<Memory, Box<dyn Error>> {
        let about = |name| info!(clGetMemObjectInfo(object, name)).map(|bytes| number(&bytes));
        let (mut array, image) = match about(cl::CL_MEM_TYPE)? as u32 {
            cl::CL_MEM_OBJECT_BUFFER => {
                let size = about(cl::CL_MEM_SIZE)? as usize;
                let element = element
                    .filter(|element| size.is_multiple_of(element.size()))
                    .unwrap_or(Scalar::Uchar.into());
                (Array { element, shape: vec![size / element.size()], fill: Fill::Zero }, None)
            }
            object_type => {
                let image = image(object, object_type)?;
                (image.pixels().ok_or("a case cannot hold that kind of image or pipe")?, Some(image))
            }
        };
        let bytes = self.contents(object, array.size(), image.as_ref().map(Image::region))?;
        if bytes.iter().any(|&byte| byte != 0) {
            array.fill = Fill::Repeat(bytes);
        }
        Ok(Memory { array, image, is_output })
    }

    /// Goes through a buffer of our own, because the host may be forbidden to read the program's.
    fn contents(&self, object: Handle, size: usize, region: Option<[usize; 3]>) -> Result<Vec<u8>, ClError> {
        let (queue, count, origin) = (self.queue, self.waits.len() as u32, [0; 3]);
        let waits = if count == 0 { ptr::null() } else { self.waits.as_ptr() };
        let context = handle(&info!(clGetCommandQueueInfo(queue, cl::CL_QUEUE_CONTEXT))?);
        let (mut bytes, no_event) = (vec![0u8; size], ptr::null_mut());
        // SAFETY: the handles are live, the copy has `size` bytes as `bytes` does, and the read blocks.
        unsafe {
            let copy =
                call!(queue, create clCreateBuffer(context, cl::CL_MEM_READ_WRITE, size, ptr::null_mut()))?;
            let read = match region {
                None => {
                    call!(queue, clEnqueueCopyBuffer(queue, object, copy, 0, 0, size, count, waits, no_event))
                }
                Some(region) => call!(
                    queue,
                    clEnqueueCopyImageToBuffer(
                        queue,
                        object,
                        copy,
                        origin.as_ptr(),
                        region.as_ptr(),
                        0,
                        count,
                        waits,
                        no_event
                    )
                ),
            }
            .and_then(|()| call!(queue, clFinish(queue)))
            .and_then(|()| {
                call!(
                    queue,
                    clEnqueueReadBuffer(
                        queue,
                        copy,
                        1,
                        0,
                        size,
                        bytes.as_mut_ptr().cast(),
                        0,
                        ptr::null(),
                        no_event
                    )
                )
            });
            call!(queue, clReleaseMemObject(copy)).and(read)?;
        }
        Ok(bytes)
    }
}

fn image(object: Handle, object_type: u32) -> Result<Image, ClError> {
    let about = |name| info!(clGetImageInfo(object, name)).map(|bytes| number(&bytes));
    let extents = [cl::CL_IMAGE_WIDTH, cl::CL_IMAGE_HEIGHT, cl::CL_IMAGE_DEPTH, cl::CL_IMAGE_ARRAY_SIZE];
    let mut size =
        extents.into_iter().map(|name| Ok(about(name)? as usize)).collect::<Result<Vec<_>, ClError>>()?;
    // The extents that an image's type lacks are zero.
    size.retain(|&extent| extent != 0);
    let format = about(cl::CL_IMAGE_FORMAT)?;
    Ok(Image { object_type, size, order: format as u32, channel_type: (format >> 32) as u32 })
}

fn sampler(object: Handle) -> Result<Sampler, ClError> {
    let about = |name| info!(clGetSamplerInfo(object, name)).map(|bytes| number(&bytes) as u32);
    Ok(Sampler {
        normalized: about(cl::CL_SAMPLER_NORMALIZED_COORDS)? != 0,
        addressing: about(cl::CL_SAMPLER_ADDRESSING_MODE)?,
        linear: about(cl::CL_SAMPLER_FILTER_MODE)? == cl::CL_FILTER_LINEAR,
    })
}
