//! Code templates: the project's own under `templates/`, and the built-in ones, which are such files too.

use std::{collections::BTreeMap, sync::Arc};

use lenswork_tables::names;

use crate::SourceFile;

const BUILT_IN: [(&str, &str); 4] = [
    ("append", include_str!("../../templates/append.yaml")),
    ("replace", include_str!("../../templates/replace.yaml")),
    ("merge", include_str!("../../templates/merge.yaml")),
    ("history", include_str!("../../templates/history.yaml")),
];

/// By name. One of the project's own takes the place of a built-in one.
pub struct Templates(pub BTreeMap<String, Arc<SourceFile>>);

impl Templates {
    pub fn new(own: BTreeMap<String, Arc<SourceFile>>) -> Self {
        let file = |name, text: &str| {
            Arc::new(SourceFile { path: format!("built-in template {name}"), text: text.to_owned() })
        };
        Self(BUILT_IN.iter().map(|(name, text)| ((*name).to_owned(), file(name, text))).chain(own).collect())
    }

    pub fn get(&self, name: &str) -> Result<&Arc<SourceFile>, String> {
        self.0.get(name).ok_or_else(|| {
            format!("there is no template {}; {}", names::list([name]), names::hint(name, self.0.keys()))
        })
    }
}
