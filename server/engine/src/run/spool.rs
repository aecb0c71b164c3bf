//! Rows that wait for a later stage: the first in memory, the rest in a file that has no name.

use std::{
    fs::File,
    io::Write,
    os::unix::fs::FileExt,
    path::Path,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    time::Instant,
};

use arrow::{
    array::{ArrayRef, AsArray, RecordBatch, new_null_array},
    datatypes::{DataType, SchemaRef},
};

use bytes::Bytes;
use lenswork_tables::{
    ipc::{self, Frame},
    names, types,
};

#[cfg(feature = "ballista")]
use super::cluster::{RowFile, Storage};
use super::{Budget, Concatenation, Held, Result, concatenation::widen};
use crate::{
    rows::{Rows, common_schema},
    steps::Fields,
};

const MEMORY_BYTES: usize = 8 << 20;

pub struct Spool {
    schema: SchemaRef,
    entries: Vec<Entry>,
    /// When each entry came.
    arrivals: Vec<Instant>,
    file: Option<File>,
    file_bytes: u64,
    file_rows: u64,
    held: Vec<Held>,
}

enum Entry {
    Memory(Rows),
    File {
        offset: u64,
        length: usize,
        rows: usize,
    },
    #[cfg(feature = "ballista")]
    Remote(Storage, RowFile),
}

impl Entry {
    fn rows(&self) -> u64 {
        match self {
            Self::Memory(rows) => rows.len() as u64,
            Self::File { rows, .. } => *rows as u64,
            #[cfg(feature = "ballista")]
            Self::Remote(_, file) => file.rows,
        }
    }
}

/// Decides where a batch will lie, and encodes it if that is the file. Many threads use it at once.
pub struct Packer {
    schema: SchemaRef,
    /// The positions of the fields that nobody reads. The file has them as NULL.
    unread: Vec<usize>,
    /// The portable schema, with the origins as a last column. Most spools never need it.
    stored: OnceLock<SchemaRef>,
    bytes: AtomicUsize,
}

pub enum Packed {
    Memory(Rows, Option<Held>),
    Frames(Vec<Frame>),
}

impl Packer {
    pub fn new(schema: &SchemaRef) -> Self {
        Self::of_some(schema, &Fields::All)
    }

    pub fn of_some(schema: &SchemaRef, wanted: &Fields) -> Self {
        let is_unread = |at: &usize| !wanted.contains(&names::fold(schema.field(*at).name()));
        let unread =
            if let Fields::All = wanted { Vec::new() } else { (0..schema.fields().len()).filter(is_unread).collect() };
        Self { schema: schema.clone(), unread, stored: OnceLock::new(), bytes: AtomicUsize::new(0) }
    }

    fn encode(&self, rows: &Rows) -> Result<Vec<Frame>> {
        let stored = self.stored.get_or_init(|| {
            let mut kinds: Vec<_> =
                types::portable_schema(&self.schema).fields().iter().map(|it| it.data_type().clone()).collect();
            self.unread.iter().for_each(|&at| kinds[at] = DataType::Null);
            types::schema(kinds.into_iter().chain([DataType::UInt64]).map(|kind| ("", kind)))
        });
        let mut columns = [rows.batch.columns(), &[Arc::new(rows.origins.clone()) as ArrayRef]].concat();
        self.unread.iter().for_each(|&at| columns[at] = new_null_array(&DataType::Null, rows.len()));
        Ok(ipc::encode(&columns, rows.len(), stored)?)
    }

    pub fn pack(&self, rows: &Rows, budget: Option<&Arc<Budget>>) -> Result<Packed> {
        let size = rows.batch.get_array_memory_size() + rows.len() * size_of::<u64>();
        if self.bytes.fetch_add(size, Ordering::Relaxed) + size <= MEMORY_BYTES {
            let held = budget.and_then(|budget| budget.hold_spare(size));
            if held.is_some() || budget.is_none() {
                return Ok(Packed::Memory(rows.clone(), held));
            }
        }
        self.encode(rows).map(Packed::Frames)
    }
}

