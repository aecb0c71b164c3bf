//! Workbooks. Text goes into string cells, so it never runs as a formula or loses its leading zeros.

use std::sync::Arc;

use arrow::{
    array::Array,
    datatypes::{DataType, SchemaRef},
};
use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike};
use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};

use super::{Destination, Encoder, Piece, Writer};
use crate::{Error, Result, text::columns_as_text};

pub fn open(schema: &SchemaRef, destination: Destination) -> Result<(Encoder, Box<dyn Writer>)> {
    let mut workbook = Workbook::new();
    let mut start = || {
        let sheet = workbook.add_worksheet_with_constant_memory()?;
        sheet.set_freeze_panes(1, 0)?;
        for (field, column) in schema.fields().iter().zip(0..) {
            let width = if field.data_type().is_string() { 30 } else { 19 };
            sheet.set_column_width(column, width)?;
            sheet.write_string_with_format(0, column, field.name(), &Format::new().set_bold())?;
        }
        Ok(())
    };
    start().map_err(unwritable)?;
    let kinds = schema.fields().iter().map(|field| CellKind::of(field.data_type())).collect();
    let writer = XlsxWriter { workbook, kinds, rows: 0, destination };
    Ok((Arc::new(|batch| Ok(Piece::Batch(batch.clone()))), Box::new(writer)))
}

enum CellKind {
    Text,
    Boolean,
    Number(Format),
    Moment(Format),
}

impl CellKind {
    fn of(data_type: &DataType) -> Self {
        let format = |code: &str| Format::new().set_num_format(code);
        match data_type {
            DataType::Boolean => Self::Boolean,
            DataType::Decimal128(_, scale @ 1..) => Self::Number(format(&format!("0.{}", "0".repeat(*scale as usize)))),
            _ if data_type.is_floating() => Self::Number(Format::new()),
            _ if data_type.is_numeric() => Self::Number(format("0")),
            DataType::Date32 => Self::Moment(format("yyyy-mm-dd")),
            DataType::Timestamp(_, None) => Self::Moment(format("yyyy-mm-dd hh:mm:ss")),
            _ => Self::Text,
        }
    }

    /// A value that the spreadsheet's own type would change is written as text.
    fn write(&self, sheet: &mut Worksheet, row: u32, column: u16, text: &str) -> Result<(), XlsxError> {
        match self {
            Self::Boolean => sheet.write_boolean(row, column, text == "true"),
            Self::Number(format) if let Some(number) = exact_number(text) => {
                sheet.write_number_with_format(row, column, number, format)
            }
            Self::Moment(format) if let Some(moment) = exact_moment(text) => {
                sheet.write_datetime_with_format(row, column, moment, format)
            }
            _ => sheet.write_string(row, column, text),
        }?;
        Ok(())
    }
}

fn exact_number(text: &str) -> Option<f64> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
    let digits = text.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
    // A spreadsheet shows 15 digits. A float's further ones are noise, but a long id's are not.
    (digits <= 15 || number.fract() != 0.0 && number.to_string() == text).then_some(number)
}

fn exact_moment(text: &str) -> Option<NaiveDateTime> {
    let moment = NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f")
        .or_else(|_| text.parse::<NaiveDate>().map(Into::into));
    moment.ok().filter(|moment| (1901..=9999).contains(&moment.year()) && moment.nanosecond() % 1_000_000 == 0)
}

struct XlsxWriter {
    workbook: Workbook,
    kinds: Vec<CellKind>,
    rows: u32,
    destination: Destination,
}

impl Writer for XlsxWriter {
    fn write(&mut self, piece: Piece) -> Result<()> {
        const MAX_ROWS: usize = 1_048_575;
        let Piece::Batch(batch) = piece else { unreachable!("this writer's encoder gives batches") };
        if self.rows as usize + batch.num_rows() > MAX_ROWS {
            return Err(Error::Invalid(format!("a sheet holds at most {MAX_ROWS} rows; choose another format")));
        }
        let sheet = self.workbook.worksheet_from_index(0).map_err(unwritable)?;
        let columns = columns_as_text(batch.columns())?;
        for row in 0..batch.num_rows() {
            self.rows += 1;
            for (at, texts) in columns.iter().enumerate().filter(|(_, texts)| texts.is_valid(row)) {
                self.kinds[at].write(sheet, self.rows, at as u16, texts.value(row)).map_err(|error| {
                    let field = batch.schema_ref().field(at).name();
                    Error::Invalid(format!(
                        "field `{field}` of result row {} does not fit in a workbook: {error}",
                        self.rows
                    ))
                })?;
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.workbook.save_to_writer(&mut self.destination).map_err(unwritable)?;
        Ok(self.destination.flush()?)
    }
}

fn unwritable(error: XlsxError) -> Error {
    Error::Invalid(format!("the workbook cannot be written: {error}"))
}
