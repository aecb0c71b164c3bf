//! Finds the fields of separated text.
//!
//! A quote counts only where it opens a field. Such a field ends at a quote that is followed by the separator or a
//! line break. If other text follows on the same line, as in `"Big" bolt`, the quotes are plain text.

use std::{borrow::Cow, ops::Range};

use wide::u8x32;

use super::blocks::line_breaks;
use crate::{Error, limits::MAX_COLUMNS};

#[derive(Clone, Copy)]
pub struct Separator {
    pub byte: u8,
    /// Whether a space after it belongs to it, as in `id, name`.
    pub is_spaced: bool,
}

impl Separator {
    pub const fn plain(byte: u8) -> Self {
        Self { byte, is_spaced: false }
    }

    fn starts_field(self, before: &[u8]) -> bool {
        match *before {
            [] | [.., b'\n' | b'\r'] => true,
            [.., byte, b' '] if self.is_spaced => byte == self.byte,
            [.., byte] => byte == self.byte,
        }
    }
}

/// Where a field's text is, without the quotes around it.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    pub has_doubled_quotes: bool,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn unescape(self, text: &str) -> Cow<'_, str> {
        if self.has_doubled_quotes { text.replace("\"\"", "\"").into() } else { text.into() }
    }
}

#[derive(Debug)]
pub struct UnclosedQuote {
    at: usize,
    /// Whether more input could not change the finding.
    pub is_final: bool,
}

impl UnclosedQuote {
    pub fn error(&self, bytes: &[u8], first_line: u64) -> Error {
        let line = first_line + line_breaks(&bytes[..self.at]);
        Error::Invalid(format!(
            "the row on line {line} has an unclosed quote; end the field with a quote, and double any quote inside it"
        ))
    }
}

/// Reads the field that opens with the quote at `open`: its text and the place of the separator or line break
/// after it, or nothing if the quote is plain text.
fn quoted_field(bytes: &[u8], open: usize, separator: u8) -> Result<Option<(Span, usize)>, UnclosedQuote> {
    let mut span = Span { start: open + 1, end: open + 1, has_doubled_quotes: false };
    loop {
        span.end += memchr::memchr(b'"', &bytes[span.end..]).ok_or(UnclosedQuote { at: open, is_final: false })?;
        if bytes.get(span.end + 1) != Some(&b'"') {
            break;
        }
        span.has_doubled_quotes = true;
        span.end += 2;
    }
    let padding = bytes[span.end + 1..].iter().take_while(|&&byte| byte == b' ' && byte != separator).count();
    let after = span.end + 1 + padding;
    match bytes.get(after) {
        None | Some(b'\n' | b'\r') => Ok(Some((span, after))),
        Some(&byte) if byte == separator => Ok(Some((span, after))),
        // The quote that seemed to close this field belongs to a later row.
        Some(_) if memchr::memchr2(b'\n', b'\r', &bytes[span.range()]).is_some() => {
            Err(UnclosedQuote { at: open, is_final: true })
        }
        Some(_) => Ok(None),
    }
}

/// Where the last whole row ends, in bytes that start with a row and may stop anywhere. It looks only at quotes.
pub fn last_row_end(bytes: &[u8], separator: Separator) -> Result<Option<usize>, UnclosedQuote> {
    // A last CR may be the first half of a CRLF.
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    let end_within =
        |range: Range<usize>| memchr::memrchr2(b'\n', b'\r', &bytes[range.clone()]).map(|at| range.start + at + 1);
    let (mut end, mut unquoted_from, mut searched) = (None, 0, 0);
    while let Some(open) = memchr::memchr(b'"', &bytes[searched..]).map(|at| searched + at) {
        searched = open + 1;
        if !separator.starts_field(&bytes[..open]) {
            continue;
        }
        end = end_within(unquoted_from..open).or(end);
        unquoted_from = open;
        match quoted_field(bytes, open, separator.byte) {
            Ok(Some((_, after))) => (unquoted_from, searched) = (after, after),
            Ok(None) => {}
            Err(unclosed) => return end.map(Some).ok_or(unclosed),
        }
    }
    Ok(end_within(unquoted_from..bytes.len()).or(end))
}

