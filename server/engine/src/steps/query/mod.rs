//! `query`: rows from a database. It is also a DSA's input, a lookup's table, and what refreshes a variable.

mod incremental;
mod known;

use std::sync::Arc;

use arrow::{array::RecordBatch, datatypes::SchemaRef};
use incremental::{Incremental, Sieve};
use lenswork_connect::{Argument, ArgumentType, Call, Database};
use lenswork_script::{
    Phase, Tags, Text,
    sql::{self, Bindings, Placeholder, Statement},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Builder, Built, Feed, Source};
use crate::{
    plan::{OwnedRoles, TextId},
    problem::Mistakes,
    rows::require_distinct_names,
    run::{Desk, Error, Mark, Result, Spool, StepContext},
};

/// A query.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Query")]
pub struct QueryConfig {
    /// A connection of `lenswork.yaml`.
    pub connection: String,
    /// The database's own SQL, with substitutions. `:NAME` binds a parameter or a variable, and `??` is a question mark.
    pub sql: String,
    /// For a DSA's input or a `query` step: gives only the rows that no earlier job has given.
    incremental: Option<Incremental>,
}

pub struct Query {
    connection: String,
    database: Arc<Database>,
    text: TextId,
    positional_count: usize,
    incremental: Option<Incremental>,
}

/// A query with its substitutions made for one job.
pub struct Made {
    statement: Statement,
    query_params: Vec<String>,
    for_log: String,
}

impl Made {
    /// The same for two that give the same rows.
    pub fn identity(&self) -> String {
        format!("{:?}", (&self.statement.sql, &self.statement.placeholders))
    }
}

impl Query {
    /// `path` leads from the step to the query.
    pub fn new(
        config: &QueryConfig,
        is_input: bool,
        builder: &mut Builder<'_>,
        path: &[&str],
        mistakes: &mut Mistakes,
    ) -> Option<Self> {
        builder.roles = OwnedRoles {
            source: Some(config.connection.clone()),
            target: Some(config.connection.clone()),
            raw: Vec::new(),
        };
        match &config.incremental {
            Some(_) if path.len() > 1 => mistakes
                .add(&[&path[1..], &["incremental"]].concat(), "only an input and a `query` step can be incremental"),
            incremental => builder.needs.incremental = incremental.as_ref().map(|it| it.field.clone()),
        }
        let (text, uses) = builder.text(&config.sql, Tags::All, &[path, &["sql"]].concat());
        let (outline, is_scripted, sql_path) =
            (uses.outline.clone(), uses.is_scripted, [&path[1..], &["sql"]].concat());
        let database = builder.database(&config.connection, &[&path[1..], &["connection"]].concat(), mistakes)?;
        let bindings = Bindings { has_positional: true, ..Bindings::default() };
        let outlined = sql::statements(&Text::code(&outline.unwrap_or_default()), database.dialect(), bindings);
        // What its tags print may mend it.
        let outlined = if is_scripted {
            outlined.unwrap_or_default()
        } else {
            mistakes.check(&sql_path, outlined.map_err(|it| it.to_string()))?
        };
        let positional_count = outlined.iter().map(|statement| statement.placeholders.len()).sum();
        if !is_input && positional_count > 0 {
            mistakes.add(
                &sql_path,
                "only the input's query takes `?`; bind a parameter as `:name`, or write a question mark as `??`",
            );
        }
        Some(Self {
            connection: config.connection.clone(),
            database,
            text,
            positional_count,
            incremental: config.incremental.clone(),
        })
    }

    pub fn into_step(self) -> Built {
        Built::of_source(self)
    }

    /// How many values a caller must give.
    pub fn positional_count(&self) -> usize {
        self.positional_count
    }

    /// The text for the log, and the text to send.
    fn texts(&self, sieve: Option<&Sieve>, desk: &mut Desk<'_>) -> Result<(String, Text)> {
        let (dialect, logged) = (
            self.database.dialect(),
            desk.before_step(self.text).and_then(|text| desk.make(self.text, Phase::Task, text))?,
        );
        let narrow = |text: Text| sieve.map_or(text.clone(), |sieve| sieve.narrow(&text, dialect));
        Ok((
            Desk::for_log(&narrow(logged.clone()), Some(dialect)),
            narrow(desk.make(self.text, Phase::Command, logged)?),
        ))
    }

