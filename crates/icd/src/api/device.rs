//! Devices: finding, describing and partitioning them.

use std::sync::Arc;

use ferrocl_engine::{MAX_GROUP_SIZE, MAX_LOCAL_MEMORY, PREFERRED_GROUP_MULTIPLE, host};
use ferrocl_ir::SUB_GROUP_SIZES;
use ferrocl_runtime::{
    ALIGNMENT, Device, Error, Handle, ImageType, Object, Partition, Queue, Result, require, timestamp,
};
use ferrocl_spirv as spirv;
use opencl_sys as cl;

use super::platform::Platform;
use super::versions::{self, DRIVER_VERSION, NAME, NUMERIC_VERSION, VERSION};
use crate::marshal::{Answer, Out, Room, decode};

/// Our own query, for `ferrocl info`.
const DEVICE_STATUS_FERROCL: cl::cl_device_info = 0x4FE0;

// From `cl_ext_float_atomics`.
const SINGLE_FP_ATOMIC_CAPABILITIES: cl::cl_device_info = 0x4231;
const DOUBLE_FP_ATOMIC_CAPABILITIES: cl::cl_device_info = 0x4232;
const HALF_FP_ATOMIC_CAPABILITIES: cl::cl_device_info = 0x4233;
const ADD_MIN_MAX_IN_GLOBAL_AND_LOCAL: u64 = 0b110 | 0b110 << 16;

const IEEE_ARITHMETIC: u64 = cl::CL_FP_DENORM
    | cl::CL_FP_INF_NAN
    | cl::CL_FP_ROUND_TO_NEAREST
    | cl::CL_FP_ROUND_TO_ZERO
    | cl::CL_FP_ROUND_TO_INF
    | cl::CL_FP_FMA;

const EVERY_ORDER_AND_SCOPE: u64 = cl::CL_DEVICE_ATOMIC_ORDER_RELAXED
    | cl::CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | cl::CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | cl::CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | cl::CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | cl::CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

pub fn of_type(types: cl::cl_device_type) -> Result<Arc<Device>> {
    let ours = cl::CL_DEVICE_TYPE_DEFAULT | cl::CL_DEVICE_TYPE_CPU;
    let known = ours | cl::CL_DEVICE_TYPE_GPU | cl::CL_DEVICE_TYPE_ACCELERATOR | cl::CL_DEVICE_TYPE_CUSTOM;
    require(types & known != 0, Error::InvalidDeviceType)?;
    require(types & ours != 0, Error::DeviceNotFound)?;
    Ok(Device::root())
}

pub fn ids(_: Platform, types: cl::cl_device_type, room: Room<Handle>) -> Result<()> {
    require(room.is_wanted(), Error::InvalidValue)?;
    let found = of_type(types).map(|device| device.handle());
    room.fill(found.ok().as_slice());
    found.map(drop)
}

