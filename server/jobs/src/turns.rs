//! Jobs that write the same variable run one at a time, in the order in which they came.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use lenswork_engine::dsa::VariableKey;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::JobId;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Claim {
    Variable(VariableKey),
    /// A job that is retried waits until its earlier run has let go.
    Job(JobId),
}

/// A line for each claim.
#[derive(Clone, Default)]
pub struct Turns(Arc<Mutex<HashMap<Claim, VecDeque<Arc<Notify>>>>>);

/// A place in some lines, which is given up when it is dropped.
pub struct Ticket {
    turns: Turns,
    claims: Vec<Claim>,
    moved_up: Arc<Notify>,
}

impl Turns {
    /// Joins all the lines at once, so that no two tickets stand before each other.
    pub fn line_up(&self, claims: Vec<Claim>) -> Ticket {
        let (moved_up, mut lines) = (Arc::new(Notify::new()), self.0.lock());
        claims.iter().for_each(|claim| lines.entry(claim.clone()).or_default().push_back(moved_up.clone()));
        Ticket { turns: self.clone(), claims, moved_up }
    }
}

impl Ticket {
    pub fn is_first(&self) -> bool {
        let lines = self.turns.0.lock();
        self.claims.iter().all(|claim| lines[claim].front().is_some_and(|first| Arc::ptr_eq(first, &self.moved_up)))
    }

    pub async fn wait(&self) {
        while !self.is_first() {
            self.moved_up.notified().await;
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut lines = self.turns.0.lock();
        for claim in &self.claims {
            let Some(line) = lines.get_mut(claim) else { continue };
            line.iter().position(|place| Arc::ptr_eq(place, &self.moved_up)).and_then(|at| line.remove(at));
            match line.front() {
                Some(first) => first.notify_one(),
                None => _ = lines.remove(claim),
            }
        }
    }
}
