//! One number and the suffix after it.

use rust_decimal::Decimal;

use super::{
    Doubt, Scanner, number,
    units::{Key, Kind, Suffix, Unit},
};

/// One number with its suffix.
#[derive(Clone, Copy, Debug)]
pub struct Amount {
    pub number: Decimal,
    pub suffix: Option<&'static Suffix>,
    pub em: Em,
    pub doubt: Option<Doubt>,
}

impl Amount {
    pub fn bare(number: Decimal) -> Self {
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

const CUT_IN_FRACTIONS: u32 = Kind::Length.bit() | Kind::Mass.bit() | Kind::Volume.bit();

impl Scanner<'_> {
    pub(super) fn amount(&self, start: usize) -> Option<(Amount, usize)> {
        let number = number::decimal(self.text.as_bytes(), start, self.marks);
        if number.is_none_or(|number| self.byte(number.end) == b'/')
            && let Some(found) =
                self.fraction(start, Decimal::ZERO, CUT_IN_FRACTIONS | Kind::Power.bit() | Kind::Current.bit())
        {
            return Some(found);
        }
        let number = number?;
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
        let amount = Amount { doubt: number.is_doubtful.then_some(Doubt::Mark), ..Amount::bare(number.value) };
        self.with_suffix(amount, number.end).or_else(|| self.ends_word(number.end).then_some((amount, number.end)))
    }

    /// `whole` and the fraction at `start`, in a unit of one of `kinds`. Without a unit, it is in inches.
    #[inline]
    fn fraction(&self, start: usize, whole: Decimal, kinds: u32) -> Option<(Amount, usize)> {
        matches!(self.byte(start), b'1'..=b'9' | 0xc2 | 0xe2).then_some(())?;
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
    pub(super) fn rkm(&self, whole: i64, at: usize) -> Option<(Amount, usize)> {
        if !matches!(self.byte(at) | 0x20, b'r' | b'k' | b'm' | b'g' | b'p' | b'n' | b'u' | b'v' | b'a' | 0xe2 | 0xee) {
            return None;
        }
        (self.byte(at + 1).is_ascii_digit() || !self.byte(at).is_ascii()).then_some(())?;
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
    #[inline(always)]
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
        let (second, end) =
            (start > at && !self.byte(start).is_ascii_digit()).then(|| Key::read(self.text, start))??;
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
}
