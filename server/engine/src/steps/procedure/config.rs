//! A procedure's tasks, as they are written and as they are compiled.

use std::collections::BTreeMap;

use lenswork_script::{
    Tags, Text,
    sql::{self, Bindings, Dialect},
};
use lenswork_tables::names;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    dsa::Names,
    plan::{OwnedRoles, TextId},
    problem::Mistakes,
    steps::Builder,
};

/// A task of a procedure. Its target runs once, or for each row of its source or of the step's `from`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Task")]
pub struct TaskConfig {
    /// Its name in the log. By default, its number.
    name: Option<String>,
    /// A query that gives its rows.
    source: Option<SourceConfig>,
    /// What it runs.
    target: Option<TargetConfig>,
    /// In a template, in place of a target: the load's rows go into its table.
    #[serde(default)]
    copy_rows: bool,
    /// In a template: it deletes or marks what is not among the loaded rows. So it sees the keys of rejected rows
    /// too, and no incremental query may feed it.
    #[serde(default)]
    deletes_others: bool,
    /// It runs once, and not for each row of the step's `from`. So does a task with `sets`.
    #[serde(default)]
    once: bool,
    /// A statement or a row that fails is undone alone and logged, and the step goes on.
    #[serde(default)]
    ignore_errors: bool,
    /// It runs only if this option or parameter is set: not empty, `false` or `0`. With a list, if any is.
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
    /// What its rows count as in the step's statistics: `inserted`, `updated`, `deleted` or `none`. By default, as each
    /// statement's verb says, or `none` with `after_integration` in a template.
    counts: Option<Counter>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Counter {
    Inserted,
    Updated,
    Deleted,
    None,
}

/// A task's query.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Source")]
struct SourceConfig {
    /// A connection of `lenswork.yaml`. Scripts know it as `SRC`.
    connection: Option<String>,
    /// The database's own SQL, with substitutions.
    sql: String,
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
    pub copies_rows: bool,
    pub deletes_others: bool,
    pub is_once: bool,
    pub ignores_errors: bool,
    pub options: Vec<String>,
    pub is_always: bool,
    pub commits: bool,
    pub raw: Vec<String>,
    pub sets: Option<String>,
    pub counter: Option<Counter>,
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

/// Where tasks stand.
pub struct Frame<'a> {
    /// The key of their list.
    pub key: &'a str,
    /// In a template: the load's connection, and each option as it is written.
    pub load: Option<(&'a str, BTreeMap<&'a str, &'a str>)>,
}

impl Frame<'_> {
    fn connection(&self, written: Option<&String>) -> Option<String> {
        let own = written.filter(|name| self.load.is_none() || *name != "DEST").cloned();
        own.or_else(|| self.load.as_ref().map(|(connection, _)| (*connection).to_owned()))
    }

