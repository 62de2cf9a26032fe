//! Modules: what a front end produces, and what a program binary holds.

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

use crate::{Function, SourceMap, Space};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FuncId(u32);
entity_impl!(FuncId, "f");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Global(u32);
entity_impl!(Global, "g");

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Module {
    pub functions: PrimaryMap<FuncId, Function>,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub kernels: Vec<Kernel>,
    pub sources: SourceMap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Linkage {
    /// Unseen by other modules.
    #[default]
    Internal,
    External,
    /// Several modules may define it, and any one definition serves.
    Weak,
}

/// A variable in global, constant or local memory. Each work-group has its own copy of a local one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GlobalData {
    pub name: String,
    pub space: Space,
    pub linkage: Linkage,
    /// False for an `extern` declaration.
    pub defined: bool,
    pub size: u64,
    pub align: u32,
    /// The size of the innermost array element, so that a report can give an index.
    pub element_size: u32,
    /// The leading bytes of the initial value; the rest are zero.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

impl GlobalData {
    pub fn zeroed(name: impl Into<String>, space: Space, size: u64, align: u32) -> Self {
        GlobalData {
            name: name.into(),
            space,
            linkage: Linkage::Internal,
            defined: true,
            size,
            align,
            element_size: 1,
            bytes: Vec::new(),
            relocations: Vec::new(),
        }
    }
}

/// A pointer inside a variable's initial value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    pub target: Global,
    pub addend: i64,
}

/// The sub-group sizes that a kernel may ask for, from the smallest.
pub const SUB_GROUP_SIZES: [u32; 3] = [8, 16, 32];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    /// Takes and returns nothing: it reads the arguments with `Argument` and `ArgumentAddress`,
    /// which no other function of a module may use. Nothing calls it.
    pub entry: FuncId,
    pub arguments: Vec<Argument>,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// Whether the local size must divide the global size.
    pub uniform_groups: bool,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub kind: ArgumentKind,
    pub info: ArgumentInfo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// A scalar, vector or struct, passed as its bytes.
    Value {
        size: u32,
        align: u32,
    },
    /// Into global, constant or local memory.
    Pointer {
        space: Space,
        element_size: u32,
    },
    Image {
        kind: ImageKind,
        access: AccessQualifier,
    },
    /// An `I32` of OpenCL C's `CLK_` sampler flags.
    Sampler,
}

impl ArgumentKind {
    /// The size of an argument that is passed as its bytes.
    pub fn value_size(self) -> Option<u32> {
        match self {
            ArgumentKind::Value { size, .. } => Some(size),
            ArgumentKind::Sampler => Some(4),
            ArgumentKind::Pointer { .. } | ArgumentKind::Image { .. } => None,
        }
    }
}

/// What `clGetKernelArgInfo` tells beyond the kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ArgumentInfo {
    pub type_name: String,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageKind {
    D1,
    D1Array,
    D1Buffer,
    D2,
    D2Array,
    D2Depth,
    D2ArrayDepth,
    D3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AccessQualifier {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}
