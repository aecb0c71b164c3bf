//! Writes tables. Encoding a batch is apart from writing it, so that many threads can encode while one writes.

mod jsonl;
pub mod parquet;
mod separated;
mod xlsx;

use std::{io::Write, path::Path, str::FromStr, sync::Arc};

use arrow::{array::RecordBatch, datatypes::SchemaRef};

use crate::{Result, ipc::Frame, names};

/// An encoded batch, in the form that its writer takes.
pub enum Piece {
    Bytes(Vec<u8>),
    Frames(Vec<Frame>),
    Batch(RecordBatch),
}

/// Encodes a batch for the writer that it was made with.
pub type Encoder = Arc<dyn Fn(&RecordBatch) -> Result<Piece> + Send + Sync>;

pub trait Writer: Send {
    /// Takes the pieces of its own encoder, in row order.
    fn write(&mut self, piece: Piece) -> Result<()>;
    /// A table is whole only once this has returned.
    fn finish(self: Box<Self>) -> Result<()>;
}

pub type Destination = Box<dyn Write + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Tsv,
    Csv,
    Jsonl,
    Xlsx,
    Parquet,
}

impl Format {
    pub const ALL: [Self; 5] = [Self::Tsv, Self::Csv, Self::Jsonl, Self::Xlsx, Self::Parquet];

    pub fn name(self) -> &'static str {
        match self {
            Self::Tsv => "tsv",
            Self::Csv => "csv",
            Self::Jsonl => "jsonl",
            Self::Xlsx => "xlsx",
            Self::Parquet => "parquet",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Tsv => "text/tab-separated-values; charset=utf-8",
            Self::Csv => "text/csv; charset=utf-8",
            Self::Jsonl => "application/jsonl; charset=utf-8",
            Self::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
            Self::Parquet => "application/vnd.apache.parquet",
        }
    }

    /// The format that a file's extension asks for. Without an extension, and for `.txt`, it is TSV.
    pub fn of_path(path: &Path) -> Result<Self, String> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "" | "txt" => Ok(Self::Tsv),
            "ndjson" => Ok(Self::Jsonl),
            extension => extension.parse(),
        }
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let format = Self::ALL.into_iter().find(|format| format.name() == name);
        format.ok_or_else(|| format!("unknown format `{name}`; {}", names::hint(name, Self::ALL.map(Self::name))))
    }
}

/// Starts a table. With `raw`, a CSV cell that a spreadsheet would run as a formula is written as it is.
pub fn open(
    format: Format,
    raw: bool,
    schema: &SchemaRef,
    destination: Destination,
) -> Result<(Encoder, Box<dyn Writer>)> {
    match format {
        Format::Tsv => Ok(open_text("\t", schema, destination)),
        Format::Csv => Ok(open_dialect(separated::Dialect::csv(raw), schema, destination)),
        Format::Jsonl => {
            let encoder: Encoder = Arc::new(|batch| jsonl::encode(batch).map(Piece::Bytes));
            Ok((encoder, Box::new(ByteWriter { header: Vec::new(), destination })))
        }
        Format::Xlsx => xlsx::open(schema, destination),
        Format::Parquet => parquet::open(schema, destination),
    }
}

/// Like TSV, with any separator.
pub fn open_text(separator: &str, schema: &SchemaRef, destination: Destination) -> (Encoder, Box<dyn Writer>) {
    open_dialect(separated::Dialect::text(separator), schema, destination)
}

fn open_dialect(
    dialect: separated::Dialect,
    schema: &SchemaRef,
    destination: Destination,
) -> (Encoder, Box<dyn Writer>) {
    let writer = ByteWriter { header: dialect.header(schema), destination };
    (Arc::new(move |batch| dialect.encode(batch).map(Piece::Bytes)), Box::new(writer))
}

struct ByteWriter {
    /// Held back until the first rows, so that a job that fails at once prints nothing.
    header: Vec<u8>,
    destination: Destination,
}

impl Writer for ByteWriter {
    fn write(&mut self, piece: Piece) -> Result<()> {
        let Piece::Bytes(bytes) = piece else { unreachable!("this writer's encoder gives bytes") };
        self.destination.write_all(&std::mem::take(&mut self.header))?;
        Ok(self.destination.write_all(&bytes)?)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.destination.write_all(&self.header)?;
        Ok(self.destination.flush()?)
    }
}
