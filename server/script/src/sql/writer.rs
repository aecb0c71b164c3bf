//! Follows the code of a text as its database will read it: literals, quoted names, comments and placeholders.

use std::{mem, ops::Range};

use super::{Bindings, Dialect, Placeholder, Statement, outline::Outline};
use crate::{
    Error, Kind, Piece, Result, Text, template,
    text::{is_word_char, leading_word},
};

#[derive(Clone, PartialEq, Eq)]
pub enum Place {
    Code,
    /// With its closing sign.
    Literal(Escapes, char),
    /// With its closing sign, the byte at which it started, and whether it has data.
    Name(char, usize, bool),
    LineComment,
    /// With how many are open.
    BlockComment(usize),
    /// With the tag that ends it.
    DollarQuote(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    /// Only a doubled quote.
    Quotes,
    Backslashes,
    /// Hexadecimal, bits, or an escape character of the author's choice.
    Unknown,
}

pub struct Writer<'a> {
    pub dialect: Dialect,
    pub bindings: Bindings<'a>,
    pub place: Place,
    pub sql: String,
    pub outline: Outline,
    /// Where the word starts that is being written.
    pub word_start: Option<usize>,
    /// Of the literal that has just ended. PostgreSQL reads one that follows as its continuation.
    pub continued: Option<Escapes>,
    /// Whether a backslash is waiting for the character that it escapes.
    pub is_escaping: bool,
    placeholders: Vec<Placeholder>,
    places: Vec<Range<usize>>,
    positional_count: usize,
    divides: bool,
    statements: Vec<Statement>,
}

impl<'a> Writer<'a> {
    pub fn new(dialect: Dialect, bindings: Bindings<'a>, length: usize) -> Self {
        Self {
            dialect,
            bindings,
            place: Place::Code,
            sql: String::with_capacity(length + 16),
            outline: Outline::default(),
            word_start: None,
            continued: None,
            is_escaping: false,
            placeholders: Vec::new(),
            places: Vec::new(),
            positional_count: 0,
            divides: true,
            statements: Vec::new(),
        }
    }

    /// It gives all statements as one.
    pub fn undivided(self) -> Self {
        Self { divides: false, ..self }
    }

    pub fn write(mut self, text: &Text) -> Result<Vec<Statement>> {
        if text.as_str().contains('\0') {
            return Err(Error::new("a NUL character cannot be written into SQL; bind the value as `:name`"));
        }
        let mut pieces = text.pieces().peekable();
        while let Some(piece) = pieces.next() {
            let (chars, kind) = match piece {
                Piece::Code(code) => {
                    self.code(code)?;
                    continue;
                }
                Piece::Data(chars, kind) => (chars, kind),
            };
            // Two literals side by side would be read as one with a quote in it.
            let mut joined: Option<(String, Kind)> = None;
            while let Some(Piece::Data(more, other)) = pieces.next_if(|next| matches!(next, Piece::Data(..))) {
                let (all, all_kind) = joined
                    .get_or_insert_with(|| (chars.to_owned(), if kind.is_foreign() { kind } else { Kind::Stamp }));
                all.push_str(more);
                *all_kind = if other == Kind::Name || other.is_foreign() && *all_kind != Kind::Name {
                    other
                } else {
                    *all_kind
                };
            }
            let next = if let Some(Piece::Code(code)) = pieces.peek() { code } else { "" };
            let (chars, kind) = joined.as_ref().map_or((chars, kind), |(all, kind)| (all, *kind));
            self.data(chars, kind, next)?;
        }
        let unclosed = match self.place {
            Place::Literal(..) | Place::DollarQuote(_) => "a string",
            Place::Name(..) => "a quoted name",
            Place::BlockComment(_) if self.dialect != Dialect::Sqlite => "a comment",
            _ => {
                self.end_statement();
                return Ok(self.statements);
            }
        };
        Err(Error::new(format!("this is not valid SQL: {unclosed} is never closed")))
    }

    fn code(&mut self, mut code: &str) -> Result<()> {
        while let Some(first) = code.chars().next() {
            let length = match &self.place {
                Place::Code => {
                    code = self.token(first, code);
                    continue;
                }
                &Place::Literal(escapes, close) => self.in_literal(escapes, close, first, code),
                &Place::Name(close, start, has_data) => self.in_name(code, close, start, has_data)?,
                Place::LineComment => {
                    self.until(code, if self.dialect == Dialect::Postgres { &['\n', '\r'] } else { &['\n'] })
                }
                &Place::BlockComment(open) => self.in_comment(open, first, code),
                Place::DollarQuote(tag) => {
                    let end = code.find(tag.as_str()).map(|at| at + tag.len());
                    end.inspect(|_| self.place = Place::Code).unwrap_or(code.len())
                }
            };
            self.sql.push_str(&code[..length]);
            code = &code[length..];
        }
        Ok(())
    }

