//! Numbers. Each spelling is first brought to the plain form `-123.45e6`, which is then read exactly.

use std::borrow::Cow;

use super::{Misfit, Spelling, narrow, spelling::Writer};

#[inline]
pub fn integer(text: &str, spelling: Spelling) -> Result<i64, Misfit> {
    text.parse().or_else(|_| spelled_integer(text, spelling))
}

fn spelled_integer(text: &str, spelling: Spelling) -> Result<i64, Misfit> {
    // In a column of whole numbers, 1.000 is as likely a thousand as one.
    let has_no_locale = spelling.writer == Writer::Person && spelling.decimal_mark.is_none();
    if has_no_locale && may_be_thousands(text.trim().trim_start_matches(['-', '+']), '.') {
        return Err(Misfit::AmbiguousNumber);
    }
    scaled(&plain(text, spelling)?, 0, false)?.try_into().map_err(|_| Misfit::TooLarge)
}

pub fn decimal(text: &str, precision: u8, scale: u8, spelling: Spelling) -> Result<i128, Misfit> {
    let value = scaled(&plain(text, spelling)?, scale, spelling.may_round())?;
    if value.unsigned_abs() < 10u128.pow(precision.into()) { Ok(value) } else { Err(Misfit::TooLarge) }
}

pub fn float(text: &str, spelling: Spelling) -> Result<f64, Misfit> {
    let plain = plain(text, spelling)?;
    let value: f64 = plain.parse().map_err(|_| Misfit::Malformed)?;
    let has_digits = || plain.contains(|c: char| c.is_ascii_digit());
    if value.is_infinite() && has_digits() { Err(Misfit::TooLarge) } else { Ok(value) }
}

/// The plain number `text` times 10 to the `scale`.
fn scaled(text: &str, scale: u8, round: bool) -> Result<i128, Misfit> {
    let negative = text.starts_with('-');
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().map_err(|_| Misfit::Malformed)?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    if digits().next().is_none() || !digits().all(|byte| byte.is_ascii_digit()) {
        return Err(Misfit::Malformed);
    }

    let wanted = whole.len() as i64 + i64::from(exponent) + i64::from(scale);
    let kept = wanted.max(0) as usize;
    let mut value: i128 = 0;
    for digit in digits().chain(std::iter::repeat(b'0')).take(kept) {
        value = value.checked_mul(10).and_then(|v| v.checked_add((digit - b'0').into())).ok_or(Misfit::TooLarge)?;
    }
    let mut dropped = digits().skip(kept);
    if round {
        value = value.saturating_add((wanted >= 0 && dropped.next().is_some_and(|digit| digit >= b'5')).into());
    } else if dropped.any(|digit| digit != b'0') {
        return Err(Misfit::TooPrecise);
    }
    Ok(if negative { -value } else { value })
}

fn plain(text: &str, spelling: Spelling) -> Result<Cow<'_, str>, Misfit> {
    let text = text.trim();
    let is_plain = || {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let points = unsigned.bytes().filter(|byte| *byte == b'.').count();
        points <= usize::from(spelling.decimal_mark != Some(','))
            && unsigned.bytes().all(|b| b.is_ascii_digit() || b == b'.')
    };
    if spelling.writer != Writer::Person || is_plain() {
        return Ok(text.into());
    }

    let text = narrow(text);
    let (negative, unsigned) = split_sign(&text)?;
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = match decimal_mark(unsigned, spelling)? {
        Some(mark) => mantissa.rsplit_once(mark).unwrap_or((mantissa, "")),
        None => (mantissa, ""),
    };
    Ok(format!("{}{}.{fraction}{exponent}", if negative { "-" } else { "" }, ungroup(whole)?).into())
}

/// Takes off a currency sign, and a minus that leads, trails or is written as brackets.
fn split_sign(text: &str) -> Result<(bool, &str), Misfit> {
    const CURRENCIES: &str = "$€£¥₹￥₩₽₺₪₫₴₱฿";
    fn bare(text: &str) -> &str {
        text.trim_matches(|c: char| c.is_whitespace() || CURRENCIES.contains(c))
    }
    // A spreadsheet's accounting format writes zero so.
    if bare(text) == "-" && text.contains(|c| CURRENCIES.contains(c)) {
        return Ok((false, "0"));
    }
    let text = bare(text);
    let negated = (text.strip_prefix(['-', '−', '–']))
        .or_else(|| text.strip_suffix('-'))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let unsigned = bare(negated.or_else(|| text.strip_prefix('+')).unwrap_or(text));
    if unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
        Ok((negated.is_some(), unsigned))
    } else {
        Err(Misfit::Malformed)
    }
}

fn decimal_mark(number: &str, spelling: Spelling) -> Result<Option<char>, Misfit> {
    let Some(last) = number.chars().rfind(|c| matches!(c, '.' | ',')) else { return Ok(None) };
    if number.matches(last).count() > 1 {
        return Ok(None);
    }
    if !may_be_thousands(number, last) {
        return Ok(Some(last));
    }
    match spelling.decimal_mark {
        Some(mark) => Ok((mark == last).then_some(last)),
        None => Err(Misfit::AmbiguousNumber),
    }
}

/// Whether `text` is like `1,234`, in which `mark` can be read in both ways.
fn may_be_thousands(text: &str, mark: char) -> bool {
    text.split_once(mark).is_some_and(|(before, after)| {
        let digits = before.bytes().chain(after.bytes()).all(|byte| byte.is_ascii_digit());
        digits && (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3
    })
}

/// Removes thousands marks, if they stand where such marks stand: 1,234,567 or, in India, 12,34,567.
fn ungroup(whole: &str) -> Result<String, Misfit> {
    let Some(mark) = whole.chars().find(|c| !c.is_ascii_digit()) else { return Ok(whole.to_owned()) };
    let groups: Vec<&str> = whole.split(mark).collect();
    let well_placed = match groups.as_slice() {
        [first, middle @ .., last] => {
            let middle_is = |size| middle.iter().all(|group| group.len() == size);
            (1..=3).contains(&first.len()) && last.len() == 3 && (middle_is(3) || mark == ',' && middle_is(2))
        }
        _ => false,
    };
    if well_placed && ",.'’ \u{a0}\u{202f}\u{2009}".contains(mark) {
        Ok(groups.concat())
    } else {
        Err(Misfit::Malformed)
    }
}
