//! The macros that every program starts with.

use crate::{EXTENSIONS, FEATURES, Options, Version};

/// Those that have an effect.
const ATTRIBUTES: [&str; 13] = [
    "aligned",
    "always_inline",
    "ext_vector_type",
    "intel_reqd_sub_group_size",
    "noinline",
    "opencl_unroll_hint",
    "overloadable",
    "packed",
    "reqd_work_group_size",
    "vec_type_hint",
    "vector_size",
    "weak",
    "work_group_size_hint",
];

/// What follows the name in the macro's `#define`.
pub(super) fn definition(name: &str, options: &Options) -> Option<&'static str> {
    if name.starts_with(|first: char| first.is_ascii_lowercase()) {
        return match name {
            "kernel_exec" => Some(KERNEL_EXEC),
            _ => EXTENSIONS.contains(&name).then_some(" 1"),
        };
    }
    if let Some(attribute) = name.strip_prefix("__ferrocl_has_") {
        return Some(if ATTRIBUTES.contains(&attribute.trim_matches('_')) { " 1" } else { " 0" });
    }
    if name.starts_with("__opencl_c_") {
        let exists = options.version >= Version::V2_0 || name == "__opencl_c_int64";
        return (exists && FEATURES.contains(&name)).then_some(" 1");
    }
    Some(match name {
        "__FERROCL__" | "__ENDIAN_LITTLE__" | "__IMAGE_SUPPORT__" | "__STDC__" => " 1",
        "FP_FAST_FMAF" | "FP_FAST_FMA" => " 1",
        "__FAST_RELAXED_MATH__" if options.fast_relaxed_math => " 1",
        "__OPENCL_C_VERSION__" => match options.version {
            Version::V1_0 => " 100",
            Version::V1_1 => " 110",
            Version::V1_2 => " 120",
            Version::V2_0 => " 200",
            Version::V3_0 => " 300",
            Version::V3_1 => " 310",
        },
        "__kernel_exec" => KERNEL_EXEC,
        // A program that asks has a portable way too.
        "__has_builtin" | "__has_feature" | "__has_extension" => "(name) 0",
        "__has_attribute" => "(name) __ferrocl_has_##name",
        "ATOMIC_VAR_INIT" => "(value) (value)",
        // The same source always gives the same program.
        "__DATE__" => " \"Jan  1 1970\"",
        "__TIME__" => " \"00:00:00\"",
        "__OPENCL_VERSION__" => " 310",
        "CL_VERSION_1_0" => " 100",
        "CL_VERSION_1_1" => " 110",
        "CL_VERSION_1_2" => " 120",
        "CL_VERSION_2_0" => " 200",
        "CL_VERSION_3_0" => " 300",
        "CL_VERSION_3_1" => " 310",
        "__STDC_VERSION__" => " 199901L",
        "NULL" => " ((void *)0)",

        "CHAR_BIT" => " 8",
        "CHAR_MAX" | "SCHAR_MAX" => " 127",
        "CHAR_MIN" | "SCHAR_MIN" => " (-128)",
        "UCHAR_MAX" => " 255",
        "SHRT_MAX" => " 32767",
        "SHRT_MIN" => " (-32768)",
        "USHRT_MAX" => " 65535",
        "INT_MAX" | "FP_ILOGBNAN" => " 2147483647",
        "INT_MIN" | "FP_ILOGB0" => " (-2147483647 - 1)",
        "UINT_MAX" => " 0xffffffff",
        "LONG_MAX" => " 0x7fffffffffffffffL",
        "LONG_MIN" => " (-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => " 0xffffffffffffffffUL",

        "INFINITY" | "HUGE_VALF" => " __builtin_inff()",
        "HUGE_VAL" => " __builtin_inf()",
        "NAN" => " as_float(0x7fffffff)",
        "FLT_RADIX" | "DBL_RADIX" | "HALF_RADIX" => " 2",
        "FLT_DIG" => " 6",
        "FLT_MANT_DIG" => " 24",
        "FLT_MAX_10_EXP" => " 38",
        "FLT_MAX_EXP" => " 128",
        "FLT_MIN_10_EXP" => " (-37)",
        "FLT_MIN_EXP" => " (-125)",
        "FLT_MAX" | "MAXFLOAT" => " 0x1.fffffep127f",
        "FLT_MIN" => " 0x1p-126f",
        "FLT_EPSILON" => " 0x1p-23f",
        "DBL_DIG" => " 15",
        "DBL_MANT_DIG" => " 53",
        "DBL_MAX_10_EXP" => " 308",
        "DBL_MAX_EXP" => " 1024",
        "DBL_MIN_10_EXP" => " (-307)",
        "DBL_MIN_EXP" => " (-1021)",
        "DBL_MAX" => " 0x1.fffffffffffffp1023L",
        "DBL_MIN" => " 0x1p-1022L",
        "DBL_EPSILON" => " 0x1p-52L",
        "HALF_DIG" => " 3",
        "HALF_MANT_DIG" => " 11",
        "HALF_MAX_10_EXP" => " 4",
        "HALF_MAX_EXP" => " 16",
        "HALF_MIN_10_EXP" => " (-4)",
        "HALF_MIN_EXP" => " (-13)",
        "HALF_MAX" => " 0x1.ffcp15h",
        "HALF_MIN" => " 0x1p-14h",
        "HALF_EPSILON" => " 0x1p-10h",

        "CLK_LOCAL_MEM_FENCE" => " 1",
        "CLK_GLOBAL_MEM_FENCE" => " 2",
        "CLK_IMAGE_MEM_FENCE" => " 4",
        "CLK_NORMALIZED_COORDS_FALSE" | "CLK_ADDRESS_NONE" | "ATOMIC_FLAG_INIT" => " 0",
        "CLK_NORMALIZED_COORDS_TRUE" => " 1",
        "CLK_ADDRESS_CLAMP_TO_EDGE" => " 2",
        "CLK_ADDRESS_CLAMP" => " 4",
        "CLK_ADDRESS_REPEAT" => " 6",
        "CLK_ADDRESS_MIRRORED_REPEAT" => " 8",
        "CLK_FILTER_NEAREST" => " 0x10",
        "CLK_FILTER_LINEAR" => " 0x20",

        "CLK_R" => " 0x10b0",
        "CLK_A" => " 0x10b1",
        "CLK_RG" => " 0x10b2",
        "CLK_RA" => " 0x10b3",
        "CLK_RGB" => " 0x10b4",
        "CLK_RGBA" => " 0x10b5",
        "CLK_BGRA" => " 0x10b6",
        "CLK_ARGB" => " 0x10b7",
        "CLK_INTENSITY" => " 0x10b8",
        "CLK_LUMINANCE" => " 0x10b9",
        "CLK_Rx" => " 0x10ba",
        "CLK_RGx" => " 0x10bb",
        "CLK_RGBx" => " 0x10bc",
        "CLK_DEPTH" => " 0x10bd",
        "CLK_DEPTH_STENCIL" => " 0x10be",
        "CLK_sRGB" => " 0x10bf",
        "CLK_sRGBx" => " 0x10c0",
        "CLK_sRGBA" => " 0x10c1",
        "CLK_sBGRA" => " 0x10c2",
        "CLK_ABGR" => " 0x10c3",
        "CLK_SNORM_INT8" => " 0x10d0",
        "CLK_SNORM_INT16" => " 0x10d1",
        "CLK_UNORM_INT8" => " 0x10d2",
        "CLK_UNORM_INT16" => " 0x10d3",
        "CLK_UNORM_SHORT_565" => " 0x10d4",
        "CLK_UNORM_SHORT_555" => " 0x10d5",
        "CLK_UNORM_INT_101010" => " 0x10d6",
        "CLK_SIGNED_INT8" => " 0x10d7",
        "CLK_SIGNED_INT16" => " 0x10d8",
        "CLK_SIGNED_INT32" => " 0x10d9",
        "CLK_UNSIGNED_INT8" => " 0x10da",
        "CLK_UNSIGNED_INT16" => " 0x10db",
        "CLK_UNSIGNED_INT32" => " 0x10dc",
        "CLK_HALF_FLOAT" => " 0x10dd",
        "CLK_FLOAT" => " 0x10de",
        "CLK_UNORM_INT24" => " 0x10df",
        "CLK_UNORM_INT_101010_2" => " 0x10e0",
        _ => return mathematical_constant(name),
    })
}

