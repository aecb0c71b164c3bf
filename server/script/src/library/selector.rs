//! Which columns a list has: flags such as `UPD`, joined by `and`, `or`, `not` and brackets.

use std::{iter::Peekable, vec::IntoIter};

use crate::{Error, Result, error::quote};

const FLAGS: &str = "INS UPD UK PK MAP REW TRG SRC STG NULL UD1 UD2 UD3 UD4 UD5 SCD_SK SCD_NK SCD_INS SCD_UPD SCD_FLAG \
    SCD_START SCD_END";

pub fn is_flag(name: &str) -> bool {
    FLAGS.split_whitespace().any(|flag| flag == name)
}

/// Whether `selector` chooses a column with `flags`. An empty one chooses all.
pub fn selects(selector: &str, flags: &[String]) -> Result<bool> {
    const MOST_TOKENS: usize = 200;
    let spaced = ["(", ")", "!", "=", "&&", "||"]
        .iter()
        .fold(selector.to_uppercase(), |text, sign| text.replace(sign, &format!(" {sign} ")));
    let tokens: Vec<&str> = spaced.split_whitespace().collect();
    let (count, mut reader) = (tokens.len(), Reader { tokens: tokens.into_iter().peekable(), flags });
    let chosen = if count > MOST_TOKENS { None } else { reader.any().filter(|_| reader.tokens.peek().is_none()) };
    chosen.or((count == 0).then_some(true)).ok_or_else(|| {
        Error::new(format!(
            "{} is not a selector; join {} with and, or and not",
            quote(selector),
            FLAGS.replace(' ', ", ")
        ))
    })
}

struct Reader<'a> {
    tokens: Peekable<IntoIter<&'a str>>,
    flags: &'a [String],
}

impl Reader<'_> {
    fn accept(&mut self, spellings: &[&str]) -> bool {
        self.tokens.next_if(|token| spellings.contains(token)).is_some()
    }

    fn any(&mut self) -> Option<bool> {
        Some(self.all()? | (self.accept(&["OR", "||"]) && self.any()?))
    }

    fn all(&mut self) -> Option<bool> {
        Some(self.one()? & (!self.accept(&["AND", "&&"]) || self.all()?))
    }

    fn one(&mut self) -> Option<bool> {
        match self.tokens.next()? {
            "NOT" | "!" => self.one().map(|is_chosen| !is_chosen),
            "(" => self.any().filter(|_| self.accept(&[")"])),
            flag if is_flag(flag) => {
                let wanted = if self.accept(&["="]) {
                    ["0", "1"].iter().position(|it| Some(it) == self.tokens.peek())?
                } else {
                    2
                };
                self.tokens.next_if(|_| wanted < 2);
                Some(self.flags.iter().any(|known| known == flag) == (wanted > 0))
            }
            _ => None,
        }
    }
}
