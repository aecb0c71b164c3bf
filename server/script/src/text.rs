//! Text that knows which of its pieces are code, written in the project's files, and which are data.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Error, Result, error::quote};

/// What a piece of data is. This decides how it is written, and its spelling never does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Text that anyone may have written.
    Text,
    /// Text that Lenswork made from code alone, such as a formatted date: a value in SQL, but harmless anywhere.
    Stamp,
    /// A field's or a table's name, which SQL takes as a name.
    Name,
    Number,
    Boolean,
    Null,
}

impl Kind {
    /// Whether someone other than the project's authors may have chosen its characters.
    pub(crate) fn is_foreign(self) -> bool {
        matches!(self, Self::Text | Self::Name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Code(&'a str),
    Data(&'a str, Kind),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Text {
    chars: String,
    marks: SmallVec<[Mark; 1]>,
    /// Whether it has more than ASCII, so that Java's positions differ from bytes.
    is_wide: bool,
    /// Half of a character, whose other half may come next. U+FFFD stands for it until then.
    high_surrogate: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Mark {
    start: usize,
    end: usize,
    kind: Kind,
}

/// The pieces, where code has no kind.
type Stored = Vec<(String, Option<Kind>)>;

impl Text {
    pub fn code(chars: &str) -> Self {
        Self::of(chars.to_owned(), None)
    }

    pub fn data(chars: &str, kind: Kind) -> Self {
        let mut text = Self::default();
        text.push_data(chars, kind);
        text
    }

    pub fn null() -> Self {
        Self::data("", Kind::Null)
    }

    /// One piece: data of `kind`, or else code.
    pub(crate) fn of(chars: String, kind: Option<Kind>) -> Self {
        let marks = kind.map(|kind| Mark { start: 0, end: chars.len(), kind }).into_iter().collect();
        Self { is_wide: !chars.is_ascii(), chars, marks, high_surrogate: None }
    }

    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self { chars: String::with_capacity(bytes), ..Self::default() }
    }

    pub fn as_str(&self) -> &str {
        &self.chars
    }

    /// Its characters, unless it is NULL.
    pub fn value(&self) -> Option<&str> {
        (self.kind() != Some(Kind::Null)).then_some(&self.chars)
    }

    /// Its kind, if it is one piece of data and nothing else.
    pub fn kind(&self) -> Option<Kind> {
        match self.marks[..] {
            [Mark { start: 0, end, kind }] if end == self.chars.len() => Some(kind),
            _ => None,
        }
    }

    pub(crate) fn is_wide(&self) -> bool {
        self.is_wide
    }

    pub(crate) fn data_count(&self) -> usize {
        self.marks.len()
    }

    pub(crate) fn bytes_held(&self) -> usize {
        self.chars.len() + self.marks.len() * size_of::<Mark>()
    }

    pub fn has_foreign_data(&self) -> bool {
        self.marks.iter().any(|mark| mark.kind.is_foreign())
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let (mut marks, mut done) = (self.marks.iter().peekable(), 0);
        std::iter::from_fn(move || {
            let start = done;
            if let Some(mark) = marks.next_if(|mark| mark.start == start) {
                done = mark.end;
                return Some(Piece::Data(&self.chars[start..done], mark.kind));
            }
            done = marks.peek().map_or(self.chars.len(), |mark| mark.start);
            (start < done).then(|| Piece::Code(&self.chars[start..done]))
        })
    }

    pub(crate) fn code_has(&self, sign: &str) -> bool {
        self.pieces().any(|piece| matches!(piece, Piece::Code(code) if code.contains(sign)))
    }

    pub(crate) fn clear(&mut self) {
        self.chars.clear();
        self.marks.clear();
        (self.is_wide, self.high_surrogate) = (false, None);
    }

    pub fn push_code(&mut self, code: &str) {
        self.is_wide |= !code.is_ascii();
        self.high_surrogate = None;
        self.chars.push_str(code);
    }

    pub fn push_data(&mut self, chars: &str, kind: Kind) {
        // SQL writes these two as they are, so nothing else may pass for one.
        let kind = match kind {
            Kind::Number if !is_number(chars) => Kind::Text,
            Kind::Boolean if !matches!(chars, "true" | "false") => Kind::Text,
            kind => kind,
        };
        let start = self.chars.len();
        self.push_code(chars);
        self.marks.push(Mark { start, end: self.chars.len(), kind });
    }

    pub fn push_piece(&mut self, piece: Piece<'_>) {
        match piece {
            Piece::Code(code) => self.push_code(code),
            Piece::Data(chars, kind) => self.push_data(chars, kind),
        }
    }

    pub fn push(&mut self, other: &Self) {
        let shift = self.chars.len();
        self.chars.push_str(&other.chars);
        for mark in &other.marks {
            self.marks.push(Mark { start: mark.start + shift, end: mark.end + shift, ..*mark });
        }
        (self.is_wide, self.high_surrogate) = (self.is_wide | other.is_wide, other.high_surrogate);
    }

    /// Adds a Java `char`. The two halves of a character become one again.
    pub(crate) fn push_unit(&mut self, unit: u16, is_data: bool) {
        let start = self.chars.len();
        let high = self.high_surrogate.filter(|_| (0xDC00..0xE000).contains(&unit));
        if high.is_some() {
            self.chars.pop();
        }
        let character = char::decode_utf16(high.into_iter().chain([unit])).flatten().next();
        self.push_code(character.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut [0; 4]));
        self.high_surrogate = (0xD800..0xDC00).contains(&unit).then_some(unit);
        match self.marks.last_mut() {
            Some(mark) if mark.end == start && (high.is_some() || is_data && mark.kind == Kind::Text) => {
                mark.end = self.chars.len()
            }
            _ if is_data && high.is_none() => self.marks.push(Mark { start, end: self.chars.len(), kind: Kind::Text }),
            _ => {}
        }
    }

    /// The kind of whatever an operation makes of this text: `None` is code.
    pub(crate) fn taint(&self) -> Option<Kind> {
        match self.kind() {
            Some(kind @ (Kind::Stamp | Kind::Number)) => Some(kind),
            // A minus that lost its mark could start a comment.
            _ => self
                .pieces()
                .any(|piece| match piece {
                    Piece::Data(chars, kind) => kind.is_foreign() || kind == Kind::Number && chars.starts_with('-'),
                    Piece::Code(_) => false,
                })
                .then_some(Kind::Text),
        }
    }

    /// For SQL that is to stand inside other SQL.
    pub fn without_last_semicolon(&self) -> Self {
        let mut text = self.clone();
        let code = self.marks.last().map_or(0, |mark| mark.end);
        text.chars.truncate(code + self.chars[code..].trim_end_matches(|c: char| c == ';' || c.is_whitespace()).len());
        text
    }

    /// The same characters as code, for an author who has said so.
    pub fn into_code(self) -> Self {
        if self.kind() == Some(Kind::Null) { self } else { Self::of(self.chars, None) }
    }

    /// As a file's path, in which each piece of data stays within one segment.
    pub fn to_path(&self) -> Result<&str> {
        for mark in self.marks.iter().filter(|mark| mark.kind.is_foreign() || mark.kind == Kind::Null) {
            let start = self.chars[..mark.start].rfind('/').map_or(0, |slash| slash + 1);
            let end = self.chars[mark.end..].find('/').map_or(self.chars.len(), |slash| mark.end + slash);
            let is_leaving = |c: char| matches!(c, '/' | '\\') || c.is_control();
            let (chars, segment) = (&self.chars[mark.start..mark.end], &self.chars[start..end]);
            if chars.contains(is_leaving) || matches!(segment, "" | "." | "..") {
                let rule = "data may only be a file's or a folder's own name, or a part of it";
                return Err(Error::new(format!("{} cannot stand in this path: {rule}", quote(chars))));
            }
        }
        Ok(&self.chars)
    }

    /// As a mail header's value, which is one line.
    pub fn to_header(&self) -> String {
        self.chars.replace(|c| is_line_break(c) || c == '\0', " ")
    }

    /// As Python source, which takes no data but numbers.
    pub fn to_python(&self) -> Result<String> {
        let pieces = self.pieces().map(|piece| match piece {
            Piece::Data(chars, kind) if kind.is_foreign() => Err(Error::new(format!(
                "the data {} cannot be written into Python source; read it with a call, such as odiRef.getOption(name), \
                 ctvariable.get(name) or row[name]",
                quote(chars)
            ))),
            Piece::Data(_, Kind::Null) => Ok("None"),
            Piece::Data(chars, Kind::Boolean) => Ok(if chars == "true" { "True" } else { "False" }),
            Piece::Code(chars) | Piece::Data(chars, _) => Ok(chars),
        });
        pieces.collect()
    }
}

impl From<Stored> for Text {
    fn from(pieces: Stored) -> Self {
        let mut text = Self::default();
        for (chars, kind) in &pieces {
            text.push_piece(kind.map_or(Piece::Code(chars), |kind| Piece::Data(chars, kind)));
        }
        text
    }
}

impl From<Text> for Stored {
    fn from(text: Text) -> Self {
        let stored = text.pieces().map(|piece| match piece {
            Piece::Code(chars) => (chars.to_owned(), None),
            Piece::Data(chars, kind) => (chars.to_owned(), Some(kind)),
        });
        stored.collect()
    }
}

pub(crate) fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(crate) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The word at the start of `text`.
pub(crate) fn leading_word(text: &str) -> &str {
    &text[..text.find(|c| !is_word_char(c)).unwrap_or(text.len())]
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Digits, perhaps with a minus before them and a fraction behind.
pub(crate) fn is_plain_decimal(text: &str) -> bool {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    unsigned.split_once('.').map_or(is_digits(unsigned), |(whole, fraction)| is_digits(whole) && is_digits(fraction))
}

fn is_number(text: &str) -> bool {
    is_plain_decimal(text)
        || text.split_once(['e', 'E']).is_some_and(|(mantissa, exponent)| {
            is_plain_decimal(mantissa) && is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
        })
}
