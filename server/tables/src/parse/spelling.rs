//! How the numbers and dates of some text are written.

use icu_datetime::{DateTimeFormatter, fieldsets::YMD, input::Date};
use icu_decimal::{DecimalFormatter, input::Decimal};
use icu_locale::{LanguageIdentifier, Locale, LocaleExpander, TransformResult};

use crate::names;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelling {
    pub(super) writer: Writer,
    pub(super) decimal_mark: Option<char>,
    pub(super) day_first: Option<bool>,
    /// Whether a step's `locale` settles its doubts, and not the job's input locale.
    is_of_step: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Writer {
    Person,
    Program,
    SqlCast,
}

impl Spelling {
    /// Any ordinary spelling that can mean only one thing. Blank is NULL.
    pub const PEOPLE: Self = Self { writer: Writer::Person, decimal_mark: None, day_first: None, is_of_step: false };
    /// Digits with a point, and ISO dates. Blank is NULL.
    pub const PROGRAM: Self = Self { writer: Writer::Program, ..Self::PEOPLE };
    /// As SQL's `CAST`: like [`Self::PROGRAM`], but blank is an error, and a value is rounded or cut to fit.
    pub const SQL_CAST: Self = Self { writer: Writer::SqlCast, ..Self::PEOPLE };

    /// People's spelling, with the doubtful cases settled by `locale` if it is not empty.
    pub fn of_locale(locale: &str) -> Result<Self, String> {
        let Some(locale) = parse_locale(locale)? else { return Ok(Self::PEOPLE) };
        // The locale's own rendering of a known number and date shows its conventions.
        let latin = with_latin_digits(&locale);
        let dates = DateTimeFormatter::try_new((&latin).into(), YMD::short()).ok();
        let date = dates.zip(Date::try_new_iso(2033, 11, 22).ok()).map(|(format, day)| format.format(&day).to_string());
        let day_first = date.and_then(|date| {
            let (day, month, year) = (date.find("22")?, date.find("11")?, date.find("33")?);
            // Where the year comes first, a date that ends in one follows no local custom.
            (year > day).then_some(day < month)
        });
        Ok(Self { decimal_mark: decimal_mark(&locale), day_first, ..Self::PEOPLE })
    }

    /// As [`Self::of_locale`], for a table that a step reads.
    pub fn of_step(locale: &str) -> Result<Self, String> {
        Ok(Self { is_of_step: true, ..Self::of_locale(locale)? })
    }

    /// What settles a spelling that can mean two things.
    pub(super) fn remedy(self) -> &'static str {
        if self.is_of_step { "set the step's `locale`" } else { "set the input locale" }
    }

    /// Respells a number that a file holds as a number, so that it reads back the same beside typed-in cells.
    pub fn respell_number(self, plain: &str) -> String {
        plain.replace('.', if self.decimal_mark == Some(',') { "," } else { "." })
    }

    pub(super) fn may_round(self) -> bool {
        self.writer == Writer::SqlCast
    }

    pub(super) fn blank_is_null(self) -> bool {
        self.writer != Writer::SqlCast
    }
}

fn with_latin_digits(locale: &Locale) -> Locale {
    format!("{}-u-ca-gregory-nu-latn", locale.id).parse().unwrap_or_else(|_| locale.clone())
}

pub fn decimal_mark(locale: &Locale) -> Option<char> {
    let numbers = DecimalFormatter::try_new(with_latin_digits(locale).into(), Default::default()).ok()?;
    Some(if numbers.format(&"1.5".parse::<Decimal>().ok()?).to_string().contains(',') { ',' } else { '.' })
}

/// Reads `en_US` and `en-US` alike. Empty is no locale.
pub fn parse_locale(name: &str) -> Result<Option<Locale>, String> {
    if name.is_empty() {
        return Ok(None);
    }
    let is_known = |locale: &Locale| {
        LocaleExpander::new_common().maximize(&mut LanguageIdentifier::from(locale.id.language))
            == TransformResult::Modified
    };
    match name.replace('_', "-").parse() {
        Ok(locale) if is_known(&locale) => Ok(Some(locale)),
        _ => {
            Err(format!("{} is not a locale; write a language and a region, as in en-US or de_DE", names::quote(name)))
        }
    }
}
