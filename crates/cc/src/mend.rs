//! Rewrites the LLVM IR that the SPIR-V back end would refuse, or that a GPU runs differently.

use std::collections::HashMap;
use std::fmt::Write;

use regex::Captures;

use crate::llvm_ir::pattern;

pub(crate) fn mend(llvm_ir: &str) -> String {
    clamp_shifts(&store_addresses(&mend_initial_values(llvm_ir)))
}

/// The back end can take neither `undef` padding in an initial value, nor an offset outside a cast.
fn mend_initial_values(llvm_ir: &str) -> String {
    let piece = pattern(
        r#""[^"]*"|( undef\b)|getelementptr [a-z ]*\(i8, ptr addrspace\(4\) addrspacecast \(ptr addrspace\(1\) (\S+) to ptr addrspace\(4\)\), (i64 -?\d+)\)"#,
    );
    let mended = |found: &Captures| match (found.get(1), found.get(2)) {
        (Some(_), _) => " zeroinitializer".into(),
        (_, Some(_)) => format!(
            "addrspacecast (ptr addrspace(1) getelementptr (i8, ptr addrspace(1) {}, {}) to ptr addrspace(4))",
            &found[2], &found[3]
        ),
        _ => found[0].to_owned(),
    };
    // Shared memory is `undef` as a whole.
    let line = |line| match str::starts_with(line, '@') && !line.contains("addrspace(3) global") {
        true => piece.replace_all(line, mended),
        false => line.into(),
    };
    llvm_ir.split_inclusive('\n').map(line).collect()
}

/// Clang copies `int *halves[] = {left, right}` from a constant, but the address of shared memory is not
/// one in OpenCL. Each member is stored by itself instead.
fn store_addresses(llvm_ir: &str) -> String {
    let constant = pattern(r"^(@(?:__const\.|constinit)\S*) = .*? constant (.*addrspace\(3\).*), align \d+$");
    let copy = pattern(
        r"^  call void @llvm\.memcpy\S+\((ptr addrspace\(\d\)) align \d+ (\S+), [^@]*(@[^\s,]+),.*\)(.*)",
    );
    let (mut values, mut text) = (HashMap::new(), String::new());
    for (number, line) in llvm_ir.lines().enumerate() {
        if let Some((_, [name, value])) = constant.captures(line).map(|found| found.extract()) {
            values.insert(name, value);
        } else if let Some((_, [pointer, to, from, position])) =
            copy.captures(line).map(|found| found.extract())
            && let Some(value) = values.get(from)
        {
            let ty = members(value).map_or("", |(ty, _)| ty);
            for (index, (path, scalar)) in scalars(value, "i32 0").into_iter().enumerate() {
                let place = format!("%member.{number}.{index}");
                _ = writeln!(text, "  {place} = getelementptr {ty}, {pointer} {to}, {path}");
                _ = writeln!(text, "  store {scalar}, {pointer} {place}{position}");
            }
        } else {
            _ = writeln!(text, "{line}");
        }
    }
    text
}

/// The parts of a typed constant that are not lists, each with the indices that lead to it.
fn scalars<'t>(value: &'t str, path: &str) -> Vec<(String, &'t str)> {
    let Some((_, members)) = members(value) else { return vec![(path.into(), value)] };
    (0..).zip(members).flat_map(|(index, member)| scalars(member, &format!("{path}, i32 {index}"))).collect()
}

/// Splits a struct or an array, such as `[2 x i8] [i8 1, i8 2]`, into its type and its members.
fn members(value: &str) -> Option<(&str, Vec<&str>)> {
    let (inner, opening) = [("}>", "<{"), ("}", "{"), ("]", "[")]
        .into_iter()
        .find_map(|(closing, opening)| Some((value.strip_suffix(closing)?, opening)))?;
    let (mut members, mut end, mut depth, mut is_quoted) = (Vec::new(), inner.len(), 0, false);
    for (at, byte) in inner.bytes().enumerate().rev() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b')' | b']' | b'}' => depth += 1,
            b'(' | b'[' | b'{' if depth > 0 => depth -= 1,
            b',' | b'[' | b'{' if depth == 0 => {
                members.push(inner[at + 1..end].trim());
                end = at;
                if byte != b',' {
                    break;
                }
            }
            _ => {}
        }
    }
    members.reverse();
    Some((inner.get(..=end)?.strip_suffix(opening)?, members))
}

/// A GPU shifts every bit out where OpenCL wraps the count, and masks such as `(1u << n) - 1` rely on it.
fn clamp_shifts(llvm_ir: &str) -> String {
    let shift = pattern(r"(?m)^  %([\w.]+) = (shl|lshr|ashr) i(32|64) (\S+), (%[\w.]+|\d+)(.*)$");
    let clamped = |found: &Captures| {
        let (_, [name, op, bits, value, count, position]) = found.extract();
        let fits = format!("  %fits.{name} = icmp ult i{bits} {count}, {bits}\n");
        if count.parse::<u64>().is_ok_and(|count| bits.parse().is_ok_and(|bits: u64| count < bits)) {
            found[0].to_owned()
        } else if op == "ashr" {
            format!(
                "{fits}  %count.{name} = select i1 %fits.{name}, i{bits} {count}, i{bits} {last}\n  \
                 %{name} = ashr i{bits} {value}, %count.{name}{position}",
                last = if bits == "32" { 31 } else { 63 }
            )
        } else {
            format!(
                "{fits}  %shifted.{name} = {op} i{bits} {value}, {count}\n  \
                 %{name} = select i1 %fits.{name}, i{bits} %shifted.{name}, i{bits} 0{position}"
            )
        }
    };
    shift.replace_all(llvm_ir, clamped).into_owned()
}
