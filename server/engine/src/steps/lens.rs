//! `lens`: reads product text, and sets `description`, `category`, `quality`, `attributes` and `unparsed`.

use std::sync::Arc;

use arrow::{
    array::{
        Array, ArrayRef, Int64Builder, ListBuilder, MapBuilder, StringBuilder, StringViewArray, StringViewBuilder,
        new_null_array,
    },
    datatypes::{DataType, SchemaRef},
};
use lenswork_lens::{Language, Lens, Reading};
use lenswork_tables::text::as_text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Bind, Builder, Built, Cached, Fields, Operator};
use crate::{
    problem::Mistakes,
    rows::{Assignment, Outcome, Rows},
    run::{Result, StepContext},
};

/// The `lens` step.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "LensStep")]
pub struct LensConfig {
    /// The lens: its path under `lenses/`, without `.yaml`.
    #[serde(rename = "use")]
    name: String,
    /// The field that holds the text.
    text: String,
}

pub fn build(config: &LensConfig, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    let lens = mistakes.check(&["use"], builder.lenses.file(&config.name)).and_then(|file| {
        let is_new = builder.used_lenses.insert(config.name.clone(), file.clone()).is_none();
        builder
            .lenses
            .compile(&config.name, &file)
            .map_err(|problems| builder.lens_problems.extend(problems.into_iter().filter(|_| is_new)))
            .ok()
    });
    // Any lens gives the same fields, so an empty one lets the steps below be checked.
    let lens = lens.or_else(|| Lens::new(&Default::default()).ok().map(Arc::new))?;
    Some(Built::of_rows(Cached::new(LensStep { lens, text: config.text.clone() }), Fields::named([&config.text])))
}

struct LensStep {
    lens: Arc<Lens>,
    text: String,
}

struct Reader {
    lens: Arc<Lens>,
    column: usize,
    /// Whether a later step reads `quality` or `unparsed`. If none does, they are not worked out.
    is_judged: bool,
    assignment: Assignment,
}

impl Bind for LensStep {
    fn bind(&self, input: &SchemaRef, wanted: &Fields, mistakes: &mut Mistakes) -> Arc<dyn Operator> {
        let column = mistakes.field(&["text"], &self.text, input).unwrap_or(0);
        let fields = [
            ("description", DataType::Utf8View),
            ("category", DataType::Utf8View),
            ("quality", DataType::Int64),
            ("attributes", no_attributes(0).data_type().clone()),
            ("unparsed", DataType::Utf8View),
        ];
        let is_judged = wanted.contains("quality") || wanted.contains("unparsed");
        let assignment = Assignment::new(input, fields);
        Arc::new(Reader { lens: self.lens.clone(), column, is_judged, assignment })
    }
}

impl Operator for Reader {
    fn schema(&self) -> &SchemaRef {
        &self.assignment.schema
    }

    fn apply(&self, rows: &Rows, context: &StepContext<'_>) -> Result<Outcome> {
        let texts = as_text(rows.batch.column(self.column))?;
        let language = self.lens.language(&context.arguments().locale);
        let [description, quality, unparsed] =
            if self.is_judged { self.read(&texts, language) } else { self.describe(&texts, language) };
        let category = new_null_array(&DataType::Utf8View, rows.len());
        Ok(Outcome::of(
            self.assignment.apply(rows, [description, category, quality, no_attributes(rows.len()), unparsed])?,
        ))
    }
}

impl Reader {
    fn read(&self, texts: &StringViewArray, language: Language) -> [ArrayRef; 3] {
        let [mut descriptions, mut unparsed] = [(); 2].map(|()| StringViewBuilder::with_capacity(texts.len()));
        let (mut qualities, mut reading) = (Int64Builder::with_capacity(texts.len()), Reading::default());
        for text in texts {
            self.lens.read(text.unwrap_or_default(), language, &mut reading);
            descriptions.append_option(text.map(|_| &reading.description));
            unparsed.append_option(text.map(|_| &reading.unparsed));
            qualities.append_value(reading.quality.into());
        }
        [Arc::new(descriptions.finish()), Arc::new(qualities.finish()), Arc::new(unparsed.finish())]
    }

    fn describe(&self, texts: &StringViewArray, language: Language) -> [ArrayRef; 3] {
        let (mut descriptions, mut description) = (StringViewBuilder::with_capacity(texts.len()), String::new());
        for text in texts {
            self.lens.describe(text.unwrap_or_default(), language, &mut description);
            descriptions.append_option(text.map(|_| &description));
        }
        [
            Arc::new(descriptions.finish()),
            new_null_array(&DataType::Int64, texts.len()),
            new_null_array(&DataType::Utf8View, texts.len()),
        ]
    }
}

/// An empty object for each row: terms alone yield no attributes.
fn no_attributes(rows: usize) -> ArrayRef {
    let texts = || StringBuilder::with_capacity(0, 0);
    let (field, _, entries, _, ordered) =
        MapBuilder::with_capacity(None, texts(), ListBuilder::with_capacity(texts(), 0), 0).finish().into_parts();
    Arc::new(arrow::array::MapArray::new(field, arrow::buffer::OffsetBuffer::new_zeroed(rows), entries, None, ordered))
}
