//! Finds a lens's terms in text: whole words, in any case, the longest match first.
//!
//! The variants form a tree of words, so the time for a text does not depend on how many there are.

mod short;
pub mod words;

use foldhash::HashMap;
use smallvec::SmallVec;
use unicode_normalization::UnicodeNormalization;

/// A term's place among its lens's.
pub type Term = usize;

/// The languages, beside the lens's own, whose words count as variants. 0 is none.
pub type Languages = [usize; 2];

/// A stretch of scanned text.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Term { term: Term, written: &'a str },
    Other(&'a str),
}

/// The variants that have the same words so far.
#[derive(Debug, Default)]
struct Node {
    /// What ends here, and in which language. The lens's own comes first.
    meanings: SmallVec<[(usize, Term); 1]>,
    /// By the next word or sign, folded, with a space in front if it has one.
    next: Children,
}

#[derive(Debug, Default)]
struct Children {
    short: HashMap<short::Key, usize>,
    other: HashMap<Vec<u8>, usize>,
}

#[derive(Debug)]
pub struct Terms {
    /// The first is the root.
    nodes: Vec<Node>,
    /// The starts of the first words. Most words are in no term, and this tells so without a look-up.
    sieve: short::Sieve,
    /// A bit for each number that some variant starts with. Most numbers start none.
    numbers: Box<[u64; 256]>,
    /// Whether some variant starts with an ASCII sign, as `#10` does.
    starts_with_signs: bool,
}

/// No ASCII character needs the top bit.
#[inline]
fn spaced(key: short::Key, is_spaced: bool) -> short::Key {
    key | short::Key::from(is_spaced) << 127
}

impl Children {
    #[inline(always)]
    fn get(&self, is_spaced: bool, word: &str) -> Option<usize> {
        match short::key(word.as_bytes()) {
            Some(key) => self.short.get(&spaced(key, is_spaced)).copied(),
            None => self.get_folded(is_spaced, word),
        }
    }

    #[inline(never)]
    fn get_folded(&self, is_spaced: bool, word: &str) -> Option<usize> {
        let folded = Self::fold(is_spaced, word);
        // ß folds to ss.
        short::key(folded.trim_ascii_start())
            .map_or_else(|| self.other.get(&folded[..]), |key| self.short.get(&spaced(key, is_spaced)))
            .copied()
    }

    fn fold(is_spaced: bool, word: &str) -> SmallVec<[u8; 32]> {
        let mut folded = SmallVec::from_elem(b' ', is_spaced.into());
        word.chars().for_each(|character| words::fold(character, &mut folded));
        folded
    }

    fn is_empty(&self) -> bool {
        self.short.is_empty() && self.other.is_empty()
    }
}

/// The word or sign after `at`, and whether space comes first.
#[inline]
fn next_word(text: &str, at: usize) -> Option<(bool, std::ops::Range<usize>)> {
    let start = match text.as_bytes()[at..] {
        [b' ', b'!'..=b'~', ..] => at + 1,
        _ => text.len() - text[at..].trim_start().len(),
    };
    (start < text.len()).then(|| (start > at, start..words::token_end(text, start)))
}

#[inline]
fn number_bit(text: &[u8]) -> (usize, u64) {
    let digits = text.iter().take(8).take_while(|byte| byte.is_ascii_digit());
    let number = digits.fold(1, |number, digit| number * 10 + usize::from(digit - b'0'));
    (number / 64 % 256, 1 << (number % 64))
}

impl Terms {
    pub fn new() -> Self {
        Self {
            nodes: vec![Node::default()],
            sieve: short::Sieve::new(),
            numbers: Box::new([0; 256]),
            starts_with_signs: false,
        }
    }

    /// Lets `phrase` mean `term`, unless it means something in that language already. Returns what it means.
    pub fn add(&mut self, phrase: &str, language: usize, term: Term) -> Term {
        let phrase = phrase.trim();
        if !phrase.is_ascii() {
            // A Mac may write é as e and an accent.
            self.add_form(&phrase.nfd().collect::<String>(), language, term);
            return self.add_form(&phrase.nfc().collect::<String>(), language, term);
        }
        self.add_form(phrase, language, term)
    }

