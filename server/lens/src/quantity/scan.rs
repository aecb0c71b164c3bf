//! Finds the quantities in a text. What their suffixes mean is left open until an attribute asks.

use std::ops::Range;

use rust_decimal::Decimal;

use super::{
    Doubt,
    number::{self, Marks},
    thread::Thread,
    units::{Key, Kind, Suffix, Unit},
};
use crate::terms::words;

pub const MOST_DIMENSIONS: usize = 3;

/// One number with its suffix.
#[derive(Clone, Copy, Debug)]
pub struct Amount {
    pub number: Decimal,
    pub suffix: Option<&'static Suffix>,
    pub em: Em,
    pub doubt: Option<Doubt>,
}

impl Amount {
    fn bare(number: Decimal) -> Self {
        Self { number, suffix: None, em: Em::Milli, doubt: None }
    }
}

/// What the way it is written says of a suffix's M.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Em {
    Milli,
    Mega,
    /// In mixed case, but in a word of capitals: `100MW`.
    MegaIfPlausible,
    /// In a text of capitals, but set apart as people do with mega: `1M OHM`.
    RatherMega,
    Either,
}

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

const CUT_IN_FRACTIONS: u32 = Kind::Length.bit() | Kind::Mass.bit() | Kind::Volume.bit();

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
        self.after_any(self.after_space(at), &["x", "*", "×"]).map(|at| self.after_space(at))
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

    pub(super) fn amount(&self, start: usize) -> Option<(Amount, usize)> {
        if let Some(found) =
            self.fraction(start, Decimal::ZERO, CUT_IN_FRACTIONS | Kind::Power.bit() | Kind::Current.bit())
        {
            return Some(found);
        }
        let number = number::decimal(self.text.as_bytes(), start, self.marks)?;
        if number.is_whole && number.end - start <= 3 {
            // `100 1/4W` is a resistance and a power, but `3 1/4 in` is one length.
            let (gap, kinds) = match self.byte(number.end) {
                b'-' if number.end - start == 1 => (1, CUT_IN_FRACTIONS | Kind::Power.bit() | Kind::Current.bit()),
                b'-' | b' ' => (1, CUT_IN_FRACTIONS),
                _ => (0, CUT_IN_FRACTIONS),
            };
            let (whole, is_apart) = (number.value.mantissa() as i64, self.byte(number.end) == b' ');
            // Nor is the 304 of `304 1/2"`, if the lens knows it, or the 32 of `8-32 1/2`.
            let is_other = || {
                start > 1 && self.byte(start - 1) == b'-' && self.byte(start - 2).is_ascii_digit()
                    || whole > 12 && (self.term_end)(start).is_some()
            };
            if let Some((amount, end)) =
                self.fraction(number.end + gap, number.value, kinds).filter(|_| !is_apart || !is_other())
            {
                return Some((Amount { doubt: (is_apart && whole > 24).then_some(Doubt::MixedNumber), ..amount }, end));
            }
            if let Some(found) = self.rkm(whole, number.end) {
                return Some(found);
            }
        }
        let amount = Amount {
            number: number.value,
            suffix: None,
            em: Em::Milli,
            doubt: number.is_doubtful.then_some(Doubt::Mark),
        };
        self.with_suffix(amount, number.end).or_else(|| self.ends_word(number.end).then_some((amount, number.end)))
    }

    /// `whole` and the fraction at `start`, in a unit of one of `kinds`. Without a unit, it is in inches.
    fn fraction(&self, start: usize, whole: Decimal, kinds: u32) -> Option<(Amount, usize)> {
        let (part, end) = number::fraction(self.text, start)?;
        let amount = Amount::bare(whole + part);
        match self.with_suffix(amount, end) {
            Some(found) => found.0.suffix.filter(|suffix| suffix.kinds & kinds != 0).map(|_| found),
            None => (self.ends_word(end)
                && !(matches!(self.byte(end), b'/' | b'-') && self.byte(end + 1).is_ascii_digit()))
            .then(|| (Amount { suffix: Some(Suffix::bare_inch()), ..amount }, end)),
        }
    }

    /// `4K7`, `2R2` or `3V3`, from the letter on.
    fn rkm(&self, whole: i64, at: usize) -> Option<(Amount, usize)> {
        if !matches!(self.byte(at) | 0x20, b'r' | b'k' | b'm' | b'g' | b'p' | b'n' | b'u' | b'v' | b'a' | 0xe2 | 0xee) {
            return None;
        }
        let (key, mark_end) = Key::read(self.text, at).filter(|(key, _)| key.length == 1)?;
        let (fraction, end) = number::digits(self.text.as_bytes(), mark_end);
        let is_ohms = self.byte(at) | 0x20 == b'r';
        (end - mark_end <= if is_ohms { 4 } else { 2 }).then_some(())?;
        let number = number::with_decimals(whole, fraction?, end - mark_end)?;
        let em = if self.byte(at) == b'M' { Em::Mega } else { Em::Milli };
        let amount = Amount {
            number,
            suffix: Some(if is_ohms { Suffix::r_as_point() } else { key.suffix()? }),
            em,
            doubt: None,
        };
        // The unit may follow: `4K7 OHM`, `4u7F`, and with R as a mere point, `4R7 uH`.
        let with_unit = Key::read(self.text, self.after_space(end)).and_then(|(unit, last)| {
            let is_apart = last > end + unit.length && unit.length == 1;
            let suffix = if is_ohms { unit.suffix() } else { key.joined(unit)?.suffix() }?;
            let kinds = Kind::Resistance.bit() | Kind::Capacitance.bit() | Kind::Inductance.bit();
            let is_unit = suffix.explicit()?.unit.kind.bit() & kinds != 0 && !(is_ohms && unit.length == 1);
            (is_unit && !is_apart && self.ends_word(last)).then_some((Amount { suffix: Some(suffix), ..amount }, last))
        });
        let goes_on = matches!(self.byte(end), b'.' | b'/')
            && self.byte(end + 1).is_ascii_digit()
            && self.byte(at) | 0x20 == b'v';
        with_unit.or((self.ends_word(end) && !goes_on).then_some((amount, end)))
    }

    /// `amount` with the suffix that follows its digits, which end at `at`.
    pub(super) fn with_suffix(&self, amount: Amount, at: usize) -> Option<(Amount, usize)> {
        let joiner = self.byte(at);
        let start = if matches!(joiner, b'-' | b'/') { at + 1 } else { self.after_space(at) };
        let (first, first_end) = Key::read(self.text, start)?;
        let (suffix, end) = self.two_words(first, first_end).or_else(|| {
            let (suffix, end) = first
                .suffix()
                .map(|suffix| (suffix, first_end))
                .or_else(|| Some((first.without_x()?.suffix()?, first_end - 1)))?;
            (self.ends_word(end)
                || !self.byte(start).is_ascii_alphabetic() && first.length == 1
                || self.runs_into_quantity(suffix, end))
            .then_some((suffix, end))
        })?;
        if start > at {
            let is_letter = end - start == 1 && self.byte(start).is_ascii_alphabetic();
            // `W/`, `T/H`, `N-CH` and `P=5mm` are words.
            let starts_word =
                self.byte(end) == b'=' || matches!(self.byte(end), b'/' | b'-') && !self.byte(end + 1).is_ascii_digit();
            let is_unit = match joiner {
                b'/' => suffix.kinds == Kind::Count.bit(),
                b'-' => !is_letter && suffix.explicit().is_some(),
                _ => !(is_letter && starts_word) && self.byte(start) != b'\'',
            };
            (is_unit && (self.term_end)(start).is_none_or(|term_end| term_end <= end)).then_some(())?;
        }
        // `5K/REEL` is a count.
        let per = (self.byte(end) == b'/').then(|| Key::read(self.text, end + 1)?.0.suffix()).flatten();
        (suffix.explicit().is_some() || per.is_none_or(|per| per.kinds != Kind::Count.bit())).then_some(())?;
        let em = match &self.text.as_bytes()[start..end] {
            [b'M'] => Em::Mega,
            [b'M', b' ', ..] | [b'M', 0xce, ..]
                if self.is_capitals && (start > at) != (self.byte(start + 1) == b' ') =>
            {
                Em::RatherMega
            }
            [b'M', ..] if self.is_capitals => Em::Either,
            [b'M', rest @ ..] if rest.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b' ') => {
                Em::MegaIfPlausible
            }
            [b'M', ..] => Em::Mega,
            _ => Em::Milli,
        };
        Some((Amount { suffix: Some(suffix), em, ..amount }, end))
    }

    /// The unit that follows the digits that end at `at`.
    pub(super) fn unit_at(&self, at: usize) -> Option<&'static Unit> {
        let (amount, _) = self.with_suffix(Amount::bare(Decimal::ZERO), at)?;
        Some(&amount.suffix?.explicit()?.unit)
    }

    /// `K OHM`, `V AC`, `fl oz`, `ppm/°C`; and `R OHM`, which says it twice.
    fn two_words(&self, first: Key, at: usize) -> Option<(&'static Suffix, usize)> {
        let start = if matches!(self.byte(at), b'/' | b'-') {
            at + 1
        } else {
            self.after_space(at + usize::from(self.byte(at) == b'.'))
        };
        let (second, end) = Key::read(self.text, start).filter(|_| start > at)?;
        ((second.length > 1 || first.length > 2) && self.ends_word(end)).then_some(())?;
        let repeated = || {
            second
                .suffix()
                .filter(|_| first.length == 1 && self.byte(at - 1) | 0x20 == b'r' && self.byte(start) | 0x20 != b'k')
        };
        let suffix = first.joined(second)?.suffix().or_else(|| {
            repeated()
                .filter(|suffix| suffix.explicit().is_some_and(|meaning| meaning.unit == *Kind::Resistance.base()))
        })?;
        (suffix.explicit().is_some() && (self.term_end)(start).is_none_or(|term_end| term_end <= end))
            .then_some((suffix, end))
    }

    /// `25V10UF` is two quantities, but `1N4148W` is none.
    fn runs_into_quantity(&self, suffix: &Suffix, at: usize) -> bool {
        let is_plain = |suffix: &Suffix| suffix.explicit().is_some_and(|meaning| meaning.unit.kind != Kind::Pins);
        let next = || {
            let end = number::decimal(self.text.as_bytes(), at, self.marks)?.end;
            let end = number::fraction(self.text, at).map_or(end, |(_, end)| end);
            Key::read(self.text, end)?.0.suffix()
        };
        is_plain(suffix) && next().is_some_and(is_plain)
    }

    /// `5' 6"`, `5 ft-6 1/2 in` or `1LB 4OZ`, from the end of the first part.
    fn with_smaller_unit(&self, first: Amount, at: usize) -> Option<(Amount, usize)> {
        let symbol = |amount: Amount| Some(amount.suffix?.explicit()?.unit.symbol.as_str());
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