pub fn info(device: Arc<Device>, name: cl::cl_device_info, answer: Answer) -> Result<()> {
    match name {
        cl::CL_DEVICE_MAX_COMPUTE_UNITS => answer.uint(device.compute_units() as u32),
        cl::CL_DEVICE_REFERENCE_COUNT => answer.uint(device.reference_count()),
        cl::CL_DEVICE_PARENT_DEVICE => answer.object(device.parent()),
        cl::CL_DEVICE_PARTITION_TYPE => answer.list(device.partition_properties()),
        cl::CL_DEVICE_PARTITION_MAX_SUB_DEVICES if device.can_partition() => {
            answer.uint(device.compute_units() as u32)
        }
        cl::CL_DEVICE_PARTITION_PROPERTIES if device.can_partition() => {
            answer.list(&[cl::CL_DEVICE_PARTITION_EQUALLY, cl::CL_DEVICE_PARTITION_BY_COUNTS])
        }
        cl::CL_DEVICE_PARTITION_MAX_SUB_DEVICES => answer.uint(0),
        cl::CL_DEVICE_PARTITION_PROPERTIES => answer.list(&[0isize]),
        cl::CL_DEVICE_PARTITION_AFFINITY_DOMAIN => answer.ulong(0),

        // Identity.
        cl::CL_DEVICE_TYPE => answer.ulong(cl::CL_DEVICE_TYPE_CPU),
        cl::CL_DEVICE_PLATFORM => answer.value(Platform::handle()),
        DEVICE_STATUS_FERROCL => answer.text(ferrocl_engine::status()),
        cl::CL_DEVICE_NAME => answer.text(&host().name),
        // Not the CPU's maker, whose name turns on workarounds for that maker's drivers.
        cl::CL_DEVICE_VENDOR => answer.text(NAME),
        cl::CL_DEVICE_VENDOR_ID => answer.uint(0),
        cl::CL_DEVICE_PROFILE => answer.text("FULL_PROFILE"),
        cl::CL_DEVICE_VERSION => answer.text(VERSION),
        cl::CL_DEVICE_NUMERIC_VERSION => answer.uint(NUMERIC_VERSION),
        cl::CL_DRIVER_VERSION => answer.text(DRIVER_VERSION),
        cl::CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => answer.text("v0000-01-01-00"),
        cl::CL_DEVICE_UUID_KHR => answer.list(&uuid(&host().name)),
        cl::CL_DRIVER_UUID_KHR => answer.list(&uuid(DRIVER_VERSION)),
        cl::CL_DEVICE_LUID_KHR => answer.list(&[0u8; cl::CL_LUID_SIZE_KHR]),
        cl::CL_DEVICE_NODE_MASK_KHR => answer.uint(0),
        cl::CL_DEVICE_EXTENSIONS => answer.text(versions::device_extensions().join(" ")),
        cl::CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            answer.list(&versions::with_versions(&versions::device_extensions()))
        }
        cl::CL_DEVICE_OPENCL_C_VERSION => answer.text("OpenCL C 1.2 Ferrocl"),
        cl::CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => answer.uint(cl::make_version(1, 2, 0)),
        cl::CL_DEVICE_OPENCL_C_ALL_VERSIONS => answer.list(&versions::language_versions()),
        cl::CL_DEVICE_IL_VERSION => answer.text(versions::il_names()),
        cl::CL_DEVICE_ILS_WITH_VERSION => answer.list(&versions::il_versions()),
        cl::CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => {
            answer.list(&versions::c_strings(spirv::INSTRUCTION_SETS))
        }
        cl::CL_DEVICE_SPIRV_EXTENSIONS => answer.list(&versions::c_strings(spirv::EXTENSIONS)),
        cl::CL_DEVICE_SPIRV_CAPABILITIES => answer.list(spirv::CAPABILITIES),
        cl::CL_DEVICE_OPENCL_C_FEATURES => answer.list(&versions::language_features()),

        // Execution.
        cl::CL_DEVICE_MAX_CLOCK_FREQUENCY => answer.uint(host().clock_mhz),
        cl::CL_DEVICE_PROFILING_TIMER_RESOLUTION => answer.size(1),
        cl::CL_DEVICE_EXECUTION_CAPABILITIES => answer.ulong(cl::CL_EXEC_KERNEL | cl::CL_EXEC_NATIVE_KERNEL),
        cl::CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => answer.ulong(Queue::FLAGS),
        cl::CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => answer.uint(3),
        cl::CL_DEVICE_MAX_WORK_GROUP_SIZE => answer.size(MAX_GROUP_SIZE as usize),
        cl::CL_DEVICE_MAX_WORK_ITEM_SIZES => answer.list(&[MAX_GROUP_SIZE as usize; 3]),
        cl::CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => answer.size(PREFERRED_GROUP_MULTIPLE as usize),
        cl::CL_DEVICE_MAX_NUM_SUB_GROUPS => answer.uint(MAX_GROUP_SIZE as u32 / SUB_GROUP_SIZES[0]),
        cl::CL_DEVICE_MAX_PARAMETER_SIZE => answer.size(4096),
        cl::CL_DEVICE_MAX_CONSTANT_ARGS | cl::CL_DEVICE_MAX_SAMPLERS => answer.uint(128),
        cl::CL_DEVICE_PRINTF_BUFFER_SIZE => answer.size(ferrocl_engine::PRINTF_BUFFER_SIZE),

        // Arithmetic. Work-items fill the machine's vectors, so scalar code is the best kind.
        cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => answer.uint(1),
        cl::CL_DEVICE_SINGLE_FP_CONFIG => {
            answer.ulong(IEEE_ARITHMETIC | cl::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        }
        cl::CL_DEVICE_DOUBLE_FP_CONFIG | cl::CL_DEVICE_HALF_FP_CONFIG => answer.ulong(IEEE_ARITHMETIC),
        cl::CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => answer.ulong(
            cl::CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT
                | cl::CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
        ),
        cl::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | cl::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR => {
            answer.list(&[cl::CL_FALSE; 6])
        }
        cl::CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => answer.ulong(EVERY_ORDER_AND_SCOPE),
        cl::CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            answer.ulong(EVERY_ORDER_AND_SCOPE | cl::CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
        }
        SINGLE_FP_ATOMIC_CAPABILITIES | DOUBLE_FP_ATOMIC_CAPABILITIES => {
            answer.ulong(ADD_MIN_MAX_IN_GLOBAL_AND_LOCAL)
        }
        HALF_FP_ATOMIC_CAPABILITIES => answer.ulong(0),
        cl::CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | cl::CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | cl::CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => answer.uint(0),

        // Memory.
        cl::CL_DEVICE_ADDRESS_BITS => answer.uint(usize::BITS),
        cl::CL_DEVICE_GLOBAL_MEM_SIZE => answer.ulong(Device::global_memory_size() as u64),
        cl::CL_DEVICE_MAX_MEM_ALLOC_SIZE => answer.ulong(Device::max_allocation_size() as u64),
        cl::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            answer.ulong(Device::max_allocation_size().min(128 << 20) as u64)
        }
        cl::CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | cl::CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            answer.size(1 << 20)
        }
        cl::CL_DEVICE_MEM_BASE_ADDR_ALIGN => answer.uint(8 * ALIGNMENT as u32),
        cl::CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => answer.uint(ALIGNMENT as u32),
        cl::CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => answer.uint(cl::CL_READ_WRITE_CACHE),
        cl::CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => answer.uint(host().cache_line),
        cl::CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => answer.ulong(host().cache_size),
        cl::CL_DEVICE_LOCAL_MEM_TYPE => answer.uint(cl::CL_GLOBAL),
        cl::CL_DEVICE_LOCAL_MEM_SIZE => answer.ulong(MAX_LOCAL_MEMORY),
        cl::CL_DEVICE_SVM_CAPABILITIES => answer.ulong(
            cl::CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | cl::CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | cl::CL_DEVICE_SVM_ATOMICS,
        ),

        // Images.
        cl::CL_DEVICE_MAX_READ_IMAGE_ARGS
        | cl::CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | cl::CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => answer.uint(128),
        cl::CL_DEVICE_IMAGE2D_MAX_WIDTH => answer.size(ImageType::D2.max_size()[0]),
        cl::CL_DEVICE_IMAGE2D_MAX_HEIGHT => answer.size(ImageType::D2.max_size()[1]),
        cl::CL_DEVICE_IMAGE3D_MAX_WIDTH => answer.size(ImageType::D3.max_size()[0]),
        cl::CL_DEVICE_IMAGE3D_MAX_HEIGHT => answer.size(ImageType::D3.max_size()[1]),
        cl::CL_DEVICE_IMAGE3D_MAX_DEPTH => answer.size(ImageType::D3.max_size()[2]),
        cl::CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => answer.size(ImageType::D1Buffer.max_size()[0]),
        cl::CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => answer.size(ImageType::D2Array.max_size()[2]),
        cl::CL_DEVICE_IMAGE_PITCH_ALIGNMENT | cl::CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => answer.uint(1),

        cl::CL_DEVICE_AVAILABLE
        | cl::CL_DEVICE_COMPILER_AVAILABLE
        | cl::CL_DEVICE_LINKER_AVAILABLE
        | cl::CL_DEVICE_ENDIAN_LITTLE
        | cl::CL_DEVICE_HOST_UNIFIED_MEMORY
        | cl::CL_DEVICE_IMAGE_SUPPORT
        | cl::CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
        | cl::CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | cl::CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | cl::CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => answer.flag(true),

        // What is left out.
        cl::CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | cl::CL_DEVICE_LUID_VALID_KHR
        | cl::CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | cl::CL_DEVICE_PIPE_SUPPORT => answer.flag(false),
        cl::CL_DEVICE_MAX_PIPE_ARGS
        | cl::CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | cl::CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | cl::CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | cl::CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | cl::CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | cl::CL_DEVICE_MAX_ON_DEVICE_EVENTS => answer.uint(0),
        cl::CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES | cl::CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            answer.ulong(0)
        }
        cl::CL_DEVICE_BUILT_IN_KERNELS => answer.text(""),
        cl::CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => answer.nothing(),
        _ => Err(Error::InvalidValue),
    }
}

