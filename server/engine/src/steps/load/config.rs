//! The `load` step and its code template, as they are written.

use std::sync::Arc;

use indexmap::IndexMap;
use lenswork_script::{Tags, is_flag};
use lenswork_tables::{FieldType, names};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Load;
use crate::{
    Problem, SourceFile,
    dsa::Names,
    plan::{self, OwnedRoles, TextId, Written},
    problem::Mistakes,
    steps::{
        Builder,
        procedure::{self, Frame, Task, TaskConfig},
        refuse_repeats,
    },
    yaml::Document,
};

/// The `load` step. Each field goes into the column of its name, in any case.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Load")]
pub struct LoadConfig {
    /// A connection of `lenswork.yaml`.
    connection: String,
    /// `NAME` or `SCHEMA.NAME`, with substitutions. If it is missing, it is made with the rows' types.
    table: String,
    /// `append` (the default), `replace`, `merge`, `history`, or one under `templates/`.
    template: Option<String>,
    /// The fields that identify a row. By default, the table's primary key.
    key: Option<Names>,
    /// The fields to load. By default, all.
    fields: Option<Vec<String>>,
    /// The template's options. Their values are code, with substitutions.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, serde_json::Value>")]
    options: IndexMap<String, String>,
    /// For a selector such as `UPD` or `UD1`, the fields that it chooses.
    #[serde(default)]
    flags: IndexMap<String, Vec<String>>,
}

/// A code template: `templates/NAME.yaml`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Template")]
pub struct CodeTemplate {
    /// What it does.
    #[serde(default)]
    pub description: String,
    /// What a load may set, by name. Tasks read one as `${NAME}` or `odiRef.getOption("NAME")`.
    #[serde(default)]
    options: IndexMap<String, OptionConfig>,
    /// That it needs a key, and gets only the last row of each: `unique`, or `versions` if the table may repeat it.
    key: Option<KeyUse>,
    /// The columns that it fills itself: for each, the option that names it, and its type in a new table.
    #[serde(default)]
    columns: IndexMap<String, FieldType>,
    /// A procedure. Its commands go to the load's connection, unless they name another.
    tasks: Vec<TaskConfig>,
}

