//! How a plan's steps are joined, for whoever draws them.

use super::{Outlet, Plan, graph::reaches};

/// Steps are known by their place: the input is 0.
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// The name of the port whose rows it carries, which may be empty; nothing if one step only waits for the other.
    pub port: Option<String>,
}

impl Plan {
    /// Without the waits that follow from the other edges.
    pub fn edges(&self) -> Vec<Edge> {
        let mut edges = Vec::new();
        for (to, node) in self.nodes.iter().enumerate() {
            for read in node.reads() {
                let port = match read.outlet {
                    Outlet::Rows(at) => self.nodes[read.node].built.as_ref().and_then(|it| it.ports.get(at).cloned()),
                    Outlet::Rejected => Some("rejected".to_owned()),
                    Outlet::Stats => Some("stats".to_owned()),
                };
                edges.push(Edge { from: read.node, to, port: Some(port.unwrap_or_default()) });
            }
            for from in std::collections::BTreeSet::from_iter(node.after.iter().copied()) {
                let mut others =
                    node.reads().map(|it| it.node).chain(node.after.iter().copied().filter(|it| *it != from));
                if !others.any(|other| reaches(other, from, |it| self.nodes[it].depends_on())) {
                    edges.push(Edge { from, to, port: None });
                }
            }
        }
        edges
    }
}
