//! The types that a script may declare, and conversion to them.

use serde::{Deserialize, Serialize};

use super::{Content, Number, Value};
use crate::{Error, Result, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Primitive {
    Boolean,
    Char,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Primitive(Primitive),
    /// The same, or null.
    Boxed(Primitive),
    String,
    /// Objects are not told apart until they are used.
    #[default]
    Any,
}

const PRIMITIVES: [(&str, &str, Primitive); 8] = [
    ("boolean", "Boolean", Primitive::Boolean),
    ("char", "Character", Primitive::Char),
    ("byte", "Byte", Primitive::Byte),
    ("short", "Short", Primitive::Short),
    ("int", "Integer", Primitive::Int),
    ("long", "Long", Primitive::Long),
    ("float", "Float", Primitive::Float),
    ("double", "Double", Primitive::Double),
];

const OBJECTS: &str = "var void Object Number CharSequence StringBuilder StringBuffer Iterable Collection List ArrayList \
    LinkedList Vector Set HashSet LinkedHashSet TreeSet Map HashMap LinkedHashMap TreeMap Hashtable Entry Iterator Date \
    Timestamp BigDecimal DateFormat SimpleDateFormat Connection Statement PreparedStatement ResultSet ResultSetMetaData \
    Throwable";

/// Each exception with its parent. Any other name that ends in `Exception` is a child of `Exception`.
const EXCEPTIONS: [(&str, &str); 14] = [
    ("Exception", "Throwable"),
    ("RuntimeException", "Exception"),
    ("ArithmeticException", "RuntimeException"),
    ("ClassCastException", "RuntimeException"),
    ("IllegalArgumentException", "RuntimeException"),
    ("IllegalStateException", "RuntimeException"),
    ("IndexOutOfBoundsException", "RuntimeException"),
    ("NegativeArraySizeException", "RuntimeException"),
    ("NoSuchElementException", "RuntimeException"),
    ("NullPointerException", "RuntimeException"),
    ("UnsupportedOperationException", "RuntimeException"),
    ("NumberFormatException", "IllegalArgumentException"),
    ("ArrayIndexOutOfBoundsException", "IndexOutOfBoundsException"),
    ("StringIndexOutOfBoundsException", "IndexOutOfBoundsException"),
];

pub fn is_subclass(class: &str, of: &str) -> bool {
    let parent = EXCEPTIONS.iter().find(|(child, _)| *child == class).map_or("Exception", |(_, parent)| parent);
    class == of || class != "Throwable" && is_subclass(parent, of)
}

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        let primitive = PRIMITIVES.iter().find_map(|&(plain, boxed, primitive)| match name {
            _ if name == plain => Some(Self::Primitive(primitive)),
            _ => (name == boxed).then_some(Self::Boxed(primitive)),
        });
        let is_object = || name.ends_with("Exception") || OBJECTS.split_whitespace().any(|known| known == name);
        primitive.or_else(|| if name == "String" { Some(Self::String) } else { is_object().then_some(Self::Any) })
    }

    /// The value of a variable or an array's item that was not given one.
    pub fn initial(self) -> Value {
        match self {
            Self::Primitive(Primitive::Boolean) => false.into(),
            Self::Primitive(primitive) => primitive.convert(Number::Int(0)),
            _ => Value::Null,
        }
    }

    /// For an assignment, which may lose nothing.
    pub fn assign(self, value: Value) -> Result<Value> {
        if let (Self::Primitive(primitive) | Self::Boxed(primitive), Some(number)) = (self, value.number())
            && !matches!(primitive, Primitive::Float | Primitive::Double | Primitive::Boolean)
            && number.whole() != primitive.convert(number).number().and_then(Number::whole)
        {
            return Err(Error::new(format!(
                "{number} does not fit in {}; use a wider type, or a cast",
                self.describe()
            )));
        }
        self.cast(value)
    }

    pub fn cast(self, value: Value) -> Result<Value> {
        match (self, &value, value.number()) {
            (Self::Any, ..) | (Self::String, Value::Str(_), _) | (Self::String | Self::Boxed(_), Value::Null, _) => {
                Ok(value)
            }
            (Self::String, Value::Numeral(text), _) => Ok(Value::Str(text.clone())),
            (Self::String, Value::Number(number), _) => {
                let mut text = Text::default();
                number.append_to(&mut text);
                Ok(text.into())
            }
            (Self::Primitive(_), Value::Null, _) => Err(Error::null(format!("the value for {}", self.describe()))),
            (Self::Primitive(Primitive::Boolean) | Self::Boxed(Primitive::Boolean), Value::Bool(_), _)
            | (Self::Primitive(Primitive::Char) | Self::Boxed(Primitive::Char), Value::Char { .. }, _) => Ok(value),
            (Self::Primitive(primitive) | Self::Boxed(primitive), _, Some(number))
                if primitive != Primitive::Boolean =>
            {
                Ok(primitive.convert(number))
            }
            _ => Err(Error::thrown("ClassCastException", format!("{} is not {}", value.describe(), self.describe()))),
        }
    }

    fn describe(self) -> String {
        let (Self::Primitive(primitive) | Self::Boxed(primitive)) = self else { return "a String".to_owned() };
        let name = PRIMITIVES[primitive as usize].0;
        format!("{} {name}", if name == "int" { "an" } else { "a" })
    }
}

impl Primitive {
    fn convert(self, number: Number) -> Value {
        Value::Number(match self {
            Self::Char => return Value::Char { unit: number.as_i32() as u16, is_data: false },
            Self::Byte => Number::Int((number.as_i32() as i8).into()),
            Self::Short => Number::Int((number.as_i32() as i16).into()),
            Self::Int | Self::Boolean => Number::Int(number.as_i32()),
            Self::Long => Number::Long(number.as_i64()),
            Self::Float => Number::Float(number.as_f32()),
            Self::Double => Number::Double(number.as_f64()),
        })
    }
}

impl Value {
    pub fn is_instance_of(&self, class: &str) -> bool {
        let classes = match self {
            Self::Null => return false,
            Self::Bool(_) => "Boolean",
            Self::Char { .. } => "Character",
            Self::Number(Number::Int(_)) => "Integer Number",
            Self::Number(Number::Long(_)) => "Long Number",
            Self::Number(Number::Float(_)) => "Float Number",
            Self::Number(Number::Double(_)) => "Double Number",
            Self::Numeral(_) => "BigDecimal Number",
            Self::Str(_) => "String CharSequence",
            Self::Date(_) => "Date",
            Self::Object(object) => match &*object.lock() {
                Content::Exception { class: own, .. } if is_subclass(own, class) => return true,
                Content::List(_) => "List ArrayList Collection Iterable",
                Content::Set(_) => "Set HashSet Collection Iterable",
                Content::Map(_) => "Map HashMap",
                Content::Builder(_) => "StringBuilder StringBuffer CharSequence",
                _ => "",
            },
        };
        class == "Object" || classes.split(' ').any(|known| known == class)
    }
}