const KERNEL_EXEC: &str =
    "(size, type) __kernel __attribute__((work_group_size_hint(size, 1, 1), vec_type_hint(type)))";

/// `M_PI` is a `double`, `M_PI_F` a `float` and `M_PI_H` a `half`.
fn mathematical_constant(name: &str) -> Option<&'static str> {
    macro_rules! typed {
        ($digits:literal) => {
            [concat!(" ", $digits), concat!(" ", $digits, "f"), concat!(" ", $digits, "h")]
        };
    }
    let (stem, precision) = match name.strip_prefix("M_")? {
        name if let Some(stem) = name.strip_suffix("_F") => (stem, 1),
        name if let Some(stem) = name.strip_suffix("_H") => (stem, 2),
        name => (name, 0),
    };
    let spellings = match stem {
        "E" => typed!("2.718281828459045"),
        "LOG2E" => typed!("1.4426950408889634"),
        "LOG10E" => typed!("0.4342944819032518"),
        "LN2" => typed!("0.6931471805599453"),
        "LN10" => typed!("2.302585092994046"),
        "PI" => typed!("3.141592653589793"),
        "PI_2" => typed!("1.5707963267948966"),
        "PI_4" => typed!("0.7853981633974483"),
        "1_PI" => typed!("0.3183098861837907"),
        "2_PI" => typed!("0.6366197723675814"),
        "2_SQRTPI" => typed!("1.1283791670955126"),
        "SQRT2" => typed!("1.4142135623730951"),
        "SQRT1_2" => typed!("0.7071067811865476"),
        _ => return None,
    };
    Some(spellings[precision])
}
