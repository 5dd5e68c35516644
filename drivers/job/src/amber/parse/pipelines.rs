//! Parses `PIPELINE` and `DERIVE_PIPELINE` blocks.

use std::collections::BTreeMap;

use super::{Parser, shaders, state, unknown};
use crate::amber::element::Element;
use crate::amber::script::{Buffer, BufferId, Pipeline};
use crate::amber::tokens::{Number, Parsed, quoted};
use crate::{Format, Graphics, PipelineStage, PolygonMode, ShaderId, Stage, SubgroupSize, limits};

const DEFAULT_SIZE: [u32; 2] = [250; 2];
/// The colour attachment of graphics pipelines that bind none.
const DEFAULT_COLOR: &str = "framebuffer";

impl Parser<'_> {
    pub(super) fn pipeline(&mut self) -> Parsed {
        let is_graphics = match self.tokens.word("`compute` or `graphics`")? {
            "compute" => false,
            "graphics" => true,
            other => return Err(unknown(other, "pipeline type")),
        };
        let pipeline = Pipeline {
            name: self.pipelines.declare(&mut self.tokens)?,
            line: self.tokens.line,
            is_graphics,
            stages: Vec::new(),
            bindings: BTreeMap::new(),
            push_constants: None,
            state: Graphics::new(DEFAULT_SIZE),
            viewport: None,
            stencil_faces: [state::DEFAULT_STENCIL; 2],
            colors: BTreeMap::new(),
            has_default_color: false,
            resolves: Vec::new(),
            depth_stencil: None,
            vertex_data: Vec::new(),
            index_data: None,
        };
        self.pipeline_body(pipeline)
    }

    pub(super) fn derived_pipeline(&mut self) -> Parsed {
        let name = self.pipelines.declare(&mut self.tokens)?;
        self.tokens.keyword("FROM")?;
        let parent = self.script.pipelines.get(self.pipelines.find(&mut self.tokens)?);
        let parent = parent.ok_or("a pipeline cannot be derived from itself")?;
        let mut pipeline = Pipeline { name, line: self.tokens.line, ..parent.clone() };
        if std::mem::take(&mut pipeline.has_default_color) {
            pipeline.colors.clear();
        }
        self.pipeline_body(pipeline)
    }

    fn pipeline_body(&mut self, mut pipeline: Pipeline) -> Parsed {
        limits::PIPELINES.check(self.script.pipelines.len() + 1)?;
        self.tokens.end_statement()?;
        while let Some(word) = self.tokens.next_in("PIPELINE")? {
            self.pipeline_statement(word, &mut pipeline)?;
            self.tokens.end_statement()?;
        }
        limits::DESCRIPTORS.check(pipeline.bindings.values().map(|b| b.buffers.len().max(b.samplers.len())).sum())?;
        if pipeline.is_graphics && pipeline.colors.is_empty() {
            pipeline.colors.insert(0, (self.default_color(), 0));
            pipeline.has_default_color = true;
        }
        // Attachments take the pipeline's size, whatever they were declared with.
        for (buffer, level) in pipeline.attachments() {
            let [width, height] = pipeline.state.size.map(|side| side.saturating_mul(1 << level.min(31)));
            self.script[buffer].set_extent([width, height, 1])?;
        }
        self.script.pipelines.push(pipeline);
        Ok(())
    }

    fn default_color(&mut self) -> BufferId {
        let buffers = &mut self.script.buffers;
        BufferId(*self.buffers.indices.entry(DEFAULT_COLOR).or_insert_with(|| {
            buffers.push(Buffer::new(DEFAULT_COLOR.into(), Element::of(Format::B8G8R8A8_UNORM)));
            buffers.len() - 1
        }))
    }

    fn pipeline_statement(&mut self, word: &str, pipeline: &mut Pipeline) -> Parsed {
        let (tokens, graphics) = (&mut self.tokens, &mut pipeline.state);
        match word {
            "ATTACH" => self.attach(pipeline)?,
            "SUBGROUP" => self.subgroup(pipeline)?,
            "BIND" => self.bind(pipeline)?,
            "VERTEX_DATA" => self.vertex_data(pipeline)?,
            "INDEX_DATA" => pipeline.index_data = Some(self.declared_buffer()?),
            "FRAMEBUFFER_SIZE" => graphics.size = [tokens.positive()?, tokens.positive()?],
            "VIEWPORT" => pipeline.viewport = Some(state::viewport(tokens)?),
            "POLYGON_MODE" => graphics.polygon_mode = tokens.choice(PolygonMode::ALL)?,
            "PATCH_CONTROL_POINTS" => graphics.patch_control_points = tokens.positive()?,
            "DEPTH" => state::depth(tokens, &mut graphics.depth)?,
            "STENCIL" => {
                let mut test = graphics.stencil.is_some();
                state::stencil(tokens, &mut test, &mut pipeline.stencil_faces)?;
                graphics.stencil = test.then_some(pipeline.stencil_faces);
            }
            "BLEND" => graphics.blend = Some(state::blend(tokens, graphics.blend)?),
            "SET" if tokens.peek() == Some("KERNEL") => return Err(unknown("KERNEL", "setting")),
            _ => return Err(unknown(word, "pipeline command")),
        }
        Ok(())
    }

    /// A shader takes the place of an earlier one for its stage, and keeps that one's settings.
    fn attach(&mut self, pipeline: &mut Pipeline) -> Parsed {
        let tokens = &mut self.tokens;
        let shader = ShaderId(self.shaders.find(tokens)?);
        let stage = match tokens.accept("TYPE") {
            true => shaders::stage(tokens)?,
            false => self.script.shaders[shader.0].stage.ok_or("a `multi` shader needs a TYPE")?,
        };
        if pipeline.is_graphics == (stage == Stage::Compute) {
            return Err(format!("a {stage} shader does not suit pipeline {}", quoted(&pipeline.name)).into());
        }
        let index = pipeline.stages.iter().position(|attached| attached.stage == stage).unwrap_or_else(|| {
            pipeline.stages.push(PipelineStage::new(stage, shader));
            pipeline.stages.len() - 1
        });
        let attached = &mut pipeline.stages[index];
        attached.shader = shader;
        if tokens.accept("ENTRY_POINT") {
            attached.entry_point = tokens.word("an entry point's name")?.into();
        }
        while tokens.accept("SPECIALIZE") {
            let id = tokens.unsigned()?;
            tokens.keyword("AS")?;
            let bits = match (tokens.choice(&["uint32", "int32", "float"])?, tokens.number()?) {
                ("float", number) => (number.to_f64() as f32).to_bits(),
                (_, Number::Integer(value)) => value as u32,
                (ty, Number::Float(value)) => return Err(format!("{value:?} is not of type {ty}").into()),
            };
            attached.specialization.retain(|&(earlier, _)| earlier != id);
            attached.specialization.push((id, bits));
            limits::SPECIALIZATIONS.check(attached.specialization.len())?;
        }
        Ok(())
    }

    fn subgroup(&mut self, pipeline: &mut Pipeline) -> Parsed {
        let tokens = &mut self.tokens;
        let shader = ShaderId(self.shaders.find(tokens)?);
        let stage = pipeline.stages.iter_mut().find(|stage| stage.shader == shader);
        let control = &mut stage.ok_or("the shader is not attached to this pipeline")?.subgroup;
        while let Some(word) = tokens.next_in("SUBGROUP")? {
            match word {
                "FULLY_POPULATED" => control.require_full = tokens.switch()?,
                "VARYING_SIZE" => control.allow_varying_size = tokens.switch()?,
                "REQUIRED_SIZE" => {
                    let size = tokens.take("MIN, MAX or a power of two up to 128", |word| match word {
                        "MIN" => Some(SubgroupSize::Min),
                        "MAX" => Some(SubgroupSize::Max),
                        _ => word
                            .parse()
                            .ok()
                            .filter(|&n: &u32| n.is_power_of_two() && n <= 128)
                            .map(SubgroupSize::Exactly),
                    });
                    control.required_size = Some(size?);
                }
                _ => return Err(unknown(word, "subgroup setting")),
            }
        }
        Ok(())
    }
}
