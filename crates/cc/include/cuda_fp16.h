// Half precision.
#pragma once
#pragma clang system_header
#include <cuda_runtime.h>
#include <ferrocl/narrow.h>
#include <math.h>

struct __align__(2) __half_raw { unsigned short x; };

struct __align__(2) __half {
    __half() = default;
    template <class T, class = decltype(static_cast<_Float16>(T()))>
    __FERROCL_MEMBER __half(T value) : __bits(__builtin_bit_cast(unsigned short, static_cast<_Float16>(value))) {}
    __FERROCL_MEMBER __half(__half_raw raw) : __bits(raw.x) {}
    __FERROCL_MEMBER operator __half_raw() const { return {__bits}; }
    __FERROCL_MEMBER operator float() const { return __builtin_bit_cast(_Float16, __bits); }
    unsigned short __bits;
};

__FERROCL_NARROW(__half, half)
typedef __half half, __nv_half;
typedef __half2 half2;
