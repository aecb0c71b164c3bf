//! Joins the steps: `from`, `after` and the tables that a step names.

use lenswork_tables::names;

use super::{Node, Outlet, Port};
use crate::{
    dsa::{Dsa, Names},
    steps::{Body, Fields},
    yaml::Document,
};

/// Sets each node's edges, and returns the nodes so ordered that each follows all that it depends on.
/// A node whose edges are wrong loses its body, so that nothing below it is checked against the wrong rows.
pub fn connect(nodes: &mut [Node], dsa: &Dsa, document: &mut Document) -> Vec<usize> {
    let has_input = dsa.input.is_some() || document.has_cut(&["input"]);
    let mut unsound = Vec::new();
    for (index, (name, step)) in (1..).zip(&dsa.steps) {
        let graph = Graph { nodes, has_input };
        let mut is_sound = true;
        let mut report = |key: &str, message: String| {
            is_sound = false;
            document.report(&["steps", name, key], message);
        };
        let node = &nodes[index];
        let takes_rows = node.built.as_ref().map(|built| match built.body {
            Body::Source(_) => false,
            Body::Rows(_) | Body::Review(_) | Body::Match(_) => true,
            Body::Effect(_) if node.kind == "mail" => match step.from.as_ref().map(Names::as_slice) {
                Some(names) => !names.is_empty(),
                None => graph.rows_above(index).is_some_and(|above| nodes[above].kind != "fail"),
            },
            Body::Effect(_) => node.kind != "variable" && (node.kind != "procedure" || step.from.is_some()),
            Body::Executor(ref executor) => match step.from.as_ref().map(Names::as_slice) {
                _ if executor.turns.is_some() => false,
                Some(names) => !names.is_empty(),
                // Below another that takes none, one that needs no rows only comes after it.
                None => graph.rows_above(index).is_some_and(|above| {
                    executor.uses_rows() || nodes[above].executor().is_none() || !nodes[above].from.is_empty()
                }),
            },
        });
        let from: Vec<Result<Port, String>> = match (step.from.as_ref().map(Names::as_slice), takes_rows) {
            (Some([]), Some(false)) => Vec::new(),
            (Some(_), Some(false)) if node.kind == "run" => {
                vec![Err("a loop takes no rows, so it has no `from`".to_owned())]
            }
            (Some(_), Some(false)) => vec![Err(format!("a `{}` step takes no rows, so it has no `from`", node.kind))],
            (Some([]), _) => vec![Err("`from` needs at least one step".to_owned())],
            (Some(names), _) => names.iter().map(|name| graph.port(name)).collect(),
            (None, Some(true)) => {
                vec![
                    graph
                        .main_port(graph.rows_above(index).unwrap_or(index - 1))
                        .map_err(|cause| format!("this step needs a `from`, since {cause}")),
                ]
            }
            (None, _) if node.executor().is_some_and(|it| it.turns.is_none() && it.uses_rows()) => {
                vec![Err(
                    "it needs rows, but no step above gives any; to run it once without, say `from: []`".to_owned()
                )]
            }
            (None, _) => Vec::new(),
        };
        let from = from.into_iter().filter_map(|port| port.map_err(|message| report("from", message)).ok()).collect();
        let tables = node.built.iter().flat_map(|built| &built.tables);
        let tables: Vec<Port> =
            tables.filter_map(|name| graph.port(name).map_err(|message| report(node.kind, message)).ok()).collect();
        let after = match &step.after {
            Some(names) => names
                .as_slice()
                .iter()
                .filter_map(|name| graph.node(name).map_err(|message| report("after", message)).ok())
                .collect(),
            None if takes_rows == Some(false) && tables.is_empty() && (index > 1 || has_input) => vec![index - 1],
            None => Vec::new(),
        };
        (nodes[index].from, nodes[index].tables, nodes[index].after) = (from, tables, after);
        unsound.extend((!is_sound).then_some(index));
    }
    unsound.into_iter().for_each(|index| nodes[index].built = None);
    super::leaks::find(nodes);
    wait_for_named_steps(nodes, document);
    wait_for_fail_steps(nodes);

    let order = topological(
        nodes.len(),
        |index| nodes[index].depends_on().collect(),
        |cycle| {
            let message = match cycle {
                [only] => format!("`{}` waits for itself", nodes[*only].name),
                _ => format!(
                    "the steps {} wait for each other",
                    names::list(cycle.iter().map(|&index| &nodes[index].name))
                ),
            };
            document.report(&["steps", &nodes[cycle[0]].name], message);
        },
    );
    mark_readers(nodes, &order);
    order
}

