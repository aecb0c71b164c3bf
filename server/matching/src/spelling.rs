//! How nearly two words are the same.

/// The likeness of words that differ in one letter, or in the order of two.
pub const SLIP: f32 = 0.85;
/// Up to this likeness, two words are as often two things as one.
pub const FAINT: f32 = 0.6;
/// A word with one of these after it says the opposite, and is no longer form.
const NEGATING_ENDS: [&str; 3] = ["out", "less", "free"];

/// From 0 to 1: how likely two different words are one, in the plural, cut short, abbreviated or mistyped.
pub fn likeness(one: &str, other: &str) -> f32 {
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    if long.strip_prefix(short).is_some_and(|end| NEGATING_ENDS.contains(&end)) {
        return 0.0;
    }
    let (short, long) = (short.as_bytes(), long.as_bytes());
    // One digit more or less makes another thing.
    if short.len() < 2 || short[0] != long[0] && short.len() < 5 || short.iter().chain(long).any(u8::is_ascii_digit) {
        return 0.0;
    }
    let (start, end) = shared_ends(short, long);
    let (rest_of_short, rest_of_long) = (&short[start..short.len() - end], &long[start..long.len() - end]);
    let is_swap = matches!((rest_of_short, rest_of_long), ([a, b], [c, d]) if a == d && b == c);
    let has_vowels = short[1..].iter().any(|letter| b"aeiou".contains(letter));
    if short.len() > 2 && long.strip_prefix(short) == Some(b"s") {
        1.0
    } else if start == short.len() {
        if short.len() > 2 { 0.9 } else { FAINT }
    } else if long.len() >= 4 && (rest_of_long.len() <= 1 || is_swap) {
        if long.len() > 4 || short.len() < 4 || is_swap { SLIP } else { 0.5 }
    } else if start > 0 && (5 * short.len() >= 3 * long.len() || !has_vowels) && is_subsequence(short, long) {
        if short.len() > 2 { 0.7 } else { 0.5 }
    } else if start >= 5 || short.len() >= 7 && rest_of_long.len() <= 2 {
        FAINT
    } else {
        0.0
    }
}

/// The lengths of what both start with, and of what the rest of both ends with.
pub fn shared_ends(one: &[u8], other: &[u8]) -> (usize, usize) {
    let start = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    (start, one[start..].iter().rev().zip(other[start..].iter().rev()).take_while(|(a, b)| a == b).count())
}

fn is_subsequence(short: &[u8], long: &[u8]) -> bool {
    let mut rest = long.iter();
    short.iter().all(|letter| rest.any(|next| next == letter))
}

/// The length of the longest subsequence that both have, within their first 64 bytes.
pub fn common_length(one: &[u8], other: &[u8]) -> usize {
    // A bit for each letter of `one`, which is cleared where the subsequence grows.
    let mut unused = u64::MAX;
    for letter in other.iter().take(64) {
        let same = one.iter().zip(0..64).fold(0, |same, (own, bit)| same | u64::from(own == letter) << bit);
        unused = unused.wrapping_add(unused & same) | unused & !same;
    }
    unused.count_zeros() as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_forms_and_slips_are_alike() {
        for (one, other) in [("res", "resistor"), ("blk", "black"), ("jon", "john"), ("widget", "wigdet")] {
            assert!(likeness(one, other) >= 0.7, "{one} is {other}");
            assert_eq!(likeness(one, other), likeness(other, one));
        }
        for (one, other) in
            [("black", "blue"), ("red", "led"), ("x100", "x1000"), ("male", "female"), ("with", "without")]
        {
            assert_eq!(likeness(one, other), 0.0, "{one} is not {other}");
        }
    }

    #[test]
    fn the_common_length_is_that_of_the_plain_recursion() {
        fn plain(one: &[u8], other: &[u8]) -> usize {
            match (one, other) {
                ([a, one @ ..], [b, other @ ..]) if a == b => 1 + plain(one, other),
                ([_, rest @ ..], [_, other_rest @ ..]) => plain(rest, other).max(plain(one, other_rest)),
                _ => 0,
            }
        }
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let [one, other] = [(); 2].map(|()| Vec::from_iter((0..random.usize(..9)).map(|_| random.u8(..3))));
            assert_eq!(common_length(&one, &other), plain(&one, &other), "{one:?} and {other:?}");
        }
    }
}
