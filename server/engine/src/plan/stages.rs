//! Groups the steps into stages.
//!
//! A stage is a tree of steps that one batch passes through in one go, so nothing inside it waits for anything.
//! Between stages rows lie in a spool, and a stage starts only when those before it have ended. So no shape of
//! DSA can deadlock.

use std::collections::BTreeSet;

use super::{
    Guards, Node, Outlet, Port,
    graph::{reaches, topological},
};

pub struct Stage {
    /// Its steps, each after the one that it reads. The first is a source, or reads spools. Only the
    /// last can be a side effect.
    pub members: Vec<usize>,
    /// The stages that must have ended before it starts.
    pub waits_for: BTreeSet<usize>,
    /// The ports of its members that other stages read.
    pub spooled: Vec<Port>,
}

pub fn arrange(nodes: &[Node], order: &[usize]) -> Vec<Stage> {
    let mut stages: Vec<Stage> = Vec::new();
    let mut stage_of = vec![0; nodes.len()];
    let mut may_give_nothing = vec![false; nodes.len()];
    for &index in order.iter().filter(|&&index| nodes[index].built.is_some()) {
        let node = &nodes[index];
        // A stage is skipped as a whole, so a step that may be skipped without the one above it starts a new one.
        let is_optional = node.guards.when.is_some() || node.tables.iter().any(|table| may_give_nothing[table.node]);
        may_give_nothing[index] =
            is_optional || node.guards.continues_on_error || node.reads().any(|port| may_give_nothing[port.node]);
        let stream = streamed_from(nodes, index).filter(|_| !is_optional).map(|port| stage_of[port.node]);
        // A step that waits for a table may hold up its stage only if the table does not come from that stage.
        let stream = stream.filter(|&stage| {
            !node.tables.iter().any(|table| reaches(stage_of[table.node], stage, |it| stages[it].waits_for.clone()))
        });
        let stream = stream.or_else(|| piped_from(nodes, index, &stages, &stage_of));
        let stream = stream.filter(|&stage| {
            let head = &nodes[stages[stage].members[0]];
            // On the cluster, the rows of `sql` are numbered and cut into tasks once they are all there.
            let is_together = head.is_remote == node.is_remote && !(head.is_remote && head.kind == "sql");
            is_together && !competes(nodes, index, &stages[stage].members)
        });
        let stage = stream.unwrap_or_else(|| {
            stages.push(Stage { members: Vec::new(), waits_for: BTreeSet::new(), spooled: Vec::new() });
            stages.len() - 1
        });
        stage_of[index] = stage;
        stages[stage].members.push(index);

        let quoted = node.is_quoted.then_some(Port { node: index, outlet: Outlet::Rows(0) });
        for port in node.reads().skip(usize::from(stream.is_some())).chain(quoted) {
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
    let is_apart =
        node.stands_alone() || node.is_relay() || node.matching().is_some() || nodes[port.node].stands_alone();
    (port.outlet != Outlet::Stats && node.after.is_empty() && !is_apart && !(must_wait && delays_others()))
        .then_some(port)
}

/// The stage whose rows a side effect or a `run` step can take as they come. After a crash that stage runs again with it, so nothing
/// else may have seen those rows.
fn piped_from(nodes: &[Node], index: usize, stages: &[Stage], stage_of: &[usize]) -> Option<usize> {
    let (node, &[port]) = (&nodes[index], nodes[index].from.as_slice()) else { return None };
    let (stage, Guards { when, continues_on_error, retry, timeout, .. }) = (stage_of[port.node], &node.guards);
    let members = &stages[stage].members;
    let is_guarded = when.is_some() || *continues_on_error || retry.is_some() || timeout.is_some();
    let readers = nodes.iter().flat_map(Node::reads).filter(|read| members.contains(&read.node)).count();
    let is_private = members.last() == Some(&port.node)
        && readers == members.len()
        && port.outlet != Outlet::Stats
        && members
            .iter()
            .all(|&member| !nodes[member].stands_alone() && !nodes[member].is_quoted && nodes[member].kind != "output");
    let mut others = node.after.iter().map(|&other| stage_of[other]).filter(|&other| other != stage);
    let would_deadlock = others.any(|other| reaches(other, stage, |it| stages[it].waits_for.clone()));
    let takes_stream = node.effect().map_or(node.is_relay(), |effect| effect.takes_stream());
    (takes_stream && !is_guarded && is_private && !would_deadlock).then_some(stage)
}

/// A stage holds its connections until it ends, so a child of one of its steps could wait for them for ever.
fn competes(nodes: &[Node], index: usize, members: &[usize]) -> bool {
    let all = || members.iter().chain([&index]).map(|&member| &nodes[member]);
    all().any(|node| node.is_relay() && node.connections().next().is_some())
        && all().any(|node| !node.needs.databases.is_empty())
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
