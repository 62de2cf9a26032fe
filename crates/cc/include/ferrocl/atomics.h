// Atomics. They are relaxed, and the `_block` and `_system` forms differ only in scope.
#pragma once

#define __FERROCL_UPDATE(T, name, operation, scope) \
    __FERROCL_DEVICE T name(T *place, T value) { return __scoped_atomic_##operation(place, value, __ATOMIC_RELAXED, scope); }

// Retries until no other thread has written in between.
#define __FERROCL_WRAPPING(name, compare_and_swap, next)                                                  \
    __FERROCL_DEVICE unsigned name(unsigned *place, unsigned limit) {                                     \
        for (unsigned old = 0, found;; old = found)                                                       \
            if ((found = compare_and_swap(place, old, next)) == old) return old;                          \
    }

#define __FERROCL_INTEGER_ATOMICS(T, suffix, scope)                                                       \
    __FERROCL_UPDATE(T, atomicAdd##suffix, fetch_add, scope) __FERROCL_UPDATE(T, atomicSub##suffix, fetch_sub, scope) \
    __FERROCL_UPDATE(T, atomicMin##suffix, fetch_min, scope) __FERROCL_UPDATE(T, atomicMax##suffix, fetch_max, scope) \
    __FERROCL_UPDATE(T, atomicAnd##suffix, fetch_and, scope) __FERROCL_UPDATE(T, atomicOr##suffix, fetch_or, scope)   \
    __FERROCL_UPDATE(T, atomicXor##suffix, fetch_xor, scope) __FERROCL_UPDATE(T, atomicExch##suffix, exchange_n, scope) \
    __FERROCL_DEVICE T atomicCAS##suffix(T *place, T expected, T value) {                                 \
        return __spirv_AtomicCompareExchange(place, __ferrocl_system, 0, 0, value, expected);             \
    }

#define __FERROCL_COMPARE_EXCHANGE(T) __device__ T __spirv_AtomicCompareExchange(T *, int, int, int, T, T);
__FERROCL_COMPARE_EXCHANGE(int)
__FERROCL_COMPARE_EXCHANGE(unsigned)
__FERROCL_COMPARE_EXCHANGE(long long)
__FERROCL_COMPARE_EXCHANGE(unsigned long long)

#define __FERROCL_ATOMICS(suffix, scope)                                                                  \
    __FERROCL_INTEGER_ATOMICS(int, suffix, scope)                                                         \
    __FERROCL_INTEGER_ATOMICS(unsigned, suffix, scope)                                                    \
    __FERROCL_INTEGER_ATOMICS(long long, suffix, scope)                                                   \
    __FERROCL_INTEGER_ATOMICS(unsigned long long, suffix, scope)                                          \
    __FERROCL_UPDATE(float, atomicAdd##suffix, fetch_add, scope)                                          \
    __FERROCL_UPDATE(double, atomicAdd##suffix, fetch_add, scope)                                         \
    __FERROCL_DEVICE float atomicExch##suffix(float *place, float value) {                                \
        return __int_as_float(atomicExch##suffix((int *)place, __float_as_int(value)));                   \
    }                                                                                                     \
    __FERROCL_WRAPPING(atomicInc##suffix, atomicCAS##suffix, old >= limit ? 0 : old + 1)                  \
    __FERROCL_WRAPPING(atomicDec##suffix, atomicCAS##suffix, old == 0 || old > limit ? limit : old - 1)

__FERROCL_ATOMICS(, __MEMORY_SCOPE_DEVICE)
__FERROCL_ATOMICS(_block, __MEMORY_SCOPE_WRKGRP)
__FERROCL_ATOMICS(_system, __MEMORY_SCOPE_SYSTEM)

// This updates the aligned word that holds the value.
__FERROCL_DEVICE unsigned short atomicCAS(unsigned short *place, unsigned short expected, unsigned short value) {
    unsigned is_high = (size_t)place / 2 % 2, *word = (unsigned *)(place - is_high), shift = 16 * is_high;
    for (unsigned old = expected << shift, found;; old = found) {
        found = atomicCAS(word, old, old ^ unsigned(expected ^ value) << shift);
        if (found == old || (unsigned short)(found >> shift) != expected) return found >> shift;
    }
}
