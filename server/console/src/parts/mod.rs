//! What several pages are made of.

mod frame;
pub mod graph;
mod values;

pub use frame::{Section, bare_page};
use lenswork_engine::Problem;
use lenswork_jobs::JobId;
use maud::{Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
pub use values::*;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

/// For one part of a path, or one value of a query.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// Empty values are left out.
pub fn with_query(path: &str, pairs: &[(&str, &str)]) -> String {
    let pairs =
        pairs.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("{name}={}", encode(value)));
    let query = pairs.collect::<Vec<_>>().join("&");
    format!("{path}{}{query}", if query.is_empty() { "" } else { "?" })
}

pub fn job_path(id: JobId) -> String {
    format!("/jobs/{id}")
}

pub fn job_link(id: JobId) -> Markup {
    html! { a.id href=(job_path(id)) { "#" (id) } }
}

pub fn dsa_path(name: &str) -> String {
    format!("/dsas/{}", encode(name).replace("%2F", "/"))
}

pub fn dsa_link(name: &str) -> Markup {
    html! { a href=(dsa_path(name)) { (name) } }
}

pub fn card(title: &str, aside: Markup, body: Markup) -> Markup {
    html! { section.card { header { h2 { (title) } (aside) } (body) } }
}

/// A column whose name starts with `#` holds numbers.
pub fn table(columns: &[&str], rows: Markup) -> Markup {
    html! {
        .scroll tabindex="0" {
            table {
                thead { tr { @for column in columns {
                    th.number[column.starts_with('#')] scope="col" { (column.trim_start_matches('#')) }
                } } }
                tbody { (rows) }
            }
        }
    }
}

pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, Option<Markup>)>) -> Markup {
    html! { dl.facts { @for (name, value) in facts { @if let Some(value) = value { dt { (name) } dd { (value) } } } } }
}

/// What stands where there is nothing to list, and what to do about it.
pub fn empty(title: &str, hint: &str) -> Markup {
    html! { .empty { strong { (title) } p { (prose(hint)) } } }
}

pub fn problems<'a>(problems: impl IntoIterator<Item = &'a Problem>, are_warnings: bool) -> Markup {
    html! { @for problem in problems { pre.problem.warning[are_warnings] { (problem.render(are_warnings, false)) } } }
}

/// A long list, narrowed by a part of a name and cut into pages.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    q: String,
    from: usize,
}

impl Search {
    pub const PAGE: usize = 100;

    pub fn form(&self, path: &str, what: &str) -> Markup {
        html! {
            form.filters action=(path) role="search" {
                input type="search" name="q" value=(self.q) placeholder={"Find " (what)} aria-label={"Find " (what)};
            }
        }
    }

    /// A card with the table of what matches, or with `none` if there is nothing at all.
    pub fn list<T>(
        &self,
        path: &str,
        all: impl IntoIterator<Item = T>,
        name: impl Fn(&T) -> &str,
        (columns, row): (&[&str], impl Fn(&T) -> Markup),
        none: Markup,
    ) -> Markup {
        let part = self.q.trim().to_lowercase();
        let found: Vec<T> = all.into_iter().filter(|it| name(it).to_lowercase().contains(&part)).collect();
        let (start, link) = (self.from.min(found.len()), |from: usize| {
            with_query(path, &[("q", &self.q), ("from", &from.to_string())])
        });
        let end = found.len().min(start + Self::PAGE);
        html! {
            section.card {
                @if !found.is_empty() { (table(columns, html! { @for it in &found[start..end] { (row(it)) } })) }
                @else if part.is_empty() { (none) }
                @else { (empty("Nothing matches", "Try a shorter part of the name.")) }
            }
            (pager((start > 0).then(|| ("Previous", link(start.saturating_sub(Self::PAGE)))), (end < found.len()).then(|| ("Next", link(end)))))
        }
    }
}

/// Each way is a label and a path.
pub fn pager(back: Option<(&str, String)>, on: Option<(&str, String)>) -> Markup {
    html! {
        @if back.is_some() || on.is_some() {
            nav.pager aria-label="Pages" { @for (label, path) in back.iter().chain(&on) { a.button href=(path) { (label) } } }
        }
    }
}
