//! Values as text: the one spelling that records, separated files and messages all use.

use std::{fmt::Write, sync::Arc};

use arrow::{
    array::{Array, ArrayRef, AsArray, StringViewArray, StringViewBuilder},
    compute::cast,
    datatypes::{DataType, Field, Int64Type},
    json::writer::{EncoderOptions, make_encoder},
    util::display::{ArrayFormatter, FormatOptions},
};

use crate::Result;

const FORMATS: FormatOptions<'static> =
    FormatOptions::new().with_display_error(false).with_timestamp_format(Some("%Y-%m-%d %H:%M:%S%.f"));

/// Each value of `column` as text. NULL stays NULL; lists and objects become JSON.
pub fn as_text(column: &ArrayRef) -> Result<StringViewArray> {
    match column.data_type() {
        DataType::Utf8View => Ok(column.as_string_view().clone()),
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Null => {
            Ok(cast(column, &DataType::Utf8View)?.as_string_view().clone())
        }
        DataType::Int64 => {
            let mut digits = itoa::Buffer::new();
            let mut texts = StringViewBuilder::with_capacity(column.len());
            for value in column.as_primitive::<Int64Type>() {
                texts.append_option(value.map(|value| digits.format(value)));
            }
            Ok(texts.finish())
        }
        nested if nested.is_nested() => {
            let field = Arc::new(Field::new("", nested.clone(), true));
            let options = EncoderOptions::default().with_explicit_nulls(true);
            let mut encoder = make_encoder(&field, column, &options)?;
            let mut json = Vec::new();
            spell_each(column, |row, text| {
                json.clear();
                encoder.encode(row, &mut json);
                text.push_str(simdutf8::basic::from_utf8(&json).map_err(std::io::Error::other)?);
                Ok(())
            })
        }
        _ => {
            let formatter = ArrayFormatter::try_new(column, &FORMATS)?;
            spell_each(column, |row, text| Ok(formatter.value(row).write(text as &mut dyn Write)?))
        }
    }
}

fn spell_each(column: &ArrayRef, mut spell: impl FnMut(usize, &mut String) -> Result<()>) -> Result<StringViewArray> {
    let nulls = column.logical_nulls();
    let mut texts = StringViewBuilder::with_capacity(column.len());
    let mut text = String::new();
    for row in 0..column.len() {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            texts.append_null();
            continue;
        }
        text.clear();
        spell(row, &mut text)?;
        texts.append_value(&text);
    }
    Ok(texts.finish())
}

/// [`as_text`] for several columns.
pub fn columns_as_text(columns: &[ArrayRef]) -> Result<Vec<StringViewArray>> {
    columns.iter().map(as_text).collect()
}

/// `column` without control characters, but for tabs, line breaks and those in `separator`.
pub fn without_controls(column: &StringViewArray, separator: &str) -> StringViewArray {
    let unwanted = |c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r') && !separator.contains(c);
    if !column.iter().flatten().any(|text| text.contains(unwanted)) {
        return column.clone();
    }
    column.iter().map(|text| text.map(|text| text.replace(unwanted, ""))).collect()
}

/// Texts may point into a block that holds other columns and rows too, and would keep all of that in memory.
pub fn compact(column: &ArrayRef) -> ArrayRef {
    column.as_string_view_opt().map_or_else(|| column.clone(), |texts| Arc::new(texts.gc()))
}
