//! What a caller gives a job, checked before the job exists.

use std::{collections::BTreeMap, sync::Arc};

use chrono::{DateTime, Utc};
use datafusion::common::ScalarValue;
use lenswork_lens::Locales;
use lenswork_script::{Text, Turn};
use lenswork_tables::{
    names,
    parse::{Spelling, decimal_mark, parse_locale},
};
use serde::{Deserialize, Serialize};

use super::{InputKind, Plan};
use crate::dsa::{Param, ParamType};

/// As the caller wrote them. Empty means not given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub query_params: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub locale: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub input_locale: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub separator: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub filter_data: bool,
    /// By default, the time at which the job was accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan_time: Option<DateTime<Utc>>,
    /// What `Job.eventData` gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    /// No caller can give this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heritage: Option<Heritage>,
}

impl Options {
    /// Of the texts whose length is the caller's choice.
    pub fn bytes(&self) -> usize {
        let texts = self.params.values().chain(&self.query_params).chain(&self.event);
        texts.chain([&self.locale, &self.input_locale, &self.separator]).map(String::len).sum()
    }
}

/// What a child has from the step that runs it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Heritage {
    /// By the step's `params`.
    pub(crate) given: BTreeMap<String, Text>,
    /// The parameters and variables of the jobs above it.
    pub(crate) inherited: Arc<BTreeMap<String, Text>>,
    pub(crate) turn: Option<Turn>,
}

impl Heritage {
    pub(crate) fn get(&self, name: &str) -> Option<&Text> {
        self.given.get(name).or_else(|| self.inherited.get(name))
    }
}

impl Options {
    pub fn locales(&self) -> Result<Locales, String> {
        let read = |name| {
            parse_locale(name)
                .map(|locale| locale.map(|locale| (locale.id.to_string(), decimal_mark(&locale))).unwrap_or_default())
        };
        let ((output, output_decimal_mark), (input, input_decimal_mark)) =
            (read(&self.locale)?, read(&self.input_locale)?);
        Ok(Locales { output, output_decimal_mark, input, input_decimal_mark })
    }
}

/// [`Options`] that fit a plan.
pub struct Arguments {
    /// In the order of the plan's parameters.
    pub(crate) params: Vec<ScalarValue>,
    /// Those that are NULL until the job has made their default.
    pub(crate) computed: Vec<usize>,
    pub(crate) plan_time: Option<DateTime<Utc>>,
    pub(crate) event: Option<String>,
    pub(crate) query_params: Vec<String>,
    pub(crate) heritage: Heritage,
    pub(crate) locales: Locales,
    /// Of the output and the input, as the caller wrote them.
    pub(crate) locale_names: [String; 2],
    pub(crate) spelling: Spelling,
    /// If control characters are dropped, the separator, whose own are kept.
    pub(crate) filter_data: Option<String>,
}

impl Plan {
    /// The error names what is wrong, and what would be right.
    pub fn arguments(&self, options: &Options) -> Result<Arguments, String> {
        let dsa = self.name();
        if let Some(unknown) = options.params.keys().find(|name| !self.params.contains_key(*name)) {
            return Err(format!(
                "the DSA `{dsa}` has no parameter {}; {}",
                names::list([unknown]),
                names::hint(unknown, self.params.keys())
            ));
        }
        let heritage = options.heritage.clone().unwrap_or_default();
        let params = self.params.iter().map(|(name, param)| {
            let value = match heritage.get(name).filter(|text| param.one_of.is_empty() && !text.has_foreign_data()) {
                // An author may give a name that a caller may not.
                Some(code) if param.kind == ParamType::Name => param.read(code.as_str()),
                _ => param.resolve(options.params.get(name).map(String::as_str)),
            };
            let value = value.map_err(|cause| format!("parameter `{name}`: {cause}"))?;
            ScalarValue::try_from_array(&value, 0).map_err(|error| error.to_string())
        });
        let params = params.collect::<Result<_, _>>()?;

        for name in
            self.nodes.iter().flat_map(|node| &node.needs.recipient_params).filter(|_| options.heritage.is_none())
        {
            let given = options.params.get(name).filter(|given| !given.trim().is_empty());
            let checked = given.map(|given| self.environment.mailer()?.recipients(given, false)).transpose();
            checked.map_err(|cause| format!("parameter `{name}`: {cause}"))?;
        }
        match (&self.input, options.query_params.len()) {
            (InputKind::Query { params }, given) if *params != given => {
                return Err(format!(
                    "the query of `{dsa}` takes {}, but got {given}",
                    names::count(*params, "query parameter")
                ));
            }
            (InputKind::None | InputKind::Rows { .. }, 1..) => {
                return Err(format!("the DSA `{dsa}` has no query as its input, so it takes no query parameters"));
            }
            _ => {}
        }
        if options.separator.contains(['\r', '\n']) || options.separator.chars().count() > 8 {
            return Err(format!(
                "{} cannot be the separator; use a character such as | or ;",
                names::quote(&options.separator)
            ));
        }
        let is_computed =
            |(name, param): (&String, &Param)| param.computed(options.params.get(name).map(String::as_str)).is_some();
        Ok(Arguments {
            params,
            computed: self
                .params
                .iter()
                .enumerate()
                .filter(|(_, param)| is_computed(*param))
                .map(|(at, _)| at)
                .collect(),
            plan_time: options.plan_time,
            event: options.event.clone(),
            query_params: options.query_params.clone(),
            heritage,
            locales: options.locales()?,
            locale_names: [options.locale.clone(), options.input_locale.clone()],
            spelling: Spelling::of_locale(&options.input_locale)?,
            filter_data: options.filter_data.then(|| options.separator.clone()),
        })
    }

    /// The message for a caller who sends rows to a DSA that takes none.
    pub fn refuse_rows(&self) -> String {
        match self.input {
            InputKind::Query { .. } => {
                format!("the DSA `{}` reads its input from a database; give it query parameters, not rows", self.name())
            }
            _ => format!("the DSA `{}` has no input, so it takes no rows", self.name()),
        }
    }
}
