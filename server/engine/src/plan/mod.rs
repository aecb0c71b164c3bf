//! A compiled DSA: its steps, how they are joined, and the stages in which they run.

mod arguments;
mod check;
mod cluster;
mod compile;
mod graph;
mod increments;
mod leaks;
mod needs;
mod outline;
mod stages;
mod starts;
mod variables;
mod waiting;

use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

pub use arguments::{Arguments, Heritage, Options};
use arrow::datatypes::SchemaRef;
pub(crate) use cluster::Member;
pub(crate) use compile::report;
pub(crate) use increments::Increment;
use indexmap::IndexMap;
pub(crate) use leaks::Leak;
use lenswork_tables::{Field, names, read::Layout};
pub(crate) use needs::{Needs, OwnedRoles, TextId, Written};
pub use outline::Edge;
use serde::{Deserialize, Serialize};
pub(crate) use stages::Stage;
pub(crate) use variables::Used;

use crate::{
    Problem,
    dsa::{Param, Retention, Retry, Zone},
    project::{Environment, Sources},
    steps::{Body, Built, Fields, Source, executor::Executor, matching::Matching},
};

#[derive(Default)]
pub struct Plan {
    pub description: String,
    pub params: IndexMap<String, Param>,
    pub input: InputKind,
    pub outputs: Vec<OutputInfo>,
    pub connections: BTreeSet<String>,
    pub retention: Option<Retention>,
    pub starts: starts::Starts,
    /// What is allowed, but most likely not meant.
    pub warnings: Vec<Problem>,
    pub sources: Sources,
    /// A digest of the sources.
    pub version: String,
    pub environment: Arc<Environment>,
    pub(crate) variables: BTreeMap<String, Used>,
    /// The defaults that hold an expression, by the position of their parameter.
    pub(crate) defaults: BTreeMap<usize, Written>,
    pub(crate) increments: Vec<Increment>,
    /// The DSAs that it runs, however far down.
    pub(crate) descendants: Vec<Arc<Plan>>,
    /// The length of its longest line of calls, in which it is the first.
    pub(crate) depth: usize,
    pub(crate) zone: Zone,
    pub(crate) calendar: Option<String>,
    /// Whether it changes something that outlasts the job.
    pub(crate) has_effects: bool,
    /// Whether some step depends on what another has done, and not only on its rows.
    pub(crate) has_state: bool,
    /// The input, and then the steps in the order of the file.
    pub(crate) nodes: Vec<Node>,
    /// Each after those that it waits for.
    pub(crate) stages: Vec<Stage>,
}

#[derive(Default)]
pub enum InputKind {
    #[default]
    None,
    Rows {
        fields: Vec<Field>,
        keep_extra: bool,
        /// Of the raw batches that records and lines become.
        raw_schema: SchemaRef,
    },
    Query {
        params: usize,
    },
}

pub struct OutputInfo {
    /// Its place among the plan's steps, where the input is 0.
    pub step: usize,
    pub name: String,
    /// Each name with its type, as far as they are known before a job runs.
    pub fields: Vec<(String, Option<String>)>,
}

#[derive(Default)]
pub(crate) struct Node {
    pub name: String,
    pub kind: &'static str,
    /// `None` for a missing input, and for a step with a grave mistake.
    pub built: Option<Built>,
    pub from: Vec<Port>,
    pub tables: Vec<Port>,
    pub after: Vec<usize>,
    /// For a load that deletes what is missing: where rows can be lost above it.
    pub leaks: Vec<Leak>,
    /// The fields of its rows that later steps read.
    pub wanted: Fields,
    /// Whether some step reads its `rejected` port.
    pub keeps_rejected: bool,
    pub needs: Needs,
    pub guards: Guards,
    /// Whether it takes its turn among the steps that share scripts and variables.
    pub is_ordered: bool,
    /// Whether an expression reads its output.
    pub is_quoted: bool,
    /// Whether it runs on the cluster.
    pub is_remote: bool,
    pub known: check::Known,
}

/// The keys that say whether and how often a step runs.
#[derive(Default)]
pub(crate) struct Guards {
    pub when: Option<TextId>,
    pub continues_on_error: bool,
    pub retry: Option<Retry>,
    pub timeout: Option<Duration>,
    pub is_idempotent: bool,
}

impl Node {
    pub fn effect(&self) -> Option<&dyn crate::steps::Effect> {
        match &self.built.as_ref()?.body {
            Body::Effect(effect) => Some(&**effect),
            Body::Executor(executor) if self.from.is_empty() || !executor.streams() => Some(&**executor),
            _ => None,
        }
    }

    pub fn executor(&self) -> Option<&Executor> {
        if let Body::Executor(executor) = &self.built.as_ref()?.body { Some(executor) } else { None }
    }

    /// Whether it is a `run` step that takes and gives rows as they come.
    pub fn is_relay(&self) -> bool {
        self.executor().is_some() && self.effect().is_none()
    }

    /// What a `variable` step does lasts only if its variable does.
    pub fn has_lasting_effect(&self) -> bool {
        self.executor().map_or(self.effect().is_some() && self.kind != "variable", |it| it.child.has_effects)
    }

    /// Those that it or its children use.
    pub fn connections(&self) -> impl Iterator<Item = &String> {
        self.needs.databases.keys().chain(self.executor().into_iter().flat_map(|it| &it.child.connections))
    }