    /// With the mark from which it starts.
    fn sieve(&self, context: &StepContext<'_>) -> Result<Option<(Sieve, Mark)>> {
        self.incremental
            .as_ref()
            .map(|config| context.mark().and_then(|mark| Ok((Sieve::new(config, &mark)?, mark))))
            .transpose()
    }

    pub fn make(&self, desk: &mut Desk<'_>) -> Result<Made> {
        self.make_from(None, desk)
    }

    fn make_from(&self, sieve: Option<&Sieve>, desk: &mut Desk<'_>) -> Result<Made> {
        let (for_log, text) = self.texts(sieve, desk)?;
        let bindings = Bindings { has_positional: true, fields: &[], world: Some(&desk.world) };
        let [statement] = <[Statement; 1]>::try_from(sql::statements(&text, self.database.dialect(), bindings)?)
            .map_err(|statements| format!("a query is one statement, but this is {}", statements.len()))?;
        if statement.placeholders.iter().filter(|it| matches!(it, Placeholder::Positional(_))).count()
            != self.positional_count
        {
            return Err("a tag has added or left out a `?`, so the query parameters would not fit".into());
        }
        Ok(Made { statement, query_params: desk.context().arguments().query_params.clone(), for_log })
    }

    pub fn show(&self, desk: &mut Desk<'_>) -> Result<()> {
        let mut sieve = self.sieve(&desk.context())?;
        sieve.iter_mut().for_each(|(sieve, _)| sieve.assume_field());
        self.texts(sieve.as_ref().map(|(sieve, _)| sieve), desk)
            .and_then(|(_, text)| desk.show("", &self.connection, &text))
    }

    pub fn run(
        &self,
        Made { statement, query_params, for_log }: Made,
        context: &StepContext<'_>,
    ) -> Result<(SchemaRef, impl Iterator<Item = Result<RecordBatch>> + use<>)> {
        context.log(format!(
            "statement {} sent to `{}`: {for_log}",
            context.name_statement(statement.verb),
            self.connection
        ));
        let arguments = statement.placeholders.iter().map(|placeholder| match placeholder {
            Placeholder::Positional(at) | Placeholder::Field(at) => {
                Argument { text: Some(&query_params[*at]), kind: ArgumentType::Unknown }
            }
            Placeholder::Value(value) => value.into(),
        });
        let (arguments, connection) = (arguments.collect::<Vec<_>>(), self.connection.clone());
        let failed = move |error| Error::of_connection(&connection, error);
        let rows = self
            .database
            .query(Call { statement: &statement, arguments: &arguments }, &context.for_database())
            .map_err(&failed)?;
        require_distinct_names(&rows.schema)?;
        Ok((rows.schema, rows.batches.map(move |batch| batch.map_err(&failed))))
    }
}

impl Source for Query {
    fn check(&self, _: &[Option<SchemaRef>], _: &mut Mistakes) -> Option<SchemaRef> {
        None
    }

    fn open(&self, _: &[Arc<Spool>], context: &StepContext<'_>) -> Result<Feed> {
        let mut sieve = self.sieve(context)?;
        let made = context.at_desk(|desk| self.make_from(sieve.as_ref().map(|(sieve, _)| sieve), desk))?;
        let ((schema, mut batches), marks) = (self.run(made, context)?, context.next_marks());
        let sifted = std::iter::from_fn(move || match (batches.next(), &mut sieve) {
            (Some(Ok(batch)), Some((sieve, _))) => Some(sieve.sift(&batch)),
            (None, sieve) => {
                let (sieve, old) = sieve.take()?;
                sieve.finish().map(|new| *marks.lock() = new.map(|new| [old, new])).err().map(Err)
            }
            (next, _) => next,
        });
        Ok(Feed::of_batches(context.node(), schema, sifted))
    }

    fn preview(&self, desk: &mut Desk<'_>) -> Result<()> {
        self.show(desk)
    }
}
