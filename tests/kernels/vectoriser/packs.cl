// Vectors that stay in their order in memory through loops, joins and borders.
// warning: read past the end of `in`

// run: kernel=blur global=37,3 float4[111]=random float[5]=random int=37 int=2 out:float4[111]
kernel void blur(global const float4 *in, constant float *weights, int width, int radius, global float4 *out) {
    int x = get_global_id(0), row = get_global_id(1) * width;
    float4 sum = (float4)(x, 1, 2, row);
    for (int i = -radius; i <= radius; i++)
        sum += weights[i + radius] * in[row + clamp(x + i, 0, width - 1)];
    out[row + x] = sum * (float4)(1, 2, 3, 4);
}

// run: kernel=overlapping global=16 uchar[272]=step:1 out:uchar[256]
// expect: 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 _*236 255 255 255
kernel void overlapping(global const uchar *in, global uchar *out) {
    size_t x = get_global_id(0);
    vstore16(max(max(vload16(x, in), vload16(x, in + 1)), vload16(x, in + 2)), x, out);
}

// Lanes leave at different times, skip rounds, and use one component by itself.
// run: kernel=uneven global=67 int4[200]=random int[67]=random:0..9 out:int4[67]
kernel void uneven(global const int4 *in, global const int *counts, global int4 *out) {
    int x = get_global_id(0);
    int4 sum = 0, most = INT_MIN;
    for (int i = 0; i < counts[x]; i++) {
        if ((x + i) % 3) sum += in[x + i] >> 4;
        most = max(most, in[x + 2 * i]);
    }
    out[x] = sum.y > 0 ? sum - most : most;
}

// run: kernel=gathered global=40 double2[50]=random int[320]=random:0..50 out:double2[80]
kernel void gathered(global const double2 *in, global const int *picks, global double2 *out) {
    int x = get_global_id(0);
    double2 sum = 0;
    for (int i = 0; i < get_global_size(0) / 5; i++)
        sum = fma(in[picks[40 * i + x]], x, sum);
    out[2 * x] = sum;
}

// run: kernel=triples global=33 float[120]=random int=7 out:float[99]
kernel void triples(global const float *in, int count, global float *out) {
    float3 sum = 1;
    for (int i = 0; i < count; i++)
        sum = 0.5f * sum + vload3(get_global_id(0) + i, in);
    vstore3(sum, get_global_id(0), out);
}

// run: kernel=past_the_end global=16 int[66]=1 int=2 out:int[64]
// expect: 2*62 1 1
kernel void past_the_end(global const int4 *in, int count, global int4 *out) {
    int4 sum = 0;
    for (int i = 0; i < count; i++)
        sum += in[get_global_id(0) + i];
    out[get_global_id(0)] = sum;
}

// The output is large enough for streaming stores, which fault unless each piece is aligned to its size.
// run: kernel=long_records global=106496 float[2129920]=3 out:float[2129920]
kernel void long_records(global const float *in, global float *out) {
    size_t first = 20 * get_global_id(0);
    vstore16(vload16(0, in + first) * 2, 0, out + first);
    vstore4(vload4(4, in + first) * 2, 4, out + first);
}
