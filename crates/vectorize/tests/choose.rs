//! Which plan comes first, and whether it can be carried out.

use ferrocl_ir::Program;
use ferrocl_opencl_c::{NoIncludes, Options, compile};
use ferrocl_passes::{Effort, Specialisation, prepare};
use ferrocl_vectorize::{Declined, Machine, Plan, Setting, propose, vectorize};

fn first_plan(statements: &str, is_urgent: bool) -> (Program, Plan) {
    first_plan_within([1 << 20, 1, 1], statements, is_urgent)
}

fn first_plan_within(id_limits: [u32; 3], statements: &str, is_urgent: bool) -> (Program, Plan) {
    let source = format!(
        "kernel void k(global uint *table, global uint *out) {{
            uint x = get_global_id(0);
            {statements}
            out[get_global_id(0)] = x;
        }}"
    );
    let (module, _) =
        compile(source.as_bytes(), &Options::default(), ferrocl_builtins::library(), &NoIncludes);
    let program = prepare(&module.unwrap(), 0, &Specialisation::default(), Effort::Brisk).unwrap();
    let local_size = statements.contains("barrier").then_some([64, 1, 1]);
    let setting = Setting {
        local_size,
        enqueued_local_size: local_size,
        global_size: None,
        id_limits: id_limits.map(Some),
        has_offset: false,
        items_per_thread: 128,
        cuts_groups: false,
        is_urgent,
    };
    let plan = propose(&program, &setting, Machine { lanes: 16, registers: 32, simple_latency: 1 })[0].plan;
    (program, plan)
}

fn first_lanes(statements: &str, is_urgent: bool) -> u32 {
    first_plan(statements, is_urgent).1.gang.lanes()
}

#[test]
fn a_waiting_launch_gets_scalar_code_for_thousands_of_accesses() {
    let lookups = |count| "x = x * 33 + (x % 3 ? table[x >> 26] : 1);\n".repeat(count);
    assert_eq!(first_lanes(&lookups(200), true), 16);
    assert_eq!(first_lanes(&lookups(2500), true), 1);
    assert_eq!(first_lanes(&lookups(2500), false), 16);
}

#[test]
fn a_range_that_is_one_work_item_wide_gets_lanes_along_its_height() {
    let sum = "for (uint i = 0; i < table[0]; i++) x += table[get_global_id(1) * 1000 + i];";
    assert!(first_plan_within([1, 1 << 15, 1], sum, false).1.gang.extent()[1] >= 16);
}

#[test]
fn rows_of_records_are_run_along_and_not_across() {
    let add = "global uint8 *rows = (global uint8 *)table;
               rows[get_global_id(1) * 256 + x] += rows[x];";
    assert_eq!(first_plan_within([256, 256, 1], add, false).1.gang.nesting()[2], 0);
}

#[test]
fn only_an_exchange_that_is_looked_at_can_be_a_lock() {
    assert_eq!(first_lanes("while (atomic_xchg(table, 1)) {}", true), 1);
    assert!(first_lanes("for (; x > 1; x /= 2) if (x % 5 == 0) atomic_xchg(table, 1);", true) >= 16);
}

#[test]
fn only_the_first_work_item_may_wait_in_vector_code() {
    let waits = |who| format!("if ({who}) while (!atomic_add(table, 0)) {{}} barrier(CLK_GLOBAL_MEM_FENCE);");
    assert!(first_lanes(&waits("get_local_id(0) == 0"), true) >= 16);
    assert_eq!(first_lanes(&waits("get_local_id(0) == 1"), true), 1);
    assert_eq!(first_lanes(&waits("get_local_id(0) != 0"), true), 1);
    assert_eq!(first_lanes("if (get_local_id(0) == 0) while (!atomic_add(table, 0)) {}", true), 1);
}

#[test]
fn an_update_that_changes_nothing_twice_can_be_a_lock() {
    assert_eq!(first_lanes("while (atomic_or(table, 1)) {}", true), 1);
    assert_eq!(first_lanes("while (atomic_add(table, 0) != x) {}", true), 1);
    assert!(first_lanes("while (atomic_inc(table) < x) {}", true) >= 16);
    assert!(first_lanes("while (atomic_or(table + x, 1)) x++;", true) >= 16);
}

#[test]
fn a_gang_whose_private_memory_cannot_be_indexed_is_declined() {
    let (mut program, plan) = first_plan("", true);
    program.private_size = (1 << 31) / u64::from(plan.gang.lanes());
    assert!(matches!(vectorize(program, &plan), Err(Declined::TooMuchPrivateMemory(_))));
}
