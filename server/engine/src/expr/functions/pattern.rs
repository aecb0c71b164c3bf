//! A compiled regular expression, applied to whole columns.

use std::{fmt, hash::Hash};

use arrow::array::{BooleanArray, StringViewArray, StringViewBuilder};
use lenswork_tables::names;
use parking_lot::Mutex;
use regex_automata::{
    Input,
    meta::{Cache, Regex},
    util::iter::Searcher,
};

pub struct Pattern {
    source: String,
    regex: Regex,
    /// Taken for a batch at a time. The regex's own pool would take a lock for each row.
    caches: Mutex<Vec<Cache>>,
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
        Ok(Self { source, regex, caches: Mutex::default() })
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

    pub fn test(&self, texts: &StringViewArray) -> BooleanArray {
        self.with_cache(|cache| {
            BooleanArray::from_unary(texts, |text| {
                self.regex.search_half_with(cache, &Input::new(text).earliest(true)).is_some()
            })
        })
    }

    /// The first match's `group`, or NULL.
    pub fn extract(&self, texts: &StringViewArray, group: usize) -> StringViewArray {
        let mut captures = self.regex.create_captures();
        self.with_cache(|cache| {
            let mut find = |text| {
                if group == 0 {
                    return self.regex.search_with(cache, &Input::new(text)).map(|found| found.range());
                }
                self.regex.search_captures_with(cache, &Input::new(text), &mut captures);
                captures.get_group(group).map(|span| span.range())
            };
            texts.iter().map(|text| text.and_then(|text| Some(&text[find(text)?]))).collect()
        })
    }

    pub fn replace(&self, texts: &StringViewArray, template: &str, all: bool) -> StringViewArray {
        let mut replaced = StringViewBuilder::with_capacity(texts.iter().len());
        let (mut result, mut captures) = (String::new(), self.regex.create_captures());
        let uses_groups = template.contains('$');
        self.with_cache(|cache| {
            for text in texts {
                let Some(text) = text else {
                    replaced.append_null();
                    continue;
                };
                result.clear();
                let (mut searcher, mut copied) = (Searcher::new(Input::new(text)), 0);
                while let Some(found) = searcher.advance(|input| {
                    if !uses_groups {
                        return Ok(self.regex.search_with(cache, input));
                    }
                    self.regex.search_captures_with(cache, input, &mut captures);
                    Ok(captures.get_match())
                }) {
                    result.push_str(&text[copied..found.start()]);
                    if uses_groups {
                        captures.interpolate_string_into(text, template, &mut result)
                    } else {
                        result.push_str(template)
                    }
                    copied = found.end();
                    if !all {
                        break;
                    }
                }
                result.push_str(&text[copied..]);
                replaced.append_value(&result);
            }
        });
        replaced.finish()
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
