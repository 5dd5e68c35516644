//! Reads a module's words into its interface.

use std::collections::HashMap;
use std::sync::Arc;

use spirv::{BuiltIn, Dim, ExecutionMode, ImageFormat, Op, StorageClass};

use super::{
    Decorations, EntryPoint, ImageType, Length, Member, Module, ModuleError, Type, TypeRef, Variable, Vector, usage,
};
use crate::words::{HEADER_WORDS, string};
use crate::{Numeric, Stage, limits};

#[derive(Clone)]
struct Declared {
    ty: TypeRef,
    depth: usize,
    /// The types that a walk over it meets, which sharing can make exponential in its depth.
    parts: usize,
}

struct Entry<'a> {
    model: u32,
    function: u32,
    name: String,
    interface: &'a [u32],
}

#[derive(Default)]
struct Parser<'a> {
    module: Module,
    /// The offset of the current instruction.
    word: usize,
    entries: Vec<Entry<'a>>,
    /// By function: each mode with its operands.
    modes: HashMap<u32, Vec<(ExecutionMode, &'a [u32])>>,
    /// These two are keyed by an id and perhaps a member index.
    names: HashMap<(u32, Option<u32>), String>,
    decorations: HashMap<(u32, Option<u32>), Decorations>,
    types: HashMap<u32, Declared>,
    pointees: HashMap<u32, u32>,
    constants: HashMap<u32, Length>,
    workgroup_size: Option<&'a [u32]>,
    variable_ids: HashMap<u32, usize>,
    /// By function: the variables and functions that it may name.
    references: HashMap<u32, Vec<u32>>,
    open_function: Option<u32>,
    callees: Vec<u32>,
}

pub fn parse(words: &[u32]) -> Result<Module, ModuleError> {
    limits::MODULE_BYTES.check(size_of_val(words))?;
    let truncated = |word, what| Err(ModuleError::Truncated { word, what });
    if words.first().is_some_and(|&magic| magic != spirv::MAGIC_NUMBER) {
        return Err(ModuleError::NotSpirv);
    }
    if words.len() < HEADER_WORDS {
        return truncated(words.len(), "the header is incomplete");
    }
    let mut parser = Parser { word: 1, ..Parser::default() };
    parser.module.version = match super::version(words) {
        Some(version @ (1, ..=6)) => version,
        _ => return Err(parser.invalid("the version is not one of 1.0 to 1.6")),
    };
    parser.word = HEADER_WORDS;
    while let Some(&first) = words.get(parser.word) {
        let length = (first >> 16) as usize;
        if length == 0 {
            return Err(parser.invalid("an instruction has a length of zero"));
        }
        let Some(operands) = words.get(parser.word + 1..parser.word + length) else {
            return truncated(parser.word, "an instruction runs past the end of the module");
        };
        if let Some(op) = Op::from_u32(first & 0xffff) {
            parser.instruction(op, operands)?;
        }
        parser.word += length;
    }
    if parser.open_function.is_some() {
        return truncated(words.len(), "the module ends inside a function");
    }
    if parser.entries.is_empty() {
        return truncated(words.len(), "the module ends with no entry point");
    }
    let mut needed = parser.entries.iter().map(|entry| &entry.function).chain(&parser.callees);
    if needed.any(|function| !parser.references.contains_key(function)) {
        return truncated(words.len(), "the module ends before a function that it needs");
    }
    limits::PIPELINES.check(parser.entries.len())?;
    parser.module.entry_points = parser.entries.iter().map(|entry| parser.entry_point(entry)).collect();
    Ok(parser.module)
}

impl<'a> Parser<'a> {
    fn invalid(&self, what: impl Into<String>) -> ModuleError {
        ModuleError::Invalid { word: self.word, what: what.into() }
    }

    fn decorations_of(&self, id: u32, member: Option<u32>) -> Decorations {
        self.decorations.get(&(id, member)).copied().unwrap_or_default()
    }

    fn declared(&self, id: u32) -> Declared {
        // Types that we do not know, and pointers that are declared later, have no parts to reflect.
        let opaque = || Declared { ty: Arc::new(Type::Opaque), depth: 0, parts: 1 };
        self.types.get(&id).cloned().unwrap_or_else(opaque)
    }

