use std::io::ErrorKind;

use ferrocl_opencl_c::{Options, preprocess};

const FILES: [(&str, &str); 4] = [
    ("my dir/once.h", "#pragma once\nonce\n#include \"sub/inner.h\""),
    ("my dir/sub/inner.h", "#include \"beside.h\"\n"),
    ("my dir/sub/beside.h", "beside __FILE__"),
    ("open.h", "#if 1\n"),
];

/// The output with single spaces, or else the build log.
fn expand(source: impl AsRef<[u8]>, options: &str) -> String {
    let includes = |path: &str| match FILES.iter().find(|file| file.0 == path) {
        Some((_, text)) => Ok(text.as_bytes().to_vec()),
        None => Err(ErrorKind::NotFound.into()),
    };
    let (text, log) = preprocess(source.as_ref(), &Options::parse(options).unwrap(), &includes);
    text.map_or_else(|| log.to_string(), |text| text.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn macros_expand_as_in_c() {
    for (source, expected) in [
        ("#define a a b\n#define b a\na b", "a a a b"),
        ("#define f(x) x f\nf(1)(2) f\n;", "1 f ( 2 ) f ;"),
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"),
        ("#define id(x) x\n#define p id(p)\nid(id(p))", "p"),
        ("#define open f(\n#define f(x) <x>\nopen 1)", "< 1 >"),
        (
            "#define c(a, b) a##b\n#define x 1\n#define xy 2\nc(x, y) c(x,) c(,x) c(,) c(<<, =) c(1, .5f)",
            "2 1 1 <<= 1.5f",
        ),
        ("#define c(a, b, d) [a ## b ## d]\nc(1,,3) c(,,) c(,2 3,4)", "[ 13 ] [ ] [ 2 34 ]"),
        (
            "#define s(x) #x\n#define t(x) s(x)\n#define n 4\ns( a  +\nb ) s(\"\\n\") t(-n) s()",
            r#""a + b" "\"\\n\"" "-4" """#,
        ),
        ("#define v(a, ...) a(__VA_ARGS__)\nv(f) v(f, 1, (2, 3))", "f ( ) f ( 1 , ( 2 , 3 ) )"),
        ("#define p(f, rest...) p(f, ## rest)\np(a) p(a, b)", "p ( a ) p ( a , b )"),
        ("#define f (x)\n#define z() 0\nf z() z", "( x ) 0 z"),
        ("#define f(x) x\nf(\n#if 0\n1\n#else\n2\n#endif\n)", "2"),
        ("#define a 1\n#undef a\n#undef M_PI\n#define INT_MAX 5\na M_PI INT_MAX CHAR_BIT", "a M_PI 5 8"),
        (
            "__LINE__\n/*\n*/__LINE__\n#line 70 \"x.c\"\n__LINE__ __FILE__ __COUNTER__ __COUNTER__",
            "1 3 70 \"x.c\" 0 1",
        ),
        ("__has_attribute(overloadable) __has_attribute(__packed__) __has_attribute(cleanup)", "1 1 0"),
        ("#if defined(__has_builtin) && __has_builtin(__builtin_odd)\n1\n#else\n2\n#endif", "2"),
        ("#define U(n) _Pragma(#n)\n#pragma mystery\nU(unroll 4) for", "#pragma unroll for"),
    ] {
        assert_eq!(expand(source, ""), expected, "{source}");
    }
}

#[test]
fn conditions_use_64_bits() {
    for condition in [
        "1 << 40 > 0 && 0x7fffffff + 1 > 0",
        "-1 > 0u && -1 < 0 && (1 ? -1 : 0u) > 0",
        "0 && 1 / 0 || 1 || 1 % 0",
        "defined cl_khr_fp64 && defined(NULL) && !defined other && other == 0 && int == 0",
        "'a' == 97 && ~0 == -1 && -7 / 2 == -3 && -8 >> 1u == -4",
        "__OPENCL_C_VERSION__ == CL_VERSION_1_2 && !defined __opencl_c_images",
    ] {
        assert_eq!(expand(format!("#if {condition}\nyes\n#else\nno\n#endif"), ""), "yes", "{condition}");
    }
    let skipped =
        "#if 0\ndon't \"\n#if (\n#else\n#endif\n/*\n#endif */\n#elif 1\nyes\n#elif 1/0\n#else\nno\n#endif";
    assert_eq!(expand(skipped, ""), "yes");
}

#[test]
fn includes_are_found_beside_their_includer_and_in_directories() {
    let source = "#include <once.h>\n#define NAME(x) #x\n#include NAME(once.h)\nend";
    assert_eq!(expand(source, "-I \"my dir\""), "once beside \"my dir/sub/beside.h\" end");
    assert!(expand(source, "").contains("cannot find the included file `once.h`"));
    assert!(expand("#include \"open.h\"\n#endif", "").contains("has no `#endif`"));
}

#[test]
fn options_define_macros() {
    assert_eq!(expand("A F(2) B", "-DA=1 -DA=3 -D F(x)=x*x -DB -UB"), "3 2 * 2 B");
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let saved = b"\xef\xbb\xbf#define A \\ \r\n 1 // caf\xe9 \\\r\n still comment\r\nA\xc2\xa0+\\\n= na\\\r\nme\r#if 1\rx\r#endif\0";
    assert_eq!(expand(saved, ""), "1 += name x");
}
