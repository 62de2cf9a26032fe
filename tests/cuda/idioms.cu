// What programs written for nvcc take for granted.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

#include "check.h"

struct Sphere { float4 centre; float radius; };
__constant__ Sphere unit = {{0, 0, 0, 0}, 1};

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int *second = table + 1;
__device__ int *places[] = {table + 2, table};

struct Window { char tag[3]; int *first; int lengths[2]; };

__global__ void initial_values(int *out) {
    __shared__ int left[32], right[32];
    Sphere ball = {{1, 2, 3, 4}, 5};
    int *halves[] = {left, right};
    Window windows[] = {{"],", right + 8, {6, 7}}, {"{", &table[3], {0, 0}}};
    struct { int *rows[4], which; } partly = {{left, right, left, right}, (int)blockDim.y};
    constexpr const char *names[] = {"ab", "cd"};
    halves[1][threadIdx.x] = threadIdx.x;
    __syncthreads();
    if (threadIdx.x == 0) {
        out[0] = ball.radius + ball.centre.y + unit.radius;
        out[1] = windows[0].first[1] + windows[0].lengths[1] + *windows[1].first + windows[0].tag[1];
        out[2] = *second + 10 * *places[0] + 100 * *places[partly.which];
        out[3] = partly.rows[partly.which][3] + [=] { return names[partly.which][1]; }();
    }
}

__global__ void shifts(uint32_t *out, int x, int count) {
    out[0] = (1u << count) - 1;
    out[1] = (uint32_t)x >> count;
    out[2] = x >> count;
    out[3] = (uint64_t)x >> 2 * count;
}

__global__ void narrow(float *out, float tiny) {
    // The product lies half way between two values, and a double has no room for what decides it.
    __nv_bfloat16 factor = __float2bfloat16(1.0625f);
    out[0] = __bfloat162float(__hfma(factor, factor, __float2bfloat16(tiny)));
    half2 a = __floats2half2_rn(1, 2), b = __floats2half2_rn(3, 4);
    half count = __short2half_rn(5);
    count++;
    out[1] = __half2short_rz(count) + (__lows2half2(a, b) == __floats2half2_rn(1, 3)) + __high2float(-__highs2half2(a, b));
}

int main() {
    int *values = managed<int>(4);
    uint32_t *bits = managed<uint32_t>(8);
    float *sums = managed<float>(2);
    initial_values << <1, 32 >> > (values);
    shifts<<<1, 1>>>(bits, -8, 32);
    shifts<<<1, 1>>>(bits + 4, -8, 2);
    narrow<<<1, 1>>>(sums, 0x1p-100f);
    OK(cudaDeviceSynchronize());
    CHECK(values[0] == 8 && values[1] == 9 + 7 + 4 + ',' && values[2] == 132 && values[3] == 3 + 'd');
    CHECK(bits[0] == ~0u && bits[1] == 0 && bits[2] == ~0u && bits[3] == 0);
    CHECK(bits[4] == 3 && bits[5] == 0x3ffffffe && bits[6] == ~1u && bits[7] == ~0u);
    CHECK(sums[0] == 145.0f / 128 && sums[1] == 3);
}
