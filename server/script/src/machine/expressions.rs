//! Expressions.

use std::mem;

use smallvec::SmallVec;

use super::Machine;
use crate::{
    Error, Kind, Result, Text,
    syntax::{Expression, Form, Level, Operator, Prefix, Segment},
    value::{Content, Number, Type, Value, check_length},
};

type Arguments = SmallVec<[Value; 3]>;

impl Machine<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        self.evaluated += 1;
        self.form(&expression.form).map_err(|error| error.at(expression.at))
    }

    pub(super) fn holds(&mut self, condition: &Expression) -> Result<bool> {
        let value = self.evaluate(condition)?;
        self.truth(&value).map_err(|error| error.at(condition.at))
    }

    fn all(&mut self, expressions: &[Expression]) -> Result<Arguments> {
        let start = self.waiting.len();
        let outcome = expressions.iter().try_for_each(|next| self.evaluate(next).map(|value| self.waiting.push(value)));
        let values = self.waiting.drain(start..).collect();
        outcome.map(|()| values)
    }

    fn pair(&mut self, first: &Expression, second: &Expression) -> Result<(Value, Value)> {
        let first = self.evaluate(first)?;
        self.holding(first, |machine| machine.evaluate(second))
    }

    fn form(&mut self, form: &Form) -> Result<Value> {
        match form {
            Form::Constant(value) => Ok(value.clone()),
            Form::Hole(hole) => Ok(Value::pasted(self.holes[*hole].clone())),
            Form::Quoted(segments) => self.quoted(segments),
            Form::Name(name) => self.lookup(name).ok_or_else(|| self.undefined(name)),
            Form::IsVoid(name) => Ok(self.lookup(name).is_none().into()),
            Form::Unary(prefix, operand) => {
                let value = match (prefix, &operand.form) {
                    (Prefix::Empty, Form::Name(name)) => self.lookup(name).unwrap_or_default(),
                    _ => self.evaluate(operand)?,
                };
                self.unary(*prefix, &value)
            }
            Form::Binary(operator, left, right) => {
                let (left, right) = self.pair(left, right)?;
                self.binary(*operator, left, &right)
            }
            Form::And(left, right) => Ok((self.holds(left)? && self.holds(right)?).into()),
            Form::Or(left, right) => Ok((self.holds(left)? || self.holds(right)?).into()),
            Form::Choose(condition, then, otherwise) => {
                let chosen = if self.holds(condition)? { then } else { otherwise };
                self.evaluate(chosen)
            }
            Form::Assign(operator, target, value) => self.assign(*operator, target, value),
            Form::Increment { target, by, gives_old } => self.increment(target, *by, *gives_old),
            Form::Cast(kind, value) => kind.cast(self.evaluate(value)?),
            Form::InstanceOf(value, class) => Ok(self.evaluate(value)?.is_instance_of(class).into()),
            Form::Index(container, index) => {
                let (container, index) = self.pair(container, index)?;
                self.step(index.steps_to_read())?;
                item(&container, &index)
            }
            Form::Member(container, name) => member(&self.evaluate(container)?, name),
            Form::Static(method, arguments) => {
                let arguments = self.all(arguments)?;
                method.call(self, &Value::Null, &arguments)
            }
            Form::Call(receiver, dispatch, arguments) => {
                let receiver = self.evaluate(receiver)?;
                let (receiver, arguments) = self.holding(receiver, |machine| machine.all(arguments))?;
                dispatch.method_of(&receiver)?.call(self, &receiver, &arguments)
            }
            Form::Function(name, arguments) => {
                let arguments = self.all(arguments)?;
                self.call_function(name, &arguments)
            }
            Form::NewArray(kind, lengths) => {
                let lengths = self.all(lengths)?;
                // No variable holds the parts yet, so weighing would not see them.
                let counts = lengths.iter().map(|length| length.number().map_or(0, |it| it.as_i64().max(0) as usize));
                check_length(counts.take_while(|count| *count > 0).fold(size_of::<Value>(), usize::saturating_mul))?;
                self.new_array(*kind, &lengths)
            }
            Form::Items(kind, items) => self.items(*kind, items),
            Form::NewException(class, arguments) => {
                let message = self.all(arguments)?.first().cloned().unwrap_or_default();
                let message = if message.is_null() { Text::null() } else { message.to_text(self.zone)?.into_owned() };
                self.allocate(message.bytes_held())?;
                Ok(Content::Exception { class: class.clone(), message }.into())
            }
        }
    }

    /// Data in quotes is a string, whatever its type.
    fn quoted(&mut self, segments: &[Segment]) -> Result<Value> {
        if let [Segment::Hole(hole)] = segments {
            let data = &self.holes[*hole];
            return Ok(match data.kind() {
                Some(Kind::Number | Kind::Boolean) => Value::stamp(data.as_str()),
                _ => Value::Str(data.clone()),
            });
        }
        let mut text = Text::default();
        self.write(segments, &mut text);
        self.allocate(text.bytes_held()).map(|()| text.into())
    }

    fn items(&mut self, kind: Option<Type>, items: &[Expression]) -> Result<Value> {
        self.allocate(items.len() * size_of::<Value>())?;
        let items = self.all(items)?.into_iter().map(|item| kind.unwrap_or_default().assign(item));
        let items = items.collect::<Result<Vec<_>>>()?;
        Ok(if let Some(kind) = kind { Content::Array(kind, items) } else { Content::List(items) }.into())
    }

    fn new_array(&mut self, kind: Type, lengths: &[Value]) -> Result<Value> {
        let [length, inner @ ..] = lengths else { return Ok(kind.initial()) };
        let length = whole(length, "an array's length")?;
        let length =
            usize::try_from(length).map_err(|_| Error::thrown("NegativeArraySizeException", length.to_string()))?;
        self.allocate(length.saturating_mul(size_of::<Value>()))?;
        self.step(1 + (length >> 2))?;
        let items = (0..length).map(|_| self.new_array(kind, inner)).collect::<Result<_>>()?;
        Ok(Content::Array(if inner.is_empty() { kind } else { Type::Any }, items).into())
    }

    fn assign(&mut self, operator: Option<Operator>, target: &Expression, value: &Expression) -> Result<Value> {
        let place = self.place(target)?;
        let Some(operator) = operator else {
            let value = self.evaluate(value)?;
            return self.store(&place, value, Type::assign);
        };
        let old = self.fetch(&place)?;
        let (old, mut operand) = self.holding(old, |machine| machine.evaluate(value))?;
        // With the variable emptied its string has one owner, and grows in place.
        if let (Place::Variable(name), Value::Str(_), Operator::Add) = (&place, &old, operator) {
            // These may throw as they are written, and a script that catches that must find its variable whole.
            if let Value::Date(_) | Value::Object(_) = operand {
                let text = operand.to_text(self.zone)?.into_owned();
                self.step(operand.steps_to_write(text.as_str().len()))?;
                operand = text.into();
            }
            if let Some(slot) = self.slot(name) {
                mem::take(&mut slot.value);
            }
        }
        let value = self.binary(operator, old, &operand)?;
        self.store(&place, value, Type::cast)
    }

    fn increment(&mut self, target: &Expression, by: i32, gives_old: bool) -> Result<Value> {
        let place = self.place(target)?;
        let old = self.fetch(&place)?;
        let number =
            old.number().ok_or_else(|| Error::new(format!("{} cannot be counted up or down", old.describe())))?;
        let new = match old {
            Value::Char { unit, is_data } => Value::Char { unit: unit.wrapping_add(by as u16), is_data },
            _ => Value::Number(number.apply(Operator::Add, Number::Int(by))?),
        };
        let new = self.store(&place, new, Type::cast)?;
        Ok(if gives_old { old } else { new })
    }

    fn place<'e>(&mut self, target: &'e Expression) -> Result<Place<'e>> {
        match &target.form {
            Form::Name(name) => Ok(Place::Variable(name)),
            Form::Index(container, index) => Ok(Place::Item(self.evaluate(container)?, self.evaluate(index)?)),
            _ => Err(Error::new("this cannot be assigned to")),
        }
    }

    fn fetch(&mut self, place: &Place<'_>) -> Result<Value> {
        match place {
            Place::Variable(name) => self.lookup(name).ok_or_else(|| self.undefined(name)),
            Place::Item(container, index) => item(container, index),
        }
    }

    fn store(&mut self, place: &Place<'_>, value: Value, convert: fn(Type, Value) -> Result<Value>) -> Result<Value> {
        match place {
            Place::Variable(name) => match self.slot(name) {
                Some(slot) => convert(slot.kind, value).inspect(|value| slot.value = value.clone()),
                None => Ok(value).inspect(|value| self.introduce(name, value.clone())),
            },
            Place::Item(container, index) => {
                let (index, Value::Object(object)) = (whole(index, "an index")?, container) else {
                    return Err(no_items(container));
                };
                let kind = if let Content::Array(kind, _) = &*object.lock() { *kind } else { Type::Any };
                let value = convert(kind, value)?;
                let old = match &mut *object.lock() {
                    Content::Array(_, items) | Content::List(items) => {
                        position(index, items.len()).map(|at| Some(mem::replace(&mut items[at], value.clone())))?
                    }
                    _ => None,
                };
                old.map(|_| value).ok_or_else(|| no_items(container))
            }
        }
    }

    pub(super) fn is_script(&self) -> bool {
        self.level != Level::Expression
    }
}

