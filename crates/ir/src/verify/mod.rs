//! Checks the rules of the IR. Later stages rely on them without checking again, and program
//! binaries are not trusted, so nothing here may panic, whatever it is given.

mod body;
mod types;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use crate::analysis::{Cfg, DomTree};
use crate::{
    Argument, ArgumentKind, FuncId, Function, GlobalData, Kernel, Module, Op, Program, SUB_GROUP_SIZES,
    Signature, SourceMap, Space, Type, Value,
};

pub use types::types_agree;

/// The largest variable or slot: sums of sizes stay far from overflow.
const MAX_SIZE: u64 = 1 << 40;
const MAX_ALIGN: u32 = 1 << 28;
const MAX_ARGUMENT_SIZE: u32 = 1 << 24;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in `{place}`: {problem}")]
pub struct Error {
    /// The name of a function, variable, kernel or file.
    pub place: String,
    pub problem: String,
}

type Check = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)*));
        }
    };
}
use require;

fn within(place: &str, check: Check) -> Result<(), Error> {
    check.map_err(|problem| Error { place: place.into(), problem })
}

/// Checks the structure, types and dominance of one function, at any stage, but nothing that it
/// refers to outside itself.
pub fn function(func: &Function) -> Result<(), Error> {
    within(&func.name, body::check(func, |_| Ok(())))
}

pub fn module(module: &Module) -> Result<(), Error> {
    sources(&module.sources)?;
    for global in module.globals.values() {
        within(&global.name, variable(module, global))?;
    }
    let mut entries = FxHashMap::default();
    for kernel in &module.kernels {
        let is_own = entries.insert(kernel.entry, kernel).is_none();
        within(&kernel.name, entry_point(module, kernel, is_own))?;
    }
    for (id, func) in &module.functions {
        let arguments = entries.get(&id).map_or(&[][..], |kernel| &kernel.arguments);
        let check = body::check(func, |value| match func.values[value].op {
            Op::MakePtr | Op::Locate => Err("a module has no split pointers".into()),
            Op::Observe(_) => Err("only the checker's own copy of a module may call it".into()),
            Op::Call(callee) if entries.contains_key(&callee) => Err("calls a kernel's entry".into()),
            _ => references(func, value, &module.functions, arguments),
        });
        within(&func.name, check.and_then(|()| ids(module, func)))?;
    }
    Ok(())
}

pub fn program(program: &Program) -> Result<(), Error> {
    program.functions.iter().try_for_each(|(id, func)| within(&func.name, program_function(program, id)))
}

fn program_function(program: &Program, id: FuncId) -> Check {
    let func = &program.functions[id];
    require!(func.is_defined(), "is not defined");
    body::check(func, |value| {
        let inst = &func.values[value];
        let takes_address = matches!(
            inst.op,
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::RegionField(_) | Op::Observe(_)
        );
        for (index, &arg) in inst.args.iter().enumerate().filter(|&(_, &arg)| func.ty(arg) == Type::Ptr) {
            require!(takes_address && index == 0 && func.values[arg].op == Op::MakePtr, "uses a pointer");
        }
        require!(inst.ty != Type::Ptr || inst.op == Op::MakePtr, "makes a pointer that is not split");
        require!(!inst.op.is_collective() || id == program.entry(), "is collective, outside the entry");
        match inst.op {
            Op::Call(callee) if callee >= id => Err("calls a later function".into()),
            Op::MakePtr if func.as_constant(inst.args[0]) >= Some(program.regions.len() as u64) => {
                Err("names a region that does not exist".into())
            }
            _ => references(func, value, &program.functions, &program.arguments),
        }
    })?;
    let cfg = Cfg::new(func);
    let mut params = cfg.order().iter().flat_map(|&block| &func.blocks[block].params);
    require!(params.all(|&param| func.ty(param) != Type::Ptr), "has a pointer parameter");
    require!(!func.signature.results.contains(&Type::Ptr), "returns a pointer");
    require!(DomTree::new(&cfg).is_reducible(&cfg), "is not reducible");
    Ok(())
}

