//! The `run` step, as it is written.

use std::{num::NonZeroU64, sync::Arc};

use indexmap::IndexMap;
use lenswork_script::Tags;
use lenswork_tables::{Field, names};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Executor, Value, groups::Grouping, ports};
use crate::{
    InputKind, Plan,
    dsa::{FieldEntry, OrText, Span, is_identifier},
    problem::Mistakes,
    steps::{Builder, refuse_repeats},
};

const MOST_COPIES: usize = 128;
const MOST_TURNS_BY_DEFAULT: u64 = 1000;

/// The `run` step: the Job Executor. Its DSA alone may stand in its place. Its ports are `rows`, `results` and `files`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Run")]
pub struct RunConfig {
    /// The child: a DSA's name, or a path from this DSA's folder, such as `./load_plant`.
    pub dsa: String,
    /// Which rows a child gets: `{rows}`, `{field}`, `{time}`, or `all`. By default one.
    group: Option<OrText<GroupConfig>>,
    /// The child's parameters. A name that it does not declare becomes a variable of the child.
    #[serde(default)]
    params: IndexMap<String, OrText<ParamSource>>,
    /// Whether the child also gets this job's parameters and variables. By default true.
    inherit: Option<bool>,
    /// How many children run at once. By default 1, which keeps their order.
    copies: Option<usize>,
    /// The child's output that leaves by `rows`, if it has several.
    output: Option<String>,
    /// The fields of `rows`: a name for text, or `{name: type}`. By default, as the child gives them.
    result_rows: Option<Vec<FieldEntry>>,
    /// Other names for the fields of `results` and `files`. An empty one leaves its field out.
    #[serde(default)]
    result_fields: IndexMap<String, Option<String>>,
    /// Takes no rows, and repeats the child until this expression is true.
    until: Option<String>,
    /// How often the child is repeated at most. With `until`, by default 1,000; reaching it then fails the step.
    max: Option<NonZeroU64>,
}

/// How a `run` step groups its rows. It has one of these keys.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Group")]
struct GroupConfig {
    /// This many rows; 0 is all.
    rows: Option<u64>,
    /// The rows that follow each other with one value of this field. NULL is a value.
    field: Option<String>,
    /// The rows that arrive within this time of the group's first, such as `500ms`.
    time: Option<Span>,
}

/// Where a child's parameter comes from. A value alone may stand in its place.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ParamSource {
    /// A field of the group's first row. It wins over `value`, even if it is empty.
    field: Option<String>,
    /// A text with substitutions.
    #[schemars(with = "Option<serde_json::Value>")]
    value: Option<String>,
}

impl From<String> for RunConfig {
    fn from(dsa: String) -> Self {
        Self { dsa, ..Self::default() }
    }
}

impl From<String> for GroupConfig {
    fn from(word: String) -> Self {
        Self { rows: (word == "all").then_some(0), ..Self::default() }
    }
}

impl From<String> for ParamSource {
    fn from(value: String) -> Self {
        Self { field: None, value: Some(value) }
    }
}

