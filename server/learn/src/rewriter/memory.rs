//! What the words of the examples have become, and from that, what any word might become.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::{
    sparse::{Key, key},
    text::{self, Feature, bucket, feature, join},
};

/// In a pattern, stands for the next run of the word's digits.
const DIGITS: char = '\u{1}';
const MOST_PHRASES: usize = 8;
/// A word that has been seen this often becomes nothing new.
const FAMILIAR: u32 = 12;
const LONGEST_MISSPELT: usize = 24;

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// By a word, by its pattern and by its shape: its phrases, the most frequent first.
    #[serde(with = "crate::sparse::sorted")]
    phrases: HashMap<Key, Vec<(String, u32)>>,
    /// Of the rewritten texts: words, and pairs of words.
    #[serde(with = "crate::sparse::sorted")]
    usage: HashMap<Key, u32>,
    /// Words under what is left of them without one letter, and under their beginnings.
    #[serde(with = "crate::sparse::sorted")]
    neighbours: HashMap<Key, Vec<String>>,
}

/// A phrase that a word might become, with the reasons for it.
pub struct Choice {
    pub phrase: String,
    pub reasons: Vec<Feature>,
}

/// The word with its digits as marks, and those digits.
fn pattern(word: &str) -> (String, Vec<&str>) {
    let runs: Vec<&str> = word.split(|it: char| !it.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    (marked(word, &runs).unwrap_or_default(), runs)
}

/// `text` with a mark for each of `runs` in turn. Nothing, if it has other digits, which would not follow from the word.
fn marked(text: &str, runs: &[&str]) -> Option<String> {
    let (mut out, mut rest, mut runs) = (String::new(), text, runs.iter());
    while let Some(start) = rest.find(|it: char| it.is_ascii_digit()) {
        out.extend([&rest[..start], DIGITS.encode_utf8(&mut [0; 4])]);
        rest = rest[start..]
            .strip_prefix(runs.next()?)
            .filter(|rest| !rest.starts_with(|it: char| it.is_ascii_digit()))?;
    }
    Some(out + rest)
}

/// The keys under which a word is remembered, each with its phrase as that is remembered there.
fn entries(word: &str, phrase: &str) -> [Option<(Key, String)>; 3] {
    let (general, runs) = pattern(word);
    let is_foreign =
        !phrase.is_empty() && strsim::normalized_levenshtein(&word.to_lowercase(), &phrase.to_lowercase()) < 0.5;
    [
        Some((key(text::word(word)), phrase.to_owned())),
        marked(phrase, &runs)
            .filter(|_| !runs.is_empty())
            .map(|phrase| (key(feature(1, [text::word(&general)])), phrase)),
        marked(phrase, &[]).filter(|_| is_foreign).map(|phrase| (key(feature(2, [text::shape(word)])), phrase)),
    ]
}

/// Each with its decimal mark.
fn numbers(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|it: char| !it.is_ascii_digit() && !matches!(it, '.' | ','));
    runs.map(|run| run.trim_matches(['.', ','])).filter(|run| !run.is_empty())
}

fn without_one_letter(word: &str) -> impl Iterator<Item = Key> {
    let shorter = word.char_indices().map(|(at, letter)| [&word[..at], &word[at + letter.len_utf8()..]].concat());
    shorter.chain([word.to_owned()]).map(|it| key(text::word(&it)))
}

fn may_be_misspelt(word: &str) -> bool {
    (3..=LONGEST_MISSPELT).contains(&word.len()) && word.chars().all(char::is_alphabetic)
}

