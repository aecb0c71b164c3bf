use proptest::prelude::*;

use super::*;

fn read(text: &str, kind: &str, spelling: Spelling) -> String {
    match value(text, kind.parse().unwrap(), spelling) {
        Ok(column) if column.is_null(0) => "NULL".to_owned(),
        Ok(column) => as_text(&column).unwrap().value(0).to_owned(),
        Err(cause) => cause,
    }
}

#[test]
fn ordinary_spellings_are_read() {
    for (text, kind, locale, expected) in [
        ("5.0", "integer", "", "5"),
        (" +7 ", "integer", "", "7"),
        ("1e3", "integer", "", "1000"),
        ("1,234,567", "integer", "", "1234567"),
        ("12,34,567", "integer", "", "1234567"),
        ("1\u{a0}234", "integer", "", "1234"),
        ("", "integer", "", "NULL"),
        ("1,234", "integer", "en_US", "1234"),
        ("1.234", "integer", "de-DE", "1234"),
        ("1,234", "decimal(10,3)", "de", "1.234"),
        ("1.234", "decimal(10,3)", "", "1.234"),
        ("$1,234.50", "decimal(10,2)", "", "1234.50"),
        ("1.234,5 €", "decimal(10,2)", "", "1234.50"),
        ("1'234.5", "decimal(10,2)", "de-CH", "1234.50"),
        ("(12.5)", "decimal(10,2)", "", "-12.50"),
        ("12,5-", "decimal(10,2)", "", "-12.50"),
        ("0,125", "number", "", "0.125"),
        ("1.700E+01", "integer", "de", "17"),
        ("−1,5E3", "number", "fr", "-1500.0"),
        ("１２３４．５", "number", "", "1234.5"),
        (" $ -   ", "decimal(10,2)", "", "0.00"),
        ("–₩500", "integer", "", "-500"),
        ("Tuesday, April 13th, 2027", "date", "", "2027-04-13"),
        ("1st Sept 2027", "date", "", "2027-09-01"),
        ("2027年4月13日", "date", "", "2027-04-13"),
        ("20270413T140500Z", "timestamp", "", "2027-04-13 14:05:00"),
        ("20270413140500", "timestamp", "", "2027-04-13 14:05:00"),
        ("Tue, 13 Apr 2027 14:05:00 GMT", "timestamp", "", "2027-04-13 14:05:00"),
        ("Tue, 13 Apr 2027 01:00 +0200", "timestamp", "", "2027-04-12 23:00:00"),
        ("4/13/2027 2:05 p.m.", "timestamp", "", "2027-04-13 14:05:00"),
        ("Yes", "boolean", "", "true"),
        ("2027-04-03", "date", "de", "2027-04-03"),
        ("20270403", "date", "", "2027-04-03"),
        ("03/04/2027", "date", "en-US", "2027-03-04"),
        ("03/04/2027", "date", "en-GB", "2027-04-03"),
        ("13.4.2027", "date", "", "2027-04-13"),
        ("June 3, 2027", "date", "", "2027-06-03"),
        ("03-APR-2027", "date", "", "2027-04-03"),
        ("2027-04-03 00:00:00", "date", "", "2027-04-03"),
        ("2027-03-28 02:30:00.123456", "timestamp", "", "2027-03-28 02:30:00.123456"),
        ("2027-03-28T02:30:00+02:00", "timestamp", "", "2027-03-28 00:30:00"),
        ("4/13/2027 1:05 PM", "timestamp", "", "2027-04-13 13:05:00"),
    ] {
        assert_eq!(read(text, kind, Spelling::of_locale(locale).unwrap()), expected, "{text} as {kind} in {locale}");
    }
}

#[test]
fn doubtful_and_wrong_values_are_refused_with_the_cause() {
    for (text, kind, cause) in [
        ("1,234", "integer", "is ambiguous"),
        ("1.000", "integer", "is ambiguous"),
        ("1,234", "number", "is ambiguous"),
        ("03/04/2027", "date", "is ambiguous"),
        ("13-Apr-27", "date", "no year of four digits"),
        ("04/13/27", "date", "no year of four digits"),
        ("Monday, April 13, 2027", "date", "is not a date"),
        ("2027041314050", "timestamp", "is not a timestamp"),
        ("-", "integer", "is not an integer"),
        ("5.5", "integer", "is not an integer"),
        ("1,2,3", "integer", "is not an integer"),
        ("--5", "integer", "is not an integer"),
        ("9223372036854775808", "integer", "overflows"),
        ("1000", "decimal(4,2)", "overflows"),
        ("1e999", "number", "overflows"),
        ("1.005", "decimal(4,2)", "more decimal places"),
        ("NaN", "number", "is not a number"),
        ("2027-02-30", "date", "is not a date"),
        ("2027-02-03 10:00", "date", "time of day"),
    ] {
        let message = read(text, kind, Spelling::PEOPLE);
        assert!(message.contains(cause) && message.contains(text), "{text} as {kind}: {message}");
    }
}

#[test]
fn a_cast_rounds_and_refuses_blanks() {
    assert_eq!(read("-1.005", "decimal(4,2)", Spelling::SQL_CAST), "-1.01");
    assert_eq!(read("2027-01-31T10:00:00", "date", Spelling::SQL_CAST), "2027-01-31");
    assert_eq!(read("", "decimal(4,2)", Spelling::SQL_CAST), "'' is not a decimal(4,2)");
    assert_eq!(read("1,5", "number", Spelling::SQL_CAST), "'1,5' is not a number");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_written_decimal_reads_back(unscaled in -(10i128.pow(38) - 1)..10i128.pow(38), scale in 0u8..=38) {
        let kind = FieldType::Decimal { precision: 38, scale };
        let column: ArrayRef = Arc::new(PrimitiveArray::<Decimal128Type>::from(vec![unscaled]).with_data_type(kind.arrow()));
        let parsed = texts(&as_text(&column).unwrap(), kind, Spelling::PEOPLE);
        prop_assert_eq!(&parsed.values, &column);
    }

    #[test]
    fn any_text_is_a_value_or_has_a_cause(text in "[0-9.,:eETZ +/()€−-]{1,14}") {
        for kind in ["integer", "decimal(6,2)", "number", "date", "timestamp"] {
            let is_null = read(&text, kind, Spelling::PEOPLE) == "NULL";
            prop_assert_eq!(is_null, text.trim().is_empty());
        }
    }
}

#[test]
fn a_locale_must_name_a_known_language() {
    assert!(Spelling::of_locale("zh_Hant_TW").is_ok());
    for unknown in ["xx-XX", "ge", "German"] {
        assert!(Spelling::of_locale(unknown).unwrap_err().contains("is not a locale"));
    }
}
