//! `map`: adds or replaces fields.
//!
//! As in a `SELECT`, each expression sees the row as it came in. It also sees the new fields above it.

use std::sync::Arc;

use arrow::{array::AsArray, datatypes::SchemaRef};
use indexmap::IndexMap;

use super::{Bind, Builder, Built, Cached, Fields, Operator, refuse_repeats};
use crate::{
    expr::{Expression, ScalarTypes, Syntax},
    problem::Mistakes,
    rows::{Assignment, BadRows, Outcome, Rows, field_position},
    run::{Result, StepContext},
};

pub fn build(fields: &IndexMap<String, String>, builder: &Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    refuse_repeats(fields.keys(), |_, name, message| mistakes.add(&[name], message));
    let parse = |text| Syntax::of_expression(text, builder.params);
    // A field with a mistake is NULL, so that the rest can still be checked.
    let fields = fields
        .iter()
        .map(|(name, text)| Some((name.clone(), mistakes.check(&[name], parse(text)).or_else(|| parse("null").ok())?)));
    let fields: Vec<(String, Syntax)> = fields.collect::<Option<_>>()?;
    let reads = Fields::named(fields.iter().flat_map(|(_, syntax)| syntax.words()));
    let sets = Fields::named(fields.iter().map(|(name, _)| name));
    Some(Built { sets, ..Built::of_rows(Cached::new(Map { fields, scalars: builder.scalars.clone() }), reads) })
}

struct Map {
    fields: Vec<(String, Syntax)>,
    scalars: ScalarTypes,
}

struct Mapping {
    fields: Vec<MappedField>,
    assignment: Assignment,
}

struct MappedField {
    label: String,
    expression: Expression,
    /// Adds it to what the expressions below see, if it is a new field that one of them may read.
    reveal: Option<Assignment>,
}

impl Bind for Map {
    fn bind(&self, input: &SchemaRef, _: &Fields, mistakes: &mut Mistakes) -> Arc<dyn Operator> {
        let mut visible = input.clone();
        let mut fields = Vec::new();
        for (position, (name, syntax)) in self.fields.iter().enumerate() {
            let expression = Expression::new(syntax, &visible, &self.scalars, None, &[name], mistakes);
            let is_read_below = Fields::named(self.fields[position + 1..].iter().flat_map(|(_, below)| below.words()))
                .contains(&lenswork_tables::names::fold(name));
            let reveal = (is_read_below && field_position(input, name).is_none())
                .then(|| Assignment::new(&visible, [(name.as_str(), expression.data_type.clone())]));
            visible = reveal.as_ref().map_or(visible, |reveal| reveal.schema.clone());
            fields.push(MappedField { label: format!("field `{name}`: "), expression, reveal });
        }
        let types = self
            .fields
            .iter()
            .zip(&fields)
            .map(|((name, _), field)| (name.as_str(), field.expression.data_type.clone()));
        Arc::new(Mapping { assignment: Assignment::new(input, types), fields })
    }
}

impl Operator for Mapping {
    fn schema(&self) -> &SchemaRef {
        &self.assignment.schema
    }

    fn apply(&self, rows: &Rows, context: &StepContext<'_>) -> Result<Outcome> {
        let (mut revealed, mut values, mut bad) = (None, Vec::with_capacity(self.fields.len()), BadRows::new());
        let held = context.hold();
        for field in &self.fields {
            context.give_way();
            let visible = revealed.as_ref().unwrap_or(rows);
            let (value, found) = field.expression.evaluate(&visible.batch, context.scalars(), &field.label)?;
            // Text may point into a block that holds every other column too.
            let used = value.as_string_view_opt().map(|it| it.total_buffer_bytes_used() + it.views().inner().len());
            held.grow(value.get_buffer_memory_size().min(used.unwrap_or(usize::MAX)))?;
            if let Some(reveal) = &field.reveal {
                revealed = Some(reveal.apply(visible, [value.clone()])?);
            }
            values.push(value);
            bad.extend(found);
        }
        Ok(Outcome { held: Some(held), ..Outcome::without(bad, rows, self.assignment.apply(rows, values)?)? })
    }
}
