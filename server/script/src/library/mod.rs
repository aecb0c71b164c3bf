//! Every class and method that scripts and expressions have. What is not in these tables cannot be reached.

mod bridge;
mod call;
mod collections;
mod format;
mod jdbc;
mod job;
mod json;
mod mapping;
mod numbers;
mod odi;
mod regex;
mod selector;
mod string_util;
mod strings;
mod times;
mod utf16;

pub use bridge::Bridge;
use call::Call;
pub use odi::{SYSTEM_OUT, check_connection_level};
pub use regex::Regexes;
pub use selector::is_flag;

use crate::{
    Error, Result,
    error::suggestion,
    machine::Machine,
    value::{Content, Value},
};

type Run = fn(&mut Call<'_, '_>) -> Result<Value>;

pub struct Method {
    pub name: &'static str,
    /// The fewest and the most arguments.
    arity: (usize, usize),
    /// Whether its last argument is one.
    pub takes_date_pattern: bool,
    run: Run,
}

const MANY: usize = usize::MAX;

const fn method(name: &'static str, least: usize, most: usize, run: Run) -> Method {
    Method { name, arity: (least, most), takes_date_pattern: false, run }
}

const fn property(name: &'static str, run: Run) -> Method {
    method(name, 0, 0, run)
}

impl Method {
    const fn with_date_pattern(self) -> Self {
        Self { takes_date_pattern: true, ..self }
    }

    fn takes(&self, count: usize) -> bool {
        (self.arity.0..=self.arity.1).contains(&count)
    }

    pub fn call(&self, machine: &mut Machine<'_>, this: &Value, arguments: &[Value]) -> Result<Value> {
        machine.step(1)?;
        (self.run)(&mut Call { machine, name: self.name, this, arguments })
    }

    fn refuse_count(&self, count: usize) -> Error {
        let wanted = match self.arity {
            (1, 1) => "1 argument".to_owned(),
            (least, MANY) => format!("{least} or more arguments"),
            (least, most) if least == most => format!("{least} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        Error::unsupported(format!("`{}` takes {wanted}, not {count}", self.name))
    }
}

/// A built-in object, or a class with its static members. A constructor is the method `new`.
pub struct Class {
    pub name: &'static str,
    methods: &'static [&'static [Method]],
    properties: &'static [Method],
}

const fn class_of(name: &'static str, methods: &'static [&'static [Method]]) -> Class {
    Class { name, methods, properties: &[] }
}

impl Class {
    fn all_methods(&self) -> impl Iterator<Item = &'static Method> + use<> {
        self.methods.iter().copied().flatten()
    }

    pub fn method(&self, name: &str, count: usize) -> Result<&'static Method> {
        let found = self.all_methods().find(|method| method.name == name).ok_or_else(|| {
            let hint = suggestion(name, self.all_methods().map(|method| method.name));
            Error::unsupported(format!("`{}` has no method `{name}`{hint}", self.name))
        })?;
        if found.takes(count) { Ok(found) } else { Err(found.refuse_count(count)) }
    }

    pub fn property(&self, name: &str) -> Result<&'static Method> {
        self.properties.iter().find(|property| property.name == name).ok_or_else(|| {
            let hint = suggestion(name, self.properties.iter().map(|property| property.name));
            Error::unsupported(format!("`{}` has no property `{name}`{hint}", self.name))
        })
    }
}

fn classes() -> impl Iterator<Item = &'static Class> {
    let groups: [&[Class]; 8] = [
        odi::CLASSES,
        job::CLASSES,
        times::CLASSES,
        string_util::CLASSES,
        json::CLASSES,
        strings::CLASSES,
        numbers::CLASSES,
        collections::CLASSES,
    ];
    groups.into_iter().flatten()
}

pub fn class(name: &str) -> Option<&'static Class> {
    let name = match name {
        "snpRef" => "odiRef",
        "StringUtils" => "StringUtil",
        "StringBuffer" => "StringBuilder",
        "LinkedList" | "Vector" => "ArrayList",
        "Hashtable" => "HashMap",
        other => other,
    };
    classes().find(|class| class.name == name)
}

/// Whether Java or DataArts has a class of this name, which an author may expect here too.
pub fn is_known_elsewhere(name: &str) -> bool {
    "BigDecimal Calendar Class DriverManager Files LocalDate LocalDateTime OBSUtil Pattern Runtime Thread UUID"
        .split(' ')
        .any(|known| known == name)
}

pub fn no_class(name: &str) -> Error {
    let hint = suggestion(name, classes().map(|class| class.name).filter(|known| *known != name));
    Error::unsupported(format!("the class `{name}` is not supported{hint}"))
}

