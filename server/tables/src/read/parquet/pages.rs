//! Weighs a row group by its page headers, before any page is unpacked. The footer's sizes do not bind them.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    sync::Arc,
};

use parquet::{
    basic::{Compression, Type},
    column::page::PageReader,
    file::{
        metadata::{ColumnChunkMetaData, RowGroupMetaData},
        serialized_reader::SerializedPageReader,
    },
};

use super::{damaged, thrift};
use crate::{BATCH_BYTES, BATCH_ROWS, Result, limits};

/// What the decoder keeps for each value beside its bytes.
const VALUE_BYTES: u64 = 16;

/// How many rows of the columns `leaves` make a batch. `number` counts the groups from 1.
pub fn batch_rows(file: &Arc<File>, group: &RowGroupMetaData, number: usize, leaves: &[usize]) -> Result<usize> {
    /// A batch stays below this even if each of its rows is the longest possible.
    const MOST_BATCH_BYTES: u64 = 32 << 20;
    let rows = group.num_rows() as u64;
    let check = |held| {
        let parts = format_args!("the pages of the Parquet file's row group {number}");
        limits::check_held(held, parts, "write it with smaller row groups, or declare fewer fields")
    };
    let (mut held, mut usual_row, mut longest_row) = (0_u64, 0, 0);
    for column in leaves.iter().map(|&leaf| group.column(leaf)) {
        let pages = Pages::of(file, column)?;
        let is_list = column.column_descr().max_rep_level() > 0;
        if pages.values < rows || pages.values > rows && !is_list {
            let name = column.column_path();
            return Err(damaged(format!("column {name} has {} values for {rows} rows", pages.values)));
        }
        held += pages.dictionary + pages.largest;
        check(held)?;

        let longest = if pages.dictionary > 0 && column.column_type() == Type::BYTE_ARRAY {
            longest_entry(file, column)?
        } else {
            column.column_descr().type_length().max(0) as u64
        };
        let row = (longest.max(pages.longest) + VALUE_BYTES).saturating_mul(pages.values.div_ceil(rows));
        held = held.saturating_add(row);
        check(held)?;
        (usual_row, longest_row) = (usual_row + pages.bytes, longest_row + row);
    }
    let fitting = (BATCH_BYTES as u64 / (usual_row / rows).max(1)).min(MOST_BATCH_BYTES / longest_row.max(1));
    // Each column of a batch has a cost of its own, which a few rows should share.
    let fitting = if leaves.len() > 1000 { MOST_BATCH_BYTES / longest_row } else { fitting };
    Ok((fitting as usize).clamp(1, BATCH_ROWS))
}

/// The pages of one column in one row group. All sizes are unpacked.
#[derive(Default)]
struct Pages {
    values: u64,
    bytes: u64,
    dictionary: u64,
    largest: u64,
    /// An estimate for the values that are not in the dictionary.
    longest: u64,
}

impl Pages {
    fn of(file: &File, column: &ColumnChunkMetaData) -> Result<Self> {
        let (start, length) = column.byte_range();
        let mut input = BufReader::with_capacity(512, file);
        let (mut pages, mut at) = (Self::default(), start);
        while at < start + length {
            input.seek(SeekFrom::Start(at)).map_err(damaged)?;
            let page = PageHeader::read(&mut input)?;
            at = input.stream_position()? + page.packed;
            if page.size <= limits::MAX_HELD_BYTES && page.unpacks_further(&mut input, column.compression()) {
                return Err(damaged("a page is larger than its header says"));
            }
            if page.is_dictionary {
                pages.dictionary += page.size + page.values * VALUE_BYTES;
                continue;
            }
            // All of a page's list items may belong to one row.
            let items = if column.column_descr().max_rep_level() > 0 { page.values * VALUE_BYTES } else { 0 };
            // A value that repeats the start of the one before it can be nearly as long as its page. Few are.
            let sharers = if page.shares_prefixes { page.values.min(8) } else { page.values };
            pages.longest = pages.longest.max(page.size / sharers.max(1));
            pages.largest = pages.largest.max(page.size + items);
            (pages.values, pages.bytes) = (pages.values + page.values, pages.bytes + page.size);
        }
        if at > start + length || at > file.metadata()?.len() {
            return Err(damaged("a page ends beyond its column"));
        }
        Ok(pages)
    }
}

#[derive(Default)]
struct PageHeader {
    size: u64,
    packed: u64,
    values: u64,
    is_dictionary: bool,
    shares_prefixes: bool,
    /// The bytes at its start that are not compressed.
    levels: u64,
}

impl PageHeader {
    /// The numbers are the field ids of `PageHeader` in parquet.thrift.
    fn read(input: &mut impl Read) -> Result<Self> {
        const DELTA_BYTE_ARRAY: u64 = 7;
        let mut page = Self::default();
        let mut visit = |path: &[i64], value: i64| {
            let value = u64::from(value as u32);
            match path {
                [2] => page.size = value,
                [3] => page.packed = value,
                [5 | 8, 1] => page.values = value,
                [7, 1] => (page.values, page.is_dictionary) = (value, true),
                [5, 2] | [8, 4] => page.shares_prefixes = value == DELTA_BYTE_ARRAY,
                [8, 5 | 6] => page.levels += value,
                _ => {}
            }
        };
        thrift::walk(input, &mut visit).map_err(damaged)?;
        Ok(Self { size: page.size.max(page.packed), ..page })
    }

    /// The `parquet` crate unpacks a page of these codecs to its end, however far that is. It reports other faults.
    fn unpacks_further(&self, input: &mut BufReader<&File>, codec: Compression) -> bool {
        if !matches!(codec, Compression::GZIP(_) | Compression::BROTLI(_) | Compression::LZ4)
            || input.seek_relative(self.levels as i64).is_err()
        {
            return false;
        }
        let packed = input.take(self.packed.saturating_sub(self.levels));
        let unpacked: Box<dyn Read> = match codec {
            Compression::GZIP(_) => Box::new(flate2::read::MultiGzDecoder::new(packed)),
            Compression::BROTLI(_) => Box::new(brotli::Decompressor::new(packed, 4096)),
            _ => Box::new(lz4_flex::frame::FrameDecoder::new(packed)),
        };
        io::copy(&mut unpacked.take(self.size + 1), &mut io::sink()).is_ok_and(|length| length > self.size)
    }
}

/// The length of the longest text in a column's dictionary, which every row may have.
fn longest_entry(file: &Arc<File>, column: &ColumnChunkMetaData) -> Result<u64> {
    let page = SerializedPageReader::new(file.clone(), column, 0, None).and_then(|mut pages| pages.get_next_page());
    let page = page.map_err(damaged)?.filter(|page| page.is_dictionary_page());
    let (mut rest, mut longest) = (&page.as_ref().ok_or_else(|| damaged("a dictionary comes late"))?.buffer()[..], 0);
    while let Some((length, after)) = rest.split_first_chunk()
        && let Some((entry, after)) = after.split_at_checked(u32::from_le_bytes(*length) as usize)
    {
        (rest, longest) = (after, longest.max(entry.len() as u64));
    }
    Ok(longest)
}
