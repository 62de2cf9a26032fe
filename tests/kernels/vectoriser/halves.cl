// Arithmetic on bytes and shorts, which one plan does in 16 bits where they suffice.

// run: kernel=extremes global=64 uchar[64]=255 char[64]=-128 out:int[384]
// expect: 65025*64 21675*64 -32640*64 -16384*64 32768*64 255*64
kernel void extremes(global const uchar *high, global const char *low, global int *out) {
    int x = get_global_id(0), a = high[x], b = low[x];
    out[x] = a * a;
    out[x + 64] = a * a / 3;
    out[x + 128] = a * b;
    out[x + 192] = b * 256 >> 1;
    out[x + 256] = abs(b * 256);
    out[x + 320] = min((uint)b, (uint)a) + (a * a < 40000) + ((uint)b < (uint)a);
}

// The sums of 257 rounds just fit, and those of 258 do not.
// run: kernel=totals global=64 uchar[400]=255 int=257 out:int[64]
// expect: 165535*64
// run: kernel=totals global=64 uchar[400]=255 int=258 out:int[64]
// expect: 165790*64
kernel void totals(global const uchar *in, int count, global int *out) {
    int total = 100000;
    for (int i = 0; i < count; i++)
        total += in[get_global_id(0) + i];
    out[get_global_id(0)] = total;
}

// run: kernel=joined global=70 uchar[72]=random short[70]=random out:uchar[70]
kernel void joined(global const uchar *in, global const short *noise, global uchar *out) {
    int x = get_global_id(0), edge = 2 * in[x + 1] - in[x] - in[x + 2];
    if (edge < -20) edge = noise[x] >> 3;
    out[x] = convert_uchar_sat(edge % 7 + abs(edge));
}
