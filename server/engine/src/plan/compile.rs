//! From a DSA's file to its plan. It goes on past each mistake, to report them all.

use std::sync::Arc;

use arrow::datatypes::DataType;
use lenswork_tables::{Field, names, read::raw_schema};

use super::{InputKind, Node, Plan, check, graph, stages};
use crate::{
    Problem, SourceFile,
    dsa::{self, Dsa, Extra, FieldEntry, is_identifier},
    expr::ScalarTypes,
    problem::Mistakes,
    project::{Environment, Lenses, Sources},
    steps::{self, Builder, Built, Fields, KINDS, query::Query, refuse_repeats},
    yaml::Document,
};

const MAX_STEPS: usize = 1000;

impl Plan {
    pub(crate) fn compile(
        name: &str,
        file: &Arc<SourceFile>,
        lenses: &mut Lenses,
        environment: &Arc<Environment>,
    ) -> Result<Self, Vec<Problem>> {
        let (mut document, dsa) = Document::read::<Dsa>(file);
        let Some(dsa) = dsa else { return Err(document.into_problems()) };
        if dsa.steps.len() > MAX_STEPS || dsa.steps.is_empty() && !document.has_cut(&["steps"]) {
            document.report(&["steps"], format!("a DSA has from 1 to {MAX_STEPS} steps"));
            return Err(document.into_problems());
        }
        check_names(&dsa, &mut document);

        let mut builder = Builder {
            params: &dsa.params,
            scalars: ScalarTypes::new(&dsa.params),
            environment,
            lenses,
            used_lenses: Default::default(),
            lens_problems: Vec::new(),
            used_connections: Default::default(),
        };
        let (input, built) = build_input(dsa.input.as_ref(), &mut builder, &mut document);
        let mut nodes = vec![node("input", "input", built)];
        nodes.extend(dsa.steps.iter().map(|(name, step)| build_step(name, step, &mut builder, &mut document)));
        let order = graph::connect(&mut nodes, &dsa, &mut document);
        let outputs = check::schemas(&nodes, &order, &dsa, &mut document);

        let Builder { used_lenses, lens_problems, used_connections, .. } = builder;
        let problems = [document.into_problems(), lens_problems].concat();
        if !problems.is_empty() {
            return Err(problems);
        }
        let sources = Sources { name: name.to_owned(), dsa: file.clone(), lenses: used_lenses };
        Ok(Self {
            version: blake3::hash(&serde_json::to_vec(&sources).unwrap_or_default()).to_hex()[..32].to_owned(),
            stages: stages::arrange(&nodes, &order),
            description: dsa.description,
            params: dsa.params,
            retention: dsa.retention,
            connections: used_connections,
            environment: environment.clone(),
            input,
            outputs,
            sources,
            nodes,
        })
    }
}

fn node(name: &str, kind: &'static str, built: Option<Built>) -> Node {
    let wanted = Fields::Named(Default::default());
    Node {
        name: name.to_owned(),
        kind,
        built,
        from: Vec::new(),
        tables: Vec::new(),
        after: Vec::new(),
        wanted,
        keeps_rejected: false,
    }
}

fn check_names(dsa: &Dsa, document: &mut Document) {
    refuse_repeats(dsa.steps.keys(), |_, name, message| document.report(&["steps", name], message));
    for name in dsa.steps.keys() {
        let is_allowed = |c: char| c.is_alphanumeric() || "_- ".contains(c);
        if name.is_empty() || !name.chars().all(is_allowed) || name.eq_ignore_ascii_case("input") {
            document.report(
                &["steps", name],
                "a step's name is made of letters, digits, spaces, `_` and `-`, and is not `input`",
            );
        }
    }
    refuse_repeats(dsa.params.keys(), |_, name, message| document.report(&["params", name], message));
    for (name, param) in &dsa.params {
        if !is_identifier(name) {
            document.report(&["params", name], "a parameter's name is made of letters, digits and `_`");
        }
        for (key, value) in param
            .default
            .iter()
            .map(|value| ("default", value))
            .chain(param.one_of.iter().map(|value| ("one_of", value)))
        {
            if let Err(cause) = param.read(value) {
                document.report(&["params", name, key], cause);
            }
        }
    }
}

fn build_input(
    input: Option<&dsa::Input>,
    builder: &mut Builder<'_>,
    document: &mut Document,
) -> (InputKind, Option<Built>) {
    let Some(input) = input.filter(|_| !document.has_cut(&["input"])) else { return (InputKind::None, None) };
    let keep_extra = input.extra == Extra::Keep;
    match (&input.fields, &input.query) {
        (Some(entries), None) if keep_extra || !entries.is_empty() => {
            let fields: Vec<Field> = entries.iter().map(FieldEntry::field).collect();
            let names = fields.iter().map(|field| &field.name);
            refuse_repeats(names, |position, _, message| {
                document.report(&["input", "fields", &position.to_string()], message)
            });
            let raw_schema = raw_schema(fields.iter().map(|field| (field.name.as_str(), DataType::Utf8View)));
            let built = steps::input::build(&fields);
            (InputKind::Rows { fields, keep_extra, raw_schema }, Some(built))
        }
        (None, Some(config)) if !keep_extra => {
            let mut mistakes = Mistakes::default();
            let query = Query::new(config, true, builder, &[], &mut mistakes);
            report(mistakes, &["input", "query"], document);
            (
                InputKind::Query { params: query.as_ref().map_or(0, Query::positional_count) },
                query.map(Query::into_step),
            )
        }
        _ => {
            document.report(&["input"], "an input has either `fields`, perhaps with `extra`, or a `query`");
            (InputKind::None, None)
        }
    }
}

fn build_step(name: &str, step: &dsa::Step, builder: &mut Builder<'_>, document: &mut Document) -> Node {
    let mut mistakes = Mistakes::default();
    let mut kinds = builder.build(step, &mut mistakes);
    let was_cut = document.has_cut(&["steps", name]);
    match kinds.pop() {
        Some((kind, built)) if kinds.is_empty() => {
            report(mistakes, &["steps", name, kind], document);
            return node(name, kind, built.filter(|_| !was_cut));
        }
        Some((last, _)) => {
            document.report(
                &["steps", name, last],
                format!("a step has one kind, but this has `{}` and `{last}`; make two steps", kinds[0].0),
            );
        }
        None if was_cut => {}
        None => document.report(&["steps", name], format!("this step needs a kind: one of {}", names::list(KINDS))),
    }
    node(name, "", None)
}

pub(super) fn report(mistakes: Mistakes, path: &[&str], document: &mut Document) {
    for mistake in mistakes.0 {
        let inner = mistake.path.iter().map(String::as_str);
        document.report(&path.iter().copied().chain(inner).collect::<Vec<_>>(), mistake.message);
    }
}
