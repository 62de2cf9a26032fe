//! Mends what clang writes that OpenCL drivers may refuse, and asks for CUDA's warp size.

use std::collections::HashMap;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, ExecutionMode, FunctionControl, Op, OpenclStd100Op, StorageClass, Word};

use super::{Spirv, body, body_mut, ids, reach};

const WARP_SIZE: u32 = 32;
const RELAXED_PRINTF: &str = "SPV_EXT_relaxed_printf_string_address_space";

impl Spirv {
    pub fn make_portable(&mut self) {
        self.spell_out_zeros();
        self.mend_constant_offsets();
        self.make_formats_constant();
        self.require_warps();
        // Unoptimised code forbids inlining everywhere.
        for definition in self.module.functions.iter_mut().filter_map(|function| function.def.as_mut()) {
            definition.operands[0] = Operand::FunctionControl(FunctionControl::NONE);
        }
    }

    /// A member's index must be an `OpConstant`.
    fn spell_out_zeros(&mut self) {
        let globals = self.globals();
        for constant in
            self.module.types_global_values.iter_mut().filter(|i| i.class.opcode == Op::ConstantNull)
        {
            let ty = constant.result_type.map(|id| &globals[&id]);
            if ty.is_some_and(|ty| {
                ty.class.opcode == Op::TypeInt && ty.operands[0] == Operand::LiteralBit32(32)
            }) {
                *constant = Instruction::new(
                    Op::Constant,
                    constant.result_type,
                    constant.result_id,
                    vec![0u32.into()],
                );
            }
        }
    }

    /// For `&array[1]` in an initial value, the back end gives the offset in bytes as an index into the array.
    fn mend_constant_offsets(&mut self) {
        let operation = Operand::LiteralSpecConstantOpInteger;
        for mut declaration in std::mem::take(&mut self.module.types_global_values) {
            if let [chain, variable, _, bytes] = &declaration.operands[..]
                && *chain == operation(Op::InBoundsPtrAccessChain)
            {
                let byte = self.byte_type();
                let pointer = Some(self.pointer_type(StorageClass::CrossWorkgroup, byte));
                let start =
                    self.declare(Op::SpecConstantOp, pointer, vec![operation(Op::Bitcast), variable.clone()]);
                declaration.operands = vec![chain.clone(), Operand::IdRef(start), bytes.clone()];
                declaration.result_type = pointer;
            }
            self.module.types_global_values.push(declaration);
        }
    }

    /// Gives each literal format of `printf` a copy in constant memory, where OpenCL wants it.
    fn make_formats_constant(&mut self) {
        let mut definitions = self.globals();
        let locals = self.module.functions.iter().flat_map(body);
        definitions.extend(locals.filter_map(|i| Some((i.result_id?, i.clone()))));
        let mut functions = std::mem::take(&mut self.module.functions);
        let mut all_are_literal = true;
        let printf = Operand::LiteralExtInstInteger(OpenclStd100Op::printf as u32);
        for call in functions.iter_mut().flat_map(body_mut).filter(|i| i.operands.get(1) == Some(&printf)) {
            match self.constant_copy(call.operands[2].unwrap_id_ref(), &definitions) {
                Some(copy) => call.operands[2] = Operand::IdRef(copy),
                None => all_are_literal = false,
            }
        }
        self.module.functions = functions;
        self.module
            .extensions
            .retain(|extension| !all_are_literal || extension.operands[0] != RELAXED_PRINTF.into());
    }

    fn constant_copy(&mut self, pointer: Word, definitions: &HashMap<Word, Instruction>) -> Option<Word> {
        let mut source = definitions.get(&pointer)?;
        while matches!(source.class.opcode, Op::Bitcast | Op::PtrCastToGeneric) {
            source = definitions.get(&ids(source).next()?)?;
        }
        let text = ids(source).next().filter(|_| source.class.opcode == Op::Variable)?;
        let class = StorageClass::UniformConstant;
        let (array, byte) = (definitions[&text].result_type?, self.byte_type());
        let [array_pointer, byte_pointer] = [array, byte].map(|pointee| self.pointer_type(class, pointee));
        let copy = self.declare(
            Op::Variable,
            Some(array_pointer),
            vec![Operand::StorageClass(class), Operand::IdRef(text)],
        );
        self.module.entry_points.iter_mut().for_each(|entry| entry.operands.push(Operand::IdRef(copy)));
        let cast = vec![Operand::LiteralSpecConstantOpInteger(Op::Bitcast), Operand::IdRef(copy)];
        Some(self.declare(Op::SpecConstantOp, Some(byte_pointer), cast))
    }

    /// Only of the kernels that can tell, since not every device has sub-groups of this size.
    fn require_warps(&mut self) {
        let names = self.names();
        let is_warp_wide = |instruction: &Instruction| {
            instruction.class.opname.starts_with("Group")
                || ids(instruction)
                    .any(|id| names.get(&id).is_some_and(|name| name.contains("BuiltInSubgroup")))
        };
        let functions = &self.module.functions;
        let direct: Vec<bool> = functions.iter().map(|function| body(function).any(is_warp_wide)).collect();
        let users =
            functions.iter().zip(reach(functions)).filter(|(_, reached)| reached.iter().any(|&f| direct[f]));
        let mut kernels: Vec<Word> = users.filter_map(|(function, _)| function.def_id()).collect();
        kernels.retain(|&id| self.module.entry_points.iter().any(|entry| ids(entry).next() == Some(id)));
        if !kernels.is_empty() {
            let capability = vec![Operand::Capability(Capability::SubgroupDispatch)];
            self.module.capabilities.push(Instruction::new(Op::Capability, None, None, capability));
        }
        for kernel in kernels {
            let mode = vec![
                Operand::IdRef(kernel),
                Operand::ExecutionMode(ExecutionMode::SubgroupSize),
                WARP_SIZE.into(),
            ];
            self.module.execution_modes.push(Instruction::new(Op::ExecutionMode, None, None, mode));
        }
    }
}
