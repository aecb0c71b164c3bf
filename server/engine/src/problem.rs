//! Mistakes in a project's files, each with its place.

use std::{fmt, ops::Range, sync::Arc};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFile {
    /// Relative to the project.
    pub path: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub file: Arc<SourceFile>,
    /// Bytes of the file.
    pub span: Range<usize>,
    pub message: String,
}

impl Problem {
    pub fn line(&self) -> usize {
        1 + self.file.text[..self.span.start].matches('\n').count()
    }

    /// In characters, from 1.
    pub fn column(&self) -> usize {
        1 + self.file.text[..self.span.start].chars().rev().take_while(|character| *character != '\n').count()
    }

    /// The message, and under it the line with the place marked.
    pub fn render(&self, is_warning: bool, colour: bool) -> String {
        let text = &self.file.text;
        let line_end = text[self.span.start..].find(['\r', '\n']).map_or(text.len(), |at| self.span.start + at);
        let place = AnnotationKind::Primary.span(self.span.start..self.span.end.min(line_end));
        let report = if is_warning { Level::WARNING } else { Level::ERROR }
            .primary_title(&self.message)
            .element(Snippet::source(text).path(&self.file.path).annotation(place));
        (if colour { Renderer::styled() } else { Renderer::plain() }).render(&[report])
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}: {}", self.file.path, self.line(), self.column(), self.message)
    }
}

/// A mistake that is not yet tied to a line: a step finds it, and the plan knows where the step stands.
#[derive(Debug)]
pub(crate) struct Mistake {
    /// The keys that lead to it from the step's kind.
    pub path: Vec<String>,
    pub message: String,
    /// No mistake after all, if the input may bring more columns than it declares.
    pub is_unknown_field: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Mistakes(pub Vec<Mistake>);

impl Mistakes {
    pub fn add(&mut self, path: &[&str], message: impl Into<String>) {
        self.push(path, message.into(), false);
    }

    pub fn unknown_field(&mut self, path: &[&str], name: &str, schema: &arrow::datatypes::Schema) {
        let hint = lenswork_tables::names::hint(name, schema.fields().iter().map(|field| field.name()));
        self.push(path, format!("there is no field `{name}`; {hint}"), true);
    }

    /// The position of the field `name`, or else nothing and a mistake.
    pub fn field(&mut self, path: &[&str], name: &str, schema: &arrow::datatypes::Schema) -> Option<usize> {
        let position = crate::rows::field_position(schema, name);
        if position.is_none() {
            self.unknown_field(path, name, schema);
        }
        position
    }

    /// The value, or else nothing and a mistake.
    pub fn check<T>(&mut self, path: &[&str], result: Result<T, String>) -> Option<T> {
        result.map_err(|message| self.add(path, message)).ok()
    }

    /// For mistakes that show only when a job runs.
    pub fn into_result(self) -> Result<(), String> {
        let messages: Vec<String> = self.0.into_iter().map(|mistake| mistake.message).collect();
        if messages.is_empty() { Ok(()) } else { Err(messages.join("; ")) }
    }

    fn push(&mut self, path: &[&str], message: String, is_unknown_field: bool) {
        self.0.push(Mistake { path: path.iter().map(|key| (*key).to_owned()).collect(), message, is_unknown_field });
    }
}
