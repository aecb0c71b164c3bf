//! `procedure`: tasks that send commands to databases. They share one transaction for each, which commits at the end.
//! A load's template is such a list of tasks too.

mod config;
mod each_row;
mod python;
mod task;
mod tasks;

use arrow::datatypes::{Schema, SchemaRef};
use config::Side;
pub use config::{Frame, Task, TaskConfig, build_tasks};
use lenswork_connect::type_for;
use lenswork_script::{Column, Counts, Mapping, sql::Dialect};
use lenswork_tables::types::type_name;
pub use task::run as run_task;
pub use tasks::{Planned, begin, clean_up, enabled, preview};

use super::{Body, Builder, Built, Effect};
use crate::{
    problem::Mistakes,
    rows::Assignment,
    run::{Desk, Result, Spooler, Work},
};

/// Where the rows go that a database refuses, and what gives them their `error`.
pub type Rejected = (Spooler, Assignment);

pub fn build(configs: &[TaskConfig], builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    let tasks = build_tasks(configs, &Frame { key: "procedure", load: None }, builder, mistakes)?;
    Some(Built::slow(Body::Effect(Box::new(Procedure { tasks }))))
}

struct Procedure {
    tasks: Vec<Task>,
}

impl Procedure {
    /// Lets a column list go through the fields of the rows, with the types that the first target would give them.
    fn mapping(&self, schema: &Schema) -> Mapping {
        let dialect = self.tasks.iter().find_map(|task| task.target.as_ref()?.dialect).unwrap_or(Dialect::Postgres);
        let columns = schema.fields().iter().map(|field| Column {
            name: field.name().clone(),
            type_name: type_for(field, false, dialect).unwrap_or_default(),
            field_type: Some(type_name(field.data_type())),
            is_in_target: true,
            flags: ["MAP", "INS", "UPD", "SRC", "REW", "NULL"].map(String::from).into(),
        });
        Mapping { dialect, columns: columns.collect(), tables: None }
    }
}

impl Effect for Procedure {
    fn check(&self, input: Option<&SchemaRef>, _: &mut Mistakes) -> Option<SchemaRef> {
        input.cloned()
    }

    fn perform<'a>(&'a self, work: &mut Work<'a>) -> Result<()> {
        let context = work.desk.context();
        work.desk.world.setting.mapping = work.input.as_ref().map(|input| self.mapping(&input.schema));
        let tasks = begin(&enabled(&self.tasks, &work.desk), None, work)?;
        let rejection =
            work.input.as_ref().filter(|_| work.is_read[1]).map(|input| Assignment::of_error(&input.schema));
        let mut rejected = rejection.map(|rejection| (Spooler::new(&rejection.schema), rejection));
        let mut counts = Counts::default();
        for (task, texts) in tasks {
            context.count_so_far(counts);
            counts += task::run(task, texts, work, rejected.as_mut())?;
        }
        context.count_changes(counts);

        let rows_rejected = rejected.as_ref().map_or(0, |(spooler, _)| spooler.rows);
        work.rejected = rejected.map(|(spooler, _)| spooler.finish());
        work.rows = match work.input.take() {
            None => [0, work.output.as_ref().map_or(counts.rows, |rows| rows.len()), 0],
            Some(input) => {
                let rows_out = input.len();
                work.output = work.is_read[0].then(|| input.into_spool(context.scratch())).transpose()?;
                [rows_out + rows_rejected, rows_out, rows_rejected]
            }
        };
        Ok(())
    }

    fn clean_up<'a>(&'a self, work: &mut Work<'a>) -> Result<bool> {
        clean_up(&self.tasks, work)
    }

    fn preview<'a>(&'a self, desk: &mut Desk<'a>) -> Result<()> {
        desk.world.setting.mapping = desk.known_input().map(|schema| self.mapping(&schema));
        preview(&self.tasks, desk.takes_rows(), desk)
    }

    fn odi_type(&self) -> &'static str {
        "T"
    }
}
