// The device's math library. The SPIR-V back end turns each `__spirv_ocl_` call into an OpenCL built-in.
#pragma once

#define __FERROCL_BUILT_IN(T, name, ...) __device__ T __spirv_ocl_##name(__VA_ARGS__);

// Each of these defines `name` for both precisions, and `namef`.
#define __FERROCL_UNARY_AS(Result, name, ...)                                                      \
    __FERROCL_DEVICE Result(double) name(double x) { return __VA_ARGS__; }                         \
    __FERROCL_DEVICE Result(float) name(float x) { return __VA_ARGS__; }                           \
    __FERROCL_DEVICE Result(float) name##f(float x) { return name(x); }
#define __FERROCL_BINARY_AS(Second, name, ...)                                                     \
    __FERROCL_DEVICE double name(double x, Second(double) y) { return __VA_ARGS__; }               \
    __FERROCL_DEVICE float name(float x, Second(float) y) { return __VA_ARGS__; }                  \
    __FERROCL_DEVICE float name##f(float x, Second(float) y) { return name(x, y); }

// Types, given the precision.
#define __FERROCL_SAME(T) T
#define __FERROCL_INT(T) int
#define __FERROCL_LONG(T) long
#define __FERROCL_LONG_LONG(T) long long
#define __FERROCL_INT_POINTER(T) int *
#define __FERROCL_POINTER(T) T *

