//! What is seen of each token and each span of a text.

use std::ops::Range;

use super::lexicon::{Lexicon, Share, outline, phrase};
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

    /// Of the text as a whole, for whether an attribute has a value at all.
    pub fn general(&self) -> impl Iterator<Item = Feature> {
        let words = self.tokens.iter().filter(|token| token.is_word()).take(12).map(|token| feature(93, [token.word]));
        [feature(90, []), feature(91, [self.group]), feature(92, [bucket(self.tokens.len())])].into_iter().chain(words)
    }

    fn looks(&self) -> Vec<Looks> {
        let edge = Looks { word: EDGE, shape: EDGE, class: EDGE, rarity: EDGE };
        let looks = self.tokens.iter().map(|token| {
            let (texts, grades) = self.lexicon.look_up(token.word, self.own);
            let best = grades.max_by_key(|(_, grade)| *grade).filter(|(_, grade)| *grade >= TYPICAL && !token.is_sign);
            Looks {
                word: if token.is_digits { token.shape } else { token.word },
                shape: token.shape + u64::from(token.is_joined),
                class: best.map_or(token.shape, |(attribute, _)| 8 + u64::from(attribute)),
                rarity: (texts + 1).ilog2().min(6).into(),
            }
        });
        [edge; 2].into_iter().chain(looks).chain([edge; 2]).collect()
    }

    /// Gives `take` each token's position and features.
    pub fn each_token(&self, mut take: impl FnMut(usize, &[Feature])) {
        let (tokens, group, looks, mut out) = (&self.tokens, self.group, self.looks(), Vec::with_capacity(64));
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
            let repeats = [&tokens[..at], &tokens[at + 1..]]
                .map(|others| u64::from(others.iter().any(|it| it.word == token.word)));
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
                feature(31, [repeats[0], repeats[1], token.shape]),
            ]);
            if !token.is_sign {
                let affixes = [text::prefix(written, 3), text::suffix(written, 3)];
                out.extend((34..).zip(affixes).map(|(kind, affix)| feature(kind, [text::word(affix)])));
                let typical = self.lexicon.look_up(token.word, self.own).1.filter(|(_, grade)| *grade >= TYPICAL);
                out.extend(typical.map(|(attribute, grade)| feature(38, [attribute.into(), grade as u64 / 3])));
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
            depth =
                (depth + u64::from(matches!(written, "(" | "["))).saturating_sub(matches!(written, ")" | "]").into());
            left = if token.is_word() { token.word } else { left };
        }
    }

    /// Sets a span's features, and returns the attributes of which it has been a value, each with its grade.
    pub fn span(&self, span: Range<usize>, out: &mut Vec<Feature>) -> impl Iterator<Item = (u16, usize)> {
        let (tokens, mut open) = (&self.tokens[span.clone()], 0_i32);
        for token in tokens.iter().filter(|token| token.is_sign) {
            open += i32::from(matches!(self.written(token), "(" | "["))
                - i32::from(matches!(self.written(token), ")" | "]"));
        }
        let words = 1 + tokens[1..].iter().filter(|token| !token.is_joined).count().min(7);
        let beside = [span.start.wrapping_sub(1), span.end].map(|at| {
            self.tokens
                .get(at)
                .map_or(EDGE, |token| join(if token.is_sign { token.word } else { 0 }, token.is_joined.into()))
        });
        let (phrase, written) = (phrase(tokens), &self.text[tokens[0].bytes.start..tokens[tokens.len() - 1].bytes.end]);
        let grades = self.lexicon.look_up(phrase, self.own).1;
        out.clear();
        out.extend([
            feature(50, [words as u64, (open != 0).into()]),
            feature(52, [beside[0], beside[1], tokens[0].is_joined.into()]),
        ]);
        out.extend(Some(outline(tokens)).filter(|outline| self.lexicon.look_up(*outline, self.own).1.next().is_some()));
        let typical = grades.clone().filter(|(_, grade)| *grade >= TYPICAL);
        out.extend(typical.map(|(attribute, grade)| feature(51, [attribute.into(), (grade >= 2 * TYPICAL).into()])));
        if grades.clone().next().is_some() {
            out.extend([phrase, feature(53, [text::hash(written)])]);
        }
        grades
    }
}
