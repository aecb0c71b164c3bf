//! Builds a step from what the DSA writes for it.

use std::{collections::BTreeMap, sync::Arc};

use indexmap::IndexMap;
use lenswork_connect::Database;
use lenswork_script::{Tags, Uses};

use super::{
    Built, executor, fail, files, lens, load, lookup, map, matching, output, procedure, query, review, route, send,
    sql, variable,
};
use crate::{
    Plan, Problem, SourceFile,
    dsa::{self, Param},
    expr::ScalarTypes,
    plan::{Needs, OwnedRoles, TextId, Written},
    problem::Mistakes,
    project::{Environment, Lenses, Library, Matchers, Templates},
};

/// What steps need while they are built, and what they turn out to use.
pub struct Builder<'a> {
    pub params: &'a IndexMap<String, Param>,
    pub scalars: ScalarTypes,
    pub environment: &'a Arc<Environment>,
    pub lenses: &'a mut Lenses,
    pub used_lenses: BTreeMap<String, Arc<SourceFile>>,
    /// Of its lenses and templates.
    pub other_problems: Vec<Problem>,
    pub templates: &'a Templates,
    pub used_templates: BTreeMap<String, Arc<SourceFile>>,
    pub matchers: &'a mut Matchers,
    pub used_matchers: BTreeMap<String, Arc<SourceFile>>,
    /// The DSAs that its steps run, by their names as written.
    pub children: BTreeMap<String, Result<Arc<Plan>, String>>,
    /// The file of the texts that are being taken, and what they belong to.
    pub file: Arc<SourceFile>,
    pub roles: OwnedRoles,
    /// The keys that lead to the step that is being built.
    pub place: Vec<String>,
    /// What that step has asked for so far.
    pub needs: Needs,
}

pub const KINDS: [&str; 18] = [
    "map",
    "filter",
    "route",
    "sql",
    "lookup",
    "lens",
    "match",
    "query",
    "read",
    "write",
    "load",
    "procedure",
    "variable",
    "run",
    "review",
    "mail",
    "fail",
    "output",
];

impl<'a> Builder<'a> {
    pub fn new(
        dsa: &'a dsa::Dsa,
        file: &Arc<SourceFile>,
        library: &'a mut Library,
        environment: &'a Arc<Environment>,
    ) -> Self {
        Self {
            params: &dsa.params,
            scalars: ScalarTypes::new(&dsa.params),
            environment,
            children: Default::default(),
            lenses: &mut library.lenses,
            used_lenses: Default::default(),
            other_problems: Vec::new(),
            file: file.clone(),
            templates: &library.templates,
            used_templates: Default::default(),
            matchers: &mut library.matchers,
            used_matchers: Default::default(),
            roles: Default::default(),
            place: vec!["input".to_owned()],
            needs: Needs::default(),
        }
    }

    /// Takes a text with substitutions. `path` leads to it from the step. A step's texts are made in this order.
    pub fn text(&mut self, source: &str, tags: Tags, path: &[&str]) -> (TextId, &Uses) {
        let path = self.place.iter().cloned().chain(path.iter().map(|key| (*key).to_owned())).collect();
        let id = self.needs.texts.len();
        self.needs.texts.push_mut(Written::new(source, tags, &self.file, path)).roles = self.roles.clone();
        (TextId(id), &self.needs.texts[id].uses)
    }

    /// Takes a text that must come out as true or false. The last key of `path` is the place of a mistake.
    pub fn condition(&mut self, source: &str, path: &[&str], mistakes: &mut Mistakes) -> TextId {
        let (id, uses) = self.text(source, Tags::All, path);
        if !uses.is_scripted && !matches!(uses.outline.as_deref().map(str::trim), Some("true" | "false" | "0" | "1")) {
            let message = "this is never true; put the condition into `#{…}`, as in '#{${n} > 3}'";
            mistakes.add(&path[path.len() - 1..], message);
        }
        id
    }

    /// `path` leads from the step's kind to the key that names the connection.
    pub fn database(&mut self, name: &str, path: &[&str], mistakes: &mut Mistakes) -> Option<Arc<Database>> {
        let database = mistakes.check(path, self.environment.database(name))?;
        self.needs.databases.insert(name.to_owned(), database.clone());
        Some(database)
    }

    /// Builds each kind that `step` has. A kind with a grave mistake gives nothing.
    pub fn build(&mut self, step: &dsa::Step, mistakes: &mut Mistakes) -> Vec<(&'static str, Option<Built>)> {
        let built = [
            ("map", step.map.as_ref().map(|fields| map::build(fields, self, mistakes))),
            ("filter", step.filter.as_ref().map(|condition| route::build_filter(condition, self, mistakes))),
            ("route", step.route.as_ref().map(|ports| route::build(ports, self, mistakes))),
            ("sql", step.sql.as_ref().map(|text| sql::build(text, self, mistakes))),
            ("lookup", step.lookup.as_ref().map(|config| lookup::build(config, self, mistakes))),
            ("lens", step.lens.as_ref().map(|config| lens::build(config, self, mistakes))),
            ("match", step.matching.as_ref().map(|config| Some(matching::build(config, self, mistakes)))),
            (
                "query",
                step.query.as_ref().map(|config| {
                    query::Query::new(config, false, self, &["query"], mistakes).map(query::Query::into_step)
                }),
            ),
            ("read", step.read.as_ref().map(|config| files::read::build(config, self, mistakes))),
            ("write", step.write.as_ref().map(|config| files::write::build(config, self, mistakes))),
            ("load", step.load.as_ref().map(|config| load::build(config, self, mistakes))),
            ("procedure", step.procedure.as_ref().map(|tasks| procedure::build(tasks, self, mistakes))),
            ("variable", step.variable.as_ref().map(|config| variable::build(config, self, mistakes))),
            ("run", step.run.as_ref().map(|config| executor::build(config, self, mistakes))),
            ("review", step.review.as_ref().map(|config| Some(review::build(config, self, mistakes)))),
            ("mail", step.mail.as_ref().map(|config| Some(send::build_mail(config, self, mistakes)))),
            ("fail", step.fail.as_ref().map(|message| Some(fail::build(message, self)))),
            ("output", step.output.as_ref().map(|config| output::build(config, mistakes))),
        ];
        debug_assert!(built.iter().map(|(kind, _)| kind).eq(&KINDS));
        built.into_iter().filter_map(|(kind, built)| Some((kind, built?))).collect()
    }
}
