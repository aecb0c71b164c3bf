//! `run`, the Job Executor: another DSA for each row or group of rows.
//!
//! Where it can, it takes and gives rows as they come. Where its children have side effects, it is one itself: its rows
//! are stored first, so that after a crash the same groups find the same children.

mod config;
mod groups;
mod ports;
mod runs;

use std::{
    sync::{Arc, mpsc},
    time::Instant,
};

use arrow::datatypes::{Schema, SchemaRef};
pub use config::RunConfig;
use groups::{Grouping, Groups};
use lenswork_tables::{Field, FieldType, names, types};
use runs::{Call, Runs};

use super::{Body, Builder, Built, Effect};
use crate::{
    Plan,
    dsa::OrText,
    plan::TextId,
    problem::Mistakes,
    rows::{Rows, field_position},
    run::{Concatenation, Desk, Error, Piped, Result, Spooler, StepContext, Work, all_as_json},
};

pub fn build(OrText(config): &OrText<RunConfig>, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    let body = Body::Executor(Box::new(config.build(builder, mistakes)?));
    Some(Built { ports: ports::PORTS.map(String::from).into(), ..Built::slow(body) })
}

pub struct Executor {
    pub child: Arc<Plan>,
    grouping: Grouping,
    params: Vec<(String, Value)>,
    inherits: bool,
    copies: usize,
    /// The child's step that gives `rows`, or why there is none.
    pub output: Result<usize, String>,
    declared: Option<Vec<Field>>,
    /// For each of [`ports::FIELDS`]. An empty one is left out.
    field_names: Vec<String>,
    until: Option<TextId>,
    /// For a loop, how often it runs at most.
    pub turns: Option<u64>,
    /// Whether its values may differ from group to group.
    is_scripted: bool,
    names_loop: bool,
    wants_all_rows: bool,
}

enum Value {
    Field(String),
    Text(TextId),
}

impl Executor {
    /// Whether it can take and give rows as they come, if it takes any.
    pub fn streams(&self) -> bool {
        !(self.child.has_effects || self.is_scripted || self.wants_all_rows) && self.rows_schema().is_some()
    }

    /// Whether its child takes rows, or its keys name any.
    pub fn uses_rows(&self) -> bool {
        matches!(self.child.input, crate::InputKind::Rows { .. })
            || !matches!(self.grouping, Grouping::Rows(1))
            || self.params.iter().any(|(_, value)| matches!(value, Value::Field(_)))
            || self.names_loop
    }

    /// The schemas of its ports, as far as they are known. `input` has no fields if it takes no rows.
    pub fn schemas(&self, input: Option<&SchemaRef>) -> [Option<SchemaRef>; 3] {
        [self.rows_schema(), input.map(|input| self.results_schema(input)), Some(self.files_schema())]
    }

    /// Runs a child for each group of the rows in `pipe`, which has started with `input`. `start` gets the schemas of
    /// the ports before `outlet` gets any rows.
    pub fn stream<'a>(
        &'a self,
        (input, pipe): (SchemaRef, mpsc::Receiver<Piped>),
        context: StepContext<'a>,
        start: impl FnOnce(Vec<SchemaRef>),
        outlet: ports::Outlet<'a>,
    ) -> Result<()> {
        let (runs, mut has_ended) = (Runs::new(self, Some(&input), context, outlet)?, false);
        let heritage = context.at_desk(|desk| self.heritage(desk))?;
        let arrivals = |deadline: Option<Instant>| {
            let mut message = pipe.try_recv().map_err(|_| mpsc::RecvTimeoutError::Timeout);
            if message.is_err() && !has_ended {
                let set_idle = |is_idle| runs.ports.lock().is_idle = is_idle;
                set_idle(true);
                runs.ports.lock().flush()?;
                let patience = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
                message = pipe.recv_timeout(patience.unwrap_or(std::time::Duration::MAX));
                set_idle(false);
            }
            has_ended |= matches!(message, Ok(Piped::End));
            match message {
                Ok(Piped::Rows(rows)) => Ok(Some(rows)),
                Err(mpsc::RecvTimeoutError::Disconnected) => Err(Error::Stopped),
                _ => Ok(None),
            }
        };
        let (mut groups, mut indexes) =
            (Groups::new(self.grouping.clone(), &input, Box::new(arrivals), context.scratch())?, 0..);
        start(self.schemas(Some(&input)).into_iter().flatten().collect());
        let has_turns = self.child.mentions("Loop");
        runs.all(|| {
            let Some((group, index)) = groups.next()?.zip(indexes.next()) else { return Ok(None) };
            let turn = has_turns.then(|| runs::turn(index, Some(&group), None)).transpose()?;
            Ok(Some(Call { index, group: Some(group), heritage: crate::Heritage { turn, ..heritage.clone() } }))
        })?;
        drop(groups);
        runs.finish().map(drop)
    }

    /// Makes the values of one child at the desk, where `Loop` then stays its own.
    fn call(
        &self,
        index: u64,
        group: Option<groups::Group>,
        all: &Option<Arc<[String]>>,
        desk: &mut Desk<'_>,
    ) -> Result<Call> {
        let turn = runs::turn(index, group.as_ref(), all.clone())?;
        desk.world.setting.turn = Some(turn.clone());
        let heritage = crate::Heritage { turn: self.child.mentions("Loop").then_some(turn), ..self.heritage(desk)? };
        Ok(Call { index, group, heritage })
    }

    fn for_groups(&self, input: Concatenation, runs: &Runs<'_>, desk: &mut Desk<'_>) -> Result<()> {
        let (context, schema) = (desk.context(), input.schema.clone());
        let grouping = match self.grouping {
            Grouping::Time(window) => {
                Grouping::Sizes(context.windows(|| groups::windows(input.arrivals(), window)).into())
            }
            ref other => other.clone(),
        };
        let all = self.wants_all_rows.then(|| self.all_rows(&input)).transpose()?;
        context.begin_children(desk, &self.child)?;
        let (mut rows, mut indexes) = (input.into_rows(), 0..);
        let mut groups = Groups::new(grouping, &schema, Box::new(move |_| rows.next().transpose()), context.scratch())?;
        runs.all(|| {
            groups.next()?.zip(indexes.next()).map(|(it, index)| self.call(index, Some(it), &all, desk)).transpose()
        })
    }

    /// Each as JSON.
    fn all_rows(&self, input: &Concatenation) -> Result<Arc<[String]>> {
        const MOST_STORED: u64 = 1000;
        if self.child.has_effects
            && self.child.mentions("Loop")
            && ["dataArray", "row"].iter().any(|it| self.child.mentions(it))
            && input.len() > MOST_STORED
        {
            return Err(
                "`Loop.dataArray` has over 1,000 rows, which each child would store; read it in `params`".into()
            );
        }
        Ok(all_as_json(input.clone(), true)?.ok_or("`Loop.dataArray` would be over 4 MiB")?.into())
    }

    /// Once, or as a loop.
    fn without_rows(&self, runs: &Runs<'_>, desk: &mut Desk<'_>) -> Result<()> {
        let (context, turns) = (desk.context(), self.turns.unwrap_or(1));
        context.begin_children(desk, &self.child)?;
        for index in 0..turns {
            let (mut ended, _) = runs.one(self.call(index, None, &None, desk)?)?;
            let (mut ports, has_failed) = (runs.ports.lock(), ended.error.is_some());
            if self.until.is_some() {
                context.quote_as_own(ended.output.clone())?;
                ended.output.take_if(|_| !ports.is_read[ports::ROWS]);
            }
            ports.push(ended, None)?;
            desk.world.renew_variables(&self.child)?;
            // After a crash the variables are as a later turn has left them, and cannot say how this one ended.
            let is_done = match self.until {
                _ if has_failed && !ports.is_read[ports::RESULTS] => true,
                Some(until) if !context.has_child(index + 1)? => desk.holds(until, "until")?,
                _ => false,
            };
            if is_done {
                return Ok(());
            }
        }
        let failure = runs
            .ports
            .lock()
            .failed
            .as_ref()
            .map(|(count, first)| format!(", of which {count} failed; the first was {first}"));
        let message =
            format!("`until` is still false after {}{}", names::count(turns, "run"), failure.unwrap_or_default());
        self.until.map_or(Ok(()), |_| Err(message.into()))
    }

    /// What `rows` has if no child has given any, and nothing else says.
    fn assumed_rows(&self) -> SchemaRef {
        let output = self.child.outputs.iter().find(|output| Ok(output.step) == self.output);
        types::schema(output.iter().flat_map(|it| &it.fields).map(|(name, _)| (name, FieldType::Text.arrow())))
    }
}

