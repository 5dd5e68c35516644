//! A finding's shaders as people read them: SPIR-V, GLSL and the driver's own code.

use std::collections::BTreeSet;

use isomer_drivers::DriverCode;
use isomer_harness::Finding;
use isomer_job::{Origin, ToolError, decompile, decompile_to_hlsl, disassemble};
use isomer_store::{DRIVER_CODE, Files};
use serde::Serialize;

use crate::listing::{Comparison, Excerpt, Notation};

const SOURCE: &str = "original-source.txt";

/// Each way to write a module: its title, the ending of its file, its notation and its tool.
type Language = (&'static str, &'static str, Notation, fn(&[u32]) -> Result<String, ToolError>);
const SPIRV: Language = ("SPIR-V", "spvasm", Notation::SpirV, disassemble);
const GLSL: Language = ("GLSL", "glsl", Notation::Source, decompile);
const HLSL: Language = ("HLSL", "hlsl", Notation::Source, decompile_to_hlsl);

pub(crate) struct Shaders {
    /// The failing shader, beside the one that passes if there is one.
    pub failing: Vec<View>,
    pub reduced: Vec<View>,
}

/// One tab of a page.
#[derive(Serialize)]
pub(crate) struct View {
    pub title: String,
    pub comparison: Option<Comparison>,
    pub excerpt: Option<Excerpt>,
    /// Those that have all of it. Of two, the one that passes is first.
    files: Vec<String>,
    remark: Option<&'static str>,
}

struct Listing {
    file: String,
    text: String,
}

/// Writes listings into a finding's files, and notes why any is missing.
pub(crate) struct Lister<'a> {
    pub files: &'a mut Files,
    pub omissions: &'a mut BTreeSet<String>,
}

impl Lister<'_> {
    pub fn shaders(&mut self, Finding { description, evidence }: &Finding) -> Shaders {
        let original = &evidence.job[description.shader];
        let is_original = evidence.shrunk_log.is_empty();
        let twin = evidence.twin.as_ref().filter(|_| evidence.shrunk_log.len() > 1);
        let mut failing = in_each_language(|language @ (title, _, notation, _)| {
            let whole = self.list("original", &original.words, language);
            if is_original {
                return View::of(title, notation, None, whole);
            }
            let passing = twin.map_or(whole, |twin| self.list("twin", twin, language));
            View::of(title, notation, passing, Some(self.list("variant", &evidence.variant, language)?))
        });
        if let Origin::Source(text) = &original.origin {
            self.files.add(SOURCE, text.as_str());
            let source = Listing { file: SOURCE.into(), text: text.clone() };
            failing.splice(..0, View::of("Source", Notation::Source, None, is_original.then_some(source)));
        }
        failing.extend(driver_views(&evidence.driver_code));
        evidence.tool_output.as_ref().and_then(|words| self.list("tool-output", words, SPIRV));

        let mut reduced = in_each_language(|language @ (title, _, notation, _)| {
            View::of(title, notation, None, self.list("reduced", &evidence.reduced.as_ref()?.words, language))
        });
        // It is short enough to be read as source first.
        reduced.reverse();
        Shaders { failing, reduced }
    }

    fn list(&mut self, stem: &str, words: &[u32], (_, ending, _, write): Language) -> Option<Listing> {
        let file = format!("{stem}.{ending}");
        let omission = match write(words) {
            Ok(text) => {
                self.files.add(&file, text.as_str());
                return Some(Listing { file, text });
            }
            Err(missing @ ToolError::Missing { .. }) => {
                format!("{missing}. With it, `isomer report` adds more listings.")
            }
            Err(error) => format!("There is no {file}: {error}"),
        };
        self.omissions.insert(omission);
        None
    }
}

/// SPIR-V, and then GLSL. HLSL stands in for that where a buffer has gaps that GLSL cannot declare.
fn in_each_language(mut view: impl FnMut(Language) -> Option<View>) -> Vec<View> {
    [view(SPIRV), view(GLSL).or_else(|| view(HLSL))].into_iter().flatten().collect()
}

fn driver_views(sides: &[DriverCode; 2]) -> Vec<View> {
    let mut seen = BTreeSet::new();
    let titles: Vec<_> =
        sides.iter().flat_map(DriverCode::sections).map(|(title, _)| title).filter(|&t| seen.insert(t)).collect();
    let executables: BTreeSet<_> = titles.iter().map(|title| title.rsplit_once(": ").map(|(first, _)| first)).collect();
    let view = |&title: &&str| {
        let [passing, failing] = [0, 1].map(|side| {
            let (_, text) = sides[side].sections().find(|&(other, _)| other == title)?;
            Some(Listing { file: DRIVER_CODE[side].into(), text: text.into() })
        });
        let short = title.rsplit(": ").next().filter(|_| executables.len() == 1);
        View::of(short.unwrap_or(title), Notation::Driver, passing, failing)
    };
    titles.iter().filter_map(view).collect()
}

impl View {
    fn of(title: &str, notation: Notation, passing: Option<Listing>, failing: Option<Listing>) -> Option<Self> {
        let comparison =
            passing.as_ref().zip(failing.as_ref()).map(|(a, b)| Comparison::of(&a.text, &b.text, notation));
        let remark = match (&comparison, notation) {
            (Some(Some(_)), Notation::Driver) => {
                Some("Lines that differ only in the numbers of values and registers count as equal.")
            }
            (Some(None), Notation::Driver) => {
                Some("Both shaders give this, apart from the numbers of values and registers.")
            }
            (Some(None), _) => Some("Both shaders give this."),
            _ => failing.is_none().then_some("This is of the shader that passes. There is none of the one that fails."),
        };
        let (comparison, alone) = (comparison.flatten(), failing.as_ref().or(passing.as_ref())?);
        Some(Self {
            title: title.into(),
            excerpt: comparison.is_none().then(|| Excerpt::of(&alone.text, notation)),
            comparison,
            files: [passing, failing].into_iter().flatten().map(|listing| listing.file).collect(),
            remark,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_section_of_the_drivers_code_is_a_view_of_the_sides_that_have_it() {
        let passing = "\n==== Shader: NIR\nssa_1 = iadd\n\n==== Shader: Assembly\nv_add v1\n\n==== Shader: Statistics\nVGPRs: 4\n";
        let failing = "\n==== Shader: NIR\nssa_1 = isub\n\n==== Shader: Assembly\nv_add v2\n";
        let views = driver_views(&[passing, failing].map(|code| DriverCode(code.into())));
        let seen: Vec<_> =
            views.iter().map(|view| (&*view.title, view.comparison.is_some(), view.files.len())).collect();
        assert_eq!(seen, [("NIR", true, 2), ("Assembly", false, 2), ("Statistics", false, 1)]);
    }
}
