//! A job, as its scripts see it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, LazyLock},
};

use lenswork_connect::{ArgumentType, Database, Session};
use lenswork_script::{
    Calendar, Counts, Error, JobFacts, Kind, Mapping, Reply, Result, StepFacts, StepStatus, Task, Text, Turn, Which,
    World, sql::Dialect,
};
use lenswork_tables::{FieldType, names};

use super::repository;
use crate::{
    Plan,
    dsa::ParamType,
    plan::OwnedRoles,
    run::{StepContext, StepState, VariableChange},
};

pub struct StepWorld<'a> {
    pub(super) context: StepContext<'a>,
    pub(super) variables: BTreeMap<String, Option<String>>,
    changed: BTreeSet<String>,
    pub(super) may_write: bool,
    pub(super) sessions: Vec<(String, Arc<Database>, Session)>,
    /// Of the text that was made last.
    pub(super) roles: Option<&'a OwnedRoles>,
    pub setting: Setting,
    pub task: Task,
}

/// What a step gives its scripts.
#[derive(Default)]
pub struct Setting {
    pub options: BTreeMap<String, Text>,
    pub mapping: Option<Mapping>,
    pub turn: Option<Turn>,
    /// Of a row, for the names that no parameter or variable has.
    pub fields: BTreeMap<String, Text>,
}

impl<'a> StepWorld<'a> {
    pub(super) fn new(context: StepContext<'a>, variables: BTreeMap<String, Option<String>>, may_write: bool) -> Self {
        let (changed, sessions, roles, setting, task) = Default::default();
        Self { context, variables, changed, may_write, sessions, roles, setting, task }
    }

    /// The lasting variables that the step has set.
    pub fn changes(&self) -> Vec<VariableChange> {
        let (run, step) = (self.context.run, &self.context.plan_node().name);
        let lasting = self.changed.iter().filter(|name| run.plan.variables[*name].variable.lasting);
        let changes = lasting.filter_map(|name| {
            Some(VariableChange {
                key: run.plan.variable_key(name, run.arguments),
                value: self.variables[name].clone()?,
                detail: None,
                step: step.clone(),
            })
        });
        changes.collect()
    }

    /// All that a child inherits.
    pub fn values(&self) -> BTreeMap<String, Text> {
        let (run, heritage) = (self.context.run, &self.context.run.arguments.heritage);
        let names = heritage
            .inherited
            .keys()
            .chain(heritage.given.keys())
            .chain(self.variables.keys())
            .chain(run.plan.params.keys());
        names.filter_map(|name| Some((name.clone(), self.param(name).or_else(|| self.variable(name))?))).collect()
    }

    /// Reads anew the variables that a child may have set.
    pub fn renew_variables(&mut self, child: &Plan) -> crate::run::Result<()> {
        let run = self.context.run;
        for name in child.below().flat_map(Plan::written_names) {
            if run.plan.variables.get(&name).is_some_and(|used| used.variable.lasting) {
                self.variables.insert(name.clone(), run.stored_value(&name)?);
            }
        }
        Ok(())
    }

    /// Of a variable or a parameter.
    pub fn type_of(&self, name: &str) -> FieldType {
        self.context.run.plan.variables.get(name).map_or_else(|| self.context.param(name).1, |used| used.variable.kind)
    }

    pub(super) fn raw(&self) -> &[String] {
        self.roles.map_or(&[], |roles| &roles.raw)
    }

    fn data(&self, name: &str, value: Option<&str>, is_code: bool) -> Text {
        match value {
            None => Text::null(),
            Some(value) if is_code || self.raw().iter().any(|raw| raw == name) => Text::code(value),
            Some(value) => Text::data(value, ArgumentType::of(&self.type_of(name).arrow()).kind()),
        }
    }

