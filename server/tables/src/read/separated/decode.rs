//! Turns a block of rows into a raw batch whose cells point into the block.

use std::sync::Arc;

use arrow::{
    array::{ArrayRef, RecordBatch, StringViewArray, make_view},
    buffer::{Buffer, NullBuffer},
    datatypes::SchemaRef,
};

use super::{
    Block,
    scan::{self, Scanner, Separator, Span},
};
use crate::{
    Result, limits,
    read::{Unit, header::Header, raw},
};

pub struct Decoder {
    pub schema: SchemaRef,
    header: Header,
    separator: Separator,
    /// The length of rows that may have text under the header's empty last cells, as a spreadsheet saves a note.
    padded_width: Option<usize>,
}

impl Decoder {
    pub fn new(header: Header, separator: Separator, padded_width: Option<usize>) -> Self {
        Self { schema: raw::text_schema(&header.names), header, separator, padded_width }
    }

    pub fn decode(&self, block: Block) -> Result<RecordBatch> {
        let text = block.text()?;
        let expected_rows =
            memchr::memchr_iter(b'\n', &block.bytes).count().min(block.bytes.len() / self.header.width.max(1)) + 1;
        let mut columns: Vec<Cells> = self.header.sources.iter().map(|_| Cells::with_capacity(expected_rows)).collect();
        let (mut faults, mut positions) = (Vec::new(), Vec::with_capacity(expected_rows));
        let mut unescaped = String::new();

        let mut scanner = Scanner::new(&block.bytes, self.separator);
        let mut row = Vec::new();
        while let Some(lines_above) =
            scanner.next_row(&mut row).map_err(|quote| quote.error(&block.bytes, block.first_line))?
        {
            if row.len() > limits::MAX_COLUMNS {
                return Err(limits::wide_row(Unit::Line.describe(block.first_line + lines_above)));
            }
            if scan::is_blank(&block.bytes, &row) {
                continue;
            }
            if row.len() != self.header.width && !self.has_harmless_extras(&block.bytes, &row) {
                let surplus = row.iter().skip(self.header.width).map(|span| &text[span.range()]);
                faults.push((positions.len(), raw::wrong_field_count(row.len(), self.header.width, surplus)));
            }
            for (cells, &source) in columns.iter_mut().zip(&self.header.sources) {
                cells.push(row.get(source), text, &mut unescaped);
            }
            positions.push(block.first_line + lines_above);
        }

        let buffers = [Buffer::from_vec(block.bytes), Buffer::from_vec(unescaped.into_bytes())];
        let columns = columns.into_iter().map(|cells| cells.finish(&buffers)).collect();
        raw::assemble(&self.schema, columns, faults, positions)
    }

    fn has_harmless_extras(&self, bytes: &[u8], row: &[Span]) -> bool {
        row.get(self.header.width..)
            .is_some_and(|extras| scan::is_blank(bytes, extras) || Some(row.len()) == self.padded_width)
    }
}

/// One column's views into the block (buffer 0) and into the text that had to be unescaped (buffer 1).
struct Cells {
    views: Vec<u128>,
    missing: Vec<usize>,
}

impl Cells {
    fn with_capacity(rows: usize) -> Self {
        Self { views: Vec::with_capacity(rows), missing: Vec::new() }
    }

    #[inline]
    fn push(&mut self, span: Option<&Span>, block: &str, unescaped: &mut String) {
        let view = match span {
            None => {
                self.missing.push(self.views.len());
                0
            }
            Some(span) if span.has_doubled_quotes => {
                let start = unescaped.len();
                unescaped.push_str(&span.unescape(&block[span.range()]));
                make_view(&unescaped.as_bytes()[start..], 1, start as u32)
            }
            Some(span) => view_of(block, *span),
        };
        self.views.push(view);
    }

    fn finish(self, buffers: &[Buffer; 2]) -> ArrayRef {
        let nulls = (!self.missing.is_empty()).then(|| {
            let mut is_present = vec![true; self.views.len()];
            self.missing.iter().for_each(|&row| is_present[row] = false);
            NullBuffer::from(is_present)
        });
        // SAFETY: each view was made from a `&str` inside the buffer that it names. Checking them all again would
        // cost as much as reading the file.
        #[allow(unsafe_code)]
        Arc::new(unsafe { StringViewArray::new_unchecked(self.views.into(), buffers.to_vec(), nulls) })
    }
}

/// As `make_view`, without a branch on the length of a short text, which no processor can predict.
#[inline]
fn view_of(block: &str, span: Span) -> u128 {
    let text = &block[span.range()];
    match block.as_bytes()[span.start..].first_chunk::<16>() {
        Some(bytes) if text.len() <= 12 => {
            (u128::from_le_bytes(*bytes) & ((1 << (8 * text.len())) - 1)) << 32 | text.len() as u128
        }
        _ => make_view(text.as_bytes(), 0, span.start as u32),
    }
}