    /// The length up to and with one of `ends`, after which comes code.
    fn until(&mut self, code: &str, ends: &[char]) -> usize {
        code.find(ends).inspect(|_| self.place = Place::Code).map_or(code.len(), |at| at + 1)
    }

    fn in_literal(&mut self, escapes: Escapes, close: char, first: char, code: &str) -> usize {
        match first {
            _ if mem::take(&mut self.is_escaping) => first.len_utf8(),
            '\\' => {
                self.is_escaping = escapes == Escapes::Backslashes;
                1
            }
            // A doubled quote ends the literal and continues it at once.
            _ if first == close => {
                (self.place, self.continued) = (Place::Code, Some(escapes));
                1
            }
            _ => code.find(['\\', close]).unwrap_or(code.len()),
        }
    }

    fn in_name(&mut self, code: &str, close: char, start: usize, has_data: bool) -> Result<usize> {
        if self.dialect == Dialect::SqlServer
            && let Some(at) = code.find(close).filter(|at| code[at + 1..].starts_with(']'))
        {
            return Ok(at + 2);
        }
        let length = self.until(code, &[close]);
        if self.place == Place::Code {
            self.outline.quoted_name(start..self.sql.len() + length);
            if has_data {
                self.check_name_length(&[&self.sql[start + 1..], &code[..length - 1]].concat().replace("\"\"", "\""))?;
            }
        }
        Ok(length)
    }

    fn in_comment(&mut self, open: usize, first: char, code: &str) -> usize {
        self.place = match code.get(..2) {
            Some("*/") if open == 1 => Place::Code,
            Some("*/") => Place::BlockComment(open - 1),
            Some("/*") if matches!(self.dialect, Dialect::Postgres | Dialect::SqlServer) => {
                Place::BlockComment(open + 1)
            }
            _ => return first.len_utf8(),
        };
        2
    }