    fn instruction(&mut self, op: Op, operands: &'a [u32]) -> Result<(), ModuleError> {
        if let Some(function) = self.open_function {
            match (op, operands) {
                (Op::FunctionEnd, _) => self.open_function = None,
                (Op::FunctionCall, &[_, _, callee, ..]) => self.callees.push(callee),
                _ => {}
            }
            self.references.entry(function).or_default().extend(usage::references(op, operands));
            return Ok(());
        }
        match (op, operands) {
            (Op::Capability, &[capability]) => self.module.capabilities.push(capability),
            (Op::Extension, name) => self.module.extensions.push(string(name).0),
            (Op::EntryPoint, &[model, function, ref rest @ ..]) => {
                let (name, interface) = string(rest);
                self.entries.push(Entry { model, function, name, interface });
            }
            (Op::ExecutionMode | Op::ExecutionModeId, &[function, mode, ref rest @ ..]) => {
                let mode = ExecutionMode::from_u32(mode).map(|mode| (mode, rest));
                self.modes.entry(function).or_default().extend(mode);
            }
            (Op::Name, &[id, ref name @ ..]) => _ = self.names.insert((id, None), string(name).0),
            (Op::MemberName, &[id, member, ref name @ ..]) => {
                self.names.insert((id, Some(member)), string(name).0);
            }
            (Op::Decorate, &[id, ref rest @ ..]) => self.decorations.entry((id, None)).or_default().add(rest),
            (Op::MemberDecorate, &[id, member, ref rest @ ..]) => {
                self.decorations.entry((id, Some(member))).or_default().add(rest);
            }
            (Op::GroupDecorate, &[group, ref ids @ ..]) => {
                self.decorate_group(group, ids.iter().map(|&id| (id, None)));
            }
            (Op::GroupMemberDecorate, &[group, ref pairs @ ..]) => {
                self.decorate_group(group, pairs.as_chunks().0.iter().map(|&[id, member]| (id, Some(member))));
            }
            (Op::Constant, &[_, id, value, ..]) => _ = self.constants.insert(id, Length::Fixed(value)),
            (Op::SpecConstant, &[_, id, value, ..]) => {
                self.constants.insert(id, Length::Specialized(Some(value)));
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, &[_, id, ref parts @ ..])
                if self.decorations_of(id, None).built_in == Some(BuiltIn::WorkgroupSize as u32) =>
            {
                self.workgroup_size = Some(parts);
            }
            (Op::Variable, &[pointer, id, class, ..]) => self.variable(pointer, id, class)?,
            (Op::Function, &[_, id, ..]) => self.open_function = Some(id),
            (_, &[id, ref rest @ ..]) => self.declare_type(op, id, rest)?,
            _ => {}
        }
        Ok(())
    }

    fn decorate_group(&mut self, group: u32, targets: impl Iterator<Item = (u32, Option<u32>)>) {
        let group = self.decorations_of(group, None);
        for target in targets {
            self.decorations.entry(target).or_default().add_group(group);
        }
    }