    fn add_form(&mut self, phrase: &str, language: usize, term: Term) -> Term {
        let (mut node, mut at) = (0, 0);
        while let Some((is_spaced, word)) = next_word(phrase, at) {
            let (folded, new) = (Children::fold(is_spaced, &phrase[word.clone()]), self.nodes.len());
            if node == 0 {
                self.sieve.add(&folded);
                let (word, bit) = number_bit(&folded);
                self.numbers[word] |= bit;
                self.starts_with_signs |= folded[0].is_ascii_punctuation();
            }
            let children = &mut self.nodes[node].next;
            node = *match short::key(folded.trim_ascii_start()) {
                Some(key) => children.short.entry(spaced(key, is_spaced)).or_insert(new),
                None => children.other.entry(folded.to_vec()).or_insert(new),
            };
            self.nodes.resize_with(new.max(node + 1), Node::default);
            at = word.end;
        }
        let meanings = &mut self.nodes[node].meanings;
        meanings.iter().find(|(known, _)| *known == language).map(|(_, term)| *term).unwrap_or_else(|| {
            meanings.insert(if language == 0 { 0 } else { meanings.len() }, (language, term));
            term
        })
    }

    /// Whether some variant may start with the digits that `text` does.
    #[inline]
    pub fn may_start_with_number(&self, text: &[u8]) -> bool {
        let (word, bit) = number_bit(text);
        self.numbers[word] & bit != 0
    }

    /// The term that all of `phrase` means.
    pub fn exactly(&self, phrase: &str) -> Option<Term> {
        let phrase = phrase.trim();
        let (term, end) = self.starting_with(phrase, 0..words::token_end(phrase, 0), [0, 0])?;
        (end == phrase.len()).then_some(term)
    }

    /// The term that starts with `word`, and where it ends.
    #[inline]
    pub fn starting_with(
        &self,
        text: &str,
        word: std::ops::Range<usize>,
        languages: Languages,
    ) -> Option<(Term, usize)> {
        let (node, end) = self.child(0, false, text, word)?;
        self.longest(node, text, end, languages)
    }

    #[inline]
    fn child(&self, node: usize, is_spaced: bool, text: &str, word: std::ops::Range<usize>) -> Option<(usize, usize)> {
        let (children, written) = (&self.nodes[node].next, &text[word.clone()]);
        children.get(is_spaced, written).map(|child| (child, word.end)).or_else(|| {
            // The comma of `0603,10K` and `SOT-23,5V` is no decimal mark.
            let comma = written
                .bytes()
                .position(|byte| byte == b',')
                .filter(|at| node > 0 || *at > 3 || written.as_bytes()[0].is_ascii_alphabetic())?;
            Some((children.get(is_spaced, &written[..comma])?, word.start + comma))
        })
    }

    #[inline]
    fn longest(&self, mut node: usize, text: &str, mut at: usize, languages: Languages) -> Option<(Term, usize)> {
        let mut found = None;
        loop {
            let Node { meanings, next } = &self.nodes[node];
            let meaning = meanings.iter().find(|(language, _)| *language == 0 || languages.contains(language));
            found = meaning.map(|(_, term)| (*term, at)).or(found);
            let word = (!next.is_empty()).then(|| next_word(text, at)).flatten();
            let Some(child) = word.and_then(|(is_spaced, word)| self.child(node, is_spaced, text, word)) else {
                return found;
            };
            (node, at) = child;
        }
    }

    /// Hands on all of `text`, in order, as terms and what lies between them.
    #[inline]
    pub fn scan<'a>(&self, text: &'a str, languages: Languages, mut take: impl FnMut(Piece<'a>)) {
        let mut taken = 0;
        let mut take_term = |start, (term, end)| {
            take(Piece::Other(&text[taken..start]));
            take(Piece::Term { term, written: &text[start..end] });
            taken = end;
            end
        };
        let mut start = 0;
        match short::Text::new(text).filter(|_| !self.starts_with_signs) {
            Some(short) => {
                for (word, key) in short.candidates(&self.sieve) {
                    let found = match key {
                        _ if word.start < start => None,
                        Some(key) => {
                            let node = self.nodes[0].next.short.get(&key);
                            node.and_then(|node| match &self.nodes[*node] {
                                // Most variants are one word that starts no other.
                                Node { meanings, next } if next.is_empty() && meanings[0].0 == 0 => {
                                    Some((meanings[0].1, word.end))
                                }
                                _ => self.longest(*node, text, word.end, languages),
                            })
                        }
                        None if words::starts_token(text, word.start) || start > 0 && word.start == start + 1 => {
                            self.starting_with(text, word.start..words::token_end(text, word.start), languages)
                        }
                        None => None,
                    };
                    start = found.map_or(start, |found| take_term(word.start, found));
                }
            }
            None => {
                while let Some(&first) = text.as_bytes().get(start) {
                    let may_start = first.is_ascii_alphanumeric()
                        || !first.is_ascii()
                        || self.starts_with_signs && first.is_ascii_punctuation();
                    let end = if may_start { words::token_end(text, start) } else { start + 1 };
                    let found = may_start.then(|| self.starting_with(text, start..end, languages)).flatten();
                    start = found.map_or(end, |found| take_term(start, found));
                }
            }
        }
        take(Piece::Other(&text[taken..]));
    }
}
