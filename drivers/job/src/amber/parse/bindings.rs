//! Parses what a pipeline binds: `BIND` and `VERTEX_DATA`.

use super::{Parser, buffers, unknown};
use crate::amber::element::Element;
use crate::amber::script::{Binding, BufferId, DESCRIPTOR_KINDS, Pipeline, VertexData, Window};
use crate::amber::tokens::Parsed;
use crate::{DescriptorKind, InputRate, SamplerId, limits};

impl Parser<'_> {
    pub(super) fn bind(&mut self, pipeline: &mut Pipeline) -> Parsed {
        match self.tokens.word("BUFFER or SAMPLER")? {
            "BUFFER" | "BUFFER_ARRAY" => {
                let buffers = self.list(Self::declared_buffer)?;
                self.tokens.keyword("AS")?;
                self.bind_buffers(pipeline, &buffers)
            }
            "SAMPLER" | "SAMPLER_ARRAY" => {
                let samplers = self.list(Self::declared_sampler)?;
                let binding = Binding { kind: DescriptorKind::Sampler, buffers: Vec::new(), samplers, level: 0 };
                pipeline.bindings.insert(self.place()?, binding);
                Ok(())
            }
            other => Err(unknown(other, "kind of binding")),
        }
    }

    fn declared_sampler(&mut self) -> Parsed<SamplerId> {
        self.samplers.find(&mut self.tokens).map(SamplerId)
    }

    /// One name, or the several of a descriptor array.
    fn list<T>(&mut self, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        loop {
            match self.tokens.peek() {
                None | Some("AS" | "DESCRIPTOR_SET") => return Ok(items),
                Some(word @ "KERNEL") => return Err(unknown(word, "binding")),
                Some(_) => items.push(item(self)?),
            }
        }
    }

    fn place(&mut self) -> Parsed<(u32, u32)> {
        if self.tokens.peek() == Some("KERNEL") {
            return Err(unknown("KERNEL", "binding"));
        }
        let set = self.tokens.labelled("DESCRIPTOR_SET")?;
        limits::DESCRIPTOR_SETS.check(set as usize + 1)?;
        Ok((set, self.tokens.labelled("BINDING")?))
    }

    fn mip_level(&mut self, buffers: &[BufferId]) -> Parsed<u32> {
        let level = if self.tokens.accept("BASE_MIP_LEVEL") { self.tokens.unsigned()? } else { 0 };
        match buffers.iter().map(|&id| &self.script[id]).find(|buffer| level >= buffer.mip_levels) {
            Some(buffer) => Err(format!("`{}` has no mip level {level}", buffer.name).into()),
            None => Ok(level),
        }
    }

    fn bind_buffers(&mut self, pipeline: &mut Pipeline, buffers: &[BufferId]) -> Parsed {
        let role = self.tokens.word("a buffer type")?;
        if let Some(&(kind, _)) = DESCRIPTOR_KINDS.iter().find(|(_, name)| *name == role) {
            return self.bind_descriptors(pipeline, kind, buffers);
        }
        match (role, buffers) {
            ("color", &[buffer]) => {
                let location = self.tokens.labelled("LOCATION")?;
                limits::LOCATIONS.check(location as usize + 1)?;
                if pipeline.colors.insert(location, (buffer, self.mip_level(buffers)?)).is_some() {
                    return Err(format!("location {location} already has a colour attachment").into());
                }
            }
            ("depth_stencil", &[buffer]) => pipeline.depth_stencil = Some(buffer),
            ("resolve", &[buffer]) => {
                pipeline.resolves.push(buffer);
                limits::LOCATIONS.check(pipeline.resolves.len())?;
            }
            ("push_constant", &[buffer]) => pipeline.push_constants = Some(buffer),
            (_, [_]) => return Err(unknown(role, "buffer type")),
            _ => return Err(unknown(role, "type for an array of buffers")),
        }
        Ok(())
    }

    fn bind_descriptors(&mut self, pipeline: &mut Pipeline, kind: DescriptorKind, buffers: &[BufferId]) -> Parsed {
        let mut samplers = Vec::new();
        if kind == DescriptorKind::CombinedImageSampler {
            self.tokens.keyword("SAMPLER")?;
            samplers.push(self.declared_sampler()?);
        }
        let (place, level) = (self.place()?, self.mip_level(buffers)?);
        let whole = |&buffer| Window { buffer, offset: 0, dynamic_offset: 0, size: None };
        let mut windows: Vec<Window> = buffers.iter().map(whole).collect();
        let tokens = &mut self.tokens;
        if kind != kind.without_dynamic() {
            tokens.keyword("OFFSET")?;
            for window in &mut windows {
                window.dynamic_offset = tokens.unsigned()? as usize;
            }
        }
        let has_ranges =
            matches!(kind.without_dynamic(), DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer);
        if has_ranges && tokens.accept("DESCRIPTOR_OFFSET") {
            for window in &mut windows {
                window.offset = tokens.unsigned()? as usize;
            }
        }
        if has_ranges && tokens.accept("DESCRIPTOR_RANGE") {
            for window in &mut windows {
                window.size = if tokens.accept("-1") { None } else { Some(tokens.positive()? as usize) };
            }
        }
        pipeline.bindings.insert(place, Binding { kind, buffers: windows, samplers, level });
        Ok(())
    }

    pub(super) fn vertex_data(&mut self, pipeline: &mut Pipeline) -> Parsed {
        let buffer = self.declared_buffer()?;
        let tokens = &mut self.tokens;
        let location = tokens.labelled("LOCATION")?;
        limits::LOCATIONS.check(location as usize + 1)?;
        if pipeline.vertex_data.iter().any(|data| data.location == location) {
            return Err(format!("location {location} already has vertex data").into());
        }
        let (mut element, mut rate, mut offset, mut stride) = (self.script[buffer].element, InputRate::Vertex, 0, None);
        while let Some(word) = tokens.next() {
            match word {
                "RATE" => rate = tokens.choice(InputRate::ALL)?,
                "FORMAT" => element = Element::of(buffers::format(tokens)?),
                "OFFSET" => offset = tokens.unsigned()?,
                "STRIDE" => stride = Some(tokens.positive()?),
                _ => return Err(unknown(word, "vertex data option")),
            }
        }
        let stride = stride.unwrap_or(element.size() as u32);
        pipeline.vertex_data.push(VertexData { buffer, location, format: element.format, offset, stride, rate });
        Ok(())
    }
}
