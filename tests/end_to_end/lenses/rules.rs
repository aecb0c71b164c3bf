//! Terms, items and templates.

use super::{lens, reader};

const TERMS: &str = r##"terms:
  Resistor: [res, resistors]
  Resistor Array: [res array]
  Surface Mount: [smd, surf mnt, 贴片]
  with: [w/]
  Small: [s]
  Five: ["5"]
  Two and a half: ["2.50"]
  Microfarad: [µF]
  Size: [Größe]
"##;

#[test]
fn terms_match_whole_words_in_any_case_the_longest_first() {
    // Without a variant that starts with a sign, short ASCII texts take another path.
    for (lenses, sign) in [(lens(TERMS), "#"), (lens(&format!("{TERMS}  number: ['#']")), "number ")] {
        for (text, expected) in [
            ("RES  4K7,smd", "Resistor  4K7,Surface Mount"),
            ("cup w/lid", "cup with lid"),
            ("resistor PRESS resin res2", "Resistor PRESS resin res2"),
            ("Res \t Array, res arrays", "Resistor Array, Resistor arrays"),
            ("SURF MNT W/ lid #3", "Surface Mount with lid #3"),
            ("men's S 0.5 5 5.5 5, no.5 2.50", "men's Small 0.5 Five 5.5 Five, no.Five Two and a half"),
            ("1 μf GRÖSSE, gro\u{308}ße resé", "1 Microfarad Size, Size resé"),
            ("smd surf mnt, res/resistors res", "Surface Mount, Resistor"),
            ("res RES, smd, surf mnt", "Resistor Resistor, Surface Mount, Surface Mount"),
            ("cup with w/lid", "cup with lid"),
            ("0603贴片电阻", "0603 Surface Mount电阻"),
        ] {
            assert_eq!(reader(&lenses, "").read(text, "").description, expected.replace('#', sign));
        }
    }
}

#[test]
fn two_variants_of_a_term_say_it_once() {
    let without_template = format!("{TERMS}items: {{resistor: {{when: Resistor}}}}");
    for (source, text, expected) in [
        ("electronics", "resistor assortment kit", "Resistor Kit"),
        (&without_template, "res resistors smd/surf mnt ACME", "Resistor Surface Mount ACME"),
    ] {
        assert_eq!(reader(&lens(source), "").read(text, "").description, expected);
    }
}

#[test]
fn a_locale_falls_back_term_by_term() {
    let lenses = lens(&format!(
        "{TERMS}locales: {{de: {{terms: {{Resistor: Widerstand}}}}, de-CH: {{terms: {{Size: Grösse}}}}}}"
    ));
    let described = |locale| reader(&lenses, locale).describe("res size smd", "").to_owned();
    assert_eq!(described("de_CH"), "Widerstand Grösse Surface Mount");
    assert_eq!(described("de-AT"), "Widerstand Size Surface Mount");
    assert_eq!(described("fr"), "Resistor Size Surface Mount");
}

#[test]
fn a_missing_value_takes_its_label_brackets_and_separator_with_it() {
    let attributes = "{a: {one_of: [A]}, b: {one_of: [B]}, c: {one_of: [C]}}";
    // With all values, without A, without B, and with none.
    for (template, expected) in [
        ("Pipe, {a}, {b}, {c}", ["Pipe, A, B, C", "Pipe, B, C", "Pipe, A, C", "Pipe"]),
        ("Pipe {a} {b} {c}", ["Pipe A B C", "Pipe B C", "Pipe A C", "Pipe"]),
        ("{a} {b} Pipe; {c}", ["A B Pipe; C", "B Pipe; C", "A Pipe; C", "Pipe"]),
        ("Pipe {a} x {b} {c}", ["Pipe A x B C", "Pipe B C", "Pipe A C", "Pipe"]),
        ("Pipe ({a}, {b}) {c}", ["Pipe (A, B) C", "Pipe (B) C", "Pipe (A) C", "Pipe"]),
        ("Pipe - {a} - {b}/{c}", ["Pipe - A - B/C", "Pipe - B/C", "Pipe - A/C", "Pipe"]),
        ("Pipe, wall {a}, {b} long, {c}", ["Pipe, wall A, B long, C", "Pipe, B long, C", "Pipe, wall A, C", "Pipe"]),
        ("Pipe L={a} {b}-way [{c}]", ["Pipe L=A B-way [C]", "Pipe B-way [C]", "Pipe L=A [C]", "Pipe"]),
    ] {
        let lenses =
            lens(&format!("items: {{pipe: {{when: Pipe, attributes: {attributes}, describe: '{template}'}}}}"));
        let mut reader = reader(&lenses, "");
        assert_eq!(
            ["c b a pipe", "c b pipe", "c a pipe", "pipe"].map(|text| reader.describe(text, "").to_owned()),
            expected
        );
        assert_eq!(expected.map(|text| reader.describe(text, "").to_owned()), expected);
    }
}

#[test]
fn a_hundred_thousand_terms_with_one_first_word_are_told_apart() {
    let terms: String = (0..100_000).map(|number| format!("  Part {number}: [sku no {number}]\n")).collect();
    let lenses = lens(&format!("terms:\n{terms}"));
    let text = "SKU no 99999, sku no 100000, sku no 7 ".repeat(10_000);
    assert!(reader(&lenses, "").describe(&text, "") == "Part 99999, sku no 100000, Part 7 ".repeat(10_000));
}

/// These would take hours if any of them were quadratic.
#[test]
fn long_texts_of_every_shape_are_read() {
    let lenses = [lens("electronics"), lens("fasteners")].concat();
    for piece in [
        "1",
        "1V",
        "1,",
        "1x",
        "1-",
        "a-",
        "1/",
        "RES 1K ",
        "M6x",
        "1V@",
        ",1V",
        "res cap 0603 smd ",
        "(",
        " ",
        "é",
        "1.1,",
        "0603,",
        "1µF",
    ] {
        let text = format!("RES 1V@1V {}", piece.repeat(100_000 / piece.len()));
        assert!(!reader(&lenses, "").read(&text, "").description.is_empty());
    }
}
