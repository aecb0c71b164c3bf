//! Statements.

use std::mem;

use super::{
    Catch, Expression, Function, Loop, Segment, Statement,
    lexer::Token,
    parser::{Parser, TypeName},
};
use crate::{Error, Result, value::Type};

impl<'a> Parser<'a> {
    pub fn statement(&mut self) -> Result<Statement> {
        self.nested(|parser| match parser.peek(0) {
            Token::Write(_) | Token::Print => parser.output(),
            _ => parser.compound_statement(),
        })
    }

    fn output(&mut self) -> Result<Statement> {
        if let Token::Write(segments) = self.take() {
            return Ok(Statement::Write(segments));
        }
        let printed = self.expression()?;
        self.accept(";");
        if !matches!(self.peek(0), Token::PrintEnd) {
            return Err(self.unexpected(&format!("`{}`", self.level.signs().1)));
        }
        self.next += 1;
        Ok(Statement::Print(printed))
    }

    fn compound_statement(&mut self) -> Result<Statement> {
        let at = self.at();
        let looping = |condition, body, tests_first| {
            Statement::Loop(Box::new(Loop { at, start: Vec::new(), condition, update: Vec::new(), body, tests_first }))
        };
        Ok(match () {
            () if self.spelling(0) == "{" => Statement::Block(self.block()?),
            () if self.accept(";") => Statement::Block(Vec::new()),
            () if self.accept("if") => {
                let (condition, then) = (self.condition()?, Box::new(self.statement()?));
                let otherwise = self.accept_across_tags("else").then(|| self.statement().map(Box::new));
                Statement::If(condition, then, otherwise.transpose()?)
            }
            () if self.accept("while") => looping(Some(self.condition()?), self.loop_body()?, true),
            () if self.accept("do") => {
                let body = self.loop_body()?;
                self.expect("while")?;
                let condition = self.condition()?;
                self.accept(";");
                looping(Some(condition), body, false)
            }
            () if self.accept("for") => self.for_loop(at)?,
            () if self.accept("switch") => self.switch()?,
            () if self.accept("try") => self.attempt()?,
            () => match self.function()? {
                true => Statement::Block(Vec::new()),
                false => self.simple_statement().and_then(|statement| self.end_statement().map(|()| statement))?,
            },
        })
    }

    fn simple_statement(&mut self) -> Result<Statement> {
        let (at, word) = (self.at(), self.spelling(0));
        let is_last = |parser: &Self| parser.spelling(0) == ";" || parser.lexeme(0).follows_tag;
        let names_label = matches!(word, "break" | "continue") && self.is_name(1) && !self.lexeme(1).follows_tag;
        if names_label || self.is_name(0) && self.spelling(1) == ":" {
            return Err(Error::unsupported("labels are not supported").at(at));
        }
        Ok(match () {
            () if self.may_break && self.accept("break") => Statement::Break,
            () if self.may_continue && self.accept("continue") => Statement::Continue,
            () if matches!(word, "break" | "continue") => {
                return Err(Error::new(format!("`{word}` stands outside a loop")).at(at));
            }
            () if self.accept("return") => Statement::Return((!is_last(self)).then(|| self.expression()).transpose()?),
            () if self.accept("throw") => Statement::Throw(self.expression()?),
            // Every class that there is can be used without one.
            () if self.accept("import") => {
                while !is_last(self) && (self.word(0).is_some() || matches!(self.spelling(0), "." | "*")) {
                    self.next += 1;
                }
                Statement::Block(Vec::new())
            }
            () => match self.declared_type() {
                Some(declared) => self.declaration(&declared)?,
                None => Statement::Evaluate(self.expression()?),
            },
        })
    }

    fn end_statement(&mut self) -> Result<()> {
        if self.lexeme(0).follows_tag { Ok(()) } else { self.expect(";") }
    }

    /// Also where only space stands between two tags, as in `<% } %> <% else { %>`.
    fn accept_across_tags(&mut self, word: &str) -> bool {
        self.next += usize::from(self.is_blank_text() && self.spelling(1) == word);
        self.accept(word)
    }

    fn is_blank_text(&self) -> bool {
        matches!(self.peek(0), Token::Write(text) if matches!(&text[..], [Segment::Code(code)] if code.trim().is_empty()))
    }

    fn block(&mut self) -> Result<Vec<Statement>> {
        let (at, mut statements) = (self.at(), Vec::new());
        self.expect("{")?;
        while !self.accept("}") {
            statements.push(self.statement_within(at)?);
        }
        Ok(statements)
    }

    fn statement_within(&mut self, brace: usize) -> Result<Statement> {
        if let Token::End = self.peek(0) { Err(Error::new("this `{` has no `}`").at(brace)) } else { self.statement() }
    }

    fn condition(&mut self) -> Result<Expression> {
        self.expect("(")?;
        self.expression().and_then(|condition| self.expect(")").map(|()| condition))
    }

    /// Parses with the given meaning of `break` and `continue`.
    fn leavable<T>(&mut self, may: [bool; 2], parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = (mem::replace(&mut self.may_break, may[0]), mem::replace(&mut self.may_continue, may[1]));
        let parsed = parse(self);
        (self.may_break, self.may_continue) = outer;
        parsed
    }

