//! The one thread that writes. It commits all that is waiting as a group, so many callers share a sync.

use std::{
    io,
    pin::Pin,
    sync::{Arc, atomic::Ordering, mpsc},
    task::{Context, Poll},
    thread::JoinHandle,
    time::Duration,
};

use bytes::Bytes;
use tokio::sync::oneshot;

use crate::{Error, Payload, Result, database::Database};

/// A larger batch makes sled hold many segments in memory.
const MAX_GROUP_BYTES: usize = 1 << 20;
const REPAIR_INTERVAL: Duration = Duration::from_secs(1);
const PROBE_KEY: [u8; 1] = [0xFD];

/// Changes that are applied together or not at all.
#[derive(Clone, Default)]
pub struct Changes(pub(crate) Vec<(Vec<u8>, Option<Payload>)>);

impl Changes {
    pub fn put(&mut self, key: Vec<u8>, value: impl Into<Bytes>) {
        self.put_payload(key, value.into().into());
    }

    /// `key` must not name a file already: remove that first, or it stays on the disk.
    pub fn put_payload(&mut self, key: Vec<u8>, payload: Payload) {
        self.0.push((key, Some(payload)));
    }

    /// Removes the value, and its file if it has one.
    pub fn remove(&mut self, key: Vec<u8>) {
        self.0.push((key, None));
    }

    fn weight(&self) -> usize {
        const PER_KEY: usize = 256;
        self.0
            .iter()
            .map(|(_, payload)| PER_KEY + payload.as_ref().and_then(Payload::in_memory).map_or(0, Bytes::len))
            .sum()
    }
}

/// The outcome of a commit. After an error, the changes may or may not have been made.
pub struct Commit(oneshot::Receiver<Result<()>>);

impl Commit {
    /// Waits on a thread that may block.
    pub fn wait(self) -> Result<()> {
        self.0.blocking_recv().unwrap_or(Err(Error::Closed))
    }
}

impl Future for Commit {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.0).poll(context).map(|answer| answer.unwrap_or(Err(Error::Closed)))
    }
}

pub enum Request {
    Commit(Changes, oneshot::Sender<Result<()>>),
    Stop,
}

pub fn submit(writer: &mpsc::Sender<Request>, changes: Changes) -> Commit {
    let (answer, commit) = oneshot::channel();
    // If the writer has stopped, `answer` is dropped and the commit reports that.
    let _ = writer.send(Request::Commit(changes, answer));
    Commit(commit)
}

pub fn start(database: Arc<Database>) -> io::Result<(mpsc::Sender<Request>, JoinHandle<()>)> {
    let (sender, requests) = mpsc::channel();
    let thread = std::thread::Builder::new().name("store".to_owned()).spawn(move || run(&database, &requests))?;
    Ok((sender, thread))
}

fn run(database: &Database, requests: &mpsc::Receiver<Request>) {
    loop {
        let first = match requests.recv_timeout(REPAIR_INTERVAL) {
            Ok(request) => request,
            Err(mpsc::RecvTimeoutError::Disconnected) => return,
            Err(mpsc::RecvTimeoutError::Timeout) => {
                repair(database);
                continue;
            }
        };
        let (mut group, mut weight, mut stop) = (Vec::new(), 0, false);
        for request in std::iter::once(first).chain(requests.try_iter()) {
            let Request::Commit(changes, answer) = request else {
                stop = true;
                break;
            };
            weight += changes.weight();
            group.push((changes, answer));
            if weight >= MAX_GROUP_BYTES {
                break;
            }
        }

        let outcome = database.commit(group.iter().map(|(changes, _)| changes));
        for (_, answer) in group {
            // The caller may have gone.
            let _ = answer.send(outcome.clone());
        }
        if stop {
            return;
        }
    }
}

/// While idle, gets ready for the next full disk, and finds out whether the last is over.
fn repair(database: &Database) {
    if database.is_failing.load(Ordering::Relaxed) || database.payload(&[]).is_err() {
        let mut probe = Changes::default();
        probe.put(PROBE_KEY.to_vec(), Bytes::new());
        // A commit reports its failure, and reopens the store.
        let _ = database.commit([&probe].into_iter());
    }
    if let Err(error) = database.folder.restore_ballast() {
        tracing::warn!(%error, "the ballast file cannot be written");
    }
}
