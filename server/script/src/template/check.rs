//! What can be known of a template before any job runs.
//!
//! Each level is parsed with the tags of earlier levels blanked out. Blanks keep the length, so a place in what is
//! parsed is the same place in the source.

use std::{collections::BTreeSet, ops::Range};

use chrono_tz::Tz;

use super::{Template, references::enclosed};
use crate::{
    Error,
    dates::short,
    syntax::{HOLE, Level, Mention, Program},
    text::{is_word_char, leading_word},
};

/// What a template needs. Each name comes with its byte in the source.
#[derive(Default)]
pub struct Uses {
    pub mistakes: Vec<Error>,
    /// Tags that are not made in this text.
    pub plain_tags: Vec<usize>,
    /// Whether it has a tag or an expression.
    pub is_scripted: bool,
    /// Every word that may name a variable or a built-in object.
    pub words: BTreeSet<String>,
    /// Each `${name}`.
    pub references: Vec<(String, usize)>,
    pub steps: Vec<(String, usize)>,
    /// Those of the steps whose output it reads.
    pub outputs: Vec<String>,
    pub calendars: Vec<(String, usize)>,
    pub called_functions: Vec<(String, usize)>,
    pub defined_functions: Vec<String>,
    /// The source without its tags, and with `0` for each value that will be filled in; nothing if a tag is broken.
    pub outline: Option<String>,
}

impl Template {
    pub fn check(&self) -> Uses {
        let (mut uses, mut text) = (Uses::default(), self.source.clone());
        if let Some(at) = text.find(HOLE) {
            uses.mistakes.push(Error::new("this text holds a NUL").at(at));
            return uses;
        }
        let braces = self.source.match_indices('$').filter_map(|(at, _)| {
            let is_name = |inside: &str| inside.chars().all(|c| is_word_char(c) || "-+*/.:".contains(c));
            let is_value =
                |inside: &&str| is_name(inside.trim()) || short::of_business_day(inside.trim(), 0, Tz::UTC).is_some();
            let is_time = |inside: &&str| short::of_plan_time(inside, 0, Tz::UTC).is_some();
            let rest = &self.source[at + 1..];
            let inside =
                enclosed(rest, '{', '}').filter(is_value).or_else(|| enclosed(rest, '[', ']').filter(is_time))?;
            Some(at..at + inside.len() + 3)
        });
        for reference in braces {
            let name = self.source[reference.start + 2..reference.end - 1].trim();
            if self.source[reference.clone()].ends_with('}') && short::of_business_day(name, 0, Tz::UTC).is_none() {
                uses.references.push((name.to_owned(), reference.start));
            }
            blank(&mut text, reference, true);
        }

        let mut is_whole = true;
        let mut earlier_tags: Vec<Range<usize>> = Vec::new();
        for level in [Level::Job, Level::Step, Level::Expression, Level::Task, Level::Command] {
            if level == Level::Task {
                blank_hashes(&mut text);
            }
            let Some(first) = text.find(level.signs().0) else { continue };
            if !self.makes(level) {
                uses.plain_tags.extend(text[first..].contains(level.signs().1).then_some(first));
                continue;
            }
            match Program::parse(level, &text) {
                Ok(program) => {
                    for tag in &program.tags {
                        let prints = level == Level::Expression
                            || text[tag.start + 2..].starts_with('=')
                            || text[tag.clone()].contains("out.print") && is_in_quotes(&text, tag.start);
                        blank(&mut text, tag.clone(), prints);
                    }
                    uses.is_scripted |= !program.tags.is_empty();
                    uses.take(&program);
                    earlier_tags.extend(program.tags);
                }
                Err(error) => {
                    (uses.is_scripted, is_whole) = (true, false);
                    let may_be_mended = match error.is_unsupported() {
                        true => is_part_of_name(&earlier_tags, &error, &text),
                        false => self.depends_on(&earlier_tags, &error, level, &text),
                    };
                    uses.mistakes.extend((!may_be_mended).then_some(error));
                    break;
                }
            }
        }
        uses.outline = is_whole.then(|| text.replace(HOLE, "0"));
        uses.words = self.words(uses.is_scripted);
        uses
    }

