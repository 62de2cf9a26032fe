// Values of every shape live across barriers, in groups that fill their gangs and in groups that do not.

// run: kernel=rotate_sums global=128 local=64 out:int[128] int=3
// run: kernel=rotate_sums global=30,6 local=5,3 out:int[180] int=4
// run: kernel=rotate_sums global=32,8 local=8,8 out:int[256] int=2
// run: kernel=rotate_sums global=2 local=2 out:int[2] int=1
// expect: 2 2
kernel void rotate_sums(global int *out, int rounds) {
    local int ring[64];
    int size = get_local_size(0) * get_local_size(1), own = get_local_id(1) * get_local_size(0) + get_local_id(0);
    int sum = own, history[4];
    for (int round = 0; round < rounds; round++) {
        history[round] = ring[own] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        bool is_odd = sum & 1;
        sum += ring[(own + 1) % size];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_odd && round)
            sum += history[round - 1];
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum + 1;
}

// Every work-item takes the same path, but nothing proves it.
// run: kernel=agreed_at_run_time global=96 local=48 int[96]=3 out:int[96]
// expect: 3 4 5 _*42 0 1 2 _*48
kernel void agreed_at_run_time(global const int *rounds, global int *out) {
    local int ring[48];
    int own = get_local_id(0), value = own;
    for (int round = 0; round < rounds[get_global_id(0)]; round++) {
        ring[own] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = ring[(own + 1) % 48];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = value;
}

// The last group reads past its input after a barrier, and is run again by the instant tier.
// run: kernel=redone global=96 local=32 int[90]=1 out:int[96]
// expect: 1*90 0*6
// warning: read
kernel void redone(global const int *in, global int *out) {
    local int places[32];
    places[31 - get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = in[places[31 - get_local_id(0)]];
}

// An update in place must not be done twice when a later read fails.
// run: kernel=not_redone global=96 local=32 int[90]=1 out:int[96]=10
// expect: 12*90 11*6
kernel void not_redone(global const int *in, global int *out) {
    out[get_global_id(0)] += 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] += in[get_global_id(0)];
}

// All read one address, but each finds its own value there.
// run: kernel=read_under_a_lock global=8 local=8 int[2] out:int[8]
// expect: 1*6 0 0
kernel void read_under_a_lock(global int *words, global int *out) {
    while (atomic_cmpxchg(words, 0, 1)) {}
    int own = words[1]++;
    atomic_xchg(words, 0);
    if (own >= 6)
        return;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[own] += 1;
}

// As many exchanges seem to have succeeded as did.
// run: kernel=read_before_an_exchange global=256 local=256 int[1] out:int[1]
// expect: 0
kernel void read_before_an_exchange(volatile global int *word, global int *out) {
    int seen = *word, old = atomic_cmpxchg(word, seen, seen + 1);
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_add(out, (old == seen) - (get_local_id(0) ? 0 : *word));
}

// Those that skip the barrier finish the loop while the others are in its first round.
// run: kernel=overtaken global=16 local=16 int=5 out:int[16]
// expect: 15*4 0*12
kernel void overtaken(int rounds, global int *out) {
    int own = get_local_id(0);
    for (int round = 1; round <= rounds; round++) {
        if (own < 4) {
            barrier(CLK_GLOBAL_MEM_FENCE);
            out[own] += round;
        }
    }
}

// The count is the same for all in the loop, and not after it.
// run: kernel=left_in_turn global=16 local=16 out:int[16]
// expect: 5*4 4*4 3*4 2*4
kernel void left_in_turn(global int *out) {
    int own = get_local_id(0), count = 0;
    for (int i = own; i < 20; i += 4) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        count++;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[own] = count;
}

// run: kernel=odd_tiles global=14,14 local=7,7 int[196]=random out:int[196]
// run: kernel=odd_tiles global=20,12 local=10,6 int[240]=random out:int[240]
// run: kernel=odd_tiles global=20,8 local=20,4 int[160]=random out:int[160]
kernel void odd_tiles(global const int *in, global int *out) {
    local int tile[80];
    int x = get_local_id(0), y = get_local_id(1), width = get_local_size(0), height = get_local_size(1);
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    tile[y * width + x] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = 0; row < height; row++) out[i] += tile[row * width + x] * tile[y * width + row];
}

// The pointer is advanced twice a round, and the sum is carried over both barriers.
// run: kernel=advancing global=32 local=16 int[288]=random int=32 int=4 out:int[32]
kernel void advancing(global const int *in, int pitch, int rounds, global int *out) {
    local int tile[16];
    int own = get_local_id(0), sum = 0;
    in += get_global_id(0);
    do {
        tile[own] = *in;
        in += pitch;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum = sum * 3 + tile[15 - own] * *in;
        in += pitch;
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (--rounds);
    out[get_global_id(0)] = sum + *in;
}

// The old values, and one that is computed from them, are still wanted after the new ones are made.
// run: kernel=old_and_new global=16 local=16 int[16]=random int=5 out:int[16]
kernel void old_and_new(global const int *in, int rounds, global int *out) {
    int own = get_local_id(0), a = in[own], b = in[15 - own], c = a * b, d = c ^ a;
    do {
        barrier(CLK_GLOBAL_MEM_FENCE);
        int next_a = a + in[b & 15], next_b = b * in[a & 15], next_c = in[c & 15] - d, from_b = b * 5 + 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[own] = out[own] * 7 + a + from_b;
        a = next_a, b = next_b, c = d = next_c;
    } while (--rounds);
}

// A quotient and a remainder by a divisor that changes cross the barrier.
// run: kernel=changing_blocks global=64 local=64 out:int[64]=random
kernel void changing_blocks(global int *data) {
    int own = get_local_id(0);
    for (int size = 2; size <= get_local_size(0); size *= 2) {
        int start = own / size * size, place = own % size, other = data[start + size - 1 - place];
        barrier(CLK_GLOBAL_MEM_FENCE);
        data[start + (place ^ size / 2)] = other * 3 + place;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// Phases that only the first few work-items take part in, between some that all do.
// run: kernel=shrinking global=128,4 local=64,4 out:int[512]
// expect: 2056 _*62 2119 _*64 6152 _*62 6215 _*64 10248 _*62 10311 _*64 14344 _*62 14407 _*64
kernel void shrinking(global int *out) {
    local int sums[4][64];
    int x = get_local_id(0), y = get_local_id(1), kept = out[y * 128 + get_global_id(0)] + x;
    sums[y][x] = x + 64 * y;
    for (int span = 1; span < 64; span *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (2 * span * x < 64) sums[y][2 * span * x] += sums[y][2 * span * x + span];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x == 40 && y < 2) sums[y][1] = kept;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[y * 128 + get_global_id(0)] = sums[y][0] + kept + sums[y / 2][1];
}
