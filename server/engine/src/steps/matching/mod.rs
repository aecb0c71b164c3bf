//! `match`: sorts rows into new ones, duplicates and doubtful ones, among themselves or against a reference.
//!
//! A score depends on the other rows, so the step starts a stage and reads its rows twice: first all of their texts,
//! and then each batch again, to pass it on with its verdicts.

mod config;
mod texts;

use std::sync::{Arc, OnceLock};

use arrow::{
    array::{ArrayRef, Float64Array, StringViewArray},
    buffer::BooleanBuffer,
    datatypes::{DataType, Schema, SchemaRef},
};
use config::FieldNames;
pub use config::MatchConfig;
use lenswork_matching::{Bands, Control, Link, Matcher, Model, Survivor, Tables, Verdict, Verdicts};
use lenswork_tables::text::compact;
pub use texts::{ATTRIBUTES, MatchedColumns, MatchedTexts};

use super::{Body, Builder, Built, Feed, Fields, Task};
use crate::{
    problem::Mistakes,
    rows::{Assignment, Outcome, Rows, field_position},
    run::{Concatenation, Error, Result, Spool, StepContext},
};

const PORTS: [&str; 3] = ["new", "duplicate", "doubtful"];
/// It cannot spill to disk. This is room for about two million short rows.
const DEFAULT_MEMORY_MB: u64 = 4096;
pub const MATCH_ID: &str = "match_id";
const MATCH_TEXT: &str = "match_text";
const MATCH_REASON: &str = "match_reason";

pub struct Matching {
    /// Of the rows, and of the reference.
    names: [FieldNames; 2],
    has_reference: bool,
    compares_attributes: bool,
    model: Option<Arc<Model>>,
    bands: Bands,
    survivor: Survivor,
}