/// What a method can be called on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Receiver {
    Any,
    String,
    Number,
    Date,
    Builder,
    List,
    Array,
    Map,
    Set,
    Entry,
    Iterator,
    DateFormat,
    Exception,
    Connection,
    Statement,
    Results,
    Columns,
}

/// The more particular before the more general.
static MEMBERS: [(&str, &[Receiver], &[Method]); 15] = [
    ("a string", &[Receiver::String], strings::STRING),
    ("a StringBuilder", &[Receiver::Builder], strings::BUILDER),
    ("a number", &[Receiver::Number], numbers::NUMBER),
    ("a date", &[Receiver::Date], times::DATE),
    ("a SimpleDateFormat", &[Receiver::DateFormat], times::FORMAT),
    ("a list", &[Receiver::List, Receiver::Array], collections::LIST),
    ("a map", &[Receiver::Map], collections::MAP),
    ("a list, a set or a map", &[Receiver::List, Receiver::Array, Receiver::Set, Receiver::Map], collections::ANY),
    ("a map's entry or an iterator", &[Receiver::Entry, Receiver::Iterator], collections::PARTS),
    ("an exception", &[Receiver::Exception], odi::EXCEPTION),
    ("a connection", &[Receiver::Connection], jdbc::CONNECTION),
    ("a statement", &[Receiver::Statement], jdbc::STATEMENT),
    ("a result set", &[Receiver::Results], jdbc::RESULTS),
    ("a result set's metadata", &[Receiver::Columns], jdbc::COLUMNS),
    ("any value", &[Receiver::Any], strings::ANY),
];

/// The methods of one name, for each kind of value that has one.
pub struct Dispatch(Vec<(&'static [Receiver], &'static Method)>);

impl Dispatch {
    pub fn new(name: &str, count: usize) -> Result<Self> {
        let all =
            || MEMBERS.iter().flat_map(|(_, receivers, methods)| methods.iter().map(|method| (*receivers, method)));
        let named = || all().filter(|(_, method)| method.name == name);
        let fitting: Vec<_> = named().filter(|(_, method)| method.takes(count)).collect();
        match named().next() {
            _ if !fitting.is_empty() => Ok(Self(fitting)),
            Some((_, method)) => Err(method.refuse_count(count)),
            None => {
                let hint = suggestion(name, all().map(|(_, method)| method.name));
                Err(Error::unsupported(format!("the method `{name}` is not supported{hint}")))
            }
        }
    }

    pub fn method_of(&self, value: &Value) -> Result<&'static Method> {
        let name = self.0[0].1.name;
        let receiver = match value {
            Value::Null => return Err(Error::null(format!("what stands before `.{name}`"))),
            Value::Bool(_) | Value::Char { .. } | Value::Number(_) => Receiver::Number,
            Value::Numeral(_) if self.0.iter().any(|(known, _)| known == &[Receiver::Number]) => Receiver::Number,
            Value::Str(_) | Value::Numeral(_) => Receiver::String,
            Value::Date(_) => Receiver::Date,
            Value::Object(object) => match *object.lock() {
                Content::List(_) => Receiver::List,
                Content::Array(..) => Receiver::Array,
                Content::Map(_) => Receiver::Map,
                Content::Set(_) => Receiver::Set,
                Content::Entry(..) => Receiver::Entry,
                Content::Iterator(_) => Receiver::Iterator,
                Content::Builder(_) => Receiver::Builder,
                Content::DateFormat(_) => Receiver::DateFormat,
                Content::Exception { .. } => Receiver::Exception,
                Content::Connection(_) => Receiver::Connection,
                Content::Statement(_) => Receiver::Statement,
                Content::Results(_) => Receiver::Results,
                Content::Columns(_) => Receiver::Columns,
            },
        };
        let found = self.0.iter().find(|(known, _)| known.contains(&receiver) || known == &[Receiver::Any]);
        found
            .map(|(_, method)| *method)
            .ok_or_else(|| Error::new(format!("{} has no method `{name}`", value.describe())))
    }
}

/// Each class and each kind of value, with its members as the manual lists them.
pub fn names_of_methods() -> Vec<(&'static str, Vec<String>)> {
    let called = |method: &Method| format!("{}()", method.name);
    let of_classes = classes().chain([&SYSTEM_OUT]).map(|class| {
        let properties = class.properties.iter().map(|property| property.name.to_owned());
        (class.name, properties.chain(class.all_methods().map(called)).collect())
    });
    of_classes.chain(MEMBERS.iter().map(|(name, _, methods)| (*name, methods.iter().map(called).collect()))).collect()
}
