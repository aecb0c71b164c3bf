//! Learns from labelled texts: their category, their attributes as spans with standard forms, and how to rewrite them.
//!
//! All models are linear over sparse features, so they learn in seconds on one core and need no download. The same
//! examples and seed give the same model, byte for byte. This crate does no I/O.

mod calibration;
mod classifier;
mod familiarity;
pub mod file;
mod model;
mod normalizer;
mod rewriter;
mod sparse;
mod tagger;
mod text;
mod training;

pub use model::{Finding, Model, Opinion};
pub use text::Hint;
pub use training::{Report, Score, learn};

/// A text, with whatever is known to be right for it.
#[derive(Clone, Debug, Default)]
pub struct Example {
    pub text: String,
    pub hints: Vec<Hint>,
    pub category: Option<String>,
    pub values: Vec<Value>,
    pub rewritten: Option<String>,
}

/// Several values of one attribute are all right.
#[derive(Clone, Debug, Default)]
pub struct Value {
    pub attribute: String,
    /// As it stands in the text.
    pub written: String,
    /// The forms that are right for it, the best first.
    pub standard: Vec<String>,
}
