//! Workbooks, read cell by cell so that a sheet is never in memory whole.

use std::{
    fmt::Display,
    fs::File,
    io::BufReader,
    sync::mpsc::{SyncSender, sync_channel},
};

use arrow::array::RecordBatch;
use calamine::{DataRef, ExcelDateTime, Reader, Xlsx};
use chrono::NaiveTime;

use super::{
    Layout, Table,
    header::{self, Header, MAX_TITLE_ROWS},
    raw::{self, RawBuilder},
};
use crate::{Error, Result, contain_panic, names};

type Workbook = Xlsx<BufReader<File>>;

#[derive(Clone, Default)]
struct Cell {
    text: String,
    is_number: bool,
}

impl AsRef<str> for Cell {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

pub fn open(file: File, layout: &Layout, sheet: &str) -> Result<Table> {
    let (mut workbook, sheet, header_row, header) = contain_panic("workbook", || {
        let mut workbook = Workbook::new(BufReader::new(file)).map_err(damaged)?;
        let (sheet, header_row, header) = find_header(&mut workbook, layout, sheet)?;
        Ok((workbook, sheet, header_row, header))
    })?;
    let schema = raw::text_schema(&header.names);

    // The cell reader borrows its workbook, so the two live on a thread of their own.
    let (sender, batches) = sync_channel(1);
    let (layout, builder) = (layout.clone(), RawBuilder::new(schema.clone()));
    std::thread::Builder::new().name("xlsx".to_owned()).spawn(move || {
        let rows = Rows { layout, header, header_row, builder };
        let last = contain_panic("workbook", || rows.send(&mut workbook, &sheet, &sender));
        // Nobody listens if the job has ended.
        let _ = sender.send(last);
    })?;
    Ok(Table::of_batches(schema, batches.into_iter()))
}

/// The first sheet and row that name the most declared fields.
fn find_header(workbook: &mut Workbook, layout: &Layout, wanted: &str) -> Result<(String, u64, Header)> {
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    sheets.sort_by_key(|sheet| sheet.visible != calamine::SheetVisible::Visible);
    let mut sheets: Vec<String> = sheets.into_iter().map(|sheet| sheet.name).collect();
    if !wanted.is_empty() {
        let unknown = || {
            Error::Invalid(format!(
                "the workbook has no sheet {}; {}",
                names::quote(wanted),
                names::hint(wanted, &sheets)
            ))
        };
        sheets = vec![sheets[names::position(&sheets, wanted).ok_or_else(unknown)?].clone()];
    }

    let mut best: Option<(usize, &String, u64, Vec<Cell>)> = None;
    for sheet in &sheets {
        let mut rows_left = MAX_TITLE_ROWS;
        each_row(workbook, sheet, |number, cells| {
            let named = header::fields_named(layout, cells);
            if best.as_ref().is_none_or(|(most, ..)| named > *most) {
                best = Some((named, sheet, number, cells.to_vec()));
            }
            rows_left -= 1;
            Ok(rows_left > 0 && named < layout.fields.len())
        })?;
    }
    let (_, sheet, number, cells) = best.ok_or_else(|| header::no_header(layout))?;
    Ok((sheet.clone(), number, Header::new(layout, &cells)?))
}

struct Rows {
    layout: Layout,
    header: Header,
    header_row: u64,
    builder: RawBuilder,
}

impl Rows {
    /// Sends the full batches and returns the last one.
    fn send(
        mut self,
        workbook: &mut Workbook,
        sheet: &str,
        sender: &SyncSender<Result<RecordBatch>>,
    ) -> Result<RecordBatch> {
        each_row(workbook, sheet, |number, cells| {
            if number > self.header_row {
                self.push(number, cells);
            }
            Ok(!self.builder.is_full() || sender.send(self.builder.finish()).is_ok())
        })?;
        self.builder.finish()
    }

    fn push(&mut self, number: u64, cells: &mut [Cell]) {
        let wanted = self.header.sources.iter().enumerate().map(|(column, &source)| {
            let cell = cells.get_mut(source).map(std::mem::take).unwrap_or_default();
            let respell = cell.is_number && self.layout.fields.get(column).is_some_and(|field| field.kind.is_numeric());
            Some(if respell { self.layout.spelling.respell_number(&cell.text) } else { cell.text })
        });
        self.builder.push(number, wanted);
        // Cells cannot shift as the fields of a line can, so one without a heading matters only if it is to be kept.
        if self.layout.keep_extra && cells.len() > self.header.width {
            let surplus = cells[self.header.width..].iter().map(Cell::as_ref);
            self.builder.fault(raw::wrong_field_count(cells.len(), self.header.width, surplus));
        }
    }
}

/// Calls `visit` with each row that is not empty, up to its last filled cell, for as long as it returns true.
fn each_row(
    workbook: &mut Workbook,
    sheet: &str,
    mut visit: impl FnMut(u64, &mut [Cell]) -> Result<bool>,
) -> Result<()> {
    const MAX_COLUMNS: usize = 16_384;
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let (mut row, mut cells) = (0, Vec::<Cell>::new());
    loop {
        let next = reader.next_cell_with_style_id().map_err(damaged)?;
        if next.as_ref().is_none_or(|(cell, _)| cell.get_position().0 != row) {
            let is_empty = cells.iter().all(|cell| cell.text.trim().is_empty());
            if !is_empty && !visit(u64::from(row) + 1, &mut cells)? {
                return Ok(());
            }
            cells.clear();
        }
        let Some((cell, style)) = next else { return Ok(()) };
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let read = read_cell(cell.get_value(), format.map_or("", |format| &format.format_code));
        let column = cell.get_position().1 as usize;
        row = cell.get_position().0;
        if column >= MAX_COLUMNS {
            return Err(damaged("a cell lies past the last column"));
        }
        if !read.text.is_empty() {
            cells.resize(cells.len().max(column + 1), Cell::default());
            cells[column] = read;
        }
    }
}

fn read_cell(value: &DataRef<'_>, format: &str) -> Cell {
    let text = match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number_text(*number as f64, format),
        DataRef::Float(number) => number_text(*number, format),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Bool(value) => value.to_string(),
        DataRef::DateTime(moment) => moment_text(moment),
        DataRef::Error(error) => error.to_string(),
    };
    Cell { text, is_number: matches!(value, DataRef::Int(_) | DataRef::Float(_)) }
}

/// A number as the spreadsheet means it: 15 digits, so 0.1 + 0.2 is 0.3, and with the zeros of a format like `00000`.
fn number_text(number: f64, format: &str) -> String {
    if number.fract() == 0.0 {
        let width = if format.bytes().all(|byte| byte == b'0') { format.len() } else { 0 };
        return format!("{number:0width$}");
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

fn damaged(error: impl Display) -> Error {
    Error::Invalid(format!("the file is not a readable xlsx workbook: {error}"))
}
