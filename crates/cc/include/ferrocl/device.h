// A thread's place in its grid, the ways in which threads meet, and the C library on the device.
#pragma once

#define __FERROCL_AXIS(Name, axis, index)                                            \
    __declspec(property(get = __##axis)) unsigned axis;                              \
    __FERROCL_DEVICE unsigned __##axis() { return __spirv_BuiltIn##Name(index); }
#define __FERROCL_PLACE(variable, Name)                                              \
    __device__ size_t __spirv_BuiltIn##Name(int);                                    \
    struct __ferrocl_##variable {                                                    \
        __FERROCL_AXIS(Name, x, 0) __FERROCL_AXIS(Name, y, 1) __FERROCL_AXIS(Name, z, 2) \
        __device__ __FERROCL_INLINE operator uint3() const { return uint3{x, y, z}; } \
        __device__ __FERROCL_INLINE operator dim3() const { return dim3(x, y, z); }  \
    };                                                                               \
    static constexpr __device__ __ferrocl_##variable variable{};
__FERROCL_PLACE(threadIdx, LocalInvocationId)
__FERROCL_PLACE(blockIdx, WorkgroupId)
__FERROCL_PLACE(blockDim, WorkgroupSize)
__FERROCL_PLACE(gridDim, NumWorkgroups)
static constexpr int warpSize = 32;

// SPIR-V's scopes, and its semantics for acquiring and releasing both shared and global memory.
enum : int { __ferrocl_system, __ferrocl_grid, __ferrocl_block, __ferrocl_warp, __ferrocl_all_memory = 0x308 };

__device__ void __spirv_ControlBarrier(int execution, int memory, int semantics);
__device__ void __spirv_MemoryBarrier(int memory, int semantics);
__FERROCL_DEVICE void __syncthreads() { __spirv_ControlBarrier(__ferrocl_block, __ferrocl_block, __ferrocl_all_memory); }
__FERROCL_DEVICE void __syncwarp(unsigned = ~0u) { __spirv_ControlBarrier(__ferrocl_warp, __ferrocl_warp, __ferrocl_all_memory); }
__FERROCL_DEVICE void __threadfence_block() { __spirv_MemoryBarrier(__ferrocl_block, __ferrocl_all_memory); }
__FERROCL_DEVICE void __threadfence() { __spirv_MemoryBarrier(__ferrocl_grid, __ferrocl_all_memory); }
__FERROCL_DEVICE void __threadfence_system() { __spirv_MemoryBarrier(__ferrocl_system, __ferrocl_all_memory); }

__device__ int __ferrocl_block_sum(int) __asm__("_Z21work_group_reduce_addi");
__FERROCL_DEVICE int __syncthreads_count(int predicate) { return __syncthreads(), __ferrocl_block_sum(predicate != 0); }
__FERROCL_DEVICE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__FERROCL_DEVICE int __syncthreads_and(int predicate) { return !__syncthreads_or(!predicate); }

typedef unsigned __ferrocl_ballot __attribute__((ext_vector_type(4)));
__device__ __ferrocl_ballot __spirv_GroupNonUniformBallot(int scope, bool predicate);
__device__ unsigned __spirv_GroupNonUniformShuffle(int scope, unsigned value, unsigned lane);
__device__ unsigned __ferrocl_lane() __asm__("_Z22get_sub_group_local_idv");

__FERROCL_DEVICE unsigned __ballot(int predicate) { return __spirv_GroupNonUniformBallot(__ferrocl_warp, predicate != 0).x; }
__FERROCL_DEVICE unsigned __activemask() { return __ballot(1); }
__FERROCL_DEVICE unsigned __ballot_sync(unsigned mask, int predicate) { return __ballot(predicate) & mask; }
__FERROCL_DEVICE int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
__FERROCL_DEVICE int __all_sync(unsigned mask, int predicate) { return !__any_sync(mask, !predicate); }
__FERROCL_DEVICE int __any(int predicate) { return __any_sync(~0u, predicate); }
__FERROCL_DEVICE int __all(int predicate) { return __all_sync(~0u, predicate); }

template <class T> __FERROCL_DEVICE T __ferrocl_shuffle(T value, unsigned lane) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (unsigned &word : words) word = __spirv_GroupNonUniformShuffle(__ferrocl_warp, word, lane);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}

