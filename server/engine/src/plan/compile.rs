//! From a DSA's file to its plan. It goes on past each mistake, to report them all.

use std::{collections::BTreeMap, sync::Arc};

use arrow::datatypes::DataType;
use lenswork_script::Tags;
use lenswork_tables::{Field, names, read::raw_schema};

use super::{
    Guards, InputKind, Node, Plan, Written, check, cluster, graph, increments, needs, stages, starts, variables,
    waiting,
};
use crate::{
    Problem, SourceFile,
    dsa::{self, Dsa, Extra, FieldEntry, OnError, is_identifier},
    problem::Mistakes,
    project::{Environment, Library, Sources},
    steps::{self, Builder, Built, KINDS, query::Query, refuse_repeats},
    yaml::Document,
};

const MAX_STEPS: usize = 1000;

impl Plan {
    pub(crate) fn compile(
        name: &str,
        file: &Arc<SourceFile>,
        library: &mut Library,
        environment: &Arc<Environment>,
    ) -> Result<Self, Vec<Problem>> {
        let (mut document, dsa) = Document::read::<Dsa>(file);
        let Some(mut dsa) = dsa else { return Err(document.into_problems()) };
        if dsa.steps.len() > MAX_STEPS || dsa.steps.is_empty() && !document.has_cut(&["steps"]) {
            document.report(&["steps"], format!("a DSA has from 1 to {MAX_STEPS} steps"));
            return Err(document.into_problems());
        }
        check_names(&dsa, &mut document);

        let written = dsa.steps.values().filter_map(|step| Some(&step.run.as_ref()?.0.dsa));
        let children = written.map(|written| (written.clone(), library.child(name, written, environment))).collect();
        let mut builder = Builder { children, ..Builder::new(&dsa, file, library, environment) };
        let (input, built) = build_input(dsa.input.as_ref(), &mut builder, &mut document);
        let mut nodes = vec![node("input", "input", built, Guards::default(), &mut builder)];
        nodes.extend(dsa.steps.iter().map(|(name, step)| build_step(name, step, &mut builder, &mut document)));
        let order = graph::connect(&mut nodes, &dsa, &mut document);
        cluster::place(&mut nodes, &dsa, environment, &mut document);
        let outputs = check::schemas(&mut nodes, &order, &dsa, &mut document);
        let defaults = computed_defaults(&dsa, file);
        let mut warnings = needs::check(&nodes, defaults.values(), &dsa, environment, &mut document);
        let Builder { used_lenses, used_templates, used_matchers, other_problems, children, .. } = builder;
        let declared = &library.variables;
        let variables = variables::resolve(&nodes, &dsa, declared, &mut document);
        warnings.extend(needs::slips(&nodes, &dsa, &variables, declared));
        let increments = increments::find(&nodes, &dsa, &mut document);
        needs::take_turns(&mut nodes, &order, &variables);
        waiting::check(&nodes, &increments, &variables, &mut document);
        steps::send::refuse_same_files(&dsa, &mut document);

        let starts = starts::check(name, &mut dsa, &input, environment, &mut document);
        let problems = [document.into_problems(), other_problems].concat();
        if !problems.is_empty() {
            return Err(problems);
        }
        let borrowed =
            declared.iter().filter(|(name, _)| variables.contains_key(*name) && !dsa.variables.contains_key(*name));
        let borrowed = borrowed.map(|(name, variable)| (name.clone(), variable.clone())).collect();
        let mut sources = Sources {
            name: name.to_owned(),
            dsa: file.clone(),
            lenses: used_lenses,
            variables: borrowed,
            templates: used_templates,
            matchers: used_matchers,
            children: BTreeMap::new(),
        };
        let children: Vec<Arc<Self>> = children.into_values().flatten().collect();
        children.iter().for_each(|child| sources.include(&child.sources));
        let descendants = children.iter().flat_map(|child| child.descendants.iter().chain([child]));
        let descendants = BTreeMap::from_iter(descendants.map(|plan| (plan.name(), plan.clone())));
        let writes_variables =
            !increments.is_empty() || variables.values().any(|used| used.is_written() && used.variable.lasting);
        let meets_people = nodes.iter().any(|node| node.needs.sends || node.kind == "review");
        Ok(Self {
            version: blake3::hash(&serde_json::to_vec(&sources).unwrap_or_default()).to_hex()[..32].to_owned(),
            stages: stages::arrange(&nodes, &order),
            description: dsa.description,
            params: dsa.params,
            retention: dsa.retention,
            connections: nodes.iter().flat_map(Node::connections).cloned().collect(),
            has_effects: writes_variables || meets_people || nodes.iter().any(Node::has_lasting_effect),
            has_state: meets_people
                || nodes.iter().any(|node| {
                    node.is_ordered || node.stands_alone() || node.guards.when.is_some() || node.executor().is_some()
                }),
            depth: 1 + children.iter().map(|child| child.depth).max().unwrap_or(0),
            descendants: descendants.into_values().collect(),
            zone: dsa.timezone.unwrap_or_default(),
            calendar: dsa.calendar,
            starts,
            increments,
            warnings,
            variables,
            defaults,
            environment: environment.clone(),
            input,
            outputs,
            sources,
            nodes,
        })
    }
}

