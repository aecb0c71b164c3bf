//! A project's match models, each read when it is first used.

use std::{collections::BTreeMap, sync::Arc};

use lenswork_matching::Model;
use lenswork_tables::names;

use crate::SourceFile;

pub const FOLDER: &str = "matchers";

pub struct Matchers {
    files: BTreeMap<String, Arc<SourceFile>>,
    models: BTreeMap<String, Result<Arc<Model>, String>>,
}

impl Matchers {
    pub(crate) fn new(files: BTreeMap<String, Arc<SourceFile>>) -> Self {
        Self { files, models: BTreeMap::new() }
    }

    /// `written` may have the folder and the file's extension. Gives the name without them, its file and its model.
    pub(crate) fn get(&mut self, written: &str) -> Result<(String, Arc<SourceFile>, Arc<Model>), String> {
        let found = [written, super::name_of(written, FOLDER)].into_iter().find_map(|it| self.files.get_key_value(it));
        let Some((name, file)) = found else {
            return Err(format!(
                "there is no model `{written}` in {FOLDER}/; {}",
                names::hint(written, self.files.keys())
            ));
        };
        let read = || Model::from_text(&file.text).map(Arc::new).map_err(|error| format!("{}: {error}", file.path));
        Ok((name.clone(), file.clone(), self.models.entry(name.clone()).or_insert_with(read).clone()?))
    }
}
