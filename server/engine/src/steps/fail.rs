//! `fail`: ends the job with a message if any row reaches it.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use lenswork_script::Tags;
use lenswork_tables::{names, text::as_text};

use super::{Bind, Builder, Built, Cached, Fields, Operator};
use crate::{
    plan::TextId,
    problem::Mistakes,
    rows::{Origin, Outcome, Rows},
    run::{Result, StepContext},
};

pub fn build(message: &str, builder: &mut Builder<'_>) -> Built {
    let (message, _) = builder.text(message, Tags::None, &["fail"]);
    Built { ports: Vec::new(), ..Built::of_rows(Cached::new(Fail(message)), Fields::All) }
}

struct Fail(TextId);

struct Guard {
    message: TextId,
    schema: SchemaRef,
}

impl Bind for Fail {
    fn bind(&self, input: &SchemaRef, _: &Fields, _: &mut Mistakes) -> Arc<dyn Operator> {
        Arc::new(Guard { message: self.0, schema: input.clone() })
    }
}

impl Operator for Guard {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn apply(&self, rows: &Rows, context: &StepContext<'_>) -> Result<Outcome> {
        const FIELDS_SHOWN: usize = 4;
        if rows.len() == 0 {
            return Ok(Outcome { ports: Vec::new(), rejected: None });
        }
        let mut shown = Vec::new();
        for (position, (field, column)) in self.schema.fields().iter().zip(rows.batch.columns()).enumerate() {
            if position < FIELDS_SHOWN || field.name() == "error" {
                shown.push(format!("`{}` is {}", field.name(), names::show(&as_text(&column.slice(0, 1))?, 0)));
            }
        }
        let row = context.describe(Origin(rows.origins.value(0)));
        let message = context.at_desk(|desk| desk.render(self.message))?;
        Err(format!("{} (first at {row}, where {})", message.as_str(), shown.join(", ")).into())
    }
}
