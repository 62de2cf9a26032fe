//! `capture`, `diff`, `fuzz`, `reduce`, `report`, `replay` and `launch`.

use std::fs;

use crate::session::Session;

/// The kernel that the mock driver pretends to run, with much that a reducer can remove.
const SQUARES: &str = "\
// run: global=64 out:uint[64]
uint unused(uint x) { return x + 1; }
kernel void square(global uint *out) {
    uint i = get_global_id(0);
    out[i] = i * i;
}
";

const RACE: &str = "kernel void entry(global ulong *out) { out[get_local_id(0)] = get_global_id(0); }\n";

/// Ferrocl and a sound driver outvote a third, which is built with `flags`.
fn session_with_suspect(flags: &str) -> Session {
    let session = Session::new();
    session.mock_driver("sound", "");
    session.mock_driver("suspect", flags);
    session.write("squares.cl", SQUARES);
    session
}

#[test]
fn each_symptom_is_laid_at_the_right_door() {
    for (flags, status, verdict) in [
        ("", 0, "squares.cl: agree"),
        ("-DWRONG", 1, "wrong result on suspect, optimised: 1 values of `arg0` differ: [3] is 10, not 9"),
        ("-DCRASH=BUILD", 1, "crash on suspect, optimised: crashed with SIGSEGV while building"),
        ("-DCRASH=RUN", 1, "crash on suspect, optimised: crashed with SIGSEGV while running"),
        ("-DREJECT", 1, "build failure on suspect"),
        ("-DCRASH=LOAD", 0, "suspect has no vote"),
    ] {
        let finished = session_with_suspect(flags).run("ferrocl diff squares.cl").expect(status, &[verdict]);
        assert!(!finished.stdout.contains(" on sound,") && !finished.stdout.contains(" on ferrocl,"));
    }
}

#[test]
fn a_hang_is_a_result() {
    let session = session_with_suspect("-DHANG=RUN");
    session
        .run("ferrocl diff squares.cl --driver sound --driver suspect --timeout 2")
        .expect(1, &["hang on suspect"]);
}

#[test]
fn ferrocl_is_only_one_voter() {
    let session = session_with_suspect("-DWRONG");
    session
        .run("ferrocl diff squares.cl --driver ferrocl --driver suspect")
        .expect(0, &["inconclusive", "neither result has a majority"]);
    session.mock_driver("sound", "-DWRONG");
    session.run("ferrocl diff squares.cl").expect(1, &["wrong result on ferrocl"]);
}

#[test]
fn an_invalid_kernel_accuses_no_driver() {
    let session = session_with_suspect("-DCRASH=RUN");
    session.write("race.cl", format!("// run: global=8 local=4 out:ulong[8]\n{RACE}"));
    session.write("past.cl", SQUARES.replace("out:uint[64]", "out:uint[60]"));
    session.run("ferrocl diff race.cl").expect(1, &["kernel-bug", "data-race"]);
    session.run("ferrocl diff past.cl").expect(1, &["kernel-bug"]);
}

#[test]
fn a_malformed_launch_is_an_error_and_the_other_cases_go_on() {
    let session = Session::new();
    session.write("short.cl", SQUARES.replace(" out:uint[64]", ""));
    session.write("squares.cl", SQUARES);
    session.run("ferrocl diff short.cl squares.cl").expect(2, &["short.cl: `square(", "squares.cl: agree"]);
}

#[test]
fn launches_are_captured_before_a_crash() {
    let session = Session::new();
    session.program();
    session
        .run("ferrocl exec -- ferrocl capture --launches 2 -- ./program abort")
        .expect(134, &["launches saved in cases: 2"]);
    session.run("rm -r include && ferrocl run cases/0002-square.case").expect(0, &["out = 0 2 8 18"]);
    // ocl-icd 2.3.5 passes over a layer that lacks either.
    session
        .run("ferrocl capture -- sh -c 'nm -D $OPENCL_LAYERS'")
        .expect(2, &["clInitLayerWithProperties", "clDeinitLayer", "no launch was captured"]);
}