/// A step whose expressions ask about another comes after it.
fn wait_for_named_steps(nodes: &mut [Node], document: &mut Document) {
    for index in 0..nodes.len() {
        let (mut after, mut quoted) = (Vec::new(), Vec::new());
        for text in &nodes[index].needs.texts {
            for (name, offset) in &text.uses.steps {
                match (Graph { nodes, has_input: nodes[0].built.is_some() }).node(name) {
                    Ok(named) if named == index => {}
                    Ok(named) => {
                        after.push(named);
                        quoted.extend(text.uses.outputs.contains(name).then_some(named));
                    }
                    Err(message) => document.add(text.problem(Some(*offset), message)),
                }
            }
        }
        let asks_previous = ["getPrevStepLog", "getInsertJobId"].iter().any(|word| nodes[index].needs.mentions(word));
        after.extend((asks_previous && index > 1 && !waits_for(nodes, index - 1, index)).then(|| index - 1));
        nodes[index].after.extend(after);
        quoted.into_iter().for_each(|named| (nodes[named].is_quoted, nodes[named].wanted) = (true, Fields::All));
    }
}

/// No side effect happens while a `fail` step above it may still end the job. Where the job may be suspended, outputs
/// wait too: one that was written but held back would make its stage run again.
fn wait_for_fail_steps(nodes: &mut [Node]) {
    let may_suspend =
        nodes.iter().any(|it| it.kind == "review" || it.executor().is_some_and(|it| it.child.has_reviews()));
    let waits = |node: &Node| node.effect().is_some() || node.kind == "review" || may_suspend && node.kind == "output";
    let guards: Vec<usize> = (0..nodes.len()).filter(|&index| nodes[index].kind == "fail").collect();
    for index in 0..nodes.len() {
        let above = guards.iter().copied().filter(|&guard| waits(&nodes[index]) && guard < index);
        let above: Vec<usize> = above.filter(|&guard| !waits_for(nodes, guard, index)).collect();
        nodes[index].after.extend(above);
    }
}

fn waits_for(nodes: &[Node], step: usize, other: usize) -> bool {
    reaches(step, other, |index| nodes[index].depends_on())
}

/// Whether `from` is `to`, or leads to it by any path.
pub fn reaches<I: IntoIterator<Item = usize>>(from: usize, to: usize, next: impl Fn(usize) -> I) -> bool {
    let (mut seen, mut pending) = (std::collections::BTreeSet::new(), vec![from]);
    while let Some(index) = pending.pop() {
        if seen.insert(index) {
            pending.extend(next(index));
        }
    }
    seen.contains(&to)
}

struct Graph<'a> {
    nodes: &'a [Node],
    has_input: bool,
}

