//! The messages in a fetch's answer. The broker sends whole batches as they lie in its log, and leaves it to the reader
//! to drop what was aborted.

use std::collections::HashSet;

use bytes::Bytes;
use kafka_protocol::{messages::fetch_response::PartitionData, records::RecordBatchDecoder};

use super::wire::Outcome;

/// The key of the record that ends an aborted transaction.
const ABORT_MARKER: &[u8] = &[0; 4];

pub struct Fetched {
    /// Each with its offset.
    pub messages: Vec<(i64, Bytes)>,
    /// Where to go on. It may lie past the last message, behind markers and what was aborted or compacted.
    pub next: i64,
}

pub fn read(answer: PartitionData, from: i64) -> Outcome<Fetched> {
    let mut aborted = answer.aborted_transactions.unwrap_or_default();
    aborted.sort_by_key(|transaction| transaction.first_offset);
    let (mut aborted, mut aborting) = (aborted.into_iter().peekable(), HashSet::new());
    let (mut bytes, mut fetched) = (answer.records.unwrap_or_default(), Fetched { messages: Vec::new(), next: from });
    while let Some(last) = last_offset(&bytes) {
        while let Some(begun) = aborted.next_if(|transaction| transaction.first_offset <= last) {
            aborting.insert(begun.producer_id.0);
        }
        let batch = RecordBatchDecoder::decode(&mut bytes);
        for record in batch.map_err(|cause| format!("the batch up to offset {last} cannot be read: {cause}"))?.records {
            if record.control {
                if record.key.as_deref() == Some(ABORT_MARKER) {
                    aborting.remove(&record.producer_id);
                }
            } else if record.offset >= from && !(record.transactional && aborting.contains(&record.producer_id)) {
                fetched.messages.push((record.offset, record.value.unwrap_or_default()));
            }
        }
        fetched.next = fetched.next.max(last + 1);
    }
    Ok(fetched)
}

/// Of the first batch, unless the size of the fetch has cut that short. Compaction keeps this offset in its header, even
/// when it removes all its records, and the decoder does not give it.
fn last_offset(bytes: &[u8]) -> Option<i64> {
    let number = |at: usize| bytes.get(at..)?.first_chunk().copied().map(u32::from_be_bytes);
    let (first, length, last_from_first) = (i64::from_be_bytes(*bytes.first_chunk()?), number(8)?, number(23)?);
    (bytes.len() - 12 >= length as usize).then(|| first + i64::from(last_from_first))
}
