//! Finds the quantities in a text. What their suffixes mean is left open until an attribute asks.

use std::ops::Range;

use rust_decimal::Decimal;

use super::{amount::Amount, number::Marks, thread::Thread, units::Kind};
use crate::terms::words;

pub const MOST_DIMENSIONS: usize = 3;

/// A quantity as it is written.
#[derive(Clone, Copy, Debug)]
pub struct Written {
    pub amount: Amount,
    /// The other end of a range.
    pub until: Option<Amount>,
    pub is_plus_minus: bool,
    /// In `10x20mm`, its place from 1. Otherwise 0.
    pub dimension: u8,
}

#[derive(Clone, Copy, Debug)]
pub enum Found {
    Measure(Written),
    Thread(Thread),
}

/// Among the bits of the kinds, that of a number without a suffix.
pub const BARE: u32 = 1 << 31;

impl Found {
    /// A bit for each kind that it may be of.
    pub fn kinds(&self) -> u32 {
        match self {
            Self::Measure(written) => {
                written.until.as_ref().unwrap_or(&written.amount).suffix.map_or(BARE, |suffix| suffix.kinds)
            }
            Self::Thread(_) => Kind::Thread.bit(),
        }
    }

    fn plain(amount: Amount, dimension: u8) -> Self {
        Self::Measure(Written { amount, until: None, is_plus_minus: false, dimension })
    }
}

pub struct Scanner<'a> {
    pub text: &'a str,
    pub marks: Marks,
    /// Whether the text has no small letters, so that its case says nothing.
    pub is_capitals: bool,
    pub finds_threads: bool,
    /// Where the term that starts at a place ends. `2 N-Channel` has no nanofarads.
    pub term_end: &'a dyn Fn(usize) -> Option<usize>,
}

