//! What is around every page.

use lenswork_engine::project::Role;
use lenswork_jobs::Caller;
use maud::{DOCTYPE, Markup, html};

use crate::{Visit, assets};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Jobs,
    Dsas,
    Reviews,
    Lenses,
    Schedules,
    Variables,
    Server,
}

/// Each with its name, its path, and the strokes of its icon.
const SECTIONS: [(Section, &str, &str, &str); 7] = [
    (Section::Jobs, "Jobs", "/jobs", "M3 5h14M3 10h14M3 15h9"),
    (Section::Dsas, "DSAs", "/dsas", "M7 2.5h6v5H7zM2.5 12.5h5v5h-5zM12.5 12.5h5v5h-5zM10 7.5V10M5 12.5V10h10v2.5"),
    (Section::Reviews, "Reviews", "/reviews", "M3.5 3.5h13v13h-13zM6.5 10l2.5 2.5 4.5-5"),
    (Section::Lenses, "Lenses", "/lenses", "M9 3a6 6 0 1 0 0 12A6 6 0 0 0 9 3zM13.5 13.5l4 4"),
    (Section::Schedules, "Schedules", "/schedules", "M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15zM10 6v4l3 2"),
    (Section::Variables, "Variables", "/variables", "M6 3c-3 4-3 10 0 14M14 3c3 4 3 10 0 14M7.5 7.5l5 5M12.5 7.5l-5 5"),
    (Section::Server, "Server", "/server", "M3 3.5h14v5H3zM3 11.5h14v5H3zM6 6h.5M6 14h.5"),
];

impl Section {
    /// Only for the menu: the service and the jobs decide who gets a page.
    fn is_for(self, caller: &Caller) -> bool {
        match self {
            Self::Dsas | Self::Lenses => true,
            Self::Jobs => caller.role != Role::Reviewer,
            Self::Reviews => caller.role != Role::Caller,
            Self::Schedules => caller.role == Role::Admin,
            Self::Variables | Self::Server => caller.may_see_everything(),
        }
    }
}

fn document(title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Lenswork" }
                link rel="icon" href=(assets::path("icon.svg"));
                link rel="stylesheet" href=(assets::path("console.css"));
                script src=(assets::path("theme.js")) {}
                script type="module" src=(assets::path("console.js")) {}
            }
            body { (body) }
        }
    }
}

fn brand() -> Markup {
    html! { a.brand href="/" { img src=(assets::path("icon.svg")) alt="" width="24" height="24"; "Lenswork" } }
}

/// Without the menu, for someone who may not be known.
pub fn bare_page(title: &str, body: Markup) -> Markup {
    document(title, html! { main.bare { (brand()) section.card.padded { h1 { (title) } (body) } } })
}

impl Visit {
    pub fn page(&self, current: Section, title: &str, content: Markup) -> Markup {
        let body = html! {
            a.skip href="#main" { "Skip to the content" }
            aside.side {
                (brand())
                nav aria-label="Sections" {
                    @for (section, name, path, icon) in SECTIONS.iter().filter(|it| it.0.is_for(&self.caller)) {
                        a href=(path) aria-current=[(*section == current).then_some("page")] {
                            svg viewBox="0 0 20 20" aria-hidden="true" { path d=(icon) {} }
                            (name)
                        }
                    }
                }
                footer {
                    @if !self.caller.name.is_empty() {
                        p { strong { (self.caller.name) } " " span.muted { (self.caller.role.name()) } }
                        form method="post" action="/sign-out" { button.quiet { "Sign out" } }
                    }
                    button.quiet #theme type="button" { "Light or dark" }
                }
            }
            main #main {
                p.notice.bad #offline role="alert" hidden { "The server does not answer. This page shows what it last said." }
                (content)
            }
        };
        document(title, body)
    }
}
