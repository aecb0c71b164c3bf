//! A table's name, as an author writes it.

use lenswork_script::{Piece, Text, sql::Dialect};
use lenswork_tables::names;

#[derive(Clone, Debug)]
pub struct TableName {
    /// Valid SQL.
    pub written: String,
    /// As the database's catalogue has them.
    pub schema: Option<String>,
    pub name: String,
    /// As it would be in quotes, if that is another table.
    pub as_spelled: Option<Box<Self>>,
}

fn is_word_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl TableName {
    /// From `name` or `schema.name`, either of which may be quoted. Data in it is letters, digits and `_`.
    pub fn new(text: &Text, dialect: Dialect) -> Result<Self, String> {
        for piece in text.pieces() {
            if let Piece::Data(chars, _) = piece
                && (!chars.chars().all(is_word_char) || text.value().is_none())
            {
                return Err(format!(
                    "the data {} cannot be part of a table's name, which takes only letters, digits and `_`",
                    names::quote(chars)
                ));
            }
        }
        let wrong = || {
            format!(
                "{} is not a table's name; write NAME or SCHEMA.NAME, in quotes if it has other signs",
                names::quote(text.as_str())
            )
        };
        let (mut parts, mut rest) = (Vec::new(), text.as_str().trim());
        loop {
            let (part, after) = part(rest, dialect).ok_or_else(wrong)?;
            parts.push(part);
            match after.strip_prefix('.') {
                Some(next) if parts.len() == 1 => rest = next,
                _ if after.is_empty() => break,
                _ => return Err(wrong()),
            }
        }
        let written = parts.iter().map(|(_, written)| written.as_str()).collect::<Vec<_>>().join(".");
        let (name, schema) = (parts.pop().ok_or_else(wrong)?.0, parts.pop().map(|(schema, _)| schema));
        if dialect == Dialect::Postgres && name.len() > 63 {
            return Err(format!("the name {} is longer than PostgreSQL's 63 bytes", names::quote(&name)));
        }
        let spelled = text.as_str().trim();
        let is_folded = !spelled.contains(['"', '`', '[']) && dialect.fold(spelled) != spelled;
        let quoted = spelled.split('.').map(|part| dialect.quote(part)).collect::<Vec<_>>().join(".");
        let as_spelled = is_folded.then(|| Self::new(&Text::code(&quoted), dialect)).transpose()?.map(Box::new);
        Ok(Self { written, schema, name, as_spelled })
    }
}

/// The name at the start of `text` with its spelling in SQL, and the rest.
fn part(text: &str, dialect: Dialect) -> Option<((String, String), &str)> {
    /// Common names of tables that SQL keeps for itself.
    const RESERVED: &str = "order group user table values index references check default select case key transaction";
    let Some(close) = text.chars().next().and_then(|open| "\"`[".find(open)).map(|at| char::from(b"\"`]"[at])) else {
        let (word, rest) = text.split_at(text.find(|c| !is_word_char(c) && c != '$').unwrap_or(text.len()));
        let needs_quotes = word.starts_with(|c: char| !c.is_alphabetic() && c != '_')
            || RESERVED.split(' ').any(|it| it.eq_ignore_ascii_case(word));
        let name = Some(dialect.fold(word)).filter(|name| !name.is_empty())?;
        return Some(((name.clone(), if needs_quotes { dialect.quote(&name) } else { word.to_owned() }), rest));
    };
    let (name, rest) = text[1..].split_once(close).filter(|(name, _)| !name.is_empty())?;
    Some(((name.to_owned(), dialect.quote(name)), rest))
}
