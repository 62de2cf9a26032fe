// Functions and types that fewer programs use.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "check.h"

template <class T, class Pair, class Raw> __global__ void clamped(int *holds, Raw one_and_two) {
    Pair pair = one_and_two, nan = {NAN, 0};
    T one = pair.x, two = pair.y;
    *holds = __hadd_sat(one, two) == one && __hadd_rn(one, one) == two && __hsub2_sat(pair, nan) == Pair(0, 1) &&
             __hfma_sat(two, two, one) == one && __hfma2_relu(pair, pair, {-2, -2}) == Pair(0, 2) &&
             __hgtu(nan.x, one) && !__hgtu(one, two) && __hisnan2(nan) == Pair(1, 0) &&
             __hisnan(__hmax_nan(one, nan.x)) && __hmin2_nan(pair, -pair) == -pair && Raw(pair).y == one_and_two.y;
}

__global__ void lesser_names(int *holds, unsigned short *counts, float zero) {
    namespace cg = cooperative_groups;
    unsigned short *count = counts + threadIdx.x % 2;
    for (unsigned short old = 0, found; (found = atomicCAS(count, old, old + 1)) != old;) old = found;
    float sine, cosine;
    sincos(zero, &sine, &cosine);
    unsigned alike = cg::tiled_partition<4>(cg::this_thread_block()).match_any(threadIdx.x % 2);
    atomicAdd(holds, sine == 0 && cosine == 1 && __isnanf(zero / zero) && __isinff(1 / zero) && __finite(zero) &&
                         __funnelshift_lc(1, 2, 40) == 1 && __funnelshift_rc(4, 0, 1) == 2 &&
                         __dp4a(char4{1, -2, 3, 4}, char4{1, 1, 1, 2}, 5) == 15 && alike == 5u << threadIdx.x % 2 &&
                         cg::this_grid().block_index().x == blockIdx.x && cg::this_grid().group_dim().x == 2);
}

int main() {
    int *holds = managed<int>(4), blocks = 0;
    unsigned short *counts = managed<unsigned short>(2);
    cudaEvent_t done;
    clamped<half, half2><<<1, 1>>>(holds, __half2_raw{0x3c00, 0x4000});
    clamped<nv_bfloat16, nv_bfloat162><<<1, 1>>>(holds + 1, __nv_bfloat162_raw{0x3f80, 0x4000});
    lesser_names<<<2, 32>>>(holds + 2, counts, 0);
    OK(cudaMemcpyPeerAsync(holds + 3, 0, holds + 2, 0, sizeof(int)));
    OK(cudaEventCreate(&done));
    OK(cudaEventRecordWithFlags(done, 0, cudaEventRecordDefault));
    OK(cudaEventSynchronize(done));
    CHECK(holds[0] && holds[1] && holds[3] == 64 && counts[0] == 32 && counts[1] == 32);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, lesser_names, 32, 0, cudaOccupancyDefault));
    CHECK(blocks > 0 && fabs(normcdf(1.0) - 0.8413447460685429) < 1e-15);
}
