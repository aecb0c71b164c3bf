//! Java's numbers: how they are widened, computed and written.

use std::{cmp::Ordering, fmt};

use crate::{Error, Kind, Result, Text, syntax::Operator};

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
}

use Number::{Double, Float, Int, Long};

impl Number {
    /// Whole numbers from data are `long`s, so that arithmetic on them does not wrap at two billion.
    pub fn parse(text: &str) -> Option<Self> {
        // Reading one counts as no work, so it must be little.
        const MOST_BYTES: usize = 1000;
        let text = Some(text).filter(|text| text.len() <= MOST_BYTES)?;
        text.parse().map(Long).ok().or_else(|| text.parse().ok().filter(|real: &f64| real.is_finite()).map(Double))
    }

    pub fn whole(self) -> Option<i64> {
        matches!(self, Int(_) | Long(_)).then(|| self.as_i64())
    }

    pub fn as_i32(self) -> i32 {
        self.whole().map_or(self.as_f64() as i32, |whole| whole as i32)
    }

    pub fn as_i64(self) -> i64 {
        match self {
            Int(number) => number.into(),
            Long(number) => number,
            _ => self.as_f64() as i64,
        }
    }

    pub fn as_f32(self) -> f32 {
        self.whole().map_or(self.as_f64() as f32, |whole| whole as f32)
    }

    pub fn as_f64(self) -> f64 {
        match self {
            Int(number) => number.into(),
            Long(number) => number as f64,
            Float(number) => number.into(),
            Double(number) => number,
        }
    }

    /// Both in the wider of their types.
    pub fn widen(self, other: Self) -> (Self, Self) {
        match (self, other) {
            (Int(_), Int(_)) => (self, other),
            (Double(_), _) | (_, Double(_)) => (Double(self.as_f64()), Double(other.as_f64())),
            (Float(_), _) | (_, Float(_)) => (Float(self.as_f32()), Float(other.as_f32())),
            _ => (Long(self.as_i64()), Long(other.as_i64())),
        }
    }

    pub fn compare(self, other: Self) -> Option<Ordering> {
        match self.widen(other) {
            (Long(a), Long(b)) => Some(a.cmp(&b)),
            (a, b) => a.as_f64().partial_cmp(&b.as_f64()),
        }
    }

    pub fn negate(self) -> Self {
        match self {
            Int(number) => Int(number.wrapping_neg()),
            Long(number) => Long(number.wrapping_neg()),
            Float(number) => Float(-number),
            Double(number) => Double(-number),
        }
    }

    /// An arithmetic or a bit operation. Whole numbers wrap, as in Java.
    pub fn apply(self, operator: Operator, other: Self) -> Result<Self> {
        use Operator::*;
        let not_whole = || Error::new("shifts and bit operations take whole numbers");
        macro_rules! whole {
            ($a:expr, $b:expr, $unsigned:ty) => {
                match operator {
                    Add => $a.wrapping_add($b),
                    Subtract => $a.wrapping_sub($b),
                    Multiply => $a.wrapping_mul($b),
                    Divide | Remainder if $b == 0 => return Err(Error::thrown("ArithmeticException", "/ by zero")),
                    Divide => $a.wrapping_div($b),
                    Remainder => $a.wrapping_rem($b),
                    ShiftLeft => $a.wrapping_shl($b as u32),
                    ShiftRight => $a.wrapping_shr($b as u32),
                    ShiftUnsigned => ($a as $unsigned).wrapping_shr($b as u32) as _,
                    BitAnd => $a & $b,
                    BitOr => $a | $b,
                    _ => $a ^ $b,
                }
            };
        }
        macro_rules! real {
            ($a:expr, $b:expr) => {
                match operator {
                    Add => $a + $b,
                    Subtract => $a - $b,
                    Multiply => $a * $b,
                    Divide => $a / $b,
                    Remainder => $a % $b,
                    _ => return Err(not_whole()),
                }
            };
        }
        // A shift has the type of its left side alone.
        let is_shift = matches!(operator, ShiftLeft | ShiftRight | ShiftUnsigned);
        let other = if is_shift { Int(other.whole().ok_or_else(not_whole)? as i32) } else { other };
        Ok(match self.widen(other) {
            (Int(a), Int(b)) => Int(whole!(a, b, u32)),
            (Long(a), Long(b)) => Long(whole!(a, b, u64)),
            (Float(a), Float(b)) => Float(real!(a, b)),
            (a, b) => Double(real!(a.as_f64(), b.as_f64())),
        })
    }

    /// A number is as safe as code, unless its sign could start a comment or it is spelled as a word.
    pub fn append_to(self, out: &mut Text) {
        let (mut digits, real);
        let spelling = match self.whole() {
            Some(whole) => {
                digits = itoa::Buffer::new();
                digits.format(whole)
            }
            None => {
                real = self.to_string();
                &real
            }
        };
        match spelling.as_bytes()[0] {
            b'0'..=b'9' => out.push_code(spelling),
            _ => out.push_data(spelling, if self.as_f64().is_finite() { Kind::Number } else { Kind::Stamp }),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (real, (plain, scientific)) = match *self {
            Int(_) | Long(_) => return self.as_i64().fmt(formatter),
            Float(real) => (f64::from(real), (format!("{real}"), format!("{real:E}"))),
            Double(real) => (real, (format!("{real}"), format!("{real:E}"))),
        };
        let pointed = |digits: &str| if digits.contains('.') { digits.to_owned() } else { format!("{digits}.0") };
        match scientific.split_once('E') {
            None if real.is_nan() => formatter.write_str("NaN"),
            None => formatter.write_str(if real > 0.0 { "Infinity" } else { "-Infinity" }),
            Some(_) if real == 0.0 || (1e-3..1e7).contains(&real.abs()) => formatter.write_str(&pointed(&plain)),
            Some((mantissa, exponent)) => write!(formatter, "{}E{exponent}", pointed(mantissa)),
        }
    }
}
