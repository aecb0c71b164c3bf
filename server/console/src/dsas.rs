//! The catalogue, a DSA's page, and the form that starts a job.

use std::sync::Arc;

use axum::extract::Path;
use lenswork_engine::{InputKind, Plan, Problem, Project, project::Role};
use lenswork_jobs::{Filter, JobId, Reason};
use maud::{Markup, html};

use crate::{
    Answer, Visit, assets, jobs,
    parts::{Search, Section, Tone, badge, card, dsa_link, empty, facts, graph, problems, shortened, with_query},
};

const JOBS_SHOWN: usize = 5;

/// Also those of an edit that is not served, since an earlier version is.
fn problems_of<'a>(project: &'a Project, name: &str) -> Vec<&'a Problem> {
    match project.dsas.get(name) {
        Some(Err(problems)) => problems.iter().collect(),
        Some(Ok(plan)) => project.problems.iter().filter(|it| it.file.path == plan.sources.dsa.path).collect(),
        None => Vec::new(),
    }
}

fn takes(plan: &Plan) -> String {
    match &plan.input {
        InputKind::None => "nothing".to_owned(),
        InputKind::Rows { fields, .. } => fields.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", "),
        InputKind::Query { .. } => "a query".to_owned(),
    }
}

pub async fn list(visit: Visit) -> Answer {
    let (project, search) = (visit.jobs.catalog.project(), visit.query::<Search>()?);
    let row = |(name, plan): &(&String, &Result<Arc<Plan>, _>)| {
        html! {
            tr {
                td { (dsa_link(name)) }
                td.wide { @if let Ok(plan) = plan { (shortened(&plan.description, 120)) } }
                td.muted { @if let Ok(plan) = plan { (shortened(&takes(plan), 50)) } }
                td {
                    @match (plan, problems_of(&project, name).len()) {
                        (Err(_), _) => (badge(Tone::Bad, "has mistakes")),
                        (Ok(_), 1..) => (badge(Tone::Attention, "last good version")),
                        (Ok(plan), _) if plan.starts.schedule.is_some() => (badge(Tone::Good, "scheduled")),
                        (Ok(_), _) => (badge(Tone::Good, "ready")),
                    }
                }
            }
        }
    };
    let allowed = project.dsas.iter().filter(|(name, _)| visit.caller.may_use(name));
    let none = empty("No DSAs yet", "Each file under the project's `dsas/` is one. `lenswork init` makes a first.");
    let content = html! {
        header.head { h1 { "DSAs" } (search.form("/dsas", "a DSA")) }
        (search.list("/dsas", allowed, |it| it.0, (&["Name", "Description", "Takes", "State"], row), none))
    };
    Ok(visit.page(Section::Dsas, "DSAs", content))
}

pub async fn page(visit: Visit, Path(name): Path<String>) -> Answer {
    let plan = match visit.jobs.plan(&visit.caller, &name).await {
        Err(error) if error.reason == Reason::DsaInvalid => None,
        plan => Some(plan?),
    };
    let (project, role) = (visit.jobs.catalog.project(), visit.caller.role);
    let (caller, before, (owner, state, parent)) = (visit.caller.clone(), JobId(u64::MAX), Default::default());
    let (latest, _) = visit
        .jobs
        .list(Filter { caller, dsa: Some(name.clone()), owner, state, parent, before, limit: JOBS_SHOWN })
        .await?;
    let mistakes = problems_of(&project, &name);
    let content = html! {
        header.head { h1 { (name) } }
        @if let Some(plan) = plan.as_ref().filter(|plan| !plan.description.is_empty()) { p.lead { (plan.description) } }
        @if !mistakes.is_empty() {
            p.notice.bad role="alert" {
                "Its file has mistakes. " @if plan.is_some() { "Jobs run the last good version, shown here." } @else { "No job can start until they are mended." }
            }
        }
        // A mistake may quote the DSA's SQL.
        @if role == Role::Admin { (problems(mistakes, false)) (problems(plan.iter().flat_map(|it| &it.warnings), true)) }
        @if let Some(plan) = &plan {
            .columns.even {
                div {
                    @if role != Role::Reviewer { (card("Start a job", html! {}, start_form(plan))) }
                    (card("Details", html! {}, details(plan)))
                }
                (card("Steps", html! {}, graph::draw(&plan.pending_reports(), &plan.edges(), false)))
            }
        }
        @if !latest.is_empty() {
            (card("Latest jobs", html! { a href=(with_query("/jobs", &[("dsa", &name)])) { "All of its jobs" } }, jobs::table(&latest)))
        }
        @if let Some(plan) = plan.filter(|_| role == Role::Admin) {
            details.card { summary { (plan.sources.dsa.path) } pre { (plan.sources.dsa.text) } }
        }
    };
    Ok(visit.page(Section::Dsas, &name, content))
}

