//! Writes a job's commands, each once for every side.

use super::names::Side;
use super::{Writer, Written, float, inexpressible};
use crate::{ClearValue, Command, Draw, Graphics, ImageView, PipelineId};

type Clear = (ImageView, ClearValue);

/// A clear colour as the levels of `CLEAR_COLOR`, if it is one of those.
fn levels(value: ClearValue) -> Option<[u8; 4]> {
    let color = match value {
        ClearValue::Float(color) => color,
        // Amber hands the bits of floats to every format.
        ClearValue::Integer(bits) => bits.map(f32::from_bits),
        ClearValue::DepthStencil { .. } => return None,
    };
    let levels = color.map(|channel| (channel * 255.0).round() as u8);
    (levels.map(|level| f32::from(level) / 255.0) == color).then_some(levels)
}

/// How many of the leading `clears` one `CLEAR` of a pipeline does, if it does nothing else.
fn done_by(graphics: &Graphics, clears: &[Clear]) -> Option<usize> {
    let cleared: Vec<ImageView> =
        graphics.colors.iter().map(|color| color.image).chain(graphics.depth_stencil).collect();
    let leading = clears.get(..cleared.len()).filter(|leading| !leading.is_empty())?;
    let has_one_color = leading[..graphics.colors.len()].iter().all(|&(_, value)| levels(value) == levels(clears[0].1));
    (has_one_color && leading.iter().map(|(view, _)| view).eq(&cleared)).then_some(cleared.len())
}

impl Writer<'_> {
    pub(super) fn commands(&mut self) -> Written {
        let job = self.job;
        self.text.push('\n');
        let expectations = self.expectations_by_output();
        let is_clear = |command: &Command| matches!(command, Command::Clear { .. });
        for (index, run) in job.commands.chunk_by(|a, b| is_clear(a) && is_clear(b)).enumerate() {
            match run[0] {
                Command::Clear { .. } => self.clears(index, run)?,
                Command::Read(output) => self.expect(output, &expectations[output.0])?,
                Command::Copy { from, to } if self.names.declared(from) == self.names.declared(to) => {}
                Command::Copy { from, to } => {
                    for &side in self.sides {
                        emit!(
                            self.text,
                            "COPY {} TO {}",
                            self.names.resource(side, from),
                            self.names.resource(side, to)
                        );
                    }
                }
                Command::Dispatch { pipeline, groups } => self.dispatch(pipeline, groups),
                Command::Draw(draw) => self.draw(draw),
            }
        }
        // Amber builds a pipeline only to run it, so it is given the least work that there is.
        if job.compile_only.is_some() {
            for pipeline in (0..job.pipelines.len()).map(PipelineId) {
                match job[pipeline].graphics {
                    Some(_) => self.draw(Draw::once(pipeline, 1)),
                    None => self.dispatch(pipeline, [0; 3]),
                }
            }
        }
        Ok(())
    }

    fn run(&mut self, pipeline: PipelineId, work: &str) {
        for &side in self.sides {
            emit!(self.text, "RUN {} {work}", self.names.pipeline(side, pipeline));
        }
    }

    fn dispatch(&mut self, pipeline: PipelineId, [x, y, z]: [u32; 3]) {
        self.run(pipeline, &format!("{x} {y} {z}"));
    }

    fn draw(&mut self, Draw { pipeline, indices, first, count, first_instance, instance_count }: Draw) {
        // Amber refuses an empty draw.
        let Some(graphics) = self.job[pipeline].graphics.as_ref().filter(|_| count > 0 && instance_count > 0) else {
            return;
        };
        let topology = graphics.topology.to_string().to_uppercase();
        let indexed = if indices.is_some() { " INDEXED" } else { "" };
        let mut work = format!("DRAW_ARRAY AS {topology}{indexed} START_IDX {first} COUNT {count}");
        if (first_instance, instance_count) != (0, 1) {
            work += &format!(" START_INSTANCE {first_instance} INSTANCE_COUNT {instance_count}");
        }
        self.run(pipeline, &work);
    }

    /// Amber clears all of a pipeline's attachments at once. An image that cannot be cleared so gets
    /// a pipeline of its own, which `index` names.
    fn clears(&mut self, index: usize, commands: &[Command]) -> Written {
        let parts = |command: &Command| match *command {
            Command::Clear { image, value } => Some((image, value)),
            _ => None,
        };
        let all: Vec<Clear> = commands.iter().filter_map(parts).collect();
        let mut rest = all.as_slice();
        while let Some(&(first, _)) = rest.first() {
            let mut pipelines = self.job.pipelines.iter().enumerate();
            let found = pipelines.find_map(|(id, p)| Some((PipelineId(id), done_by(p.graphics.as_ref()?, rest)?)));
            let done = found.map_or(1, |(_, count)| count);
            for &side in self.sides {
                let name = match found {
                    Some((pipeline, _)) => self.names.pipeline(side, pipeline),
                    None => self.pipeline_to_clear(side, first, &format!("{index}_{}", rest.len()))?,
                };
                self.clear(&name, &rest[..done])?;
            }
            rest = &rest[done..];
        }
        Ok(())
    }

    fn pipeline_to_clear(&mut self, side: Side, view: ImageView, number: &str) -> Written<String> {
        let resource = &self.job[view.image];
        let Some(image) = resource.image().filter(|image| !image.format.has_depth() && !image.format.has_stencil())
        else {
            return inexpressible(format!("a clear of `{}` alone", resource.name));
        };
        let (name, [width, height, _]) = (format!("clear_{}_{number}", side.prefix()), image.level_size(view.level));
        emit!(self.text, "SHADER vertex {name} PASSTHROUGH\nPIPELINE graphics {name}\n  ATTACH {name}");
        emit!(self.text, "  FRAMEBUFFER_SIZE {width} {height}");
        self.color(side, view, 0);
        emit!(self.text, "END");
        Ok(name)
    }

    fn clear(&mut self, pipeline: &str, clears: &[Clear]) -> Written {
        let mut settings = Vec::new();
        for &(view, value) in clears {
            settings.push(match (value, levels(value)) {
                (ClearValue::DepthStencil { depth, stencil }, _) => {
                    format!("CLEAR_DEPTH {pipeline} {}\nCLEAR_STENCIL {pipeline} {}", float(depth), stencil as u8)
                }
                (_, Some([red, green, blue, alpha])) => format!("CLEAR_COLOR {pipeline} {red} {green} {blue} {alpha}"),
                (_, None) => {
                    return inexpressible(format!("the colour that `{}` is cleared to", self.job[view.image].name));
                }
            });
        }
        settings.dedup();
        emit!(self.text, "{}\nCLEAR {pipeline}", settings.join("\n"));
        Ok(())
    }
}