    /// Writes what `code` starts with, and returns the rest.
    fn token<'c>(&mut self, first: char, code: &'c str) -> &'c str {
        let (is_postgres, rest) = (self.dialect == Dialect::Postgres, &code[first.len_utf8()..]);
        if is_name_char(first) && (first != '$' || self.word_start.is_some()) {
            let length = code.find(|c| !is_name_char(c)).unwrap_or(code.len());
            self.word_start.get_or_insert(self.sql.len());
            self.continued = None;
            return self.copy(code, length);
        }
        let is_mysql = self.dialect == Dialect::Mysql;
        let (escapes, oracle_end) = (self.escapes_of_literal(), self.oracle_quote_end(code));
        let is_in_word = self.end_word();
        let (place, length) = match first {
            _ if first.is_whitespace() => {
                return if self.sql.is_empty() { rest } else { self.copy(code, first.len_utf8()) };
            }
            // MySQL wants a space behind the dashes, which data that follows gets.
            '-' if rest.starts_with('-') && !(is_mysql && rest[1..].starts_with(|c| c > ' ')) => {
                (Place::LineComment, 2)
            }
            '#' if is_mysql => (Place::LineComment, 1),
            '/' if rest.starts_with('*') => (Place::BlockComment(1), 2),
            ';' if self.outline.ends_at_semicolon(self.dialect) => {
                if !self.divides {
                    (self.outline, self.continued) = (Outline::default(), None);
                    return self.copy(code, 1);
                }
                self.end_statement();
                return rest;
            }
            '\'' if let Some(end) = oracle_end => (Place::DollarQuote(end), 2),
            '\'' => (Place::Literal(escapes, first), 1),
            '"' if is_mysql => (Place::Literal(escapes, first), 1),
            '"' => (Place::Name('"', self.sql.len(), false), 1),
            '`' if is_mysql || self.dialect == Dialect::Sqlite => (Place::Name('`', self.sql.len(), false), 1),
            '[' if matches!(self.dialect, Dialect::Sqlite | Dialect::SqlServer) => {
                (Place::Name(']', self.sql.len(), false), 1)
            }
            '$' if is_postgres && let Some(tag) = dollar_tag(code) => (Place::DollarQuote(tag.to_owned()), tag.len()),
            ':' | '?' if let Some(rest) = self.placeholder(first, rest, is_in_word) => return rest,
            ':' if rest.starts_with(':') => (Place::Code, 2),
            _ => (Place::Code, first.len_utf8()),
        };
        match place {
            Place::Code => self.outline.sign(first, self.sql.len()),
            Place::Literal(..) | Place::DollarQuote(_) => self.outline.value(),
            // MySQL runs what stands in such a comment.
            Place::BlockComment(_) if is_mysql && rest[1..].trim_start_matches('M').starts_with('!') => {
                self.outline.value()
            }
            _ => {}
        }
        if !matches!(place, Place::LineComment | Place::BlockComment(_)) {
            self.continued = None;
        }
        self.place = place;
        self.copy(code, length)
    }

    fn copy<'c>(&mut self, code: &'c str, length: usize) -> &'c str {
        self.sql.push_str(&code[..length]);
        &code[length..]
    }

    /// Of a literal that would start here.
    pub fn escapes_of_literal(&self) -> Escapes {
        match self.word_start.map(|start| &self.sql[start..]) {
            _ if self.dialect == Dialect::Mysql => Escapes::Backslashes,
            Some("e" | "E") if self.dialect == Dialect::Postgres => Escapes::Backslashes,
            Some("x" | "X" | "b" | "B") => Escapes::Unknown,
            _ if self.sql.ends_with("U&") || self.sql.ends_with("u&") => Escapes::Unknown,
            _ => self.continued.unwrap_or(Escapes::Quotes),
        }
    }

    /// What ends Oracle's `q'[…]'`, if `code` starts one. Nothing can be escaped in it.
    fn oracle_quote_end(&self, code: &str) -> Option<String> {
        let prefix = &self.sql[self.word_start.filter(|_| self.dialect == Dialect::Oracle)?..];
        let open = code.strip_prefix('\'')?.chars().next().filter(char::is_ascii)?;
        let close = "[{(<".find(open).map_or(open, |at| b"]})>"[at].into());
        (prefix.eq_ignore_ascii_case("q") || prefix.eq_ignore_ascii_case("nq")).then(|| format!("{close}'"))
    }

    /// Returns whether there was one.
    pub fn end_word(&mut self) -> bool {
        let start = self.word_start.take();
        start.inspect(|&start| self.outline.word(&self.sql[start..], start..self.sql.len())).is_some()
    }

    /// Writes the placeholder that starts with `sign`, if it is one, and returns what follows it.
    fn placeholder<'c>(&mut self, sign: char, rest: &'c str, is_in_word: bool) -> Option<&'c str> {
        let (placeholder, length) = match sign {
            // As in JDBC, a doubled one is PostgreSQL's operator.
            '?' if rest.starts_with('?') => {
                self.outline.sign(sign, self.sql.len());
                return Some(self.copy(rest, 1));
            }
            '?' if self.bindings.has_positional => {
                self.positional_count += 1;
                (Placeholder::Positional(self.positional_count - 1), 0)
            }
            // Behind a word it is a slice, as in `a[1:n]`.
            ':' if !is_in_word => self.reference(rest)?,
            _ => return None,
        };
        self.sql.extend(is_in_word.then_some(' '));
        self.bind(placeholder);
        Some(&rest[length..])
    }

    pub fn bind(&mut self, placeholder: Placeholder) {
        self.outline.value();
        self.continued = None;
        self.placeholders.push(placeholder);
        let start = self.sql.len();
        self.dialect.marks().write(self.placeholders.len(), &mut self.sql);
        self.places.push(start..self.sql.len());
    }

    fn reference(&self, code: &str) -> Option<(Placeholder, usize)> {
        let quoted =
            code.strip_prefix('"').and_then(|rest| rest.split_once('"')).map(|(name, _)| (name, name.len() + 2));
        let (name, length) = quoted.unwrap_or_else(|| (leading_word(code), leading_word(code).len()));
        let field = template::position_of_field(self.bindings.fields, name).filter(|_| length > 0);
        field.map(|field| (Placeholder::Field(field), length)).or_else(|| {
            template::variable(code, self.bindings.world?).map(|(value, length)| (Placeholder::Value(value), length))
        })
    }

    fn end_statement(&mut self) {
        self.end_word();
        let (outline, mut sql) = (mem::take(&mut self.outline), mem::take(&mut self.sql));
        let (placeholders, places) = (mem::take(&mut self.placeholders), mem::take(&mut self.places));
        sql.truncate(sql.trim_end().len().max(places.last().map_or(0, |place| place.end)));
        self.continued = None;
        if !outline.is_empty() || !self.divides {
            let (verb, plain_insert) = (outline.verb(self.dialect), outline.plain_insert());
            let may_change_session = outline.may_change_session;
            self.statements.push(Statement { sql, placeholders, places, verb, may_change_session, plain_insert });
        }
    }
}

/// Databases take any character beyond ASCII for a letter.
pub fn is_name_char(character: char) -> bool {
    is_word_char(character) || character == '$' || !character.is_ascii()
}

/// `$$` or `$tag$` at the start of `code`.
fn dollar_tag(code: &str) -> Option<&str> {
    let end = 1 + code[1..].find(|c| c == '$' || !is_name_char(c))?;
    (code[end..].starts_with('$') && !code[1..].starts_with(|c: char| c.is_ascii_digit())).then(|| &code[..=end])
}
