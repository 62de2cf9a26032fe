//! Code is specialised on what launches have in common, and must never run one that differs.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::time::Duration;

use ferrocl_engine::{Binding, Memory, Range, Tier};

use crate::{buffer, kernel_with, launch, line, memory, module};

const SOURCE: &str = "
    kernel void blend(global const int *in, global int *out, int taps, int salt) {
        int x = get_global_id(0), sum = salt;
        for (int tap = 0; tap < taps; tap++)
            sum += in[min(x + tap, (int)get_global_size(0) - 1)] * (tap + 1);
        out[x] = sum;
    }";

#[test]
fn launches_that_recur_and_change_keep_their_results() {
    let kernel = kernel_with(&module(SOURCE), Tier::Tuned, |_| {});
    let mut input: Vec<i32> = (0..20_000).map(|index| index * 7 % 1000).collect();
    let mut output = vec![0; input.len()];
    // Long stretches of one launch, so that code is made for it, and then a change to one fact at a time.
    let stretches =
        [(16_384, 9, 0, 1500), (16_384, 9, 1, 3), (16_384, 4, 0, 3), (16_385, 9, 0, 3), (16_384, 9, 0, 500)];
    let restless =
        (0..40).map(|salt| (16_384, 9, salt, 1)).chain([(16_384, 9, -1, 1000), (16_384, 9, -2, 3)]);
    for (size, taps, salt, times) in stretches.into_iter().chain(restless) {
        let sum =
            |x: usize| (0..taps).map(|tap| input[(x + tap).min(size - 1)] * (tap as i32 + 1)).sum::<i32>();
        let expected: Vec<i32> = (0..size).map(|x| salt + sum(x)).collect();
        let range = Range { dimensions: 1, offset: [0; 3], global: [size as u64, 1, 1], local: None };
        let [taps, salt] = [taps as i32, salt].map(|number| Binding::value(&number.to_le_bytes()));
        let arguments = [buffer(&mut input), buffer(&mut output), taps, salt];
        for _ in 0..times {
            output.fill(0);
            assert!(launch(&kernel, range, &arguments).failure.is_none());
            assert!(output[..size] == expected && output[size..].iter().all(|&untouched| untouched == 0));
        }
    }
}

#[test]
fn each_work_item_runs_once_when_the_tier_changes_within_a_group() {
    const ROUNDS: u32 = 100_000;
    let source = "kernel void k(global uint *out, uint rounds) {
        size_t at = (get_group_id(1) * 9 + get_local_id(1)) * 32 + get_local_id(0);
        uint sum = 0;
        for (uint i = 0; i < rounds; i++) sum += i ^ (uint)at;
        out[at] += sum + 1;
    }";
    let kernel = kernel_with(&module(source), Tier::Tuned, |settings| settings.tier = None);
    let mut output = vec![0i32; 32 * 18];
    let range = Range { dimensions: 2, offset: [0; 3], global: [32, 18, 1], local: Some([32, 9, 1]) };
    let arguments = [buffer(&mut output), Binding::value(&ROUNDS.to_le_bytes())];
    assert!(launch(&kernel, range, &arguments).failure.is_none());
    let expected = (0..32 * 18).map(|at| (0..ROUNDS).fold(1u32, |sum, i| sum.wrapping_add(i ^ at)) as i32);
    assert_eq!(output, expected.collect::<Vec<_>>());
}

#[test]
fn a_group_may_wait_for_the_one_before_while_the_tier_changes() {
    let source = "kernel void k(volatile global int *totals, global int *out) {
        local int before;
        int group = get_group_id(0), seen, stray = group == 7 ? out[-1] : 0;
        if (get_local_id(0) == 0) {
            while ((seen = atomic_add(totals + group, 0)) == 0) {}
            for (int i = 0; i < 20000; i++) seen = abs(seen);
            atomic_xchg(totals + group + 1, seen + 1);
            before = seen;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = before + stray;
    }";
    for tier in [None, Some(Tier::Instant), Some(Tier::Tuned)] {
        let kernel = kernel_with(&module(source), Tier::Tuned, |settings| settings.tier = tier);
        let (mut totals, mut output) = (vec![0; 601], vec![0; 600 * 16]);
        totals[0] = 1;
        assert!(
            launch(&kernel, line(600 * 16, 16), &[buffer(&mut totals), buffer(&mut output)])
                .failure
                .is_none()
        );
        assert_eq!(output, (0..600 * 16).map(|item| item / 16 + 1).collect::<Vec<_>>());
    }
}

