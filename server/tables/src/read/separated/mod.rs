//! CSV, TSV and their kin.
//!
//! This is not the `csv` crate, for three reasons: that accepts a quote that is never closed, drops the quotes of
//! `"Big" bolt`, and reads on one core. Here a file is cut into blocks of whole rows, and each is decoded apart.

mod blocks;
mod decode;
mod scan;

use std::sync::Arc;

pub(super) use blocks::{Block, TextBlocks, last_line_end, lines};
use scan::Scanner;
pub(super) use scan::{Separator, last_row_end};

use super::{
    Layout, Table, Unit,
    header::{self, Header, MAX_TITLE_ROWS},
};
use crate::{Error, Result, limits::MAX_HEAD_BYTES, names};

const SEPARATORS: [u8; 4] = [b'\t', b',', b';', b'|'];
/// For a table of one column. This byte is never part of UTF-8.
const NO_SEPARATOR: u8 = 0xFF;

pub fn open(mut text: TextBlocks, layout: &Layout, separator: &str) -> Result<Table> {
    let stated = stated_separator(&mut text, separator)?;
    let candidates = stated.as_ref().map_or(&SEPARATORS[..], std::slice::from_ref);
    let spaced =
        candidates.iter().filter(|byte| b",;|".contains(byte)).map(|&byte| Separator { byte, is_spaced: true });
    let found = spaced
        .chain(candidates.iter().copied().map(Separator::plain))
        .filter_map(|separator| best_row(&text, separator, layout));
    // Of equally good rows, the one that is cut into the most cells shows the real separator.
    let found = found.min_by_key(|row| std::cmp::Reverse((row.fields_named, row.cells.len())));
    let Some(row) = found else {
        let mut scanner = Scanner::new(text.head(), Separator::plain(candidates[0]));
        let unclosed = std::iter::from_fn(|| scanner.next_row(&mut Vec::new()).transpose()).find_map(Result::err);
        return Err(unclosed.map_or_else(|| header::no_header(layout), |quote| quote.error(text.head(), text.line())));
    };

    let (header, is_cut) = (Header::new(layout, &row.cells), text.cuts_row_at(row.end));
    if (header.is_err() || is_cut) && text.head().contains(&0) {
        return Err(Error::Invalid(
            "the file is not UTF-8 text; if it is UTF-16, give its encoding, such as utf-16le".to_owned(),
        ));
    }
    if is_cut {
        let limit = MAX_HEAD_BYTES >> 20;
        return Err(Error::Limit(format!("the header does not end within the limit of the file's first {limit} MiB")));
    }
    text.skip(row.end)?;
    let separator = if row.cells.len() == 1 { Separator::plain(stated.unwrap_or(NO_SEPARATOR)) } else { row.separator };
    let padded_width = if layout.keep_extra { None } else { Some(row.cells.len()) };
    let decoder = Arc::new(decode::Decoder::new(header?, separator, padded_width));
    let schema = decoder.schema.clone();
    let chunks = text.into_chunks(
        schema.fields().len(),
        move |bytes| last_row_end(bytes, separator),
        move |block| decoder.decode(block),
    );
    Ok(Table { schema, unit: Unit::Line, chunks })
}

/// The separator that the caller gave, or that the file states in a first line such as `sep=;`.
fn stated_separator(text: &mut TextBlocks, given: &str) -> Result<Option<u8>> {
    let in_file = match *text.head() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, b'\r' | b'\n', ..] => Some(separator),
        _ => None,
    };
    if in_file.is_some() {
        text.skip("sep=;".len())?;
    }
    match *given.as_bytes() {
        [] => Ok(in_file),
        [separator] if !b"\"\r\n".contains(&separator) => Ok(Some(separator)),
        _ => Err(Error::Invalid(format!(
            "{} cannot separate the fields of a file; use one ASCII character that is not a quote",
            names::quote(given)
        ))),
    }
}

struct HeaderRow {
    separator: Separator,
    cells: Vec<String>,
    fields_named: usize,
    /// Where the row after it starts.
    end: usize,
}

/// Of the first rows as `separator` cuts them, the first that names the most declared fields.
fn best_row(text: &TextBlocks, separator: Separator, layout: &Layout) -> Option<HeaderRow> {
    let head = text.head();
    let mut scanner = Scanner::new(head, separator);
    let mut spans = Vec::new();
    let mut best: Option<HeaderRow> = None;
    let mut rows_left = MAX_TITLE_ROWS;
    while rows_left > 0 && scanner.next_row(&mut spans).ok().flatten().is_some() {
        if scan::is_blank(head, &spans) {
            continue;
        }
        let cells: Vec<String> =
            spans.iter().map(|span| span.unescape(&String::from_utf8_lossy(&head[span.range()])).into()).collect();
        let fields_named = header::fields_named(layout, &cells);
        if best.as_ref().is_none_or(|best| fields_named > best.fields_named) {
            let is_spaced = spans
                .windows(2)
                .all(|pair| head[pair[0].end..pair[1].start].windows(2).any(|gap| gap == [separator.byte, b' ']));
            let separator = Separator { is_spaced: separator.is_spaced && is_spaced, ..separator };
            best = Some(HeaderRow { separator, cells, fields_named, end: scanner.offset() });
        }
        rows_left = if fields_named == layout.fields.len() { 0 } else { rows_left - 1 };
    }
    best
}
