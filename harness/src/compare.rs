//! Finds and names the scalars in which outputs differ.

use isomer_job::{Component, Job, OutputId, Outputs, Value};

/// One compared scalar of a job's outputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub output: OutputId,
    pub component: Component,
}

impl Place {
    pub fn all(job: &Job) -> impl Iterator<Item = Self> {
        let outputs = (0..job.outputs.len()).map(OutputId);
        outputs.flat_map(|output| job[output].compared.components().map(move |component| Self { output, component }))
    }

    /// Those whose bits differ. Only the texels and vectors that differ are taken apart.
    pub(crate) fn changed(job: &Job, before: &Outputs, after: &Outputs) -> Vec<Self> {
        let mut places = Vec::new();
        for (output, old) in before.iter().filter(|&(output, old)| *old != after[output]) {
            for field in &job[output].compared.fields {
                let size = field.format.size();
                for element_offset in (0..field.count).map(|index| field.offset + index * field.stride) {
                    let [old, new] = [old, &after[output]].map(|bytes| &bytes[element_offset..][..size]);
                    if old != new {
                        let channels = field.format.channels().iter().filter(|c| c.read_bits(old) != c.read_bits(new));
                        places.extend(
                            channels.map(|channel| Self { output, component: Component { element_offset, channel } }),
                        );
                    }
                }
            }
        }
        places
    }

    pub fn read(self, outputs: &Outputs) -> Value {
        self.component.read(&outputs[self.output])
    }

    /// Where it is in its image's picture, which shows the first level and plane alone.
    pub fn pixel(self, job: &Job) -> Option<[u32; 2]> {
        let image = job[job[self.output].resource].image()?;
        let (texel, width) =
            (self.component.element_offset / image.format.planes().next()?.size(), image.size[0] as usize);
        (texel < image.level_texels(0)).then_some([texel % width, texel / width].map(|along| along as u32))
    }

    /// Its name within its output.
    pub fn name(self, job: &Job) -> String {
        match self.pixel(job) {
            Some([x, y]) => format!("pixel ({x}, {y}) {:?}", self.component.channel.name),
            None => format!("byte {}", self.component.offset()),
        }
    }

    /// Bytes in the shape of `outputs`, with just the bits of `places` set.
    pub(crate) fn mask(places: &[Self], outputs: &Outputs) -> Outputs {
        let mut mask: Vec<_> = outputs.iter().map(|(_, bytes)| vec![0; bytes.len()]).collect();
        for Self { output, component } in places {
            component.channel.write_bits(&mut mask[output.0][component.element_offset..], u64::MAX);
        }
        mask.into_iter().collect()
    }

    pub fn is_in(self, mask: &Outputs) -> bool {
        self.component.channel.read_bits(&mask[self.output][self.component.element_offset..]) != 0
    }
}
