//! Each kind of quantity, through a lens that asks for nothing else.

use lenswork_lens::Reader;

use super::{lens, locales};

/// Reads `X TEXT` with an attribute of that `rule`. A `?` after the value marks a drop in quality.
#[track_caller]
fn check_in(input_locale: &str, rule: &str, cases: &[(&str, &str)]) {
    let lenses = lens(&format!("items: {{x: {{when: X, attributes: {{a: {{quantity: {rule}}}}}}}}}"));
    let mut reader = Reader::new(&lenses, &locales("", input_locale));
    let read = |(text, _): &(&str, &str)| {
        let reading = reader.read(&format!("X {text}"), "");
        let doubt = if reading.quality < 100 && reading.unparsed.is_empty() { "?" } else { "" };
        format!("{text} => {}{doubt}", reading.text("a").unwrap_or_default())
    };
    let expected = cases.iter().map(|(text, value)| format!("{text} => {value}"));
    let wrong: Vec<_> = cases.iter().map(read).zip(expected).filter(|(given, expected)| given != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[track_caller]
fn check(rule: &str, cases: &[(&str, &str)]) {
    check_in("", rule, cases);
}

#[test]
fn prefixes_and_rkm_codes() {
    #[rustfmt::skip]
    check("resistance", &[
        ("4K7", "4.7 kΩ"), ("2R2", "2.2 Ω"), ("680R", "680 Ω"), ("0R005", "5 mΩ"), ("4M7", "4.7 MΩ"), ("1M", "1 MΩ"),
        ("4K7 OHM", "4.7 kΩ"), ("100R OHM", "100 Ω"), ("4.7 K OHMS", "4.7 kΩ"), ("1 megohm", "1 MΩ"), ("10-ohm", "10 Ω"),
        ("4700\u{a0}\u{2126}", "4.7 kΩ"), ("0 OHM", "0 Ω"), ("10 mΩ", "10 mΩ"), ("10 MΩ smd", "10 MΩ"),
        ("0603", ""), ("1N4148", ""), ("RC0603FR-0710KL", ""), ("DTSJ-61K", ""), ("<5 V >10K", ""), ("1206 ROHM", ""),
    ]);
    #[rustfmt::skip]
    check("capacitance", &[
        (".1uF", "100 nF"), ("0,1 µF", "100 nF"), ("0.1ΜF", "100 nF"), ("4u7", "4.7 µF"), ("2p2F", "2.2 pF"), ("22 MFD", "22 µF"),
        ("4700UF", "4700 µF"), ("0.47F", "0.47 F"), ("0.5pf", "0.5 pF"), ("25V10UF", "10 µF"), ("2 N-CH", ""),
    ]);
    check("capacitance", &[("10MF", "10000 µF?"), ("35+5 MFD", ""), ("X.1UF", "1 µF?"), ("X2,100NF", "100 nF")]);
    check("capacitance, range: [1 pF, 5000 µF]", &[("10MF", "10 µF")]);
    check("resistance", &[("10 000 OHM", "10 kΩ"), ("ZERO OHM", "0 Ω"), ("5K/REEL", ""), ("220E", "220 Ω")]);
    check("frequency, range: [1 kHz, 1 GHz]", &[("14,318MHZ", "14.318 MHz?")]);
    check("inductance", &[("4R7", "4.7 µH"), ("1MH", "1 mH"), ("4R7 uH", "4.7 µH")]);
    check("frequency", &[("16MHZ", "16 MHz"), ("16 mhz", "16 MHz"), ("32.7680KHZ", "32.768 kHz"), ("50/60HZ", "")]);
    check("voltage", &[("3V3", "3.3 V"), ("250 V AC", "250 V"), ("-5V", "-5 V"), ("±15V", "±15 V"), ("12/24V", "")]);
}

#[test]
fn an_m_in_capitals_is_settled_by_the_range_or_lowers_the_quality() {
    check("resistance", &[("10 MOHM", "10 MΩ?"), ("10MΩ", "10 MΩ?"), ("10 Mohm", "10 MΩ"), ("10 mohm", "10 mΩ")]);
    check("resistance, range: [1 mΩ, 10]", &[("10 MOHM", "10 mΩ"), ("50M OHM", "50 mΩ"), ("10 Mohm", ""), ("1K", "")]);
    check("resistance, range: [1 Ω, 100 MΩ]", &[("10 MOHM", "10 MΩ"), ("10 mΩ", "")]);
    check("resistance, usual: [20 mΩ, 22 MΩ]", &[("50 MOHM", "50 mΩ?"), ("50M OHM", "50 MΩ?"), ("5 MOHM", "5 MΩ?")]);
    check("power", &[("100MW", "100 mW?"), ("100MW plant", "100 MW")]);
    check("power, range: [1 mW, 100 W]", &[("100MW", "100 mW"), ("100MW chip", "100 mW")]);
}

#[test]
fn fractions_and_mixed_numbers() {
    #[rustfmt::skip]
    check("length, unit: mm", &[
        ("3 1/4 in", "82.55 mm"), ("1-1/2\"", "38.1 mm"), ("1/2\"", "12.7 mm"), ("1½”", "38.1 mm"), ("3/64 inch", "1.190625 mm"),
        ("5' 6\"", "1676.4 mm"), ("5 ft-6 1/2 in", "1689.1 mm"), ("5'6''", "1676.4 mm"), ("150MIL", "3.81 mm"), ("2 M", "2000 mm"),
    ]);
    check("mass, unit: oz", &[("1LB 4OZ", "20 oz"), ("12/16OZ", "")]);
    check("length", &[("40 1/2 in", "40.5 in?"), ("3 1/4 in", "3.25 in"), ("1/3 ft", "0.333333 ft")]);
    check("length, unit: in", &[("25.4 mm", "1 in"), ("10 mm", "0.393701 in")]);
    check("power, unit: W", &[("1/10W", "0.1 W"), ("100 1/4W", "0.25 W"), ("1-1/2W", "1.5 W"), ("10 W/ LID", "")]);
}

#[test]
fn commas_and_points() {
    check_in(
        "de",
        "capacitance",
        &[("2,2 uF", "2.2 µF"), ("1.500 uF", "1500 µF"), ("1,500 uF", "1.5 µF"), ("4.7uF", "4.7 µF")],
    );
    check_in("en", "length", &[("1,500 m", "1500 m"), ("1.500 m", "1.5 m"), ("2,2 m", "2.2 m?")]);
    check("length", &[("1,500 m", "1500 m?"), ("1,234,567.5 m", "1234567.5 m"), ("2,25 m", "2.25 m"), ("1.2.3 m", "")]);
    check("resistance", &[("1000,5 ohm", "1.0005 kΩ"), ("0603,10K", "")]);
    check("percent", &[("RES,10,1%", "1%"), ("0,5 %", "0.5%")]);
}

#[test]
fn other_units_convert_exactly() {
    check(
        "mass, unit: g",
        &[("1 lb", "453.59237 g"), ("2.5KG", "2500 g"), ("500MG", "0.5 g"), ("16 oz", "453.59237 g")],
    );
    check(
        "volume, unit: mL",
        &[("1.5L", "1500 mL"), ("33 cl", "330 mL"), ("1 gal", "3785.411784 mL"), ("2 fl. oz", "59.147059125 mL")],
    );
    check("pressure, unit: bar", &[("1 MPA", "10 bar"), ("250 kPa", "2.5 bar"), ("100 PSI", "6.89476 bar")]);
    check("pressure", &[("150 psi", "150 psi")]);
    check(
        "temperature, unit: °C",
        &[("212°F", "100 °C"), ("-40 F", "-40 °C"), ("300 K", "26.85 °C"), ("70 deg F", "21.1111 °C")],
    );
    check("temperature, unit: °F", &[("70°F", "70 °F"), ("37℃", "98.6 °F")]);
    check("count", &[("100 PCS", "100"), ("100/PK", "100"), ("2 dozen", "24"), ("pack of 12", "12")]);
}

#[test]
fn ranges_and_dimensions() {
    check(
        "voltage",
        &[("4.5V~18V", "4.5–18 V"), ("10-20 V", "10–20 V"), ("500mV to 2V", "0.5–2 V"), ("1NF-50V", "50 V")],
    );
    check("temperature", &[("-40℃~+125℃", "-40…125 °C"), ("-40 to 85°C", "-40…85 °C"), ("-55/+105°C", "-55…105 °C")]);
    check(
        "percent",
        &[
            ("+80/-20%", "-20…80%"),
            ("+80%-20%", "-20…80%"),
            ("+80-20%", "-20…80%"),
            ("0% +20%", "0–20%"),
            ("±1%", "1%"),
        ],
    );
    check(
        "length, unit: mm",
        &[("10x20mm", "10 × 20 mm"), ("10MMX20MM", "10 × 20 mm"), ("1\" x 2 x 1/2", "25.4 × 50.8 × 12.7 mm")],
    );
    check("length, dimension: 2", &[("10 x 20 x 5 cm", "20 cm")]);
}

#[test]
fn threads() {
    #[rustfmt::skip]
    check("thread", &[
        ("M6", "M6"), ("m2,5x8", "M2.5"), ("M8X1.25X40", "M8x1.25"), ("M10-1.5", "M10x1.5"), ("M3x6", "M3"), ("M4 x 1\"", "M4"),
        ("1/4\"-20", "1/4-20"), (".250-20 UNC", "1/4-20 UNC"), ("1/4 x 20 x 1", "1/4-20"), ("10-32", "#10-32"), ("No. 8", "#8"),
        ("1-8", "1-8"), ("1 1/2-6", "1-1/2-6"), ("1/2 NPT", "1/2 NPT"), ("10-24V", ""), ("1/4-21", ""), ("M6A", ""),
        ("8-32 1/2", "#8-32"), ("1/4-20 3/4\"", "1/4-20"), ("M4,10", "M4"), ("M10 x 1 m", "M10"), ("4-40,0.25", "#4-40"),
    ]);
}
