//! Variables: values that steps set, and that may last between jobs.

use std::{collections::BTreeMap, fmt};

use arrow::array::Array;
use lenswork_tables::{
    FieldType,
    parse::{self, Spelling},
    text::as_text,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::yaml::Document;

/// A variable. Substitutions read it as `#NAME`, `:NAME` or `${NAME}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Variable {
    /// A field type. By default `text`.
    #[serde(rename = "type")]
    pub kind: FieldType,
    /// Its value until a step sets one. By default NULL.
    #[schemars(with = "Option<serde_json::Value>")]
    pub default: Option<String>,
    /// Parameters. It has a value of its own for each of their values.
    pub per: Vec<String>,
    /// If false, each job starts from the default and stores nothing. By default true.
    pub lasting: bool,
    /// What it means.
    pub description: String,
}

impl Default for Variable {
    fn default() -> Self {
        Self { kind: FieldType::Text, default: None, per: Vec::new(), lasting: true, description: String::new() }
    }
}

impl Variable {
    /// A value in the one spelling of the variable's type. Empty text is NULL, unless that type is text.
    pub fn read(&self, text: &str) -> Result<Option<String>, String> {
        const MOST_BYTES: usize = 1 << 20;
        if text.len() > MOST_BYTES {
            return Err("a variable holds at most 1 MiB".to_owned());
        }
        let value = as_text(&parse::value(text, self.kind, Spelling::PROGRAM)?).map_err(|error| error.to_string())?;
        Ok(value.is_valid(0).then(|| value.value(0).to_owned()))
    }

    pub fn initial(&self) -> Option<String> {
        self.read(self.default.as_deref()?).ok()?
    }

    pub(crate) fn check(&self, name: &str, document: &mut Document) {
        if !super::is_identifier(name) || name.len() > 200 {
            document.report(&["variables", name], "a variable's name is made of up to 200 letters, digits and `_`");
        }
        if let Some(Err(cause)) = self.default.as_deref().map(|default| self.read(default)) {
            document.report(&["variables", name, "default"], cause);
        }
    }
}

/// One value of a lasting variable.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct VariableKey {
    pub name: String,
    /// The value of each parameter in its `per`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub per: BTreeMap<String, String>,
}

impl fmt::Display for VariableKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}`", self.name)?;
        self.per
            .iter()
            .try_for_each(|(param, value)| write!(formatter, " for {param}={}", lenswork_tables::names::quote(value)))
    }
}
