//! Where a step makes its substitutions: the job's scripts and variables, and the step's connections.

mod repository;
mod sessions;
mod world;

use arrow::datatypes::SchemaRef;
use lenswork_script::{
    Phase, Scripts, Text,
    sql::{self, Dialect},
};
pub use sessions::cell;
pub use world::{Setting, StepWorld};

use super::{Error, Result, StepContext, checkpoint::State};
use crate::plan::{TextId, Written};

pub struct Desk<'a> {
    pub scripts: Scripts,
    pub world: StepWorld<'a>,
}

impl<'a> StepContext<'a> {
    /// For a step without side effects, whose scripts can only read.
    pub fn at_desk<T>(&self, work: impl FnOnce(&mut Desk<'a>) -> Result<T>) -> Result<T> {
        let mut desk = Desk::open(*self, false);
        let outcome = work(&mut desk);
        *self.scope.state.lock() = Some(State { scripts: desk.scripts, variables: desk.world.variables });
        outcome
    }
}

impl<'a> Desk<'a> {
    pub(super) fn open(context: StepContext<'a>, may_write: bool) -> Self {
        let own = context.scope.state.lock().take();
        let State { scripts, variables } = own.unwrap_or_else(|| context.run.board.lock().state.clone());
        Self { scripts, world: StepWorld::new(context, variables, may_write) }
    }

    pub fn context(&self) -> StepContext<'a> {
        self.world.context
    }

    pub fn state(&self) -> State {
        State { scripts: self.scripts.clone(), variables: self.world.variables.clone() }
    }

    pub fn restore(&mut self, state: State) {
        (self.scripts, self.world.variables) = (state.scripts, state.variables);
    }

    pub fn step_name(&self) -> &'a str {
        &self.context().plan_node().name
    }

    pub fn takes_rows(&self) -> bool {
        !self.context().plan_node().from.is_empty()
    }

    pub fn scripts_reach_databases(&self) -> bool {
        ["getJDBCConnection", "getJDBCConnectionFromLSchema"].iter().any(|word| self.context().run.plan.mentions(word))
    }

    /// The schema of the rows that it takes, if that is known before a job runs.
    pub fn known_input(&self) -> Option<SchemaRef> {
        self.context().plan_node().known.of(crate::plan::Outlet::Rows(0))
    }

    pub fn written(&self, id: TextId) -> &'a Written {
        &self.context().plan_node().needs.texts[id.0]
    }

    /// Takes a text from the phase before.
    pub fn make(&mut self, id: TextId, phase: Phase, text: Text) -> Result<Text> {
        self.world.roles = Some(&self.written(id).roles);
        let made = self.written(id).template.make(phase, text, &mut self.scripts, &mut self.world);
        made.map_err(|error| self.explain(id, &error))
    }

    /// A script's error, with its place in the file.
    pub fn explain(&self, id: TextId, error: &lenswork_script::Error) -> Error {
        let kind = if error.is_limit() { Error::Limit } else { Error::Failed };
        self.context().check_stop().err().unwrap_or_else(|| kind(self.written(id).explain(error)))
    }

    /// The text after `<% %>`, `<? ?>` and `#{…}`.
    pub fn before_step(&mut self, id: TextId) -> Result<Text> {
        let context = self.context();
        let at_start = context.run.board.lock().texts.get(&context.node).and_then(|texts| texts.get(&id.0).cloned());
        let text = at_start.unwrap_or_else(|| Text::code(self.written(id).template.source()));
        let text = if self.written(id).is_deferred { self.make(id, Phase::Job, text)? } else { text };
        self.make(id, Phase::Step, text)
    }

    /// The text with everything made.
    pub fn render(&mut self, id: TextId) -> Result<Text> {
        let text = self.before_step(id).and_then(|text| self.make(id, Phase::Task, text))?;
        self.make(id, Phase::Command, text)
    }

    /// Whether the condition under `key` is true.
    pub fn holds(&mut self, id: TextId, key: &str) -> Result<bool> {
        let made = self.render(id)?;
        match made.value().unwrap_or_default().trim().to_lowercase().as_str() {
            "true" | "1" => Ok(true),
            "false" | "0" | "" => Ok(false),
            _ => {
                Err(format!("`{key}`: {} is neither true nor false", lenswork_tables::names::quote(made.as_str()))
                    .into())
            }
        }
    }

    /// For a preview: logs a statement behind a comment that says where it would go.
    pub fn show(&self, what: &str, connection: &str, text: &Text) -> Result<()> {
        let (context, dialect) = (self.context(), self.context().environment().database(connection)?.dialect());
        let sql = sql::show(text, dialect)?;
        if sql.is_empty() {
            return Ok(());
        }
        let end = if sql.ends_with(';') {
            ""
        } else if sql.lines().last().is_some_and(|line| line.contains("--")) {
            "\n;"
        } else {
            ";"
        };
        context.log(format!("-- step `{}`{what}, on `{connection}`\n{sql}{end}", context.plan_node().name));
        Ok(())
    }

    /// SQL for the log. It may still hold tags, which need not be valid SQL.
    pub fn for_log(text: &Text, dialect: Option<Dialect>) -> String {
        const MOST_BYTES: usize = 16 << 10;
        let shown = dialect.and_then(|dialect| sql::show(text, dialect).ok());
        let shown = shown.as_deref().unwrap_or(text.as_str()).trim();
        [&shown[..shown.floor_char_boundary(MOST_BYTES)], if shown.len() > MOST_BYTES { "…" } else { "" }].concat()
    }
}
