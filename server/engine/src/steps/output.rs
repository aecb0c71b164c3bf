//! `output`: a named result. The step only picks the fields; its stage hands the rows to the host.

use std::sync::Arc;

use arrow::datatypes::{DataType, SchemaRef};
use lenswork_tables::types;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Bind, Built, Cached, Fields, Operator, refuse_repeats};
use crate::{
    problem::Mistakes,
    rows::{Outcome, Rows},
    run::{Result, StepContext},
};

/// A list of fields, or `all`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a list of fields, as in [id, description], or `all`")]
#[schemars(rename = "Output")]
pub enum OutputConfig {
    All(All),
    Fields(Vec<String>),
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum All {
    All,
}

pub fn build(config: &OutputConfig, mistakes: &mut Mistakes) -> Option<Built> {
    let reads = match config {
        OutputConfig::All(_) => Fields::All,
        OutputConfig::Fields(names) if names.is_empty() => {
            return mistakes.check(&[], Err("an output needs at least one field".to_owned()));
        }
        OutputConfig::Fields(names) => {
            refuse_repeats(names, |position, _, message| mistakes.add(&[&position.to_string()], message));
            Fields::named(names)
        }
    };
    Some(Built::of_rows(Cached::new(config.clone()), reads))
}

struct Selection {
    schema: SchemaRef,
    columns: Vec<usize>,
}

impl Bind for OutputConfig {
    fn bind(&self, input: &SchemaRef, _: &Fields, mistakes: &mut Mistakes) -> Arc<dyn Operator> {
        let Self::Fields(names) = self else {
            return Arc::new(Selection { schema: input.clone(), columns: (0..input.fields().len()).collect() });
        };
        let columns: Vec<Option<usize>> =
            names.iter().enumerate().map(|(at, name)| mistakes.field(&[&at.to_string()], name, input)).collect();
        let data_types =
            columns.iter().map(|column| column.map_or(DataType::Null, |at| input.field(at).data_type().clone()));
        Arc::new(Selection {
            schema: types::schema(names.iter().zip(data_types)),
            columns: columns.into_iter().flatten().collect(),
        })
    }
}

impl Operator for Selection {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn apply(&self, rows: &Rows, _: &StepContext<'_>) -> Result<Outcome> {
        Ok(Outcome::of(
            rows.with_columns(&self.schema, self.columns.iter().map(|&at| rows.batch.column(at).clone()).collect())?,
        ))
    }
}
