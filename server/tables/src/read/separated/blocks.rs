//! Cuts a text file into blocks of whole rows, and knows the line on which each starts.

use std::{fs::File, io::Read};

use arrow::array::RecordBatch;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::scan::UnclosedQuote;
use crate::{
    BATCH_BYTES, Error, Result, names,
    read::{Chunk, MAX_ROW_BYTES},
};

pub struct Block {
    pub bytes: Vec<u8>,
    pub first_line: u64,
}

impl Block {
    pub fn text(&self) -> Result<&str> {
        utf8(&self.bytes, self.first_line)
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
        let reader = DecodeReaderBytesBuilder::new()
            .encoding(encoding.filter(|encoding| *encoding != encoding_rs::UTF_8))
            .utf8_passthru(true)
            .bom_override(true)
            .strip_bom(true)
            .build(stream);
        let mut blocks = Self { reader: Box::new(reader), pipe, pending: Vec::new(), line: 1, at_end: false };
        blocks.fill(BATCH_BYTES, |head| head.ends_with(b"\n") && is_enough(head))?;
        Ok(blocks)
    }

    /// The start of what is still to be read.
    pub fn head(&self) -> &[u8] {
        &self.pending
    }

    /// The line on which [`Self::head`] starts.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn skip(&mut self, length: usize) -> Result<()> {
        self.take(length).text().map(drop)
    }

    /// The rest of the file. `last_row_end` says where the last whole row of some bytes ends, if one does.
    pub fn into_chunks(
        mut self,
        last_row_end: impl Fn(&[u8]) -> Result<Option<usize>, UnclosedQuote> + Send + 'static,
        decode: impl Fn(Block) -> Result<RecordBatch> + Clone + Send + 'static,
    ) -> Box<dyn Iterator<Item = Result<Chunk>> + Send> {
        Box::new(std::iter::from_fn(move || {
            let decode = decode.clone();
            let block = self.next_block(&last_row_end).transpose()?;
            Some(block.map(|block| Box::new(move || decode(block)) as Chunk))
        }))
    }

    fn next_block(
        &mut self,
        last_row_end: impl Fn(&[u8]) -> Result<Option<usize>, UnclosedQuote>,
    ) -> Result<Option<Block>> {
        let mut size = BATCH_BYTES;
        loop {
            self.fill(size, |bytes| matches!(last_row_end(bytes), Ok(Some(_))))?;
            if self.at_end {
                return Ok((!self.pending.is_empty()).then(|| self.take(self.pending.len())));
            }
            match last_row_end(&self.pending) {
                Ok(Some(end)) => return Ok(Some(self.take(end))),
                Err(quote) if quote.is_final || size >= MAX_ROW_BYTES => {
                    return Err(quote.error(&self.pending, self.line));
                }
                _ if size < MAX_ROW_BYTES => size *= 2,
                _ => {
                    let (line, limit) = (self.line, MAX_ROW_BYTES >> 20);
                    return Err(Error::Invalid(format!(
                        "the row on line {line} is longer than the limit of {limit} MiB"
                    )));
                }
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

    fn take(&mut self, length: usize) -> Block {
        let mut rest = Vec::with_capacity(if self.at_end { 0 } else { BATCH_BYTES });
        rest.extend_from_slice(&self.pending[length..]);
        let mut bytes = std::mem::replace(&mut self.pending, rest);
        bytes.truncate(length);
        let first_line = self.line;
        self.line += line_breaks(&bytes);
        Block { bytes, first_line }
    }
}

/// Counts LF, CRLF and CR.
pub fn line_breaks(bytes: &[u8]) -> u64 {
    let lone_returns = memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}

fn utf8(bytes: &[u8], first_line: u64) -> Result<&str> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let line = first_line + line_breaks(&bytes[..error.valid_up_to()]);
        let byte = bytes[error.valid_up_to()];
        Error::Invalid(format!(
            "line {line} is not UTF-8 (byte 0x{byte:02X}); give the file's encoding, such as windows-1252"
        ))
    })
}
