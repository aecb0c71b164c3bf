//! `route` sends each row to the first port whose condition holds. `filter` is a route with one port.
//!
//! They differ in the rows for which no condition holds: a filter drops them, and to a route they are bad rows.

use std::sync::Arc;

use arrow::{
    array::{Array, AsArray},
    buffer::BooleanBuffer,
    datatypes::{DataType, SchemaRef},
};
use indexmap::IndexMap;

use super::{Bind, Builder, Built, Cached, Fields, Operator, refuse_repeats};
use crate::{
    dsa::is_identifier,
    expr::{Expression, ScalarTypes, Syntax},
    problem::Mistakes,
    rows::{BadRows, Outcome, Rows, mask_of},
    run::{Result, StepContext},
};

pub fn build_filter(condition: &str, builder: &Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    assemble([("", condition)], builder, mistakes)
}

pub fn build(ports: &IndexMap<String, String>, builder: &Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    if ports.is_empty() {
        mistakes.add(&[], "a route needs at least one port");
        return None;
    }
    refuse_repeats(ports.keys(), |_, port, message| mistakes.add(&[port], message));
    for (position, (port, condition)) in ports.iter().enumerate() {
        if !is_identifier(port) || ["rejected", "stats"].iter().any(|taken| port.eq_ignore_ascii_case(taken)) {
            mistakes.add(
                &[port],
                "a port's name is made of letters, digits and `_`, and is neither `rejected` nor `stats`",
            );
        }
        if is_otherwise(condition) && position + 1 < ports.len() {
            mistakes.add(&[port], "`otherwise` takes every row that is left, so it must come last");
        }
    }
    let ports =
        ports.iter().map(|(port, condition)| (port.as_str(), if is_otherwise(condition) { "true" } else { condition }));
    assemble(ports, builder, mistakes)
}

fn is_otherwise(condition: &str) -> bool {
    condition.trim().eq_ignore_ascii_case("otherwise")
}

fn assemble<'a>(
    ports: impl IntoIterator<Item = (&'a str, &'a str)>,
    builder: &Builder<'_>,
    mistakes: &mut Mistakes,
) -> Option<Built> {
    let parse = |text| Syntax::of_expression(text, builder.params);
    let ports = ports.into_iter().map(|(port, text)| {
        Some((port.to_owned(), mistakes.check(&[port], parse(text)).or_else(|| parse("true").ok())?))
    });
    let ports: Vec<(String, Syntax)> = ports.collect::<Option<_>>()?;
    let reads = Fields::named(ports.iter().flat_map(|(_, syntax)| syntax.words()));
    let names = ports.iter().map(|(port, _)| port.clone()).collect();
    Some(Built {
        ports: names,
        ..Built::of_rows(Cached::new(Route { ports, scalars: builder.scalars.clone() }), reads)
    })
}

struct Route {
    ports: Vec<(String, Syntax)>,
    scalars: ScalarTypes,
}

struct Routing {
    schema: SchemaRef,
    /// Each with the label of its errors.
    conditions: Vec<(String, Expression)>,
    is_filter: bool,
}

impl Bind for Route {
    fn bind(&self, input: &SchemaRef, _: &Fields, mistakes: &mut Mistakes) -> Arc<dyn Operator> {
        let is_filter = self.ports[0].0.is_empty();
        let conditions = self.ports.iter().map(|(port, syntax)| {
            let label = if is_filter { String::new() } else { format!("port `{port}`: ") };
            (label, Expression::new(syntax, input, &self.scalars, Some(&DataType::Boolean), &[port], mistakes))
        });
        Arc::new(Routing { schema: input.clone(), conditions: conditions.collect(), is_filter })
    }
}

impl Operator for Routing {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn apply(&self, rows: &Rows, context: &StepContext<'_>) -> Result<Outcome> {
        let mut left = BooleanBuffer::new_set(rows.len());
        let (mut ports, mut bad) = (Vec::with_capacity(self.conditions.len()), BadRows::new());
        for (label, condition) in &self.conditions {
            let (holds, mut found) = condition.evaluate(&rows.batch, context.scalars(), label)?;
            let holds = holds.as_boolean();
            let taken =
                &left & &holds.nulls().map_or_else(|| holds.values().clone(), |nulls| nulls.inner() & holds.values());
            // A row that an earlier port took never met this condition.
            found.retain(|(row, _)| left.value(*row));
            left = &left ^ &taken;
            if !found.is_empty() {
                left = &left ^ &mask_of(&found, rows.len());
                bad.extend(found);
            }
            ports.push(rows.filter(taken)?);
        }
        if !self.is_filter {
            bad.extend(
                left.set_indices()
                    .map(|row| (row, "no port's condition holds; add a port with `otherwise`".to_owned())),
            );
        }
        Ok(Outcome::new(ports, bad, rows)?)
    }
}
