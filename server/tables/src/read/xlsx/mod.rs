//! Workbooks, read cell by cell so that a sheet is never in memory whole.

mod cells;
mod package;

use std::{
    fmt::Display,
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
    sync::{
        Arc,
        mpsc::{SyncSender, sync_channel},
    },
};

use arrow::array::RecordBatch;
use calamine::{Reader, Xlsx};
use cells::{Cell, Kind, each_row};

use super::{
    Layout, Table,
    header::{self, Header, MAX_TITLE_ROWS},
    raw::{self, RawBuilder},
};
use crate::{Error, Result, contain_panic, names};

/// calamine gives a cell with its formula or with its style, but not with both.
struct Workbook {
    cells: Xlsx<BufReader<Shared>>,
    /// The same again, if it has a format that changes how a cell reads.
    formats: Option<Xlsx<BufReader<Shared>>>,
}

impl Workbook {
    fn new(file: File) -> Result<Self> {
        package::check(&file)?;
        let file = Arc::new(file);
        let open = || Xlsx::new(BufReader::new(Shared { file: file.clone(), at: 0 })).map_err(damaged);
        let mut cells = open()?;
        let has_padding = sheet_names(&cells).first().is_some_and(|sheet| {
            let reader = cells.worksheet_cells_reader(sheet);
            reader.is_ok_and(|reader| reader.styles().iter().any(|style| cells::padded_digits(style) > 1))
        });
        Ok(Self { cells, formats: has_padding.then(open).transpose()? })
    }
}

/// A file with a position of its own.
struct Shared {
    file: Arc<File>,
    at: u64,
}

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(buffer, self.at).inspect(|length| self.at += *length as u64)
    }
}

impl Seek for Shared {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(SeekFrom::Start(self.at))?;
        self.file.seek(to).inspect(|at| self.at = *at)
    }
}

pub fn open(file: File, layout: &Layout, sheet: &str) -> Result<Table> {
    let (mut workbook, sheet, header_row, header) = contain_panic("workbook", || {
        let mut workbook = Workbook::new(file)?;
        let (sheet, header_row, header) = find_header(&mut workbook, layout, sheet)?;
        Ok((workbook, sheet, header_row, header))
    })?;
    let schema = raw::text_schema(&header.names);

    // The cell reader borrows its workbook, so the two live on a thread of their own.
    let (sender, batches) = sync_channel(1);
    let (layout, builder) = (layout.clone(), RawBuilder::new(schema.clone()));
    std::thread::Builder::new().name("xlsx".to_owned()).spawn(move || {
        let mut targets = vec![None; header.width];
        header.sources.iter().enumerate().for_each(|(target, &source)| targets[source] = Some(target));
        let rows = Rows { layout, header, targets, header_row, builder };
        let last = contain_panic("workbook", || rows.send(&mut workbook, &sheet, &sender));
        // Nobody listens if the job has ended.
        let _ = sender.send(last);
    })?;
    Ok(Table::of_batches(schema, batches.into_iter()))
}

/// The visible ones first.
fn sheet_names(workbook: &Xlsx<BufReader<Shared>>) -> Vec<String> {
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    sheets.sort_by_key(|sheet| sheet.visible != calamine::SheetVisible::Visible);
    sheets.into_iter().map(|sheet| sheet.name).collect()
}

/// The first sheet and row that name the most declared fields.
fn find_header(workbook: &mut Workbook, layout: &Layout, wanted: &str) -> Result<(String, u64, Header)> {
    let mut sheets = sheet_names(&workbook.cells);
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
        if best.as_ref().is_some_and(|(named, ..)| *named == layout.fields.len()) {
            break;
        }
        let mut rows_left = MAX_TITLE_ROWS;
        each_row(workbook, sheet, |number, cells| {
            let named = header::fields_named(layout, &cells.iter().map(|cell| &cell.text).collect::<Vec<_>>());
            if best.as_ref().is_none_or(|(most, ..)| named > *most) {
                best = Some((named, sheet, number, cells.clone()));
            }
            rows_left -= 1;
            Ok(rows_left > 0 && named < layout.fields.len())
        })?;
    }
    let (_, sheet, number, cells) = best.ok_or_else(|| header::no_header(layout))?;
    let mut texts = vec![""; cells.iter().map(|cell| cell.column + 1).max().unwrap_or(0)];
    cells.iter().for_each(|cell| texts[cell.column] = &cell.text);
    Ok((sheet.clone(), number, Header::new(layout, &texts)?))
}

struct Rows {
    layout: Layout,
    header: Header,
    /// For each column of the sheet, its place among the wanted ones.
    targets: Vec<Option<usize>>,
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
        let (mut texts, mut fault) = (vec![Some(String::new()); self.header.names.len()], None);
        for cell in &mut *cells {
            let Some(&Some(target)) = self.targets.get(cell.column) else { continue };
            let is_numeric = self.layout.fields.get(target).is_some_and(|field| field.kind.is_numeric());
            texts[target] = match cell.kind {
                Kind::Number if is_numeric => Some(self.layout.spelling.respell_number(&cell.text)),
                Kind::Number | Kind::Text => Some(std::mem::take(&mut cell.text)),
                Kind::Uncalculated => {
                    let (name, remedy) = (&self.header.names[target], "open the workbook in a spreadsheet and save it");
                    fault.get_or_insert_with(|| format!("field `{name}`: its formula has no saved value; {remedy}"));
                    None
                }
            };
        }
        self.builder.push(number, texts);
        // Cells cannot shift as the fields of a line can, so one without a heading matters only if it is to be kept.
        let (width, found) = (self.header.width, cells.last().map_or(0, |cell| cell.column + 1));
        if self.layout.keep_extra && found > width {
            let surplus = cells.iter().filter(|cell| cell.column >= width).map(|cell| cell.text.as_str());
            fault.get_or_insert_with(|| raw::wrong_field_count(found, width, surplus));
        }
        fault.into_iter().for_each(|fault| self.builder.fault(fault));
    }
}

fn damaged(error: impl Display) -> Error {
    Error::Invalid(format!("the file is not a readable xlsx workbook: {error}"))
}