/// An option of a template.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Option")]
struct OptionConfig {
    /// Without a default, the option is required.
    #[schemars(with = "Option<serde_json::Value>")]
    default: Option<String>,
    /// What it means.
    #[serde(default, rename = "description")]
    _description: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum KeyUse {
    Unique,
    Versions,
}

impl CodeTemplate {
    /// The mistakes that show without a load that uses it.
    pub fn check(file: &Arc<SourceFile>) -> Vec<Problem> {
        let (mut document, template) = Document::read::<Self>(file);
        for (position, task) in template.iter().flat_map(|template| template.tasks.iter().enumerate()) {
            for (path, source) in task.texts() {
                let path = ["tasks", &position.to_string(), path[0], path[1]].map(String::from).into();
                let written = Written::new(source, Tags::All, file, path);
                written.uses.mistakes.iter().for_each(|it| document.add(written.problem(it.offset(), it.to_string())));
            }
        }
        document.into_problems()
    }
}

impl LoadConfig {
    pub(super) fn build(&self, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Load> {
        let database = builder.database(&self.connection, &["connection"], mistakes);
        builder.roles = OwnedRoles { target: Some(self.connection.clone()), ..OwnedRoles::default() };
        let (table, _) = builder.text(&self.table, Tags::All, &["load", "table"]);
        let name = self.template.as_deref().unwrap_or("append");
        let file = mistakes.check(&["template"], builder.templates.get(name).cloned())?;
        builder.used_templates.insert(name.to_owned(), file.clone());
        let (mut document, template) = Document::read::<CodeTemplate>(&file);
        let parts = template.as_ref().zip(database.as_ref()).map(|(template, _)| {
            let options = self.options(name, template, builder, mistakes);
            (options, self.tasks(template, &file, &mut document, builder))
        });
        builder.other_problems.extend(document.into_problems());

        let key = self.key.as_ref().map_or(&[][..], Names::as_slice).to_vec();
        refuse_repeats(&key, |_, _, message| mistakes.add(&["key"], message));
        refuse_repeats(self.fields.iter().flatten(), |_, _, message| mistakes.add(&["fields"], message));
        for flag in self.flags.keys().filter(|flag| !is_flag(flag)) {
            mistakes.add(&["flags", flag], format!("`{flag}` is not a selector such as INS, UPD or UD1"));
        }
        let ((options, tasks), template) = (parts?, template?);
        builder.needs.options = template.options.into_keys().collect();
        builder.needs.deletes_by_key = builder.needs.deletes_others && template.key.is_some();
        Some(Load {
            connection: self.connection.clone(),
            database: database?,
            table,
            key,
            key_use: template.key,
            fields: self.fields.clone(),
            flags: self.flags.clone(),
            own_columns: template.columns,
            options,
            tasks: tasks?,
        })
    }

    fn value<'a>(&'a self, name: &str, option: &'a OptionConfig) -> Option<&'a String> {
        self.options.get(name).or(option.default.as_ref())
    }

    fn options(
        &self,
        name: &str,
        template: &CodeTemplate,
        builder: &mut Builder<'_>,
        mistakes: &mut Mistakes,
    ) -> Vec<(String, TextId)> {
        for unknown in self.options.keys().filter(|option| !template.options.contains_key(*option)) {
            let hint = names::hint(unknown, template.options.keys());
            mistakes.add(&["options", unknown], format!("the template `{name}` has no option `{unknown}`; {hint}"));
        }
        let given = |option| self.options.get(option).filter(|value| !value.is_empty());
        if let Some(variable) = given("CT_VARIABLE_NAME") {
            builder.needs.name_variable(variable, true, &["load", "options", "CT_VARIABLE_NAME"]).must_be_declared =
                true;
        }
        let takes_action =
            template.options.get("CT_VARIABLE_ACTION").is_some_and(|it| it.default.as_deref() == Some(""));
        if takes_action && given("CT_VARIABLE_NAME").is_some() != given("CT_VARIABLE_ACTION").is_some() {
            mistakes.add(&["options"], "CT_VARIABLE_NAME and CT_VARIABLE_ACTION go together");
        }
        let texts = template.options.iter().filter_map(|(option, config)| {
            let value =
                self.value(option, config).ok_or_else(|| format!("the template `{name}` needs the option `{option}`"));
            let (id, _) = builder.text(mistakes.check(&["options"], value)?, Tags::All, &["load", "options", option]);
            builder.needs.texts[id.0].take_all_words();
            Some((option.clone(), id))
        });
        texts.collect()
    }

    fn tasks(
        &self,
        template: &CodeTemplate,
        file: &Arc<SourceFile>,
        document: &mut Document,
        builder: &mut Builder<'_>,
    ) -> Option<Vec<Task>> {
        for unknown in template.columns.keys().filter(|option| !template.options.contains_key(*option)) {
            document.report(&["columns", unknown], format!("there is no option `{unknown}` to name this column"));
        }
        let options =
            template.options.iter().map(|(name, it)| (name.as_str(), self.value(name, it).map_or("", String::as_str)));
        let frame = Frame { key: "tasks", load: Some((&self.connection, options.collect())) };
        let (first, mut mistakes) = (builder.needs.texts.len(), Mistakes::default());
        let outer = (std::mem::replace(&mut builder.file, file.clone()), std::mem::take(&mut builder.place));
        let tasks = procedure::build_tasks(&template.tasks, &frame, builder, &mut mistakes);
        (builder.file, builder.place) = outer;
        builder.needs.texts[first..].iter_mut().for_each(|text| text.is_deferred = true);
        plan::report(mistakes, &["tasks"], document);
        tasks
    }
}
