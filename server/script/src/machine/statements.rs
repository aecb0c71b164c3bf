//! Statements and calls of functions.

use std::mem;

use super::{MAX_CALL_DEPTH, Machine};
use crate::{
    Error, Result, Text,
    syntax::{Catch, Expression, Loop, Name, Segment, Statement},
    value::{Content, Type, Value, check_length, is_subclass},
};

/// How a statement ended.
pub enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl Flow {
    /// How the loop ends whose body ended so, if it does.
    fn leaving_loop(self) -> Option<Self> {
        match self {
            Self::Next | Self::Continue => None,
            Self::Break => Some(Self::Next),
            returned => Some(returned),
        }
    }
}

impl Machine<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) -> Result<Flow> {
        for statement in statements {
            match self.statement(statement)? {
                Flow::Next => {}
                leaving => return Ok(leaving),
            }
        }
        Ok(Flow::Next)
    }

    fn in_block<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let declared = self.frame.declared.len();
        self.frame.blocks += 1;
        let outcome = run(self);
        self.frame.blocks -= 1;
        self.frame.declared.truncate(declared);
        outcome
    }

    fn block(&mut self, statements: &[Statement]) -> Result<Flow> {
        self.in_block(|machine| machine.statements(statements))
    }

    fn statement(&mut self, statement: &Statement) -> Result<Flow> {
        self.steps += 1;
        match statement {
            Statement::Write(segments) => {
                let (before, mut out) = (self.out.bytes_held(), mem::take(&mut self.out));
                self.write(segments, &mut out);
                self.out = out;
                self.steps += ((self.out.bytes_held() - before) >> 8) as u64;
            }
            Statement::Print(printed) => {
                let value = self.evaluate(printed)?;
                self.print(&value).map_err(|error| error.at(printed.at))?;
            }
            Statement::Evaluate(expression) => _ = self.evaluate(expression)?,
            Statement::Declare(variables) => {
                for (kind, name, given) in variables {
                    let value = given.as_ref().map_or(Ok(kind.initial()), |given| self.evaluate(given))?;
                    self.declare(name, *kind, value).map_err(|error| error.at(given.as_ref().map_or(0, |it| it.at)))?;
                }
            }
            Statement::Block(statements) => return self.block(statements),
            Statement::If(condition, then, otherwise) => {
                let chosen = if self.holds(condition)? { Some(then) } else { otherwise.as_ref() };
                return chosen.map_or(Ok(Flow::Next), |chosen| self.statement(chosen));
            }
            Statement::Loop(repeated) => {
                return self.in_block(|machine| machine.repeat(repeated)).map_err(|error| error.at(repeated.at));
            }
            Statement::Each(kind, name, items, body) => {
                return self.each(*kind, name, items, body).map_err(|error| error.at(items.at));
            }
            Statement::Switch(subject, cases, body) => return self.switch(subject, cases, body),
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
            Statement::Return(value) => {
                return Ok(Flow::Return(value.as_ref().map_or(Ok(Value::Null), |value| self.evaluate(value))?));
            }
            Statement::Throw(thrown) => return Err(exception(&self.evaluate(thrown)?).at(thrown.at)),
            Statement::Try(body, catches, finally) => return self.attempt(body, catches, finally),
        }
        Ok(Flow::Next)
    }

    pub(super) fn write(&self, segments: &[Segment], out: &mut Text) {
        for segment in segments {
            match segment {
                Segment::Code(code) => out.push_code(code),
                Segment::Hole(hole) => out.push(&self.holes[*hole]),
            }
        }
    }

    /// Every way to repeat something comes through here.
    fn go_round(&mut self) -> Result<()> {
        check_length(self.out.bytes_held())?;
        let evaluated = mem::take(&mut self.evaluated);
        self.step(1 + evaluated / 4)
    }

    fn repeat(&mut self, Loop { start, condition, update, body, tests_first, .. }: &Loop) -> Result<Flow> {
        self.statements(start)?;
        let (declared, mut must_test) = (self.frame.declared.len(), *tests_first);
        while !must_test || condition.as_ref().map_or(Ok(true), |condition| self.holds(condition))? {
            self.go_round()?;
            if let Some(flow) = self.statement(body)?.leaving_loop() {
                return Ok(flow);
            }
            self.frame.declared.truncate(declared);
            update.iter().try_for_each(|update| self.evaluate(update).map(drop))?;
            must_test = true;
        }
        Ok(Flow::Next)
    }

    fn each(&mut self, kind: Type, name: &Name, items: &Expression, body: &Statement) -> Result<Flow> {
        let collection = self.evaluate(items)?;
        let items = match &collection {
            Value::Null => return Err(Error::null("what this loop goes through")),
            other => {
                other.items().ok_or_else(|| Error::new(format!("a loop cannot go through {}", other.describe())))?
            }
        };
        self.go_through(&items)?;
        self.holding(collection, |machine| machine.each_of(kind, name, items, body)).map(|(_, flow)| flow)
    }

    fn each_of(&mut self, kind: Type, name: &Name, items: Vec<Value>, body: &Statement) -> Result<Flow> {
        for item in items {
            self.go_round()?;
            let flow =
                self.in_block(|machine| machine.declare(name, kind, item).and_then(|()| machine.statement(body)));
            if let Some(flow) = flow?.leaving_loop() {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn switch(
        &mut self,
        subject: &Expression,
        cases: &[(Option<Expression>, usize)],
        body: &[Statement],
    ) -> Result<Flow> {
        let (subject, mut chosen) = (self.evaluate(subject)?, None);
        for (label, start) in cases {
            let Some(label) = label else {
                chosen = Some(*start);
                continue;
            };
            let label = self.evaluate(label)?;
            if self.is_same(&subject, &label)? {
                chosen = Some(*start);
                break;
            }
        }
        let flow = self.block(&body[chosen.unwrap_or(body.len())..])?;
        Ok(if let Flow::Break = flow { Flow::Next } else { flow })
    }

    fn attempt(&mut self, body: &[Statement], catches: &[Catch], finally: &[Statement]) -> Result<Flow> {
        let outcome = self.block(body).or_else(|error| {
            let Some(class) = error.class() else { return Err(error) };
            let fits =
                |catch: &&Catch| catch.classes.is_empty() || catch.classes.iter().any(|it| is_subclass(class, it));
            let Some(catch) = catches.iter().find(fits) else { return Err(error) };
            let caught = Content::Exception { class: class.to_owned(), message: error.message().clone() };
            self.step(8)?;
            self.in_block(|machine| {
                machine.declare(&catch.name, Type::Any, caught.into())?;
                machine.statements(&catch.body)
            })
        });
        // A `finally` could swallow a limit, or a job's cancellation.
        if outcome.as_ref().is_err_and(|error| error.class().is_none()) {
            return outcome;
        }
        match self.block(finally)? {
            Flow::Next => outcome,
            leaving => Ok(leaving),
        }
    }

    pub(super) fn call_function(&mut self, name: &Name, arguments: &[Value]) -> Result<Value> {
        let Some(defined) = self.scope().functions.get(&(name.clone(), arguments.len())).cloned() else {
            return Err(Error::new(format!(
                "no function `{name}` with {} parameters is defined at this level",
                arguments.len()
            )));
        };
        let function = &defined.program.functions[defined.index];
        if self.depth + function.depth > MAX_CALL_DEPTH {
            return Err(Error::limit(format!("calls are nested too deep; does `{name}` call itself without end?")));
        }
        self.go_round()?;
        self.depth += function.depth;
        self.callers.push(mem::take(&mut self.frame));
        let holes = mem::replace(&mut self.holes, defined.holes.clone());
        let outcome = self.in_block(|machine| {
            for ((kind, name), argument) in function.params.iter().zip(arguments) {
                machine.declare(name, *kind, argument.clone())?;
            }
            machine.statements(&function.body)
        });
        let is_own_text = std::sync::Arc::ptr_eq(&holes, &defined.holes);
        (self.holes, self.frame) = (holes, self.callers.pop().unwrap_or_default());
        self.depth -= function.depth;
        // A place in the text that defined the function would mislead in the text that calls it.
        match outcome.map_err(|error| error.moved(|at| is_own_text.then_some(at)))? {
            Flow::Return(value) => function.returns.assign(value),
            _ => Ok(Value::Null),
        }
    }
}

fn exception(thrown: &Value) -> Error {
    if let Value::Object(object) = thrown
        && let Content::Exception { class, message } = &*object.lock()
    {
        return Error::exception(class.clone(), message.clone());
    }
    Error::new(format!("only an exception can be thrown, and this is {}", thrown.describe()))
}
