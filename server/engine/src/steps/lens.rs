//! `lens`: reads product text, and sets `description`, `category`, `quality`, `attributes` and `unparsed`.

use std::sync::Arc;

use arrow::{
    array::{
        Array, ArrayBuilder, ArrayRef, Float64Builder, Int64Builder, ListBuilder, MapBuilder, StringBuilder,
        StringViewBuilder, new_null_array,
    },
    datatypes::SchemaRef,
};
use lenswork_lens::{FieldKind, Lens, Reader, Reading, Unit};
use lenswork_tables::{names, text::as_text};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Bind, Builder, Built, Cached, Fields, Operator};
use crate::{
    dsa::Names,
    problem::Mistakes,
    rows::{Assignment, Outcome, Rows},
    run::{BatchReadings, Result, StepContext},
};

const ROWS_AT_A_STRETCH: usize = 256;
const FIELDS: [&str; 5] = ["description", "category", "quality", "attributes", "unparsed"];

/// The `lens` step.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "LensStep")]
pub struct LensConfig {
    /// The lens: its path under `lenses/` without `.yaml`, or a built-in one. Of several, the best reading wins.
    #[serde(rename = "use")]
    names: Names,
    /// The field that holds the text.
    text: String,
    /// A field that holds the category, where it is known already.
    category: Option<String>,
    /// The attributes that also become fields. A quantity is a number in its `unit`.
    #[serde(default)]
    attributes: Vec<String>,
}

pub fn build(config: &LensConfig, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    let wanted = config.names.as_slice();
    if wanted.is_empty() {
        mistakes.add(&["use"], "name at least one lens");
    }
    let mut lenses = Vec::new();
    for name in wanted {
        match mistakes.check(&["use"], builder.lenses.find(name)).map(|name| builder.lenses.compile(&name)) {
            Some(Ok(compiled)) => {
                builder.used_lenses.extend(compiled.sources.clone());
                lenses.push(compiled.lens.clone());
            }
            Some(Err(problems)) if !builder.other_problems.contains(&problems[0]) => {
                builder.other_problems.extend(problems)
            }
            _ => {}
        }
    }
    let known = || lenses.iter().flat_map(|lens| lens.attributes());
    let mut typed = Vec::new();
    for (place, name) in config.attributes.iter().enumerate() {
        let found = known()
            .find(|(known, _)| known == name)
            .or_else(|| known().find(|(known, _)| names::fold(known) == names::fold(name)));
        let path = ["attributes", &place.to_string()];
        if names::position(FIELDS.into_iter().chain(config.attributes[..place].iter().map(String::as_str)), name)
            .is_some()
        {
            mistakes.add(&path, format!("the step sets a field `{name}` already"));
        } else if found.is_none() && lenses.len() == wanted.len() {
            let names: indexmap::IndexSet<&str> = known().map(|(name, _)| name).collect();
            mistakes.add(&path, format!("the lens has no attribute `{name}`; {}", names::hint(name, names)));
        }
        typed.push(found.map_or((name.clone(), FieldKind::Text), |(name, kind)| (name.to_owned(), kind)));
    }
    let (text, category) = (config.text.clone(), config.category.clone());
    builder.needs.lens_text = Some(text.clone());
    let reads = Fields::named(category.iter().chain([&text]));
    let sets = Fields::named(typed.iter().map(|(name, _)| name.as_str()).chain(FIELDS));
    Some(Built { sets, ..Built::of_rows(Cached::new(LensStep { lenses, text, category, typed }), reads) })
}

#[derive(Clone)]
struct LensStep {
    lenses: Vec<Arc<Lens>>,
    text: String,
    category: Option<String>,
    typed: Vec<(String, FieldKind)>,
}

struct LensOperator {
    step: LensStep,
    text: usize,
    category: Option<usize>,
    /// For each of [`FIELDS`], whether a later step reads it. If none does, it is left NULL.
    is_wanted: [bool; 5],
    assignment: Assignment,
}

impl Bind for LensStep {
    fn bind(&self, input: &SchemaRef, wanted: &Fields, mistakes: &mut Mistakes) -> Arc<dyn Operator> {
        let text = mistakes.field(&["text"], &self.text, input).unwrap_or(0);
        let category = self.category.as_ref().and_then(|name| mistakes.field(&["category"], name, input));
        let types = Columns::new(&self.typed, 0).finish().into_iter().map(|column| column.data_type().clone());
        let names = FIELDS.into_iter().chain(self.typed.iter().map(|(name, _)| name.as_str()));
        let assignment = Assignment::new(input, names.zip(types));
        Arc::new(LensOperator {
            step: self.clone(),
            text,
            category,
            is_wanted: FIELDS.map(|name| wanted.contains(name)),
            assignment,
        })
    }
}

