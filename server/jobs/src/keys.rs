//! Where things lie in the store. Numbers are big-endian, so that keys sort by them.

use std::ops::Range;

use chrono::{DateTime, Utc};

use crate::JobId;

/// The highest id of a deleted job, so that no id is used twice.
pub const LAST_DELETED: &[u8] = b"n";

fn of_job(kind: u8, id: JobId) -> Vec<u8> {
    [&[kind][..], &id.0.to_be_bytes()].concat()
}

/// The id at the end of a key or a value.
pub fn id_in(bytes: &[u8]) -> JobId {
    JobId(bytes.last_chunk().map_or(0, |id| u64::from_be_bytes(*id)))
}

pub fn job(id: JobId) -> Vec<u8> {
    of_job(b'j', id)
}

/// There for as long as the job has not ended.
pub fn unfinished(id: JobId) -> Vec<u8> {
    of_job(b'a', id)
}

pub fn input(id: JobId) -> Vec<u8> {
    of_job(b'i', id)
}

pub fn log(id: JobId) -> Vec<u8> {
    of_job(b'l', id)
}

pub fn output(id: JobId, step: usize) -> Vec<u8> {
    [&of_job(b'o', id)[..], &(step as u16).to_be_bytes()].concat()
}

pub fn expiry(time: DateTime<Utc>, id: JobId) -> Vec<u8> {
    [&b"e"[..], &time.timestamp_millis().max(0).to_be_bytes(), &id.0.to_be_bytes()].concat()
}

/// Holds the digest of the request's content, and then its job's id.
pub fn request(digest_of_id: &str) -> Vec<u8> {
    [b"r", digest_of_id.as_bytes()].concat()
}

/// Holds the sources of a DSA, for jobs that resume after it was edited.
pub fn sources(version: &str) -> Vec<u8> {
    [b"d", version.as_bytes()].concat()
}

/// The keys of `ids`, of the kind that `key` makes.
pub fn range(key: impl Fn(JobId) -> Vec<u8>, ids: Range<u64>) -> Range<Vec<u8>> {
    key(JobId(ids.start))..key(JobId(ids.end))
}
