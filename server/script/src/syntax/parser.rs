//! The parser's place among the tokens, and what statements and expressions both need.

use super::{
    Function, Level, Mention, Name, Program,
    lexer::{Lexeme, Token, Tokens},
};
use crate::{Error, Result, library, value::Type};

/// How deep statements and expressions may lie in each other. Each `+` of a chain, and each `else if`, counts.
const MAX_DEPTH: usize = 400;

const KEYWORDS: &str = "break case catch continue default do else false finally for if import instanceof new null \
    return switch throw true try void while";
const UNSUPPORTED_KEYWORDS: &str =
    "abstract assert class enum extends implements interface package super synchronized this";

pub struct Parser<'a> {
    pub level: Level,
    skeleton: &'a str,
    tokens: Tokens<'a>,
    pub next: usize,
    pub depth: usize,
    pub deepest: usize,
    /// Whether `break` and `continue` have a statement to leave.
    pub may_break: bool,
    pub may_continue: bool,
    pub functions: Vec<Function>,
    pub mentions: Vec<(Mention, usize)>,
}

/// A type as it is written.
pub struct TypeName<'a> {
    pub name: &'a str,
    pub dimensions: usize,
    pub at: usize,
}

impl TypeName<'_> {
    /// Of its items, if it is an array.
    pub fn element(&self) -> Result<Type> {
        Type::named(self.name).ok_or_else(|| library::no_class(self.name).at(self.at))
    }

    pub fn resolve(&self) -> Result<Type> {
        self.element().map(|element| if self.dimensions == 0 { element } else { Type::Any })
    }
}

impl<'a> Parser<'a> {
    pub fn new(level: Level, skeleton: &'a str, tokens: Tokens<'a>) -> Self {
        let (functions, mentions) = Default::default();
        let (may_break, may_continue) = (false, false);
        Self { level, skeleton, tokens, next: 0, depth: 0, deepest: 0, may_break, may_continue, functions, mentions }
    }

    pub fn program(mut self) -> Result<Program> {
        let mut statements = Vec::new();
        while !matches!(self.peek(0), Token::End) {
            statements.push(self.statement()?);
        }
        let Self { level, skeleton, functions, mentions, tokens, .. } = self;
        Ok(Program { level, skeleton: skeleton.to_owned(), statements, functions, tags: tokens.tags, mentions })
    }

    pub fn is_expression_language(&self) -> bool {
        self.level == Level::Expression
    }

