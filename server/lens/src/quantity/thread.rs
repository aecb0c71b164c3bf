//! Screw threads: `M8x1.25`, `1/4-20 UNC`, `#10-32`, `1/2 NPT`.

use std::fmt::Write;

use rust_decimal::Decimal;

use super::{
    amount::Amount,
    number::{self, Figure, Number},
    scan::Scanner,
    units::{Kind, Suffix},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thread {
    /// The diameter and the pitch, in hundredths of a millimetre.
    Metric(u16, Option<u16>),
    /// The size, the threads per inch, and the series if it is said.
    Inch(Size, Option<u8>, &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Gauge(u8),
    Sixteenths(u8),
}

const PITCHES: [u16; 24] =
    [20, 25, 30, 35, 40, 45, 50, 60, 70, 75, 80, 100, 125, 150, 175, 200, 250, 300, 350, 400, 450, 500, 550, 600];
const SERIES: [&str; 11] = ["UNEF", "UNC", "UNF", "UNS", "UN", "NPTF", "NPT", "BSPP", "BSPT", "BSP", "BSW"];

impl Size {
    /// Only these tell `10-24` from a range and `1/4-20` from a part number.
    fn usual_counts(self) -> &'static [u8] {
        match self {
            Self::Gauge(0) => &[80],
            Self::Gauge(1) => &[64, 72],
            Self::Gauge(2) => &[56, 64],
            Self::Gauge(3) => &[48, 56],
            Self::Gauge(4) => &[40, 48],
            Self::Gauge(5) => &[40, 44],
            Self::Gauge(6) => &[32, 40],
            Self::Gauge(8) => &[32, 36],
            Self::Gauge(10) => &[24, 32],
            Self::Gauge(12) => &[24, 28, 32],
            Self::Sixteenths(2) => &[27, 40],
            Self::Sixteenths(3) => &[24, 32],
            Self::Sixteenths(4) => &[18, 20, 28, 32],
            Self::Sixteenths(5) => &[18, 24, 32],
            Self::Sixteenths(6) => &[16, 18, 24, 32],
            Self::Sixteenths(7) => &[14, 20, 28],
            Self::Sixteenths(8) => &[13, 14, 20, 28],
            Self::Sixteenths(9) => &[12, 18, 24],
            Self::Sixteenths(10) => &[11, 18, 24],
            Self::Sixteenths(12) => &[10, 14, 16, 20],
            Self::Sixteenths(14) => &[9, 14, 20],
            Self::Sixteenths(16) => &[8, 12, 14, 20],
            Self::Sixteenths(18 | 20) => &[7, 8, 12],
            Self::Sixteenths(22 | 24) => &[6, 8, 12],
            Self::Sixteenths(28..) => &[4, 5, 8, 12],
            _ => &[],
        }
    }
}

impl Thread {
    pub fn write(self, mark: char, out: &mut String) {
        match self {
            Self::Metric(diameter, pitch) => {
                for (letter, hundredths) in [('M', diameter)].into_iter().chain(pitch.map(|pitch| ('x', pitch))) {
                    out.push(letter);
                    Figure::new(Decimal::new(hundredths.into(), 2)).write(mark, out);
                }
            }
            Self::Inch(size, count, series) => {
                let _ = match size {
                    Size::Gauge(gauge) => write!(out, "#{gauge}"),
                    Size::Sixteenths(all) => {
                        let halvings = all.trailing_zeros().min(4);
                        match (all / 16, (all % 16) >> halvings, 16 >> halvings) {
                            (whole, 0, _) => write!(out, "{whole}"),
                            (0, above, below) => write!(out, "{above}/{below}"),
                            (whole, above, below) => write!(out, "{whole}-{above}/{below}"),
                        }
                    }
                };
                let _ = count.map(|count| write!(out, "-{count}"));
                out.extend([if series.is_empty() { "" } else { " " }, series]);
            }
        }
    }
}

/// `number` times `factor`, if that is whole.
fn whole<T: TryFrom<i128>>(number: Decimal, factor: i64) -> Option<T> {
    let product = number.checked_mul(factor.into())?.normalize();
    (product.scale() == 0).then(|| product.mantissa().try_into().ok())?
}

impl Scanner<'_> {
    pub(super) fn thread(&self, start: usize) -> Option<(Thread, usize)> {
        if self.byte(start) | 0x20 == b'm' { self.metric(start + 1) } else { self.unified(start) }
    }

    fn metric(&self, start: usize) -> Option<(Thread, usize)> {
        let number = |at| number::decimal(self.text.as_bytes(), at, self.marks);
        // `M2,5` has a decimal comma, and `M4,10` has none.
        let written = number(start).filter(|written| written.value.scale() < 2 && written.value < Decimal::from(5));
        let (digits, end) = number::digits(self.text.as_bytes(), start);
        let whole_only = || {
            Some(Number { value: digits?.into(), end, is_whole: true, is_doubtful: false })
                .filter(|_| self.byte(end) != b'.' || !self.byte(end + 1).is_ascii_digit())
        };
        let written = written
            .filter(|written| {
                self.byte(end) != b',' || written.value > Decimal::ONE && written.value < Decimal::from(4)
            })
            .or_else(whole_only);
        let written = written.filter(|written| self.ends_word(written.end) && self.byte(start) != b'0')?;
        let diameter = whole(written.value, 100).filter(|size| (100..=10_000).contains(size) && size % 10 == 0)?;
        // In `M8x1.25` it is a pitch and in `M3x6` a length: no screw is shorter than a quarter of its width.
        let pitch = || {
            let at = self.after_times(written.end).or_else(|| self.after_any(written.end, &["-"]))?;
            let pitch = number(self.after_any(at, &["p"]).unwrap_or(at))?;
            let hundredths =
                whole(pitch.value, 100).filter(|pitch| PITCHES.contains(pitch) && pitch * 4 <= diameter)?;
            let end = self.after_any(pitch.end, &["mm", "p"]).unwrap_or(pitch.end);
            // With its unit apart, as a description has it, a number is the length unless another follows.
            let apart = self.after_any(end, &[" mm"]);
            apart
                .is_none_or(|end| self.after_times(end).is_some() || !pitch.is_whole && hundredths < 100)
                .then_some(())?;
            let end = apart.unwrap_or(end);
            let is_other = self.byte(end) == b'/' || end == pitch.end && self.unit_at(end).is_some();
            (self.ends_word(end) && !is_other).then_some((Some(hundredths), end))
        };
        let (pitch, end) = pitch().unwrap_or((None, written.end));
        Some((Thread::Metric(diameter, pitch), end))
    }

    fn unified(&self, start: usize) -> Option<(Thread, usize)> {
        let bytes = self.text.as_bytes();
        let numbered = self.after_any(start, &["#", "no.", "no "]).map(|at| self.after_space(at));
        let (digits, digits_end) = number::digits(bytes, numbered.unwrap_or(start));
        let gauge =
            digits.filter(|gauge| *gauge <= 14 && self.ends_word(digits_end)).map(|gauge| Size::Gauge(gauge as u8));
        if numbered.is_some() {
            let bare = (Thread::Inch(gauge?, None, ""), digits_end);
            return Some(self.after_size(gauge?, digits_end).unwrap_or(bare));
        }
        gauge
            .and_then(|gauge| self.after_size(gauge, digits_end))
            .filter(|found| matches!(found.0, Thread::Inch(_, Some(_), _)))
            .or_else(|| {
                let (size, end) = number::fraction(self.text, start).or_else(|| {
                    let number = number::decimal(bytes, start, self.marks)?;
                    let is_mixed = number.is_whole && matches!(self.byte(number.end), b'-' | b' ');
                    let part = is_mixed.then(|| number::fraction(self.text, number.end + 1)).flatten();
                    Some(part.map_or((number.value, number.end), |(part, end)| (number.value + part, end)))
                })?;
                let size = Size::Sixteenths(whole(size, 16).filter(|sixteenths| (1..=96).contains(sixteenths))?);
                self.after_size(size, self.after_any(end, &["\"", "”", "″", "''", " in", "in"]).unwrap_or(end))
            })
    }

    /// The threads per inch or the series, of which a thread needs one.
    fn after_size(&self, size: Size, at: usize) -> Option<(Thread, usize)> {
        let series = |at| {
            let start = self.after_any(at, &["-"]).unwrap_or(self.after_space(at));
            let ends =
                |name: &'static str| Some((name, self.after_any(start, &[name]).filter(|end| self.ends_word(*end))?));
            SERIES.into_iter().find_map(ends)
        };
        let counted = || {
            let hyphen = self.after_any(self.after_space(at), &["-"]).map(|at| self.after_space(at));
            let start = hyphen.or_else(|| self.after_times(at))?;
            let (count, end) = number::digits(self.text.as_bytes(), start);
            let count = u8::try_from(count?).ok().filter(|count| size.usual_counts().contains(count))?;
            if let Some((name, end)) = series(end) {
                return Some((Thread::Inch(size, Some(count), name), end));
            }
            let per_inch = self.after_any(self.after_space(end), &["tpi"]);
            let is_bare = || {
                let goes_on = matches!(self.byte(end), b'.' | b'/') && self.byte(end + 1).is_ascii_digit();
                self.ends_word(end) && !goes_on && self.unit_at(end).is_none()
            };
            // `1/2 x 13` may be a length, unless the length follows.
            let is_count = per_inch.is_some() || is_bare() && (hyphen.is_some() || self.after_times(end).is_some());
            is_count.then_some((Thread::Inch(size, Some(count), ""), per_inch.unwrap_or(end)))
        };
        counted().or_else(|| series(at).map(|(name, end)| (Thread::Inch(size, None, name), end)))
    }

    /// The `x 20` after a thread. Without a unit, it has the thread's.
    pub(super) fn length_after(&self, thread: Thread, at: usize) -> Option<(Amount, usize)> {
        let is_metric = matches!(thread, Thread::Metric(..));
        let start = self.after_times(at).or_else(|| self.after_any(at, &["-"]).filter(|_| is_metric))?;
        let (amount, end) = self.amount(start)?;
        let suffix = amount.suffix.unwrap_or_else(|| Suffix::of(if is_metric { "mm" } else { "in" }));
        (suffix.kinds & Kind::Length.bit() != 0).then_some((Amount { suffix: Some(suffix), ..amount }, end))
    }
}
