//! `lenswork eval` and `lenswork render`: substitutions made, and nothing sent.

use std::{
    collections::HashMap,
    io::{Write, stdout},
    path::{Path, PathBuf},
};

use anyhow::{anyhow, bail};
use arrow::datatypes::SchemaRef;
use clap::Args;
use lenswork_engine::{
    Host, InputKind, Level, Options, Progress,
    dsa::{VariableKey, Zone},
    project::Environment,
};
use lenswork_script::{JobFacts, Kind, Scripts, Standalone, Tags, Template, Text};
use lenswork_tables::write::{Encoder, Writer};
use parking_lot::Mutex;

use crate::{
    arguments::SubstitutionArguments,
    check::root_above,
    connection::{self, Link},
    local::{self, LocalRunner},
    variable,
};

#[derive(Args)]
pub struct Eval {
    /// Text with tags, `#{…}` and `${name}`
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[command(flatten)]
    given: SubstitutionArguments,
    /// The time zone of its dates, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = |name: &str| Zone::try_from(name.to_owned()))]
    timezone: Option<Zone>,
    /// A calendar of the project that the current folder is in [default: Monday to Friday]
    #[arg(long, value_name = "NAME")]
    calendar: Option<String>,
}

impl Eval {
    pub fn execute(self) -> anyhow::Result<()> {
        let Options { params, plan_time, event, .. } = self.given.options();
        let environment = root_above(Path::new("."))
            .map_or_else(|_| Environment::empty(Path::new("")).into(), |root| Environment::load(&root).0);
        let calendar =
            self.calendar.map(|name| environment.calendar(&name).cloned()).transpose().map_err(anyhow::Error::msg)?;
        let now = JobFacts { name: "eval".to_owned(), project: environment.project_id(), event, ..JobFacts::default() };
        let variables = environment.settings.variables.iter();
        let defaults = variables.filter_map(|(name, variable)| Some((name.clone(), variable.default.clone()?)));
        let as_data = |(name, value): (String, String)| (name, Text::data(&value, Kind::Text));
        let mut world = Standalone {
            job: JobFacts {
                plan_time: plan_time.unwrap_or(now.start_time),
                zone: self.timezone.unwrap_or_default().0,
                ..now
            },
            params: params.into_iter().map(as_data).collect(),
            variables: defaults.map(as_data).collect(),
            calendar: calendar.unwrap_or_default(),
            calendars: environment.settings.calendars.iter().map(|(name, it)| (name.clone(), it.0.clone())).collect(),
        };
        match Template::new(&self.text, Tags::All).render(&mut Scripts::default(), &mut world) {
            Ok(made) => Ok(writeln!(stdout(), "{}", made.as_str())?),
            Err(error) => {
                let Some(before) = error.offset().and_then(|offset| self.text.get(..offset)) else { bail!("{error}") };
                let column = before.chars().rev().take_while(|character| *character != '\n').count() + 1;
                bail!("line {}, column {column}: {error}", before.matches('\n').count() + 1)
            }
        }
    }
}

#[derive(Args)]
pub struct Render {
    /// The DSA's file
    #[arg(value_name = "DSA_FILE")]
    dsa: PathBuf,
    #[command(flatten)]
    given: SubstitutionArguments,
    /// The data folder, which has the variables' values [default: the project's]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

/// Gives the stored variables, and collects what would be sent.
#[derive(Default)]
struct Sheet {
    variables: HashMap<VariableKey, String>,
    lines: Mutex<Vec<String>>,
}

impl Host for Sheet {
    fn open_output(&self, _: usize, _: &SchemaRef) -> lenswork_tables::Result<Option<(Encoder, Box<dyn Writer>)>> {
        Ok(None)
    }

    fn log(&self, _: usize, _: Level, message: String) {
        self.lines.lock().push(message);
    }

    fn variable(&self, key: &VariableKey) -> Result<Option<String>, String> {
        Ok(self.variables.get(key).cloned())
    }
}

impl Render {
    pub fn execute(self) -> anyhow::Result<()> {
        let (plan, mut sheet) = (local::load(&self.dsa)?, Sheet::default());
        let data = self.data.unwrap_or_else(|| plan.environment.data_folder());
        if plan.needs_store() && data.is_dir() {
            let stored = connection::with_link(Link::to_folder(&plan.environment.root, &data), variable::all)?;
            let values = stored.into_iter().filter(|variable| !variable.is_default).filter_map(|variable| {
                Some((VariableKey { name: variable.name, per: variable.per.into_iter().collect() }, variable.value?))
            });
            sheet.variables.extend(values);
        }
        let query_params = vec![String::new(); if let InputKind::Query { params } = plan.input { params } else { 0 }];
        let arguments =
            plan.arguments(&Options { query_params, ..self.given.options() }).map_err(|message| anyhow!(message))?;
        let (runtime, progress) = (crate::runtime()?, Progress::new(plan.pending_reports()));
        let outcome = plan.preview(LocalRunner::new(runtime.handle()).job(&arguments, None, &progress), &sheet);
        sheet.lines.into_inner().iter().try_for_each(|line| writeln!(stdout(), "{line}"))?;
        Ok(outcome?)
    }
}
