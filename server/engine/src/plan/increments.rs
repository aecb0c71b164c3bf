//! The incremental queries of a DSA.

use super::{Arguments, Node, Outlet, Plan, Port, graph::reaches};
use crate::{
    dsa::{Dsa, VariableKey},
    yaml::Document,
};

pub struct Increment {
    pub step: usize,
    pub field: String,
    /// The parameters that its query uses. It has a mark for each of their values.
    params: Vec<String>,
    /// Every step that its rows reach.
    pub readers: Vec<usize>,
    /// Those among them that write the rows into a database, or have children do so.
    pub takers: Vec<usize>,
}

pub fn find(nodes: &[Node], dsa: &Dsa, document: &mut Document) -> Vec<Increment> {
    refuse_marks_of_children(nodes, document);
    let increments = nodes.iter().enumerate().filter_map(|(step, node)| {
        let field = node.needs.incremental.clone()?;
        // One whose default is an expression, such as yesterday, differs in every job.
        let params =
            dsa.params.iter().filter(|(name, param)| node.needs.mentions(name) && param.computed(None).is_none());
        let readers = readers_of(step, nodes);
        let takers = readers.iter().copied().filter(|&reader| is_taker(&nodes[reader])).collect();
        for reader in readers.iter().map(|&reader| &nodes[reader]).filter(|reader| reader.needs.deletes_others) {
            let cause = format!("`{}` gives only new rows, so this load would delete all earlier ones", node.name);
            document.report(&["steps", &reader.name, "load"], cause + "; append or merge them, or read all rows");
        }
        Some(Increment { step, field, params: params.map(|(name, _)| name.clone()).collect(), readers, takers })
    });
    increments.collect()
}

fn readers_of(step: usize, nodes: &[Node]) -> Vec<usize> {
    let is_reader =
        |other: &usize| *other != step && reaches(*other, step, |it| nodes[it].reads().map(|port| port.node));
    (0..nodes.len()).filter(is_reader).collect()
}

fn is_taker(node: &Node) -> bool {
    node.has_lasting_effect() && node.kind != "write"
}

/// A child's mark moves when the child ends, so its rows would be lost if the parent then failed to load them.
fn refuse_marks_of_children(nodes: &[Node], document: &mut Document) {
    for (step, node) in nodes.iter().enumerate() {
        let mut plans = node.executor().into_iter().flat_map(|executor| executor.child.below());
        let Some(marked) = plans.find(|plan| plan.increments.iter().any(|it| it.takers.is_empty())) else { continue };
        let mut direct = (0..nodes.len())
            .filter(|&it| nodes[it].reads().any(|port| port == Port { node: step, outlet: Outlet::Rows(0) }));
        if direct.any(|it| readers_of(it, nodes).into_iter().chain([it]).any(|it| is_taker(&nodes[it]))) {
            let name = marked.name();
            let message = format!(
                "the incremental query of `{name}` would move its mark before this DSA has loaded the rows; load them there"
            );
            document.report(&["steps", &node.name, "run"], message);
        }
    }
}

impl Plan {
    pub(super) fn mark_name(&self, increment: &Increment) -> String {
        format!("{}/{}", self.name(), self.nodes[increment.step].name)
    }

    /// A mark is stored as a variable named `DSA/STEP`.
    pub(crate) fn mark_key(&self, increment: &Increment, arguments: &Arguments) -> VariableKey {
        let positional = arguments.query_params.iter().zip(1..).filter(|_| increment.step == 0);
        let per = self
            .per(&increment.params, arguments)
            .chain(positional.map(|(value, number)| (format!("?{number}"), value.clone())));
        VariableKey { name: self.mark_name(increment), per: per.collect() }
    }

    /// If `name` is that of one of its marks, the parameters by which that is kept.
    pub fn mark_params(&self, name: &str) -> Option<Vec<String>> {
        let increment = self.increments.iter().find(|increment| self.mark_name(increment) == name)?;
        let count =
            if let (0, super::InputKind::Query { params }) = (increment.step, &self.input) { *params } else { 0 };
        Some(increment.params.iter().cloned().chain((1..=count).map(|number| format!("?{number}"))).collect())
    }
}
