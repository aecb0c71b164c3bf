//! PostgreSQL's `numeric`: digits in base 10,000, read exactly. The crates that read it stop at 28 digits.

use std::fmt;

use lenswork_tables::{FieldType, types::MAX_DECIMAL_DIGITS};

const POSITIVE: u16 = 0;
const NEGATIVE: u16 = 0x4000;
const INFINITY: u16 = 0xD000;
const NEGATIVE_INFINITY: u16 = 0xF000;

pub struct Numeric<'a> {
    /// The power of 10,000 of the first digit.
    weight: i32,
    sign: u16,
    /// The decimal places to show.
    scale: u16,
    digits: &'a [[u8; 2]],
}

impl<'a> Numeric<'a> {
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let [_, weight, sign, scale, digits @ ..] = bytes.as_chunks().0 else { return None };
        Some(Self {
            weight: i16::from_be_bytes(*weight).into(),
            sign: u16::from_be_bytes(*sign),
            scale: u16::from_be_bytes(*scale),
            digits,
        })
    }

    /// The digit that counts 10,000 to the `power`.
    fn digit(&self, power: i32) -> u16 {
        usize::try_from(self.weight - power)
            .ok()
            .and_then(|at| self.digits.get(at))
            .map_or(0, |digit| u16::from_be_bytes(*digit))
    }

    /// The value times 10 to the `scale`, unless it is not a number.
    pub fn scaled(&self, scale: u8) -> Option<i128> {
        let (whole_groups, places) = (i32::from(scale / 4), u32::from(scale % 4));
        let mut value: i128 = 0;
        for power in (-whole_groups..=self.weight).rev() {
            value = value.checked_mul(10_000)?.checked_add(self.digit(power).into())?;
        }
        let last_places = self.digit(-whole_groups - 1) / 10u16.pow(4 - places);
        value = value.checked_mul(10i128.pow(places))?.checked_add(last_places.into())?;
        match self.sign {
            POSITIVE => Some(value),
            NEGATIVE => Some(-value),
            _ => None,
        }
    }
}

impl fmt::Display for Numeric<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.sign {
            POSITIVE => {}
            NEGATIVE => out.write_str("-")?,
            INFINITY => return out.write_str("Infinity"),
            NEGATIVE_INFINITY => return out.write_str("-Infinity"),
            _ => return out.write_str("NaN"),
        }
        write!(out, "{}", self.digit(self.weight.max(0)))?;
        (0..self.weight).rev().try_for_each(|power| write!(out, "{:04}", self.digit(power)))?;
        (0..i32::from(self.scale)).try_for_each(|place| {
            let digit = self.digit(-1 - place / 4) / 10u16.pow(3 - place as u32 % 4) % 10;
            write!(out, "{}{digit}", if place == 0 { "." } else { "" })
        })
    }
}

/// The most digits that a column's values have had before and after the point.
#[derive(Default)]
pub struct Extent {
    whole: usize,
    scale: usize,
    has_non_number: bool,
}

impl Extent {
    pub fn include(&mut self, text: &str) {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        self.whole = self.whole.max(whole.trim_start_matches(['-', '0']).len());
        self.scale = self.scale.max(fraction.len());
        self.has_non_number |= text.ends_with(char::is_alphabetic);
    }

    /// A decimal if one holds every value, and otherwise text, which is exact too.
    pub fn kind(&self) -> FieldType {
        if self.has_non_number || self.whole + self.scale > MAX_DECIMAL_DIGITS.into() {
            return FieldType::Text;
        }
        FieldType::Decimal { precision: MAX_DECIMAL_DIGITS, scale: self.scale as u8 }
    }
}

/// The binary form of `value / 10^scale`: a header, and then digits to the base 10,000.
pub fn encode(value: i128, scale: u32) -> Vec<u8> {
    // The lowest digit is filled up with zeros, so that the point falls between two.
    let (lowest, mut rest) = (10_u128.pow(scale % 4), value.unsigned_abs());
    let mut digits = Vec::from_iter((lowest > 1).then(|| (rest % lowest * (10_000 / lowest)) as u16));
    rest /= lowest;
    while rest > 0 {
        digits.push((rest % 10_000) as u16);
        rest /= 10_000;
    }
    let weight = digits.len() as i16 - scale.div_ceil(4) as i16 - 1;
    let header = [digits.len() as u16, weight as u16, if value < 0 { 0x4000 } else { 0 }, scale as u16];
    header.into_iter().chain(digits.into_iter().rev()).flat_map(u16::to_be_bytes).collect()
}
