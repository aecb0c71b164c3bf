//! What is seen of each token and each span of a text.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::lexicon::{Lexicon, Phrase, Share};
use crate::text::{self, Feature, Hint, Token, bucket, feature, join};

/// What lies beyond the text's ends.
const EDGE: Feature = 7;
/// The lowest grade at which a word counts as typical of an attribute.
const TYPICAL: usize = 3;

/// What a token gives its neighbours.
#[derive(Clone, Copy)]
struct Looks {
    word: Feature,
    shape: Feature,
    /// The attribute that it is most typical of, or else its shape.
    class: Feature,
    rarity: Feature,
    /// Whether its word stands earlier in the text too, and later.
    repeats: [bool; 2],
    /// Where its features as a typical word of some attributes stand.
    typical: [usize; 2],
}

pub struct Scene<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token>,
    pub hints: &'a [Hint],
    pub group: u64,
    pub lexicon: &'a Lexicon,
    pub own: Option<&'a Share>,
}

impl Scene<'_> {
    fn written(&self, token: &Token) -> &str {
        &self.text[token.bytes.clone()]
    }

    /// 1 for a bracket that opens, and -1 for one that closes.
    fn opens(&self, token: &Token) -> i64 {
        let first = self.text.as_bytes()[token.bytes.start];
        i64::from(matches!(first, b'(' | b'[')) - i64::from(matches!(first, b')' | b']'))
    }

    /// Of the text as a whole, for whether an attribute has a value at all.
    pub fn general(&self) -> impl Iterator<Item = Feature> {
        let words = self.tokens.iter().filter(|token| token.is_word()).take(12).map(|token| feature(93, [token.word]));
        [feature(90, []), feature(91, [self.group]), feature(92, [bucket(self.tokens.len())])].into_iter().chain(words)
    }

    fn looks(&self, typical: &mut Vec<Feature>) -> Vec<Looks> {
        let edge = Looks { word: EDGE, shape: EDGE, class: EDGE, rarity: EDGE, repeats: [false; 2], typical: [0; 2] };
        let mut last_places = HashMap::with_capacity(self.tokens.len());
        let looks = self.tokens.iter().map(|token| {
            let (texts, grades) = self.lexicon.look_up(token.word, self.own);
            let (start, grades) = (typical.len(), grades.filter(|(_, grade)| *grade >= TYPICAL && !token.is_sign));
            let best = grades
                .inspect(|&(attribute, grade)| typical.push(feature(38, [attribute.into(), grade as u64 / 3])))
                .max_by_key(|(_, grade)| *grade);
            Looks {
                word: if token.is_digits { token.shape } else { token.word },
                shape: token.shape + u64::from(token.is_joined),
                class: best.map_or(token.shape, |(attribute, _)| 8 + u64::from(attribute)),
                rarity: (texts + 1).ilog2().min(6).into(),
                repeats: [false; 2],
                typical: [start, typical.len()],
            }
        });
        let mut looks = Vec::from_iter([edge; 2].into_iter().chain(looks).chain([edge; 2]));
        for (token, at) in self.tokens.iter().zip(2..) {
            if let Some(earlier) = last_places.insert(token.word, at) {
                (looks[at].repeats[0], looks[earlier].repeats[1]) = (true, true);
            }
        }
        looks
    }

    /// Gives `take` each token's position and features.
    pub fn each_token(&self, mut take: impl FnMut(usize, &[Feature])) {
        let mut typical = Vec::with_capacity(self.tokens.len());
        let (tokens, group, looks, mut out) =
            (&self.tokens, self.group, self.looks(&mut typical), Vec::with_capacity(64));
        let (mut hints, mut chunk, mut left) = (self.hints.iter().peekable(), [0; 2], EDGE);
        // Counted in words: from the text's start, and from the last comma or the like.
        let (mut in_text, mut in_part, mut parts, mut depth) = (0, 0_u64, 0, 0_u64);
        for (at, (token, &[second_before, before, own, after, second_after])) in
            tokens.iter().zip(looks.array_windows()).enumerate()
        {
            let written = self.written(token);
            if !token.is_joined {
                let end = tokens[at + 1..].iter().take_while(|it| it.is_joined).last().unwrap_or(token).bytes.end;
                let whole = self.text[token.bytes.start..end].trim_matches([',', '(', ')', ';', ':', '.']);
                chunk =
                    if whole == written { [token.word, token.shape] } else { [text::word(whole), text::shape(whole)] };
                (in_text, in_part) = (in_text + 1, in_part + 1);
            }
            let right = tokens[at + 1..].iter().take(8).find(|it| it.is_word()).map_or(EDGE, |it| it.word);
            out.clear();
            out.extend([
                feature(1, [group]),
                feature(2, [token.word]),
                feature(3, [token.word, group]),
                feature(4, [own.shape, tokens.get(at + 1).is_some_and(|it| it.is_joined).into()]),
                feature(5, [token.shape, bucket(written.len())]),
                feature(6, [before.word]),
                feature(7, [after.word]),
                feature(8, [second_before.word, before.word]),
                feature(9, [after.word, second_after.word]),
                feature(10, [before.word, token.word]),
                feature(11, [token.word, after.word]),
                feature(14, [chunk[1]]),
                feature(15, [chunk[0]]),
                feature(16, [bucket(in_text), group]),
                feature(17, [bucket(in_text), token.shape]),
                feature(18, [bucket(parts), depth.min(1), in_part.min(3)]),
                feature(19, [bucket(tokens.len() - at)]),
                feature(20, [left]),
                feature(21, [right]),
                feature(22, [before.class]),
                feature(23, [after.class]),
                feature(24, [own.class, after.class]),
                feature(25, [before.class, own.class]),
                feature(26, [own.rarity, token.shape]),
                feature(27, [after.rarity, after.shape]),
                feature(28, [before.rarity, before.shape]),
                feature(29, [second_before.shape, before.shape, own.shape]),
                feature(30, [own.shape, after.shape, second_after.shape]),
                feature(31, [own.repeats[0].into(), own.repeats[1].into(), token.shape]),
            ]);
            if !token.is_sign {
                let affixes = [text::prefix(written, 3), text::suffix(written, 3)];
                out.extend((34..).zip(affixes).map(|(kind, affix)| feature(kind, [text::word(affix)])));
                out.extend_from_slice(&typical[own.typical[0]..own.typical[1]]);
            }
            while hints.next_if(|hint| hint.bytes.end <= token.bytes.start).is_some() {}
            out.extend(hints.peek().filter(|hint| hint.bytes.start < token.bytes.end).map(|hint| {
                feature(
                    39,
                    [
                        hint.feature,
                        (hint.bytes.start >= token.bytes.start).into(),
                        (hint.bytes.end <= token.bytes.end).into(),
                    ],
                )
            }));
            take(at, &out);

            let is_break = matches!(written, "," | "|" | ";" | "(" | ":") || written == "-" && !token.is_joined;
            (parts, in_part) = if is_break { (parts + 1, 0) } else { (parts, in_part) };
            depth = depth.saturating_add_signed(self.opens(token));
            left = if token.is_word() { token.word } else { left };
        }
    }

    /// Gives `take` each span's number, its features, and the attributes of which it has been a value, each with its
    /// grade. `spans` are in order, so that each goes on from the one before.
    pub fn each_span(&self, spans: &[Range<usize>], mut take: impl FnMut(usize, &[Feature], &[(u16, usize)])) {
        let (tokens, mut out, mut grades, mut number) = (&self.tokens, Vec::with_capacity(16), Vec::new(), 0);
        let beside = |at: usize| {
            tokens.get(at).map_or(EDGE, |it| join(if it.is_sign { it.word } else { 0 }, it.is_joined.into()))
        };
        for rivals in spans.chunk_by(|one, other| one.start == other.start) {
            let (start, first) = (rivals[0].start, &tokens[rivals[0].start]);
            let (before, mut end) = (beside(start.wrapping_sub(1)), start + 1);
            let (mut phrase, mut open, mut words) = (Phrase::new(first), self.opens(first), 1);
            for span in rivals {
                for token in &tokens[std::mem::replace(&mut end, span.end)..span.end] {
                    (phrase, open) = (phrase.with(token), open + self.opens(token));
                    words += u64::from(!token.is_joined);
                }
                out.clear();
                out.extend([
                    feature(50, [words.min(8), (open != 0).into()]),
                    feature(52, [before, beside(end), first.is_joined.into()]),
                ]);
                // Once it is learned, an outline that no value has had has no weights.
                if self.own.is_none() || self.lexicon.look_up(phrase.outline, self.own).1.next().is_some() {
                    out.push(phrase.outline);
                }
                grades.clear();
                grades.extend(self.lexicon.look_up(phrase.words, self.own).1);
                if !grades.is_empty() {
                    let typical = grades.iter().filter(|(_, grade)| *grade >= TYPICAL);
                    out.extend(typical.map(|&(it, grade)| feature(51, [it.into(), (grade >= 2 * TYPICAL).into()])));
                    let written = &self.text[first.bytes.start..tokens[end - 1].bytes.end];
                    out.extend([phrase.words, feature(53, [text::hash(written)])]);
                }
                take(number, &out, &grades);
                number += 1;
            }
        }
    }
}
