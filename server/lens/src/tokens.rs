//! The one pass over a text, which cuts it into terms, quantities and other words.

use std::ops::Range;

use crate::{
    Lens,
    quantity::{BARE, Found, Marks, Scanner, Written},
    reader::Style,
    terms::{Term, words},
};

const LONGEST_TERM_WORD: usize = 256;
/// A term after one of these does not say what it would alone.
const NEGATIONS: [&str; 8] = ["non", "not", "no", "un", "semi", "anti", "without", "nicht"];

#[derive(Clone, Debug)]
pub struct Token {
    pub span: Range<usize>,
    /// A token may be both a term and a quantity, as `1206` is.
    pub term: Option<Term>,
    pub found: Option<Found>,
    /// As [`Found::kinds`].
    pub kinds: u32,
    /// Whether it is a term, written shorter than its standard form.
    pub is_abbreviated: bool,
    /// Of the first: whether it is too short to be a noun, or has a digit, as a part number does.
    pub is_code: bool,
    /// Whether it is a quantity after an `@`.
    pub is_condition: bool,
    /// Whether only spaces, `=` or `:` part it from the token before.
    pub follows_closely: bool,
    /// Whether it is a bare number that is no term, and touches no other word.
    pub stands_alone: bool,
}

impl Token {
    #[inline]
    pub fn measure(&self) -> Option<&Written> {
        if let Some(Found::Measure(written)) = &self.found { Some(written) } else { None }
    }
}

/// Whether `character` only parts words. Any other sign is a word of its own, and is never dropped.
#[inline]
fn is_gap(character: char) -> bool {
    matches!(character, ' ' | ',' | ';' | ':' | '/' | '-' | '_' | '.' | '=' | '|' | '(' | ')' | '[' | ']')
        || !character.is_ascii_graphic()
            && (character.is_whitespace() || "，、；：（）–—\0\u{200b}\u{feff}".contains(character))
}

#[derive(Default)]
pub struct Tokenizer {
    pub tokens: Vec<Token>,
    found: Vec<(Range<usize>, Found)>,
}

struct Pass<'a> {
    lens: &'a Lens,
    style: &'a Style,
    text: &'a str,
    scanner: Scanner<'a>,
    /// Of a word that is too long to be measured again and again.
    long_word_end: usize,
    tokens: &'a mut Vec<Token>,
    found: &'a mut Vec<(Range<usize>, Found)>,
}

impl Tokenizer {
    pub fn read(&mut self, lens: &Lens, style: &Style, text: &str) {
        let term_end = |start| {
            let word = start..words::token_end(text, start);
            lens.vocabulary.terms.starting_with(text, word, style.languages).map(|(_, end)| end)
        };
        // Chinese and Japanese have no case, and so nobody has put such a text in capitals.
        let shows_case = |byte: u8| byte.is_ascii_lowercase() | (0xe3..0xea).contains(&byte);
        let is_capitals = !text.bytes().fold(false, |any, byte| any | shows_case(byte));
        let marks = Marks { given: style.input_mark, leans_to_comma: false };
        let scanner = Scanner { text, marks, is_capitals, finds_threads: lens.finds_threads, term_end: &term_end };
        self.tokens.clear();
        let mut pass =
            Pass { lens, style, text, scanner, long_word_end: 0, tokens: &mut self.tokens, found: &mut self.found };
        let mut at = 0;
        while let Some(character) = text[at..].chars().next() {
            at = if character == ' ' { at + 1 } else { pass.token(at, character) };
        }
    }
}

