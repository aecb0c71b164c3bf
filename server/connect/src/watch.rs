//! Tells a server that hangs from a statement that is only slow, by asking the server on a second connection.

use std::{future::poll_fn, pin::pin, time::Duration};

use futures::{StreamExt, stream::FuturesUnordered};
use tokio::{sync::Notify, time::timeout};

use crate::{Error, Result};

/// For a farewell to a server: a cancellation, a rollback, or the reset of a connection.
pub const BRIEF: Duration = Duration::from_secs(2);

/// What a server says of one of its sessions.
#[derive(PartialEq, Eq)]
pub enum Verdict {
    /// Also if it answers, and cannot or will not say.
    Working,
    /// It waits for us, as we wait for it.
    Stuck,
    Gone,
}

impl Verdict {
    pub fn named(name: Option<&str>) -> Self {
        match name {
            Some("stuck") => Self::Stuck,
            Some("gone") => Self::Gone,
            _ => Self::Working,
        }
    }
}

/// One session, as a new connection to its server sees it.
pub trait Watched {
    /// The connection's `timeout`.
    fn patience(&self) -> Duration;
    async fn ask(&self) -> Verdict;
    /// For one that is stuck, which would keep its locks.
    async fn end(&self) {}

    /// Fails at most [`Self::patience`] after the last sign of life, and then the connection is of no more use.
    async fn watch<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let (quarter, stirred, mut work) = (self.patience() / 4, Notify::new(), pin!(work));
        // This set polls its member only when that has been woken, as by bytes from the server.
        let mut work = FuturesUnordered::from_iter([poll_fn(|waker| {
            stirred.notify_one();
            work.as_mut().poll(waker)
        })]);
        let look = async || {
            tokio::time::sleep(quarter).await;
            timeout(quarter, self.ask()).await.unwrap_or(Verdict::Gone)
        };
        // One look alone may fall between two messages.
        let look_twice = async || if look().await == Verdict::Working { Verdict::Working } else { look().await };
        let verdict = loop {
            tokio::select! {
                biased;
                Some(outcome) = work.next() => return outcome,
                () = stirred.notified() => {}
                verdict = look_twice() => if verdict != Verdict::Working { break verdict },
            }
        };
        if verdict == Verdict::Stuck {
            let _ = timeout(quarter, self.end()).await;
        }
        Err(Error::Lost("the server has stopped answering".to_owned()))
    }
}

/// Gives up on a login after a quarter of `patience` for each of `hosts`.
pub async fn connecting<T>(patience: Duration, hosts: u32, login: impl Future<Output = Result<T>>) -> Result<T> {
    let limit = patience / 4 * hosts;
    timeout(limit, login).await.map_err(|_| Error::Lost(format!("the server did not answer in {limit:?}")))?
}
