//! `COPY FROM`: in binary if every field has its column's type, and otherwise as text, which the server converts.

use std::pin::pin;

use arrow::{
    array::{Array, ArrayRef, AsArray, RecordBatch},
    datatypes::{
        DataType, Date32Type, Decimal128Type, Float64Type, Int32Type, Int64Type, TimeUnit, TimestampMicrosecondType,
    },
};
use bytes::Bytes;
use futures::SinkExt;
use lenswork_script::sql::Dialect;
use lenswork_tables::text::columns_as_text;

use super::{
    Link,
    columns::{EPOCH_DAYS, EPOCH_MICROS},
    failed, numeric,
};
use crate::{Destination, Error, Result};

const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: &[u8] = &[0xff, 0xff];

/// Writes a row's value behind its length, or gives nothing if the column's type cannot hold it.
type Encoder<'a> = Box<dyn Fn(usize, &mut Vec<u8>) -> Option<()> + 'a>;

pub fn run(link: &mut Link, destination: &Destination, batches: &mut dyn Iterator<Item = RecordBatch>) -> Result<()> {
    let Some(first) = batches.next() else { return Ok(()) };
    let is_binary = encoders(&first, destination).is_some();
    let (columns, format) = (destination.column_list(Dialect::Postgres), if is_binary { "binary" } else { "text" });
    let sql = format!("copy {} ({columns}) from stdin (format {format})", destination.table);
    let mut sink = pin!(link.with_client(async |client| client.copy_in::<_, Bytes>(&sql).await.map_err(failed))?);
    let mut send = |bytes: Bytes| link.with_client(async |_| sink.send(bytes).await.map_err(failed));
    if is_binary {
        send(HEADER.into())?;
    }
    for batch in [first].into_iter().chain(batches) {
        send(if is_binary { binary(&batch, destination)? } else { text(&batch)? }.into())?;
    }
    if is_binary {
        send(TRAILER.into())?;
    }
    link.with_client(async |_| sink.as_mut().finish().await.map(drop).map_err(failed))
}

fn binary(batch: &RecordBatch, destination: &Destination) -> Result<Vec<u8>> {
    let misfit = || Error::Database("a value does not fit its column".to_owned());
    let (encoders, mut out) =
        (encoders(batch, destination).ok_or_else(misfit)?, Vec::with_capacity(128 * batch.num_rows()));
    let nulls: Vec<_> =
        batch.columns().iter().map(|column| column.logical_nulls().filter(|it| it.null_count() > 0)).collect();
    for row in 0..batch.num_rows() {
        out.extend((encoders.len() as i16).to_be_bytes());
        for (encode, nulls) in encoders.iter().zip(&nulls) {
            match nulls {
                Some(nulls) if nulls.is_null(row) => out.extend((-1_i32).to_be_bytes()),
                _ => encode(row, &mut out).ok_or_else(misfit)?,
            }
        }
    }
    Ok(out)
}

fn encoders<'a>(batch: &'a RecordBatch, destination: &Destination) -> Option<Vec<Encoder<'a>>> {
    batch.columns().iter().zip(&destination.slots).map(|(column, slot)| encoder(column, &slot.type_name)).collect()
}

#[inline]
fn put(bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
    out.extend(i32::try_from(bytes.len()).ok()?.to_be_bytes());
    out.extend_from_slice(bytes);
    Some(())
}

fn encoder<'a>(column: &'a ArrayRef, type_name: &str) -> Option<Encoder<'a>> {
    macro_rules! each {
        ($array:expr, |$value:ident| $bytes:expr) => {{
            let array = $array;
            Box::new(move |row, out| {
                let $value = array.value(row);
                put(&$bytes, out)
            })
        }};
    }
    let base = type_name.split('(').next().filter(|_| !type_name.ends_with(']'))?;
    Some(match (column.data_type(), base) {
        (DataType::Null, _) => Box::new(|_, _| None),
        (DataType::Int64, "bigint") => each!(column.as_primitive::<Int64Type>(), |it| it.to_be_bytes()),
        (DataType::Int64, "integer") => {
            each!(column.as_primitive::<Int64Type>(), |it| i32::try_from(it).ok()?.to_be_bytes())
        }
        (DataType::Int64, "smallint") => {
            each!(column.as_primitive::<Int64Type>(), |it| i16::try_from(it).ok()?.to_be_bytes())
        }
        (DataType::Int32, "integer") => each!(column.as_primitive::<Int32Type>(), |it| it.to_be_bytes()),
        (DataType::Int32, "bigint") => each!(column.as_primitive::<Int32Type>(), |it| i64::from(it).to_be_bytes()),
        (DataType::Float64, "double precision") => each!(column.as_primitive::<Float64Type>(), |it| it.to_be_bytes()),
        (DataType::Boolean, "boolean") => each!(column.as_boolean(), |it| [u8::from(it)]),
        (DataType::Utf8View, "text" | "character varying" | "character" | "json") => {
            each!(column.as_string_view(), |it| *it.as_bytes())
        }
        (DataType::Binary, "bytea") => each!(column.as_binary::<i32>(), |it| *it),
        (DataType::Date32, "date") => {
            each!(column.as_primitive::<Date32Type>(), |it| it.checked_sub(EPOCH_DAYS)?.to_be_bytes())
        }
        (DataType::Timestamp(TimeUnit::Microsecond, _), _) if base.starts_with("timestamp") => {
            each!(column.as_primitive::<TimestampMicrosecondType>(), |it| it.checked_sub(EPOCH_MICROS)?.to_be_bytes())
        }
        (&DataType::Decimal128(_, scale @ 0..), "numeric") => {
            each!(column.as_primitive::<Decimal128Type>(), |it| numeric::encode(it, scale as u32))
        }
        _ => return None,
    })
}

fn text(batch: &RecordBatch) -> Result<Vec<u8>> {
    let (texts, mut out) = (columns_as_text(batch.columns())?, Vec::with_capacity(128 * batch.num_rows()));
    for row in 0..batch.num_rows() {
        for (column, original) in texts.iter().zip(batch.columns()) {
            let mut rest = if column.is_null(row) { &[][..] } else { column.value(row).as_bytes() };
            out.extend_from_slice(match () {
                () if column.is_null(row) => br"\N",
                () if original.data_type().is_binary() => br"\\x",
                () => b"",
            });
            while let Some(at) = rest.iter().position(|byte| matches!(byte, b'\\' | b'\t' | b'\n' | b'\r')) {
                out.extend_from_slice(&rest[..at]);
                out.extend([b'\\', b"\\tnr"[b"\\\t\n\r".iter().position(|known| *known == rest[at]).unwrap_or(0)]]);
                rest = &rest[at + 1..];
            }
            out.extend_from_slice(rest);
            out.push(b'\t');
        }
        out.pop();
        out.push(b'\n');
    }
    Ok(out)
}
