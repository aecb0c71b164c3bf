//! Every method of `StringUtil`, with every number of arguments.

use super::{Case, assert_agree, literal};
use crate::support::Dice;

/// The arguments of some methods: `s` a string or null, `i` an int, `a` an array of strings.
const METHODS: [(&str, &str); 11] = [
    (
        "s",
        "isEmpty isNotEmpty isBlank isNotBlank isNumeric isAlpha isAlphanumeric isAllLowerCase isAllUpperCase \
         isWhitespace containsWhitespace length trim trimToNull trimToEmpty strip stripToNull stripToEmpty chomp chop \
         defaultString split splitPreserveAllTokens upperCase lowerCase capitalize uncapitalize swapCase reverse \
         deleteWhitespace normalizeSpace getDigits",
    ),
    (
        "ss",
        "equals equalsIgnoreCase contains containsIgnoreCase containsAny containsOnly startsWith startsWithIgnoreCase \
         endsWith endsWithIgnoreCase indexOf indexOfIgnoreCase lastIndexOf countMatches compare substringBefore \
         substringBeforeLast substringAfter substringAfterLast substringBetween strip stripStart stripEnd removeStart \
         removeEnd defaultString defaultIfEmpty defaultIfBlank split splitPreserveAllTokens splitByWholeSeparator \
         splitByWholeSeparatorPreserveAllTokens remove wrap",
    ),
    ("si", "substring left right truncate abbreviate leftPad rightPad center repeat"),
    ("sii", "substring mid"),
    ("sis", "leftPad rightPad center"),
    (
        "ssi",
        "indexOf lastIndexOf split splitPreserveAllTokens splitByWholeSeparator \
         splitByWholeSeparatorPreserveAllTokens repeat",
    ),
    ("sss", "substringBetween replace replaceOnce replaceChars"),
    ("sssi", "replace"),
    ("a", "isAnyEmpty isAnyBlank firstNonBlank join"),
    ("as", "join"),
    ("sa", "equalsAny joinWith"),
];
/// Java's take further endings, as an array.
const WITH_MORE: [&str; 2] = ["appendIfMissing", "prependIfMissing"];

/// A value in a script, and for the oracle. No character has two halves, since we never cut one and Java does.
fn argument(dice: &Dice, kind: char, is_subject: bool) -> (String, String) {
    const PIECES: [&str; 20] = [
        "a", "a", "b", "ab", "A", "B", ",", ",", " ", " ", "\t", "\n", "\r", "7", "é", "É", "ß", "\u{A0}", "\u{2003}",
        "٣",
    ];
    match kind {
        'i' => Some(dice.within(-3..9)).map(|number| (number.to_string(), format!("i{number}"))).unwrap(),
        'a' => {
            let (ours, theirs): (Vec<_>, Vec<_>) = (0..dice.within(1..4)).map(|_| argument(dice, 's', false)).unzip();
            (format!("new String[] {{{}}}", ours.join(", ")), format!("a{}", theirs.join("|")))
        }
        _ if dice.within(0..12) == 0 => ("null".into(), "n".into()),
        _ => {
            let text = dice.text(&PIECES[..dice.pick(&[4, 10, 20])], if is_subject { 8 } else { 2 });
            (literal(&text), format!("s{text}"))
        }
    }
}

fn signatures() -> impl Iterator<Item = (&'static str, &'static str)> {
    let plain = METHODS.iter().flat_map(|(kinds, names)| names.split_whitespace().map(|name| (name, *kinds)));
    plain.chain(WITH_MORE.map(|name| (name, "ss")))
}

#[test]
fn agrees_with_commons_lang() {
    let dice = Dice::new();
    let cases = signatures().flat_map(|signature| std::iter::repeat_n(signature, 200)).map(|(name, kinds)| {
        let arguments = kinds.char_indices().map(|(at, kind)| argument(&dice, kind, at == 0));
        let (ours, mut theirs): (Vec<_>, Vec<_>) = arguments.unzip();
        theirs.extend(WITH_MORE.contains(&name).then(|| "asnever".to_owned()));
        let shown = if name.starts_with("split") { r#"r == null ? r : r.length + "" + r"# } else { "r" };
        let template = format!("<% r = StringUtil.{name}({}); %><%= {shown} %>", ours.join(", "));
        Case { template, zone: "UTC", question: [vec!["string".into(), name.into()], theirs].concat() }
    });
    assert_agree(&cases.collect::<Vec<_>>());
}

#[test]
fn no_method_is_left_out() {
    let (_, methods) = lenswork_script::names_of_methods().into_iter().find(|it| it.0 == "StringUtil").unwrap();
    for method in methods {
        assert!(signatures().any(|(name, _)| method == format!("{name}()")), "{method} is not compared");
    }
}
