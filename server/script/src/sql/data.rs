//! How data is written in each place of a statement. It arrives unchanged, or is refused.

use super::{
    Dialect, Placeholder,
    writer::{Escapes, Place, Writer, is_name_char},
};
use crate::{
    Error, Kind, Result,
    error::quote,
    template,
    text::{is_line_break, is_word_char},
};

impl Writer<'_> {
    /// `next` is the code that follows.
    pub fn data(&mut self, chars: &str, kind: Kind, next: &str) -> Result<()> {
        let refused = |place: &str| Err(Error::new(format!("the data {} cannot be written {place}", quote(chars))));
        if kind == Kind::Name && self.binds_field(chars) {
            return Ok(());
        }
        let is_in_word = self.word_start.is_some() || self.sql.ends_with(['$', '@']) || next.starts_with(is_name_char);
        let is_joined = is_in_word || kind != Kind::Name && (self.sql.ends_with('.') || next.starts_with('.'));
        if self.place == Place::Code && !is_joined && kind != Kind::Name {
            self.outline.value();
        }
        let is_nested = self.outline.is_nesting || matches!(self.place, Place::DollarQuote(_));
        match self.place.clone() {
            Place::LineComment => {
                self.sql.extend(self.sql.ends_with("--").then_some(' '));
                self.sql.push_str(&chars.replace(is_line_break, " "))
            }
            Place::BlockComment(_) if !kind.is_foreign() || !self.is_in_live_comment() => self.comment(chars),
            Place::BlockComment(_) => return refused("into a comment that the database runs"),
            _ if is_nested && kind.is_foreign() => return refused("into SQL inside SQL, which takes only numbers"),
            _ if self.is_escaping => return refused("behind a backslash"),
            Place::Literal(Escapes::Unknown, _) if !chars.chars().all(is_word_char) => {
                return refused("into this kind of literal");
            }
            Place::Literal(escapes, close) => self.escaped(chars, escapes, close),
            Place::Name(']', ..) if chars.contains(']') && self.dialect == Dialect::Sqlite => {
                return refused("into a name in brackets");
            }
            Place::Name(close, start, _) => {
                self.sql.push_str(&chars.replace(close, &format!("{close}{close}")));
                self.place = Place::Name(close, start, true);
            }
            Place::DollarQuote(_) if kind == Kind::Stamp => self.sql.push_str(chars),
            Place::Code if is_joined => {
                if kind == Kind::Null || !chars.chars().all(is_word_char) {
                    return refused("into a name, which takes only letters, digits and `_`");
                }
                let start = *self.word_start.get_or_insert(self.sql.len());
                self.sql.push_str(chars);
                self.continued = None;
                self.check_name_length(&[&self.sql[start..], crate::text::leading_word(next)].concat())?;
            }
            Place::Code | Place::DollarQuote(_) => self.value(chars, kind, next)?,
        }
        Ok(())
    }

    fn value(&mut self, chars: &str, kind: Kind, next: &str) -> Result<()> {
        match kind {
            Kind::Null => self.sql.push_str("NULL"),
            Kind::Number if chars.starts_with('-') => self.sql.extend(["(", chars, ")"]),
            Kind::Boolean if matches!(self.dialect, Dialect::Oracle | Dialect::SqlServer) => {
                self.sql.push(if chars == "true" { '1' } else { '0' })
            }
            Kind::Number | Kind::Boolean => self.sql.push_str(chars),
            Kind::Name => {
                self.check_name_length(chars)?;
                let is_quote = |c| matches!(c, '"' | '`' | ']');
                self.sql.extend(self.sql.ends_with(is_quote).then_some(' '));
                let start = self.sql.len();
                self.sql.push_str(&self.dialect.quote(chars));
                self.outline.quoted_name(start..self.sql.len());
                self.sql.extend(next.starts_with(is_quote).then_some(' '));
            }
            Kind::Text | Kind::Stamp => {
                // Against a quote it would be a literal's continuation, and against `U&` another kind of literal.
                self.sql.extend(self.sql.ends_with(['\'', '&']).then_some(' '));
                let escapes = self.escapes_of_literal();
                if escapes == Escapes::Unknown {
                    return Err(Error::new(format!("the data {} cannot continue the literal before it", quote(chars))));
                }
                self.sql.push_str(if self.dialect == Dialect::SqlServer { "N'" } else { "'" });
                self.escaped(chars, escapes, '\'');
                self.sql.push('\'');
                self.sql.extend(next.starts_with('\'').then_some(' '));
                self.continued = Some(escapes);
                return Ok(());
            }
        }
        self.continued = None;
        Ok(())
    }

    fn escaped(&mut self, chars: &str, escapes: Escapes, close: char) {
        // SQL Server drops a backslash and the line break behind it, unless both are doubled.
        let kept = (self.dialect == Dialect::SqlServer)
            .then(|| chars.replace("\\\n", "\\\\\n\n").replace("\\\r\n", "\\\\\r\n\r\n"));
        for part in kept.as_deref().unwrap_or(chars).split_inclusive([close, '\\']) {
            self.sql.push_str(part);
            let is_doubled = part.ends_with(close) || part.ends_with('\\') && escapes == Escapes::Backslashes;
            self.sql.extend(part.chars().next_back().filter(|_| is_doubled));
        }
    }

    /// A field's name behind a colon, as a column list writes it, is that field.
    fn binds_field(&mut self, name: &str) -> bool {
        let follows_colon = self.place == Place::Code && self.sql.ends_with(':') && !self.sql.ends_with("::");
        let field = template::position_of_field(self.bindings.fields, name).filter(|_| follows_colon);
        if let Some(field) = field {
            self.sql.pop();
            self.bind(Placeholder::Field(field));
        }
        field.is_some()
    }

    /// The spaces keep it from making a comment's start or end with the code beside it.
    fn comment(&mut self, chars: &str) {
        let inner = chars.replace(is_line_break, " ").replace('*', " * ");
        let gap = if inner.starts_with(is_word_char) && inner.ends_with(is_word_char) { "" } else { " " };
        self.sql.extend([gap, &inner, gap]);
    }

    /// Inside MySQL's `/*! … */`.
    fn is_in_live_comment(&self) -> bool {
        self.sql.rfind("/*").is_some_and(|start| self.sql[start + 2..].trim_start_matches('M').starts_with('!'))
    }

    /// PostgreSQL would cut a longer name short, and so mean another.
    pub fn check_name_length(&self, name: &str) -> Result<()> {
        const MOST_BYTES: usize = 63;
        if self.dialect == Dialect::Postgres && name.len() > MOST_BYTES {
            return Err(Error::new(format!("the name {} is longer than PostgreSQL's {MOST_BYTES} bytes", quote(name))));
        }
        Ok(())
    }
}
