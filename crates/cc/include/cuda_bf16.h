// The upper half of a `float`.
#pragma once
#pragma clang system_header
#include <cuda_runtime.h>
#include <ferrocl/narrow.h>
#include <math.h>

struct __align__(2) __nv_bfloat16_raw { unsigned short x; };

struct __align__(2) __nv_bfloat16 {
    __nv_bfloat16() = default;
    template <class T, class = decltype(static_cast<double>(T()))>
    __FERROCL_MEMBER __nv_bfloat16(T value) : __bits(__rounded(value)) {}
    __FERROCL_MEMBER __nv_bfloat16(__nv_bfloat16_raw raw) : __bits(raw.x) {}
    __FERROCL_MEMBER operator __nv_bfloat16_raw() const { return {__bits}; }
    __FERROCL_MEMBER operator float() const { return __builtin_bit_cast(float, (unsigned)__bits << 16); }
    unsigned short __bits;

    // To nearest, ties to even. What only seems a tie as a `float` goes the way of the exact value.
    template <class T> __FERROCL_BOTH unsigned short __rounded(T exact) {
        float value = exact;
        unsigned bits = __builtin_bit_cast(unsigned, value);
        bool tie_goes_out = value == (double)exact ? bits >> 16 & 1 : fabs((double)exact) > fabs((double)value);
        return value != value ? 0x7fff : (bits + 0x7fff + tie_goes_out) >> 16;
    }
};

__FERROCL_NARROW(__nv_bfloat16, bfloat16)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