impl Effect for Executor {
    fn check(&self, input: Option<&SchemaRef>, mistakes: &mut Mistakes) -> Option<SchemaRef> {
        let given = self.output.as_ref().ok().and_then(|output| self.child.certain_schema(*output));
        for (Field { name, .. }, given) in self.declared.iter().flatten().zip(given.iter().cycle()) {
            if field_position(given, name).is_none() {
                let hint = names::hint(name, given.fields().iter().map(|field| field.name()));
                mistakes.add(
                    &["result_rows"],
                    format!("the rows of `{}` have no field `{name}`; {hint}", self.child.name()),
                );
            }
        }
        if let Some(input) = input {
            self.find_fields(input, mistakes);
            if let Grouping::Field(name) = &self.grouping {
                mistakes.field(&["group", "field"], name, input);
            }
            if let (crate::InputKind::Rows { fields, .. }, Err(_)) = (&self.child.input, self.matcher(input)) {
                fields
                    .iter()
                    .filter(|_| !input.fields().is_empty())
                    .for_each(|it| _ = mistakes.field(&["dsa"], &it.name, input));
            }
        }
        self.rows_schema()
    }

    fn perform<'a>(&'a self, work: &mut Work<'a>) -> Result<()> {
        let (context, input) = (work.desk.context(), work.input.take());
        let schema = input.as_ref().map(|input| input.schema.clone());
        let known = self.schemas(Some(schema.as_ref().unwrap_or(&Schema::empty().into())));
        let mut spoolers = known.map(|schema| schema.as_ref().map(Spooler::new));
        let outlet = |port: usize, rows: Rows| {
            spoolers[port]
                .get_or_insert_with(|| Spooler::new(rows.batch.schema_ref()))
                .push_any(&rows, context.scratch())
        };
        let runs = Runs::new(self, schema.as_ref(), context, Box::new(outlet))?;
        match input {
            Some(input) => self.for_groups(input, &runs, &mut work.desk)?,
            None => self.without_rows(&runs, &mut work.desk)?,
        }
        let (rows_out, seen) = runs.finish()?;
        work.rows[1] = rows_out;
        work.desk.world.renew_variables(&self.child)?;
        let [rows, results, files] = spoolers.map(|it| {
            it.unwrap_or_else(|| Spooler::new(&seen.clone().unwrap_or_else(|| self.assumed_rows()))).finish()
        });
        (work.output, work.more_outputs) = (Some(rows), vec![results, files]);
        Ok(())
    }

    fn preview<'a>(&'a self, desk: &mut Desk<'a>) -> Result<()> {
        desk.context().log(format!("-- step `{}` runs the DSA `{}`", desk.step_name(), self.child.name()));
        Ok(())
    }

    fn odi_type(&self) -> &'static str {
        "SE"
    }
}
