// CUDA's keywords.
#pragma once
#include <stddef.h>

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#ifdef __CUDA_ARCH__
// Clang would give kernels a calling convention that no pointer to a function has. Naming one that does not
// exist here leaves them the ordinary type.
#define __global__ __attribute__((global, riscv_vector_cc))
#define __managed__ __attribute__((device, section("ferrocl.managed")))
#else
#define __global__ __attribute__((global))
#define __managed__ __attribute__((device))
#endif
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#endif

#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __grid_constant__
#define CUDARTAPI
#define CUDART_CB

// Without positions of their own, these functions take their callers' in reports.
#define __FERROCL_INLINE __inline__ __attribute__((always_inline, nodebug))
#define __FERROCL_DEVICE static __device__ __FERROCL_INLINE
#define __FERROCL_MEMBER __host__ __device__ __FERROCL_INLINE
#define __FERROCL_BOTH static __host__ __device__ __FERROCL_INLINE

#define __FERROCL_NO(what) __attribute__((unavailable(what " not supported by ferrocl cc")))
