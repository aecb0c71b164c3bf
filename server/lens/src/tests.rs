use proptest::prelude::*;

use super::*;

fn definition(terms: &[(&str, &[&str])]) -> Definition {
    let terms =
        terms.iter().map(|(term, variants)| (term.to_string(), variants.iter().map(|v| v.to_string()).collect()));
    Definition { terms: terms.collect(), ..Default::default() }
}

fn parts() -> Definition {
    definition(&[
        ("Resistor", &["res", "resistors"]),
        ("Resistor Array", &["res array"]),
        ("Surface Mount", &["smd", "surf mnt", "贴片"]),
        ("with", &["w/"]),
        ("Small", &["s"]),
        ("Five", &["5"]),
        ("Two and a half", &["2.50"]),
        ("number", &["#"]),
        ("Microfarad", &["µF"]),
        ("Size", &["Größe"]),
    ])
}

fn read(lens: &Lens, text: &str, locale: &str) -> Reading {
    let mut reading = Reading::default();
    lens.read(text, lens.language(locale), &mut reading);
    reading
}

#[test]
fn terms_match_whole_words_in_any_case_the_longest_first() {
    let mut definition = parts();
    let lens = Lens::new(&definition).unwrap();
    definition.terms.shift_remove("number");
    let without_signs = Lens::new(&definition).unwrap();
    for (text, expected) in [
        ("RES  4K7,smd", "Resistor  4K7,Surface Mount"),
        ("resistor PRESS resin res2", "Resistor PRESS resin res2"),
        ("Res \t Array, res arrays", "Resistor Array, Resistor arrays"),
        ("SURF MNT W/ lid #3", "Surface Mount with lid number3"),
        ("men's S 0.5 5 5.5 5, no.5 2.50", "men's Small 0.5 Five 5.5 Five, no.Five Two and a half"),
        ("1 μf GRÖSSE gro\u{308}ße resé", "1 Microfarad Size Size resé"),
        ("0603贴片电阻", "0603Surface Mount电阻"),
    ] {
        assert_eq!(read(&lens, text, "").description, expected);
        // Without a variant that starts with a sign, short ASCII texts take another path.
        assert_eq!(read(&without_signs, text, "").description, expected.replace("number", "#"));
    }
}

#[test]
fn what_is_not_understood_is_kept_and_lowers_the_quality() {
    let lens = Lens::new(&parts()).unwrap();
    let expected =
        Reading { description: "Resistor - 4K7 Surface Mount ±1%".into(), unparsed: "4K7 ±1%".into(), quality: 60 };
    assert_eq!(read(&lens, "res - 4K7 smd ±1%", ""), expected);
    assert_eq!(read(&lens, "res, smd", "").quality, 100);
    assert_eq!(read(&lens, " ", "").quality, 0);
}

#[test]
fn a_locale_falls_back_term_by_term() {
    let mut definition = parts();
    let translation = |term: &str, word: &str| Translation { terms: [(term.to_owned(), word.to_owned())].into() };
    definition.locales =
        [("de".to_owned(), translation("Resistor", "Widerstand")), ("de-CH".to_owned(), translation("Size", "Grösse"))]
            .into();
    let lens = Lens::new(&definition).unwrap();
    let described = |locale| read(&lens, "res size smd", locale).description;
    assert_eq!(described("de_CH"), "Widerstand Grösse Surface Mount");
    assert_eq!(described("de-AT"), "Widerstand Size Surface Mount");
    assert_eq!(described("fr"), "Resistor Size Surface Mount");
}

#[test]
fn a_variant_cannot_mean_two_things() {
    let mistakes = Lens::new(&definition(&[("Capacitor", &["cap"]), ("Cover", &["lid", "CAP"])])).unwrap_err();
    assert_eq!(mistakes[0].path, ["terms", "Cover", "1"]);
    assert_eq!(mistakes[0].message, "`CAP` is already a variant of `Capacitor`");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn it_agrees_with_replacing_word_by_word(words in prop::collection::vec(("[abAB]{1,3}|[abB]{1,2}|[ab]{15,18}", " |  |-|, |/"), 0..30), last in "|°|[abé]{1,3}") {
        let lens = Lens::new(&definition(&[("x1", &["ab"]), ("x2", &["b", "aé"])])).unwrap();
        let standard = |word: &str| match word.to_lowercase().as_str() {
            "ab" => "x1".to_owned(),
            "b" | "aé" => "x2".to_owned(),
            _ => word.to_owned(),
        };
        let words = [words, vec![(last, String::new())]].concat();
        let text: String = words.iter().map(|(word, gap)| format!("{word}{gap}")).collect();
        let expected: String = words.iter().map(|(word, gap)| standard(word) + gap).collect();
        let mut description = String::new();
        lens.describe(&text, Language::default(), &mut description);
        prop_assert_eq!(&description, &expected);
        prop_assert_eq!(read(&lens, &text, "").description, expected);
    }
}
