// Index arithmetic that looks more regular than it is. Operands come from memory so that no plan folds them.

// The lanes' offsets never have bit 1 set, but with an odd base they carry into it.
// run: kernel=carry global=32 int[8]=step:1 int[1]=1 out:int[32] out:int[32]
// expect: 0 2 0 2 0 2 0 2 _*24 5 7 5 7 5 7 5 7 _*24
kernel void carry(global const int *in, global const int *base, global int *masked, global int *filled) {
    int x = get_global_id(0), index = (x & 5) + *base;
    masked[x] = in[index & 2];
    filled[x] = in[index | 5];
}

// The index falls from lane to lane, though a clamp like this is often half of a mirror.
// run: kernel=falling global=16 int[256]=step:1 int[1]=100 long[1]=3 out:int[16]
// expect: 0 96 95 0 93 92 0 90 89 0 87 86 0 84 83 0
kernel void falling(global const int *in, global const int *top, global const long *back, global int *out) {
    int x = get_global_id(0);
    if (x % 3)
        out[x] = in[max(*top - x, 0) - *back];
}

// A batch of rounds would step further than the counter's type can count.
// run: kernel=narrow_counter global=1 uchar[1]=250 out:uchar[64]
// expect: 1*25 0*39
kernel void narrow_counter(global const uchar *end, global uchar *out) {
    uchar i = 0, n = *end;
    do
        *out++ = 1;
    while ((i += 10) < n);
}

#define TWICE(step) step step
#define THRICE(step) step step step

// There are billions of paths from the index back to the counter, and compiling must not follow each.
// run: kernel=tangled global=64 int[1]=7 int[1]=1 out:int[64]
// expect: 7*64
kernel void tangled(global const int *in, global const int *count, global int *out) {
    int sum = 0, n = *count;
    for (int i = 0; i < n; i++) {
        int a = i, b = get_global_id(0) * (n - 1);
        THRICE(TWICE(TWICE(TWICE(a += b; b += a;))))
        sum += in[b];
    }
    out[get_global_id(0)] = sum;
}

// Only index 0 seems to reach the table, but the offset of index 4 wraps round into it.
// run: kernel=wrapping_scale global=32 int[8]=step:1 long[32]=0,4 out:int[32]
// expect: 0 4 0 4 _*28
kernel void wrapping_scale(global const int *in, global const long *picks, global int *out) {
    int x = get_global_id(0);
    out[x] = *(global const int *)((global const char *)in + (picks[x] & 7) * 0x4000000000000004L);
}

// The ranges prove both reads, yet leave a test for wrapping, in a function that cannot give up.
constant int primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23};
__attribute__((noinline)) int neighbours(uint pick) {
    constant int *far = primes - 0xFFFFFF00L;
    uint index = pick & 7 | 0xFFFFFF00;
    return far[index] * far[index + 1];
}

// run: kernel=proven_far global=32 int[2]=1,7 out:int[32]
// expect: 452*32
kernel void proven_far(global const int *picks, global int *out) {
    out[get_global_id(0)] = neighbours(picks[0]) + neighbours(picks[1]);
}

// The inactive lanes point to an array that is far shorter than the distance between the two reads.
// run: kernel=short_in_idle_lanes global=32 int[32]=1,0 int[32]=3,0 uint[1]=2147483648 out:int[32]
// expect: 1 0 3 0 5 0 _*26
kernel void short_in_idle_lanes(global const int *is_long, global const uint *picks, global const uint *bias,
                                global int *out) {
    int x = get_global_id(0), many[20000], few[2];
    uint pick = picks[x], far = *bias;
    many[pick] = x;
    many[pick + 19000] = few[pick & 1] = 1;
    int *own = (is_long[x] ? many : few) - far + (pick + far);
    if (pick)
        out[x] = own[0] + own[19000];
}

// Windows that are cut off at both ends, in each way that people write them.
// run: kernel=clipped_windows global=200 int[200]=random int[7]=random int=3 out:int[200]
kernel void clipped_windows(global const int *in, global const int *weights, int radius, global int *out) {
    int i = get_global_id(0), size = get_global_size(0), sum = 0;
    for (int k = -min(i, radius); k <= min(size - 1 - i, radius); k++) sum += in[i + k] * weights[k + radius];
    for (int k = max(0, radius - i); k < min(2 * radius + 1, size + radius - i); k++)
        sum = sum * 3 + in[i + k - radius] * weights[k];
    int first = i + radius >= size ? i + radius + 1 - size : 0, end = i < radius ? i + radius + 1 : 2 * radius + 1;
    for (int k = first; k < end; k++) sum = sum * 5 + in[i + radius - k] * weights[k];
    out[i] = sum;
}

// Groups that are one work-item high, and too odd in width for a whole number of gangs.
// run: kernel=odd_rows global=122,5 local=61,1 int[610]=random out:int[610]
// run: kernel=odd_rows global=122,5 local=61,1 offset=3,2 int[610]=random out:int[610]
kernel void odd_rows(global const int *in, global int *out) {
    int row = get_group_id(1), start = row * 122 + get_group_id(0) * 61, own = get_local_id(0);
    out[start + own] = in[start + 60 - own] + row;
}

// Each work-item picks one of two neighbours. At the ends, the one that it does not pick is out of bounds.
// run: kernel=upwind global=100,2 int[200]=random out:int[200]
// run: kernel=upwind global=128,2 int[256]=random out:int[256]
kernel void upwind(global const int *in, global int *out) {
    int x = get_global_id(0), width = get_global_size(0), row = get_global_id(1) * width;
    bool goes_left = x == width - 1 || x > 0 && (in[row + x] & 4);
    int donor = goes_left ? x - 1 : x + 1, far = goes_left ? max(x - 2, 0) : x;
    out[row + x] = in[row + donor] * 3 + in[row + far] + in[x - goes_left] * 5 + in[goes_left ? 3 : 7];
}

// run: kernel=mirrored_in_a_loop global=96 int[40]=random int=40 out:int[96]
// run: kernel=mirrored_in_a_loop global=96 int[3]=random int=3 out:int[96]
kernel void mirrored_in_a_loop(global const int *in, int size, global int *out) {
    int x = (int)get_global_id(0) - 8;
    while (x < 0 || x >= size) x = x < 0 ? -x : 2 * size - 2 - x;
    out[get_global_id(0)] = in[x];
}

// run: kernel=recombined global=4 int[4]=7,-7,-2147483648,5 int[4]=2,2,-1,0 out:int[4]
// expect: 14 -14 0 10
kernel void recombined(global const int *a, global const int *b, global int *out) {
    int i = get_global_id(0), x = a[i], y = b[i];
    out[i] = (uint)(x / y * y + x % y) + ((uint)x % y + y * ((uint)x / y));
}

// A signed remainder is linear on either side of zero, and across it.
// run: kernel=wrapped global=256 int[199]=step:1 int=100 int=150 out:int[256]
// expect: 49 _*48 98 99 0 _*97 98 99 100 _*97 198 99 _*5
kernel void wrapped(global const int *in, int size, int shift, global int *out) {
    int x = get_global_id(0);
    out[x] = in[(x - shift) % size + 99];
}
