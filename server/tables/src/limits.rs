//! The limits of input, which bound the memory that reading takes. docs/limits.md states them.

use std::fmt::Display;

use crate::{Error, Result};

/// The longest row, and so the longest field.
pub const MAX_ROW_BYTES: usize = 64 << 20;
/// Above the 16,384 of a spreadsheet, whose exports may end each row with a separator.
pub const MAX_COLUMNS: usize = 20_000;
/// A text file's header ends within this many bytes.
pub const MAX_HEAD_BYTES: usize = 4 << 20;
/// The most of a workbook or a Parquet file that must be in memory at once.
pub const MAX_HELD_BYTES: u64 = 512 << 20;

pub(crate) fn long_row(row: impl Display) -> Error {
    Error::Limit(format!("{row} is longer than the limit of {} MiB", MAX_ROW_BYTES >> 20))
}

pub(crate) fn wide_row(row: impl Display) -> Error {
    Error::Limit(format!("{row} has more than the limit of {MAX_COLUMNS} columns"))
}

/// `remedy` says what to do if `parts` need too many `bytes`.
pub(crate) fn check_held(bytes: u64, parts: impl Display, remedy: &str) -> Result<()> {
    if bytes <= MAX_HELD_BYTES {
        return Ok(());
    }
    Err(Error::Limit(format!("{parts} need more than the limit of {} MiB of memory; {remedy}", MAX_HELD_BYTES >> 20)))
}

/// How far packed input may expand: to `times` its size, and in any case to `floor` bytes.
pub(crate) struct Expansion {
    pub what: &'static str,
    pub floor: u64,
    pub times: u64,
}

impl Expansion {
    pub fn check(&self, packed: u64, unpacked: u64) -> Result<()> {
        let Self { what, floor, times } = *self;
        if unpacked <= floor.max(packed.saturating_mul(times)) {
            return Ok(());
        }
        Err(Error::Limit(format!(
            "the {what} expands beyond the limit, which is {times} times its size or {} MiB; send the rows in a plainer form",
            floor >> 20
        )))
    }
}
