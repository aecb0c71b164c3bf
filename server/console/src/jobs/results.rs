//! What a job has made: the first rows of each output, and how well its lenses have read.

use arrow::array::{Array, RecordBatch};
use lenswork_engine::{Readings, StepState};
use lenswork_jobs::{Action, Error, Job, Output, Priority};
use lenswork_tables::{ipc, text::columns_as_text, types::type_name, write::Format};
use maud::{Markup, html};

use crate::{
    Answer, Visit,
    parts::{card, empty, encode, number, rows, shortened, with_query},
};

const ROWS_SHOWN: usize = 10;
const COLUMNS_SHOWN: usize = 50;
const OUTPUTS_SHOWN: usize = 20;
const WORDS_SHOWN: usize = 20;

/// Looking at these rows retrieves nothing.
pub async fn all(visit: &Visit, job: &Job) -> Answer {
    for output in ready(job).take(OUTPUTS_SHOWN) {
        visit.jobs.audit(&visit.caller, Action::Read, Some(job.id), &job.steps[output].name);
    }
    let (jobs, job) = (visit.jobs.clone(), job.clone());
    let render = move || {
        Ok(html! {
            @for (at, output) in ready(&job).enumerate() {
                @let preview = (at < OUTPUTS_SHOWN).then(|| jobs.stored_output(&job, output, 0).and_then(preview));
                @let preview = preview.transpose().unwrap_or_else(|error| Some(empty("Its rows cannot be read", &error.message)));
                div id={"output-" (output)} { (card(&job.steps[output].name, downloads(&job, output), preview.unwrap_or_default())) }
            }
        })
    };
    Ok(visit.jobs.offload(Priority::High, render).await?)
}

/// For the top of the page, from which the rows themselves are far down.
pub fn summary(job: &Job) -> Markup {
    let items = html! {
        ul.items { @for output in ready(job) {
            li { a href={"#output-" (output)} { (job.steps[output].name) } " " span.muted { (rows(job.steps[output].rows[1])) } }
        } }
    };
    html! { @if ready(job).next().is_some() { (card("Results", html! {}, items)) } }
}

fn ready(job: &Job) -> impl Iterator<Item = usize> {
    job.outputs().filter(|output| job.steps[*output].state == StepState::Completed)
}

fn downloads(job: &Job, output: usize) -> Markup {
    let step = &job.steps[output];
    html! {
        span.muted.grow { (rows(step.rows[1])) @if job.retrieved.contains_key(&output) { ", retrieved" } }
        span.downloads title="A download counts as retrieval" {
            span.muted { "Download" }
            @for format in Format::ALL.map(Format::name) {
                a.button.small download href={"/v1/jobs/" (job.id) "/results/" (encode(&step.name)) "." (format) "?again=true"}
                    aria-label={"Download " (step.name) " as " (format)} { (format) }
            }
        }
    }
}

fn preview(output: Output) -> Result<Markup, Error> {
    let (mut batches, mut taken) = (Vec::<RecordBatch>::new(), 0);
    for frame in output.frames {
        let batch = ipc::decode(frame?.body).map_err(Error::damaged_output)?;
        taken += batches.push_mut(batch.slice(0, batch.num_rows().min(ROWS_SHOWN - taken))).num_rows();
        if taken == ROWS_SHOWN {
            break;
        }
    }
    let Some(first) = batches.first().filter(|_| taken > 0) else {
        return Ok(empty("No rows", "No row has reached this output."));
    };
    let fields = &first.schema_ref().fields()[..first.num_columns().min(COLUMNS_SHOWN)];
    Ok(html! {
        .scroll tabindex="0" {
            table.data {
                thead { tr { @for field in fields {
                    th.number[field.data_type().is_numeric()] scope="col" title=(type_name(field.data_type())) { (field.name()) }
                } } }
                tbody { @for batch in &batches {
                    @let columns = columns_as_text(&batch.columns()[..fields.len()])?;
                    @for row in 0..batch.num_rows() { tr { @for (column, field) in columns.iter().zip(fields) {
                        @if column.is_null(row) { td.null { "NULL" } }
                        @else { td.number[field.data_type().is_numeric()] { (shortened(column.value(row), 200)) } }
                    } } }
                } }
            }
        }
    })
}

pub fn readings(job: &Job) -> Markup {
    html! {
        @for (step, readings) in job.steps.iter().filter_map(|step| Some((step, step.readings.as_ref()?))) {
            .columns.even {
                (card(&format!("Quality in {}", step.name), html! {}, histogram(readings)))
                (card("Most frequent unparsed words", html! {}, words(readings)))
            }
        }
    }
}

fn histogram(Readings { qualities, .. }: &Readings) -> Markup {
    const TALLEST: u64 = 110;
    let most = qualities.iter().copied().max().unwrap_or(0).max(1);
    html! {
        svg.histogram viewBox="0 0 500 156" role="list" aria-label="Rows by quality" {
            @for (tenth, count) in (0_u64..).zip(qualities) {
                @let (x, height, label) = (tenth * 50, (count * TALLEST).div_ceil(most), format!("{}–{}", tenth * 10, tenth * 10 + 9 + tenth / 9));
                g.good[tenth >= 8].attention[(5..8).contains(&tenth)].bad[tenth < 5] role="listitem" {
                    title { "Quality " (label) ": " (rows(*count)) }
                    rect x=(x + 5) y=(132 - height) width="40" height=(height + 1) rx="2" {}
                    @if *count > 0 { text.count x=(x + 25) y=(126 - height) { (number(*count)) } }
                    text x=(x + 25) y="150" { (label) }
                }
            }
        }
    }
}

fn words(Readings { words, .. }: &Readings) -> Markup {
    html! {
        @if words.is_empty() { (empty("Every word was understood", "There is nothing to add to the lens.")) }
        @else {
            ul.words.padded { @for (word, count) in words.iter().take(WORDS_SHOWN) {
                li { a href=(with_query("/lenses", &[("text", word)])) { (word) } " " span.muted { (number(*count)) } }
            } }
        }
    }
}
