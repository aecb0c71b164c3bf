//! The playground: a text, with each span coloured by what a lens took it for.

use std::sync::{Arc, Weak};

use lenswork_engine::{Options, Project, project::Lenses};
use lenswork_jobs::{Caller, Error, Priority};
use lenswork_lens::{Lens, Reader};
use maud::{Markup, html};
use parking_lot::Mutex;
use serde::Deserialize;

use crate::{
    Answer, Visit,
    parts::{Section, Tone, badge, card, empty, facts, prose, table, with_query},
};

const COLOURS: usize = 6;
const SAMPLES: [(&str, &str); 2] =
    [("electronics", "RES SMD 4K7 OHM 1% 1/10W 0603 reel"), ("fasteners", "HEX BOLT M8x1.25x40 SS A2")];

/// The project's lenses, each compiled when it is first tried.
#[derive(Default)]
pub struct Shelf(Mutex<Option<(Weak<Project>, Lenses)>>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Trial {
    lens: String,
    text: String,
    locale: String,
}

/// A lens's name, and the lens or its first mistake.
type Chosen = (String, Result<Arc<Lens>, String>);

impl Shelf {
    /// The names that `caller` may try, and the lens `wanted` or else the first. This may block.
    fn take(&self, project: &Arc<Project>, caller: &Caller, wanted: &str) -> (Vec<String>, Option<Chosen>) {
        let mut shelf = self.0.lock();
        shelf.take_if(|(known, _)| known.as_ptr() != Arc::as_ptr(project));
        let (_, lenses) =
            shelf.get_or_insert_with(|| (Arc::downgrade(project), Lenses::of_project(&project.environment.root)));
        let plans = || project.dsas.values().flatten().filter(|plan| caller.may_use(plan.name()));
        let is_used = |name: &str| {
            plans().flat_map(|plan| plan.sources.lenses.keys()).any(|it| it.trim_start_matches("built-in/") == name)
        };
        let names: Vec<String> =
            lenses.names().into_iter().filter(|name| caller.may_use_all() || is_used(name)).collect();
        let chosen =
            names.iter().find(|name| *name == wanted).or(names.first()).map(|name| (name.clone(), lenses.get(name)));
        (names, chosen)
    }
}

pub async fn playground(visit: Visit) -> Answer {
    let (trial, jobs) = (visit.query::<Trial>()?, visit.jobs.clone());
    let render = move || {
        let (names, chosen) = visit.console.lenses.take(&visit.jobs.catalog.project(), &visit.caller, &trial.lens);
        let shown = match &chosen {
            None => Err("None of your DSAs uses a lens.".to_owned()),
            Some((_, Ok(_))) if trial.text.trim().is_empty() => Ok(invitation(&names)),
            Some((_, lens)) => lens.clone().and_then(|lens| reading(lens, &trial)),
        };
        let content = html! {
            header.head { h1 { "Lens playground" } }
            form.filters action="/lenses" data-instant {
                select name="lens" aria-label="Lens" {
                    @for name in &names { option selected[chosen.as_ref().is_some_and(|it| it.0 == *name)] { (name) } }
                }
                input.grow.large name="text" value=(trial.text) autofocus autocomplete="off" spellcheck="false" maxlength="2000"
                    placeholder="Type a description" aria-label="Description";
                input.short name="locale" value=(trial.locale) placeholder="Locale" aria-label="Locale";
            }
            div #reading data-swap aria-live="polite" { (shown.unwrap_or_else(|cause| html! { p.notice.bad { (prose(&cause)) } })) }
        };
        Ok::<_, Error>(visit.page(Section::Lenses, "Lens playground", content))
    };
    Ok(jobs.offload(Priority::High, render).await?)
}

fn invitation(names: &[String]) -> Markup {
    html! {
        section.card {
            (empty("See what a lens makes of a text", "Each word is coloured by what it meant, as you type."))
            p.samples { @for (lens, text) in SAMPLES.iter().filter(|(lens, _)| names.iter().any(|name| name == lens)) {
                a.button href=(with_query("/lenses", &[("lens", lens), ("text", text)])) { (text) }
            } }
        }
    }
}

fn reading(lens: Arc<Lens>, Trial { text, locale, .. }: &Trial) -> Result<Markup, String> {
    let (lenses, locales) = ([lens], Options { locale: locale.trim().to_owned(), ..Options::default() }.locales()?);
    let mut reader = Reader::new(&lenses, &locales);
    let reading = reader.read(text, "");
    let explanation = reading.explain(text);
    let (mut meanings, mut end) = (Vec::new(), 0);
    let mut spans = Vec::new();
    for span in &explanation.spans {
        let meaning = match span.rule.split(" (").next().unwrap_or_default() {
            "when" => "item",
            "" => "unparsed",
            rule => rule,
        };
        let subject = meaning.rsplit(" of ").next();
        meanings.extend((!meanings.contains(&subject)).then_some(subject));
        let colour = meanings.iter().position(|it| *it == subject).unwrap_or(0) % COLOURS;
        let class = if span.rule.is_empty() { "unparsed".to_owned() } else { format!("c{colour}") };
        let range = span.range.start.max(end)..span.range.end.max(end);
        spans.push((
            &text[std::mem::replace(&mut end, range.end)..range.start],
            &text[range],
            meaning,
            class,
            &span.value,
        ));
    }
    let tone = [Tone::Bad, Tone::Attention, Tone::Good]
        [usize::from(reading.quality >= 50) + usize::from(reading.quality >= 80)];
    let doubts = html! { @for doubt in &explanation.doubts { div { (prose(doubt)) } } };
    let result = facts([
        ("Description", Some(html! { strong { (reading.description) } })),
        ("Category", reading.category().map(|category| html! { (category) })),
        ("Quality", Some(badge(tone, &reading.quality.to_string()))),
        ("Doubts", (!explanation.doubts.is_empty()).then_some(doubts)),
    ]);
    let rows = html! { @for (_, part, meaning, class, value) in &spans { tr { td { mark.(class) { (part) } } td { (meaning) } td.wide { (value) } } } };
    Ok(html! {
        p.card.spans {
            @for (between, part, meaning, class, _) in &spans { span { (between) } span.span { mark.(class) { (part) } small { (meaning) } } }
            span { (text[end..]) }
        }
        .columns.even { (card("Result", html! {}, result)) section.card { (table(&["Text", "Meaning", "Value"], rows)) } }
    })
}
