//! Classes, methods and functions. They are looked up here, so that one that does not exist is found before a job runs.

use super::{Expression, Form, Level, Mention, parser::Parser};
use crate::{
    Error, Result, dates,
    library::{self, Class, Dispatch, Method},
    value::{Type, Value},
};

impl Parser<'_> {
    /// What starts with a name: a class's member, a function's call, or a variable.
    pub fn named(&mut self) -> Result<Form> {
        let at = self.at();
        let is_package =
            matches!(self.spelling(0), "java" | "javax" | "com" | "org" | "oracle") && self.spelling(1) == ".";
        while is_package && self.spelling(0).starts_with(char::is_lowercase) && self.spelling(1) == "." {
            self.next += 2;
        }
        let name = self.spelling(0);
        self.next += 1;
        if name == "System" && self.spelling(0) == "." && matches!(self.spelling(1), "out" | "err") {
            self.next += 2;
            return self.static_member(&library::SYSTEM_OUT);
        }
        match library::class(name) {
            Some(class) => self.static_member(class),
            None if is_package || library::is_known_elsewhere(name) && self.spelling(0) == "." => {
                Err(library::no_class(name).at(at))
            }
            None if self.spelling(0) == "(" && !self.lexeme(0).follows_tag => {
                if self.is_expression_language() {
                    return Err(Error::unsupported(format!("there is no function `{name}`")).at(at));
                }
                self.mentions.push((Mention::Function(name.to_owned()), at));
                Ok(Form::Function(name.into(), self.arguments()?))
            }
            None => Ok(Form::Name(name.into())),
        }
    }

    fn arguments(&mut self) -> Result<Vec<Expression>> {
        self.expect("(")?;
        self.list(")", Self::expression)
    }

    fn member_name(&mut self) -> Result<(usize, String)> {
        let (at, name) = (self.at(), self.word(0).ok_or_else(|| self.unexpected("a method's name"))?);
        self.next += 1;
        Ok((at, name.to_owned()))
    }

    fn static_member(&mut self, class: &'static Class) -> Result<Form> {
        if !self.accept(".") {
            return Err(self.unexpected(&format!("a member of the built-in object `{}`", class.name)));
        }
        let (at, name) = self.member_name()?;
        // Each child would otherwise make all rows, to look at one.
        if (class.name, name.as_str()) == ("Loop", "dataArray") && self.accept("[") {
            let index = self.expression()?;
            return self.expect("]").and_then(|()| Ok(Form::Static(class.method("row", 1)?, vec![index])));
        } else if self.spelling(0) != "(" {
            return Ok(Form::Static(class.property(&name).map_err(|error| error.at(at))?, Vec::new()));
        }
        let arguments = self.arguments()?;
        let method = class.method(&name, arguments.len()).map_err(|error| error.at(at))?;
        self.inspect(class.name, method, &arguments).map_err(|error| error.at(at))?;
        Ok(Form::Static(method, arguments))
    }

    /// What follows the dot behind a value.
    pub fn member(&mut self, receiver: Expression) -> Result<Expression> {
        let (at, name) = self.member_name()?;
        let form = if self.spelling(0) == "(" {
            let arguments = self.arguments()?;
            let dispatch = Dispatch::new(&name, arguments.len()).map_err(|error| match &receiver.form {
                Form::Name(class) if looks_like_class(class) => library::no_class(class).at(receiver.at),
                _ => error.at(at),
            })?;
            Form::Call(receiver.into(), dispatch, arguments)
        } else if self.is_expression_language() || name == "length" {
            Form::Member(receiver.into(), name.into())
        } else {
            return Err(Error::unsupported(format!("there is no property `{name}` in scripts")).at(at));
        };
        Ok(Expression { at, form })
    }

    /// What follows `new`.
    pub fn creation(&mut self) -> Result<Form> {
        let class = self.type_name().ok_or_else(|| self.unexpected("a class"))?;
        if class.dimensions > 0 {
            return Ok(self.initializer(class.element()?, class.dimensions)?.form);
        }
        let mut lengths = Vec::new();
        while self.spelling(1) != "]" && self.accept("[") {
            self.descend()?;
            lengths.push(self.expression()?);
            self.expect("]")?;
        }
        if !lengths.is_empty() {
            let element = class.element()?;
            return Ok(Form::NewArray(if self.dimensions() == 0 { element } else { Type::Any }, lengths));
        }
        let arguments = self.arguments()?;
        if self.spelling(0) == "{" && !self.lexeme(0).follows_tag {
            return Err(Error::unsupported("classes cannot be defined in scripts").at(self.at()));
        } else if class.name.ends_with("Exception") {
            return Ok(Form::NewException(class.name.to_owned(), arguments));
        }
        let found = library::class(class.name).ok_or_else(|| library::no_class(class.name));
        let method =
            found.and_then(|found| found.method("new", arguments.len())).map_err(|error| error.at(class.at))?;
        self.inspect(class.name, method, &arguments)?;
        Ok(Form::Static(method, arguments))
    }

    /// Checks what can be known of a call before it runs.
    fn inspect(&mut self, class: &str, method: &Method, arguments: &[Expression]) -> Result<()> {
        let constant = |argument: Option<&Expression>| match argument {
            Some(Expression { at, form: Form::Constant(Value::Str(text)) }) => Some((text.as_str().to_owned(), *at)),
            _ => None,
        };
        if let Some((pattern, at)) = constant(arguments.last()).filter(|_| method.takes_date_pattern) {
            dates::check_pattern(&pattern).map_err(|error| Error::unsupported(error.message().as_str()).at(at))?;
        }
        if class == "odiRef" && method.name == "setTaskName" && self.level != Level::Task {
            return Err(Error::unsupported("`setTaskName` works only in `<$ $>`"));
        }
        let Some((first, at)) = constant(arguments.first()) else { return Ok(()) };
        let mention = match (class, method.name) {
            ("Job", "getNodeOutput") => Mention::StepOutput(first),
            ("Job", "getNodeStatus" | "getRunningData" | "getInsertJobId") => Mention::Step(first),
            ("Job", name) if name.starts_with("getCalendar") && arguments.len() == 3 => Mention::Calendar(first),
            ("odiRef", "getJDBCConnection" | "getJDBCConnectionFromLSchema") => {
                return library::check_connection_level(self.level, &first).map_err(|error| error.at(at));
            }
            _ => return Ok(()),
        };
        if self.level == Level::Job && !matches!(mention, Mention::Calendar(_)) {
            return Err(Error::unsupported("`<% %>` is made before any step runs; ask about a step in a later tag"));
        }
        self.mentions.push((mention, at));
        Ok(())
    }
}

fn looks_like_class(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}