/// Checks an instruction against the callee or the kernel argument that it names.
fn references(
    func: &Function,
    value: Value,
    functions: &PrimaryMap<FuncId, Function>,
    arguments: &[Argument],
) -> Check {
    let inst = &func.values[value];
    let signature = |callee| functions.get(callee).map(|f| &f.signature).ok_or("calls no known function");
    let argument =
        |index: u32| arguments.get(index as usize).map(|a| a.kind).ok_or("names no kernel argument");
    match inst.op {
        Op::Call(callee) => {
            let types = inst.args.iter().map(|&arg| func.ty(arg));
            require!(types.eq(signature(callee)?.params.iter().copied()), "passes the wrong arguments");
        }
        Op::CallResult(index) => {
            if let Op::Call(callee) = func.values[inst.args[0]].op {
                require!(signature(callee)?.results.get(index as usize) == Some(&inst.ty), "is not returned");
            }
        }
        Op::Argument { index, offset } => {
            let size = argument(index)?.value_size().unwrap_or(0);
            require!(offset.saturating_add(inst.ty.bytes()) <= size, "lies outside the argument");
        }
        Op::ArgumentAddress(index) => _ = argument(index)?,
        Op::Lane(_)
        | Op::BoxStart(_)
        | Op::BoxEnd(_)
        | Op::AtMost(_)
        | Op::CellGet(_)
        | Op::CellSet(_)
        | Op::EnterGang => {
            return Err("belongs to the vectoriser".into());
        }
        _ => {}
    }
    Ok(())
}

/// Even code that cannot be reached names only what exists, so that a scan need not skip it.
fn ids(module: &Module, func: &Function) -> Check {
    for value in func.instructions() {
        let exists = match func.values[value].op {
            Op::Call(callee) => callee.index() < module.functions.len(),
            Op::GlobalAddress(global) => global.index() < module.globals.len(),
            _ => true,
        };
        require!(exists, "{value} names something that does not exist");
    }
    Ok(())
}

fn layout(size: u64, align: u32) -> Check {
    require!(size <= MAX_SIZE, "the size {size} is over the limit of {MAX_SIZE}");
    require!(align.is_power_of_two() && align <= MAX_ALIGN, "the alignment {align} is not supported");
    Ok(())
}

fn variable(module: &Module, global: &GlobalData) -> Check {
    layout(global.size, global.align)?;
    require!(matches!(global.space, Space::Global | Space::Constant | Space::Local), "has the wrong space");
    require!(global.bytes.len() as u64 <= global.size, "has an initial value larger than itself");
    for relocation in &global.relocations {
        require!(relocation.offset.saturating_add(8) <= global.size, "has a pointer outside itself");
        let target = module.globals.get(relocation.target).ok_or("points to no known variable")?;
        require!(target.space != Space::Local && global.space != Space::Local, "links local memory");
    }
    Ok(())
}

fn entry_point(module: &Module, kernel: &Kernel, is_own: bool) -> Check {
    let entry = module.functions.get(kernel.entry).ok_or("has no entry function")?;
    require!(is_own, "shares its entry function");
    require!(entry.is_defined() && entry.signature == Signature::default(), "has an invalid entry function");
    let has_known_size = kernel.required_sub_group_size.is_none_or(|size| SUB_GROUP_SIZES.contains(&size));
    require!(has_known_size, "has a bad sub-group size");
    require!(kernel.required_group_size.is_none_or(|size| !size.contains(&0)), "has an empty work-group");
    for Argument { name, kind, .. } in &kernel.arguments {
        match *kind {
            ArgumentKind::Value { size, align } => {
                layout(size.into(), align)?;
                require!(size.max(align) <= MAX_ARGUMENT_SIZE, "argument `{name}` is too large");
            }
            ArgumentKind::Pointer { space, .. } => {
                require!(!matches!(space, Space::Private | Space::Generic), "`{name}` has the wrong space");
            }
            ArgumentKind::Image { .. } | ArgumentKind::Sampler => {}
        }
    }
    Ok(())
}

fn sources(sources: &SourceMap) -> Result<(), Error> {
    let mut end = 1;
    for file in &sources.files {
        let is_in_order = u64::from(file.start) >= end;
        end = u64::from(file.start) + file.text.len() as u64 + 1;
        if !is_in_order || end > u64::from(u32::MAX) {
            return within(&file.name, Err("overlaps another file".into()));
        }
    }
    Ok(())
}