impl RunConfig {
    pub(super) fn build(&self, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Executor> {
        let child = mistakes.check(&["dsa"], builder.children[&self.dsa].clone());
        let grouping = mistakes.check(&["group"], self.grouping());
        let (first_text, params) = (builder.needs.texts.len(), self.params(builder, mistakes));
        let until = self.until.as_ref().map(|condition| builder.condition(condition, &["run", "until"], mistakes));
        let copies = self.copies.unwrap_or(1);
        if !(1..=MOST_COPIES).contains(&copies) {
            mistakes.add(&["copies"], format!("from 1 to {MOST_COPIES} children can run at once"));
        }
        let turns = self.max.map(NonZeroU64::get).or(until.map(|_| MOST_TURNS_BY_DEFAULT));
        if turns.is_some() && (self.group.is_some() || copies > 1) {
            mistakes.add(&[], "a loop takes no rows and runs one child at a time, so it has no `group` or `copies`");
        }
        let declared = self.result_rows.as_ref().map(|it| it.iter().map(FieldEntry::field).collect::<Vec<Field>>());
        let declared_names = declared.iter().flatten().map(|field| &field.name);
        refuse_repeats(declared_names, |_, _, message| mistakes.add(&["result_rows"], message));
        let (field_names, child) = (self.field_names(mistakes), child?);
        self.check_child(&child, mistakes);
        let output = child.output(self.output.as_deref()).map(|output| output.step).map_err(|it| it.to_string());
        if let (Err(cause), true) = (&output, self.output.is_some() || declared.is_some()) {
            mistakes.add(&[if self.output.is_some() { "output" } else { "result_rows" }], cause);
        }
        let inherits = self.inherit.unwrap_or(true);
        let is_scripted = builder.needs.texts.iter().skip(first_text).any(|text| text.uses.is_scripted);
        let mentions = |word| builder.needs.mentions(word) || child.mentions(word);
        let (names_loop, wants_all_rows) =
            (mentions("Loop"), mentions("Loop") && (mentions("dataArray") || mentions("row")));
        let grouping = grouping?;
        Some(Executor {
            child,
            grouping,
            params,
            inherits,
            copies,
            output,
            declared,
            field_names,
            until,
            turns,
            is_scripted,
            names_loop,
            wants_all_rows,
        })
    }

    fn grouping(&self) -> Result<Grouping, String> {
        let Some(OrText(group)) = &self.group else { return Ok(Grouping::Rows(1)) };
        match (group.rows, &group.field, group.time) {
            (Some(0), None, None) => Ok(Grouping::Rows(u64::MAX)),
            (Some(rows), None, None) => Ok(Grouping::Rows(rows)),
            (None, Some(field), None) => Ok(Grouping::Field(field.clone())),
            (None, None, Some(time)) => Ok(Grouping::Time(time.0)),
            _ => Err("a group is `all`, or has exactly one of `rows`, `field` and `time`".to_owned()),
        }
    }

    fn params(&self, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Vec<(String, Value)> {
        let params = self.params.iter().filter_map(|(name, OrText(source))| {
            if !is_identifier(name) {
                mistakes.add(&["params", name], "a parameter's name is made of letters, digits and `_`");
            }
            let text = |value: &String| builder.text(value, Tags::All, &["run", "params", name, "value"]).0;
            let value =
                source.field.clone().map(Value::Field).or_else(|| source.value.as_ref().map(text).map(Value::Text));
            let value =
                mistakes.check(&["params", name], value.ok_or_else(|| "give a `field` or a `value`".to_owned()));
            Some((name.clone(), value?))
        });
        params.collect()
    }

    fn field_names(&self, mistakes: &mut Mistakes) -> Vec<String> {
        let mut field_names: Vec<String> = ports::FIELDS.map(String::from).into();
        for (usual, name) in &self.result_fields {
            let unknown = || format!("there is no result field `{usual}`; {}", names::hint(usual, ports::FIELDS));
            let at =
                mistakes.check(&["result_fields", usual], names::position(ports::FIELDS, usual).ok_or_else(unknown));
            at.into_iter().for_each(|at| field_names[at] = name.clone().unwrap_or_default());
        }
        let of_results = field_names[..ports::FILE_NAME].iter().filter(|name| !name.is_empty());
        refuse_repeats(of_results, |_, _, message| mistakes.add(&["result_fields"], message));
        if field_names[ports::FILE_NAME].is_empty() {
            mistakes.add(&["result_fields"], "`FileName` is the only field of `files`, and cannot be left out");
        }
        field_names
    }

    fn check_child(&self, child: &Arc<Plan>, mistakes: &mut Mistakes) {
        let name = child.name();
        if let InputKind::Query { params: 1.. } = child.input {
            mistakes
                .add(&["dsa"], format!("the query of `{name}` has a `?`, which a child cannot be given; use `:name`"));
        }
        let lacking = child.params.iter().filter(|(name, it)| it.default.is_none() && !self.params.contains_key(*name));
        for (param, _) in lacking.filter(|_| self.inherit == Some(false)) {
            mistakes.add(&["params"], format!("`{name}` needs the parameter `{param}`"));
        }
    }
}
