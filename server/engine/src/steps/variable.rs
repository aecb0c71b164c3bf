//! `variable`: sets a variable, or compares it.

use std::{cmp::Ordering, sync::Arc};

use arrow::{
    array::{Array, RecordBatch, StringViewArray},
    datatypes::SchemaRef,
};
use lenswork_script::{Kind, Tags, Text, World};
use lenswork_tables::{FieldType, names, text::as_text, types};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Body, Builder, Built, Effect,
    query::{Query, QueryConfig},
};
use crate::{
    dsa::{Names, Variable},
    plan::TextId,
    problem::Mistakes,
    rows::Rows,
    run::{Desk, Result, Spool, Work},
};

/// The `variable` step. It has one of `set`, `refresh`, `increment` and `evaluate`, and gives one row with its `value`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "VariableStep")]
pub struct VariableConfig {
    /// The variable. One that the project does not declare is text, and ends with the job.
    name: String,
    /// Its new value, with substitutions. Of the tags, only `<@ @>` is made.
    #[schemars(with = "Option<serde_json::Value>")]
    set: Option<String>,
    /// A query whose first value it takes. NULL, or no row, keeps the old value.
    refresh: Option<QueryConfig>,
    /// A number to add, which may be negative.
    #[schemars(with = "Option<serde_json::Value>")]
    increment: Option<String>,
    /// Compares it. The step's output is `true` or `false`.
    evaluate: Option<Comparison>,
}

/// What a variable is compared with.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Comparison {
    /// `=`, `<>`, `<`, `<=`, `>`, `>=` or `in`.
    op: String,
    /// A value with substitutions, in which no tag is made. For `in`, a list.
    #[schemars(with = "serde_json::Value")]
    value: Names,
}

type Test = fn(Ordering) -> bool;

const OPERATORS: [(&str, Test); 7] = [
    ("= == eq", Ordering::is_eq),
    ("<> != ne", Ordering::is_ne),
    ("< lt", Ordering::is_lt),
    ("<= le", Ordering::is_le),
    ("> gt", Ordering::is_gt),
    (">= ge", Ordering::is_ge),
    ("in", Ordering::is_eq),
];

struct VariableStep {
    name: String,
    action: Action,
}

enum Action {
    Set(TextId),
    Refresh(Query),
    Increment(TextId),
    Evaluate(Test, Vec<TextId>),
}

pub fn build(config: &VariableConfig, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    let action = match (&config.set, &config.refresh, &config.increment, &config.evaluate) {
        (Some(value), None, None, None) => Action::Set(builder.text(value, Tags::OnlyCommand, &["variable", "set"]).0),
        (None, Some(query), None, None) => {
            Action::Refresh(Query::new(query, false, builder, &["variable", "refresh"], mistakes)?)
        }
        (None, None, Some(amount), None) => {
            let (text, uses) = builder.text(amount, Tags::OnlyCommand, &["variable", "increment"]);
            if uses.outline.as_deref() == Some(amount) {
                mistakes.check(&["increment"], number(amount));
            }
            Action::Increment(text)
        }
        (None, None, None, Some(comparison)) => comparison.build(builder, mistakes)?,
        _ => {
            return mistakes.check(
                &[],
                Err("a `variable` step has one of `set`, `refresh`, `increment` and `evaluate`".to_owned()),
            );
        }
    };
    builder.needs.name_variable(&config.name, config.evaluate.is_none(), &["variable", "name"]);
    Some(Built::slow(Body::Effect(Box::new(VariableStep { name: config.name.clone(), action }))))
}

impl Comparison {
    fn build(&self, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Action> {
        let is_in = self.op.eq_ignore_ascii_case("in");
        let found = OPERATORS
            .iter()
            .find(|(spellings, _)| spellings.split(' ').any(|known| known.eq_ignore_ascii_case(&self.op)));
        let found = found.ok_or_else(|| format!("{} is not one of =, <>, <, <=, >, >= and in", names::quote(&self.op)));
        let (_, test) = mistakes.check(&["evaluate", "op"], found)?;
        let values: Vec<&str> = match self.value.as_slice() {
            // As ODI writes a list.
            [only] if is_in && !only.contains("#{") => only.split(',').map(str::trim).collect(),
            values => values.iter().map(String::as_str).collect(),
        };
        if values.len() != 1 && !is_in {
            mistakes.add(&["evaluate", "value"], "only `in` takes a list");
        }
        let texts = values
            .iter()
            .enumerate()
            .map(|(at, value)| builder.text(value, Tags::None, &["variable", "evaluate", "value", &at.to_string()]).0);
        Some(Action::Evaluate(*test, texts.collect()))
    }
}

fn number(text: &str) -> Result<Decimal, String> {
    Decimal::from_str_exact(text.trim()).map_err(|_| format!("{} is not a number", names::quote(text)))
}

/// The first value of the first row, if there is one. The rest is not read.
pub fn first_value(batches: impl IntoIterator<Item = Result<RecordBatch>>) -> Result<Text> {
    let batch =
        batches.into_iter().find(|batch| !batch.as_ref().is_ok_and(|batch| batch.num_rows() == 0)).transpose()?;
    let value = batch.map(|batch| as_text(&batch.column(0).slice(0, 1))).transpose()?.filter(|value| value.is_valid(0));
    Ok(value.map_or_else(Text::null, |value| Text::data(value.value(0), Kind::Text)))
}

impl VariableStep {
    fn current(&self, desk: &Desk<'_>) -> Text {
        desk.world.variable(&self.name).or_else(|| desk.world.param(&self.name)).unwrap_or_else(Text::null)
    }

