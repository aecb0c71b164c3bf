//! Operators. Scripts follow Java. `#{…}` also reads a string as a number or a truth, and never wraps round.

use std::{cmp::Ordering, sync::Arc};

use super::Machine;
use crate::{
    Error, Result, Text,
    error::quote,
    syntax::{Operator, Prefix},
    value::{Content, Number, Value},
};

impl Machine<'_> {
    pub(super) fn truth(&self, value: &Value) -> Result<bool> {
        match value {
            Value::Bool(truth) => Ok(*truth),
            Value::Null if !self.is_script() => Ok(false),
            // A parameter or a variable is text unless it is declared otherwise.
            Value::Str(text) if matches!(text.as_str(), "true" | "false") => Ok(text.as_str() == "true"),
            Value::Null => Err(Error::null("this condition")),
            Value::Str(text) => Err(Error::new(format!("a condition is true or false, not {}", quote(text.as_str())))),
            other => Err(Error::new(format!("a condition is true or false, not {}", other.describe()))),
        }
    }

    fn operand(&self, value: &Value) -> Result<Number> {
        match (value.number(), value) {
            (Some(number), _) if self.is_script() => Ok(number),
            (Some(number), _) => Ok(number.whole().map_or(number, Number::Long)),
            (_, Value::Null) => Err(Error::null("a number in this calculation")),
            (_, Value::Str(text)) => {
                Number::parse(text.as_str().trim()).filter(|_| !self.is_script()).ok_or_else(|| {
                    Error::thrown(
                        "NumberFormatException",
                        format!("the string {} is not a number", quote(text.as_str())),
                    )
                })
            }
            _ => Err(Error::new(format!("{} is not a number", value.describe()))),
        }
    }

    pub(super) fn unary(&mut self, prefix: Prefix, value: &Value) -> Result<Value> {
        Ok(match prefix {
            Prefix::Not => (!self.truth(value)?).into(),
            Prefix::Plus => Value::Number(self.operand(value)?),
            Prefix::Minus => Value::Number(self.operand(value)?.negate()),
            Prefix::Complement => Value::Number(self.operand(value)?.apply(Operator::BitXor, Number::Int(-1))?),
            Prefix::Empty => Value::Bool(match value {
                Value::Null => true,
                Value::Str(text) => text.as_str().is_empty(),
                Value::Object(object) => match &*object.lock() {
                    Content::List(items) | Content::Array(_, items) => items.is_empty(),
                    Content::Map(map) | Content::Set(map) => map.len() == 0,
                    _ => false,
                },
                _ => false,
            }),
        })
    }

    pub(super) fn binary(&mut self, operator: Operator, left: Value, right: &Value) -> Result<Value> {
        use Operator::*;
        Ok(match (operator, &left, right) {
            (Add, Value::Str(_), _) | (Add, _, Value::Str(_)) => self.concatenate(left, right)?,
            (Equal, ..) => self.is_same(&left, right)?.into(),
            (NotEqual, ..) => (!self.is_same(&left, right)?).into(),
            (Less, ..) => self.order(&left, right)?.is_some_and(Ordering::is_lt).into(),
            (LessOrEqual, ..) => self.order(&left, right)?.is_some_and(Ordering::is_le).into(),
            (Greater, ..) => self.order(&left, right)?.is_some_and(Ordering::is_gt).into(),
            (GreaterOrEqual, ..) => self.order(&left, right)?.is_some_and(Ordering::is_ge).into(),
            (BitAnd, Value::Bool(a), Value::Bool(b)) => (a & b).into(),
            (BitOr, Value::Bool(a), Value::Bool(b)) => (a | b).into(),
            (BitXor, Value::Bool(a), Value::Bool(b)) => (a ^ b).into(),
            _ => {
                let (a, b) = (self.operand(&left)?, self.operand(right)?);
                if !self.is_script() && overflows(operator, a, b) {
                    return Err(Error::thrown(
                        "ArithmeticException",
                        format!("the result for {a} and {b} is too large"),
                    ));
                }
                Value::Number(a.apply(operator, b)?)
            }
        })
    }

    fn concatenate(&mut self, left: Value, right: &Value) -> Result<Value> {
        const ROOM: usize = 32;
        let mut sum = match left {
            Value::Str(text) if Arc::strong_count(&text) == 1 => text,
            other => {
                let mut text = Text::with_capacity(other.as_text().map_or(0, |text| text.as_str().len()) + ROOM);
                other.append_to(&mut text, self.zone)?;
                self.step(other.steps_to_write(text.as_str().len()))?;
                self.allocate(text.bytes_held())?;
                Arc::new(text)
            }
        };
        let before = sum.bytes_held();
        right.append_to(Arc::make_mut(&mut sum), self.zone)?;
        let grown = sum.bytes_held().saturating_sub(before);
        self.step(right.steps_to_write(grown))?;
        self.allocate(grown)?;
        Ok(Value::Str(sum))
    }

    /// `==`. Unlike Java's, it compares strings by their content.
    pub(super) fn is_same(&mut self, a: &Value, b: &Value) -> Result<bool> {
        match (a, b) {
            (Value::Object(a), Value::Object(b)) if self.is_script() => Ok(Arc::ptr_eq(a, b)),
            (Value::Str(text), Value::Bool(truth)) | (Value::Bool(truth), Value::Str(text)) => {
                Ok(text.as_str() == truth.to_string())
            }
            (Value::Str(text), Value::Number(number)) | (Value::Number(number), Value::Str(text)) => {
                let read = Number::parse(text.as_str().trim()).filter(|_| !self.is_script());
                Ok(read.and_then(|read| read.compare(*number)) == Some(Ordering::Equal))
            }
            _ => match a.number().zip(b.number()) {
                Some((a, b)) => Ok(a.compare(b) == Some(Ordering::Equal)),
                None => self.equals(a, b),
            },
        }
    }

    fn order(&mut self, a: &Value, b: &Value) -> Result<Option<Ordering>> {
        match (a, b) {
            (Value::Str(text), Value::Str(_)) if !self.is_script() => {
                self.step(text.as_str().len() >> 6).and_then(|()| a.compare(b).map(Some))
            }
            (Value::Date(a), Value::Date(b)) => Ok(Some(a.cmp(b))),
            _ => Ok(self.operand(a)?.compare(self.operand(b)?)),
        }
    }
}

fn overflows(operator: Operator, a: Number, b: Number) -> bool {
    let (Some(a), Some(b)) = (a.whole(), b.whole()) else { return false };
    match operator {
        Operator::Add => a.checked_add(b).is_none(),
        Operator::Subtract => a.checked_sub(b).is_none(),
        Operator::Multiply => a.checked_mul(b).is_none(),
        Operator::Divide => a == i64::MIN && b == -1,
        _ => false,
    }
}
