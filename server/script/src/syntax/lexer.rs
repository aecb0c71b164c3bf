//! Cuts a skeleton into the text outside one level's tags, and the tokens inside them.

use std::ops::Range;

use super::{HOLE, Level, Segment};
use crate::{
    Error, Result,
    text::{is_word_char, leading_word},
    value::Number,
};

pub enum Token<'a> {
    Write(Vec<Segment>),
    /// The start and the end of a tag that prints its expression.
    Print,
    PrintEnd,
    Word(&'a str),
    Number(Number),
    Quoted(Vec<Segment>),
    Char(u16),
    Hole(usize),
    Sign(&'static str),
    End,
}

pub struct Lexeme<'a> {
    pub token: Token<'a>,
    pub at: usize,
    /// Whether a tag ended just before it, which also ends a statement.
    pub follows_tag: bool,
}

pub struct Tokens<'a> {
    pub lexemes: Vec<Lexeme<'a>>,
    pub tags: Vec<Range<usize>>,
}

/// The longer before the shorter.
const SIGNS: [&str; 48] = [
    ">>>=", "<<=", ">>=", ">>>", "==", "!=", "<=", ">=", "&&", "||", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=",
    "|=", "^=", "<<", ">>", "->", "::", "(", ")", "{", "}", "[", "]", ";", ",", ".", "=", "<", ">", "!", "~", "?", ":",
    "+", "-", "*", "/", "%", "&", "|", "^",
];

pub fn tokens(level: Level, skeleton: &str) -> Result<Tokens<'_>> {
    let mut lexer = Lexer::new(level, skeleton);
    while lexer.text_until_tag() {
        lexer.tag()?;
    }
    Ok(lexer.finish())
}

pub fn plain(skeleton: &str) -> Tokens<'_> {
    let (mut lexer, mut segments) = (Lexer::new(Level::Command, skeleton), Vec::new());
    lexer.copy(skeleton.len(), &mut segments);
    lexer.push(Token::Write(segments), 0);
    lexer.finish()
}

struct Lexer<'a> {
    level: Level,
    source: &'a str,
    at: usize,
    holes: usize,
    follows_tag: bool,
    /// Where the last closing sign of this level stands.
    last_close: Option<usize>,
    tokens: Tokens<'a>,
}

impl<'a> Lexer<'a> {
    fn new(level: Level, source: &'a str) -> Self {
        let tokens = Tokens { lexemes: Vec::new(), tags: Vec::new() };
        Self { level, source, at: 0, holes: 0, follows_tag: false, last_close: source.rfind(level.signs().1), tokens }
    }

    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn push(&mut self, token: Token<'a>, at: usize) {
        self.tokens.lexemes.push(Lexeme { token, at, follows_tag: std::mem::take(&mut self.follows_tag) });
    }