    pub fn source<T: Source>(&self) -> Option<&T> {
        let Body::Source(source) = &self.built.as_ref()?.body else { return None };
        (&**source as &dyn Any).downcast_ref()
    }

    pub fn matching(&self) -> Option<&Matching> {
        if let Body::Match(matching) = &self.built.as_ref()?.body { Some(matching) } else { None }
    }

    /// Whether it is a stage by itself, so that it can fail or run again without any other step.
    pub fn stands_alone(&self) -> bool {
        let Guards { continues_on_error, retry, timeout, .. } = &self.guards;
        self.effect().is_some() || self.kind == "review" || *continues_on_error || retry.is_some() || timeout.is_some()
    }

    /// The ports from which its rows are made.
    pub fn takes(&self) -> impl Iterator<Item = Port> {
        self.from.iter().chain(&self.tables).copied()
    }

    pub fn reads(&self) -> impl Iterator<Item = Port> {
        self.takes().chain(self.leaks.iter().filter_map(|leak| leak.rejected))
    }

    pub fn depends_on(&self) -> impl Iterator<Item = usize> {
        self.reads().map(|port| port.node).chain(self.after.iter().copied())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Port {
    pub node: usize,
    pub outlet: Outlet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outlet {
    Rows(usize),
    Rejected,
    Stats,
}

impl Plan {
    pub fn name(&self) -> &str {
        &self.sources.name
    }

    /// Whether a few rows are sure to take next to no time: no step waits for a file or a database, or runs SQL.
    pub fn is_quick(&self) -> bool {
        !self.has_state
            && self.variables.is_empty()
            && !self.uses_cluster()
            && self.nodes.iter().flat_map(|node| &node.built).all(|built| !built.may_be_slow)
    }

    pub(crate) fn uses_cluster(&self) -> bool {
        self.nodes.iter().any(|node| node.is_remote)
    }

    /// Whether a checkpoint keeps the rows that later steps need. A cluster's rows would all pass through the store, so
    /// they are made again instead if that only writes the same files again.
    pub(crate) fn keeps_rows(&self) -> bool {
        let only_writes = || {
            self.increments.is_empty()
                && self.nodes.iter().all(|node| !node.needs.sends && (node.kind == "write" || node.effect().is_none()))
        };
        self.has_effects && !(self.uses_cluster() && only_writes())
    }

    /// Whether its jobs must be stored: it has side effects, or reads what other jobs have left.
    pub fn needs_store(&self) -> bool {
        let reads = |plan: &Self| plan.variables.values().any(|used| used.variable.lasting) || plan.mentions("WORKREP");
        self.has_effects || self.below().any(reads)
    }

    /// Whether doing a job of it twice could do harm outside the data folder.
    pub fn acts_outside(&self) -> bool {
        self.nodes.iter().any(Node::has_lasting_effect)
    }

    /// It, and the DSAs that it runs.
    pub(crate) fn below(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.descendants.iter().map(|plan| &**plan))
    }

    /// Whether a job of it may have to wait for people.
    pub fn has_reviews(&self) -> bool {
        self.below().flat_map(|plan| &plan.nodes).any(|node| node.kind == "review")
    }

    pub fn runs_children(&self) -> bool {
        !self.descendants.is_empty()
    }

    /// The schema of a step's rows, if every job has the same.
    pub(crate) fn certain_schema(&self, step: usize) -> Option<SchemaRef> {
        let known = &self.nodes[step].known;
        known.of(Outlet::Rows(0)).filter(|_| !known.is_open)
    }

    pub(crate) fn mentions(&self, word: &str) -> bool {
        self.nodes.iter().any(|node| node.needs.mentions(word))
    }

    /// The output `name` in any case, or else the only one. The error lists the choices.
    pub fn output(&self, name: Option<&str>) -> Result<&OutputInfo, OutputError> {
        choose_output(self.name(), &self.outputs.iter().map(|output| output.name.as_str()).collect::<Vec<_>>(), name)
            .map(|at| &self.outputs[at])
    }

    /// The columns to read from a file or from Arrow, if the DSA takes rows.
    pub fn layout(&self, arguments: &Arguments) -> Option<Layout> {
        let InputKind::Rows { fields, keep_extra, .. } = &self.input else { return None };
        Some(Layout { fields: fields.clone(), keep_extra: *keep_extra, spelling: arguments.spelling })
    }
}

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Several(String),
}

/// The position among the `outputs` of `dsa` of the one that a caller means.
pub fn choose_output(dsa: &str, outputs: &[&str], name: Option<&str>) -> Result<usize, OutputError> {
    match (name, outputs.len()) {
        (Some(name), _) => names::position(outputs, name).ok_or_else(|| {
            OutputError::NotFound(format!(
                "the DSA `{dsa}` has no output {}; {}",
                names::list([name]),
                names::hint(name, outputs)
            ))
        }),
        (None, 0) => Err(OutputError::NotFound(format!("the DSA `{dsa}` has no output"))),
        (None, 1) => Ok(0),
        (None, _) => Err(OutputError::Several(format!(
            "the DSA `{dsa}` has several outputs; name the step: {}",
            names::list(outputs)
        ))),
    }
}
