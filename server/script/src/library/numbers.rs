//! `Integer` and the other boxes, `Character` and `Math`.

use super::{Call, Class, Method, class_of, method, property, strings::string_of, utf16};
use crate::{
    Error, Kind, Result, Text,
    value::{Number, Primitive, Type, Value},
};

pub static CLASSES: &[Class] = &[
    Class {
        name: "Integer",
        methods: &[
            &[method("new", 1, 1, int), method("valueOf", 1, 2, int), method("parseInt", 1, 2, int)],
            &[method("toHexString", 1, 1, |call| spelled(format!("{:x}", call.long(0)? as i32)))],
            &[method("toBinaryString", 1, 1, |call| spelled(format!("{:b}", call.long(0)? as i32)))],
            BOX,
        ],
        properties: &[
            property("MAX_VALUE", |_| Ok(Value::int(i32::MAX))),
            property("MIN_VALUE", |_| Ok(Value::int(i32::MIN))),
        ],
    },
    Class {
        name: "Long",
        methods: &[
            &[method("new", 1, 1, long), method("valueOf", 1, 2, long), method("parseLong", 1, 2, long)],
            &[method("toHexString", 1, 1, |call| spelled(format!("{:x}", call.long(0)?)))],
            BOX,
        ],
        properties: &[
            property("MAX_VALUE", |_| Ok(Value::long(i64::MAX))),
            property("MIN_VALUE", |_| Ok(Value::long(i64::MIN))),
        ],
    },
    Class {
        name: "Double",
        methods: &[
            &[method("new", 1, 1, double), method("valueOf", 1, 1, double), method("parseDouble", 1, 1, double)],
            &[method("isNaN", 1, 1, |call| Ok(call.number(0)?.as_f64().is_nan().into()))],
            BOX,
        ],
        properties: &[
            property("MAX_VALUE", |_| Ok(Value::double(f64::MAX))),
            property("NaN", |_| Ok(Value::double(f64::NAN))),
        ],
    },
    class_of(
        "Float",
        &[&[method("new", 1, 1, float), method("valueOf", 1, 1, float), method("parseFloat", 1, 1, float)]],
    ),
    Class {
        name: "Boolean",
        methods: &[
            &[method("new", 1, 1, truth), method("valueOf", 1, 1, truth), method("parseBoolean", 1, 1, truth)],
            BOX,
        ],
        properties: &[property("TRUE", |_| Ok(true.into())), property("FALSE", |_| Ok(false.into()))],
    },
    class_of("Character", &[CHARACTER, BOX]),
    Class {
        name: "Math",
        methods: &[MATH],
        properties: &[
            property("PI", |_| Ok(Value::double(std::f64::consts::PI))),
            property("E", |_| Ok(Value::double(std::f64::consts::E))),
        ],
    },
];

const BOX: &[Method] = &[method("toString", 1, 1, |call| string_of(call, call.value(0)))];

pub static NUMBER: &[Method] = &[
    method("intValue", 0, 0, |call| Type::Primitive(Primitive::Int).cast(call.this.clone())),
    method("longValue", 0, 0, |call| Type::Primitive(Primitive::Long).cast(call.this.clone())),
    method("doubleValue", 0, 0, |call| Type::Primitive(Primitive::Double).cast(call.this.clone())),
    method("floatValue", 0, 0, |call| Type::Primitive(Primitive::Float).cast(call.this.clone())),
    method("booleanValue", 0, 0, |call| Type::Primitive(Primitive::Boolean).cast(call.this.clone())),
    method("charValue", 0, 0, |call| Type::Primitive(Primitive::Char).cast(call.this.clone())),
];

const CHARACTER: &[Method] = &[
    method("isDigit", 1, 1, |call| Ok(character(call)?.is_ascii_digit().into())),
    method("isLetter", 1, 1, |call| Ok(character(call)?.is_alphabetic().into())),
    method("isLetterOrDigit", 1, 1, |call| character(call).map(|c| (c.is_alphabetic() || c.is_ascii_digit()).into())),
    method("isWhitespace", 1, 1, |call| Ok(utf16::is_whitespace(character(call)?).into())),
    method("isUpperCase", 1, 1, |call| Ok(character(call)?.is_uppercase().into())),
    method("isLowerCase", 1, 1, |call| Ok(character(call)?.is_lowercase().into())),
    method("toUpperCase", 1, 1, |call| recased(call, utf16::upper)),
    method("toLowerCase", 1, 1, |call| recased(call, utf16::lower)),
];

