//! A method's arguments, and the making of its result.

use std::borrow::Cow;

use crate::{
    Error, Kind, Result, Text, dates,
    error::quote,
    machine::Machine,
    text::is_plain_decimal,
    value::{Content, Number, Value},
};

pub struct Call<'a, 'm> {
    pub machine: &'a mut Machine<'m>,
    pub name: &'static str,
    /// Null for a static method.
    pub this: &'a Value,
    pub arguments: &'a [Value],
}

impl<'a> Call<'a, '_> {
    pub fn has(&self, at: usize) -> bool {
        at < self.arguments.len()
    }

    /// Null if it was left out.
    pub fn value(&self, at: usize) -> &'a Value {
        self.arguments.get(at).unwrap_or(&Value::Null)
    }

    pub fn mismatch(&self, at: usize, wanted: &str) -> Error {
        let place = format!("argument {} of `{}`", at + 1, self.name);
        match self.value(at) {
            Value::Null => Error::null(place),
            Value::Str(text) => {
                Error::illegal(format!("{place} must be {wanted}, not the string {}", quote(text.as_str())))
            }
            other => Error::illegal(format!("{place} must be {wanted}, not {}", other.describe())),
        }
    }

    /// Any value as text, with its pieces.
    pub fn text_of<'v>(&mut self, value: &'v Value) -> Result<Cow<'v, Text>> {
        let text = value.to_text(self.machine.zone)?;
        let bytes = text.as_str().len();
        self.machine.step((bytes >> 6) + value.steps_to_write(bytes)).map(|()| text)
    }

    pub fn text(&mut self, at: usize) -> Result<Cow<'a, Text>> {
        if self.value(at).is_null() { Err(self.mismatch(at, "")) } else { self.text_of(self.value(at)) }
    }

    pub fn str(&mut self, at: usize) -> Result<Cow<'a, str>> {
        self.text(at).map(chars)
    }

    pub fn nullable(&mut self, at: usize) -> Result<Option<Cow<'a, str>>> {
        (!self.value(at).is_null()).then(|| self.str(at)).transpose()
    }

    /// A name that decides what a script reaches, which no caller may choose.
    pub fn code(&mut self, at: usize) -> Result<Cow<'a, str>> {
        let text = self.text(at)?;
        if text.has_foreign_data() {
            return Err(Error::new(format!("argument {} of `{}` cannot come from data", at + 1, self.name)));
        }
        Ok(chars(text))
    }

    /// The characters of the string or the builder that it was called on.
    pub fn own(&mut self) -> Result<Cow<'a, str>> {
        self.text_of(self.this).map(chars)
    }

    /// A string counts too, since parameters are text unless they are declared otherwise.
    pub fn number(&self, at: usize) -> Result<Number> {
        let value = self.value(at);
        let spelled = || value.as_text().and_then(|text| Number::parse(text.as_str()));
        value.number().or_else(spelled).ok_or_else(|| self.mismatch(at, "a number"))
    }

    pub fn long(&self, at: usize) -> Result<i64> {
        self.number(at)?.whole().ok_or_else(|| self.mismatch(at, "a whole number"))
    }

    /// Small enough to add to another without overflow.
    pub fn int(&self, at: usize) -> Result<i64> {
        self.long(at).map(|whole| whole.clamp(i32::MIN.into(), i32::MAX.into()))
    }

    pub fn int_or(&self, at: usize, default: i64) -> Result<i64> {
        if self.has(at) { self.int(at) } else { Ok(default) }
    }

    pub fn date(&self, at: usize) -> Result<i64> {
        match self.value(at) {
            Value::Date(time) => Some(*time),
            Value::Str(text) => dates::read_iso(text.as_str(), self.machine.zone),
            _ => None,
        }
        .ok_or_else(|| self.mismatch(at, "a date"))
    }

    pub fn items(&mut self, at: usize) -> Result<Vec<Value>> {
        let items = self.value(at).items().ok_or_else(|| self.mismatch(at, "a list or an array"))?;
        self.machine.go_through(&items).map(|()| items)
    }

    /// The arguments from `at` on, or the items of the one list or array among them.
    pub fn rest(&mut self, at: usize) -> Result<Vec<Value>> {
        match &self.arguments[at.min(self.arguments.len())..] {
            [only] if only.items().is_some() => self.items(at),
            rest => Ok(rest.to_vec()),
        }
    }

    /// Changes or reads the object that it was called on. `change` must touch no other object.
    pub fn content<T>(&self, change: impl FnOnce(&mut Content) -> Option<T>) -> Result<T> {
        let Value::Object(object) = self.this else { return Err(self.inapplicable()) };
        let changed = change(&mut object.lock());
        changed.ok_or_else(|| self.inapplicable())
    }

    pub fn inapplicable(&self) -> Error {
        Error::thrown(
            "UnsupportedOperationException",
            format!("`{}` cannot be used on {}", self.name, self.this.describe()),
        )
    }

    /// The kind of a text that is made from the receiver and the arguments: `None` is code.
    pub fn taint(&mut self) -> Result<Option<Kind>> {
        let mut kind = None;
        for (position, value) in [self.this].into_iter().chain(self.arguments).enumerate() {
            let taint = match value {
                Value::Char { is_data, .. } => is_data.then_some(Kind::Text),
                Value::Str(text) | Value::Numeral(text) => self.taint_of(text)?,
                Value::Object(object) if let Content::Builder(text) = &*object.lock() => self.taint_of(text)?,
                Value::Object(_) => self.text_of(value)?.taint(),
                _ => None,
            };
            let is_subject = position == usize::from(self.this.is_null());
            match taint {
                Some(Kind::Text) => return Ok(taint),
                Some(_) if is_subject => kind = taint,
                _ => {}
            }
        }
        Ok(kind)
    }

    fn taint_of(&mut self, text: &Text) -> Result<Option<Kind>> {
        self.machine.step(text.data_count() >> 2).map(|()| text.taint())
    }

    pub fn derived(&mut self, chars: impl Into<String>) -> Result<Value> {
        let (chars, taint) = (chars.into(), self.taint()?);
        let taint = taint.or_else(|| minus_of(&chars, self.arguments));
        self.tainted(chars, taint)
    }

    pub fn tainted(&mut self, chars: String, taint: Option<Kind>) -> Result<Value> {
        self.machine.allocate(chars.len())?;
        let taint = if taint == Some(Kind::Number) && !is_plain_decimal(&chars) { Some(Kind::Stamp) } else { taint };
        Ok(Text::of(chars, taint).into())
    }

    pub fn derived_or_null(&mut self, chars: Option<impl Into<String>>) -> Result<Value> {
        chars.map_or(Ok(Value::Null), |chars| self.derived(chars))
    }

    /// An array of strings.
    pub fn derived_parts<'p>(&mut self, parts: impl IntoIterator<Item = &'p str>) -> Result<Value> {
        let (taint, mut items) = (self.taint()?, Vec::new());
        for part in parts {
            crate::value::check_length(items.len() * size_of::<Value>())?;
            self.machine.step(1)?;
            items.push(self.tainted(part.to_owned(), taint)?);
        }
        Ok(Content::Array(crate::value::Type::String, items).into())
    }

    pub fn object(&mut self, content: Content, items: usize) -> Result<Value> {
        self.machine.allocate(items * size_of::<Value>()).map(|()| content.into())
    }

    /// A date through the pattern at `at`.
    pub fn formatted(&mut self, time: i64, at: usize) -> Result<Value> {
        let pattern = self.text(at)?;
        self.formatted_by(time, &pattern)
    }

    pub fn formatted_by(&mut self, time: i64, pattern: &Text) -> Result<Value> {
        self.machine.step(pattern.as_str().len())?;
        let kind = if pattern.has_foreign_data() { Kind::Text } else { Kind::Stamp };
        self.tainted(dates::format(time, pattern.as_str(), self.machine.zone)?, Some(kind))
    }
}

/// A number's minus that has lost its mark could start a comment, beside another minus or behind one.
pub fn minus_of(made: &str, inputs: &[Value]) -> Option<Kind> {
    let is_negative = |input: &Value| match input.as_text() {
        Some(text) => text.kind() == Some(Kind::Number) && text.as_str().starts_with('-'),
        None => input.number().is_some_and(|number| number.as_f64().is_sign_negative()),
    };
    (inputs.iter().any(is_negative) && (made.starts_with('-') || made.contains("--"))).then_some(Kind::Number)
}

fn chars(text: Cow<'_, Text>) -> Cow<'_, str> {
    match text {
        Cow::Borrowed(text) => text.as_str().into(),
        Cow::Owned(text) => text.as_str().to_owned().into(),
    }
}
