//! `lenswork match`: finds duplicates and links without a DSA, and learns to.

mod apply;
mod input;
mod learn;

use clap::Subcommand;
use indicatif::HumanCount;
use lenswork_matching::Control;

use crate::progress::ProgressLine;

#[derive(Subcommand)]
pub enum MatchCommand {
    /// Learn from labelled pairs which rows match, and write a model
    Learn(learn::Learn),
    /// Score the likely pairs within one table or between two, or the pairs of a file
    Apply(apply::Apply),
}

impl MatchCommand {
    pub fn execute(self) -> anyhow::Result<()> {
        match self {
            Self::Learn(command) => command.execute(),
            Self::Apply(command) => command.execute(),
        }
    }
}

/// Runs `work` on all cores, with its progress on the terminal until it clears the line.
fn watched<T>(work: impl FnOnce(Control<'_>, &ProgressLine) -> T) -> T {
    let line = ProgressLine::new();
    let watch = |task, done: usize, all: usize| {
        line.show(format!("{task} {} of {}", HumanCount(done as u64), HumanCount(all as u64)));
        true
    };
    work(Control { threads: lenswork_engine::bulk_threads(), has_room: &|_| true, watch: &watch }, &line)
}
