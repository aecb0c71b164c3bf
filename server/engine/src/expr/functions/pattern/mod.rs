//! A compiled regular expression, applied to whole columns.

mod lockstep;
mod runs;

use std::{fmt, hash::Hash, sync::OnceLock};

use arrow::{
    array::{Array, BooleanArray, StringArray, StringViewArray, StringViewBuilder},
    buffer::OffsetBuffer,
    error::ArrowError,
};
use lenswork_tables::names;
use lockstep::{Finding, LANES, Lockstep};
use parking_lot::Mutex;
use regex_automata::{
    Anchored, Input,
    meta::{Cache, Regex},
    util::{captures::Captures, iter::Searcher},
};
use runs::Runs;

/// A smaller batch would not repay making the table.
const LOCKSTEP_ROWS: usize = 512;

pub struct Pattern {
    /// With its flags.
    pub source: String,
    regex: Regex,
    /// Taken for a batch at a time. The regex's own pool would take a lock for each row.
    caches: Mutex<Vec<Cache>>,
    runs: Option<Runs>,
    lockstep: OnceLock<Option<Lockstep>>,
}

impl Pattern {
    pub fn new(pattern: &str, flags: &str) -> Result<Self, String> {
        let flags = flags.replace('g', "");
        let source = if flags.is_empty() { pattern.to_owned() } else { format!("(?{flags}){pattern}") };
        let wrong = |cause: &dyn fmt::Display| format!("{} is not a valid pattern: {cause}", names::quote(&source));
        let hir = regex_syntax::parse(&source).map_err(|error| match &error {
            regex_syntax::Error::Parse(error) => wrong(error.kind()),
            regex_syntax::Error::Translate(error) => wrong(error.kind()),
            other => wrong(other),
        })?;
        let regex = Regex::builder().build_from_hir(&hir).map_err(|error| wrong(&error))?;
        // A pattern with `^` is settled by a text's first bytes, and gains nothing from reading them all.
        let is_anchored = hir.properties().look_set_prefix().contains(regex_syntax::hir::Look::Start);
        let lockstep = if is_anchored { OnceLock::from(None) } else { OnceLock::new() };
        Ok(Self { source, regex, caches: Mutex::default(), runs: Runs::new(&hir), lockstep })
    }

    /// The number of groups in brackets.
    pub fn groups(&self) -> usize {
        self.regex.captures_len() - 1
    }

    fn with_cache<T>(&self, work: impl FnOnce(&mut Cache) -> T) -> T {
        let spare = self.caches.lock().pop();
        let mut cache = spare.unwrap_or_else(|| self.regex.create_cache());
        let result = work(&mut cache);
        self.caches.lock().push(cache);
        result
    }

    fn lockstep(&self, texts: &StringViewArray) -> Option<&Lockstep> {
        (texts.len() >= LOCKSTEP_ROWS).then(|| self.lockstep.get_or_init(|| Lockstep::new(&self.source)).as_ref())?
    }

