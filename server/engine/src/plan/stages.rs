//! Groups the steps into stages.
//!
//! A stage is a tree of steps that one batch passes through in one go, so nothing inside it waits for anything.
//! Between stages rows lie in a spool, and a stage starts only when those before it have ended. So no shape of
//! DSA can deadlock.

use std::collections::BTreeSet;

use super::{Node, Outlet, Port, graph::topological};

pub struct Stage {
    /// Its steps, each after the one that it reads. The first is a source, or reads spools.
    pub members: Vec<usize>,
    /// The stages that must have ended before it starts.
    pub waits_for: BTreeSet<usize>,
    /// The ports of its members that other stages read.
    pub spooled: Vec<Port>,
}

pub fn arrange(nodes: &[Node], order: &[usize]) -> Vec<Stage> {
    let mut stages: Vec<Stage> = Vec::new();
    let mut stage_of = vec![0; nodes.len()];
    for &index in order.iter().filter(|&&index| nodes[index].built.is_some()) {
        let node = &nodes[index];
        let stream = streamed_from(nodes, index).map(|port| stage_of[port.node]);
        // A step that waits for a table may hold up its stage only if the table does not come from that stage.
        let stream =
            stream.filter(|&stage| !node.tables.iter().any(|table| depends(&stages, stage_of[table.node], stage)));
        let stage = stream.unwrap_or_else(|| {
            stages.push(Stage { members: Vec::new(), waits_for: BTreeSet::new(), spooled: Vec::new() });
            stages.len() - 1
        });
        stage_of[index] = stage;
        stages[stage].members.push(index);

        for port in node.reads().skip(usize::from(stream.is_some())) {
            let spooled = &mut stages[stage_of[port.node]].spooled;
            if !spooled.contains(&port) {
                spooled.push(port);
            }
        }
        stages[stage].waits_for.extend(node.depends_on().map(|other| stage_of[other]).filter(|&other| other != stage));
    }
    in_running_order(stages)
}

/// The port from which a step can take rows as they come, if there is one.
fn streamed_from(nodes: &[Node], index: usize) -> Option<Port> {
    let node = &nodes[index];
    let &[port] = node.from.as_slice() else { return None };
    let must_wait = !node.tables.is_empty() || node.built.as_ref().is_some_and(|built| built.may_be_slow);
    let delays_others = || {
        let mut above =
            std::iter::successors(Some(port.node), |&above| nodes[above].from.first().map(|port| port.node));
        above.any(|above| {
            nodes[above].kind == "output"
                || nodes.iter().flat_map(Node::depends_on).filter(|&read| read == above).count() > 1
        })
    };
    (port.outlet != Outlet::Stats && node.after.is_empty() && !(must_wait && delays_others())).then_some(port)
}

/// Whether `stage` is `other`, or waits for it by any path.
fn depends(stages: &[Stage], stage: usize, other: usize) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![stage]);
    while let Some(next) = pending.pop() {
        if seen.insert(next) {
            pending.extend(&stages[next].waits_for);
        }
    }
    seen.contains(&other)
}

fn in_running_order(stages: Vec<Stage>) -> Vec<Stage> {
    let order = topological(stages.len(), |stage| stages[stage].waits_for.iter().copied().collect(), |_| {});
    let mut place = vec![0; stages.len()];
    order.iter().enumerate().for_each(|(new, &old)| place[old] = new);
    let mut placed: Vec<(usize, Stage)> = place.iter().copied().zip(stages).collect();
    placed.sort_by_key(|(place, _)| *place);
    placed
        .into_iter()
        .map(|(_, stage)| Stage { waits_for: stage.waits_for.iter().map(|&old| place[old]).collect(), ..stage })
        .collect()
}