impl Spool {
    pub fn new(schema: SchemaRef) -> Self {
        Self {
            schema,
            entries: Vec::new(),
            arrivals: Vec::new(),
            file: None,
            file_bytes: 0,
            file_rows: 0,
            held: Vec::new(),
        }
    }

    pub fn of_rows(rows: Rows) -> Self {
        let schema = rows.batch.schema();
        Self { entries: vec![Entry::Memory(rows)], arrivals: vec![Instant::now()], ..Self::new(schema) }
    }

    pub fn push(&mut self, packed: Packed, scratch: &Path) -> Result<()> {
        let count = if let Packed::Frames(frames) = &packed { frames.len() } else { 1 };
        self.arrivals.extend(std::iter::repeat_n(Instant::now(), count));
        let frames = match packed {
            Packed::Memory(rows, held) => {
                self.held.extend(held);
                self.entries.push(Entry::Memory(rows));
                return Ok(());
            }
            Packed::Frames(frames) => frames,
        };
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(scratch)?),
        };
        for Frame { bytes, rows } in frames {
            file.write_all(&bytes)?;
            self.entries.push(Entry::File { offset: self.file_bytes, length: bytes.len(), rows });
            self.file_bytes += bytes.len() as u64;
            self.file_rows += rows as u64;
        }
        Ok(())
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// When each batch came, and its number of rows.
    pub fn arrivals(&self) -> impl Iterator<Item = (Instant, u64)> {
        self.arrivals.iter().copied().zip(self.entries.iter().map(Entry::rows))
    }

    pub fn len(&self) -> u64 {
        self.entries.iter().map(Entry::rows).sum()
    }

    pub fn is_in_memory(&self) -> bool {
        self.file.is_none()
    }

    /// The mean size of the rows in the file, or 0 if all are in memory.
    pub fn bytes_per_row(&self) -> usize {
        self.file_bytes.checked_div(self.file_rows).unwrap_or(0) as usize
    }

    fn read_frame(&self, offset: u64, length: usize) -> Result<Bytes> {
        let (file, mut frame) = (self.file.as_ref().ok_or("a spool has lost its file")?, vec![0; length]);
        file.read_exact_at(&mut frame, offset)?;
        Ok(frame.into())
    }

    /// Gives `write` all of it, to be stored: a frame with the schema, and then those of the rows.
    pub fn save(&self, write: &mut dyn FnMut(Frame) -> Result<(), String>) -> Result<()> {
        let packer = Packer::new(&self.schema);
        write(Frame { rows: 0, bytes: ipc::encode_whole(&RecordBatch::new_empty(self.schema.clone()))? })?;
        self.entries.iter().try_for_each(|entry| match entry {
            &Entry::File { offset, length, rows } => {
                Ok(write(Frame { rows, bytes: self.read_frame(offset, length)? })?)
            }
            other => {
                Ok(packer.encode(&self.read(other, None, &self.schema)?)?.into_iter().try_for_each(&mut *write)?)
            }
        })
    }

    fn read(&self, entry: &Entry, some: Option<&[usize]>, schema: &SchemaRef) -> Result<Rows> {
        let pick = |all: &[ArrayRef]| {
            some.map_or_else(|| all.to_vec(), |some| some.iter().map(|&at| all[at].clone()).collect())
        };
        let (columns, origins) = match entry {
            Entry::Memory(rows) => (pick(rows.batch.columns()), rows.origins.clone()),
            &Entry::File { offset, length, .. } => {
                let is_wanted = |at| at == self.schema.fields().len() || some.is_none_or(|some| some.contains(&at));
                let mut columns = ipc::decode_some(self.read_frame(offset, length)?, is_wanted)?.columns().to_vec();
                let origins = columns.pop().ok_or("a spool has lost its origins")?;
                // They have come in the spool's order.
                let place = |some: &[usize], at: &usize| some.iter().filter(|other| *other < at).count();
                let picked = some.map(|some| some.iter().map(|at| columns[place(some, at)].clone()).collect());
                (picked.unwrap_or(columns), origins.as_primitive().clone())
            }
            #[cfg(feature = "ballista")]
            Entry::Remote(storage, file) => {
                file.read(storage, &self.schema).map(|(all, origins)| (pick(&all), origins))?
            }
        };
        let rows = origins.len();
        // A column that is NULL by type was stored as text.
        let columns = columns.into_iter().zip(schema.fields()).map(|(column, field)| match field.data_type() {
            DataType::Null => new_null_array(&DataType::Null, rows),
            _ => column,
        });
        Ok(Rows { batch: types::conform(&columns.collect::<Vec<_>>(), rows, schema)?, origins })
    }

    pub fn restore(mut frames: impl Iterator<Item = Result<Frame, String>>, scratch: &Path) -> Result<Self> {
        let mut spool = Self::new(ipc::decode(frames.next().ok_or("stored rows have no schema")??.bytes)?.schema());
        frames.try_for_each(|frame| spool.push(Packed::Frames(vec![frame?]), scratch)).map(|()| spool)
    }

    /// Its batches in order, each still to be read.
    pub fn parts(self: Arc<Self>) -> impl ExactSizeIterator<Item = Part> {
        (0..self.entries.len()).map(move |entry| Part { spool: self.clone(), entry })
    }
}

