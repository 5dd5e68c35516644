//! Reads from a module, in one pass, all that bears on whether a device can take it.

use isomer_job::words::{instructions, string};
use isomer_job::{PipelineStage, Stage};
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};

/// SPIR-V's own limit on the id bound.
const MOST_IDS: usize = 0x40_0000;

/// What one stage's module uses.
#[derive(Default)]
pub(super) struct Usage {
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
    /// Features and properties that instructions need, beyond what capabilities say.
    pub features: Vec<String>,
    pub workgroup_size: Option<[u32; 3]>,
    /// A lower bound: drivers may pad.
    pub workgroup_bytes: u64,
}

/// What is known of an id. Each field matters for some sorts of id only, and is zero for the rest.
#[derive(Clone, Copy, Default)]
struct Facts {
    /// Of a type. For a pointer type, that of what it points to.
    bytes: u32,
    /// Of a scalar or vector type, or a pointer type to one.
    bits: u8,
    is_float: bool,
    /// Of a pointer type, or a pointer.
    class: Option<StorageClass>,
    /// Of a constant.
    value: u32,
    is_specialized: bool,
}

struct Scanner<'a> {
    stage: &'a PipelineStage,
    facts: Vec<Facts>,
    entry_point: u32,
    size_ids: Option<[u32; 3]>,
    built_in_size: Option<u32>,
    usage: Usage,
}

/// Any words may be given: what is malformed is the validator's business, and is passed over.
pub(super) fn scan(module: &[u32], stage: &PipelineStage) -> Usage {
    let bound = module.get(3).map_or(0, |&bound| bound as usize);
    let mut scanner = Scanner {
        stage,
        facts: vec![Facts::default(); bound.min(MOST_IDS)],
        entry_point: 0,
        size_ids: None,
        built_in_size: None,
        usage: Usage::default(),
    };
    for instruction in instructions(module) {
        if let Some(op) = instruction.op {
            scanner.visit(op, instruction.operands());
        }
    }
    if let Some(ids) = scanner.size_ids {
        scanner.usage.workgroup_size = Some(ids.map(|id| scanner.get(id).value));
    }
    scanner.usage
}

