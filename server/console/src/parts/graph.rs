//! A DSA's steps, drawn from the top down.
//!
//! Each step lies a level below the lowest that it follows. An edge that passes a level gets a narrow place of its own
//! there, so that none runs behind a step. Within a level, each place is as near as it can be to those above it.

use std::fmt::Write;

use lenswork_engine::{Edge, StepReport, StepState};
use maud::{Markup, html};

use super::{Tone, number, rows, shortened, span};

const WIDTH: i32 = 196;
const HEIGHT: i32 = 54;
const GAP: i32 = 14;
const LEVEL: i32 = HEIGHT + 42;
const MARGIN: i32 = 16;

struct Place {
    level: i32,
    width: i32,
    above: Vec<usize>,
    /// Of its middle.
    x: i32,
}

/// The steps come first among the places. Each edge's route is the places that it goes through.
fn lay_out(steps: usize, edges: &[Edge], is_shown: impl Fn(usize) -> bool) -> (Vec<Place>, Vec<Vec<usize>>) {
    let mut places: Vec<Place> =
        (0..steps).map(|_| Place { level: 0, width: WIDTH, above: Vec::new(), x: 0 }).collect();
    while let Some(edge) = edges.iter().find(|edge| places[edge.to].level <= places[edge.from].level) {
        places[edge.to].level = places[edge.from].level + 1;
    }
    let mut routes = Vec::new();
    for edge in edges {
        let mut route = vec![edge.from];
        for level in places[edge.from].level + 1..places[edge.to].level {
            places.push(Place { level, width: GAP, above: Vec::from_iter(route.last().copied()), x: 0 });
            route.push(places.len() - 1);
        }
        places[edge.to].above.extend(route.last());
        route.push(edge.to);
        routes.push(route);
    }
    let mut order: Vec<usize> = (0..places.len()).filter(|at| *at >= steps || is_shown(*at)).collect();
    order.sort_by_key(|at| places[*at].level);
    let levels: Vec<Vec<usize>> = order.chunk_by(|a, b| places[*a].level == places[*b].level).map(Vec::from).collect();
    for level in levels {
        let wish = |at: usize| {
            let above = &places[at].above;
            above.iter().map(|it| places[*it].x).sum::<i32>() / above.len().max(1) as i32
        };
        let mut wishes: Vec<(i32, usize)> = level.into_iter().map(|at| (wish(at), at)).collect();
        wishes.sort();
        // Each run of places that push each other is centred on their wishes.
        let mut runs: Vec<(i32, i32, Vec<usize>)> = Vec::new();
        for (wish, at) in wishes {
            let mut run = (wish, places[at].width + GAP, vec![at]);
            while let Some(left) = runs.pop_if(|left| left.0 + left.1 / 2 > run.0 - run.1 / 2) {
                run = ((left.0 * left.1 + run.0 * run.1) / (left.1 + run.1), left.1 + run.1, [left.2, run.2].concat());
            }
            runs.push(run);
        }
        for (middle, width, members) in runs {
            members.into_iter().fold(middle - width / 2, |left, at| {
                places[at].x = left + (places[at].width + GAP) / 2;
                left + places[at].width + GAP
            });
        }
    }
    (places, routes)
}

/// With `has_run`, each step shows its state, its rows and its time.
pub fn draw(steps: &[StepReport], edges: &[Edge], has_run: bool) -> Markup {
    let is_shown = |at: usize| steps.get(at).is_none_or(|step| !step.kind.is_empty());
    let (places, routes) = lay_out(steps.len(), edges, is_shown);
    let shown = || places.iter().enumerate().filter(|(at, _)| is_shown(*at)).map(|(_, place)| place);
    let left = shown().map(|place| place.x - place.width / 2).min().unwrap_or(0) - MARGIN;
    let width = shown().map(|place| place.x + place.width / 2).max().unwrap_or(0) + MARGIN - left;
    let height = shown().map(|place| place.level).max().unwrap_or(0) * LEVEL + HEIGHT + 2 * MARGIN;
    html! {
        .graph.scroll tabindex="0" {
            svg viewBox={(left) " " (-MARGIN) " " (width) " " (height)} width=(width) height=(height) role="list" aria-label="Steps" {
                @for (edge, route) in edges.iter().zip(&routes) { (line(edge, route, &places)) }
                @for (at, step) in steps.iter().enumerate().filter(|(at, _)| is_shown(*at)) {
                    @let sources = edges.iter().filter(|edge| edge.to == at).map(|edge| steps[edge.from].name.as_str());
                    (node(step, &places[at], sources.collect(), has_run))
                }
            }
        }
    }
}

