//! The parts of a date pattern.

use crate::{Error, Result, error::quote};

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Clone, Copy)]
pub enum Part {
    Literal(char),
    /// A letter, and how often it is repeated.
    Field(char, usize),
}

pub fn check_pattern(pattern: &str) -> Result<()> {
    parts(pattern).map(drop)
}

pub fn parts(pattern: &str) -> Result<Vec<Part>> {
    const MOST_BYTES: usize = 1000;
    let wrong = |cause: &str| Error::illegal(format!("the date pattern {} {cause}", quote(pattern)));
    if pattern.len() > MOST_BYTES {
        return Err(wrong("is too long"));
    }
    let (mut parts, mut chars, mut is_quoted) = (Vec::new(), pattern.chars().peekable(), false);
    while let Some(next) = chars.next() {
        match next {
            '\'' if chars.next_if_eq(&'\'').is_none() => is_quoted = !is_quoted,
            _ if is_quoted || !next.is_ascii_alphabetic() => parts.push(Part::Literal(next)),
            _ if !"GyYMLwWDdFEuaHkKhmsSzZX".contains(next) => {
                return Err(wrong(&format!(
                    "has the unknown letter `{next}`; put plain text in apostrophes: '{next}'"
                )));
            }
            _ => parts.push(Part::Field(next, 1 + std::iter::from_fn(|| chars.next_if_eq(&next)).count())),
        }
    }
    let has =
        |letters: &str| parts.iter().any(|part| matches!(part, Part::Field(letter, _) if letters.contains(*letter)));
    if is_quoted {
        Err(wrong("has an apostrophe that is never closed"))
    } else if parts.iter().any(|part| matches!(part, Part::Field('X', 4..))) {
        Err(wrong("has more than three `X`s"))
    } else if has("Y") && has("MLdD") && !has("w") {
        Err(wrong("has `Y`, the year of the week, which is a year out around New Year; write `yyyy`"))
    } else {
        Ok(parts)
    }
}
