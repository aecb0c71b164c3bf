//! Cuts a text into words, quantities, codes and numbers, without case or accents.

use lenswork_lens::measures::{self, Meaning, Measure};
use unicode_normalization::char::decompose_compatible;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Word,
    /// In its standard form, so that `4K7` and `4.7kΩ` are one word.
    Quantity,
    /// What looks like a part number, without its hyphens and slashes.
    Code,
    /// A run of digits, whether it stands alone or within a word.
    Number,
    /// The digits of a quantity as they are written, by which `19 in` finds a bare `19`.
    Figure,
}

/// Gives each piece to `take`, a quantity with its meanings. Words and quantities come in the order of the text.
pub fn cut(text: &str, decimal_mark: Option<char>, mut take: impl FnMut(Sort, &str, &[Meaning])) {
    let measures = if text.contains(char::is_numeric) { measures::find(text, decimal_mark) } else { Vec::new() };
    let (mut folded, mut at) = (String::with_capacity(text.len()), 0);
    for measure in measures.iter().map(Some).chain([None]) {
        fold(&text[at..measure.map_or(text.len(), |measure| measure.span.start)], &mut folded);
        words(&folded, |word| {
            take(Sort::Word, word, &[]);
            numbers(word).for_each(|number| take(Sort::Number, number, &[]));
        });
        if let Some(Measure { span, standard, meanings }) = measure {
            take(Sort::Quantity, standard, meanings);
            numbers(&text[span.clone()]).for_each(|number| take(Sort::Figure, number, &[]));
            at = span.end;
        }
    }

    let mut start = 0;
    for chunk in text.split_inclusive(|sign: char| sign.is_whitespace() || ",;:()[]|".contains(sign)) {
        let span = start..start + chunk.len();
        start = span.end;
        if !chunk.bytes().any(|byte| byte.is_ascii_digit()) {
            continue;
        }
        let mut within = measures.iter().filter(|it| it.span.start < span.end && span.start < it.span.end);
        let is_quantities = within.next().is_some_and(|it| it.span.start <= span.start || within.next().is_some());
        folded.clear();
        squeeze(chunk, &mut folded);
        // A year is none, and nor is `128gb`, whose unit is not known.
        let digits = folded.bytes().take_while(u8::is_ascii_digit).count();
        let is_amount =
            (1..5).contains(&digits) && folded.len() <= digits + 2 && !folded[digits..].contains(char::is_numeric);
        if folded.len() >= 4 && !is_amount && !is_quantities {
            take(Sort::Code, &folded, &[]);
        }
    }
}

fn each_folded(text: &str, mut take: impl FnMut(char)) {
    for sign in text.chars() {
        match sign {
            _ if sign.is_ascii() => take(sign.to_ascii_lowercase()),
            'ß' => "ss".chars().for_each(&mut take),
            '™' | '®' | '©' => take(' '),
            _ => decompose_compatible(sign, |part| {
                // Only the accents of alphabets: in other scripts a mark is a vowel, or makes another letter.
                part.to_lowercase().filter(|part| !('\u{300}'..='\u{36f}').contains(part)).for_each(&mut take);
            }),
        }
    }
}

fn fold(text: &str, folded: &mut String) {
    folded.clear();
    each_folded(text, |sign| folded.push(sign));
}

fn is_letter_or_digit(sign: char) -> bool {
    sign.is_alphanumeric() || !sign.is_ascii() && unicode_normalization::char::is_combining_mark(sign)
}

/// Adds only the letters and digits of `text`, in which a code is found however it is punctuated.
pub fn squeeze(text: &str, squeezed: &mut String) {
    each_folded(text, |sign| squeezed.extend(is_letter_or_digit(sign).then_some(sign)));
}

fn words(folded: &str, mut take: impl FnMut(&str)) {
    let (bytes, mut start) = (folded.as_bytes(), None);
    for (at, sign) in folded.char_indices().chain([(folded.len(), ' ')]) {
        let next = bytes.get(at + 1).copied().unwrap_or(b' ');
        // Chinese and Japanese put no spaces between words.
        let stands_alone = ('\u{4e00}'..='\u{9fff}').contains(&sign);
        let joins = match sign {
            '.' => start.is_some() && bytes[at - 1].is_ascii_digit() && next.is_ascii_digit(),
            // `C++` is not `C#`.
            '+' | '#' => start.is_some() && !next.is_ascii_alphanumeric(),
            _ => is_letter_or_digit(sign) && !stands_alone,
        };
        if joins {
            start.get_or_insert(at);
        } else if let Some(start) = start.take() {
            let word = &folded[start..at];
            take(word.strip_suffix(".0").unwrap_or(word));
        }
        if stands_alone {
            take(&folded[at..at + sign.len_utf8()]);
        }
    }
}

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|sign: char| !sign.is_ascii_digit() && sign != '.');
    runs.map(|run| run.trim_matches('.').trim_end_matches(".0")).filter(|run| !run.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(text: &str, wanted: &[Sort]) -> Vec<String> {
        let mut pieces = Vec::new();
        cut(text, None, |sort, piece, _| pieces.extend(wanted.contains(&sort).then(|| piece.to_owned())));
        pieces
    }

    #[test]
    fn words_lose_case_and_accents_and_quantities_their_spelling() {
        let found = pieces("Größe: Café™ C++ v2.0, 4K7/0,1 µF 电阻", &[Sort::Word, Sort::Quantity]);
        assert_eq!(found, ["grosse", "cafe", "c++", "v2", "4.7 kΩ", "100 nF", "电", "阻"]);
    }

    #[test]
    fn a_code_is_whole_and_a_quantity_is_none() {
        assert_eq!(pieces("QX-47/b2 (90125) 2024 128GB 100nF/50V x1", &[Sort::Code]), ["qx47b2", "90125"]);
        assert_eq!(pieces("qx47b2 7.5 19in", &[Sort::Number]), ["47", "2", "7.5"]);
    }
}
