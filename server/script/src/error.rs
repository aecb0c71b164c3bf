//! Why a text could not be made.

use std::fmt;

use crate::{Kind, Text};

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    /// The Java class under which a script may catch it. Mistakes and limits have none.
    class: Option<String>,
    message: Text,
    offset: Option<usize>,
    is_unsupported: bool,
    is_limit: bool,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error that no script can catch.
    pub fn new(message: impl AsRef<str>) -> Self {
        let message = Text::data(message.as_ref(), Kind::Text);
        Self(Box::new(Details { class: None, message, offset: None, is_unsupported: false, is_limit: false }))
    }

    /// A database's refusal.
    pub fn sql(message: impl AsRef<str>) -> Self {
        Self::thrown("SQLException", message)
    }

    pub(crate) fn thrown(class: &str, message: impl AsRef<str>) -> Self {
        Self::exception(class.to_owned(), Text::data(message.as_ref(), Kind::Text))
    }

    pub(crate) fn exception(class: String, message: Text) -> Self {
        Self(Box::new(Details { class: Some(class), message, offset: None, is_unsupported: false, is_limit: false }))
    }

    pub(crate) fn illegal(message: impl AsRef<str>) -> Self {
        Self::thrown("IllegalArgumentException", message)
    }

    pub(crate) fn null(what: impl fmt::Display) -> Self {
        Self::thrown("NullPointerException", format!("{what} is null"))
    }

    /// Well-formed, but beyond what scripts can do here.
    pub(crate) fn unsupported(message: impl AsRef<str>) -> Self {
        let mut error = Self::new(message);
        error.0.is_unsupported = true;
        error
    }

    pub(crate) fn is_unsupported(&self) -> bool {
        self.0.is_unsupported
    }

    /// A script has gone past one of its limits.
    pub(crate) fn limit(message: impl AsRef<str>) -> Self {
        let mut error = Self::new(message);
        error.0.is_limit = true;
        error
    }

    pub fn is_limit(&self) -> bool {
        self.0.is_limit
    }

    /// Gives it a place, unless it has one.
    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    pub(crate) fn moved(mut self, place: impl FnOnce(usize) -> Option<usize>) -> Self {
        self.0.offset = self.0.offset.and_then(place);
        self
    }

    /// The byte of the template's source at which it arose.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }

    pub fn class(&self) -> Option<&str> {
        self.0.class.as_deref()
    }

    pub(crate) fn message(&self) -> &Text {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_BYTES: usize = 2000;
        let message = self.0.message.as_str();
        let shown = &message[..message.floor_char_boundary(MOST_BYTES)];
        let class = self.class().map_or(String::new(), |class| format!("{class}: "));
        write!(formatter, "{class}{shown}{}", if shown.len() < message.len() { "…" } else { "" })
    }
}

impl std::error::Error for Error {}

/// A value as a message shows it: quoted, cut short, and with control characters spelled out.
pub(crate) fn quote(value: &str) -> String {
    let shown = &value[..value.floor_char_boundary(80)];
    let spell = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    format!("'{}{}'", shown.chars().map(spell).collect::<String>(), if shown.len() < value.len() { "…" } else { "" })
}

/// `; did you mean …?`, if one of `known` is near.
pub(crate) fn suggestion<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let unknown = unknown[..unknown.floor_char_boundary(80)].to_lowercase();
    let distances = known.into_iter().map(|name| (strsim::damerau_levenshtein(&unknown, &name.to_lowercase()), name));
    let near = distances.min().filter(|(distance, _)| *distance <= unknown.len() / 3);
    near.map_or(String::new(), |(_, name)| format!("; did you mean `{name}`?"))
}