impl Operator for LensOperator {
    fn schema(&self) -> &SchemaRef {
        &self.assignment.schema
    }

    fn apply(&self, rows: &Rows, context: &StepContext<'_>) -> Result<Outcome> {
        let texts = as_text(rows.batch.column(self.text))?;
        let categories = self.category.map(|column| as_text(rows.batch.column(column))).transpose()?;
        let mut reader = Reader::new(&self.step.lenses, &context.arguments().locales);
        let mut columns = Columns::new(&self.step.typed, texts.len());
        let needs_reading = self.is_wanted[1..].contains(&true) || !self.step.typed.is_empty();
        let mut readings = (needs_reading && context.shows_readings()).then(BatchReadings::default);
        for (row, text) in texts.iter().enumerate() {
            if row % ROWS_AT_A_STRETCH == 0 {
                context.give_way();
            }
            let known = categories.as_ref().filter(|known| known.is_valid(row)).map_or("", |known| known.value(row));
            if needs_reading {
                let reading = reader.read(text.unwrap_or_default(), known);
                readings.iter_mut().filter(|_| text.is_some()).for_each(|readings| readings.count(reading));
                columns.push(reading, text.is_some(), self.is_wanted[3])?;
            } else {
                columns.descriptions.append_option(text.map(|text| reader.describe(text, known)));
            }
        }
        readings.into_iter().for_each(|readings| context.count_readings(readings));
        let fill =
            |column: ArrayRef| if column.is_empty() { new_null_array(column.data_type(), rows.len()) } else { column };
        Ok(Outcome::of(self.assignment.apply(rows, columns.finish().into_iter().map(fill))?))
    }
}

struct Columns<'a> {
    descriptions: StringViewBuilder,
    categories: StringViewBuilder,
    qualities: Int64Builder,
    attributes: MapBuilder<StringBuilder, ListBuilder<StringBuilder>>,
    unparsed: StringViewBuilder,
    typed: Vec<(&'a str, Typed)>,
}

enum Typed {
    Number(&'static Unit, Float64Builder),
    Text(Box<StringViewBuilder>),
}

impl<'a> Columns<'a> {
    fn new(typed: &'a [(String, FieldKind)], rows: usize) -> Self {
        let (views, texts) = (|| StringViewBuilder::with_capacity(0), || StringBuilder::with_capacity(0, 0));
        let builder = |kind: &FieldKind| match kind {
            FieldKind::Number(unit) => Typed::Number(unit, Float64Builder::with_capacity(rows)),
            FieldKind::Text => Typed::Text(views().into()),
        };
        Self {
            descriptions: StringViewBuilder::with_capacity(rows),
            categories: views(),
            qualities: Int64Builder::with_capacity(0),
            attributes: MapBuilder::with_capacity(None, texts(), ListBuilder::with_capacity(texts(), 0), 0),
            unparsed: views(),
            typed: typed.iter().map(|(name, kind)| (name.as_str(), builder(kind))).collect(),
        }
    }

    fn push(&mut self, reading: &Reading<'_>, has_text: bool, with_attributes: bool) -> Result<()> {
        self.descriptions.append_option(has_text.then_some(&reading.description));
        self.unparsed.append_option(has_text.then_some(&reading.unparsed));
        self.categories.append_option(reading.category().filter(|_| has_text));
        self.qualities.append_value(if has_text { reading.quality.into() } else { 0 });
        if with_attributes {
            for (name, values) in reading.attributes() {
                self.attributes.keys().append_value(name);
                self.attributes.values().append_value(values.map(Some));
            }
            self.attributes.append(true)?;
        }
        for (name, column) in &mut self.typed {
            match column {
                Typed::Number(unit, numbers) => numbers.append_option(reading.number(name, unit)),
                Typed::Text(texts) => texts.append_option(reading.text(name)),
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Vec<ArrayRef> {
        let fixed: [&mut dyn ArrayBuilder; 5] = [
            &mut self.descriptions,
            &mut self.categories,
            &mut self.qualities,
            &mut self.attributes,
            &mut self.unparsed,
        ];
        let typed = self.typed.iter_mut().map(|(_, column)| match column {
            Typed::Number(_, numbers) => numbers as &mut dyn ArrayBuilder,
            Typed::Text(texts) => &mut **texts,
        });
        fixed.into_iter().chain(typed).map(ArrayBuilder::finish).collect()
    }
}
