//! The server's state, and the other servers that its settings name. No secret is read to show them.

use axum::Form;
use lenswork_jobs::{Peer, Priority};
use lenswork_tables::write::Format;
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    Answer, Visit,
    parts::{Section, Tone, badge, card, empty, number, problems, prose, table},
};

#[derive(Deserialize, PartialEq)]
pub struct Tested {
    kind: Peer,
    name: String,
}

pub async fn page(visit: Visit) -> Answer {
    render(&visit, None)
}

pub async fn test(visit: Visit, Form(tested): Form<Tested>) -> Answer {
    let outcome = visit.jobs.test(&visit.caller, tested.kind, &tested.name).await?;
    render(&visit, Some((tested, outcome)))
}

fn render(visit: &Visit, tested: Option<(Tested, Result<(), String>)>) -> Answer {
    visit.caller.require_everything("the server's settings")?;
    let project = visit.jobs.catalog.project();
    let (environment, settings) = (&project.environment, &project.environment.settings);
    let row = |kind: Peer, name: &str, about: Markup| {
        let outcome = tested.as_ref().filter(|(it, _)| it.kind == kind && it.name == name).map(|(_, outcome)| outcome);
        html! {
            tr {
                td { strong { (name) } }
                td.message {
                    (about)
                    @match outcome {
                        Some(Ok(())) => p role="status" { (badge(Tone::Good, "it answers")) },
                        Some(Err(cause)) => p role="alert" { (badge(Tone::Bad, "failed")) " " (prose(cause)) },
                        None => {}
                    }
                }
                td.number {
                    form method="post" action="/server/test" {
                        input type="hidden" name="name" value=(name);
                        button.small name="kind" value=(format!("{kind:?}")) aria-label={"Test " (name)} { "Test" }
                    }
                }
            }
        }
    };
    let list = |title, rows: Vec<Markup>, hint| {
        let body = html! { .scroll { table.peers { tbody { @for row in &rows { (row) } } } } };
        card(title, html! {}, if rows.is_empty() { empty("None", hint) } else { body })
    };
    let format = |format: Option<Format>| format.map_or("txt", Format::name);

    let connections = settings
        .connections
        .keys()
        .map(|name| row(Peer::Connection, name, html! { (prose(&environment.describe(name))) }));
    let mail = environment.mailer().map(|mailer| {
        let allowed = mailer.allow.as_ref().map_or("only those whom a DSA names".to_owned(), |it| it.join(", "));
        let about = format!(
            "From {}, to {allowed}; {} files, up to {} MB",
            mailer.sender(),
            format(mailer.format),
            mailer.max_mb
        );
        row(Peer::Mail, "mail", html! { code { (mailer.url()) } p.muted { (about) } })
    });
    let sites = settings.ftp.keys().filter_map(|name| {
        let site = environment.site(name).ok()?;
        Some(row(
            Peer::Ftp,
            name,
            html! { code { (site.url()) } p.muted { "Files are named " (site.name) "." (format(site.format)) } },
        ))
    });
    let content = html! {
        header.head { h1 { "Server" span.muted { "Lenswork " (env!("CARGO_PKG_VERSION")) } } }
        (problems(&project.problems, false))
        div #load data-live[tested.is_none()] { (card("Priorities", html! {}, load(visit))) }
        (list("Connections", connections.collect(), "Databases and Kafka are named under `connections` in `lenswork.yaml`."))
        (list("Mail", Vec::from_iter(mail), "Results can be mailed once `lenswork.yaml` has `mail`."))
        (list("FTP", sites.collect(), "Places for uploads are named under `ftp` in `lenswork.yaml`."))
    };
    Ok(visit.page(Section::Server, "Server", content))
}

fn load(visit: &Visit) -> Markup {
    let rows = html! {
        @for priority in [Priority::High, Priority::Medium, Priority::Low] {
            @let load = visit.jobs.load(priority);
            tr {
                td { strong { (format!("{priority:?}")) } }
                td.wide { progress max=(load.slots) value=(load.taken) aria-label="Slots taken" {} }
                td.number { (load.taken) " of " (load.slots) }
                td.number { (number(load.queued as u64)) }
                td.number { (number(load.waiting as u64)) }
            }
        }
    };
    table(&["Priority", "Slots", "#Taken", "#Queued", "#Waiting for review"], rows)
}
