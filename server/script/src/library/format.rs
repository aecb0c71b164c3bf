//! `String.format`, with the conversions `s`, `d`, `f`, `x`, `o`, `c`, `b` and `n`.

use super::{Call, call::minus_of, utf16};
use crate::{
    Error, Result,
    error::quote,
    value::{Number, Value, check_length},
};

struct Conversion<'a> {
    index: Option<usize>,
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

pub fn format(call: &mut Call<'_, '_>) -> Result<Value> {
    let (pattern, mut out, mut unindexed) = (call.str(0)?, String::new(), 0);
    let wrong = |cause: &str| Error::illegal(format!("the format {} {cause}", quote(&pattern)));
    let arguments = match call.arguments {
        [_, array] if array.is_array() => call.items(1)?,
        all => all[1..].to_vec(),
    };
    let mut rest = &*pattern;
    while let Some((before, after)) = rest.split_once('%') {
        let conversion;
        (conversion, rest) = Conversion::read(after).ok_or_else(|| wrong("ends in the middle of a `%`"))?;
        call.machine.allocate(conversion.width.saturating_add(conversion.precision.unwrap_or(0)))?;
        call.machine.step(16)?;
        out.push_str(before);
        if matches!(conversion.letter, '%' | 'n') {
            out.push(if conversion.letter == 'n' { '\n' } else { '%' });
            continue;
        }
        unindexed += usize::from(conversion.index.is_none());
        let value = conversion.index.unwrap_or(unindexed).checked_sub(1).and_then(|at| arguments.get(at));
        let value = value.ok_or_else(|| wrong("lacks an argument"))?;
        let written = conversion.write(value, call.text_of(value)?.as_str());
        out.push_str(
            &written.ok_or_else(|| wrong(&format!("cannot write {} by `%{}`", value.describe(), conversion.letter)))?,
        );
        check_length(out.len())?;
    }
    out.push_str(rest);
    let taint = call.taint()?.or_else(|| minus_of(&out, &arguments));
    call.tainted(out, taint)
}

impl<'a> Conversion<'a> {
    /// From what follows a `%`.
    fn read(text: &'a str) -> Option<(Self, &'a str)> {
        let number = |text: &'a str| {
            let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
            (text[..text.len() - rest.len()].parse::<usize>().ok(), rest)
        };
        let (index, rest) = number(text);
        let (index, text) = rest.strip_prefix('$').map_or((None, text), |rest| (index, rest));
        let flags = &text[..text.len() - text.trim_start_matches(['-', '0', ',', '+', ' ']).len()];
        let (width, rest) = number(&text[flags.len()..]);
        let (precision, rest) = rest.strip_prefix('.').map_or((None, rest), number);
        let letter = rest.chars().next()?;
        Some((Self { index, flags, width: width.unwrap_or(0), precision, letter }, &rest[letter.len_utf8()..]))
    }

    fn write(&self, value: &Value, text: &str) -> Option<String> {
        let number = value.number();
        let bits = || {
            number.and_then(
                |number| if let Number::Int(int) = number { Some(i64::from(int as u32)) } else { number.whole() },
            )
        };
        let written = match self.letter.to_ascii_lowercase() {
            'b' => (!matches!(value, Value::Null | Value::Bool(false))).to_string(),
            _ if value.is_null() => text.to_owned(),
            's' => utf16::slice(text, 0, self.precision.map_or(i64::MAX, |most| most as i64)).to_owned(),
            'c' => char::from_u32(number?.whole()?.try_into().ok()?)?.to_string(),
            'x' => self.zero_padded("", &format!("{:x}", bits()?)),
            'o' => self.zero_padded("", &format!("{:o}", bits()?)),
            'd' => self.decimal(&number?.whole()?.to_string(), 0),
            'f' if number?.as_f64() == f64::INFINITY => [self.sign(text), text].concat(),
            'f' if !number?.as_f64().is_finite() => text.to_owned(),
            'f' => self.decimal(&number?.as_f64().to_string(), self.precision.unwrap_or(6)),
            _ => return None,
        };
        let written = if self.letter.is_uppercase() { written.to_uppercase() } else { written };
        let padding = " ".repeat(self.width.saturating_sub(utf16::length(&written) as usize));
        Some(if self.flags.contains('-') { written + &padding } else { padding + &written })
    }

    /// Java rounds the shortest decimal spelling, half up.
    fn decimal(&self, spelling: &str, places: usize) -> String {
        let unsigned = spelling.trim_start_matches('-');
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let kept = fraction.bytes().chain(std::iter::repeat(b'0')).take(places);
        let mut digits: Vec<u8> = [b'0'].into_iter().chain(whole.bytes()).chain(kept).collect();
        if fraction.as_bytes().get(places).is_some_and(|next| *next >= b'5') {
            let nines = digits.iter().rev().take_while(|digit| **digit == b'9').count();
            let raised = digits.len() - nines - 1;
            digits[raised] += 1;
            digits[raised + 1..].fill(b'0');
        }
        let (whole, fraction) =
            digits[usize::from(digits[0] == b'0')..].split_at(digits.len() - usize::from(digits[0] == b'0') - places);
        let groups: Vec<_> = whole.rchunks(3).rev().map(String::from_utf8_lossy).collect();
        let whole = groups.join(if self.flags.contains(',') { "," } else { "" });
        let point = if places == 0 { "" } else { "." };
        self.zero_padded(self.sign(spelling), &format!("{whole}{point}{}", String::from_utf8_lossy(fraction)))
    }

    fn sign(&self, spelling: &str) -> &'static str {
        let applies = |sign: &&str| if *sign == "-" { spelling } else { self.flags }.contains(sign);
        ["-", "+", " "].into_iter().find(applies).unwrap_or_default()
    }

    fn zero_padded(&self, sign: &str, digits: &str) -> String {
        let zeros = if self.flags.contains('0') { self.width.saturating_sub(sign.len() + digits.len()) } else { 0 };
        [sign, &"0".repeat(zeros), digits].concat()
    }
}
