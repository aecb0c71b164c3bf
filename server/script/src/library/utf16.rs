//! Java's positions in a string, which count UTF-16 units.

pub fn length(text: &str) -> i64 {
    (if text.is_ascii() { text.len() } else { text.encode_utf16().count() }) as i64
}

/// The byte at a position, which is kept within the text. Half a character is rounded up, so that none is ever cut.
pub fn byte(text: &str, position: i64) -> usize {
    let end = position.clamp(0, text.len() as i64) as usize;
    if text.as_bytes()[..end].is_ascii() {
        return end;
    }
    let mut left = position;
    let mut starts = text.char_indices();
    let found = starts.find(|(_, character)| {
        left -= character.len_utf16() as i64;
        left + (character.len_utf16() as i64) <= 0
    });
    found.map_or(text.len(), |(at, _)| at)
}

pub fn slice(text: &str, from: i64, to: i64) -> &str {
    let start = byte(text, from);
    &text[start..byte(text, to).max(start)]
}

pub fn index_of(text: &str, part: &str, from: i64) -> i64 {
    let start = byte(text, from);
    text[start..].find(part).map_or(-1, |at| length(&text[..start + at]))
}

pub fn last_index_of(text: &str, part: &str, from: i64) -> i64 {
    let end = text.floor_char_boundary(byte(text, from) + part.len());
    text[..end].rfind(part).filter(|_| from >= 0).map_or(-1, |at| length(&text[..at]))
}

/// As Java's `Character.isWhitespace`, for which a space that does not break is none.
pub fn is_whitespace(character: char) -> bool {
    match character {
        '\u{85}' | '\u{A0}' | '\u{2007}' | '\u{202F}' => false,
        _ => character.is_whitespace() || ('\u{1C}'..='\u{1F}').contains(&character),
    }
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(|character| character <= ' ')
}

/// A character in the other case, if that is one character too.
pub fn upper(character: char) -> char {
    only(character.to_uppercase()).unwrap_or(character)
}

pub fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn only(mut characters: impl ExactSizeIterator<Item = char>) -> Option<char> {
    if characters.len() == 1 { characters.next() } else { None }
}

/// The form in which Java compares two strings that ignore case.
pub fn fold(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.chars().map(|it| lower(upper(it))).collect() }
}

/// As `compareTo`: the difference of the first units that differ, or else of the lengths.
pub fn compare(a: &str, b: &str) -> i64 {
    let difference = a.encode_utf16().zip(b.encode_utf16()).find(|(a, b)| a != b);
    difference.map_or_else(|| length(a) - length(b), |(a, b)| i64::from(a) - i64::from(b))
}
