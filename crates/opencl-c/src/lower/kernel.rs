//! What makes a function a kernel: its attributes, its arguments and its entry function.

use ferrocl_ir::{
    AccessQualifier, Argument, ArgumentInfo, ArgumentKind, FuncId, Function, Inlining, Kernel, Op, Operands,
    SUB_GROUP_SIZES, Signature, Space, Terminator, Type,
};

use super::Lowerer;
use super::code::Code;
use super::function::{Parameter, Prototype};
use super::place::Place;
use crate::diagnostic::{Result, bail};
use crate::syntax::{self, Attribute, Derivation, Subject, TypeSpecifier};
use crate::types::{Qualified, Ty};
use crate::{Diagnostic, Range, limits};

#[derive(Clone, Default)]
pub(super) struct KernelAttributes {
    group_size: Option<[u32; 3]>,
    sub_group_size: Option<u32>,
    /// As `CL_KERNEL_ATTRIBUTES` gives them.
    spellings: Vec<String>,
}

impl<'a> Lowerer<'a> {
    pub(super) fn declare_kernel(&mut self, id: FuncId, lists: [&[Attribute]; 2]) -> Result<()> {
        let mut found = self.kernel_attributes.remove(&id).unwrap_or_default();
        for attribute in lists.into_iter().flatten() {
            let name = self.attribute_name(attribute);
            let arguments = match (name, &attribute.arguments[..]) {
                ("reqd_work_group_size" | "work_group_size_hint", _) => {
                    let size @ [x, y, z] = self.positive_arguments(attribute)?;
                    found.group_size = (name == "reqd_work_group_size").then_some(size).or(found.group_size);
                    format!("{x},{y},{z}")
                }
                ("intel_reqd_sub_group_size", _) => match self.positive_arguments(attribute)? {
                    [size] if SUB_GROUP_SIZES.contains(&size) => {
                        found.sub_group_size.insert(size).to_string()
                    }
                    _ => bail!(attribute.name.range, "the size of a sub-group can be 8, 16 or 32"),
                },
                ("vec_type_hint", [Subject::Type(ty)]) => {
                    self.type_name(ty).map(|ty| self.types.name(ty.ty))?
                }
                _ => continue,
            };
            found.spellings.retain(|earlier| !earlier.starts_with(name));
            found.spellings.push(format!("{name}({arguments})"));
        }
        self.kernel_attributes.insert(id, found);
        Ok(())
    }

    /// `is_only_read` has an entry for each struct among the parameters.
    pub(super) fn define_kernel(&mut self, prototype: &Prototype, is_only_read: &[bool]) -> Result<()> {
        let (name, range) = (self.text(prototype.name.symbol), prototype.name.range);
        if prototype.result != Ty::Void {
            bail!(range, "a kernel must return `void`");
        }
        let body = &mut self.module.functions[prototype.id];
        if body.name != name {
            bail!(range, "a kernel cannot be overloadable");
        }
        body.inlining = Inlining::Always;
        let arguments =
            prototype.parameters.iter().map(|parameter| self.argument(parameter)).collect::<Result<_>>()?;

        let entry = Function::declare(format!("{name}.entry"), Signature::default());
        self.code = Code::define(Function { span: self.span(range), ..entry });
        let mut is_only_read = is_only_read.iter();
        let mut values = Vec::new();
        for (index, parameter) in (0..).zip(&prototype.parameters) {
            let needs_copy = parameter.ty.ty.is_aggregate() && is_only_read.next() != Some(&true);
            values.extend(self.read_argument(index, parameter, needs_copy)?);
        }
        self.at(range);
        self.code.builder().call(prototype.id, &values, &[]);
        self.code.builder().terminate(Terminator::Return(Operands::new()));

        let entry = self.take_code();
        let attributes = &self.kernel_attributes[&prototype.id];
        self.module.kernels.push(Kernel {
            name: name.to_owned(),
            entry: self.module.functions.push(entry),
            arguments,
            required_group_size: attributes.group_size,
            required_sub_group_size: attributes.sub_group_size,
            uniform_groups: self.options.uniform_groups || !self.has_generic_space(),
            attributes: attributes.spellings.join(" "),
        });
        Ok(())
    }

