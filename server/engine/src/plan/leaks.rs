//! The rows that can be lost on their way to a load which deletes what is missing. They are not missing from their source.

use super::{Node, Outlet, Port, graph::reaches};
use crate::steps::Fields;

/// A step above such a load.
#[derive(Clone)]
pub struct Leak {
    pub node: usize,
    /// Its rejected rows, if the job goes on without them.
    pub rejected: Option<Port>,
    /// The fields that get other values from there on.
    pub changed: Fields,
}

pub fn find(nodes: &mut [Node]) {
    for load in 0..nodes.len() {
        if nodes[load].needs.deletes_by_key {
            nodes[load].leaks = leaks_above(load, nodes);
        }
    }
}

fn leaks_above(load: usize, nodes: &[Node]) -> Vec<Leak> {
    let feeds = |step: usize, reader: usize| reaches(reader, step, |it| nodes[it].takes().map(|port| port.node));
    let above: Vec<usize> = (0..nodes.len()).filter(|&step| step != load && feeds(step, load)).collect();
    let leaks = above.iter().map(|&node| {
        let port = Port { node, outlet: Outlet::Rejected };
        let readers = Vec::from_iter((0..nodes.len()).filter(|&it| nodes[it].takes().any(|read| read == port)));
        let comes_back = readers.iter().any(|reader| *reader == load || above.contains(reader));
        // A reviewer means to leave a row out.
        let is_lost = !readers.is_empty() && !comes_back && nodes[node].kind != "review";
        let (mut changed, between) = (Fields::default(), above.iter().filter(|&&it| it == node || feeds(node, it)));
        between.filter_map(|&it| nodes[it].built.as_ref()).for_each(|built| changed.add(&built.sets));
        Leak { node, rejected: is_lost.then_some(port), changed }
    });
    leaks.collect()
}
