//! A compiled DSA: its steps, how they are joined, and the stages in which they run.

mod arguments;
mod check;
mod compile;
mod graph;
mod stages;

use std::{collections::BTreeSet, sync::Arc};

pub use arguments::{Arguments, Options};
use arrow::datatypes::SchemaRef;
use indexmap::IndexMap;
use lenswork_tables::{Field, names, read::Layout};
pub(crate) use stages::Stage;

use crate::{
    dsa::{Param, Retention},
    project::{Environment, Sources},
    steps::{Built, Fields},
};

pub struct Plan {
    pub description: String,
    pub params: IndexMap<String, Param>,
    pub input: InputKind,
    pub outputs: Vec<OutputInfo>,
    pub connections: BTreeSet<String>,
    pub retention: Option<Retention>,
    pub sources: Sources,
    /// A digest of the sources.
    pub version: String,
    pub environment: Arc<Environment>,
    /// The input, and then the steps in the order of the file.
    pub(crate) nodes: Vec<Node>,
    /// Each after those that it waits for.
    pub(crate) stages: Vec<Stage>,
}

pub enum InputKind {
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

pub(crate) struct Node {
    pub name: String,
    pub kind: &'static str,
    /// `None` for a missing input, and for a step with a grave mistake.
    pub built: Option<Built>,
    pub from: Vec<Port>,
    pub tables: Vec<Port>,
    pub after: Vec<usize>,
    /// The fields of its rows that later steps read.
    pub wanted: Fields,
    /// Whether some step reads its `rejected` port.
    pub keeps_rejected: bool,
}

impl Node {
    pub fn reads(&self) -> impl Iterator<Item = Port> {
        self.from.iter().chain(&self.tables).copied()
    }

    pub fn depends_on(&self) -> impl Iterator<Item = usize> {
        self.reads().map(|port| port.node).chain(self.after.iter().copied())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Port {
    pub node: usize,
    pub outlet: Outlet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
        self.nodes.iter().flat_map(|node| &node.built).all(|built| !built.may_be_slow)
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
