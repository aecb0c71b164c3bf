//! Numbers as people write them, and as a lens does.

use rust_decimal::Decimal;

const MOST_DIGITS: usize = 15;

/// What a comma or a point means in the text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks {
    /// The decimal mark, if the job says which it is.
    pub given: Option<char>,
    /// Whether `1,500` is more likely one and a half, if it does not.
    pub leans_to_comma: bool,
}

impl Marks {
    pub fn has_comma(self) -> bool {
        self.given.map_or(self.leans_to_comma, |mark| mark == ',')
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Number {
    pub value: Decimal,
    pub end: usize,
    pub is_whole: bool,
    /// Whether its comma or point could be read another way.
    pub is_doubtful: bool,
}

/// The value of the digits at `start`, if there are not too many, and where they end.
#[inline]
pub fn digits(bytes: &[u8], start: usize) -> (Option<i64>, usize) {
    let (mut value, mut end) = (0_i64, start);
    while let Some(digit @ b'0'..=b'9') = bytes.get(end) {
        value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        end += 1;
    }
    ((1..=MOST_DIGITS).contains(&(end - start)).then_some(value), end)
}

/// `whole` with the digits of `fraction` after its decimal mark.
pub fn with_decimals(whole: i64, fraction: i64, places: usize) -> Option<Decimal> {
    Some(Decimal::new(whole.checked_mul(10_i64.pow(places as u32))?.checked_add(fraction)?, places as u32))
}

/// `47`, `4.7`, `.1`, `0,1` or `1,500`. Digits with a zero in front, such as `0603`, are a code and no number.
#[inline(always)]
pub fn decimal(bytes: &[u8], start: usize, marks: Marks) -> Option<Number> {
    let (whole, mut end) = digits(bytes, start);
    let length = end - start;
    let mut whole = if length == 0 && bytes.get(start) == Some(&b'.') { 0 } else { whole? };
    if length > 1 && bytes[start] == b'0' {
        return None;
    }
    // Spaces group thousands where they cannot part two numbers: `10 000`, or with a space that does not break.
    let group_at = |at: usize| match bytes[at..] {
        [b' ', b'0', ..] => Some(at + 1),
        [0xc2, 0xa0, ..] => Some(at + 2),
        [0xe2, 0x80, 0xaf | 0x89, ..] => Some(at + 3),
        _ => None,
    };
    while let Some(group) = group_at(end).filter(|at| whole > 0 && length <= 3 && digits(bytes, *at).1 == at + 3) {
        (whole, end) = (whole.checked_mul(1000)?.checked_add(digits(bytes, group).0?)?, group + 3);
    }
    // The point of `CER.1UF` may belong to either side.
    let follows_point = matches!(bytes[..start], [.., letter, b'.'] if letter.is_ascii_alphabetic());
    let mark_at = |at: usize| match bytes.get(at..at + 2) {
        Some([mark @ (b'.' | b','), b'0'..=b'9']) => Some(*mark as char),
        _ => None,
    };
    let plain = |whole: i64, end, is_doubtful| Number { value: whole.into(), end, is_whole: true, is_doubtful };
    let Some(mut mark) = mark_at(end) else { return (length > 0).then(|| plain(whole, end, follows_point)) };

    let (first_end, mut is_doubtful) = (digits(bytes, end + 1).1, false);
    let may_group = whole > 0 && length <= 3 && first_end == end + 4;
    let is_grouped = may_group
        && match marks.given {
            Some(given) => given != mark,
            None if mark == '.' => false,
            None => {
                is_doubtful = mark_at(first_end).is_none();
                !(is_doubtful && marks.leans_to_comma)
            }
        };
    if is_grouped {
        while mark_at(end) == Some(mark) && digits(bytes, end + 1).1 == end + 4 {
            whole = whole.checked_mul(1000)?.checked_add(digits(bytes, end + 1).0?)?;
            end += 4;
        }
        let Some(next) = mark_at(end).filter(|next| *next != mark) else { return Some(plain(whole, end, is_doubtful)) };
        mark = next;
    } else if mark == ',' && marks.given != Some(',') && whole > 0 {
        // In `RES,10,1%` the comma parts two fields.
        let is_field = start > 0 && bytes[start - 1] == b',';
        if is_field && matches!(bytes.get(first_end), Some(b'%' | b'/' | b',')) {
            return Some(plain(whole, end, false));
        }
        is_doubtful |= is_field || marks.given.is_some();
    }
    let (fraction, last) = digits(bytes, end + 1);
    // `1.2.3` is a version or a date.
    if mark == '.' && mark_at(last) == Some('.')
        || whole.checked_ilog10().map_or(0, |log| log + 1) as usize + last - end > MOST_DIGITS + 1
    {
        return None;
    }
    Some(Number { value: with_decimals(whole, fraction?, last - end - 1)?, end: last, is_whole: false, is_doubtful })
}

/// `3/4` or `¾`, and where it ends. `50/60` and `12/24` are no fractions, but choices.
#[inline]
pub fn fraction(text: &str, start: usize) -> Option<(Decimal, usize)> {
    const SIGNS: [(char, i64, i64); 9] = [
        ('½', 1, 2),
        ('¼', 1, 4),
        ('¾', 3, 4),
        ('⅛', 1, 8),
        ('⅜', 3, 8),
        ('⅝', 5, 8),
        ('⅞', 7, 8),
        ('⅓', 1, 3),
        ('⅔', 2, 3),
    ];
    let bytes = text.as_bytes();
    let (above, below, end) = if bytes.get(start)?.is_ascii() {
        let (above, slash) = digits(bytes, start);
        (bytes.get(slash) == Some(&b'/') && bytes[start] != b'0').then_some(())?;
        let (below, end) = digits(bytes, slash + 1);
        (above?, below.filter(|_| bytes[slash + 1] != b'0')?, end)
    } else {
        let (sign, above, below) = SIGNS.into_iter().find(|(sign, ..)| text[start..].starts_with(*sign))?;
        (above, below, start + sign.len_utf8())
    };
    let is_usual =
        matches!(below, 2..=6 | 8 | 10 | 16 | 32 | 64) || above == 1 && matches!(below, 12 | 20 | 25 | 40 | 100);
    let goes_on = matches!(bytes.get(end..end + 2), Some([b'.', b'0'..=b'9']));
    // `12/16OZ` is twelve of them.
    let is_reduced = below == 10 || (2..=5).all(|factor| above % factor != 0 || below % factor != 0);
    (is_usual && is_reduced && above < below && !goes_on).then(|| match 1_000_000 % below {
        0 => (Decimal::new(above * (1_000_000 / below), 6), end),
        _ => (Decimal::from(above) / Decimal::from(below), end),
    })
}

/// A number to be written: `digits` times ten to the `exponent`.
#[derive(Clone, Copy)]
pub struct Figure {
    is_negative: bool,
    digits: u64,
    pub exponent: i32,
}

impl Figure {
    /// Exact, unless its digits do not end, as a third's: then it has six.
    pub fn new(number: Decimal) -> Self {
        let mut number = number;
        if number.mantissa().unsigned_abs() >= const { 10_u128.pow(MOST_DIGITS as u32) } {
            let cleaned = number.round_sf(22).unwrap_or(number).normalize();
            let significant = cleaned.mantissa().unsigned_abs().to_string().trim_end_matches('0').len();
            number = if significant <= MOST_DIGITS { cleaned } else { number.round_sf(6).unwrap_or(cleaned) };
        }
        let (mut wide, mut exponent) = (number.mantissa().unsigned_abs(), -(number.scale() as i32));
        while wide > u128::from(u64::MAX) {
            (wide, exponent) = (wide / 10, exponent + 1);
        }
        let mut digits = wide as u64;
        while digits.is_multiple_of(10) && digits > 0 {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        Self { is_negative: number.is_sign_negative() && digits > 0, digits, exponent }
    }

    /// The power of ten of its first digit.
    pub fn magnitude(self) -> i32 {
        self.digits.checked_ilog10().map_or(0, |log| log as i32 + self.exponent)
    }

    /// Thousands are not grouped, since `1,500` means another number in the next country.
    pub fn write(self, mark: char, out: &mut String) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.digits);
        let zeros = |count: i32| std::iter::repeat_n('0', count.max(0) as usize);
        let whole = digits.len() as i32 + self.exponent;
        if self.is_negative {
            out.push('-');
        }
        if self.digits == 0 {
            out.push('0');
        } else if self.exponent >= 0 {
            out.push_str(digits);
            out.extend(zeros(self.exponent));
        } else {
            let (before, after) = digits.split_at(whole.max(0) as usize);
            out.push_str(if before.is_empty() { "0" } else { before });
            out.push(mark);
            out.extend(zeros(-whole));
            out.push_str(after);
        }
    }

    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        let (digits, power) = (self.digits as f64, 10_f64.powi(self.exponent.abs()));
        (if self.exponent < 0 { digits / power } else { digits * power }) * if self.is_negative { -1.0 } else { 1.0 }
    }
}
