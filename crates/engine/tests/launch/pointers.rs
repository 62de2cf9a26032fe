//! However a kernel comes by a pointer, it reaches its own bytes and no others.

use ferrocl_engine::{Binding, Memory, Outcome};
use proptest::collection::vec;
use proptest::prelude::{ProptestConfig, Strategy, any, prop_assert, prop_oneof, proptest};
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{buffer, each_tier, launch, launch_sharing, line, memory};

const CANARY: u8 = 0xa5;

fn offset() -> impl Strategy<Value = String> {
    let number = prop_oneof![
        -300..300i64,
        any::<i64>(),
        (28..64u32, -9..9i64).prop_map(|(bit, near)| (1i64 << bit).wrapping_add(near))
    ];
    let step = select(&["0", "i", "4 * i", "-8 * i", "i * i", "(int)i << 29", "offsets[i & 3]"][..]);
    (number, step).prop_map(|(number, step)| format!("({step}) + {:#x}L", number as u64))
}

fn pointer() -> impl Strategy<Value = String> {
    let base = select(
        &[
            "(char *)a",
            "(char *)b",
            "(char *)shared",
            "(char *)mine",
            "(char *)0",
            "kept[i % 3]",
            "(char *)&value",
        ][..],
    );
    let leaf = (base, offset()).prop_map(|(base, offset)| format!("({base} + (long)({offset}))"));
    leaf.prop_recursive(2, 4, 2, |inner| {
        prop_oneof![
            inner.clone().prop_map(|p| format!("(char *)((size_t){p} ^ (i & 64))")),
            inner.clone().prop_map(|p| format!("through({p})")),
            (inner.clone(), inner).prop_map(|(p, q)| format!("(i & 2 ? {p} : {q})")),
        ]
    })
}

fn statement() -> impl Strategy<Value = String> {
    let forms = select(
        &[
            "*P = 1;",
            "*(long *)P = sum;",
            "*(int16 *)P = 1;",
            "sum += *(uint *)P;",
            "vstore4((short4)1, 1, (short *)P);",
            "atomic_fetch_add((atomic_int *)P, 1);",
            "atomic_xchg((global int *)P, 1);",
            "for (int j = 0; j < 99; j++) ((int *)P)[j] = j;",
            "kept[i % 3] = P;",
            "printf(\"%.9s\", P);",
            "barrier(CLK_LOCAL_MEM_FENCE); *(short *)P = 1;",
            "async_work_group_copy((global char *)P, (local char *)shared, 300, 0);",
        ][..],
    );
    (forms, pointer()).prop_map(|(form, pointer)| form.replace('P', &pointer))
}

#[test]
fn wild_pointers_leave_the_canaries_alone() {
    let config = ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Default::default()
    };
    proptest!(config, |(statements in vec(statement(), 1..5), offsets in [-999..999, i64::MIN..i64::MAX, 0..99, -9..0])| {
        let source = format!(
            "__attribute__((noinline)) char *through(char *p) {{ char *volatile q = p; return q; }}
             kernel void k(global char *a, global char *b, local char *shared, constant long *offsets, long4 value) {{
                 long i = get_global_id(0), sum = 0;
                 int mine[5];
                 char *kept[3] = {{(char *)a, (char *)mine, (char *)shared}};
                 {}
                 a[0] = sum + mine[i % 5];
             }}",
            statements.join("\n")
        );
        for kernel in each_tier(&source) {
            let (mut arena, mut offsets) = (vec![CANARY; 4096], offsets);
            let (a, b) = (memory(&mut arena[1024..1224]), Memory { writable: false, ..memory(&mut arena[1300..1400]) });
            let arguments = [Binding::Memory(a), Binding::Memory(b), Binding::Local(50), buffer(&mut offsets), Binding::value(&[0; 32])];
            let outcome = launch(&kernel, line(96, 48), &arguments);
            prop_assert!(outcome.failure.is_none_or(|failure| failure == ferrocl_engine::Failure::DroppedWrite), "{outcome:?}");
            prop_assert!(arena[..1024].iter().chain(&arena[1224..]).all(|&byte| byte == CANARY));
        }
    });
}

#[test]
fn a_pointer_that_strays_and_comes_back_still_works() {
    let source = "kernel void k(global int *a, global int *b) {
        int mine[2] = {3, 4};
        int *volatile far[3] = {a + 4, b - 1000000, mine + 9};
        far[0][-1] = 1;
        far[1][1000001] = far[2][-8];
    }";
    for kernel in each_tier(source) {
        let mut data = [0i32; 8];
        let (a, b) = data.split_at_mut(4);
        assert_eq!(launch(&kernel, line(1, 1), &[buffer(a), buffer(b)]), Outcome::default());
        assert_eq!(data, [0, 0, 0, 1, 0, 4, 0, 0]);
    }
}

#[test]
fn a_global_pointer_into_a_constant_argument_stays_global() {
    let source = "kernel void k(constant int *whole, global int *part) {
        int *found = (int *)((size_t)part ^ get_global_id(0));
        *part = to_global(found) == part;
    }";
    for kernel in each_tier(source) {
        let mut data = [0i32; 4];
        let whole = memory(&mut data);
        let part = Memory { address: whole.address + 8, len: 4, ..whole };
        assert_eq!(launch(&kernel, line(1, 1), &[whole, part].map(Binding::Memory)), Outcome::default());
        assert_eq!(data, [0, 0, 1, 0]);
    }
}

#[test]
fn shared_allocations_are_reached_only_when_given() {
    for kernel in each_tier("kernel void k(global ulong *p) { *(global int *)p[-1] = 5; }") {
        let mut target = [0i32];
        let mut table = [target.as_mut_ptr() as u64, 0];
        let inside =
            Binding::Memory(Memory { before: 8, ..Memory::new(table.as_mut_ptr() as usize + 8, 8, true) });
        assert!(launch(&kernel, line(1, 1), std::slice::from_ref(&inside)).failure.is_some());
        assert_eq!(
            launch_sharing(&kernel, line(1, 1), &[inside], &[memory(&mut target)]),
            Outcome::default()
        );
        assert_eq!(target, [5]);
    }
}

#[test]
fn misaligned_atomics_are_still_atomic() {
    for kernel in each_tier("kernel void k(global char *p) { atomic_inc((global int *)(p + 62)); }") {
        let mut bytes = [0u8; 128];
        assert_eq!(launch(&kernel, line(50_000, 50), &[buffer(&mut bytes)]), Outcome::default());
        assert_eq!(bytes[62..66], 50_000u32.to_le_bytes());
    }
}