fn uuid(of: &str) -> [u8; cl::CL_UUID_SIZE_KHR] {
    let hash = blake3::derive_key(NAME, of.as_bytes());
    std::array::from_fn(|index| hash[index])
}

/// A scheme and its numbers, up to the first zero.
pub struct PartitionList(Vec<isize>);

decode!((list: *const isize) -> PartitionList {
    require(!list.is_null(), Error::InvalidValue)?;
    // SAFETY: the list goes on until a zero.
    Ok(PartitionList((0..).map(|index| unsafe { list.add(index).read() }).take_while(|&item| item != 0).collect()))
});

pub fn partition(device: Arc<Device>, PartitionList(list): PartitionList, room: Room<Handle>) -> Result<()> {
    let (how, ending): (_, &[isize]) = match list[..] {
        [cl::CL_DEVICE_PARTITION_EQUALLY, units] if units > 0 => (Partition::Equally(units as usize), &[0]),
        [cl::CL_DEVICE_PARTITION_BY_COUNTS, ref counts @ ..] => {
            let counts = counts.iter().map(|&count| count as usize).collect();
            (Partition::ByCounts(counts), &[cl::CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0])
        }
        _ => return Err(Error::InvalidValue),
    };
    room.give(&device.partition(how, &[&list, ending].concat())?)
}

pub fn host_timer(_: Arc<Device>, host: Out<u64>) -> Result<()> {
    require(host.is_wanted(), Error::InvalidValue)?;
    host.set(timestamp());
    Ok(())
}

pub fn device_and_host_timer(_: Arc<Device>, device: Out<u64>, host: Out<u64>) -> Result<()> {
    require(device.is_wanted() && host.is_wanted(), Error::InvalidValue)?;
    let now = timestamp();
    device.set(now);
    host.set(now);
    Ok(())
}