    /// Returns the step's output.
    fn apply(&self, desk: &mut Desk<'_>) -> Result<Text> {
        let value = match &self.action {
            Action::Set(text) => desk.render(*text)?,
            Action::Refresh(query) => first_value(query.run(query.make(desk)?, &desk.context())?.1)?,
            Action::Increment(amount) => {
                let (old, amount) = (self.current(desk), number(desk.render(*amount)?.as_str())?);
                let old = old
                    .value()
                    .map_or(Ok(Decimal::ZERO), number)
                    .map_err(|cause| format!("variable `{}`: {cause}", self.name))?;
                Text::code(&old.checked_add(amount).ok_or("the sum is too large")?.to_string())
            }
            Action::Evaluate(test, values) => {
                let mut holds = false;
                for value in values {
                    let value = desk.render(*value)?;
                    holds |= self.compare(desk, *test, &value)?;
                }
                return Ok(Text::data(&holds.to_string(), Kind::Stamp));
            }
        };
        desk.world.set_variable(&self.name, &value)?;
        Ok(self.current(desk))
    }

    /// By the variable's type. Texts that are both numbers are ordered as numbers, but equal only if spelled alike.
    fn compare(&self, desk: &Desk<'_>, test: Test, value: &Text) -> Result<bool> {
        let (kind, current) = (desk.world.type_of(&self.name), self.current(desk));
        let typed = Variable { kind: if kind.is_numeric() { FieldType::Text } else { kind }, ..Variable::default() };
        let value = value.value().map(|value| typed.read(value)).transpose()?.flatten();
        let Some((ours, theirs)) = current.value().zip(value.as_deref()) else { return Ok(false) };
        let real =
            |text: &str| text.trim().parse::<f64>().map_err(|_| format!("{} is not a number", names::quote(text)));
        let asks_for_order = test(Ordering::Less) != test(Ordering::Greater);
        Ok(test(match (number(ours), number(theirs)) {
            (Ok(ours), Ok(theirs)) if kind.is_numeric() || asks_for_order => ours.cmp(&theirs),
            _ if kind.is_numeric() => real(ours)?.total_cmp(&real(theirs)?),
            _ => ours.cmp(theirs),
        }))
    }
}

fn schema() -> SchemaRef {
    types::schema([("value", FieldType::Text.arrow())])
}

impl Effect for VariableStep {
    fn check(&self, _: Option<&SchemaRef>, _: &mut Mistakes) -> Option<SchemaRef> {
        Some(schema())
    }

    fn perform(&self, work: &mut Work<'_>) -> Result<()> {
        let (output, context) = (self.apply(&mut work.desk)?, work.desk.context());
        let shown = output.value().map_or("NULL".to_owned(), names::quote);
        context.log(if let Action::Evaluate(..) = self.action {
            format!("the comparison is {shown}")
        } else {
            format!("`{}` is {shown}", self.name)
        });
        let row = RecordBatch::try_new(schema(), vec![Arc::new(StringViewArray::from(vec![output.value()]))])?;
        (work.output, work.rows) = (Some(Arc::new(Spool::of_rows(Rows::numbered(row, context.node(), 0)))), [0, 1, 0]);
        context.note(|note| note.output = Some(Ok(output)));
        Ok(())
    }

    fn preview(&self, desk: &mut Desk<'_>) -> Result<()> {
        let output = match &self.action {
            Action::Refresh(query) => query.show(desk).map(|()| self.current(desk))?,
            _ => self.apply(desk)?,
        };
        desk.context().note(|note| note.output = Some(Ok(output)));
        Ok(())
    }

    fn odi_type(&self) -> &'static str {
        match self.action {
            Action::Set(_) | Action::Increment(_) => "VS",
            Action::Refresh(_) => "V",
            Action::Evaluate(..) => "VE",
        }
    }
}