pub fn build(config: &MatchConfig, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Built {
    let model = config.model.as_ref().and_then(|name| {
        let (name, file, model) = mistakes.check(&["model"], builder.matchers.get(name))?;
        builder.used_matchers.insert(name, file);
        Some(model)
    });
    let matching = Matching {
        names: config.names(model.as_deref(), mistakes),
        has_reference: config.against.is_some(),
        compares_attributes: config.compares_attributes(),
        bands: config.bands(mistakes),
        survivor: config.survivor(mistakes),
        model,
    };
    let FieldNames { id, fields } = &matching.names[0];
    let attributes = matching.compares_attributes.then_some(ATTRIBUTES);
    Built {
        ports: PORTS.map(String::from).into(),
        tables: config.against.iter().cloned().collect(),
        reads: Fields::named(fields.iter().chain([id]).map(String::as_str).chain(attributes)),
        ..Built::slow(Body::Match(Box::new(matching)))
    }
}

impl Matching {
    /// The field that tells its rows apart.
    pub fn id(&self) -> &str {
        &self.names[0].id
    }

    /// The fields that it compares.
    pub fn fields(&self) -> &[String] {
        &self.names[0].fields
    }

    pub fn check(&self, input: &SchemaRef, tables: &[Option<SchemaRef>], mistakes: &mut Mistakes) -> SchemaRef {
        self.columns(input, tables.first().and_then(Option::as_deref), mistakes);
        self.assignment(input).schema
    }

    fn columns(&self, input: &Schema, reference: Option<&Schema>, mistakes: &mut Mistakes) -> Vec<MatchedColumns> {
        let schemas: Vec<&Schema> = std::iter::once(input).chain(reference).collect();
        let attributes = |schema: &Schema| {
            field_position(schema, ATTRIBUTES).filter(|at| matches!(schema.field(*at).data_type(), DataType::Map(..)))
        };
        let has_attributes = self.compares_attributes && schemas.iter().all(|schema| attributes(schema).is_some());
        let sides = schemas.iter().zip(&self.names).enumerate().map(|(side, (schema, names))| {
            let mut find = |key: &str, name: &str| {
                let found = mistakes.field(&[key], name, schema);
                if let (None, 1, Some(mistake)) = (found, side, mistakes.0.last_mut()) {
                    mistake.message.insert_str(0, "in the reference, ");
                }
                found
            };
            MatchedColumns {
                id: find("id", &names.id).unwrap_or(0),
                fields: names.fields.iter().map(|name| find("fields", name)).collect(),
                attributes: attributes(schema).filter(|_| has_attributes),
            }
        });
        sides.collect()
    }

    fn assignment(&self, input: &Schema) -> Assignment {
        let text = |name| (name, DataType::Utf8View);
        let fields = [text(MATCH_ID), text(MATCH_TEXT), ("match_score", DataType::Float64), text(MATCH_REASON)];
        Assignment::new(input, fields.into_iter().chain((!self.has_reference).then(|| text("cluster"))))
    }

    pub fn open(&self, input: Concatenation, tables: &[Arc<Spool>], context: &StepContext<'_>) -> Result<Feed> {
        let (reference, mut mistakes) =
            (tables.first().map(|it| Concatenation::new(vec![it.clone()])), Mistakes::default());
        let columns = self.columns(&input.schema, reference.as_ref().map(|it| &*it.schema), &mut mistakes);
        mistakes.into_result()?;
        let decimal_mark = context.arguments().locales.input_decimal_mark;
        let mut texts: Vec<_> = columns.into_iter().map(|it| MatchedTexts::new(it, decimal_mark)).collect();
        let limit = context.environment().step_memory_bytes_or(DEFAULT_MEMORY_MB);
        let (held, refusal) = (context.hold(), OnceLock::new());
        let take = |bytes: usize| {
            if bytes <= limit {
                return held.grow_to(bytes);
            }
            let megabytes = limit >> 20;
            Err(Error::Limit(format!(
                "matching these rows needs more than {megabytes} MB of memory; raise `step_memory_mb` in lenswork.yaml"
            )))
        };
        let mut text_bytes = 0;
        for (texts, rows) in texts.iter_mut().zip(std::iter::once(input.clone()).chain(reference)) {
            for rows in rows.into_rows() {
                context.check_stop()?;
                texts.push(&rows?.batch)?;
                take(text_bytes + texts.bytes)?;
            }
            text_bytes += texts.bytes;
        }
        let (fields, reference) = (self.names[0].fields.clone(), texts.get(1).map(MatchedTexts::table));
        let tables = Tables { fields, rows: texts[0].table(), reference, share_ids: true };
        let has_room = |bytes| take(text_bytes + bytes).map_err(|error| refusal.set(error)).is_ok();
        let (verdicts, values) = self.judge(&tables, &has_room, context).map_err(|error| match error {
            lenswork_matching::Error::Stopped => Error::Stopped,
            lenswork_matching::Error::TooLarge => refusal.into_inner().unwrap_or(Error::Stopped),
            lenswork_matching::Error::Invalid(message) => message.into(),
        })?;

        let (assignment, mut passed) = (Arc::new(self.assignment(&input.schema)), 0);
        let schema = assignment.schema.clone();
        let tasks = input.into_rows().map(move |rows| {
            let (rows, assignment) = (rows?, assignment.clone());
            let values: Vec<ArrayRef> = values.iter().map(|column| column.slice(passed, rows.len())).collect();
            let ports: Vec<usize> = verdicts[passed..][..rows.len()].iter().map(port_of).collect();
            passed += rows.len();
            Ok(Box::new(move || sort(&assignment.apply(&rows, values.iter().map(compact))?, &ports)) as Task)
        });
        Ok(Feed { schema, more_schemas: Vec::new(), rejected_schema: None, tasks: Box::new(tasks) })
    }

    /// Each row's verdict, and the columns of [`Self::assignment`].
    fn judge(
        &self,
        tables: &Tables<'_>,
        has_room: &(dyn Fn(usize) -> bool + Sync),
        context: &StepContext<'_>,
    ) -> lenswork_matching::Result<(Vec<Verdict>, Vec<ArrayRef>)> {
        if !self.has_reference {
            let in_field = |error| lenswork_matching::Error::Invalid(format!("field `{}`: {error}", self.id()));
            tables.rows.rows_by_id().map_err(in_field)?;
        }
        let control = Control { threads: context.threads(), has_room, watch: &|_, _, _| context.check_stop().is_ok() };
        let matcher = Matcher::new(tables, self.model.as_deref(), &[], control)?;
        let Verdicts { of_rows, clusters } = matcher.verdicts(self.bands, self.survivor)?;

        let links = |field| of_rows.iter().map(move |it| it.link().filter(|_| context.wanted().contains(field)));
        let explained: Vec<Link> = links(MATCH_REASON).flatten().copied().collect();
        let (mut reasons, counterparts) =
            (matcher.reasons(&explained, clusters.as_ref())?.into_iter(), tables.counterparts());
        let mut values = vec![
            text_column(links(MATCH_ID).map(|link| Some(counterparts.ids[link?.counterpart]))),
            text_column(links(MATCH_TEXT).map(|link| Some(counterparts.text(link?.counterpart)))),
            Arc::new(Float64Array::from_iter(of_rows.iter().map(|verdict| Some(verdict.link()?.score)))),
            text_column(links(MATCH_REASON).map(|link| link.and_then(|_| reasons.next()))),
        ];
        values.extend(clusters.map(|it| text_column(it.survivors.iter().map(|row| Some(tables.rows.ids[*row])))));
        Ok((of_rows, values))
    }
}

fn text_column(texts: impl Iterator<Item = Option<impl AsRef<str>>>) -> ArrayRef {
    Arc::new(StringViewArray::from_iter(texts))
}

/// Its place in [`PORTS`].
fn port_of(verdict: &Verdict) -> usize {
    match verdict {
        Verdict::New => 0,
        Verdict::Duplicate(_) => 1,
        Verdict::Doubtful(_) => 2,
    }
}

fn sort(rows: &Rows, ports: &[usize]) -> Result<Outcome> {
    let of_port = |port| rows.filter(BooleanBuffer::collect_bool(rows.len(), |row| ports[row] == port));
    Ok(Outcome::of_ports((0..PORTS.len()).map(of_port).collect::<Result<_, _>>()?))
}