impl Pass<'_> {
    /// Adds what starts at `start`, if anything does, and returns where to go on.
    fn token(&mut self, start: usize, first: char) -> usize {
        let quantity_end = self.quantity(start, first);
        let is_plain_number =
            first.is_ascii_digit() && !self.lens.vocabulary.terms.may_start_with_number(&self.text.as_bytes()[start..]);
        if is_plain_number && let Some(end) = quantity_end {
            return self.push_found(end);
        }
        let is_gap = is_gap(first);
        // In `1V2V3V`, each quantity starts within the same word.
        let word_end = if start < self.long_word_end { self.long_word_end } else { words::token_end(self.text, start) };
        let is_long = word_end > start + LONGEST_TERM_WORD;
        self.long_word_end = if is_long { word_end } else { 0 };
        let term = (!is_gap && !is_long).then(|| self.term(start..word_end)).flatten();
        match (term, quantity_end) {
            (Some((term, end)), Some(last)) if end == last && self.found.len() == 1 => {
                self.push(start..end, Some(term), Some(self.found[0].1))
            }
            (Some((term, end)), last) if last.is_none_or(|last| last <= end || self.is_code(start..end, last)) => {
                self.push(start..end, Some(term), None)
            }
            (_, Some(last)) => self.push_found(last),
            // The sign of `-118dBm` stays with it.
            _ if self.scanner.is_sign_or_point(start) => self.unknown(start, words::token_end(self.text, start + 1)),
            _ if is_gap => start + first.len_utf8(),
            _ if first == '@' => self.conditions(start).unwrap_or_else(|| self.unknown(start, word_end)),
            _ => self.glued(start..word_end).unwrap_or_else(|| self.unknown(start, word_end)),
        }
    }

    #[inline]
    fn term(&self, word: Range<usize>) -> Option<(Term, usize)> {
        self.lens.vocabulary.terms.starting_with(self.text, word, self.style.languages)
    }

    /// Leaves the quantity at `start` in `self.found`, and returns where it ends.
    #[inline]
    fn quantity(&mut self, start: usize, first: char) -> Option<usize> {
        self.found.clear();
        self.scanner.may_start(start, first).then(|| self.scanner.scan(start, self.found))??;
        self.found.last().map(|(span, _)| span.end)
    }

    /// Whether a term is no part of the longer quantity that it seems to start: `1206 F`, `1206,10K`.
    fn is_code(&self, term: Range<usize>, quantity_end: usize) -> bool {
        match &self.text.as_bytes()[term.end..quantity_end] {
            [b' ', letter] => term.len() > 3 && letter.is_ascii_alphabetic(),
            [b',', rest @ ..] => !(rest.contains(&b' ') && self.scanner.marks.has_comma()),
            _ => false,
        }
    }

    /// `@ 4A,4.5V`.
    fn conditions(&mut self, start: usize) -> Option<usize> {
        self.tokens
            .last()
            .filter(|token| token.measure().is_some() && self.text[token.span.end..start].trim().is_empty())?;
        let (mut start, mut end) = (start, None);
        while end.is_none() || self.text[start..].starts_with(',') {
            let at = start + 1 + usize::from(end.is_none() && self.text[start + 1..].starts_with(' '));
            let Some(last) = self.explicit_quantity(at).filter(|_| self.found.len() == 1) else { break };
            self.push(start..last, None, Some(self.found[0].1));
            self.tokens.last_mut()?.is_condition = true;
            (start, end) = (last, Some(last));
        }
        end
    }

    fn explicit_quantity(&mut self, start: usize) -> Option<usize> {
        let end = self.quantity(start, self.text[start..].chars().next()?)?;
        self.found
            .iter()
            .all(|(_, found)| !matches!(found, Found::Measure(written) if !written.names_its_unit()))
            .then_some(end)
    }

    /// The term in `Resistor10K` or `SMD0402`, and the count in `4X10K`, if all that follows is understood.
    fn glued(&mut self, word: Range<usize>) -> Option<usize> {
        let bytes = &self.text.as_bytes()[word.clone()];
        let count = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let letters = bytes[count..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let rest = word.start + count + letters;
        bytes.get(count + letters).filter(|next| next.is_ascii_digit() && letters > 0)?;
        let term = match count {
            0 => Some(self.term(word.start..rest).filter(|(_, end)| *end == rest && letters > 1)?.0),
            _ => (letters == 1 && bytes[count] | 0x20 == b'x').then_some(None)?,
        };
        let is_quantity = self.quantity(rest, '0').is_some_and(|end| end >= word.end)
            && matches!(self.found[0].1, Found::Measure(written) if written.has_suffix());
        (is_quantity || self.term(rest..word.end).is_some()).then(|| self.push(word.start..rest, term, None))
    }

    /// A word that is not understood takes with it what would be misread alone: the `61K` of `DTSJ-61K`, the `60HZ`
    /// of `50/60HZ`, and the `5mA` of `<5mA`.
    fn unknown(&mut self, start: usize, mut end: usize) -> usize {
        let text = self.text;
        let starts_word = |at: usize| text[at..].starts_with(words::joins);
        if text[start..end].starts_with(['<', '>', '≤', '≥', '~', '$', '€', '£', '#', '@']) {
            end += usize::from(text[end..].starts_with('='));
            end = if starts_word(end) { words::token_end(text, end) } else { end };
        }
        // The comma of `X2,100NF` is no decimal mark.
        if text.as_bytes()[start].is_ascii_alphabetic() {
            end = text[start..end].find(',').map_or(end, |comma| start + comma);
        }
        if NEGATIONS.iter().any(|word| text[start..end].eq_ignore_ascii_case(word))
            && matches!(text.as_bytes().get(end), Some(b'-' | b' '))
        {
            end = self.term(end + 1..words::token_end(text, end + 1)).map_or(end, |(_, last)| last);
        }
        let mut last = start;
        while matches!(text.as_bytes().get(end), Some(b'-' | b'/' | b'+')) && starts_word(end + 1) {
            let next = end + 1..words::token_end(text, end + 1);
            let is_number = text[last..end].bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
            let is_choice = text.as_bytes()[end] != b'-' && is_number && text.as_bytes()[next.start].is_ascii_digit();
            let is_apart = text.as_bytes()[end] != b'-'
                || self.term(next.clone()).is_some()
                || self.explicit_quantity(next.start).is_some();
            if is_apart && !is_choice {
                break;
            }
            (last, end) = (next.start, next.end);
        }
        end += usize::from(text.as_bytes()[end - 1].is_ascii_digit() && text[end..].starts_with(['%', '"']));
        self.push(start..end, None, None)
    }

    fn push_found(&mut self, end: usize) -> usize {
        for place in 0..self.found.len() {
            self.push(self.found[place].0.clone(), None, Some(self.found[place].1));
        }
        end
    }

    #[inline(always)]
    fn push(&mut self, span: Range<usize>, term: Option<Term>, found: Option<Found>) -> usize {
        let (bytes, end) = (self.text.as_bytes(), span.end);
        let written = &self.text[span.clone()];
        let gap = &bytes[self.tokens.last().map_or(0, |token| token.span.end)..span.start];
        // A text that uses the output's own words, as an earlier result does, has its decimal mark too.
        let is_own_word = self.style.language() > 0 || self.style.mark == ',';
        let is_own_word =
            is_own_word && term.is_some_and(|term| self.lens.wording(term, self.style.language()) == written);
        if is_own_word && self.style.mark == ',' {
            self.scanner.marks.leans_to_comma = true;
        }
        let is_apart = |byte: Option<&u8>| matches!(byte, None | Some(b' ' | b',' | b';' | b'(' | b')' | b'\t' | b'|'));
        let kinds = found.as_ref().map_or(0, Found::kinds);
        self.tokens.push(Token {
            is_abbreviated: !is_own_word && term.is_some_and(|term| written.len() < self.lens.wording(term, 0).len()),
            kinds,
            is_code: self.tokens.is_empty() && (written.len() < 3 || written.bytes().any(|byte| byte.is_ascii_digit())),
            is_condition: false,
            follows_closely: gap == b" " || gap.iter().all(|byte| matches!(byte, b' ' | b'=' | b':' | b'.')),
            stands_alone: kinds == BARE
                && term.is_none()
                && is_apart(bytes.get(span.start.wrapping_sub(1)))
                && is_apart(bytes.get(end)),
            span,
            term,
            found,
        });
        end
    }
}
