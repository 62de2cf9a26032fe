//! `exec`, `run`, `build`, `info` and `vendors-dir`.

use crate::session::Session;

#[test]
fn a_launch_comes_from_the_file_or_the_command_line() {
    let session = Session::new();
    session.run("ferrocl run $EXAMPLES/saxpy.cl").expect(0, &["y = 12 14 16 18"]);
    session.run("ferrocl run $EXAMPLES/saxpy.cl -g 2").expect(0, &["y = 12 14 10 10"]);
    session
        .run("ferrocl run $EXAMPLES/saxpy.cl float=3 float[4]=step:1 out:float[4]")
        .expect(0, &["y = 0 3 6 9"]);
}

#[test]
fn repeats_start_from_the_same_outputs() {
    let result = Session::new().run("ferrocl run $EXAMPLES/saxpy.cl --repeat 3 --json").expect(0, &[]).json();
    assert_eq!(result["outputs"][0]["values"], serde_json::json!([12, 14, 16, 18]));
    assert_eq!(result["launches"], 3);
}

#[test]
fn a_failed_build_or_a_stopped_launch_is_told_in_json() {
    let session = Session::new();
    session.write("bad.cl", "kernel void k() { absent; }");
    for command in ["build", "run"] {
        let result = session.run(&format!("ferrocl {command} --json bad.cl")).expect(1, &[]).json();
        assert!(result["built"] == false && result["log"].as_str().unwrap().contains("absent"), "{result}");
    }
    assert!(session.run("ferrocl check --json bad.cl").expect(1, &[]).json()["error"].is_string());

    session.write("spin.cl", "kernel void k(volatile global int *o) { while (!*o); }");
    let result = session.run("ferrocl run spin.cl -g 1 int[1] --timeout 1 --json").expect(1, &[]).json();
    assert!(result["error"].as_str().unwrap().contains("did not finish"), "{result}");
}

#[test]
fn outputs_can_be_saved_and_used_again() {
    let session = Session::new();
    session.run("ferrocl run $EXAMPLES/saxpy.cl -o saved").expect(0, &[]);
    session
        .run("ferrocl run $EXAMPLES/saxpy.cl float=1 saved/y.npy out:saved/y.npy")
        .expect(0, &["y = 24 28 32 36"]);
}

#[test]
fn a_file_may_include_its_neighbours() {
    let session = Session::new();
    session.write("my kernels/seven.h", "#define SEVEN 7\n");
    session.write(
        "my kernels/k.cl",
        "\u{feff}#include \"seven.h\"\r\nkernel void k(global int *o) { *o = SEVEN * N; }",
    );
    session.run("ferrocl run 'my kernels/k.cl' -D N=6 -g 1 out:int[1]").expect(0, &["o = 42"]);
}

