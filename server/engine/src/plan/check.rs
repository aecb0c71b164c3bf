//! Follows the schemas through a plan, as far as they are known before a job runs: a query's is not.

use arrow::datatypes::{Schema, SchemaRef};
use lenswork_tables::types::type_name;

use super::{Node, Outlet, OutputInfo, Port, compile::report};
use crate::{
    dsa::{Dsa, Extra},
    problem::Mistakes,
    rows::Assignment,
    rows::common_schema,
    run,
    steps::{Body, Effect, input, output::OutputConfig},
    yaml::Document,
};

/// The schemas of a step, as far as they are known before a job runs.
#[derive(Clone, Default)]
pub struct Known {
    input: Option<SchemaRef>,
    /// Of each port, or one for all.
    outputs: Vec<Option<SchemaRef>>,
    /// Whether the rows may have more fields than these: the caller's extra columns.
    pub is_open: bool,
}

impl Known {
    /// Of its rows or its rejected rows.
    pub fn of(&self, outlet: Outlet) -> Option<SchemaRef> {
        match outlet {
            Outlet::Rows(port) => self.outputs.get(port).or(self.outputs.first())?.clone(),
            _ => self.input.as_ref().map(|input| Assignment::of_error(input).schema),
        }
    }
}

/// Reports the steps that do not fit their rows, and describes the outputs.
pub fn schemas(nodes: &mut [Node], order: &[usize], dsa: &Dsa, document: &mut Document) -> Vec<OutputInfo> {
    for &index in order {
        let node = &nodes[index];
        let Some(built) = &node.built else { continue };
        let schema_of = |port: &Port| match port.outlet {
            Outlet::Stats => Some(run::stats_schema(nodes[port.node].kind)),
            outlet => nodes[port.node].known.of(outlet),
        };
        let tables: Vec<Option<SchemaRef>> = node.tables.iter().map(schema_of).collect();
        let mut mistakes = Mistakes::default();
        let input = node.from.iter().map(schema_of).collect::<Option<Vec<_>>>().filter(|schemas| !schemas.is_empty());
        let input = input.map(|schemas| common_schema(&schemas));
        let (input, mut output) = match &built.body {
            Body::Source(source) => {
                let schema = source.check(&tables, &mut mistakes);
                (schema.as_deref().map(input::as_texts), schema)
            }
            Body::Rows(step) => {
                (input.clone(), input.and_then(|input| step.check(&input, &tables, &node.wanted, &mut mistakes)))
            }
            Body::Effect(effect) => (input.clone(), effect.check(input.as_ref(), &mut mistakes)),
            Body::Review(review) => {
                input.iter().for_each(|input| _ = review.fit(input, &mut mistakes));
                (input.clone(), input)
            }
            Body::Match(matching) => (input.clone(), input.map(|input| matching.check(&input, &tables, &mut mistakes))),
            Body::Executor(executor) => {
                let input = input.or_else(|| node.from.is_empty().then(|| Schema::empty().into()));
                let is_read =
                    nodes.iter().flat_map(Node::reads).any(|it| it == Port { node: index, outlet: Outlet::Rows(0) });
                if let (Err(cause), true) = (&executor.output, is_read || node.is_quoted) {
                    mistakes.add(
                        &[],
                        format!("its rows are read, but {cause}").replace("name the step", "name one as `output`"),
                    );
                }
                (input.clone(), executor.check(input.as_ref(), &mut mistakes))
            }
        };

        let keeps_extra = index == 0 && dsa.input.as_ref().is_some_and(|input| input.extra == Extra::Keep);
        let is_open =
            keeps_extra || node.reads().any(|port| port.outlet != Outlet::Stats && nodes[port.node].known.is_open);
        if is_open && mistakes.0.extract_if(.., |mistake| mistake.is_unknown_field).count() > 0 {
            output = None;
        }
        report(mistakes, &["steps", &node.name, node.kind], document);
        let more = node.executor().into_iter().flat_map(|executor| executor.schemas(input.as_ref())).skip(1);
        nodes[index].known = Known { outputs: [output].into_iter().chain(more).collect(), input, is_open };
    }

    let outputs = (1..).zip(&dsa.steps).filter_map(|(step, (name, config))| {
        let fields = match (nodes[step].known.of(Outlet::Rows(0)), config.output.as_ref()?) {
            (Some(schema), _) => {
                schema.fields().iter().map(|field| (field.name().clone(), Some(type_name(field.data_type())))).collect()
            }
            (None, OutputConfig::Fields(names)) => names.iter().map(|name| (name.clone(), None)).collect(),
            (None, OutputConfig::All(_)) => Vec::new(),
        };
        Some(OutputInfo { step, name: name.clone(), fields })
    });
    outputs.collect()
}
