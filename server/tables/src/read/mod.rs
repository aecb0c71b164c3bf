//! Reads input as *raw* batches: the cells of each row as they were found, then its fault, then its position.
//!
//! A reader does only the part of the work that must be done in order, and hands on the rest as [`Chunk`]s,
//! which any thread may decode.

mod columns;
mod header;
mod jsonl;
pub mod parquet;
mod raw;
mod records;
mod separated;
mod sizes;
mod stream;
mod totals;
mod xlsx;

use std::{
    fs::File,
    io::{self, Cursor, Read, Seek},
};

use arrow::{array::RecordBatch, datatypes::SchemaRef};
pub use columns::ColumnMatcher;
pub use raw::has_shifted_fields;
pub use raw::{RAW_EXTRA_COLUMNS, raw_schema};
pub use records::RecordReader;
use serde::{Deserialize, Serialize};
pub use stream::arrow_stream;

use crate::{Error, Field, Result, parse::Spelling};

/// A batch that is still to be decoded.
pub type Chunk = Box<dyn FnOnce() -> Result<RecordBatch> + Send>;

/// An input that is being read.
pub struct Table {
    /// Of the raw batches.
    pub schema: SchemaRef,
    pub unit: Unit,
    pub chunks: Box<dyn Iterator<Item = Result<Chunk>> + Send>,
}

impl Table {
    /// A table of raw batches that are decoded already.
    pub fn of_batches(schema: SchemaRef, batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static) -> Self {
        let chunks = batches.map(|batch| batch.map(|batch| Box::new(move || Ok(batch)) as Chunk));
        Self { schema, unit: Unit::Row, chunks: Box::new(chunks) }
    }
}

/// What a row's position counts, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    /// The lines of a text file, with its header.
    Line,
    /// The rows of a sheet as the spreadsheet numbers them, or the rows of a table.
    Row,
}

impl Unit {
    pub fn describe(self, position: u64) -> String {
        match self {
            Self::Line => format!("the row on line {position}"),
            Self::Row => format!("row {position}"),
        }
    }
}

/// The columns that are wanted from an input.
#[derive(Clone, Debug)]
pub struct Layout {
    pub fields: Vec<Field>,
    /// Whether the other columns follow the declared ones.
    pub keep_extra: bool,
    pub spelling: Spelling,
}

/// What cannot always be found from a file's content. Empty means: find it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileOptions {
    pub separator: String,
    pub encoding: String,
    pub sheet: String,
}

/// A file's bytes.
pub enum Content {
    File(File),
    /// Rows that have come are passed on when it pauses.
    Pipe(File),
    Stream(Box<dyn Read + Send>),
}

impl Content {
    /// A file that is not a regular one is read as a pipe.
    pub fn open(path: &std::path::Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(if file.metadata()?.is_file() { Self::File(file) } else { Self::Pipe(file) })
    }

    /// The first bytes, which stay unread.
    fn peek(&mut self) -> io::Result<Vec<u8>> {
        const LENGTH: u64 = 5;
        let mut start = Vec::new();
        if let Self::File(file) = self {
            file.take(LENGTH).read_to_end(&mut start)?;
            return file.rewind().map(|()| start);
        }
        let mut stream = std::mem::replace(self, Self::Stream(Box::new(io::empty()))).into_stream();
        stream.by_ref().take(LENGTH).read_to_end(&mut start)?;
        *self = Self::Stream(Box::new(Cursor::new(start.clone()).chain(stream)));
        Ok(start)
    }

    /// Workbooks and Parquet files are read from their end.
    fn into_file(self) -> io::Result<File> {
        match self {
            Self::File(file) => Ok(file),
            other => {
                let mut file = tempfile::tempfile()?;
                io::copy(&mut other.into_stream(), &mut file)?;
                file.rewind()?;
                Ok(file)
            }
        }
    }

    pub fn into_stream(self) -> Box<dyn Read + Send> {
        match self {
            Self::File(file) | Self::Pipe(file) => Box::new(file),
            Self::Stream(stream) => stream,
        }
    }
}

/// Opens a CSV, TSV, xlsx, JSON Lines or Parquet file. Its content decides which it is.
pub fn file(mut content: Content, layout: &Layout, options: &FileOptions) -> Result<Table> {
    let refuse = |message: &str| Err(Error::Invalid(message.to_owned()));
    let pipe = if let Content::Pipe(pipe) = &content { Some(pipe.try_clone()?) } else { None };
    match content.peek()?.as_slice() {
        [b'P', b'A', b'R', b'1', 0..=8 | 0x15, ..] => parquet::open(content.into_file()?, layout, 0..usize::MAX),
        [b'P', b'K', 3, 4, ..] => xlsx::open(content.into_file()?, layout, &options.sheet).map(totals::refuse),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            refuse("this is an .xls or a password-protected workbook; save it as plain .xlsx")
        }
        [0x1F, 0x8B, ..] => refuse("the file is compressed with gzip; unpack it first"),
        _ => {
            // Its header is certain as soon as it has every field, and no others are wanted.
            let has_header = |head: &[u8]| {
                let (head, options) =
                    (Cursor::new(head.to_vec()), FileOptions { encoding: String::new(), ..options.clone() });
                !layout.keep_extra && file(Content::Stream(Box::new(head)), layout, &options).is_ok()
            };
            let text = separated::TextBlocks::open((content.into_stream(), pipe), &options.encoding, has_header)?;
            if text.head().trim_ascii_start().strip_prefix(b"[").is_some_and(jsonl::starts) {
                refuse("the file is one JSON array; write it as JSON Lines, with one object on each line")
            } else if jsonl::starts(text.head()) {
                jsonl::open(text, layout)
            } else {
                separated::open(text, layout, &options.separator).map(totals::refuse)
            }
        }
    }
}

#[cfg(test)]
mod tests;
