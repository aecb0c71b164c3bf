//! Jobs that must not run at once take turns, in the order in which they came.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::Arc,
};

use lenswork_engine::dsa::VariableKey;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::JobId;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Line {
    /// A variable's name. A parent has the turn for all of its children, which then have a line among themselves.
    Variable(String, Option<JobId>),
    /// A job that is retried waits until its earlier run has let go.
    Job(JobId),
    /// The jobs of one DSA's schedule, or of its topic.
    Series(String),
    /// The deliveries of one file name to one FTP place.
    Upload(String, String),
    /// The jobs that may be what keeps ending the server.
    Suspects,
}

#[derive(Clone)]
pub struct Claim {
    line: Line,
    /// One of a variable's values. Claims on different ones do not wait for each other.
    part: Option<BTreeMap<String, String>>,
}

impl Claim {
    pub fn on(line: Line) -> Self {
        Self { line, part: None }
    }

    pub fn on_value(VariableKey { name, per }: VariableKey, parent: Option<JobId>) -> Self {
        Self { line: Line::Variable(name, parent), part: Some(per) }
    }

    fn meets(&self, other: &Self) -> bool {
        self.part.is_none() || other.part.is_none() || self.part == other.part
    }
}

type Place = (Claim, Arc<Notify>);

#[derive(Clone, Default)]
pub struct Turns(Arc<Mutex<HashMap<Line, VecDeque<Place>>>>);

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
        claims
            .iter()
            .for_each(|it| lines.entry(it.line.clone()).or_default().push_back((it.clone(), moved_up.clone())));
        Ticket { turns: self.clone(), claims, moved_up }
    }
}

impl Ticket {
    fn owns(&self, (_, owner): &Place) -> bool {
        Arc::ptr_eq(owner, &self.moved_up)
    }

    pub fn is_first(&self) -> bool {
        let lines = self.turns.0.lock();
        let first = |claim: &Claim| lines[&claim.line].iter().find(|(other, _)| claim.meets(other));
        self.claims.iter().all(|claim| first(claim).is_some_and(|place| self.owns(place)))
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
            let Some(line) = lines.get_mut(&claim.line) else { continue };
            line.iter().position(|place| self.owns(place)).and_then(|at| line.remove(at));
            for (other, owner) in line.iter().filter(|(other, _)| claim.meets(other)) {
                owner.notify_one();
                // All that waited for this claim now wait for that one.
                if other.part.is_none() || other.part == claim.part {
                    break;
                }
            }
            if line.is_empty() {
                lines.remove(&claim.line);
            }
        }
    }
}
