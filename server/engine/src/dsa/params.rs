//! A DSA's parameters, and the checking of a caller's values.

use std::fmt;

use arrow::array::ArrayRef;
use lenswork_tables::{
    FieldType, names,
    parse::{self, Spelling},
};
use schemars::JsonSchema;
use serde::Deserialize;

/// A parameter. SQL expressions read it as `$NAME`, and substitutions as `${NAME}` or `:NAME`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Param {
    /// A field type (by default `text`), or `name`: an SQL identifier, which a caller may set only from `one_of`.
    #[serde(default, rename = "type")]
    pub kind: ParamType,
    /// Without a default, the parameter is required. It may hold `#{…}`, which is made when the job starts.
    #[schemars(with = "Option<serde_json::Value>")]
    pub default: Option<String>,
    /// The only values that a caller may set.
    #[serde(default)]
    #[schemars(with = "Vec<serde_json::Value>")]
    pub one_of: Vec<String>,
    /// What it means, for the catalogue.
    #[serde(default)]
    pub description: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub enum ParamType {
    Value(FieldType),
    Name,
}

impl Default for ParamType {
    fn default() -> Self {
        Self::Value(FieldType::Text)
    }
}

impl TryFrom<String> for ParamType {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name == "name" { Ok(Self::Name) } else { name.parse().map(Self::Value) }
    }
}

impl fmt::Display for ParamType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(kind) => kind.fmt(formatter),
            Self::Name => formatter.write_str("name"),
        }
    }
}

impl Param {
    pub(crate) fn field_type(&self) -> FieldType {
        match self.kind {
            ParamType::Value(kind) => kind,
            ParamType::Name => FieldType::Text,
        }
    }

    /// The default, if it has an expression and is what a caller who gave `given` gets.
    pub(crate) fn computed(&self, given: Option<&str>) -> Option<&str> {
        self.default.as_deref().filter(|default| default.contains("#{") && given.is_none_or(|given| given == *default))
    }

    /// Reads a value that the DSA's author wrote, as a column of one row.
    pub(crate) fn read(&self, text: &str) -> Result<ArrayRef, String> {
        if self.kind == ParamType::Name && !text.split('.').all(super::is_identifier) {
            return Err(format!("{} is not a name of letters, digits and `_`", names::quote(text)));
        }
        parse::value(text, self.field_type(), Spelling::PROGRAM)
    }

    /// The value for a job whose caller gave `given`.
    pub(crate) fn resolve(&self, given: Option<&str>) -> Result<ArrayRef, String> {
        if self.computed(given).is_some() {
            return Ok(arrow::array::new_null_array(&self.field_type().arrow(), 1));
        }
        let Some(given) = given.filter(|given| Some(*given) != self.default.as_deref()) else {
            return self.read(self.default.as_deref().ok_or("it is required, but was not given")?);
        };
        if self.kind == ParamType::Name && self.one_of.is_empty() {
            return Err("it is a name, which a caller may set only if the DSA lists the choices in `one_of`".to_owned());
        }
        if !self.one_of.is_empty() && !self.one_of.iter().any(|choice| choice == given) {
            return Err(format!("{} is not allowed; {}", names::quote(given), names::hint(given, &self.one_of)));
        }
        self.read(given)
    }
}