#[cfg(feature = "ballista")]
impl Spool {
    pub fn of_files(schema: SchemaRef, storage: &Storage, files: Vec<RowFile>) -> Self {
        let (file_bytes, file_rows) = (files.iter().map(|it| it.raw_bytes).sum(), files.iter().map(|it| it.rows).sum());
        let entries: Vec<Entry> = files.into_iter().map(|file| Entry::Remote(storage.clone(), file)).collect();
        Self { arrivals: vec![Instant::now(); entries.len()], entries, file_bytes, file_rows, ..Self::new(schema) }
    }

    /// Its files in the cluster's storage, if all of its rows lie there.
    pub fn remote_files(&self) -> Option<Vec<(&Storage, &RowFile)>> {
        self.entries
            .iter()
            .map(|it| if let Entry::Remote(storage, file) = it { Some((storage, file)) } else { None })
            .collect()
    }
}

pub struct Part {
    spool: Arc<Spool>,
    entry: usize,
}

impl Part {
    pub fn len(&self) -> u64 {
        self.spool.entries[self.entry].rows()
    }

    pub fn read(&self) -> Result<Rows> {
        self.read_as(&self.spool.schema)
    }

    /// `schema` is the spool's, perhaps with other names and another kind of text.
    pub fn read_as(&self, schema: &SchemaRef) -> Result<Rows> {
        self.spool.read(&self.spool.entries[self.entry], None, schema)
    }

    /// The same for some distinct `columns`.
    pub fn read_some(&self, columns: &[usize], schema: &SchemaRef) -> Result<Rows> {
        self.spool.read(&self.spool.entries[self.entry], Some(columns), schema)
    }
}

/// Fills a spool from one thread.
pub struct Spooler {
    packer: Packer,
    spool: Spool,
    pub rows: u64,
}

impl Spooler {
    pub fn new(schema: &SchemaRef) -> Self {
        Self { packer: Packer::new(schema), spool: Spool::new(schema.clone()), rows: 0 }
    }

    pub fn push(&mut self, rows: &Rows, scratch: &Path) -> Result<()> {
        self.rows += rows.len() as u64;
        if rows.len() == 0 { Ok(()) } else { self.spool.push(self.packer.pack(rows, None)?, scratch) }
    }

    /// Takes rows of any schema, and widens its own as [`Concatenation`] would.
    pub fn push_any(&mut self, rows: &Rows, scratch: &Path) -> Result<()> {
        let schema = common_schema(&[self.spool.schema.clone(), rows.batch.schema()]);
        if schema != self.spool.schema {
            let narrow = Concatenation::new(vec![std::mem::replace(self, Self::new(&schema)).finish()]);
            narrow.into_rows().try_for_each(|rows| self.push(&widen(&rows?, &schema)?, scratch))?;
        }
        self.push(&widen(rows, &schema)?, scratch)
    }

    pub fn finish(self) -> Arc<Spool> {
        Arc::new(self.spool)
    }
}