pub fn is_blank(bytes: &[u8], row: &[Span]) -> bool {
    row.iter().all(|span| bytes[span.range()].iter().all(u8::is_ascii_whitespace))
}

/// Walks whole rows, finding separators and line breaks 64 bytes at a time.
pub struct Scanner<'a> {
    bytes: &'a [u8],
    separator: Separator,
    offset: usize,
    lines: u64,
    /// Where the 64 bytes start that `stops` describes.
    window: usize,
    /// A bit for each separator or line break of the window that is still ahead.
    stops: u64,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8], separator: Separator) -> Self {
        let mut scanner = Self { bytes, separator, offset: 0, lines: 0, window: 0, stops: 0 };
        scanner.load_window(0);
        scanner
    }

    /// Where the next row starts.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Puts the next row's fields in `row`, and returns the number of lines above it. Of too many fields it puts
    /// one more than the limit.
    #[inline]
    pub fn next_row(&mut self, row: &mut Vec<Span>) -> Result<Option<u64>, UnclosedQuote> {
        row.clear();
        if self.offset >= self.bytes.len() {
            return Ok(None);
        }
        let lines_above = self.lines;
        let mut start = self.offset;
        loop {
            let quoted = if self.bytes.get(start) == Some(&b'"') { self.skip_quoted(start)? } else { None };
            let stop = self.next_stop();
            if row.len() <= MAX_COLUMNS {
                row.push(quoted.unwrap_or(Span { start, end: stop, has_doubled_quotes: false }));
            }
            start = stop + 1;
            match self.bytes.get(stop) {
                Some(&byte) if byte == self.separator.byte => {
                    start += usize::from(self.separator.is_spaced && self.bytes.get(start) == Some(&b' '));
                    continue;
                }
                Some(b'\r') if self.bytes.get(start) == Some(&b'\n') => start = self.next_stop() + 1,
                _ => {}
            }
            self.offset = start.min(self.bytes.len());
            self.lines += 1;
            return Ok(Some(lines_above));
        }
    }

    fn skip_quoted(&mut self, open: usize) -> Result<Option<Span>, UnclosedQuote> {
        let Some((span, after)) = quoted_field(self.bytes, open, self.separator.byte)? else { return Ok(None) };
        if memchr::memchr2(b'\n', b'\r', &self.bytes[span.range()]).is_some() {
            self.lines += line_breaks(&self.bytes[span.range()]);
        }
        match after - self.window {
            passed @ 0..64 => self.stops &= u64::MAX << passed,
            _ => self.load_window(after),
        }
        Ok(Some(span))
    }

    /// The next separator or line break, or the end.
    #[inline]
    fn next_stop(&mut self) -> usize {
        while self.stops == 0 {
            if self.window + 64 >= self.bytes.len() {
                return self.bytes.len();
            }
            self.load_window(self.window + 64);
        }
        let stop = self.window + self.stops.trailing_zeros() as usize;
        self.stops &= self.stops - 1;
        stop
    }

    #[inline]
    fn load_window(&mut self, start: usize) {
        let is_stop = |byte: &u8| [self.separator.byte, b'\n', b'\r'].contains(byte);
        let stops_of = |half: [u8; 32]| {
            let is = |byte| u8x32::from(half).simd_eq(u8x32::splat(byte));
            u64::from((is(self.separator.byte) | is(b'\n') | is(b'\r')).to_bitmask())
        };
        let rest = &self.bytes[start..];
        self.window = start;
        self.stops = match rest.as_chunks::<32>().0 {
            [low, high, ..] => stops_of(*low) | stops_of(*high) << 32,
            _ => rest.iter().rev().fold(0, |stops, byte| stops << 1 | u64::from(is_stop(byte))),
        };
    }
}
