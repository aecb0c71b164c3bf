//! `${name}` and `#name`. One that names nothing is left alone.

use crate::{Kind, Piece, Text, World, dates::short, text::leading_word};

/// The fields of a source row.
pub trait Fields {
    /// Adds the field's value to `out`, if there is such a field.
    fn push(&self, name: &str, out: &mut Text) -> bool;
}

pub struct NoFields;

impl Fields for NoFields {
    fn push(&self, _: &str, _: &mut Text) -> bool {
        false
    }
}

/// Calls `replace` with the code behind each `sign`. It adds a value and returns how many bytes that stands for.
fn replace_in_code(text: &Text, sign: char, mut replace: impl FnMut(&str, &mut Text) -> Option<usize>) -> Text {
    let mut out = Text::with_capacity(text.as_str().len());
    for piece in text.pieces() {
        let Piece::Code(mut code) = piece else {
            out.push_piece(piece);
            continue;
        };
        while let Some((before, after)) = code.split_once(sign) {
            out.push_code(before);
            let length = replace(after, &mut out);
            if length.is_none() {
                out.push_code(sign.encode_utf8(&mut [0; 4]));
            }
            code = &after[length.unwrap_or(0)..];
        }
        out.push_code(code);
    }
    out
}

/// What stands between the brackets at the start of `code`.
pub fn enclosed(code: &str, open: char, close: char) -> Option<&str> {
    const MOST_BYTES: usize = 200;
    code[..code.floor_char_boundary(MOST_BYTES)].strip_prefix(open)?.split_once(close).map(|(inside, _)| inside)
}

/// Fills in `${name}`, and the short dates.
pub fn braces(text: Text, world: &dyn World, sees_variables: bool) -> Text {
    if !text.code_has("$") {
        return text;
    }
    let (plan_time, zone) = (world.job().plan_time.timestamp_millis(), world.job().zone);
    let date = |written: String| Text::of(written, Some(Kind::Stamp));
    replace_in_code(&text, '$', |code, out| {
        let (written, value) = match enclosed(code, '{', '}') {
            Some(written) => {
                let name = written.trim();
                let value = world.option(name).or_else(|| world.variable(name));
                if !sees_variables && value.is_some() && world.option(name).is_none() {
                    return None;
                }
                (written, value.or_else(|| short::of_business_day(name, plan_time, zone).map(date))?)
            }
            None => {
                enclosed(code, '[', ']').and_then(|it| Some((it, date(short::of_plan_time(it, plan_time, zone)?))))?
            }
        };
        out.push(&value);
        Some(written.len() + 2)
    })
}

/// The variable or parameter that `code` starts by naming, perhaps behind ODI's `PROJECT.` or `GLOBAL.`, and the
/// length of that name.
pub fn variable(code: &str, world: &dyn World) -> Option<(Text, usize)> {
    let named = |name| world.param(name).or_else(|| world.variable(name));
    let first = leading_word(code);
    named(first).map(|value| (value, first.len())).or_else(|| {
        let is_project = ["PROJECT", "GLOBAL", &world.job().project].iter().any(|it| it.eq_ignore_ascii_case(first));
        let name = leading_word(code[first.len()..].strip_prefix('.').filter(|_| is_project && !first.is_empty())?);
        Some((named(name)?, first.len() + 1 + name.len()))
    })
}

/// Fills in `#field` and `#VAR`.
pub fn hashes(text: Text, fields: &dyn Fields, world: &dyn World) -> Text {
    if !text.code_has("#") {
        return text;
    }
    replace_in_code(&text, '#', |code, out| {
        let name = leading_word(code);
        if !name.is_empty() && fields.push(name, out) {
            return Some(name.len());
        }
        variable(code, world).inspect(|(value, _)| out.push(value)).map(|(_, length)| length)
    })
}

/// Fills in `#VAR` only inside `<$ $>`, so that elsewhere the log shows its name.
pub fn hashes_in_task_tags(text: &Text, world: &dyn World) -> Text {
    let (mut out, mut is_inside) = (Text::default(), false);
    for piece in text.pieces() {
        let Piece::Code(mut code) = piece else {
            out.push_piece(piece);
            continue;
        };
        while !code.is_empty() {
            let sign = code.find(if is_inside { "$>" } else { "<$" });
            let (part, rest) = code.split_at(sign.map_or(code.len(), |at| at + 2));
            out.push(&if is_inside { hashes(Text::code(part), &NoFields, world) } else { Text::code(part) });
            (code, is_inside) = (rest, is_inside != sign.is_some());
        }
    }
    out
}
