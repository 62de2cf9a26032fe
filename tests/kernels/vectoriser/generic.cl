// options: -cl-std=CL2.0

typedef struct { int *whole; short *halves; long *doubles; } Anywhere;

__attribute__((noinline)) int stir(const Anywhere *at, int index) {
    at->whole[index] += at->whole[0] + at->whole[1];
    at->halves[index] += at->halves[0] + at->halves[1];
    at->doubles[1] += at->doubles[index] >> 32;
    return at->whole[index] + at->halves[index] + at->doubles[1];
}

// A generic pointer leads to each space in turn, and with `mixed` to several at once.
// run: global=64 local=32 int[256] short[256] long[256] out:int[192] int=0 int=3
// expect: 20 17 20 17 _*60 20 17 20 17 _*60 20 17 20 17 _*60
// run: global=64 local=32 int[256] short[256] long[256] out:int[192] int=1 int=3
// expect: 20 17 20 17 _*60 20 17 20 17 _*60 20 17 20 17 _*60
// run: global=64 local=32 int[256] short[256] long[256] out:int[192] int=0 int=4
// fault: write past the end of `own_whole`
kernel void spaces(global int *whole, global short *halves, global long *doubles, global int *out, int mixed, int last) {
    int x = get_global_id(0), l = get_local_id(0), own_whole[4];
    short own_halves[4];
    long own_doubles[4];
    local int near_whole[128];
    local short near_halves[128];
    local long near_doubles[128];
    Anywhere places[] = {
        {own_whole, own_halves, own_doubles},
        {near_whole + 4 * l, near_halves + 4 * l, near_doubles + 4 * l},
        {whole + 4 * x, halves + 4 * x, doubles + 4 * x},
    };
    for (int turn = 0; turn < 3; turn++) {
        const Anywhere *at = places + (turn + mixed * x) % 3;
        for (int i = 0; i < 4; i++) {
            at->whole[i] = x + i;
            at->halves[i] = i;
            at->doubles[i] = ((long)i << 32) + 9;
        }
        out[64 * turn + x] = stir(at, (turn ? 3 : last) - x % 2) - 3 * x;
    }
}
