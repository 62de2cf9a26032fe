// The device's intrinsic functions: bits, and faster arithmetic.
#pragma once

#define __FERROCL_IS(Result, name, parameters, ...) __FERROCL_DEVICE Result name parameters { return __VA_ARGS__; }
#define __FERROCL_BITS(To, name, From) __FERROCL_IS(To, name, (From x), __builtin_bit_cast(To, x))

__FERROCL_BITS(int, __float_as_int, float)
__FERROCL_BITS(unsigned, __float_as_uint, float)
__FERROCL_BITS(float, __int_as_float, int)
__FERROCL_BITS(float, __uint_as_float, unsigned)
__FERROCL_BITS(long long, __double_as_longlong, double)
__FERROCL_BITS(double, __longlong_as_double, long long)
__FERROCL_IS(int, __double2hiint, (double x), __double_as_longlong(x) >> 32)
__FERROCL_IS(int, __double2loint, (double x), __double_as_longlong(x))
__FERROCL_IS(double, __hiloint2double, (int high, int low), __longlong_as_double((unsigned long long)high << 32 | (unsigned)low))

#define __FERROCL_BIT_COUNTS(T, suffix)                                                               \
    __FERROCL_BUILT_IN(T, clz, T) __FERROCL_BUILT_IN(T, ctz, T) __FERROCL_BUILT_IN(T, popcount, T)    \
    __FERROCL_IS(int, __clz##suffix, (T x), __spirv_ocl_clz(x))                                       \
    __FERROCL_IS(int, __popc##suffix, (T x), __spirv_ocl_popcount(x))                                 \
    __FERROCL_IS(int, __ffs##suffix, (T x), x ? __spirv_ocl_ctz(x) + 1 : 0)                           \
    __FERROCL_DEVICE T __brev##suffix(T x) {                                                          \
        for (unsigned span = 1; span < 8 * sizeof x; span *= 2) {                                     \
            T low = ~(T)0 / (((T)1 << span) + 1);                                                     \
            x = (x & low) << span | (x >> span & low);                                                \
        }                                                                                             \
        return x;                                                                                     \
    }
__FERROCL_BIT_COUNTS(unsigned, )
__FERROCL_BIT_COUNTS(unsigned long, ll)

__FERROCL_BUILT_IN(long, s_mul_hi, long, long)
__FERROCL_BUILT_IN(unsigned long, u_mul_hi, unsigned long, unsigned long)
__FERROCL_IS(long long, __mul64hi, (long a, long b), __spirv_ocl_s_mul_hi(a, b))
__FERROCL_IS(unsigned long long, __umul64hi, (unsigned long a, unsigned long b), __spirv_ocl_u_mul_hi(a, b))
__FERROCL_IS(int, __mulhi, (int a, int b), (long)a * b >> 32)
__FERROCL_IS(unsigned, __umulhi, (unsigned a, unsigned b), (unsigned long)a * b >> 32)
__FERROCL_IS(int, __mul24, (unsigned a, unsigned b), (unsigned)((int)(a << 8) >> 8) * ((int)(b << 8) >> 8))
__FERROCL_IS(unsigned, __umul24, (unsigned a, unsigned b), (a & 0xffffff) * (b & 0xffffff))
__FERROCL_IS(unsigned, __sad, (int a, int b, unsigned sum), sum + max(a, b) - min(a, b))
__FERROCL_IS(unsigned, __usad, (unsigned a, unsigned b, unsigned sum), sum + max(a, b) - min(a, b))
__FERROCL_IS(int, __hadd, (int a, int b), ((long)a + b) >> 1)
__FERROCL_IS(int, __rhadd, (int a, int b), ((long)a + b + 1) >> 1)
__FERROCL_IS(unsigned, __uhadd, (unsigned a, unsigned b), ((long)a + b) >> 1)
__FERROCL_IS(unsigned, __urhadd, (unsigned a, unsigned b), ((long)a + b + 1) >> 1)
__FERROCL_IS(long long, llmin, (long long a, long long b), min(a, b))
__FERROCL_IS(long long, llmax, (long long a, long long b), max(a, b))
__FERROCL_IS(unsigned long long, ullmin, (unsigned long long a, unsigned long long b), min(a, b))
__FERROCL_IS(unsigned long long, ullmax, (unsigned long long a, unsigned long long b), max(a, b))
__FERROCL_IS(unsigned, umin, (unsigned a, unsigned b), min(a, b))
__FERROCL_IS(unsigned, umax, (unsigned a, unsigned b), max(a, b))
__FERROCL_IS(unsigned, __funnelshift_l, (unsigned low, unsigned high, unsigned count), ((unsigned long)high << 32 | low) << count % 32 >> 32)
__FERROCL_IS(unsigned, __funnelshift_r, (unsigned low, unsigned high, unsigned count), ((unsigned long)high << 32 | low) >> count % 32)
__FERROCL_IS(unsigned, __funnelshift_lc, (unsigned low, unsigned high, unsigned count), count < 32 ? __funnelshift_l(low, high, count) : low)
__FERROCL_IS(unsigned, __funnelshift_rc, (unsigned low, unsigned high, unsigned count), count < 32 ? __funnelshift_r(low, high, count) : high)

__FERROCL_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
    unsigned chosen = 0;
    for (int i = 0; i < 4; i++)
        chosen |= (((unsigned long)high << 32 | low) >> 8 * (choices >> 4 * i & 7) & 0xff) << 8 * i;
    return chosen;
}

#define __FERROCL_NATIVE(name) \
    __FERROCL_BUILT_IN(float, native_##name, float) __FERROCL_IS(float, __##name##f, (float x), __spirv_ocl_native_##name(x))
__FERROCL_NATIVE(cos) __FERROCL_NATIVE(exp) __FERROCL_NATIVE(exp10) __FERROCL_NATIVE(log)
__FERROCL_NATIVE(log10) __FERROCL_NATIVE(log2) __FERROCL_NATIVE(sin) __FERROCL_NATIVE(tan)
__FERROCL_BUILT_IN(float, native_powr, float, float)
__FERROCL_IS(float, __powf, (float x, float y), __spirv_ocl_native_powr(x, y))
__FERROCL_IS(float, __fdividef, (float x, float y), x / y)
__FERROCL_IS(float, fdividef, (float x, float y), x / y)
__FERROCL_IS(float, __saturatef, (float x), fmin(fmax(x, 0.0f), 1.0f))
__FERROCL_IS(float, __frsqrt_rn, (float x), 1 / sqrt((double)x))
__FERROCL_DEVICE void __sincosf(float x, float *sine, float *cosine) { *sine = __sinf(x), *cosine = __cosf(x); }

#define __FERROCL_DOT_PRODUCTS(T, Byte, Short)                                                        \
    __FERROCL_DEVICE T __dp4a(T a, T b, T sum) {                                                      \
        for (int bit = 0; bit < 32; bit += 8) sum += (Byte)(a >> bit) * (Byte)(b >> bit);             \
        return sum;                                                                                   \
    }                                                                                                 \
    __FERROCL_IS(T, __dp2a_lo, (T a, T b, T sum), sum + (Short)a * (Byte)b + (Short)(a >> 16) * (Byte)(b >> 8)) \
    __FERROCL_IS(T, __dp2a_hi, (T a, T b, T sum), __dp2a_lo(a, b >> 16, sum))
__FERROCL_DOT_PRODUCTS(int, signed char, short)
__FERROCL_DOT_PRODUCTS(unsigned, unsigned char, unsigned short)
__FERROCL_IS(int, __dp4a, (char4 a, char4 b, int sum), __dp4a(__builtin_bit_cast(int, a), __builtin_bit_cast(int, b), sum))
__FERROCL_IS(unsigned, __dp4a, (uchar4 a, uchar4 b, unsigned sum), sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)