    fn loop_body(&mut self) -> Result<Statement> {
        self.leavable([true, true], Self::statement)
    }

    fn for_loop(&mut self, at: usize) -> Result<Statement> {
        self.expect("(")?;
        let declared = self.declared_type();
        if self.spelling(1) == ":" {
            let (kind, name) = (declared.map_or(Ok(Type::Any), |declared| declared.resolve())?, self.name()?);
            self.expect(":")?;
            let items = self.expression()?;
            self.expect(")")?;
            return Ok(Statement::Each(kind, name, items, Box::new(self.loop_body()?)));
        }
        let start = match declared {
            Some(declared) => self.declaration(&declared).and_then(|start| self.expect(";").map(|()| vec![start]))?,
            None => self.list(";", |parser| parser.expression().map(Statement::Evaluate))?,
        };
        let condition = (self.spelling(0) != ";").then(|| self.expression()).transpose()?;
        self.expect(";")?;
        let update = self.list(")", Self::expression)?;
        Ok(Statement::Loop(Box::new(Loop { at, start, condition, update, body: self.loop_body()?, tests_first: true })))
    }

    fn switch(&mut self) -> Result<Statement> {
        let (subject, brace, mut cases, mut body) = (self.condition()?, self.at(), Vec::new(), Vec::new());
        self.expect("{")?;
        self.next += usize::from(self.is_blank_text());
        while !self.accept("}") {
            let label = match () {
                () if self.accept("case") => Some(self.expression()?),
                () if self.accept("default") => None,
                () if cases.is_empty() => return Err(self.unexpected("`case`")),
                () => {
                    body.push(self.leavable([true, self.may_continue], |parser| parser.statement_within(brace))?);
                    continue;
                }
            };
            self.expect(":")?;
            cases.push((label, body.len()));
        }
        Ok(Statement::Switch(subject, cases, body))
    }

    fn attempt(&mut self) -> Result<Statement> {
        // Nothing needs closing, so resources are plain variables.
        let (has_resources, mut body, mut catches) = (self.accept("("), Vec::new(), Vec::new());
        while has_resources && !self.accept(")") {
            body.push(self.simple_statement()?);
            self.accept(";");
        }
        body.extend(self.block()?);
        while self.accept_across_tags("catch") {
            self.expect("(")?;
            let mut classes = Vec::new();
            while self.spelling(1) != ")" {
                let class = self.type_name().ok_or_else(|| self.unexpected("an exception's class"))?;
                class.resolve()?;
                classes.push(class.name.to_owned());
                self.accept("|");
            }
            let name = self.name()?;
            self.expect(")")?;
            catches.push(Catch { classes, name, body: self.block()? });
        }
        let finally = self.accept_across_tags("finally").then(|| self.block()).transpose()?;
        if !has_resources && catches.is_empty() && finally.is_none() {
            return Err(self.unexpected("`catch` or `finally`"));
        }
        Ok(Statement::Try(body, catches, finally.unwrap_or_default()))
    }

    fn declaration(&mut self, declared: &TypeName<'a>) -> Result<Statement> {
        let mut variables = Vec::new();
        loop {
            let name = self.name()?;
            let own = TypeName { dimensions: declared.dimensions + self.dimensions(), ..*declared };
            let kind = own.resolve()?;
            let value = self.accept("=").then(|| self.initializer(own.element()?, own.dimensions));
            variables.push((kind, name, value.transpose()?));
            if !self.accept(",") {
                return Ok(Statement::Declare(variables));
            }
        }
    }

    /// Reads a function's definition, if one stands here. As in BeanShell, its types may be left out.
    fn function(&mut self) -> Result<bool> {
        const MOST_TOKENS: usize = 400;
        let (start, declared) = (self.next, self.declared_type());
        let is_defined = self.is_name(0) && self.spelling(1) == "(" && {
            let close = || (2..MOST_TOKENS).find(|&ahead| self.spelling(ahead) == ")");
            let has_body = |close| self.spelling(close + 1) == "{" && !self.lexeme(close + 1).follows_tag;
            declared.is_some() || close().is_some_and(has_body)
        };
        if !is_defined {
            self.next = start;
            return Ok(false);
        }
        let (returns, name) = (declared.map_or(Ok(Type::Any), |declared| declared.resolve())?, self.name()?);
        self.expect("(")?;
        let params = self.list(")", |parser| {
            let (declared, name) = (parser.declared_type(), parser.name()?);
            let declared = declared.filter(|_| parser.dimensions() == 0);
            Ok((declared.map_or(Ok(Type::Any), |declared| declared.resolve())?, name))
        })?;
        if self.accept("throws") {
            while self.type_name().is_some() && self.accept(",") {}
        }
        let outer = mem::replace(&mut self.deepest, self.depth);
        let body = self.leavable([false, false], Self::block)?;
        let depth = 1 + mem::replace(&mut self.deepest, outer) - self.depth;
        self.functions.push(Function { name, returns, params, body, depth });
        Ok(true)
    }
}
