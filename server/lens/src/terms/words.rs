//! What a word is, and when two are the same.
//!
//! A word is a run of letters and digits, with a decimal mark between digits or an apostrophe between letters.
//! Chinese and Japanese write no spaces, so each of their characters stands alone, as each sign does.

use unicode_normalization::char::is_combining_mark;

/// Whether `character` runs together with its like into a word.
pub fn joins(character: char) -> bool {
    let stands_alone =
        matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}');
    character.is_ascii_alphanumeric()
        || matches!(character, 'Ω' | 'µ')
        || !character.is_ascii()
            && !matches!(character, '±' | '°' | '℃')
            && !stands_alone
            && (character.is_alphanumeric() || is_combining_mark(character))
}

/// Whether the letters at `at` start a word, and do not go on with one after a decimal mark or an apostrophe.
pub fn starts_token(text: &str, at: usize) -> bool {
    let mut before = text[..at].chars().rev();
    !matches!((before.next(), before.next(), text[at..].chars().next()), (Some(mark), Some(last), Some(next)) if bridges(last, mark, next))
}

fn bridges(before: char, mark: char, after: char) -> bool {
    match mark {
        '.' | ',' => before.is_ascii_digit() && after.is_ascii_digit(),
        '\'' | '’' => before.is_alphabetic() && after.is_alphabetic() && joins(after),
        _ => false,
    }
}

/// The end of the word or sign that starts at `start`.
#[inline]
pub fn token_end(text: &str, start: usize) -> usize {
    let bytes = &text.as_bytes()[start..];
    let plain = bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    if plain > 0 && !matches!(bytes.get(plain), Some(b'.' | b',' | b'\'' | 0x80..)) {
        return start + plain;
    }
    let mut characters = text[start..].char_indices().peekable();
    let Some((_, mut last)) = characters.next() else { return start };
    if !joins(last) {
        return start + last.len_utf8();
    }
    while let Some((offset, next)) = characters.next() {
        // A longer run of numbers and commas is a list, of which each term would look at all the rest.
        let may_bridge = offset < 40;
        if !(joins(next)
            || may_bridge && characters.peek().is_some_and(|(_, following)| bridges(last, next, *following)))
        {
            return start + offset;
        }
        last = next;
    }
    text.len()
}

/// Whether two variants of one term say it once between them, as `assortment kit` and `SMD/SMT` do. Both are parts of
/// `text`. A word that is itself repeated, as in `male-male`, is meant twice.
#[cold]
pub fn restates(first: &str, second: &str, text: &str) -> bool {
    let gap = &text[span_of(first, text).end..span_of(second, text).start];
    matches!(gap.trim(), "" | "/") && first.to_lowercase() != second.to_lowercase()
}

/// A character without its case. Going through the upper case also makes µ and μ, and ß and ss, the same.
#[inline]
pub fn fold(character: char, folded: &mut impl Extend<u8>) {
    let mut push = |character: char| folded.extend(character.encode_utf8(&mut [0; 4]).bytes());
    match character {
        // Unicode's tables take a search, which the commonest characters need not wait for.
        ..='´' => push(character.to_ascii_lowercase()),
        'Ω' => push('ω'),
        _ => character.to_uppercase().flat_map(char::to_lowercase).for_each(push),
    }
}

/// How much of a text `word` is: its letters and digits.
#[inline]
pub fn weight(word: &str) -> usize {
    if word.is_ascii() {
        return word.bytes().filter(u8::is_ascii_alphanumeric).count();
    }
    word.chars().filter(|character| character.is_alphanumeric()).count()
}

/// Where `part`, which is a slice of `text`, stands in it.
pub fn span_of(part: &str, text: &str) -> std::ops::Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}
