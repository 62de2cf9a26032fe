// Cooperative groups: the block, tiles of a warp, the threads of a warp that are together, and ranks in the grid.
#pragma once
#pragma clang system_header
#include <cuda_runtime.h>

#ifdef __CUDA__
namespace cooperative_groups {

#define __FERROCL_GROUP_IS(Result, name, parameters, ...) \
    __device__ __FERROCL_INLINE Result name parameters const { return __VA_ARGS__; }

// A block or part of a warp, for functions that take either.
struct thread_group {
    __FERROCL_GROUP_IS(void, sync, (), __is_block ? __syncthreads() : __syncwarp())
    __FERROCL_GROUP_IS(unsigned, size, (), __size)
    __FERROCL_GROUP_IS(unsigned, num_threads, (), __size)
    __FERROCL_GROUP_IS(unsigned, thread_rank, (), __rank)
    bool __is_block;
    unsigned __size, __rank;
};

struct thread_block {
    __FERROCL_GROUP_IS(, operator thread_group, (), thread_group{true, size(), thread_rank()})
    __FERROCL_IS(void, sync, (), __syncthreads())
    __FERROCL_IS(unsigned, size, (), blockDim.x * blockDim.y * blockDim.z)
    __FERROCL_IS(unsigned, num_threads, (), size())
    __FERROCL_IS(unsigned, thread_rank, (), (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)
    __FERROCL_IS(dim3, thread_index, (), threadIdx)
    __FERROCL_IS(dim3, group_index, (), blockIdx)
    __FERROCL_IS(dim3, group_dim, (), blockDim)
    __FERROCL_IS(dim3, dim_threads, (), blockDim)
};

struct grid_group {
    __device__ void sync() const __FERROCL_NO("cooperative launches are");
    __FERROCL_IS(unsigned long long, num_blocks, (), 1ull * gridDim.x * gridDim.y * gridDim.z)
    __FERROCL_IS(unsigned long long, block_rank, (), (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x)
    __FERROCL_IS(unsigned long long, size, (), num_blocks() * thread_block::size())
    __FERROCL_IS(unsigned long long, num_threads, (), size())
    __FERROCL_IS(unsigned long long, thread_rank, (), block_rank() * thread_block::size() + thread_block::thread_rank())
    __FERROCL_IS(dim3, block_index, (), blockIdx)
    __FERROCL_IS(dim3, group_dim, (), gridDim)
    __FERROCL_IS(dim3, dim_blocks, (), gridDim)
};

// What follows from a group's `size`, `thread_rank`, `ballot` and `shfl`.
#define __FERROCL_PART_OF_A_WARP                                                                                    \
    __FERROCL_GROUP_IS(, operator thread_group, (), thread_group{false, size(), thread_rank()})                     \
    __FERROCL_GROUP_IS(void, sync, (), __syncwarp())                                                                \
    __FERROCL_GROUP_IS(unsigned, num_threads, (), size())                                                           \
    __FERROCL_GROUP_IS(int, any, (int predicate), ballot(predicate) != 0)                                           \
    __FERROCL_GROUP_IS(int, all, (int predicate), !any(!predicate))                                                 \
    template <class T> __FERROCL_GROUP_IS(T, shfl_up, (T value, unsigned delta),                                    \
                                          shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0)))        \
    template <class T> __FERROCL_GROUP_IS(T, shfl_down, (T value, unsigned delta),                                  \
                                          shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0)))

template <unsigned width, class Parent = void> struct thread_block_tile {
    static_assert(width <= warpSize && (width & (width - 1)) == 0, "ferrocl cc supports only tiles that divide a warp");
    template <class Other> __device__ operator thread_block_tile<width, Other>() const { return {__parent_rank, __parent_size}; }
    static __device__ constexpr unsigned size() { return width; }
    __FERROCL_IS(unsigned, thread_rank, (), __ferrocl_lane() % width)
    __FERROCL_GROUP_IS(unsigned, meta_group_rank, (), __parent_rank / width)
    __FERROCL_GROUP_IS(unsigned, meta_group_size, (), (__parent_size + width - 1) / width)
    __FERROCL_GROUP_IS(unsigned, ballot, (int predicate), __ballot(predicate) >> (__ferrocl_lane() & -width) & ~0u >> (warpSize - width))
    template <class T> __FERROCL_GROUP_IS(T, shfl, (T value, int rank), __shfl(value, rank, width))
    template <class T> __FERROCL_GROUP_IS(T, shfl_xor, (T value, int mask), __shfl_xor(value, mask, width))
    template <class T> __FERROCL_GROUP_IS(unsigned, match_any, (T value),
                                          __match_any_sync(~0u, value) >> (__ferrocl_lane() & -width) & ~0u >> (warpSize - width))
    __FERROCL_PART_OF_A_WARP
    unsigned __parent_rank, __parent_size;
};