impl Scanner<'_> {
    fn get(&self, id: u32) -> Facts {
        self.facts.get(id as usize).copied().unwrap_or_default()
    }

    fn set(&mut self, id: u32, facts: Facts) {
        if let Some(slot) = self.facts.get_mut(id as usize) {
            *slot = facts;
        }
    }

    fn need(&mut self, feature: &str) {
        if !self.usage.features.iter().any(|known| known == feature) {
            self.usage.features.push(feature.to_owned());
        }
    }

    fn visit(&mut self, op: Op, operands: &[u32]) {
        match (op, operands) {
            (Op::Capability, &[capability]) => self.usage.capabilities.push(capability),
            (Op::Extension, name) => self.usage.extensions.push(string(name).0),
            (Op::EntryPoint, &[model, id, ref name @ ..]) => {
                let stage = self.stage;
                if model == stage.stage as u32 && string(name).0 == stage.entry_point {
                    self.entry_point = id;
                }
            }
            (Op::ExecutionMode | Op::ExecutionModeId, &[id, mode, ref values @ ..]) => {
                if let Some(mode) = ExecutionMode::from_u32(mode) {
                    self.execution_mode(mode, values, id == self.entry_point);
                }
            }
            (Op::Decorate, &[id, decoration, value]) => self.decoration(id, decoration, value),
            (Op::Constant | Op::SpecConstant, &[_, id, value, ..]) => {
                let facts = self.get(id);
                if !facts.is_specialized {
                    self.set(id, Facts { value, ..facts });
                }
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, &[_, id, x, y, z]) => {
                if self.built_in_size == Some(id) {
                    self.size_ids = Some([x, y, z]);
                }
            }
            (Op::Variable, &[pointer, id, class, ref initializer @ ..]) => {
                self.set(id, self.get(pointer));
                if class == StorageClass::Workgroup as u32 {
                    self.usage.workgroup_bytes += u64::from(self.get(pointer).bytes);
                    if !initializer.is_empty() {
                        self.need("shaderZeroInitializeWorkgroupMemory");
                    }
                }
            }
            (
                Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::PtrAccessChain
                | Op::ImageTexelPointer
                | Op::FunctionParameter
                | Op::CopyObject,
                &[pointer, id, ..],
            ) => self.set(id, self.get(pointer)),
            (Op::Store | Op::CopyMemory, &[pointer, ..]) => {
                if memory_kind(self.get(pointer).class) == Some("Buffer") {
                    self.writes_memory();
                }
            }
            (Op::ImageWrite, _) => self.writes_memory(),
            (Op::AtomicStore, &[pointer, ..]) => self.atomic(op, pointer),
            (_, &[_, _, pointer, ..]) if is_atomic(op) => self.atomic(op, pointer),
            (_, &[result_type, ..]) if is_subgroup_operation(op) => {
                let Facts { bits, is_float, .. } = self.get(result_type);
                if matches!((bits, is_float), (8 | 16, _) | (64, false)) {
                    self.need("shaderSubgroupExtendedTypes");
                }
            }
            _ => self.declaration(op, operands),
        }
    }

    fn execution_mode(&mut self, mode: ExecutionMode, values: &[u32], is_ours: bool) {
        use ExecutionMode::*;
        match (mode, values) {
            (LocalSize, &[x, y, z]) if is_ours => self.usage.workgroup_size = Some([x, y, z]),
            (LocalSizeId, &[x, y, z]) => {
                self.need("maintenance4");
                self.size_ids = is_ours.then_some([x, y, z]).or(self.size_ids);
            }
            (SubgroupUniformControlFlowKHR, _) => self.need("shaderSubgroupUniformControlFlow"),
            (MaximallyReconvergesKHR, _) => self.need("shaderMaximalReconvergence"),
            (
                DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ,
                &[width],
            ) => self.need(&format!("shader{mode:?}Float{width}")),
            _ => {}
        }
    }

    fn decoration(&mut self, id: u32, decoration: u32, operand: u32) {
        if decoration == Decoration::BuiltIn as u32 && operand == BuiltIn::WorkgroupSize as u32 {
            self.built_in_size = Some(id);
        }
        if decoration == Decoration::SpecId as u32
            && let Some(&(_, value)) = self.stage.specialization.iter().find(|s| s.0 == operand)
        {
            let facts = Facts { value, is_specialized: true, ..Facts::default() };
            self.set(id, facts);
        }
    }

    fn declaration(&mut self, op: Op, operands: &[u32]) {
        let sized = |bytes| Facts { bytes, ..Facts::default() };
        let repeated = |element: Facts, count: u32| Facts { bytes: element.bytes.saturating_mul(count), ..element };
        let facts = match (op, operands) {
            (Op::TypeBool, _) => sized(4),
            (Op::TypeInt | Op::TypeFloat, &[_, bits, ..]) => {
                Facts { bits: bits as u8, is_float: op == Op::TypeFloat, ..sized(bits / 8) }
            }
            (Op::TypeVector | Op::TypeMatrix, &[_, element, count]) => repeated(self.get(element), count),
            (Op::TypeArray, &[_, element, length]) => repeated(self.get(element), self.get(length).value),
            (Op::TypeStruct, [_, members @ ..]) => {
                let sizes = members.iter().map(|&member| self.get(member).bytes);
                sized(sizes.fold(0, u32::saturating_add))
            }
            (Op::TypePointer, &[_, class, pointee]) => {
                Facts { class: StorageClass::from_u32(class), ..self.get(pointee) }
            }
            _ => return,
        };
        if let Some(&id) = operands.first() {
            self.set(id, facts);
        }
    }

    fn writes_memory(&mut self) {
        match self.stage.stage {
            Stage::Compute => {}
            Stage::Fragment => self.need("fragmentStoresAndAtomics"),
            _ => self.need("vertexPipelineStoresAndAtomics"),
        }
    }

    fn atomic(&mut self, op: Op, pointer: u32) {
        if op != Op::AtomicLoad {
            self.writes_memory();
        }
        let target = self.get(pointer);
        let Some(memory) = memory_kind(target.class) else {
            return;
        };
        let operation = match op {
            Op::AtomicFAddEXT => "AtomicAdd",
            Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "AtomicMinMax",
            _ => "Atomics",
        };
        match (target.is_float, target.bits) {
            (true, bits) => self.need(&format!("shader{memory}Float{bits}{operation}")),
            (false, 64) => self.need(&format!("shader{memory}Int64Atomics")),
            (false, _) => {}
        }
    }
}

/// The word for a storage class in the names of atomic features.
fn memory_kind(class: Option<StorageClass>) -> Option<&'static str> {
    match class? {
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => Some("Buffer"),
        StorageClass::Workgroup => Some("Shared"),
        StorageClass::Image => Some("Image"),
        _ => None,
    }
}

fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

fn is_subgroup_operation(op: Op) -> bool {
    (Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32).contains(&(op as u32))
}