    fn place_of(&self, which: Which<'_>) -> Result<usize> {
        let (run, current) = (self.context.run, self.context.node);
        let names = || run.plan.nodes.iter().map(|node| &node.name);
        let has_run =
            |step: &usize| matches!(run.progress.report(*step).state, StepState::Completed | StepState::Failed);
        match which {
            Which::Current => Ok(current),
            Which::Previous => (1..current).rfind(has_run).ok_or_else(|| Error::new("no step has run before this one")),
            Which::Named(name) => names::position(names(), name).ok_or_else(|| {
                Error::new(format!("there is no step {}; {}", names::list([name]), names::hint(name, names())))
            }),
        }
    }
}

impl World for StepWorld<'_> {
    fn job(&self) -> &JobFacts {
        let run = self.context.run;
        run.facts.get_or_init(|| JobFacts {
            id: run.identity.id,
            name: run.plan.name().to_owned(),
            version: run.plan.version.clone(),
            project: run.plan.environment.project_id(),
            owner: run.identity.owner.to_owned(),
            plan_time: run.plan_time(),
            start_time: run.start_time,
            zone: run.plan.zone.0,
            event: run.arguments.event.clone(),
        })
    }

    fn param(&self, name: &str) -> Option<Text> {
        let param = self.context.run.plan.params.get(name)?;
        Some(self.data(name, self.context.param(name).0.as_deref(), param.kind == ParamType::Name))
    }

    fn variable(&self, name: &str) -> Option<Text> {
        let own = self.variables.get(name).map(|value| self.data(name, value.as_deref(), false));
        own.or_else(|| {
            let value = self.context.run.arguments.heritage.get(name).or(self.setting.fields.get(name))?;
            Some(if self.raw().iter().any(|raw| raw == name) { Text::code(value.as_str()) } else { value.clone() })
        })
    }

    fn turn(&self) -> Option<&Turn> {
        self.setting.turn.as_ref().or(self.context.run.arguments.heritage.turn.as_ref())
    }

    fn set_variable(&mut self, name: &str, value: &Text) -> Result<()> {
        let run = self.context.run;
        let Some(used) = run.plan.variables.get(name).filter(|used| used.is_written()) else {
            return Err(Error::new(format!(
                "{} is no variable of this DSA; declare it under `variables`",
                names::list([name])
            )));
        };
        if !self.may_write && !run.is_preview {
            return Err(Error::new("a script can set a variable only while its `procedure` or `variable` step runs"));
        }
        let value = value.value().map(|value| used.variable.read(value)).transpose();
        // NULL keeps the old value, so that a run without rows does not erase a mark.
        if let Some(value) = value.map_err(|cause| Error::new(format!("variable `{name}`: {cause}")))?.flatten() {
            self.variables.insert(name.to_owned(), Some(value));
            self.changed.insert(name.to_owned());
        }
        Ok(())
    }

    fn option(&self, name: &str) -> Option<Text> {
        self.setting.options.get(name).cloned().or_else(|| self.param(name))
    }

    fn mapping(&self) -> Result<&Mapping> {
        let message = "only a `load`, or a procedure with `from`, has fields to list, and in a procedure they show from `<? ?>` on";
        self.setting.mapping.as_ref().ok_or_else(|| Error::new(message))
    }

    fn calendar(&self, name: Option<&str>) -> Result<&Calendar> {
        static WEEKDAYS: LazyLock<Calendar> = LazyLock::new(Calendar::default);
        let plan = self.context.run.plan;
        name.or(plan.calendar.as_deref())
            .map_or(Ok(&WEEKDAYS), |name| plan.environment.calendar(name).map_err(Error::new))
    }

    fn step(&self, which: Which<'_>) -> Result<StepFacts> {
        let (run, place) = (self.context.run, self.place_of(which)?);
        let (node, report) = (&run.plan.nodes[place], run.progress.report(place));
        let note = StepContext { node: place, ..self.context }.note(|note| note.clone());
        let status = match report.state {
            StepState::Failed => StepStatus::Failed,
            StepState::Skipped => StepStatus::Skipped,
            StepState::Completed if note.message.is_empty() => StepStatus::Done,
            StepState::Completed => StepStatus::Warning,
            // An output that waits for a `fail` step.
            _ if self.context.plan_node().after.contains(&place) => StepStatus::Done,
            _ if place == self.context.node => StepStatus::Waiting,
            _ => {
                return Err(Error::new(format!(
                    "the step `{}` has not ended; put it in this step's `after`",
                    node.name
                )));
            }
        };
        Ok(StepFacts {
            name: report.name,
            number: place.saturating_sub(1),
            kind: node.effect().map_or("F", |effect| effect.odi_type()),
            status,
            attempts: note.attempts,
            begin: report.start,
            end: report.end,
            message: note.message,
            counts: note.counts.unwrap_or(Counts { rows: report.rows[1], errors: report.rows[2], ..Counts::default() }),
            statements: note.statements,
            first_insert: note.first_insert,
        })
    }

    fn step_output(&self, name: &str) -> Result<Option<Text>> {
        let place = self.step(Which::Named(name)).and_then(|_| self.place_of(Which::Named(name)))?;
        let output = StepContext { node: place, ..self.context }.note(|note| note.output.clone());
        if output.is_none() && !self.context.run.plan.nodes[place].is_quoted {
            return Err(Error::new("a step's output is kept only if `getNodeOutput` has its name as a literal"));
        }
        output.transpose().map_err(Error::new)
    }

    fn task(&mut self) -> Result<&mut Task> {
        Ok(&mut self.task)
    }

    fn connection(&self, role: &str) -> Result<String> {
        let name = match role {
            "SRC" => self
                .roles
                .and_then(|roles| roles.source.as_deref())
                .ok_or_else(|| Error::new("this task has no source, so there is no SRC"))?,
            "DEST" => self
                .roles
                .and_then(|roles| roles.target.as_deref())
                .ok_or_else(|| Error::new("this has no target with a connection, so there is no DEST"))?,
            repository::NAME => role,
            name => self.context.environment().database(name).map(|_| name).map_err(Error::new)?,
        };
        Ok(name.to_owned())
    }

    fn connection_fact(&mut self, connection: &str, key: &str) -> Result<Option<String>> {
        let database = self.context.environment().database(connection).map_err(Error::new)?;
        let (user, name) = database.user_and_name();
        Ok(Some(match key {
            "CON_NAME" | "LSCHEMA_NAME" => connection.to_owned(),
            "DSERV_NAME" | "CATALOG" | "WORK_CATALOG" => name,
            "USER_NAME" => user,
            "SCHEMA" | "WORK_SCHEMA" if database.dialect() == Dialect::Sqlite => "main".to_owned(),
            "SCHEMA" | "WORK_SCHEMA" => {
                let session = self.session(connection).map_err(|error| Error::new(error.to_string()))?;
                session.schema().map_err(|error| Error::new(error.to_string()))?
            }
            "TECHNO_NAME" => database.dialect().name().to_owned(),
            "TAB_ALIAS_WORD" if database.dialect() == Dialect::Oracle => String::new(),
            "TAB_ALIAS_WORD" | "COL_ALIAS_WORD" => "AS".to_owned(),
            "DDL_NULL" => "NULL".to_owned(),
            "DATE_FCT" => "CURRENT_TIMESTAMP".to_owned(),
            _ => return Ok(None),
        }))
    }

    fn execute(&mut self, connection: &str, sql: &Text, arguments: &[Text]) -> Result<Reply> {
        self.run_for_script(connection, sql, arguments)
    }

    fn log(&mut self, message: &str) {
        if !self.context.run.is_preview {
            self.context.log(super::Desk::for_log(&Text::data(message, Kind::Text), None));
        }
    }

    fn is_stopped(&self) -> bool {
        self.context.check_stop().is_err()
    }
}