    fn finish(mut self) -> Tokens<'a> {
        self.push(Token::End, self.tokens.tags.last().map_or(0, |tag| tag.start));
        self.tokens
    }

    fn next_hole(&mut self) -> usize {
        self.holes += 1;
        self.holes - 1
    }

    fn copy(&mut self, length: usize, segments: &mut Vec<Segment>) {
        for (position, code) in self.rest()[..length].split(HOLE).enumerate() {
            if position > 0 {
                segments.push(Segment::Hole(self.next_hole()));
            }
            segments.extend((!code.is_empty()).then(|| Segment::Code(code.to_owned())));
        }
        self.at += length;
    }

    fn skip(&mut self, length: usize) {
        self.copy(length, &mut Vec::new());
    }

    /// Returns whether a tag starts where the text ends.
    fn text_until_tag(&mut self) -> bool {
        let (open, start, mut segments) = (self.level.signs().0, self.at, Vec::new());
        let has_tag = loop {
            let found = self.rest().find(open);
            self.copy(found.unwrap_or(self.rest().len()), &mut segments);
            let is_doubled = || self.level != Level::Expression && self.rest()[2..].starts_with(&open[1..]);
            if found.is_none() {
                break false;
            } else if is_doubled() && !self.rest().starts_with("<$$>") {
                self.copy(2, &mut segments);
                self.at += 1;
            } else if self.only_looks_like_tag() {
                self.copy(2, &mut segments);
            } else {
                break true;
            }
        };
        if !segments.is_empty() {
            self.push(Token::Write(segments), start);
        }
        has_tag
    }

    /// SQL and XML have these signs too: `like '<%'`, `<?xml`, `n<$1` and `tags <@ all_tags`.
    fn only_looks_like_tag(&self) -> bool {
        let (after, is_closed) = (&self.rest()[2..], self.last_close.is_some_and(|close| close >= self.at + 2));
        match self.level {
            Level::Job => after.starts_with('\''),
            Level::Step => after.starts_with("xml "),
            Level::Task => !is_closed && after.starts_with(|c: char| c.is_ascii_digit() || c == '{'),
            Level::Command => !is_closed && self.at > 0 && after.starts_with([' ', '\'']) && !after.contains('='),
            Level::Expression => false,
        }
    }

    fn tag(&mut self) -> Result<()> {
        let (start, (open, close)) = (self.at, self.level.signs());
        self.at += open.len();
        if self.rest().starts_with('@') {
            return Err(Error::unsupported("directives such as `<%@ INCLUDE %>` are not supported").at(start));
        }
        let prints = self.level == Level::Expression || self.rest().starts_with('=');
        if prints {
            self.at += usize::from(self.level != Level::Expression);
            self.push(Token::Print, start);
        }
        let unclosed = || {
            let plain = if open == "#{" { "#{\"#{\"}".to_owned() } else { format!("{open}{}", &open[1..]) };
            Error::new(format!("this `{open}` has no `{close}`; if it is plain text, write `{plain}`")).at(start)
        };
        if self.last_close.is_none_or(|close| close < self.at) {
            return Err(unclosed());
        }
        loop {
            self.skip_space_and_comments()?;
            let at = self.at;
            match self.rest().chars().next() {
                None => return Err(unclosed()),
                Some(_) if self.rest().starts_with(close) => break,
                Some(first) => self.token(first).map(|token| self.push(token, at)).map_err(|error| error.at(at))?,
            }
        }
        if prints {
            self.push(Token::PrintEnd, self.at);
        }
        self.at += close.len();
        self.follows_tag = true;
        self.tokens.tags.push(start..self.at);
        Ok(())
    }

    fn skip_space_and_comments(&mut self) -> Result<()> {
        loop {
            self.at = self.source.len() - self.rest().trim_start().len();
            let rest = self.rest();
            if self.level == Level::Expression {
                return Ok(());
            } else if rest.starts_with("//") {
                let line = &rest[..rest.find('\n').unwrap_or(rest.len())];
                self.skip(line.find(self.level.signs().1).unwrap_or(line.len()));
            } else if let Some(comment) = rest.strip_prefix("/*") {
                self.skip(4 + comment.find("*/").ok_or_else(|| Error::new("this comment has no `*/`").at(self.at))?);
            } else {
                return Ok(());
            }
        }
    }

    fn token(&mut self, first: char) -> Result<Token<'a>> {
        let rest = self.rest();
        let starts_number = rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit());
        let (token, length) = match first {
            '"' | '\'' => return self.literal(first),
            HOLE => (Token::Hole(self.next_hole()), 1),
            _ if starts_number => self.number()?,
            '#' | '$' if rest[1..].starts_with('{') => {
                let what = &rest[..rest.find('}').map_or(2, |end| end + 1)];
                let cause = if first == '$' { "names no parameter or variable" } else { "cannot stand here" };
                return Err(Error::new(format!("`{what}` {cause}")));
            }
            '#' if matches!(self.level, Level::Task | Level::Command) => {
                return Err(Error::new(format!("`#{}` names no variable or field", leading_word(&rest[1..]))));
            }
            '#' => return Err(Error::new("`#name` is filled in after this is made; write `${name}`")),
            _ if is_word_char(first) || first == '$' => {
                let ends = |(at, c): &(usize, char)| !is_word_char(*c) && (*c != '$' || rest[*at..].starts_with("$>"));
                let length = rest.char_indices().skip(1).find(ends).map_or(rest.len(), |(at, _)| at);
                (Token::Word(&rest[..length]), length)
            }
            _ => {
                // `i++%>` and `x<%>` end in a closing sign, of which no operator may take a part.
                let room = rest[..rest.ceil_char_boundary(6)].find(self.level.signs().1).unwrap_or(usize::MAX);
                let sign = SIGNS.iter().find(|sign| rest.starts_with(**sign) && sign.len() <= room);
                let sign = sign.ok_or_else(|| Error::new(format!("`{}` has no meaning here", first.escape_debug())))?;
                (Token::Sign(sign), sign.len())
            }
        };
        self.at += length;
        Ok(token)
    }

    fn number(&self) -> Result<(Token<'a>, usize)> {
        let rest = self.rest();
        let is_hex = rest.starts_with("0x") || rest.starts_with("0X");
        let goes_on = |&(at, c): &(usize, char)| match c {
            '+' | '-' => !is_hex && rest[..at].ends_with(['e', 'E']),
            _ => c.is_ascii_alphanumeric() || c == '_' || c == '.',
        };
        let written = &rest[..rest.char_indices().find(|next| !goes_on(next)).map_or(rest.len(), |(at, _)| at)];
        let digits = written.replace('_', "").to_ascii_lowercase();
        let number = if !is_hex && digits.contains(['.', 'e', 'f', 'd']) {
            match digits.strip_suffix('f') {
                Some(digits) => digits.parse().ok().map(Number::Float),
                None => digits.strip_suffix('d').unwrap_or(&digits).parse().ok().map(Number::Double),
            }
        } else {
            self.whole_number(&digits)
        };
        let number = number.ok_or_else(|| Error::new(format!("`{written}` is not a number that fits its type")))?;
        Ok((Token::Number(number), written.len()))
    }

    fn whole_number(&self, written: &str) -> Option<Number> {
        let digits = written.strip_suffix('l').unwrap_or(written);
        if self.level == Level::Expression {
            return digits.parse().ok().map(Number::Long);
        }
        let (radix, digits) = match digits.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0b", digits)) => (2, digits),
            _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
        };
        let bits = u64::from_str_radix(digits, radix).ok()?;
        // The least number of a type is written as a minus before one more than its greatest.
        let mut before = self.tokens.lexemes.iter().rev().map(|lexeme| &lexeme.token);
        let is_negated = matches!(before.next(), Some(Token::Sign("-")))
            && match before.next() {
                Some(Token::Sign(sign)) => !matches!(*sign, ")" | "]" | "++" | "--"),
                other => matches!(other, Some(Token::Print | Token::Word("return" | "case"))),
            };
        let fits = |most: u64| if radix == 10 { bits <= most / 2 + u64::from(is_negated) } else { bits <= most };
        if !written.ends_with('l') && fits(u32::MAX.into()) {
            return Some(Number::Int(bits as i32));
        }
        fits(u64::MAX).then_some(Number::Long(bits as i64))
    }

    fn literal(&mut self, quote: char) -> Result<Token<'a>> {
        // DataArts' guide writes a double quote so.
        if self.level == Level::Expression && self.rest().starts_with(r#""\\"""#) {
            self.at += 5;
            return Ok(Token::Quoted(vec![Segment::Code("\"".to_owned())]));
        }
        self.at += 1;
        let (mut segments, mut units) = (Vec::new(), Vec::new());
        let flush = |units: &mut Vec<u16>| Segment::Code(String::from_utf16_lossy(&std::mem::take(units)));
        loop {
            let next = self.rest().chars().next().filter(|&c| c != '\n' || self.level == Level::Expression);
            let next = next.ok_or_else(|| Error::new(format!("this string has no closing `{quote}`")))?;
            self.at += next.len_utf8();
            match next {
                _ if next == quote => break,
                HOLE => {
                    segments.extend((!units.is_empty()).then(|| flush(&mut units)));
                    segments.push(Segment::Hole(self.next_hole()));
                }
                '\\' => units.push(self.escape()),
                _ => units.extend_from_slice(next.encode_utf16(&mut [0; 2])),
            }
        }
        if quote == '\'' && self.level != Level::Expression && segments.is_empty() {
            let &[unit] = &units[..] else {
                return Err(Error::new("a char is one character; put a string in \"…\""));
            };
            return Ok(Token::Char(unit));
        }
        segments.extend((!units.is_empty() || segments.is_empty()).then(|| flush(&mut units)));
        Ok(Token::Quoted(segments))
    }

    /// As in ODI, `\u0022` does not end its literal, and an unknown escape keeps its backslash.
    fn escape(&mut self) -> u16 {
        let rest = self.rest();
        let hex = rest.strip_prefix('u').and_then(|digits| digits.get(..4));
        let hex = hex.filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let most_octal = if rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
        let octal = rest.bytes().take(most_octal).take_while(|digit| (b'0'..b'8').contains(digit)).count();
        let (unit, length) = match (hex, rest.chars().next().and_then(|c| "btnfr\"'\\".find(c))) {
            (Some(digits), _) => (u16::from_str_radix(digits, 16).unwrap_or_default(), 5),
            (_, Some(known)) => (b"\x08\t\n\x0C\r\"'\\"[known].into(), 1),
            _ if octal > 0 => (u16::from_str_radix(&rest[..octal], 8).unwrap_or_default(), octal),
            _ => (b'\\'.into(), 0),
        };
        self.at += length;
        unit
    }
}
