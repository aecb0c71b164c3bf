//! A payload as a series of frames, each with its row count and checksum.
//!
//! A reader can so skip to any row without decoding, and never hands on damaged bytes.

use bytes::Bytes;

use crate::{Error, PayloadReader, PayloadWriter, Result};

/// The length, the rows, the body's checksum and the checksum of those three.
const HEADER_BYTES: usize = 16;

impl PayloadWriter {
    pub fn append_frame(&mut self, rows: usize, body: &[u8]) -> Result<()> {
        let length = u32::try_from(body.len()).map_err(|_| std::io::Error::other("a row is larger than 4 GiB"))?;
        let mut header = [length, rows as u32, crc32fast::hash(body)].map(u32::to_le_bytes).concat();
        header.extend(crc32fast::hash(&header).to_le_bytes());
        self.append(&header)?;
        self.append(body)
    }
}

pub struct Frame {
    /// The number of rows in the frames before this one.
    pub first_row: u64,
    pub rows: u64,
    pub body: Bytes,
}

pub struct Frames {
    reader: PayloadReader,
    offset: u64,
    rows: u64,
    from_row: u64,
}

impl Frames {
    /// The frames from the one that holds `from_row`. The last is always given, so there is one to show the schema.
    pub fn new(reader: PayloadReader, from_row: u64) -> Self {
        Self { reader, offset: 0, rows: 0, from_row }
    }

    /// Also the frames without rows.
    pub fn all(reader: PayloadReader) -> Self {
        Self { rows: 1, ..Self::new(reader, 0) }
    }

    fn read(&mut self) -> Result<Option<Frame>> {
        let damaged = || Error::Damaged("a payload fails its checksum".to_owned());
        while self.offset < self.reader.length() {
            let header = self.reader.read_at(self.offset, HEADER_BYTES)?;
            let [length, rows, checksum, header_checksum] =
                std::array::from_fn(|at| u32::from_le_bytes(header.as_chunks().0[at]));
            if crc32fast::hash(&header[..HEADER_BYTES - 4]) != header_checksum {
                return Err(damaged());
            }
            let (start, first_row) = (self.offset + HEADER_BYTES as u64, self.rows);
            self.offset = start + u64::from(length);
            self.rows += u64::from(rows);
            if self.rows > self.from_row || self.offset >= self.reader.length() {
                let body = self.reader.read_at(start, length as usize)?;
                return if crc32fast::hash(&body) == checksum {
                    Ok(Some(Frame { first_row, rows: rows.into(), body }))
                } else {
                    Err(damaged())
                };
            }
        }
        Ok(None)
    }
}

impl Iterator for Frames {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Result<Frame>> {
        self.read().transpose()
    }
}