fn line(edge: &Edge, route: &[usize], places: &[Place]) -> Markup {
    let (mut path, mut label) = (String::new(), None);
    for pair in route.windows(2) {
        let (from, to) = (&places[pair[0]], &places[pair[1]]);
        let (top, bottom) = (from.level * LEVEL + HEIGHT, to.level * LEVEL);
        let (verb, middle) = (if path.is_empty() { 'M' } else { 'L' }, (top + bottom) / 2);
        let _ = write!(path, "{verb}{} {top}C{0} {middle} {1} {middle} {1} {bottom}", from.x, to.x);
        label.get_or_insert(((from.x + 3 * to.x) / 4, middle + 6));
    }
    let (x, y) = label.unwrap_or_default();
    html! {
        g.edge.order[edge.port.is_none()] aria-hidden="true" {
            path d={(path) "m-4 -6l4 6l4 -6"} {}
            @if let Some(port) = edge.port.as_ref().filter(|port| !port.is_empty()) { text x=(x) y=(y) { (shortened(port, 18)) } }
        }
    }
}

/// Long names often differ only at their ends.
fn by_both_ends(name: &str, most_chars: usize) -> String {
    let end = name.char_indices().nth_back(most_chars / 2 - 1).filter(|_| name.chars().count() > most_chars);
    end.map_or_else(|| name.to_owned(), |(end, _)| shortened(name, most_chars / 2) + &name[end..])
}

fn node(step: &StepReport, place: &Place, sources: Vec<&str>, has_run: bool) -> Markup {
    let ((tone, state), [rows_in, rows_out, rejected]) = (Tone::of_step(step.state), step.rows);
    let counts = match step.state {
        StepState::Pending | StepState::Skipped => String::new(),
        StepState::Waiting => rows(rows_in),
        _ if rows_in == rows_out => rows(rows_out),
        _ => format!("{} → {}", number(rows_in), rows(rows_out)),
    };
    let time = span(step.start, step.end).filter(|_| step.state != StepState::Waiting).unwrap_or_default();
    let mut said = format!("{}, a {} step", step.name, step.kind);
    if !sources.is_empty() {
        let _ = write!(said, " after {}", sources.join(", "));
    }
    if has_run {
        let _ = write!(said, ": {state}; {rows_in} in, {rows_out} out, {rejected} rejected; {time}");
    }
    if let Some([inserted, updated, deleted]) = step.changes {
        let _ = write!(said, "; {inserted} inserted, {updated} updated, {deleted} deleted");
    }
    html! {
        g.node.(tone.class()) transform={"translate(" (place.x - WIDTH / 2) " " (place.level * LEVEL) ")"} role="listitem" {
            title { (said) }
            rect width=(WIDTH) height=(HEIGHT) rx="8" {}
            text.name x="12" y="22" { (by_both_ends(&step.name, if has_run { 15 } else { 22 })) }
            @if has_run {
                text.state x=(WIDTH - 12) y="22" { (state) }
                text.detail x="12" y="41" { @if counts.is_empty() { (step.kind) } @else { (counts) } }
                @if counts.len() + time.len() < 31 { text.detail.end x=(WIDTH - 12) y="41" { (time) } }
            } @else {
                text.detail x="12" y="41" { (step.kind) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_places_of_a_level_overlap() {
        let mut seed = 7_usize;
        let mut random = |below: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) % below
        };
        for steps in (2..40).cycle().take(200) {
            let ends = (1..steps).chain(1..steps / 2);
            let edges: Vec<Edge> = ends.map(|to| Edge { from: random(to), to, port: None }).collect();
            let (places, _) = lay_out(steps, &edges, |_| true);
            assert!(edges.iter().all(|edge| places[edge.from].level < places[edge.to].level));
            for (at, one) in places.iter().enumerate() {
                let mut beside = places[..at].iter().filter(|other| other.level == one.level);
                assert!(beside.all(|other| (other.x - one.x).abs() >= (other.width + one.width) / 2));
            }
        }
    }
}
