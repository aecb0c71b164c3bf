//! An Arrow IPC stream from a caller. Arrow's decoder believes the lengths that it is given, so they are checked first.

use std::{collections::HashMap, fmt::Display};

use arrow::array::RecordBatch;
use bytes::Bytes;

use super::sizes;
use crate::{
    BATCH_BYTES, BATCH_CELLS, Error, Result, contain_panic, ipc,
    limits::{self, Expansion, MAX_COLUMNS},
};

const EXPANSION: Expansion = Expansion { what: "Arrow stream", floor: 16 << 20, times: 1000 };
/// In one stream, with the items of lists.
const MAX_VALUES: u64 = 32_000_000;

/// The stream's rows, in at least one batch. None is large, even once its dictionaries and runs are written out.
pub fn arrow_stream(stream: Bytes) -> Result<Vec<RecordBatch>> {
    let length = stream.len() as u64;
    check_messages(&stream)?;
    let whole = ipc::decode(stream).map_err(damaged)?;
    let sizes = contain_panic("Arrow stream", || sizes::of_rows(&whole, 0))?;
    EXPANSION.check(length, sizes.iter().sum())?;

    let most_rows = BATCH_CELLS / whole.num_columns().max(1);
    let (mut batches, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (row, size) in sizes.into_iter().enumerate() {
        if bytes >= 32 * BATCH_BYTES as u64 || row - start >= most_rows {
            batches.push(whole.slice(start, row - start));
            (start, bytes) = (row, 0);
        }
        bytes += size;
    }
    batches.push(whole.slice(start, whole.num_rows() - start));
    Ok(batches)
}

fn check_messages(stream: &[u8]) -> Result<()> {
    let (mut dictionaries, mut dictionaries_change, mut held, mut copied) = (HashMap::new(), false, 0, 0);
    let mut values = 0_u64;
    for message in ipc::messages(stream) {
        let message = message.map_err(damaged)?.head;
        let body = message.bodyLength() as u64;
        if message.header_as_schema().and_then(|schema| schema.fields()).is_some_and(|it| it.len() > MAX_COLUMNS) {
            return Err(limits::wide_row("the Arrow stream"));
        }
        let dictionary = message.header_as_dictionary_batch();
        let Some(batch) = message.header_as_record_batch().or_else(|| dictionary?.data()) else { continue };
        if batch.compression().is_some() {
            return Err(damaged("it is compressed"));
        }
        // A negative length counts as a huge one.
        let sum = |sum: u64, length: i64| sum.saturating_add(length as u64);
        if batch.buffers().iter().flatten().map(|buffer| buffer.length()).fold(0, sum) > body {
            return Err(damaged("its buffers are longer than their message"));
        }
        let cells = batch.nodes().iter().flatten().map(|node| node.length()).fold(0, sum);
        values = values.saturating_add(cells.max(batch.length() as u64));
        if values > MAX_VALUES {
            return Err(Error::Limit(format!(
                "the Arrow stream has more than the limit of {MAX_VALUES} values; upload it in several"
            )));
        }

        EXPANSION.check(stream.len() as u64, values)?;

        // If a dictionary changes, Arrow copies it for each message.
        if let Some(dictionary) = dictionary {
            dictionaries_change |= dictionaries.contains_key(&dictionary.id());
            let size = dictionaries.entry(dictionary.id()).or_insert(0);
            held -= if dictionary.isDelta() { 0 } else { std::mem::take(size) };
            (*size, held) = (*size + body, held + body);
        }
        copied += dictionary.map_or(held, |dictionary| dictionaries[&dictionary.id()]);
        if dictionaries_change {
            limits::check_held(copied, "the Arrow stream's changing dictionaries", "upload it in several")?;
        }
    }
    Ok(())
}

fn damaged(cause: impl Display) -> Error {
    Error::Invalid(format!("`arrow` must hold a whole, uncompressed Arrow IPC stream: {cause}"))
}
