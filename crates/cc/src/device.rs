//! Turns device code, as LLVM IR, into an image.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ferrocl_ir::{self as ir, ArgumentKind, Location};
use ferrocl_spirv::{Binary, CUDA_SOURCE, CUDA_SOURCE_IN_LOCK_STEP};

use crate::clang::Clang;
use crate::mend::mend;
use crate::rewrite::{Hidden, Spirv};
use crate::{Image, Kernel, Parameter, Pointer, Result, Variable, demangled, llvm_ir, source_error};

pub(crate) fn image(clang: &Clang, llvm_ir: &str, scratch: &Path) -> Result<Image> {
    let (prepared, path) = (llvm_ir::prepare(&mend(llvm_ir))?, scratch.join("device.ll"));
    fs::write(&path, &prepared.text)?;
    let mut module = Spirv::parse(&clang.spirv(&path)?)?;
    let sources = module.restore_lines(&prepared.files);
    module.restore_loop_hints();
    module.name_source_language(if clang.flags.lock_step { CUDA_SOURCE_IN_LOCK_STEP } else { CUDA_SOURCE });
    module.make_portable();
    let outline = outline_of(&module)?;
    let moved = moved_variables(&outline);
    let hidden = module.pass_variables_as_parameters(&moved);
    let names = module.use_source_names();
    check_complete(&outline_of(&module)?)?;
    Ok(Image {
        spirv: module.bytes(),
        fast_math: clang.flags.fast_math,
        kernels: outline.kernels.iter().map(|k| kernel(k, &names[&k.name], &hidden[&k.name])).collect(),
        variables: moved
            .values()
            .map(|&id| variable(&outline.globals[id], &moved, &prepared.managed))
            .collect(),
        sources,
        sources_at: module.end_of_sources(),
        parts: Vec::new(),
    })
}

fn outline_of(module: &Spirv) -> Result<ir::Module> {
    let outline = Binary::parse(&module.bytes()).and_then(|binary| ferrocl_spirv::outline(&binary));
    outline.or_else(|error| source_error(error.to_string()))
}

/// The names of the variables that the runtime is to allocate: those that the host can name, and those
/// tied to any by pointers, which only the runtime can fill in.
fn moved_variables(outline: &ir::Module) -> BTreeMap<String, ir::Global> {
    let targets: Vec<_> =
        outline.globals.values().flat_map(|global| &global.relocations).map(|r| r.target).collect();
    let moved = outline.globals.iter().filter(|(id, global)| {
        let is_shared =
            global.linkage != ir::Linkage::Internal || !global.relocations.is_empty() || targets.contains(id);
        global.space != ir::Space::Local && global.defined && is_shared
    });
    moved.map(|(id, global)| (global.name.clone(), id)).collect()
}

fn variable(global: &ir::GlobalData, moved: &BTreeMap<String, ir::Global>, managed: &[String]) -> Variable {
    let pointers = global.relocations.iter().filter_map(|relocation| {
        let target = moved.values().position(|&id| id == relocation.target)?;
        Some(Pointer { offset: relocation.offset as usize, target, addend: relocation.addend as isize })
    });
    let (name, bytes) = (global.name.clone(), global.bytes.clone());
    Variable {
        is_managed: managed.contains(&name),
        name,
        size: global.size as usize,
        bytes,
        pointers: pointers.collect(),
    }
}

fn kernel(kernel: &ir::Kernel, name: &str, hidden: &[Hidden]) -> Kernel {
    let own = kernel.arguments.iter().map(|argument| match argument.kind {
        ArgumentKind::Value { size, align } => {
            Parameter::Value { size: size as usize, align: align as usize }
        }
        _ => Parameter::Pointer,
    });
    let added = hidden.iter().map(|hidden| match *hidden {
        Hidden::Variable(index) => Parameter::Variable(index),
        Hidden::DynamicShared => Parameter::DynamicShared,
    });
    Kernel { symbol: kernel.name.clone(), name: name.into(), parameters: own.chain(added).collect() }
}

/// Finds now what a driver would refuse only when the program runs.
fn check_complete(outline: &ir::Module) -> Result<()> {
    let Err(errors) = outline.check_complete() else { return Ok(()) };
    let describe = |error: &ir::LinkError| {
        let place =
            outline.sources.locate(error.span).map(|Location { file, line, .. }| format!("{file}:{line}: "));
        let words: Vec<String> = error.message.split('`').map(demangled).collect();
        let is_elsewhere = error.message.contains("never defined");
        let help = if is_elsewhere { "; if it is in another file, build both with `-rdc=true`" } else { "" };
        place.unwrap_or_default() + &words.join("`") + help
    };
    source_error(errors.iter().map(describe).collect::<Vec<String>>().join("\n"))
}
