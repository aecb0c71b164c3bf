//! Which steps of a DSA with `engine: cluster` run there, and what an executor makes of them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Node, Plan, Port};
use crate::{
    dsa::{Dsa, Engine},
    problem::Mistakes,
    project::{Environment, SETTINGS_FILE, Sources},
    steps::{Builder, Fields, files::read::Read, sql::Sql},
    yaml::Document,
};

/// Marks the steps that go to the cluster. Sources and sinks stay with the server, and all else is a mistake.
pub fn place(nodes: &mut [Node], dsa: &Dsa, environment: &Environment, document: &mut Document) {
    if dsa.engine == Engine::Local {
        return;
    } else if !cfg!(feature = "ballista") {
        document.report(&["engine"], "this `lenswork` cannot use a cluster; build it with `--features ballista`");
    } else if environment.settings.cluster.is_none() {
        document.report(&["engine"], format!("{SETTINGS_FILE} has no `cluster`"));
    }
    for node in nodes {
        let refusal = match node.kind {
            "match" | "review" | "run" | "procedure" | "variable" | "mail" => Some(format!("a `{}` step", node.kind)),
            _ => node.source::<Sql>().and_then(|sql| sql.local_feature.clone()),
        };
        if let Some(what) = refusal {
            let message = format!(
                "step `{}` cannot run on the cluster, which does not have {what}; move it to a local DSA that runs this one",
                node.name
            );
            document.report(&["steps", &node.name, node.kind], message);
        }
        node.is_remote = ["map", "filter", "route", "sql", "lookup", "lens"].contains(&node.kind)
            || node.source::<Read>().is_some_and(|read| read.is_parquet);
    }
}

/// A step's place among the others, as an executor is told it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    pub node: usize,
    pub from: Vec<Port>,
    pub tables: Vec<Port>,
    pub wanted: Fields,
    pub keeps_rejected: bool,
}

impl Plan {
    /// A plan of which only `members` are built. The other steps need settings that an executor does not have.
    pub(crate) fn of_members(sources: &Sources, members: &[Member], step_memory_mb: u64) -> Result<Self, String> {
        let (document, dsa) = Document::read::<Dsa>(&sources.dsa);
        let mut dsa =
            dsa.ok_or_else(|| document.into_problems().iter().map(ToString::to_string).collect::<String>())?;
        dsa.steps.values_mut().flat_map(|step| &mut step.lookup).for_each(|lookup| lookup.take_table_from_step());
        let mut environment = Environment::default();
        environment.settings.step_memory_mb = step_memory_mb.try_into().ok();
        let (environment, mut library) = (Arc::new(environment), sources.library());
        let (mut builder, mut mistakes) =
            (Builder::new(&dsa, &sources.dsa, &mut library, &environment), Mistakes::default());

        let names = ["input"].into_iter().chain(dsa.steps.keys().map(String::as_str));
        let mut nodes: Vec<Node> = names.map(|name| Node { name: name.to_owned(), ..Node::default() }).collect();
        for Member { node, from, tables, wanted, keeps_rejected } in members.iter().cloned() {
            let (name, step) = dsa.steps.get_index(node.wrapping_sub(1)).ok_or("a step is missing")?;
            let (kind, built) = builder.build(step, &mut mistakes).pop().unwrap_or_default();
            nodes[node] =
                Node { name: name.clone(), kind, built, from, tables, wanted, keeps_rejected, ..Node::default() };
        }
        builder.other_problems.iter().for_each(|problem| mistakes.add(&[], problem.to_string()));
        mistakes.into_result()?;
        Ok(Self { nodes, environment, ..Self::default() })
    }
}
