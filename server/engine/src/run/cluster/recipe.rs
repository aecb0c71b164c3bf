//! What the server tells the executors about a stage, and what each task tells it. Both lie in the storage.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use arrow::{array::RecordBatch, datatypes::SchemaRef};
use datafusion::common::ScalarValue;
use lenswork_tables::{ipc, read::Unit};
use serde::{Deserialize, Serialize};

use super::{RowFile, Storage};
use crate::{
    plan::{Member, Outlet, Port},
    project::Sources,
    run::{Error, Failure, Result, Spool, StepReport},
};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
pub enum Recipe {
    /// Keep the rows of the plan below, with this schema.
    Keep(Batch),
    Steps(Box<Steps>),
}

#[derive(Serialize, Deserialize)]
pub struct Steps {
    /// They pin the DSA and its lenses.
    pub sources: Sources,
    pub members: Vec<Member>,
    pub spooled: Vec<Port>,
    /// What the members read. Those of the first member's `from` have their files in `pieces`.
    pub inputs: Vec<Input>,
    /// One for each task.
    pub pieces: Vec<Piece>,
    pub scalars: Batch,
    pub locales: [String; 2],
    pub units: BTreeMap<usize, Unit>,
    pub shows_readings: bool,
    pub step_memory_mb: u64,
    pub job_memory_bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub enum Piece {
    /// Each with its place among the inputs.
    Files(Vec<(usize, RowFile)>),
    /// Of the Parquet file of a `read` step. `bytes` are those of the groups, and then of the footer.
    RowGroups { path: String, groups: Range<usize>, bytes: Vec<Range<u64>> },
}

/// A spool that lies in the storage.
#[derive(Clone, Serialize, Deserialize)]
pub struct Input {
    pub schema: Batch,
    pub files: Vec<RowFile>,
}

impl Input {
    pub fn of(spool: &Spool) -> Self {
        let files = spool.remote_files().into_iter().flatten().map(|(_, file)| file.clone());
        Self { schema: Batch::of_schema(spool.schema()), files: files.collect() }
    }

    /// To a task, the inputs are the ports of the DSA's input, which is never a member.
    pub fn port(position: usize) -> Port {
        Port { node: 0, outlet: Outlet::Rows(position) }
    }

    pub fn into_spool(self, storage: &Storage) -> Arc<Spool> {
        Arc::new(Spool::of_files(self.schema.0.schema(), storage, self.files))
    }
}

impl Recipe {
    /// Its name has the version, since another version may give other rows.
    pub fn path(folder: &str) -> String {
        format!("{folder}/recipe-{VERSION}.json")
    }

    pub fn store(&self, storage: &Storage, folder: &str) -> Result<()> {
        storage.put(&Self::path(folder), serde_json::to_vec(self)?)
    }

    pub fn load(storage: &Storage, folder: &str) -> Result<Self> {
        let doubt = format!("an executor must have the server's storage and version, and this one has {VERSION}");
        Ok(serde_json::from_slice(&storage.get(&Self::path(folder)).map_err(|error| error.within(doubt))?)?)
    }
}

/// A task writes it last, and whole. So of a task that has run twice, only one run's files count.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    /// Of the members.
    pub steps: Vec<StepReport>,
    pub ports: Vec<(Port, Input)>,
    pub failure: Option<Failure>,
}

impl Report {
    pub fn store(&self, storage: &Storage, folder: &str, task: usize) -> Result<()> {
        storage.put(&format!("{folder}/reports/{task}"), serde_json::to_vec(self)?)
    }

    pub fn load_all(storage: &Storage, folder: &str) -> Result<BTreeMap<usize, Self>> {
        let reports = storage.get_folder(&format!("{folder}/reports"))?.into_iter().map(|(name, bytes)| {
            Ok((name.parse().map_err(|_| format!("`{name}` is no report"))?, serde_json::from_slice(&bytes)?))
        });
        reports.collect()
    }
}

/// A schema, or a row of values, with their exact types.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Batch(pub RecordBatch);

impl Batch {
    pub fn of_schema(schema: &SchemaRef) -> Self {
        Self(RecordBatch::new_empty(schema.clone()))
    }

    pub fn of_scalars(scalars: &[ScalarValue]) -> Result<Self> {
        let columns = scalars.iter().map(|scalar| Ok(("", scalar.to_array()?))).collect::<Result<Vec<_>>>()?;
        Ok(Self(RecordBatch::try_from_iter(columns)?))
    }

    pub fn scalars(&self) -> Result<Vec<ScalarValue>> {
        self.0.columns().iter().map(|column| Ok(ScalarValue::try_from_array(column, 0)?)).collect()
    }
}

impl Serialize for Batch {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        hex::encode(ipc::encode_whole(&self.0).map_err(serde::ser::Error::custom)?).serialize(serializer)
    }
}

impl TryFrom<String> for Batch {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Ok(Self(ipc::decode(hex::decode(text).map_err(|error| error.to_string())?.into())?))
    }
}
