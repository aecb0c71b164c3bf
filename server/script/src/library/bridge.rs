//! Lets another language call the library. Values cross as JSON, and objects stay here under a number.

use std::collections::HashMap;

use serde_json::{Value as Json, json};

use super::{Dispatch, class, no_class};
use crate::{
    Error, Kind, Result, Scripts, Text, World,
    machine::Machine,
    syntax::Level,
    value::{Number, Value},
};

#[derive(Default)]
pub struct Bridge {
    objects: HashMap<u64, Value>,
    last_number: u64,
    scripts: Scripts,
}

impl Bridge {
    /// `target` is a class's name or `{"object": number}`. Strings that come in are taken for code.
    pub fn call(&mut self, target: &Json, method: &str, arguments: &[Json], world: &mut dyn World) -> Result<Json> {
        let arguments = arguments.iter().map(|argument| self.import(argument)).collect::<Result<Vec<_>>>()?;
        let (this, method) = match target.as_str() {
            Some(name) => {
                let class = class(name).ok_or_else(|| no_class(name))?;
                (Value::Null, class.property(method).or_else(|_| class.method(method, arguments.len()))?)
            }
            None => {
                let this = self.import(target)?;
                Dispatch::new(method, arguments.len())?.method_of(&this).map(|method| (this, method))?
            }
        };
        let mut machine = Machine::new(Level::Command, Default::default(), &mut self.scripts, world);
        let result = method.call(&mut machine, &this, &arguments)?;
        Ok(self.export(result))
    }

    pub fn release(&mut self, number: u64) {
        self.objects.remove(&number);
    }

    fn import(&self, json: &Json) -> Result<Value> {
        Ok(match json {
            Json::Null => Value::Null,
            Json::Bool(truth) => (*truth).into(),
            Json::Number(number) => Number::parse(&number.to_string()).map_or(Value::Null, Value::Number),
            Json::String(text) => Text::code(text).into(),
            Json::Array(items) => Value::list(items.iter().map(|item| self.import(item)).collect::<Result<_>>()?),
            Json::Object(_) => match (json["decimal"].as_str(), json["object"].as_u64()) {
                (Some(digits), _) => Value::typed(Text::data(digits, Kind::Number).into()),
                (_, number) => {
                    let object = number.and_then(|number| self.objects.get(&number));
                    object.cloned().ok_or_else(|| Error::new("this value cannot be passed to Lenswork"))?
                }
            },
        })
    }

    fn export(&mut self, value: Value) -> Json {
        match value {
            Value::Null => Json::Null,
            Value::Bool(truth) => truth.into(),
            Value::Char { unit, .. } => String::from_utf16_lossy(&[unit]).into(),
            Value::Number(number) => number.whole().map_or(number.as_f64().into(), Json::from),
            Value::Numeral(text) => json!({"decimal": text.as_str()}),
            Value::Str(text) => text.as_str().into(),
            Value::Date(_) | Value::Object(_) => {
                match value.items().filter(|items| items.iter().all(|it| it.items().is_none())) {
                    Some(items) => items.into_iter().map(|item| self.export(item)).collect(),
                    None => {
                        self.last_number += 1;
                        self.objects.insert(self.last_number, value);
                        json!({"object": self.last_number})
                    }
                }
            }
        }
    }
}