impl Memory {
    pub fn new<'a>(texts: impl Iterator<Item = (&'a [&'a str], &'a [String])>) -> Self {
        let (mut memory, mut words) = (Self::default(), std::collections::BTreeMap::<String, u32>::new());
        let mut sources = HashMap::<(Key, String), (u32, foldhash::HashSet<Feature>)>::default();
        for (text, phrases) in texts {
            for (word, phrase) in text.iter().zip(phrases) {
                for (level, entry) in
                    entries(word, phrase).into_iter().enumerate().filter_map(|(level, entry)| Some((level, entry?)))
                {
                    let (count, distinct) = sources.entry(entry).or_default();
                    *count += 1;
                    distinct.extend((level == 2).then(|| text::word(word)));
                }
                *words.entry(word.to_lowercase()).or_default() += 1;
            }
            let mut before = 0;
            for word in phrases.iter().flat_map(|phrase| phrase.split(' ')).filter(|word| !word.is_empty()) {
                *words.entry(word.to_lowercase()).or_default() += 1;
                let word = text::hash(word);
                [word, join(before, word)].into_iter().for_each(|it| *memory.usage.entry(key(it)).or_default() += 1);
                before = word;
            }
        }
        // A shape stands for a phrase only if many words of that shape have become it.
        for ((key, phrase), (count, _)) in
            sources.into_iter().filter(|(_, (_, distinct))| !(1..8).contains(&distinct.len()))
        {
            memory.phrases.entry(key).or_default().push((phrase, count));
        }
        for phrases in memory.phrases.values_mut() {
            phrases.sort_by(|one, other| other.1.cmp(&one.1).then_with(|| one.0.cmp(&other.0)));
            phrases.truncate(MOST_PHRASES);
        }
        let mut words: Vec<_> = words.into_iter().filter(|(word, count)| *count > 2 && may_be_misspelt(word)).collect();
        words.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        for (word, _) in words {
            let beginnings = word.char_indices().skip(3).map(|(end, _)| key(feature(3, [text::word(&word[..end])])));
            for key in without_one_letter(&word).chain(beginnings) {
                let known = memory.neighbours.entry(key).or_default();
                known.extend((known.len() < 3 && !known.contains(&word)).then(|| word.clone()));
            }
        }
        memory
    }

    /// How often the rewritten texts have a word, or a pair of words.
    pub fn usage(&self, feature: Feature) -> u32 {
        self.usage.get(&key(feature)).copied().unwrap_or(0)
    }

    pub fn commonest(&self, word: &str) -> Option<&str> {
        self.phrases.get(&key(text::word(word))).map(|phrases| phrases[0].0.as_str())
    }

    /// `own` is what the word has become in the example that is being learned from, which must not count.
    pub fn choices(&self, word: &str, own: Option<&str>) -> Vec<Choice> {
        let mut choices: Vec<Choice> = Vec::new();
        let mut offer = |phrase: String, reason: Feature| match choices.iter_mut().find(|it| it.phrase == phrase) {
            Some(known) => known.reasons.push(reason),
            None => choices.push(Choice { phrase, reasons: vec![reason] }),
        };
        let own = own.map(|own| entries(word, own)).unwrap_or_default();
        let seen = self.recall(key(text::word(word)), &own[0], 0, |phrase, reason| offer(phrase.to_owned(), reason));
        let cases = [word.to_owned(), word.to_lowercase(), word.to_uppercase(), text::capitalized(word)];
        (10..)
            .zip(cases)
            .take(if seen < FAMILIAR { 4 } else { 2 })
            .for_each(|(kind, phrase)| offer(phrase, feature(kind, [bucket(seen as usize)])));
        if seen >= FAMILIAR {
            return choices;
        }
        offer(String::new(), feature(14, []));
        let (general, runs) = pattern(word);
        self.recall(key(feature(1, [text::word(&general)])), &own[1], 1, |phrase, reason| {
            offer(
                phrase.split(DIGITS).zip([""].iter().chain(&runs)).flat_map(|(part, run)| [*run, part]).collect(),
                reason,
            )
        });
        self.recall(key(feature(2, [text::shape(word)])), &own[2], 2, |phrase, reason| {
            offer(phrase.to_owned(), join(reason, seen.min(2).into()))
        });
        if seen < 3 {
            // A guess must neither bring a number that the word lacks, nor cut one in two.
            let mut guess = |phrase: String, reason| {
                if numbers(&phrase).all(|number| numbers(word).any(|own| own == number)) {
                    offer(phrase, reason);
                }
            };
            self.offer_parts(word, &mut guess);
            self.offer_neighbours(&word.to_lowercase(), seen, &mut guess);
        }
        choices
    }

    /// Offers the phrases under `key`, and returns how often that was seen.
    fn recall(&self, key: Key, own: &Option<(Key, String)>, level: u64, mut offer: impl FnMut(&str, Feature)) -> u32 {
        let all = self.phrases.get(&key).into_iter().flatten().take(if level == 0 { MOST_PHRASES } else { 3 });
        let others =
            all.map(|(phrase, count)| (phrase, count - u32::from(own.as_ref().is_some_and(|own| own.1 == *phrase))));
        let total: u32 = others.clone().map(|(_, count)| count).sum();
        for (phrase, count) in others.filter(|(_, count)| *count > 0) {
            offer(phrase, feature(20 + level, [bucket(count.min(16) as usize), (count * 6 / total).into()]));
        }
        total
    }

    /// A word of several parts, as `pos7,tyre` is: with each part as it would be by itself.
    fn offer_parts(&self, word: &str, offer: &mut impl FnMut(String, Feature)) {
        let alone = |part: &str| {
            let by_shape = || {
                self.phrases
                    .get(&key(feature(1, [text::word(&pattern(part).0)])))
                    .map(|it| it[0].0.replace(DIGITS, part))
            };
            self.commonest(part).map(str::to_owned).or_else(by_shape).unwrap_or_else(|| part.to_lowercase())
        };
        let tokens: Vec<(&str, bool)> = text::tokens(word).map(|token| (&word[token.bytes], token.is_sign)).collect();
        let mut offer_joined = |parts: Vec<String>, gap: &str, reason| {
            offer(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(gap), reason)
        };
        let sign = tokens.iter().find(|(_, is_sign)| *is_sign).map_or(0, |(sign, _)| text::word(sign));
        if tokens.len() > 1 {
            let between_signs = word.split(|it: char| !it.is_alphanumeric()).filter(|part| !part.is_empty());
            offer_joined(between_signs.map(alone).collect(), " ", feature(30, [sign]));
            offer_joined(tokens.iter().map(|(part, _)| alone(part)).collect(), " ", feature(31, [sign]));
            for (kind, gap) in [(32, ""), (33, " ")] {
                let parts =
                    tokens.iter().map(|(part, is_sign)| if *is_sign { (*part).to_owned() } else { alone(part) });
                offer_joined(parts.collect(), gap, feature(kind, [sign]));
            }
            offer_joined(vec![alone(word.trim_matches(|it: char| !it.is_alphanumeric()))], "", feature(34, [sign]));
        }
        for (at, _) in word.char_indices().skip(2).filter(|(at, _)| may_be_misspelt(word) && at + 2 <= word.len()) {
            if let Some((first, second)) = self.commonest(&word[..at]).zip(self.commonest(&word[at..])) {
                offer_joined(
                    vec![first.to_owned(), second.to_owned()],
                    " ",
                    feature(35, [at.min(word.len() - at).min(4) as u64]),
                );
            }
        }
    }

    /// A word that is a letter away from a known one, or its beginning.
    fn offer_neighbours(&self, word: &str, seen: u32, offer: &mut impl FnMut(String, Feature)) {
        if !may_be_misspelt(word) {
            return;
        }
        let keys = without_one_letter(word).chain([key(feature(3, [text::word(word)]))]);
        let mut near: Vec<&String> =
            keys.flat_map(|key| self.neighbours.get(&key)).flatten().filter(|near| *near != word).collect();
        near.sort();
        near.dedup();
        for near in near {
            let kind = if near.starts_with(word) {
                3 + u64::from(near.len() == word.len() + 1)
            } else if word.starts_with(near.as_str()) {
                5
            } else {
                strsim::damerau_levenshtein(word, near).min(2) as u64
            };
            let reason = feature(
                40,
                [
                    kind,
                    word.len().min(7) as u64 / 2,
                    seen.min(1).into(),
                    near.starts_with(text::prefix(word, 1)).into(),
                ],
            );
            offer(self.commonest(near).unwrap_or(near).to_owned(), reason);
        }
    }
}
