//! Walks Thrift's compact form, in which Parquet writes its footer and page headers, without allocating for it.
//!
//! The `parquet` crate keeps its own reader and the sizes that it finds private, and allocates as they say.

use std::io::{self, Read};

/// Calls `visit` with each number and truth value of a struct, and with the ids of the fields that lead to it.
pub fn walk(input: &mut impl Read, visit: &mut impl FnMut(&[i64], i64)) -> io::Result<()> {
    Walker { input, visit, path: Vec::new() }.value(STRUCT, 0)
}

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const STRUCT: u8 = 12;

struct Walker<'a, R, V> {
    input: &'a mut R,
    visit: &'a mut V,
    path: Vec<i64>,
}

impl<R: Read, V: FnMut(&[i64], i64)> Walker<'_, R, V> {
    fn value(&mut self, kind: u8, depth: usize) -> io::Result<()> {
        const MAX_DEPTH: usize = 16;
        match kind {
            _ if depth > MAX_DEPTH => return Err(io::Error::other("its metadata is nested too deep")),
            TRUE | FALSE => (self.visit)(&self.path, (kind == TRUE).into()),
            BYTE => self.skip(1)?,
            4..=6 => {
                let number = self.signed()?;
                (self.visit)(&self.path, number);
            }
            7 => self.skip(8)?,
            8 => self.unsigned().and_then(|length| self.skip(length))?,
            9 | 10 => {
                let head = self.byte()?;
                let count = if head >> 4 == 15 { self.unsigned()? } else { (head >> 4).into() };
                // Every item has a byte at least, so a count that lies meets the end of the input.
                let kind = if matches!(head & 15, TRUE | FALSE) { BYTE } else { head & 15 };
                (0..count).try_for_each(|_| self.value(kind, depth + 1))?;
            }
            STRUCT => {
                let mut id = 0_i64;
                while let head @ 1.. = self.byte()? {
                    id = if head >> 4 == 0 { self.signed()? } else { id.wrapping_add((head >> 4).into()) };
                    self.path.push(id);
                    self.value(head & 15, depth + 1)?;
                    self.path.pop();
                }
            }
            _ => return Err(io::Error::other("its metadata has a value of no known type")),
        }
        Ok(())
    }

    fn byte(&mut self) -> io::Result<u8> {
        let mut byte = [0];
        self.input.read_exact(&mut byte).map_err(cut_short).map(|()| byte[0])
    }

    fn unsigned(&mut self) -> io::Result<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(io::Error::other("its metadata has a number that does not end"))
    }

    fn signed(&mut self) -> io::Result<i64> {
        self.unsigned().map(|number| (number >> 1) as i64 ^ -((number & 1) as i64))
    }

    fn skip(&mut self, length: u64) -> io::Result<()> {
        let skipped = io::copy(&mut self.input.by_ref().take(length), &mut io::sink())?;
        if skipped == length { Ok(()) } else { Err(cut_short(io::ErrorKind::UnexpectedEof.into())) }
    }
}

fn cut_short(error: io::Error) -> io::Error {
    if error.kind() == io::ErrorKind::UnexpectedEof { io::Error::other("its metadata ends too soon") } else { error }
}