struct coalesced_group {
    __FERROCL_GROUP_IS(unsigned, size, (), __popc(__lanes))
    __FERROCL_GROUP_IS(unsigned, thread_rank, (), __popc(__lanes & ((1u << __ferrocl_lane()) - 1)))
    __device__ __FERROCL_INLINE unsigned ballot(int predicate) const {
        unsigned votes = __ballot(predicate), by_rank = 0;
        for (unsigned rank = 0, rest = __lanes; rest; rank++, rest &= rest - 1) by_rank |= unsigned((votes & rest & -rest) != 0) << rank;
        return by_rank;
    }
    template <class T> __device__ __FERROCL_INLINE T shfl(T value, unsigned rank) const {
        unsigned rest = __lanes;
        for (rank %= size(); rank > 0; rank--) rest &= rest - 1;
        return __ferrocl_shuffle(value, __ffs(rest) - 1);
    }
    __FERROCL_PART_OF_A_WARP
    unsigned __lanes;
};

__FERROCL_IS(thread_block, this_thread_block, (), {})
__FERROCL_IS(grid_group, this_grid, (), {})
__FERROCL_IS(coalesced_group, coalesced_threads, (), {__activemask()})
template <class Group> __FERROCL_IS(void, sync, (const Group &group), group.sync())
template <unsigned width, class Group>
__FERROCL_IS(thread_block_tile<width>, tiled_partition, (const Group &parent), {parent.thread_rank(), parent.size()})
template <class Group> __FERROCL_IS(thread_group, tiled_partition, (const Group &parent, unsigned width), {false, width, parent.thread_rank() % width})

__FERROCL_IS(unsigned, __lanes_of, (coalesced_group group), group.__lanes)
template <unsigned width, class Parent>
__FERROCL_IS(unsigned, __lanes_of, (thread_block_tile<width, Parent>), ~0u >> (warpSize - width) << (__ferrocl_lane() & -width))
template <class Group, class T>
__FERROCL_IS(coalesced_group, labeled_partition, (const Group &parent, T label), {__match_any_sync(__lanes_of(parent), label)})
template <class Group> __FERROCL_IS(coalesced_group, binary_partition, (const Group &parent, bool side), labeled_partition(parent, side))

#define __FERROCL_JOIN(name, joined) template <class T> struct name { __FERROCL_GROUP_IS(T, operator(), (T a, T b), joined) };
__FERROCL_JOIN(plus, a + b) __FERROCL_JOIN(less, b < a ? b : a) __FERROCL_JOIN(greater, a < b ? b : a)
__FERROCL_JOIN(bit_and, a & b) __FERROCL_JOIN(bit_or, a | b) __FERROCL_JOIN(bit_xor, a ^ b)

template <class Group, class T, class Join = plus<T>> __FERROCL_DEVICE T inclusive_scan(const Group &group, T value, Join join = {}) {
    for (unsigned reach = 1; reach < group.size(); reach *= 2) {
        T earlier = group.shfl_up(value, reach);
        if (reach <= group.thread_rank()) value = join(earlier, value);
    }
    return value;
}

template <class Group, class T, class Join = plus<T>> __FERROCL_DEVICE T exclusive_scan(const Group &group, T value, Join join = {}) {
    T earlier = group.shfl_up(inclusive_scan(group, value, join), 1);
    return group.thread_rank() == 0 ? T{} : earlier;
}

template <class Group, class T, class Join>
__FERROCL_IS(T, reduce, (const Group &group, T value, Join join), group.shfl(inclusive_scan(group, value, join), group.size() - 1))

}
#endif
