//! `review`: holds rows until people have decided on each.
//!
//! The step runs twice. First it hands its rows to the host and parks its stage, so that the job can let go of its
//! threads. When the job resumes, it sorts the same rows by the rulings.

mod rulings;

use std::time::Duration;

use arrow::{buffer::BooleanBuffer, datatypes::SchemaRef};
use indexmap::IndexMap;
use lenswork_connect::delivery::Letter;
use lenswork_script::Tags;
use lenswork_tables::{FieldType, names, types::type_name};
pub use rulings::{Edits, Ruling, Rulings, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Body, Builder, Built, Feed, Task, matching::MATCH_ID, send::Recipients};
use crate::{
    dsa::{Names, Span},
    plan::TextId,
    problem::Mistakes,
    rows::{Outcome, Rows, field_position},
    run::{Concatenation, Error, Result, Standing, StepContext},
};

const PAIR_COLUMNS: [&str; 2] = ["a_id", "b_id"];

/// The `review` step.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Review")]
pub struct ReviewConfig {
    /// The names of the tokens that may decide, beside admins. By default, every reviewer who may use the DSA.
    #[serde(default)]
    reviewers: Names,
    /// What the reviewers are to look for, with substitutions.
    #[serde(default)]
    instructions: String,
    /// The fields that they may change. By default, all of a plain type.
    edit: Option<Names>,
    /// Addresses that get a mail when it opens, with substitutions.
    notify: Option<Names>,
    /// How long it stays open, such as `2d`. By default, without end.
    deadline: Option<Span>,
    /// What the deadline does: `fail` the job (the default), or `approve` or `reject` the undecided rows.
    on_deadline: Option<OnDeadline>,
    /// Each column of the exported examples, with its field. By default `id`, `text`, `category` and `normalized`.
    #[serde(default)]
    examples: IndexMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnDeadline {
    #[default]
    Fail,
    Approve,
    Reject,
}

/// What a review asks of whom. This is stored with its job, so a field may be added only with a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    pub reviewers: Vec<String>,
    pub instructions: String,
    pub rows: u64,
    pub editable: Vec<String>,
    pub deadline: Option<Duration>,
    pub on_deadline: OnDeadline,
    /// Each column's name, and the position of its field.
    pub examples: Vec<(String, usize)>,
    /// Below a `match`, the positions of the fields that are to be compared with `match_text`.
    #[serde(default)]
    pub compared: Vec<usize>,
}

impl Terms {
    /// Whether its examples are pairs that lack only a label. A verdict is then that label.
    pub fn judges_pairs(&self) -> bool {
        let has = |column: &str| self.examples.iter().any(|(name, _)| name == column);
        PAIR_COLUMNS.into_iter().all(has) && !has("label")
    }
}

pub struct Review {
    config: ReviewConfig,
    notify: Option<Recipients>,
    instructions: Option<TextId>,
}

