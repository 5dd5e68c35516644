//! Parses `EXPECT`.

use super::{Parser, unknown};
use crate::amber::element::Element;
use crate::amber::script::{Command, Expected, RELATIONS};
use crate::amber::tokens::{Number, Parsed, Tokens};
use crate::{Metric, Relation, Tolerance};

/// Less than one step of an 8-bit channel.
const DEFAULT_PIXEL_TOLERANCE: Tolerance = Tolerance::Absolute(0.002);

impl Parser<'_> {
    pub(super) fn expectation(&mut self) -> Parsed<Command> {
        let buffer = self.declared_buffer()?;
        let expected = match self.tokens.word("IDX or a comparison of buffers")? {
            "IDX" => {
                let (tokens, element) = (&mut self.tokens, self.script[buffer].element);
                let first = tokens.unsigned()?;
                match tokens.peek().and_then(Number::parse) {
                    Some(_) => pixels([first, tokens.unsigned()?], tokens)?,
                    None => values(first as usize, tokens, element)?,
                }
            }
            "EQ_BUFFER" => Expected::Buffer(self.declared_buffer()?, Metric::Bytes),
            "RMSE_BUFFER" => Expected::Buffer(self.declared_buffer()?, Metric::RootMeanSquare(self.distance()?)),
            "EQ_HISTOGRAM_EMD_BUFFER" => Expected::Buffer(self.declared_buffer()?, Metric::Histogram(self.distance()?)),
            other => return Err(unknown(other, "comparison")),
        };
        Ok(Command::Expect(buffer, expected))
    }

    fn distance(&mut self) -> Parsed<f64> {
        self.tokens.keyword("TOLERANCE")?;
        Ok(self.tokens.float()?.into())
    }
}

/// The one to four tolerances after `TOLERANCE`, or none if that is not next.
fn tolerances(tokens: &mut Tokens<'_>) -> Parsed<Vec<Tolerance>> {
    let mut all = Vec::new();
    if !tokens.accept("TOLERANCE") {
        return Ok(all);
    }
    while let Some(word) = tokens.peek()
        && let Some(amount) = Number::parse(word.trim_end_matches(['%', ',']))
    {
        tokens.next();
        let is_percent = word.contains('%') || tokens.accept("%");
        all.push(if is_percent { Tolerance::Percent } else { Tolerance::Absolute }(amount.to_f64()));
    }
    if (1..=4).contains(&all.len()) { Ok(all) } else { Err("TOLERANCE takes one to four numbers".into()) }
}

fn values(offset: usize, tokens: &mut Tokens<'_>, element: Element) -> Parsed<Expected> {
    let relation = match tolerances(tokens)?.first() {
        Some(&tolerance) => tokens.keyword("EQ").map(|()| Relation::Near(tolerance))?,
        None => tokens.take("EQ, NE, LT, LE, GT or GE", |word| {
            RELATIONS.iter().find(|(_, name)| *name == word).map(|(relation, _)| *relation)
        })?,
    };
    let mut values = vec![element.value(tokens.number()?)?];
    while tokens.peek().is_some() {
        values.push(element.value(tokens.number()?)?);
    }
    Ok(Expected::Values(offset, relation, values))
}

fn pixels(origin: [u32; 2], tokens: &mut Tokens<'_>) -> Parsed<Expected> {
    tokens.keyword("SIZE")?;
    let size = [tokens.positive()?, tokens.positive()?];
    let channels = if tokens.choice(&["EQ_RGB", "EQ_RGBA"])? == "EQ_RGB" { 3 } else { 4 };
    let levels: Vec<u8> = (0..channels).map(|_| tokens.byte()).collect::<Parsed<_>>()?;
    let tolerances = match tolerances(tokens)?[..] {
        [red, green, blue, alpha] => [red, green, blue, alpha],
        [first, ..] => [first; 4],
        [] => [DEFAULT_PIXEL_TOLERANCE; 4],
    };
    let color = levels.into_iter().map(|level| f64::from(f32::from(level) / 255.0)).zip(tolerances).collect();
    Ok(Expected::Pixels { origin, size, color })
}