impl Scanner<'_> {
    /// Adds the quantity at `start`, or each part of it if it has dimensions.
    pub fn scan(&self, start: usize, found: &mut Vec<(Range<usize>, Found)>) -> Option<()> {
        if let Some((thread, end)) = self.finds_threads.then(|| self.thread(start)).flatten() {
            found.push((start..end, Found::Thread(thread)));
            found.extend(self.length_after(thread, end).map(|(amount, last)| (end..last, Found::plain(amount, 0))));
            return Some(());
        }
        if self.byte(start) | 0x20 == b'z'
            && let Some(end) = self.after_any(start, &["zero"])
        {
            let (amount, end) =
                self.with_suffix(Amount::bare(Decimal::ZERO), end).filter(|_| self.unit_at(end).is_some())?;
            found.push((start..end, Found::plain(amount, 0)));
            return Some(());
        }
        if self.byte(start).is_ascii_alphabetic() {
            // `R47` may as well name a place on a board, so it counts as a number without a unit.
            let (amount, end) = self.rkm(0, start).filter(|_| self.byte(start) == b'R' && start > 0)?;
            found.push((start..end, Found::plain(Amount { suffix: None, ..amount }, 0)));
            return Some(());
        }
        let (is_plus_minus, amount, end) = self.signed(start)?;
        let (amount, end) = self.with_smaller_unit(amount, end).unwrap_or((amount, end));
        if let Some((amount, until, end)) = self.range(amount, self.byte(start) == b'+', end) {
            found.push((
                start..end,
                Found::Measure(Written { amount, until: Some(until), is_plus_minus, dimension: 0 }),
            ));
        } else if is_plus_minus || self.dimensions(amount, start..end, found).is_none() {
            let is_choice =
                amount.suffix.is_none() && matches!(self.byte(end), b'/' | b'+') && self.byte(end + 1).is_ascii_digit();
            let runs_on = self.byte(end) | 0x20 == b'x' && amount.suffix.is_none();
            (!is_choice && !runs_on).then_some(())?;
            found.push((start..end, Found::Measure(Written { amount, until: None, is_plus_minus, dimension: 0 })));
        }
        Some(())
    }

    /// Whether [`Self::scan`] is worth trying at `start`, where `first` stands.
    #[inline]
    pub fn may_start(&self, start: usize, first: char) -> bool {
        match first {
            '+' => !self.byte(start.wrapping_sub(1)).is_ascii_digit(),
            'Z' | 'z' | '0'..='9' | '±' | '−' | '¼'..='¾' | '⅓'..='⅞' => true,
            '-' | '.' => self.is_sign_or_point(start),
            'R' | 'M' | 'm' => self.byte(start + 1).is_ascii_digit(),
            '#' | 'N' | 'n' => self.finds_threads,
            _ => false,
        }
    }

    /// Whether a `-` or `.` at `start` belongs to a number. After a word, they are a hyphen and a full stop.
    #[inline]
    pub fn is_sign_or_point(&self, start: usize) -> bool {
        let bytes = self.text.as_bytes();
        matches!(
            bytes[start..],
            [b'-' | b'.', b'0'..=b'9', ..] | [b'-', b'.', b'0'..=b'9', ..] | [b'-', b'/', b'+', ..]
        ) && matches!(bytes[..start], [] | [.., b' ' | b'(' | b'=' | b',' | b'/' | b':' | b'@' | b';'])
    }

    /// Zero past the end.
    #[inline]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// Past a space or two.
    #[inline]
    pub(super) fn after_space(&self, at: usize) -> usize {
        match self.byte(at) {
            b' ' => at + 1 + usize::from(self.byte(at + 1) == b' '),
            0xc2 | 0xe2 => self.after_any(at, &["\u{a0}", "\u{202f}", "\u{2009}"]).unwrap_or(at),
            _ => at,
        }
    }

    #[inline]
    pub(super) fn after_any(&self, at: usize, choices: &[&str]) -> Option<usize> {
        let rest = &self.text.as_bytes()[at..];
        let starts_with = |choice: &&&str| {
            rest.get(..choice.len()).is_some_and(|start| start.eq_ignore_ascii_case(choice.as_bytes()))
        };
        choices.iter().find(starts_with).map(|choice| at + choice.len())
    }

    /// Past the `x` between two dimensions.
    pub(super) fn after_times(&self, at: usize) -> Option<usize> {
        let sign = self.after_space(at);
        match self.text.as_bytes()[sign..] {
            [b'x' | b'X' | b'*', ..] => Some(self.after_space(sign + 1)),
            [0xc3, 0x97, ..] => Some(self.after_space(sign + "×".len())),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn ends_word(&self, at: usize) -> bool {
        match self.byte(at) {
            b'x' | b'X' => matches!(self.byte(at + 1), b'0'..=b'9' | b' ' | b'.'),
            byte if byte.is_ascii() => !byte.is_ascii_alphanumeric(),
            _ => !self.text[at..].starts_with(words::joins),
        }
    }

    fn signed(&self, start: usize) -> Option<(bool, Amount, usize)> {
        if self.byte(start).is_ascii_digit() {
            return self.amount(start).map(|(amount, end)| (false, amount, end));
        }
        if let Some(at) = self.after_any(start, &["±", "+/-", "+-", "-/+"]) {
            return self.amount(self.after_space(at)).map(|(amount, end)| (true, amount, end));
        }
        let minus = self.after_any(start, &["-", "−"]);
        let (mut amount, end) = self.amount(minus.or_else(|| self.after_any(start, &["+"])).unwrap_or(start))?;
        amount.number.set_sign_negative(minus.is_some());
        Some((false, amount, end))
    }

    /// `5' 6"`, `5 ft-6 1/2 in` or `1LB 4OZ`, from the end of the first part.
    fn with_smaller_unit(&self, first: Amount, at: usize) -> Option<(Amount, usize)> {
        let symbol = |amount: Amount| Some(amount.suffix?.explicit()?.unit.symbol.as_str());
        first.suffix.filter(|suffix| suffix.kinds & (Kind::Length.bit() | Kind::Mass.bit()) != 0)?;
        let (smaller, count) = match symbol(first)? {
            "ft" => ("in", Decimal::from(12)),
            "lb" => ("oz", Decimal::from(16)),
            _ => return None,
        };
        let (rest, end) = self.amount(if self.byte(at) == b'-' { at + 1 } else { self.after_space(at) })?;
        (symbol(rest)? == smaller && rest.number < count)
            .then(|| (Amount { number: first.number * count + rest.number, ..rest }, end))
    }

    /// `4.5V~18V`, `10-20 mm`, `-40 to 85°C` or `-20/+80%`, from the end of the first number.
    fn range(&self, from: Amount, has_plus: bool, at: usize) -> Option<(Amount, Amount, usize)> {
        let sign = self.after_space(at);
        let is_opposite =
            |at| self.byte(at) == if from.number.is_sign_negative() || from.number.is_zero() { b'+' } else { b'-' };
        let is_hyphen = self.byte(sign) == b'-' && !has_plus && (sign > at) == (self.byte(sign + 1) == b' ');
        let (start, kinds) = match self.byte(sign) {
            b'-' if is_hyphen => (sign + 1, u32::MAX),
            b'/' if is_opposite(sign + 1) => (sign + 1, Kind::Percent.bit() | Kind::Temperature.bit()),
            b'+' | b'-' if is_opposite(sign) => (sign, Kind::Percent.bit() | Kind::Temperature.bit()),
            b'~' | b'.' | b't' | b'T' | b'b' | 0x80.. => {
                (self.after_any(sign, &["~", "～", "…", "...", "..", "–", "to ", "bis "])?, u32::MAX)
            }
            _ => return None,
        };
        let (_, until, end) = self.signed(self.after_space(start))?;
        let from = if from.suffix.is_some() { from } else { Amount { suffix: until.suffix, em: until.em, ..from } };
        let is_alike = std::ptr::eq(from.suffix?, until.suffix?);
        let is_backwards = is_hyphen && is_alike && from.number >= until.number;
        (from.suffix?.kinds & until.suffix?.kinds & kinds != 0 && !is_backwards).then_some((from, until, end))
    }

    /// `10x20mm` or `1/2" x 3"`. A number without a unit has that of the next with one, or else of the last.
    fn dimensions(&self, first: Amount, span: Range<usize>, found: &mut Vec<(Range<usize>, Found)>) -> Option<()> {
        let is_side = |amount: &Amount| {
            amount.suffix.is_none_or(|suffix| suffix.kinds & (Kind::Length.bit() | Kind::Pins.bit()) != 0)
        };
        self.after_times(span.end).filter(|_| is_side(&first))?;
        let mut sides = vec![(span, first)];
        while let Some((span, _)) = sides.last().filter(|_| sides.len() < MOST_DIMENSIONS) {
            let Some((amount, end)) =
                self.after_times(span.end).and_then(|at| self.amount(at)).filter(|next| is_side(&next.0))
            else {
                break;
            };
            sides.push((span.end..end, amount));
        }
        (sides.len() > 1).then_some(())?;
        for (place, (span, amount)) in sides.iter().enumerate() {
            let mut lenders = sides[place..].iter().chain(sides[..place].iter().rev()).map(|(_, side)| side);
            let lender = lenders.find(|side| side.suffix.is_some()).unwrap_or(amount);
            found.push((
                span.clone(),
                Found::plain(Amount { suffix: lender.suffix, em: lender.em, ..*amount }, place as u8 + 1),
            ));
        }
        Some(())
    }
}