#[test]
fn launches_are_captured_through_a_second_loader() {
    let session = Session::new();
    session.program();
    session.write("second_loader.c", include_str!("second_loader.c"));
    session.run("cp $(cc -print-file-name=libOpenCL.so) second.so").expect(0, &[]);
    session.run("cc -w -o program program.c second_loader.c -lOpenCL").expect(0, &[]);
    session.run("ferrocl exec -- ferrocl capture -- ./program").expect(0, &["launches saved in cases: 1"]);
}

#[test]
fn a_program_that_reloads_its_own_binary_is_captured_as_source() {
    let session = Session::new();
    session.program();
    session.run("cc -w -DTHROUGH_BINARY -o program program.c -lOpenCL").expect(0, &[]);
    session.run("ferrocl exec -- ferrocl capture -- ./program").expect(0, &["launches saved in cases: 1"]);
    session.run("rm -r include && ferrocl run cases/0001-square.case").expect(0, &["out = 0 1 4 9"]);
}

#[test]
fn a_program_is_compared_reduced_reported_and_replayed() {
    let session = session_with_suspect("-DCRASH=RUN");
    session.program();
    session
        .run("ferrocl diff -- ./program")
        .expect(1, &["cases/0001-square.case: driver-bug", "crash on suspect"]);
    session.write("include/square.h", "#define SQUARE(x) (x * x)\n");
    session.run("ferrocl diff -- ./program").expect(1, &["cases/0001-square.2.case"]);
    let reduced =
        session.run("ferrocl reduce cases/0001-square.case -o small/k.case").expect(0, &["driver-bug"]);
    assert!(
        !reduced.stdout.contains("SQUARE") && !reduced.stdout.contains("get_global_id"),
        "{}",
        reduced.stdout
    );
    assert_eq!(fs::read_dir(session.path("small")).unwrap().count(), 2);
    session
        .run("ferrocl report small/k.case -o bug.sh && ferrocl replay bug.sh")
        .expect(1, &["crash on suspect"]);
    session
        .run("TMPDIR=$PWD OCL_ICD_VENDORS=$PWD/suspect/lib/libsuspect.so sh bug.sh")
        .expect(1, &["reproduced: crash"]);
}

#[test]
fn a_wrong_result_is_not_reduced_to_one_that_no_two_runs_share() {
    let session = session_with_suspect("-DWRONG");
    session.run("ferrocl reduce squares.cl -o small.case").expect(0, &["driver-bug"]);
    session.run("ferrocl diff small.case").expect(1, &["wrong result on suspect"]);
}

#[test]
fn a_warning_about_output_is_no_wrong_result() {
    let session = Session::new();
    session.write("loud.cl", "// run: global=8192\nkernel void loud() { printf(\"%4000d\", 1); }\n");
    session.run("ferrocl diff loud.cl --driver ferrocl").expect(0, &["loud.cl: agree"]);
}

#[test]
fn a_report_s_kernel_stays_text() {
    let session = session_with_suspect("-DWRONG");
    let source =
        format!("{SQUARES}/*\n$(touch $HOME/ran) `touch $HOME/ran` \\$x\nEOF\ntouch $HOME/ran\n*/\n");
    session.write("odd.cl", &source);
    session.run("ferrocl report odd.cl -o bug.sh && mkdir work").expect(0, &[]);
    let run_on =
        |driver| session.run(&format!("HOME=$PWD TMPDIR=$PWD/work OCL_ICD_VENDORS={driver} sh bug.sh"));
    run_on("$PWD/suspect/lib/libsuspect.so").expect(1, &["reproduced: wrong result"]);
    assert_eq!(session.run("cat work/*/kernel.cl").stdout, source);
    run_on("$(ferrocl vendors-dir)").expect(0, &["the output is the expected one"]);
    assert!(!session.path("ran").exists());
    // Elsewhere, the report's own output is the evidence.
    session
        .run("ferrocl replay bug.sh --driver ferrocl")
        .expect(1, &["wrong result on Mock", "the output that the report expects"]);
}

#[test]
fn a_report_is_the_same_wherever_it_is_written() {
    let session = session_with_suspect("-DWRONG");
    session.write("odd.cl", format!("{SQUARES}/* \x01 \x1b] */\n"));
    session.run("ln -s bug.sh link && ferrocl report odd.cl -o link").expect(0, &[]);
    session.run("ferrocl report odd.cl | cmp - bug.sh").expect(0, &[]);
}

