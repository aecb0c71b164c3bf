//! Record matching: duplicates within one table, and links between two.
//!
//! `corpus` cuts the rows into words, codes and quantities, and makes one record of rows that read the same. `index`
//! finds each record's few `candidates`, so the work grows with the rows and not with their pairs. A pair's `evidence`
//! is weighed by fixed `rules`, which a [`Model`] corrects if there is one, and then against its `rivals`. Without a
//! model, `doubt` limits the score, and a `conflict` overrules all of that. The same input gives the same result on any
//! number of threads. This crate does no I/O and knows nothing of Arrow.

mod boost;
mod candidates;
mod clusters;
mod conflict;
mod corpus;
mod doubt;
mod evidence;
mod features;
mod fields;
mod index;
mod learn;
mod lexicon;
mod matcher;
mod memory;
mod model;
mod reason;
mod record;
mod rivals;
mod rules;
mod spelling;
mod table;
mod text;
mod variants;
mod verdict;
mod work;

pub use clusters::{Clusters, Survivor};
pub use corpus::MOST_FIELDS;
pub use learn::{Labelled, Learned, Scores, learn};
pub use matcher::{Link, Matcher};
pub use model::Model;
pub use table::{Table, Tables};
pub use verdict::{Bands, Verdict, Verdicts};
pub use work::Control;

/// From this score on, a pair is more likely a match than not.
pub const MATCH_SCORE: f64 = 0.5;
/// From this score on, a pair is by default worth a person's look.
pub const DOUBTFUL_SCORE: f64 = 0.3;
/// From this score on, it by default needs none.
pub const SURE_SCORE: f64 = 0.7;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("matching was stopped")]
    Stopped,
    #[error("the rows do not fit in the memory that matching may take")]
    TooLarge,
    /// Says what is wrong with the input, and how to mend it.
    #[error("{0}")]
    Invalid(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

fn probability(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
