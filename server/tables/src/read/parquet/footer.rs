//! Reads a Parquet file's footer, once it is known that it cannot exhaust the memory or the stack.

use std::fs::File;

use parquet::file::{
    metadata::{FooterTail, ParquetMetaData, ParquetMetaDataReader},
    reader::ChunkReader,
};

use super::{damaged, thrift};
use crate::{
    Error, Result,
    limits::{self, MAX_COLUMNS},
};

const MAX_FOOTER_BYTES: usize = 64 << 20;
const MAX_NESTING: usize = 64;

/// Also gives where it starts.
pub fn read(file: &File, length: u64) -> Result<(ParquetMetaData, u64)> {
    const TAIL: usize = 8;
    let cut_short = || damaged("it is shorter than its footer");
    let end = length.checked_sub(TAIL as u64).ok_or_else(cut_short)?;
    let tail = file.get_bytes(end, TAIL).map_err(damaged)?;
    let size = FooterTail::try_from(&tail[..]).map_err(damaged)?.metadata_length();
    let start = end.checked_sub(size as u64).ok_or_else(cut_short)?;
    if size > MAX_FOOTER_BYTES {
        return Err(Error::Limit(format!(
            "the Parquet file's footer is longer than the limit of {} MiB; write it with larger row groups",
            MAX_FOOTER_BYTES >> 20
        )));
    }
    let footer = file.get_bytes(start, size).map_err(damaged)?;
    check_schema(&footer)?;
    Ok((ParquetMetaDataReader::decode_metadata(&footer).map_err(damaged)?, start))
}

/// The schema is a flat list, in which each group says how many children follow it.
fn check_schema(mut footer: &[u8]) -> Result<()> {
    const SCHEMA: i64 = 2;
    const LEAF_TYPE: i64 = 1;
    const CHILDREN: i64 = 5;
    let (mut children_due, mut leaves, mut is_wide, mut is_deep) = (Vec::<i64>::new(), 0, false, false);
    let mut visit = |path: &[i64], value: i64| {
        let children = match path {
            [SCHEMA, LEAF_TYPE] => 0,
            [SCHEMA, CHILDREN] if value != 0 => value,
            _ => return,
        };
        leaves += usize::from(children == 0);
        is_wide |= leaves > MAX_COLUMNS || children as u64 > MAX_COLUMNS as u64;
        is_deep |= children_due.len() > MAX_NESTING;
        children_due.last_mut().into_iter().for_each(|due| *due = due.saturating_sub(1));
        children_due.push(children);
        while children_due.pop_if(|due| *due == 0).is_some() {}
    };
    thrift::walk(&mut footer, &mut visit).map_err(damaged)?;
    if is_deep {
        return Err(Error::Limit(format!("the Parquet file's columns are nested more than {MAX_NESTING} deep")));
    }
    if is_wide { Err(limits::wide_row("the Parquet file")) } else { Ok(()) }
}
