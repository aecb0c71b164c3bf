//! Text into declared types. A value that does not fit is reported with its cause, never repaired or guessed.

mod date;
mod number;
mod spelling;

use std::{borrow::Cow, sync::Arc};

use arrow::{
    array::{Array, ArrayRef, ArrowPrimitiveType, BooleanArray, NullBufferBuilder, PrimitiveArray, StringViewArray},
    compute::{CastOptions, cast_with_options},
    datatypes::{DataType, Date32Type, Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType},
};
pub use spelling::{Spelling, decimal_mark, parse_locale};

use crate::{FieldType, Result, names, text::as_text};

/// A converted column. Each bad row is NULL in `values`.
pub struct Parsed {
    pub values: ArrayRef,
    /// Row and cause, in row order.
    pub bad: Vec<(usize, String)>,
    /// The places in `bad` of the texts that are values, but could mean two.
    pub ambiguous: Vec<usize>,
}

/// Why a text is not a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Misfit {
    Malformed,
    TooLarge,
    TooPrecise,
    AmbiguousNumber,
    AmbiguousDate,
    ShortYear,
    HasTime,
}

impl Misfit {
    fn explain(self, text: &str, kind: FieldType, spelling: Spelling) -> String {
        let (value, remedy) = (names::quote(text), spelling.remedy());
        match (self, kind) {
            (Self::Malformed | Self::TooPrecise, FieldType::Integer) => value + " is not an integer",
            (Self::Malformed, FieldType::Date) => value + " is not a date, such as 2027-01-31",
            (Self::Malformed, _) => format!("{value} is not a {kind}"),
            (Self::TooLarge, _) => format!("{value} overflows the type {kind}"),
            (Self::TooPrecise, _) => format!("{value} has more decimal places than the type {kind} holds"),
            (Self::AmbiguousNumber, _) => {
                format!("{value} is ambiguous: its mark may be a decimal or a thousands mark; {remedy}")
            }
            (Self::AmbiguousDate, _) => {
                format!("{value} is ambiguous: the day or the month may come first; {remedy}")
            }
            (Self::ShortYear, _) => {
                format!("{value} is ambiguous: it has no year of four digits; save dates as 2027-01-31")
            }
            (Self::HasTime, _) => format!("{value} has a time of day, which a date cannot hold"),
        }
    }
}

/// Converts `column` to `kind`. A column that is not text is read as its own type spells it, whatever `spelling` is.
pub fn column(column: &ArrayRef, kind: FieldType, spelling: Spelling) -> Result<Parsed> {
    if *column.data_type() == kind.arrow() {
        return Ok(Parsed { values: column.clone(), bad: Vec::new(), ambiguous: Vec::new() });
    }
    let spelling = if column.data_type().is_string() { spelling } else { Spelling::PROGRAM };
    Ok(texts(&as_text(column)?, kind, spelling))
}

/// Converts `texts` to `kind`.
pub fn texts(texts: &StringViewArray, kind: FieldType, spelling: Spelling) -> Parsed {
    let mut reader = ColumnReader { texts, kind, spelling, bad: Vec::new(), ambiguous: Vec::new() };
    let values: ArrayRef = match kind {
        FieldType::Text => Arc::new(texts.clone()),
        FieldType::Integer => reader.primitive::<Int64Type>(|text| number::integer(text, spelling)),
        FieldType::Decimal { precision, scale } => {
            reader.primitive::<Decimal128Type>(|text| number::decimal(text, precision, scale, spelling))
        }
        FieldType::Number => reader.primitive::<Float64Type>(|text| number::float(text, spelling)),
        FieldType::Date => reader.primitive::<Date32Type>(|text| date::date(text, spelling)),
        FieldType::Timestamp => reader.primitive::<TimestampMicrosecondType>(|text| date::timestamp(text, spelling)),
        FieldType::Boolean => {
            Arc::new((0..texts.len()).map(|row| reader.value(row, boolean)).collect::<BooleanArray>())
        }
    };
    Parsed { values, bad: reader.bad, ambiguous: reader.ambiguous }
}

/// Converts one value, as a column of one row.
pub fn value(text: &str, kind: FieldType, spelling: Spelling) -> Result<ArrayRef, String> {
    let mut parsed = texts(&StringViewArray::from_iter_values([text]), kind, spelling);
    parsed.bad.pop().map_or(Ok(parsed.values), |(_, cause)| Err(cause))
}

/// Converts what a program would write to the type of a column that exists. The first value that does not fit is an error.
pub fn into_type(values: &StringViewArray, data_type: &DataType) -> Result<ArrayRef> {
    let kind = crate::types::type_name(data_type).parse().map_err(crate::Error::Invalid)?;
    let parsed = texts(values, kind, Spelling::PROGRAM);
    if let Some((_, cause)) = parsed.bad.into_iter().next() {
        return Err(crate::Error::Invalid(cause));
    }
    Ok(cast_with_options(&parsed.values, data_type, &CastOptions { safe: false, ..Default::default() })?)
}

struct ColumnReader<'a> {
    texts: &'a StringViewArray,
    kind: FieldType,
    spelling: Spelling,
    bad: Vec<(usize, String)>,
    ambiguous: Vec<usize>,
}

impl ColumnReader<'_> {
    fn primitive<T: ArrowPrimitiveType>(&mut self, read: impl Fn(&str) -> Result<T::Native, Misfit>) -> ArrayRef {
        let mut nulls = NullBufferBuilder::new(self.texts.len());
        let values = (0..self.texts.len()).map(|row| {
            let value = self.value(row, &read);
            nulls.append(value.is_some());
            value.unwrap_or_default()
        });
        let values = values.collect::<Vec<_>>();
        Arc::new(PrimitiveArray::<T>::new(values.into(), nulls.finish()).with_data_type(self.kind.arrow()))
    }

    #[inline]
    fn value<T>(&mut self, row: usize, read: impl Fn(&str) -> Result<T, Misfit>) -> Option<T> {
        if self.texts.is_null(row) {
            return None;
        }
        let text = self.texts.value(row);
        match read(text) {
            Ok(value) => Some(value),
            Err(_) if self.spelling.blank_is_null() && text.trim().is_empty() => None,
            Err(misfit) => {
                if matches!(misfit, Misfit::AmbiguousNumber | Misfit::AmbiguousDate | Misfit::ShortYear) {
                    self.ambiguous.push(self.bad.len());
                }
                self.bad.push((row, misfit.explain(text, self.kind, self.spelling)));
                None
            }
        }
    }
}

/// `text` with the wide digits and marks of East Asian keyboards as plain ones.
fn narrow(text: &str) -> Cow<'_, str> {
    const WIDE_OFFSET: u32 = '０' as u32 - '0' as u32;
    let plain = |c: char| if ('！'..='～').contains(&c) { char::from((c as u32 - WIDE_OFFSET) as u8) } else { c };
    if text.is_ascii() { text.into() } else { text.chars().map(plain).collect() }
}

fn boolean(text: &str) -> Result<bool, Misfit> {
    let is = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
    match () {
        () if is(["true", "t", "yes", "y", "on", "1"]) => Ok(true),
        () if is(["false", "f", "no", "n", "off", "0"]) => Ok(false),
        () => Err(Misfit::Malformed),
    }
}

#[cfg(test)]
mod tests;
