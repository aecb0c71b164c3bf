//! The lens file.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

/// A lens: `lenses/NAME.yaml`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "Lens")]
pub struct Definition {
    /// What the lens is for.
    pub description: String,
    /// Each standard form, with the variants that mean it. They match whole words in any case, the longest first.
    pub terms: IndexMap<String, Vec<String>>,
    /// The wording of the output for each locale, such as `de` or `de-CH`.
    pub locales: IndexMap<String, Translation>,
}

/// One locale of a lens.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Translation {
    /// Each standard form, with its translation.
    pub terms: IndexMap<String, String>,
}

/// Something wrong in a lens file.
#[derive(Debug, PartialEq, Eq)]
pub struct Mistake {
    /// The keys that lead to it.
    pub path: Vec<String>,
    pub message: String,
    /// Whether the last key should have been one of the lens's terms.
    pub names_unknown_term: bool,
}

impl Definition {
    pub(crate) fn unknown_translations(&self) -> Vec<Mistake> {
        let translated =
            self.locales.iter().flat_map(|(locale, words)| words.terms.keys().map(move |term| (locale, term)));
        let unknown = translated.filter(|(_, term)| !self.terms.contains_key(*term));
        let mistakes = unknown.map(|(locale, term)| Mistake {
            path: ["locales", locale, "terms", term].map(str::to_owned).into(),
            message: format!("there is no term `{term}` to translate"),
            names_unknown_term: true,
        });
        mistakes.collect()
    }
}