pub fn build(config: &ReviewConfig, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Built {
    if config.on_deadline.is_some() && config.deadline.is_none() {
        mistakes.add(&["on_deadline"], "there is no `deadline`");
    }
    let notify =
        config.notify.as_ref().map(|written| Recipients::new(written, &["review", "notify"], builder, mistakes));
    let instructions = Some(&config.instructions).filter(|text| !text.is_empty());
    let instructions = instructions.map(|text| builder.text(text, Tags::All, &["review", "instructions"]).0);
    let review = Review { config: config.clone(), notify, instructions };
    Built { ports: vec!["approved".to_owned()], ..Built::slow(Body::Review(Box::new(review))) }
}

impl Review {
    /// The names of the fields that may be edited, and the examples' columns as far as they are written.
    pub fn fit(&self, schema: &SchemaRef, mistakes: &mut Mistakes) -> (Vec<String>, Vec<(String, usize)>) {
        let is_plain = |at: &usize| type_name(schema.field(*at).data_type()).parse::<FieldType>().is_ok();
        let mut editable: Vec<usize> = (0..schema.fields().len()).filter(is_plain).collect();
        if let Some(names) = &self.config.edit {
            editable = names.iter().filter_map(|name| mistakes.field(&["edit"], name, schema)).collect();
        }
        for field in editable.iter().filter(|at| !is_plain(at)).map(|at| schema.field(*at)) {
            let (name, kind) = (field.name(), type_name(field.data_type()));
            mistakes.add(&["edit"], format!("`{name}` is of the type {kind}, which cannot be edited"));
        }
        let examples = self.config.examples.iter();
        let examples = examples
            .filter_map(|(name, field)| Some((name.clone(), mistakes.field(&["examples", name], field, schema)?)));
        (editable.into_iter().map(|at| schema.field(at).name().clone()).collect(), examples.collect())
    }

    pub fn open(&self, input: Concatenation, context: &StepContext<'_>) -> Result<Feed> {
        let (rows, schema, keeps_rejected) = (input.len(), input.schema.clone(), context.keeps_rejected());
        let feed = |tasks| Ok(Feed { schema: schema.clone(), more_schemas: Vec::new(), rejected_schema: None, tasks });
        let rulings = match context.review_standing()? {
            Standing::Decided(rulings) if rulings.rows() == rows => rulings,
            Standing::Decided(_) => return Err("its rows are no longer those that were reviewed".into()),
            Standing::Unopened if rows > 0 => return self.ask(input, context).and(Err(Error::Waiting)),
            Standing::Open => {
                context.count_rows_in(rows);
                return Err(Error::Waiting);
            }
            Standing::Overdue(left) => {
                let left = names::count(left, "row");
                return Err(format!("its deadline has passed with {left} undecided; a retry opens it again").into());
            }
            Standing::Unopened | Standing::Unattended => return feed(Box::new(input.into_tasks())),
        };
        if !keeps_rejected {
            context.count([rulings.rejected, 0, rulings.rejected]);
        }
        let mut passed = 0;
        feed(Box::new(input.into_rows().map(move |rows| {
            let (rows, rulings, first) = (rows?, rulings.clone(), passed);
            passed += rows.len() as u64;
            Ok(Box::new(move || sort(rows, &rulings, first, keeps_rejected)) as Task)
        })))
    }

    fn ask(&self, input: Concatenation, context: &StepContext<'_>) -> Result<()> {
        let (config, mut mistakes) = (&self.config, Mistakes::default());
        let (editable, mut examples) = self.fit(&input.schema, &mut mistakes);
        mistakes.into_result()?;
        if examples.is_empty() {
            let pairs = context.match_above().and_then(|step| pair_examples(&input.schema, step.id()));
            examples = pairs.unwrap_or_else(|| usual_examples(&input.schema, context.text_of_lens_above()));
        }
        let instructions = self.instructions.map(|text| context.at_desk(|desk| desk.render(text))).transpose()?;
        let compared = context.match_above().map_or(&[][..], |step| step.fields());
        let terms = Terms {
            reviewers: config.reviewers.to_vec(),
            instructions: instructions.map(|text| text.as_str().to_owned()).unwrap_or_default(),
            rows: input.len(),
            deadline: config.deadline.map(|span| span.0),
            on_deadline: config.on_deadline.unwrap_or_default(),
            compared: compared.iter().filter_map(|name| field_position(&input.schema, name)).collect(),
            editable,
            examples,
        };
        let to = self.notify.map(|notify| context.at_desk(|desk| notify.make(desk))).transpose()?;
        context.count_rows_in(terms.rows);
        context.open_review(input, terms, to.filter(|to| !to.is_empty()).map(|to| Letter { to, ..Letter::default() }))
    }
}

/// What `lenswork match learn` reads, but for the label.
fn pair_examples(schema: &SchemaRef, id: &str) -> Option<Vec<(String, usize)>> {
    let columns = PAIR_COLUMNS.into_iter().zip([id, MATCH_ID]);
    columns.map(|(name, field)| Some((name.to_owned(), field_position(schema, field)?))).collect()
}

/// What a lens is scored on, if the rows have a text; otherwise all fields.
fn usual_examples(schema: &SchemaRef, lens_text: Option<&str>) -> Vec<(String, usize)> {
    let find = |name: &str| field_position(schema, name);
    let kept = lens_text.filter(|name| names::fold(name) != "description");
    let Some(text) = kept.into_iter().chain(["text", "original", "description"]).find_map(find) else {
        return schema.fields().iter().map(|field| field.name().clone()).zip(0..).collect();
    };
    let columns = [
        ("id", find("id").or(Some(0))),
        ("text", Some(text)),
        ("category", find("category")),
        ("normalized", find("description")),
    ];
    columns.into_iter().filter_map(|(name, at)| Some((name.to_owned(), at?))).collect()
}

/// `first` rows of the review come before these.
fn sort(rows: Rows, rulings: &Rulings, first: u64, keeps_rejected: bool) -> Result<Outcome> {
    let rows = Rows { batch: rulings.edited(&rows.batch, first)?, ..rows };
    let rejection = |row: usize| rulings.of(first + row as u64).filter(|it| it.verdict == Verdict::Rejected);
    if !keeps_rejected {
        return Ok(Outcome::of(rows.filter(BooleanBuffer::collect_bool(rows.len(), |row| rejection(row).is_none()))?));
    }
    let bad = (0..rows.len()).filter_map(|row| Some((row, rejection(row)?.to_string()))).collect();
    Ok(Outcome::without(bad, &rows, rows.clone())?)
}