    fn options(&self) -> impl Iterator<Item = (&str, &str)> {
        self.load.iter().flat_map(|(_, options)| options).map(|(name, value)| (*name, *value))
    }
}

/// Whether an option with this value turns its tasks on.
pub fn is_set(value: &str) -> bool {
    !matches!(value.trim().to_lowercase().as_str(), "" | "false" | "0" | "no" | "off")
}

/// In the order in which they run, which is also that in which their texts are made.
pub fn build_tasks(
    configs: &[TaskConfig],
    frame: &Frame<'_>,
    builder: &mut Builder<'_>,
    mistakes: &mut Mistakes,
) -> Option<Vec<Task>> {
    if configs.is_empty() {
        return mistakes.check(&[], Err("there must be at least one task".to_owned()));
    }
    let mut numbered: Vec<(usize, &TaskConfig)> = configs.iter().enumerate().collect();
    numbered.sort_by_key(|(_, config)| config.after_integration);
    let tasks: Vec<Option<Task>> =
        numbered.into_iter().map(|(position, it)| it.build(position, frame, builder, mistakes)).collect();
    tasks.into_iter().collect()
}

impl TaskConfig {
    /// Each with its two keys, the target's first.
    pub fn texts(&self) -> impl Iterator<Item = ([&'static str; 2], &String)> {
        let target = self.target.iter().flat_map(|it| [("sql", &it.sql), ("python", &it.python)]);
        let target = target.filter_map(|(language, text)| Some((["target", language], text.as_ref()?)));
        target.chain(self.source.iter().map(|source| (["source", "sql"], &source.sql)))
    }

    fn build(
        &self,
        position: usize,
        frame: &Frame<'_>,
        builder: &mut Builder<'_>,
        mistakes: &mut Mistakes,
    ) -> Option<Task> {
        let place = &position.to_string();
        let is_sound = match &self.target {
            _ if self.copy_rows => frame.load.is_some() && self.texts().next().is_none(),
            Some(target) => target.sql.is_some() != target.python.is_some(),
            None => self.source.is_some(),
        };
        if !is_sound {
            let message = "a task needs a `target` with either `sql` or `python`; in a template, `copy_rows` may stand in its place";
            return mistakes.check(&[place, "target"], Err(message.to_owned()));
        }
        builder.roles = OwnedRoles {
            source: self.source.as_ref().and_then(|source| frame.connection(source.connection.as_ref())),
            target: frame.connection(self.target.as_ref().and_then(|target| target.connection.as_ref())),
            raw: self.raw.clone(),
        };
        let sides: Vec<_> = self
            .texts()
            .map(|([side, language], text)| build_side([frame.key, place, side, language], text, builder, mistakes))
            .collect();
        let options = self.option.as_ref().map_or(&[][..], Names::as_slice);
        let known = || frame.options().map(|(name, _)| name).chain(builder.params.keys().map(String::as_str));
        for option in options.iter().filter(|option| !known().any(|known| known == *option)) {
            mistakes.add(
                &[place, "option"],
                format!("there is no option or parameter `{option}`; {}", names::hint(option, known())),
            );
        }
        let is_on = |(name, value): (&str, &str)| options.iter().any(|option| option == name) && is_set(value);
        builder.needs.deletes_others |= self.deletes_others && (options.is_empty() || frame.options().any(is_on));
        let filled = |name: &String| {
            frame.options().fold(name.clone(), |name, (option, value)| name.replace(&format!("${{{option}}}"), value))
        };
        let sets = self.sets.as_ref().map(filled).filter(|name| !name.is_empty());
        if let Some(variable) =
            sets.as_ref().filter(|name| !builder.needs.variables.iter().any(|known| known.name == **name))
        {
            let path = if frame.load.is_some() { &["load", "template"][..] } else { &[frame.key, place, "sets"] };
            builder.needs.name_variable(variable, true, path);
        }
        let mut sides = sides.into_iter().collect::<Option<Vec<_>>>()?;
        Some(Task {
            name: self.name.clone().unwrap_or_else(|| (position + 1).to_string()),
            source: sides.pop_if(|_| self.source.is_some()),
            target: sides.pop(),
            copies_rows: self.copy_rows,
            deletes_others: self.deletes_others,
            is_once: self.once || sets.is_some(),
            ignores_errors: self.ignore_errors,
            options: options.to_vec(),
            is_always: self.always,
            commits: self.autocommit,
            raw: self.raw.clone(),
            sets,
            counter: self.counts.or((self.after_integration && frame.load.is_some()).then_some(Counter::None)),
        })
    }
}

fn build_side(path: [&str; 4], source: &str, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Side> {
    let [_, place, side, language] = path;
    let connection = if side == "source" { &builder.roles.source } else { &builder.roles.target }.clone();
    let (text, uses) = builder.text(source, Tags::All, &path);
    let outline = uses.outline.clone().filter(|_| !uses.is_scripted);
    if language == "python" {
        builder.needs.texts[text.0].take_all_words();
    }
    let database = match &connection {
        Some(name) => Some(builder.database(name, &[place, side, "connection"], mistakes)?),
        None if language == "python" => None,
        None => return mistakes.check(&[place, side], Err("SQL needs a `connection`".to_owned())),
    };
    let dialect = database.filter(|_| language == "sql").map(|database| database.dialect());
    if let Some((dialect, outline)) = dialect.zip(outline) {
        mistakes.check(
            &path[1..],
            sql::statements(&Text::code(&outline), dialect, Bindings::default()).map_err(|error| error.to_string()),
        );
    }
    Some(Side { text, connection, dialect })
}
