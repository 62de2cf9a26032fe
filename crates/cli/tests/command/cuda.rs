//! `ferrocl cc`, and the programs that it builds.

use crate::session::Session;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cuda");

fn passes_on_both_tiers(name: &str) -> Session {
    let session = Session::new();
    session.run(&format!("ferrocl cc -O1 '{PROGRAMS}/{name}.cu' -o program")).expect(0, &[]);
    for tier in ["instant", "tuned"] {
        let finished = session.run(&format!("FERROCL_TIER={tier} ./program")).expect(0, &[]);
        assert_eq!(finished.stdout + &finished.stderr, "");
    }
    session
}

#[test]
fn language() {
    passes_on_both_tiers("language");
}

#[test]
fn idioms() {
    passes_on_both_tiers("idioms");
}

#[test]
fn lesser() {
    passes_on_both_tiers("lesser");
}

#[test]
fn warps() {
    passes_on_both_tiers("warps");
}

#[test]
fn runtime() {
    passes_on_both_tiers("runtime");
}

#[test]
fn numbers() {
    passes_on_both_tiers("numbers");
}

#[test]
fn library() {
    let session = passes_on_both_tiers("library");
    session.run("ferrocl check -- ./program").expect(0, &[]);
}

#[test]
fn driver() {
    let source = format!("'{PROGRAMS}/driver.cu'");
    let line = format!("ferrocl cc -fatbin {source} && ferrocl cc {source} -lcuda && ./a.out driver.fatbin");
    Session::new().run(&line).expect(0, &[]);
}

#[test]
fn device_code_is_linked_across_objects_and_archives() {
    let session = Session::new();
    session.run(&format!("ferrocl cc -dc '{PROGRAMS}/linked/main.cu'")).expect(0, &[]);
    session
        .run(&format!("ferrocl cc -lib -rdc=true '{PROGRAMS}/linked/other.cu' -o libother.a"))
        .expect(0, &[]);
    session.run("ferrocl cc main.o -L. -lother && ./a.out").expect(0, &[]);

    let link = "c++ main.o libother.a $extra -L'a kit'/lib64 -lcudart && ./a.out";
    session.run(&format!("ferrocl cc --toolkit 'a kit' && {link}")).expect(1, &["was never linked"]);
    session
        .run(&format!("'a kit'/bin/nvcc -dlink main.o libother.a && extra=a_dlink.o && {link}"))
        .expect(0, &[]);
    session.run("ferrocl cc --toolkit 'a kit'").expect(2, &["a kit is not empty"]);
}

#[test]
fn a_program_needs_no_other_file_and_shares_its_runtime_with_its_libraries() {
    let session = Session::new();
    session.write(
        "fill.cu",
        "__global__ void k(int *p) { *p = 42; }\nextern \"C\" void fill(int *p) { k<<<1, 1>>>(p); }",
    );
    session.write(
        "main.c",
        r#"#include <cuda_runtime.h>
void fill(int *p);
int main(void) {
    int *p;
    cudaMallocManaged((void **)&p, sizeof *p, cudaMemAttachGlobal);
    fill(p);
    return cudaDeviceSynchronize() ? 1 : *p;
}"#,
    );
    session
        .run("ferrocl cc -shared -Xcompiler -fPIC fill.cu -o libfill.so && ferrocl cc main.c -L. -lfill")
        .expect(0, &[]);
    let finished =
        session.run("rm -rf cache && LD_LIBRARY_PATH=. FERROCL_TIER=tuned ./a.out").expect(42, &[]);
    assert_eq!(finished.stderr, "");
}

#[test]
fn the_checker_speaks_of_threads_and_blocks() {
    let session = Session::new();
    let source = r#"struct Padded { char c; int n; };
__global__ void shift(int *out) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;
    out[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];
}
__device__ void claim(int *out) { *out = blockIdx.x; }
__global__ void crowd(int *out) { claim(out); }
__global__ void split() { if (threadIdx.x < 3) __syncthreads(); }
__global__ void askew(int *out) { *(int2 *)(out + 1) = make_int2(1, 2); }
__global__ void rows(int n) { __shared__ int grid[4][4]; grid[0][n] = 1; }
__global__ void sound(Padded *out) { Padded made; made.c = made.n = 1; out[threadIdx.x] = made; }
int main() {
    int *out;
    cudaMalloc(&out, 128 * sizeof(int));
    shift<<<2, 64>>>(out);
    crowd<<<2, 1>>>(out);
    split<<<1, 8>>>();
    askew<<<1, 1>>>(out);
    rows<<<1, 1>>>(4);
    sound<<<1, 2>>>((Padded *)out);
    return cudaDeviceSynchronize();
}"#;
    session.write("räce.cu", source);
    let finished = session.run("ferrocl cc räce.cu && ferrocl check -- ./a.out").expect(
        1,
        &[
            "race on shared `tile[",
            "within block (0, 0, 0)",
            "räce.cu:5:",
            "= tile[63 - threadIdx.x];",
            "put `__syncthreads()` between the two",
            "between blocks (",
            "in `claim(int*)`, called by `crowd` at räce.cu:8",
            "by thread (0, 0, 0) of block (1, 0, 0)",
            "only 3 of the 8 threads of block (0, 0, 0) reach a barrier",
            "needs 8-byte alignment",
            "index 4 is outside an array of 4 elements",
        ],
    );
    assert!(
        !finished.stderr.contains("work-") && !finished.stderr.contains("`sound`"),
        "{}",
        finished.stderr
    );

    session.write("räce.cu", format!("// The lines have moved.\n{source}"));
    let finished = session.run("ferrocl check -- ./a.out").expect(1, &["räce.cu:5:"]);
    assert!(!finished.stderr.contains("threadIdx"), "{}", finished.stderr);
}

