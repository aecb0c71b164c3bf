//! A procedure's tasks, as they are written and as they are compiled.

use lenswork_script::{
    Tags, Text,
    sql::{self, Bindings, Dialect},
};
use lenswork_tables::names;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    dsa::Names,
    plan::TextId,
    problem::Mistakes,
    steps::{Builder, query::QueryConfig},
};

/// A task of a procedure. Its target runs once, or for each row of its source or of the step's `from`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Task")]
pub struct TaskConfig {
    /// Its name in the log. By default, its number.
    name: Option<String>,
    /// A query that gives its rows.
    source: Option<QueryConfig>,
    /// What it runs.
    target: Option<TargetConfig>,
    /// It runs once, and not for each row of the step's `from`. So does a task with `sets`.
    #[serde(default)]
    once: bool,
    /// A statement or a row that fails is undone alone and logged, and the step goes on.
    #[serde(default)]
    ignore_errors: bool,
    /// It runs only if this option or parameter is true; with a list, if any is.
    option: Option<Names>,
    /// It runs after all tasks without this key.
    #[serde(default)]
    after_integration: bool,
    /// It also runs, in a transaction of its own, after the step has failed and been rolled back.
    #[serde(default)]
    always: bool,
    /// It commits what has been done so far, and runs outside any transaction.
    #[serde(default)]
    autocommit: bool,
    /// Fields, variables and parameters whose data is taken as code.
    #[serde(default)]
    raw: Vec<String>,
    /// A variable that takes the first value that its SQL returns. NULL, or no row, keeps the old value.
    sets: Option<String>,
}

/// A task's command. It has `sql` or `python`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Target")]
struct TargetConfig {
    /// A connection of `lenswork.yaml`. Scripts know it as `DEST`.
    connection: Option<String>,
    /// Statements in the database's own SQL, with substitutions.
    sql: Option<String>,
    /// Python source, with substitutions.
    python: Option<String>,
}

pub struct Task {
    pub name: String,
    pub source: Option<Side>,
    pub target: Option<Side>,
    pub is_once: bool,
    pub ignores_errors: bool,
    pub options: Vec<String>,
    pub is_always: bool,
    pub commits: bool,
    pub raw: Vec<String>,
    pub sets: Option<String>,
}

pub struct Side {
    pub text: TextId,
    pub connection: Option<String>,
    /// `None` for Python.
    pub dialect: Option<Dialect>,
}

impl Side {
    pub fn connection(&self) -> &str {
        self.connection.as_deref().unwrap_or_default()
    }
}

/// In the order in which they run, which is also that in which their texts are made.
pub fn build(configs: &[TaskConfig], builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Vec<Task>> {
    let mut numbered: Vec<(usize, &TaskConfig)> = configs.iter().enumerate().collect();
    numbered.sort_by_key(|(_, config)| config.after_integration);
    let tasks: Vec<Option<Task>> =
        numbered.into_iter().map(|(position, config)| config.build(position, builder, mistakes)).collect();
    tasks.into_iter().collect()
}

impl TaskConfig {
    fn build(&self, position: usize, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Task> {
        let place = &position.to_string();
        let mut side = |key, connection: Option<&String>, language, text| {
            build_side([place, key, language], connection, text, builder, mistakes)
        };
        let target = self.target.as_ref().map(|target| match (&target.sql, &target.python) {
            (Some(sql), None) => side("target", target.connection.as_ref(), "sql", sql),
            (None, Some(python)) => side("target", target.connection.as_ref(), "python", python),
            _ => None,
        });
        let source = self.source.as_ref().map(|source| side("source", Some(&source.connection), "sql", &source.sql));
        if self.target.as_ref().map_or(source.is_none(), |target| target.sql.is_some() == target.python.is_some()) {
            return mistakes
                .check(&[place, "target"], Err("a task needs a `target` with either `sql` or `python`".to_owned()));
        }
        let options = self.option.as_ref().map_or(&[][..], Names::as_slice);
        for option in options.iter().filter(|option| !builder.params.contains_key(*option)) {
            mistakes.add(
                &[place, "option"],
                format!("there is no parameter `{option}`; {}", names::hint(option, builder.params.keys())),
            );
        }
        if let Some(variable) = &self.sets {
            builder.needs.name_variable(variable, true, &["procedure", place, "sets"]);
        }
        let whole = |side: Option<Option<Side>>| side.map_or(Some(None), |side| side.map(Some));
        Some(Task {
            name: self.name.clone().unwrap_or_else(|| (position + 1).to_string()),
            source: whole(source)?,
            target: whole(target)?,
            is_once: self.once || self.sets.is_some(),
            ignores_errors: self.ignore_errors,
            options: options.to_vec(),
            is_always: self.always,
            commits: self.autocommit,
            raw: self.raw.clone(),
            sets: self.sets.clone(),
        })
    }
}

fn build_side(
    path: [&str; 3],
    connection: Option<&String>,
    source: &str,
    builder: &mut Builder<'_>,
    mistakes: &mut Mistakes,
) -> Option<Side> {
    let [place, side, language] = path;
    let (text, uses) = builder.text(source, Tags::All, &["procedure", place, side, language]);
    let outline = uses.outline.clone().filter(|_| !uses.is_scripted);
    if language == "python" {
        builder.needs.texts[text.0].take_all_words();
    }
    let database = match connection {
        Some(name) => Some(builder.database(name, &[place, side, "connection"], mistakes)?),
        None if language == "python" => None,
        None => return mistakes.check(&[place, side], Err("SQL needs a `connection`".to_owned())),
    };
    let dialect = database.filter(|_| language == "sql").map(|database| database.dialect());
    if let Some((dialect, outline)) = dialect.zip(outline) {
        mistakes.check(
            &path,
            sql::statements(&Text::code(&outline), dialect, Bindings::default()).map_err(|error| error.to_string()),
        );
    }
    Some(Side { text, connection: connection.cloned(), dialect })
}