const MATH: &[Method] = &[
    method("abs", 1, 1, |call| {
        call.number(0)
            .map(|number| Value::Number(if number.as_f64().is_sign_negative() { number.negate() } else { number }))
    }),
    method("max", 2, 2, |call| extreme(call, true)),
    method("min", 2, 2, |call| extreme(call, false)),
    method("round", 1, 1, |call| {
        let round = |real: f64| if real - real.floor() >= 0.5 { real.ceil() } else { real.floor() };
        Ok(Value::Number(match call.number(0)? {
            Number::Float(real) => Number::Int(round(real.into()) as i32),
            Number::Double(real) => Number::Long(round(real) as i64),
            whole => whole,
        }))
    }),
    method("floor", 1, 1, |call| real(call, f64::floor)),
    method("ceil", 1, 1, |call| real(call, f64::ceil)),
    method("sqrt", 1, 1, |call| real(call, f64::sqrt)),
    method("exp", 1, 1, |call| real(call, f64::exp)),
    method("log", 1, 1, |call| real(call, f64::ln)),
    method("log10", 1, 1, |call| real(call, f64::log10)),
    method("pow", 2, 2, |call| Ok(Value::double(call.number(0)?.as_f64().powf(call.number(1)?.as_f64())))),
    method("floorMod", 2, 2, |call| {
        use crate::syntax::Operator::{Add, Remainder};
        let (divisor, rest) = (call.number(1)?, call.number(0)?.apply(Remainder, call.number(1)?)?);
        let has_other_sign = rest.as_i64().signum() == -divisor.as_i64().signum();
        Ok(Value::Number(if has_other_sign { rest.apply(Add, divisor)? } else { rest }))
    }),
];

fn spelled(digits: String) -> Result<Value> {
    Ok(Text::code(&digits).into())
}

fn not_a_number(text: &str) -> Error {
    Error::thrown("NumberFormatException", format!("For input string: \"{text}\""))
}

fn parsed(call: &mut Call<'_, '_>, parse: impl FnOnce(&str, u32) -> Option<Number>) -> Result<Value> {
    let text = call.nullable(0)?.unwrap_or("null".into());
    let radix = u32::try_from(call.int_or(1, 10)?).ok().filter(|radix| (2..=36).contains(radix));
    radix.and_then(|radix| parse(&text, radix)).map(Value::Number).ok_or_else(|| not_a_number(&text))
}

fn int(call: &mut Call<'_, '_>) -> Result<Value> {
    if let Value::Char { unit, .. } = call.value(0) {
        return Ok(Value::int(*unit));
    }
    parsed(call, |text, radix| i32::from_str_radix(text, radix).ok().map(Number::Int))
}

fn long(call: &mut Call<'_, '_>) -> Result<Value> {
    parsed(call, |text, radix| i64::from_str_radix(text, radix).ok().map(Number::Long))
}

/// Rust would also take `inf` and `nan`, and Java a type's letter at the end.
fn real_spelling(text: &str) -> Option<&str> {
    let text = utf16::trim(text);
    let digits = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    let is_word = matches!(text.trim_start_matches(['+', '-']), "NaN" | "Infinity");
    Some(digits).filter(|digits| is_word || !digits.contains(['n', 'N']))
}

fn double(call: &mut Call<'_, '_>) -> Result<Value> {
    parsed(call, |text, _| real_spelling(text)?.parse().ok().map(Number::Double))
}

fn float(call: &mut Call<'_, '_>) -> Result<Value> {
    parsed(call, |text, _| real_spelling(text)?.parse().ok().map(Number::Float))
}

fn truth(call: &mut Call<'_, '_>) -> Result<Value> {
    Ok(call.nullable(0)?.is_some_and(|text| text.eq_ignore_ascii_case("true")).into())
}

fn character(call: &Call<'_, '_>) -> Result<char> {
    Ok(char::from_u32(call.int(0)? as u32).unwrap_or(char::REPLACEMENT_CHARACTER))
}

fn recased(call: &mut Call<'_, '_>, change: fn(char) -> char) -> Result<Value> {
    let unit = call.int(0)? as u16;
    let changed = char::from_u32(unit.into()).and_then(|character| u16::try_from(change(character)).ok());
    Ok(Value::Char { unit: changed.unwrap_or(unit), is_data: call.taint()? == Some(Kind::Text) })
}

fn real(call: &mut Call<'_, '_>, function: fn(f64) -> f64) -> Result<Value> {
    Ok(Value::double(function(call.number(0)?.as_f64())))
}

fn extreme(call: &mut Call<'_, '_>, wants_greater: bool) -> Result<Value> {
    let (a, b) = call.number(0)?.widen(call.number(1)?);
    let takes_first = match a.compare(b) {
        None => a.as_f64().is_nan(),
        Some(order) => order.then(a.as_f64().total_cmp(&b.as_f64())).is_gt() == wants_greater,
    };
    Ok(Value::Number(if takes_first { a } else { b }))
}
