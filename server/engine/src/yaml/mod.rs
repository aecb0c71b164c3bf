//! YAML files, read so that one pass reports every mistake with its line.
//!
//! serde stops at its first error. So the file becomes a tree first; an entry that fails is reported and cut out,
//! and the rest is read again.

mod deserialize;
mod tree;

use std::sync::Arc;

use serde::de::DeserializeOwned;
use tree::Node;

use crate::{Problem, SourceFile};

pub const MAX_FILE_BYTES: u64 = 16 << 20;
const MOST_PROBLEMS: usize = 200;

pub struct Document {
    file: Arc<SourceFile>,
    root: Node,
    /// The paths of the entries that were cut out.
    cuts: Vec<Vec<String>>,
    problems: Vec<Problem>,
}

impl Document {
    /// Reads what can be read of `file`. The value is whole only if the document has no problems.
    pub fn read<T: DeserializeOwned>(file: &Arc<SourceFile>) -> (Self, Option<T>) {
        let (root, mistakes) = tree::parse(&file.text);
        let problems = mistakes.into_iter().map(|(span, message)| Problem { file: file.clone(), span, message });
        let mut document = Self {
            file: file.clone(),
            root: root.clone().unwrap_or_default(),
            cuts: Vec::new(),
            problems: problems.collect(),
        };
        let value = root.and_then(|root| document.deserialize(root));
        (document, value)
    }

    fn deserialize<T: DeserializeOwned>(&mut self, mut rest: Node) -> Option<T> {
        while self.problems.len() < MOST_PROBLEMS {
            let error = match T::deserialize(&rest) {
                Ok(value) => return Some(value),
                Err(error) => error,
            };
            let path = rest.cut(&error.entries);
            // A key is not missing if it was cut, or misspelt.
            if !(error.is_missing_key && self.has_cut(&path)) {
                self.problems.push(Problem {
                    file: self.file.clone(),
                    span: error.span.unwrap_or(0..0),
                    message: error.message,
                });
            }
            if error.entries.is_empty() {
                return None;
            }
            self.cuts.push(path);
        }
        None
    }

    /// Whether something at or below `path` could not be read, so that further findings there would be noise.
    pub fn has_cut<S: AsRef<str>>(&self, path: &[S]) -> bool {
        self.cuts.iter().any(|cut| cut.iter().zip(path).all(|(a, b)| a == b.as_ref()))
    }

    /// Reports a mistake at `path`, or as near to it as the file goes.
    pub fn report<S: AsRef<str>>(&mut self, path: &[S], message: impl Into<String>) {
        self.problems.push(Problem { file: self.file.clone(), span: self.root.locate(path), message: message.into() });
    }

    /// Takes a problem that was placed elsewhere.
    pub fn add(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    /// The problems, in the order of the file.
    pub fn into_problems(mut self) -> Vec<Problem> {
        self.problems.sort_by_key(|problem| problem.span.start);
        self.problems
    }

    /// `value`, if there were no problems.
    pub fn finish<T>(self, value: Option<T>) -> Result<T, Vec<Problem>> {
        value.filter(|_| self.problems.is_empty()).ok_or_else(|| self.into_problems())
    }
}

/// A problem at the byte `offset` of the text that `path` leads to, or else at the whole of it.
pub fn problem_in(file: &Arc<SourceFile>, path: &[String], offset: Option<usize>, message: String) -> Problem {
    let root = tree::parse(&file.text).0.unwrap_or_default();
    let (node, span) = root.find(path);
    let inner = offset.and_then(|offset| node.text().get(..offset).map(|before| node.place_after(before, &file.text)));
    Problem {
        file: file.clone(),
        span: inner.map_or(span, |start| start..file.text.ceil_char_boundary(start + 1)),
        message,
    }
}
