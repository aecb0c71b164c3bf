//! What must hold for any text.

use lenswork_lens::{Kind, Unit};
use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestRunner},
};

use super::{lens, reader};

const LOCALES: [&str; 5] = ["", "de", "fr", "es", "zh"];

fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value) -> Result<(), TestCaseError>) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    TestRunner::new(config).run(&strategy, test).unwrap();
}

/// A bare `&str` would compile its pattern for every case.
fn matching(pattern: &str) -> impl Strategy<Value = String> + use<> {
    prop::string::string_regex(pattern).unwrap()
}

/// A name and then values, terms and unknown words, in any order and either case.
fn description() -> impl Strategy<Value = String> {
    let name = "res|cap|fixed ind|ferrite bead|xtal|diode|led|mosfet|fuse|conn|ic reg|screw|bolt|nut|washer|thing";
    let number = "([1-9][0-9]{0,2}|[0-9]?\\.[0-9]{0,2}[1-9])";
    let quantity = format!("{number} ?(ohm|kOhm|mΩ|MΩ|pF|uF|nH|uH|V|VAC|mA|A|W|mW|%|ppm|MHz|mm|in)");
    let word = "4K7|1/4W|10x20mm|3V~5V|600R@100MHz|M6x20|1/4-20 x 1|100 pcs|8 pos|0603|SOT23|X7R|smd|cer|red|npn|hex|zinc|rohs|esr|q[a-z]{2,5}|Z[0-9]{3}Q";
    let parts = prop::collection::vec((prop_oneof![matching(&quantity), matching(word)], matching(" |, ")), 0..7);
    (matching(name), parts, any::<bool>()).prop_map(|(name, parts, is_capitals)| {
        let text = parts.iter().fold(name, |text, (part, gap)| text + gap + part);
        if is_capitals { text.to_uppercase() } else { text }
    })
}

#[test]
fn standardizing_twice_changes_nothing() {
    for lenses in [lens("electronics"), lens("fasteners")] {
        check(3000, (description(), select(&LOCALES)), |(text, locale)| {
            let mut reader = reader(&lenses, locale);
            let once = reader.read(&text, "").description.clone();
            prop_assert_eq!(&reader.read(&once, "").description, &once);
            Ok(())
        });
    }
}

#[test]
fn no_unknown_word_is_lost() {
    let lenses = [lens("electronics"), lens("fasteners")].concat();
    check(1000, description(), |text| {
        let mut reader = reader(&lenses, "");
        let reading = reader.read(&text, "");
        for word in text.split([' ', ',']).filter(|word| word.starts_with(['q', 'Q']) || word.ends_with('Q')) {
            prop_assert!(
                reading.description.contains(word) && reading.unparsed.contains(word) && reading.quality < 100
            );
        }
        Ok(())
    });
}

#[test]
fn a_quantity_survives_print_and_parse() {
    let units = [
        (Kind::Resistance, "resistance", "mΩ Ω kΩ MΩ"),
        (Kind::Capacitance, "capacitance", "pF nF µF F"),
        (Kind::Voltage, "voltage", "mV V kV"),
        (Kind::Power, "power", "mW W kW MW"),
        (Kind::Frequency, "frequency", "Hz MHz"),
        (Kind::Length, "length", "mm m in ft"),
        (Kind::Mass, "mass", "g kg lb oz"),
        (Kind::Volume, "volume", "mL L gal"),
        (Kind::Pressure, "pressure", "kPa bar psi"),
        (Kind::Temperature, "temperature", "°C °F K"),
        (Kind::Percent, "percent", "%"),
    ];
    for (kind, name, symbols) in units {
        let lenses = lens(&format!(
            "items: {{x: {{when: Part, attributes: {{a: {{quantity: {name}}}}}, describe: 'Part {{a}}'}}}}"
        ));
        let symbols: Vec<&str> = symbols.split(' ').collect();
        check(
            200,
            ("(0|[1-9][0-9]{0,5})(\\.[0-9]{1,5})?", select(symbols), select(&LOCALES)),
            |(number, symbol, locale)| {
                let (mut reader, unit) = (reader(&lenses, locale), Unit::named(symbol, kind).unwrap());
                let printed = reader.read(&format!("part {number} {symbol}"), "").description.clone();
                prop_assert_eq!(reader.read(&printed, "").number("a", unit), number.parse().ok(), "{}", printed);
                Ok(())
            },
        );
    }
}

#[test]
fn no_text_panics() {
    let lenses = [lens("electronics"), lens("fasteners")].concat();
    let piece = "[0-9]{1,3}|9{14,17}|[-+±.,/x×*@~#\"'’%°½ ]|[kKMmRuµΩpnVWFCT]|mm|ft|in|to |UNC|No\\.|RES |IC |SCREW |CAP |0603|\\PC|\u{a0}|\u{301}";
    check(20_000, (prop::collection::vec(matching(piece), 0..14), select(&LOCALES)), |(pieces, locale)| {
        let (text, mut reader) = (pieces.concat(), reader(&lenses, locale));
        let reading = reader.read(&text, "");
        prop_assert!(reading.quality <= 100);
        prop_assert!(reading.explain(&text).spans.iter().all(|span| text.get(span.range.clone()).is_some()));
        Ok(())
    });
}

#[test]
fn terms_agree_with_replacing_word_by_word() {
    let lenses = lens("terms: {x1: [ab], x2: [b, aé]}");
    let words = prop::collection::vec(("[abAB]{1,3}|[abB]{1,2}|[ab]{15,18}", " |  |-|, |/"), 0..30);
    check(256, (words, "|°|[abé]{1,3}"), |(words, last)| {
        let standard = |word: &str| match word.to_lowercase().as_str() {
            "ab" => "x1".to_owned(),
            "b" | "aé" => "x2".to_owned(),
            _ => word.to_owned(),
        };
        let words = [words, vec![(last, String::new())]].concat();
        let text: String = words.iter().map(|(word, gap)| format!("{word}{gap}")).collect();
        let expected: String = words.iter().map(|(word, gap)| standard(word) + gap).collect();
        let mut reader = reader(&lenses, "");
        prop_assert_eq!(reader.describe(&text, ""), &expected);
        prop_assert_eq!(&reader.read(&text, "").description, &expected);
        Ok(())
    });
}