    fn read_argument(&mut self, index: u32, parameter: &Parameter, needs_copy: bool) -> Result<Operands> {
        let (ty, range) = (parameter.ty.ty, parameter_range(parameter.syntax));
        self.at(range);
        if ty.ir() != Type::Ptr {
            let offsets = (0..u32::from(ty.width())).map(|lane| lane * ty.ir().bytes());
            return Ok(offsets
                .map(|offset| self.code.push(Op::Argument { index, offset }, ty.ir(), &[]))
                .collect());
        }
        let mut address = self.code.push(Op::ArgumentAddress(index), Type::Ptr, &[]);
        if needs_copy {
            let copy = self.new_private(self.parameter_name(parameter), ty.into(), range)?;
            self.copy(copy, Some(Place::new(Qualified::from(ty).in_space(Space::Constant), address, range)));
            address = copy.address;
        }
        Ok(Operands::from([address]))
    }

    fn parameter_name(&self, parameter: &Parameter) -> &'a str {
        parameter.syntax.declarator.name.map_or("", |name| self.text(name.symbol))
    }

    fn argument(&self, parameter: &Parameter) -> Result<Argument> {
        let (ty, range) = (parameter.ty.ty, parameter_range(parameter.syntax));
        let mut info = ArgumentInfo { type_name: self.written_type(parameter), ..ArgumentInfo::default() };
        let kind = match ty {
            _ if let Some(pointee) = self.types.pointee(ty) => {
                if matches!(pointee.space(), Space::Private | Space::Generic) {
                    let error = Diagnostic::error(
                        range,
                        "a kernel's pointer must be to `global`, `constant` or `local` memory",
                    );
                    return Err(error.with_help("put `global` before the type"));
                }
                (info.is_const, info.is_volatile) = (pointee.is_read_only(), pointee.qualifiers.is_volatile);
                info.is_restrict = parameter.ty.qualifiers.is_restrict;
                ArgumentKind::Pointer {
                    space: pointee.space(),
                    element_size: self.types.element_size(pointee.ty),
                }
            }
            Ty::Image(kind, access) => {
                ArgumentKind::Image { kind, access: access.unwrap_or(AccessQualifier::ReadOnly) }
            }
            Ty::Sampler => ArgumentKind::Sampler,
            Ty::BOOL | Ty::Event => bail!(range, "a kernel cannot take `{}`", self.types.name(ty)),
            _ => match self.types.layout(ty, range)? {
                layout if layout.size <= limits::ARGUMENT_BYTES => {
                    ArgumentKind::Value { size: layout.size as u32, align: layout.align }
                }
                _ => {
                    return Err(Diagnostic::limit(
                        range,
                        "bytes in a kernel's argument",
                        limits::ARGUMENT_BYTES,
                    ));
                }
            },
        };
        Ok(Argument { name: self.parameter_name(parameter).to_owned(), kind, info })
    }

    /// The type as `CL_KERNEL_ARG_TYPE_NAME` gives it: typedefs by their names, and no qualifiers.
    fn written_type(&self, parameter: &Parameter) -> String {
        let derivations = &parameter.syntax.declarator.derivations;
        let base = match parameter.syntax.specifiers.base {
            TypeSpecifier::Named(name) => self.text(name.symbol).to_owned(),
            TypeSpecifier::Enum { tag: Some(tag), .. } => format!("enum {}", self.text(tag.symbol)),
            _ => {
                let inside = |ty| {
                    self.types
                        .pointee(ty)
                        .map(|pointee| pointee.ty)
                        .or(self.types.array(ty).map(|array| array.element))
                };
                self.types.name(derivations.iter().fold(parameter.ty.ty, |ty, _| inside(ty).unwrap_or(ty)))
            }
        };
        let stars = derivations
            .iter()
            .rev()
            .enumerate()
            .filter(|(index, step)| *index == 0 || matches!(step, Derivation::Pointer(_)));
        base + &"*".repeat(stars.count())
    }
}

fn parameter_range(parameter: &syntax::Parameter) -> Range {
    parameter
        .declarator
        .name
        .map_or(parameter.specifiers.range, |name| parameter.specifiers.range.to(name.range))
}
