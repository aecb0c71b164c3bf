//! What a DSA may not do around a review. Other jobs run while one waits, and its marks have moved.

use std::collections::BTreeMap;

use super::{Increment, Node, graph::reaches, variables::Used};
use crate::yaml::Document;

pub fn check(nodes: &[Node], increments: &[Increment], variables: &BTreeMap<String, Used>, document: &mut Document) {
    let is_review = |node: &Node| node.kind == "review";
    let may_wait = |node: &Node| {
        let mut children = node.executor().into_iter().flat_map(|executor| executor.child.below());
        is_review(node) || children.any(|child| child.nodes.iter().any(is_review))
    };
    let follows = |step: usize, earlier: usize| reaches(step, earlier, |it| nodes[it].depends_on());
    for (wait, review) in nodes.iter().enumerate().filter(|(_, node)| may_wait(node)) {
        for Increment { step, readers, takers, .. } in increments {
            let carries = |reader: usize| takers.is_empty() || takers.iter().any(|&taker| follows(taker, reader));
            let is_lossy = |it: &&usize| nodes[**it].guards.continues_on_error && follows(**it, wait) && carries(**it);
            for reader in readers.iter().filter(is_lossy) {
                let (query, review) = (&nodes[*step].name, &review.name);
                let cause =
                    format!("the mark of `{query}` moves while `{review}` waits, so no later job brings these rows");
                document
                    .report(&["steps", &nodes[*reader].name, "on_error"], cause + "; let the job fail, and retry it");
            }
        }
        for (name, used) in variables.iter().filter(|(_, used)| used.variable.lasting) {
            let early = (0..nodes.len()).find(|&it| nodes[it].uses(name) && (it == wait || !follows(it, wait)));
            let late = (0..nodes.len()).find(|&it| used.setters.contains(&it) && it != wait && follows(it, wait));
            if let Some((early, late)) = early.zip(late) {
                let (early, review) = (&nodes[early].name, &review.name);
                let cause = format!(
                    "this sets `{name}` after `{review}`, so jobs that start meanwhile would use the same value in `{early}`"
                );
                document.report(
                    &["steps", &nodes[late].name],
                    cause + "; set it before the review, or give the query `incremental`",
                );
            }
        }
    }
}

impl Node {
    pub(crate) fn uses(&self, variable: &str) -> bool {
        self.needs.mentions(variable) || self.needs.variables.iter().any(|named| named.name == variable)
    }
}
