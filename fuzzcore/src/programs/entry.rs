//! Writes `main`, and what tells its invocations apart.

use super::composer::{Composer, Value};
use super::grain::Grain;
use super::resources::{Resources, SIDE};
use super::swarm::Trait;
use super::types::{Scalar, Ty};
use super::variables::{Role, Var};
use super::{Launch, Program, Usage};
use crate::ir::spirv::{BuiltIn, ExecutionMode};
use crate::ir::{ExecutionModel, Op, StorageClass, operands};

/// What a result holds until it is written.
const UNWRITTEN: u8 = 0xcd;

impl Composer {
    pub fn program(mut self) -> Program {
        self.begin_main();
        let crowd = if self.has(Trait::Pressure) { self.crowd() } else { Vec::new() };
        self.region(self.swarm.theme.size(&self.random));
        self.observe_together(&crowd);
        self.read_shared_totals();
        self.release(0);
        self.finish_main();

        let Composer { mut assembler, mut resources, frame, .. } = self;
        let main = assembler.module.function_id(frame.func);
        assembler.name(main, "main");
        let module = match resources.launch {
            Launch::Vertex { .. } => assembler.finish(ExecutionModel::Vertex, main, &[]),
            Launch::Fragment { .. } => {
                assembler.finish(ExecutionModel::Fragment, main, &[ExecutionMode::OriginUpperLeft as u32])
            }
            Launch::Compute { .. } => {
                resources.buffers[0].bytes = vec![UNWRITTEN; 4 * (resources.slots * resources.invocations()) as usize];
                let [x, y, z] = resources.workgroup;
                assembler.finish(ExecutionModel::GLCompute, main, &[ExecutionMode::LocalSize as u32, x, y, z])
            }
        };
        let Resources { launch, buffers, images, attributes, push_constants, specialization, .. } = resources;
        Program { module, launch, buffers, images, attributes, push_constants, specialization }
    }

    fn begin_main(&mut self) {
        let (is_together, sums) = match self.resources.launch {
            Launch::Compute { .. } => {
                self.resources.results = Some(self.buffer("results", Usage::Output, Ty::U32, 0));
                let shares = self.has(Trait::Barriers) && (self.has(Trait::Workgroup) || self.has(Trait::Atomics));
                (shares || self.sometimes(Trait::Subgroups, 75), self.between(1, 3))
            }
            Launch::Fragment { attachments, .. } | Launch::Vertex { attachments, .. } => {
                self.declare_attachments(attachments);
                let uses_quads = [Trait::Derivatives, Trait::Subgroups].into_iter().any(|name| self.has(name))
                    || self.has(Trait::Textures) && self.sometimes(Trait::OddLookups, 50);
                (uses_quads && self.resources.is_fragment(), 4 * attachments)
            }
        };
        self.resources.needs_convergence = is_together;
        (self.frame.is_together, self.frame.began_together) = (is_together, is_together);
        self.draw_composites();
        self.declare_buffers();
        let invocation = self.invocation();
        self.frame.invocation = Some(invocation);
        self.frame.path.scope.push(invocation);
        self.declare_shader_memory();
        self.declare_totals();
        self.declare_images();
        self.declare_vertex_interface();
        self.introduce_globals();

        // The second global is this invocation's row of the inputs.
        let (route, ty) = self.route(self.variable(Var(1)).ty, Some(Ty::U32));
        let input = self.read_part(Var(1), &route, ty);
        self.hold(input);
        let global_sums = self.variables_where(|_, variable| variable.role == Role::Sum).len() as u32;
        self.resources.slots = sums;
        self.declare_locals(sums - global_sums, self.between(2, 5));
    }

    /// Ends the block. The sums are the first results.
    pub fn finish_main(&mut self) {
        self.observe_variables(0);
        let sums = self.variables_where(|_, variable| variable.role == Role::Sum);
        let sums: Vec<_> = sums.into_iter().map(|sum| self.read(sum)).collect();
        if let Some(results) = self.resources.results {
            for (slot, &sum) in (0..).zip(&sums) {
                let index = self.slot_index(slot);
                self.store(results, &[index], sum);
            }
        }
        for (output, channels) in self.resources.attachments.clone().into_iter().zip(sums.chunks(4)) {
            let color = self.op(Op::CompositeConstruct, Scalar::U32.lanes(4), channels);
            self.effect(Op::Store, operands![output, color.id]);
        }
        self.place_vertex(sums[0]);
        self.effect(Op::Return, operands![]);
    }

    pub fn built_in(&mut self, built_in: BuiltIn, ty: Ty) -> Value {
        let pointer = self.assembler.built_in(built_in, StorageClass::Input, ty);
        self.varying(Op::Load, ty, operands![pointer])
    }

    pub fn local_index(&mut self) -> Value {
        self.built_in(BuiltIn::LocalInvocationIndex, Ty::U32)
    }

    pub fn pixel_centre(&mut self) -> Value {
        let place = self.built_in(BuiltIn::FragCoord, Scalar::F32.lanes(4));
        let centre = self.op_with_literals(Op::VectorShuffle.into(), Scalar::F32.lanes(2), &[place; 2], &[0, 1]);
        centre.with_grain(Grain { bound: f64::from(2 * SIDE), unit: 0.5 })
    }

    /// A number below the count of invocations. No two that can write to buffers have the same.
    pub fn invocation(&mut self) -> Value {
        if let Some(invocation) = self.frame.invocation {
            return invocation;
        }
        if let Launch::Vertex { .. } = self.resources.launch {
            // The first vertices of the triangles have every such number, as 3 and their count have no common factor.
            let vertex = self.built_in(BuiltIn::VertexIndex, Ty::U32);
            return self.with(Op::BitwiseAnd, vertex, (SIDE * SIDE - 1).into());
        }
        if self.resources.is_fragment() {
            let centre = self.pixel_centre();
            let pixel = self.op(Op::ConvertFToU, Scalar::U32.lanes(2), &[centre]);
            // A helper invocation may lie outside the picture.
            let pixel = self.with(Op::BitwiseAnd, pixel, (SIDE - 1).into());
            let [x, y] = [0, 1].map(|axis| self.extract(pixel, &[axis]));
            let above = self.with(Op::IMul, y, SIDE.into());
            return self.binary(Op::IAdd, above, x);
        }
        let size = self.resources.workgroup_size();
        let is_row = self.resources.workgroup[0] == size;
        let id = self
            .built_in(if is_row { BuiltIn::GlobalInvocationId } else { BuiltIn::WorkgroupId }, Scalar::U32.lanes(3));
        let x = self.extract(id, &[0]);
        if is_row {
            return x;
        }
        let (before, local) = (self.with(Op::IMul, x, size.into()), self.local_index());
        self.binary(Op::IAdd, before, local)
    }
}