#[test]
fn a_pasted_deepsmith_report_is_judged_without_being_run() {
    let session = Session::new();
    let script = format!(
        "#!/usr/bin/env bash\ntouch ran\n# OpenCL Platform: Acme\ncat << EOF > kernel.cl\n{RACE}EOF\n\
         cat << EOF > expected-output.txt\n0x2,0x3,\nEOF\ncat << EOF > actual-output.txt\n0,0x1,\nEOF\n\
         timeout 60 ./cl_launcher ---debug -f kernel.cl -p $PLATFORM_ID -d $DEVICE_ID -g 4,1,1 -l 2,1,1 > out.txt\n"
    );
    let numbered: String =
        (1..).zip(script.lines()).map(|(number, line)| format!("{number:3}. {line}\r\n")).collect();
    session.write("pasted.txt", format!("Buy now!\n{numbered}Leave a comment\n"));
    session
        .run("ferrocl replay pasted.txt")
        .expect(1, &["kernel-bug", "data-race", "both outputs in the report are allowed", "Acme"]);
    assert!(!session.path("ran").exists());
    session.run("ferrocl replay $EXAMPLES/sum.cl").expect(2, &["not a report"]);
}

#[test]
fn launch_has_cl_launcher_s_arguments_and_output() {
    let session = Session::new();
    session.write(
        "k.cl",
        "// Seed: 1 --atomics 2 ---emi ---fake_divergence ---inter_thread_comm -g 3,1 -l 1,1\n\
         kernel void entry(global ulong *out, global uint *a, global uint *b, global int *emi, global int *fake, global long *comm) {\n\
         int i = get_global_id(0); out[i] = i ? a[5] + b[5] + emi[i] + fake[i] * 0x1000 + comm[i] * 0x100000 : 0; }\n",
    );
    let expected = "0,0x10b3ff,0x10c3fe,";
    assert_eq!(
        session.run("ferrocl launch -f k.cl -p 0 -d 0 ---debug").expect(0, &["Platform: Ferrocl"]).stdout,
        expected
    );
    let from_binary =
        "ferrocl launch -f k.cl -p 0 -d 0 ---bin && ferrocl launch -f out.bin -b 999999 -a k.cl -p 0 -d 0";
    assert_eq!(session.run(from_binary).expect(0, &[]).stdout, expected);
    session.run("ferrocl launch -f k.cl -p 1 -d 0").expect(2, &["no platform 1"]);
}

#[test]
fn the_tiers_agree_on_generated_kernels() {
    Session::new().run("ferrocl fuzz --count 40 --seed 1").expect(0, &["40 agree"]);
}

#[test]
fn a_campaign_is_resumed_sharded_and_merged() {
    let session = Session::new();
    session.mock_driver("suspect", "-DCRASH=BUILD");
    let fuzz = |options: &str| {
        session.run(&format!("ferrocl fuzz --modes scalar --driver suspect --json {options}"))
    };
    fuzz("-n 4 --shard 1/2 -o a").expect(1, &[]);
    // As a process leaves it that is killed in the middle of a line.
    session.run("truncate -s -9 a/journals/*").expect(0, &[]);
    assert_eq!(fuzz("-n 0 -o a").json()["verdicts"]["driver-bug"], 1);
    fuzz("-n 6 --shard 1/2 -o a").expect(1, &[]);
    assert_eq!(session.run("cat a/journals/* | grep -c kernel").stdout.trim(), "4");
    fuzz("-n 6 --shard 2/2 -o b").expect(1, &[]);
    fuzz("-n 6 --seed 9 -o b").expect(2, &["another seed"]);

    let groups = &fuzz("-o both --merge a b").expect(1, &[]).json()["groups"];
    assert_eq!((groups.as_array().unwrap().len(), groups[0]["kernels"].as_array().unwrap().len()), (1, 6));
    session
        .run("cat both/index.html && ferrocl run both/cases/5.case")
        .expect(0, &["6 &times; suspect", "&lt;"]);
}
