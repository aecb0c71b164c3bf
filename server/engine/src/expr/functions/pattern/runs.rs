//! Replaces runs of one kind of character, as `\s+` and `[^0-9]+` do.
//!
//! This is the commonest tidying, and a regex is at its worst there: it starts a search at every word.

use regex_syntax::hir::{Class, Hir, HirKind};

pub struct Runs {
    is_member: [bool; 256],
    /// Whether only ASCII characters are members, so that any text can be worked on as bytes.
    is_ascii: bool,
    /// Whether a lone member stays as it is, as with `\s{2,}`.
    needs_two: bool,
}

impl Runs {
    /// Nothing, unless the pattern is `x+`, `xx+` or `x{2,}` for a character or a class `x`.
    pub fn new(pattern: &Hir) -> Option<Self> {
        let (first, repeated) = match pattern.kind() {
            HirKind::Concat(parts) if parts.len() == 2 => (Some(&parts[0]), &parts[1]),
            _ => (None, pattern),
        };
        let HirKind::Repetition(repetition) = repeated.kind() else { return None };
        let least = repetition.min + u32::from(first.is_some());
        if !(1..=2).contains(&least)
            || repetition.max.is_some()
            || !repetition.greedy
            || first.is_some_and(|first| *first != *repetition.sub)
        {
            return None;
        }
        let ranges: Vec<(u32, u32)> = match repetition.sub.kind() {
            HirKind::Literal(literal) if literal.0.len() == 1 => vec![(literal.0[0].into(), literal.0[0].into())],
            HirKind::Class(Class::Unicode(class)) => {
                class.iter().map(|range| (range.start().into(), range.end().into())).collect()
            }
            _ => return None,
        };
        let is_member = std::array::from_fn(|byte| {
            byte < 128 && ranges.iter().any(|(start, end)| (*start..=*end).contains(&(byte as u32)))
        });
        Some(Self { is_member, is_ascii: ranges.iter().all(|(_, end)| *end < 128), needs_two: least == 2 })
    }

    pub fn suits(&self, text: &str) -> bool {
        self.is_ascii || text.is_ascii()
    }

    /// Appends `text` with each run replaced by the ASCII character `with`. The loop has no branch to mispredict.
    pub fn replace(&self, text: &str, with: u8, out: &mut Vec<u8>) {
        let start = out.len();
        out.resize(start + text.len(), 0);
        let (result, mut length, mut follows_member) = (&mut out[start..], 0, false);
        for &byte in text.as_bytes() {
            let is_member = self.is_member[usize::from(byte)];
            length -= usize::from(is_member & follows_member);
            result[length] =
                std::hint::select_unpredictable(is_member & (follows_member | !self.needs_two), with, byte);
            length += 1;
            follows_member = is_member;
        }
        out.truncate(start + length);
    }
}
