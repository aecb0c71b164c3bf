//! Finds the placeholders of a statement: `?` and `:name`, outside literals, quoted names and comments.

use std::fmt::Write;

use sqlparser::{
    dialect::{PostgreSqlDialect, SQLiteDialect},
    tokenizer::{Location, Token, Tokenizer, Whitespace},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placeholder {
    /// The nth `?`, from 0.
    Positional(usize),
    Named(String),
}

/// SQL with its placeholders numbered as its database wants them.
#[derive(Clone, Debug)]
pub struct Statement {
    pub(crate) sql: String,
    pub placeholders: Vec<Placeholder>,
}

impl Statement {
    /// `:name` is a placeholder if `is_param` says so. `??` is a question mark, as in JDBC.
    pub fn new(text: &str, dialect: Dialect, is_param: impl Fn(&str) -> bool) -> Result<Self, String> {
        let tokens = match dialect {
            Dialect::Sqlite => Tokenizer::new(&SQLiteDialect {}, text).tokenize_with_location(),
            Dialect::Postgres => Tokenizer::new(&PostgreSqlDialect {}, text).tokenize_with_location(),
        };
        let mut statement = Self { sql: String::new(), placeholders: Vec::new() };
        let mut offsets = Offsets { text, offset: 0, location: Location::new(1, 1) };
        let mut code_start = 0;
        for token in tokens.map_err(|error| error.to_string())?.iter().filter(|token| is_opaque(&token.token)) {
            let (start, end) = (offsets.of(token.span.start), offsets.of(token.span.end));
            statement.push_code(&text[code_start..start], dialect, &is_param);
            statement.sql.push_str(&text[start..end]);
            code_start = end;
        }
        statement.push_code(&text[code_start..], dialect, &is_param);
        Ok(statement)
    }

    /// How many values the `?`s take.
    pub fn positional_count(&self) -> usize {
        self.placeholders.iter().filter(|placeholder| matches!(placeholder, Placeholder::Positional(_))).count()
    }

    /// The tokenizer reads `=?` and `?||` as operators, so the code between literals is searched as text.
    fn push_code(&mut self, mut code: &str, dialect: Dialect, is_param: impl Fn(&str) -> bool) {
        while let Some(at) = code.find(['?', ':']) {
            self.sql.push_str(&code[..at]);
            let (sign, rest) = code[at..].split_at(1);
            let name = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
            let (placeholder, length) = match sign {
                _ if rest.starts_with(sign) => {
                    self.sql.push_str(if sign == "?" { "?" } else { "::" });
                    code = &rest[1..];
                    continue;
                }
                "?" => (Placeholder::Positional(self.positional_count()), 0),
                _ if is_param(name) => (Placeholder::Named(name.to_owned()), name.len()),
                _ => {
                    self.sql.push(':');
                    code = rest;
                    continue;
                }
            };
            self.placeholders.push(placeholder);
            let sign = if dialect == Dialect::Sqlite { '?' } else { '$' };
            let _ = write!(self.sql, "{sign}{} ", self.placeholders.len());
            code = &rest[length..];
        }
        self.sql.push_str(code);
    }
}

fn is_opaque(token: &Token) -> bool {
    match token {
        Token::Word(word) => word.quote_style.is_some(),
        Token::Whitespace(space) => {
            matches!(space, Whitespace::SingleLineComment { .. } | Whitespace::MultiLineComment(_))
        }
        Token::SingleQuotedString(_)
        | Token::DoubleQuotedString(_)
        | Token::DollarQuotedString(_)
        | Token::EscapedStringLiteral(_)
        | Token::NationalStringLiteral(_)
        | Token::UnicodeStringLiteral(_) => true,
        _ => false,
    }
}

/// Turns lines and columns, asked for in order, into byte offsets.
struct Offsets<'a> {
    text: &'a str,
    offset: usize,
    location: Location,
}

impl Offsets<'_> {
    fn of(&mut self, wanted: Location) -> usize {
        while self.location < wanted
            && let Some(character) = self.text[self.offset..].chars().next()
        {
            let Location { line, column } = self.location;
            self.location =
                if character == '\n' { Location::new(line + 1, 1) } else { Location::new(line, column + 1) };
            self.offset += character.len_utf8();
        }
        self.offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_holds_placeholders() {
        let text = "select 'é?', \"a?\", $x$:n$x$, n::text, j ?? 'k' -- why?\nfrom t where a=?and b=?||:n and c[1:m]";
        let statement = Statement::new(text, Dialect::Postgres, |name| name == "n").unwrap();
        let expected =
            "select 'é?', \"a?\", $x$:n$x$, n::text, j ? 'k' -- why?\nfrom t where a=$1 and b=$2 ||$3  and c[1:m]";
        assert_eq!(statement.sql, expected);
        assert_eq!(
            statement.placeholders,
            [Placeholder::Positional(0), Placeholder::Positional(1), Placeholder::Named("n".into())]
        );
    }
}