fn details(plan: &Plan) -> Markup {
    let list = |items: Vec<(String, String)>| {
        (!items.is_empty())
            .then(|| html! { @for (name, about) in items { div { code { (name) } " " span.muted { (about) } } } })
    };
    let fields = if let InputKind::Rows { fields, .. } = &plan.input { &fields[..] } else { &[] };
    let params = plan.params.iter().map(|(name, param)| {
        let default = param.default.as_ref().map_or("required".to_owned(), |value| format!("by default “{value}”"));
        (name.clone(), format!("{}, {default}", param.kind))
    });
    let outputs = plan.outputs.iter().map(|output| {
        (output.name.clone(), output.fields.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", "))
    });
    facts([
        ("Input", list(fields.iter().map(|field| (field.name.clone(), field.kind.to_string())).collect())),
        ("Parameters", list(params.collect())),
        ("Outputs", list(outputs.collect())),
        ("Connections", list(plan.connections.iter().map(|name| (name.clone(), String::new())).collect())),
        (
            "Schedule",
            plan.starts.schedule.as_ref().map(|it| html! { code { (it.cron()) } " " span.muted { (it.zone) } }),
        ),
        ("Version", Some(html! { code { (plan.version[..12]) } })),
    ])
}

/// Its script sends it to `/v1/dsas/NAME/run`. A field with `data-param` becomes `param=NAME=VALUE`.
fn start_form(plan: &Plan) -> Markup {
    let settings = &plan.environment.settings;
    html! {
        form.stack.padded #start method="post" action={"/v1" (crate::parts::dsa_path(plan.name())) "/run"} {
            @match &plan.input {
                InputKind::Rows { fields, .. } => {
                    @let names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
                    label.drop {
                        input #file type="file";
                        strong #chosen { "Drop a file here, or choose one" }
                        span.muted { "CSV, TSV, xlsx, JSON Lines or Parquet" }
                    }
                    label { "Or paste rows" textarea #pasted rows="4" spellcheck="false" data-fields=(names.join("\t")) placeholder=(names.join("\t")) {} }
                }
                InputKind::Query { params } => @for at in 1..=*params { label { "Query value " (at) input name="query_param"; } },
                InputKind::None => {}
            }
            @for (name, param) in &plan.params {
                label {
                    span { (name) " " span.muted { (param.description) } }
                    @if param.one_of.is_empty() { input data-param=(name) required[param.default.is_none()] placeholder=[&param.default]; }
                    @else { select data-param=(name) { @for value in &param.one_of { option selected[param.default.as_ref() == Some(value)] { (value) } } } }
                }
            }
            details {
                summary { "More options" }
                .options {
                    label { "Description" input name="description"; }
                    label { "Priority" select name="priority" { option { "medium" } option { "high" } option { "low" } } }
                    label { "Locale" input name="locale" placeholder="en-US"; }
                    label { "Input locale" input name="input_locale" placeholder="de-DE"; }
                    label { "Encoding" input name="encoding" placeholder="utf-8"; }
                    label { "Sheet" input name="sheet"; }
                    @if settings.mail.is_some() { label { "Mail the results to" input name="email" type="email" multiple; } }
                    @if !settings.ftp.is_empty() {
                        label { "Upload the results to" select name="ftp" { option {} @for name in settings.ftp.keys() { option { (name) } } } }
                    }
                }
            }
            p.notice.bad #refusal role="alert" hidden {}
            progress #sent max="1" value="0" aria-label="Upload" hidden {}
            button.primary { "Start" }
        }
        script type="module" src=(assets::path("start.js")) {}
    }
}
