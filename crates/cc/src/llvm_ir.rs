//! Prepares LLVM IR for the SPIR-V back end, which drops source positions and loop hints.
//!
//! Each becomes a call to a marker function, which is turned into SPIR-V's own form afterwards.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::{Result, source_error};

/// Takes a file, a line and a column.
pub(crate) const LINE_MARKER: &str = "__ferrocl_line";
/// Stands before the branch that repeats a loop under `#pragma unroll`.
pub(crate) const UNROLL_MARKER: &str = "__ferrocl_unroll";

#[derive(Default)]
pub(crate) struct Prepared {
    pub text: String,
    /// A line marker's first operand indexes this.
    pub files: Vec<File>,
    /// The symbols of the `__managed__` variables.
    pub managed: Vec<String>,
}

#[derive(PartialEq)]
pub(crate) struct File {
    /// As the command line or an `#include` gave it.
    pub name: String,
    pub path: PathBuf,
}

pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Refuses what cannot be done, since this is where its position is known.
pub(crate) fn prepare(llvm_ir: &str) -> Result<Prepared> {
    let metadata = Metadata::of(llvm_ir);
    let access = pattern(r"^  (?:%\S+ = )?(?:load|store|atomicrmw|cmpxchg|call|[su](?:div|rem)|\w+ nsw) ");
    let managed = pattern(r#"^@(\S+) = .*, section "ferrocl\.managed""#);
    let refusals = [
        (pattern(r#"\bcall [^@"]* asm "#), "inline PTX is"),
        (pattern(r"^%.* = type .*\[0 x "), "in device code, a struct that holds an array of no length is"),
        (
            pattern(r"^  .*\bcall .*@(?:malloc|free|_Zn[wa]m)\("),
            "`malloc`, `free` and `new` in device code are",
        ),
        (
            pattern(r"^  (?:%\S+ = )?call [^@]*%[\w.]+\("),
            "calls through function pointers, and virtual calls, are",
        ),
    ];

    let mut prepared = Prepared::default();
    // An intrinsic needs no declaration, and may not have two.
    for line in
        llvm_ir.lines().filter(|line| !(line.starts_with("declare ") && line.contains("@llvm.fmuladd.")))
    {
        let position =
            attached(line, "!dbg").filter(|_| access.is_match(line)).and_then(|id| metadata.position(id));
        if let Some((_, what)) = refusals.iter().find(|(pattern, _)| pattern.is_match(line)) {
            let place = position.map(|(file, line, _)| format!("{}:{line}: ", file.name)).unwrap_or_default();
            return source_error(format!("{place}{what} not supported"));
        }
        if let Some((file, number, column)) = position {
            let index = prepared.index_of(file);
            _ = writeln!(
                prepared.text,
                "  call spir_func void @{LINE_MARKER}(i32 {index}, i32 {number}, i32 {column})"
            );
        }
        if attached(line, "!llvm.loop").is_some_and(|id| metadata.asks_to_unroll(id)) {
            _ = writeln!(prepared.text, "  call spir_func void @{UNROLL_MARKER}()");
        }
        prepared.managed.extend(managed.captures(line).map(|found| found[1].to_owned()));
        // The back end would multiply and then add, where a GPU fuses the two.
        _ = writeln!(prepared.text, "{}", line.replace("@llvm.fmuladd.", "@llvm.fma."));
    }
    _ = writeln!(prepared.text, "declare spir_func void @{LINE_MARKER}(i32, i32, i32)");
    _ = writeln!(prepared.text, "declare spir_func void @{UNROLL_MARKER}()");
    Ok(prepared)
}

impl Prepared {
    fn index_of(&mut self, file: File) -> usize {
        self.files.iter().position(|known| *known == file).unwrap_or_else(|| {
            self.files.push(file);
            self.files.len() - 1
        })
    }
}

/// The node of some kind that an instruction names, such as `!7`.
fn attached<'t>(line: &'t str, kind: &str) -> Option<&'t str> {
    line.rsplit_once(kind).filter(|_| line.starts_with("  "))?.1.trim_start().split(',').next()
}

struct Metadata<'t> {
    nodes: HashMap<&'t str, &'t str>,
}

impl<'t> Metadata<'t> {
    fn of(llvm_ir: &'t str) -> Self {
        let nodes =
            llvm_ir.lines().filter(|line| line.starts_with('!')).filter_map(|line| line.split_once(" = "));
        Metadata { nodes: nodes.collect() }
    }

    /// A string comes without its quotation marks, and still escaped.
    fn field(&self, node: &str, name: &str) -> Option<&'t str> {
        let value = self.nodes.get(node)?.split_once(name)?.1.strip_prefix(": ")?;
        match value.strip_prefix('"') {
            Some(text) => text.split('"').next(),
            None => value.split([',', ')']).next(),
        }
    }

    fn position(&self, location: &str) -> Option<(File, &'t str, &'t str)> {
        let file = self.field(self.field(location, "scope")?, " file")?;
        let (name, directory) = (unescaped(self.field(file, "filename")?), self.field(file, " directory")?);
        let path = Path::new(&unescaped(directory)).join(&name);
        Some((
            File { name, path },
            self.field(location, "line")?,
            self.field(location, "column").unwrap_or("0"),
        ))
    }

    fn asks_to_unroll(&self, node: &str) -> bool {
        let members = self.nodes.get(node).into_iter().flat_map(|list| list.split(['{', ',', ' ', '}']));
        let mut hints = members.filter_map(|member| self.nodes.get(member));
        hints.any(|hint| hint.contains("llvm.loop.unroll.enable") || hint.contains("llvm.loop.unroll.full"))
    }
}

/// LLVM writes a backslash twice, and any other awkward byte as a backslash and two hexadecimal digits.
fn unescaped(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        let code = escaped.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(plain.bytes().chain([code.unwrap_or(b'\\')]));
        rest = escaped.get(if code.is_some() { 2 } else { 1 }..).unwrap_or_default();
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy_owned(bytes)
}
