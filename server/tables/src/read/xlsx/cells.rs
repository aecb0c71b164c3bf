//! A sheet's cells as their author sees them.

use calamine::{DataRef, ExcelDateTime};
use chrono::NaiveTime;

use super::{Workbook, damaged};
use crate::{
    Result,
    limits::{self, MAX_ROW_BYTES},
    read::Unit,
};

#[derive(Clone)]
pub struct Cell {
    pub column: usize,
    pub text: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Number,
    /// A formula that a program wrote, and that no spreadsheet has worked out since.
    Uncalculated,
}

/// Calls `visit` with the number and the filled cells of each row that has any, for as long as it returns true.
pub fn each_row(
    workbook: &mut Workbook,
    sheet: &str,
    mut visit: impl FnMut(u64, &mut Vec<Cell>) -> Result<bool>,
) -> Result<()> {
    const SHEET_COLUMNS: usize = 16_384;
    let Workbook { cells: source, formats } = workbook;
    let mut reader = source.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut formats = formats.as_mut().map(|it| it.worksheet_cells_reader(sheet)).transpose().map_err(damaged)?;
    let (mut row, mut cells, mut bytes) = (0, Vec::<Cell>::new(), 0);
    loop {
        let next = reader.next_cell_with_formula_metadata().map_err(damaged)?;
        if next.as_ref().is_none_or(|cell| u64::from(cell.pos.0) + 1 != row) {
            let is_empty = cells.iter().all(|cell| cell.text.trim().is_empty() && cell.kind != Kind::Uncalculated);
            if !is_empty && !visit(row, &mut cells)? {
                return Ok(());
            }
            cells.clear();
            bytes = 0;
        }
        let Some(cell) = next else { return Ok(()) };
        let mut digits = 0;
        if let Some(formats) = &mut formats
            && let Some((_, style)) = formats.next_cell_with_style_id().map_err(damaged)?
        {
            digits = formats.styles().get(style).map_or(0, padded_digits);
        }
        let (column, text) = (cell.pos.1 as usize, cell_text(&cell.value, digits));
        row = u64::from(cell.pos.0) + 1;
        if column >= SHEET_COLUMNS || cells.len() == SHEET_COLUMNS && !text.is_empty() {
            return Err(damaged("a cell lies past the last column"));
        }
        bytes += text.len();
        if bytes > MAX_ROW_BYTES {
            return Err(limits::long_row(Unit::Row.describe(row)));
        }
        let kind = match cell.value {
            DataRef::Int(_) | DataRef::Float(_) => Kind::Number,
            DataRef::Empty if cell.formula.is_some() => Kind::Uncalculated,
            _ if text.is_empty() => continue,
            _ => Kind::Text,
        };
        cells.push(Cell { column, text, kind });
    }
}

/// The digits of a format such as `00000`.
pub fn padded_digits(style: &calamine::Style) -> usize {
    let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
    if code.len() < 256 && code.bytes().all(|byte| byte == b'0') { code.len() } else { 0 }
}

fn cell_text(value: &DataRef<'_>, digits: usize) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number_text(*number as f64, digits),
        DataRef::Float(number) => number_text(*number, digits),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Bool(value) => value.to_string(),
        DataRef::DateTime(moment) => moment_text(moment),
        DataRef::Error(error) => error.to_string(),
    }
}

/// A number as the spreadsheet means it: 15 digits, so 0.1 + 0.2 is 0.3. A whole one has at least `digits`.
fn number_text(number: f64, digits: usize) -> String {
    if number.fract() == 0.0 {
        return format!("{number:0digits$}");
    }
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}

fn moment_text(moment: &ExcelDateTime) -> String {
    if let Some(duration) = moment.as_duration().filter(|_| moment.is_duration() || moment.as_f64() < 1.0) {
        let (sign, seconds) = (if duration.num_seconds() < 0 { "-" } else { "" }, duration.num_seconds().abs());
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match moment.as_datetime() {
        Some(moment) if moment.time() == NaiveTime::MIN => moment.date().to_string(),
        Some(moment) => moment.to_string(),
        None => moment.as_f64().to_string(),
    }
}
