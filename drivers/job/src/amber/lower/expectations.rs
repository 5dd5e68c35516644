//! Lowers `EXPECT`: each reads an output, and what it checks there is what variants must agree in.

use super::Lowering;
use crate::amber::script::{BufferId, Expected};
use crate::amber::tokens::Parsed;
use crate::{Check, Command, Expectation, Field, Format, Layout, Metric, Output, OutputId};

impl Lowering<'_> {
    /// An output with a buffer's present contents.
    fn output(&mut self, id: BufferId) -> Parsed<OutputId> {
        if let Some(output) = self.forms[id.0].output {
            return Ok(output);
        }
        let (name, resource) = (self.script[id].name.clone(), self.newest(id)?);
        self.job.transferable(resource)?;
        self.hold(self.job[resource].bytes.len())?;
        let output = self.job.add_output(Output { name, resource, compared: Layout::default() });
        self.push(Command::Read(output))?;
        Ok(*self.forms[id.0].output.insert(output))
    }

    /// Where the script's elements lie in an output: all of a buffer, or the first level of an image.
    fn elements(&self, output: OutputId) -> Field {
        self.job[self.job[output].resource].layout().fields[0]
    }

    fn compare(&mut self, output: OutputId, fields: impl IntoIterator<Item = Field>) -> Parsed {
        let compared = &mut self.job.outputs[output.0].compared.fields;
        let before = compared.len();
        compared.extend(fields);
        let added = compared.len() - before;
        self.hold(added * size_of::<Field>())
    }

    pub(super) fn expect(&mut self, line: usize, id: BufferId, expected: &Expected) -> Parsed {
        let output = self.output(id)?;
        let check = match *expected {
            Expected::Values(offset, relation, ref values) => {
                self.hold(size_of_val(values.as_slice()))?;
                let layout = self.values(id, output, offset, values.len())?;
                Check::Values { layout, relation, values: values.clone() }
            }
            Expected::Pixels { origin, size, ref color } => {
                let (texels, width) = self.pixels(id, output, origin, size, color.len())?;
                Check::Pixels { texels, width, origin, size, color: color.clone() }
            }
            Expected::Buffer(other, metric) => self.matches([id, other], output, metric)?,
        };
        self.job.expectations.push(Expectation { line, output, check });
        Ok(())
    }

    fn values(&mut self, id: BufferId, output: OutputId, offset: usize, values: usize) -> Parsed<Layout> {
        let (buffer, all) = (&self.script[id], self.elements(output));
        let (name, element) = (&buffer.name, buffer.element);
        if !offset.is_multiple_of(element.size()) {
            let size = element.size();
            return Err(format!("IDX counts bytes, and {offset} is not a multiple of the {size} in an element").into());
        }
        let (format, first) = (element.spelled(), offset / element.stride);
        let channels = format.channels();
        let count = values.div_ceil(channels.len());
        if first + count > all.count {
            let size = buffer.count * element.size();
            return Err(format!("the values run past the end of `{name}`, which has {size} bytes").into());
        }
        let checked = Field { offset: first * all.stride, count, ..all };
        // The last vector may be checked only in part.
        let partial = all.format.with_channels(&channels[..values % channels.len()]);
        let whole = Field { count: count - usize::from(partial.is_some()), ..checked };
        let last = |format| Field { offset: whole.offset + whole.count * all.stride, format, count: 1, ..all };
        self.compare(output, [Some(whole), partial.map(last)].into_iter().flatten())?;
        Ok(Layout { fields: vec![Field { format, ..checked }] })
    }

    /// Gives all the texels, and how many make a row.
    fn pixels(
        &mut self,
        id: BufferId,
        output: OutputId,
        [x, y]: [u32; 2],
        [columns, rows]: [u32; 2],
        channels: usize,
    ) -> Parsed<(Field, u32)> {
        let (buffer, all) = (&self.script[id], self.elements(output));
        let [width, height, _] = buffer.extent;
        if x.saturating_add(columns) > width || y.saturating_add(rows) > height {
            return Err(format!("the rectangle lies outside `{}`, which is {width}x{height}", buffer.name).into());
        }
        let checked: Vec<_> = all.format.channels().iter().filter(|c| c.name.index() < channels).copied().collect();
        let format = all.format.with_channels(&checked).unwrap_or(all.format);
        let row = |row: u32| {
            let offset = (row as usize * width as usize + x as usize) * all.stride;
            Field { offset, format, stride: all.stride, count: columns as usize }
        };
        self.compare(output, (y..y + rows).map(row))?;
        Ok((all, width))
    }

    fn matches(&mut self, ids: [BufferId; 2], output: OutputId, metric: Metric) -> Parsed<Check> {
        let other = self.output(ids[1])?;
        let ([left, right], all) = (ids.map(|id| &self.script[id]), self.elements(output));
        if left.element != right.element || all != self.elements(other) {
            let [left, right] = [left, right].map(|b| format!("`{}` is {} of {}", b.name, b.count, b.element.format));
            return Err(format!("the buffers must have one type, layout and size, but {left} and {right}").into());
        }
        if matches!(metric, Metric::Histogram(_)) && !has_four_unsigned_bytes(all.format) {
            return Err(format!("histograms need four unsigned 8-bit channels, not {}", all.format).into());
        }
        self.compare(output, [all])?;
        self.compare(other, [all])?;
        Ok(Check::Matches { other, layout: Layout { fields: vec![all] }, metric })
    }

    /// A script that expects nothing vouches for nothing, so what it writes is read and not compared.
    pub(super) fn finish_outputs(&mut self) -> Parsed {
        if self.job.expectations.is_empty() {
            for id in self.written().into_iter().filter(|&id| self.script[id].samples == 1) {
                self.output(id)?;
            }
        }
        self.job.outputs.iter_mut().for_each(|output| output.compared.join_fields());
        self.job.make_output_names_unique();
        Ok(())
    }
}

fn has_four_unsigned_bytes(format: Format) -> bool {
    let channels = format.channels();
    channels.len() == 4 && channels.iter().all(|channel| channel.bits == 8 && !channel.is_signed())
}
