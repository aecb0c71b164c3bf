//! A project's lenses, each compiled when it is first used.

use std::{collections::BTreeMap, sync::Arc};

use lenswork_lens::{Definition, Lens};
use lenswork_tables::names;

use crate::{Problem, SourceFile, yaml::Document};

pub struct Lenses {
    files: BTreeMap<String, Arc<SourceFile>>,
    compiled: BTreeMap<String, Result<Arc<Lens>, Vec<Problem>>>,
}

impl Lenses {
    pub fn new(files: BTreeMap<String, Arc<SourceFile>>) -> Self {
        Self { files, compiled: BTreeMap::new() }
    }

    /// The file of the lens `name`.
    pub fn file(&self, name: &str) -> Result<Arc<SourceFile>, String> {
        self.files
            .get(name)
            .cloned()
            .ok_or_else(|| format!("there is no lens `{name}` in lenses/; {}", names::hint(name, self.files.keys())))
    }

    pub fn compile(&mut self, name: &str, file: &Arc<SourceFile>) -> Result<Arc<Lens>, Vec<Problem>> {
        self.compiled.entry(name.to_owned()).or_insert_with(|| compile(file)).clone()
    }

    /// The mistakes of all lenses, used or not.
    pub fn problems(mut self) -> Vec<Problem> {
        std::mem::take(&mut self.files)
            .iter()
            .filter_map(|(name, file)| self.compile(name, file).err())
            .flatten()
            .collect()
    }
}

fn compile(file: &Arc<SourceFile>) -> Result<Arc<Lens>, Vec<Problem>> {
    let (mut document, definition) = Document::read::<Definition>(file);
    let lens = definition.and_then(|definition| {
        let report = |mistake: lenswork_lens::Mistake| {
            let message = match mistake.path.last().filter(|_| mistake.names_unknown_term) {
                Some(term) => format!("{}; {}", mistake.message, names::hint(term, definition.terms.keys())),
                None => mistake.message,
            };
            document.report(&mistake.path, message);
        };
        Lens::new(&definition).map_err(|mistakes| mistakes.into_iter().for_each(report)).ok()
    });
    document.finish(lens.map(Arc::new))
}
