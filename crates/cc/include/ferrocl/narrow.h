// What the two 16-bit floating-point types share. Arithmetic is done in `float` and rounded, which gives the
// same sums, products and quotients.
#pragma once

#define __FERROCL_NARROW_IS(Result, name, parameters, ...) __FERROCL_BOTH Result name parameters { return __VA_ARGS__; }
#define __FERROCL_NARROW_PAIRED(T, name, each) __FERROCL_NARROW_IS(T##2, name, (T##2 a, T##2 b), {each(a.x, b.x), each(a.y, b.y)})
__FERROCL_NARROW_IS(float, __ferrocl_saturated, (float x), x > 1 ? 1 : x > 0 ? x : 0)

#define __FERROCL_NARROW_ARITHMETIC(T, name, symbol)                                                                \
    __FERROCL_NARROW_IS(T, __h##name, (T a, T b), (float)a symbol (float)b)                                         \
    __FERROCL_NARROW_IS(T, __h##name##_rn, (T a, T b), __h##name(a, b))                                             \
    __FERROCL_NARROW_IS(T, __h##name##_sat, (T a, T b), __ferrocl_saturated(__h##name(a, b)))                       \
    __FERROCL_NARROW_PAIRED(T, __h##name##2_rn, __h##name) __FERROCL_NARROW_PAIRED(T, __h##name##2_sat, __h##name##_sat) \
    __FERROCL_NARROW_IS(T##2, __h##name##2, (T##2 a, T##2 b), {__h##name(a.x, b.x), __h##name(a.y, b.y)})           \
    __FERROCL_NARROW_IS(T, operator symbol, (T a, T b), __h##name(a, b))                                            \
    __FERROCL_NARROW_IS(T##2, operator symbol, (T##2 a, T##2 b), __h##name##2(a, b))                                \
    __FERROCL_NARROW_IS(T &, operator symbol##=, (T &a, T b), a = a symbol b)                                       \
    __FERROCL_NARROW_IS(T##2 &, operator symbol##=, (T##2 &a, T##2 b), a = a symbol b)

#define __FERROCL_NARROW_COMPARISON(T, name, ...)                                                                   \
    __FERROCL_BOTH bool __h##name(T first, T second) { float a = first, b = second; return __VA_ARGS__; }           \
    __FERROCL_NARROW_IS(T##2, __h##name##2, (T##2 a, T##2 b), {__h##name(a.x, b.x), __h##name(a.y, b.y)})           \
    __FERROCL_NARROW_IS(bool, __hb##name##2, (T##2 a, T##2 b), __h##name(a.x, b.x) && __h##name(a.y, b.y))

#define __FERROCL_NARROW_INTEGERS(T, word, name, Integer)                                                           \
    __FERROCL_NARROW_IS(T, __##name##2##word##_rn, (Integer x), x)                                                  \
    __FERROCL_NARROW_IS(Integer, __##word##2##name##_rz, (T x), (float)x)                                           \
    __FERROCL_NARROW_IS(Integer, __##word##2##name##_rn, (T x), rintf(x))                                           \
    __FERROCL_NARROW_IS(Integer, __##word##2##name##_ru, (T x), ceilf(x))                                           \
    __FERROCL_NARROW_IS(Integer, __##word##2##name##_rd, (T x), floorf(x))

// `word` is the type's name within those of functions.
#define __FERROCL_NARROW(T, word)                                                                                   \
    struct __align__(4) T##2_raw { unsigned short x, y; };                                                          \
    struct __align__(4) T##2 {                                                                                      \
        T##2() = default;                                                                                           \
        __FERROCL_MEMBER T##2(T x, T y) : x(x), y(y) {}                                                             \
        __FERROCL_MEMBER T##2(T##2_raw raw) : x(T##_raw{raw.x}), y(T##_raw{raw.y}) {}                               \
        __FERROCL_MEMBER operator T##2_raw() const { return {x.__bits, y.__bits}; }                                 \
        T x, y;                                                                                                     \
    };                                                                                                              \
    __FERROCL_NARROW_IS(T, __float2##word, (float x), x)                                                            \
    __FERROCL_NARROW_IS(T, __float2##word##_rn, (float x), x)                                                       \
    __FERROCL_NARROW_IS(T, __double2##word, (double x), x)                                                          \
    __FERROCL_NARROW_IS(float, __##word##2float, (T x), x)                                                          \
    __FERROCL_NARROW_IS(unsigned short, __##word##_as_ushort, (T x), x.__bits)                                      \
    __FERROCL_NARROW_IS(short, __##word##_as_short, (T x), x.__bits)                                                \
    __FERROCL_NARROW_IS(T, __ushort_as_##word, (unsigned short x), __builtin_bit_cast(T, x))                        \
    __FERROCL_NARROW_IS(T, __short_as_##word, (short x), __builtin_bit_cast(T, x))                                  \
    __FERROCL_BOTH T __float2##word##_rz(float x) {                                                                 \
        T nearest = x;                                                                                              \
        return __ushort_as_##word(nearest.__bits - (fabsf(nearest) > fabsf(x)));                                    \
    }                                                                                                               \
    __FERROCL_BOTH T __float2##word##_ru(float x) {                                                                 \
        T inward = __float2##word##_rz(x);                                                                          \
        return __ushort_as_##word(inward.__bits + ((float)inward < x));                                             \
    }                                                                                                               \
    __FERROCL_NARROW_IS(T, __hneg, (T x), __ushort_as_##word(x.__bits ^ 0x8000))                                    \
    __FERROCL_NARROW_IS(T, __habs, (T x), __ushort_as_##word(x.__bits & 0x7fff))                                    \
    __FERROCL_NARROW_IS(T, __float2##word##_rd, (float x), __hneg(__float2##word##_ru(-x)))                         \
    __FERROCL_NARROW_IS(T, operator-, (T x), __hneg(x))                                                             \
    __FERROCL_NARROW_IS(T, __hmax, (T a, T b), fmaxf(a, b))                                                         \
    __FERROCL_NARROW_IS(T, __hmin, (T a, T b), fminf(a, b))                                                         \
    __FERROCL_NARROW_IS(bool, __hisnan, (T x), (float)x != (float)x)                                                \
    __FERROCL_NARROW_IS(int, __hisinf, (T x), ((float)x == INFINITY) - ((float)x == -INFINITY))                     \
    __FERROCL_NARROW_INTEGERS(T, word, int, int) __FERROCL_NARROW_INTEGERS(T, word, uint, unsigned)                 \
    __FERROCL_NARROW_INTEGERS(T, word, ll, long long) __FERROCL_NARROW_INTEGERS(T, word, ull, unsigned long long)   \
    __FERROCL_NARROW_IS(T##2, make_##word##2, (T x, T y), {x, y})                                                   \
    __FERROCL_NARROW_IS(T##2, __halves2##word##2, (T x, T y), {x, y})                                               \
    __FERROCL_NARROW_IS(T##2, __##word##2##word##2, (T x), {x, x})                                                  \
    __FERROCL_NARROW_IS(T##2, __float2##word##2_rn, (float x), {x, x})                                              \
    __FERROCL_NARROW_IS(T##2, __floats2##word##2_rn, (float x, float y), {x, y})                                    \
    __FERROCL_NARROW_IS(T##2, __float22##word##2_rn, (float2 both), {both.x, both.y})                               \
    __FERROCL_NARROW_IS(float2, __##word##22float2, (T##2 both), {both.x, both.y})                                  \
    __FERROCL_NARROW_IS(T, __low2##word, (T##2 both), both.x)                                                       \
    __FERROCL_NARROW_IS(T, __high2##word, (T##2 both), both.y)                                                      \
    __FERROCL_NARROW_IS(T##2, __low2##word##2, (T##2 both), {both.x, both.x})                                       \
    __FERROCL_NARROW_IS(T##2, __high2##word##2, (T##2 both), {both.y, both.y})                                      \
    __FERROCL_NARROW_IS(T##2, __lowhigh2highlow, (T##2 both), {both.y, both.x})                                     \
    __FERROCL_NARROW_IS(float, __low2float, (T##2 both), both.x)                                                    \
    __FERROCL_NARROW_IS(float, __high2float, (T##2 both), both.y)                                                   \
    __FERROCL_NARROW_IS(T##2, __hneg2, (T##2 both), {-both.x, -both.y})                                             \
    __FERROCL_NARROW_IS(T##2, __habs2, (T##2 both), {__habs(both.x), __habs(both.y)})                               \
    __FERROCL_NARROW_IS(T##2, __hmax2, (T##2 a, T##2 b), {__hmax(a.x, b.x), __hmax(a.y, b.y)})                      \
    __FERROCL_NARROW_IS(T##2, __hmin2, (T##2 a, T##2 b), {__hmin(a.x, b.x), __hmin(a.y, b.y)})                      \
    __FERROCL_NARROW_ARITHMETIC(T, add, +) __FERROCL_NARROW_ARITHMETIC(T, sub, -)                                   \
    __FERROCL_NARROW_ARITHMETIC(T, mul, *) __FERROCL_NARROW_ARITHMETIC(T, div, /)                                   \
    __FERROCL_NARROW_IS(T##2, __lows2##word##2, (T##2 a, T##2 b), {a.x, b.x})                                       \
    __FERROCL_NARROW_IS(T##2, __highs2##word##2, (T##2 a, T##2 b), {a.y, b.y})                                      \
    __FERROCL_NARROW_IS(T##2, operator-, (T##2 both), __hneg2(both))                                                \
    __FERROCL_NARROW_IS(bool, operator==, (T##2 a, T##2 b), a.x == b.x && a.y == b.y)                               \
    __FERROCL_NARROW_IS(T &, operator++, (T &x), x += 1) __FERROCL_NARROW_IS(T &, operator--, (T &x), x -= 1)       \
    __FERROCL_BOTH T operator++(T &x, int) { T old = x; return ++x, old; }                                          \
    __FERROCL_BOTH T operator--(T &x, int) { T old = x; return --x, old; }                                          \
    __FERROCL_NARROW_INTEGERS(T, word, short, short) __FERROCL_NARROW_INTEGERS(T, word, ushort, unsigned short)     \
    __FERROCL_NARROW_IS(T##2, __h2div, (T##2 a, T##2 b), a / b)                                                     \
    __FERROCL_NARROW_COMPARISON(T, eq, a == b) __FERROCL_NARROW_COMPARISON(T, ne, a < b || a > b)                   \
    __FERROCL_NARROW_COMPARISON(T, lt, a < b) __FERROCL_NARROW_COMPARISON(T, le, a <= b)                            \
    __FERROCL_NARROW_COMPARISON(T, gt, a > b) __FERROCL_NARROW_COMPARISON(T, ge, a >= b)                            \
    __FERROCL_NARROW_COMPARISON(T, equ, !(a < b || a > b)) __FERROCL_NARROW_COMPARISON(T, neu, a != b)              \
    __FERROCL_NARROW_COMPARISON(T, ltu, !(a >= b)) __FERROCL_NARROW_COMPARISON(T, leu, !(a > b))                    \
    __FERROCL_NARROW_COMPARISON(T, gtu, !(a <= b)) __FERROCL_NARROW_COMPARISON(T, geu, !(a < b))                    \
    __FERROCL_NARROW_IS(T##2, __hisnan2, (T##2 both), __hneu2(both, both))                                          \
    __FERROCL_NARROW_IS(T, __hmax_nan, (T a, T b), __hisnan(a) || __hisnan(b) ? T(NAN) : __hmax(a, b))              \
    __FERROCL_NARROW_IS(T, __hmin_nan, (T a, T b), __hisnan(a) || __hisnan(b) ? T(NAN) : __hmin(a, b))              \
    __FERROCL_NARROW_PAIRED(T, __hmax2_nan, __hmax_nan) __FERROCL_NARROW_PAIRED(T, __hmin2_nan, __hmin_nan)         \
    __FERROCL_NARROW_ON_DEVICE(T)

#ifdef __CUDA__
// An inexact sum is made odd, so that rounding it again cannot take it for a tie.
__FERROCL_DEVICE double __ferrocl_sum_to_odd(double a, double b) {
    double sum = a + b, part = sum - a, lost = (a - (sum - part)) + (b - part);
    long long bits = __double_as_longlong(sum);
    return fabs(lost) > 0 ? __longlong_as_double((bits - ((lost < 0) != (sum < 0))) | 1) : sum;
}

#define __FERROCL_NARROW_MATH(T, name, ...)                                                                         \
    __FERROCL_IS(T, h##name, (T x), __VA_ARGS__((float)x))                                                          \
    __FERROCL_IS(T##2, h2##name, (T##2 both), {h##name(both.x), h##name(both.y)})

#define __FERROCL_NARROW_CLAMPED(T, name, ...)                                                                      \
    __FERROCL_DEVICE T __hfma_##name(T a, T b, T c) { float sum = __hfma(a, b, c); return __VA_ARGS__; }            \
    __FERROCL_IS(T##2, __hfma2_##name, (T##2 a, T##2 b, T##2 c), {__hfma_##name(a.x, b.x, c.x), __hfma_##name(a.y, b.y, c.y)})

// An atomic on one value updates the aligned word that holds it, whose other half may be of any type.
#define __FERROCL_NARROW_ON_DEVICE(T)                                                                               \
    __FERROCL_IS(T, __hfma, (T a, T b, T c), __ferrocl_sum_to_odd((double)(float)a * (float)b, (float)c))           \
    __FERROCL_IS(T##2, __hfma2, (T##2 a, T##2 b, T##2 c), {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)})           \
    __FERROCL_NARROW_CLAMPED(T, sat, __ferrocl_saturated(sum)) __FERROCL_NARROW_CLAMPED(T, relu, sum < 0 ? 0 : sum) \
    __FERROCL_NARROW_MATH(T, ceil, ceil) __FERROCL_NARROW_MATH(T, cos, cos) __FERROCL_NARROW_MATH(T, exp, exp)      \
    __FERROCL_NARROW_MATH(T, exp2, exp2) __FERROCL_NARROW_MATH(T, exp10, exp10) __FERROCL_NARROW_MATH(T, floor, floor) \
    __FERROCL_NARROW_MATH(T, log, log) __FERROCL_NARROW_MATH(T, log2, log2) __FERROCL_NARROW_MATH(T, log10, log10)  \
    __FERROCL_NARROW_MATH(T, rcp, 1 /) __FERROCL_NARROW_MATH(T, rint, rint) __FERROCL_NARROW_MATH(T, rsqrt, rsqrt)  \
    __FERROCL_NARROW_MATH(T, sin, sin) __FERROCL_NARROW_MATH(T, sqrt, sqrt) __FERROCL_NARROW_MATH(T, trunc, trunc)  \
    __FERROCL_DEVICE T##2 atomicAdd(T##2 *place, T##2 value) {                                                      \
        for (unsigned old = 0, found;; old = found) {                                                               \
            T##2 before = __builtin_bit_cast(T##2, old);                                                            \
            if ((found = atomicCAS((unsigned *)place, old, __builtin_bit_cast(unsigned, before + value))) == old) return before; \
        }                                                                                                           \
    }                                                                                                               \
    __FERROCL_DEVICE T atomicAdd(T *place, T value) {                                                               \
        bool is_high = (size_t)place & 2;                                                                           \
        for (unsigned old = 0, found;; old = found) {                                                               \
            T##2 after = __builtin_bit_cast(T##2, old);                                                             \
            T before = is_high ? after.y : after.x;                                                                 \
            after = is_high ? T##2(after.x, before + value) : T##2(before + value, after.y);                        \
            found = atomicCAS((unsigned *)(place - is_high), old, __builtin_bit_cast(unsigned, after));             \
            if (found == old) return before;                                                                        \
        }                                                                                                           \
    }
#else
#define __FERROCL_NARROW_ON_DEVICE(T)
#endif
