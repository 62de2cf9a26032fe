// Loops around atomics. Lanes in lock step can retry or probe, but cannot wait for each other.

// run: kernel=retried global=256 local=64 out:float[2]
// expect: 128 128
kernel void retried(volatile global float *sums) {
    volatile global uint *sum = (volatile global uint *)sums + get_global_id(0) % 2;
    uint seen;
    do
        seen = *sum;
    while (atomic_cmpxchg(sum, seen, as_uint(as_float(seen) + 1)) != seen);
}

// run: kernel=probed global=256 local=64 out:int[256]
// expect: 1*256
kernel void probed(global int *slots) {
    uint slot = get_global_id(0) / 8;
    while (atomic_cmpxchg(slots + slot % 256, 0, 1))
        slot++;
}

// run: kernel=locked global=256 local=64 int[1] out:int[1]
// expect: 256
kernel void locked(global int *lock, volatile global int *count) {
    while (atomic_cmpxchg(lock, 0, 1)) {}
    ++*count;
    atomic_xchg(lock, 0);
}

// This looks like a retry, but expects a value that it has not seen.
// run: kernel=locked_by_bit global=256 local=64 out:int[1]
// expect: 512
kernel void locked_by_bit(volatile global int *word) {
    int unlocked;
    do
        unlocked = *word & ~1;
    while (atomic_cmpxchg(word, unlocked, unlocked | 1) != unlocked);
    atomic_xchg(word, unlocked + 2);
}

// run: kernel=extremes global=256 out:int[4]=0
// expect: 155 -100 0 -1
kernel void extremes(global int *out) {
    int x = (int)get_global_id(0) - 100;
    atomic_max(out, x);
    atomic_min(out + 1, x);
    atomic_min((global uint *)out + 2, x);
    atomic_max((global uint *)out + 3, x);
}

// run: kernel=locked_by_or global=256 local=64 int[1] out:int[1]
// expect: 256
kernel void locked_by_or(global int *lock, volatile global int *count) {
    while (atomic_or(lock, 1)) {}
    ++*count;
    atomic_and(lock, 0);
}

// Adding zero is how OpenCL 1.2 spells an atomic load.
// run: kernel=ticket global=64 local=64 int[1] int[1] out:int[1]
// expect: 64
kernel void ticket(global int *next, global int *served, volatile global int *count) {
    int own = atomic_inc(next);
    while (atomic_add(served, 0) != own) {}
    ++*count;
    atomic_inc(served);
}

// run: kernel=watched global=64 local=64 int[1] out:int[1]
// expect: 64
kernel void watched(global int *next, volatile global int *served) {
    int own = atomic_inc(next);
    while (*served != own) {}
    *served = own + 1;
}

__attribute__((noinline)) int peek(volatile global int *place) { return *place; }

// run: kernel=watched_in_a_call global=64 local=64 int[1] out:int[1]
// expect: 64
kernel void watched_in_a_call(global int *next, volatile global int *served) {
    int own = atomic_inc(next);
    while (peek(served) != own) {}
    *served = own + 1;
}

// The address moves, but only when the wait for it is over.
// run: kernel=watched_in_order global=64 local=64 int[1] out:int[64]
// expect: 1*64
kernel void watched_in_order(global int *next, volatile global int *done) {
    int own = atomic_inc(next);
    for (int earlier = 0; earlier < own;)
        if (done[earlier])
            earlier++;
    done[own] = 1;
}

// The inner loop reads and the outer one waits.
// run: kernel=watched_together global=64 local=64 int[1] out:int[64]
// expect: 1*64
kernel void watched_together(global int *next, volatile global int *done) {
    int own = atomic_inc(next), count;
    do {
        count = 0;
        for (int earlier = 0; earlier < own; earlier++)
            count += done[earlier];
    } while (count < own);
    done[own] = 1;
}

// Rows update the same run of counters, and some lanes leave theirs alone.
// run: kernel=runs global=32,4 local=32,4 out:int[32] out:int[32]
// expect: 10*32 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3
kernel void runs(global int *sums, global int *most) {
    local int own[32];
    int x = get_local_id(0), y = get_local_id(1);
    if (y == 0) own[x] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(own + x, y + 1);
    if (x % 2) atomic_max(most + x, y);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (y == 3) atomic_add(sums + x, own[x]);
}
