//! Parses the commands that run in order, and `REPEAT`.

use super::{Parser, unknown};
use crate::amber::script::{ArrayDraw, Block, Command, Work};
use crate::amber::tokens::{Parsed, Tokens};
use crate::read::Rectangle;
use crate::{Topology, limits};

impl Parser<'_> {
    pub(super) fn lone_command(&mut self, word: &str) -> Parsed {
        let commands = vec![(self.tokens.line, self.command(word)?)];
        self.add_block(Block { times: 1, commands })
    }

    pub(super) fn repeat(&mut self) -> Parsed {
        let mut block =
            Block { times: limits::COMMANDS.check(self.tokens.positive()? as usize)?, commands: Vec::new() };
        while let Some(word) = self.tokens.next_in("REPEAT")? {
            if word == "REPEAT" {
                return Err("REPEAT blocks cannot be nested".into());
            }
            block.commands.push((self.tokens.line, self.command(word)?));
            self.tokens.end_statement()?;
        }
        self.add_block(block)
    }

    fn add_block(&mut self, block: Block) -> Parsed {
        self.commands_run = limits::COMMANDS.check(self.commands_run + block.times * block.commands.len().max(1))?;
        self.script.blocks.push(block);
        Ok(())
    }

    fn command(&mut self, word: &str) -> Parsed<Command> {
        Ok(match word {
            "RUN" => self.run()?,
            "CLEAR" => Command::Clear(self.graphics_pipeline()?),
            "CLEAR_COLOR" => {
                let (pipeline, tokens) = (self.graphics_pipeline()?, &mut self.tokens);
                let levels = [tokens.byte()?, tokens.byte()?, tokens.byte()?, tokens.byte()?];
                Command::ClearColor(pipeline, levels.map(|level| f32::from(level) / 255.0))
            }
            "CLEAR_DEPTH" => Command::ClearDepth(self.graphics_pipeline()?, self.tokens.float()?),
            "CLEAR_STENCIL" => Command::ClearStencil(self.graphics_pipeline()?, self.tokens.byte()?.into()),
            "COPY" => self.copy()?,
            "EXPECT" => self.expectation()?,
            _ => return Err(unknown(word, "command")),
        })
    }

    fn graphics_pipeline(&mut self) -> Parsed<usize> {
        let index = self.pipelines.find(&mut self.tokens)?;
        match &self.script.pipelines[index] {
            pipeline if pipeline.is_graphics => Ok(index),
            pipeline => Err(format!("`{}` is not a graphics pipeline", pipeline.name).into()),
        }
    }

    /// The destination takes the size of the source.
    fn copy(&mut self) -> Parsed<Command> {
        let from = self.declared_buffer()?;
        self.tokens.keyword("TO")?;
        let to = self.declared_buffer()?;
        let (source, destination) = (&self.script[from], &self.script[to]);
        if from == to || source.element.size() != destination.element.size() {
            return Err("a copy needs two buffers with elements of one size".into());
        }
        (self.script[to].count, self.script[to].extent) = (source.count, source.extent);
        Ok(Command::Copy { from, to })
    }

    fn run(&mut self) -> Parsed<Command> {
        let tokens = &mut self.tokens;
        tokens.accept("TIMED_EXECUTION");
        let pipeline = self.pipelines.find(tokens)?;
        if !self.script.pipelines[pipeline].is_graphics {
            let groups = [tokens.unsigned()?, tokens.unsigned()?, tokens.unsigned()?];
            return Ok(Command::Run(pipeline, Work::Dispatch(groups)));
        }
        let work = match tokens.choice(&["DRAW_RECT", "DRAW_GRID", "DRAW_ARRAY"])? {
            "DRAW_RECT" => Work::Rectangle(rectangle(tokens)?),
            "DRAW_GRID" => {
                let whole = rectangle(tokens)?;
                tokens.keyword("CELLS")?;
                Work::Rectangle(Rectangle { cells: Some([tokens.positive()?, tokens.positive()?]), ..whole })
            }
            _ => Work::Array(array_draw(tokens)?),
        };
        Ok(Command::Run(pipeline, work))
    }
}

fn rectangle(tokens: &mut Tokens<'_>) -> Parsed<Rectangle> {
    tokens.keyword("POS")?;
    let origin = [tokens.float()?, tokens.float()?];
    tokens.keyword("SIZE")?;
    Ok(Rectangle { origin, size: [tokens.float()?, tokens.float()?], cells: None })
}

fn array_draw(tokens: &mut Tokens<'_>) -> Parsed<ArrayDraw> {
    tokens.keyword("AS")?;
    let mut draw = ArrayDraw::all(tokens.choice(Topology::ALL)?);
    while let Some(word) = tokens.next() {
        match word {
            "INDEXED" => draw.is_indexed = true,
            "START_IDX" => draw.first = tokens.unsigned()?,
            "COUNT" => draw.count = Some(tokens.positive()?),
            "START_INSTANCE" => draw.first_instance = tokens.unsigned()?,
            "INSTANCE_COUNT" => draw.instance_count = tokens.positive()?,
            _ => return Err(unknown(word, "draw option")),
        }
    }
    Ok(draw)
}