#[test]
fn a_finding_inside_a_built_in_has_its_callers_line() {
    let session = Session::new();
    session.write(
        "split.cu",
        "__global__ void k(int *p) {\nfrexpf(3, p + 9);\n}\nint main() { int *p; cudaMalloc(&p, 4); k<<<1, 1>>>(p); cudaDeviceSynchronize(); }",
    );
    session
        .run("ferrocl cc split.cu && ferrocl check -- ./a.out")
        .expect(1, &["out-of-bounds", "split.cu:2:"]);
}

#[test]
fn a_warp_can_be_kept_in_lock_step() {
    let session = Session::new();
    session.write(
        "add.cu",
        "__managed__ int n;\n__global__ void add() { n += 5; }\nint main() { add<<<1, 32>>>(); cudaDeviceSynchronize(); return n; }",
    );
    session.run("ferrocl cc --lock-step add.cu && ./a.out").expect(5, &[]);
}

#[test]
fn a_kernel_can_be_launched_at_exit() {
    let session = Session::new();
    session.write(
        "late.cu",
        r#"#include <stdlib.h>
__global__ void k(int n) { printf("launch %d\n", n); }
void last() { k<<<1, 1>>>(2); cudaDeviceSynchronize(); }
int main() { k<<<1, 1>>>(1); cudaDeviceSynchronize(); atexit(last); }"#,
    );
    session.run("ferrocl cc late.cu && ./a.out").expect(0, &["launch 1\nlaunch 2\n"]);
}

#[test]
fn faults_name_their_line_and_last_until_a_reset() {
    let session = Session::new();
    session.write(
        "faults.cu",
        r#"__global__ void fill(float *out) { out[threadIdx.x] = 1; }
__global__ void insist(int n) { printf("%d %s\n", n, "seen"); assert(n == 1); }
extern "C" void faults(void) {
    float *out;
    cudaMalloc(&out, 4 * sizeof(float));
    fill<<<1, 5>>>(out);
    cudaDeviceSynchronize();
    puts(cudaGetErrorName(cudaMalloc(&out, 4)));
    cudaDeviceReset();
    insist<<<1, 1>>>(2);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}"#,
    );
    session.write("main.c", "#include <cuda.h>\nvoid faults(void);\nint main(void) { faults(); return 0; }");
    session
        .run("ferrocl cc -c -g -arch=sm_70 faults.cu && ferrocl cc main.c faults.o -lcuda && ./a.out")
        .expect(
            0,
            &[
                "`out` (4 floats) at index 4, by thread (4, 0, 0) of block (0, 0, 0)",
                "faults.cu:1:",
                "out[threadIdx.x] = 1;",
                "kernel `fill`",
                "cudaErrorIllegalAddress\n2 seen\n",
                "Assertion `n == 1` failed.\ncudaErrorAssert",
            ],
        );
    session
        .run("FERROCL_CUDA_DEVICE=absent ./a.out")
        .expect(0, &["FERROCL_CUDA_DEVICE=absent", "cudaErrorNoDevice"]);
}

#[test]
fn what_is_unsupported_fails_by_name() {
    let session = Session::new();
    for (source, message) in [
        (r#"__global__ void k() { asm("exit;"); }"#, "bad.cu:1: inline PTX is not supported"),
        ("__global__ void k(cudaTextureObject_t) {}", "textures are not supported"),
        (
            "__global__ void a() {} __global__ void k() { a<<<1, 1>>>(); }",
            "dynamic parallelism is not supported",
        ),
        ("__global__ void k(void (*f)()) { f(); }", "bad.cu:1: calls through function pointers"),
        ("__global__ void k(void **p) { *p = malloc(4); }", "in device code are not supported"),
        ("struct S { int n, v[]; }; __global__ void k(S *s) { s->n = 1; }", "an array of no length"),
        ("#include <cublas_v2.h>", "cuBLAS is not supported"),
        ("__device__ int f(int); __global__ void k() { f(1); }", "`f(int)` is called but never defined"),
        (
            "__device__ int f(int n) { return f(n); } __global__ void k() { f(1); }",
            "recursive call to `f(int)`",
        ),
    ] {
        session.write("bad.cu", source);
        session.run("ferrocl cc -c bad.cu").expect(1, &[message]);
        assert!(!session.path("bad.o").exists());
    }
    session.run("FERROCL_CLANG=/absent ferrocl cc -c bad.cu").expect(2, &["install clang 22"]);
}