enum Place<'a> {
    Variable(&'a crate::syntax::Name),
    Item(Value, Value),
}

fn whole(value: &Value, what: &str) -> Result<i64> {
    let whole = value.number().and_then(Number::whole);
    whole.ok_or_else(|| Error::new(format!("{what} must be a whole number, and this is {}", value.describe())))
}

fn position(index: i64, length: usize) -> Result<usize> {
    usize::try_from(index).ok().filter(|at| *at < length).ok_or_else(|| {
        Error::thrown("ArrayIndexOutOfBoundsException", format!("Index {index} out of bounds for length {length}"))
    })
}

fn no_items(container: &Value) -> Error {
    match container {
        Value::Null => Error::null("what stands before this `[`"),
        other => Error::new(format!("{} has no items to index", other.describe())),
    }
}

fn item(container: &Value, index: &Value) -> Result<Value> {
    let Value::Object(object) = container else { return Err(no_items(container)) };
    let at = whole(index, "an index");
    let found = match &*object.lock() {
        Content::List(items) | Content::Array(_, items) => Some(items[position(at?, items.len())?].clone()),
        Content::Map(map) => Some(map.get(index).cloned().unwrap_or_default()),
        _ => None,
    };
    found.ok_or_else(|| no_items(container))
}

fn member(container: &Value, name: &str) -> Result<Value> {
    let found = match container {
        Value::Null => return Err(Error::null(format!("what stands before `.{name}`"))),
        Value::Date(time) if name == "time" => Some(Value::long(*time)),
        Value::Object(object) => match &*object.lock() {
            Content::List(items) | Content::Array(_, items) if name == "length" => Some(Value::int(items.len())),
            Content::Map(map) => Some(map.get(&Text::code(name).into()).cloned().unwrap_or_default()),
            _ => None,
        },
        _ => None,
    };
    found.ok_or_else(|| Error::new(format!("{} has no property `{name}`", container.describe())))
}
