//! `query`: rows from a database. It is also a DSA's input, and a lookup's table.

use std::sync::Arc;

use arrow::{array::RecordBatch, datatypes::SchemaRef};
use lenswork_connect::{Argument, Database, Placeholder, Statement};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Builder, Built, Feed, Source};
use crate::{
    problem::Mistakes,
    rows::require_distinct_names,
    run::{Error, Result, Spool, StepContext},
};

/// A read-only query.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Query")]
pub struct QueryConfig {
    /// A connection of `lenswork.yaml`.
    connection: String,
    /// The database's own SQL. `:NAME` binds a parameter, and `??` is a question mark.
    sql: String,
}

pub struct Query {
    connection: String,
    database: Arc<Database>,
    text: String,
    statement: Statement,
}

impl Query {
    /// `path` leads from the step's kind to the query.
    pub fn new(
        config: &QueryConfig,
        is_input: bool,
        builder: &mut Builder<'_>,
        path: &[&str],
        mistakes: &mut Mistakes,
    ) -> Option<Self> {
        let sql_path = [path, &["sql"]].concat();
        if let Some(sign) = ["${", "#{", "<%", "<?", "<$"].into_iter().find(|sign| config.sql.contains(sign)) {
            mistakes.add(
                &sql_path,
                format!("`{sign}` starts a substitution, which a query cannot have; bind a parameter as `:name`"),
            );
            return None;
        }
        builder.used_connections.insert(config.connection.clone());
        let database =
            mistakes.check(&[path, &["connection"]].concat(), builder.environment.database(&config.connection))?;
        let statement = Statement::new(&config.sql, database.dialect(), |name| builder.params.contains_key(name));
        let statement =
            mistakes.check(&sql_path, statement.map_err(|cause| format!("this is not valid SQL: {cause}")))?;
        if !is_input && statement.positional_count() > 0 {
            mistakes.add(
                &sql_path,
                "only the input's query takes `?`; bind a parameter as `:name`, or write a question mark as `??`",
            );
        }
        Some(Self { connection: config.connection.clone(), database, text: config.sql.clone(), statement })
    }

    pub fn into_step(self) -> Built {
        Built::of_source(self)
    }

    /// How many values a caller must give.
    pub fn positional_count(&self) -> usize {
        self.statement.positional_count()
    }

    pub fn arguments(&self, context: &StepContext<'_>) -> Vec<Argument> {
        let argument = |placeholder: &Placeholder| match placeholder {
            Placeholder::Positional(position) => {
                Argument { text: Some(context.arguments().query_params[*position].clone()), kind: None }
            }
            Placeholder::Named(name) => {
                let (text, kind) = context.param(name);
                Argument { text, kind: Some(kind) }
            }
        };
        self.statement.placeholders.iter().map(argument).collect()
    }

    pub fn run(
        &self,
        context: &StepContext<'_>,
    ) -> Result<(SchemaRef, impl Iterator<Item = Result<RecordBatch>> + use<>)> {
        context.log(format!("sent to `{}`: {}", self.connection, self.text.trim()));
        let connection = self.connection.clone();
        let failed = move |error| match error {
            lenswork_connect::Error::Cancelled => Error::Stopped,
            other => format!("connection `{connection}`: {other}").into(),
        };
        let rows =
            self.database.query(&self.statement, self.arguments(context), &context.for_database()).map_err(&failed)?;
        require_distinct_names(&rows.schema)?;
        Ok((rows.schema, rows.batches.map(move |batch| batch.map_err(&failed))))
    }
}

impl Source for Query {
    fn check(&self, _: &[Option<SchemaRef>], _: &mut Mistakes) -> Option<SchemaRef> {
        None
    }

    fn open(&self, _: &[Arc<Spool>], context: &StepContext<'_>) -> Result<Feed> {
        let (schema, batches) = self.run(context)?;
        Ok(Feed::of_batches(context.node(), schema, batches))
    }
}
