//! Names as people write them: matched in any case, and with a hint when they miss.

use arrow::array::{Array, StringViewArray};

/// The form in which two field names are compared.
pub fn fold(name: &str) -> String {
    name.to_lowercase()
}

/// The position of `name` among `names`, in any case.
pub fn position<S: AsRef<str>>(names: impl IntoIterator<Item = S>, name: &str) -> Option<usize> {
    let is_same = |other: &str| {
        if name.is_ascii() && other.is_ascii() { name.eq_ignore_ascii_case(other) } else { fold(name) == fold(other) }
    };
    names.into_iter().position(|candidate| is_same(candidate.as_ref()))
}

/// What to write in place of an unknown name: the near miss if there is one, or else the choices.
pub fn hint<S: AsRef<str>>(unknown: &str, known: impl IntoIterator<Item = S>) -> String {
    const MOST_LISTED: usize = 20;
    let known: Vec<String> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
    match (near_miss(unknown, &known), known.len()) {
        (Some(name), _) => format!("did you mean `{name}`?"),
        (None, 0) => "there are none".to_owned(),
        (None, 1) => format!("the only one is {}", list(&known)),
        (None, ..=MOST_LISTED) => format!("the choices are {}", list(&known)),
        (None, _) => format!("the choices include {}", list(&known[..MOST_LISTED])),
    }
}

/// The known name of which `unknown` is most likely a slip.
pub fn near_miss<S: AsRef<str>>(unknown: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let unknown = fold(&clip(unknown));
    let distance = |name: &S| strsim::damerau_levenshtein(&unknown, &fold(&clip(name.as_ref())));
    let (distance, name) = known.into_iter().map(|name| (distance(&name), name)).min_by_key(|(it, _)| *it)?;
    (distance <= unknown.chars().count().div_ceil(3) && distance < name.as_ref().len()).then_some(name)
}

/// Names in backticks, with commas between them.
pub fn list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    names.into_iter().map(|name| format!("`{}`", clip(name.as_ref()))).collect::<Vec<_>>().join(", ")
}

/// A user's value as a message shows it: quoted, cut short, and with control characters spelled out.
pub fn quote(value: &str) -> String {
    format!("'{}'", clip(value))
}

/// One cell of a column, as [`quote`] shows it, or NULL.
pub fn show(column: &StringViewArray, row: usize) -> String {
    if column.is_null(row) { "NULL".to_owned() } else { quote(column.value(row)) }
}

fn clip(text: &str) -> String {
    const MOST_CHARS: usize = 80;
    let mut clipped = String::with_capacity(text.len().min(MOST_CHARS));
    for (count, character) in text.chars().enumerate() {
        match character {
            _ if count == MOST_CHARS => return clipped + "…",
            _ if character.is_control() => clipped.extend(character.escape_default()),
            _ => clipped.push(character),
        }
    }
    clipped
}

/// `1 row`, `2 rows`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hints_at_a_near_miss_and_otherwise_lists() {
        assert_eq!(hint("descripton", ["id", "Description"]), "did you mean `Description`?");
        assert_eq!(hint("price", ["id", "qty"]), "the choices are `id`, `qty`");
        assert_eq!(hint("x", ["a", "b"]), "the choices are `a`, `b`");
    }

    #[test]
    fn quoted_values_are_short_and_cannot_steer_a_terminal() {
        assert_eq!(quote("a\x1b[2J\n"), r"'a\u{1b}[2J\n'");
        assert_eq!(quote(&"é".repeat(500)).chars().count(), 83);
    }
}