fn node(name: &str, kind: &'static str, built: Option<Built>, guards: Guards, builder: &mut Builder<'_>) -> Node {
    Node { name: name.to_owned(), kind, built, needs: std::mem::take(&mut builder.needs), guards, ..Node::default() }
}

fn computed_defaults(dsa: &Dsa, file: &Arc<SourceFile>) -> BTreeMap<usize, Written> {
    let defaults = dsa.params.iter().enumerate().filter_map(|(position, (name, param))| {
        let path = ["params", name, "default"].map(String::from).into();
        Some((position, Written::new(param.computed(None)?, Tags::None, file, path)))
    });
    defaults.collect()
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
            .filter(|_| param.computed(None).is_none())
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
            let query = Query::new(config, true, builder, &["query"], &mut mistakes);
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
    builder.roles = Default::default();
    builder.place = vec!["steps".to_owned(), name.to_owned()];
    let (guards, mut mistakes) = (guards(name, step, builder, document), Mistakes::default());
    let mut kinds = builder.build(step, &mut mistakes);
    let was_cut = document.has_cut(&["steps", name]);
    match kinds.pop() {
        Some((kind, built)) if kinds.is_empty() => {
            report(mistakes, &["steps", name, kind], document);
            let mut mistakes = Mistakes::default();
            let built = built.map(|built| steps::send::add_delivery(step, built, builder, &mut mistakes));
            report(mistakes, &["steps", name], document);
            return node(name, kind, built.filter(|_| !was_cut), guards, builder);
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
    node(name, "", None, guards, builder)
}

fn guards(name: &str, step: &dsa::Step, builder: &mut Builder<'_>, document: &mut Document) -> Guards {
    let mut mistakes = Mistakes::default();
    let when = step.when.as_ref().map(|condition| builder.condition(condition, &["when"], &mut mistakes));
    report(mistakes, &["steps", name], document);
    let mut report = |key: &str, message: &str| document.report(&["steps", name, key], message);
    let reaches_outside = step.read.is_some()
        || step.write.is_some()
        || step.load.is_some()
        || step.query.is_some()
        || step.lookup.is_some()
        || step.procedure.is_some()
        || step.run.is_some()
        || step.mail.is_some()
        || step.variable.is_some();
    for (key, is_given) in [("retry", step.retry.is_some()), ("idempotent", step.idempotent)] {
        if is_given && !reaches_outside {
            report(key, &format!("`{key}` is for a step that reaches a database, a file or another DSA"));
        }
    }
    if step.review.is_some() && step.timeout.is_some() {
        report("timeout", "a review has a `deadline`");
    }
    if step.output.is_some() && step.on_error == OnError::Continue {
        report(
            "on_error",
            "a job cannot complete without one of its outputs; put `on_error` on the step that may fail",
        );
    }
    Guards {
        when,
        continues_on_error: step.on_error == OnError::Continue,
        retry: step.retry,
        timeout: step.timeout.map(|span| span.0),
        is_idempotent: step.idempotent,
    }
}

pub fn report(mistakes: Mistakes, path: &[&str], document: &mut Document) {
    for mistake in mistakes.0 {
        let inner = mistake.path.iter().map(String::as_str);
        document.report(&path.iter().copied().chain(inner).collect::<Vec<_>>(), mistake.message);
    }
}
