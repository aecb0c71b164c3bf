//! Lenses, read in this process. `tests/scenarios/lenses.txt` and `built_in_lenses.txt` go through the command line.

mod learned;
mod properties;
mod quantities;
mod real_data;
mod rules;

use std::sync::Arc;

use lenswork_engine::{Options, project::Lenses};
use lenswork_lens::{Lens, Locales, Reader};

use crate::support::Project;

/// A built-in lens by its name, or else a lens file's text.
fn lens(source: &str) -> [Arc<Lens>; 1] {
    let project = Project::new(&[("lens.yaml", source)]);
    let argument =
        if source.contains(':') { project.path("lens.yaml").display().to_string() } else { source.to_owned() };
    [Lenses::open(&argument).unwrap().unwrap_or_else(|problems| panic!("{}", problems[0])).lens.clone()]
}

fn locales(output: &str, input: &str) -> Locales {
    Options { locale: output.to_owned(), input_locale: input.to_owned(), ..Options::default() }.locales().unwrap()
}

fn reader<'a>(lenses: &'a [Arc<Lens>], locale: &str) -> Reader<'a> {
    Reader::new(lenses, &locales(locale, ""))
}
