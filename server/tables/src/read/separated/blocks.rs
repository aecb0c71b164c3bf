//! Cuts a text file into blocks of whole rows, and knows the line on which each starts.

use std::{fs::File, io::Read};

use arrow::array::RecordBatch;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::scan::UnclosedQuote;
use crate::{
    BATCH_BYTES, BATCH_CELLS, Error, Result,
    limits::{self, MAX_HEAD_BYTES, MAX_ROW_BYTES},
    names,
    read::{Chunk, Unit, header::MAX_TITLE_ROWS},
};

pub struct Block {
    pub bytes: Vec<u8>,
    pub first_line: u64,
    /// The encoding that it was in, if that has no replacement character of its own.
    decoded_from: Option<&'static Encoding>,
}

impl Block {
    pub fn text(&self) -> Result<&str> {
        let line = |at: usize| self.first_line + line_breaks(&self.bytes[..at]);
        let text = simdutf8::compat::from_utf8(&self.bytes).map_err(|error| {
            let (line, byte) = (line(error.valid_up_to()), self.bytes[error.valid_up_to()]);
            Error::Invalid(format!(
                "line {line} is not UTF-8 (byte 0x{byte:02X}); give the file's encoding, such as windows-1252"
            ))
        })?;
        match self.decoded_from.and_then(|encoding| Some((encoding.name(), text.find(char::REPLACEMENT_CHARACTER)?))) {
            Some((name, at)) => {
                Err(Error::Invalid(format!("line {} is not {name}; give the file's real encoding", line(at))))
            }
            None => Ok(text),
        }
    }
}

pub struct TextBlocks {
    reader: Box<dyn Read + Send>,
    /// What the reader reads, if that may pause.
    pipe: Option<File>,
    /// Read, but not yet part of a block.
    pending: Vec<u8>,
    line: u64,
    at_end: bool,
    decoded_from: Option<&'static Encoding>,
}