#[test]
fn a_known_size_does_not_make_a_buffer_writable() {
    let kernel = kernel_with(&module(SOURCE), Tier::Tuned, |settings| settings.plan = Some(0));
    let (mut input, mut output) = (vec![1; 4096], vec![0; 4096]);
    let range = Range { dimensions: 1, offset: [0; 3], global: [4096, 1, 1], local: None };
    let lent = Binding::Memory(Memory { writable: false, ..memory(&mut output) });
    let arguments = [buffer(&mut input), lent, Binding::value(&[1, 0, 0, 0]), Binding::value(&[0; 4])];
    assert!(launch(&kernel, range, &arguments).failure.is_some());
    assert_eq!(output, [0; 4096]);
}

#[test]
fn checks_that_a_size_proved_away_return_with_a_smaller_buffer() {
    let kernel = kernel_with(&module(SOURCE), Tier::Tuned, |settings| settings.plan = Some(0));
    let (mut input, mut output) = (vec![1; 4096], vec![0; 4096]);
    let range = Range { dimensions: 1, offset: [0; 3], global: [4096, 1, 1], local: None };
    for (room, fails) in [(4096, false), (4000, true)] {
        output.fill(0);
        let lent = Binding::Memory(Memory { len: 4 * room, ..memory(&mut output) });
        let arguments = [buffer(&mut input), lent, Binding::value(&[1, 0, 0, 0]), Binding::value(&[0; 4])];
        assert_eq!(launch(&kernel, range, &arguments).failure.is_some(), fails);
        assert_eq!(output.iter().rposition(|&written| written == 1), Some(room - 1));
    }
}

#[test]
fn the_host_sees_a_counter_that_a_running_kernel_shows_it() {
    for signal in [
        "atomic_fetch_add_explicit(count, 1, memory_order_relaxed, HOST);",
        "atomic_fetch_add(count, 1); atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, HOST);",
    ] {
        let source = format!(
            "#define HOST memory_scope_all_devices
             kernel void k(global atomic_int *count, global atomic_int *reply) {{
                 {signal}
                 while (!atomic_load_explicit(reply, memory_order_relaxed, HOST));
             }}"
        );
        let kernel = kernel_with(&module(&source), Tier::Tuned, |settings| {
            (settings.plan, settings.timeout) = (Some(2), Some(Duration::from_secs(10)));
        });
        let cells @ [count, reply] = &[0, 0].map(AtomicI32::new);
        let arguments =
            cells.each_ref().map(|cell| Binding::Memory(Memory::new(cell.as_ptr() as usize, 4, true)));
        std::thread::scope(|scope| {
            let running = scope.spawn(|| launch(&kernel, line(1, 1), &arguments).failure);
            while count.load(SeqCst) == 0 && !running.is_finished() {
                std::thread::sleep(Duration::from_millis(1));
            }
            reply.store(1, SeqCst);
            assert_eq!(running.join().unwrap(), None);
        });
    }
}

#[test]
fn launches_that_count_into_one_buffer_at_once_lose_nothing() {
    let source = "kernel void count(global int *counts, global int *seen) {
        seen[get_global_id(0)] = atomic_inc(&counts[get_global_id(0) % 3]);
    }";
    // This plan is solo code.
    let kernel = kernel_with(&module(source), Tier::Tuned, |settings| settings.plan = Some(1));
    let mut counts = [0; 3];
    let shared = buffer(&mut counts);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let mut seen = vec![0; 30_000];
                let arguments = [shared.clone(), buffer(&mut seen)];
                (0..50)
                    .for_each(|_| assert!(launch(&kernel, line(30_000, 100), &arguments).failure.is_none()));
            });
        }
    });
    assert_eq!(counts, [3 * 50 * 10_000; 3]);
}