#[test]
fn mistakes_get_a_message_and_a_status() {
    let session = Session::new();
    session.write("bad.cl", "kernel void k(global int *o) {\n    o[0] = ;\n}\n");
    session.run("ferrocl build bad.cl").expect(1, &["error", "bad.cl:2:"]);
    session.write("windows.icd", "libdriver.so\r\n");
    session.run("ferrocl build bad.cl --driver windows.icd").expect(2, &[r#"has "libdriver.so\r""#]);
    session.run("ferrocl run absent.cl").expect(2, &["absent.cl: No such file"]);
    session.run("ferrocl run $EXAMPLES/saxpy.cl float=1").expect(2, &["takes 3 arguments, but got 1"]);
    session.run("ferrocl run $EXAMPLES/saxpy.cl int=1 null null").expect(2, &["`float a`", "`float=1`"]);
    session.run("ferrocl run $EXAMPLES/saxpy.cl -k other").expect(2, &["the program has saxpy"]);
    session.run("ferrocl run $EXAMPLES/saxpy.cl -g 5").expect(1, &["`y`", "saxpy.cl:5:"]);
}

#[test]
fn an_endless_kernel_is_stopped() {
    let session = Session::new();
    session.write("spin.cl", "kernel void k(volatile global int *o) { while (!*o); }");
    session.run("ferrocl run spin.cl -g 1 int[1] --timeout 1").expect(1, &["did not finish within 1s"]);
}

#[test]
fn build_lists_the_ir() {
    Session::new().run("ferrocl build $EXAMPLES/saxpy.cl --ir").expect(0, &["saxpy: ir", "store"]);
}

#[test]
fn exec_registers_ferrocl_alone() {
    let session = Session::new();
    let line = "OCL_ICD_FILENAMES=other.so ferrocl exec -- ferrocl info --json";
    let drivers = session.run(line).expect(0, &[]).json();
    assert_eq!(drivers.as_array().unwrap().len(), 1);
    assert_eq!(drivers[0]["platforms"][0]["properties"]["CL_PLATFORM_NAME"], "Ferrocl");
    session.run("ferrocl exec -- sh -c 'cat ${OCL_ICD_VENDORS}*.icd; exit 7'").expect(7, &["libferrocl.so"]);
}

#[test]
fn a_programs_floating_point_mode_changes_nothing() {
    let session = Session::new();
    session.write("host.c", include_str!("float_host.c"));
    session.run("cc host.c -o host -l:libOpenCL.so.1 -lm").expect(0, &[]);
    session
        .run("FERROCL_TIER=tuned FERROCL_TIMEOUT=200.1s ferrocl exec -- ./host")
        .expect(0, &["pixel 64 0", "0.5\n"]);
    session.run("ferrocl check --also arithmetic -- ./host").expect(1, &["NaN does not fit"]);
}

#[test]
fn a_program_that_cannot_start_gives_a_shells_status() {
    let session = Session::new();
    for command in ["exec", "check", "capture", "diff", "doctor"] {
        session.run(&format!("ferrocl {command} -- ./absent")).expect(127, &["cannot run ./absent"]);
        session.run(&format!("ferrocl {command} -- ./vendors")).expect(126, &["cannot run ./vendors"]);
    }
    session.run("TMPDIR=$PWD/absent ferrocl doctor -- true").expect(2, &["cannot watch the program"]);
}

#[test]
fn a_cache_that_cannot_be_trusted_is_passed_over() {
    let session = Session::new();
    session.run("mkdir -p cache/ferrocl/lib && chmod 777 cache/ferrocl/lib").expect(0, &[]);
    let fallback = session.path("ferrocl-").display().to_string();
    session.run("TMPDIR=$PWD ferrocl vendors-dir").expect(0, &[&fallback]);
    session.run("XDG_CACHE_HOME=/dev/null TMPDIR=$PWD ferrocl run $EXAMPLES/saxpy.cl").expect(0, &["y = 12"]);
}

#[test]
fn remarks_name_the_gang_and_the_loops_that_diverge() {
    let remarks = ["work-items along dimension 0", "mandelbrot.cl:10: work-items may leave this loop"];
    Session::new().run("ferrocl build $EXAMPLES/mandelbrot.cl --remarks").expect(0, &remarks);
}

#[test]
fn only_a_call_that_polls_makes_a_loop_wait() {
    let session = Session::new();
    session.write(
        "k.cl",
        "__attribute__((noinline)) int advance(global int *lock, int x) { return STEP; }
        kernel void k(global int *lock, global int *out, int x) {
            while (x) x = advance(lock, x);
            out[get_global_id(0)] = atomic_xchg(lock, 0);
        }",
    );
    session
        .run("ferrocl build k.cl --remarks --options=-DSTEP=x/2")
        .expect(0, &["work-items along dimension 0"]);
    session
        .run("ferrocl build k.cl --remarks '--options=-DSTEP=atomic_or(lock,1)'")
        .expect(0, &["may wait in a loop"]);
}

#[test]
fn what_a_kernel_prints_is_passed_on_whole() {
    let session = Session::new();
    session.write("k.cl", r#"kernel void k() { printf("a%cb%c]c\n", 1, 27); }"#);
    session.run("ferrocl run k.cl -g 1").expect(0, &["a\x01b\x1b]c\n"]);
}

#[test]
fn an_option_that_would_have_no_effect_is_refused() {
    let session = Session::new();
    for line in ["check --timeout 1 -- true", "diff k.cl --kernel k", "doctor --loader other.so -- true"] {
        session.run(&format!("ferrocl {line}")).expect(2, &["cannot be used with"]);
    }
}