impl TextBlocks {
    /// If the `pipe` behind the stream pauses, `is_enough` says whether the lines so far will do as the head.
    pub fn open(
        (stream, pipe): (Box<dyn Read + Send>, Option<File>),
        encoding: &str,
        is_enough: impl Fn(&[u8]) -> bool,
    ) -> Result<Self> {
        let unknown = || {
            Error::Invalid(format!(
                "{} is not an encoding; try windows-1252, utf-16le or shift_jis",
                names::quote(encoding)
            ))
        };
        let encoding = match encoding {
            "" => None,
            label => Some(Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)?),
        };
        // UTF-8 passes through undecoded, so that bad bytes are reported, not replaced.
        let other = encoding.filter(|encoding| *encoding != encoding_rs::UTF_8);
        let reader = DecodeReaderBytesBuilder::new()
            .encoding(other)
            .utf8_passthru(other.is_none())
            .bom_override(true)
            .strip_bom(true)
            .build(stream);
        let decoded_from = encoding.filter(|encoding| encoding.output_encoding() != encoding_rs::UTF_8);
        let mut blocks =
            Self { reader: Box::new(reader), pipe, pending: Vec::new(), line: 1, at_end: false, decoded_from };
        let mut size = BATCH_BYTES;
        loop {
            blocks.fill(size, |head| head.ends_with(b"\n") && is_enough(head))?;
            if blocks.pending.len() < size
                || size >= MAX_HEAD_BYTES
                || line_breaks(&blocks.pending) > MAX_TITLE_ROWS as u64
            {
                return Ok(blocks);
            }
            size *= 2;
        }
    }

    /// The start of what is still to be read.
    pub fn head(&self) -> &[u8] {
        &self.pending
    }

    /// Whether a row that ends at `end` of [`Self::head`] does so only because that ends there.
    pub fn cuts_row_at(&self, end: usize) -> bool {
        end == self.pending.len() && !self.at_end && !matches!(self.pending.last(), Some(b'\n' | b'\r'))
    }

    /// The line on which [`Self::head`] starts.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn skip(&mut self, length: usize) -> Result<()> {
        self.take(length, line_breaks(&self.pending[..length])).text().map(drop)
    }

    /// The rest of the file, for batches of `width` columns. `last_row_end` says where the last whole row of some bytes ends, if one does.
    pub fn into_chunks(
        mut self,
        width: usize,
        last_row_end: impl Fn(&[u8]) -> Result<Option<usize>, UnclosedQuote> + Send + 'static,
        decode: impl Fn(Block) -> Result<RecordBatch> + Clone + Send + 'static,
    ) -> Box<dyn Iterator<Item = Result<Chunk>> + Send> {
        Box::new(std::iter::from_fn(move || {
            let decode = decode.clone();
            let block = self.next_block(width, &last_row_end).transpose()?;
            Some(block.map(|block| Box::new(move || decode(block)) as Chunk))
        }))
    }

    fn next_block(
        &mut self,
        width: usize,
        last_row_end: impl Fn(&[u8]) -> Result<Option<usize>, UnclosedQuote>,
    ) -> Result<Option<Block>> {
        let end = self.whole_rows(width, &last_row_end)?;
        let (lines, mut most_lines) = (line_breaks(&self.pending[..end]), BATCH_CELLS / width + 2);
        // Rows that are much shorter than their header would make a huge batch.
        while lines > most_lines as u64 {
            let cut = memchr::memchr2_iter(b'\n', b'\r', &self.pending).nth(most_lines).unwrap_or(0);
            if let Ok(Some(end)) = last_row_end(&self.pending[..=cut]) {
                return Ok(Some(self.take(end, line_breaks(&self.pending[..end]))));
            }
            most_lines *= 2;
        }
        Ok((end > 0).then(|| self.take(end, lines)))
    }

    /// Reads on until some rows are whole, and returns their length.
    fn whole_rows(
        &mut self,
        width: usize,
        last_row_end: impl Fn(&[u8]) -> Result<Option<usize>, UnclosedQuote>,
    ) -> Result<usize> {
        // Each column of a batch has a cost of its own, which a few dozen rows should share.
        const BYTES_PER_COLUMN: usize = 256;
        let mut size = BATCH_BYTES.max(width * BYTES_PER_COLUMN).next_power_of_two();
        loop {
            self.fill(size, |bytes| matches!(last_row_end(bytes), Ok(Some(_))))?;
            if self.at_end {
                return Ok(self.pending.len());
            }
            match last_row_end(&self.pending) {
                Ok(Some(end)) => return Ok(end),
                Err(quote) if quote.is_final => return Err(quote.error(&self.pending, self.line)),
                _ if size < MAX_ROW_BYTES => size *= 2,
                Err(_) => {
                    let row = Unit::Line.describe(self.line);
                    return Err(limits::long_row(format!("{row} has an unclosed quote, or")));
                }
                Ok(None) => return Err(limits::long_row(Unit::Line.describe(self.line))),
            }
        }
    }

    fn fill(&mut self, size: usize, is_enough: impl Fn(&[u8]) -> bool) -> Result<()> {
        let mut filled = self.pending.len();
        self.pending.resize(size.max(filled), 0);
        while filled < size && !self.at_end && !(filled > 0 && self.has_paused() && is_enough(&self.pending[..filled]))
        {
            match self.reader.read(&mut self.pending[filled..]) {
                Ok(0) => self.at_end = true,
                Ok(length) => filled += length,
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        self.pending.truncate(filled);
        Ok(())
    }

    fn has_paused(&self) -> bool {
        const PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
        self.pipe.as_ref().is_some_and(|pipe| poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&PAUSE)) == Ok(0))
    }

    fn take(&mut self, length: usize, lines: u64) -> Block {
        let mut rest = Vec::with_capacity(if self.at_end { 0 } else { BATCH_BYTES });
        rest.extend_from_slice(&self.pending[length..]);
        let mut bytes = std::mem::replace(&mut self.pending, rest);
        bytes.truncate(length);
        let first_line = self.line;
        self.line += lines;
        Block { bytes, first_line, decoded_from: self.decoded_from }
    }
}

/// Counts LF, CRLF and CR.
pub fn line_breaks(bytes: &[u8]) -> u64 {
    let lone_returns = memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}

/// As `str::lines`, for LF, CRLF and CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// Where the last whole line ends. A last CR may be the first half of a CRLF.
pub fn last_line_end(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr2(b'\n', b'\r', bytes.strip_suffix(b"\r").unwrap_or(bytes)).map(|at| at + 1)
}