    /// Whether what an earlier tag prints could mend the error: one stands inside the same tag, or may leave out a brace.
    fn depends_on(&self, earlier_tags: &[Range<usize>], error: &Error, level: Level, text: &str) -> bool {
        let ((open, close), at) = (level.signs(), error.offset().unwrap_or(0));
        let start = text[..text.ceil_char_boundary(at + 2)].rfind(open).unwrap_or(0);
        let end = text[at..].find(close).map_or(text.len(), |end| at + end);
        let is_about_braces = text[at..].starts_with(['{', '}']) || text[at..].starts_with("else");
        let may_print_tags = |tag: &Range<usize>| self.source[tag.clone()].contains(open);
        let is_statement = |tag: &Range<usize>| !text[tag.start..].starts_with(HOLE) || may_print_tags(tag);
        let prints_code = |tag: &&Range<usize>| !self.source[tag.start..].starts_with("#{");
        earlier_tags
            .iter()
            .filter(prints_code)
            .any(|tag| (start..end).contains(&tag.start) || is_about_braces && is_statement(tag))
    }

    fn words(&self, is_scripted: bool) -> BTreeSet<String> {
        let signs = self.source.match_indices(|c| !is_word_char(c));
        let references = signs.filter(|(_, sign)| is_scripted || matches!(*sign, "#" | ":" | "{" | "."));
        let words = references.map(|(at, sign)| {
            let rest = &self.source[at + sign.len()..];
            let is_qualified = || self.source[..at].trim_end_matches(is_word_char).ends_with(['#', ':']);
            match sign {
                "." if !is_scripted && !is_qualified() => "",
                "{" => leading_word(rest.trim_start()),
                _ => leading_word(rest),
            }
        });
        words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
    }
}

impl Uses {
    fn take(&mut self, program: &Program) {
        self.defined_functions.extend(program.functions.iter().map(|function| function.name.to_string()));
        for (mention, at) in program.mentions.iter().cloned() {
            match mention {
                Mention::Step(name) => self.steps.push((name, at)),
                Mention::StepOutput(name) => {
                    self.outputs.push(name.clone());
                    self.steps.push((name, at));
                }
                Mention::Calendar(name) => self.calendars.push((name, at)),
                Mention::Function(name) => self.called_functions.push((name, at)),
            }
        }
    }
}

/// Whether the name at the error goes on in an earlier tag, as in `get<%=what%>()`.
fn is_part_of_name(earlier_tags: &[Range<usize>], error: &Error, text: &str) -> bool {
    let end = error.offset().map(|at| at + leading_word(&text[at..]).len());
    earlier_tags.iter().any(|tag| Some(tag.start) == end)
}

/// Whether an odd number of double quotes stands before `at` in its line.
fn is_in_quotes(text: &str, at: usize) -> bool {
    text[..at].bytes().rev().take_while(|byte| *byte != b'\n').filter(|byte| *byte == b'"').count() % 2 == 1
}

/// Spaces, and before them a hole if a value will stand there.
fn blank(text: &mut String, range: Range<usize>, is_value: bool) {
    let first = if is_value { HOLE } else { ' ' };
    text.replace_range(
        range.clone(),
        &[first].into_iter().chain(std::iter::repeat_n(' ', range.len() - 1)).collect::<String>(),
    );
}

fn blank_hashes(text: &mut String) {
    let references = text.match_indices('#').filter_map(|(at, _)| {
        let first = Some(leading_word(&text[at + 1..])).filter(|word| !word.is_empty())?;
        let end = at + 1 + first.len();
        let second = text[end..]
            .strip_prefix('.')
            .map(leading_word)
            .filter(|name| !text[end + 1 + name.len()..].starts_with('('));
        Some(at..end + second.map_or(0, |name| name.len() + 1))
    });
    references.collect::<Vec<_>>().into_iter().for_each(|reference| blank(text, reference, true));
}