    fn declare_type(&mut self, op: Op, id: u32, operands: &[u32]) -> Result<(), ModuleError> {
        let decorations = self.decorations_of(id, None);
        let scalar = |numeric, bits| Type::Vector(Vector { numeric, bits, components: 1 });
        let array = |element, length| {
            let stride = decorations.array_stride.unwrap_or(0);
            Type::Array { element: self.declared(element).ty, length, stride }
        };
        let mut children: &[u32] = &[];
        let ty = match (op, operands) {
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), 0]) => scalar(Numeric::Uint, bits),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => scalar(Numeric::Sint, bits),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => scalar(Numeric::Sfloat, bits),
            (Op::TypeVector, &[component, components @ 2..=4]) => match *self.declared(component).ty {
                Type::Vector(scalar) => Type::Vector(Vector { components, ..scalar }),
                _ => return Ok(()),
            },
            (Op::TypeMatrix, &[column, columns @ 2..=4]) => match *self.declared(column).ty {
                Type::Vector(column) => Type::Matrix { column, columns },
                _ => return Ok(()),
            },
            (Op::TypeArray, &[element, length]) => {
                children = &operands[..1];
                array(element, self.constants.get(&length).copied().unwrap_or(Length::Specialized(None)))
            }
            (Op::TypeRuntimeArray, &[element]) => {
                children = operands;
                array(element, Length::Runtime)
            }
            (Op::TypeStruct, _) => {
                children = operands;
                let member = |(&ty, index)| Member {
                    name: self.names.get(&(id, Some(index))).cloned().unwrap_or_default(),
                    ty: self.declared(ty).ty,
                    decorations: self.decorations_of(id, Some(index)),
                };
                let members = operands.iter().zip(0..).map(member).collect();
                Type::Struct { members, block: decorations.block, buffer_block: decorations.buffer_block }
            }
            (Op::TypeImage, &[sampled, dim, depth, arrayed, multisampled, usage, format, ..]) => {
                let (Type::Vector(sampled), Some(dim)) = (&*self.declared(sampled).ty, Dim::from_u32(dim)) else {
                    return Ok(());
                };
                Type::Image(ImageType {
                    numeric: sampled.numeric,
                    dim,
                    depth: depth == 1,
                    arrayed: arrayed == 1,
                    multisampled: multisampled == 1,
                    storage: usage == 2,
                    combined: false,
                    format: ImageFormat::from_u32(format).unwrap_or(ImageFormat::Unknown),
                })
            }
            (Op::TypeSampledImage, &[image]) => match *self.declared(image).ty {
                Type::Image(image) => Type::Image(ImageType { combined: true, ..image }),
                _ => return Ok(()),
            },
            (Op::TypeSampler, _) => Type::Sampler,
            (Op::TypeForwardPointer, _) => Type::Address,
            (Op::TypePointer, &[_, pointee]) => {
                self.pointees.insert(id, pointee);
                Type::Address
            }
            _ => return Ok(()),
        };
        if let Type::Array { length: Length::Fixed(length @ 2..), .. } = ty {
            self.module.shortest_array = Some(self.module.shortest_array.unwrap_or(length).min(length));
        }
        let (mut depth, mut parts) = (0, 1);
        for child in children.iter().map(|&child| self.declared(child)) {
            depth = limits::TYPE_DEPTH.check(depth.max(child.depth + 1))?;
            parts = limits::TYPE_PARTS.check(parts + child.parts)?;
        }
        self.types.insert(id, Declared { ty: Arc::new(ty), depth, parts });
        Ok(())
    }

    fn variable(&mut self, pointer: u32, id: u32, class: u32) -> Result<(), ModuleError> {
        let Some(&pointee) = self.pointees.get(&pointer) else {
            return Err(self.invalid(format!("the type of variable %{id} is not a pointer")));
        };
        let storage_class = match StorageClass::from_u32(class) {
            None | Some(StorageClass::Private | StorageClass::Workgroup) => return Ok(()),
            Some(class) => class,
        };
        let mut names = [id, pointee].into_iter().filter_map(|id| self.names.get(&(id, None)));
        let name = names.find(|name| !name.is_empty()).cloned().unwrap_or_else(|| format!("%{id}"));
        let (ty, decorations) = (self.declared(pointee).ty, self.decorations_of(id, None));
        self.variable_ids.insert(id, self.module.variables.len());
        self.module.variables.push(Variable { name, storage_class, ty, decorations });
        Ok(())
    }

    fn entry_point(&self, entry: &Entry<'_>) -> EntryPoint {
        let index_of = |id: &u32| self.variable_ids.get(id).copied();
        let is_varying = |&index: &usize| {
            matches!(self.module.variables[index].storage_class, StorageClass::Input | StorageClass::Output)
        };
        let used = usage::reachable(entry.function, &self.references);
        let varyings = entry.interface.iter().filter_map(index_of).filter(is_varying);
        let mut variables: Vec<usize> = used.iter().filter_map(index_of).chain(varyings).collect();
        variables.sort_unstable();
        variables.dedup();

        let modes = self.modes.get(&entry.function).map_or(&[][..], Vec::as_slice);
        let operands = |wanted| modes.iter().find(|(mode, _)| *mode == wanted).map(|(_, operands)| *operands);
        let value = |id| self.constants.get(&id).map_or(1, |constant| constant.or(1) as u32);
        let local_size =
            match (self.workgroup_size.or(operands(ExecutionMode::LocalSizeId)), operands(ExecutionMode::LocalSize)) {
                (Some(&[x, y, z]), _) => [x, y, z].map(value),
                (_, Some(&[x, y, z])) => [x, y, z],
                _ => [1; 3],
            };
        EntryPoint {
            name: entry.name.clone(),
            stage: Stage::ALL.get(entry.model as usize).copied(),
            modes: modes.iter().map(|(mode, _)| *mode).collect(),
            local_size,
            variables,
        }
    }
}
