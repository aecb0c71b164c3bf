//! Lasting variables and their history.

use axum::{Form, response::Redirect};
use lenswork_engine::dsa::VariableKey;
use lenswork_jobs::{Error, Shown};
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    Answer, Visit,
    parts::{Search, Section, card, empty, job_link, shortened, table, time, with_query},
};

const VALUES_SHOWN: usize = 200;

fn path(key: &VariableKey) -> String {
    let per = serde_json::to_string(&key.per).ok().filter(|_| !key.per.is_empty());
    with_query("/variables/history", &[("name", &key.name), ("per", &per.unwrap_or_default())])
}

fn key_of(visit: &Visit) -> Result<VariableKey, Error> {
    #[derive(Deserialize)]
    struct Named {
        name: String,
        per: Option<String>,
    }
    let Named { name, per } = visit.query()?;
    let per = per
        .map(|per| serde_json::from_str(&per))
        .transpose()
        .map_err(|_| Error::invalid("this is no variable's address"))?;
    Ok(VariableKey { name, per: per.unwrap_or_default() })
}

fn per(key: &VariableKey) -> Markup {
    html! { @for (name, value) in &key.per { " " span.muted { (name) "=" (shortened(value, 60)) } } }
}

/// The value, who has set it, and when.
fn cells(Shown { declared, setting, .. }: &Shown) -> Markup {
    let stored = setting.as_ref().and_then(|setting| setting.value.clone());
    html! {
        td.wide {
            @match stored.clone().or_else(|| declared.as_ref()?.initial()) {
                Some(value) => code { (shortened(&value, 200)) },
                None => span.null { "NULL" },
            }
            @if stored.is_none() { span.muted { " its default" } }
        }
        td { @if let Some(setting) = setting {
            @if let Some(id) = setting.job { (job_link(id)) " " }
            span.muted { @if setting.by.is_empty() { "by hand" } @else { (setting.by) } }
        } }
        td { @if let Some(setting) = setting { (time(setting.time)) } }
    }
}

pub async fn list(visit: Visit) -> Answer {
    let (all, search) = (visit.jobs.variables(&visit.caller, None).await?, visit.query::<Search>()?);
    let row = |shown: &Shown| html! { tr { td { a href=(path(&shown.key)) { (shown.key.name) } (per(&shown.key)) } (cells(shown)) } };
    let none = empty("No variables", "A DSA's `variables` and the marks of `incremental` queries show here.");
    let content = html! {
        header.head { h1 { "Variables" } (search.form("/variables", "a variable")) }
        (search.list("/variables", all, |it| &it.key.name, (&["Name", "Value", "Set by", "Updated"], row), none))
    };
    Ok(visit.page(Section::Variables, "Variables", content))
}

pub async fn history(visit: Visit) -> Answer {
    let key = key_of(&visit)?;
    let (current, values) =
        (visit.jobs.variable(&visit.caller, key.clone()).await?, visit.jobs.history(&visit.caller, key.clone()).await?);
    let rows = html! { @for shown in values.iter().take(VALUES_SHOWN) {
        tr { td.number { (shown.setting.as_ref().map_or(0, |setting| setting.revision)) } (cells(shown)) }
    } };
    let history = match values[..] {
        [] => empty("Never set", "It has had its default all along."),
        _ => table(&["#Revision", "Value", "Set by", "Updated"], rows),
    };
    let content = html! {
        header.head {
            h1 { (key.name) (per(&key)) }
            .actions {
                form method="post" action=(path(&key)) { input name="value" required placeholder="New value" aria-label="New value"; button.primary { "Set" } }
                form method="post" action=(path(&key)) data-confirm="Give it its default again?" { button { "Reset" } }
            }
        }
        @if let Some(declared) = current.declared.filter(|it| !it.description.is_empty()) { p.lead { (declared.description) } }
        (card("History", html! {}, history))
    };
    Ok(visit.page(Section::Variables, &key.name, content))
}

#[derive(Deserialize)]
pub struct Change {
    value: Option<String>,
}

pub async fn set(visit: Visit, Form(Change { value }): Form<Change>) -> Answer<Redirect> {
    Ok(Redirect::to(&path(&visit.jobs.set_variable(&visit.caller, key_of(&visit)?, value).await?.key)))
}