// A warp is cut into parts of `width` lanes. A thread whose source lies beyond its part keeps its value.
#define __FERROCL_SHUFFLE(name, Operand, source)                                                      \
    template <class T> __FERROCL_DEVICE T name(T value, Operand operand, int width = warpSize) {      \
        unsigned lane = __ferrocl_lane(), first = lane & -width;                                      \
        return __ferrocl_shuffle(value, source);                                                      \
    }                                                                                                 \
    template <class T> __FERROCL_DEVICE T name##_sync(unsigned, T value, Operand operand, int width = warpSize) { \
        return name(value, operand, width);                                                           \
    }
__FERROCL_SHUFFLE(__shfl, int, first + (operand & (width - 1)))
__FERROCL_SHUFFLE(__shfl_up, unsigned, lane - first < operand ? lane : lane - operand)
__FERROCL_SHUFFLE(__shfl_down, unsigned, operand < first + width - lane ? lane + operand : lane)
__FERROCL_SHUFFLE(__shfl_xor, int, (lane ^ operand) < first + width ? lane ^ operand : lane)

// Folds the values of the lanes in `mask`, in their order, starting from the first.
template <class T, class Join> __FERROCL_DEVICE T __ferrocl_fold(unsigned mask, T value, Join join) {
    T total = __ferrocl_shuffle(value, __builtin_ctz(mask));
    while (mask &= mask - 1) total = join(total, __ferrocl_shuffle(value, __builtin_ctz(mask)));
    return total;
}
#define __FERROCL_REDUCTION(T, name, joined)                                                          \
    __FERROCL_DEVICE T __reduce_##name##_sync(unsigned mask, T value) {                               \
        return __ferrocl_fold(mask, value, [](T a, T b) { return joined; });                          \
    }
__FERROCL_REDUCTION(int, add, a + b) __FERROCL_REDUCTION(int, min, min(a, b)) __FERROCL_REDUCTION(int, max, max(a, b))
__FERROCL_REDUCTION(unsigned, add, a + b) __FERROCL_REDUCTION(unsigned, min, min(a, b)) __FERROCL_REDUCTION(unsigned, max, max(a, b))
__FERROCL_REDUCTION(unsigned, and, a & b) __FERROCL_REDUCTION(unsigned, or, a | b) __FERROCL_REDUCTION(unsigned, xor, a ^ b)

template <class T> __FERROCL_DEVICE unsigned __match_any_sync(unsigned mask, T value) {
    unsigned long long bits = 0;
    unsigned alike = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    for (unsigned lane = 0; lane < warpSize; lane++) alike |= unsigned(__ferrocl_shuffle(bits, lane) == bits) << lane;
    return alike & mask & __activemask();
}
template <class T> __FERROCL_DEVICE unsigned __match_all_sync(unsigned mask, T value, int *are_alike) {
    return (*are_alike = __match_any_sync(mask, value) == (mask & __activemask())) ? mask : 0;
}

// Hints about caches and scheduling.
#define __FERROCL_LOAD(name) template <class T> __FERROCL_DEVICE T name(const T *pointer) { return *pointer; }
#define __FERROCL_STORE(name) template <class T, class V> __FERROCL_DEVICE void name(T *pointer, V value) { *pointer = value; }
__FERROCL_LOAD(__ldg) __FERROCL_LOAD(__ldca) __FERROCL_LOAD(__ldcg) __FERROCL_LOAD(__ldcs) __FERROCL_LOAD(__ldlu) __FERROCL_LOAD(__ldcv)
__FERROCL_STORE(__stwb) __FERROCL_STORE(__stcg) __FERROCL_STORE(__stcs) __FERROCL_STORE(__stwt)
__FERROCL_DEVICE void __nanosleep(unsigned) {}

extern "C" __device__ int printf(const char *format, ...);
__FERROCL_DEVICE void *memcpy(void *to, const void *from, size_t size) { return __builtin_memcpy(to, from, size); }
__FERROCL_DEVICE void *memset(void *to, int byte, size_t size) {
    for (size_t i = 0; i < size; i++) static_cast<char *>(to)[i] = byte;
    return to;
}

// The runtime reads this error code whenever the host has waited. The thread that sets it goes on.
extern "C" { __device__ __attribute__((weak)) int __ferrocl_trap; }
__FERROCL_DEVICE void __trap() { __ferrocl_trap = cudaErrorLaunchFailure; }
__FERROCL_DEVICE void __assert_fail(const char *text, const char *file, unsigned line, const char *function) {
    printf("%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file, line, function,
           blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z, text);
    __ferrocl_trap = cudaErrorAssert;
}