#define __FERROCL_UNARY(name)                                                                      \
    __FERROCL_BUILT_IN(double, name, double) __FERROCL_BUILT_IN(float, name, float)                \
    __FERROCL_UNARY_AS(__FERROCL_SAME, name, __spirv_ocl_##name(x))
#define __FERROCL_BINARY_WITH(Second, name)                                                        \
    __FERROCL_BUILT_IN(double, name, double, Second(double)) __FERROCL_BUILT_IN(float, name, float, Second(float)) \
    __FERROCL_BINARY_AS(Second, name, __spirv_ocl_##name(x, y))
#define __FERROCL_BINARY(name) __FERROCL_BINARY_WITH(__FERROCL_SAME, name)

#define __FERROCL_STANDARD_UNARY(F)                                                                \
    F(acos) F(acosh) F(asin) F(asinh) F(atan) F(atanh) F(cbrt) F(ceil) F(cos) F(cosh) F(erf) F(erfc) F(exp) F(exp2) \
    F(expm1) F(fabs) F(floor) F(lgamma) F(log) F(log10) F(log1p) F(log2) F(logb) F(rint) F(round) F(sin) F(sinh) \
    F(sqrt) F(tan) F(tanh) F(tgamma) F(trunc)
#define __FERROCL_STANDARD_BINARY(F) \
    F(atan2) F(copysign) F(fdim) F(fmax) F(fmin) F(fmod) F(hypot) F(nextafter) F(pow) F(remainder)

__FERROCL_STANDARD_UNARY(__FERROCL_UNARY)
__FERROCL_STANDARD_BINARY(__FERROCL_BINARY)
__FERROCL_UNARY(cospi) __FERROCL_UNARY(sinpi) __FERROCL_UNARY(exp10) __FERROCL_UNARY(rsqrt)
__FERROCL_BINARY_WITH(__FERROCL_INT, ldexp)
__FERROCL_BINARY_WITH(__FERROCL_INT_POINTER, frexp)
__FERROCL_BINARY_WITH(__FERROCL_POINTER, modf)

__FERROCL_BUILT_IN(int, ilogb, double) __FERROCL_BUILT_IN(int, ilogb, float)
__FERROCL_UNARY_AS(__FERROCL_INT, ilogb, x != x ? -__INT_MAX__ - 1 : __spirv_ocl_ilogb(x))
__FERROCL_UNARY_AS(__FERROCL_SAME, nearbyint, rint(x))
__FERROCL_UNARY_AS(__FERROCL_SAME, rcbrt, 1 / cbrt(x))
__FERROCL_UNARY_AS(__FERROCL_LONG, lrint, rint(x))
__FERROCL_UNARY_AS(__FERROCL_LONG, lround, round(x))
__FERROCL_UNARY_AS(__FERROCL_LONG_LONG, llrint, rint(x))
__FERROCL_UNARY_AS(__FERROCL_LONG_LONG, llround, round(x))
__FERROCL_BINARY_AS(__FERROCL_INT, scalbn, ldexp(x, y))
__FERROCL_BINARY_AS(__FERROCL_SAME, rhypot, 1 / hypot(x, y))

#define __FERROCL_OTHERS(T, suffix, smallest)                                                      \
    __FERROCL_BUILT_IN(T, fma, T, T, T) __FERROCL_BUILT_IN(T, pown, T, int) __FERROCL_BUILT_IN(T, remquo, T, T, int *) \
    __FERROCL_DEVICE T fma(T x, T y, T z) { return __spirv_ocl_fma(x, y, z); }                     \
    __FERROCL_DEVICE T pow(T x, int n) { return __spirv_ocl_pown(x, n); }                          \
    __FERROCL_DEVICE T remquo(T x, T y, int *quotient) { return __spirv_ocl_remquo(x, y, quotient); } \
    __FERROCL_DEVICE T abs(T x) { return fabs(x); }                                                \
    __FERROCL_DEVICE void sincos##suffix(T x, T *sine, T *cosine) { *sine = sin(x), *cosine = cos(x); } \
    __FERROCL_DEVICE void sincospi##suffix(T x, T *sine, T *cosine) { *sine = sinpi(x), *cosine = cospi(x); } \
    __FERROCL_DEVICE T nan##suffix(const char *) { return __builtin_nan##suffix(""); }             \
    __FERROCL_DEVICE bool isnan(T x) { return x != x; }                                            \
    __FERROCL_DEVICE bool isinf(T x) { return fabs(x) == __builtin_inf##suffix(); }                \
    __FERROCL_DEVICE bool isfinite(T x) { return fabs(x) < __builtin_inf##suffix(); }              \
    __FERROCL_DEVICE bool isnormal(T x) { return isfinite(x) && fabs(x) >= smallest; }             \
    __FERROCL_DEVICE int __isnan##suffix(T x) { return isnan(x); }                                 \
    __FERROCL_DEVICE int __isinf##suffix(T x) { return isinf(x); }                                 \
    __FERROCL_DEVICE int __finite##suffix(T x) { return isfinite(x); }                             \
    __FERROCL_DEVICE bool signbit(T x) { return copysign((T)1, x) < 0; }
__FERROCL_OTHERS(double, , __DBL_MIN__)
__FERROCL_OTHERS(float, f, __FLT_MIN__)
__FERROCL_DEVICE float fmaf(float x, float y, float z) { return fma(x, y, z); }
__FERROCL_DEVICE void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
__FERROCL_DEVICE void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }
__FERROCL_DEVICE float remquof(float x, float y, int *quotient) { return remquo(x, y, quotient); }

// The tail of `erfc` magnifies the error in rounding its argument, so that error is put back.
__FERROCL_DEVICE double __ferrocl_normcdf(double x) {
    const double factor = -0.70710678118654757, rest_of_factor = 4.8336466567264565e-17;
    double t = x * factor, error = fma(x, factor, -t) + x * rest_of_factor, half = erfc(t) / 2;
    return t > 1 && half > 0 ? fma(half, -2 * t * error, half) : half;
}
__FERROCL_UNARY_AS(__FERROCL_SAME, normcdf, __ferrocl_normcdf(x))

// The x whose `erf` is `y`, given also `1 - |y|`, which is the more exact of the two in the tails.
__FERROCL_DEVICE double __ferrocl_erfinv(double y, double tail) {
    if (!(tail > 0)) return tail == 0 ? copysign(__builtin_inf(), y) : __builtin_nan("");
    const double half_root_pi = 0.88622692545275801;
    // A first guess, from how `erf` starts or from how its tail falls, and then Halley's method.
    double logarithm = -log(tail), x = tail > 0.25 ? fabs(y) * half_root_pi : sqrt(logarithm - log(2 * half_root_pi * sqrt(logarithm)));
    for (int i = 0; i < 4; i++) {
        double growth = exp(x * x / 2), step = (tail > 0.5 ? erf(x) - fabs(y) : tail - erfc(x)) * growth * growth * half_root_pi;
        x -= step / (1 + x * step);
    }
    return copysign(x, y);
}
__FERROCL_UNARY_AS(__FERROCL_SAME, erfinv, __ferrocl_erfinv(x, 1 - fabs((double)x)))
__FERROCL_UNARY_AS(__FERROCL_SAME, erfcinv, __ferrocl_erfinv(1.0 - x, fmin((double)x, 2.0 - x)))
__FERROCL_UNARY_AS(__FERROCL_SAME, normcdfinv, -1.4142135623730951 * erfcinv(2.0 * x))

#define __FERROCL_NORMS(T, suffix)                                                                 \
    __FERROCL_DEVICE T norm3d##suffix(T x, T y, T z) { return hypot(hypot(x, y), z); }             \
    __FERROCL_DEVICE T norm4d##suffix(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); } \
    __FERROCL_DEVICE T rnorm3d##suffix(T x, T y, T z) { return 1 / norm3d##suffix(x, y, z); }      \
    __FERROCL_DEVICE T rnorm4d##suffix(T x, T y, T z, T w) { return 1 / norm4d##suffix(x, y, z, w); }
__FERROCL_NORMS(double, )
__FERROCL_NORMS(float, f)

__FERROCL_DEVICE int abs(int x) { return x < 0 ? -x : x; }
__FERROCL_DEVICE long abs(long x) { return x < 0 ? -x : x; }
__FERROCL_DEVICE long long abs(long long x) { return x < 0 ? -x : x; }
__FERROCL_DEVICE long labs(long x) { return abs(x); }
__FERROCL_DEVICE long long llabs(long long x) { return abs(x); }

// The host has these too.
static __host__ __inline__ double rsqrt(double x) noexcept { return 1 / __builtin_sqrt(x); }
static __host__ __inline__ float rsqrtf(float x) noexcept { return 1 / __builtin_sqrtf(x); }
static __host__ __inline__ double normcdf(double x) { return __builtin_erfcl(x * -0.70710678118654752440L) / 2; }
static __host__ __inline__ float normcdff(float x) { return normcdf(x); }

#define __FERROCL_EXTREMES(Result, A, B)                                                           \
    __FERROCL_BOTH Result min(A a, B b) { return (Result)a < (Result)b ? a : b; }                  \
    __FERROCL_BOTH Result max(A a, B b) { return (Result)a < (Result)b ? b : a; }
#define __FERROCL_INTEGER_EXTREMES(T)                                                              \
    __FERROCL_EXTREMES(T, T, T) __FERROCL_EXTREMES(unsigned T, unsigned T, unsigned T)             \
    __FERROCL_EXTREMES(unsigned T, T, unsigned T) __FERROCL_EXTREMES(unsigned T, unsigned T, T)
__FERROCL_INTEGER_EXTREMES(int)
__FERROCL_INTEGER_EXTREMES(long)
__FERROCL_INTEGER_EXTREMES(long long)

#define __FERROCL_REAL_EXTREME(name, Result, A, B)                                                 \
    __FERROCL_DEVICE Result name(A a, B b) { return f##name((Result)a, (Result)b); }               \
    static __host__ __inline__ Result name(A a, B b) { return __builtin_f##name(a, b); }
#define __FERROCL_REAL_EXTREMES(...) __FERROCL_REAL_EXTREME(min, __VA_ARGS__) __FERROCL_REAL_EXTREME(max, __VA_ARGS__)
__FERROCL_REAL_EXTREMES(float, float, float)
__FERROCL_REAL_EXTREMES(double, double, double)
__FERROCL_REAL_EXTREMES(double, float, double)
__FERROCL_REAL_EXTREMES(double, double, float)

// Integer arguments count as `double`, as they do on the host.
template <bool holds> struct __ferrocl_double_if {};
template <> struct __ferrocl_double_if<true> { typedef double type; };
#define __FERROCL_PROMOTED_UNARY(name)                                                             \
    template <class T> __FERROCL_DEVICE typename __ferrocl_double_if<__is_integral(T)>::type name(T x) { return name((double)x); }
#define __FERROCL_PROMOTED_BINARY(name)                                                            \
    template <class A, class B>                                                                    \
    __FERROCL_DEVICE typename __ferrocl_double_if<__is_arithmetic(A) && __is_arithmetic(B)>::type name(A x, B y) { \
        return name((double)x, (double)y);                                                         \
    }
__FERROCL_STANDARD_UNARY(__FERROCL_PROMOTED_UNARY)
__FERROCL_STANDARD_BINARY(__FERROCL_PROMOTED_BINARY)

#define __FERROCL_IN_STD(name) using ::name; using ::name##f;
namespace std {
__FERROCL_STANDARD_UNARY(__FERROCL_IN_STD)
__FERROCL_STANDARD_BINARY(__FERROCL_IN_STD)
__FERROCL_IN_STD(ldexp) __FERROCL_IN_STD(frexp) __FERROCL_IN_STD(modf) __FERROCL_IN_STD(ilogb) __FERROCL_IN_STD(fma)
__FERROCL_IN_STD(nearbyint) __FERROCL_IN_STD(lrint) __FERROCL_IN_STD(lround) __FERROCL_IN_STD(llrint)
__FERROCL_IN_STD(llround) __FERROCL_IN_STD(scalbn) __FERROCL_IN_STD(remquo)
using ::abs; using ::isfinite; using ::isinf; using ::isnan; using ::isnormal; using ::signbit;
}
