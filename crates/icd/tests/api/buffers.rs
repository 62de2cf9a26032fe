//! Buffers and shared virtual memory.

use std::ptr::{null, null_mut};

use opencl_sys as cl;

use crate::support::{Handle, Session, user_data};

fn sub_buffer(buffer: Handle, flags: u64, origin: usize, size: usize) -> Result<Handle, i32> {
    let region = cl::cl_buffer_region { origin, size };
    make!(clCreateSubBuffer(buffer, flags, cl::CL_BUFFER_CREATE_TYPE_REGION, user_data(&region)))
}

fn map(session: &Session, buffer: Handle, flags: u64, offset: usize) -> Result<Handle, i32> {
    make!(clEnqueueMapBuffer(session.queue, buffer, 1, flags, offset, 1, 0, null(), null_mut()))
}

#[test]
fn long_copies_and_fills_touch_exactly_their_bytes() {
    let session = Session::new();
    let bytes: Vec<u8> =
        (0..3_000_017u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let (source, target) = (session.buffer(&bytes), session.buffer(&vec![0u8; bytes.len()]));
    let pattern: [u8; 16] = std::array::from_fn(|index| index as u8);
    ok!(clEnqueueCopyBuffer(session.queue, source, target, 3, 5, 1_500_001, 0, null(), null_mut()));
    ok!(clEnqueueFillBuffer(
        session.queue,
        target,
        user_data(&pattern),
        16,
        1_600_000,
        1_200_016,
        0,
        null(),
        null_mut()
    ));

    let mut expected = vec![0; bytes.len()];
    expected[5..][..1_500_001].copy_from_slice(&bytes[3..][..1_500_001]);
    expected[1_600_000..][..1_200_016].copy_from_slice(&pattern.repeat(75_001));
    assert!(session.read::<u8>(target) == expected);
}

#[test]
fn transfers_that_pass_the_caches_by_touch_exactly_their_bytes() {
    const SIZE: usize = 32 << 20;
    let (session, pattern): (_, [u8; 8]) = (Session::new(), std::array::from_fn(|index| index as u8 + 1));
    let mut host = vec![0u8; SIZE + 64];
    // Lent at an odd address, so that the pattern is out of step with the cache lines.
    let lent = host[3..].as_mut_ptr().cast();
    let source = make!(clCreateBuffer(session.context, cl::CL_MEM_USE_HOST_PTR, SIZE + 16, lent)).unwrap();
    let target = session.buffer(&host);
    ok!(clEnqueueFillBuffer(
        session.queue,
        source,
        user_data(&pattern),
        8,
        8,
        SIZE + 8,
        0,
        null(),
        null_mut()
    ));
    ok!(clEnqueueCopyBuffer(session.queue, source, target, 1, 4, SIZE + 15, 0, null(), null_mut()));
    let expected = [vec![0; 11], pattern.repeat(SIZE / 8 + 1), vec![0; 45]].concat();
    assert!(session.read::<u8>(target) == expected && host == expected);
}

#[test]
fn a_long_rectangle_is_read_row_by_row() {
    let session = Session::new();
    let bytes: Vec<u8> = (0..1000 * 400 * 4).map(|index| (index % 251) as u8).collect();
    let (origin, zero, region) = ([7usize, 2, 1], [0usize; 3], [901usize, 333, 3]);
    let mut host = vec![0u8; region.iter().product()];
    let (buffer, to) = (session.buffer(&bytes), host.as_mut_ptr().cast());
    let [origin_at, zero_at, region_at] = [&origin, &zero, &region].map(|triple| triple.as_ptr());
    ok!(clEnqueueReadBufferRect(
        session.queue,
        buffer,
        1,
        origin_at,
        zero_at,
        region_at,
        1000,
        400_000,
        0,
        0,
        to,
        0,
        null(),
        null_mut()
    ));
    for (row, got) in host.chunks(901).enumerate() {
        assert!(got == &bytes[(1 + row / 333) * 400_000 + (2 + row % 333) * 1000 + 7..][..901], "row {row}");
    }
}

#[test]
fn sizes_that_overflow_are_refused() {
    let session = Session::new();
    let (buffer, host) = (session.buffer(&[0u8; 256]), [0u8; 256]);
    let (queue, host, huge) = (session.queue, user_data(&host), usize::MAX);
    for (offset, size) in [(huge, 2), (2, huge), (huge / 2 + 1, huge / 2 + 1), (256, 1)] {
        let codes = [
            cl!(clEnqueueWriteBuffer(queue, buffer, 1, offset, size, host, 0, null(), null_mut())),
            cl!(clEnqueueCopyBuffer(queue, buffer, buffer, 0, offset, size, 0, null(), null_mut())),
            cl!(clEnqueueFillBuffer(queue, buffer, host, 1, offset, size, 0, null(), null_mut())),
            sub_buffer(buffer, 0, offset, size).unwrap_err(),
        ];
        assert_eq!(codes, [cl::CL_INVALID_VALUE; 4]);
    }
    for (origin, region, row) in
        [([0, 1 << 60, 0], [1, 1, 1], 16), ([0; 3], [1 << 32, 1 << 32, 1], 0), ([0; 3], [1, 3, 1], 1 << 63)]
    {
        let [origin, zero, region] = [&origin, &[0; 3], &region].map(|triple: &[usize; 3]| triple.as_ptr());
        let code = cl!(clEnqueueWriteBufferRect(
            queue,
            buffer,
            1,
            origin,
            zero,
            region,
            row,
            0,
            0,
            0,
            host,
            0,
            null(),
            null_mut()
        ));
        assert_eq!(code, cl::CL_INVALID_VALUE);
    }
    assert_eq!(make!(clCreateBuffer(session.context, 0, huge, null_mut())), Err(cl::CL_INVALID_BUFFER_SIZE));
    assert!(cl!(clSVMAlloc(session.context, 0, huge, 0)).is_null());
}

#[test]
fn a_sub_buffer_shares_bytes_and_cannot_gain_rights() {
    let session = Session::new();
    let flags = cl::CL_MEM_READ_ONLY | cl::CL_MEM_HOST_READ_ONLY;
    let buffer = make!(clCreateBuffer(session.context, flags, 512, null_mut())).unwrap();
    assert_eq!(sub_buffer(buffer, cl::CL_MEM_READ_WRITE, 0, 4), Err(cl::CL_INVALID_VALUE));
    assert_eq!(sub_buffer(buffer, 0, 4, 4), Err(cl::CL_MISALIGNED_SUB_BUFFER_OFFSET));
    let part = sub_buffer(buffer, 0, 128, 4).unwrap();
    assert_eq!(map(&session, part, cl::CL_MAP_WRITE, 0), Err(cl::CL_INVALID_OPERATION));
    session.store(part, 9, &[]);
    assert_eq!(session.read::<i32>(buffer)[32], 9);
    let code = cl!(clEnqueueCopyBuffer(session.queue, buffer, part, 126, 0, 4, 0, null(), null_mut()));
    assert_eq!(code, cl::CL_MEM_COPY_OVERLAP);
}

#[test]
fn a_kernel_may_read_around_a_sub_buffer_but_not_write_there() {
    let session = Session::new();
    let buffer = session.buffer(&(100..196).collect::<Vec<i32>>());
    let part = sub_buffer(buffer, 0, 128, 16).unwrap();
    let reader =
        "kernel void k(global int *p) { int i = get_global_id(0); p[i] = p[32 * i - 32 - (i == 1) * 33]; }";
    session.launch(session.kernel(reader, &[part]), 4);
    assert_eq!(session.read::<i32>(part), [100, 0, 164, 0]);
    assert!(session.reports.lock().unwrap()[0].contains("sub-buffer's parent"));

    session.launch(session.kernel("kernel void k(global int *p) { p[-1] = p[4] = 0; }", &[part]), 1);
    assert_eq!(cl!(clFinish(session.queue)), cl::CL_OUT_OF_RESOURCES);
    let all = session.read::<i32>(buffer);
    assert_eq!([all[31], all[36]], [131, 136]);
}

#[test]
fn lent_memory_is_mapped_in_place_and_unmapped_once() {
    let (session, mut host) = (Session::new(), [0u8; 64]);
    let lent = host.as_mut_ptr().wrapping_add(1).cast();
    let buffer = make!(clCreateBuffer(session.context, cl::CL_MEM_USE_HOST_PTR, 63, lent)).unwrap();
    let mapped = map(&session, buffer, cl::CL_MAP_READ, 10).unwrap();
    assert_eq!(mapped, lent.wrapping_byte_add(10));
    let unmap = || cl!(clEnqueueUnmapMemObject(session.queue, buffer, mapped, 0, null(), null_mut()));
    assert_eq!([unmap(), unmap()], [0, cl::CL_INVALID_VALUE]);
}

#[test]
fn large_buffers_are_aligned_but_not_alike() {
    let session = Session::new();
    let place = |_| {
        let buffer = make!(clCreateBuffer(session.context, 0, 4 << 20, null_mut())).unwrap();
        map(&session, buffer, cl::CL_MAP_READ, 0).unwrap().addr() % 4096
    };
    let places: std::collections::HashSet<_> = (0..8).map(place).collect();
    assert!(places.len() == 8 && places.iter().all(|place| place % 128 == 0), "{places:?}");
}

#[test]
fn shared_memory_is_checked_and_outlives_an_early_free() {
    let (session, mut host) = (Session::new(), [0u32; 1 << 16]);
    let (queue, size, gate) = (session.queue, size_of_val(&host), session.user_event());
    let shared = cl!(clSVMAlloc(session.context, cl::CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 0));
    let fill =
        |size| cl!(clEnqueueSVMMemFill(queue, shared, user_data(&7u32), 4, size, 1, &gate, null_mut()));
    assert_eq!([fill(size + 4), fill(size)], [cl::CL_INVALID_VALUE, 0]);
    ok!(clEnqueueSVMMemcpy(queue, 0, host.as_mut_ptr().cast(), shared, size, 0, null(), null_mut()));
    cl!(clSVMFree(session.context, shared));
    cl!(clSVMFree(session.context, shared));
    let reuser = session.buffer(&[1u32; 1 << 16]);
    ok!(clSetUserEventStatus(gate, 0));
    assert!(session.read::<u32>(reuser) == [1; 1 << 16] && host == [7; 1 << 16]);
}