    pub fn lexeme(&self, ahead: usize) -> &Lexeme<'a> {
        &self.tokens.lexemes[(self.next + ahead).min(self.tokens.lexemes.len() - 1)]
    }

    pub fn peek(&self, ahead: usize) -> &Token<'a> {
        &self.lexeme(ahead).token
    }

    pub fn at(&self) -> usize {
        self.lexeme(0).at
    }

    /// For a token that the parser will not go back to.
    pub fn take(&mut self) -> Token<'a> {
        self.next += 1;
        self.tokens.lexemes.get_mut(self.next - 1).map_or(Token::End, |it| std::mem::replace(&mut it.token, Token::End))
    }

    /// The word or the sign that stands `ahead`.
    pub fn spelling(&self, ahead: usize) -> &'a str {
        match self.peek(ahead) {
            Token::Word(spelling) | Token::Sign(spelling) => spelling,
            _ => "",
        }
    }

    pub fn word(&self, ahead: usize) -> Option<&'a str> {
        if let Token::Word(word) = self.peek(ahead) { Some(word) } else { None }
    }

    pub fn accept(&mut self, spelling: &str) -> bool {
        let is_next = self.spelling(0) == spelling;
        self.next += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, spelling: &str) -> Result<()> {
        if self.accept(spelling) { Ok(()) } else { Err(self.unexpected(&format!("`{spelling}`"))) }
    }

    pub fn unexpected(&self, expected: &str) -> Error {
        let found = match self.peek(0) {
            Token::Sign("->" | "::") => return Error::unsupported("lambdas are not supported").at(self.at()),
            Token::Word(word) if UNSUPPORTED_KEYWORDS.split(' ').any(|keyword| keyword == *word) => {
                return Error::unsupported(format!("`{word}` is not supported in scripts")).at(self.at());
            }
            Token::Word(spelling) | Token::Sign(spelling) => &format!("`{spelling}`"),
            Token::Write(_) | Token::Print | Token::PrintEnd | Token::End => {
                let end =
                    self.tokens.tags.iter().rfind(|tag| tag.start < self.at() || matches!(self.peek(0), Token::End));
                let at = end.map_or(self.at(), |tag| tag.end - self.level.signs().1.len());
                return Error::new(format!("expected {expected} before this `{}`", self.level.signs().1)).at(at);
            }
            Token::Number(_) => "a number",
            Token::Quoted(_) | Token::Char(_) => "a string",
            Token::Hole(_) => "data, which is a value and never a part of the script",
        };
        Error::new(format!("expected {expected}, but found {found}")).at(self.at())
    }

    pub fn is_name(&self, ahead: usize) -> bool {
        let keywords = || KEYWORDS.split_whitespace().chain(UNSUPPORTED_KEYWORDS.split(' '));
        self.word(ahead).is_some_and(|word| self.is_expression_language() || !keywords().any(|known| known == word))
    }

    /// A name for a variable or a function.
    pub fn name(&mut self) -> Result<Name> {
        let name = self.spelling(0);
        if !self.is_name(0) {
            return Err(self.unexpected("a name"));
        } else if library::class(name).is_some() {
            return Err(Error::new(format!("`{name}` is a built-in object; choose another name")).at(self.at()));
        }
        self.next += 1;
        Ok(name.into())
    }

    /// Goes one level down. [`Self::nested`] comes back up.
    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        if self.depth > MAX_DEPTH {
            return Err(Error::unsupported(format!("this is nested more than {MAX_DEPTH} deep")).at(self.at()));
        }
        Ok(())
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        self.descend()?;
        let parsed = parse(self);
        self.depth = depth;
        parsed
    }

    /// Items with commas between them, up to and with `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            items.push(item(self)?);
            if self.spelling(0) != close && !self.accept(",") {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    /// Reads a type if one may stand here, such as `java.util.Map<String, int[]>[]`.
    pub fn type_name(&mut self) -> Option<TypeName<'a>> {
        const MOST_TOKENS: usize = 64;
        let (at, mut name, mut length) = (self.at(), self.word(0)?, 1);
        if name != "void" && !self.is_name(0) {
            return None;
        }
        while let (".", Some(inner), true) = (self.spelling(length), self.word(length + 1), length < MOST_TOKENS) {
            (name, length) = (inner, length + 2);
        }
        let mut open = usize::from(self.spelling(length) == "<");
        length += open;
        while open > 0 {
            match self.spelling(length) {
                _ if length > MOST_TOKENS => return None,
                "<" => open += 1,
                closing @ (">" | ">>" | ">>>") => open = open.checked_sub(closing.len())?,
                "," | "." | "?" | "[" | "]" => {}
                _ => _ = self.word(length)?,
            }
            length += 1;
        }
        self.next += length;
        Some(TypeName { name, dimensions: self.dimensions(), at })
    }

    pub fn dimensions(&mut self) -> usize {
        let count =
            (0..).take_while(|pair| self.spelling(2 * pair) == "[" && self.spelling(2 * pair + 1) == "]").count();
        self.next += 2 * count;
        count
    }

    /// Reads a type only if a name follows it.
    pub fn declared_type(&mut self) -> Option<TypeName<'a>> {
        let start = self.next;
        while ["final", "public", "private", "protected", "static"].iter().any(|modifier| self.accept(modifier)) {}
        let declared = self.type_name().filter(|_| self.is_name(0) && !self.lexeme(0).follows_tag);
        if declared.is_none() {
            self.next = start;
        }
        declared
    }
}