impl Graph<'_> {
    fn node(&self, name: &str) -> Result<usize, String> {
        let names = || self.nodes.iter().map(|node| &node.name);
        match names::position(names(), name) {
            Some(0) if !self.has_input => Err("this DSA has no `input`".to_owned()),
            Some(index) => Ok(index),
            None => Err(format!("there is no step `{name}`; {}", names::hint(name, names()))),
        }
    }

    /// The step that one without a `from` reads. Those that only do something are passed over.
    fn rows_above(&self, index: usize) -> Option<usize> {
        let has_rows = |node: &Node| {
            node.effect().is_none()
                || !node.from.is_empty()
                || node.executor().is_some_and(|it| !it.child.outputs.is_empty())
        };
        (usize::from(!self.has_input)..index).rfind(|above| has_rows(&self.nodes[*above]))
    }

    fn main_port(&self, index: usize) -> Result<Port, String> {
        let Node { name, built, kind, .. } = &self.nodes[self.node(&self.nodes[index].name)?];
        match built.as_ref().map(|built| built.ports.as_slice()) {
            Some([]) => Err(format!("the step `{name}` gives no rows")),
            Some(ports) if !ports[0].is_empty() && !matches!(*kind, "run" | "review") => Err(format!(
                "the rows of `{name}` leave by its ports: {}",
                names::list(ports.iter().map(|port| format!("{name}.{port}")))
            )),
            _ => Ok(Port { node: index, outlet: Outlet::Rows(0) }),
        }
    }

    fn port(&self, written: &str) -> Result<Port, String> {
        let Some((step, port)) = written.split_once('.') else { return self.main_port(self.node(written)?) };
        let node = self.node(step)?;
        let Some(built) = &self.nodes[node].built else { return Ok(Port { node, outlet: Outlet::Rows(0) }) };
        let named = built
            .ports
            .iter()
            .enumerate()
            .filter(|(_, name)| !name.is_empty())
            .map(|(at, name)| (name.as_str(), Outlet::Rows(at)));
        let rejected = (!matches!(self.nodes[node].kind, "sql" | "variable" | "write" | "run" | "mail" | "match"))
            .then_some(("rejected", Outlet::Rejected));
        let (names, outlets): (Vec<&str>, Vec<Outlet>) =
            named.chain(rejected).chain([("stats", Outlet::Stats)]).unzip();
        match names::position(&names, port) {
            Some(at) => Ok(Port { node, outlet: outlets[at] }),
            None => Err(format!("the step `{step}` has no port `{port}`; {}", names::hint(port, &names))),
        }
    }
}

/// Orders `0..count` so that each follows its dependencies, and otherwise keeps its place.
pub fn topological(
    count: usize,
    dependencies: impl Fn(usize) -> Vec<usize>,
    mut on_cycle: impl FnMut(&[usize]),
) -> Vec<usize> {
    let (mut order, mut is_placed) = (Vec::with_capacity(count), vec![false; count]);
    for first in 0..count {
        let mut path = Vec::from_iter((!is_placed[first]).then(|| (first, dependencies(first).into_iter())));
        while let Some((index, waiting)) = path.last_mut() {
            match (*index, waiting.find(|next| !is_placed[*next])) {
                (_, Some(next)) => match path.iter().position(|(index, _)| *index == next) {
                    Some(start) => on_cycle(&path[start..].iter().map(|(index, _)| *index).collect::<Vec<_>>()),
                    None => path.push((next, dependencies(next).into_iter())),
                },
                (index, None) => {
                    is_placed[index] = true;
                    order.push(index);
                    path.pop();
                }
            }
        }
    }
    order
}

/// Works out, from the last step up, what is read of each.
fn mark_readers(nodes: &mut [Node], order: &[usize]) {
    for &index in order.iter().rev() {
        let node = &nodes[index];
        let mut wanted = node.built.as_ref().map_or(Fields::All, |built| built.reads.clone());
        let of_tables = if node.kind == "sql" { wanted.clone() } else { Fields::All };
        wanted.add(&node.wanted);
        let tables = node.tables.iter().map(|port| (*port, of_tables.clone()));
        for (port, fields) in node.from.iter().map(|port| (*port, wanted.clone())).chain(tables).collect::<Vec<_>>() {
            nodes[port.node].keeps_rejected |= port.outlet == Outlet::Rejected;
            if port.outlet != Outlet::Stats {
                nodes[port.node].wanted.add(&fields);
            }
        }
    }
}
