//! Values cross as text, so that none is rounded.

use std::sync::Arc;

use arrow::{
    array::{ArrayRef, StringViewBuilder},
    datatypes::DataType,
};
use lenswork_tables::{BATCH_BYTES, BATCH_ROWS, FieldType, types};
use odbc_api::{
    Cursor, IntoParameter,
    parameter::{InputParameter, VarWCharBox},
};

use super::failed;
use crate::{
    Argument, ArgumentType, Context, Error, Reply, Result,
    settle::{Settled, Unsettled},
};

/// The library clears all of a buffer for each value, so one long value must not leave it long.
const KEPT_BUFFER: usize = 1024;

pub type Parameters = Vec<Box<dyn InputParameter>>;

pub fn parameters(arguments: &[Argument<'_>]) -> Parameters {
    arguments.iter().map(parameter).collect()
}

fn parameter(argument: &Argument<'_>) -> Box<dyn InputParameter> {
    let text = match (argument.text, argument.kind) {
        (text, ArgumentType::Binary) => return Box::new(text.and_then(|text| hex::decode(text).ok()).into_parameter()),
        (None, _) => return Box::new(VarWCharBox::null()),
        (Some(text), ArgumentType::Integer) if let Ok(number) = text.parse::<i64>() => return Box::new(number),
        (Some(text), ArgumentType::Boolean) => u8::from(text == "true").to_string(),
        (Some(text), ArgumentType::Instant) if let Some(utc) = crate::argument::in_utc(text) => utc,
        (Some(text), _) => text.to_owned(),
    };
    Box::new(VarWCharBox::from_str_slice(&text))
}

pub fn read(cursor: &mut impl Cursor, context: &Context) -> Result<Reply> {
    let names: Vec<String> = cursor.column_names().and_then(Iterator::collect).map_err(failed)?;
    let kinds: Vec<Option<Settled>> = (1..=names.len() as u16)
        .map(|at| cursor.col_data_type(at).map(settled).map_err(failed))
        .collect::<Result<_>>()?;
    let mut held = Unsettled::new(&types::schema(names.iter().map(|name| (name, DataType::Utf8View))), context);
    let mut columns: Vec<StringViewBuilder> = names.iter().map(|_| StringViewBuilder::new()).collect();
    let mut push = |columns: &mut [StringViewBuilder]| {
        held.push(&columns.iter_mut().map(|it| Arc::new(it.finish()) as ArrayRef).collect::<Vec<_>>())
    };
    let (mut count, mut size, mut units, mut bytes) = (0, 0, Vec::new(), Vec::new());
    while let Some(mut row) = cursor.next_row().map_err(failed)? {
        count += 1;
        for ((column, kind), at) in columns.iter_mut().zip(&kinds).zip(1..) {
            let value = match kind {
                Some(Settled::Binary) => {
                    row.get_binary(at, &mut bytes).map_err(failed)?.then(|| Ok(hex::encode(&bytes)))
                }
                _ => row.get_wide_text(at, &mut units).map_err(failed)?.then(|| String::from_utf16(&units)),
            };
            let value = value.transpose().map_err(|_| {
                Error::Database(format!("row {count}: column `{}` is not Unicode", names[at as usize - 1]))
            })?;
            size += value.as_ref().map_or(0, String::len);
            column.append_option(value);
            if units.capacity().max(bytes.capacity()) > KEPT_BUFFER {
                (units, bytes) = Default::default();
            }
        }
        if count % BATCH_ROWS == 0 || size >= BATCH_BYTES {
            push(&mut columns)?;
            size = 0;
            if context.cancel.is_cancelled() {
                return Err(Error::Cancelled);
            }
        }
    }
    push(&mut columns)?;
    Ok(Reply { count: count as u64, rows: Some(held.settle(kinds)?) })
}

/// `None` is text. So is a decimal whose size the driver does not know, or that is too wide.
fn settled(data_type: odbc_api::DataType) -> Option<Settled> {
    use odbc_api::DataType::*;
    Some(Settled::As(match data_type {
        TinyInt | SmallInt | Integer | BigInt => FieldType::Integer,
        Float { .. } | Real | Double => FieldType::Number,
        Numeric { precision, scale } | Decimal { precision, scale } => {
            FieldType::decimal(precision as u32, scale.try_into().ok()?)?
        }
        Bit => FieldType::Boolean,
        Date => FieldType::Date,
        Timestamp { .. } => FieldType::Timestamp,
        Binary { .. } | Varbinary { .. } | LongVarbinary { .. } => return Some(Settled::Binary),
        _ => return None,
    }))
}
