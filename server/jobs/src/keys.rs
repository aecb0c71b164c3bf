//! Where things lie in the store. Numbers are big-endian, so that keys sort by them.

use std::ops::Range;

use chrono::{DateTime, Utc};

use lenswork_engine::dsa::VariableKey;

use crate::{Job, JobId};

/// The highest id when a job was last deleted, so that no id is used twice.
pub const LAST_DELETED: &[u8] = b"n";

/// There from a restore until a server has looked at the unfinished jobs.
pub const RESTORED: &[u8] = b"R";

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

/// There while it has a delivery that is to be tried.
pub fn delivering(id: JobId) -> Vec<u8> {
    of_job(b'y', id)
}

/// Holds the rank of the delivery that has last put a file of this name on an FTP place.
pub fn upload(site: &str, file: &str) -> Vec<u8> {
    [b"z", site.as_bytes(), &[0], file.as_bytes()].concat()
}

pub fn uploads() -> Range<Vec<u8>> {
    b"z".to_vec()..vec![b'z', TEXT_END]
}

/// There while it has an open review.
pub fn in_review(id: JobId) -> Vec<u8> {
    of_job(b'g', id)
}

/// There if it has any review.
pub fn reviewed(id: JobId) -> Vec<u8> {
    of_job(b'w', id)
}

/// Holds what one call has decided in a review.
pub fn rulings(id: JobId, step: usize, call: u32) -> Vec<u8> {
    [&of_job(b'u', id)[..], &(step as u16).to_be_bytes(), &call.to_be_bytes()].concat()
}

/// No text has this byte.
const TEXT_END: u8 = 0xFF;

fn listing(job: &Job) -> Vec<u8> {
    let texts =
        [job.dsa.as_str(), &job.owner, job.state.name()].into_iter().flat_map(|it| it.bytes().chain([TEXT_END]));
    [b'x'].into_iter().chain(texts).chain(job.id.0.to_be_bytes()).collect()
}

/// The key without its id; the DSA, the owner and the state's name; and the id.
pub fn read_listing(key: &[u8]) -> (&[u8], [&str; 3], JobId) {
    let group = &key[..key.len() - size_of::<u64>()];
    let mut texts = group[1..].split(|byte| *byte == TEXT_END).map(|text| str::from_utf8(text).unwrap_or_default());
    (group, std::array::from_fn(|_| texts.next().unwrap_or_default()), id_in(key))
}

/// The listings of one DSA, or of all.
pub fn listings(dsa: Option<&str>) -> Range<Vec<u8>> {
    dsa.map_or(b"x".to_vec()..b"y".to_vec(), |dsa| {
        [b"x", dsa.as_bytes(), &[TEXT_END]].concat()..[b"x", dsa.as_bytes(), &[TEXT_END; 3]].concat()
    })
}

/// All the keys without a value by which a job is found.
pub fn indexes(job: &Job) -> Vec<Vec<u8>> {
    let mut keys =
        job.expires().map_or_else(|| vec![unfinished(job.id)], |time| vec![expiry(time, job.id), listing(job)]);
    keys.extend(job.has_due_deliveries().then(|| delivering(job.id)));
    keys.extend(job.has_open_review().then(|| in_review(job.id)));
    keys.extend((!job.reviews.is_empty()).then(|| reviewed(job.id)));
    keys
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

/// What a job with side effects resumes from.
pub fn memory(id: JobId) -> Vec<u8> {
    of_job(b'm', id)
}

/// Rows that such a job's steps have yet to read.
pub fn rows(id: JobId, key: u32) -> Vec<u8> {
    [&of_job(b'k', id)[..], &key.to_be_bytes()].concat()
}

/// There while it is not known whether a transaction that sets variables has committed.
pub fn doubt(id: JobId) -> Vec<u8> {
    of_job(b'p', id)
}

fn of_variable(kind: u8, key: &VariableKey) -> Vec<u8> {
    let per = blake3::hash(&serde_json::to_vec(&key.per).unwrap_or_default());
    [&[kind], key.name.as_bytes(), &[0], &per.as_bytes()[..16]].concat()
}

pub fn variable(key: &VariableKey) -> Vec<u8> {
    of_variable(b'v', key)
}

/// What goes with a variable's value: a mark's boundary.
pub fn detail(key: &VariableKey) -> Vec<u8> {
    of_variable(b'b', key)
}

/// The keys of one variable's values, or of all.
pub fn variables(name: Option<&str>) -> Range<Vec<u8>> {
    name.map_or(b"v".to_vec()..b"w".to_vec(), |name| {
        [b"v", name.as_bytes(), &[0]].concat()..[b"v", name.as_bytes(), &[1]].concat()
    })
}

pub fn history(key: &VariableKey, revision: u64) -> Vec<u8> {
    [&of_variable(b'h', key)[..], &revision.to_be_bytes()].concat()
}

pub fn histories() -> Range<Vec<u8>> {
    b"h".to_vec()..b"i".to_vec()
}

pub fn expiry(time: DateTime<Utc>, id: JobId) -> Vec<u8> {
    [&b"e"[..], &time.timestamp_millis().max(0).to_be_bytes(), &id.0.to_be_bytes()].concat()
}

/// Holds the id of a job's child.
pub fn child(parent: JobId, step: usize, index: u64) -> Vec<u8> {
    [&of_job(b'c', parent)[..], &(step as u16).to_be_bytes(), &index.to_be_bytes()].concat()
}

pub fn schedule(dsa: &str) -> Vec<u8> {
    [b"s", dsa.as_bytes()].concat()
}

pub fn schedules() -> Range<Vec<u8>> {
    b"s".to_vec()..b"t".to_vec()
}

/// The kinds of [`cause`]: the next offset of a partition, and the identity of a file that has made its job.
pub const OFFSET: u8 = b'q';
pub const FILE: u8 = b'f';

pub fn cause(kind: u8, dsa: &str, name: &str) -> Vec<u8> {
    [&[kind], dsa.as_bytes(), &[0], name.as_bytes()].concat()
}

pub fn causes(kind: u8, dsa: &str) -> Range<Vec<u8>> {
    cause(kind, dsa, "")..[&[kind], dsa.as_bytes(), &[1]].concat()
}

pub fn request_value(content: &blake3::Hash, jobs: &[JobId]) -> Vec<u8> {
    content.as_bytes().iter().copied().chain(jobs.iter().flat_map(|id| id.0.to_be_bytes())).collect()
}

/// Holds a [`request_value`].
pub fn request(digest_of_id: &str) -> Vec<u8> {
    [b"r", digest_of_id.as_bytes()].concat()
}

/// Holds the sources of a DSA, for jobs that resume after it was edited.
pub fn sources(version: &str) -> Vec<u8> {
    [b"d", version.as_bytes()].concat()
}

pub fn version_in(key_of_sources: &[u8]) -> String {
    String::from_utf8_lossy(&key_of_sources[1..]).into_owned()
}

/// The keys of `ids`, of the kind that `key` makes.
pub fn range(key: impl Fn(JobId) -> Vec<u8>, ids: Range<u64>) -> Range<Vec<u8>> {
    key(JobId(ids.start))..key(JobId(ids.end))
}
