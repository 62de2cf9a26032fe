// Local arrays of vectors and records, which one plan lays out component by component.
// warning: read past the end of `tile` (33 elements) at index 33

// run: kernel=pixels global=64,2 local=32,2 uchar[384]=random out:uchar[384]
kernel void pixels(global const uchar *in, global uchar *out) {
    local uchar3 tile[2][35];
    int x = get_local_id(0), y = get_local_id(1), i = y * 64 + get_global_id(0);
    tile[y][x + 1] = vload3(i, in);
    if (x < 2) tile[y][x * 33] = (uchar3)(1, 2, 3);
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore3(tile[y][x] + tile[1 - y][x + 2].zxy + tile[0][in[i] % 32], i, out);
}

typedef struct { int count; float weight; uint flags; } Entry;

// run: kernel=records global=32 local=16 local[192] int[32]=random out:int[32]
kernel void records(local Entry *entries, global const int *in, global int *out) {
    int own = get_local_id(0), i = get_global_id(0);
    entries[own] = (Entry){in[i], own, i};
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = entries[15 - own].count ^ (int)entries[own / 2].weight * entries[3].flags;
}

// One access is not to a component, so the array stays as it is.
// run: kernel=punned global=16 local=16 int=1 out:int[16]
// expect: 0 0 1 2 2 4 3 6 4 8 5 10 6 12 7 14
kernel void punned(int step, global int *out) {
    local int2 tile[16];
    int own = get_local_id(0);
    tile[own] = (int2)(own, 2 * own);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[own] = ((local int *)tile)[own * step];
}

// An index past the end must not reach the next plane.
// run: kernel=overrun global=32 local=32 int=1 int=2 out:int[32]
// expect: _*31 0
// run: kernel=overrun global=32 local=32 int=2 int=1 out:int[32]
// fault: write past the end of `tile` (33 elements) at index 33
kernel void overrun(int written, int read, global int *out) {
    local int2 tile[33];
    int own = get_local_id(0);
    tile[own + written] = (int2)(own + 1, 7);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[own] = tile[own + read].x * tile[own + read].y;
}
