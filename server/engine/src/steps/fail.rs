//! `fail`: ends the job with a message if any row reaches it.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use lenswork_script::Tags;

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
        if rows.len() == 0 {
            return Ok(Outcome::default());
        }
        let row = context.describe(Origin(rows.origins.value(0)));
        let message = context.at_desk(|desk| desk.render(self.message))?;
        Err(format!("{} (first at {row}, {})", message.as_str(), rows.sketch(0)?).into())
    }
}
