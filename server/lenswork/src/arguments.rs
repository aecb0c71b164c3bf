//! The options that `run`, `job start` and `lens` share.

use std::path::{Path, PathBuf};

use anyhow::Context;
use chrono::{DateTime, Datelike, TimeDelta, Utc};
use clap::Args;
use lenswork_engine::{Options, dsa::moment};
use lenswork_lens::Locales;
use lenswork_tables::read::{Content, FileOptions};

#[derive(Args)]
pub struct JobArguments {
    /// A CSV, TSV, xlsx, JSON Lines or Parquet file; `-` is standard input
    pub input: Option<PathBuf>,
    #[command(flatten)]
    given: SubstitutionArguments,
    /// The value for the next `?` of the DSA's input query
    #[arg(long = "query-param", value_name = "VALUE", allow_hyphen_values = true)]
    query_params: Vec<String>,
    #[command(flatten)]
    locales: LocaleArguments,
    #[command(flatten)]
    pub file: FileArguments,
    /// Drop control characters from the input, but not tabs or line breaks
    #[arg(long)]
    filter_data: bool,
}

/// What substitutions see.
#[derive(Args)]
pub struct SubstitutionArguments {
    /// Set a parameter
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = name_and_value)]
    params: Vec<(String, String)>,
    /// What Job.planTime gives, as in 2027-01-31T06:00:00Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = rfc_3339)]
    plan_time: Option<DateTime<Utc>>,
    /// What Job.eventData gives
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    event: Option<String>,
}

#[derive(Args)]
pub struct LocaleArguments {
    /// The locale of the output, such as de-DE
    #[arg(long)]
    locale: Option<String>,
    /// How the input writes numbers and dates, such as de-DE
    #[arg(long, value_name = "LOCALE")]
    input_locale: Option<String>,
}

#[derive(Args)]
pub struct FileArguments {
    /// The input's separator, if it cannot be found from the content
    #[arg(long, value_name = "CHARACTER")]
    separator: Option<String>,
    /// The input's encoding, if it is neither UTF-8 nor marked as UTF-16
    #[arg(long)]
    encoding: Option<String>,
    /// The input's sheet, if it is a workbook
    #[arg(long)]
    sheet: Option<String>,
}

fn rfc_3339(text: &str) -> Result<DateTime<Utc>, &'static str> {
    text.parse().map_err(|_| "write it with its offset, as in 2027-01-31T06:00:00Z or 2027-01-31T07:00:00+01:00")
}

pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("write it as NAME=VALUE")
}

impl JobArguments {
    pub fn options(&self) -> Options {
        let Options { locale, input_locale, .. } = self.locales.options();
        Options {
            query_params: self.query_params.clone(),
            separator: self.file.separator(),
            filter_data: self.filter_data,
            locale,
            input_locale,
            ..self.given.options()
        }
    }
}

impl SubstitutionArguments {
    pub fn options(&self) -> Options {
        Options {
            params: self.params.iter().cloned().collect(),
            plan_time: self.plan_time,
            event: self.event.clone(),
            ..Options::default()
        }
    }
}

impl LocaleArguments {
    pub fn options(&self) -> Options {
        let [locale, input_locale] = [&self.locale, &self.input_locale].map(|name| name.clone().unwrap_or_default());
        Options { locale, input_locale, ..Options::default() }
    }

    pub fn checked(&self) -> anyhow::Result<Locales> {
        self.options().locales().map_err(anyhow::Error::msg)
    }
}

impl FileArguments {
    pub fn options(&self) -> FileOptions {
        FileOptions {
            separator: self.separator(),
            encoding: self.encoding.clone().unwrap_or_default(),
            sheet: self.sheet.clone().unwrap_or_default(),
        }
    }

    /// A tab is hard to type in a shell.
    fn separator(&self) -> String {
        self.separator
            .as_deref()
            .map_or("", |separator| if matches!(separator, "\\t" | "tab") { "\t" } else { separator })
            .to_owned()
    }
}

pub fn open_input(path: &Path) -> anyhow::Result<Content> {
    if path == Path::new("-") {
        return Ok(Content::Pipe(std::os::fd::AsFd::as_fd(&std::io::stdin()).try_clone_to_owned()?.into()));
    }
    Content::open(path).with_context(|| format!("cannot read {}", path.display()))
}

/// A date or a time in UTC, or a length of time before now.
pub fn time_past(text: &str) -> Result<DateTime<Utc>, String> {
    time_or_span(text, false, |span| Utc::now().checked_sub_signed(span))
}

/// The same after now. A date is its last moment.
pub fn time_to_come(text: &str) -> Result<DateTime<Utc>, String> {
    let time = time_or_span(text, true, |span| Utc::now().checked_add_signed(span).filter(|time| time.year() <= 9999))?;
    if time > Utc::now() { Ok(time) } else { Err("that time has passed".to_owned()) }
}

fn time_or_span(
    text: &str,
    is_end: bool,
    from_now: impl FnOnce(TimeDelta) -> Option<DateTime<Utc>>,
) -> Result<DateTime<Utc>, String> {
    let span = humantime::parse_duration(text).ok().and_then(|span| TimeDelta::from_std(span).ok());
    let time = span.and_then(from_now).or_else(|| moment(text, Default::default(), is_end).ok());
    time.ok_or_else(|| "write a length of time such as 90d, or a date or time such as 2027-01-31 06:00".to_owned())
}