    /// What a first pass can tell of each text.
    fn findings(&self, texts: &StringViewArray) -> Vec<Finding> {
        let mut findings = vec![Finding::Unknown; texts.len()];
        if let Some(lockstep) = self.lockstep(texts) {
            for (group, found) in findings.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                *found = lockstep.search(std::array::from_fn(|lane| texts.value(group * LANES + lane)));
            }
        }
        findings
    }

    pub fn test(&self, texts: &StringViewArray) -> BooleanArray {
        self.with_cache(|cache| {
            let matches = texts.iter().zip(self.findings(texts)).map(|(text, finding)| {
                text.map(|text| match finding {
                    Finding::Unknown => self.regex.search_half_with(cache, &Input::new(text).earliest(true)).is_some(),
                    finding => matches!(finding, Finding::EndsAt(_)),
                })
            });
            matches.collect()
        })
    }

    /// The first match's `group`, or NULL.
    pub fn extract(&self, texts: &StringViewArray, group: usize) -> StringViewArray {
        let mut captures = self.regex.create_captures();
        let mut reverse = self.lockstep(texts).map(|lockstep| (lockstep, lockstep.new_cache()));
        let mut extracted = StringViewBuilder::with_capacity(texts.len());
        self.with_cache(|cache| {
            let mut find = |text, finding| {
                let known = match (finding, &mut reverse) {
                    (Finding::Nothing, _) => return None,
                    (Finding::EndsAt(end), Some((lockstep, cache))) => {
                        lockstep.start_of(text, end, cache).map(|start| start..end)
                    }
                    _ => None,
                };
                let input = match known {
                    Some(range) if group == 0 => return Some(range),
                    Some(range) => Input::new(text).range(range).anchored(Anchored::Yes),
                    None if group == 0 => {
                        return self.regex.search_with(cache, &Input::new(text)).map(|found| found.range());
                    }
                    None => Input::new(text),
                };
                self.regex.search_captures_with(cache, &input, &mut captures);
                captures.get_group(group).map(|span| span.range())
            };
            for (text, finding) in texts.iter().zip(self.findings(texts)) {
                extracted.append_option(text.and_then(|text| Some(&text[find(text, finding)?])));
            }
        });
        extracted.finish()
    }

    pub fn replace(&self, texts: &StringViewArray, template: &str, all: bool) -> Result<StringArray, ArrowError> {
        let runs = match (&self.runs, template.as_bytes()) {
            (Some(runs), &[with]) if all => Some((runs, with)),
            _ => None,
        };
        let mut bytes = Vec::with_capacity(texts.total_buffer_bytes_used());
        let mut ends = Vec::with_capacity(texts.len() + 1);
        let mut captures = self.regex.create_captures();
        ends.push(0);
        self.with_cache(|cache| {
            for text in texts {
                match (text, runs) {
                    (Some(text), Some((runs, with))) if runs.suits(text) => runs.replace(text, with, &mut bytes),
                    (Some(text), _) => self.replace_in(text, template, all, (cache, &mut captures), &mut bytes),
                    (None, _) => {}
                }
                ends.push(i32::try_from(bytes.len()).map_err(|_| ArrowError::OffsetOverflowError(bytes.len()))?);
            }
            StringArray::try_new(OffsetBuffer::new(ends.into()), bytes.into(), texts.nulls().cloned())
        })
    }

    fn replace_in(
        &self,
        text: &str,
        template: &str,
        all: bool,
        (cache, captures): (&mut Cache, &mut Captures),
        out: &mut Vec<u8>,
    ) {
        let uses_groups = template.contains('$');
        let (mut searcher, mut copied) = (Searcher::new(Input::new(text)), 0);
        while let Some(found) = searcher.advance(|input| {
            if !uses_groups {
                return Ok(self.regex.search_with(cache, input));
            }
            self.regex.search_captures_with(cache, input, captures);
            Ok(captures.get_match())
        }) {
            out.extend_from_slice(&text.as_bytes()[copied..found.start()]);
            if uses_groups {
                captures.interpolate_bytes_into(text.as_bytes(), template.as_bytes(), out);
            } else {
                out.extend_from_slice(template.as_bytes());
            }
            copied = found.end();
            if !all {
                break;
            }
        }
        out.extend_from_slice(&text.as_bytes()[copied..]);
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(formatter)
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.source.hash(state);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_agrees_with_the_regex_crate(
            parts in prop::collection::vec(prop::sample::select(&[
                "a", "b+", " +", " ", r"\s+", r"\s{2,}", "[^a1]+", r"\b", r"\B", "(a|ab)", r"(\d+)?", ".*?", "$", "|", "é", "(?i:B)",
            ][..]), 1..4),
            texts in prop::collection::vec(prop::option::weighted(0.9, "[ab1 \t]{0,20}|[abB1 é\u{a0}\n]{0,9}|[a ]{250,260}"), 23),
        ) {
            let source = parts.concat();
            let (pattern, regex) = (Pattern::new(&source, "").unwrap(), regex::Regex::new(&source).unwrap());
            let column: StringViewArray = texts.iter().cycle().take(LOCKSTEP_ROWS + 1).map(Option::as_deref).collect();
            let (tested, squeezed, marked) = (pattern.test(&column), pattern.replace(&column, "_", true)?, pattern.replace(&column, "<${0}>", false)?);
            let extracted: Vec<_> = (0..=pattern.groups()).map(|group| pattern.extract(&column, group)).collect();
            for (row, text) in texts.iter().enumerate() {
                let Some(text) = text else {
                    prop_assert!(tested.is_null(row) && squeezed.is_null(row) && extracted[0].is_null(row));
                    continue;
                };
                prop_assert_eq!(tested.value(row), regex.is_match(text));
                prop_assert_eq!(squeezed.value(row), regex.replace_all(text, "_"));
                prop_assert_eq!(marked.value(row), regex.replace(text, "<${0}>"));
                for (group, column) in extracted.iter().enumerate() {
                    let expected = regex.captures(text).and_then(|captures| Some(captures.get(group)?.as_str()));
                    prop_assert_eq!(column.iter().nth(row).flatten(), expected);
                }
            }
        }
    }
}
